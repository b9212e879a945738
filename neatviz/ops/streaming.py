"""Encoded video in and out. It is all only timed: a run opens no socket."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from neatviz.base.validation import FrameRate, Milliseconds
from neatviz.graph.tensor import YUV_FORMATS, TensorType, opaque_type
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Lowering, NotComputableError, Op, Ports, ProcessorName, Types, require
from neatviz.ops.pictures import ColorConvert, plain_picture
from neatviz.ops.sources import Camera, fitted_frame
from neatviz.ops.work import Codec, Work

# With these, a Modalix board forwards 3,696 frames a second at 4 Mbit/s.
_SENDING_OPERATIONS = 200_000  # for any message, in system calls
_SENDING_OPERATIONS_PER_BYTE = 18


class Rtsp(Camera):
    """A network camera: an encoded stream, and the decoder that turns it into frames.

    It plans as two steps, receiving and decoding. Both are only timed: nothing is fetched, and the pixels
    come from you or from a generated scene.
    """

    keyword = "rtsp"
    plain_name = "Network camera"
    main_keys = ("width", "height", "fps", "codec", "mbit_per_s")
    kind = "io"
    codec: Codec = "h264"
    mbit_per_s: float = Field(4, gt=0, le=10_000, title="Bit rate", description="The stream's bit rate.")
    url: str | None = Field(None, description="For your own record; it is never opened.")
    jitter_ms: Milliseconds = Field(
        200, title="Jitter buffer", description="How long packets are held, to smooth their arrival."
    )
    decode_on: ProcessorName = Field(None, description="Pins the decoding to a processor.")

    @property
    def packet_type(self) -> TensorType:
        return _packets(self.mbit_per_s * 1e6, self.fps)

    @property
    def buffering_ms(self) -> float:
        return self.jitter_ms

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        packet = stage.add_stage(inputs, {"out": self.packet_type})
        if stage.readers and all(reader.forwards_packets for reader in stage.readers):
            return packet
        purpose = f"The stream is {self.codec}, so each frame must be decoded."
        return stage.insert(Decode(codec=self.codec), packet, ports, pin_key="decode_on", purpose=purpose)

    def run(self, call: Call) -> list[Array]:
        if call.outputs[0] == self.packet_type:  # as planned, with a Decode step to follow
            return [np.zeros(self.packet_type.shape, np.uint8)]
        return super().run(call)


class Decode(Op):
    """The second step of an rtsp stage."""

    keyword = "decode"
    kind = "decode"
    role = "decoder"
    codec: Codec = "h264"

    def work(self, inputs: Types, outputs: Types) -> Work:
        width, height = outputs[0].picture_size
        return Work(self.kind, width * height, codec=self.codec)

    def run(self, call: Call) -> list[Array]:
        return [fitted_frame(call, call.outputs[0])]


class Encoding(Op):
    group = "Application"
    codec: Codec = "h264"
    bitrate_kbps: float = Field(
        4000, gt=0, le=10**7, title="Bit rate", description="The encoded video's bit rate."
    )
    fps: FrameRate = Field(
        30, title="Frame rate", description="With the bit rate, it gives each encoded frame's size."
    )
    convert_on: ProcessorName = Field(None, description="Pins the conversion of a picture that is not YUV.")

    def _as_yuv(self, stage: Lowering, picture: int) -> int:
        given = stage.type_of(picture)
        if given.format in YUV_FORMATS:
            return picture
        convert, purpose = ColorConvert(format="nv12"), "An encoder takes YUV."
        return stage.insert(
            convert, [picture], convert.infer([given]), pin_key="convert_on", purpose=purpose
        )[0]


class Encode(Encoding):
    """Compresses pictures into a video stream. It is only timed, but `run -o clip.mp4` saves its input."""

    keyword = "encode"
    plain_name = "Encode video"
    main_keys = ("codec", "bitrate_kbps")
    kind = "encode"
    role = "encoder"

    def infer(self, inputs: Types) -> Ports:
        picture = plain_picture(inputs[0])
        require(
            picture.dtype == "uint8", "uint8 pixels", picture, "Take the picture before it is normalised."
        )
        ColorConvert(format="nv12").infer([picture])
        return {"out": _packets(self.bitrate_kbps * 1e3, self.fps)}

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        return stage.add_stage([self._as_yuv(stage, inputs[0])], ports)

    def work(self, inputs: Types, outputs: Types) -> Work:
        width, height = inputs[0].picture_size
        return Work(self.kind, width * height, codec=self.codec)

    def run(self, call: Call) -> list[Array]:
        raise NotComputableError("encoding is only timed")


class Send(Encoding):
    """Sends video or results over the network. It is only timed: a run opens no socket.

    An `rtsp` stage's stream is passed on as it came, and any other picture is encoded first. Anything else, such
    as boxes or an `encode` stage's packets, is sent as it is.
    """

    keyword = "send"
    main_keys = ("codec", "bitrate_kbps")
    kind = "io"
    role = "output"
    max_inputs = None
    forwards_packets = True
    url: str | None = Field(None, description="For your own record; it is never opened.")
    encode_on: ProcessorName = Field(None, description="Pins the encoding of a picture.")

    @property
    def _encoder(self) -> Encode:
        return Encode(codec=self.codec, bitrate_kbps=self.bitrate_kbps, fps=self.fps)

    def infer(self, inputs: Types) -> Ports:
        pictures = [given for given in inputs if given.is_picture]
        require(len(pictures) < 2, "one picture at most", f"{len(pictures)}", "Give each its own send stage.")
        if pictures:
            self._encoder.infer(pictures)
        return {}

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        return stage.add_stage([self._as_sent(stage, tensor) for tensor in inputs], ports)

    def _as_sent(self, stage: Lowering, tensor: int) -> int:
        if not stage.type_of(tensor).is_picture:
            return tensor
        if (packets := stage.packets_of(tensor)) is not None:
            return packets
        picture, purpose = self._as_yuv(stage, tensor), f"Pictures are sent as {self.codec}."
        ports = self._encoder.infer([stage.type_of(picture)])
        return stage.insert(self._encoder, [picture], ports, pin_key="encode_on", purpose=purpose)[0]

    def work(self, inputs: Types, outputs: Types) -> Work:
        size_bytes = sum(given.size_bytes for given in inputs)
        return Work(self.kind, _SENDING_OPERATIONS + _SENDING_OPERATIONS_PER_BYTE * size_bytes)

    def run(self, call: Call) -> list[Array]:
        return []


def _packets(bits_per_s: float, fps: float) -> TensorType:
    """Of an average frame."""
    return opaque_type(max(1, round(bits_per_s / 8 / fps)))
