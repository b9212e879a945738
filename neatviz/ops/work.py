"""What an op demands of any processor. A platform says who does each kind of work, and how fast."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import AnyCase
from neatviz.graph.graph import Launch
from neatviz.networks.work import Layer

Codec = Annotated[
    Literal["h264", "h265", "av1", "mjpeg"],
    AnyCase,
    ChoiceWords(h264="H.264", h265="H.265", av1="AV1", mjpeg="MJPEG"),
]
WORK_KINDS = {
    "application": "handing data to and from the application",
    "capture": "camera capture",
    "io": "file and network input and output",
    "decode": "video decoding",
    "encode": "video encoding",
    "view": "views, which copy nothing",
    "picture": "picture processing",
    "quantize": "quantising and casts to smaller types",
    "dequantize": "dequantising and casts to larger types",
    "tessellate": "tessellating and packing",
    "detessellate": "detessellating",
    "int8_network": "int8 networks",
    "bf16_network": "bf16 networks",
    "fp16_network": "fp16 networks",
    "network": "float32 networks",
    "boxes": "box decoding",
    "glue": "light application code",
    "audio": "audio resampling and codecs",
    "compute": "general arithmetic",
    "matmul": "float32 matrix products",
    "half_matmul": "16-bit matrix products",
    "task": "timed tasks",
}
FLOAT_NETWORK = "network"
# Of one value, in each kind of network.
VALUE_BYTES = {"int8_network": 1, "bf16_network": 2, "fp16_network": 2, FLOAT_NETWORK: 4}


def network_kind(precision: str) -> str:
    """The kind of work of an accelerator that computes in this precision."""
    return f"{precision}_network"


@dataclass(frozen=True)
class DeviceKernel:
    """One of the OpenCL kernels in measuring/, on two float32 arrays."""

    name: Literal["vector_add", "matmul"]
    sizes: tuple[int, ...]  # its arguments after the buffers. Its work is in step with their product
    shapes: tuple[tuple[int, ...], ...]  # of the two inputs, and of the result


@dataclass(frozen=True)
class Work:
    """Of one run."""

    kind: str
    operations: float = 0
    weight_bytes: int = 0
    inner_bytes: int = 0  # memory traffic beyond reading its inputs and writing its outputs once
    threads: int | None = None  # on a GPU, in each launch; one for each output element unless given
    launches: int = 1
    operations_per_thread: float = 1  # that a GPU does in turn, which no number of threads makes quicker
    bytes_per_thread: float = 12  # likewise; adding two vectors reads two words and writes one
    launch: Launch | None = None  # what its kernel asks for, where the stage's own `launch` does not say
    tile: int | None = None  # the side of each square of a product that one read of its operands makes
    codec: Codec | None = None  # of decoding and encoding, whose operations are pixels
    op: str = ""  # its keyword, where a processor may have a speed for that op alone
    is_counted: bool = True  # false where nobody has said how much work it is
    layers: tuple[Layer, ...] = field(default=(), repr=False)  # of a network whose layers are known
    layer_cycles: tuple[tuple[str, int], ...] = field(default=(), repr=False)  # by name, from its compiler
    batch: int = 1  # the frames, of different streams, that one call works on
    input_values: int = 0  # of a whole network, to tell whether it is like those of a platform's fit

    @property
    def is_accelerated(self) -> bool:
        return self.kind.endswith(network_kind(""))
