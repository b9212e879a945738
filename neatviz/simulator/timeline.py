"""The Timeline: when each step handled each frame, and the figures that follow from that."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from neatviz.graph.arguments import expect
from neatviz.graph.errors import InputError
from neatviz.graph.limits import MAX_SIMULATED_STEPS
from neatviz.graph.model import RunSettings
from neatviz.graph.units import NS_PER_MS, NS_PER_S
from neatviz.kernels.arrays import Array
from neatviz.planner.route import RouteGraph
from neatviz.simulator.engine import Stream, run_streams
from neatviz.simulator.flows import Flow, find_flows, memory_time_ns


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

    @property
    def finish_ns(self) -> Array:
        return np.asarray(self.end_ns.max(axis=0))


@dataclass(frozen=True, eq=False)
class Timeline:
    """A simulated run. Its times are modelled or given, as the route's are."""

    route: RouteGraph = field(repr=False)
    settings: RunSettings
    traces: tuple[StreamTrace, ...] = field(repr=False)

    @property
    def frames_out(self) -> int:
        return sum(len(trace.frames) for trace in self.traces)

    @property
    def dropped(self) -> int:
        return sum(len(trace.drops) for trace in self.traces)

    @cached_property
    def frames_in(self) -> int:
        """Each stream's last frame either entered or was dropped."""
        return sum(
            int(max(trace.frames.max(), trace.drops[:, 0].max(initial=0))) + 1 for trace in self.traces
        )

    @cached_property
    def latencies_ms(self) -> Array:
        """Of every frame that came out, from the time that it was due."""
        elapsed_ns: Array = np.concatenate([trace.finish_ns - trace.due_ns for trace in self.traces])
        return elapsed_ns / NS_PER_MS

    @property
    def latency_ms(self) -> dict[str, float]:
        p50, p99 = np.percentile(self.latencies_ms, [50, 99])
        figures = {"mean": self.latencies_ms.mean(), "p50": p50, "p99": p99, "max": self.latencies_ms.max()}
        return {name: float(figure) for name, figure in figures.items()}

    @property
    def offered_fps(self) -> float | None:
        """Over all streams; None where a source sends as fast as it is accepted."""
        rates = [trace.flow.fps for trace in self.traces]
        return None if None in rates else sum(filter(None, rates))

    @cached_property
    def steady_window(self) -> tuple[int, int, int]:
        """From when, until when, and how many frames came out: the middle half, in whole cycles of `every`."""
        finishes = np.sort(np.concatenate([trace.finish_ns for trace in self.traces]))
        first, half = len(finishes) // 4, len(finishes) // 2
        cycle = self.settings.streams * math.lcm(*(step.every for step in self.route.steps))
        count = half // cycle * cycle or half // self.settings.streams * self.settings.streams
        if count and first + count < len(finishes) and finishes[first + count] > finishes[first]:
            return int(finishes[first]), int(finishes[first + count]), count
        return 0, int(finishes[-1]), len(finishes)

    @property
    def throughput_fps(self) -> float | None:
        """Over all streams, in the steady state; None if nothing limits it."""
        begin, end, count = self.steady_window
        unlimited = self.route.throughput_fps is None and self.offered_fps is None
        return None if unlimited or end == begin else count * NS_PER_S / (end - begin)

    @cached_property
    def _shares(self) -> tuple[dict[str, float], dict[str, float]]:
        """In the steady state: each resource's utilisation, and that of its busiest single step."""
        (begin, end, _), platform = self.steady_window, self.route.platform
        span = max(1, end - begin)
        names = [*platform.processors, *(link.name for link in platform.links if not link.by)]
        shares, busiest = dict.fromkeys(names, 0.0), dict.fromkeys(names, 0.0)
        for trace in self.traces:
            steps = [self.route.steps[index] for index in trace.flow.steps]
            busy_ns = np.array([[step.cost.busy_ns] for step in steps]) * trace.ran
            overlap = (trace.start_ns + busy_ns).clip(begin, end) - trace.start_ns.clip(begin, end)
            for step, share in zip(steps, (overlap.sum(axis=1) / span).tolist(), strict=True):
                shares[step.resource] += share / (platform.lanes(step.resource) or math.inf)
                busiest[step.resource] = max(busiest[step.resource], share)
            finished = np.count_nonzero((trace.finish_ns > begin) & (trace.finish_ns <= end))
            for memory, time in memory_time_ns(self.route, trace.flow).items():
                shares[memory] = shares.get(memory, 0) + int(finished) * time / span
        return {name: min(1.0, share) for name, share in shares.items()}, busiest

    @property
    def utilization(self) -> dict[str, float]:
        """From 0 to 1, for each processor and link, and each memory whose bandwidth has a limit."""
        return dict(self._shares[0])

    @property
    def bottleneck(self) -> str | None:
        shares, busiest = self._shares
        # One stream's step can be the limit while other lanes idle, but only once it is all but full.
        pressure = {
            name: max(share, busiest[name] if busiest.get(name, 0) > 0.99 else 0)
            for name, share in shares.items()
        }
        return max(pressure, key=pressure.__getitem__) if any(pressure.values()) else None

    @cached_property
    def max_streams(self) -> int | None:
        """The most that keep their rate with no drops; None without a rate, or if nothing limits them."""
        from neatviz.simulator.capacity import most_streams

        return most_streams(self.route)

    def to_dict(self) -> dict[str, Any]:
        keys = (
            "throughput_fps",
            "latency_ms",
            "frames_in",
            "frames_out",
            "dropped",
            "utilization",
            "bottleneck",
        )
        figures = {key: getattr(self, key) for key in (*keys, "max_streams", "offered_fps")}
        return {
            "neatviz": 1,
            "platform": self.route.platform.name,
            "streams": self.settings.streams,
            **figures,
        }

    def _repr_svg_(self) -> str:
        from neatviz.render.notebook import timeline_svg

        return timeline_svg(self)


def simulate(route: RouteGraph, *, streams: int | None = None, frames: int | None = None) -> Timeline:
    """Send frames through the route, as its graph's `run` settings say unless given here."""
    expect("simulate", route=(route, RouteGraph))
    changes = {key: value for key, value in (("streams", streams), ("frames", frames)) if value is not None}
    settings = RunSettings.read(route.graph.run.model_dump() | changes)
    count = settings.streams * settings.frames * len(route.steps)
    longest_ns = sum(step.cost.total_ns + sum(step.traffic_ns.values()) for step in route.steps)
    if count > MAX_SIMULATED_STEPS or longest_ns * settings.streams * settings.frames >= 2**62:
        problem = (
            f"The run has {count:,} steps (streams × frames × steps); the limit is {MAX_SIMULATED_STEPS:,}."
        )
        problem = problem if count > MAX_SIMULATED_STEPS else "The run would last more than a century."
        raise route.graph.origin.locate(InputError(problem, "Lower 'run.frames'.", key="run.frames"))
    flows = find_flows(route)
    if settings.frames == 1:  # a lone frame has no rate, so all of its branches keep the plan's order
        flows = [Flow(tuple(range(len(route.steps))), flows[0].fps)]
    return Timeline(route, settings, tuple(_trace(stream) for stream in run_streams(route, flows, settings)))


def _trace(stream: Stream) -> StreamTrace:
    start_ns = np.array([unit.starts_ns for unit in stream.units], np.int64)
    ran = np.arange(len(stream.entered)) % np.array([[unit.every] for unit in stream.units]) == 0
    end_ns = np.maximum.accumulate(
        start_ns + ran * np.array([[unit.total_ns] for unit in stream.units]), axis=1
    )
    drops = np.array(stream.drops, np.int64).reshape(-1, 3)
    frames, due_ns = np.array(stream.entered), np.array(stream.due_ns, np.int64)
    return StreamTrace(stream.number, stream.flow, frames, due_ns, ran, start_ns, end_ns, drops)
