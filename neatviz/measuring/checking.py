"""What each kernel must give, by numpy. The time of a kernel that gives anything else is worth nothing."""

import numpy as np
from numpy.typing import NDArray

from neatviz.measuring.process import MeasuringError

Floats = NDArray[np.float32]
CHAINS, CHAIN_STEPS, CHAIN_FACTOR = 4, 256, 0.99  # see multiply_add.cl
READS = 8  # see read_memory.cl
_CHECKED_ROWS = 16


def random_floats(count: int, seed: int) -> Floats:
    """From 0 to 1, so that no sum cancels, and its rounding stays small beside it."""
    return np.random.default_rng(seed).random(count, np.float32)


def _require_close(
    what: str, found: NDArray[np.floating], wanted: NDArray[np.floating], share: float
) -> None:
    if not np.allclose(found, wanted, rtol=share, atol=1e-6):
        raise MeasuringError(f"The device's {what} differs from numpy's, so its times cannot be trusted.")


def check_copy(found: Floats, given: Floats) -> None:
    _require_close("copy of an array", found, given, 0)


def check_sum(found: Floats, a: Floats, b: Floats) -> None:
    _require_close("vector addition", found, a + b, 1e-6)


def check_product(found: Floats, a: Floats, b: Floats) -> None:
    """Some rows in full, and the sum of every column, since the whole product may take the CPU minutes.

    It uses no BLAS, whose threads would go on spinning while the next kernel is timed.
    """
    rows = np.linspace(0, len(a) - 1, _CHECKED_ROWS).astype(int)
    left, result = (np.vstack([each[rows], each.sum(axis=0, dtype=np.float64)]) for each in (a, found))
    share = 1e-5 + 2e-7 * len(b)  # each term of a float32 sum may round it once
    _require_close("matrix product", result, np.einsum("ik,kj->ij", left, b), share)


def check_total(found: Floats, a: Floats, b: Floats) -> None:
    """Which values go into which sum depends on the work-group, but their total does not."""
    total, of_a, of_b = (each.sum(dtype=np.float64, keepdims=True) for each in (found, a, b))
    _require_close("sum of two arrays", total, of_a + of_b, 1e-6)


def check_chains(found: Floats, given: Floats) -> None:
    """Each chain is a geometric series."""
    decay = CHAIN_FACTOR**CHAIN_STEPS
    of_given = CHAINS * (decay + (1 - decay) / (1 - CHAIN_FACTOR))
    _require_close("arithmetic", found, given * of_given + decay * sum(range(CHAINS)), 1e-3)
