"""Turn the heads of an anchor-free YOLO detector into boxes, and suppress those that overlap."""

import math
from collections.abc import Sequence

import numpy as np

from neatviz.kernels.arrays import Array, unbuffered

# Candidates are judged this many at a time, against each other and against the boxes kept so far.
_BLOCK = 256


def decode_yolo(
    box_heads: Sequence[Array],
    class_heads: Sequence[Array],
    *,
    input_width: int,
    input_height: int,
    score_threshold: float,
    iou_threshold: float,
    top_k: int,
    logits: bool,
) -> Array:
    """At most `top_k` rows of x1, y1, x2, y2, score, class, in the network's input pixels, best first.

    Heads are [h, w, c]. A box head holds each cell's distances to the left, top, right and bottom, in
    cells: as 4 numbers, or as 4 runs of logits over whole distances (DFL). A cell proposes its best
    class if that scores above the threshold, and only a box of the same class can suppress it.
    """
    with np.errstate(over="ignore", invalid="ignore"):  # boxes that are not finite are dropped
        found = np.concatenate(
            [
                _candidates(box_head, class_head, input_width, input_height, score_threshold, logits)
                for box_head, class_head in zip(box_heads, class_heads, strict=True)
            ],
            axis=1,
        )
        return _best(found, iou_threshold, top_k)


def decode_predictions(
    predictions: Array, *, score_threshold: float, iou_threshold: float, top_k: int, logits: bool
) -> Array:
    """The same rows from one [4 + classes, n] tensor: centre x and y, width and height in pixels, then scores."""
    with np.errstate(over="ignore", invalid="ignore"):
        best = predictions[4:].max(axis=0)
        scores = 1 / (1 + np.exp(-best)) if logits else best
        kept = predictions[:, scores > score_threshold]
        corners = kept[:2] - kept[2:4] / 2, kept[:2] + kept[2:4] / 2
        found = np.vstack(
            [*corners, scores[scores > score_threshold], kept[4:].argmax(axis=0)], dtype=np.float32
        )
        return _best(found, iou_threshold, top_k)


def _best(found: Array, iou_threshold: float, top_k: int) -> Array:
    usable = np.flatnonzero(np.isfinite(found[:4]).all(axis=0))
    found = found.take(usable[np.argsort(-found[4, usable], kind="stable")], axis=1)
    return np.ascontiguousarray(_suppress(found, iou_threshold, top_k).T)


def _candidates(
    box_head: Array, class_head: Array, input_width: int, input_height: int, threshold: float, logits: bool
) -> Array:
    """One level's boxes as [6, n]: a row for each field keeps the later arithmetic contiguous."""
    rows, columns, channels = box_head.shape
    if class_head.shape[:2] != (rows, columns) or channels % 4:
        raise ValueError(
            "A box head needs its class head's grid and a multiple of 4 channels, "
            f"not {box_head.shape} beside {class_head.shape}."
        )
    y, x = np.divmod(_promising_cells(class_head, _logit_below(threshold) if logits else threshold), columns)
    values = class_head[y, x]
    classes = values.argmax(axis=1)
    best = values[np.arange(len(values)), classes]
    scores = 1 / (1 + np.exp(-best)) if logits else best

    found = np.empty((6, len(scores)), np.float32)
    found[:4] = _distances(box_head[y, x]).T
    found[:2] *= -1
    found[0:4:2] += x + 0.5
    found[1:4:2] += y + 0.5
    found[0:4:2] *= input_width / columns
    found[1:4:2] *= input_height / rows
    found[4], found[5] = scores, classes
    return found.compress(scores > threshold, axis=1)


def _logit_below(probability: float) -> float:
    """A logit that is safely below that of the probability, whatever the rounding."""
    lower = min(probability, 1.0) * 0.999
    return math.log(lower / (1 - lower)) if lower > 0 else -math.inf


def _promising_cells(class_head: Array, threshold: float) -> Array:
    """The flat indices of the cells in which some class is above the threshold."""
    above = class_head > threshold
    rows, columns, classes = above.shape
    # numpy reduces slowly along a short last axis, so a few hits are better found in the flat array.
    if above.flags.c_contiguous and np.count_nonzero(above) <= rows * columns:
        cells = np.flatnonzero(above) // classes
        return np.concatenate([cells[:1], cells[1:][cells[1:] != cells[:-1]]])
    return np.flatnonzero(above.any(axis=2))


def _distances(values: Array) -> Array:
    """[n, 4] distances from [n, 4 * bins] logits: the mean of each side's softmax."""
    bins = values.shape[1] // 4
    if bins == 1:
        return values
    # Bins go first, because numpy reduces slowly along a short last axis.
    weights = values.reshape(-1, bins).T.astype(np.float32, order="C")
    weights -= weights.max(axis=0)
    np.exp(weights, out=weights)
    means: Array = np.arange(bins, dtype=np.float32) @ weights / weights.sum(axis=0)
    return means.reshape(-1, 4)


def _suppress(found: Array, iou_threshold: float, limit: int) -> Array:
    """Greedy non-maximum suppression of [6, n] boxes that are sorted best first."""
    kept = found[:, :0]
    for start in range(0, found.shape[1], _BLOCK):
        if kept.shape[1] >= limit:
            break
        block = found[:, start : start + _BLOCK]
        if start:
            block = np.delete(block, _clashes(block, kept, iou_threshold)[0], axis=1)
        first, second = _clashes(block, block, iou_threshold)
        in_order = first < second
        survives = _survivors(block.shape[1], first[in_order], second[in_order])
        kept = np.concatenate([kept, block.compress(survives, axis=1)], axis=1)
    return kept[:, :limit]


def _survivors(count: int, better: Array, worse: Array) -> Array:
    """Which boxes clash with no better box that itself survives. Each round settles at least one more."""
    survives = np.ones(count, bool)
    while True:
        revised = np.ones(count, bool)
        revised[worse[survives[better]]] = False
        if np.array_equal(revised, survives):
            return survives
        survives = revised


def _clashes(these: Array, those: Array, iou_threshold: float) -> tuple[Array, Array]:
    """The index pairs of boxes that share a class and overlap by more than the threshold."""
    (low, high), (other_low, other_high) = _cores(these, iou_threshold), _cores(those, iou_threshold)
    with unbuffered():
        near = these[5, :, None] == those[5]
        for axis in range(2):
            near &= low[axis, :, None] <= other_high[axis]
            near &= high[axis, :, None] >= other_low[axis]
    first, second = np.divmod(np.flatnonzero(near), those.shape[1])

    a, b = these[:4].astype(np.float64).take(first, axis=1), those[:4].astype(np.float64).take(second, axis=1)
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
