import cv2
import numpy as np
import pytest

from neatviz.kernels.colour import convert_colour
from neatviz.kernels.resize import Fit, fit_picture, resize
from tests.kernels.pictures import difference, from_rgb, noise, photograph


def opencv_resize(picture, width, height, mode, pad_value):
    fit = fit_picture(picture.shape[1], picture.shape[0], width, height, mode)
    scaled = np.atleast_3d(cv2.resize(picture, (fit.width, fit.height), interpolation=cv2.INTER_LINEAR))
    if mode == "crop":
        return scaled[-fit.top : height - fit.top, -fit.left : width - fit.left]
    result = np.full((height, width, picture.shape[2]), pad_value, picture.dtype)
    result[fit.top : fit.top + fit.height, fit.left : fit.left + fit.width] = scaled
    return result


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((1280, 720, 640, 640, "letterbox"), Fit(640, 360, 0, 140)),
        ((4, 1, 10, 10, "letterbox"), Fit(10, 3, 0, 3)),  # 2.5 rounds up, and 3.5 down
        ((1000, 1, 10, 10, "letterbox"), Fit(10, 1, 0, 4)),
        ((13, 10, 10, 10, "crop"), Fit(13, 10, -1, 0)),
        ((13, 10, 7, 9, "stretch"), Fit(7, 9, 0, 0)),
    ],
)
def test_fit_rounds_as_neat_does(arguments, expected):
    assert fit_picture(*arguments) == expected


@pytest.mark.parametrize("mode", ["letterbox", "stretch", "crop"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.uint8, 1), (np.float32, 0.02)])
def test_random_sizes_match_opencv(mode, dtype, tolerance):
    random = np.random.default_rng(1)
    for seed in range(150):
        *source, width, height = random.choice([1, 2, 3, 7, 16, 21, 48, 63, 101], 4).tolist()
        picture = noise(*source, random.integers(1, 5), seed=seed).astype(dtype)
        expected = opencv_resize(picture, width, height, mode, 114)
        assert difference(resize(picture, width, height, mode, 114), expected).max() <= tolerance


@pytest.mark.parametrize("side", [640, 608, 224])
def test_a_full_hd_frame_of_many_strips_matches_opencv(side):
    picture = noise(1080, 1920, 3)[:, ::-1]
    expected = opencv_resize(picture.copy(), side, side, "letterbox", 7)
    assert difference(resize(picture, side, side, "letterbox", 7), expected).max() <= 1


def test_a_crop_of_a_sliver_computes_only_what_shows():
    picture = np.full((1, 60_000, 1), 9, np.uint8)
    assert (resize(picture, 512, 512, "crop", 0) == 9).all()


@pytest.mark.parametrize("format", ["nv12", "i420"])
@pytest.mark.parametrize("mode", ["letterbox", "stretch", "crop"])
@pytest.mark.parametrize("side", [200, 202, 206])
def test_yuv_shows_the_same_picture_as_rgb(format, mode, side):
    rgb = photograph("chelsea", 450, 300)
    result = convert_colour(resize(from_rgb(rgb, format), side, side, mode, 114, format), format, "rgb")
    error = difference(result, opencv_resize(rgb, side, side, mode, 114))
    assert error.mean() < 2
    assert not error[: max(0, fit_picture(450, 300, side, side, mode).top)].any()


def test_yuv_can_shrink_to_less_than_one_chroma_sample():
    result = resize(from_rgb(noise(2, 100, 3), "nv12"), 4, 4, "letterbox", 0, "nv12")
    assert (result[4:] == 128).all()
