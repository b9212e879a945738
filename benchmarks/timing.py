"""What every benchmark shares: contenders timed in turn, and one way to print a ratio."""

import statistics
import time
from collections.abc import Callable


def median_seconds(
    *contenders: Callable[[], object], rounds: int = 9, clock: Callable[[], float] = time.process_time
) -> list[float]:
    """The median time of each contender. They take turns, so a busy machine slows all alike."""
    for contender in contenders:
        contender()  # warm caches and lazy imports
    times: list[list[float]] = [[] for _ in contenders]
    for _ in range(rounds):
        for contender, record in zip(contenders, times, strict=True):
            start = clock()
            contender()
            record.append(clock() - start)
    return [statistics.median(record) for record in times]


def report(work: str, peer: str, ours_s: float, peer_s: float, target: float | None = None) -> None:
    """Print one row: our time over the peer's, and whether that meets the target."""
    ratio = ours_s / peer_s
    verdict = "" if target is None else f"  target {target:g}: {'met' if ratio <= target else 'MISSED'}"
    print(f"{work}: {ours_s * 1e3:.2f} ms; {peer}: {peer_s * 1e3:.2f} ms; ratio {ratio:.3g}{verdict}")
