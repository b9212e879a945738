"""How often a tensor is there, and how many of it. Most tensors come once in every frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

Every = int | Fraction  # frames from one run to the next, on average: 10/3 is three frames in ten
Runs = int | Fraction  # in a frame that has any, on average


@dataclass(frozen=True)
class Rate:
    """Buffers are sized for `most`, and times are for `items`."""

    share: Fraction = Fraction(1)  # of the frames that have it at all
    items: Fraction = Fraction(1)  # in such a frame, on average
    most: int = 1  # in any frame

    def every(self, own_every: int) -> Every:
        """For a stage that also runs only on every n-th of the frames that reach it."""
        return own_every if self.share == 1 else own_every / self.share

    def runs(self, own_repeat: int) -> Runs:
        """For a stage that also repeats."""
        return own_repeat if self.items == 1 else own_repeat * self.items


ONCE = Rate()


def joined(rates: Iterable[Rate]) -> Rate:
    """A reader runs on the frames that have all of its inputs, and once for each item of the longest."""
    others = [rate for rate in rates if rate is not ONCE]
    if not others:
        return ONCE
    longest = max(others, key=lambda rate: (rate.most, rate.items))
    return Rate(min(rate.share for rate in others), longest.items, longest.most)


def runs_on(every: Every, frame: Any) -> Any:
    """For a frame's number, or an array of them. Runs are spread evenly, and frame 0 has one."""
    return -frame * every.denominator % every.numerator < every.denominator
