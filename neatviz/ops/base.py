"""What an op declares. Its fields are its parameters; who can run it, and how fast, is platform data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

from neatviz.graph.errors import InputError
from neatviz.graph.files import Resolver
from neatviz.graph.settings import Settings
from neatviz.graph.tensor import TensorType
from neatviz.kernels.arrays import Array

Types = Sequence[TensorType]
Ports = dict[str, TensorType]
Strides = tuple[int, ...]  # in bytes, for each axis

WORK_KINDS = {
    "application": "the application's own inputs, outputs and taps",
    "capture": "camera capture",
    "io": "file and network input",
    "decode": "video decoding",
    "view": "relabelling a buffer",
    "picture": "picture processing",
    "quantize": "quantising and narrowing casts",
    "dequantize": "dequantising and widening casts",
    "tessellate": "tessellating and packing",
    "detessellate": "detessellating",
    "int8_network": "int8 networks",
    "bf16_network": "bf16 networks",
    "network": "float32 networks",
    "boxes": "box decoding",
    "glue": "light glue code",
    "audio": "audio resampling and codecs",
    "compute": "general arithmetic",
    "matmul": "float32 matrix products",
    "half_matmul": "16-bit matrix products",
    "task": "timed tasks",
}


@dataclass(frozen=True)
class Work:
    """What one run of an op demands of any processor."""

    kind: str
    operations: float = 0
    weight_bytes: int = 0
    inner_bytes: int = 0  # memory traffic beyond reading its inputs and writing its outputs once
    threads: int | None = None  # on a GPU, in each launch; one for each output element unless given
    launches: int = 1
    operations_per_thread: float = 1  # that a GPU does in turn, which no number of threads makes quicker
    bytes_per_thread: float = 12  # likewise; adding two vectors reads two words and writes one


@dataclass(frozen=True)
class Tensor:
    """An array and its type. A run may know more of the type than the plan did: a measured scale."""

    array: Array
    type: TensorType


@dataclass(frozen=True)
class Window:
    """A view's first byte, counted from that of what it views, and the bytes from one index to the next."""

    offset_bytes: int
    strides: Strides


class NotComputableError(Exception):
    """The op is timed, but has nothing to compute with, such as a model without weights."""


@dataclass
class Call:
    """One run of an op."""

    inputs: Sequence[Tensor]
    outputs: Types
    given: Array | bytes | None = None  # the user's array or file, for a source
    notes: list[str] = field(default_factory=list)

    @property
    def array(self) -> Array:
        return self.inputs[0].array

    @property
    def type(self) -> TensorType:
        return self.inputs[0].type


class Op(Settings):
    """A subclass's docstring is its palette line; any further paragraph goes on its reference page."""

    keyword: ClassVar[str]
    group: ClassVar[str]
    kind: ClassVar[str]
    min_inputs: ClassVar[int] = 1
    max_inputs: ClassVar[int | None] = 1
    has_outputs: ClassVar[bool] = True
    operations_per_value: ClassVar[float] = 1
    conversion: ClassVar[str | None] = None  # Neat's name for it; 'view' and 'reinterpret' copy nothing

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        """Parameters for a new stage that fit what it is connected to, which may be nothing yet."""
        return {}

    def with_files(self, files: Resolver) -> Self:
        """This op with the files that it names read in."""
        return self

    def infer(self, inputs: Types) -> Ports:
        """The output types, or InputError where the inputs do not fit."""
        raise NotImplementedError

    def work(self, inputs: Types, outputs: Types) -> Work:
        operations = self.operations_per_value * sum(output.elements for output in outputs)
        return Work(self.kind, operations, operations_per_thread=self.operations_per_value or 1)

    def run(self, call: Call) -> Sequence[Array | Tensor]:
        raise NotImplementedError

    def windows(self, inputs: Types, outputs: Types, strides: Strides) -> list[Window]:
        """For a view: where each output lies in its input, whose axes step by `strides`."""
        return [Window(0, strides if outputs[0].shape == inputs[0].shape else outputs[0].strides)]

    @property
    def is_view(self) -> bool:
        return self.conversion in ("view", "reinterpret")


def require(fits: bool, needed: str, found: object, fix: str) -> None:
    if not fits:
        raise InputError(f"It needs {needed}, but is given {found}.", fix, key="inputs")
