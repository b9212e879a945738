"""What the event loop works on: a unit for each step of each stream, wired to those that it waits for."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field

from neatviz.graph.rate import Every
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocator import Allocator, FrameMemory
from neatviz.simulator.flows import Flow, producers_of

Request = tuple[
    int, int, int, "Unit"
]  # for a lane: the frame's due time and number, the unit's rank, the unit


@dataclass(slots=True)
class Resource:
    free_lanes: float
    waiting: list[Request] = field(default_factory=list)  # a heap


@dataclass(slots=True, eq=False)
class Stream:
    """One stream's frames through one flow."""

    number: int
    flow: Flow
    frames: int
    traffic_ns: Mapping[str, int]  # of an average frame, in each memory
    units: list["Unit"] = field(default_factory=list)
    sources: list["Unit"] = field(default_factory=list)
    queue: deque[tuple[int, int]] = field(default_factory=deque)  # frame numbers and due times
    entered: list[int] = field(default_factory=list)  # frame numbers
    due_ns: list[int] = field(default_factory=list)
    seniority: list[int] = field(default_factory=list)  # each frame's turn in entering, among all streams
    memory: list[FrameMemory] = field(default_factory=list)
    drops: list[tuple[int, int, int]] = field(default_factory=list)  # frame number, due time and drop time
    offered: int = 0
    sources_behind: int = 0  # those that have yet to start the newest frame
    admitted_at: int | None = None


@dataclass(slots=True, eq=False)
class Unit:
    position: int  # of its step in the route
    rank: int  # breaks ties
    stream: Stream
    resource: Resource
    busy_ns: int
    total_ns: int
    every: Every
    is_source: bool
    allocates: bool
    uses_memory: bool
    may_keep_lane: bool
    awaits: list["Unit"] = field(default_factory=list)
    readers: list["Unit"] = field(default_factory=list)
    follows: "Unit | None" = None
    wakes_on_start: list["Unit"] = field(default_factory=list)
    wakes_on_result: list["Unit"] = field(default_factory=list)
    starts_ns: list[int] = field(default_factory=list)
    started: int = 0
    done: int = 0
    engaged: bool = False  # waiting for a lane or for memory, or busy
    freed_ns: int = -1  # when it last gave up its lane
    last_result_ns: int = 0

    def runs_before(self, frame: int) -> int:
        """How many of the frames that it has yet to start, up to this one, it will not skip."""
        return -self.started // self.every - -frame // self.every

    @property
    def seniority(self) -> float:
        """Of its next frame. One that has yet to enter comes after all that have."""
        turns = self.stream.seniority
        return turns[self.started] if self.started < len(turns) else math.inf


def build_streams(
    route: RouteGraph, frames: Mapping[Flow, int], count: int, allocator: Allocator
) -> list[Stream]:
    lanes = {step.resource: route.platform.lanes(step.resource) for step in route.steps}
    resources = {name: Resource(own or math.inf) for name, own in lanes.items()}
    no_lane = Resource(math.inf)  # for steps that take no time
    producers, position = producers_of(route), {step.id: index for index, step in enumerate(route.steps)}
    streams = []
    for flow in frames:
        traffic_ns = {name: round(load) for name, load in flow.loads_ns.items() if name not in lanes}
        for number in range(count):
            stream = Stream(number, flow, frames[flow], traffic_ns)
            units: dict[int, Unit] = {}
            last_on: dict[str, Unit] = {}
            for index in flow.steps:
                step = route.steps[index]
                unit = units[index] = Unit(
                    index,
                    number * len(route.steps) + index,
                    stream,
                    resources[step.resource] if step.cost.busy_ns else no_lane,
                    step.cost.busy_ns,
                    step.cost.total_ns,
                    step.every,
                    is_source=not step.inputs,
                    allocates=index in allocator.writes,
                    uses_memory=index in allocator.uses,
                    may_keep_lane=bool(step.cost.busy_ns) and (lanes[step.resource] or 1) > count,
                )
                freeing = [units[position[name]] for name in step.after if position[name] in units]
                _connect(unit, [units[producer] for producer in producers[index]], freeing)
                if unit.busy_ns and lanes[step.resource]:
                    if before := last_on.get(step.resource):
                        unit.follows = before
                        before.wakes_on_start.append(unit)
                    last_on[step.resource] = unit
            stream.units = list(units.values())
            stream.sources = [unit for unit in stream.units if unit.is_source]
            streams.append(stream)
    return streams


def _connect(unit: Unit, producers: list[Unit], freeing: list[Unit]) -> None:
    unit.awaits = producers + freeing
    unit.wakes_on_start += producers
    for producer in producers:
        producer.readers.append(unit)
    for earlier in unit.awaits:
        earlier.wakes_on_result.append(unit)
