"""How many streams fit: first by arithmetic on the loads, and then confirmed by short simulations."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from neatviz.graph.limits import MAX_STREAMS
from neatviz.graph.units import NS_PER_S
from neatviz.planner.route import RouteGraph
from neatviz.simulator.flows import find_flows, memory_time_ns
from neatviz.simulator.timeline import Timeline, simulate

_TRIAL_STEPS = 8_000  # a trial's usual size, as streams x frames x steps
_MOST_TRIAL_STEPS = 300_000
_FEWEST_TRIAL_FRAMES = 16
_SLACK = 1e-6  # times are rounded to nanoseconds, which must not turn an exact fit into a miss


@dataclass(frozen=True)
class Demand:
    """What one stream asks of the platform at its own rate."""

    shares: dict[str, float]  # of each resource
    slow_step: str | None  # a step that cannot keep the rate even alone, as it takes one frame at a time

    @property
    def first_to_run_out(self) -> str | None:
        return max(self.shares, key=self.shares.__getitem__) if any(self.shares.values()) else None


def stream_demand(route: RouteGraph) -> Demand | None:
    """None if no source has a rate."""
    paced = [(flow, flow.fps) for flow in find_flows(route) if flow.fps]
    shares: dict[str, float] = {}
    slowest = 1 + _SLACK
    slow_step = None
    for flow, fps in paced:
        for step in (route.steps[index] for index in flow.steps):
            share = step.cost.busy_ns / step.every * fps / NS_PER_S
            lanes = route.platform.lanes(step.resource) or math.inf
            shares[step.resource] = shares.get(step.resource, 0) + share / lanes
            if share > slowest:
                slowest, slow_step = share, step.id
        for memory, time in memory_time_ns(route, flow).items():
            shares[memory] = shares.get(memory, 0) + time * fps / NS_PER_S
    return Demand(shares, slow_step) if paced else None


def keeps_rate(timeline: Timeline) -> bool:
    """No drops, and no backlog that grows. Queues can limit the rate even where no resource is full."""
    for trace in timeline.traces:
        if len(trace.drops):
            return False
        latencies, third = trace.finish_ns - trace.due_ns, len(trace.frames) // 3
        if trace.flow.fps and third:
            middle, last, period_ns = latencies[third:-third], latencies[-third:], NS_PER_S / trace.flow.fps
            creeps = last.min() > middle.max() and latencies[-1] - latencies[0] > period_ns
            # With `every`, latency is a sawtooth, and a backlog lifts both its peaks and its troughs.
            if creeps or min(last.min() - middle.min(), last.max() - middle.max()) > period_ns / 2:
                return False
    return True


def trial(route: RouteGraph, streams: int) -> Timeline | None:
    """A run just long enough to show the steady state, or None if even that would be too large."""
    each_frame = streams * len(route.steps)
    cycle = max(step.every for step in route.steps)
    frames = max(_FEWEST_TRIAL_FRAMES, min(4 * cycle, 400), min(200, _TRIAL_STEPS // each_frame))
    if streams > MAX_STREAMS or each_frame * frames > _MOST_TRIAL_STEPS:
        return None
    return simulate(route, streams=streams, frames=frames)


def most_streams(route: RouteGraph, headroom: float = 0, max_latency_ms: float | None = None) -> int | None:
    """None if there is no rate, or nothing ever runs out."""
    demand = stream_demand(route)
    if demand is None:
        return None
    if demand.slow_step or route.latency_ms > (max_latency_ms or math.inf):
        return 0
    if not (heaviest := max(demand.shares.values())):
        return None

    def holds(streams: int) -> bool:
        timeline = trial(route, streams)
        if timeline is None:  # frames that fall due together queue for the busiest resource
            queueing_ms = (streams - 1) * 1000 / (route.throughput_fps or math.inf)
            return route.latency_ms + queueing_ms <= (max_latency_ms or math.inf)
        return keeps_rate(timeline) and timeline.latency_ms["max"] <= (max_latency_ms or math.inf)

    return _largest(math.floor((1 - headroom) * (1 + _SLACK) / heaviest), holds)


def _largest(most: int, holds: Callable[[int], bool]) -> int:
    """The largest count up to `most` that holds. It is usually `most` itself."""
    if most == 0 or holds(most):
        return most
    low, high = 0, most
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
