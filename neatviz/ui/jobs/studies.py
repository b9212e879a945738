"""Jobs that plan or simulate many times over. Each sends back only what its panel shows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from neatviz.analysis.carriers import Carrier, carrier
from neatviz.analysis.sweep import SweepPoint, sweep
from neatviz.analysis.what_if import Alternative, on_every_platform, try_plan
from neatviz.graph.graph import STRATEGIES, Graph
from neatviz.platforms.load import BUILT_IN
from neatviz.render.charts.plotly import interactive
from neatviz.route.describe import proof, resource_name
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.outputs import OutputReport
from neatviz.simulator.timeline import Timeline, simulate
from neatviz.ui.jobs.process import report_progress

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Simulation:
    """A Timeline's numbers and charts, without its record of every frame."""

    throughput_fps: float | None
    offered_fps: float | None
    latency_ms: Mapping[str, float]
    frames_in: int
    dropped: int
    outputs: Mapping[str, OutputReport]
    watts: float | None
    watts_basis: str | None
    charts: Mapping[str, "Figure"]


def simulate_streams(route: RouteGraph, theme: str, frames_shown: int) -> Simulation:
    """With `frames_shown` 0, the pipeline shows as many frames as suit it."""
    timeline = simulate(route)
    frames_shown = frames_shown or _telling_frames(timeline)
    return Simulation(
        timeline.throughput_fps,
        timeline.offered_fps,
        timeline.latency_ms,
        timeline.frames_in,
        timeline.dropped,
        timeline.outputs,
        timeline.watts,
        timeline.watts_basis,
        {
            "processor": interactive.pipeline_figure(timeline, theme, by="processor", frames=frames_shown),
            "step": interactive.pipeline_figure(timeline, theme, by="step", frames=frames_shown),
            "utilization": interactive.utilization_figure(timeline, theme),
            "latency": interactive.latency_figure(timeline, theme),
            "queues": interactive.queue_figure(timeline, theme),
            "memory": interactive.memory_use_figure(timeline, theme),
        },
    )


def _telling_frames(timeline: Timeline) -> int:
    """Frames that end long before the next are due would be slivers between long gaps."""
    rates = [trace.flow.fps or math.inf for trace in timeline.traces]
    periods_taken = timeline.latency_ms["max"] * min(rates) / 1000
    return 1 if periods_taken < 0.25 else 3 if timeline.settings.streams > 2 else 6


def sweep_points(graph: Graph, paths: Sequence[str], values: Sequence[float]) -> list[SweepPoint]:
    points = []
    for point in sweep(graph, paths, values):
        points.append(point)
        report_progress(len(points) / len(values))
    return points


@dataclass(frozen=True)
class PlanSummary:
    """The numbers of another plan, or in `refusal` why there is none."""

    name: str
    refusal: str = ""
    latency_ms: float = 0
    throughput_fps: float | None = None
    bottleneck: str = ""
    transfer_bytes: int = 0
    proof: str = ""
    bound: float | None = None
    gap: float | None = None


def _summary(alternative: Alternative) -> PlanSummary:
    if (route := alternative.route) is None:
        return PlanSummary(alternative.name, alternative.summary)
    return PlanSummary(
        alternative.name,
        latency_ms=route.latency_ms,
        throughput_fps=route.throughput_fps,
        bottleneck=resource_name(route, route.bottleneck) if route.bottleneck else "nothing",
        transfer_bytes=route.transfer_bytes,
        proof=proof(route),
        bound=route.bound,
        gap=route.gap,
    )


def every_strategy(graph: Graph) -> list[PlanSummary]:
    summaries = []
    for strategy in STRATEGIES:
        summaries.append(_summary(try_plan(strategy, replace(graph, strategy=strategy))))
        report_progress(len(summaries) / len(STRATEGIES))
    return summaries


def every_platform(graph: Graph, theme: str) -> tuple["Figure", list[Carrier]]:
    alternatives = [] if graph.platform in BUILT_IN else [try_plan("your platform", graph)]
    carriers = list(map(carrier, alternatives))
    for done, alternative in enumerate(on_every_platform(graph), 1):
        alternatives.append(alternative)
        carriers.append(carrier(alternative))
        report_progress(done / len(BUILT_IN))
    return interactive.platforms_figure(alternatives, theme), carriers
