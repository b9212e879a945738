"""Preprocessing: the ops that Neat fuses as Generic Preproc."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_PICTURE_SIDE
from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase, Numeric, OneOrMore
from neatviz.graph.tensor import (
    YUV_FORMATS,
    Framing,
    PictureFormat,
    TensorType,
    looks_channels_first,
    looks_channels_last,
    picture_type,
)
from neatviz.kernels import colour, numeric, resize
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Types, require

FitMode = Annotated[
    Literal["letterbox", "stretch", "crop"],
    AnyCase,
    ChoiceWords(letterbox="Letterbox", stretch="Stretch", crop="Crop"),
]

Side = Annotated[int, Field(ge=1, le=MAX_PICTURE_SIDE, description="In pixels."), Numeric]
Statistics = Annotated[tuple[float, ...], Field(min_length=1, max_length=16), OneOrMore]
NORMALIZE_PRESETS = {
    "imagenet": ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    "coco_yolo": ((0.0,), (1.0,)),
    "none": ((0.0,), (1.0,)),
}
_TO_RGB = "Put a color_convert stage with 'format: rgb' before it."


def check_even(width: int, height: int, format: str | None) -> None:
    if format in YUV_FORMATS and (width % 2 or height % 2):
        problem = f"A picture in {format} needs an even width and height, but this is {width}×{height}."
        raise InputError(problem, "Use even sizes, or the rgb format.")


def plain_picture(given: TensorType) -> TensorType:
    """The type as [height, width, channels] or YUV planes, or an error that says how to get there."""
    if given.format is None and not given.tiling and not given.channels_first and len(given.shape) == 3:
        given = replace(given, format={1: "gray", 3: "rgb"}.get(given.shape[2]))
    require(given.is_picture, "a picture", given, "Connect a camera, an image or an input with a 'format'.")
    require(not given.channels_first, "channels last", given, "Move the layout stage after it.")
    require(given.dtype in ("uint8", "float32"), "uint8 or float32", given, "Move it before the conversion.")
    size = given.picture_size
    shape = picture_type(*size, given.format or "rgb").shape
    return replace(given, shape=shape, framing=given.framing or Framing(*size, *size))


class PictureOp(Op):
    group = "Preprocessing"
    kind = "picture"


class ColorConvert(PictureOp):
    """Changes a picture's colour format.

    YUV is BT.601 with limited range, as in OpenCV. The device's own matrix is unpublished.
    """

    keyword = "color_convert"
    plain_name = "Convert colour"
    operations_per_value = 4
    format: PictureFormat = Field("rgb", title="Colour format")

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"format": "bgr" if inputs and inputs[0].format == "rgb" else "rgb"}

    def infer(self, inputs: Types) -> Ports:
        given = plain_picture(inputs[0])
        check_even(*given.picture_size, self.format)
        if self.format in YUV_FORMATS:
            require(given.dtype == "uint8", "uint8 pixels", given, "Move it before the normalize stage.")
        shape = picture_type(*given.picture_size, self.format).shape
        return {"out": replace(given, shape=shape, format=self.format)}

    def run(self, call: Call) -> list[Array]:
        given = plain_picture(call.type)
        return [colour.convert_colour(call.array.reshape(given.shape), given.format or "rgb", self.format)]


class Resize(PictureOp):
    """Scales a picture: letterboxed, stretched or cropped to fit.

    Bilinear, with half-pixel centres and no antialiasing, as OpenCV's INTER_LINEAR.
    """

    keyword = "resize"
    main_keys = ("width", "height", "mode")
    operations_per_value = 8
    width: Side = Field(title="Width (px)")
    height: Side = Field(title="Height (px)")
    mode: FitMode = Field(
        "letterbox",
        title="How to fit",
        description="Letterbox keeps the shape and pads; crop keeps it and cuts.",
    )
    pad_value: int = Field(
        114, ge=0, le=255, title="Border grey (0–255)", description="The border's grey level."
    )

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        longest = max(inputs[0].picture_size) if inputs and inputs[0].is_picture else 1920
        side = next((side for side in (640, 224) if side < longest), max(2, longest // 4 * 2))
        return {"width": side, "height": side}

    def infer(self, inputs: Types) -> Ports:
        given = plain_picture(inputs[0])
        check_even(self.width, self.height, given.format)
        width, height = given.picture_size
        fit = resize.fit_picture(width, height, self.width, self.height, self.mode)
        scale_x, scale_y = fit.width / width, fit.height / height
        before = given.framing or Framing(width, height, width, height)
        framing = before.then(
            Framing(width, height, self.width, self.height, scale_x, scale_y, fit.left, fit.top)
        )
        shape = picture_type(self.width, self.height, given.format or "rgb").shape
        return {"out": replace(given, shape=shape, framing=framing)}

    def fused_share(self, inputs: Types, outputs: Types) -> float:
        """Fused, it resizes first, so what comes before has fewer pixels to do."""
        return min(1.0, outputs[0].elements / inputs[0].elements)

    def run(self, call: Call) -> list[Array]:
        given = plain_picture(call.type)
        picture, format = call.array.reshape(given.shape), given.format or "rgb"
        return [resize.resize(picture, self.width, self.height, self.mode, self.pad_value, format)]


class Normalize(PictureOp):
    """Turns pixels into float32: (pixel / 255 - mean) / std."""

    keyword = "normalize"
    plain_name = "Normalise"
    scales_pixels = True
    operations_per_value = 2
    preset: (
        Annotated[
            Literal["imagenet", "coco_yolo", "none"],
            AnyCase,
            ChoiceWords(imagenet="ImageNet", coco_yolo="YOLO (0 to 1)", none="None"),
        ]
        | None
    ) = Field(None, description="Well-known values; mean and std override them.")
    mean: Statistics | None = Field(None, description="One number, or one for each channel. Default 0.")
    std: Statistics | None = Field(
        None, title="Standard deviation", description="One number, or one for each channel. Default 1."
    )

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if any(not 1e-12 <= number <= 1e12 for number in self.std or ()):
            raise InputError("'std' must be above 0.", "Use 1 to leave the scale alone.", key="std")
        return self

    @property
    def statistics(self) -> tuple[tuple[float, ...], tuple[float, ...]]:
        mean, std = NORMALIZE_PRESETS[self.preset or "none"]
        return self.mean or mean, self.std or std

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        require(given.format not in YUV_FORMATS, "an rgb, bgr or gray picture", given, _TO_RGB)
        plain = given.dtype in ("uint8", "float32") and (given.is_picture or given.format is None)
        require(
            plain and bool(given.shape) and not given.tiling,
            "uint8 or float32 pixels",
            given,
            "Connect a picture.",
        )
        channels = 1 if len(given.shape) < 3 else given.shape[self._channel_axis(given)]
        for numbers in self.statistics:
            fix = "Give 'mean' and 'std' one number, or one for each channel."
            require(len(numbers) in (1, channels), f"{len(numbers)} channels", given, fix)
        return {"out": replace(given, dtype="float32")}

    def _channel_axis(self, given: TensorType) -> int:
        if given.channels_first and len(given.shape) >= 3:
            return -3
        fits_last = max(map(len, self.statistics)) in (1, given.shape[-1])
        return -3 if not fits_last and not given.format and looks_channels_first(given.shape) else -1

    def run(self, call: Call) -> list[Array]:
        return [numeric.normalize(call.array, *self.statistics, self._channel_axis(call.type))]


class Layout(PictureOp):
    """Moves the channels to the front (chw, nchw) or to the back (hwc, nhwc)."""

    keyword = "layout"
    plain_name = "Reorder axes"
    conversion = "pack"
    to: Annotated[
        Literal["nchw", "chw", "nhwc", "hwc"],
        AnyCase,
        ChoiceWords(
            nchw="Channels first (NCHW)",
            chw="Channels first (CHW)",
            nhwc="Channels last (NHWC)",
            hwc="Channels last (HWC)",
        ),
    ] = Field("nchw", title="Order of axes", description="The new order of axes; n adds a batch axis of 1.")

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"to": "hwc" if inputs and inputs[0].channels_first else "nchw"}

    def infer(self, inputs: Types) -> Ports:
        given = inputs[0]
        require(given.format not in YUV_FORMATS, "an rgb, bgr or gray picture", given, _TO_RGB)
        single = len(given.shape) == 3 or (len(given.shape) == 4 and given.shape[0] == 1)
        require(single and not given.tiling, "three axes, or a batch of one", given, "Connect a picture.")
        sizes = dict(zip("chw" if self._from_first(given) else "hwc", given.shape[-3:], strict=True), n=1)
        shape = tuple(sizes[axis] for axis in self.to)
        return {"out": replace(given, shape=shape, channels_first=self.to.endswith("chw"))}

    def _from_first(self, given: TensorType) -> bool:
        """A tensor whose order neither its type nor its shape tells is taken to be in the other one."""
        if given.channels_first or given.is_picture:
            return given.channels_first
        if len(given.shape) == 4 and looks_channels_first(given.shape):
            return True
        return self.to.endswith("hwc") and not looks_channels_last(given.shape)

    def run(self, call: Call) -> list[Array]:
        source, target = -3 if self._from_first(call.type) else -1, -3 if self.to.endswith("chw") else -1
        return [np.moveaxis(call.array, source, target).reshape(call.outputs[0].shape)]
