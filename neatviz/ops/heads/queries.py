"""DETR and its kin: each query gives a centre and a size, as shares of the input, and nothing is suppressed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neatviz.graph.tensor import Fields
from neatviz.kernels.arrays import Array
from neatviz.kernels.boxes import corners, sigmoid
from neatviz.kernels.suppression import best_boxes
from neatviz.ops.heads.reading import Decoding, Head, Hints, Reading, UnsettledError, are_shares

MOST_QUERIES = 1000
_LARGEST_BOX_LOGIT = 20


@dataclass(frozen=True, kw_only=True)
class QueryPair(Reading):
    """Boxes and class logits as two inputs, in either order."""

    has_background: (
        bool  # the classes share a softmax, and the last is "no object"; otherwise each has a sigmoid
    )
    is_guess: bool
    size: tuple[int, int]

    @property
    def head(self) -> Head:
        return "detr" if self.has_background else "detr_focal"

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        boxes, values = _boxes_first(arrays[0][0], arrays[1][0])
        if not are_shares(boxes):
            if (np.abs(boxes) > _LARGEST_BOX_LOGIT).any() or not (boxes < 0).any():
                raise _not_shares()
            boxes = sigmoid(boxes)
        last_wins = np.mean(values.argmax(axis=1) == values.shape[1] - 1)
        if self.is_guess and values.shape[1] > 2 and (last_wins > 0.5) != self.has_background:
            how.notes.append(
                "The last class was taken for the background, but most queries do not choose it. If it is a class, "
                "set 'head: detr_focal'."
                if self.has_background
                else "Most queries choose the last class. If it is the background, set 'head: detr'."
            )
        logits = how.are_logits(values) or not (how.scores or are_shares(values))
        if not self.has_background:
            return _best_pairs(boxes, sigmoid(values) if logits else values, self.size, how)
        if logits:
            values = np.exp(values - values.max(axis=1, keepdims=True))
            values /= values.sum(axis=1, keepdims=True)
        return _best(boxes, values[:, :-1].max(axis=1), values[:, :-1].argmax(axis=1), self.size, how)


def query_pair(batch: int, queries: int, classes: int, hints: Hints) -> QueryPair:
    by_names = {classes - 1: True, classes: False}.get(hints.classes) if hints.classes else None
    stated = hints.head == "detr" if hints.head else by_names
    # DETR itself has 100 queries. Its successors, which all use the focal loss, have 300 or 900.
    has_background = {100: True, 300: False, 900: False}.get(queries) if stated is None else stated
    if has_background is None or (has_background and classes == 1):
        raise UnsettledError(
            f"It cannot tell how to read {queries:,} boxes with {classes} class values each.",
            "Set 'head: detr' if they share a softmax whose last class is the background, 'head: detr_focal' if each "
            "has a sigmoid, or 'head: yolov8' if the boxes are in pixels.",
            key="head",
        )
    is_guess = not (hints.head or by_names)  # the background itself may have a name
    return QueryPair(batch=batch, has_background=has_background, is_guess=is_guess, size=_size(hints))


@dataclass(frozen=True, kw_only=True)
class QueryRows(Reading):
    """Ultralytics' RT-DETR: a box, and then a score for each class, or the best score and its class."""

    index: int
    names_class: bool | None  # None where its two last values could be either
    size: tuple[int, int]

    def mixed_units(self) -> Mapping[int, Fields]:
        return {} if self.names_class is False else {self.index: Fields(2, (4, 1, 1))}

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        boxes, values = np.split(arrays[self.index][0], [4], axis=1)
        if not are_shares(boxes):
            raise _not_shares()
        last = values[:, -1]
        if self.names_class or (self.names_class is None and not (are_shares(last) and (last % 1).any())):
            return _best(boxes, values[:, 0], np.rint(last), self.size, how)
        return _best_pairs(boxes, sigmoid(values) if how.are_logits(values) else values, self.size, how)


def query_rows(index: int, shape: tuple[int, ...], hints: Hints) -> QueryRows:
    names_class = False if shape[2] != 6 else None if hints.classes in (0, 2) else True
    return QueryRows(batch=shape[0], index=index, names_class=names_class, size=_size(hints))


def _size(hints: Hints) -> tuple[int, int]:
    if not (hints.width and hints.height):
        problem = "DETR's boxes are fractions of the model's input size, which is unknown."
        raise UnsettledError(problem, "Set 'input_width' and 'input_height'.", key="input_width")
    return hints.width, hints.height


def _not_shares() -> UnsettledError:
    return UnsettledError(
        "These boxes are not fractions of the picture, as DETR's are.",
        "For boxes in pixels, set 'head: yolov8', or 'head: end_to_end' if a score and a class follow each.",
        key="head",
    )


def _boxes_first(first: Array, second: Array) -> tuple[Array, Array]:
    """With four class values the shapes are alike, and the boxes are those that lie in 0 to 1."""
    if first.shape != second.shape:
        return (first, second) if first.shape[1] == 4 else (second, first)
    if are_shares(first) == are_shares(second):
        problem = (
            "Both inputs have 4 values for each query, and their ranges do not show which holds the boxes."
        )
        raise UnsettledError(
            problem, "Export boxes after their sigmoid, and classes as logits.", key="inputs"
        )
    return (first, second) if are_shares(first) else (second, first)


def _best_pairs(boxes: Array, scores: Array, size: tuple[int, int], how: Decoding) -> Array:
    queries, classes = np.nonzero(scores > how.score_threshold)
    return _best(boxes[queries], scores[queries, classes], classes, size, how)


def _best(boxes: Array, scores: Array, classes: Array, size: tuple[int, int], how: Decoding) -> Array:
    found = np.vstack([corners((boxes * (size * 2)).T), scores, classes], dtype=np.float32)
    return best_boxes(found[:, scores > how.score_threshold], None, how.top_k)
