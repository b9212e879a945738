"""One run of the event loop, as arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neatviz.base.collector import collector_paused
from neatviz.graph.graph import RunSettings
from neatviz.graph.rate import runs_on
from neatviz.kernels.arrays import Array
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocations import Allocation
from neatviz.simulator.allocator import Allocator
from neatviz.simulator.engine import Engine
from neatviz.simulator.flows import Flow
from neatviz.simulator.units import Stream, Unit, build_streams


@dataclass(frozen=True, eq=False)
class StreamTrace:
    """One stream through one flow. The matrices have a row for each of its steps and a column for each frame."""

    stream: int
    flow: Flow
    frames: Array  # the numbers of the frames that entered
    due_ns: Array
    ran: Array  # false where `every`, a gate or a queue made the step skip the frame
    lost: Array  # true where a `latest` queue before the step dropped the frame
    busy_ns: Array
    start_ns: Array
    end_ns: Array  # when the result arrived
    drops: Array  # a row for each dropped frame: its number, due time and drop time
    came_out: Array  # for each frame: false if queues dropped it from every branch
    spills: Sequence[tuple[int, Allocation, str]]  # a frame's column, its buffer, and where that went

    @cached_property
    def finish_ns(self) -> Array:
        """A skipped frame waits its turn at a step, but in a branch that never had it, that wait is not its own."""
        return np.asarray(np.where(self.ran | self._keeps_rate[:, None], self.end_ns, 0).max(axis=0))

    @cached_property
    def _keeps_rate(self) -> Array:
        return np.array([index not in self.flow.behind for index in self.flow.steps])

    @property
    def paced_finish_ns(self) -> Array:
        """Of the steps that must keep the rate."""
        return np.asarray(self.end_ns[self._keeps_rate].max(axis=0)) if self.flow.behind else self.finish_ns

    @property
    def latency_ns(self) -> Array:
        return np.asarray(self.finish_ns - self.due_ns)


@dataclass(frozen=True)
class Run:
    traces: tuple[StreamTrace, ...]
    waited_for: str | None  # the memory in which steps most often found no room

    @property
    def worst_latency_ns(self) -> int:
        return max(int(trace.latency_ns.max()) for trace in self.traces)

    @property
    def has_drops(self) -> bool:
        """At a source."""
        return any(len(trace.drops) for trace in self.traces)

    @property
    def has_lost_frames(self) -> bool:
        return any(trace.lost.any() for trace in self.traces if trace.flow.behind)


def frame_counts(flows: Sequence[Flow], frames: int) -> dict[Flow, int]:
    """`frames` for the fastest flow, and for the others as many as fall due in the same time."""
    fastest = max(flow.fps or 0 for flow in flows)
    return {flow: math.ceil(frames * (flow.fps / fastest)) if flow.fps else frames for flow in flows}


def fits_the_clock(route: RouteGraph, frames_in_all: int) -> bool:
    """Whether so many frames, one after another, end within what 64-bit nanoseconds can count."""
    longest_ns = sum(step.cost.total_ns + sum(step.traffic_ns.values()) for step in route.steps)
    return longest_ns * frames_in_all < 2**62


@collector_paused()
def run_frames(
    route: RouteGraph, settings: RunSettings, frames: Mapping[Flow, int], unpaced_until_ns: float = math.inf
) -> Run:
    """Send so many frames of each stream through each flow."""
    allocator = Allocator(route, list(frames), settings, max(frames.values()))
    streams = build_streams(route, frames, settings, allocator)
    Engine(route, settings, allocator, unpaced_until_ns).run(streams)
    waits = allocator.waited_for.most_common(1)
    return Run(tuple(map(_trace, streams)), waits[0][0] if waits else None)


def _trace(stream: Stream) -> StreamTrace:
    units, numbers = stream.units, np.arange(len(stream.entered))
    start_ns = np.array([unit.starts_ns for unit in units], np.int64)
    patterns = {every: runs_on(every, numbers) for every in {unit.every for unit in units}}
    ran = np.array([patterns[unit.every] for unit in units])
    lost, came_out = np.zeros_like(ran), np.ones(len(numbers), bool)
    if stream.flow.behind:
        ran, lost = (np.array(rows) for rows in zip(*(_fates(unit, numbers) for unit in units), strict=True))
        came_out[:] = ~lost[[not unit.wakes_on_result for unit in units]].all(axis=0)
    busy_ns = np.array([[unit.busy_ns] for unit in units]) * ran
    total_ns = np.array([[unit.total_ns] for unit in units]) * ran
    for row, unit in enumerate(units):
        if unit.runs_ns:
            busy_ns[row], total_ns[row] = ran[row] * np.array(unit.runs_ns).T
    return StreamTrace(
        stream.number,
        stream.flow,
        np.array(stream.entered),
        np.array(stream.due_ns, np.int64),
        ran,
        lost,
        busy_ns,
        start_ns,
        np.maximum.accumulate(start_ns + total_ns, axis=1),
        np.array(stream.drops, np.int64).reshape(-1, 3),
        came_out,
        [(column, *spill) for column, own in enumerate(stream.memory) for spill in own.spilled.items()],
    )


def _fates(unit: Unit, numbers: Array) -> tuple[Array, Array]:
    """Whether it ran on each frame, and whether a queue dropped the frame before that."""
    valves = [*(unit.passage.valves if unit.passage else ()), *filter(None, [unit.valve])]
    passes, lost = np.ones(len(numbers), bool), np.zeros(len(numbers), bool)
    for valve in valves:
        passes[list(valve.kept_out)], lost[valve.dropped] = False, True
    if unit.valve:
        return passes, lost
    return passes & runs_on(unit.every, passes.cumsum() - 1), lost
