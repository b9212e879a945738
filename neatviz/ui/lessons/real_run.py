"""Below the six steps of an offload: a button that really runs it, for measured times beside the modelled ones."""

from dataclasses import dataclass

import streamlit as st

from neatviz.teaching.real_offload import ModelledOffload, RealOffload
from neatviz.ui.jobs.measuring import offload
from neatviz.ui.jobs.waiting import forget
from neatviz.ui.tabs.parts import outcome, row
from neatviz.ui.this_computer import device_number, last_measured, listed_devices, start_button

_JOB, _KEY = "Running it", "real_run"


@dataclass
class _RealRun:
    asked_for: object  # so that a run is never shown for another size or variant
    result: RealOffload | None = None


def _identity(modelled: ModelledOffload) -> object:
    return modelled.offload, modelled.columns


def _run_of(modelled: ModelledOffload | None) -> _RealRun | None:
    run: _RealRun | None = st.session_state.get(_KEY)
    return run if run and modelled and run.asked_for == _identity(modelled) else None


def real_result(modelled: ModelledOffload | None) -> RealOffload | None:
    """The times of this very offload, if it has been run. A run of any other is stopped."""
    run, other = _run_of(modelled), st.session_state.get(_KEY)
    if other and other is not run and other.result is None:
        _put_away()
    return run.result if run else None


def _put_away() -> None:
    forget(_JOB)
    st.session_state.pop(_KEY, None)


def real_run_controls(modelled: ModelledOffload) -> None:
    run, tip = _run_of(modelled), "Runs this kernel on an OpenCL device, and times each of the six steps."
    shown = run.result if run else None
    with (controls := row()):
        if start_button("Run it again" if shown else "Run it on this computer", "lesson_run", tip, _JOB):
            st.session_state[_KEY] = _RealRun(_identity(modelled))
            st.rerun()
        if shown:
            st.button("Modelled alone", "lesson_put_away", type="tertiary", on_click=_put_away)
    if run and (listed := listed_devices()):
        with controls:
            number = device_number(listed)
        run.result = outcome(
            _JOB, offload, modelled, listed, number, last_measured(), key=(run.asked_for, number)
        )
        if run.result != shown:
            st.rerun()  # the picture above is drawn already
