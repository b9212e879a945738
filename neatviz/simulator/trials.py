"""Whether so many streams keep their rate, and their worst latency, found by simulating until that is plain.

A trial picks its own length, so no answer depends on `run.frames`. It starts at the worst moment, when every
stream's first frame is due and no step skips it. It has settled once its second half is no worse than its first.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from neatviz.base.limits import MAX_STREAMS
from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.graph.graph import RunSettings
from neatviz.kernels.arrays import Array
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.counts import varying_rate
from neatviz.simulator.flows import Flow
from neatviz.simulator.traces import Run, StreamTrace, fits_the_clock, frame_counts, run_frames

# A run's size is streams x frames x steps.
_FIRST_SIZE = 3_000
_USUAL_SIZE = 30_000  # passed only for long cycles of `every`, or many streams
_LARGEST_SIZE = 300_000
_QUICK_SIZE = 4_000  # some 30 ms
_FEWEST_FRAMES = 12
SLACK = 1e-6  # times are rounded to nanoseconds, which must not turn an exact fit into a miss
_most_size: ContextVar[float] = ContextVar("most_size", default=math.inf)


class LongTrialError(Exception):
    """Within `quick_trials_only`, an answer needs a longer run."""


@contextmanager
def quick_trials_only() -> Iterator[None]:
    """For a caller that has something to draw first, and can ask again afterwards."""
    token = _most_size.set(_QUICK_SIZE)
    try:
        yield
    finally:
        _most_size.reset(token)


@dataclass(frozen=True)
class Trial:
    run: Run
    keeps_rate: bool  # no drops, and no backlog that grows
    settled: bool  # false if the worst latency may be higher yet

    @property
    def worst_latency_ms(self) -> float:
        return self.run.worst_latency_ns / NS_PER_MS


def run_lengths(route: RouteGraph, flows: Sequence[Flow], streams: int) -> list[int]:
    """Ever longer runs, in frames of the fastest flow. None where even the shortest would be too large."""
    each_frame = streams * len(route.steps)
    most = _LARGEST_SIZE // each_frame
    if streams > MAX_STREAMS or most < _FEWEST_FRAMES or not fits_the_clock(route, most * streams):
        return []
    longest_skip = max(math.ceil(step.every) for step in route.steps)
    cycle = next((c for c in (_cycle(flows), longest_skip) if 2 * c <= most), most // 2)
    wanted = max(_FEWEST_FRAMES, min(100, _FIRST_SIZE // each_frame))
    lengths = [2 * cycle * math.ceil(wanted / (2 * cycle))]
    while 4 * lengths[-1] <= min(most, max(4 * lengths[0], _USUAL_SIZE // each_frame)):
        lengths.append(4 * lengths[-1])
    return lengths + [2 * lengths[0]] * (len(lengths) == 1 and 2 * lengths[0] <= most)


def _cycle(flows: Sequence[Flow]) -> int:
    """The frames of the fastest flow after which every flow is back at the start of its own cycle."""
    fastest = max(flow.fps or 0 for flow in flows)
    ratios = (Fraction(fastest / flow.fps).limit_denominator(1000) if flow.fps else 1 for flow in flows)
    return math.lcm(*((flow.cycle * ratio).numerator for flow, ratio in zip(flows, ratios, strict=True)))


def run_for(route: RouteGraph, flows: Sequence[Flow], settings: RunSettings, frames: int) -> Run:
    """Unpaced sources go on for as long as the paced ones do, as far as the run's size allows."""
    counts, fastest = frame_counts(flows, frames), max(flow.fps or 0 for flow in flows)
    for flow in (flow for flow in flows if fastest and not flow.fps):
        counts[flow] = max(frames, _USUAL_SIZE // (settings.streams * len(flow.steps)))
    if settings.streams * sum(count * len(flow.steps) for flow, count in counts.items()) > _most_size.get():
        raise LongTrialError
    return run_frames(route, settings, counts, frames * NS_PER_S / fastest if fastest else math.inf)


def try_streams(route: RouteGraph, flows: Sequence[Flow], settings: RunSettings) -> Trial | None:
    """None if it is too large to simulate."""
    lengths = run_lengths(route, flows, settings.streams)
    if not lengths:
        return None
    varies = any(varying_rate(route, step) for step in route.steps)
    if len(flows) == 1 and not varies and (fps := flows[0].fps) and (cycle := flows[0].cycle) < lengths[0]:
        run = run_for(route, flows, settings, cycle)
        is_idle_again = max(trace.finish_ns.max() for trace in run.traces) <= cycle * NS_PER_S / fps
        if is_idle_again and not run.has_drops and not run.has_lost_frames:
            # So every later cycle is a copy of this one.
            return Trial(run, keeps_rate=True, settled=True)
    # Chance, and the rate of a branch that drops frames, show only in a long run.
    for frames in lengths[-1:] if varies or any(flow.behind for flow in flows) else lengths:
        run = run_for(route, flows, settings, frames)
        if run.has_drops:
            return Trial(run, keeps_rate=False, settled=False)
        # Beside a paced source, an unpaced one's latency matters only where there is a limit.
        paced = [trace for trace in run.traces if trace.flow.fps and settings.max_latency_ms is None]
        if all(map(_has_settled, paced or run.traces)):
            return Trial(run, keeps_rate=True, settled=True)
    return Trial(run, keeps_rate=not any(map(_falls_behind, run.traces)), settled=False)


def _paced_latency_ns(trace: StreamTrace) -> Array:
    """A branch that drops frames builds up no backlog, and is left out."""
    return np.asarray(trace.paced_finish_ns - trace.due_ns)


def _growth_ns(trace: StreamTrace) -> int:
    """How much worse the worst frame of the second half is than that of the first."""
    latency_ns, half = _paced_latency_ns(trace), len(trace.frames) // 2
    return int(latency_ns[half:].max() - latency_ns[:half].max()) if half else 0


def _has_settled(trace: StreamTrace) -> bool:
    # A slow flow beside a fast one, which the loads' sums have to answer for.
    if len(trace.frames) < _FEWEST_FRAMES:
        return True
    span_ns = int(trace.finish_ns[-1])
    # The last frames have no others behind them, so they must be a small part of the run.
    return bool(_growth_ns(trace) <= 2 + SLACK * span_ns and 4 * trace.latency_ns.max() <= span_ns)


def _falls_behind(trace: StreamTrace) -> bool:
    """After the longest run, growth that is more than the jitter of a pattern too long to repeat within it."""
    if not trace.flow.fps or len(trace.frames) < _FEWEST_FRAMES:
        return False
    period_ns, latency_ns, half = NS_PER_S / trace.flow.fps, _paced_latency_ns(trace), len(trace.frames) // 2
    jitter_ns = period_ns * min(0.5, 0.005 * half)
    # A backlog lifts the best frames too, where one unlucky meeting of frames lifts only the worst.
    lifted_ns = latency_ns[-half // 2 :].min() - latency_ns[half // 2 : half].min()
    return bool(min(_growth_ns(trace), lifted_ns) > jitter_ns)
