"""Pass 6: every buffer gets a segment and an offset. A dead buffer's bytes are used again."""

import math
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush

from neatviz.planner.place.problem import Copy, Problem
from neatviz.planner.place.schedule import Schedule
from neatviz.planner.searching import announce_search


@dataclass(frozen=True)
class Lifetime:
    """A buffer lives from the slot at index `born` until just before the one at `dead`."""

    copy: Copy
    size_bytes: int
    alignment: int
    born: int
    dead: int


@dataclass(frozen=True)
class Address:
    segment: str
    offset_bytes: int


class FragmentedError(Exception):
    def __init__(self, memory: str, needed_bytes: int) -> None:
        super().__init__()
        self.memory, self.needed_bytes = memory, needed_bytes


def _storage_of(problem: Problem, plan: Schedule) -> dict[Copy, Copy]:
    """For each buffer, the one that owns its bytes: itself, unless it is a view."""
    owners: dict[Copy, Copy] = {}
    for slot in plan.slots:
        for copy in slot.writes:
            is_view = slot.link is None and problem.values[copy[0]].view_of is not None
            owners[copy] = owners[slot.reads[0]] if is_view else copy
    return owners


def lifetimes(problem: Problem, plan: Schedule, alignments: Mapping[int, int]) -> list[Lifetime]:
    owners = _storage_of(problem, plan)
    starts = [slot.start_ns for slot in plan.slots]
    spans: dict[Copy, tuple[int, int]] = {}
    for index, slot in enumerate(plan.slots):
        # It is dead once its users have ended, both in time and in the order that a run follows.
        dead = max(index + 1, bisect_left(starts, slot.end_ns))
        for copy in slot.reads + slot.writes:
            born, dead_before = spans.get(owners[copy], (index, 0))
            spans[owners[copy]] = (born, max(dead, dead_before))
    return [
        Lifetime(copy, problem.values[copy[0]].size_bytes, alignments.get(copy[0], 1), *span)
        for copy, span in spans.items()
    ]


def assign_segments(
    problem: Problem, buffers: Sequence[Lifetime], roles: Mapping[Copy, str]
) -> dict[Copy, Address]:
    addresses: dict[Copy, Address] = {}
    for name, memory in problem.platform.memories.items():
        own = [buffer for buffer in buffers if buffer.copy[1] == name]
        pooled = memory.segments.get("default", name)
        names: Mapping[str, str] = {str(role): segment for role, segment in memory.segments.items()}
        by_segment: dict[str, list[Lifetime]] = {}
        for buffer in own:
            by_segment.setdefault(names.get(roles.get(buffer.copy, ""), pooled), []).append(buffer)
        offsets = {segment: first_fit(members) for segment, members in by_segment.items()}
        total = sum(extent(by_segment[segment], offsets[segment]) for segment in offsets)
        if memory.capacity_bytes is not None and total > memory.capacity_bytes:
            offsets = {pooled: _pack_tightly(name, own, memory.capacity_bytes)}
        for segment, placed in offsets.items():
            addresses.update({copy: Address(segment, offset) for copy, offset in placed.items()})
    return addresses


def extent(buffers: Sequence[Lifetime], offsets: Mapping[Copy, int]) -> int:
    return max((offsets[buffer.copy] + buffer.size_bytes for buffer in buffers), default=0)


def first_fit(buffers: Sequence[Lifetime]) -> dict[Copy, int]:
    """Each buffer, as it is born, takes the lowest gap that holds it."""
    offsets: dict[Copy, int] = {}
    gaps: list[tuple[int, float]] = [(0, math.inf)]  # start and end, in order
    live: list[tuple[int, int, int]] = []  # a heap of death, start and end
    for buffer in buffers:
        while live and live[0][0] <= buffer.born:
            _add_gap(gaps, *heappop(live)[1:])
        offset = offsets[buffer.copy] = _take_gap(gaps, buffer) if buffer.size_bytes else 0
        if buffer.size_bytes:
            heappush(live, (buffer.dead, offset, offset + buffer.size_bytes))
    return offsets


def _take_gap(gaps: list[tuple[int, float]], buffer: Lifetime) -> int:
    size_bytes, alignment = buffer.size_bytes, buffer.alignment
    at = next(at for at, (start, end) in enumerate(gaps) if start + -start % alignment + size_bytes <= end)
    start, end = gaps[at]
    offset = start + -start % alignment
    gaps[at : at + 1] = [gap for gap in ((start, offset), (offset + size_bytes, end)) if gap[0] < gap[1]]
    return offset


def _add_gap(gaps: list[tuple[int, float]], start: int, end: float) -> None:
    """It joins the gaps that it touches."""
    at = bisect_left(gaps, (start, end))
    if gaps[at][0] == end:
        end = gaps.pop(at)[1]
    if at and gaps[at - 1][1] == start:
        at, start = at - 1, gaps.pop(at - 1)[0]
    gaps.insert(at, (start, end))


def _pack_tightly(memory: str, buffers: Sequence[Lifetime], capacity_bytes: int) -> dict[Copy, int]:
    """The scheduler saw to it that the bytes fit at every moment. This closes the gaps between them."""
    offsets = first_fit(buffers)
    if extent(buffers, offsets) <= capacity_bytes:
        return offsets
    announce_search()
    from neatviz.planner.place.exact.solver import pack_rectangles

    rectangles = [(buffer.born, buffer.dead, buffer.size_bytes) for buffer in buffers]
    packed = pack_rectangles(rectangles, capacity_bytes)
    if packed is None:
        raise FragmentedError(memory, extent(buffers, offsets))
    return {buffer.copy: offset for buffer, offset in zip(buffers, packed, strict=True)}
