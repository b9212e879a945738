"""Ops that compare a frame with those before it. Each keeps its memory for each stream."""

from dataclasses import replace
from fractions import Fraction
from typing import Annotated

import numpy as np
from pydantic import Field

from neatviz.base.validation import Count, Numeric
from neatviz.graph.rate import Rate
from neatviz.graph.tensor import YUV_FORMATS, TensorType
from neatviz.kernels import motion, tracking
from neatviz.kernels.arrays import Array
from neatviz.kernels.colour import GRAY_WEIGHTS
from neatviz.ops.base import Call, GateClosedError, Op, Ports, Tensor, Types, require
from neatviz.ops.box_lists import box_list
from neatviz.ops.pictures import plain_picture
from neatviz.ops.work import Work

Share = Annotated[float, Numeric]
_LUMA = {"rgb": GRAY_WEIGHTS, "bgr": GRAY_WEIGHTS[::-1]}
# No time is published for a tracker. These count its arithmetic for a scene of moderate size.
_USUAL_OBJECTS = 20
_OPERATIONS_PER_TRACK, _OPERATIONS_PER_PAIR = 3000, 60


def _require_whole_frame(given: TensorType, needed: str) -> None:
    is_of_crops = given.rate.most > 1 or bool(given.framing and given.framing.is_in_crop)
    require(not is_of_crops, needed, "one for each crop", "Put it before the crop stage.")


class Motion(Op):
    """Passes a picture on only when it differs from those before.

    It compares the brightness of coarse cells, as Frigate does, so sensor noise and slow changes of light do
    not count. A stream's first frame passes. On other frames, the stages after it do not run.
    """

    keyword = "motion"
    plain_name = "Motion filter"
    main_keys = ("pass_fraction",)
    group = "Preprocessing"
    kind = "glue"
    conversion = "view"
    pass_fraction: Share = Field(
        0.3,
        ge=0.001,
        le=1,
        title="Share that passes (0–1)",
        description="The share of frames that the plan assumes will pass. In a run, the pixels decide.",
    )
    threshold: Share = Field(
        15,
        gt=0,
        le=255,
        title="Change (grey levels)",
        description="The grey levels by which a cell's brightness must change.",
    )
    min_area: Share = Field(
        0.0005,
        ge=0,
        le=1,
        title="Changed area (0–1)",
        description="The share of the picture that must change.",
    )

    def infer(self, inputs: Types) -> Ports:
        given = plain_picture(inputs[0])
        require(given.dtype == "uint8", "uint8 pixels", given, "Move it before the normalize stage.")
        _require_whole_frame(given, "one picture a frame")
        return {"out": inputs[0]}

    def output_rate(self, own: Rate) -> Rate:
        return replace(own, share=own.share * Fraction(self.pass_fraction).limit_denominator(10_000))

    def work(self, inputs: Types, outputs: Types) -> Work:
        """One addition for each pixel's brightness. What is then done to the few cells is slight."""
        width, height = inputs[0].picture_size
        return Work(self.kind, width * height, threads=width * height)

    def run(self, call: Call) -> list[Tensor]:
        given = plain_picture(call.type)
        levels = call.array.reshape(given.shape)
        if given.format in YUV_FORMATS:  # whose brightness runs from 16 to 235
            cells = motion.cell_means(levels[: given.picture_size[1]]) * (255 / 219)
        else:
            cells = motion.cell_means(levels) @ np.array(_LUMA.get(given.format or "", (1,)), np.float32)
        differs, reference = True, cells
        if "reference" in call.state:
            differs, reference = motion.compare(cells, call.state["reference"], self.threshold, self.min_area)
        call.state["reference"] = reference
        if not differs:
            raise GateClosedError
        return list(call.inputs)


class Tracker(Op):
    """Follows boxes from frame to frame, and gives each its track's id as a seventh column.

    It is ByteTrack. Ids count from 1 in each stream, and a box that is too weak to start a track has -1. On a
    frame that the detector skips, by `every`, the last boxes are moved to where they are expected.
    """

    keyword = "track"
    main_keys = ("lost_frames", "per_class")
    group = "Postprocessing"
    kind = "glue"
    high_score: Share = Field(0.5, ge=0, le=1, description="Boxes above it are matched first.")
    low_score: Share = Field(0.1, ge=0, le=1, description="Boxes above it may still continue a track.")
    new_score: Share = Field(
        0.6,
        ge=0,
        le=1,
        title="Score to start a track",
        description="The score that a box needs to start a track.",
    )
    lost_frames: Annotated[
        Count, Field(title="Keep lost for (frames)", description="How long a hidden object keeps its id.")
    ] = 30
    per_class: bool = Field(
        False, title="Match within a class", description="A track takes only boxes of its own class."
    )

    def infer(self, inputs: Types) -> Ports:
        given = box_list(inputs[0])
        _require_whole_frame(given, "one list of boxes a frame")
        require(not given.columns.has_track_id, "boxes without ids", "tracked ones", "Remove one tracker.")
        columns = replace(given.columns, has_track_id=True)
        return {"out": replace(given, shape=(given.shape[0], columns.count), columns=columns)}

    def work(self, inputs: Types, outputs: Types) -> Work:
        objects = min(outputs[0].shape[0], _USUAL_OBJECTS)
        operations = objects * (_OPERATIONS_PER_TRACK + objects * _OPERATIONS_PER_PAIR)
        return Work(self.kind, operations, threads=objects)

    def run(self, call: Call) -> list[Array]:
        if "tracker" not in call.state:
            # Lowering new_score alone must be enough to track weaker boxes.
            high_score = min(self.high_score, np.nextafter(self.new_score, 0))
            call.state["tracker"] = tracking.ByteTracker(
                high_score, self.low_score, self.new_score, self.lost_frames, self.per_class
            )
        tracker = call.state["tracker"]
        if call.is_repeat and "rows" in call.state:
            tracker.coast()
            return [self._carried_on(call.state["rows"], tracker, call.outputs[0])]
        boxes = call.array.reshape(box_list(call.type).shape)
        ids = np.where(boxes[:, 4] > 0, tracker.update(boxes[:, :6]), 0)
        call.state["rows"] = np.insert(boxes, 6, ids, axis=1)
        return [call.state["rows"]]

    @staticmethod
    def _carried_on(last_rows: Array, tracker: tracking.ByteTracker, listed: TensorType) -> Array:
        rows, points = last_rows.copy(), listed.columns.first_key_point
        for index in np.flatnonzero(rows[:, 6] > 0):
            for axis, distance in enumerate(tracker.travel(int(rows[index, 6]))):
                rows[index, axis:4:2] += distance
                rows[index, points + axis :: 3] += distance
        return rows
