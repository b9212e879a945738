"""Curves against one number, as a drawing: a sweep of a graph, or of a lesson's slider."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from neatviz.base.units import format_count
from neatviz.render.canvas.axes import Axis, spans_decades
from neatviz.render.canvas.palette import series_colour
from neatviz.render.canvas.sketch import MARGIN, TYPE_PX, WIDTH, Picture, Sketch
from neatviz.render.canvas.text import text_width, wrap

_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 372, 26, 276
_LINE = 15


@dataclass(frozen=True)
class Curves:
    title: str
    swept: str
    values: Sequence[float]  # of the swept number, rising
    curves: Mapping[str, Sequence[float | None]]  # by name, with None where a curve has no point
    tick_text: Callable[[float], str]
    marked: float | None = None  # a value that gets a band
    crossed: Sequence[float] = ()  # values that get a cross on the axis


def curves_picture(chart: Curves, theme: str) -> Picture:
    """Its caption says which axes are logarithmic."""
    sketch, up = (
        Sketch(theme),
        Axis.holding([y for curve in chart.curves.values() for y in curve if y is not None]),
    )
    # With both axes logarithmic, a power law is a straight line.
    is_log = spans_decades(chart.values) or (up.is_log and chart.values[0] > 0)
    across = Axis(chart.values[0], chart.values[-1], is_log)

    def x_of(value: float) -> float:
        return _LEFT + 10 + (_RIGHT - _LEFT - 16) * across.share(value)

    def y_of(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * up.share(value)

    sketch.text(MARGIN, 9, chart.title, "muted")
    if chart.marked is not None:
        sketch.box(x_of(chart.marked) - 7, _TOP, 14, _BOTTOM - _TOP, "empty")
    for tick in up.ticks:
        sketch.line([(_LEFT, y_of(tick)), (_RIGHT, y_of(tick))], "rule", 0.6)
        sketch.text(_LEFT - 4, y_of(tick), chart.tick_text(tick), "muted", "end")
    _label_values(sketch, chart, x_of)
    ends = []
    for index, (label, curve) in enumerate(chart.curves.items()):
        colour = series_colour(index, theme).line
        points = {x: (x_of(x), y_of(y)) for x, y in zip(chart.values, curve, strict=True) if y is not None}
        if points:
            sketch.line(list(points.values()), colour, 2.5, dashed=index % 2 == 1)
            ends.append((points[max(points)], label, colour))
        for value, (x, y) in points.items():
            sketch.dot(x, y, 5.5 if value == chart.marked else 3, colour)
    bottom = _name_curves(sketch, ends)
    logs = [name for name, axis in (("horizontal", across), ("vertical", up)) if axis.is_log]
    scales = ["", f"The {''.join(logs)} axis is logarithmic.", "Both axes are logarithmic."][len(logs)]
    return sketch.picture(chart.title, scales, max(bottom, _BOTTOM + 44))


def _label_values(sketch: Sketch, chart: Curves, x_of: Callable[[float], float]) -> None:
    """As many as have room, the marked one first."""
    taken: list[tuple[float, float]] = []
    for value in sorted(chart.values, key=lambda value: value != chart.marked):
        label = f"{value:,g}" if abs(value) < 1e5 else format_count(value)
        x, half, is_marked = x_of(value), text_width(label, TYPE_PX) / 2 + 3, value == chart.marked
        if all(abs(x - other) > half + other_half for other, other_half in taken):
            taken.append((x, half))
            sketch.text(x, _BOTTOM + 13, label, "text" if is_marked else "muted", "middle", bold=is_marked)
    for x in map(x_of, chart.crossed):
        sketch.cross(x, _BOTTOM - 2, 1.8)
    sketch.text((_LEFT + _RIGHT) / 2, _BOTTOM + 33, chart.swept, "muted", "middle", room=420)


def _name_curves(sketch: Sketch, ends: list[tuple[tuple[float, float], str, str]]) -> float:
    """Each name beside its curve's end, moved clear of the others. Gives the height that they reach."""
    left, ends = _RIGHT + 18, sorted(ends, key=lambda end: end[0][1])
    names = [wrap(label, WIDTH - left, TYPE_PX, most=2) for _, label, _ in ends]
    free = float(_TOP)
    for index, ((x, y), _, colour) in enumerate(ends):
        still_needed = sum(len(lines) * _LINE + 4 for lines in names[index:])
        top = max(free, min(y, _BOTTOM + 20 - still_needed))
        sketch.line([(x, y), (left - 4, top)], colour)
        for row, line in enumerate(names[index]):
            sketch.text(left, top + row * _LINE, line.strip())
        free = top + len(names[index]) * _LINE + 4
    return free
