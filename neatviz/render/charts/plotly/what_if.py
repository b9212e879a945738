"""Plotly charts of plans made again: over a range of one number, and on every platform."""

from collections.abc import Iterable, Sequence

import plotly.graph_objects as go

from neatviz.analysis.sweep import SweepPoint, latency_curves, rate_curves
from neatviz.analysis.verdict import STATUS_WORDS
from neatviz.analysis.what_if import Alternative
from neatviz.base.units import NS_PER_MS, format_ms, format_number
from neatviz.render.canvas.palette import THEMES, series_colour, transfer_colour
from neatviz.render.charts.data import covered_ns, time_basis
from neatviz.render.charts.looks import bar_look
from neatviz.render.charts.plotly.style import Spec, axis, figure, hover, marker, plain, row_axis
from neatviz.route.route_graph import RouteGraph

_LOG_FROM = 100  # the ratio of largest to smallest at which an axis turns logarithmic
_CURVE_STYLES = (("dot", "circle-open"), ("solid", "circle"), ("solid", "square"), ("dash", "square-open"))
_PARTS = {"compute": "compute", "transfer": "transfer", "wait": "waiting"}


def _scale(values: Iterable[float | None]) -> Spec:
    known = [value for value in values if value is not None]
    if known and 0 < min(known) * _LOG_FROM <= max(known):
        return {"type": "log", "dtick": 1, "exponentformat": "SI"}
    return {"rangemode": "tozero"}


def _point_hover(point: SweepPoint) -> str:
    if point.error:
        return hover([f"{point.value:,.10g}", point.error])
    lines = [
        f"{point.value:,.10g}" + (f": {STATUS_WORDS[point.status]}" if point.status else ""),
        point.frame_latency_ms is not None and f"one frame alone: {format_ms(point.frame_latency_ms)}",
        f"worst under load: {point.worst_frame}",
        point.throughput_fps and f"{format_number(point.throughput_fps)} fps",
        point.dropped_share and f"{point.dropped_share:.0%} dropped",
        point.bottleneck and f"limited by {point.bottleneck}",
    ]
    return hover(line for line in lines if isinstance(line, str))


def sweep_figure(name: str, points: Sequence[SweepPoint], theme: str) -> go.Figure:
    """Latency beside throughput. Values that do not fit, or have no route, are crossed."""
    points, look = sorted(points, key=lambda point: point.value), THEMES[theme]
    panels = (("", latency_curves(points)), ("2", rate_curves(points)))
    curves = [(label, panel, values) for panel, own in panels for label, values in own.items()]
    series = [(*curve, *style) for curve, style in zip(curves, _CURVE_STYLES, strict=True)]

    def trace(label: str, panel: str, shown: Sequence[SweepPoint], values: Sequence[float | None]) -> Spec:
        where = {
            "x": [point.value for point in shown],
            "y": values,
            "xaxis": f"x{panel}",
            "yaxis": f"y{panel}",
        }
        texts = {"hovertext": [_point_hover(point) for point in shown], "hoverinfo": "text"}
        return {"type": "scatter", "name": label, **where, **texts}

    traces = []
    for label, panel, values, dash, symbol in series:
        if any(value is not None for value in values):
            colour = series_colour(2 if panel else 0, theme).line
            style = {"line": {"color": colour, "dash": dash}, "marker": {"symbol": symbol, "size": 6}}
            traces.append(trace(label, panel, points, values) | {"mode": "lines+markers", **style})
    latencies = [value for _, panel, values, *_ in series if not panel for value in values]
    floor = min(filter(None, latencies), default=0)
    for label, symbol, failed in (
        ("does not fit", "x", [point for point in points if point.status == "does_not_fit"]),
        ("no plan", "triangle-down", [point for point in points if point.error]),
    ):
        if failed:
            style = {"marker": {"symbol": symbol, "size": 10, "color": look.transfer}}
            heights = [point.worst_latency_ms or point.frame_latency_ms or floor for point in failed]
            traces.append(trace(label, "", failed, heights) | {"mode": "markers", **style})
    swept = axis(theme, plain(name, 360), **_scale(point.value for point in points) | {"rangemode": "normal"})
    rates = _scale(value for _, panel, values, *_ in series if panel for value in values)
    return figure(
        traces,
        theme,
        320,
        xaxis=swept | {"domain": [0, 0.45]},
        xaxis2=swept | {"domain": [0.55, 1], "anchor": "y2"},
        yaxis=axis(theme, "Latency in ms, modelled or given", **_scale(latencies)),
        yaxis2=axis(theme, "Frames a second, simulated", anchor="x2", **rates),
    )


def latency_parts_ms(route: RouteGraph) -> dict[str, float]:
    """The latency, split by what is going on: any computing, else any transfer, else only waiting."""
    spans = [(step.is_transfer, (step.start_ns, step.start_ns + step.cost.busy_ns)) for step in route.steps]
    computing = covered_ns(span for is_transfer, span in spans if not is_transfer) / NS_PER_MS
    busy = covered_ns(span for _, span in spans) / NS_PER_MS
    return {"compute": computing, "transfer": busy - computing, "wait": max(0, route.latency_ms - busy)}


def platforms_figure(alternatives: Iterable[Alternative], theme: str) -> go.Figure:
    """Each platform's latency in parts, the same as shares, which show on the fastest too, and its energy."""
    alternatives, look = list(alternatives), THEMES[theme]
    routes = {row: each.route for row, each in enumerate(alternatives) if each.route}
    parts = [latency_parts_ms(route) for route in routes.values()]
    common = {"type": "bar", "orientation": "h", "y": list(routes), "width": 0.66, "hoverinfo": "text"}
    traces: list[Spec] = []
    for kind, label in _PARTS.items():
        colour = transfer_colour(theme) if kind == "transfer" else series_colour(0, theme)
        times = [part[kind] for part in parts]
        texts = [f"{label}: {format_ms(time)}" for time in times]
        bars = common | {"name": label, "legendgroup": kind, "hovertext": texts}
        bars["marker"] = marker(bar_look(kind, colour, theme))
        shares = [100 * part[kind] / (sum(part.values()) or 1) for part in parts]
        traces += [bars | {"x": times}, bars | {"x": shares, "xaxis": "x3", "showlegend": False}]
    energies = [route.energy_mj for route in routes.values()]
    traces.append(
        common
        | {"name": "energy", "x": energies, "xaxis": "x2", "showlegend": False, "hoverinfo": "skip"}
        | {"marker": {"color": look.memory}}
    )
    beside = {"showarrow": False, "xanchor": "left", "xshift": 3, "font": {"color": look.soft_ink}}
    notes = []
    for row, each in enumerate(alternatives):
        if route := each.route:
            energy = f"{format_number(route.energy_mj)} mJ" if route.energy_mj else "not known"
            notes.append({"x": route.latency_ms, "y": row, "text": format_ms(route.latency_ms), **beside})
            notes.append({"x": route.energy_mj, "xref": "x2", "y": row, "text": energy, **beside})
        else:
            reason = {"text": f"No route: {plain(each.summary, 300)}", "hovertext": plain(each.summary, 900)}
            notes.append({"x": 0, "y": row, **reason, **beside})
    slowest = max((route.latency_ms for route in routes.values()), default=0) or 1
    title = f"Latency in ms, {time_basis(*routes.values())}"
    return figure(
        traces,
        theme,
        28 * len(alternatives) + 90,
        barmode="stack",
        annotations=notes,
        xaxis=axis(theme, title, domain=[0, 0.42], range=[0, slowest * 1.3]),
        xaxis3=axis(
            theme,
            "Share of the latency",
            domain=[0.46, 0.68],
            range=[0, 100],
            dtick=50,
            ticksuffix="%",
            anchor="y",
        ),
        xaxis2=axis(
            theme,
            "Energy in mJ, a rough estimate",
            domain=[0.74, 1],
            range=[0, (max(energies, default=0) or 1) * 1.6],
            anchor="y",
        ),
        yaxis=row_axis(theme, [each.name for each in alternatives]),
    )
