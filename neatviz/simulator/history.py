"""A Timeline in detail, for charts and traces: each run of each step, and queue and memory use over time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.route.lanes import Lanes
from neatviz.route.route_graph import Step
from neatviz.simulator.allocations import find_allocations
from neatviz.simulator.flows import producers_of
from neatviz.simulator.timeline import Timeline
from neatviz.simulator.traces import StreamTrace


@dataclass(frozen=True)
class StepRun:
    """One step on one frame: it queued from `ready_ns`, held its lane from `start_ns`, and then waited."""

    step: Step
    stream: int
    frame: int
    lane: int
    ready_ns: int
    start_ns: int
    busy_ns: int  # the step's own, unless counts or batches vary
    end_ns: int

    @property
    def busy_until_ns(self) -> int:
        return self.start_ns + self.busy_ns


@dataclass(frozen=True, eq=False)
class Level:
    """A step function: `values[i]` holds from `times_ns[i]` until the next time."""

    times_ns: Array
    values: Array

    @property
    def peak(self) -> int:
        return int(self.values.max(initial=0))


def _ready_ns(trace: StreamTrace, producers: list[list[int]]) -> Array:
    rows = {index: row for row, index in enumerate(trace.flow.steps)}
    inputs = ([rows[producer] for producer in producers[index]] for index in trace.flow.steps)
    return np.array([trace.end_ns[own].max(axis=0) if own else trace.due_ns for own in inputs])


def spans(timeline: Timeline, frames: int | None = None) -> list[StepRun]:
    """Every run of a step, by start, for the frames of each stream numbered below `frames`."""
    steps, producers = timeline.route.steps, producers_of(timeline.route)
    runs = []
    for trace in timeline.traces:
        wanted = trace.ran if frames is None else trace.ran & (trace.frames < frames)
        rows, columns = np.nonzero(wanted)
        parts = (trace.start_ns[wanted], trace.frames[columns], np.array(trace.flow.steps)[rows])
        ready = _ready_ns(trace, producers)[wanted]
        times = (ready, trace.busy_ns[wanted], trace.end_ns[wanted])
        runs += [
            (*run, trace.stream) for run in zip(*(part.tolist() for part in (*parts, *times)), strict=True)
        ]
    lanes = Lanes[int]()
    result = []
    for start_ns, frame, index, ready_ns, busy_ns, end_ns, stream in sorted(runs):
        step = steps[index]
        lane = lanes.take(step.resource, start_ns, busy_ns, index) if busy_ns else 0
        result.append(StepRun(step, stream, frame, lane, ready_ns, start_ns, busy_ns, end_ns))
    return result


def _queue_drops(trace: StreamTrace) -> Iterator[tuple[int, Array, Array]]:
    """For each `latest` queue: its position, which frames it dropped itself, and when each frame left it."""
    rows = {index: row for row, index in enumerate(trace.flow.steps)}
    for index, queues in trace.flow.behind.items():
        if index in queues:
            lost_earlier = trace.lost[[rows[other] for other in queues - {index}]].any(axis=0)
            yield index, trace.lost[rows[index]] & ~lost_earlier, trace.start_ns[rows[index]]


def drops_by_step(trace: StreamTrace) -> dict[int, Array]:
    """For the first source and each `latest` queue, by position: a row of number and time for each frame dropped."""
    by_queue = {
        index: np.column_stack([trace.frames, left_ns])[dropped]
        for index, dropped, left_ns in _queue_drops(trace)
    }
    return {trace.flow.steps[0]: trace.drops[:, ::2], **by_queue}


def dropped_frames(trace: StreamTrace) -> Array:
    """Those rows, of all steps together."""
    return np.concatenate(list(drops_by_step(trace).values()))


def lost_ns(trace: StreamTrace) -> Array:
    """For each frame that no branch delivered, when the last of them dropped it."""
    by_queue = [left_ns * dropped for _, dropped, left_ns in _queue_drops(trace)]
    last_ns = np.max([np.zeros_like(trace.due_ns), *by_queue], axis=0)
    return np.concatenate([trace.drops[:, 2], last_ns[~trace.came_out]])


def _level(stays: Iterable[tuple[Array, Array, int]]) -> Level:
    """Add up stays, each given as arrival times, departure times and a weight."""
    parts = [
        (times, np.full(len(times), sign * weight))
        for a, b, weight in stays
        for times, sign in ((a, 1), (b, -1))
    ]
    times, positions = np.unique(np.concatenate([times for times, _ in parts]), return_inverse=True)
    changes = np.zeros(len(times), np.int64)
    np.add.at(changes, positions, np.concatenate([change for _, change in parts]))
    return Level(times, np.cumsum(changes))


def queue_stays(timeline: Timeline) -> dict[str, list[tuple[Array, Array]]]:
    """When frames began to wait for each step, and when they stopped."""
    stays: dict[str, list[tuple[Array, Array]]] = {}
    producers = producers_of(timeline.route)
    for trace in timeline.traces:
        rows = trace.flow.steps, _ready_ns(trace, producers), trace.start_ns, trace.ran, trace.lost
        for index, ready, start, ran, lost in zip(*rows, strict=True):
            own = stays.setdefault(timeline.route.steps[index].id, [])
            own.append((ready[ran], start[ran]))
            if timeline.route.steps[index].queueing:  # a frame that it dropped waited too
                own.append((ready[lost], start[lost]))
            if not producers[index]:
                own.append((trace.drops[:, 1], trace.drops[:, 2]))
    return stays


def queue_levels(timeline: Timeline) -> dict[str, Level]:
    """Frames waiting for each step, over all streams. Under `block` a source's backlog has no bound."""
    return {name: _level((*stay, 1) for stay in own) for name, own in queue_stays(timeline).items()}


def memory_levels(timeline: Timeline) -> dict[str, Level]:
    """Bytes of live buffers in each memory, over all frames in flight. Weights are not counted."""
    allocations = find_allocations(timeline.route)
    stays: dict[str, list[tuple[Array, Array, int]]] = {}
    for trace in timeline.traces:
        rows = {index: row for row, index in enumerate(trace.flow.steps)}
        used_until_ns = trace.end_ns * trace.ran
        spills: dict[str, dict[str, list[int]]] = {}
        for column, allocation, target in trace.spills:
            spills.setdefault(allocation.buffer.id, {}).setdefault(target, []).append(column)
        for allocation in (each for each in allocations if each.writer in rows):
            users, buffer = [rows[user] for user in allocation.users], allocation.buffer
            born_ns, dead_ns = trace.start_ns[users[0]], used_until_ns[users].max(axis=0)
            at_home = trace.ran[users[0]].copy()
            for target, columns in spills.get(buffer.id, {}).items():
                at_home[columns] = False
                stays.setdefault(target, []).append((born_ns[columns], dead_ns[columns], buffer.size_bytes))
            stays.setdefault(buffer.memory, []).append(
                (born_ns[at_home], dead_ns[at_home], buffer.size_bytes)
            )
    return {memory: _level(own) for memory, own in stays.items()}
