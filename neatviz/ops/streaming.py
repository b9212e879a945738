"""Encoded video in and out. It is all only timed: a run opens no socket."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from neatviz.base.validation import AnyCase
from neatviz.graph.tensor import TensorType, opaque_type
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Lowering, Op, Ports, ProcessorName, Types
from neatviz.ops.sources import Camera, fitted_frame
from neatviz.ops.work import Work


class Rtsp(Camera):
    """A network camera: an encoded stream, and the decoder that turns it into frames.

    It plans as two steps, receiving and decoding. Both are only timed: nothing is fetched, and the pixels
    come from you or from a generated scene.
    """

    keyword = "rtsp"
    kind = "io"
    codec: Annotated[Literal["h264", "h265", "av1", "mjpeg"], AnyCase] = "h264"
    mbit_per_s: float = Field(4, gt=0, le=10_000, description="The stream's bit rate.")
    url: str | None = Field(None, description="For your own record; it is never opened.")
    decode_on: ProcessorName = Field(None, description="Pins the decoding to a processor.")

    @property
    def packet_type(self) -> TensorType:
        return opaque_type(max(1, round(self.mbit_per_s * 1e6 / 8 / self.fps)))

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        packet = stage.add_stage(inputs, {"out": self.packet_type})
        purpose = f"The stream is {self.codec}, so each frame must be decoded."
        return stage.insert(Decode(), packet, ports, pin_key="decode_on", purpose=purpose)

    def run(self, call: Call) -> list[Array]:
        if call.outputs[0] == self.packet_type:  # as planned, with a Decode step to follow
            return [np.zeros(self.packet_type.shape, np.uint8)]
        return super().run(call)


class Decode(Op):
    """The second step of an rtsp stage."""

    keyword = "decode"
    kind = "decode"
    role = "decoder"

    def work(self, inputs: Types, outputs: Types) -> Work:
        width, height = outputs[0].picture_size
        return Work(self.kind, width * height)

    def run(self, call: Call) -> list[Array]:
        return [fitted_frame(call, call.outputs[0])]
