"""Timing on a computer that is also doing other things, and the line that the cost model draws.

Each kind of work is timed at a ladder of sizes. All of them take turns, round after round, so that a busy spell
spoils one round of each and not all rounds of one. Other programs can only add time, so of the rounds' medians
the lower quartile counts.
"""

import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import psutil

from neatviz.measuring.process import OnProgress
from neatviz.platforms.spec import Cache

Found = TypeVar("Found")
_TURN_S = 0.015
_LONGEST_CALL_S = 0.15  # a ladder ends here, far short of the seconds after which a display's GPU is reset
_LEAST_RUNGS = 3
_LEAST_ROUNDS = 3
_DECIDING_SIZES = 3
_SPEEDUPS = [round(1.1**power, 2) for power in range(2, 25)]
_CLEARLY_BETTER = 0.03  # of the mean error


@dataclass(frozen=True)
class Probe:
    """One piece of work. `run` returns when it is done, and `check` raises if its result is wrong."""

    amount: float  # bytes or operations
    run: Callable[[], object]
    check: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class TimeReading:
    amount: float
    seconds: float
    spread: float = 0  # between the rounds' quartiles, as a share of the lower

    @property
    def rate(self) -> float:
        """In billions a second."""
        return self.amount / self.seconds / 1e9


Readings = Mapping[str, Sequence[TimeReading]]
"""By kind of work, from the smallest size to the largest."""


def seconds_of(run: Callable[[], object]) -> float:
    began = time.perf_counter()
    run()
    return time.perf_counter() - began


def with_others_load(function: Callable[..., Found], *arguments: Any) -> tuple[Found, float]:
    """The result, and the share of all cores that other programs took meanwhile.

    A steady load slows every round alike, so no spread shows it.
    """
    psutil.cpu_percent()  # each call tells of the time since the last
    began, used_s = time.perf_counter(), time.process_time()
    found = function(*arguments)
    own = (time.process_time() - used_s) / (time.perf_counter() - began) / (psutil.cpu_count() or 1)
    return found, max(0, psutil.cpu_percent() / 100 - own)


def ladder(probes: Iterable[Probe], longest_s: float = _LONGEST_CALL_S) -> list[Probe]:
    """Ever larger probes, each checked, until one takes long."""
    rungs = []
    for probe in probes:
        rungs.append(probe)
        first_s = seconds_of(probe.run)  # which may include compiling
        probe.check()
        if len(rungs) >= _LEAST_RUNGS and first_s > longest_s and seconds_of(probe.run) > longest_s:
            break
    return rungs


def _turn_s(probe: Probe, turn_s: float) -> float:
    """The first call follows other work, and counts only where there is no time for more."""
    end, times = time.perf_counter() + turn_s, [seconds_of(probe.run)]
    while time.perf_counter() < end:
        times.append(seconds_of(probe.run))
    return statistics.median(times[1:] or times)


def reading_of(amount: float, rounds_s: Sequence[float]) -> TimeReading:
    low, high = np.quantile(rounds_s, (0.25, 0.75)).tolist()
    low = max(low, 1e-9)  # a coarse clock may not have moved
    return TimeReading(amount, low, max(0, high / low - 1))


def time_in_rounds(
    ladders: Mapping[str, Sequence[Probe]], seconds: float, on_progress: OnProgress
) -> Readings:
    """For about so long."""
    rounds: dict[str, list[list[float]]] = {name: [[] for _ in probes] for name, probes in ladders.items()}
    turn_s = min(_TURN_S, seconds / _LEAST_ROUNDS / sum(map(len, ladders.values())))
    began, done = time.perf_counter(), 0
    while done < _LEAST_ROUNDS or time.perf_counter() - began < seconds * done / (done + 0.5):
        for name, probes in ladders.items():
            for probe, times in zip(probes, rounds[name], strict=True):
                times.append(_turn_s(probe, turn_s))
            on_progress(min((time.perf_counter() - began) / seconds, (done + 1) / _LEAST_ROUNDS, 1))
        done += 1
    return {
        name: [reading_of(probe.amount, times) for probe, times in zip(probes, rounds[name], strict=True)]
        for name, probes in ladders.items()
    }


@dataclass(frozen=True)
class RateFit:
    """time = fixed + amount ÷ rate, where a cache makes the rate of small amounts higher."""

    fixed_s: float
    rate: float  # in billions a second
    spread: float
    cache: Cache | None = None

    def over_line(self, reading: TimeReading) -> float:
        """The time that was measured, as a multiple of the line's."""
        rate = self.rate * (self.cache.speedup_for(reading.amount) if self.cache else 1)
        return reading.seconds / (self.fixed_s + reading.amount / rate / 1e9)

    def misfits(self, readings: Sequence[TimeReading]) -> list[float]:
        """The factor by which each is off, either way."""
        return [max(times, 1 / times) for times in map(self.over_line, readings)]


def fit_rate(readings: Sequence[TimeReading], fixed_s: float) -> RateFit:
    """The median rate of the largest sizes, which take most of a frame's time, and which no cache holds."""
    largest = readings[-_DECIDING_SIZES:]
    # Where the fixed time hides nearly all of the work, what is left of a reading is noise.
    rates = (each.amount / max(each.seconds - fixed_s, each.seconds / 10) / 1e9 for each in largest)
    return RateFit(fixed_s, statistics.median(rates), statistics.median(each.spread for each in largest))


def with_cache(line: RateFit, readings: Sequence[TimeReading]) -> RateFit:
    """With the cache that best explains the smaller sizes, if one clearly does."""

    def error(fit: RateFit) -> float:
        return float(np.mean(np.log(fit.misfits(readings))))

    sizes = (each.amount * share for each in readings[:-_DECIDING_SIZES] for share in (1, 1.4))
    tries = (
        replace(line, cache=Cache(size_bytes=size, speedup=times)) for size in sizes for times in _SPEEDUPS
    )
    best = min(tries, key=error, default=line)
    return best if error(line) - error(best) > _CLEARLY_BETTER else line
