"""Each measurement gets a fresh process.

A driver that crashes or hangs then takes nothing else with it, set-up is timed from cold, and numpy has
every core, whatever the caller has limited itself to.
"""

import os
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, TypeVar

from neatviz.base.errors import NeatvizError

Result = TypeVar("Result")
OnProgress = Callable[[float], None]
"""Takes how far the work has come, from 0 to 1."""

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# A compiled kernel kept from the last run would hide what compiling costs.
_NO_CACHES = {"PYOPENCL_NO_CACHE": "1", "POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}
# Unless each is held to a core, PoCL's threads often share one for the length of a short kernel.
STEADY_THREADS = {"POCL_AFFINITY": "1"}
_LAST_WORDS_BYTES = 300


class MeasuringError(NeatvizError):
    """Something could not be measured: there is no device, its driver failed, or the work does not fit it."""


def ignore_progress(fraction: float) -> None:
    """For a caller that shows none."""


def in_own_process(
    function: Callable[..., Result],
    *arguments: Any,
    time_limit_s: float,
    on_progress: OnProgress = ignore_progress,
) -> Result:
    """`function(*arguments, on_progress)`. However it fails, that is a NeatvizError here."""
    inherited = {name: value for name, value in os.environ.items() if name not in _THREAD_LIMITS}
    with (
        tempfile.TemporaryFile() as printed,
        subprocess.Popen(
            [sys.executable, "-P", "-m", "neatviz.measuring"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=printed,
            env=_NO_CACHES | STEADY_THREADS | inherited | {"PYTHONPATH": os.pathsep.join(sys.path)},
            bufsize=0,
        ) as child,
    ):
        is_late = threading.Event()

        def give_up() -> None:
            is_late.set()
            child.kill()

        timer = threading.Timer(time_limit_s, give_up)
        timer.start()
        try:
            kind, value = _converse(child, (function, arguments), on_progress)
        except (OSError, EOFError, pickle.UnpicklingError):
            if is_late.is_set():
                raise MeasuringError(f"The measurement gave no answer in {time_limit_s:g} s.") from None
            raise MeasuringError(f"The measuring process crashed{_last_words(printed)}.") from None
        finally:
            timer.cancel()
            child.kill()
    if kind == "error":
        raise value
    result: Result = value
    return result


def _converse(child: "subprocess.Popen[bytes]", call: object, on_progress: OnProgress) -> tuple[str, Any]:
    assert child.stdin and child.stdout
    child.stdin.write(pickle.dumps(call))
    with open(child.stdout.fileno(), "rb", closefd=False) as replies:
        kind, value = pickle.load(replies)
        while kind == "progress":
            on_progress(value)
            kind, value = pickle.load(replies)
    return kind, value


def _last_words(printed: IO[bytes]) -> str:
    printed.seek(max(0, printed.seek(0, os.SEEK_END) - _LAST_WORDS_BYTES))
    lines = printed.read().decode(errors="replace").strip().splitlines()
    return f", saying '{lines[-1].strip()}'" if lines else ""


def answer_one_call() -> None:
    """The child's side. It ends with its parent, however that ends, since the pipe then closes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # drivers print

    def reply(kind: str, value: object) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    def end_with_parent() -> None:
        with suppress(OSError):
            os.read(0, 1)
        os._exit(0)

    function, arguments = pickle.load(sys.stdin.buffer)
    threading.Thread(target=end_with_parent, daemon=True).start()
    try:
        reply("result", function(*arguments, lambda fraction: reply("progress", fraction)))
    except NeatvizError as error:
        reply("error", error)
    except MemoryError:
        reply("error", MeasuringError("This computer ran out of memory.", "Close other programs."))
