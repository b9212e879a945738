"""What each output stage gets: its rate, its latency, and the frames that never reach it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.kernels.arrays import Array
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.traces import StreamTrace


@dataclass(frozen=True)
class OutputReport:
    fps: float | None  # over all streams, in the steady state; None if nothing limits it
    latency_ms: Mapping[str, float]  # from when a frame was due
    dropped: int  # at the source or by a queue. Frames that a gate or `every` leaves out are not dropped
    received: int

    @property
    def dropped_share(self) -> float:
        return self.dropped / (self.dropped + self.received) if self.dropped else 0

    def to_dict(self) -> dict[str, Any]:
        return {"fps": self.fps, "latency_ms": dict(self.latency_ms), "dropped": self.dropped}


def latency_summary(latencies_ms: Array) -> dict[str, float]:
    """Empty where no frame came out."""
    if not len(latencies_ms):
        return {}
    p50, p99 = np.percentile(latencies_ms, [50, 99])
    numbers = {"mean": latencies_ms.mean(), "p50": p50, "p99": p99, "max": latencies_ms.max()}
    return {name: float(number) for name, number in numbers.items()}


def _rows(traces: Sequence[StreamTrace], position: int) -> list[tuple[StreamTrace, int]]:
    """Each trace that has the step, and the step's row in it."""
    return [(trace, row) for trace in traces if (row := trace.flow.row_of(position)) is not None]


def report_outputs(
    route: RouteGraph, traces: Sequence[StreamTrace], step_fps: Mapping[int, float]
) -> dict[str, OutputReport]:
    reports = {}
    for position, step in enumerate(route.steps):
        if step.role != "output":
            continue
        rows = _rows(traces, position)
        waits = [(trace.end_ns[row] - trace.due_ns)[trace.ran[row]] for trace, row in rows]
        reports[step.id] = OutputReport(
            step_fps[position] if np.isfinite(step_fps[position]) else None,
            latency_summary(np.concatenate([np.zeros(0), *waits]) / NS_PER_MS),
            sum(len(trace.drops) + int(trace.lost[row].sum()) for trace, row in rows),
            sum(map(len, waits)),
        )
    return reports


def passed_fps(traces: Sequence[StreamTrace], position: int) -> float | None:
    """How often a step behind a `latest` queue runs, over all streams. None if it loses no frame to the queue."""
    rows = _rows(traces, position)
    if not any(trace.lost[row].any() for trace, row in rows):
        return None
    return sum(steady_fps(trace.start_ns[row][trace.ran[row]], trace) for trace, row in rows)


def steady_fps(times_ns: Array, trace: StreamTrace) -> float:
    """The rate of these events in the middle of a run: after a branch has filled, and while frames still arrive."""
    last_due_ns = trace.due_ns[-1]
    middle = times_ns[(times_ns >= last_due_ns / 4) & (times_ns <= last_due_ns)]
    middle = middle if len(middle) > 1 else times_ns
    span_ns = int(np.ptp(middle)) if len(middle) else 0
    return (len(middle) - 1) * NS_PER_S / span_ns if span_ns else 0
