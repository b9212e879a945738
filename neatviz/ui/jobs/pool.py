"""A bounded pool of warm workers, shared by all sessions. Cancelling a job kills its worker."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from neatviz.base.errors import NeatvizError
from neatviz.ui.jobs.process import JobError

# More than a small machine has cores, so that a few long jobs leave room for the short ones.
MAX_WORKERS = min(max(os.cpu_count() or 1, 4), 8)
TIME_LIMIT_S = 120.0
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")

Worker = subprocess.Popen[bytes]
_slots = threading.Semaphore(MAX_WORKERS)
_idle: list[Worker] = []
_idle_lock = threading.Lock()


class Cancelled(Exception):  # noqa: N818 (the user asked for it, so it is no error)
    """The job was stopped before it ended."""


def _start_worker() -> Worker:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "neatviz.ui.jobs"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
        creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),  # Windows has no nice()
    )


def warm_up() -> None:
    """Start a worker ahead of need, unless one is waiting or all are busy."""
    if _slots.acquire(blocking=False):
        with _idle_lock, contextlib.suppress(OSError):  # the next job reports it
            if not _idle:
                _idle.append(_start_worker())
        _slots.release()


def _take_worker() -> Worker:
    with _idle_lock:
        while _idle:
            if (worker := _idle.pop()).poll() is None:
                return worker
            _dismiss(worker)
        return _start_worker()


def _dismiss(worker: Worker) -> None:
    with contextlib.suppress(OSError), worker:  # leaving it closes the pipes and reaps the process
        worker.kill()


class WorkerJob:
    """One call in a worker, watched by a thread. It waits its turn while all of the workers are busy."""

    def __init__(
        self, function: Callable[..., Any], arguments: tuple[Any, ...], time_limit_s: float = TIME_LIMIT_S
    ) -> None:
        self.progress: float | None = None
        self.started_s: float | None = None  # on the monotonic clock; None while it waits for a worker
        self.ended = threading.Event()
        self.error: NeatvizError | Cancelled | None = None
        self.result: Any = None
        self._worker: Worker | None = None
        self._lock = threading.Lock()
        threading.Thread(target=self._run, args=(function, arguments, time_limit_s), daemon=True).start()

    def cancel(self) -> None:
        self._end(error=Cancelled())

    def _end(self, result: Any = None, error: NeatvizError | Cancelled | None = None) -> None:
        """The first outcome counts. A worker that is still at the job is killed."""
        with self._lock:
            if not self.ended.is_set():
                self.result, self.error = result, error
                if self._worker:
                    self._worker.kill()
                    self._worker = None
                self.ended.set()

    def _run(self, function: Callable[..., Any], arguments: tuple[Any, ...], time_limit_s: float) -> None:
        too_long = JobError(f"The job was stopped at the limit of {time_limit_s:g} s.", "Ask for less work.")
        timer = threading.Timer(time_limit_s, self._end, kwargs={"error": too_long})
        timer.daemon = True
        try:
            with _slots:
                if not self.ended.is_set():
                    self.started_s = time.monotonic()
                    timer.start()
                    self._converse(pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL))
        except (OSError, EOFError, pickle.UnpicklingError):
            self._end(error=JobError("The worker stopped, perhaps for lack of memory.", "Ask for less work."))
        finally:
            timer.cancel()
            self._end(error=JobError("The job could not be passed to a worker, which is a bug in neatviz."))

    def _converse(self, call: bytes) -> None:
        worker, reusable = _take_worker(), False
        assert worker.stdin and worker.stdout
        try:
            with self._lock:
                if self.ended.is_set():
                    reusable = True
                    return
                self._worker = worker
            pickle.dump(call, worker.stdin, pickle.HIGHEST_PROTOCOL)
            worker.stdin.flush()
            kind, value = pickle.load(worker.stdout)
            while kind == "progress":
                self.progress = value
                kind, value = pickle.load(worker.stdout)
            with self._lock:
                reusable, self._worker = self._worker is not None, None
        finally:
            if reusable:
                with _idle_lock:
                    _idle.append(worker)
            else:
                _dismiss(worker)
        self._end(**{kind: value})
