"""Where the chip's blocks go. Each memory has a bus, and a dot marks each processor that can address it.

[ CPU ]   [ Vision ]   [ Neural ]   [ Audio ]       processors; those that reach the same memories may stack
   ●──────────●────────────●────────────●           the longest bus is the highest, so that few wires cross it
   ●          ●────────────●            │
   │                │                   │
[ HOST ]       [ MLASHM ]           [ DRAM ]        memories, each under a free stretch of its bus
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, permutations

Reach = frozenset[str]  # the memories that a processor can address
GAP = 12
STACK_GAP = 6
BUS_PITCH = 11
_MOST_ORDERED = 6  # kinds of reach for which every order is tried
_NARROWEST_BUSY, _WIDEST_BUSY = 112, 220
_NARROWEST_MEMORY, _USUAL_MEMORY = 92, 120


@dataclass(frozen=True)
class Need:
    """The room that a block asks for."""

    name: str
    width: float
    height: float
    reach: Reach = frozenset()
    is_busy: bool = False


@dataclass(frozen=True)
class Place:
    x: float
    y: float
    width: float
    height: float

    @property
    def centre(self) -> float:
        return self.x + self.width / 2

    @property
    def bottom(self) -> float:
        return self.y + self.height


@dataclass(frozen=True)
class Bus:
    y: float
    taps: Sequence[float]  # where processors join it
    riser: float  # where it drops to its memory

    @property
    def span(self) -> tuple[float, float]:
        return min([self.riser, *self.taps]), max([self.riser, *self.taps])


@dataclass(frozen=True)
class FloorPlan:
    width: float
    processors: Mapping[str, Place]
    stacks: Sequence[Sequence[str]]  # from the left, each from the top
    memories: Mapping[str, Place]
    buses: Mapping[str, Bus]


def floor_plan(processors: Sequence[Need], memories: Sequence[Need], width: float, top: float) -> FloorPlan:
    """It is wider than `width` only where the blocks cannot be squeezed into that."""
    stacks = _stacks(processors, width)
    widths = _widths(stacks, width)
    narrowest, usual = (_across([each] * len(memories)) for each in (_NARROWEST_MEMORY, _USUAL_MEMORY))
    total = max(_across(widths), narrowest, min(usual, width))
    floor = top + max(map(_height, stacks))
    places, x = {}, (total - _across(widths)) / 2
    for stack, own in zip(stacks, widths, strict=True):
        y = floor - _height(stack)
        for need in stack:
            places[need.name] = Place(x, y, own, need.height)
            y += need.height + STACK_GAP
        x += own + GAP
    taps = {
        memory.name: [places[stack[0].name].centre for stack in stacks if memory.name in stack[0].reach]
        for memory in memories
    }
    spans = _memory_spans(taps, memories, total)
    buses = _buses(taps, spans, floor + BUS_PITCH + 2)
    y = max(bus.y for bus in buses.values()) + BUS_PITCH + 2
    height = max(memory.height for memory in memories)
    boxes = {name: Place(left, y, right - left, height) for name, (left, right) in spans.items()}
    return FloorPlan(total, places, [[need.name for need in stack] for stack in stacks], boxes, buses)


def _across(widths: Sequence[float]) -> float:
    return sum(widths) + GAP * (len(widths) - 1)


def _height(stack: Sequence[Need]) -> float:
    return sum(need.height for need in stack) + STACK_GAP * (len(stack) - 1)


@lru_cache(maxsize=64)
def _shortest_buses(reaches: tuple[Reach, ...]) -> tuple[Reach, ...]:
    """The order that keeps each memory's processors closest together. A tie keeps the platform's own."""

    def length(order: Sequence[Reach]) -> int:
        users = ([at for at, reach in enumerate(order) if name in reach] for name in Reach().union(*order))
        return sum(each[-1] - each[0] for each in users)

    return min(permutations(reaches), key=length) if len(reaches) <= _MOST_ORDERED else reaches


def _stacks(needs: Sequence[Need], width: float) -> list[list[Need]]:
    """Idle processors stack while that costs no height, and then any do while the row is too wide."""
    order = _shortest_buses(tuple(dict.fromkeys(need.reach for need in needs)))
    stacks = [[need] for need in sorted(needs, key=lambda need: (order.index(need.reach), not need.is_busy))]
    while alike := [at for at in range(len(stacks) - 1) if stacks[at][0].reach == stacks[at + 1][0].reach]:
        if _across([_least_width(stack) for stack in stacks]) <= width:
            tallest = max(map(_height, stacks))
            alike = [at for at in alike if not any(need.is_busy for need in stacks[at] + stacks[at + 1])]
            alike = [at for at in alike if _height(stacks[at] + stacks[at + 1]) <= tallest]
        if not alike:
            break
        at = min(alike, key=lambda at: _height(stacks[at] + stacks[at + 1]))
        stacks[at : at + 2] = [sorted(stacks[at] + stacks[at + 1], key=lambda need: not need.is_busy)]
    return stacks


def _least_width(stack: Sequence[Need]) -> float:
    return max(_NARROWEST_BUSY if need.is_busy else min(need.width, _NARROWEST_BUSY) for need in stack)


def _widths(stacks: Sequence[Sequence[Need]], width: float) -> list[float]:
    """Spare room goes first to the text that needs it, and then to the busy processors."""
    widths = [_least_width(stack) for stack in stacks]
    if _across(widths) > width:
        even = max(_NARROWEST_MEMORY, (width + GAP) / len(stacks) - GAP)
        widths = [min(own, even) for own in widths]
    wanted = [min(_WIDEST_BUSY, max(need.width for need in stack)) for stack in stacks]
    roomy = [_WIDEST_BUSY if any(need.is_busy for need in stack) else 0 for stack in stacks]
    for goals in (wanted, roomy):
        lacks = [max(0, goal - own) for goal, own in zip(goals, widths, strict=True)]
        share = min(1, max(0, width - _across(widths)) / (sum(lacks) or 1))
        widths = [own + lack * share for own, lack in zip(widths, lacks, strict=True)]
    return [int(own) for own in widths]


def _longest_first(taps: Mapping[str, Sequence[float]]) -> list[str]:
    return sorted(taps, key=lambda name: min(taps[name], default=0) - max(taps[name], default=0))


def _free_points(name: str, taps: Mapping[str, Sequence[float]]) -> list[float]:
    """Where a riser can leave its bus without meeting a shorter bus, or passing for another bus's."""
    order = _longest_first(taps)
    below = [taps[other] for other in order[order.index(name) + 1 :] if taps[other]]
    shared = {x for other, own in taps.items() if other != name for x in own}
    points = [*taps[name], *((left + right) / 2 for left, right in pairwise(taps[name]))]
    clear = (x for x in points if all(abs(x - other) > GAP for other in shared))
    return [x for x in clear if not any(min(own) <= x <= max(own) for own in below)]


def _memory_spans(
    taps: Mapping[str, Sequence[float]], memories: Sequence[Need], width: float
) -> dict[str, tuple[float, float]]:
    """The memories share the whole width, in the order of their buses' free stretches."""

    def anchor(name: str) -> float:
        xs = _free_points(name, taps) or taps[name] or [width]
        return sum(xs) / len(xs)

    least = min(_USUAL_MEMORY, (width + GAP) / len(memories) - GAP)
    spare = width - _across([least] * len(memories))
    spans, x = {}, 0.0
    for memory in sorted(memories, key=lambda memory: anchor(memory.name)):
        own = int(least + spare * memory.width / sum(each.width for each in memories))
        spans[memory.name] = (x, x + own)
        x += own + GAP
    return spans


def _buses(
    taps: Mapping[str, Sequence[float]], spans: Mapping[str, tuple[float, float]], top: float
) -> dict[str, Bus]:
    """Each lies just under the longer ones that it overlaps."""
    buses: dict[str, Bus] = {}
    for name in _longest_first(taps):
        left, right = spans[name][0] + GAP, spans[name][1] - GAP
        ends = [x + side for x in taps[name] for side in (-2 * GAP, 2 * GAP)]
        points = _free_points(name, taps) or ends or [left]
        riser = min(max(min(points, key=lambda x: abs(2 * x - left - right)), left), right)
        if any(0 < abs(riser - x) < GAP / 2 for own in taps.values() for x in own):
            riser += GAP if riser < (left + right) / 2 else -GAP
        low, high = Bus(top, taps[name], riser).span
        above = [bus.y for bus in buses.values() if bus.span[0] - GAP < high and low < bus.span[1] + GAP]
        buses[name] = Bus(max(above, default=top - BUS_PITCH) + BUS_PITCH, taps[name], riser)
    return buses
