"""The geometry of turned boxes. Such a box is an upright one's [4, n] corners, turned about its centre.

A positive angle turns the x axis towards the y axis, which is clockwise in a picture.
"""

import numpy as np

from neatviz.kernels.arrays import Array

_AROUND = np.array([[-1, 1, 1, -1], [-1, -1, 1, 1]])[..., None]  # x and y of each corner, in turn


def rotate(vectors: Array, angles: Array) -> Array:
    (x, y), cosine, sine = vectors, np.cos(angles), np.sin(angles)
    return np.stack([x * cosine - y * sine, x * sine + y * cosine])


def outlines(boxes: Array, angles: Array) -> Array:
    """[2, 4, n]: the x and y of each box's four corners, in order around it."""
    centres, halves = (boxes[:2] + boxes[2:4]) / 2, (boxes[2:4] - boxes[:2]) / 2
    points: Array = centres[:, None] + rotate(_AROUND * halves[:, None], angles)
    return points


def stretched(boxes: Array, angles: Array, scale_x: float, scale_y: float) -> tuple[Array, Array]:
    """The boxes and angles once the picture is scaled.

    Unequal scales make a parallelogram. The result then keeps its centre, its area and the side that is its width.
    """
    scales = np.array([[scale_x], [scale_y]])
    along = np.stack([np.cos(angles), np.sin(angles)])
    scaled = along * scales
    growth = np.hypot(*scaled)
    centres = (boxes[:2] + boxes[2:4]) / 2 * scales
    halves = (boxes[2:4] - boxes[:2]) / 2 * [growth, scale_x * scale_y / growth]
    turn = np.arctan2(*rotate(scaled, -angles)[::-1])
    return np.concatenate([centres - halves, centres + halves]), angles + turn


def shared_areas(boxes: Array, angles: Array, others: Array, other_angles: Array) -> Array:
    """The area that each box shares with its partner.

    Seen from the first box, the partner's outline is pressed into that box by clamping x and y. What it then
    encloses is the overlap, and by Green's theorem that is the integral of x dy around it.
    """
    centres, (half_width, half_height) = (boxes[:2] + boxes[2:4]) / 2, np.abs(boxes[2:4] - boxes[:2]) / 2
    x, y = rotate(outlines(others, other_angles) - centres[:, None], -angles)
    next_x, next_y = np.roll(x, -1, axis=0), np.roll(y, -1, axis=0)
    low, high = y.clip(-half_height, half_height), next_y.clip(-half_height, half_height)
    slope = (next_x - x) / np.where(low == high, np.inf, next_y - y)
    start, end = x + slope * (low - y), x + slope * (high - y)
    # Along an edge, clamped x is constant, then linear, then constant.
    first, last = start.clip(-half_width, half_width), end.clip(-half_width, half_width)
    length = np.where(start == end, np.inf, end - start)
    before, after = ((first - start) / length).clip(0, 1), ((end - last) / length).clip(0, 1)
    mean_x = first * before + last * after + (first + last) / 2 * (1 - before - after)
    areas: Array = np.abs((mean_x * (high - low)).sum(axis=0))
    return areas
