"""Lets a caller hear that a plan needs a search, which any strategy may, before the search begins."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[], None]] = ContextVar("listener", default=lambda: None)


@contextmanager
def before_each_search(listener: Callable[[], None]) -> Iterator[None]:
    """The listener may show progress, or raise to keep the search from running here."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def announce_search() -> None:
    _listener.get()()
