"""Cut a rectangle out of a picture and fit it to a size, as Neat's Preproc does with a region of interest."""

from dataclasses import dataclass

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.resize import Fit, covered, scaled_onto
from neatviz.kernels.sampling import Taps, axis_taps

_FARTHEST = 2**24  # pixels from the origin; float32 has no finer steps beyond it


@dataclass(frozen=True)
class Region:
    """Whole pixels, at least one each way. It may lie partly or wholly outside the picture."""

    left: int
    top: int
    width: int
    height: int


def nearest_region(corners: Array) -> Region:
    """For x1, y1, x2 and y2. A corner that is no number lies far outside."""
    ends = np.nan_to_num(corners, nan=-_FARTHEST).clip(-_FARTHEST, _FARTHEST)
    left, top, right, bottom = np.rint(ends).astype(int).tolist()
    return Region(left, top, max(1, right - left), max(1, bottom - top))


def upright_hull(corners: Array, angle: float) -> Array:
    """The corners of the smallest upright box around one that is turned about its centre."""
    centre, half = (corners[:2] + corners[2:]) / 2, (corners[2:] - corners[:2]) / 2
    reach = abs(np.cos(angle)) * half + abs(np.sin(angle)) * half[::-1]
    return np.concatenate([centre - reach, centre + reach])


def crop(picture: Array, region: Region, fit: Fit, width: int, height: int, pad_value: float) -> Array:
    """The region of an [h, w, c] picture, scaled and placed by `fit`. What is outside the picture is grey."""
    channels = picture.shape[2]
    ys, xs = covered(fit.top, fit.height, height), covered(fit.left, fit.width, width)
    rows = axis_taps(region.height, fit.height, ys.start - fit.top, ys.stop - ys.start)
    columns = axis_taps(region.width, fit.width, xs.start - fit.left, xs.stop - xs.start, channels=channels)
    # One ring of padding stands for all that is outside, so a huge region costs no more than the picture.
    top, left = max(0, region.top), max(0, region.left)
    visible = picture[top : max(0, region.top + region.height), left : max(0, region.left + region.width)]
    ringed = np.pad(visible, ((1, 1), (1, 1), (0, 0)), constant_values=pad_value)
    rows = _shifted(rows, region.top - top + 1, ringed.shape[0])
    columns = _shifted(columns, region.left - left + 1, ringed.shape[1])
    return scaled_onto(
        np.full((height, width, channels), pad_value, picture.dtype), ys, xs, ringed, rows, columns
    )


def _shifted(taps: Taps, offset: int, size: int) -> Taps:
    before, after = ((index + offset).clip(0, size - 1) for index in (taps.before, taps.after))
    return Taps(before, after, taps.weight, period=1, stride=0)
