"""YOLO's raw heads: tensors on grids of several sizes, with their channels first or last, in any order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.kernels.boxes import ExtraHeads, decode_anchored, decode_yolo
from neatviz.ops.heads.reading import (
    Decoding,
    Extra,
    Head,
    Hints,
    Plane,
    Reading,
    Shapes,
    UnsettledError,
    extra_of,
    plane,
    task_by_size,
)

_BOX_CHANNELS = (4, 32, 64, 68)  # four distances, or four times 8, 16 or 17 bins
_FINEST_STRIDE = 8
# YOLOv5's own (ultralytics/yolov5).
_ANCHORS = ((10, 13, 16, 30, 33, 23), (30, 61, 62, 45, 59, 119), (116, 90, 156, 198, 373, 326))
_HOLDS: dict[str, Literal["angle", "key_points", "coefficients"]] = {
    "obb": "angle",
    "pose": "key_points",
    "segment": "coefficients",
}

Level = list[Plane]  # the heads of one grid


@dataclass(frozen=True, kw_only=True)
class AnchorFreeGrids(Reading):
    """YOLOv8, 11 and 26: on each grid, boxes, classes and perhaps the extra."""

    levels: Sequence[Level]  # finest first
    unread: int  # channels on each grid
    hints: Hints

    @property
    def head(self) -> Head:
        has_distances = self.levels[0][0].channels == 4 and self.hints.head != "yolov8"
        return "yolo26" if self.hints.head == "yolo26" or has_distances else "yolov8"

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        hints, (finest, *_) = self.hints, self.levels[0]
        boxes, classes, *further = (
            [head.of(arrays) for head in role] for role in zip(*self.levels, strict=True)
        )
        if self.unread and not hints.task:
            how.notes.append(
                f"{self.unread} more channels on each grid were not decoded. For key points, set 'key_points'."
            )
        if self.extra.task == "obb" and not hints.task and _sums_classes(further[0][-1], classes[-1]):
            problem = (
                "The third head on each grid may be an angle, but looks like the sum of the class scores."
            )
            raise UnsettledError(problem, "Set 'task: detect' to leave it out, or 'task: obb'.", key="task")
        is_yolo26 = self.head == "yolo26"
        # Four plain distances alone do not show that a model was trained to need no suppression.
        is_final = hints.head == "yolo26" or (is_yolo26 and hints.facts.is_final)
        extra = None
        if further:
            extra = ExtraHeads(further[0], _HOLDS[self.extra.task], is_yolo26, self.extra.point_values)
        return decode_yolo(
            boxes,
            classes,
            input_width=hints.width or finest.shape[1] * _FINEST_STRIDE,
            input_height=hints.height or finest.shape[0] * _FINEST_STRIDE,
            score_threshold=how.score_threshold,
            iou_threshold=None if is_final and not how.states_iou else how.iou_threshold,
            top_k=how.top_k,
            logits=how.are_logits(classes[-1]),
            extra=extra,
        )


def _sums_classes(third: Array, classes: Array) -> bool:
    """Rockchip's exports add that sum, to skip empty cells by."""
    return bool(third.any()) and np.allclose(third[..., 0], classes.sum(axis=2).clip(0, 1), atol=0.02)


@dataclass(frozen=True, kw_only=True)
class AnchoredGrids(Reading):
    """YOLOv5: one head on each grid, with the values of each anchor in turn."""

    heads: Sequence[Plane]  # finest first
    classes: int
    hints: Hints

    @property
    def head(self) -> Head:
        return "yolov5"

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        if not self.hints.anchors:
            how.notes.append(
                "YOLOv5's own anchors were used. If the model was trained with others, set 'anchors'."
            )
        heads = [
            arrays[head.index][0].transpose(1, 2, 0, 3)
            if arrays[head.index].ndim == 5
            else head.of(arrays).reshape(*head.shape[:2], -1, 5 + self.classes + self.extra.size)
            for head in self.heads
        ]
        return decode_anchored(
            heads,
            [np.reshape(sizes, (-1, 2)) for sizes in self.hints.anchors or _ANCHORS],
            classes=self.classes,
            input_width=self.hints.width or heads[0].shape[1] * _FINEST_STRIDE,
            input_height=self.hints.height or heads[0].shape[0] * _FINEST_STRIDE,
            score_threshold=how.score_threshold,
            iou_threshold=how.iou_threshold,
            top_k=how.top_k,
            logits=how.are_logits(heads[-1][..., : 5 + self.classes]),
        )


def read_grids(shapes: Shapes, said_first: bool, hints: Hints) -> Reading | None:
    """`said_first` is where the types say that the channels are, which only settles a tie."""
    batches = {shape[0] if len(shape) > 3 else 1 for shape in shapes}
    anchor_axes = {shape[1] for shape in shapes if len(shape) == 5}
    if len(batches) > 1 or len(anchor_axes) > 1 or not all(3 <= len(shape) <= 5 for shape in shapes):
        return None
    [batch] = batches
    layouts = [_levels(shapes, channels_first) for channels_first in (said_first, not said_first)]
    for levels, others in sorted(layouts, key=lambda layout: _oddness(layout[0])):
        if len(levels[0]) > 1 and not anchor_axes and any(head.channels % 4 == 0 for head in levels[0]):
            return _anchor_free(batch, levels, others, hints)
        if len(levels[0]) == 1 and _is_pyramid(levels) and (len(levels) > 1 or hints.head):
            return _one_head_each(
                batch, [level[0] for level in levels], others, max(anchor_axes, default=0), hints
            )
    return None


def _levels(shapes: Shapes, channels_first: bool) -> tuple[list[Level], list[Plane]]:
    """The heads of each grid, finest first, and the inputs that are left over."""
    grids: dict[tuple[int, int], Level] = {}
    for index, shape in enumerate(shapes):
        own = plane(index, shape, channels_first)
        if len(shape) == 5:  # [batch, anchor, rows, columns, values]
            own = Plane(index, False, (shape[2], shape[3], shape[1] * shape[4]))
        grids.setdefault(own.shape[:2], []).append(own)
    levels = [grids[size] for size in sorted(grids, reverse=True)]
    if paired := [level for level in levels if len(level) > 1]:
        levels = [level[: min(map(len, paired))] for level in paired]
    elif len(levels) > 2 and levels[0][0].channels != levels[1][0].channels:
        levels = levels[1:]  # the finest holds the masks' prototypes
    used = {head.index for level in levels for head in level}
    return levels, [head for level in grids.values() for head in level if head.index not in used]


def _is_alike(levels: Sequence[Level]) -> bool:
    return len({tuple(sorted(head.channels for head in level)) for level in levels}) == 1


def _is_pyramid(levels: Sequence[Level]) -> bool:
    """Whether the grids have the same heads, and each has half the rows and columns of the one before."""
    return _is_alike(levels) and all(
        abs(fine[0].shape[axis] - 2 * coarse[0].shape[axis]) <= 1
        for fine, coarse in pairwise(levels)
        for axis in (0, 1)
    )


def _oddness(levels: Sequence[Level]) -> tuple[bool, ...]:
    """Orders the two guesses at where the channels are."""
    has_boxes = any(head.channels in _BOX_CHANNELS for head in levels[0])
    return not _is_pyramid(levels), len(levels) == 1, len(levels[0]) == 1, not has_boxes


def _boxes_first(level: Level, classes: int) -> Level:
    """The boxes come first, unless the channels or the number of class names show that the classes do."""
    first, second, *rest = level
    if first.channels % 4 == 0 and (second.channels % 4 or second.channels == classes):
        return level
    is_swapped = first.channels == classes or first.channels not in _BOX_CHANNELS
    return [second, first, *rest] if is_swapped and second.channels in _BOX_CHANNELS else level


def _anchor_free(batch: int, levels: list[Level], others: list[Plane], hints: Hints) -> AnchorFreeGrids:
    levels = [_boxes_first(level, hints.classes) for level in levels]
    channels = [head.channels for head in levels[0]]
    if not _is_alike(levels) or channels[0] % 4 or hints.head not in (None, "yolov8", "yolo26"):
        raise UnsettledError(
            f"These are not the raw heads of {hints.head or 'a YOLO'}. YOLOv8, 11 and 26 have the same box head and "
            "class head on every grid, and YOLOv5 has one head on each.",
            "Check 'head'. Another kind of detector, such as an SSD, is timed but cannot be decoded.",
            key="head",
        )
    further = channels[2:]
    prototypes = next((other for other in others if other.channels in further), None)
    coefficients = prototypes.channels if prototypes else None
    task = hints.task or (task_by_size(max(further, default=0), coefficients) or "detect")
    extra = extra_of(task, hints, max(further, default=None), coefficients)
    if extra.size and extra.size not in further:
        if further or hints.task != hints.facts.task:
            problem = (
                f"For '{task}' each grid needs a third head of {extra.size} channels, but has {channels}."
            )
            raise UnsettledError(problem, "Check 'task' and 'key_points'.", key="task")
        extra = Extra()  # only the model's boxes and classes are connected
    roles = [0, 1, *([2 + further.index(extra.size)] if extra.size else [])]
    return AnchorFreeGrids(
        batch=batch,
        extra=extra,
        prototypes=prototypes,
        levels=[[level[role] for role in roles] for level in levels],
        unread=0 if extra.size else sum(further),
        hints=hints,
    )


def _one_head_each(
    batch: int, heads: list[Plane], others: list[Plane], anchor_axis: int, hints: Hints
) -> Reading:
    """YOLOv5's heads, or a later YOLO's boxes and classes joined along their channels.

    `anchor_axis` is how many anchors there are, where the heads have an axis for them, and otherwise 0.
    """
    channels, prototypes = heads[0].channels, others[0] if others else None
    task = hints.task or ("segment" if prototypes else "detect")
    extra = extra_of(task, hints, None, prototypes.channels if prototypes else None)
    anchors = anchor_axis or (max(1, len(hints.anchors[0]) // 2) if hints.anchors else 3)
    classes = {
        "yolov5": channels // anchors - 5 - extra.size if channels % anchors == 0 else 0,
        "yolov8": channels - 64 - extra.size,
        "yolo26": channels - 4 - extra.size,
    }
    if anchor_axis:
        classes = {"yolov5": classes["yolov5"]}
    stated = hints.head or ("yolov5" if anchor_axis or hints.anchors else None)
    able = {head: count for head, count in classes.items() if count > 0 and stated in (None, head)}
    fitting = [head for head, count in able.items() if stated or count == (hints.classes or 80)]
    if len(fitting) != 1:
        answers = [f"'head: {head}' if it has {count} classes" for head, count in able.items()]
        raise UnsettledError(
            f"It cannot tell how to read one head of {channels} channels on each grid.",
            f"Set {', or '.join(answers)}." if answers else "Check 'head', 'task' and 'anchors'.",
            key="head",
        )
    [head] = fitting
    if head == "yolov5":
        _check_anchors(len(heads), anchors, extra, hints)
        return AnchoredGrids(
            batch=batch, extra=extra, prototypes=prototypes, heads=heads, classes=able[head], hints=hints
        )
    sizes = [size for size in (channels - able[head] - extra.size, able[head], extra.size) if size]
    levels = [
        [
            replace(own, shape=(*own.shape[:2], size), first_channel=sum(sizes[:role]))
            for role, size in enumerate(sizes)
        ]
        for own in heads
    ]
    return AnchorFreeGrids(
        batch=batch, extra=extra, prototypes=prototypes, levels=levels, unread=0, hints=hints
    )


def _check_anchors(grids: int, each: int, extra: Extra, hints: Hints) -> None:
    if extra.task not in ("detect", "segment"):
        raise UnsettledError(
            f"YOLOv5's raw heads have no '{extra.task}'.", "Check 'task' and 'head'.", key="task"
        )
    if [len(sizes) for sizes in hints.anchors or _ANCHORS] != [2 * each] * grids:
        raise UnsettledError(
            f"It needs the width and height of {each} anchors for each of {grids} grids.",
            "Set 'anchors' to a list for each grid, finest first, such as [10, 13, 16, 30, 33, 23].",
            key="anchors",
        )
