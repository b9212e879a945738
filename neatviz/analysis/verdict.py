"""One line: whether the streams fit, how many would, and what runs out first."""

import math
from dataclasses import dataclass, replace

from neatviz.graph.units import counted, format_bytes, format_ms, format_number
from neatviz.planner.describing import resource_name
from neatviz.planner.route import RouteGraph
from neatviz.simulator.capacity import Demand, keeps_rate, most_streams, stream_demand, trial
from neatviz.simulator.flows import find_flows
from neatviz.simulator.history import memory_levels
from neatviz.simulator.timeline import Timeline


@dataclass(frozen=True)
class Verdict:
    fits: bool | None  # None where there is neither a rate nor a latency limit to meet, or a model is untimed
    line: str
    most_streams: int | None  # that keep the rate, the headroom and the latency limit
    limited_by: str | None
    worst_latency_ms: float


def judge(route: RouteGraph, timeline: Timeline | None = None) -> Verdict:
    """By the graph's `run` settings. Without a timeline it makes a short trial run of its own."""
    verdict = _as_planned(route, timeline)
    if not route.untimed or verdict.fits is False:
        return verdict
    line = f"Cannot tell yet: the work of '{route.untimed[0]}' is unknown. Give it a 'preset', 'gmacs' or 'time_ms'."
    return replace(verdict, fits=None, line=line, most_streams=None)


def _as_planned(route: RouteGraph, timeline: Timeline | None) -> Verdict:
    run, demand = route.graph.run, stream_demand(route)
    if demand is None:
        return _without_rate(route)
    timeline = timeline or trial(route, run.streams)
    latency_ms = timeline.latency_ms["max"] if timeline else route.latency_ms
    rate_alone = not run.headroom and not run.max_latency_ms
    most = (
        timeline.max_streams
        if timeline and rate_alone
        else most_streams(route, run.headroom, run.max_latency_ms)
    )
    rates = " and ".join(format_number(flow.fps) for flow in find_flows(route) if flow.fps)
    asked = f"{counted(run.streams, 'stream')} at {rates} fps"
    limiter = route.step[demand.slow_step].resource if demand.slow_step else demand.first_to_run_out
    if miss := _miss(route, demand, timeline, latency_ms, most):
        most = min(run.streams - 1, most if most is not None else 0)
        room = f"Room for {most:,}." if most else "Not even one fits." if run.streams > 1 else ""
        return Verdict(False, f"Does not fit: {asked}. {miss} {room}".strip(), most, limiter, latency_ms)
    room = "Nothing runs out."
    if most is not None:
        most = max(most, run.streams)
        cause = f"{resource_name(route, limiter)} runs out first"
        if run.max_latency_ms and (most + 1) * max(demand.shares.values()) <= 1 - run.headroom:
            cause = f"the {format_ms(run.max_latency_ms)} limit is reached first, queueing for {limiter}"
        spare = f" with {run.headroom:.0%} to spare" if run.headroom else ""
        room = f"Room for {most:,}{spare}; {cause}."
    return Verdict(True, f"Fits: {asked}, {format_ms(latency_ms)} a frame. {room}", most, limiter, latency_ms)


def _miss(
    route: RouteGraph, demand: Demand, timeline: Timeline | None, latency_ms: float, most: int | None
) -> str:
    """Why the streams do not fit, or nothing if they do."""
    run = route.graph.run
    if demand.slow_step:
        step = route.step[demand.slow_step]
        busy = format_ms(step.busy_ms / step.every)
        return f"'{step.id}' is busy on {step.resource} for {busy} a frame, longer than a frame lasts."
    share = run.streams * max(demand.shares.values())
    if share > (1 - run.headroom) * (1 + 1e-6):
        allowed = f", and {1 - run.headroom:.0%} is allowed" if run.headroom else ""
        percent = math.ceil(share * 100 - 1e-6)  # up, so that a near miss does not read as 100%
        return (
            f"{resource_name(route, demand.first_to_run_out)} runs out first: it needs {percent:,}%{allowed}."
        )
    if timeline and not keeps_rate(timeline):
        return f"Queues of {run.queue_depth} are too short to keep the rate; raise 'run.queue_depth'."
    too_many = timeline is None and most is not None and most < run.streams
    if run.max_latency_ms and (latency_ms > run.max_latency_ms or too_many):
        took = "" if too_many else f"takes up to {format_ms(latency_ms)}, which "
        return f"A frame {took}is over the limit of {format_ms(run.max_latency_ms)}."
    return ""


def _without_rate(route: RouteGraph) -> Verdict:
    limit, facts = route.graph.run.max_latency_ms, f"{format_ms(route.latency_ms)} a frame"
    if route.throughput_fps:
        limiter = resource_name(route, route.bottleneck)
        facts += f", and up to {format_number(route.throughput_fps)} fps; {limiter} runs out first"
    if limit is None:
        return Verdict(None, f"{facts}. No rate is asked for.", None, route.bottleneck, route.latency_ms)
    fits = route.latency_ms <= limit
    line = f"{'Fits' if fits else 'Does not fit'} the limit of {format_ms(limit)}: {facts}."
    return Verdict(fits, line, None, route.bottleneck, route.latency_ms)


def memory_warnings(timeline: Timeline) -> list[str]:
    """The plan fits one frame in each memory. Many frames in flight may not."""
    warnings = []
    for name, level in memory_levels(timeline).items():
        capacity = timeline.route.platform.memories[name].capacity_bytes
        if capacity is not None and level.peak > capacity:
            warnings.append(
                f"Frames in flight hold up to {format_bytes(level.peak)} in {name}, which has "
                f"{format_bytes(capacity)}. The rest would have to spill or wait, which is not simulated."
            )
    return warnings
