import cv2
import numpy as np
import pytest

from neatviz.kernels.colour import convert_colour
from tests.kernels.pictures import difference, from_rgb, noise

PACKED = ["rgb", "bgr", "gray"]


@pytest.mark.parametrize("source", ["nv12", "i420"])
@pytest.mark.parametrize("target", PACKED)
@pytest.mark.parametrize(("width", "height"), [(2, 2), (6, 10), (642, 482)])
def test_yuv_of_random_bytes_is_within_a_level_of_opencv(source, target, width, height):
    picture = noise(height * 3 // 2, width)
    expected = cv2.cvtColor(picture, getattr(cv2, f"COLOR_YUV2{target}_{source}".upper()))
    assert difference(convert_colour(picture, source, target), np.atleast_3d(expected)).max() <= 1


@pytest.mark.parametrize("source", PACKED)
@pytest.mark.parametrize("target", [*PACKED, "nv12", "i420"])
def test_packed_random_bytes_are_within_a_level_of_opencv(source, target):
    picture = from_rgb(noise(302, 258, 3), source)
    rgb = picture if source == "rgb" else cv2.cvtColor(picture, getattr(cv2, f"COLOR_{source.upper()}2RGB"))
    result = convert_colour(picture, source, target)
    assert difference(result, from_rgb(rgb, target)).max() <= 1
    assert not np.shares_memory(result, picture)


def test_nv12_and_i420_only_reorder_their_bytes():
    nv12, i420 = (from_rgb(noise(10, 6, 3), format) for format in ("nv12", "i420"))
    assert np.array_equal(convert_colour(nv12, "nv12", "i420"), i420)
    assert np.array_equal(convert_colour(i420, "i420", "nv12"), nv12)


def test_float_pictures_keep_their_fractions_until_they_become_yuv():
    picture = noise(8, 6, 3).astype(np.float32) * 0.9
    expected = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[..., None]
    assert difference(convert_colour(picture, "rgb", "gray"), expected).max() < 1e-3
    expected = from_rgb(np.rint(picture).astype(np.uint8), "nv12")
    assert difference(convert_colour(picture, "rgb", "nv12"), expected).max() <= 1


def test_odd_sizes_and_unknown_formats_are_refused():
    with pytest.raises(ValueError, match="even"):
        convert_colour(noise(5, 4, 3), "rgb", "nv12")
    with pytest.raises(ValueError, match="even"):
        convert_colour(noise(6, 5), "nv12", "rgb")
    with pytest.raises(ValueError, match="hsv"):
        convert_colour(noise(4, 4, 3), "rgb", "hsv")
