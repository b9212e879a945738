"""One run of the event loop, as arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from neatviz.graph.graph import RunSettings
from neatviz.graph.rate import runs_on
from neatviz.kernels.arrays import Array
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocations import Allocation
from neatviz.simulator.allocator import Allocator
from neatviz.simulator.engine import Engine
from neatviz.simulator.flows import Flow
from neatviz.simulator.units import Stream, build_streams


@dataclass(frozen=True, eq=False)
class StreamTrace:
    """One stream through one flow. The matrices have a row for each of its steps and a column for each frame."""

    stream: int
    flow: Flow
    frames: Array  # the numbers of the frames that entered
    due_ns: Array
    ran: Array  # false where `every` skipped the step
    start_ns: Array
    end_ns: Array  # when the result arrived
    drops: Array  # a row for each dropped frame: its number, due time and drop time
    spills: Sequence[tuple[int, Allocation, str]]  # a frame's column, its buffer, and where that went

    @cached_property
    def finish_ns(self) -> Array:
        return np.asarray(self.end_ns.max(axis=0))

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
        return any(len(trace.drops) for trace in self.traces)


def frame_counts(flows: Sequence[Flow], frames: int) -> dict[Flow, int]:
    """`frames` for the fastest flow, and for the others as many as fall due in the same time."""
    fastest = max(flow.fps or 0 for flow in flows)
    return {flow: math.ceil(frames * (flow.fps / fastest)) if flow.fps else frames for flow in flows}


def fits_the_clock(route: RouteGraph, frames_in_all: int) -> bool:
    """Whether so many frames, one after another, end within what 64-bit nanoseconds can count."""
    longest_ns = sum(step.cost.total_ns + sum(step.traffic_ns.values()) for step in route.steps)
    return longest_ns * frames_in_all < 2**62


def run_frames(
    route: RouteGraph, settings: RunSettings, frames: Mapping[Flow, int], unpaced_until_ns: float = math.inf
) -> Run:
    """Send so many frames of each stream through each flow."""
    allocator = Allocator(route, list(frames), settings.streams * max(frames.values()))
    streams = build_streams(route, frames, settings.streams, allocator)
    Engine(route, settings, allocator, unpaced_until_ns).run(streams)
    waits = allocator.waited_for.most_common(1)
    return Run(tuple(map(_trace, streams)), waits[0][0] if waits else None)


def _trace(stream: Stream) -> StreamTrace:
    start_ns = np.array([unit.starts_ns for unit in stream.units], np.int64)
    numbers = np.arange(len(stream.entered))
    patterns = {every: runs_on(every, numbers) for every in {unit.every for unit in stream.units}}
    ran = np.array([patterns[unit.every] for unit in stream.units])
    end_ns = np.maximum.accumulate(
        start_ns + ran * np.array([[unit.total_ns] for unit in stream.units]), axis=1
    )
    drops = np.array(stream.drops, np.int64).reshape(-1, 3)
    frames, due_ns = np.array(stream.entered), np.array(stream.due_ns, np.int64)
    spills = [(column, *spill) for column, own in enumerate(stream.memory) for spill in own.spilled.items()]
    return StreamTrace(stream.number, stream.flow, frames, due_ns, ran, start_ns, end_ns, drops, spills)
