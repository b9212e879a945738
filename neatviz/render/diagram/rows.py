"""The second half of a diagram's layout: the strip of layers is cut into rows, as a line of text is.

    ┌───┐  ┌───┐  ┌───┐
    │ a ├─▶│ b ├─▶│ c ├─┐
    └───┘  └───┘  └───┘ │     An arrow that crosses a cut returns through the gutter between the rows.
  ┌─────────────────────┘
  └▶ d …

Points here are (along, across); the caller swaps them for a diagram that runs down.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from neatviz.render.canvas.drawing import Point, Segment, rounded_corners
from neatviz.render.diagram.layers import SPACING, Layers

ARROWHEAD_PX = 7
_GAP, _MARKED_GAP, _STEEP_GAP, _ROOMY_GAP, _LANE_CHANGE_GAP = 22, 46, 44, 52, 80
_TURN_OUT, _TURN_IN = 10, 17  # the room that a returning arrow needs after its row, and before the next
_GUTTER = 22
_TRACK, _WIDEST_TRACKS = 5, 25
_LANE_PAD, _LANE_GAP = 9, 4


@dataclass(frozen=True)
class Strip:
    layers: Layers
    lengths: Sequence[float]  # of each card, along the flow
    breadths: Sequence[float]  # of each slot, across it
    centres: Sequence[float]
    marked: set[int]  # the cards at which an arrow with a mark ends
    lane_of: Sequence[int] | None
    lane_title: Point  # the room for a lane's name, along and across
    stretch: bool  # whether cards may be lengthened to match each other

    @cached_property
    def members(self) -> list[list[int]]:
        return [sorted(layer, key=self.centres.__getitem__) for layer in self.layers.members]

    @cached_property
    def layer_lengths(self) -> list[float]:
        cards = len(self.lengths)
        return [
            max((self.lengths[slot] for slot in layer if slot < cards), default=0) for layer in self.members
        ]

    @cached_property
    def gaps(self) -> list[float]:
        """Before each layer. Steep or marked arrows need more."""
        gaps = [float(_GAP)] * len(self.members)
        for source, target in self.layers.hops:
            layer, rise = self.layers.layer_of[target], abs(self.centres[source] - self.centres[target])
            steep = min(_LANE_CHANGE_GAP if self.lane_of and self.stretch else _STEEP_GAP, _GAP + rise / 6)
            gaps[layer] = max(gaps[layer], steep, _MARKED_GAP if target in self.marked else 0)
        return gaps

    @cached_property
    def branches(self) -> Counter[int]:
        """How many arrows part ways at each slot."""
        return Counter(source for source, _ in self.layers.hops)

    @cached_property
    def leaving(self) -> list[list[int]]:
        """For each layer, the slots that an arrow leaves, in order across."""
        return [[slot for slot in layer if self.branches[slot]] for layer in self.members]

    @property
    def lane_margins(self) -> Point:
        """Before a row's first layer, and after its last."""
        return (_LANE_PAD + self.lane_title[0], _LANE_PAD) if self.lane_of else (0, 0)

    def extent(self, slot: int) -> Point:
        """From where to where it lies across the strip."""
        return self.centres[slot] - self.breadths[slot] / 2, self.centres[slot] + self.breadths[slot] / 2


@dataclass(frozen=True)
class Frame:
    along: float
    across: float
    length: float
    breadth: float

    @property
    def entry(self) -> Point:
        return self.along, self.across + self.breadth / 2

    @property
    def exit(self) -> Point:
        return self.along + self.length, self.across + self.breadth / 2


@dataclass(frozen=True)
class Wrapped:
    length: float
    breadth: float
    frames: dict[int, Frame]  # by slot
    lanes: list[tuple[int, Frame]]
    returns: dict[int, list[Point]]  # for each slot that ends a row, the corners of its way back
    rows: int


def lane_gap(title: Point) -> float:
    return 2 * _LANE_PAD + _LANE_GAP + title[1]


def _spread(tracks: int) -> float:
    return min(_WIDEST_TRACKS, max(0, tracks - 1) * _TRACK)


def _cut(strip: Strip, limit: float) -> list[range]:
    """The rows of least total breadth. Among equals, those that cut few arrows and are of like length."""
    count, room = len(strip.members), limit - sum(strip.lane_margins)
    if sum(strip.layer_lengths) + sum(strip.gaps[1:]) <= room:
        return [range(count)]
    room -= _TURN_IN + _TURN_OUT + _spread(max(map(len, strip.leaving)))
    extents = [(strip.extent(layer[0])[0], strip.extent(layer[-1])[1]) for layer in strip.members]
    best = [(0.0, 0)] + [(math.inf, 0)] * count
    for end in range(1, count + 1):
        tracks = len(strip.leaving[end - 1])
        length, low, high = _spread(tracks), math.inf, -math.inf
        for start in reversed(range(end)):
            length += strip.layer_lengths[start]
            if length > room and start < end - 1:
                break
            low, high = min(low, extents[start][0]), max(high, extents[start][1])
            ragged = (1 - length / max(room, length)) ** 2 * (90 if end == count else 110)
            # With lanes, counting breadth would favour a cut wherever the lane changes.
            breadth = 0 if strip.lane_of else high - low
            cost = best[start][0] + breadth + 2 * _GUTTER + 8 * tracks + ragged
            best[end] = min(best[end], (cost, start))
            length += strip.gaps[start]
    cuts = [count]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return [range(start, end) for start, end in pairwise(reversed(cuts))]


def wrap_strip(strip: Strip, limit: float) -> Wrapped:
    """No row is longer than `limit`, unless a single layer is."""
    rows = _cut(strip, limit)
    widest = max((_spread(len(strip.leaving[row[-1]])) for row in rows[:-1]), default=-_TURN_IN)
    indent, (before, after) = _TURN_IN + widest, strip.lane_margins
    frames: dict[int, Frame] = {}
    lanes: list[tuple[int, Frame]] = []
    returns: dict[int, list[Point]] = {}
    length = edge = 0.0
    for row in rows:
        leaving = strip.leaving[row[-1]]
        turn = _TURN_OUT + _spread(len(leaving)) if len(rows) > 1 else 0
        spans = _along(strip, row, indent + before, limit - after - turn)
        early, skipped = _early_turn(strip, row)
        placed, end = _across(strip, row, spans, edge, skipped), sum(spans[-1]) + after
        bands = _bands(strip, placed, indent, end)
        frames |= placed
        lanes += bands
        edge = max(frame.across + frame.breadth for frame in [*placed.values(), *(band for _, band in bands)])
        length = max(length, end + (turn if leaving else 0))
        for track, slot in enumerate(leaving):
            # Arrows back to the next row are nested: the one that swings out furthest comes in closest.
            inner = _spread(len(leaving)) * track / max(1, len(leaving) - 1)
            outer = _spread(len(leaving)) - inner
            far, gutter = end + _TURN_OUT + outer, edge + _GUTTER / 2 + outer
            if slot in skipped:
                slot, far = early, frames[early].exit[0] + _TURN_OUT - 2
            returns[slot] = [(far, frames[slot].exit[1]), (far, gutter), (widest - inner, gutter)]
        edge += _GUTTER + _spread(len(leaving)) if row is not rows[-1] else 0
    return Wrapped(length, edge, frames, lanes, returns, len(rows))


def _early_turn(strip: Strip, row: range) -> tuple[int, set[int]]:
    """A wire along the bottom of a row need not run to its end: where it turns back, and the slots it skips."""
    slot, skipped = strip.members[row[-1]][-1], set[int]()
    for layer in reversed(row[1:]):
        if slot < len(strip.lengths) or slot != strip.members[layer][-1]:
            break
        if skipped and strip.branches[slot] > 1:
            break
        skipped.add(slot)
        slot = next(
            other
            for other in strip.members[layer - 1]
            if strip.layers.owner[other] == strip.layers.owner[slot]
        )
    return slot, skipped


def _along(strip: Strip, row: range, start: float, end: float) -> list[Point]:
    """Each layer's start and length. Spare room goes first to evening out the cards, and then to the gaps."""
    lengths, gaps = [strip.layer_lengths[layer] for layer in row], [strip.gaps[layer] for layer in row[1:]]
    spare = max(0, end - start - sum(lengths) - sum(gaps))
    usual = sorted(strip.layer_lengths)[len(strip.layer_lengths) * 4 // 5] if strip.stretch else 0
    roomy = _ROOMY_GAP if strip.stretch else _GAP + 8
    for sizes, wanted in ((gaps, _GAP + 8), (lengths, usual), (gaps, roomy)):
        lacking = [max(0, wanted - size) for size in sizes]
        share = min(1, spare / (sum(lacking) or 1))
        sizes[:] = [size + lack * share for size, lack in zip(sizes, lacking, strict=True)]
        spare -= share * sum(lacking)
    spans = []
    for length, gap in zip(lengths, [*gaps, 0], strict=True):
        spans.append((start, length))
        start += length + gap
    return spans


def _across(strip: Strip, row: range, spans: list[Point], edge: float, skipped: set[int]) -> dict[int, Frame]:
    """Frames for one row, with the room that only other rows need squeezed out."""
    slots = sorted(
        (slot for layer in row for slot in strip.members[layer] if slot not in skipped), key=strip.extent
    )
    starts, shifts = list[float](), list[float]()
    reached, lane = -math.inf, None
    for slot in slots:
        low, high = strip.extent(slot)
        own_lane = strip.lane_of[slot] if strip.lane_of else None
        gap = SPACING if own_lane == lane else lane_gap(strip.lane_title)
        if not starts:
            starts, shifts = [low], [edge - low + (_LANE_PAD + strip.lane_title[1] if strip.lane_of else 0)]
        elif low > reached + gap:
            starts.append(low)
            shifts.append(shifts[-1] - (low - reached - gap))
        reached, lane = max(reached, high), own_lane
    breadths, frames = _matched_breadths(strip, row), {}
    for slot in slots:
        centre = strip.centres[slot] + shifts[bisect_right(starts, strip.centres[slot]) - 1]
        along, length = spans[strip.layers.layer_of[slot] - row.start]
        frames[slot] = Frame(along, centre - breadths[slot] / 2, length, breadths[slot])
    return frames


def _matched_breadths(strip: Strip, row: range) -> dict[int, float]:
    """Cards in line with each other grow to the broadest of them, where their neighbours leave room."""
    broadest: dict[float, float] = {}
    for slot in (slot for layer in row for slot in strip.members[layer]):
        broadest[strip.centres[slot]] = max(broadest.get(strip.centres[slot], 0), strip.breadths[slot])
    breadths = {}
    for members in (strip.members[layer] for layer in row):
        reached = -math.inf
        for slot, following in zip(members, [*members[1:], None], strict=True):
            centre, own = strip.centres[slot], strip.breadths[slot]
            ahead = math.inf if following is None else strip.extent(following)[0]
            room = 2 * (min(centre - reached, ahead - centre) - SPACING / 2)
            grows = slot < len(strip.lengths) and broadest[centre] <= min(room, own * 2.2)
            breadths[slot] = broadest[centre] if grows else own
            reached = centre + breadths[slot] / 2
    return breadths


def _bands(strip: Strip, frames: dict[int, Frame], start: float, end: float) -> list[tuple[int, Frame]]:
    by_lane: dict[int, list[Frame]] = {}
    for slot, frame in frames.items():
        if strip.lane_of and slot < len(strip.lengths):
            by_lane.setdefault(strip.lane_of[slot], []).append(frame)
    bands = []
    for lane, own in by_lane.items():
        low = min(frame.across for frame in own) - _LANE_PAD - strip.lane_title[1]
        high = max(frame.across + frame.breadth for frame in own) + _LANE_PAD
        bands.append((lane, Frame(start, low, end - start, high - low)))
    return bands


def arrow_way(wrapped: Wrapped, path: Sequence[int]) -> tuple[list[Segment], Point]:
    """From the first slot's exit to the base of the arrowhead at the last, and the place for a mark."""
    segments: list[Segment] = []
    for source, target in pairwise(slot for slot in path if slot in wrapped.frames):
        start, frame = wrapped.frames[source].exit, wrapped.frames[target]
        end = (frame.along - (ARROWHEAD_PX if target == path[-1] else 0), frame.entry[1])
        if frame.along < start[0]:  # it lies in the next row
            corners = wrapped.returns[source]
            segments += rounded_corners([start, *corners, (corners[-1][0], end[1]), end], 8)
            middle = ((corners[1][0] + corners[2][0]) / 2, corners[1][1])
        else:
            middle = ((start[0] + end[0]) / 2, (start[1] + end[1]) / 2)
            is_level = abs(start[1] - end[1]) < 0.1
            segments.append((end,) if is_level else ((middle[0], start[1]), (middle[0], end[1]), end))
        if target != path[-1]:
            segments.append((frame.exit,))
    return segments, middle
