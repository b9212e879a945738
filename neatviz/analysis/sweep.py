"""Plan and simulate again for each value of one number in the document."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from neatviz.analysis.verdict import judge
from neatviz.graph.document import to_document
from neatviz.graph.edits import set_value
from neatviz.graph.errors import NeatvizError
from neatviz.graph.model import Graph
from neatviz.ops.inference import infer_types
from neatviz.planner.passes import plan
from neatviz.platforms.figures import numbers_in
from neatviz.platforms.library import platform_document
from neatviz.simulator.capacity import trial


@dataclass(frozen=True)
class SweepPoint:
    """The figures at one value, or the error that it met."""

    value: float
    error: str = ""
    frame_latency_ms: float | None = None  # one frame alone
    worst_latency_ms: float | None = None  # under the graph's load
    throughput_fps: float | None = None  # all streams
    offered_fps: float | None = None
    dropped_share: float = 0
    transfer_bytes: int = 0
    bottleneck: str | None = None
    fits: bool | None = None


def sweepable(graph: Graph) -> dict[str, float]:
    """Every number that can be swept, by dotted path, with its value now. Defaults are included."""
    document = to_document(graph, defaults=True)
    for name, typed in infer_types(graph).stages.items():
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
        try:
            changed = graph
            for path in paths:
                changed = set_value(changed, path, int(value) if float(value).is_integer() else value)
            yield _point(changed, value)
        except NeatvizError as error:
            yield SweepPoint(value, error.message)


def _point(graph: Graph, value: float) -> SweepPoint:
    route = plan(graph)
    timeline = trial(route, graph.run.streams)
    verdict = judge(route, timeline)
    return SweepPoint(
        value,
        frame_latency_ms=route.latency_ms,
        worst_latency_ms=verdict.worst_latency_ms,
        throughput_fps=timeline.throughput_fps if timeline else None,
        offered_fps=timeline.offered_fps if timeline else None,
        dropped_share=timeline.dropped / timeline.frames_in if timeline else 0,
        transfer_bytes=route.transfer_bytes,
        bottleneck=verdict.limited_by,
        fits=verdict.fits,
    )
