"""Plan and simulate again for each value of one number in the document."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from neatviz.analysis.verdict import limit_name
from neatviz.base.errors import NeatvizError
from neatviz.base.units import format_ms
from neatviz.graph.document import to_document
from neatviz.graph.edits import set_values
from neatviz.graph.graph import Graph
from neatviz.ops.typecheck import check_types
from neatviz.planner.plan import plan
from neatviz.platforms.load import platform_document
from neatviz.platforms.provenance import numbers_in
from neatviz.simulator.capacity import Capacity, Status
from neatviz.simulator.steady import steady_state

SWEEP_PROVENANCE = "Times are modelled or given, not measured."


@dataclass(frozen=True)
class SweepPoint:
    """The numbers at one value, or the error that it met."""

    value: float
    error: str = ""
    frame_latency_ms: float | None = None  # one frame alone
    worst_latency_ms: float | None = None  # under the graph's load; None where a backlog grows without end
    throughput_fps: float | None = None  # all streams, in the steady state
    offered_fps: float | None = None
    dropped_share: float = 0
    transfer_bytes: int = 0
    bottleneck: str | None = None  # what it runs out of, or else what is fullest
    status: Status | None = None
    warnings: tuple[str, ...] = ()

    @property
    def worst_frame(self) -> str:
        return "keeps growing" if self.worst_latency_ms is None else format_ms(self.worst_latency_ms)


def sweepable(graph: Graph) -> dict[str, float]:
    """Every number that can be swept, by dotted path, with its value now. Defaults are included."""
    document = to_document(graph, defaults=True)
    for name, typed in check_types(graph).stages.items():
        keys = {"every": typed.stage.every, "repeat": typed.stage.repeat}
        document["stages"][name] = (
            typed.op.model_dump(mode="json", exclude_none=True) | keys | document["stages"][name]
        )
    parts = {key: document[key] for key in ("run", "stages")}
    numbers = numbers_in(parts | {"platform": platform_document(graph.platform, graph.files)})
    return {path: value for path, value in numbers if ".operators." not in path and ".fitted." not in path}


def sweep(graph: Graph, paths: Sequence[str], values: Iterable[float]) -> Iterator[SweepPoint]:
    """Each value is set at all of `paths`, so that a width and a height, or two vectors, can move together."""
    for value in values:
        changes = dict.fromkeys(paths, int(value) if float(value).is_integer() else value)
        try:
            yield _point(set_values(graph, changes), value)
        except NeatvizError as error:
            yield SweepPoint(value, error.message)


def _point(graph: Graph, value: float) -> SweepPoint:
    route = plan(graph)
    capacity = Capacity(route, graph.run)
    steady = steady_state(capacity)
    return SweepPoint(
        value,
        frame_latency_ms=route.latency_ms,
        worst_latency_ms=steady.worst_latency_ms if math.isfinite(steady.worst_latency_ms) else None,
        throughput_fps=steady.throughput_fps,
        offered_fps=steady.offered_fps,
        dropped_share=steady.dropped_share,
        transfer_bytes=route.transfer_bytes,
        bottleneck=limit_name(route, capacity.miss) if capacity.miss else steady.bottleneck_name,
        status="unknown" if route.untimed and not capacity.miss else capacity.status,
        warnings=route.warnings,
    )


def sweep_warnings(points: Sequence[SweepPoint]) -> list[str]:
    """Each warning once, with the first value that met it unless all did."""
    planned, lines = [point for point in points if not point.error], dict[str, str]()
    for point in planned:
        for warning in point.warnings:
            everywhere = all(warning in other.warnings for other in planned)
            lines.setdefault(warning, warning if everywhere else f"At {point.value:,.12g}: {warning}")
    return list(lines.values())


def latency_curves(points: Sequence[SweepPoint]) -> dict[str, list[float | None]]:
    return {
        "one frame alone": [point.frame_latency_ms for point in points],
        "worst under load": [point.worst_latency_ms for point in points],
    }


def rate_curves(points: Sequence[SweepPoint]) -> dict[str, list[float | None]]:
    return {
        "delivered": [point.throughput_fps for point in points],
        "offered": [point.offered_fps for point in points],
    }
