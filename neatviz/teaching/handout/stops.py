"""Which of a lesson's positions a handout holds: all of them, or as many as its limits allow.

It starts with one position, and gives each control in turn one more stop, with every position that this adds.
So wherever it has to end, each mix of the stops kept is there.
"""

from collections.abc import Callable, Sequence
from itertools import product
from math import prod

Place = tuple[int, ...]  # for each control, the index of its value


def _spread(count: int, first: int) -> list[int]:
    """Every index, starting at `first`, each as far as it can be from those before."""
    order = [first]
    while rest := [index for index in range(count) if index not in order]:
        order.append(max(rest, key=lambda index: min(abs(index - taken) for taken in order)))
    return order


def grow_stops(
    counts: Sequence[int], start: Place, most: int, add: Callable[[list[Place]], bool]
) -> list[list[int]]:
    """The stops of each control. `add` takes new places, or returns False if there is no room or time for them."""
    stops = [[first] for first in start]
    waiting = [_spread(count, first)[1:] for count, first in zip(counts, start, strict=True)]
    while any(waiting):
        for control, own in enumerate(waiting):
            if not own:
                continue
            places = list(product(*stops[:control], own[:1], *stops[control + 1 :]))
            if prod(map(len, stops)) + len(places) <= most and add(places):
                stops[control].append(own.pop(0))
            else:
                own.clear()
    return [sorted(own) for own in stops]
