"""One HTML file that opens offline: the verdict, the route, every chart, the steps and the graph's text."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template

import plotly.graph_objects as go
from plotly.io import to_html
from plotly.offline import get_plotlyjs

from neatviz.analysis.advice import advised_line
from neatviz.analysis.compare import Comparison
from neatviz.analysis.layers import beside_the_board, layered_steps, layers_summary
from neatviz.analysis.verdict import word_verdict
from neatviz.base.units import format_ms
from neatviz.graph.text import graph_text
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.text import FONT_STACK, printable
from neatviz.render.charts.plotly import interactive as charts
from neatviz.render.diagram.content import route_title, step_time, step_title
from neatviz.render.documents.player import player_html
from neatviz.render.figures import run_summary
from neatviz.render.options import Options
from neatviz.route.describe import headline, proof, provenance
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.timeline import Timeline

_CONTENT_PX = 1080
_TOOLS = {"displaylogo": False, "responsive": True, "showSendToCloud": False}


def report_html(timeline: Timeline, comparison: Comparison | None, options: Options) -> str:
    route, theme = timeline.route, options.theme
    parts = [
        _element("p", advised_line(word_verdict(timeline.capacity).line, route), "verdict"),
        _element("p", f"{headline(route)} {proof(route)}"),
        *(_element("p", warning, "warning") for warning in route.warnings),
        "<h2>Route</h2>",
        player_html(timeline, options, _CONTENT_PX - 20),
    ]
    if comparison:
        changes = [(change.kind, change.name, change.detail) for change in comparison.changes]
        parts += ["<h2>Before and after</h2>", _element("p", comparison.summary)]
        parts += [_chart("comparison", charts.comparison_figure(comparison, theme))]
        parts += [_table(("Change", "Step", "Detail"), changes)] if changes else []
    steps = [
        (
            step_title(route, step),
            step.op,
            step.resource,
            format_ms(step.start_ms),
            step_time(step),
            step.segment_policy,
            step.reason,
        )
        for step in route.steps
    ]
    parts += [
        "<h2>One frame</h2>",
        _chart("waterfall", charts.waterfall_figure(route, theme)),
        *_layers(route, theme),
        "<h2>Memory</h2>",
        _chart("memory", charts.memory_figure(route, theme)),
        "<h2>Frames in flight</h2>",
        _element("p", run_summary(timeline)),
        *_run_charts(timeline, theme),
        "<h2>Steps</h2>",
        _table(("Step", "Op", "Runs on", "Start", "Time", "Policy", "Reason"), steps),
    ]
    parts += ["<h2>Graph file</h2>", _element("pre", graph_text(route.graph))] if options.embed else []
    page = Template(files(__package__).joinpath("report.html").read_text(encoding="utf-8"))
    return page.substitute(
        vars(THEMES[theme]),
        font=FONT_STACK,
        width=_CONTENT_PX,
        title=_text(route_title(route)),
        description=_text(route.graph.description),
        provenance=_text(provenance(route)),
        plotly=get_plotlyjs(),
        content="\n".join(parts),
    )


def _run_charts(timeline: Timeline, theme: str) -> list[str]:
    """While some step's work is unknown, so are the loads, the latencies and the queues."""
    if timeline.route.untimed:
        return []
    return [
        _chart("pipeline", charts.pipeline_figure(timeline, theme)),
        '<div class="pairs">',
        _chart("utilization", charts.utilization_figure(timeline, theme)),
        _chart("latency", charts.latency_figure(timeline, theme)),
        _chart("queues", charts.queue_figure(timeline, theme)),
        _chart("memory-use", charts.memory_use_figure(timeline, theme)),
        "</div>",
    ]


def _layers(route: RouteGraph, theme: str) -> list[str]:
    if not (steps := layered_steps(route)):
        return []
    lines = (_element("p", f"{layers_summary(step)} {beside_the_board(route, step)}") for step in steps)
    return ["<h2>Layers</h2>", *lines, _chart("layers", charts.layers_figure(route, theme))]


def _text(text: str) -> str:
    return escape(printable(text), quote=False)


def _element(tag: str, text: str, kind: str = "") -> str:
    opening = f'{tag} class="{kind}"' if kind else tag
    return f"<{opening}>{_text(text)}</{tag}>"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = ["".join(_element("th", heading) for heading in headings)]
    lines += ["".join(_element("td", cell) for cell in row) for row in rows]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _chart(name: str, figure: go.Figure) -> str:
    return str(to_html(figure, config=_TOOLS, include_plotlyjs=False, full_html=False, div_id=name))
