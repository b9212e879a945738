"""Choose among candidate boxes: the best first, and one for each object.

Candidates are [fields, n], as a row for each field keeps the arithmetic contiguous. The fields are x1, y1, x2,
y2, score and class, and any others are carried along. Only a box of the same class can suppress another.
"""

from contextlib import nullcontext

import numpy as np

from neatviz.kernels.arrays import Array, unbuffered
from neatviz.kernels.turned import shared_areas

# Candidates are judged this many at a time, against each other and against the boxes kept so far.
_BLOCK = 256


def best_boxes(found: Array, iou_threshold: float | None, top_k: int, *, turned: bool = False) -> Array:
    """At most `top_k` rows. Without a threshold none is suppressed. A turned box's seventh field is its angle."""
    if not (finite := np.isfinite(found)).all():
        found = found.compress(finite.all(axis=0), axis=1)
    found = found.take((-found[4]).argsort(kind="stable"), axis=1)
    if iou_threshold is not None:
        found = (_suppress_turned if turned else _suppress)(found, iou_threshold, top_k)
    return np.ascontiguousarray(found[:, :top_k].T)


def _suppress(found: Array, iou_threshold: float, limit: int) -> Array:
    """Greedy non-maximum suppression of boxes that are sorted best first."""
    kept, start = found[:, :0], 0
    while start < found.shape[1] and kept.shape[1] < limit:
        # The first block is little more than the limit, in case that is enough.
        stop = start + (_BLOCK if start else min(_BLOCK, limit + limit // 4))
        block = found[:, start:stop]
        if start:
            block = np.delete(block, _clashes(block, kept, iou_threshold)[0], axis=1)
        first, second = _clashes(block, block, iou_threshold)
        if len(first):
            block = block.compress(_survivors(block.shape[1], first, second), axis=1)
        kept, start = np.concatenate([kept, block], axis=1) if start else block, stop
    return kept


def _survivors(count: int, better: Array, worse: Array) -> Array:
    """Which boxes clash with no better box that itself survives. Each round settles at least one more."""
    survives = np.ones(count, bool)
    while True:
        revised = np.ones(count, bool)
        revised[worse[survives[better]]] = False
        if revised.tobytes() == survives.tobytes():
            return survives
        survives = revised


def _clashes(these: Array, those: Array, iou_threshold: float) -> tuple[Array, Array]:
    """The index pairs of boxes that share a class and overlap by more than the threshold.

    Within one list, each pair comes once, with the better box first.
    """
    low, high = cores = _cores(these, iou_threshold)
    other_low, other_high = cores if these is those else _cores(those, iou_threshold)
    with unbuffered() if those.shape[1] >= _BLOCK else nullcontext():  # which pays only on long rows
        near = these[5, :, None] == those[5]
        for axis in range(2):
            near &= low[axis, :, None] <= other_high[axis]
            near &= high[axis, :, None] >= other_low[axis]
    first, second = np.divmod(near.ravel().nonzero()[0], those.shape[1])
    if these is those:
        is_ordered = first < second
        first, second = first[is_ordered], second[is_ordered]

    a, b = these[:4].take(first, axis=1).astype(np.float64), those[:4].take(second, axis=1).astype(np.float64)
    shared = _area(np.maximum(a[:2], b[:2]), np.minimum(a[2:], b[2:]))
    clash = shared > iou_threshold * (_area(a[:2], a[2:]) + _area(b[:2], b[2:]) - shared)
    return first[clash], second[clash]


def _cores(boxes: Array, iou_threshold: float) -> tuple[Array, Array]:
    """The corners of each box's middle part. Two boxes can clash only if their cores meet.

    An IoU above t needs an overlap of more than t times either width, so each side can give up t / 2 of
    the width. Giving up a little less leaves room for rounding.
    """
    margin = (boxes[2:4] - boxes[:2]) * (0.49 * iou_threshold)
    return boxes[:2] + margin, boxes[2:4] - margin


def _area(low: Array, high: Array) -> Array:
    sides = np.maximum(high - low, 0)
    area: Array = sides[0] * sides[1]
    return area


def _suppress_turned(found: Array, iou_threshold: float, limit: int) -> Array:
    """Fast NMS, as Neat and Ultralytics use for turned boxes: even a suppressed box suppresses worse ones."""
    kept = found[:, :0]
    for start in range(0, found.shape[1], _BLOCK):
        if kept.shape[1] >= limit:
            break
        block = found[:, start : start + _BLOCK]
        left = np.arange(block.shape[1])
        # The few boxes kept so far go first, since they leave little for the rest to judge.
        for better in (kept, *np.split(found[:, :start], range(_BLOCK, start, _BLOCK), axis=1)):
            if left.size:
                left = np.delete(left, _turned_clashes(block[:, left], better, iou_threshold)[0])
        own, other = _turned_clashes(block[:, left], block, iou_threshold)
        kept = np.concatenate([kept, block[:, np.delete(left, own[other < left[own]])]], axis=1)
    return kept


def _turned_clashes(these: Array, those: Array, iou_threshold: float) -> tuple[Array, Array]:
    def circle(boxes: Array) -> tuple[Array, Array]:
        return (boxes[:2] + boxes[2:4]) / 2, np.hypot(*(boxes[2:4] - boxes[:2])) / 2

    (centres, radii), (other_centres, other_radii) = circle(these), circle(those)
    apart = ((centres[:, :, None] - other_centres[:, None]) ** 2).sum(axis=0)
    first, second = np.nonzero(
        (these[5, :, None] == those[5]) & (apart < (radii[:, None] + other_radii) ** 2)
    )
    a, b = these[:7, first].astype(np.float64), those[:7, second].astype(np.float64)
    shared = shared_areas(a[:4], a[6], b[:4], b[6])
    both = _area(a[:2], a[2:4]) + _area(b[:2], b[2:4])
    clash = shared > iou_threshold * (both - shared) + 1e-9 * both  # boxes apart share a rounding error
    return first[clash], second[clash]
