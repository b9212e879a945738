"""The Streams tab: many frames of many streams, a sweep, and how much rests on assumed numbers."""

import streamlit as st

from neatviz.analysis.summaries import output_cells
from neatviz.analysis.what_if import WORSE_BY, robustness
from neatviz.base.errors import NeatvizError
from neatviz.base.units import counted, format_fps, format_ms
from neatviz.platforms.load import platform_document
from neatviz.platforms.provenance import platform_numbers
from neatviz.route.describe import provenance
from neatviz.ui.jobs.studies import Simulation, simulate_streams
from neatviz.ui.jobs.waiting import warm_up
from neatviz.ui.tabs.parts import (
    chart,
    choice,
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

_STEPS_IN_THE_SERVER = 20_000  # streams x frames x steps; more than this goes to a worker
_SMALL_CHARTS = (
    (
        ("utilization", "Utilisation", "in the steady state"),
        ("latency", "Latency", "from when a frame is due"),
    ),
    (
        ("queues", "Queues", "frames waiting for each step; in a long run, the peaks"),
        ("memory", "Memory in use", "all frames in flight"),
    ),
)


def streams_tab(view: View) -> None:
    warm_up()
    panels = {"simulation": "Simulation", "sweep": "Sweep", "assumed": "Assumed figures"}
    with row():
        panel = choice("Panel", panels, "streams_panel")
        st.caption(plain(provenance(view.route)))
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
        counts = {0: "Best fit", 1: "1 frame", 3: "3", 6: "6", 16: "16"}
        frames_shown = choice("Frames", counts, "pipeline_frames")
        st.caption("The first frames of each stream. Drag across a chart to zoom in.")
    with numbers:
        if (simulation := _simulate(view, frames_shown)) is None:
            return
        _headline(view, simulation)
    chart(simulation.charts[by], "pipeline")
    for pair in _SMALL_CHARTS:
        for column, (name, title, remark) in zip(st.columns(2), pair, strict=True):
            with column:
                heading(title, remark)
                chart(simulation.charts[name], f"streams_{name}")


def _headline(view: View, simulation: Simulation) -> None:
    run, latency = view.route.graph.run, simulation.latency_ms
    offered = f"of {format_fps(simulation.offered_fps)} offered" if simulation.offered_fps else "unpaced"
    dropped = f"{simulation.dropped:,} of {simulation.frames_in:,}"
    name, share = simulation.busiest or ("nothing", 0)
    stats = [
        ("Throughput", format_fps(simulation.throughput_fps), f"{counted(run.streams, 'stream')}, {offered}"),
        ("Median latency", format_ms(latency["p50"]), f"mean {format_ms(latency['mean'])}"),
        ("99th percentile", format_ms(latency["p99"]), f"worst {format_ms(latency['max'])}"),
        ("Frames dropped", dropped, f"queues of {run.queue_depth}, {run.overflow}"),
        ("Busiest", name, f"{share:.0%} in use"),
    ]
    if held_ms := view.route.jitter_buffer_ms:
        whole = format_ms(latency["p50"] + held_ms)
        stats.insert(3, ("Camera to result", whole, f"median + {format_ms(held_ms)} buffer"))
    if simulation.watts is not None:
        stats.append(("Mean power", f"{simulation.watts:.3g} W", f"idle part {simulation.watts_basis}"))
    show_stats(stats)
    if len(simulation.outputs) > 1 or view.route.has_occasional_output:
        show_table(
            ("Output", "Rate, all streams", "Median latency", "Worst latency", "Frames dropped"),
            ((output, *output_cells(report)) for output, report in simulation.outputs.items()),
        )


def _assumed_panel(view: View) -> None:
    heading(f"Does the verdict survive if every assumed figure is {WORSE_BY:.0%} worse?")
    result = outcome("Varying the assumed figures", robustness, view.route, key=view.plan_key)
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
        ("Assumed figure", "Now", f"{WORSE_BY:.0%} worse", "Why it is assumed"),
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
