"""What flows along an edge: a shape and element type, and what later stages must know to read it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, fold_case
from neatviz.graph.rate import ONCE, Rate

ITEM_BYTES = {
    **dict.fromkeys(("bool", "int8", "uint8"), 1),
    **dict.fromkeys(("int16", "uint16", "float16", "bfloat16"), 2),
    **dict.fromkeys(("int32", "uint32", "float32"), 4),
    **dict.fromkeys(("int64", "uint64", "float64"), 8),
}
_SHORT_NAMES = {"bf16": "bfloat16", "fp16": "float16", "fp32": "float32", "fp64": "float64"}


def _full_name(dtype: Any) -> Any:
    return _SHORT_NAMES.get(fold_case(dtype), fold_case(dtype)) if isinstance(dtype, str) else dtype


DType = Annotated[
    Literal[
        "float32", "uint8", "int8", "bfloat16", "float16", "float64",
        "int16", "int32", "int64", "uint16", "uint32", "uint64", "bool",
    ],
    BeforeValidator(_full_name),
]  # fmt: skip
FORMAT_WORDS = ChoiceWords(rgb="RGB", bgr="BGR", gray="Grey", nv12="NV12 (YUV)", i420="I420 (YUV)")
PictureFormat = Annotated[Literal["rgb", "bgr", "gray", "nv12", "i420"], AnyCase, FORMAT_WORDS]
YUV_FORMATS = ("nv12", "i420")


def numpy_dtype(dtype: str) -> np.dtype[Any]:
    if dtype == "bfloat16":
        import ml_dtypes

        bfloat16: np.dtype[Any] = np.dtype(ml_dtypes.bfloat16)
        return bfloat16
    return np.dtype(dtype)


@dataclass(frozen=True)
class Tiling:
    """How a flat, tessellated tensor was cut, and the shape that it had before."""

    shape: tuple[int, ...]
    tile: tuple[int, int, int]
    align_c16: bool = False
    cblock: bool = False
    channels_first: bool = False  # `shape` is NCHW, and was turned to NHWC before cutting


@dataclass(frozen=True)
class Framing:
    """Where the source's pixels went: x = source_x * scale_x + left. Boxes are mapped back through it."""

    source_width: int
    source_height: int
    width: int
    height: int
    scale_x: float = 1.0
    scale_y: float = 1.0
    left: float = 0.0
    top: float = 0.0
    is_in_crop: bool = False  # it starts from a crop, and only a run knows where in the source each one lies

    def then(self, later: "Framing") -> "Framing":
        """This way, followed by one that starts where it ends."""
        return replace(
            self,
            width=later.width,
            height=later.height,
            scale_x=self.scale_x * later.scale_x,
            scale_y=self.scale_y * later.scale_y,
            left=self.left * later.scale_x + later.left,
            top=self.top * later.scale_y + later.top,
        )


@dataclass(frozen=True)
class HeadFacts:
    """What a model's file says of its outputs. None is what it does not say."""

    task: str | None = None  # detect, segment, pose, obb or classify
    head: str | None = None  # the class of its last layer, such as Pose26 or RTDETRDecoder
    key_points: tuple[int, int] | None = None  # how many, and the values of each
    is_final: bool | None = None  # its rows are chosen boxes: it is end-to-end, or has its own suppression


@dataclass(frozen=True)
class Fields:
    """Runs along one axis of a tensor, each of its own unit, which one int8 scale cannot serve together."""

    axis: int
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class BoxColumns:
    """What follows x1, y1, x2, y2, score and class in a list of boxes, in this order."""

    has_track_id: bool = False
    has_angle: bool = False  # radians, by which the box turns about its centre
    key_points: int = 0  # each is x, y and visibility

    @property
    def count(self) -> int:
        return self.first_key_point + 3 * self.key_points

    @property
    def first_key_point(self) -> int:
        return 6 + self.has_track_id + self.has_angle


@dataclass(frozen=True)
class TensorType:
    shape: tuple[int, ...]
    dtype: str
    format: str | None = None  # a picture format, or opaque, audio, g711_mu, boxes, classes, ...
    channels_first: bool = False
    tiling: Tiling | None = None
    quantization: tuple[float, int] | None = None  # scale and zero point
    framing: Framing | None = None
    sample_rate: int | None = None
    labels: tuple[str, ...] = ()
    rate: Rate = ONCE  # the shape and the size are those of one item
    facts: HeadFacts = HeadFacts()  # of a model's output
    columns: BoxColumns = BoxColumns()  # of a list of boxes

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @cached_property
    def size_bytes(self) -> int:
        return self.elements * ITEM_BYTES[self.dtype]

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one index to the next on each axis, when it has a buffer to itself."""
        return tuple(
            math.prod(self.shape[axis + 1 :]) * ITEM_BYTES[self.dtype] for axis in range(len(self.shape))
        )

    @property
    def is_picture(self) -> bool:
        return self.format in ("rgb", "bgr", "gray", *YUV_FORMATS) and self.tiling is None

    @property
    def picture_size(self) -> tuple[int, int]:
        """Width and height."""
        if self.format in YUV_FORMATS:
            return self.shape[1], self.shape[0] * 2 // 3
        if self.channels_first or len(self.shape) == 2:
            return self.shape[-1], self.shape[-2]
        return self.shape[-2], self.shape[-3]

    def untiled(self) -> "TensorType":
        return replace(self, shape=self.tiling.shape, tiling=None) if self.tiling else self

    def __str__(self) -> str:
        if self.format == "opaque":
            return f"{self.size_bytes:,} bytes"
        is_plain = self.dtype == "uint8" and len(self.shape) == 3 and not self.channels_first
        if self.is_picture and (is_plain or self.format in YUV_FORMATS):
            return "{}×{} {}".format(*self.picture_size, self.format)
        shape = "×".join(map(str, self.untiled().shape)) or "scalar"
        if self.tiling:
            return f"{shape} {self.dtype} tiled"
        return f"{shape} {self.format if self.is_picture and self.dtype == 'uint8' else self.dtype}"


def class_name(labels: Sequence[str], index: float) -> str:
    return labels[int(index)] if 0 <= index < len(labels) else f"class {index:.0f}"


def looks_channels_first(shape: tuple[int, ...]) -> bool:
    """For a tensor that does not say: one or three planes, too wide for the last axis to be a pixel."""
    return len(shape) >= 3 and shape[-3] in (1, 3) and shape[-1] > 4


def looks_channels_last(shape: tuple[int, ...]) -> bool:
    """For a tensor of three axes or more: of the last three, only the last is short enough to be a pixel."""
    return shape[-1] <= 4 < min(shape[-3:-1])


def picture_type(width: int, height: int, format: str) -> TensorType:
    shape: tuple[int, ...] = (height, width, 1 if format == "gray" else 3)
    if format in YUV_FORMATS:
        shape = (height * 3 // 2, width)
    return TensorType(shape, "uint8", format, framing=Framing(width, height, width, height))


def opaque_type(size_bytes: int) -> TensorType:
    return TensorType((size_bytes,), "uint8", "opaque")
