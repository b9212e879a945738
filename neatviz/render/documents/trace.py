"""A Timeline in Chrome's Trace Event format, which Perfetto opens.

Slices on one lane never overlap, so each lane of a processor or link is a thread of its own, and holds only
busy time. Waits and frames overlap freely, so they are asynchronous events.
"""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

from neatviz.render.canvas.text import printable
from neatviz.render.diagram.content import route_title, step_title
from neatviz.route.describe import provenance
from neatviz.simulator.flows import producers_of
from neatviz.simulator.history import StepRun, dropped_frames, memory_levels, queue_levels, spans
from neatviz.simulator.timeline import Timeline

MAX_TRACED_RUNS = 50_000
_CHIP, _FRAMES, _LEVELS = 1, 2, 3  # process ids

Event = dict[str, Any]
Lane = tuple[str, int]


def trace_text(timeline: Timeline) -> str:
    """A long run is cut to its first frames, and the metadata says how many."""
    route, settings = timeline.route, timeline.settings
    frames = max(1, min(settings.frames, MAX_TRACED_RUNS // (settings.streams * len(route.steps))))
    runs = spans(timeline, frames)
    order = [*route.platform.processors, *(link.name for link in route.platform.links)]
    lanes = sorted(
        {_lane(run) for run in runs}, key=lambda lane: (order.index(lane[0]), lane[1] < 0, lane[1])
    )
    threads, ids = {lane: tid for tid, lane in enumerate(lanes, 1)}, count(1)
    events = [
        *_names(route.platform.name, threads),
        *_slices(timeline, runs, threads, ids),
        *_arrows(timeline, runs, threads, ids),
        *_frames(timeline, frames, ids),
        *_levels(timeline, max((run.end_ns for run in runs), default=0)),
    ]
    metadata = {
        "neatviz": 1,
        "title": route_title(route),
        "times": provenance(route),
        "frames_traced": frames,
        "frames_simulated": settings.frames,
    }
    rows = ",\n".join(json.dumps(event, separators=(",", ":")) for event in events)
    return f'{{"metadata":{json.dumps(metadata)},\n"traceEvents":[\n{rows}\n]}}\n'


def _us(nanoseconds: int) -> float:
    """Perfetto multiplies by 1,000, and some versions truncate: 1.001 would give 1,000 ns, the next float 1,001."""
    microseconds = nanoseconds / 1000
    return math.nextafter(microseconds, math.inf) if microseconds * 1000 < nanoseconds else microseconds


def _lane(run: StepRun) -> Lane:
    """A step that is never busy holds no lane, and could fall inside another's slice."""
    return run.step.resource, run.lane if run.busy_ns else -1


def _names(platform: str, threads: dict[Lane, int]) -> Iterator[Event]:
    def described(kind: str, pid: int, tid: int, name: str, index: int) -> Iterator[Event]:
        where = {"ph": "M", "pid": pid, "tid": tid}
        yield {**where, "name": f"{kind}_name", "args": {"name": printable(name)}}
        yield {**where, "name": f"{kind}_sort_index", "args": {"sort_index": index}}

    for pid, name in ((_CHIP, platform or "Platform"), (_FRAMES, "Frames"), (_LEVELS, "Queues and memory")):
        yield from described("process", pid, 1, name, pid)
    yield from described("thread", _FRAMES, 1, "Drops", 1)
    for (resource, lane), tid in threads.items():
        numbered = f" lane {lane + 1}" if (resource, 1) in threads else ""
        yield from described(
            "thread", _CHIP, tid, resource + (" instant steps" if lane < 0 else numbered), tid
        )


def _slices(
    timeline: Timeline, runs: Sequence[StepRun], threads: dict[Lane, int], ids: Iterator[int]
) -> Iterator[Event]:
    titles = {step.id: printable(step_title(timeline.route, step)) for step in timeline.route.steps}
    for run in runs:
        step = run.step
        args = {"step": step.id, "op": step.op, "stream": run.stream + 1, "frame": run.frame}
        yield {
            "ph": "X",
            "name": titles[step.id],
            "cat": "transfer" if step.is_transfer else "compute",
            "pid": _CHIP,
            "tid": threads[_lane(run)],
            "ts": _us(run.start_ns),
            "dur": _us(run.busy_ns),
            "args": args | {"queued_us": _us(run.start_ns - run.ready_ns)},
        }
        if run.end_ns > run.busy_until_ns:
            wait = {"name": printable(step.cost.wait_label), "cat": "wait", "pid": _CHIP, "id": next(ids)}
            yield {"ph": "b", **wait, "ts": _us(run.busy_until_ns), "args": args}
            yield {"ph": "e", **wait, "ts": _us(run.end_ns)}


def _arrows(
    timeline: Timeline, runs: Sequence[StepRun], threads: dict[Lane, int], ids: Iterator[int]
) -> Iterator[Event]:
    """An arrow must start and end inside a slice, so it passes over steps that are never busy."""
    steps, feeding = timeline.route.steps, dict[str, dict[str, None]]()
    for step, producers in zip(steps, producers_of(timeline.route), strict=True):
        feeding[step.id] = {
            name: None
            for producer in (steps[index] for index in producers)
            for name in ([producer.id] if producer.cost.busy_ns else feeding[producer.id])
        }
    busy = {(run.step.id, run.stream, run.frame): run for run in runs if run.busy_ns}
    for run in busy.values():
        for source in filter(
            None, (busy.get((name, run.stream, run.frame)) for name in feeding[run.step.id])
        ):
            flow = {"name": "data", "cat": "flow", "pid": _CHIP, "id": next(ids)}
            yield {"ph": "s", **flow, "tid": threads[_lane(source)], "ts": _us(source.start_ns)}
            yield {"ph": "f", **flow, "tid": threads[_lane(run)], "ts": _us(run.start_ns), "bp": "e"}


def _frames(timeline: Timeline, frames: int, ids: Iterator[int]) -> Iterator[Event]:
    for trace in timeline.traces:
        wanted, name = trace.frames < frames, f"stream {trace.stream + 1}"
        columns = (part[wanted].tolist() for part in (trace.frames, trace.due_ns, trace.finish_ns))
        for frame, due_ns, finish_ns in zip(*columns, strict=True):
            flight = {"name": name, "cat": "frame", "pid": _FRAMES, "id": next(ids)}
            yield {"ph": "b", **flight, "ts": _us(due_ns), "args": {"frame": frame}}
            yield {"ph": "e", **flight, "ts": _us(finish_ns)}
        drops = dropped_frames(trace)
        for frame, time_ns in drops[drops[:, 0] < frames].tolist():
            where = {"pid": _FRAMES, "tid": 1, "ts": _us(time_ns), "s": "t"}
            yield {"ph": "i", "name": "drop", **where, "args": {"stream": trace.stream + 1, "frame": frame}}


def _levels(timeline: Timeline, end_ns: int) -> Iterator[Event]:
    for series, levels in (("frames waiting", queue_levels(timeline)), ("bytes", memory_levels(timeline))):
        for name, level in levels.items():
            wanted = level.times_ns <= (end_ns if level.peak else -1)
            counter = {"ph": "C", "name": printable(f"{name} ({series})"), "pid": _LEVELS}
            for time_ns, value in zip(
                level.times_ns[wanted].tolist(), level.values[wanted].tolist(), strict=True
            ):
                yield {**counter, "ts": _us(time_ns), "args": {series: value}}
