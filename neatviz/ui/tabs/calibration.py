"""In the Compare tab: this plan against times measured on a real system, and the platform that they make."""

from collections.abc import Mapping

import streamlit as st

from neatviz.analysis.calibration import wording
from neatviz.analysis.calibration.calibrating import calibrate
from neatviz.platforms.load import platform_text
from neatviz.render.charts.plotly import interactive
from neatviz.render.documents.csv import blank_times_csv
from neatviz.render.export import picture_bytes
from neatviz.render.figures import calibration_drawing
from neatviz.ui.session import TIMES_KEY
from neatviz.ui.state.own_platforms import add_platform
from neatviz.ui.tabs.parts import chart, file_stem, kept, outcome, row, show_table
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import note, uploader


def calibration_panel(view: View) -> None:
    files: Mapping[str, bytes] = st.session_state.get(TIMES_KEY, {})
    if not files:
        _ask_for_times(view)
        return
    key = (view.plan_key, *((name, hash(data)) for name, data in files.items()))
    with row():
        st.caption(plain(f"Measured: {', '.join(files)}"), width="content")
        st.button("Remove", key="remove_measured", on_click=st.session_state.pop, args=(TIMES_KEY, None))
    if not (calibration := outcome("Fitting the platform", calibrate, view.route, files, key=key)):
        return
    note(wording.summary(calibration), "answer")
    figure, svg = kept(
        "calibration",
        (key, view.theme),
        lambda: (
            interactive.measured_figure(calibration, view.theme),
            picture_bytes(calibration_drawing(calibration), "svg"),
        ),
    )
    chart(figure, "calibration")
    platform, stem = calibration.platform, file_stem(calibration.platform["name"])
    with row():
        st.button(
            "Plan with the corrected platform",
            key="use_calibrated",
            type="primary",
            on_click=view.edit,
            args=(lambda work: add_platform(work, platform),),
        )
        for label, data, name in (
            ("Download platform file", platform_text(platform).encode(), f"{stem}.yaml"),
            ("Download waterfall", svg, f"{stem}.svg"),
        ):
            st.download_button(
                label, data, name, key=f"download_{name[-4:].strip('.')}_measured", on_click="ignore"
            )
    for remark in calibration.remarks:
        note(remark)
    for table in (wording.unused_table, wording.steps_table, wording.figures_table):
        if rows := table(calibration):
            show_table(rows[0], rows[1:])


def _ask_for_times(view: View) -> None:
    note(
        "Run this graph on a real system, and bring its times back. They are drawn beside the modelled ones, and "
        "correct the platform's numbers, which makes other graphs more accurate too."
    )
    uploader(
        "A Neat run export (JSON), or a table with the columns step and busy_ms (CSV)",
        "measured",
        lambda files: st.session_state.update({TIMES_KEY: files}),
        accept_multiple_files=True,
    )
    st.download_button(
        "Download a table to fill in",
        blank_times_csv(view.route),
        f"{file_stem(view.route.graph.name)}_times.csv",
        "text/csv",
        key="download_blank_times",
        on_click="ignore",
    )
