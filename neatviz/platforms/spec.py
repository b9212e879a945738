"""What a platform file may say. Whatever it does not mention costs nothing and has no limit."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from neatviz.base.errors import InputError
from neatviz.base.validation import (
    AnyCase,
    Count,
    FormatVersion,
    Milliseconds,
    Names,
    Numeric,
    Settings,
    fold_case,
)
from neatviz.graph.graph import Launch
from neatviz.networks.splitting import OperatorRule
from neatviz.ops.work import Codec, Work, network_kind
from neatviz.platforms.contracts import Contract, Fusion
from neatviz.platforms.provenance import basis_of


def _word_for_none(word: str) -> BeforeValidator:
    return BeforeValidator(lambda value: None if fold_case(value) == word else value)


def _empty_for_none(entries: Any) -> Any:
    """Lets `m1:` stand for `m1: {}`."""
    return {name: entry or {} for name, entry in entries.items()} if isinstance(entries, Mapping) else entries


Unlimited, Free = _word_for_none("unlimited"), _word_for_none("free")
Empty = BeforeValidator(_empty_for_none)
Rate = Annotated[float, Field(ge=1e-9, le=1e12), Numeric]
Lanes = Annotated[Annotated[Count, Field(le=1024)] | None, Unlimited]
Kind = Annotated[str, AnyCase]
Role = Annotated[Literal["default", "source", "model_input", "model_output"], AnyCase]


class Memory(Settings):
    about: str = ""
    capacity_bytes: Annotated[int, Field(ge=0, le=2**60), Numeric] | None = None
    gb_per_s: Rate | None = Field(
        None, title="Bandwidth", description="All traffic in and out; it limits throughput only."
    )
    part_of: str | None = Field(None, description="The memory whose bandwidth it shares.")
    segments: dict[Role, str] = Field(default_factory=dict, description="Segment names, by use.")


class Cache(Settings):
    """Makes small traffic quicker. Beyond its size, the share that it serves falls with the square."""

    size_bytes: Rate = Field(
        title="Cache size", description="The most bytes, moved in one step, that it serves in full."
    )
    speedup: Annotated[float, Field(ge=1, le=1000), Numeric] = Field(
        title="Cache speed-up (×)", description="As a multiple of the usual rate."
    )

    def speedup_for(self, moved_bytes: float) -> float:
        served = min(1, self.size_bytes / (moved_bytes or 1)) ** 2
        return 1 / (served / self.speedup + 1 - served)


class Link(Settings):
    name: str = ""
    about: str = ""
    between: Names = Field(min_length=2, description="It joins any two of these memories.")
    gb_per_s: Rate | None = Field(None, title="Bandwidth")
    pageable_gb_per_s: Rate | None = Field(
        None, title="Pageable bandwidth", description="The speed when host_memory is pageable."
    )
    cache: Cache | None = None
    latency_ms: Milliseconds = Field(0, description="A delay on every transfer. The link is free meanwhile.")
    lanes: Lanes = Field(
        1, title="Transfers at once", description="Transfers at once, both directions together."
    )
    one_way: bool = Field(False, description="Carries only from the first memory to the others.")
    by: str | None = Field(None, description="The processor that does the copying, in one of its own lanes.")
    nj_per_byte: float = Field(
        0, ge=0, le=1e9, title="Energy (nJ per byte)", description="For the estimate of energy."
    )

    def carries(self, source: str, target: str) -> bool:
        starts = self.between[:1] if self.one_way else self.between
        return source != target and source in starts and target in self.between

    @property
    def resource(self) -> str:
        return self.by or self.name


class Gpu(Settings):
    """A GPU's limits, in NVIDIA's occupancy calculator's terms. Its processor's rates are for one unit."""

    compute_units: Annotated[Count, Field(le=10_000)]
    max_compute_units: Count | None = Field(None, title="Most compute units")
    warp_size: Annotated[
        Count, Field(le=1024, title="Warp size (threads)", description="1 where threads run independently.")
    ] = 32
    threads_per_block: Count = 1024
    threads_per_unit: Count = 2048
    blocks_per_unit: Count = 32
    registers_per_unit: Count = 65_536
    registers_per_thread: Count = 255
    register_banks: Count = 4
    register_unit: Count = Field(256, title="Register allocation unit")
    register_allocation: Annotated[Literal["warp", "block", "power_of_two"], AnyCase] = "warp"
    shared_bytes_per_unit: Count = Field(65536, title="Shared memory per unit (bytes)")
    shared_bytes_per_block: Count = Field(49152, title="Shared memory per block (bytes)")
    shared_unit: Count = Field(256, title="Shared memory allocation unit (bytes)")
    shared_reserved_bytes: int = Field(0, ge=0, title="Reserved shared memory")
    sector_bytes: Count = Field(32, title="Memory sector")
    strict_coalescing: bool = Field(
        False, description="Reads merge only where a half warp is aligned and in order."
    )
    warps_to_hide_latency: Count = 1
    unit_gb_per_s: Rate | None = Field(
        None, title="Bandwidth per unit", description="How fast one compute unit can read and write memory."
    )
    barrier_ms: Milliseconds = Field(0, title="Time per barrier")
    default_launch: Launch = Field(default_factory=Launch)

    @model_validator(mode="after")
    def _check_units(self) -> Self:
        if self.compute_units > (self.max_compute_units or self.compute_units):
            problem = f"This GPU is built with {self.max_compute_units} compute units at most."
            raise InputError(problem, "Use fewer, or raise 'max_compute_units'.", key="compute_units")
        return self


class LayerCosts(Settings):
    """Times a network layer by layer. Its multiply-adds go at the rate in `runs`; a rate left out costs nothing."""

    call_ms: Milliseconds = Field(
        0, title="Time per network call", description="Busy time of each call, beside `overhead_ms`."
    )
    layer_ms: Milliseconds = Field(
        0, title="Time per layer", description="The fixed time of each convolution or matrix product."
    )
    channel_block: Annotated[Count, Field(le=4096)] = Field(
        1, description="Channels are padded to a multiple of this."
    )
    least_outputs: float = Field(
        0,
        ge=0,
        le=1e9,
        title="Smallest layer (output values)",
        description="A layer with fewer output values leaves units idle, and is padded to this.",
    )
    read_gb_per_s: Rate | None = Field(
        None,
        title="Activation bandwidth",
        description="For the activations that layers with weights read. `gb_per_s` unless given.",
    )
    local_bytes: Rate | None = Field(
        None,
        title="On-chip memory",
        description="What a layer reads and writes beyond this goes to main memory.",
    )
    spill_gb_per_s: Rate | None = Field(None, title="Spill bandwidth")
    elementwise_gb_per_s: Rate | None = Field(
        None, title="Element-wise bandwidth", description="For activation functions, sums and pooling."
    )
    attention_gb_per_s: Rate | None = Field(
        None, title="Attention bandwidth", description="For the scores that go through a softmax."
    )
    normalization_gb_per_s: Rate | None = Field(
        None, title="Normalisation bandwidth", description="For layer normalisation and the like."
    )
    clock_ghz: Rate | None = Field(None, description="Times a compiled model by its `layer_cycles`.")
    stall_share: float = Field(
        0,
        ge=0,
        le=100,
        title="Memory stalls (share of cycles)",
        description="What waiting for memory adds to those cycles.",
    )


Factor = Annotated[float, Field(ge=0.01, le=100), Numeric]
Factors = tuple[Factor, Factor]


class FittedRange(Settings):
    """The networks that a processor's numbers were fitted on, and how well they predicted unseen ones.

    Each pair of factors holds nine in ten of the measured times, as multiples of the modelled ones.
    """

    gmacs: tuple[float, float] = Field(title="Fitted work (GMACs)")
    params_m: tuple[float, float] = Field(title="Fitted weights (millions)")
    input_values: tuple[float, float] = Field(title="Fitted input size (values)")
    chip: str = Field("", description="Its name in neatviz's table of published measurements.")
    convolutional: Factors | None = Field(None, title="Error, convolutional networks (×)")
    transformer: Factors | None = Field(None, title="Error, transformers (×)")
    totals: Factors | None = Field(
        None, title="Error, layers unknown (×)", description="For a model whose layers are unknown."
    )
    latency_error: float | None = Field(None, description="A median, kept as a note. Nothing uses it.")
    throughput_error: float | None = Field(None, description="As `latency_error`.")


class Processor(Settings):
    role: str = Field("", max_length=40, description="A plain word or two, shown beside a part number.")
    about: str = ""
    memories: Names = Field((), description="Those it reads and writes, best first. All unless given.")
    lanes: Lanes = Field(1, title="Steps at once", description="Its lanes: the steps that it runs at once.")
    runs: dict[Kind, Annotated[Rate | None, Free]] | None = Field(
        None,
        title="Speed (Gop/s)",
        description="Each kind of work it can do, in billions of operations a second, or 'free'.",
    )
    codecs: dict[Codec, Rate] | None = Field(
        None,
        title="Codec speed (×)",
        description="The video codecs that it has, each with its speed as a multiple of the rate in `runs`.",
    )
    op_speeds: dict[Kind, Rate] = Field(
        default_factory=dict,
        title="Op speed (×)",
        description="Picture ops that it does faster or slower, as a multiple of that rate.",
    )
    gb_per_s: Rate | None = Field(
        None, title="Memory bandwidth", description="How fast one step reads and writes memory."
    )
    cache: Cache | None = Field(None, description="For that traffic, except in a network timed by layer.")
    weights_gb_per_s: Rate | None = Field(
        None, title="Bandwidth for weights", description="How fast it reads weights, if not at `gb_per_s`."
    )
    input_tile_bytes: Rate | None = Field(
        None, description="Weights are read again for each such part of the input."
    )
    weights_in: str | None = Field(None, description="The memory that holds a network's weights.")
    overlaps: bool = Field(False, description="Arithmetic and memory traffic overlap: the longer counts.")
    overhead_ms: Milliseconds = Field(
        0, title="Overhead per step", description="Busy time that every step or launch adds."
    )
    dispatch_ms: Milliseconds = Field(
        0, title="Dispatch wait", description="A delay on every step. The processor is free meanwhile."
    )
    output_dispatch_ms: Milliseconds = Field(
        0, title="Wait per extra output", description="A further delay for each output after the first."
    )
    dispatched_by: str | None = Field(None, description="The processor on whose row the wait is drawn.")
    setup_ms: Milliseconds = Field(
        0, title="Set-up", description="Once, before the first frame, if it is used at all."
    )
    step_setup_ms: Milliseconds = Field(
        0, title="Set-up per step", description="Once for each step: allocating and compiling."
    )
    watts: float = Field(
        0,
        ge=0,
        le=1e6,
        title="Power when busy",
        description="While one lane is busy; on a GPU, for each unit.",
    )
    contract: Contract | None = Field(None, description="What its 8-bit and 16-bit networks take and give.")
    fusions: dict[str, Fusion] | None = Field(
        None, max_length=64, description="By name. Neat's unless given; {} is none."
    )
    operators: dict[str, OperatorRule] | None = Field(None, description="The ONNX operators it accepts.")
    layers: LayerCosts | None = Field(None, description="Without it, a network is timed by its totals.")
    fitted: FittedRange | None = Field(None, description="A model unlike these gets a wider range.")
    gpu: Gpu | None = None

    @property
    def lane_watts(self) -> float:
        return self.watts * (self.gpu.compute_units if self.gpu else 1)

    @property
    def narrows(self) -> bool:
        """Whether its 8-bit and 16-bit networks take and give such tensors too."""
        return self.contract is None or not self.contract.keeps_float32

    @property
    def weights_figure(self) -> str:
        return "weights_gb_per_s" if self.weights_gb_per_s else "gb_per_s"

    def codec_speed(self, codec: Codec) -> float | None:
        return 1 if self.codecs is None else self.codecs.get(codec)

    def rate_for(self, work: Work) -> float | None:
        """None where it takes no time."""
        rate = (self.runs or {}).get(work.kind)
        speed = (self.codec_speed(work.codec) or 1) if work.codec else self.op_speeds.get(work.op, 1)
        return rate and rate * speed

    def can_run(self, kind: str) -> bool:
        """Without `runs` it does any work, but an accelerator's only if it has a contract for that."""
        if not kind.endswith(network_kind("")):
            return self.runs is None or kind in self.runs
        if self.contract is None:
            return kind in (self.runs or ())
        return kind in map(network_kind, self.contract.precisions) and (
            self.runs is None or kind in self.runs
        )


class StreamCost(Settings):
    """What each stream takes for a kind of work, beside that step's own time and buffers."""

    pool_frames: float = Field(
        0,
        ge=0,
        le=10_000,
        title="Buffer pool (frames)",
        description="Its buffer pool, in frames of the picture's size.",
    )
    pool_in: str | None = Field(None, description="The memory that holds the pool.")
    background_ms: dict[str, Milliseconds] = Field(
        default_factory=dict,
        title="Background time per frame",
        description="Time on each processor for every frame, which delays no frame.",
    )


class Platform(Settings):
    """A neatviz platform file."""

    neatviz: FormatVersion = 1
    name: str = "custom"
    about: str = ""
    processors: Annotated[dict[str, Processor], Empty] = Field(min_length=1, max_length=64)
    memories: Annotated[dict[str, Memory], Empty] = Field(default_factory=dict, max_length=64)
    links: tuple[Link, ...] = Field((), max_length=2016)
    prefer: dict[Kind, Names] = Field(default_factory=dict, description="For each kind of work, best first.")
    lands_in: dict[Kind, str] = Field(default_factory=dict, description="Where each kind of source writes.")
    per_stream: dict[Kind, StreamCost] = Field(default_factory=dict, description="By kind of work.")
    remarks: dict[Kind, str] = Field(
        default_factory=dict, description="A sentence for the reason of any step that does this kind of work."
    )
    idle_watts: float | None = Field(
        None,
        ge=0,
        le=1e6,
        title="Idle power",
        description="With nothing running. Without it, power is unknown.",
    )
    host_memory: Annotated[Literal["pinned", "pageable"], AnyCase] = "pinned"
    sources: dict[str, str] = Field(
        default_factory=dict, description="Path pattern to 'published: …', 'fitted: …' or 'assumed: …'."
    )

    def basis_of(self, path: str) -> str:
        """Where a figure comes from, in the first word of its source."""
        return basis_of(path, self.sources)[0]

    def label(self, resource: str) -> str:
        """A processor's name with its role, as "CPU (A65)". Any other name comes back as it is."""
        role = self.processors[resource].role if resource in self.processors else ""
        return f"{role} ({resource})" if role and role != resource else resource

    def lanes(self, resource: str) -> int | None:
        if resource in self.processors:
            return self.processors[resource].lanes
        return next(link.lanes for link in self.links if link.name == resource)

    def able(self, kind: str) -> tuple[str, ...]:
        return tuple(name for name, processor in self.processors.items() if processor.can_run(kind))

    def preferred(self, kind: str) -> tuple[str, ...]:
        """The processor that the platform wants for a kind of work, or all that can if it has no view."""
        able = self.able(kind)
        return next(((name,) for name in self.prefer.get(kind, ()) if name in able), able)

    def find_processor(self, name: str) -> str | None:
        """A processor's own spelling of its name."""
        if name in self.processors:
            return name
        return next((own for own in self.processors if own.lower() == name.lower()), None)

    def bandwidth_of(self, memory: str) -> tuple[str, float] | None:
        """The memory whose bandwidth an access uses, and that bandwidth, if it has a limit."""
        owner = self.memories[memory].part_of or memory
        return (owner, limit) if (limit := self.memories[owner].gb_per_s) else None
