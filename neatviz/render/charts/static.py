"""A Chart as a figure, with its rows' names, its time axis and its caption."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from neatviz.render.canvas.axes import round_ticks
from neatviz.render.canvas.captions import Caption, Key
from neatviz.render.canvas.drawing import (
    Box,
    Drawing,
    Group,
    Paint,
    Shape,
    Text,
    cross,
    diamond,
    hatching,
    polyline,
)
from neatviz.render.canvas.palette import THEMES, Theme
from neatviz.render.canvas.patterns import patterned
from neatviz.render.canvas.text import shorten, text_width, wrap
from neatviz.render.charts.data import Bar, Chart, without_times
from neatviz.render.charts.looks import (
    KIND_NAMES,
    Look,
    bar_look,
    depth,
    label_inside,
    legend_looks,
    row_edges,
)
from neatviz.render.options import Options
from neatviz.render.sheet import body_px, framed

_WIDTH, _PLOT_HEIGHT = 960, 350  # with its caption, about 16:9
_LOWEST_ROW, _HIGHEST_ROW = 19, 40
_AXIS_HEIGHT = 38
_LINE = 14
_NARROWEST = 280


@dataclass(frozen=True)
class _Plot:
    left: float
    width: float
    px_per_ms: float
    edges: list[float]  # of the rows
    heights: list[float]  # that their bars may use: a long name makes a row taller, but not its bars

    def x(self, time_ms: float) -> float:
        return self.left + time_ms * self.px_per_ms

    def y(self, row: int, share: float) -> float:
        return (self.edges[row] + self.edges[row + 1]) / 2 + (share - 0.5) * self.heights[row]


def chart_drawing(chart: Chart, caption: Caption, options: Options) -> Drawing:
    """The chart adds its own keys and remark to the caption."""
    chart = without_times(chart) if options.hides("times") else chart
    units, remark = row_edges(chart)[-1], [chart.remark] * bool(chart.remark)
    row_px = _LOWEST_ROW if options.printed_mm else min(_HIGHEST_ROW, max(_LOWEST_ROW, _PLOT_HEIGHT / units))
    row_px *= chart.squeeze
    usual = min(1400, max(_WIDTH, round((units * row_px + 190) * 16 / 9)))
    caption = replace(
        caption,
        keys=chart_keys(chart, options.theme),
        footnotes=[*remark, *caption.footnotes],
        timeless_footnotes=[*remark, *caption.timeless_footnotes],
    )
    body = chart_body(chart, options.theme, max(_NARROWEST, body_px(options, usual)), row_px)
    return framed(body, caption, options, usual)


def chart_body(chart: Chart, theme: str, inner: float, row_px: float) -> Drawing:
    """Without a caption or a legend. Each bar is a group with the id that `bar_id` gives."""
    look = THEMES[theme]
    names = [
        _row_name(row.label, inner * 0.3, chart.squeeze < 1) if not row.heading else [] for row in chart.rows
    ]
    details = [row.detail for row in chart.rows]
    left = max(text_width(line) for line in (*details, *(line for name in names for line in name))) + 10
    edges = [0.0]
    for row, name in zip(chart.rows, names, strict=True):
        lines = len(name) + bool(row.detail) if chart.squeeze == 1 else 0
        edges.append(edges[-1] + max(row.height * row_px, lines * _LINE + 4 if lines else 0))
    scales = max(text_width(row.scale) for row in chart.rows)
    plot_width = inner - left - (scales + 8 if scales else 0)
    room = [(plot_width - _after_width(bar)) / bar.end_ms for bar in chart.bars if bar.after and bar.end_ms]
    heights = [row.height * row_px for row in chart.rows]
    plot = _Plot(left, plot_width, min([(plot_width - 6) / chart.end_ms, *room]), edges, heights)
    shapes = [
        *_axis(chart, plot, look),
        *_rows(chart, names, plot, look),
        *(
            _bar(*each, plot, theme)
            for each in sorted(enumerate(chart.bars), key=lambda each: depth(each[1].kind))
        ),
        *_labels(chart, plot, theme),
        *(
            shape
            for drop in chart.drops
            for shape in _cross(look, plot.x(drop.time_ms) - 4, plot.y(drop.row, 0.5))
        ),
    ]
    return Drawing(inner, edges[-1] + _axis_height(chart), shapes)


def chart_keys(chart: Chart, theme: str) -> list[Key]:
    looks = legend_looks(chart, theme)
    keys = [Key(name, partial(_sample, look, name == KIND_NAMES["queue"]), 14) for name, look in looks]
    return keys + [Key("dropped frame", partial(_cross, THEMES[theme]), 8)] * bool(chart.drops)


def bar_id(index: int) -> str:
    return f"bar{index}"


def _row_name(label: str, width: float, squeezed: bool) -> list[str]:
    return [shorten(label, width)] if squeezed else wrap(label, width)


def _after_width(bar: Bar) -> float:
    return text_width(shorten(bar.after, 170)) + 10


def _axis_height(chart: Chart) -> float:
    return _AXIS_HEIGHT if chart.has_numbers else _AXIS_HEIGHT - 17


def _axis(chart: Chart, plot: _Plot, theme: Theme) -> Iterator[Shape]:
    bottom = plot.edges[-1]
    for tick in round_ticks(plot.width / plot.px_per_ms, plot.width / (70 if plot.width > 400 else 45)):
        x = plot.x(tick)
        yield polyline([(x, 0), (x, bottom + 4)], Paint(stroke=theme.rule, width=0.8))
        label = f"{tick:,.9f}".rstrip("0").rstrip(".")
        overhang = max(0, x + text_width(label) / 2 - plot.left - plot.width)
        if chart.has_numbers:
            yield Text(x - overhang, bottom + 17, label, theme.soft_ink, anchor="middle")
    yield polyline([(plot.left, bottom), (plot.left + plot.width, bottom)], Paint(stroke=theme.soft_ink))
    middle = plot.left + min(plot.width / 2, plot.width - text_width(chart.axis) / 2)
    yield Text(middle, bottom + _axis_height(chart) - 3, chart.axis, theme.ink, anchor="middle")


def _rows(chart: Chart, names: Sequence[list[str]], plot: _Plot, theme: Theme) -> Iterator[Shape]:
    right, every = plot.left + plot.width, math.ceil(1 / chart.squeeze)
    for index, (row, name) in enumerate(zip(chart.rows, names, strict=True)):
        top, middle, bottom = (plot.y(index, share) for share in (0, 0.5, 1))
        if row.heading:
            yield Box(0, top, right + 1, bottom - top, Paint(theme.paper))
            yield Box(0, top + 1, right, bottom - top - 2, Paint(theme.band), 3)
            yield Text(6, middle + 4, shorten(row.label, right - 12, bold=True), theme.ink, bold=True)
        elif index % every == 0:
            lines = [(line, theme.ink) for line in name] + [(row.detail, theme.soft_ink)] * bool(row.detail)
            first = middle + 4 - (len(lines) - 1) * _LINE / 2
            for number, (line, colour) in enumerate(lines):
                yield Text(plot.left - 10, first + number * _LINE, line, colour, anchor="end")
        if row.scale and every == 1:
            yield polyline([(plot.left, bottom), (right, bottom)], Paint(stroke=theme.rule, width=0.8))
            yield Text(right + 6, plot.y(index, 0.08) + 9, row.scale, theme.soft_ink)
            yield Text(right + 6, plot.y(index, 0.92), "0", theme.soft_ink)


def _bar_box(bar: Bar, plot: _Plot, look: Look) -> Box:
    top, bottom = (plot.y(bar.row, share) for share in bar.extent)
    width = (bar.end_ms - bar.start_ms) * plot.px_per_ms
    paint = Paint(
        look.fill,
        look.fill if bar.kind == "compute" and width < 4 and not look.pattern else look.outline,
        0.7,
    )
    return Box(plot.x(bar.start_ms), top, max(width, 0.6), max(bottom - top, 0.6), paint)


def _filled(box: Box, look: Look) -> list[Shape]:
    return [*patterned(box, look.pattern), *(hatching(box, look.hatch) if look.hatch else ())]


def _bar(index: int, bar: Bar, plot: _Plot, theme: str) -> Group:
    look = bar_look(bar.kind, bar.colour, theme)
    box = _bar_box(bar, plot, look)
    shapes = _filled(box, look)
    if bar.instant:
        shapes = [diamond(box.x, box.y + box.height / 2, min(5, box.height / 2), box.paint)]
    return Group(f"bar {bar.kind}", shapes, bar_id(index), "\n".join(bar.hover))


def _labels(chart: Chart, plot: _Plot, theme: str) -> Iterator[Shape]:
    for bar in chart.bars:
        look = bar_look(bar.kind, bar.colour, theme)
        box = _bar_box(bar, plot, look)
        baseline = box.y + box.height / 2 + 4.2
        if label := label_inside(bar, box.width, box.height):
            if look.pattern:  # which would run through the letters
                width = text_width(label) + 3
                yield Box(box.x + (box.width - width) / 2, baseline - 10.2, width, 12, Paint(look.fill))
            yield Text(box.x + box.width / 2, baseline, label, look.ink, anchor="middle")
        if bar.after and chart.squeeze == 1:
            yield Text(box.x + box.width + 8, baseline, shorten(bar.after, 170), THEMES[theme].soft_ink)


def _sample(look: Look, is_sliver: bool, x: float, y: float) -> list[Shape]:
    height = 3 if is_sliver else 11
    box = Box(x, y - height / 2, 14, height, Paint(look.fill, look.outline, 0.7))
    return _filled(box, look)


def _cross(theme: Theme, x: float, y: float) -> list[Shape]:
    return cross(x + 4, y, Paint(stroke=theme.transfer, width=1.8))
