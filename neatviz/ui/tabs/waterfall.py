"""The Waterfall tab: one frame, step by step. It is redrawn at every edit, so it does nothing else."""

import streamlit as st

from neatviz.render.charts.plotly.interactive import waterfall_figure
from neatviz.route.describe import headline
from neatviz.ui.tabs.parts import choice, kept, row, step_chart
from neatviz.ui.text import plain
from neatviz.ui.view import View


def waterfall_tab(view: View) -> None:
    with row():
        by = choice("Rows", {"step": "By step", "processor": "By processor"}, "waterfall_by")
        st.caption(plain(f"{headline(view.route)} Click a bar to see why it is there."))
    figure = kept(
        "waterfall",
        (view.plan_key, view.theme, by, view.selected_step),
        lambda: waterfall_figure(view.route, view.theme, by=by, selected=view.selected_step),
    )
    step_chart(figure, "waterfall", view)
