"""Rests Python's cycle collector while a large structure is built, which it would go over again and again."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Where threads overlap, the one that paused it resumes it."""
    was_running = gc.isenabled()
    try:
        if was_running:
            gc.disable()
        yield
    finally:
        if was_running:
            gc.enable()
