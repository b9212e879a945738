"""Each view as a Drawing, with the title and footnote that let it stand alone."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from neatviz.analysis.calibration.wording import summary
from neatviz.analysis.compare import Comparison
from neatviz.analysis.layers import beside_the_board, layered_steps, layers_summary
from neatviz.analysis.sweep import SWEEP_PROVENANCE, SweepPoint, latency_curves, rate_curves
from neatviz.analysis.verdict import word_verdict
from neatviz.base.units import counted, format_bytes, format_count, format_ms, format_number
from neatviz.render.canvas.captions import Caption, captioned
from neatviz.render.canvas.drawing import Drawing, Group
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.sketch import WIDTH
from neatviz.render.charts.curves import Curves, curves_picture
from neatviz.render.charts.data import comparison_chart, memory_chart, pipeline_chart, waterfall_chart
from neatviz.render.charts.layers import layers_chart
from neatviz.render.charts.measured import measured_chart
from neatviz.render.charts.static import chart_drawing
from neatviz.render.diagram.content import route_title
from neatviz.render.options import Options
from neatviz.route.describe import headline, how_sure, provenance
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.timeline import Timeline

if TYPE_CHECKING:
    from neatviz.analysis.calibration.calibrating import Calibration

_MOST_CHANGES = 4  # of each kind
_FRAMES_IN_ALL = 12
_MOST_MODELS = 4  # that a caption speaks of


def waterfall_drawing(route: RouteGraph, options: Options) -> Drawing:
    chart = waterfall_chart(route, options.theme, "processor" if options.group == "processor" else "step")
    title = f"{route_title(route)}: one frame"
    return chart_drawing(chart, Caption(title, headline(route), (), [provenance(route)]), options)


def run_summary(timeline: Timeline) -> str:
    if timeline.route.untimed:
        return headline(timeline.route)
    rate = (
        f"{format_number(timeline.throughput_fps)} fps" if timeline.throughput_fps else "No limit on the rate"
    )
    p50, p99 = (format_ms(timeline.latency_ms[name]) for name in ("p50", "p99"))
    dropped = f"{timeline.dropped:,} of {counted(timeline.frames_in, 'frame')} dropped"
    if any(report.dropped > timeline.dropped for report in timeline.outputs.values()):
        dropped += " altogether, and more from single branches"
    return f"{rate} over {counted(timeline.settings.streams, 'stream')}; latency p50 {p50}, p99 {p99}; {dropped}."


def pipeline_drawing(timeline: Timeline, options: Options) -> Drawing:
    # A figure cannot be zoomed, so it shows only as many frames as leave room for their numbers.
    frames = min(6, max(2, _FRAMES_IN_ALL // timeline.settings.streams))
    route, chart = timeline.route, pipeline_chart(timeline, options.theme, frames=frames)
    title = f"{route_title(route)}: frames in flight"
    verdict = [word_verdict(timeline.capacity).line] if timeline.status else []
    footnotes = [*verdict, provenance(route)]
    return chart_drawing(chart, Caption(title, run_summary(timeline), (), footnotes), options)


def memory_drawing(route: RouteGraph, options: Options) -> Drawing:
    chart, sizes = memory_chart(route, options.theme), route.segment_sizes()
    summary = f"One frame needs {format_bytes(sum(sizes.values()))} in {counted(len(sizes), 'segment')}."
    title, subtitle = f"{route_title(route)}: memory", f"{summary} Weights are not counted."
    return chart_drawing(chart, Caption(title, subtitle, (), [provenance(route)], subtitle), options)


def layers_drawing(route: RouteGraph, options: Options) -> Drawing:
    chart, steps = layers_chart(route, options.theme), layered_steps(route)[:_MOST_MODELS]
    title, subtitle = f"{route_title(route)}: layers", " ".join(map(layers_summary, steps))
    doubts = (f"'{step.id}' is {line}." for step in steps if (line := how_sure(step)))
    source = (
        ""
        if all(step.cost.given for step in steps)
        else f"Times are modelled for {route.platform.name}, not measured."
    )
    footnotes = [" ".join([source, *doubts]).strip(), *(beside_the_board(route, step) for step in steps)]
    return chart_drawing(chart, Caption(title, subtitle, (), list(filter(None, footnotes))), options)


def _change_lines(comparison: Comparison) -> list[str]:
    """A line for each kind of change. The bars already show the details of steps that came or went."""
    by_kind: dict[str, list[str]] = {}
    for change in comparison.changes:
        entry = change.name if change.kind.startswith("step") else f"{change.name} ({change.detail})"
        by_kind.setdefault(change.kind, []).append(entry)
    lines = []
    for kind, entries in by_kind.items():
        more = f" and {len(entries) - _MOST_CHANGES} more" if len(entries) > _MOST_CHANGES else ""
        lines.append(f"{kind.capitalize()}: {', '.join(entries[:_MOST_CHANGES])}{more}.")
    return lines or ["No step changed."]


def comparison_drawing(comparison: Comparison, options: Options) -> Drawing:
    routes = (comparison.before, comparison.after)
    names = " and ".join(dict.fromkeys(route.graph.name or "Route" for route in routes))
    before, after = map(provenance, routes)
    sources = [before] if before == after else [f"Before: {before}", f"After: {after}"]
    footnotes = [*_change_lines(comparison), *sources]
    chart, title = comparison_chart(comparison, options.theme), f"{names}: before and after"
    return chart_drawing(chart, Caption(title, comparison.summary, (), footnotes), options)


def calibration_drawing(calibration: "Calibration") -> Drawing:
    title = f"{route_title(calibration.route)}: modelled and measured"
    return chart_drawing(
        measured_chart(calibration, "light"), Caption(title, summary(calibration), (), []), Options()
    )


def sweep_drawing(name: str, swept: str, points: Sequence[SweepPoint], theme: str) -> Drawing:
    """Latency beside throughput."""
    points = sorted(points, key=lambda point: point.value)
    values, missed = (
        [point.value for point in points],
        [p.value for p in points if p.error or p.status == "does_not_fit"],
    )
    panels = [
        curves_picture(Curves(title, swept, values, curves, tick_text, crossed=missed), theme)
        for title, curves, tick_text in (
            ("Latency", latency_curves(points), format_ms),
            ("Frames a second", rate_curves(points), format_count),
        )
    ]
    groups = [
        Group("panel", panel.drawing.shapes, offset=(index * WIDTH, 0)) for index, panel in enumerate(panels)
    ]
    body = Drawing(2 * WIDTH, max(panel.drawing.height for panel in panels), groups)
    notes = [f"{panel.title}: {panel.caption.lower()}" for panel in panels if panel.caption]
    notes += ["A cross marks a value that does not fit, or has no plan."] * bool(missed)
    caption = Caption(f"{name or 'Route'}: a sweep", "", [], [" ".join([*notes, SWEEP_PROVENANCE])])
    return captioned(body, caption, THEMES[theme], body.width)
