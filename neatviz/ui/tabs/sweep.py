"""The Streams tab's sweep: plan and simulate again for each value of some numbers in the document."""

from collections.abc import Sequence

import numpy as np
import streamlit as st

from neatviz.analysis.sweep import SweepPoint, sweep_warnings, sweepable
from neatviz.analysis.verdict import STATUS_WORDS
from neatviz.base.units import format_bytes, format_fps, format_ms
from neatviz.render.canvas.svg import svg_text
from neatviz.render.charts.plotly import interactive
from neatviz.render.figures import sweep_drawing
from neatviz.ui.jobs.studies import sweep_points
from neatviz.ui.tabs.parts import chart, kept, outcome, show_table
from neatviz.ui.text import plain
from neatviz.ui.view import View

_STREAMS = "run.streams"
_MOST_POINTS = 64
_LARGEST = 1e15  # a browser's numbers are exact up to about here


def starting_range(path: str, value: float) -> tuple[float, float, int]:
    """From, to, and how many points: around the present value."""
    if path == _STREAMS:
        return 1, max(32, value), 32
    if isinstance(value, int) and value < 4:
        return 1, 8, 8
    low, high = (value / 4, value * 2) if value else (0, 1)
    low = round(low) if isinstance(value, int) else low
    return max(-_LARGEST, min(low, _LARGEST)), max(-_LARGEST, min(high, _LARGEST)), 8


def sweep_values(first: float, last: float, count: int, *, geometric: bool, whole: bool) -> list[float]:
    """With `whole`, a range between two whole numbers keeps to whole numbers."""
    values = (np.geomspace if geometric else np.linspace)(first, last, count)
    if whole and first == int(first) and last == int(last):
        return sorted({float(round(value)) for value in values})
    return sorted({float(f"{value:.6g}") for value in values})


def sweep_panel(view: View) -> None:
    graph, state = view.route.graph, st.session_state
    numbers = kept("sweepable", view.plan_key, lambda: {"run.fps": 30.0} | sweepable(graph))

    if "sweep_paths" not in state or not all(path in numbers for path in state["sweep_paths"]):
        state["sweep_paths"], state["sweep_range_of"] = [_STREAMS], None
    # Compared on every run, since a quick second click would cut a callback short.
    leading = next(iter(state["sweep_paths"]), _STREAMS)
    if state.get("sweep_range_of") != leading:
        first, last, state["sweep_count"] = starting_range(leading, numbers[leading])
        state["sweep_first"], state["sweep_last"] = float(first), float(last)
        state["sweep_range_of"] = leading
    with st.container(horizontal=True, vertical_alignment="bottom"):
        paths = st.multiselect(
            "Numbers to vary",
            list(numbers),
            key="sweep_paths",
            help="Several move together, such as a width and a height.",
            select_all=False,
            persist_state="session",
        )
        first, last = _end("From", "sweep_first"), _end("To", "sweep_last")
        count = st.number_input(
            "Points", 2, _MOST_POINTS, key="sweep_count", width=80, persist_state="session"
        )
        geometric = st.toggle("Log scale", key="sweep_geometric", persist_state="session")
    if not paths:
        st.info("Choose a number to vary.")
    elif geometric and min(first, last) <= 0:
        st.error("A log scale needs both ends above 0.")
    else:
        whole = any(isinstance(numbers[path], int) for path in paths)
        _show_sweep(view, paths, sweep_values(first, last, count, geometric=geometric, whole=whole))


def _end(label: str, key: str) -> float:
    return st.number_input(
        label, -_LARGEST, _LARGEST, step=1.0, format="%g", key=key, width=110, persist_state="session"
    )


def _show_sweep(view: View, paths: Sequence[str], values: Sequence[float]) -> None:
    key = (view.plan_key, paths, values)
    points = outcome("Sweeping", sweep_points, view.route.graph, paths, values, key=key)
    if points is None:
        return
    failed = [point for point in points if point.error]
    if failed:
        summary = f"{len(failed)} of {len(points)} values have no plan. At {failed[0].value:,.12g}"
        st.warning(plain(f"{summary}: {failed[0].error}"))
    for warning in [each for each in sweep_warnings(points) if each not in view.route.warnings][:3]:
        st.warning(plain(warning))
    if len(failed) < len(points):
        figure, svg = kept(
            "sweep",
            (key, view.theme),
            lambda: (
                interactive.sweep_figure(", ".join(paths), points, view.theme),
                svg_text(sweep_drawing(view.route.graph.name, ", ".join(paths), points, "light")),
            ),
        )
        chart(figure, "sweep")
        header = (
            "Verdict",
            "One frame alone",
            "Worst latency",
            "Throughput",
            "Dropped",
            "Copied",
            "Runs out first",
        )
        show_table(("Value", *header), map(_row, points))
        st.download_button(
            "Download the chart as SVG",
            svg,
            "sweep.svg",
            "image/svg+xml",
            key="sweep_download",
            on_click="ignore",
        )


def _row(point: SweepPoint) -> tuple[str, ...]:
    if point.error:
        return f"{point.value:,.12g}", "no plan", "", "", "", "", "", point.error
    return (
        f"{point.value:,.12g}",
        STATUS_WORDS[point.status],
        format_ms(point.frame_latency_ms or 0),
        point.worst_frame,
        format_fps(point.throughput_fps) if point.throughput_fps else "–",
        f"{point.dropped_share:.0%}",
        format_bytes(point.transfer_bytes),
        point.bottleneck or "nothing",
    )
