"""Turn a YOLO detector's raw heads, which are [h, w, c] for each grid, into boxes.

A result has at most `top_k` rows of x1, y1, x2, y2, score and class, in the network's input pixels, best first.
What else the detector gives for a box follows those. Boxes that are not finite are dropped.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.suppression import best_boxes
from neatviz.kernels.turned import rotate

_TAME_LOGIT = 50  # up to this size, an exponential neither overflows nor vanishes in float32


@dataclass(frozen=True)
class ExtraHeads:
    """A third head on each grid. Mask coefficients are passed on as they are."""

    heads: Sequence[Array]
    holds: Literal["angle", "key_points", "coefficients"]
    is_yolo26: bool = False  # which writes angles and key points in another way than YOLOv8 and 11
    point_values: int = 3  # x and y, and then a visibility


def sigmoid(logits: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(-logits)))


def corners(centred: Array) -> Array:
    """[4, n] corners from the centre's x and y, the width and the height."""
    return np.concatenate([centred[:2] - centred[2:4] / 2, centred[:2] + centred[2:4] / 2])


def decode_yolo(
    box_heads: Sequence[Array],
    class_heads: Sequence[Array],
    *,
    input_width: int,
    input_height: int,
    score_threshold: float,
    iou_threshold: float | None,
    top_k: int,
    logits: bool,
    extra: ExtraHeads | None = None,
) -> Array:
    """For the anchor-free heads of YOLOv8, 11 and 26.

    A box head holds each cell's distances to the left, top, right and bottom, in cells: as 4 numbers, or as 4
    runs of logits over whole distances (DFL). A cell proposes its best class if that scores above the
    threshold. Without an `iou_threshold` it proposes every such class, and nothing is suppressed.
    """
    for box_head, class_head in zip(box_heads, class_heads, strict=True):
        if class_head.shape[:2] != box_head.shape[:2] or box_head.shape[2] % 4:
            raise ValueError(
                "A box head needs its class head's grid and a multiple of 4 channels, "
                f"not {box_head.shape} beside {class_head.shape}."
            )
    floor = _logit_below(score_threshold) if logits else score_threshold
    places = [_promising_cells(head, floor) for head in class_heads]

    # The rest is done once for all grids, as numpy's cost for each call outweighs the arithmetic.
    def gathered(heads: Sequence[Array]) -> Array:
        return np.concatenate(
            [head.reshape(-1, head.shape[2])[own] for head, own in zip(heads, places, strict=True)]
        )

    class_values, box_values = gathered(class_heads), gathered(box_heads)
    grids = [(head.shape[1], input_width / head.shape[1], input_height / head.shape[0]) for head in box_heads]
    grid_of_each = np.array(grids).T.repeat([len(own) for own in places], axis=1)
    found: Array = np.empty((6, len(class_values)), np.float32)
    found[1], found[0] = np.divmod(np.concatenate(places), grid_of_each[0])
    found[2:4] = grid_of_each[1:]
    proposers: Array | slice = slice(None)
    if iou_threshold is None:
        proposers, classes = np.nonzero(class_values > floor)
        found, box_values, best = found[:, proposers], box_values[proposers], class_values[proposers, classes]
    else:
        classes = class_values.argmax(axis=1)
        best = class_values[np.arange(len(classes)), classes]
    found[4], found[5] = best, classes
    cells, strides, turned = found[:2], found[2:4], extra is not None and extra.holds == "angle"
    with np.errstate(over="ignore", invalid="ignore"):
        distances, centres = _distances(box_values), cells + 0.5
        if extra:
            found = np.concatenate(
                [found, _further(extra, gathered(extra.heads)[proposers].T, cells, strides)]
            )
        if turned:  # the box turns about its cell, and so its own centre moves
            off_centre = (distances[2:] - distances[:2]) / 2
            centres += rotate(off_centre, found[6]) - off_centre
        found[:2], found[2:4] = (centres - distances[:2]) * strides, (centres + distances[2:]) * strides
        if logits:
            found[4] = sigmoid(found[4])
        return best_boxes(
            found.compress(found[4] > score_threshold, axis=1), iou_threshold, top_k, turned=turned
        )


def decode_anchored(
    heads: Sequence[Array],
    anchors: Sequence[Array],
    *,
    classes: int,
    input_width: int,
    input_height: int,
    score_threshold: float,
    iou_threshold: float,
    top_k: int,
    logits: bool,
) -> Array:
    """For YOLOv5's heads, as [h, w, anchor, c]: x, y, width, height, objectness, classes, and any coefficients.

    An anchor is a usual width and height in pixels, which a box scales.
    """
    found = []
    with np.errstate(over="ignore", invalid="ignore"):
        for head, sizes in zip(heads, anchors, strict=True):
            y, x, anchor = np.nonzero(
                head[..., 4] > (_logit_below(score_threshold) if logits else score_threshold)
            )
            raw = head[y, x, anchor].T
            values = sigmoid(raw[: 5 + classes]) if logits else raw[: 5 + classes]
            strides = [[input_width / head.shape[1]], [input_height / head.shape[0]]]
            centred = np.vstack(
                [(2 * values[:2] - 0.5 + [x, y]) * strides, (2 * values[2:4]) ** 2 * sizes[anchor].T]
            )
            scores = values[4] * values[5:].max(axis=0)
            fields = [corners(centred), scores, raw[5 : 5 + classes].argmax(axis=0), raw[5 + classes :]]
            found.append(np.vstack(fields, dtype=np.float32)[:, scores > score_threshold])
        return best_boxes(np.concatenate(found, axis=1), iou_threshold, top_k)


def _further(extra: ExtraHeads, values: Array, cells: Array, strides: Array) -> Array:
    """The [c, n] values of a third head as radians, or as key points in pixels."""
    if extra.holds == "angle":
        return values if extra.is_yolo26 else (sigmoid(values) - 0.25) * math.pi
    if extra.holds == "coefficients":
        return values
    points = values.reshape(len(values) // extra.point_values, extra.point_values, values.shape[1]).copy()
    points[:, :2] = (points[:, :2] + cells + 0.5 if extra.is_yolo26 else 2 * points[:, :2] + cells) * strides
    points[:, 2:] = sigmoid(points[:, 2:])
    return points.reshape(values.shape)


def _logit_below(probability: float) -> float:
    """A logit that is safely below that of the probability, whatever the rounding."""
    lower = min(probability, 1.0) * 0.999
    return math.log(lower / (1 - lower)) if lower > 0 else -math.inf


def _promising_cells(class_head: Array, threshold: float) -> Array:
    """The flat indices of the cells in which some class is above the threshold."""
    above = class_head > threshold
    rows, columns, classes = above.shape
    # numpy reduces slowly along a short last axis, so a few hits are better found flat, eight values at a time.
    if above.flags.c_contiguous and above.size % 8 == 0:
        eights = above.ravel().view(np.uint64)
        hit = (eights != 0).nonzero()[0]
        if len(hit) <= rows * columns:
            within = eights[hit].view(bool).nonzero()[0]
            is_promising = np.zeros(rows * columns, bool)
            is_promising[(hit[within >> 3] * 8 + (within & 7)) // classes] = True
            return is_promising.nonzero()[0]
    return np.flatnonzero(above.any(axis=2))


def _distances(values: Array) -> Array:
    """[4, n] distances from [n, 4 * bins] logits: the mean of each side's softmax."""
    bins = values.shape[1] // 4
    if bins == 1:
        return values.T
    logits = values.reshape(-1, bins).astype(np.float32, copy=False)
    if not np.abs(logits).max(initial=0) < _TAME_LOGIT:  # numpy is slow to find the largest of each short row
        logits = logits - logits.max(axis=1, keepdims=True)
    totals, moments = _ones_and_steps(bins) @ np.exp(logits).T
    means: Array = moments / totals
    return means.reshape(-1, 4).T


@lru_cache(maxsize=8)
def _ones_and_steps(bins: int) -> Array:
    return np.array([np.ones(bins), np.arange(bins)], np.float32)
