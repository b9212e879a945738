"""Reading between pixels, at places that the network computes: deformable attention, and pooling a box."""

import itertools
import math
from collections.abc import Callable

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.resizing import keys_kernel
from neatviz.networks.operators.windows import channels_first, channels_last, widened

Tap = tuple[Array, Array]  # along one axis: the pixel to read for each place, and its weight
_FARTHEST = 2**24  # pixels from the picture; float32 has no finer steps beyond it


def _grid_sample(operation: Node, x: Array, grid: Array) -> Array:
    pixels = channels_last(widened(x))
    # The grid gives x before y, the other way round from the axes.
    axes = [
        _grid_taps(operation, grid[..., -1 - axis].astype(np.float64), size)
        for axis, size in enumerate(x.shape[2:])
    ]
    batches = np.arange(len(x)).reshape(-1, *[1] * len(axes))
    result = np.zeros((*grid.shape[:-1], x.shape[1]), np.result_type(pixels, np.float32))
    for taps in itertools.product(*axes):
        indices, weights = zip(*taps, strict=True)
        result += pixels[(batches, *indices)] * np.prod(weights, axis=0, dtype=result.dtype)[..., None]
    return channels_first(result)


def _grid_taps(operation: Node, shares: Array, size: int) -> list[Tap]:
    """`shares` run from -1 to 1 across the axis."""
    get = operation.attributes.get
    mode, padding = get("mode", "linear"), get("padding_mode", "zeros")
    low, high = (0, size - 1) if get("align_corners") else (-0.5, size - 0.5)
    places = np.nan_to_num(low + (shares + 1) / 2 * (high - low)).clip(-_FARTHEST, _FARTHEST)
    first = np.rint(places) if mode == "nearest" else np.floor(places)
    taps = []
    for offset in (0,) if mode == "nearest" else (-1, 0, 1, 2) if mode.endswith("cubic") else (0, 1):
        index = first + offset
        distance = np.abs(index - places) * (mode != "nearest")
        weight = keys_kernel(distance, -0.75) if mode.endswith("cubic") else 1 - distance
        if padding == "zeros":
            weight *= (index >= 0) & (index < size)
        elif padding == "reflection" and high > low:
            index = high - np.abs((index - low) % (2 * (high - low)) - (high - low))
        taps.append((index.clip(0, size - 1).astype(np.intp), weight))
    return taps


def _roi_align(operation: Node, x: Array, boxes: Array, batches: Array) -> Array:
    get, pixels = operation.attributes.get, channels_last(widened(x))
    rows, columns = get("output_height", 1), get("output_width", 1)
    default = "half_pixel" if operation.opset >= 16 else "output_half_pixel"
    is_centred = get("coordinate_transformation_mode", default) == "half_pixel"
    result = np.zeros((len(boxes), rows, columns, x.shape[1]), pixels.dtype)
    for pooled, box, batch in zip(result, boxes * get("spatial_scale", 1), batches, strict=True):
        left, top, right, bottom = (box - 0.5 * is_centred).tolist()
        height, width = (side if is_centred else max(side, 1) for side in (bottom - top, right - left))
        downs = _bin_taps(top, height, rows, get("sampling_ratio", 0), x.shape[2])
        acrosses = _bin_taps(left, width, columns, get("sampling_ratio", 0), x.shape[3])
        # By corner, bin row, sample, bin column, sample and channel.
        weighted = np.array([
            pixels[batch][row[..., None, None], column] * np.multiply.outer(down, across)[..., None]
            for (row, down), (column, across) in itertools.product(downs, acrosses)
        ])  # fmt: skip
        if weighted.size:
            is_mean = get("mode", "avg") == "avg"
            pooled[:] = weighted.sum(axis=0).mean(axis=(1, 3)) if is_mean else weighted.max(axis=(0, 2, 4))
    return channels_first(result)


def _bin_taps(start: float, length: float, bins: int, samples: int, size: int) -> list[Tap]:
    """For evenly spaced samples in each bin: the pixels before and after, as [bins, samples]."""
    samples = samples or max(0, math.ceil(length / bins))
    places = start + (np.arange(bins * samples).reshape(bins, samples) + 0.5) * length / max(
        1, bins * samples
    )
    is_inside, places = (places >= -1) & (places <= size), places.clip(0, size - 1)
    before = places.astype(np.intp)
    past = places - before
    return [(before, (1 - past) * is_inside), (np.minimum(before + 1, size - 1), past * is_inside)]


KERNELS: dict[str, Callable[..., Array]] = {"GridSample": _grid_sample, "RoiAlign": _roi_align}
