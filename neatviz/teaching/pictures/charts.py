"""A lesson's variants in the ordinary charts: one above another on one time axis, or as curves along its slider."""

from collections.abc import Callable
from dataclasses import replace

from neatviz.base.units import format_number
from neatviz.render.canvas.captions import with_legend
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.sketch import TYPE_PX, WIDTH, Picture
from neatviz.render.canvas.text import TEXT_PX, shorten
from neatviz.render.charts.curves import Curves, curves_picture
from neatviz.render.charts.data import (
    Chart,
    pipeline_chart,
    stacked_chart,
    time_basis,
    waterfall_chart,
    work_alone,
)
from neatviz.render.charts.looks import row_edges
from neatviz.render.charts.static import bar_id, chart_body, chart_keys
from neatviz.route.route_graph import RouteGraph
from neatviz.teaching.pictures.bars import Variants
from neatviz.teaching.planning import Sweep
from neatviz.teaching.quantities import ROUTE_QUANTITIES, Quantity, format_time, simulated

_WIDTH = round(WIDTH * TEXT_PX / TYPE_PX)  # scaled to the stage, its text is as large as the other pictures'
_PLOT_HEIGHT = 250
_LOWEST_ROW, _HIGHEST_ROW = 14, 24
_MOST_FRAMES = 6


def waterfall_picture(variants: Variants, theme: str) -> Picture:
    def chart_of(route: RouteGraph) -> tuple[Chart, str]:
        return waterfall_chart(route, theme, "processor"), format_time(route.latency_ms)

    return _stacked(variants, chart_of, theme, "One frame", "Each processor and link, during one frame.")


def pipeline_picture(variants: Variants, theme: str) -> Picture:
    def chart_of(route: RouteGraph) -> tuple[Chart, str]:
        rate = (
            f"{format_number(route.throughput_fps)} frames a second" if route.throughput_fps else "no limit"
        )
        return pipeline_chart(simulated(route), theme, frames=_MOST_FRAMES), rate

    return _stacked(variants, chart_of, theme, "Frames in flight", "Bars are numbered by frame.")


def _stacked(
    variants: Variants,
    chart_of: Callable[[RouteGraph], tuple[Chart, str]],
    theme: str,
    title: str,
    caption: str,
) -> Picture:
    parts, picks = [], []
    for name, each in variants.items():
        own, result = chart_of(each.route) if each.route else (Chart([], [], "", {}), "no route")
        parts.append((f"{shorten(each.name, _WIDTH * 0.6, bold=True)}: {result}", work_alone(own)))
        picks += [(name, bar.step) for bar in parts[-1][1].bars]
    chart = stacked_chart(parts, time_basis(*(each.route for each in variants.values() if each.route)))
    row_px = max(_LOWEST_ROW, min(_HIGHEST_ROW, _PLOT_HEIGHT / row_edges(chart)[-1]))
    drawing = with_legend(
        chart_body(chart, theme, _WIDTH, row_px), chart_keys(chart, theme), _WIDTH, THEMES[theme]
    )
    return Picture(title, caption, drawing, {bar_id(index): pick for index, pick in enumerate(picks)})


def sweep_picture(sweep: Sweep, quantity: str, theme: str) -> Picture:
    measured = ROUTE_QUANTITIES[quantity]
    unit = "" if measured.unit == "fps" else measured.unit  # too long for a tick, so it joins the title
    title = measured.title + (", in frames a second" if unit != measured.unit else "")
    chart = Curves(
        title, sweep.label, sweep.values, sweep.curves, lambda tick: str(Quantity(tick, unit)), sweep.current
    )
    picture = curves_picture(chart, theme)
    return replace(
        picture, title=measured.title, caption=f"The band marks the slider. {picture.caption}".strip()
    )
