from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from neatviz.kernels.colour import convert_colour
from neatviz.kernels.numeric import normalize, quantize
from neatviz.kernels.preproc import preprocess
from neatviz.kernels.resize import resize
from tests.kernels.pictures import PHOTOGRAPHS, difference, from_rgb, noise, photograph

UNIT = {"mean": (0.0,), "std": (1.0,), "scale": 255.0, "zero_point": -128}
IMAGENET = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225), "scale": 53.6, "zero_point": -14}
STEEP = {"mean": (0.5,), "std": (-0.1,), "scale": 100.0, "zero_point": 3}


def settings(source, target, width, height, mode="letterbox", numbers=UNIT):
    formats = {"source_format": source, "target_format": target}
    return {**formats, "width": width, "height": height, "mode": mode, "pad_value": 114, **numbers}


def one_by_one(picture, source_format, target_format, width, height, mode, pad_value, mean, std, **steps):
    fitted = resize(convert_colour(picture, source_format, target_format), width, height, mode, pad_value)
    return quantize(normalize(fitted, mean, std), **steps)


def error(picture, options):
    return difference(preprocess(picture, **options), one_by_one(picture, **options))


@pytest.mark.parametrize("name", PHOTOGRAPHS)
@pytest.mark.parametrize("size", [(1920, 1080), (450, 300)])
@pytest.mark.parametrize(("side", "numbers"), [(640, UNIT), (608, UNIT), (224, IMAGENET), (224, STEEP)])
def test_camera_frames_are_within_the_tolerance_of_fusion(name, size, side, numbers):
    picture = from_rgb(photograph(name, *size), "nv12")
    assert (error(picture, settings("nv12", "rgb", side, side, numbers=numbers)) <= 2).mean() >= 0.995


@pytest.mark.parametrize("source", ["rgb", "bgr", "gray", "nv12", "i420"])
@pytest.mark.parametrize("target", ["rgb", "bgr", "gray"])
@pytest.mark.parametrize("mode", ["letterbox", "stretch", "crop"])
def test_every_pair_of_formats_in_every_mode(source, target, mode):
    picture = from_rgb(photograph("chelsea", 450, 300), source)
    for width, height in [(201, 97), (150, 100), (150, 77), (61, 100), (1, 1), (500, 401)]:
        options = settings(source, target, width, height, mode, UNIT if target == "gray" else IMAGENET)
        assert (error(picture, options) <= 2).mean() >= 0.995


@pytest.mark.parametrize(("source", "target"), [("rgb", "rgb"), ("bgr", "rgb"), ("gray", "rgb")])
@pytest.mark.parametrize("numbers", [UNIT, IMAGENET, STEEP])
def test_without_colour_arithmetic_fusing_changes_nothing(source, target, numbers):
    picture = from_rgb(noise(131, 277, 3), source)
    assert not error(picture, settings(source, target, 99, 120, numbers=numbers)).any()


def test_picking_pixels_at_a_whole_scale_changes_nothing():
    assert not error(noise(162, 192), settings("nv12", "bgr", 64, 64, numbers=IMAGENET)).any()


def test_threads_do_not_disturb_each_other():
    pictures, options = [noise(540, 640, seed=seed) for seed in range(8)], settings("nv12", "rgb", 300, 300)
    expected = [preprocess(picture, **options) for picture in pictures]
    with ThreadPoolExecutor(4) as pool:
        assert np.array_equal(list(pool.map(lambda p: preprocess(p, **options), pictures)), expected)


@pytest.mark.parametrize("name", PHOTOGRAPHS)
def test_a_frame_of_sharp_photographs_is_within_the_tolerance_too(name):
    mosaic = np.tile(photograph(name, 480, 360), (3, 4, 1))
    assert (error(from_rgb(mosaic, "nv12"), settings("nv12", "rgb", 608, 608)) <= 2).mean() >= 0.995


@pytest.mark.parametrize("source", ["nv12", "i420"])
def test_random_sizes_and_strides_of_a_frame_that_never_clips(source):
    random = np.random.default_rng(7)
    for seed in range(200):
        rows, columns = random.choice([2, 6, 10, 18, 30], 2).tolist()
        width, height = random.choice([1, 2, 3, 6, 7, 10], 2).tolist()
        picture = (noise(rows * 3 // 2, columns, seed=seed) // 4 + 96)[:, :: 1 if seed % 2 else -1]
        mode = ["letterbox", "stretch", "crop"][seed % 3]
        assert error(picture, settings(source, "rgb", width, height, mode)).max() <= 3
