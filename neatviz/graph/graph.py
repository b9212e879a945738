"""A graph as the user wrote it. It knows no ops and no platforms, so it may be unfinished or wrong."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, get_args

from pydantic import Field

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, Resolver
from neatviz.base.limits import MAX_FRAMES, MAX_STREAMS
from neatviz.base.origin import Origin
from neatviz.base.plain_words import ChoiceWords
from neatviz.base.validation import (
    AnyCase,
    Count,
    FrameRate,
    Milliseconds,
    Names,
    Numeric,
    OneOrMore,
    Settings,
)

StrategyName = Literal["rules", "latency", "throughput", "heft"]
STRATEGIES: tuple[str, ...] = get_args(StrategyName)


class RunSettings(Settings):
    """The load that the simulator applies."""

    streams: Annotated[
        Count,
        Field(
            le=MAX_STREAMS,
            description="How many copies of the whole graph run at once, such as one for each camera.",
        ),
    ] = 1
    frames: Annotated[
        Count,
        Field(le=MAX_FRAMES, title="Frames to simulate", description="Frames simulated for each stream."),
    ] = 200
    fps: FrameRate | None = Field(
        None, title="Frame rate", description="Frames a second from every source, in place of its own rate."
    )
    queue_depth: Annotated[
        Count, Field(le=10_000, title="Queue length (frames)", description="Frames that may wait for a step.")
    ] = 4
    overflow: Annotated[
        Literal["block", "keep_latest", "drop_incoming"],
        AnyCase,
        ChoiceWords(block="Wait", keep_latest="Drop the oldest", drop_incoming="Drop the newest"),
    ] = Field("block", title="When a queue is full", description="What a source does when its queue is full.")
    max_latency_ms: Annotated[Milliseconds, Field(gt=0)] | None = Field(
        None, title="Latency limit", description="The longest that a frame may take, waiting included."
    )
    headroom: float = Field(
        0, ge=0, le=0.9, description="The share of each processor, link and memory bandwidth to leave idle."
    )
    seed: Annotated[int, Field(ge=0, le=2**31), Numeric] | None = Field(
        None,
        title="Random seed",
        description="With a seed, the number of crops varies from frame to frame, about its mean.",
    )


class Launch(Settings):
    """How a stage is launched on a GPU."""

    block: Annotated[tuple[Count, ...], Field(min_length=1, max_length=3), OneOrMore] = Field(
        (256,), title="Threads per block", description="Threads in a block: n, or [x, y]."
    )
    registers: int = Field(
        32, ge=0, le=2**20, title="Registers per thread", description="Registers for each thread."
    )
    shared_bytes: int = Field(
        0, ge=0, le=2**31, title="Shared memory", description="Shared (local) memory for each block."
    )
    shared_opt_in: bool = Field(
        False,
        title="Allow more shared memory",
        description="Asks for more shared memory than the default cap.",
    )
    stride: int = Field(
        1,
        ge=0,
        le=2**31,
        title="Stride (elements)",
        description="Elements between neighbouring threads' accesses.",
    )
    offset_bytes: int = Field(0, ge=0, le=2**31, description="Misalignment of the first thread's access.")
    branches: int = Field(
        1,
        ge=1,
        le=1024,
        title="Divergent branches",
        description="Paths that the threads of one warp take in turn.",
    )
    barriers: int = Field(0, ge=0, le=2**20, description="Times that each block synchronises.")


class Stage(Settings):
    """The keys that any stage may have. Its op's own parameters are kept unchecked in `params`."""

    op: Annotated[str, AnyCase]
    inputs: Names = Field((), description="'stage' or 'stage.port'.")
    pin: str | None = Field(None, title="Run on", description="The processor that must run it.")
    time_ms: Milliseconds | dict[str, Milliseconds] | None = Field(
        None, title="Your own time", description="Your own time: a number, or one for each processor."
    )
    every: Annotated[
        int,
        Field(ge=1, le=10_000, title="Every n-th frame", description="Runs on every n-th frame."),
        Numeric,
    ] = 1
    repeat: Annotated[
        int, Field(ge=1, le=10_000, title="Runs per frame", description="Runs n times a frame."), Numeric
    ] = 1
    label: str | None = Field(None, description="Shown in place of its name.")
    note: str | None = Field(None, description="Shown beside it in diagrams.")
    group: str | None = Field(None, description="Diagrams draw a named box around the stages that share it.")
    launch: Launch | None = None
    params: dict[str, Any] = Field(default_factory=dict)

    @property
    def sources(self) -> tuple[str, ...]:
        """The stages that it reads."""
        return tuple(split_reference(reference)[0] for reference in self.inputs)


@dataclass(frozen=True)
class Graph:
    """A pipeline of named stages, and the platform, strategy and load to plan it for."""

    stages: Mapping[str, Stage] = field(default_factory=dict)
    name: str = ""
    description: str = ""
    platform: str | Mapping[str, Any] = "modalix"
    strategy: str = "rules"
    fuse: bool = True
    search_budget: float = 4.0
    run: RunSettings = field(default_factory=RunSettings)
    layout: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    set_aside: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    origin: Origin = field(default_factory=Origin, compare=False, repr=False)
    files: Resolver = field(default_factory=NamedFiles, compare=False, repr=False)


def split_reference(reference: str) -> tuple[str, str | None]:
    stage, dot, port = reference.partition(".")
    return stage.strip(), port.strip() if dot else None


def check_name(name: str, what: str = "stage") -> str:
    if not name.strip() or "." in name or ":" in name:
        fix = "Use any text without '.' or ':'; a stage's 'label' may hold them."
        raise InputError(f"'{name}' cannot name a {what}.", fix)
    return name


def safe_name(text: str) -> str:
    """The nearest valid stage or port name."""
    return text.strip().replace(".", "_").replace(":", "_") or "unnamed"
