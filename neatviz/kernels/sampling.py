"""Bilinear sampling with half-pixel centres and no antialiasing, a strip of rows at a time.

Rows are blended first, because whole rows are cheap to fetch, and columns are gathered from the result.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product

import numpy as np

from neatviz.kernels.arrays import Array, unbuffered

# 8-bit rows are blended in uint16, which leaves this many bits for a weight.
_WEIGHT_BITS = 8
_WEIGHT_STEPS = 1 << _WEIGHT_BITS


@dataclass(frozen=True, eq=False)
class Taps:
    """Sample i is `source[before[i]] * (1 - weight[i]) + source[after[i]] * weight[i]`."""

    before: Array
    after: Array
    weight: Array
    # At 1:1, 3:1 and so on, every weight is 0, and samples `period` apart lie `stride` apart in the
    # source. At any other scale the stride is 0.
    period: int
    stride: int


@lru_cache(maxsize=64)
def axis_taps(
    size: int, scaled_size: float, start: float, count: int, *, channels: int = 1, subsampling: int = 1
) -> Taps:
    """Taps for `count` pixels from `start` on, of an axis whose `size` pixels are scaled to `scaled_size`.

    The source holds one sample for every `subsampling` pixels. Weights are repeated for each of the
    `channels`, because broadcasting over a short last axis is slow.
    """
    position = ((np.arange(count) + start + 0.5) * size / scaled_size - 0.5).clip(0, size - 1)
    before = position.astype(np.intp)
    weight = (position - before).astype(np.float32).repeat(channels)
    after = np.minimum(before + 1, size - 1)
    gaps = set(np.diff(before).tolist())
    stride = gaps.pop() if len(gaps) == 1 and not weight.any() else 0
    return Taps(before // subsampling, after // subsampling, weight, subsampling, stride)


def sample_strip(source: Array, rows: Taps, strip: slice, columns: Taps) -> Array:
    """One strip of the scaled [h, w, c] `source`. 8-bit levels come back rounded, as uint8."""
    if rows.stride and columns.stride:
        return _pick(source, rows, strip, columns)
    with unbuffered():
        blended = _blend_rows(source, rows, strip)
        result = _columns(blended, columns.before).astype(np.float32, copy=False)
        if not columns.stride:
            step = _columns(blended, columns.after).astype(np.float32, copy=False)
            step -= result
            step *= columns.weight.reshape(step.shape[1:])
            result += step
    if source.dtype != np.uint8:
        return result
    levels = result.astype(np.uint16)
    levels += _WEIGHT_STEPS // 2
    levels >>= _WEIGHT_BITS
    return levels.astype(np.uint8)


def _pick(source: Array, rows: Taps, strip: slice, columns: Taps) -> Array:
    """Copy evenly spaced pixels through strided views, which is three times as fast as gathering them."""
    ys, xs = rows.before[strip], columns.before
    result = np.empty((len(ys), len(xs), source.shape[2]), source.dtype)
    picked = result
    if source.shape[2] == 2 and source.strides[2] == 1:  # a pair of bytes moves as fast as one
        source, picked = source.view(np.uint16), result.view(np.uint16)
    source = source[ys]  # whole rows come from main memory faster than single values do
    for x, channel in product(range(columns.period), range(source.shape[2])):
        target = picked[:, x :: columns.period, channel]
        target[...] = source[:, xs[x] :: columns.stride, channel][:, : target.shape[1]]
    return result


def _blend_rows(source: Array, rows: Taps, strip: slice) -> Array:
    above, below = source[rows.before[strip]], source[rows.after[strip]]
    weight = rows.weight[strip, None, None]
    whole = 1
    if source.dtype == np.uint8:
        whole = _WEIGHT_STEPS
        weight = np.rint(weight * whole).astype(np.uint16)
        above, below = above.astype(np.uint16), below.astype(np.uint16)
    above *= whole - weight
    below *= weight
    above += below
    return above


def _columns(strip: Array, indices: Array) -> Array:
    """Gather whole pixels, or single values where a pixel's size is one that numpy has no fast copy for."""
    rows, _, channels = strip.shape
    # The indices are in range, and "wrap" is the mode that checks them fastest.
    if (channels * strip.itemsize).bit_count() == 1:
        return strip.take(indices, axis=1, mode="wrap")
    values: Array = (indices[:, None] * channels + np.arange(channels)).ravel()
    gathered: Array = strip.reshape(rows, -1).take(values, axis=1, mode="wrap")
    return gathered.reshape(rows, len(indices), channels)
