"""The RouteGraph: the steps that really run, in time, and the buffers between them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from neatviz.base.display import NotebookDisplay
from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.graph.graph import Graph
from neatviz.graph.rate import Every
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Queueing, Role
from neatviz.platforms.arithmetic import Cost, Demand
from neatviz.platforms.certainty import Basis, Certainty
from neatviz.platforms.layer_costs import LayerTime, layer_times
from neatviz.platforms.measurements import Measurement
from neatviz.platforms.spec import Platform, Processor, StreamCost
from neatviz.route.operation import Operation, Option
from neatviz.route.ranges import FAST, SLOW, stretched

POLICIES = {
    "copied": "has to be transferred for some reader",
    "in_place": "is a view of the step's input",
    "shared": "is read in place by another processor: no copy, only a cache flush",
    "private": "stays with the same processor",
}


@dataclass(frozen=True)
class Buffer:
    id: str
    type: TensorType
    memory: str
    segment: str
    offset_bytes: int
    policy: str
    view_of: str | None
    producer: str
    readers: tuple[str, ...]
    tensor: int = field(repr=False)  # copies of one tensor share this number

    @property
    def size_bytes(self) -> int:
        return self.type.size_bytes * self.type.rate.most

    @property
    def shape(self) -> tuple[int, ...]:
        """Several items are stacked along a first axis."""
        return self.type.shape if self.type.rate.most == 1 else (self.type.rate.most, *self.type.shape)

    @property
    def dtype(self) -> str:
        return self.type.dtype

    def to_dict(self) -> dict[str, Any]:
        keys = ("dtype", "size_bytes", "memory", "segment", "offset_bytes", "policy", "view_of")
        return {"id": self.id, "shape": list(self.shape), **{key: getattr(self, key) for key in keys}}


@dataclass(frozen=True)
class Step:
    """A stage, several fused stages, or something the planner inserted. It is busy first, and then waits."""

    id: str
    op: str
    stages: tuple[str, ...]
    owner: str  # the stage that it starts with, or that it was inserted for
    processor: str | None
    link: str | None
    conversion: str | None
    segment_policy: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    start_ns: int
    cost: Cost = field(repr=False)
    reason: str
    every: Every = 1
    fusion: str | None = None  # its processor's name for it, if it is fused
    pinned: bool = False
    critical: bool = False
    lane: int = 0
    after: tuple[str, ...] = ()  # steps that must end first, to free the memory that it writes
    traffic_ns: Mapping[str, int] = field(default_factory=dict, repr=False)
    accessed_bytes: Mapping[str, int] = field(default_factory=dict, repr=False)  # by buffer, when it runs
    options: tuple[Option, ...] = field(default=(), repr=False)
    demand: Demand | None = field(default=None, repr=False)
    operations: tuple[Operation, ...] = field(default=(), repr=False, compare=False)
    certainty: Certainty = field(default=Certainty(), repr=False)
    network_on: Processor | None = field(default=None, repr=False, compare=False)  # if it is a network

    @property
    def basis(self) -> Basis:
        """The weakest ground that its time stands on."""
        return self.certainty.basis

    @property
    def measured(self) -> Measurement | None:
        """A published measurement of its network on its processor."""
        is_on_that_chip = self.network_on and self.network_on.fitted
        return (
            next((each.measured for each in self.operations if each.measured), None)
            if is_on_that_chip
            else None
        )

    @cached_property
    def layers(self) -> tuple[LayerTime, ...]:
        """Of a network whose layers are known. Their times add up to its busy time."""
        if self.network_on is None or self.demand is None:
            return ()
        return tuple(layer_times(self.network_on, self.demand, self.cost))

    @property
    def resource(self) -> str:
        """The processor or link whose lane it holds."""
        return self.processor or self.link or ""

    @property
    def is_untimed(self) -> bool:
        """Whether nobody has said how much work it is, so that its time means little."""
        return not self.cost.given and not all(each.work.is_counted for each in self.operations)

    @property
    def is_transfer(self) -> bool:
        return not self.operations

    @property
    def copied_bytes(self) -> int:
        """By a transfer, in one frame. It may copy several items, or the result of each of a stage's runs."""
        return self.accessed_bytes[self.outputs[0]] if self.is_transfer else 0

    @property
    def frame_rate(self) -> float | None:
        """A live source's own rate."""
        return self.operations[0].op.frame_rate if self.operations else None

    @property
    def queueing(self) -> Queueing | None:
        return self.operations[0].op.queueing if self.operations else None

    @property
    def role(self) -> Role | None:
        """That of its last op. A transfer has none."""
        return self.operations[-1].op.role if self.operations else None

    @property
    def end_ns(self) -> int:
        return self.start_ns + self.cost.total_ns

    @property
    def start_ms(self) -> float:
        return self.start_ns / NS_PER_MS

    @property
    def end_ms(self) -> float:
        return self.end_ns / NS_PER_MS

    @property
    def busy_ms(self) -> float:
        return self.cost.busy_ns / NS_PER_MS

    def to_dict(self) -> dict[str, Any]:
        keys = (
            "id",
            "op",
            "stages",
            "processor",
            "link",
            "conversion",
            "segment_policy",
            "inputs",
            "outputs",
        )
        values = {
            key: getattr(self, key) for key in (*keys, "start_ms", "end_ms", "busy_ms", "reason", "critical")
        }
        entry = {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}
        entry["time_source"] = "given" if self.cost.given else "modelled"
        entry["basis"] = self.basis
        if self.network_on:
            entry["layers"] = [layer.to_dict() for layer in self.layers]
        if row := self.measured:
            entry["measured"] = {
                key: getattr(row, key) for key in ("latency_ms", "fps", "network_ms", "mla_tess", "source")
            }
        if gpu := self.cost.gpu:
            entry["gpu"] = {
                "grid": gpu.grid[0] if len(gpu.grid) == 1 else list(gpu.grid),
                "block": gpu.launch.block[0] if len(gpu.grid) == 1 else list(gpu.launch.block),
                "occupancy": gpu.occupancy.share,
                "limited_by": list(gpu.occupancy.limited_by),
                "waves": gpu.waves,
                "coalescing": gpu.coalescing.efficiency,
            }
        return entry


@dataclass(frozen=True)
class PassRecord:
    """What one of the planner's passes did."""

    name: str
    summary: str
    lines: tuple[str, ...]


@dataclass(frozen=True)
class RouteGraph(NotebookDisplay):
    """A planned graph. Its times are modelled for the platform, or given by the user; none is measured."""

    graph: Graph = field(repr=False)
    platform: Platform = field(repr=False)
    steps: tuple[Step, ...]  # by start, producers first
    buffers: tuple[Buffer, ...]
    loads_ns: Mapping[str, float]  # the least time between one stream's frames that each resource allows
    optimal: bool | None
    bound_ns: float | None  # of the search's objective: the latency, or the time between frames
    warnings: tuple[str, ...]
    passes: tuple[PassRecord, ...] = field(repr=False)
    tensors: Mapping[tuple[str, str], int] = field(repr=False)  # for each stage and port, as the user sees it

    @cached_property
    def step(self) -> Mapping[str, Step]:
        return {step.id: step for step in self.steps}

    @cached_property
    def buffer(self) -> Mapping[str, Buffer]:
        return {buffer.id: buffer for buffer in self.buffers}

    @property
    def strategy(self) -> str:
        return self.graph.strategy

    @property
    def latency_ms(self) -> float:
        """For one frame alone, on which every stage runs."""
        return max(step.end_ms for step in self.steps)

    @property
    def throughput_fps(self) -> float | None:
        """The most that one stream can sustain; None if nothing limits it."""
        return NS_PER_S / period if (period := max(self.loads_ns.values())) else None

    @cached_property
    def extremes(self) -> tuple["RouteGraph", "RouteGraph"]:
        """This route with every time at the fast end of its range, and at the slow end."""
        return stretched(self, FAST), stretched(self, SLOW)

    @property
    def latency_range_ms(self) -> tuple[float, float] | None:
        """Meant to hold nine measurements in ten. None where some work is unknown."""
        fast, slow = (route.latency_ms for route in self.extremes)
        return None if self.untimed else (min(fast, self.latency_ms), max(slow, self.latency_ms))

    @property
    def throughput_range_fps(self) -> tuple[float, float] | None:
        """Likewise, and None if nothing limits the rate."""
        usual, fast, slow = (route.throughput_fps for route in (self, *self.extremes))
        return (min(slow, usual), max(fast, usual)) if usual and fast and slow and not self.untimed else None

    @property
    def bottleneck(self) -> str | None:
        return max(self.loads_ns, key=self.loads_ns.__getitem__) if self.throughput_fps else None

    @property
    def transfer_bytes(self) -> int:
        return sum(step.copied_bytes for step in self.steps)

    @cached_property
    def weight_bytes(self) -> Counter[str]:
        """The models' weights in each memory. All streams share them."""
        held: Counter[str] = Counter()
        for step in self.steps:
            if step.demand and (memory := self.platform.processors[step.resource].weights_in):
                held[memory] += sum(work.weight_bytes for work in step.demand.works)
        return held

    @property
    def bound(self) -> float | None:
        """What no plan can beat: milliseconds under `latency`, frames a second under `throughput`."""
        if self.bound_ns is None or self.strategy == "latency":
            return None if self.bound_ns is None else self.bound_ns / NS_PER_MS
        return NS_PER_S / self.bound_ns if self.bound_ns else None

    @property
    def gap(self) -> float | None:
        """The largest share of its objective's time that a better plan could still save."""
        reached = self.latency_ms * NS_PER_MS if self.strategy == "latency" else max(self.loads_ns.values())
        if self.bound_ns is None or self.optimal:
            return None if self.bound_ns is None else 0.0
        return 1 - self.bound_ns / reached

    @cached_property
    def untimed(self) -> tuple[str, ...]:
        """The stages with neither an operation count nor a given time, which make every number too hopeful."""
        operations = (each for step in self.steps if not step.cost.given for each in step.operations)
        return tuple(each.owner for each in operations if not each.work.is_counted)

    @property
    def setup_ms(self) -> float:
        """One-off work before the first frame. It counts in no latency."""
        working = [step.processor for step in self.steps if step.processor and not step.is_transfer]
        processors = self.platform.processors
        once = sum(processors[name].setup_ms for name in dict.fromkeys(working))
        return once + sum(processors[name].step_setup_ms for name in working)

    @property
    def energy_mj(self) -> float:
        """A rough estimate for one frame: busy time by power, plus the links. Idle power is left out."""
        return sum((self.run_energy_mj(step) / step.every for step in self.steps), 0.0)

    def run_energy_mj(self, step: Step) -> float:
        """For a frame on which the step runs."""
        if step.processor:
            return step.busy_ms * self.platform.processors[step.processor].lane_watts
        link = next(link for link in self.platform.links if link.name == step.link)
        return step.copied_bytes * link.nj_per_byte / 1e6

    @property
    def jitter_buffer_ms(self) -> float:
        """The longest that a source holds a frame back. Latencies begin after that."""
        return max(each.op.buffering_ms for step in self.steps for each in step.operations)

    @property
    def has_occasional_output(self) -> bool:
        """Whether a gate or `every` keeps some frames from an output."""
        return any(step.role == "output" and step.every != 1 for step in self.steps)

    def stream_cost(self, step: Step) -> StreamCost | None:
        """What each stream takes for this step, beside its time and its buffers."""
        return self.platform.per_stream.get(step.operations[0].work.kind) if step.operations else None

    def segment_sizes(self) -> dict[tuple[str, str], int]:
        """The bytes that each (memory, segment) needs for one frame."""
        sizes: dict[tuple[str, str], int] = {}
        for buffer in self.buffers:
            key, end = (buffer.memory, buffer.segment), buffer.offset_bytes + buffer.size_bytes
            sizes[key] = max(sizes.get(key, 0), end)
        return sizes

    def storage(self, buffer_id: str) -> Buffer:
        """The buffer that owns these bytes: this one, unless it is a view."""
        buffer = self.buffer[buffer_id]
        while buffer.view_of:
            buffer = self.buffer[buffer.view_of]
        return buffer

    def to_dict(self) -> dict[str, Any]:
        numbers = ("strategy", "latency_ms", "throughput_fps", "bottleneck", "transfer_bytes", "optimal")
        return {
            "neatviz": 1,
            "name": self.graph.name,
            "platform": self.platform.name,
            **{key: getattr(self, key) for key in (*numbers, "bound", "gap", "setup_ms", "energy_mj")},
            "latency_range_ms": (latencies := self.latency_range_ms) and list(latencies),
            "throughput_range_fps": (rates := self.throughput_range_fps) and list(rates),
            "warnings": list(self.warnings),
            "steps": [step.to_dict() for step in self.steps],
            "buffers": [buffer.to_dict() for buffer in self.buffers],
        }

    def describe(self, *, explain: bool = False, warnings: bool = True) -> str:
        """Each step's processor, time, segment policy and reason. `explain` adds the arithmetic."""
        from neatviz.route.describe import describe

        return describe(self, explain, warnings)
