"""Operators that choose the best of many candidates, as the end of a detector does."""

from collections.abc import Callable

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node

_PAIRS_AT_ONCE = 2**16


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
    boxes = np.concatenate([lows[order], highs[order]], axis=1).T.copy()
    kept: list[int] = []
    while len(order) and len(kept) < most:
        # The best few are judged against all that are left, and what they suppress is never looked at again.
        count, is_alive = max(1, _PAIRS_AT_ONCE // len(order)), np.ones(len(order), bool)
        for row, spared in enumerate(~(_overlaps(boxes[:, :count, None], boxes) > overlap)):
            if is_alive[row]:
                kept.append(int(order[row]))
                is_alive &= spared
        is_alive[:count] = False
        order, boxes = order[is_alive], boxes.compress(is_alive, axis=1)
    return kept[: max(0, most)]


def _overlaps(these: Array, those: Array) -> Array:
    """Intersection over union, of boxes whose first axis holds their low and then their high corner."""
    shared, heights = (np.minimum(these[axis + 2], those[axis + 2]) for axis in range(2))
    for axis, lengths in enumerate((shared, heights)):
        lengths -= np.maximum(these[axis], those[axis])
        lengths.clip(0, np.inf, out=lengths)
    shared *= heights
    own_areas, other_areas = ((each[2] - each[0]) * (each[3] - each[1]) for each in (these, those))
    unions = np.add(own_areas, other_areas, out=heights)
    unions -= shared
    return np.asarray(np.divide(shared, unions, out=shared))


KERNELS: dict[str, Callable[..., Array | list[Array]]] = {
    "NonMaxSuppression": _suppress,
    "TopK": _top_k,
}
