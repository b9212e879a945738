"""What every layout shares: what is known beforehand, what follows a box's classes, and how to decode."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from neatviz.base.errors import InputError
from neatviz.graph.tensor import BoxColumns, Fields, HeadFacts
from neatviz.kernels.arrays import Array

Head = Literal["yolov5", "yolov8", "yolo26", "end_to_end", "detr", "detr_focal", "rt_detr"]
Task = Literal["detect", "segment", "pose", "obb"]
Shapes = tuple[tuple[int, ...], ...]
TASKS: tuple[Task, ...] = get_args(Task)

COCO_POINTS = 17, 3
USUAL_COEFFICIENTS = 32
SLACK = 0.1  # by which quantising may push a probability out of 0 to 1


class UnsettledError(InputError):
    """The inputs are a detector's, but could be read in several ways, or in none. Timing them needs no answer."""


@dataclass(frozen=True)
class Hints:
    """What the stage's settings say, and else the model's file. None and 0 are what neither says."""

    head: Head | None
    task: Task | None
    key_points: tuple[int, int] | None
    classes: int
    facts: HeadFacts
    width: int | None  # of the model's input
    height: int | None
    anchors: tuple[tuple[float, ...], ...]

    def is_cell_count(self, count: int, anchors: int = 1) -> bool:
        """Whether YOLO's grids have so many candidates. An unknown input is taken to be square, and not tiny."""
        for strides in ((8, 16, 32), (8, 16, 32, 64), (4, 8, 16, 32), (16, 32)):
            side = max(128, round((count / anchors / sum(stride**-2 for stride in strides)) ** 0.5 / 32) * 32)
            width, height = self.width or side, self.height or side
            if count == anchors * sum(-(-width // stride) * -(-height // stride) for stride in strides):
                return True
        return False


@dataclass(frozen=True)
class Extra:
    """The values that a candidate has beside its box and its classes."""

    task: Task = "detect"
    size: int = 0
    point_values: int = 3

    @property
    def columns(self) -> BoxColumns:
        points = self.size // self.point_values if self.task == "pose" else 0
        return BoxColumns(has_angle=self.task == "obb", key_points=points)

    @property
    def units(self) -> tuple[int, ...]:
        """The sizes of its runs of one unit."""
        if self.task == "pose" and self.point_values == 3:
            return (2, 1) * self.columns.key_points
        return (self.size,) if self.size else ()

    def as_columns(self, found: Array) -> Array:
        """Decoded rows as `columns` has them: no coefficients, and a visibility for every key point."""
        if self.task == "pose" and self.point_values == 2:
            return np.insert(found, range(8, found.shape[1] + 1, 2), 1, axis=1)
        return found[:, : self.columns.count]


def extra_of(task: Task, hints: Hints, spare: int | None, coefficients: int | None) -> Extra:
    """For a known task. `spare` is how many such values there are, if the shapes tell."""
    if task == "segment":
        return Extra(task, coefficients or spare or USUAL_COEFFICIENTS)
    if task != "pose":
        return Extra(task, int(task == "obb"))
    count, values = hints.key_points or ((spare // 3, 3) if spare and spare % 3 == 0 else COCO_POINTS)
    if values not in (2, 3):
        problem = f"A key point has 2 or 3 values, and not {values}."
        raise UnsettledError(problem, "Set 'key_points' to their number, such as 17.", key="key_points")
    return Extra(task, count * values, values)


def task_by_size(spare: int, coefficients: int | None) -> Task | None:
    """The only task that has so many further values. An even number may be key points of 2 values or of 3."""
    if spare == (coefficients or USUAL_COEFFICIENTS):
        return "segment"
    if spare in (0, 1):
        return "obb" if spare else "detect"
    return "pose" if spare % 6 == 3 else None


@dataclass(frozen=True)
class Plane:
    """An input, or some of its channels, seen as [rows, columns, channels]."""

    index: int
    channels_first: bool
    shape: tuple[int, int, int]
    first_channel: int = 0

    @property
    def channels(self) -> int:
        return self.shape[2]

    def of(self, arrays: Sequence[Array]) -> Array:
        array = arrays[self.index].reshape(arrays[self.index].shape[-3:])
        array = array.transpose(1, 2, 0) if self.channels_first else array
        return array[..., self.first_channel : self.first_channel + self.channels]


def plane(index: int, shape: tuple[int, ...], channels_first: bool) -> Plane:
    first, second, third = shape[-3:]
    return Plane(index, channels_first, (second, third, first) if channels_first else (first, second, third))


@dataclass(frozen=True)
class Decoding:
    """The stage's settings for a run, and where its doubts go."""

    score_threshold: float
    iou_threshold: float
    states_iou: bool  # the threshold is the user's, and not a default
    top_k: int
    scores: str | None
    notes: list[str]

    def are_logits(self, values: Array) -> bool:
        """Most of a detector's class values are of the background, so logits are never all positive."""
        is_negative = bool(np.fmin.reduce(values, axis=None) < -SLACK)
        if self.scores == "probabilities" and is_negative:
            self.notes.append(
                "Some class values are negative, as logits are. Remove 'scores: probabilities'."
            )
        if self.scores == "logits" and not is_negative and are_shares(values):
            self.notes.append("The class values lie in 0 to 1, as probabilities do. Remove 'scores: logits'.")
        return self.scores == "logits" if self.scores else is_negative

    def check_found(self, found: Array) -> None:
        if not len(found):
            return
        if found[0, 4] > 1 + SLACK:
            self.notes.append(
                "Some scores are above 1, so they are not probabilities and these boxes are wrong. Check 'task', "
                "'head' and 'scores', and the model's 'output_ranges'."
            )
        if np.abs(found[:, :4]).max() < 2:
            self.notes.append(
                "Every box is within 2 pixels of the corner. The model may give fractions of the picture, which "
                "'head: rt_detr' reads."
            )


def are_shares(values: Array) -> bool:
    return not (np.fmin.reduce(values, axis=None) < -SLACK or np.fmax.reduce(values, axis=None) > 1 + SLACK)


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One way to read a stage's inputs."""

    batch: int
    extra: Extra = Extra()
    prototypes: Plane | None = None

    @property
    def head(self) -> Head | None:
        """The family whose last layers gave these inputs, where their layout shows it."""
        return None

    def mixed_units(self) -> Mapping[int, Fields]:
        return {}

    def decode(self, arrays: Sequence[Array], how: Decoding) -> Array:
        """One picture's rows, best first and in the model's input pixels: the six columns, then `extra`."""
        raise NotImplementedError
