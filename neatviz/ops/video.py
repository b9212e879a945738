"""A video file as a source."""

from collections.abc import Sequence
from itertools import islice
from typing import Self

import numpy as np
from pydantic import Field, PrivateAttr

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver, find_file
from neatviz.base.validation import FrameRate
from neatviz.graph.tensor import YUV_FORMATS, PictureFormat, TensorType, opaque_type, picture_type
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, FilePath, Lowering, Ports, ProcessorName, Types
from neatviz.ops.clips import Clip
from neatviz.ops.pictures import Side, check_even
from neatviz.ops.sources import Source, fitted_frame, stated_size
from neatviz.ops.streaming import Decode
from neatviz.ops.work import Codec

_USUAL_SIZE = 1280, 720
_USUAL_PACKET_BYTES = 16_667  # 4 Mbit/s at 30 frames a second


class VideoFile(Source):
    """A video file, read and decoded frame by frame.

    It plans as two steps, reading and decoding. A hardware decoder gives nv12, so to time the conversion too,
    set `format: nv12` and add a color_convert stage.
    """

    keyword = "video"
    plain_name = "Video file"
    main_keys = ("path", "width", "height", "format", "fps")
    kind = "io"
    path: FilePath = Field(
        None, title="File", description="The clip; without one, yours or a generated scene."
    )
    width: Side | None = Field(
        None, title="Width (px)", description="The clip's own unless given, or else 1280."
    )
    height: Side | None = Field(
        None, title="Height (px)", description="The clip's own unless given, or else 720."
    )
    format: PictureFormat = Field("rgb", title="Colour format")
    fps: FrameRate | None = Field(
        None, title="Frame rate", description="Without one, the file is read as fast as possible."
    )
    codec: Codec | None = Field(None, description="What decoding is timed as: the clip's own, or else h264.")
    decode_on: ProcessorName = Field(None, description="Pins the decoding to a processor.")
    _clip: Clip | None = PrivateAttr(None)
    _size: tuple[int, int] = PrivateAttr(_USUAL_SIZE)
    _packet_bytes: int = PrivateAttr(_USUAL_PACKET_BYTES)

    def with_files(self, files: Resolver) -> Self:
        if not self.path:
            return self
        opened = self.model_copy()
        try:
            opened._clip = clip = Clip.of(find_file(files, self.path, "path"))
            opened._size = clip.facts.width, clip.facts.height
        except InputError as error:
            error.key = "path"
            raise
        if clip.facts.frames:
            opened._packet_bytes = max(1, clip.size_bytes // clip.facts.frames)
        return opened

    @property
    def clip(self) -> Clip | None:
        return self._clip

    @property
    def frame_rate(self) -> float | None:
        return self.fps

    @property
    def states_frame_rate(self) -> bool:
        return self.fps is not None

    @property
    def packet_type(self) -> TensorType:
        return opaque_type(self._packet_bytes)

    def infer(self, inputs: Types) -> Ports:
        width, height = stated_size(self._size, self.width, self.height)
        if self.format in YUV_FORMATS:  # a side that is the clip's own is padded, as a decoder pads it
            width, height = self.width or width + width % 2, self.height or height + height % 2
        check_even(width, height, self.format)
        return {"out": picture_type(width, height, self.format)}

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        packet = stage.add_stage(inputs, {"out": self.packet_type})
        decode = ClipDecode(codec=self.codec or (self._clip.facts.codec if self._clip else None) or "h264")
        decode._clip = self._clip
        purpose = "The file is compressed, so each frame must be decoded."
        return stage.insert(decode, packet, ports, pin_key="decode_on", purpose=purpose)

    def run(self, call: Call) -> list[Array]:
        return [np.zeros(self.packet_type.shape, np.uint8)]


class ClipDecode(Decode):
    """The second step of a video stage. Unless it is given a picture, each stream reads the clip in turn."""

    _clip: Clip | None = PrivateAttr(None)

    def run(self, call: Call) -> list[Array]:
        if self._clip and call.given is None:
            frames, read = call.state.get("reading") or (self._clip.frames(), 0)
            call.state["reading"] = frames, call.frame + 1
            call.given = next(islice(frames, max(0, call.frame - read), None), None)
            if call.given is None:
                raise InputError("The clip has ended.", "Make a new Runner to play it again.")
        return [fitted_frame(call, call.outputs[0])]
