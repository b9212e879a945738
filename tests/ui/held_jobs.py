"""The page's jobs, each of which waits while a file of its name is in the folder $HELD_JOBS."""

import os
import time
from pathlib import Path

from neatviz.ui.jobs.process import report_progress
from neatviz.ui.jobs.studies import sweep_points
from neatviz.ui.state.planning import plan_and_judge


def _wait(name):
    report_progress(0.5)
    while Path(os.environ["HELD_JOBS"], name).exists():
        time.sleep(0.05)


def search(graph):
    _wait("search")
    return plan_and_judge(graph)


def sweep(graph, paths, values):
    _wait("sweep")
    return sweep_points(graph, paths, values[:2])
