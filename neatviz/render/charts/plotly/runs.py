"""Plotly charts of a simulated run: how busy, how queued, how full and how late."""

import math

import numpy as np
import plotly.graph_objects as go

from neatviz.base.units import NS_PER_MS, format_bytes, format_ms
from neatviz.kernels.arrays import Array
from neatviz.render.canvas.palette import THEMES, resource_colours, series_colour
from neatviz.render.charts.data import time_basis
from neatviz.render.charts.plotly.style import Spec, axis, figure, plain, row_axis
from neatviz.render.diagram.content import step_title
from neatviz.simulator.history import Level, memory_levels, queue_levels
from neatviz.simulator.timeline import Timeline

_HEIGHT = 260
_MOST_POINTS = 2_000
_MOST_CORNERS = 300  # of a line; more would blur into a band
_PEAKS = 50  # stand for a longer line; few enough that each spans several frames
_MOST_LINES = 8
_MOST_RESOURCES = 40
_DASHES = ("solid", "dash", "dot", "dashdot")
_BYTE_UNITS = ("B", "kB", "MB", "GB", "TB")


def limit_line(value: float, text: str, theme: str, vertical: bool = False) -> Spec:
    """Layout for a labelled line across a chart."""
    ink = THEMES[theme].soft_ink
    own, other = "xy" if vertical else "yx"
    line = {f"{own}0": value, f"{own}1": value, f"{other}ref": "paper", f"{other}0": 0, f"{other}1": 1}
    place = {own: value, f"{other}ref": "paper", other: 1, "xanchor": "right", "yanchor": "bottom"}
    return {
        "shapes": [{"type": "line", "line": {"color": ink, "width": 1.5, "dash": "dash"}, **line}],
        "annotations": [{"text": text, "showarrow": False, "font": {"color": ink}, **place}],
    }


def utilization_figure(timeline: Timeline, theme: str) -> go.Figure:
    route, shares = timeline.route, timeline.utilization
    busiest = set(sorted(shares, key=lambda name: -shares[name])[:_MOST_RESOURCES])
    names, colours = [name for name in shares if name in busiest], resource_colours(route.platform, theme)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [100 * shares[name] for name in names],
        "y": list(range(len(names))),
        "width": 0.7,
        "marker": {"color": [colours[name].line for name in names]},
        "text": [
            ("<1%" if 0 < shares[name] < 0.005 else f"{shares[name]:.0%}").replace("<", "&lt;")
            + (", busiest" if name == timeline.bottleneck else "")
            for name in names
        ],
        "textposition": "outside",
        "cliponaxis": False,
        "constraintext": "none",
        "hoverinfo": "skip",
    }
    headroom = timeline.settings.headroom
    return figure(
        [bars],
        theme,
        max(_HEIGHT, 22 * len(names) + 80),
        xaxis=axis(
            theme, f"Time busy in the steady state, {time_basis(route)}", range=[0, 101], ticksuffix="%"
        ),
        yaxis=row_axis(theme, [timeline.resource_name(name) for name in names]),
        showlegend=False,
        margin={"l": 8, "r": 84, "t": 30, "b": 8},  # for the text after a full bar
        **(limit_line(100 * (1 - headroom), f"{headroom:.0%} headroom", theme, True) if headroom else {}),
    )


def _thinned(times: Array, values: Array, most: int) -> tuple[list[float], list[float]]:
    """At most so many points, with times in milliseconds. Each is the peak of those that it stands for."""
    starts = np.arange(0, len(times), math.ceil(len(times) / most) or 1)
    return (times[starts] / NS_PER_MS).tolist(), np.maximum.reduceat(values, starts).tolist()


def _level_line(name: str, level: Level, position: int, colour: str, unit: float = 1) -> Spec:
    is_long = len(level.times_ns) > _MOST_CORNERS
    times, values = _thinned(level.times_ns, level.values / unit, _PEAKS if is_long else _MOST_CORNERS)
    if is_long:
        times, values = [*times, int(level.times_ns[-1]) / NS_PER_MS], [*values, values[-1]]
    line = {"shape": "hv", "color": colour, "width": 1.5, "dash": _DASHES[position % len(_DASHES)]}
    return {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name, 300),
        "x": times,
        "y": values,
        "line": line,
    }


def _time_axis(timeline: Timeline, theme: str, what: str = "Time") -> Spec:
    return axis(
        theme, f"{what} in ms, {time_basis(timeline.route)}", rangemode="tozero", exponentformat="none"
    )


def queue_figure(timeline: Timeline, theme: str) -> go.Figure:
    """The four steps with the longest queues. In a long run, each line follows its peaks."""
    route, levels = timeline.route, queue_levels(timeline)
    colours = resource_colours(route.platform, theme)
    longest = sorted((name for name in levels if levels[name].peak), key=lambda name: -levels[name].peak)
    lines = [
        _level_line(step_title(route, step), levels[step.id], position, colours[step.resource].line)
        for position, step in enumerate(route.step[name] for name in longest[: len(_DASHES)])
    ]
    peak = levels[longest[0]].peak if longest else 1
    counts = axis(theme, "Frames waiting", range=[0, peak * 1.08], **({"dtick": 1} if peak < 6 else {}))
    times = _time_axis(timeline, theme)
    if lines:
        return figure(lines, theme, _HEIGHT, xaxis=times, yaxis=counts)
    note = {
        "text": "No frame ever waits.",
        "xref": "paper",
        "yref": "paper",
        "x": 0.5,
        "y": 0.5,
        "showarrow": False,
    }
    end_ms = max(int(trace.finish_ns.max()) for trace in timeline.traces) / NS_PER_MS
    times |= {"range": [0, end_ms or 1], "showgrid": False}
    return figure([], theme, _HEIGHT, xaxis=times, yaxis=counts, annotations=[note])


def memory_use_figure(timeline: Timeline, theme: str) -> go.Figure:
    """Live buffers in each memory. The legend sets each peak against the memory's capacity."""
    levels = sorted(memory_levels(timeline).items(), key=lambda item: -item[1].peak)[:_MOST_LINES]
    peak = max((level.peak for _, level in levels), default=0)
    power = min(len(_BYTE_UNITS) - 1, (len(str(peak)) - 1) // 3)
    lines = []
    for position, (name, level) in enumerate(levels):
        capacity = timeline.route.platform.memories[name].capacity_bytes
        label = f"{name}: peak {format_bytes(level.peak)}" + (
            f" of {format_bytes(capacity)}" if capacity else ""
        )
        lines.append(_level_line(label, level, position, series_colour(position, theme).line, 1000**power))
    sizes = axis(theme, f"Live buffers in {_BYTE_UNITS[power]}", rangemode="tozero")
    return figure(lines, theme, _HEIGHT, xaxis=_time_axis(timeline, theme), yaxis=sizes)


def latency_figure(timeline: Timeline, theme: str) -> go.Figure:
    """Each frame's latency against the time that it was due, with the percentiles and the limit."""
    due_ns = np.concatenate([trace.due_ns[trace.came_out] for trace in timeline.traces])
    order = np.argsort(due_ns, kind="stable")
    times, latencies = _thinned(due_ns[order], timeline.latencies_ms[order], _MOST_POINTS)
    traces: list[Spec] = [
        {
            "type": "scatter",
            "mode": "markers",
            "name": "frame",
            "x": times,
            "y": latencies,
            "marker": {"size": 4, "opacity": 0.6, "color": series_colour(0, theme).line},
            "hovertemplate": "%{y:.3~f} ms<extra></extra>",
        }
    ]
    figures, limit = timeline.latency_ms, timeline.settings.max_latency_ms
    for name, dash in (("p50", "solid"), ("p99", "dot")):
        line = {"color": THEMES[theme].ink, "width": 1.2, "dash": dash}
        level = {"x": [times[0], times[-1]], "y": [figures[name]] * 2, "line": line, "hoverinfo": "skip"}
        traces.append(
            {"type": "scatter", "mode": "lines", "name": f"{name} {format_ms(figures[name])}", **level}
        )
    top = max(figures["max"], limit or 0) * 1.15 or 1
    return figure(
        traces,
        theme,
        _HEIGHT,
        xaxis=_time_axis(timeline, theme, "Due time"),
        yaxis=axis(theme, "Latency in ms", range=[0, top]),
        **(limit_line(limit, f"limit {format_ms(limit)}", theme) if limit else {}),
    )
