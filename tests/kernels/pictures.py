"""Pictures for the kernels' tests, and OpenCV's way to make each format. All are read-only."""

from functools import cache

import cv2
import numpy as np
import skimage.data

PHOTOGRAPHS = ("chelsea", "coffee", "astronaut")


def read_only(array):
    array.flags.writeable = False
    return array


@cache
def photograph(name, width, height):
    picture = getattr(skimage.data, name)()
    return read_only(cv2.resize(picture, (width, height), interpolation=cv2.INTER_CUBIC))


def noise(*shape, seed=0):
    return read_only(np.random.default_rng(seed).integers(0, 256, shape, np.uint8))


def from_rgb(rgb, format):
    if format == "rgb":
        return rgb
    if format == "bgr":
        return read_only(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    if format == "gray":
        return read_only(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[..., None])
    i420 = cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420)
    if format == "i420":
        return read_only(i420)
    height, width = rgb.shape[:2]
    return read_only(np.vstack([i420[:height], i420[height:].reshape(2, -1).T.reshape(-1, width)]))


def difference(ours, theirs):
    assert ours.shape == theirs.shape
    assert ours.dtype == theirs.dtype
    return np.abs(ours.astype(np.float64) - theirs)
