"""From the pixels of a model's input back to those of the source, and on to any picture made from it."""

import math

import numpy as np

from neatviz.graph.tensor import BoxColumns, Framing
from neatviz.kernels.arrays import Array
from neatviz.kernels.turned import stretched


def to_source(found: Array, columns: BoxColumns, framing: Framing | None, notes: list[str]) -> Array:
    """Upright boxes and key points are clipped to the picture. Clipping would change a turned box's shape."""
    if not framing:
        return found
    scale_x, scale_y = 1 / framing.scale_x, 1 / framing.scale_y
    moved = _moved(found, columns, scale_x, scale_y, -framing.left * scale_x, -framing.top * scale_y)
    if not columns.has_angle:
        np.minimum(moved, _by_column(columns, framing.source_width, framing.source_height, np.inf), out=moved)
        np.maximum(moved, _by_column(columns, 0, 0, -np.inf), out=moved)
    elif not math.isclose(scale_x, scale_y, rel_tol=0.01):
        notes.append(
            "The picture was stretched, which skews a turned box, so each is only a rectangle of the same area. "
            "Resize with 'mode: letterbox'."
        )
    return moved


def to_picture(found: Array, columns: BoxColumns, framing: Framing) -> Array:
    return _moved(found, columns, framing.scale_x, framing.scale_y, framing.left, framing.top)


def _by_column(columns: BoxColumns, x: float, y: float, other: float) -> Array:
    """A row with one value under each x, one under each y, and one under all the rest."""
    return np.array(
        [x, y, x, y, *[other] * (columns.first_key_point - 4), *[x, y, other] * columns.key_points]
    )


def _moved(
    found: Array, columns: BoxColumns, scale_x: float, scale_y: float, left: float, top: float
) -> Array:
    moved: Array = found * _by_column(columns, scale_x, scale_y, 1)
    if columns.has_angle:
        angle = columns.first_key_point - 1
        boxes, moved[:, angle] = stretched(found[:, :4].T, found[:, angle], scale_x, scale_y)
        moved[:, :4] = boxes.T
    moved += _by_column(columns, left, top, 0)
    return moved


def mask_shape(prototypes: tuple[int, ...], framing: Framing) -> tuple[int, int]:
    """A mask spans the source picture, as finely as the [rows, columns] prototypes do, but no finer than it."""
    rows = framing.source_height * min(1, framing.scale_y * prototypes[0] / framing.height)
    columns = framing.source_width * min(1, framing.scale_x * prototypes[1] / framing.width)
    return max(1, round(rows)), max(1, round(columns))


def mask_axes(shape: tuple[int, ...], prototypes: tuple[int, ...], framing: Framing) -> tuple[Array, Array]:
    """Where the middle of each of a mask's rows and columns lies among the prototypes' cells."""
    down, across = ((np.arange(size) + 0.5) / size for size in shape)
    return (
        (down * framing.source_height * framing.scale_y + framing.top) * prototypes[0] / framing.height,
        (across * framing.source_width * framing.scale_x + framing.left) * prototypes[1] / framing.width,
    )
