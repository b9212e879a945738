"""Crops from boxes: the op after which a frame holds several items, or none."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from neatviz.base.errors import InputError
from neatviz.base.validation import Count, Numeric
from neatviz.graph.rate import Rate
from neatviz.graph.tensor import YUV_FORMATS, Framing, TensorType
from neatviz.kernels import crop, resize
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Ports, Tensor, Types, require
from neatviz.ops.box_lists import box_list
from neatviz.ops.pictures import FitMode, PictureOp, Side, plain_picture
from neatviz.ops.stack import Stack, best_rows, stacked
from neatviz.ops.work import Work

MAX_CROPS = 10_000
_USUAL_ROOM = 8


class Crop(PictureOp):
    """Cuts each box out of a picture and scales it. Its inputs are the picture and the boxes.

    What reads it runs once for each crop, and a run stacks the results along a first axis. Boxes that are found
    in a crop are given in the source's pixels. A box is rounded to whole pixels, and a turned box is cut out
    upright.
    """

    keyword = "crop"
    main_keys = ("width", "height", "mode", "count", "max")
    min_inputs = 2
    max_inputs = 2
    operations_per_value = 8
    width: Side = Field(title="Width (px)")
    height: Side = Field(title="Height (px)")
    mode: FitMode = Field(
        "letterbox",
        title="How to fit",
        description="Letterbox keeps the box's shape and pads; crop keeps it and cuts.",
    )
    pad_value: int = Field(
        114,
        ge=0,
        le=255,
        title="Border grey (0–255)",
        description="The grey of borders, and outside the picture.",
    )
    count: Annotated[float, Numeric] = Field(
        1,
        ge=0.001,
        le=MAX_CROPS,
        title="Mean crops a frame",
        description="The mean number of boxes a frame, which the plan times.",
    )
    max: Annotated[Count, Field(le=MAX_CROPS)] | None = Field(
        None,
        title="Most crops a frame",
        description="The most crops a frame. Unless given, twice 'count' and at least 8.",
    )

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if self.count > self.most:
            problem = f"'count' is {self.count:g}, which is more than 'max', {self.most}."
            raise InputError(problem, "Raise 'max', or lower 'count'.", key="count")
        return self

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"width": 224, "height": 224, "count": 3, "max": _USUAL_ROOM}

    @property
    def most(self) -> int:
        return self.max or max(_USUAL_ROOM, math.ceil(2 * self.count))

    @staticmethod
    def _picture_index(inputs: Types) -> int:
        first = inputs[0]
        return int(
            not first.is_picture and (inputs[1].is_picture or first.shape[-1:] == (first.columns.count,))
        )

    def infer(self, inputs: Types) -> Ports:
        index = self._picture_index(inputs)
        picture = plain_picture(inputs[index])
        box_list(inputs[1 - index])
        fix = "Put a color_convert stage with 'format: rgb' before it: Neat does not crop YUV either."
        require(picture.format not in YUV_FORMATS, "an rgb, bgr or gray picture", picture, fix)
        assert picture.framing
        source = picture.framing.source_width, picture.framing.source_height
        framing = Framing(*source, self.width, self.height, is_in_crop=True)
        return {"out": replace(picture, shape=(self.height, self.width, picture.shape[2]), framing=framing)}

    def output_rate(self, own: Rate) -> Rate:
        return Rate(own.share, Fraction(self.count).limit_denominator(10_000), self.most)

    def work(self, inputs: Types, outputs: Types) -> Work:
        """One run cuts all the crops of its list of boxes."""
        one_crop, crops = super().work(inputs, outputs), self.count / self.rate(inputs).items
        threads = math.ceil(outputs[0].elements * crops)
        return replace(one_crop, operations=one_crop.operations * crops, threads=threads)

    def run(self, call: Call) -> list[Stack]:
        index = self._picture_index([tensor.type for tensor in call.inputs])
        given, listed = plain_picture(call.inputs[index].type), box_list(call.inputs[1 - index].type)
        picture, rows = call.inputs[index].array.reshape(given.shape), call.inputs[1 - index].array
        boxes = rows.reshape(listed.shape)
        boxes = boxes[boxes[:, 4] > 0]
        boxes = boxes[best_rows(boxes, self.most, call.notes)]
        crops = [self._cut(picture, given, _corners(box, listed), call.outputs[0]) for box in boxes]
        framings = tuple(each.type.framing for each in crops if each.type.framing)
        return [stacked(crops, call.outputs[0], Tensor(boxes, listed), framings)]

    def _cut(self, picture: Array, given: TensorType, corners: Array, wanted: TensorType) -> Tensor:
        framing = given.framing
        assert framing
        scales, origin = (framing.scale_x, framing.scale_y) * 2, (framing.left, framing.top) * 2
        region = crop.nearest_region(corners * scales + origin)
        fit = resize.fit_picture(region.width, region.height, self.width, self.height, self.mode)
        scale_x, scale_y = fit.width / region.width, fit.height / region.height
        left, top = fit.left - region.left * scale_x, fit.top - region.top * scale_y
        own = framing.then(Framing(*given.picture_size, self.width, self.height, scale_x, scale_y, left, top))
        pixels = crop.crop(picture, region, fit, self.width, self.height, self.pad_value)
        return Tensor(pixels, replace(wanted, framing=own))


def _corners(box: Array, listed: TensorType) -> Array:
    corners, columns = box[:4].astype(np.float64), listed.columns
    return crop.upright_hull(corners, box[columns.first_key_point - 1]) if columns.has_angle else corners
