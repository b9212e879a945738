"""Detections drawn on a picture: the op, and the plain function behind it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from neatviz.graph.tensor import YUV_FORMATS, BoxColumns, Framing, class_name
from neatviz.kernels import colour
from neatviz.kernels.arrays import Array
from neatviz.kernels.overlay import Annotation, draw_boxes, draw_marks
from neatviz.ops.base import Call, Ports, Types, require
from neatviz.ops.box_lists import box_list
from neatviz.ops.detection import ResultOp
from neatviz.ops.heads.framing import to_picture
from neatviz.ops.pictures import plain_picture
from neatviz.ops.work import Work

# At 720p, a Modalix board's Arm core draws skeletons in 0.4 ms more than boxes, and masks in 13.3 ms more. These
# are those times as operations for each pixel, at that core's rate for glue code.
_SKELETON_OPERATIONS, _MASK_OPERATIONS = 0.43, 14.4


def usual_thickness(height: int) -> int:
    return max(1, height // 240)


def identity(row: Array, columns: BoxColumns, labels: Sequence[str]) -> tuple[str, int]:
    """What a box is called, and the number that picks its colour: its track's if it has one, or its class's."""
    name = class_name(labels, row[5])
    if columns.has_track_id and row[6] > 0:
        return f"#{row[6]:.0f} {name}", int(row[6])
    return name, int(row[5])


def draw_detections(
    frame: Array,
    boxes: Array,
    columns: BoxColumns,
    labels: Sequence[str] = (),
    *,
    masks: Array | None = None,
    framing: Framing | None = None,
    thickness: int | None = None,
    captions: bool = True,
    upright_boxes: bool = True,
) -> Array:
    """A copy of a uint8 [h, w, 3] RGB frame with a list of boxes drawn on it, and whatever else the list holds.

    The boxes are in the source's pixels, and each mask spans the source. `framing` says where the source lies
    in the frame, if the frame is not the source itself.
    """
    height, width = frame.shape[:2]
    framing, thickness = (
        framing or Framing(width, height, width, height),
        thickness or usual_thickness(height),
    )
    used = np.flatnonzero(np.isfinite(boxes).all(axis=1) & (boxes[:, 4] != 0))
    rows, marks = to_picture(boxes[used], columns, framing), []
    for index, row in zip(used, rows, strict=True):
        name, number = identity(row, columns, labels)
        marks.append(
            Annotation(
                row[:4],
                number,
                row[columns.first_key_point - 1] if columns.has_angle else None,
                row[columns.first_key_point :].reshape(-1, 3) if columns.key_points else None,
                None if masks is None else masks[index],
                "" if not captions else name if columns.has_track_id else f"{name} {row[4]:.2f}",
            )
        )
        row[5] = number
    drawn = draw_boxes(frame, rows if upright_boxes and not columns.has_angle else rows[:0], thickness)
    if not (marks and (captions or masks is not None or columns.has_angle or columns.key_points)):
        return drawn
    right = framing.left + framing.source_width * framing.scale_x
    bottom = framing.top + framing.source_height * framing.scale_y
    return draw_marks(drawn, marks, thickness, (framing.left, framing.top, right, bottom))


class Overlay(ResultOp):
    """Draws boxes on a picture. Its inputs are the picture and the boxes.

    It also draws their key points, angles and track ids, and their masks if those are a third input.
    """

    keyword = "overlay"
    plain_name = "Draw boxes"
    min_inputs = 2
    max_inputs = 3
    operations_per_value = 0.05  # outlines touch few pixels; copying the frame is the main cost
    thickness: int = Field(
        4, ge=1, le=100, title="Line width (px)", description="The outlines' width, in pixels."
    )
    captions: bool = Field(
        False, description="Writes each box's class and score. Tracks always have a caption."
    )

    @staticmethod
    def _order(inputs: Types) -> list[int]:
        """The positions of the picture, the boxes and any masks."""
        return sorted(
            range(len(inputs)), key=lambda at: (not inputs[at].is_picture, inputs[at].format == "masks")
        )

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return (
            {"thickness": usual_thickness(inputs[0].picture_size[1])}
            if inputs and inputs[0].is_picture
            else {}
        )

    def infer(self, inputs: Types) -> Ports:
        picture, found, *masks = (inputs[index] for index in self._order(inputs))
        picture = plain_picture(picture)
        is_batch = found.format == "boxes" and len(found.shape) == 3
        require(not is_batch, "the boxes of one picture", found, "Export the model with a batch of 1.")
        found = box_list(found)
        require(
            picture.dtype == "uint8", "uint8 pixels", picture, "Take the picture before it is normalised."
        )
        for own in masks:
            fits = own.format == "masks" and own.shape[:-2] == found.shape[:1]
            require(
                fits, "a mask for each box", own, "Connect the 'masks' port of the stage that found them."
            )
        return {"out": replace(picture, labels=found.labels)}

    def work(self, inputs: Types, outputs: Types) -> Work:
        plain, (width, height) = super().work(inputs, outputs), outputs[0].picture_size
        _, found, *masks = (inputs[index] for index in self._order(inputs))
        further = _SKELETON_OPERATIONS * bool(found.columns.key_points) + _MASK_OPERATIONS * len(masks)
        return replace(plain, operations=plain.operations + further * width * height)

    def run(self, call: Call) -> list[Array]:
        order, drawn = self._order([tensor.type for tensor in call.inputs]), call.outputs[0]
        picture, found, *masks = (call.inputs[index] for index in order)
        pixels, is_converted = picture.array.reshape(drawn.shape), drawn.format in (*YUV_FORMATS, "bgr")
        pixels = draw_detections(
            colour.convert_colour(pixels, str(drawn.format), "rgb") if is_converted else pixels,
            found.array.reshape(box_list(found.type).shape),
            found.type.columns,
            found.type.labels,
            masks=masks[0].array if masks else None,
            framing=drawn.framing,
            thickness=self.thickness,
            captions=self.captions or found.type.columns.has_track_id,
        )
        return [colour.convert_colour(pixels, "rgb", str(drawn.format)) if is_converted else pixels]
