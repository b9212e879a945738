"""After the model: boxes from YOLO heads, the best classes, and boxes drawn on the frame.

A buffer's size is planned before its contents are known, so a list has a fixed number of rows, and the
unused rows are zeros.
"""

from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from neatviz.base.errors import InputError
from neatviz.base.validation import AnyCase, Count
from neatviz.graph.tensor import YUV_FORMATS, Framing, TensorType
from neatviz.kernels import boxes, colour, overlay, ranking
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Types, require
from neatviz.ops.pictures import Side, plain_picture
from neatviz.ops.work import Work

_HEADS = (
    "YOLO heads: a box tensor (4 or 64 channels) and a class tensor for each grid, or one [1, 4 + classes, n]"
)


def _is_decoded(inputs: Types) -> bool:
    """Whether the network has already turned its heads into candidate boxes."""
    shape = inputs[0].shape
    return (
        len(inputs) == 1
        and inputs[0].dtype == "float32"
        and len(shape) == 3
        and shape[0] == 1
        and 4 < shape[1] < shape[2]
    )


class ResultOp(Op):
    group = "Postprocessing"
    kind = "glue"


class BoxDecode(ResultOp):
    """Turns a detector's heads into boxes, with non-maximum suppression.

    Each row is x1, y1, x2, y2, score and class, in the source's pixels: any letterbox is undone. On each grid
    the first head holds boxes, as 4 distances or 4 times 16 bins, and the second holds classes. Further
    heads (masks, key points) are read but not decoded.

    A single [1, 4 + classes, n] input is read as a YOLOv8 detector's usual ONNX export: each column is a
    centre, a width and a height, then a score for each class.
    """

    keyword = "box_decode"
    kind = "boxes"
    max_inputs = None
    score_threshold: float = Field(0.25, gt=0, le=1, description="Weaker boxes are dropped.")
    nms_iou_threshold: float = Field(0.45, ge=0, le=1, description="More overlap than this is one object.")
    top_k: Annotated[Count, Field(le=10_000, description="The most boxes to keep.")] = 100
    scores: Annotated[Literal["probabilities", "logits"], AnyCase] = "probabilities"
    input_width: Side | None = Field(None, description="The model's input, where no picture tells it.")
    input_height: Side | None = Field(None, description="The model's input, where no picture tells it.")
    labels: tuple[str, ...] = Field((), description="Class names; the model's own unless given.")

    def _pairs(self, inputs: Types) -> tuple[list[tuple[int, int]], bool]:
        """The inputs that are each grid's box and class heads, and whether their channels come first."""
        plain = all(
            head.dtype == "float32" and len(head.shape) >= 3 and head.shape[:-3] in ((), (1,))
            for head in inputs
        )
        for first in (inputs[0].channels_first, not inputs[0].channels_first):
            grids: dict[tuple[int, ...], list[int]] = {}
            for index, head in enumerate(inputs):
                grids.setdefault(head.shape[-2:] if first else head.shape[-3:-1], []).append(index)
            pairs = [(heads[0], heads[1]) for heads in grids.values() if len(heads) > 1]
            if plain and pairs and all(inputs[box].shape[-3 if first else -1] % 4 == 0 for box, _ in pairs):
                return pairs, first
        problem = f"It needs float32 {_HEADS}, but is given {', '.join(map(str, inputs[:12]))}."
        raise InputError(
            problem,
            "Connect a detector's outputs, with the box heads first, or remove this stage.",
            key="inputs",
        )

    def infer(self, inputs: Types) -> Ports:
        if not _is_decoded(inputs):
            self._pairs(inputs)
        labels = self.labels or inputs[0].labels
        return {
            "out": TensorType((self.top_k, 6), "float32", "boxes", framing=inputs[0].framing, labels=labels)
        }

    def work(self, inputs: Types, outputs: Types) -> Work:
        values = sum(head.elements for head in inputs)
        return Work(self.kind, values, threads=values)

    def fused_share(self, inputs: Types, outputs: Types) -> float:
        """Fused, it looks through the raw heads, and converts only the few values that pass its threshold."""
        return 0

    def _decode(self, call: Call) -> Array:
        choices: dict[str, Any] = {
            "score_threshold": self.score_threshold,
            "iou_threshold": self.nms_iou_threshold,
            "top_k": self.top_k,
            "logits": self.scores == "logits",
        }
        types, framing = [head.type for head in call.inputs], call.type.framing
        if _is_decoded(types):
            return boxes.decode_predictions(call.array[0], **choices)
        pairs, channels_first = self._pairs(types)
        heads = [head.array.reshape(head.array.shape[-3:]) for head in call.inputs]
        heads = [np.moveaxis(head, 0, -1) if channels_first else head for head in heads]
        grid = slice(-2, None) if channels_first else slice(-3, -1)
        rows, columns = max(types[box].shape[grid] for box, _ in pairs)
        return boxes.decode_yolo(
            [heads[box] for box, _ in pairs],
            [heads[classes] for _, classes in pairs],
            input_width=self.input_width or (framing.width if framing else columns * 8),
            input_height=self.input_height or (framing.height if framing else rows * 8),
            **choices,
        )

    def run(self, call: Call) -> list[Array]:
        found, framing = self._decode(call), call.type.framing
        if framing:
            found[:, 0:4:2] = ((found[:, 0:4:2] - framing.left) / framing.scale_x).clip(
                0, framing.source_width
            )
            found[:, 1:4:2] = ((found[:, 1:4:2] - framing.top) / framing.scale_y).clip(
                0, framing.source_height
            )
        listed = np.zeros((self.top_k, 6), np.float32)
        listed[: len(found)] = found
        return [listed]


class TopK(ResultOp):
    """Keeps a classifier's best classes, as rows of class and score."""

    keyword = "top_k"
    k: Annotated[Count, Field(le=10_000, description="How many to keep.")] = 5
    softmax: bool = Field(True, description="Turns logits into probabilities first.")
    labels: tuple[str, ...] = Field((), description="Class names; the model's own unless given.")

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        fits = given.dtype == "float32" and not given.tiling and max(given.shape, default=1) == given.elements
        require(fits, "one row of float32 scores", given, "Connect it to a classifier.")
        shape = (min(self.k, given.elements), 2)
        return {"out": TensorType(shape, "float32", "classes", labels=self.labels or given.labels)}

    def work(self, inputs: Types, outputs: Types) -> Work:
        return Work(self.kind, 4 * inputs[0].elements, threads=inputs[0].elements)

    def run(self, call: Call) -> list[Array]:
        return [ranking.top_k(call.array.reshape(-1), call.outputs[0].shape[0], self.softmax)]


class Overlay(ResultOp):
    """Draws boxes on a picture. Its inputs are the picture and the boxes."""

    keyword = "overlay"
    min_inputs = 2
    max_inputs = 2
    operations_per_value = 0.05  # outlines touch few pixels; copying the frame is the main cost
    thickness: int = Field(4, ge=1, le=100, description="Of the outlines, in pixels.")

    @staticmethod
    def _picture_index(inputs: Types) -> int:
        return int(inputs[0].format == "boxes")

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return (
            {"thickness": max(1, inputs[0].picture_size[1] // 240)} if inputs and inputs[0].is_picture else {}
        )

    def infer(self, inputs: Types) -> Ports:
        index = self._picture_index(inputs)
        picture, found = plain_picture(inputs[index]), inputs[1 - index]
        require(found.format == "boxes", "a picture and boxes", found, "Connect a box_decode stage.")
        require(
            picture.dtype == "uint8", "uint8 pixels", picture, "Take the picture before it is normalised."
        )
        return {"out": replace(picture, labels=found.labels)}

    def run(self, call: Call) -> list[Array]:
        index = self._picture_index([tensor.type for tensor in call.inputs])
        drawn = call.outputs[0]
        picture, found = call.inputs[index].array.reshape(drawn.shape), call.inputs[1 - index].array.copy()
        framing = drawn.framing or Framing(*drawn.picture_size, *drawn.picture_size)
        found[:, 0:4:2] = found[:, 0:4:2] * framing.scale_x + framing.left
        found[:, 1:4:2] = found[:, 1:4:2] * framing.scale_y + framing.top
        if drawn.format in (*YUV_FORMATS, "bgr"):
            rgb = overlay.draw_boxes(
                colour.convert_colour(picture, drawn.format, "rgb"), found, self.thickness
            )
            return [colour.convert_colour(rgb, "rgb", drawn.format)]
        return [overlay.draw_boxes(picture, found, self.thickness)]
