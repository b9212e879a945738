"""The second half of a diagram's layout: the strip of layers is cut into rows, which snake.

    ┌───┐  ┌───┐  ┌───┐
    │ a ├─▶│ b ├─▶│ c │
    └───┘  └───┘  └─┬─┘     Each row starts where the one before it ended, so no arrow has to run back.
           ┌───┐  ┌─▼─┐
           │ e │◀─┤ d │
           └───┘  └───┘

Points here are (along, across); the caller swaps them for a diagram that runs down.
"""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from neatviz.render.canvas.drawing import Point
from neatviz.render.diagram.layers import SPACING, Layers

_MARKED_GAP, _STEEP_GAP, _ROOMY_GAP, _LANE_CHANGE_GAP = 46, 44, 52, 80
_TURN = 18  # the room beside a row for an arrow that turns into the next
_MARK_OVERHANG = 14
_TRACK, _WIDEST_TRACKS = 5, 25
_LANE_PAD, _LANE_GAP = 9, 4


@dataclass(frozen=True)
class Clearance:
    """The least room between cards."""

    gap: float  # along the flow
    gutter: float  # between rows
    spacing: float = SPACING  # within a layer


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
    clearance: Clearance
    box_edges: Sequence[float]  # before each layer, the room for named boxes to end and begin
    joined: set[int]  # the layers that lie in one named box with the layer before

    @cached_property
    def members(self) -> list[list[int]]:
        return [sorted(layer, key=self.centres.__getitem__) for layer in self.layers.members]

    def is_card(self, slot: int) -> bool:
        return slot < len(self.lengths)

    @cached_property
    def layer_lengths(self) -> list[float]:
        return [max((self.lengths[s] for s in layer if self.is_card(s)), default=0) for layer in self.members]

    @cached_property
    def usual_length(self) -> float:
        """What shorter cards are lengthened to, where there is room."""
        return sorted(self.layer_lengths)[len(self.layer_lengths) * 4 // 5] if self.stretch else 0

    @cached_property
    def gaps(self) -> list[float]:
        """Before each layer. Steep or marked arrows need more."""
        least = self.clearance.gap
        gaps = [least + edge for edge in self.box_edges]
        for source, target in self.layers.hops:
            layer, rise = self.layers.layer_of[target], abs(self.centres[source] - self.centres[target])
            steep = min(_LANE_CHANGE_GAP if self.lane_of and self.stretch else _STEEP_GAP, least + rise / 6)
            marked = (_MARKED_GAP if self.stretch else _MARKED_GAP - 10) + self.box_edges[layer]
            gaps[layer] = max(gaps[layer], steep, marked if target in self.marked else 0)
        return gaps

    @cached_property
    def branches(self) -> Counter[int]:
        """How many arrows part ways at each slot."""
        return Counter(source for source, _ in self.layers.hops)

    @cached_property
    def leaving(self) -> list[list[int]]:
        """For each layer, the slots that an arrow leaves, in order across."""
        return [[slot for slot in layer if self.branches[slot]] for layer in self.members]

    @cached_property
    def turns(self) -> list[float]:
        """The room beside the rows that a cut before each layer needs: none where one arrow drops straight."""
        turns = [0.0]
        for layer, (before, after) in enumerate(pairwise(self.members)):
            drops = len(before) == len(after) == 1 and self.is_card(max(*before, *after)) and not self.lane_of
            overhang = _MARK_OVERHANG * (not self.marked.isdisjoint(after))
            turns.append(0 if drops else _TURN + _spread(len(self.leaving[layer])) + overhang)
        return [*turns, 0]

    @property
    def lane_margins(self) -> Point:
        """At the low end of a row, and at the high end."""
        return (_LANE_PAD + self.lane_title[0], _LANE_PAD) if self.lane_of else (0, 0)

    def extent(self, slot: int) -> Point:
        """From where to where it lies across the strip."""
        return self.centres[slot] - self.breadths[slot] / 2, self.centres[slot] + self.breadths[slot] / 2

    def length_of(self, row: range) -> float:
        return sum(self.layer_lengths[row.start : row.stop]) + sum(self.gaps[row.start + 1 : row.stop])


@dataclass(frozen=True)
class Frame:
    along: float
    across: float
    length: float
    breadth: float
    row: int = 0
    heading: int = 1  # -1 in a row that runs backwards

    @property
    def entry(self) -> float:
        return self.along + self.length * (self.heading < 0)

    @property
    def exit(self) -> float:
        return self.along + self.length * (self.heading > 0)


@dataclass(frozen=True)
class Wrapped:
    length: float
    breadth: float
    frames: dict[int, Frame]  # by slot
    lanes: list[tuple[int, Frame]]
    tracks: dict[int, float]  # for each slot that ends a row, where along its arrows turn into the next
    rows: int


def lane_gap(title: Point) -> float:
    return 2 * _LANE_PAD + _LANE_GAP + title[1]


def _spread(tracks: int) -> float:
    return min(_WIDEST_TRACKS, max(0, tracks - 1) * _TRACK)


def _cut(strip: Strip, room: float) -> list[range]:
    """The rows of least total breadth. Among equals, those that are full, and cut few arrows and no box."""
    count = len(strip.members)
    if strip.length_of(range(count)) <= room:
        return [range(count)]
    extents = [(strip.extent(layer[0])[0], strip.extent(layer[-1])[1]) for layer in strip.members]
    best = [(0.0, 0)] + [(math.inf, 0)] * count
    for end in range(1, count + 1):
        cutting = 8 * len(strip.leaving[end - 1]) + strip.turns[end] / 2 + 20 * (end in strip.joined)
        length, low, high = strip.turns[end], math.inf, -math.inf
        for start in reversed(range(end)):
            length += strip.layer_lengths[start]
            if length > room and start < end - 1:
                break
            low, high = min(low, extents[start][0]), max(high, extents[start][1])
            used = length + strip.turns[start]
            if used <= room or start == end - 1:
                ragged = (1 - used / max(room, used)) ** 2 * (25 if end == count else 160)
                # With lanes, counting breadth would favour a cut wherever the lane changes.
                breadth = 0 if strip.lane_of else high - low
                cost = best[start][0] + breadth + 2 * strip.clearance.gutter + cutting + ragged
                best[end] = min(best[end], (cost + 10 * max(0, used - room), start))
            length += strip.gaps[start]
    cuts = [count]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return [range(start, end) for start, end in pairwise(reversed(cuts))]


def wrap_strip(strip: Strip, limit: float) -> Wrapped:
    """No row is longer than `limit`, unless a single layer is."""
    low, high = strip.lane_margins
    room = limit - low - high
    rows = _cut(strip, room)
    turns = [(strip.turns[row.start], strip.turns[row.stop]) for row in rows]
    length = max(
        sum(map(sum, _sizes(strip, row, room - sum(own)))) + sum(own)
        for row, own in zip(rows, turns, strict=True)
    )
    frames: dict[int, Frame] = {}
    lanes: list[tuple[int, Frame]] = []
    tracks: dict[int, float] = {}
    heading, is_flipped, edge = 1, False, 0.0
    for number, (row, (turn_in, turn_out)) in enumerate(zip(rows, turns, strict=True)):
        spans = _along(strip, row, turn_in, length - turn_out, fill=row is not rows[-1])
        spans = [(low + (start if heading > 0 else length - start - size), size) for start, size in spans]
        is_flipped = _is_flipped(strip, row, is_flipped)
        placed = _across(strip, row, spans)
        breadth = max(frame.across + frame.breadth for frame in placed.values())
        for slot, frame in placed.items():
            across = breadth - frame.across - frame.breadth if is_flipped else frame.across
            placed[slot] = Frame(frame.along, edge + across, frame.length, frame.breadth, number, heading)
        frames |= placed
        lanes += _bands(strip, placed)
        leaving = sorted(strip.leaving[row[-1]], key=lambda slot: -frames[slot].across)
        for track, slot in enumerate(leaving):  # nested: the furthest from the next row swings out furthest
            out = length - turn_out + _TURN - 2 + _spread(len(leaving)) * track / max(1, len(leaving) - 1)
            tracks[slot] = low + out + high if heading > 0 else length - out
        edge += breadth + _LANE_PAD * bool(strip.lane_of)
        if row is not rows[-1]:
            is_marked = not strip.marked.isdisjoint(strip.members[row.stop])
            edge += max(strip.clearance.gutter, _MARKED_GAP * is_marked)
        heading *= 1 if len(row) == 1 and not turn_out else -1  # a lone card passes the flow straight down
    return Wrapped(low + length + high, edge, frames, lanes, tracks, len(rows))


def _is_flipped(strip: Strip, row: range, was_flipped: bool) -> bool:
    """Arrows that turn side by side swap places. A row that is free to choose keeps its wires next to the next."""
    if strip.lane_of:
        return False
    if row.start and len(strip.leaving[row.start - 1]) > 1:
        return not was_flipped
    last = strip.members[row[-1]]
    return not strip.is_card(last[0]) and strip.is_card(last[-1])


def _sizes(strip: Strip, row: range, room: float) -> tuple[list[float], list[float]]:
    """Of a row's layers and gaps. Spare room goes first to evening out the cards, and then to the gaps."""
    lengths, gaps = [strip.layer_lengths[layer] for layer in row], [strip.gaps[layer] for layer in row[1:]]
    spare = max(0, room - sum(lengths) - sum(gaps))
    easy = strip.clearance.gap + 6
    for sizes, wanted in (
        (lengths, strip.usual_length),
        (gaps, max(easy, _ROOMY_GAP) if strip.stretch else easy),
    ):
        lacking = [max(0, wanted - size) for size in sizes]
        share = min(1, spare / (sum(lacking) or 1))
        sizes[:] = [size + lack * share for size, lack in zip(sizes, lacking, strict=True)]
        spare -= share * sum(lacking)
    return lengths, gaps


def _along(strip: Strip, row: range, start: float, end: float, fill: bool) -> list[Point]:
    """Each layer's start and length. A row that another follows must `fill` its room, to reach the turn."""
    lengths, gaps = _sizes(strip, row, end - start)
    extra = (end - start - sum(lengths) - sum(gaps)) / len(gaps) if fill and gaps else 0
    spans = []
    for length, gap in zip(lengths, [*gaps, 0], strict=True):
        spans.append((start, length))
        start += length + gap + extra
    return spans


def _across(strip: Strip, row: range, spans: list[Point]) -> dict[int, Frame]:
    """Frames for one row, from 0, with the room that only other rows need squeezed out."""
    breadths = _matched_breadths(strip, row)
    lows = {slot: strip.centres[slot] - breadth / 2 for slot, breadth in breadths.items()}
    starts, shifts = list[float](), list[float]()
    reached, lane = -math.inf, None
    for slot in sorted(lows, key=lows.__getitem__):
        low, own_lane = lows[slot], strip.lane_of[slot] if strip.lane_of else None
        gap = strip.clearance.spacing if own_lane == lane else lane_gap(strip.lane_title)
        if not starts:
            starts, shifts = [low], [-low + (_LANE_PAD + strip.lane_title[1] if strip.lane_of else 0)]
        elif low > reached + gap:
            starts.append(low)
            shifts.append(shifts[-1] - (low - reached - gap))
        reached, lane = max(reached, low + breadths[slot]), own_lane
    frames = {}
    for slot, low in lows.items():
        along, length = spans[strip.layers.layer_of[slot] - row.start]
        frames[slot] = Frame(along, low + shifts[bisect_right(starts, low) - 1], length, breadths[slot])
    return frames


def _matched_breadths(strip: Strip, row: range) -> dict[int, float]:
    """Cards in line with each other grow to the broadest of them, where their neighbours leave room."""
    broadest: dict[float, float] = {}
    for slot in (slot for layer in row for slot in strip.members[layer]):
        broadest[strip.centres[slot]] = max(broadest.get(strip.centres[slot], 0), strip.breadths[slot])
    breadths, clear = {}, strip.clearance.spacing - SPACING / 2
    for members in (strip.members[layer] for layer in row):
        reached = -math.inf
        for slot, following in zip(members, [*members[1:], None], strict=True):
            centre, own = strip.centres[slot], strip.breadths[slot]
            ahead = math.inf if following is None else strip.extent(following)[0]
            room = 2 * (min(centre - reached, ahead - centre) - clear)
            grows = strip.is_card(slot) and broadest[centre] <= min(room, own * 2.2)
            breadths[slot] = broadest[centre] if grows else own
            reached = centre + breadths[slot] / 2
    return breadths


def _bands(strip: Strip, frames: dict[int, Frame]) -> list[tuple[int, Frame]]:
    by_lane: dict[int, list[Frame]] = {}
    for slot, frame in frames.items():
        if strip.lane_of and strip.is_card(slot):
            by_lane.setdefault(strip.lane_of[slot], []).append(frame)
    start = min(frame.along for frame in frames.values()) - strip.lane_margins[0]
    end = max(frame.along + frame.length for frame in frames.values()) + strip.lane_margins[1]
    bands = []
    for lane, own in by_lane.items():
        low = min(frame.across for frame in own) - _LANE_PAD - strip.lane_title[1]
        high = max(frame.across + frame.breadth for frame in own) + _LANE_PAD
        bands.append((lane, Frame(start, low, end - start, high - low)))
    return bands
