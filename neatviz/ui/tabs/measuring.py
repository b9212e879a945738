"""In the Platform tab: measuring this computer, and planning on what was found."""

import streamlit as st

from neatviz.measuring.computer import COLUMNS, PART_LIMIT_S, SPREAD_MEANS, MeasuredComputer
from neatviz.measuring.platform_file import PLATFORM_NAME
from neatviz.ui.jobs.measuring import measure
from neatviz.ui.jobs.waiting import forget
from neatviz.ui.state.own_platforms import add_platform
from neatviz.ui.tabs.parts import heading, outcome, row, show_table
from neatviz.ui.text import plain
from neatviz.ui.this_computer import MEASURED_KEY, device_number, listed_devices, start_button
from neatviz.ui.view import View

_JOB, _IS_OPEN = "Measuring this computer", "measuring_is_open"


def measure_button() -> None:
    tip = "Times the CPU and an OpenCL device of the computer that runs neatviz, for about a minute."
    if start_button("Measure this computer", "measure_computer", tip, _JOB):
        st.session_state[_IS_OPEN] = True


def measuring_panel(view: View) -> None:
    if not st.session_state.get(_IS_OPEN):
        st.empty()  # keeps its place, so that the fields below are not rebuilt
        return
    with st.container(border=True, key="measuring"):
        if (listed := listed_devices()) is None:
            return
        with row():
            title, number = st.container(), device_number(listed)
            device = listed.chosen(number)
            with title:
                heading(
                    "This computer", f"The CPU, and {device.name} ({device.summary})" if device else "The CPU"
                )
            buttons = st.container(horizontal=True, width="content")
        if measured := outcome(_JOB, measure, listed, number, time_limit_s=2 * PART_LIMIT_S):
            st.session_state[MEASURED_KEY] = measured
            with buttons:
                _buttons(view, measured)
            for warning in measured.warnings:
                st.warning(plain(warning))
            show_table(COLUMNS, measured.rows)
            st.caption(SPREAD_MEANS)
        buttons.button("Close", "close_measuring", type="tertiary", on_click=_close)


def _close() -> None:
    forget(_JOB)
    st.session_state[_IS_OPEN] = False


def _buttons(view: View, measured: MeasuredComputer) -> None:
    def use() -> None:
        view.edit(lambda work: add_platform(work, measured.document))

    is_used = view.graph.platform == measured.document
    st.button("Plan on it", "use_measured", type="primary", on_click=use, disabled=is_used)
    st.download_button(
        "Download",
        measured.text,
        f"{PLATFORM_NAME}.yaml",
        "application/yaml",
        "download_measured",
        on_click="ignore",
    )
