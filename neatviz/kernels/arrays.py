"""The array type that every kernel takes and gives, and the strips that large arrays are worked in."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# Few enough that a strip's intermediates stay in the cache, and enough to hide numpy's cost per call.
STRIP_VALUES = 1 << 17


def strips(rows: int, values_per_row: int) -> Iterator[slice]:
    """Cut `rows` into runs of about STRIP_VALUES values. Each run starts on an even row."""
    step = 2 * max(1, STRIP_VALUES // max(1, 2 * values_per_row))
    for start in range(0, rows, step):
        yield slice(start, min(start + step, rows))


@contextmanager
def unbuffered() -> Iterator[None]:
    """Speed up broadcasts over long rows, in this thread only: numpy would copy the rows to its buffer."""
    with np.errstate():  # restores the buffer size on leaving
        np.setbufsize(256)
        yield
