"""Fit a picture to a new size by letterboxing, stretching or cropping, with Neat's rounding."""

import math
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

import numpy as np

from neatviz.kernels.arrays import Array, strips
from neatviz.kernels.colour import NEUTRAL_CHROMA, YUV_FORMATS, join_yuv, luma_of_grey, split_yuv
from neatviz.kernels.sampling import Taps, axis_taps, sample_strip


@dataclass(frozen=True)
class Fit:
    """The size of the scaled picture, and where its corner lies in the target (negative for a crop)."""

    width: int
    height: int
    left: int
    top: int


@lru_cache(maxsize=64)
def fit_picture(source_width: int, source_height: int, width: int, height: int, mode: str) -> Fit:
    """Where `mode` puts a picture in a target of `width` by `height`. Sizes round halves up."""
    if mode == "stretch":
        return Fit(width, height, 0, 0)
    if mode not in ("letterbox", "crop"):
        raise ValueError(f"The mode must be letterbox, stretch or crop, not {mode!r}.")
    choose = min if mode == "letterbox" else max
    scale = choose(Fraction(width, source_width), Fraction(height, source_height))
    new_width, new_height = (
        max(1, math.floor(side * scale + Fraction(1, 2))) for side in (source_width, source_height)
    )
    # Truncation floors both a border and the part cropped off.
    return Fit(new_width, new_height, int((width - new_width) / 2), int((height - new_height) / 2))


def covered(offset: float, scaled_size: float, target_size: int) -> slice:
    """The target's pixels along one axis that lie wholly inside the scaled picture."""
    return slice(max(0, math.ceil(offset)), min(target_size, math.floor(offset + scaled_size)))


def resize(
    picture: Array, width: int, height: int, mode: str, pad_value: float, format: str = "rgb"
) -> Array:
    """Scale an [h, w, c], nv12 or i420 picture as OpenCV's INTER_LINEAR does. Any border is grey."""
    if format not in YUV_FORMATS:
        fit = fit_picture(picture.shape[1], picture.shape[0], width, height, mode)
        return _place(picture, fit, width, height, pad_value)
    luma, chroma = split_yuv(picture, format)
    fit = fit_picture(luma.shape[1], luma.shape[0], width, height, mode)
    luma = _place(luma[..., None], fit, width, height, luma_of_grey(pad_value))[..., 0]
    return join_yuv(luma, _place(chroma, fit, width, height, NEUTRAL_CHROMA, subsampling=2), format)


def _place(picture: Array, fit: Fit, width: int, height: int, border: float, subsampling: int = 1) -> Array:
    source_height, source_width, channels = picture.shape
    width, height = width // subsampling, height // subsampling
    new_width, new_height, left, top = (
        length / subsampling for length in (fit.width, fit.height, fit.left, fit.top)
    )
    ys, xs = covered(top, new_height, height), covered(left, new_width, width)
    rows = axis_taps(source_height, new_height, ys.start - top, ys.stop - ys.start)
    columns = axis_taps(source_width, new_width, xs.start - left, xs.stop - xs.start, channels=channels)
    return scaled_onto(
        np.full((height, width, channels), border, picture.dtype), ys, xs, picture, rows, columns
    )


def scaled_onto(target: Array, ys: slice, xs: slice, picture: Array, rows: Taps, columns: Taps) -> Array:
    """The target, with that part of it filled by sampling the picture."""
    inside = target[ys, xs]
    for strip in strips(len(inside), max(picture.shape[1] // 2, inside.shape[1]) * picture.shape[2]):
        inside[strip] = sample_strip(picture, rows, strip, columns)
    return target
