"""Bilinear sampling with half-pixel centres and no antialiasing, a strip of rows at a time.

Rows are blended first, because whole rows are cheap to fetch, and columns are gathered from the result.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from neatviz.kernels.arrays import Array

# 8-bit rows are blended in uint16, which leaves this many steps for a weight.
_WEIGHT_STEPS = 256


@dataclass(frozen=True, eq=False)
class Taps:
    """Sample i is `source[before[i]] * (1 - weight[i]) + source[after[i]] * weight[i]`."""

    before: Array
    after: Array
    weight: Array
    blends: bool  # false when every weight is 0, as at 1:1 or 3:1, so that picking is enough


@lru_cache(maxsize=64)
def axis_taps(
    size: int, scaled_size: float, start: float, count: int, *, channels: int = 1, subsampling: int = 1
) -> Taps:
    """Taps for `count` pixels from `start` on, of an axis whose `size` pixels are scaled to `scaled_size`.

    The source holds `channels` interleaved values for every `subsampling` pixels.
    """
    position = ((np.arange(count) + start + 0.5) * size / scaled_size - 0.5).clip(0, size - 1)
    before = position.astype(np.intp)
    weight = (position - before).astype(np.float32).repeat(channels)
    before, after = (
        (pixel[:, None] // subsampling * channels + np.arange(channels)).ravel()
        for pixel in (before, np.minimum(before + 1, size - 1))
    )
    return Taps(before, after, weight, bool(weight.any()))


def sample_strip(source: Array, rows: Taps, strip: slice, columns: Taps) -> Array:
    """One strip of the scaled 2-D `source`. 8-bit levels come back rounded, as uint8."""
    if not (rows.blends or columns.blends):
        return _columns(source[rows.before[strip]], columns.before)
    blended = _blend_rows(source, rows, strip)
    result = _columns(blended, columns.before).astype(np.float32, copy=False)
    if columns.blends:
        step = _columns(blended, columns.after).astype(np.float32, copy=False)
        step -= result
        step *= columns.weight
        result += step
    if source.dtype != np.uint8:
        return result
    result *= 1 / _WEIGHT_STEPS
    result += 0.5
    return result.astype(np.uint8)


def _blend_rows(source: Array, rows: Taps, strip: slice) -> Array:
    above, below = source[rows.before[strip]], source[rows.after[strip]]
    weight = rows.weight[strip, None]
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
    # The indices are in range, and "wrap" is the mode that checks them fastest.
    return strip.take(indices, axis=1, mode="wrap")
