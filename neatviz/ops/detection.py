"""After the model: boxes from a detector's heads, and a classifier's best classes.

A buffer's size is planned before its contents are known, so a list has a fixed number of rows, and the
unused rows are zeros.
"""

from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, Count, OneOrMore, OneOrMoreLists
from neatviz.graph.tensor import BoxColumns, Fields, Framing, TensorType
from neatviz.kernels import masks, ranking
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Types, require
from neatviz.ops.heads.choice import read_heads
from neatviz.ops.heads.framing import mask_axes, mask_shape, to_source
from neatviz.ops.heads.reading import TASKS, Decoding, Head, Hints, Reading, Task, UnsettledError
from neatviz.ops.pictures import Side
from neatviz.ops.work import Work

_HEAD_WORDS = ChoiceWords(
    yolov5="YOLOv5",
    yolov8="YOLOv8 or 11",
    yolo26="YOLO26",
    end_to_end="End to end",
    detr="DETR",
    detr_focal="DETR, focal loss",
    rt_detr="RT-DETR",
)
_TASK_WORDS = ChoiceWords(detect="Boxes", segment="Masks", pose="Poses", obb="Oriented boxes")

# On a Modalix board a mask from 160×160×32 prototypes takes as long as looking through a sixth as many values.
_MASK_OPERATIONS_PER_PROTOTYPE_VALUE = 1 / 6
_HEADS_IN_METADATA: dict[str, Head] = {"detr": "detr", "rtdetrdecoder": "rt_detr"}

Pixels = Annotated[float, Field(gt=0, le=1e5)]


class ResultOp(Op):
    group = "Postprocessing"
    kind = "glue"


class BoxDecode(ResultOp):
    """Turns a detector's raw outputs into boxes, with non-maximum suppression.

    Each row is x1, y1, x2, y2, score and class, in the source's pixels: any letterbox is undone. An oriented
    box's angle follows those, or the x, y and visibility of each key point.

    It reads YOLOv5, v8, 11 and 26, and DETR. The model's metadata say which it is, or else its shapes do. Where
    neither settles it, the graph is still timed, and a run asks for `head` or `task`. See
    [Detectors](detectors.md).
    """

    keyword = "box_decode"
    plain_name = "Decode boxes"
    main_keys = ("score_threshold", "nms_iou_threshold", "top_k", "masks")
    kind = "boxes"
    max_inputs = None
    score_threshold: float = Field(
        0.25, gt=0, le=1, title="Lowest score (0–1)", description="Boxes with a lower score are dropped."
    )
    nms_iou_threshold: float = Field(
        0.45,
        ge=0,
        le=1,
        title="Overlap limit (IoU)",
        description="Boxes that overlap by more than this count as one object.",
    )
    top_k: Annotated[Count, Field(le=10_000, title="Most boxes", description="The most boxes to keep.")] = 100
    masks: bool = Field(
        False,
        title="Give masks",
        description="Adds the port `masks`, with a segmentation model's mask for each box.",
    )
    head: Annotated[Head, AnyCase, _HEAD_WORDS] | None = Field(
        None,
        title="Output layout",
        description="How the outputs are laid out. Needed only where a message asks for it.",
    )
    task: Annotated[Task, AnyCase, _TASK_WORDS] | None = Field(
        None, description="What the model finds; obb is oriented boxes."
    )
    scores: (
        Annotated[
            Literal["probabilities", "logits"],
            AnyCase,
            ChoiceWords(probabilities="Probabilities", logits="Logits"),
        ]
        | None
    ) = Field(
        None,
        title="Scores are",
        description="What the class values are. Unless given, negative values mean logits.",
    )
    key_points: Annotated[tuple[Count, ...], OneOrMore] = Field(
        (), max_length=2, description="How many a pose has; [17, 2] if they have no visibility."
    )
    anchors: Annotated[tuple[tuple[Pixels, ...], ...], OneOrMoreLists] = Field(
        (),
        max_length=8,
        description="Of YOLOv5's raw heads: [width, height, ...] for each grid, finest first.",
    )
    input_width: Side | None = Field(
        None, title="Input width (px)", description="The model's input, where it is not fed a picture."
    )
    input_height: Side | None = Field(
        None, title="Input height (px)", description="The model's input, where it is not fed a picture."
    )
    labels: tuple[str, ...] = Field(
        (), title="Class names", description="Class names; the model's own unless given."
    )

    def _hints(self, given: TensorType) -> Hints:
        facts, framing = given.facts, given.framing
        implied: Task | None = "pose" if self.key_points else "segment" if self.masks else None
        stated = next((task for task in TASKS if task == facts.task), None)
        points = (*self.key_points, 3) if self.key_points else facts.key_points
        return Hints(
            head=self.head or _HEADS_IN_METADATA.get((facts.head or "").lower()),
            task=self.task or stated or implied or ("pose" if points else None),
            key_points=(points[0], points[1]) if points else None,
            classes=len(given.labels),
            facts=facts,
            width=self.input_width or (framing.width if framing else None),
            height=self.input_height or (framing.height if framing else None),
            anchors=self.anchors,
        )

    def _reading(self, inputs: Types) -> Reading:
        reading = read_heads(inputs, self._hints(inputs[0]))
        if self.masks:
            needed = "a segmentation model's coefficients and prototypes to make masks"
            fix = "Connect all of such a model's outputs, or remove 'masks'."
            fits = reading.extra.task == "segment" and reading.prototypes is not None
            require(fits, needed, ", ".join(map(str, inputs[:12])), fix)
        return reading

    def _planned(self, inputs: Types) -> Reading | None:
        """None where only a run needs to know. An answer that the user has given must fit, though."""
        try:
            return self._reading(inputs)
        except UnsettledError:
            if self.head or self.task or self.masks or self.key_points or self.anchors:
                raise
            return None

    def detector(self, inputs: Types) -> tuple[Head | None, Task]:
        """The family of the model that it decodes, if that is settled, and what the model finds."""
        if (reading := self._planned(inputs)) is None:
            return None, "detect"
        is_yolo26 = (inputs[0].facts.head or "").endswith("26")  # its joined list looks like YOLOv8's
        return self.head or ("yolo26" if is_yolo26 else reading.head), reading.extra.task

    def _canvas(self, inputs: Types, reading: Reading) -> Framing:
        """The picture that the masks' prototypes cover. They have a cell for every 4 pixels."""
        assert reading.prototypes
        rows, columns, _ = reading.prototypes.shape
        width, height = self.input_width or columns * 4, self.input_height or rows * 4
        return inputs[0].framing or Framing(width, height, width, height)

    def infer(self, inputs: Types) -> Ports:
        reading, labels = self._planned(inputs), self.labels or inputs[0].labels
        columns = reading.extra.columns if reading else BoxColumns()
        rows = (reading.batch, self.top_k) if reading and reading.batch > 1 else (self.top_k,)
        listed = TensorType(
            (*rows, columns.count),
            "float32",
            "boxes",
            framing=inputs[0].framing,
            labels=labels,
            columns=columns,
        )
        if not (self.masks and reading and reading.prototypes):
            return {"out": listed}
        shape = mask_shape(reading.prototypes.shape, self._canvas(inputs, reading))
        return {"out": listed, "masks": TensorType((*rows, *shape), "uint8", "masks", framing=listed.framing)}

    def work(self, inputs: Types, outputs: Types) -> Work:
        values = operations = sum(head.elements for head in inputs)
        if self.masks and (prototypes := self._reading(inputs).prototypes):
            operations += round(
                self.top_k * inputs[prototypes.index].elements * _MASK_OPERATIONS_PER_PROTOTYPE_VALUE
            )
        return Work(self.kind, operations, threads=values)

    def fused_share(self, inputs: Types, outputs: Types) -> float:
        """Fused, it looks through the raw heads, and converts only the few values that pass its threshold."""
        return 0

    def mixed_units(self, inputs: Types) -> Mapping[int, Fields]:
        reading = self._planned(inputs)
        return reading.mixed_units() if reading else {}

    @np.errstate(over="ignore", invalid="ignore")  # boxes that are not finite are dropped
    def run(self, call: Call) -> list[Array]:
        types = [head.type for head in call.inputs]
        reading, columns = self._reading(types), call.outputs[0].columns
        how = Decoding(
            self.score_threshold,
            self.nms_iou_threshold,
            "nms_iou_threshold" in self.model_fields_set,
            self.top_k,
            self.scores,
            call.notes,
        )
        heads = [head.array.astype(np.float32, copy=False) for head in call.inputs]
        results = [
            np.zeros((reading.batch, *own.shape[reading.batch > 1 :]), own.dtype) for own in call.outputs
        ]
        for item in range(reading.batch):
            arrays = [head[item : item + 1] for head in heads] if reading.batch > 1 else heads
            found = reading.decode(arrays, how)
            how.check_found(found)
            listed = results[0][item, : len(found)]
            listed[:] = to_source(reading.extra.as_columns(found), columns, call.type.framing, call.notes)
            if self.masks and reading.prototypes:
                canvas, made = self._canvas(types, reading), results[1][item]
                axes = mask_axes(made.shape[1:], reading.prototypes.shape, canvas)
                boxes = listed[:, :4] / ([canvas.source_width, canvas.source_height] * 2)
                made[: len(found)] = masks.make_masks(
                    reading.prototypes.of(arrays), found[:, 6:], boxes, *axes
                )
        return [result.reshape(own.shape) for result, own in zip(results, call.outputs, strict=True)]


class TopK(ResultOp):
    """Keeps a classifier's best classes, as rows of class and score."""

    keyword = "top_k"
    plain_name = "Best classes"
    main_keys = ("k", "softmax")
    k: Annotated[Count, Field(le=10_000, title="Classes to keep", description="How many to keep.")] = 5
    softmax: bool = Field(True, title="Apply softmax", description="Turns logits into probabilities first.")
    labels: tuple[str, ...] = Field(
        (), title="Class names", description="Class names; the model's own unless given."
    )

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
