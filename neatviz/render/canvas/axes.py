"""Scales and tick marks, for every chart that we draw ourselves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_LOG_FROM = 12  # the ratio of largest to smallest at which an axis turns logarithmic


def round_ticks(end: float, most: float = 6) -> list[float]:
    """Round numbers from 0 up to `end`, in at most so many steps."""
    rough = end / max(2, most)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return [index * step for index in range(int(end / step) + 1)]


def spans_decades(values: Sequence[float]) -> bool:
    return bool(values) and 0 < min(values) * _LOG_FROM <= max(values)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    is_log: bool

    @classmethod
    def holding(cls, values: Sequence[float]) -> "Axis":
        """From 0, unless the values span so much that it is better logarithmic."""
        if spans_decades(values):
            return cls(min(values) / 1.4, max(values) * 1.4, is_log=True)
        return cls(0, 1.05 * max(values, default=0) or 1, is_log=False)

    def share(self, value: float) -> float:
        """How far along it a value lies, from 0 to 1."""
        low, at, high = (math.log10(each) if self.is_log else each for each in (self.low, value, self.high))
        return (at - low) / (high - low or 1)

    @property
    def ticks(self) -> list[float]:
        if not self.is_log:
            return round_ticks(self.high, 5.999)
        powers = range(math.floor(math.log10(self.low)), math.floor(math.log10(self.high)) + 1)
        factors = (1, 2, 5) if self.high < 300 * self.low else (1,)
        ticks = [
            tick
            for power in powers
            for factor in factors
            if self.low <= (tick := factor * 10.0**power) <= self.high
        ]
        return ticks[:: math.ceil(len(ticks) / 8)]
