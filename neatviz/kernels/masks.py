"""Instance masks, as YOLO makes them: each box weighs a few prototype pictures that all boxes share."""

import numpy as np

from neatviz.kernels.arrays import Array


def make_masks(prototypes: Array, coefficients: Array, boxes: Array, rows: Array, columns: Array) -> Array:
    """[n, rows, columns]: 1 inside a box, where the weighted sum of the [h, w, c] prototypes is positive.

    `rows` and `columns` say where the centre of each mask pixel lies, in prototype cells from their edge. Boxes
    are shares of the mask's width and height.
    """
    down, across = _blend(rows, prototypes.shape[0]), _blend(columns, prototypes.shape[1])
    masks = np.zeros((len(boxes), len(rows), len(columns)), np.uint8)
    size = [len(columns), len(rows)] * 2
    spans = np.ceil(boxes * size - 0.5).clip(0, size).astype(int)  # the pixels whose centres are inside
    for mask, weights, (left, top, right, bottom) in zip(masks, coefficients, spans, strict=True):
        (used_rows, vertical), (used_columns, horizontal) = _used(down[top:bottom]), _used(across[left:right])
        sums = prototypes[used_rows, used_columns] @ weights
        mask[top:bottom, left:right] = vertical @ sums @ horizontal.T > 0
    return masks


def _blend(places: Array, cells: int) -> Array:
    """[places, cells] weights that interpolate linearly. A place beyond the cells gets nothing."""
    distances = np.abs((places - 0.5).clip(0, cells - 1)[:, None] - np.arange(cells))
    weights: Array = (1 - distances).clip(0) * ((places >= 0) & (places <= cells))[:, None]
    return weights.astype(np.float32)


def _used(weights: Array) -> tuple[slice, Array]:
    """The run of cells that these weights touch, and the weights of those alone."""
    cells = np.flatnonzero(weights.any(axis=0))
    run = slice(cells[0], cells[-1] + 1) if cells.size else slice(0)
    return run, weights[:, run]
