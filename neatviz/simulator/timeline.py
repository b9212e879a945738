"""The Timeline: when each step handled each frame, and the numbers that follow from that.

Frame counts and latencies are those of the run itself. Rates, utilisation and the verdict are those of the
steady state, so they are the same for a run of any length.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from neatviz.base.arguments import expect
from neatviz.base.display import NotebookDisplay
from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_SIMULATED_STEPS
from neatviz.base.units import NS_PER_MS
from neatviz.graph.graph import RunSettings
from neatviz.kernels.arrays import Array
from neatviz.route.describe import resource_name
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.capacity import Capacity, Status
from neatviz.simulator.doubt import measure_first, room_range
from neatviz.simulator.flows import find_flows, make_flow
from neatviz.simulator.outputs import OutputReport, latency_summary, report_outputs
from neatviz.simulator.steady import SteadyState, steady_state
from neatviz.simulator.traces import StreamTrace, fits_the_clock, frame_counts, run_frames

_JSON_KEYS = (
    *("throughput_fps", "latency_ms", "frames_in", "frames_out", "dropped", "utilization", "bottleneck"),
    *("max_streams", "offered_fps", "room_for", "status", "fits", "watts", "watts_basis", "jitter_buffer_ms"),
)


@dataclass(frozen=True, eq=False)
class Timeline(NotebookDisplay):
    """A simulated run. Its times are modelled or given, as the route's are."""

    route: RouteGraph = field(repr=False)  # its graph has this run's settings
    settings: RunSettings
    traces: tuple[StreamTrace, ...] = field(repr=False)

    @property
    def frames_out(self) -> int:
        return sum(int(trace.came_out.sum()) for trace in self.traces)

    @property
    def dropped(self) -> int:
        """At a source, or by queues from every branch."""
        return sum(len(trace.drops) + int((~trace.came_out).sum()) for trace in self.traces)

    @cached_property
    def frames_in(self) -> int:
        """Each stream's last frame either entered or was dropped."""
        return sum(
            int(max(trace.frames.max(), trace.drops[:, 0].max(initial=0))) + 1 for trace in self.traces
        )

    @cached_property
    def latencies_ms(self) -> Array:
        """Of every frame that came out, from the time that it was due."""
        elapsed_ns: Array = np.concatenate([trace.latency_ns[trace.came_out] for trace in self.traces])
        return elapsed_ns / NS_PER_MS

    @property
    def latency_ms(self) -> dict[str, float]:
        return latency_summary(self.latencies_ms)

    @property
    def jitter_buffer_ms(self) -> float:
        """From the camera to the result, a frame takes this as well as its latency."""
        return self.route.jitter_buffer_ms

    @cached_property
    def outputs(self) -> dict[str, OutputReport]:
        return report_outputs(self.route, self.traces, self.steady.step_fps)

    @property
    def watts(self) -> float | None:
        """Mean power, idle included. None where the platform does not say what it draws when idle."""
        return self.steady.watts

    @property
    def watts_basis(self) -> str | None:
        """That of the idle power, which is the largest part of it on a small board."""
        return None if self.watts is None else self.route.platform.basis_of("idle_watts")

    @cached_property
    def capacity(self) -> Capacity:
        return Capacity(self.route, self.settings)

    @cached_property
    def steady(self) -> SteadyState:
        return steady_state(self.capacity)

    @property
    def offered_fps(self) -> float | None:
        """Over all streams; None where a source sends as fast as it is accepted."""
        return self.steady.offered_fps

    @property
    def throughput_fps(self) -> float | None:
        """Over all streams; None if nothing limits it."""
        return self.steady.throughput_fps

    @property
    def utilization(self) -> dict[str, float]:
        """From 0 to 1, for each processor and link, and each memory whose bandwidth has a limit or that is full."""
        return dict(self.steady.utilization)

    @property
    def bottleneck(self) -> str | None:
        return self.steady.bottleneck

    def resource_name(self, name: str) -> str:
        """What a key of `utilization` stands for."""
        named = self.steady.bottleneck_name if name == self.bottleneck else None
        return named or resource_name(self.route, name)

    @property
    def status(self) -> Status | None:
        return self.capacity.status

    @property
    def fits(self) -> bool | None:
        return self.capacity.fits

    @property
    def room_for(self) -> int | None:
        """The most streams that meet every requirement."""
        return self.capacity.room_for

    @property
    def room_for_range(self) -> tuple[int, int] | None:
        """With every time at the slow end of its range, and at the fast end."""
        return room_range(self.capacity)

    @property
    def measure_first(self) -> str | None:
        """The dotted path of the figure whose doubt bears most on the verdict."""
        return figure.path if (figure := measure_first(self.capacity)) else None

    @cached_property
    def max_streams(self) -> int | None:
        """The most that keep their rate with no drops; None without a rate, or if nothing limits them."""
        rate_alone = self.settings.model_copy(update={"headroom": 0, "max_latency_ms": None})
        capacity = self.capacity if rate_alone == self.settings else Capacity(self.route, rate_alone)
        return capacity.most_streams if capacity.has_rate else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "neatviz": 1,
            "platform": self.route.platform.name,
            "streams": self.settings.streams,
            **{key: getattr(self, key) for key in _JSON_KEYS},
            "room_for_range": (ends := self.room_for_range) and list(ends),
            "measure_first": self.measure_first,
            "outputs": {name: report.to_dict() for name, report in self.outputs.items()},
        }


def simulate(route: RouteGraph, *, streams: int | None = None, frames: int | None = None) -> Timeline:
    """Send frames through the route, as its graph's `run` settings say unless given here."""
    expect("simulate", route=(route, RouteGraph))
    changes = {key: value for key, value in (("streams", streams), ("frames", frames)) if value is not None}
    settings = RunSettings.read(route.graph.run.model_dump(exclude_unset=True) | changes)
    count = settings.streams * settings.frames * len(route.steps)
    if count > MAX_SIMULATED_STEPS or not fits_the_clock(route, settings.streams * settings.frames):
        problem = (
            f"The run has {count:,} steps (streams × frames × steps); the limit is {MAX_SIMULATED_STEPS:,}."
        )
        problem = problem if count > MAX_SIMULATED_STEPS else "The run would last more than a century."
        raise route.graph.origin.locate(InputError(problem, "Lower 'run.frames'.", key="run.frames"))
    if changes:  # so that every figure and report of this run describes this run
        route = replace(route, graph=replace(route.graph, run=settings))
    flows = find_flows(route)
    if settings.frames == 1:  # a lone frame has no rate, so all of its branches keep the plan's order
        flows = [make_flow(route, range(len(route.steps)), flows[0].fps)]
    return Timeline(route, settings, run_frames(route, settings, frame_counts(flows, settings.frames)).traces)
