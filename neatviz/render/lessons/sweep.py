"""One figure of a lesson's variants, along its slider."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from neatviz.analysis.lessons.figures import ROUTE_FIGURES, Quantity
from neatviz.analysis.lessons.planning import Sweep
from neatviz.graph.units import format_count
from neatviz.render.lessons.bars import round_ticks
from neatviz.render.palette import series_colour
from neatviz.render.sketch import MARGIN, TYPE_PX, WIDTH, Picture, Sketch
from neatviz.render.text import text_width, wrap

_LEFT, _RIGHT, _TOP, _BOTTOM = 68, 372, 26, 276
_LINE = 15
_LOG_FROM = 12  # the ratio of largest to smallest at which an axis turns logarithmic


@dataclass(frozen=True)
class _Axis:
    low: float
    high: float
    is_log: bool

    def share(self, value: float) -> float:
        low, at, high = (math.log10(each) if self.is_log else each for each in (self.low, value, self.high))
        return (at - low) / (high - low or 1)


def _spans_decades(values: Sequence[float]) -> bool:
    return bool(values) and 0 < min(values) * _LOG_FROM <= max(values)


def _upright_axis(values: Sequence[float]) -> tuple[_Axis, list[float]]:
    if not _spans_decades(values):
        high = 1.05 * max(values, default=0) or 1
        return _Axis(0, high, is_log=False), round_ticks(high)
    axis = _Axis(min(values) / 1.4, max(values) * 1.4, is_log=True)
    powers = range(math.ceil(math.log10(axis.low)), math.floor(math.log10(axis.high)) + 1)
    return axis, [10.0**power for power in powers[:: math.ceil(len(powers) / 8)]]


def sweep_picture(sweep: Sweep, figure: str, theme: str) -> Picture:
    sketch, measured = Sketch(theme), ROUTE_FIGURES[figure]
    up, ticks = _upright_axis([y for curve in sweep.curves.values() for y in curve if y is not None])
    # With both axes logarithmic, a power law is a straight line.
    is_log = _spans_decades(sweep.values) or (up.is_log and sweep.values[0] > 0)
    across = _Axis(sweep.values[0], sweep.values[-1], is_log)

    def x_of(value: float) -> float:
        return _LEFT + 10 + (_RIGHT - _LEFT - 16) * across.share(value)

    def y_of(value: float) -> float:
        return _BOTTOM - (_BOTTOM - _TOP) * up.share(value)

    unit = "" if measured.unit == "fps" else measured.unit  # too long for a tick, so it joins the title
    sketch.text(
        MARGIN, 9, measured.title + (", in frames a second" if unit != measured.unit else ""), "muted"
    )
    sketch.box(x_of(sweep.current) - 7, _TOP, 14, _BOTTOM - _TOP, "empty")
    for tick in ticks:
        sketch.line([(_LEFT, y_of(tick)), (_RIGHT, y_of(tick))], "rule", 0.6)
        sketch.text(_LEFT - 4, y_of(tick), str(Quantity(tick, unit)), "muted", "end")
    taken: list[tuple[float, float]] = []
    for value in (sweep.current, *sweep.values):
        label = f"{value:,g}" if abs(value) < 1e5 else format_count(value)
        x, half, is_current = x_of(value), text_width(label, TYPE_PX) / 2 + 3, value == sweep.current
        if all(abs(x - other) > half + other_half for other, other_half in taken):
            taken.append((x, half))
            sketch.text(x, _BOTTOM + 13, label, "text" if is_current else "muted", "middle", bold=is_current)
    sketch.text((_LEFT + _RIGHT) / 2, _BOTTOM + 33, sweep.label, "muted", "middle", room=420)
    ends = []
    for index, (label, curve) in enumerate(sweep.curves.items()):
        colour = series_colour(index, theme).line
        points = [(x_of(x), y_of(y)) for x, y in zip(sweep.values, curve, strict=True) if y is not None]
        if points:
            sketch.line(points, colour, 2.5, dashed=index % 2 == 1)
            ends.append((points[-1], label, colour))
        for x, y in points:
            sketch.dot(x, y, 5.5 if x == x_of(sweep.current) else 3, colour)
    bottom = _name_curves(sketch, ends)
    logs = [name for name, axis in (("horizontal", across), ("vertical", up)) if axis.is_log]
    scales = ["", f" The {''.join(logs)} axis is logarithmic.", " Both axes are logarithmic."][len(logs)]
    return sketch.picture(measured.title, f"The band marks the slider.{scales}", max(bottom, _BOTTOM + 44))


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
