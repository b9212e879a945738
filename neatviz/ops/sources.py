"""Ops that start a frame. Each takes the user's data where given, and otherwise generates some."""

from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PrivateAttr

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver, open_file
from neatviz.base.limits import MAX_PICTURE_SIDE
from neatviz.base.validation import AnyCase, Count, FrameRate, Shape
from neatviz.graph.tensor import (
    FORMAT_WORDS,
    YUV_FORMATS,
    DType,
    Framing,
    PictureFormat,
    TensorType,
    numpy_dtype,
    picture_type,
)
from neatviz.kernels import audio, colour, resize, scene
from neatviz.kernels.arrays import Array
from neatviz.ops import media
from neatviz.ops.base import Call, FilePath, Op, Ports, Types
from neatviz.ops.clips import ClipFrame
from neatviz.ops.pictures import Side, check_even

SCENE_NOTE = "No picture was given, so it shows a generated scene."


class Source(Op):
    group = "Sources"
    min_inputs = 0
    max_inputs = 0
    role = "source"


def _given_array(call: Call) -> Array | None:
    """What the user gave as an array, in Python or in a .npy file."""
    if isinstance(call.given, bytes):
        return media.read_array(call.given) if call.given.startswith(media.NPY_MAGIC) else None
    return None if isinstance(call.given, ClipFrame) else call.given


def _exactly(array: Array, wanted: TensorType) -> Array:
    """The array in the wanted type, provided that this only adds or drops axes of 1 and loses no values."""
    dtype = numpy_dtype(wanted.dtype)
    if array.shape == wanted.shape and array.dtype == dtype:
        return array
    same_axes = [size for size in array.shape if size != 1] == [size for size in wanted.shape if size != 1]
    if same_axes and (array.dtype == dtype or array.dtype.kind in "biuf"):
        converted = array.astype(dtype, copy=False)
        if converted is array or dtype.kind not in "biu" or np.array_equal(converted, array):
            return converted.reshape(wanted.shape)
    needed, found = (f"{'×'.join(map(str, each.shape))} {each.dtype}" for each in (wanted, array))
    fix = "Give it such an array, or change the stage to match."
    raise InputError(f"It needs an array of {needed}, but is given {found}.", fix)


def _picture(call: Call, wanted: TensorType, rgb: Array | None = None) -> Array:
    """A picture of the wanted type, from `rgb`, the user's file or a generated scene."""
    width, height = wanted.picture_size
    if isinstance(call.given, ClipFrame):
        rgb = call.given.rgb
    elif isinstance(call.given, bytes):
        rgb = media.read_picture(call.given)
    if rgb is None:
        call.notes.append(SCENE_NOTE)
        rgb = scene.generate_scene(width, height, frame=call.frame)[0]
    if rgb.shape[:2] != (height, width):
        call.notes.append(f"The {rgb.shape[1]}×{rgb.shape[0]} picture was letterboxed to {width}×{height}.")
        rgb = resize.resize(rgb, width, height, "letterbox", 114)
    picture = colour.convert_colour(rgb, "rgb", wanted.format or "rgb")
    picture = np.moveaxis(picture, -1, 0) if wanted.channels_first else picture
    if wanted.dtype == "int8":
        call.notes.append("The picture's levels were shifted down by 128, to fit int8.")
        picture = picture.astype(np.int16) - 128
    return picture.astype(numpy_dtype(wanted.dtype), copy=False).reshape(wanted.shape)


def fitted_frame(call: Call, wanted: TensorType, default: Array | None = None) -> Array:
    """For a camera or a file: an array of the frame's own type as it is, and any other picture made to fit."""
    array = _given_array(call)
    if array is None:
        return _picture(call, wanted, default)
    if array.shape != wanted.shape and array.shape[2:] == (3,) and array.dtype == np.uint8 and array.size:
        call.given = None
        return _picture(call, wanted, array[..., ::-1] if wanted.format == "bgr" else array)
    return _exactly(array, wanted)


def stated_size(own: tuple[int, int], width: int | None, height: int | None) -> tuple[int, int]:
    """A file's size under a stage's `width` and `height`. One of them alone scales the other side."""
    scale = (width or 0) / own[0] + (height or 0) / own[1] or 1
    scaled = [min(MAX_PICTURE_SIDE, max(1, round(side * scale))) for side in own]
    return width or scaled[0], height or scaled[1]


class Input(Source):
    """An array or picture that the application pushes from ordinary memory."""

    keyword = "input"
    main_keys = ("shape", "dtype", "format")
    kind = "application"
    shape: Shape = Field(description="Its sizes; a picture is [height, width, channels].")
    dtype: DType = Field("float32", title="Element type")
    format: PictureFormat | None = Field(None, title="Colour format", description="Marks it as a picture.")
    seed: int = Field(
        0, ge=0, le=2**31, title="Random seed", description="Seeds the values used when none are given."
    )
    resizable: bool = Field(
        False,
        title="Shape follows the model",
        description="The `dims` of the model that reads it may change its shape.",
    )

    def resized(self, shape: tuple[int, ...]) -> Self:
        return self.model_copy(update={"shape": shape}) if self.resizable else self

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"shape": [480, 640, 3], "dtype": "uint8", "format": "rgb"}

    def infer(self, inputs: Types) -> Ports:
        given = TensorType(self.shape, self.dtype, self.format or self._implied_format())
        if given.format is None:
            return {"out": given}
        if given.format in YUV_FORMATS:
            fits = len(self.shape) == 2 and self.shape[0] % 3 == 0 and self.shape[1] % 2 == 0
            fits, needed = fits and self.dtype == "uint8", "uint8 [height * 3 / 2, width], with even sizes"
        else:
            channels = 1 if given.format == "gray" else 3
            shape = self.shape[1:] if len(self.shape) == 4 and self.shape[0] == 1 else self.shape
            fits = shape[2:] == (channels,) or (channels == 1 and len(shape) == 2)
            needed = f"[height, width, {channels}]"
        if not fits:
            problem = f"A picture in {given.format} is {needed}, but this is {self.dtype} {list(self.shape)}."
            raise InputError(problem, "Change 'shape', or remove 'format'.", key="shape")
        return {"out": replace(given, framing=Framing(*given.picture_size, *given.picture_size))}

    @property
    def takes(self) -> str:
        return (
            super().takes
            if self.infer(())["out"].is_picture
            else f"a .npy of {'×'.join(map(str, self.shape))}"
        )

    def _implied_format(self) -> str | None:
        if self.dtype == "uint8" and len(self.shape) == 3:
            return {1: "gray", 3: "rgb"}.get(self.shape[2])
        return None

    def run(self, call: Call) -> list[Array]:
        wanted = call.outputs[0]
        if (array := _given_array(call)) is not None:
            return [_exactly(array, wanted)]
        if isinstance(call.given, bytes) and call.given.startswith(b"RIFF") and call.given[8:12] == b"WAVE":
            return [_exactly(media.read_sound(call.given)[0], wanted)]
        if wanted.is_picture or call.given is not None:
            if "float" in wanted.dtype and call.given is not None:
                call.notes.append(
                    "The picture's levels run from 0 to 255. A model may need a normalize stage."
                )
            return [_picture(call, _as_picture(wanted))]
        call.notes.append("No array was given, so it holds seeded random values.")
        generator = np.random.default_rng(self.seed)
        if "float" in self.dtype:
            return [generator.random(self.shape, np.float32).astype(numpy_dtype(self.dtype), copy=False)]
        return [generator.integers(0, 128, self.shape, np.uint8).astype(self.dtype, copy=False)]


def _as_picture(wanted: TensorType) -> TensorType:
    """How a picture file fills an array that was not declared to be one."""
    if wanted.is_picture:
        return wanted
    match wanted.shape:
        case (_, _):
            return replace(wanted, format="gray")
        case (_, _, 1 | 3 as channels) | (1, _, _, 1 | 3 as channels):
            return replace(wanted, format="rgb" if channels == 3 else "gray")
        case (1 | 3 as channels, _, _) | (1, 1 | 3 as channels, _, _):
            return replace(wanted, format="rgb" if channels == 3 else "gray", channels_first=True)
    raise InputError(f"A picture cannot fill an array of {wanted}.", "Give it a .npy file.")


class Camera(Source):
    """A live camera that writes frames where the vision processor can read them."""

    keyword = "camera"
    is_camera = True
    kind = "capture"
    width: Side = Field(1920, title="Width (px)")
    height: Side = Field(1080, title="Height (px)")
    format: PictureFormat = Field("nv12", title="Colour format")
    fps: FrameRate = Field(30, title="Frame rate", description="Frames a second.")

    @property
    def frame_rate(self) -> float:
        return self.fps

    @property
    def states_frame_rate(self) -> bool:
        return "fps" in self.model_fields_set

    def infer(self, inputs: Types) -> Ports:
        check_even(self.width, self.height, self.format)
        return {"out": picture_type(self.width, self.height, self.format)}

    def run(self, call: Call) -> list[Array]:
        return [fitted_frame(call, call.outputs[0])]


class FileSource(Source):
    path: FilePath = Field(None, title="File")
    _data: bytes | None = PrivateAttr(None)

    def with_files(self, files: Resolver) -> Self:
        opened = self.model_copy()
        opened._data = open_file(files, self.path, "path") if self.path else None
        return opened


class ImageFile(FileSource):
    """A picture read from a file into ordinary memory."""

    keyword = "image"
    plain_name = "Image file"
    kind = "io"
    operations_per_value = 8
    path: FilePath = Field(
        None, title="File", description="The picture; without one, yours or a generated scene."
    )
    width: Side | None = Field(
        None, title="Width (px)", description="The file's own unless given, or else 640."
    )
    height: Side | None = Field(
        None, title="Height (px)", description="The file's own unless given, or else 480."
    )
    format: Annotated[Literal["rgb", "bgr", "gray"], AnyCase, FORMAT_WORDS] = Field(
        "rgb", title="Colour format"
    )

    def infer(self, inputs: Types) -> Ports:
        height, width = (480, 640) if self._data is None else media.read_picture(self._data).shape[:2]
        if self._data is not None:
            width, height = stated_size((width, height), self.width, self.height)
        return {"out": picture_type(self.width or width, self.height or height, self.format)}

    def run(self, call: Call) -> list[Array]:
        own = media.read_picture(self._data) if self._data and call.given is None else None
        return [fitted_frame(call, call.outputs[0], own)]


class WavFile(FileSource):
    """A sound read from a WAV file, as float32 [samples, channels]."""

    keyword = "wav"
    plain_name = "Sound file"
    kind = "io"
    path: FilePath = Field(
        None, title="File", description="The file, which then sets the three values below."
    )
    sample_rate: Annotated[Count, Field(le=768_000)] = Field(48000, title="Sample rate (Hz)")
    channels: Annotated[Count, Field(le=64)] = 1
    seconds: float = Field(1, ge=0.001, le=36_000, title="Length (s)")

    @property
    def takes(self) -> str:
        return "your WAV file or .npy"

    def infer(self, inputs: Types) -> Ports:
        shape, rate = (max(1, round(self.seconds * self.sample_rate)), self.channels), self.sample_rate
        if self._data is not None:
            signal, rate = media.read_sound(self._data)
            shape = signal.shape
        return {"out": TensorType(shape, "float32", "audio", sample_rate=rate)}

    def run(self, call: Call) -> list[Array]:
        wanted = call.outputs[0]
        (samples, channels), rate = wanted.shape, wanted.sample_rate or self.sample_rate
        if (array := _given_array(call)) is not None:
            return [_exactly(array, wanted)]
        if isinstance(call.given, ClipFrame):
            raise InputError("It needs a sound, but is given a video clip.", "Give it a WAV file.")
        data = call.given if isinstance(call.given, bytes) else self._data
        if data is None:
            call.notes.append("No sound was given, so it holds a generated chirp.")
            return [audio.generate_chirp(samples, channels, rate)]
        signal, own_rate = media.read_sound(data)
        if (signal.shape, own_rate) != (wanted.shape, rate):
            call.notes.append(f"The sound was fitted to {samples:,}×{channels} samples at {rate:,} Hz.")
            signal = signal[: samples * own_rate // rate + 1]
            if signal.shape[1] != channels:
                signal = signal.mean(axis=1, keepdims=True).repeat(channels, axis=1)
            signal = audio.resample(signal, own_rate, rate)[:samples]
            signal = np.pad(signal, ((0, samples - len(signal)), (0, 0)))
        return [signal]
