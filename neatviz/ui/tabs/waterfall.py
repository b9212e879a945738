"""The Waterfall tab: one frame, step by step or layer by layer. It is redrawn at every edit, so it does no more."""

import streamlit as st

from neatviz.analysis.layers import beside_the_board, layered_steps, layers_summary, short_name
from neatviz.base.errors import InputError
from neatviz.base.units import format_count, format_ms
from neatviz.render.charts.layers import require_layers
from neatviz.render.charts.plotly.interactive import layers_figure, waterfall_figure
from neatviz.route.describe import stream_noun, transfers
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.tabs.parts import chart, choice, heading, kept, row, show_table, step_chart
from neatviz.ui.text import plain
from neatviz.ui.view import View

_ROWS = {"step": "By step", "processor": "By processor", "layer": "By layer"}
_SLOWEST = 15


def waterfall_tab(view: View) -> None:
    with row():
        by = choice("Rows", _ROWS, "waterfall_by")
        if by == "layer":
            st.caption(plain(" ".join(map(layers_summary, layered_steps(view.route)[:2]))))
        else:
            st.caption(plain(_caption(view.route)))
    if by == "layer":
        _layers(view)
        return
    figure = kept(
        "waterfall",
        (view.plan_key, view.theme, by, view.selected_step),
        lambda: waterfall_figure(view.route, view.theme, by=by, selected=view.selected_step),
    )
    step_chart(figure, "waterfall", view)


def _caption(route: RouteGraph) -> str:
    """It sets this frame's time against the verdict's, which is on the same screen."""
    if route.untimed:
        return f"The work of '{route.untimed[0]}' is unknown, so the bars are too short."
    alone = f"One frame alone takes {format_ms(route.latency_ms)}, with {transfers(route)}."
    if route.graph.run.streams == 1:
        return f"{alone} Click a bar for details."
    return f"{alone} The worst latency adds any waiting for other {stream_noun(route)}s' frames."


def _layers(view: View) -> None:
    route = view.route
    try:
        steps = require_layers(route)
    except InputError as error:
        st.info(plain(error.message))
        return
    figure, measured = kept(
        "layers",
        (view.plan_key, view.theme),
        lambda: (layers_figure(route, view.theme), [beside_the_board(route, step) for step in steps]),
    )
    for line in dict.fromkeys(filter(None, measured)):
        st.caption(plain(line))
    chart(figure, "layers")
    heading("The slowest layers", "Export has every layer, as a CSV table")
    slowest = sorted(
        ((step, each) for step in steps for each in step.layers), key=lambda pair: -pair[1].busy_ms
    )
    show_table(
        ("Layer", "Operator", "Multiply-adds", "Busy", "How one call adds up"),
        (
            (
                f"{step.id}: " * (len(steps) > 1) + short_name(layer),
                layer.op,
                format_count(layer.macs) if layer.macs else "",
                format_ms(layer.busy_ms),
                "; ".join(map(str, layer.terms)),
            )
            for step, layer in slowest[:_SLOWEST]
        ),
    )
