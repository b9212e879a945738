"""The copies between memories, as arrows that hang below them, the shortest innermost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from neatviz.render.canvas.drawing import Paint, Point, Shape, Stroke, Text, polyline, rounded_corners
from neatviz.render.canvas.palette import Theme
from neatviz.render.canvas.text import wrap
from neatviz.render.chip.content import Copy
from neatviz.render.chip.floor_plan import Place

_LEG_PITCH = 18
_DROP = 15
_LINE = 15
_HEAD = 8


@dataclass(frozen=True)
class CopyArrow:
    copy: Copy
    way: Sequence[Point]  # from the source's lower edge to the target's
    branches: Sequence[Point]  # where an idle link joins its other memories
    lines: Sequence[str]

    @property
    def bottom(self) -> float:
        return self.way[1][1] + len(self.lines) * _LINE + 2


def copy_arrows(copies: Sequence[Copy], memories: Mapping[str, Place]) -> list[CopyArrow]:
    ends = [_ends(copy, memories) for copy in copies]
    order = sorted(range(len(copies)), key=lambda at: abs(_run(ends[at], memories)))
    legs = {name: _legs(name, [(at, ends[at]) for at in order], memories) for name in memories}
    drawn: list[CopyArrow] = []
    for at in order:
        xs = [legs[name][at] for name in ends[at]]
        left, right, top = min(xs), max(xs), memories[ends[at][0]].bottom
        crossed = (
            arrow for arrow in drawn if left < max(x for x, _ in arrow.way) and min(arrow.way)[0] < right
        )
        y = max((arrow.bottom - 6 for arrow in crossed), default=top) + _DROP
        way = [(xs[0], top), (xs[0], y), (xs[-1], y), (xs[-1], top)]
        lines = wrap(copies[at].label, right - left - 8, most=3)
        drawn.append(CopyArrow(copies[at], way, [(x, top) for x in xs[1:-1]], lines))
    return drawn


def _ends(copy: Copy, memories: Mapping[str, Place]) -> list[str]:
    if copy.steps or copy.link.one_way:
        return [copy.source, *(() if copy.steps else copy.link.between[1:-1]), copy.target]
    return sorted(copy.link.between, key=lambda name: memories[name].x)


def _run(ends: Sequence[str], memories: Mapping[str, Place]) -> float:
    return memories[ends[-1]].centre - memories[ends[0]].centre


def _legs(
    name: str, arrows: Sequence[tuple[int, Sequence[str]]], memories: Mapping[str, Place]
) -> dict[int, float]:
    """Where each arrow meets a memory. Shorter arrows lie nearer to their other end, so that they nest."""
    place = memories[name]
    own = [
        (at, max(ends, key=lambda end: abs(memories[end].x - place.x))) for at, ends in arrows if name in ends
    ]
    leftward = [at for at, other in own if memories[other].x < place.x]
    order = [*leftward, *(at for at, _ in reversed(own) if at not in leftward)]
    pitch = min(_LEG_PITCH, place.width / (len(order) + 1))
    return {at: place.centre + (position - (len(order) - 1) / 2) * pitch for position, at in enumerate(order)}


def arrow_shapes(arrow: CopyArrow, theme: Theme) -> Iterator[Shape]:
    """A copy is dashed, as on the route. A link that nothing uses is a thin grey line."""
    is_used, (start, corner, _, end) = bool(arrow.copy.steps), arrow.way
    colour = theme.transfer if is_used else theme.memory
    paint = Paint(None, colour, 2, (5, 3)) if is_used else Paint(None, colour, 1)
    yield Stroke(start, tuple(rounded_corners([*arrow.way[:-1], (end[0], end[1] + _HEAD / 2)], 7)), paint)
    for x, y in arrow.branches:
        yield polyline([(x, y), (x, corner[1])], paint)
    for x, y in [end, *arrow.branches, *([] if is_used or arrow.copy.link.one_way else [start])]:
        yield polyline(
            [(x, y + 1), (x - 4, y + 1 + _HEAD), (x + 4, y + 1 + _HEAD)], Paint(colour), closed=True
        )
    for row, line in enumerate(arrow.lines, 1):
        ink = theme.ink if is_used else theme.soft_ink
        yield Text((start[0] + end[0]) / 2, corner[1] + row * _LINE - 1, line.strip(), ink, anchor="middle")
