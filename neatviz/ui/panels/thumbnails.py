"""A route in miniature, for the gallery: a block for each step in its processor's colour, and no text."""

from collections import Counter
from dataclasses import replace
from statistics import fmean

from neatviz.graph.graph import Graph
from neatviz.planner.place.strategies import SEARCHES
from neatviz.planner.plan import plan
from neatviz.render.canvas.palette import THEMES, resource_colours
from neatviz.route.route_graph import RouteGraph, Step

WIDTH_PX, HEIGHT_PX = 300, 46
_WIDEST_PITCH_PX, _TALLEST_BLOCK_PX = 50, 16
_BLOCK_SHARE = 0.62  # of a column; the rest is for the lines
_STACK_PX = 3  # between the copies of a source that has several streams


def quick_plan(graph: Graph) -> RouteGraph:
    """A menu cannot wait for a search, so HEFT stands in for one."""
    return plan(replace(graph, strategy="heft") if graph.strategy in SEARCHES else graph)


def thumbnail_svg(route: RouteGraph, theme: str) -> str:
    feeders = {step.id: {route.buffer[each].producer for each in step.inputs} for step in route.steps}
    columns: dict[str, int] = {}
    for step in route.steps:  # each comes after those that feed it
        columns[step.id] = max((columns[each] + 1 for each in feeders[step.id]), default=0)
    counts = Counter(columns.values())
    pitch = min(_WIDEST_PITCH_PX, (WIDTH_PX - 2 * _STACK_PX) / len(counts))
    width, height = _BLOCK_SHARE * pitch, min(_TALLEST_BLOCK_PX, 0.7 * HEIGHT_PX / max(counts.values()))
    lefts: dict[str, tuple[float, float]] = {}  # the middle of each block's left side
    for column, count in sorted(counts.items()):
        # In the order of what feeds them, so that few lines cross.
        names = sorted(
            (name for name in columns if columns[name] == column),
            key=lambda name: fmean([lefts[feeder][1] for feeder in feeders[name]] or [0]),
        )
        for row, name in enumerate(names):
            lefts[name] = 2 * _STACK_PX + column * pitch, (row + 0.5) / count * HEIGHT_PX
    lines = "".join(
        _line(lefts[feeder][0] + width, lefts[feeder][1], *lefts[name], pitch)
        for name in columns
        for feeder in sorted(feeders[name])
    )
    blocks = "".join(_block(route, step, lefts[step.id], (width, height), theme) for step in route.steps)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH_PX} {HEIGHT_PX}">'
        f'<path d="{lines}" fill="none" stroke="{THEMES[theme].memory}"/>{blocks}</svg>'
    )


def _line(x1: float, y1: float, x2: float, y2: float, pitch: float) -> str:
    """One that skips a column bows upwards, clear of the blocks between."""
    lift = 1.3 * _TALLEST_BLOCK_PX if x2 - x1 > pitch and y1 == y2 else 0
    reach = min(pitch, x2 - x1) / 2
    return f"M{x1:.1f} {y1:.1f}C{x1 + reach:.1f} {y1 - lift:.1f} {x2 - reach:.1f} {y2 - lift:.1f} {x2:.1f} {y2:.1f}"


def _block(
    route: RouteGraph, step: Step, left: tuple[float, float], size: tuple[float, float], theme: str
) -> str:
    colour = resource_colours(route.platform, theme)[step.resource]
    paint = f'fill="{colour.line}" stroke="{THEMES[theme].paper}"'
    if step.is_transfer:
        paint = f'fill="{colour.fill}" stroke="{colour.line}" stroke-dasharray="3 2"'
    copies = 1 if step.inputs else min(3, route.graph.run.streams)
    (x, middle), (width, height) = left, size
    return "".join(
        f'<rect x="{x - shift:.1f}" y="{middle - height / 2 - shift:.1f}" '
        f'width="{width:.1f}" height="{height:.1f}" rx="3" {paint}/>'
        for shift in reversed(range(0, copies * _STACK_PX, _STACK_PX))
    )
