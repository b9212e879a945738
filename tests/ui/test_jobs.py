"""Jobs in real worker processes. The workers import this module to find its functions."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from unittest.mock import Mock

import pytest

from neatviz.base.errors import InputError
from neatviz.ui.jobs import pool
from neatviz.ui.jobs.pool import Cancelled, WorkerJob
from neatviz.ui.jobs.process import JobError, report_progress

PATIENCE_S = 60
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="looks at processes as POSIX does")


def held(folder, name="job"):
    """Leaves a line for each start, and ends when the test makes the file 'go'."""
    with Path(folder, name).open("a") as starts:
        starts.write(f"{os.getpid()}\n")
    report_progress(0.5)
    while not Path(folder, "go").exists():
        time.sleep(0.01)
    return name


def refuse():
    raise InputError("It is too wide.", "Narrow it.", stage="fit", line=7)


def chatter():
    print("a library's banner", flush=True)
    os.write(1, b"and one from C\n")
    return "intact"


def start(function, *arguments, **options):
    return WorkerJob(function, arguments, **options)


def ended(job):
    assert job.ended.wait(PATIENCE_S)
    return job


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_jobs_run_in_another_process_which_is_used_again():
    first, second = (ended(start(os.getpid)).result for _ in range(2))
    assert first == second != os.getpid()


@posix_only
def test_a_worker_runs_at_low_priority():
    assert ended(start(os.nice, 0)).result == min(19, os.nice(0) + 10)


def test_an_error_keeps_its_kind_and_place():
    error = ended(start(refuse)).error
    assert type(error) is InputError
    assert str(error) == "line 7, stage 'fit': It is too wide. Narrow it."


def test_printing_does_not_corrupt_the_answer():
    assert ended(start(chatter)).result == "intact"


@pytest.mark.parametrize(
    ("function", "arguments", "words"),
    [(divmod, (1, 0), "ZeroDivisionError"), (threading.Lock, (), "TypeError"), (os._exit, (3,), "stopped")],
)
def test_a_fault_or_a_dead_worker_gives_a_message_and_the_next_job_works(function, arguments, words):
    error = ended(start(function, *arguments)).error
    assert isinstance(error, JobError) and words in error.problem
    assert ended(start(abs, -2)).result == 2


@posix_only
def test_cancelling_ends_the_process_and_spares_other_jobs(tmp_path):
    heavy = start(held, tmp_path)
    until(lambda: heavy.progress == 0.5)
    assert ended(start(abs, -1)).result == 1 and not heavy.ended.is_set()
    heavy.cancel()
    assert isinstance(heavy.error, Cancelled)
    until(lambda: not is_alive(int((tmp_path / "job").read_text())))


def test_the_time_limit_stops_a_job(tmp_path):
    assert "limit of 0.1 s" in ended(start(held, tmp_path, time_limit_s=0.1)).error.problem


def test_jobs_wait_for_a_worker_and_one_cancelled_there_never_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "_slots", threading.Semaphore(1))
    first = start(held, tmp_path, "first")
    until(lambda: first.progress)
    second, third = (start(held, tmp_path, name) for name in ("second", "third"))
    assert not third.ended.wait(0.1) and third.started_s is None
    second.cancel()
    (tmp_path / "go").touch()
    assert (ended(first).result, ended(third).result) == ("first", "third")
    assert not (tmp_path / "second").exists()


def test_a_session_gives_up_its_oldest_job_for_a_third_and_all_when_it_ends(tmp_path):
    def ask(label, identity=None):
        return session.job(label, identity, lambda: start(held, tmp_path))

    from neatviz.ui.jobs.waiting import _SessionJobs  # here, so that the workers need not import Streamlit

    session = _SessionJobs()
    first, second = ask("first"), ask("second")
    assert ask("first") is first
    third = ask("third")
    assert [job.ended.is_set() for job in (first, second, third)] == [False, True, False]
    changed = ask("third", "other arguments")
    assert [job.ended.is_set() for job in (first, third, changed)] == [False, True, False]
    session = None
    assert first.ended.is_set() and changed.ended.is_set()


def test_a_waiting_page_is_sent_a_bar_only_when_it_changes():
    from neatviz.ui.jobs import waiting

    def look_again(_seconds):
        job.progress = next(later, None)

    later, bar = iter([0.5, 0.5, 0.501, 0.7, 0.7]), Mock()
    job = Mock(started_s=time.monotonic(), progress=0.5)
    job.ended.wait, job.ended.is_set = look_again, lambda: job.progress is None
    waiting._wait_for_any({"Job": (job, bar)})
    assert [call.args for call in bar.progress.call_args_list] == [(0.5, "Job: 50%"), (0.7, "Job: 70%")]


@posix_only
def test_a_busy_worker_ends_with_its_server(tmp_path):
    script = (
        "import os, sys; from tests.ui.test_jobs import held, start, until\n"
        "job = start(held, sys.argv[1]); until(lambda: job.progress); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], cwd=Path(__file__).parents[2], check=True)
    until(lambda: not is_alive(int((tmp_path / "job").read_text())))


PAGE = """
import streamlit as st
from neatviz.ui.jobs.waiting import Cancelled, run_job
from tests.ui.test_jobs import held

st.text(f"run {st.session_state.setdefault('runs', 0)}")
st.button("Unrelated", on_click=lambda: st.session_state.update(runs=st.session_state.runs + 1))
try:
    st.text(run_job("Working", held, st.query_params["folder"]) + " done")
except Cancelled:
    st.text("told of it")
"""


@posix_only
def test_in_the_page_a_job_outlives_reruns_and_stays_cancelled(browser, tmp_path):
    from tests.components.driving import Server

    def starts():
        return (tmp_path / "job").read_text().split()

    (tmp_path / "page.py").write_text(PAGE)
    with Server(tmp_path / "page.py") as server, browser.new_page() as page:
        page.set_default_timeout(PATIENCE_S * 1000)
        page.goto(f"{server.url}/?folder={tmp_path}")
        page.get_by_text("50%").wait_for()
        page.get_by_role("button", name="Unrelated").click()
        page.get_by_text("run 1").wait_for()
        page.get_by_role("button", name="Cancel").click()
        page.get_by_text("told of it").wait_for()
        until(lambda: not is_alive(starts()[0]))
        (tmp_path / "go").touch()
        page.get_by_role("button", name="Unrelated").click()
        page.get_by_text("run 2").wait_for()
        page.locator('[data-test-script-state="notRunning"]').wait_for()
        assert len(starts()) == 1
        page.get_by_role("button", name="Start again").click()
        page.get_by_text("job done").wait_for()
        assert len(starts()) == 2
