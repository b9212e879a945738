"""The Streams tab: many frames of many streams, a sweep, and how much rests on assumed numbers."""

from collections.abc import Sequence

import streamlit as st

from neatviz.analysis.summaries import output_cells
from neatviz.analysis.what_if import WORSE_BY, robustness
from neatviz.base.errors import NeatvizError
from neatviz.base.units import counted, format_fps, format_ms
from neatviz.platforms.load import platform_document
from neatviz.platforms.provenance import platform_numbers
from neatviz.route.describe import stream_noun
from neatviz.ui.jobs.studies import Simulation, simulate_streams
from neatviz.ui.jobs.waiting import warm_up
from neatviz.ui.tabs.parts import (
    chart,
    choice,
    fold,
    heading,
    kept,
    outcome,
    row,
    show_stats,
    show_table,
)
from neatviz.ui.tabs.sweep import sweep_panel
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import note

_STEPS_IN_THE_SERVER = 20_000  # streams x frames x steps; more than this goes to a worker
_MAIN_CHARTS = (
    ("utilization", "Utilisation", "in the steady state"),
    ("latency", "Latency", "from when a frame is due"),
)
_MORE_CHARTS = (
    ("queues", "Queues", "frames waiting for each step; in a long run, the peaks"),
    ("memory", "Memory in use", "all frames in flight"),
)


def streams_tab(view: View) -> None:
    warm_up()
    panels = {"simulation": "Simulation", "sweep": "Vary a number", "assumed": "Test the assumptions"}
    panel = choice("Panel", panels, "streams_panel")
    if untimed := view.route.untimed:
        note(
            f"The work of '{untimed[0]}' is unknown, so every rate here is too high, and every time too low.",
            "warning",
        )
    {"simulation": _simulation_panel, "sweep": sweep_panel, "assumed": _assumed_panel}[panel](view)


def _simulate(view: View, frames_shown: int) -> Simulation | None:
    run, key = view.route.graph.run, (view.plan_key, view.theme, frames_shown)
    if run.streams * run.frames * len(view.route.steps) > _STEPS_IN_THE_SERVER:
        return outcome("Simulating", simulate_streams, view.route, view.theme, frames_shown, key=key)
    try:
        return kept("simulation", key, lambda: simulate_streams(view.route, view.theme, frames_shown))
    except NeatvizError as error:
        st.error(plain(str(error)))
        return None


def _simulation_panel(view: View) -> None:
    numbers = st.container()
    with row():
        by = choice("Rows", {"processor": "By processor", "step": "By step"}, "pipeline_by")
        counts = {0: "Automatic", 1: "1 frame", 3: "3", 6: "6", 16: "16"}
        frames_shown = choice("Frames", counts, "pipeline_frames")
        st.caption("The first frames of each stream. Drag across a chart to zoom in.")
    with numbers:
        if (simulation := _simulate(view, frames_shown)) is None:
            return
        _headline(view, simulation)
    chart(simulation.charts[by], "pipeline")
    _side_by_side(simulation, _MAIN_CHARTS)
    if (section := fold("Queues and memory over time", "streams_more")).open:
        with section:
            _side_by_side(simulation, _MORE_CHARTS)


def _side_by_side(simulation: Simulation, charts: Sequence[tuple[str, str, str]]) -> None:
    for column, (name, title, remark) in zip(st.columns(len(charts)), charts, strict=True):
        with column:
            heading(title, remark)
            chart(simulation.charts[name], f"streams_{name}")


def _headline(view: View, simulation: Simulation) -> None:
    run, latency = view.route.graph.run, simulation.latency_ms
    offered = f"{format_fps(simulation.offered_fps)} offered" if simulation.offered_fps else "no set rate"
    streams = counted(run.streams, stream_noun(view.route))
    dropped = f"{simulation.dropped:,} of {simulation.frames_in:,}"
    stats = [
        ("Throughput", format_fps(simulation.throughput_fps), f"{streams}, {offered}"),
        ("Median latency", format_ms(latency["p50"]), f"mean {format_ms(latency['mean'])}"),
        ("Worst latency", format_ms(latency["max"]), f"99% within {format_ms(latency['p99'])}"),
        ("Frames dropped", dropped, f"queues hold {counted(run.queue_depth, 'frame')}"),
    ]
    if held_ms := view.route.jitter_buffer_ms:
        whole = format_ms(latency["p50"] + held_ms)
        stats.insert(3, ("Camera to result", whole, f"median + {format_ms(held_ms)} jitter buffer"))
    if simulation.watts is not None:
        stats.append(("Mean power", f"{simulation.watts:.3g} W", f"idle power is {simulation.watts_basis}"))
    show_stats(stats)
    if len(simulation.outputs) > 1 or view.route.has_occasional_output:
        show_table(
            ("Output", "Rate, all streams", "Median latency", "Worst latency", "Frames dropped"),
            ((output, *output_cells(report)) for output, report in simulation.outputs.items()),
        )


def _assumed_panel(view: View) -> None:
    heading(f"Does the verdict hold if every assumed number is {WORSE_BY:.0%} worse?")
    result = outcome("Varying the assumed numbers", robustness, view.route, key=view.plan_key)
    if result is None:
        return
    fits = result.verdict.fits if result.verdict else None
    tell = st.success if fits else st.info if fits is None or result.survives else st.warning
    tell(plain(result.line))
    graph = view.route.graph
    assumed = [
        number
        for number in platform_numbers(platform_document(graph.platform, graph.files))
        if number.basis == "assumed" and number.worse(WORSE_BY)
    ]
    if not assumed:
        return
    assumed.sort(key=lambda number: number != result.measure_first)
    show_table(
        ("Assumed number", "Now", f"{WORSE_BY:.0%} worse", "Why it is assumed"),
        (
            (
                number.path + (" (matters most)" if number == result.measure_first else ""),
                f"{number.value:,.6g}",
                f"{number.worse(WORSE_BY):,.4g}",
                number.source,
            )
            for number in assumed
        ),
    )
    st.caption("Once you have measured one, enter it in the Platform tab.")
