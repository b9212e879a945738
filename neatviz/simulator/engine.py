"""The event loop. A unit is one step of one stream, and it starts its next frame when

1. that frame's inputs have arrived, and the step before it on its processor or link has started that frame;
2. it is not busy, and each reader's queue has room (a result that is still on its way takes no place);
3. a lane is free. The oldest frame gets it first.

Frames keep their order within a stream, so counters stand in for queues: a reader has
`done[producer] - started[reader]` frames waiting. Only a source has a real queue, where frames may be dropped.
A frame enters once the memories' bandwidth has served the frames before it, which limits throughput and never
stretches a frame that is alone.
"""

import math
from collections import deque
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from neatviz.graph.model import RunSettings
from neatviz.graph.units import NS_PER_S
from neatviz.simulator.flows import Flow, memory_time_ns, producers_of

if TYPE_CHECKING:
    from neatviz.planner.route import RouteGraph

# Events at one instant run in this order. Frames fall due last, so that they find the room made just then.
_FINISHED, _FREED, _DELIVERED, _ADMITTED, _DUE = range(5)


@dataclass(slots=True)
class _Resource:
    free_lanes: float
    waiting: list[tuple[int, int, int, "Unit"]] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Stream:
    """One stream's frames through one flow."""

    number: int
    flow: Flow
    frames: int
    memory_ns: int
    units: list["Unit"] = field(default_factory=list)
    sources: list["Unit"] = field(default_factory=list)
    queue: deque[tuple[int, int]] = field(default_factory=deque)  # frame numbers and due times
    entered: list[int] = field(default_factory=list)  # frame numbers
    due_ns: list[int] = field(default_factory=list)
    drops: list[tuple[int, int, int]] = field(default_factory=list)  # frame number, due time and drop time
    offered: int = 0
    sources_behind: int = 0  # those that have yet to start the newest frame
    admitted_at: int | None = None


@dataclass(slots=True, eq=False)
class Unit:
    rank: int
    stream: Stream
    resource: _Resource
    busy_ns: int
    total_ns: int
    every: int
    is_source: bool
    awaits: list["Unit"] = field(default_factory=list)
    readers: list["Unit"] = field(default_factory=list)
    follows: "Unit | None" = None
    wakes_on_start: list["Unit"] = field(default_factory=list)
    wakes_on_result: list["Unit"] = field(default_factory=list)
    starts_ns: list[int] = field(default_factory=list)
    started: int = 0
    done: int = 0
    engaged: bool = False  # waiting for a lane, or busy
    last_result_ns: int = 0


def run_streams(route: "RouteGraph", flows: list[Flow], settings: RunSettings) -> list[Stream]:
    streams = _build(route, flows, settings)
    _Engine(settings).run(streams)
    return streams


def _build(route: "RouteGraph", flows: list[Flow], settings: RunSettings) -> list[Stream]:
    names = dict.fromkeys(step.resource for step in route.steps)
    resources = {name: _Resource(route.platform.lanes(name) or math.inf) for name in names}
    producers, position = producers_of(route), {step.id: index for index, step in enumerate(route.steps)}
    fastest = max(flow.fps or 0 for flow in flows)
    streams = []
    for flow in flows:
        frames = math.ceil(settings.frames * (flow.fps / fastest)) if flow.fps else settings.frames
        memory_ns = round(max(memory_time_ns(route, flow).values(), default=0))
        for number in range(settings.streams):
            stream = Stream(number, flow, frames, memory_ns)
            units: dict[int, Unit] = {}
            last_on: dict[str, Unit] = {}
            for index in flow.steps:
                step, rank = route.steps[index], number * len(route.steps) + index
                times = step.cost.busy_ns, step.cost.total_ns
                unit = Unit(rank, stream, resources[step.resource], *times, step.every, not step.inputs)
                freeing = [units[position[name]] for name in step.after if position[name] in units]
                _connect(unit, [units[producer] for producer in producers[index]], freeing)
                if unit.busy_ns and route.platform.lanes(step.resource):
                    if before := last_on.get(step.resource):
                        unit.follows = before
                        before.wakes_on_start.append(unit)
                    last_on[step.resource] = unit
                units[index] = unit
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


class _Engine:
    def __init__(self, settings: RunSettings) -> None:
        self.depth, self.overflow = settings.queue_depth, settings.overflow
        self.now = 0
        self.events: list[tuple[int, int, int, Unit]] = []
        self.to_check: list[Unit] = []
        self.to_serve: list[_Resource] = []
        self.memory_free_ns = 0

    def run(self, streams: list[Stream]) -> None:
        events, to_check, to_serve = self.events, self.to_check, self.to_serve
        for stream in streams:
            first = stream.sources[0]
            heappush(events, (0, _DUE if stream.flow.fps else _ADMITTED, first.rank, first))
        while events:
            now, kind, _, unit = heappop(events)
            self.now = now
            if kind <= _FREED:
                unit.engaged = False
                unit.resource.free_lanes += 1
                to_serve.append(unit.resource)
                to_check.append(unit)
            if kind in (_FINISHED, _DELIVERED):
                unit.done += 1
                to_check += unit.wakes_on_result
            elif kind == _ADMITTED:
                to_check += unit.stream.sources
            elif kind == _DUE:
                self._offer(unit.stream)
            if not events or events[0][0] != now or (events[0][1] == _DUE) != (kind == _DUE):
                self._settle()

    def _settle(self) -> None:
        """Start all that can start now. Lanes go last and one at a time, so that the oldest frame gets each."""
        to_check, to_serve, depth = self.to_check, self.to_serve, self.depth
        while to_check or to_serve:
            if not to_check:
                resource = to_serve[-1]
                if resource.waiting and resource.free_lanes:
                    resource.free_lanes -= 1
                    self._start(heappop(resource.waiting)[3], runs=True)
                else:
                    to_serve.pop()
                continue
            unit = to_check.pop()
            frame = unit.started
            if unit.engaged or (unit.follows and unit.follows.started <= frame):
                continue
            for earlier in unit.awaits:
                if earlier.done <= frame:
                    break
            else:
                for reader in unit.readers:
                    if unit.done - reader.started >= depth:
                        break
                else:
                    self._queue_for_lane(unit, frame)

    def _queue_for_lane(self, unit: Unit, frame: int) -> None:
        stream = unit.stream
        if frame < len(stream.due_ns):
            due = stream.due_ns[frame]
        elif self._may_enter(stream):
            due = stream.queue[0][1] if stream.queue else self.now
        else:
            return
        runs = frame % unit.every == 0
        if runs and unit.busy_ns:
            unit.engaged = True
            heappush(unit.resource.waiting, (due, frame, unit.rank, unit))
            self.to_serve.append(unit.resource)
        else:
            self._start(unit, runs)

    def _start(self, unit: Unit, runs: bool) -> None:
        now = self.now
        if unit.is_source:
            self._take_frame(unit)
        unit.started += 1
        unit.starts_ns.append(now)
        self.to_check += unit.wakes_on_start
        # A skipped frame must not overtake the result before it.
        result_ns = unit.last_result_ns = now + unit.total_ns if runs else max(now, unit.last_result_ns)
        if unit.engaged and unit.busy_ns == unit.total_ns:
            heappush(self.events, (result_ns, _FINISHED, unit.rank, unit))
            return
        if unit.engaged:
            heappush(self.events, (now + unit.busy_ns, _FREED, unit.rank, unit))
        else:
            self.to_check.append(unit)
        if result_ns > now:
            heappush(self.events, (result_ns, _DELIVERED, unit.rank, unit))
        else:
            unit.done += 1
            self.to_check += unit.wakes_on_result

    def _may_enter(self, stream: Stream) -> bool:
        has_frame = bool(stream.queue) if stream.flow.fps else stream.offered < stream.frames
        if stream.sources_behind or not has_frame:
            return False
        if stream.admitted_at is None:
            stream.admitted_at = max(self.now, self.memory_free_ns)
            self.memory_free_ns = stream.admitted_at + stream.memory_ns
            if stream.admitted_at > self.now:
                heappush(
                    self.events, (stream.admitted_at, _ADMITTED, stream.sources[0].rank, stream.sources[0])
                )
        return stream.admitted_at <= self.now

    def _take_frame(self, source: Unit) -> None:
        stream = source.stream
        is_first = source.started == len(stream.due_ns)
        if is_first:
            number, due = stream.queue.popleft() if stream.flow.fps else (stream.offered, self.now)
            stream.offered += not stream.flow.fps
            stream.entered.append(number)
            stream.due_ns.append(due)
            stream.sources_behind, stream.admitted_at = len(stream.sources), None
        stream.sources_behind -= 1
        if len(stream.sources) > 1 and (is_first or not stream.sources_behind):
            self.to_check += stream.sources

    def _offer(self, stream: Stream) -> None:
        stream.queue.append((stream.offered, self.now))
        if self.overflow != "block" and len(stream.queue) > self.depth:
            dropped = stream.queue.popleft() if self.overflow == "keep_latest" else stream.queue.pop()
            stream.drops.append((*dropped, self.now))
        stream.offered += 1
        if stream.offered < stream.frames and stream.flow.fps:
            due = round(stream.offered * NS_PER_S / stream.flow.fps)
            heappush(self.events, (due, _DUE, stream.sources[0].rank, stream.sources[0]))
        self.to_check += stream.sources
