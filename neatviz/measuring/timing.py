"""Timing on a computer that is also doing other things, and the straight line that the cost model draws.

Each kind of work is timed at a ladder of sizes. All of them take turns, round after round, so that a busy spell
spoils one round of each and not all rounds of one. Other programs can only add time, so of the rounds' medians
the lower quartile counts.
"""

import math
import statistics
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import psutil

from neatviz.measuring.process import OnProgress

Found = TypeVar("Found")
_TURN_S = 0.015
_LONGEST_CALL_S = 0.15  # a ladder ends here, far short of the seconds after which a display's GPU is reset
_LEAST_RUNGS = 3
_LEAST_ROUNDS = 3
_OUTLIER = 0.1  # in the logarithm of a time. A size that is further off the line pulls on it less


@dataclass(frozen=True)
class Probe:
    """One piece of work. `run` returns when it is done, and `check` raises if its result is wrong."""

    amount: float  # bytes or operations
    run: Callable[[], object]
    check: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class Reading:
    amount: float
    seconds: float
    spread: float = 0  # between the rounds' quartiles, as a share of the lower

    @property
    def rate(self) -> float:
        """In billions a second."""
        return self.amount / self.seconds / 1e9


Readings = Mapping[str, Sequence[Reading]]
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


def reading_of(amount: float, rounds_s: Sequence[float]) -> Reading:
    low, high = np.quantile(rounds_s, (0.25, 0.75)).tolist()
    low = max(low, 1e-9)  # a coarse clock may not have moved
    return Reading(amount, low, max(0, high / low - 1))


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
    """time = fixed + amount ÷ rate, and how well that describes the readings."""

    readings: Sequence[Reading]
    fixed_s: float
    rate: float  # in billions a second

    def over_line(self, reading: Reading) -> float:
        """The time that was measured, as a multiple of the line's."""
        return reading.seconds / (self.fixed_s + reading.amount / self.rate / 1e9)

    @property
    def spread(self) -> float:
        """Of the sizes that decide the rate."""
        deciding = [each for each in self.readings if each.seconds > 2 * self.fixed_s] or self.readings
        return statistics.median(each.spread for each in deciding)


def fit_rate(readings: Sequence[Reading], fixed_s: float) -> RateFit:
    """The rate that most sizes agree on, by relative error, so that the largest does not decide alone."""
    from scipy.optimize import least_squares

    def errors(log_rate: Sequence[float]) -> list[float]:
        line = RateFit(readings, fixed_s, math.exp(log_rate[0]))
        return [math.log(line.over_line(each)) for each in readings]

    # Where the fixed time hides all of the work, any higher rate would fit as well.
    start = math.log(readings[-1].rate)
    best = least_squares(errors, [start], bounds=(start - 5, start + 3), loss="soft_l1", f_scale=_OUTLIER)
    return RateFit(readings, fixed_s, math.exp(best.x[0]))
