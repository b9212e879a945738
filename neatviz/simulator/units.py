"""What the event loop works on: a unit for each step of each stream, wired to those that it waits for."""

import math
from collections import defaultdict, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from neatviz.base.units import NS_PER_S
from neatviz.graph.graph import RunSettings
from neatviz.graph.rate import Every, runs_on
from neatviz.platforms.arithmetic import Batch
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.simulator.allocator import Allocator, FrameMemory
from neatviz.simulator.batches import BatchCall, Gathering
from neatviz.simulator.branches import Passage, Valve
from neatviz.simulator.counts import draw_counts, varying_rate
from neatviz.simulator.flows import Flow, background_ns, following, frame_loads_ns, producers_of

# For a lane: the frame's due time and number, the unit's rank, and the unit.
Request = tuple[int, int, int, "Unit"]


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
    depth: int  # the frames that may wait for it
    valve: Valve | None = None  # of a queue
    passage: Passage | None = None  # of the `latest` queues before it; `every` counts the frames that pass
    busy_times_ns: Sequence[int] = ()  # for each frame, where they vary. `busy_ns` is then that of the next
    wait_ns: int = 0  # after it has been busy
    gathering: Gathering | None = None  # of a step with a batch. Its times are then those of its next frame
    call: BatchCall | None = None
    runs_ns: list[tuple[int, int]] = field(default_factory=list)  # busy and in all, where frames differ
    closes: list["Unit"] = field(default_factory=list)  # the queues whose frames in flight end here
    wakes_when_free: list["Unit"] = field(default_factory=list)
    awaits: list["Unit"] = field(default_factory=list)
    readers: list["Unit"] = field(default_factory=list)
    follows: "Unit | None" = None
    wakes_on_start: list["Unit"] = field(default_factory=list)
    wakes_on_result: list["Unit"] = field(default_factory=list)
    starts_ns: list[int] = field(default_factory=list)
    started: int = 0
    done: int = 0
    # What is ready stays ready, so a step with thousands of neighbours looks at each once for a frame.
    awaits_met: int = 0  # the first so many of `awaits` have finished its next frame
    readers_met: int = 0  # the first so many of `readers` have room for its next result
    engaged: bool = False  # waiting for a lane or for memory, or busy
    freed_ns: int = -1  # when it last gave up its lane
    last_result_ns: int = 0

    def runs_before(self, frame: int) -> int:
        """How many of the frames that it has yet to start, up to this one, it will not skip."""
        first = self.started
        if self.passage:
            first, frame = self.passage.count_before(first), self.passage.count_before(frame)
        return -first // self.every - -frame // self.every

    def runs(self, frame: int) -> bool:
        if self.passage:
            return self.passage.passes(frame) and runs_on(self.every, self.passage.count_before(frame))
        return self.every == 1 or runs_on(self.every, frame)

    @property
    def seniority(self) -> float:
        """Of its next frame. One that has yet to enter comes after all that have."""
        turns = self.stream.seniority
        return turns[self.started] if self.started < len(turns) else math.inf


def build_streams(
    route: RouteGraph, frames: Mapping[Flow, int], settings: RunSettings, allocator: Allocator
) -> list[Stream]:
    builder = _StreamBuilder(route, settings, allocator, list(frames))
    return [
        builder.stream(flow, number, frames[flow]) for flow in frames for number in range(settings.streams)
    ]


class _StreamBuilder:
    """Holds what all streams share."""

    def __init__(
        self, route: RouteGraph, settings: RunSettings, allocator: Allocator, flows: Sequence[Flow]
    ) -> None:
        self.route, self.settings, self.allocator = route, settings, allocator
        self.producers = producers_of(route)
        self.position = {step.id: index for index, step in enumerate(route.steps)}
        self.lanes = {step.resource: route.platform.lanes(step.resource) for step in route.steps}
        taken = _background_lanes(route, flows, settings.streams)
        self.resources = {
            name: Resource(max(1, own - int(taken[name])) if own else math.inf)
            for name, own in self.lanes.items()
        }
        self.no_lane = Resource(math.inf)  # for steps that take no time
        rules = {index: rule for index, step in enumerate(route.steps) if (rule := step.queueing)}
        self.queues = {
            index: (rule, Resource(rule.in_flight_total or math.inf), tuple(following(self.producers, index)))
            for index, rule in rules.items()
        }
        self.gatherings = {
            index: _gathering(route.steps[index], batch, flow, settings.streams)
            for flow in flows
            for index in flow.steps
            if (batch := route.steps[index].cost.batch)
        }
        self.varying = {i: rate for i, step in enumerate(route.steps) if (rate := varying_rate(route, step))}

    def stream(self, flow: Flow, number: int, frames: int) -> Stream:
        memories = self.route.platform.memories.keys() - self.lanes.keys()
        traffic_ns = {name: round(load) for name, load in flow.loads_ns.items() if name in memories}
        stream = Stream(number, flow, frames, traffic_ns)
        units: dict[int, Unit] = {}
        last_on: dict[tuple[str, frozenset[int] | None], Unit] = {}
        for index in flow.steps:
            step = self.route.steps[index]
            unit = units[index] = self._unit(stream, index)
            self._connect(unit, units)
            if unit.busy_ns and self.lanes[step.resource] and not unit.valve:
                # The plan's order holds within a branch. Across branches it would let one hold up another.
                if before := last_on.get(key := (step.resource, flow.behind.get(index))):
                    unit.follows = before
                    before.wakes_on_start.append(unit)
                last_on[key] = unit
        for unit in units.values():
            if unit.valve:
                self._wire_queue(unit, unit.valve, units)
        stream.units = list(units.values())
        stream.sources = [unit for unit in stream.units if unit.is_source]
        return stream

    def _unit(self, stream: Stream, index: int) -> Unit:
        step, count = self.route.steps[index], self.settings.streams
        unit = Unit(
            index,
            stream.number * len(self.route.steps) + index,
            stream,
            self.resources[step.resource] if step.cost.busy_ns else self.no_lane,
            step.cost.busy_ns,
            step.cost.total_ns,
            step.every,
            is_source=not step.inputs,
            allocates=index in self.allocator.writes,
            uses_memory=index in self.allocator.uses,
            may_keep_lane=bool(step.cost.busy_ns) and (self.lanes[step.resource] or 1) > count,
            depth=self.settings.queue_depth,
            wait_ns=step.cost.wait_ns,
            gathering=self.gatherings.get(index),
        )
        if index in self.queues:
            rule, unit.resource, branch = self.queues[index]
            unit.valve = Valve(rule, index in stream.flow.behind.get(index, ()), branch)
            unit.depth = rule.depth or unit.depth
        if (rate := self.varying.get(index)) and self.settings.seed is not None:
            counts = draw_counts(self.settings.seed, stream.number, rate, stream.frames)
            times_ns = {n: round(step.cost.busy_ns * n / rate.items) for n in set(counts)}
            unit.busy_times_ns = [times_ns[n] for n in counts]
        return unit

    def _connect(self, unit: Unit, units: Mapping[int, Unit]) -> None:
        behind, step = unit.stream.flow.behind, self.route.steps[unit.position]
        own = behind.get(unit.position, frozenset())
        if queues := [units[index] for index in sorted(own - {unit.position})]:
            unit.passage = Passage(tuple(queue.valve for queue in queues if queue.valve))
            passing_every = max(self.route.steps[queue.position].every for queue in queues)
            unit.every = max(Fraction(1), Fraction(step.every) / passing_every)
        producers = [units[index] for index in self.producers[unit.position]]
        freeing = [units[index] for name in step.after if (index := self.position[name]) in units]
        unit.awaits = producers + [each for each in freeing if behind.get(each.position, frozenset()) <= own]
        unit.wakes_on_start += producers
        for producer in producers:
            # No step waits for room in a branch that drops frames: that branch's queue limits what waits there.
            if behind.get(producer.position, frozenset()) == own:
                producer.readers.append(unit)
        for earlier in unit.awaits:
            earlier.wakes_on_result.append(unit)

    def _wire_queue(self, queue: Unit, valve: Valve, units: Mapping[int, Unit]) -> None:
        behind = queue.stream.flow.behind
        # What lies behind a further `latest` queue is in flight for that one alone.
        further = set(valve.branch) - {queue.position}
        own = [index for index in valve.branch if further.isdisjoint(behind.get(index, ()))]
        read = {producer for index in own for producer in self.producers[index]}
        valve.ends = [units[index] for index in own if index not in read]
        for end in valve.ends:
            end.closes.append(queue)
        if valve.drops:
            readers = [units[index] for index in own if queue.position in self.producers[index]]
            valve.leaders = [each for each in readers if len(self.producers[each.position]) == 1] or readers
            for leader in valve.leaders:
                leader.wakes_when_free.append(queue)
            loads_ns = frame_loads_ns(self.route, [self.route.steps[index] for index in own])
            valve.traffic_ns = {
                name: round(load) for name, load in loads_ns.items() if name not in self.lanes
            }


def _gathering(step: Step, batch: Batch, flow: Flow, streams: int) -> Gathering:
    patience_ns = round(NS_PER_S / flow.fps) if flow.fps else batch.full_ns
    return Gathering(
        batch, min(batch.size, streams), patience_ns, step.cost.wait_ns - step.cost.batch_wait_ns
    )


def _background_lanes(route: RouteGraph, flows: Sequence[Flow], streams: int) -> Mapping[str, float]:
    """How many of each processor's lanes the streams' background work keeps busy."""
    lanes: dict[str, float] = defaultdict(float)
    for flow in flows:
        steps = (route.steps[index] for index in flow.steps if index not in flow.behind)
        for name, time_ns in background_ns(route, steps).items():
            lanes[name] += time_ns * (flow.fps or 0) * streams / NS_PER_S
    return lanes
