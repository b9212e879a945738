"""What the rest of the page shows of the Run tab's run: a small picture for each step's card."""

import streamlit as st

from neatviz.ui.jobs import waiting
from neatviz.ui.jobs.running import RunReport
from neatviz.ui.tabs.run_inputs import run_key
from neatviz.ui.view import View

RUNNING = "Running the frame"


def finished_run(view: View) -> RunReport | None:
    """That of the plan on the screen and the files now given to it, whichever tab is open."""
    report: RunReport | None = None if view.is_stale else waiting.finished(RUNNING, run_key(view))
    return report


def thumbnails(view: View) -> dict[str, str]:
    """A data URI for each step whose result can be pictured, once a run has finished. It starts no run."""
    report = finished_run(view)
    return dict(report.thumbnails) if report else {}


def follow_run(view: View, pictured: RunReport | None) -> None:
    """Call it last. The route was drawn when `finished_run` gave `pictured`, and is drawn again for a newer run."""
    waiting.keep_waiting(RUNNING, run_key(view))
    if finished_run(view) is not pictured:
        st.rerun()
