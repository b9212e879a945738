"""The way that an arrow takes through a strip in rows. Points are (along, across), as in `rows.py`.

Within a row it curves from slot to slot. Into the next row it drops straight, if no card is in its way, and
otherwise turns round beside the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from neatviz.render.canvas.drawing import Point, Segment, rounded_corners
from neatviz.render.diagram.rows import Frame, Strip, Wrapped

ARROWHEAD_PX = 7
_CORNER = 8
_ASIDE = 13  # from a card's edge, of a wire that keeps clear of a box's name


@dataclass(frozen=True)
class Wire:
    start: Point
    segments: list[Segment]  # as far as the arrowhead's base
    tip: Point
    heading: Point  # at the tip
    middle: Point  # the place for a mark


@dataclass(frozen=True)
class WireRouter:
    strip: Strip
    wrapped: Wrapped
    clears_names: bool  # wires meet the top of a card near its right corner, since names begin at the left

    def wire(self, path: Sequence[int]) -> Wire:
        hops = self._hops(path)
        *_, before, tip = hops[-1]
        frame = self.wrapped.frames[path[-1]]
        heading = (0, 1) if before[0] == tip[0] else (frame.heading, 0)
        hops[-1][-1] = (tip[0] - heading[0] * ARROWHEAD_PX, tip[1] - heading[1] * ARROWHEAD_PX)
        segments: list[Segment] = []
        for previous, hop in zip([None, *hops], hops, strict=False):
            segments += _through(previous, hop) if previous else []
            segments += _between(*hop) if len(hop) == 2 else rounded_corners(hop, _CORNER)
        a, b = hops[-1][1:3] if len(hops[-1]) > 2 else hops[-1]
        return Wire(hops[0][0], segments, tip, heading, ((a[0] + b[0]) / 2, (a[1] + b[1]) / 2))

    def _level(self, slot: int) -> float:
        frame = self.wrapped.frames[slot]
        is_aside = self.clears_names and not self.strip.stretch and self.strip.is_card(slot)
        return frame.across + (frame.breadth - _ASIDE if is_aside else frame.breadth / 2)

    def _hops(self, path: Sequence[int]) -> list[list[Point]]:
        """The ends and corners of each stretch between two slots."""
        frames, hops, resume = self.wrapped.frames, list[list[Point]](), 0
        for index, (source, target) in enumerate(pairwise(path)):
            if index < resume:
                continue
            start, end = (
                (frames[source].exit, self._level(source)),
                (frames[target].entry, self._level(target)),
            )
            if frames[source].row == frames[target].row:
                hops.append([start, end])
            elif shortcut := self._shortcut(path, resume and resume + 1, index + 1):
                unused, skipped, corners = shortcut
                hops[len(hops) - unused :] = [corners]
                resume = index + 1 + skipped
            elif self._can_drop(source, target):
                hops.append(self._drop(frames[source], frames[target]))
            else:
                track = self.wrapped.tracks[source]
                hops.append([start, (track, start[1]), (track, end[1]), end])
        return hops

    def _is_outermost(self, slot: int, side: int, among_cards: bool = False) -> bool:
        """Whether nothing in its layer lies beyond it: towards the next row for 1, and the last for -1."""
        strip, frames = self.strip, self.wrapped.frames
        others = (
            s for s in strip.members[strip.layers.layer_of[slot]] if strip.is_card(s) or not among_cards
        )
        return all(side * frames[other].across <= side * frames[slot].across for other in others)

    def _can_drop(self, source: int, target: int) -> bool:
        strip = self.strip
        if strip.lane_of or not strip.is_card(max(source, target)):
            return False
        return self._is_outermost(source, 1, among_cards=True) and self._is_outermost(
            target, -1, among_cards=True
        )

    def _drop(self, upper: Frame, lower: Frame) -> list[Point]:
        low = max(upper.along, lower.along)
        high = min(upper.along + upper.length, lower.along + lower.length)
        if high - low < _ASIDE:  # a lone card that ends a row stays at its start
            top = min(frame.across for frame in self.wrapped.frames.values() if frame.row == lower.row)
            level = top - self.strip.clearance.gutter * 0.7
            a, b = (frame.along + frame.length / 2 for frame in (upper, lower))
            return [(a, upper.across + upper.breadth), (a, level), (b, level), (b, lower.across)]
        along = high - _ASIDE if self.clears_names and self.strip.stretch else (low + high) / 2
        return [(along, upper.across + upper.breadth), (along, lower.across)]

    def _shortcut(self, path: Sequence[int], first: int, cut: int) -> tuple[int, int, list[Point]] | None:
        """A wire that would run along the foot of one row and back along the head of the next crosses early.

        It may skip the path's slots from `first` on, and the next row begins at `cut`. Gives how many slots that
        saves in each row, and the corners.
        """
        frames, is_card = self.wrapped.frames, self.strip.is_card

        def facing(slots: Sequence[int], side: int) -> list[int]:
            def is_open(slot: int) -> bool:
                is_passable = not is_card(slot) or (slot in (path[0], path[-1]) and not self.strip.lane_of)
                return (
                    frames[slot].row == frames[slots[0]].row
                    and is_passable
                    and self._is_outermost(slot, side)
                )

            return list(takewhile(is_open, slots))

        out, back = facing(path[first:cut][::-1], 1), facing(path[cut:], -1)  # both from the turn inwards
        if not (out and back) or is_card(max(out[0], back[0])):
            return None
        sign = frames[out[0]].heading

        def span(slot: int) -> list[float]:
            """From its end furthest from the turn to its nearest."""
            return sorted((sign * frames[slot].entry, sign * frames[slot].exit))

        inset = (4 if self.clears_names else 2) * _CORNER  # clear of a wire that drops into the same card
        along = max(span(slot)[0] + (inset if is_card(slot) else _CORNER) for slot in (out[-1], back[-1]))
        unused, skipped = (next(n for n, s in enumerate(run) if span(s)[0] <= along) for run in (out, back))

        def joint(slot: int, side: int) -> list[Point]:
            """From where the slot is left or reached, to the crossing."""
            frame, (far, near) = frames[slot], span(slot)
            if is_card(slot) and along <= near - _CORNER:
                return [(sign * along, frame.across + frame.breadth * (side > 0))]
            return [
                (sign * (near if is_card(slot) else far), self._level(slot)),
                (sign * along, self._level(slot)),
            ]

        for slot in (out[unused], back[skipped]):
            if is_card(slot) and -_CORNER < along - span(slot)[1] < ARROWHEAD_PX + 4:  # at its very corner
                return None
        return unused, skipped, [*joint(out[unused], 1), *joint(back[skipped], -1)[::-1]]


def _between(start: Point, end: Point) -> list[Segment]:
    if abs(start[1] - end[1]) < 0.1 or start[0] == end[0]:
        return [(end,)]
    middle = (start[0] + end[0]) / 2
    return [((middle, start[1]), (middle, end[1]), end)]


def _through(arriving: Sequence[Point], leaving: Sequence[Point]) -> list[Segment]:
    """Across a wire's slot, or the place of a card that is not drawn, which it may enter or leave by a drop."""
    start, end = arriving[-1], leaving[0]
    if start == end:
        return []
    if start[0] == end[0] or start[1] == end[1]:
        return [(end,)]
    dropped_in = arriving[-2][0] == start[0]
    return rounded_corners([start, (start[0], end[1]) if dropped_in else (end[0], start[1]), end], _CORNER)
