"""Operators that choose the best of many candidates, as the end of a detector does."""

from collections.abc import Callable

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node


def _top_k(operation: Node, x: Array, count: Array | None = None) -> list[Array]:
    axis, k = (
        operation.attributes.get("axis", -1),
        operation.attributes["k"] if count is None else count.item(),
    )
    largest = operation.attributes.get("largest", 1)
    keys = (~x if x.dtype.kind in "iu" else -x) if largest else x
    order = np.argsort(keys, axis, kind="stable").take(range(k), axis)  # a tie goes to the lower index
    return [np.take_along_axis(x, order, axis), order]


def _suppress(operation: Node, boxes: Array, scores: Array, *settings: Array | None) -> Array:
    given = dict(enumerate(settings))
    most, overlap, least_score = (
        default if (value := given.get(position)) is None or not value.size else value.item()
        for position, default in enumerate((0, 0, -np.inf))
    )
    first, second = boxes[..., :2], boxes[..., 2:]
    if operation.attributes.get("center_point_box"):
        first, second = first - second / 2, first + second / 2
    lows, highs = np.minimum(first, second), np.maximum(first, second)
    chosen = [
        (batch, kind, index)
        for batch, kind in np.ndindex(*scores.shape[:2])
        for index in _survivors(
            lows[batch], highs[batch], scores[batch, kind], least_score, overlap, int(most)
        )
    ]
    return np.array(chosen, np.int64).reshape(-1, 3)


def _survivors(
    lows: Array, highs: Array, scores: Array, least: float, overlap: float, most: int
) -> list[int]:
    order = np.flatnonzero(scores > least)
    order = order[np.argsort(-scores[order], kind="stable")]
    (x1, y1), (x2, y2) = lows[order].T.copy(), highs[order].T.copy()
    areas, is_alive, kept = (x2 - x1) * (y2 - y1), np.ones(len(order), bool), list[int]()
    block = max(1, 2**17 // max(1, len(order)))  # rows of the table of overlaps that are worked out at once
    for start in range(0, len(order), block):
        rows = start + np.flatnonzero(is_alive[start : start + block])[:, None]
        widths = np.minimum(x2[rows], x2[start:]) - np.maximum(x1[rows], x1[start:])
        shared = widths.clip(0) * (np.minimum(y2[rows], y2[start:]) - np.maximum(y1[rows], y1[start:])).clip(
            0
        )
        spares = ~(shared / (areas[rows] + areas[start:] - shared) > overlap)
        for row, spared in zip(rows[:, 0].tolist(), spares, strict=True):
            if len(kept) >= most:
                return kept
            if is_alive[row]:
                kept.append(int(order[row]))
                is_alive[start:] &= spared
    return kept


KERNELS: dict[str, Callable[..., Array | list[Array]]] = {
    "NonMaxSuppression": _suppress,
    "TopK": _top_k,
}
