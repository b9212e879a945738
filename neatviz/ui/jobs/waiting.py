"""Long work from the page: it runs in a worker process, shows its progress, and can be cancelled.

A session remembers one job under each label, running or ended. Streamlit runs the page again at every click,
and each run that asks for the same job finds it there, so no job is lost, doubled or started again unasked.
Inside `together`, no job holds up the page or another job's bar: the page is drawn first, and waits after.
"""

import copy
import threading
import time
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from neatviz.ui.jobs.pool import TIME_LIMIT_S, Cancelled, WorkerJob, warm_up
from neatviz.ui.jobs.process import JobError, report_progress
from neatviz.ui.text import plain

__all__ = [
    "Cancelled",
    "JobError",
    "Pending",
    "finished",
    "forget",
    "is_stopped",
    "keep_waiting",
    "report_progress",
    "run_job",
    "together",
    "warm_up",
]

Result = TypeVar("Result")
JOBS_AT_ONCE = 2  # for each session, so that no one takes all of the workers
_REMEMBERED = 16
_QUIET_S = 0.25  # a job that ends sooner shows no progress bar
_REFRESH_S = 0.15


class Pending(Cancelled):
    """The job has no result yet. Its bar is drawn, and the page runs again when it ends."""


Bars = dict[str, tuple[WorkerJob, DeltaGenerator]]
"""By label, the jobs that a run of the page waits for, and where each shows its progress."""
_bars: ContextVar[Bars | None] = ContextVar("bars", default=None)


@dataclass(frozen=True)
class _Request:
    identity: Any
    job: WorkerJob


class _SessionJobs:
    def __init__(self) -> None:
        self.requests: dict[str, _Request] = {}  # the one most recently asked for comes last
        self.lock = threading.Lock()  # an interrupted run of the page may overlap with the next
        weakref.finalize(self, _cancel_all, self.requests)

    def job(
        self, label: str, identity: object, start: Callable[[], WorkerJob], on_page: Collection[str] = ()
    ) -> WorkerJob:
        with self.lock:
            if label in self.requests and self.requests[label].identity != identity:
                self.drop(label)
            if label not in self.requests:
                # The user has moved on from the older ones, unless they are still on the page.
                running = [name for name, each in self.requests.items() if not each.job.ended.is_set()]
                left = [name for name in running if name not in on_page]
                surplus = max(len(running) + 1 - JOBS_AT_ONCE, 0)
                for name in left[:surplus] + list(self.requests)[: 1 - _REMEMBERED]:
                    self.drop(name)
            request = self.requests.pop(label, None) or _Request(identity, start())
            self.requests[label] = request
            return request.job

    def drop(self, label: str) -> None:
        if request := self.requests.pop(label, None):
            request.job.cancel()


def _cancel_all(requests: dict[str, _Request]) -> None:
    for request in requests.values():
        request.job.cancel()


def _session_jobs() -> _SessionJobs:
    if "jobs" not in st.session_state:
        st.session_state["jobs"] = _SessionJobs()
    jobs: _SessionJobs = st.session_state["jobs"]
    return jobs


def forget(label: str) -> None:
    """Stop the job under this label and drop its outcome, so that the next `run_job` starts afresh."""
    jobs = _session_jobs()
    with jobs.lock:
        jobs.drop(label)


def is_stopped(label: str, key: object) -> bool:
    """Whether the job with this label and key was cancelled, or has failed."""
    job = _job(label, key)
    return bool(job and job.error)


def _job(label: str, key: object) -> WorkerJob | None:
    request = _session_jobs().requests.get(label)
    return request.job if request and request.identity[1] == key else None


def finished(label: str, key: object) -> Any:
    """The result of the job with this label and key, or None. It neither starts one nor waits."""
    job = _job(label, key)
    return job.result if job and job.ended.is_set() and not job.error else None


def keep_waiting(label: str, key: object) -> None:
    """Inside `together`, run the page again when this job ends, though what started it has left the page."""
    job, bars = _job(label, key), _bars.get()
    if job and not job.ended.is_set() and bars is not None and label not in bars:
        with st.container(key="job_left_behind"):
            bars[label] = job, st.empty()


@contextmanager
def together() -> Iterator[Bars]:
    """Inside, `run_job` raises Pending in place of waiting. The end waits for any of them, and runs again."""
    bars: Bars = {}
    token = _bars.set(bars)
    try:
        yield bars
    finally:
        _bars.reset(token)
    if bars:
        with st.container(key="all_drawn"):  # tells the style sheet that whatever is still stale is left over
            st.html("<span></span>")
        _wait_for_any(bars)
        st.rerun()


def _wait_for_any(bars: Bars) -> None:
    """A bar is sent only when its words change, since a whole class may be waiting at once."""
    said: dict[str, str] = {}
    while not any(job.ended.is_set() for job, _ in bars.values()):
        for label, (job, bar) in bars.items():
            fraction, words = _progress(label, job)
            if said.get(label) != words:
                bar.progress(fraction, words)
                said[label] = words
        st.session_state.get("jobs")  # reading the state is what lets a click interrupt this wait
        job.ended.wait(_REFRESH_S)


def run_job(
    label: str,
    function: Callable[..., Result],
    *args: Any,
    key: object = None,
    time_limit_s: float = TIME_LIMIT_S,
    cancel_button: bool = True,
) -> Result:
    """Wait for `function(*args)` in a worker, which may call `report_progress`.

    The job is the same as the label's last if `key` is equal, or without a key, if the arguments are. It then
    has the same outcome until `forget(label)`: its result, its NeatvizError, or Cancelled. For Cancelled and
    JobError, a button that starts it again has been drawn already.
    """
    jobs, bars = _session_jobs(), _bars.get()
    identity = (function, args if key is None else key)
    job = jobs.job(label, identity, lambda: WorkerJob(function, args, time_limit_s), bars or ())
    place = st.empty()
    age_s = time.monotonic() - (job.started_s or time.monotonic())
    if not job.ended.wait(max(_QUIET_S - age_s, 0)):
        with place.container(horizontal=True, vertical_alignment="center"):
            bar = st.empty()
            if cancel_button:
                st.button("Cancel", key=f"cancel_job:{label}", on_click=job.cancel)
        if bars is not None:
            bar.progress(*_progress(label, job))
            bars[label] = job, bar
            raise Pending
        _wait_for_any({label: (job, bar)})
        place.empty()
    if isinstance(job.error, Cancelled | JobError):
        with place.container(horizontal=True, vertical_alignment="center"):
            ending = "cancelled" if isinstance(job.error, Cancelled) else "stopped"
            st.caption(f"{plain(label)}: {ending}.", width="content")
            st.button("Start again", key=f"restart_job:{label}", on_click=forget, args=(label,))
    if job.error:
        raise copy.copy(job.error)  # the kept one would gather a traceback, and its frames, at every raise
    result: Result = job.result
    return result


def _progress(label: str, job: WorkerJob) -> tuple[float, str]:
    if job.started_s is None:
        return 0.0, f"{plain(label)}: waiting for a free worker"
    elapsed_s = time.monotonic() - job.started_s
    if job.progress is None:  # it cannot tell how far it is, so the bar only creeps, and gives no number
        return elapsed_s / (elapsed_s + 10), f"{plain(label)}: {elapsed_s:.0f} s"
    fraction = min(max(job.progress, 0.0), 1.0)
    return fraction, f"{plain(label)}: {fraction:.0%}"
