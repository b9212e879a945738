"""What an op declares. Its fields are its parameters; who can run it, and how fast, is platform data.

Nothing outside this folder tests an op's class or a parameter's name. The passes ask the op.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol, Self

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver
from neatviz.base.plain_words import field_title
from neatviz.base.validation import Settings
from neatviz.graph.rate import Rate, joined
from neatviz.graph.tensor import Fields, TensorType
from neatviz.kernels.arrays import Array
from neatviz.ops.clips import Clip, ClipFrame
from neatviz.ops.work import DeviceKernel, Work

if TYPE_CHECKING:
    from neatviz.ops.model import Model

Types = Sequence[TensorType]
Ports = dict[str, TensorType]
SourceData = Array | bytes | ClipFrame  # the user's array or file, or a frame of their clip
Strides = tuple[int, ...]  # in bytes, for each axis
Role = Literal[
    "source",  # it starts a frame, and a run may give it data
    "decoder",  # it turns a source's packets into the frame
    "encoder",  # it turns a picture into packets, so its input is the video that the application sends
    "model",  # a network, or a piece of one
    "tap",  # the application looks at its input
    "output",  # the application takes its inputs
    "transform",  # any other
]


class Mark(Enum):
    """What a parameter's text stands for."""

    PATH = "a file, which the graph's resolver reads"
    PROCESSOR = "one of the platform's processors"


FilePath = Annotated[str | None, Mark.PATH]
ProcessorName = Annotated[str | None, Mark.PROCESSOR]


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


@dataclass(frozen=True)
class Queueing:
    """How a queue holds frames. None is no limit, or for `depth` the run's own."""

    keeps_latest: bool
    depth: int | None
    in_flight: int | None  # of each stream
    in_flight_total: int | None
    min_fps: float | None


class NotComputableError(Exception):
    """The op is timed, but has nothing to compute with, such as a model without weights."""


class GateClosedError(Exception):
    """The op passes nothing on in this frame, so the stages after it do not run."""


@dataclass
class Call:
    """One run of an op."""

    inputs: Sequence[Tensor]
    outputs: Types
    given: SourceData | None = None
    notes: list[str] = field(default_factory=list)
    # Kept from frame to frame, for this stage and stream. An input's array is reused, so keep a copy of it.
    state: dict[str, Any] = field(default_factory=dict)
    frame: int = 0  # of its stream
    is_repeat: bool = False  # its inputs are those of its last run, as the stages before it skipped the frame

    @property
    def array(self) -> Array:
        return self.inputs[0].array

    @property
    def type(self) -> TensorType:
        return self.inputs[0].type


class Lowering(Protocol):
    """What the planner offers an op that turns its stage into operations. Tensors are given by number."""

    def add_stage(self, inputs: Sequence[int], ports: Ports) -> list[int]:
        """The stage itself, with its own pin and time."""

    def insert(
        self, op: "Op", inputs: Sequence[int], ports: Ports, *, pin_key: str, purpose: str
    ) -> list[int]:
        """A further operation, which the stage's parameter `pin_key` may pin."""

    def packets_of(self, tensor: int) -> int | None:
        """The encoded stream that a picture has just been decoded from, if it has."""

    def type_of(self, tensor: int) -> TensorType: ...

    @property
    def readers(self) -> Sequence["Op"]:
        """Of the stage's outputs."""

    def add_model(self, model: "Model", inputs: Sequence[int]) -> list[int]:
        """A network's pieces, with the conversions that their processors' contracts ask for."""


class Op(Settings):
    """A subclass's docstring is its palette line; any further paragraph goes on its reference page."""

    keyword: ClassVar[str]
    plain_name: ClassVar[str] = ""  # for the palette, where the keyword is no plain word
    main_keys: ClassVar[tuple[str, ...] | None] = None  # its form folds the others away; None is all
    group: ClassVar[str]
    kind: ClassVar[str]  # of work
    role: ClassVar[Role] = "transform"
    min_inputs: ClassVar[int] = 1
    max_inputs: ClassVar[int | None] = 1
    operations_per_value: ClassVar[float] = 1
    conversion: ClassVar[str | None] = None  # Neat's name for it; 'view' and 'reinterpret' copy nothing
    is_modelled: ClassVar[bool] = True  # false where only the user's `time_ms` can time it
    forwards_packets: ClassVar[bool] = False  # it takes a network camera's stream as it is, and not decoded
    is_camera: ClassVar[bool] = False  # so that a verdict can count cameras rather than streams
    scales_pixels: ClassVar[bool] = False  # and nothing else, so a network's first layer can do it instead

    @classmethod
    def title(cls) -> str:
        return cls.plain_name or field_title(cls.keyword)

    @classmethod
    def summary(cls) -> str:
        return (cls.__doc__ or "").strip().partition("\n")[0]

    @classmethod
    @cache
    def keys_marked(cls, mark: Mark) -> tuple[str, ...]:
        return tuple(key for key, declared in cls.model_fields.items() if mark in declared.metadata)

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        """Parameters for a new stage that fit what it is connected to, which may be nothing yet."""
        return {}

    @classmethod
    def displaced_by(cls, key: str) -> tuple[str, ...]:
        """The parameters that must go when this one is set."""
        return ()

    def device_kernel(self, inputs: Types) -> DeviceKernel | None:
        """The OpenCL kernel that does the same, so that a lesson can really run it."""
        return None

    @property
    def is_view(self) -> bool:
        return self.conversion in ("view", "reinterpret")

    @property
    def frame_rate(self) -> float | None:
        """A live source's own rate. Any other source sends as fast as frames are accepted."""
        return None

    @property
    def states_frame_rate(self) -> bool:
        """Whether that rate is the user's, and not a default."""
        return False

    @property
    def buffering_ms(self) -> float:
        """For a source: how long it holds a frame back before the frame is due."""
        return 0

    @property
    def queueing(self) -> Queueing | None:
        return None

    @property
    def takes(self) -> str:
        """What the user may give it in a run, in words, if it is a source."""
        return "your picture, clip or .npy"

    @property
    def clip(self) -> Clip | None:
        """The video file that a source plays when it is given nothing."""
        return None

    def with_files(self, files: Resolver) -> Self:
        """This op with the files that it names read in."""
        return self

    def fitted_to(self, inputs: Types) -> Self:
        """This op with the sizes that it leaves open taken from its inputs."""
        return self

    def shapes_asked(self) -> list[tuple[int, ...]]:
        """The shape of each input, where its own parameters set them."""
        return []

    def resized(self, shape: tuple[int, ...]) -> Self:
        """For a source whose only reader asks for this shape. Most keep their own."""
        return self

    def infer(self, inputs: Types) -> Ports:
        """The output types, or InputError where the inputs do not fit."""
        raise NotImplementedError

    def rate(self, inputs: Types) -> Rate:
        """How often it runs."""
        return joined(given.rate for given in inputs)

    def output_rate(self, own: Rate) -> Rate:
        """How often its runs give a result."""
        return own

    def lower(self, stage: Lowering, inputs: Sequence[int], ports: Ports) -> list[int]:
        """Add the operations that carry it out, and give the tensors for `ports`."""
        return stage.add_stage(inputs, ports)

    def work(self, inputs: Types, outputs: Types) -> Work:
        """Of one run."""
        operations = self.operations_per_value * sum(output.elements for output in outputs)
        return Work(
            self.kind, operations, operations_per_thread=self.operations_per_value or 1, op=self.keyword
        )

    def fused_share(self, inputs: Types, outputs: Types) -> float:
        """The share of their work that is left to the ops before it, when they are one step with it."""
        return 1

    def mixed_units(self, inputs: Types) -> Mapping[int, Fields]:
        """The inputs, by position, that hold values of several units, such as pixels beside scores."""
        return {}

    def windows(self, inputs: Types, outputs: Types, strides: Strides) -> list[Window]:
        """For a view: where each output lies in its input, whose axes step by `strides`."""
        return [Window(0, strides if outputs[0].shape == inputs[0].shape else outputs[0].strides)]

    def run(self, call: Call) -> Sequence[Array | Tensor]:
        raise NotImplementedError


def with_rates(op: Op, inputs: Types, ports: Mapping[str, TensorType]) -> Ports:
    """An op's outputs, each at the rate that follows from its inputs'."""
    rate = op.output_rate(op.rate(inputs))
    return {port: own if own.rate is rate else replace(own, rate=rate) for port, own in ports.items()}


def require(fits: bool, needed: str, found: object, fix: str) -> None:
    if not fits:
        raise InputError(f"It needs {needed}, but is given {found}.", fix, key="inputs")
