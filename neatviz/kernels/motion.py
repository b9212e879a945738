"""Tell whether a picture differs from those before, by comparing coarse cells of brightness as Frigate does.

Averaging over a cell removes sensor noise. The reference is the last picture that differed, so a slow object
adds up until it counts, and one that has stopped counts no more. The reference follows slow changes of light.
"""

import numpy as np

from neatviz.kernels.arrays import Array

CELLS_ACROSS = 100  # the shorter side, as in Frigate's default
_SMALLEST_CELL = 4  # pixels; noise shows through fewer
_FEWEST_CELLS = 2  # that must change, where the picture has as many
_LIGHT_STEP = 4  # the levels by which the whole picture may change from one frame to the next
_FORGETTING = 0.05  # the share of each still frame that goes into the reference


def cell_means(levels: Array) -> Array:
    """A uint8 [h, w] or [h, w, c] picture as the mean of each whole cell."""
    height, width = levels.shape[:2]
    side = min(max(_SMALLEST_CELL, min(height, width) // CELLS_ACROSS), height, width)
    rows, columns = height // side, width // side
    bands = levels[: rows * side, : columns * side].reshape(rows, side, columns, side, *levels.shape[2:])
    return np.asarray(bands.sum(axis=1, dtype=np.uint16).sum(axis=2, dtype=np.float32) / side**2)


def _change_of_light(cells: Array, reference: Array) -> Array:
    """Light scales and shifts all levels together: a straight line, fitted to the cells that changed little."""
    change, levels = cells - reference, reference - reference.mean()
    change = np.where(np.abs(change) > 3 * _LIGHT_STEP, np.median(change), change)
    slope = (change * levels).mean() / (levels.var() + 1)
    return np.asarray(change.mean() + slope * levels).clip(-_LIGHT_STEP, _LIGHT_STEP)


def compare(cells: Array, reference: Array, threshold: float, min_area: float) -> tuple[bool, Array]:
    """Whether the cells differ from the reference, and the reference for the next frame."""
    reference = reference + _change_of_light(cells, reference)
    changed = np.count_nonzero(np.abs(cells - reference) > threshold)
    if changed >= max(min(_FEWEST_CELLS, cells.size), min_area * cells.size):
        return True, cells
    return False, reference + _FORGETTING * (cells - reference)
