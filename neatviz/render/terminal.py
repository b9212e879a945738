"""All that the command line prints goes through here, so that no text from a file can drive the terminal."""

import os
import re
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self, TextIO

from neatviz.base.errors import InputError
from neatviz.render.canvas.text import printable

CLOSED_PIPE_STATUS = 141  # what a shell reports of any program that SIGPIPE ends
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")  # these make a line read as another
_FIRST_REPORT_S = 3.0
_has_spoken = threading.Event()


def say(text: str, *, error: bool = False) -> None:
    """Print text with its control characters spelt out, on standard error if `error`."""
    _has_spoken.set()
    inert = _REORDERING.sub(lambda match: ascii(match[0])[1:-1], printable(text))
    (sys.stderr if error else sys.stdout).write(inert + "\n")


def warn(*messages: str) -> None:
    for message in messages:
        say(f"Warning: {message}", error=True)


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Python's warnings are printed as any other, without their file and source line."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: warn(str(message))
        yield


@contextmanager
def _kill_as_interrupt() -> Iterator[None]:
    """Inside, `kill` ends the command as Ctrl-C does, so that it clears away its unfinished file."""
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


@contextmanager
def measuring_progress() -> Iterator[Callable[[float], None]]:
    """A bar on standard error, and the function that moves it from 0 to 1.

    It is drawn only when it moves, since a thread that drew it would disturb the measurement.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeElapsedColumn

    columns = "Measuring", BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with _kill_as_interrupt(), Progress(*columns, console=Console(stderr=True), auto_refresh=False) as bar:
        task = bar.add_task("", total=1)
        yield lambda done: bar.update(task, completed=done, refresh=True)
        bar.update(task, completed=1)


@contextmanager
def frame_progress(total: int | None) -> Iterator[Callable[[], None]]:
    """A bar on standard error, and the function that adds a frame to it."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    _has_spoken.set()
    columns = "Frames", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(elapsed_when_finished=True)
    with _kill_as_interrupt():
        bar = Progress(*columns, console=Console(stderr=True), transient=True)
        task = bar.add_task("", total=total)
        with bar:
            yield lambda: bar.advance(task)
            bar.update(task, total=bar.tasks[0].completed)
            bar.live.transient = False  # only a bar that got to its end stays


class SearchProgress:
    """Says, every few seconds, that a search is still going. Any other output means that it has ended."""

    def __enter__(self) -> Self:
        self._thread: threading.Thread | None = None
        return self

    def begin(self) -> None:
        if self._thread is None or not self._thread.is_alive():
            _has_spoken.clear()
            self._thread = threading.Thread(target=self._report, daemon=True)
            self._thread.start()

    def _report(self) -> None:
        began, pause_s = time.monotonic(), _FIRST_REPORT_S
        while not _has_spoken.wait(pause_s):
            elapsed_s = time.monotonic() - began
            sys.stderr.write(
                f"Searching: {elapsed_s:.0f} s so far. Ctrl-C stops it, and a lower 'search_budget' shortens it.\n"
            )
            pause_s = max(_FIRST_REPORT_S, elapsed_s / 2)

    def __exit__(self, *_: object) -> None:
        _has_spoken.set()
        if self._thread:
            self._thread.join()


class _Stream:
    """A standard stream that fails at the write itself, and not on the way out, when it is too late to say so."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def write(self, text: str) -> int:
        try:
            self.stream.write(text)
            self.stream.flush()
        except OSError as error:
            with suppress(OSError):  # what is still buffered must not fail again
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())
            self.failed(error)
        return len(text)

    def failed(self, error: OSError) -> None:
        """Where standard error fails, there is nowhere to say so, and the command's own status stands."""


class _Output(_Stream):
    def failed(self, error: OSError) -> None:
        if isinstance(error, BrokenPipeError):  # the reader has seen enough, as in `| head`
            sys.exit(CLOSED_PIPE_STATUS)
        raise InputError(f"The output cannot be written: {error.strerror}.", "Send it elsewhere.") from None


def guard_streams() -> None:
    """Make a closed pipe and a full disk end the process properly, whoever writes: --help does its own."""
    for name, guard in (("stdout", _Output), ("stderr", _Stream)):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: PTH123, SIM115 (it was closed at launch)
        stream.reconfigure(errors="backslashreplace")  # a label may hold letters that the encoding lacks
        setattr(sys, name, guard(stream))
