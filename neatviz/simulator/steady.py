"""The rates that a run settles to, however long it is: frames delivered and dropped, and how busy that keeps all."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.route.describe import resource_name
from neatviz.simulator.allocator import spill_traffic_ns
from neatviz.simulator.batches import unfilled_ns
from neatviz.simulator.capacity import Capacity
from neatviz.simulator.flows import Flow, background_ns, frame_loads_ns
from neatviz.simulator.outputs import passed_fps, steady_fps
from neatviz.simulator.traces import Run
from neatviz.simulator.trials import run_for, run_lengths

_NEARLY_FULL = 0.99


@dataclass(frozen=True)
class SteadyState:
    throughput_fps: float | None  # over all streams; None if nothing limits it
    offered_fps: float | None  # None where a source sends as fast as it is accepted
    dropped_share: float
    worst_latency_ms: float  # infinite where a backlog grows without end
    utilization: dict[str, float]
    bottleneck: str | None
    bottleneck_name: str | None  # which tells a memory's capacity from its bandwidth
    step_fps: Mapping[int, float]  # how often each step runs, by position, over all streams
    watts: float | None  # None where the platform has no idle figure
    run: Run | None  # which these come from


def steady_state(capacity: Capacity) -> SteadyState:
    flows, settings = capacity.flows, capacity.settings
    streams, is_paced = settings.streams, all(flow.fps for flow in flows)
    trial = None if capacity.is_overloaded(streams) else capacity.trial(streams)
    keeps_rate = trial.keeps_rate if trial else not capacity.is_overloaded(streams)
    run = trial.run if trial and keeps_rate else _overloaded_run(capacity)
    rates = [
        float(flow.fps * streams) if flow.fps and keeps_rate else _delivered_fps(flow, streams, run)
        for flow in flows
    ]
    offered = sum(flow.fps * streams for flow in flows if flow.fps)
    lost = offered - sum(rate for flow, rate in zip(flows, rates, strict=True) if flow.fps)
    worst_ms = run.worst_latency_ns / NS_PER_MS if run else capacity.worst_latency_ms(streams)
    step_fps = _step_rates(capacity, rates, run)
    utilization = _utilization(capacity, rates, step_fps, run)
    delivered = sum(_out_fps(flow, rate, run) for flow, rate in zip(flows, rates, strict=True))
    bottleneck, share = _busiest(capacity, rates, utilization)
    full_memory = run.waited_for if run and share < _NEARLY_FULL and not (keeps_rate and is_paced) else None
    return SteadyState(
        delivered if math.isfinite(delivered) else None,
        offered if is_paced else None,
        (lost * (settings.overflow != "block") + _lost_fps(sum(rates), delivered)) / offered
        if offered
        else 0,
        worst_ms if keeps_rate or settings.overflow != "block" else math.inf,
        utilization | ({full_memory: 1.0} if full_memory else {}),
        full_memory or bottleneck,
        f"{full_memory} capacity"
        if full_memory
        else bottleneck and resource_name(capacity.route, bottleneck),
        step_fps,
        _watts(capacity, step_fps),
        run,
    )


def _lost_fps(entering_fps: float, delivered_fps: float) -> float:
    return entering_fps - delivered_fps if math.isfinite(entering_fps) else 0


def _out_fps(flow: Flow, entering_fps: float, run: Run | None) -> float:
    """Less the frames that queues drop from every branch."""
    traces = [trace for trace in (run.traces if run else ()) if trace.flow == flow]
    if all(trace.came_out.all() for trace in traces):
        return entering_fps
    return min(entering_fps, sum(steady_fps(trace.finish_ns[trace.came_out], trace) for trace in traces))


def _step_rates(capacity: Capacity, rates: Sequence[float], run: Run | None) -> dict[int, float]:
    route, step_fps = capacity.route, {}
    for flow, rate in zip(capacity.flows, rates, strict=True):
        for index in flow.steps:
            step = route.steps[index]
            passed = passed_fps(run.traces, index) if run and index in flow.behind else None
            step_fps[index] = min(rate / step.every, math.inf if passed is None else passed)
    return step_fps


def _watts(capacity: Capacity, step_fps: Mapping[int, float]) -> float | None:
    route, processors = capacity.route, capacity.route.platform.processors
    if (watts := route.platform.idle_watts) is None:
        return None
    for index, step in enumerate(route.steps):
        background = background_ns(route, [step]).items()
        energy_mj = route.run_energy_mj(step)
        energy_mj += sum(
            processors[name].lane_watts * time * step.every / NS_PER_MS for name, time in background
        )
        watts += energy_mj and energy_mj * step_fps[index] / 1000
    for name, lanes in _unfilled_lanes(capacity, step_fps):
        watts += lanes * processors[name].lane_watts
    return watts if math.isfinite(watts) else None


def _unfilled_lanes(capacity: Capacity, step_fps: Mapping[int, float]) -> Iterator[tuple[str, float]]:
    """What batches that are not full add to their processors' work, in busy lanes."""
    for flow in capacity.flows:
        for position, time_ns in unfilled_ns(capacity.route, flow, capacity.settings.streams):
            yield capacity.route.steps[position].resource, time_ns * step_fps[position] / NS_PER_S


def _overloaded_run(capacity: Capacity) -> Run | None:
    route, flows, settings = capacity.route, capacity.flows, capacity.settings
    if not (lengths := run_lengths(route, flows, settings.streams)):
        return None
    # Dropped frames cost little, and as many as usual must get through.
    drops = settings.overflow != "block"
    scale = min(8, math.ceil(capacity.fullest(settings.streams).share or 1)) if drops else 1
    for frames in lengths[:2]:
        run = run_for(route, flows, settings, frames * scale)
        rates = (
            (_delivered_fps(flow, settings.streams, run), flow.most_fps(settings.streams)) for flow in flows
        )
        is_at_ceiling = all(rate >= _NEARLY_FULL * settings.streams * most for rate, most in rates)
        queues_filled_early = all((trace.drops[:, 0] < frames * scale // 2).any() for trace in run.traces)
        if is_at_ceiling and (queues_filled_early or not drops):
            break
    return run


def _delivered_fps(flow: Flow, streams: int, run: Run | None) -> float:
    """Over all streams, in the middle of the run, where the queues have filled and not yet begun to drain."""
    most_fps = streams * min(flow.fps or math.inf, flow.most_fps(streams))
    if run is None or not math.isfinite(most_fps):
        return most_fps
    finishes = np.sort(np.concatenate([trace.paced_finish_ns for trace in run.traces if trace.flow == flow]))
    # While it is overloaded, a flow must be measured before the others run out of frames and leave it room.
    all_busy_ns = min(
        trace.paced_finish_ns[-1] for trace in run.traces if trace.flow.fps or trace.flow == flow
    )
    finishes = finishes[finishes <= all_busy_ns]
    middle = finishes[len(finishes) // 6 : len(finishes) * 5 // 6 + 1]
    longest = len(middle) * 7 // 8
    apart = longest // (streams * flow.cycle) * streams * flow.cycle or longest // streams * streams
    elapsed_ns = (middle[apart:] - middle[:-apart]).mean() if apart else 0
    return min(most_fps, float(apart * NS_PER_S / elapsed_ns)) if elapsed_ns else most_fps


def _utilization(
    capacity: Capacity, rates: Sequence[float], step_fps: Mapping[int, float], run: Run | None
) -> dict[str, float]:
    route, platform = capacity.route, capacity.route.platform
    shares = dict.fromkeys(
        [*platform.processors, *(link.name for link in platform.links if not link.by)], 0.0
    )
    for flow, rate in zip(capacity.flows, rates, strict=True):
        loads_ns = dict(flow.loads_ns)
        traces = [trace for trace in (run.traces if run else ()) if trace.flow == flow]
        frames = sum(len(trace.frames) for trace in traces)
        for _, allocation, target in (spill for trace in traces for spill in trace.spills):
            for memory, time in spill_traffic_ns(route, allocation, target).items():
                loads_ns[memory] = loads_ns.get(memory, 0) + time / frames
        for name, load_ns in loads_ns.items():
            shares[name] = shares.get(name, 0) + (rate * load_ns / NS_PER_S if load_ns else 0)
        for index in flow.behind:
            step = route.steps[index]
            for name, load_ns in frame_loads_ns(route, [step]).items():
                shares[name] = shares.get(name, 0) + (
                    load_ns and step_fps[index] * step.every * load_ns / NS_PER_S
                )
    for name, lanes in _unfilled_lanes(capacity, step_fps):
        shares[name] += lanes / (platform.lanes(name) or math.inf)
    return {name: min(1.0, max(0.0, share)) for name, share in shares.items()}


def _busiest(
    capacity: Capacity, rates: Sequence[float], utilization: dict[str, float]
) -> tuple[str | None, float]:
    """One stream's step can be the limit while other lanes idle, but only once it is all but full."""
    pressure = dict(utilization)
    for flow, rate in zip(capacity.flows, rates, strict=True):
        share = flow.longest_step_ns and flow.longest_step_ns * rate / capacity.settings.streams / NS_PER_S
        if share > _NEARLY_FULL:
            pressure[flow.longest_step.resource] = max(share, pressure[flow.longest_step.resource])
    name = max(pressure, key=pressure.__getitem__)
    return name if pressure[name] else None, pressure[name]
