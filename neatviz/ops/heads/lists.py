"""Outputs that the network has already decoded into a list: of every candidate, or of the boxes it chose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neatviz.graph.tensor import Fields
from neatviz.kernels.arrays import Array
from neatviz.kernels.boxes import corners, sigmoid
from neatviz.kernels.suppression import best_boxes
from neatviz.ops.heads.reading import (
    COCO_POINTS,
    SLACK,
    USUAL_COEFFICIENTS,
    Decoding,
    Head,
    Hints,
    Plane,
    Reading,
    UnsettledError,
    are_shares,
    extra_of,
    task_by_size,
)

_MANY = 1000  # candidates, from which what nearly all of them do is no accident


@dataclass(frozen=True, kw_only=True)
class CandidateList(Reading):
    """For each cell: the centre, width and height in pixels, YOLOv5's objectness, class scores, and the extra."""

    parts: tuple[int, ...]  # the inputs that hold it: one, or the boxes and then the rest
    axis: int  # along which one candidate's values lie
    classes: int
    has_objectness: bool
    is_guess: bool  # nothing says that the last values are classes too
    may_be_corners: bool

    @property
    def head(self) -> Head:
        return "yolov5" if self.has_objectness else "yolov8"

    def mixed_units(self) -> Mapping[int, Fields]:
        sizes = (4, self.has_objectness + self.classes, *self.extra.units)[len(self.parts) - 1 :]
        return {self.parts[-1]: Fields(self.axis, sizes)} if len(sizes) > 1 else {}

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        first, *others = (arrays[index][0] if self.axis == 1 else arrays[index][0].T for index in self.parts)
        boxes, rest = first[:4], others[0] if others else first[4:]
        values, extra = rest[: self.has_objectness + self.classes], rest[self.has_objectness + self.classes :]
        best = values[self.has_objectness :].max(axis=0)
        # A few candidates show what the values are, and looking at all would take as long as decoding.
        sample = values[:, :64]
        if self.is_guess and how.scores != "logits" and not (are_shares(sample) and are_shares(best)):
            raise self._question(len(values))
        logits = how.are_logits(sample)
        scores = sigmoid(best) if logits else best
        if self.has_objectness:
            scores = scores * (sigmoid(values[0]) if logits else values[0])
        kept = np.flatnonzero(scores > how.score_threshold)
        classes = values[self.has_objectness :, kept].argmax(axis=0)
        ends = boxes[:, kept] if self._holds_corners(boxes, how) else corners(boxes[:, kept])
        if self.is_guess and len(kept) >= _MANY and np.bincount(classes).max() > 0.9 * len(best):
            how.notes.append(
                "One class is found nearly everywhere, so it may be no class. For an objectness set 'head: yolov5', "
                "and for an angle set 'task: obb'."
            )
        found = np.vstack([ends, scores[kept], classes, extra[:, kept]], dtype=np.float32)
        return best_boxes(found, how.iou_threshold, how.top_k, turned=self.extra.task == "obb")

    def _holds_corners(self, boxes: Array, how: Decoding) -> bool:
        """Corners come in order, while most centres are further from the edge than their box is wide."""
        ordered = int(np.count_nonzero(boxes[2:] > boxes[:2])) > 0.95 * boxes[2:].size
        if ordered and self.may_be_corners:
            how.notes.append("The boxes' values come in order, so they were read as corners.")
        elif ordered and self.is_guess and boxes.shape[1] >= _MANY:
            how.notes.append("The boxes were read as centres and sizes, but their values look like corners.")
        return ordered and self.may_be_corners

    @staticmethod
    def _question(count: int) -> UnsettledError:
        points = COCO_POINTS[0] * COCO_POINTS[1]
        answers = [
            *([f"'task: pose' if the last {points} are key points"] if count > points else []),
            *(["'task: pose' and 'key_points' if some are key points"] if 2 < count <= points else []),
            *(["'task: segment' if the last 32 are mask coefficients"] if count > USUAL_COEFFICIENTS else []),
            *(["'task: obb' if the last is an angle"] if count > 1 else []),
            "'scores: logits' if all are class logits",
        ]
        return UnsettledError(
            f"The {count} values after each box are not all probabilities, and the model does not say what they are.",
            f"Set {'; or '.join(answers)}.",
            key="task",
        )


def candidate_list(
    parts: tuple[int, ...],
    batch: int,
    axis: int,
    width: int,
    has_objectness: bool,
    prototypes: Plane | None,
    hints: Hints,
) -> CandidateList:
    room, coefficients = width - 4 - has_objectness, prototypes.channels if prototypes else None
    spare = room - hints.classes if 0 < hints.classes <= room else None
    task = hints.task or ("segment" if prototypes else None)
    # Names may be missing for some classes, so only the usual remainders are taken for a task.
    if not task and spare in (0, 1, USUAL_COEFFICIENTS, COCO_POINTS[0] * COCO_POINTS[1]):
        task = task_by_size(spare, coefficients)
    extra = extra_of(task or "detect", hints, spare, coefficients)
    if extra.size >= room:
        raise UnsettledError(
            f"Each candidate has {width} values, too few for a box, a class and the {extra.size} of '{extra.task}'.",
            "Check 'task', 'head' and 'key_points'.",
            key="task",
        )
    return CandidateList(
        batch=batch,
        extra=extra,
        prototypes=prototypes,
        parts=parts,
        axis=axis,
        classes=room - extra.size,
        has_objectness=has_objectness,
        is_guess=task is None,
        # An end-to-end model works in corners, also where its last step has been cut off.
        may_be_corners=len(parts) > 1 or bool(hints.facts.is_final),
    )


@dataclass(frozen=True, kw_only=True)
class ChosenRows(Reading):
    """x1, y1, x2, y2, score, class and the extra. An oriented box has its centre and size instead of corners."""

    index: int

    def mixed_units(self) -> Mapping[int, Fields]:
        return {self.index: Fields(2, (4, 1, 1, *self.extra.units))}

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        found = arrays[self.index][0].T.copy()
        if how.scores == "logits":
            found[4] = np.where(found.any(axis=0), sigmoid(found[4]), 0)
        if not are_shares(found[4]) or not _are_classes(found[5]):
            raise UnsettledError(
                "These are not end-to-end rows, whose fifth value is a probability and whose sixth is a class number.",
                "Set 'head: rt_detr' for a box in fractions of the picture and class scores, or 'head: yolov8' "
                "or 'head: yolov5' for one in pixels. If they are such rows, int8 has spoilt them: use 'dtype: bf16'.",
                key="head",
            )
        found[5] = np.rint(found[5])
        if self.extra.task == "obb":
            found[:4] = corners(found)
        return best_boxes(found[:, found[4] > how.score_threshold], None, how.top_k)


def _are_classes(values: Array) -> bool:
    """Whole numbers, but for what quantising does to them. It leaves 0 as it is."""
    whole = np.rint(values)
    return not ((whole < 0) | (np.abs(values - whole) > np.where(whole, 0.49, SLACK))).any()


def chosen_rows(index: int, shape: tuple[int, ...], prototypes: Plane | None, hints: Hints) -> ChosenRows:
    spare, coefficients = max(0, shape[2] - 6), prototypes.channels if prototypes else None
    extra = extra_of(hints.task or task_by_size(spare, coefficients) or "detect", hints, spare, coefficients)
    if 6 + extra.size != shape[2]:
        raise UnsettledError(
            f"End-to-end rows for '{extra.task}' have {6 + extra.size} values, but these have {shape[2]}.",
            "Set 'task' to detect, segment, pose or obb, and for a pose set 'key_points'.",
            key="task",
        )
    return ChosenRows(batch=shape[0], extra=extra, prototypes=prototypes, index=index)
