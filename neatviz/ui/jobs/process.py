"""Inside a worker: take pickled calls from standard input, and answer each on standard output.

A worker is a plain subprocess because multiprocessing would run the main module again in it, and under
Streamlit the main module is the page.
"""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from importlib import import_module
from typing import Any, BinaryIO

from neatviz.base.errors import NeatvizError

_NICENESS = 10
_PRELOADED = ("neatviz.loading", "neatviz.analysis.what_if", "neatviz.executor.runner")
_replies: BinaryIO | None = None
_replying = threading.Lock()  # a download reports from several threads


class JobError(NeatvizError):
    """The job ran out of time or memory, or its worker died. Another try may succeed."""


def report_progress(fraction: float) -> None:
    """Say how far the job has come, from 0 to 1. Outside a worker this does nothing."""
    _reply("progress", fraction)


def _reply(kind: str, value: Any) -> None:
    if _replies is not None:
        message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)  # whole, so a failure sends nothing
        with _replying:
            _replies.write(message)
            _replies.flush()


def _listen(requests: BinaryIO, calls: "queue.SimpleQueue[bytes]") -> None:
    """The pipe closes when the server ends, however it ends. The worker then stops too, even in mid-job."""
    try:
        while True:
            calls.put(pickle.load(requests))
    finally:
        os._exit(0)


def _answer(call: bytes) -> None:
    try:
        function, arguments = pickle.loads(call)
        _reply("result", function(*arguments))
    except NeatvizError as error:
        _reply("error", error)
    except MemoryError:
        _reply("error", JobError("The job ran out of memory.", "Try smaller tensors or fewer frames."))
    except Exception as error:
        traceback.print_exc()
        problem = f"The job failed with {type(error).__name__}, which is a bug in neatviz."
        _reply("error", JobError(problem, "The server's log has the details."))


def serve() -> None:
    global _replies
    # The pipes move to descriptors of their own, so that a library which prints cannot corrupt a reply.
    requests, _replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    if sys.platform != "win32":
        os.nice(_NICENESS)
    for module in _PRELOADED:
        import_module(module)
    calls: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, calls), daemon=True).start()
    while True:
        _answer(calls.get())
