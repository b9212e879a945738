"""The named boxes around cards. A box holds only its own group, so a scattered group gets several."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from neatviz.render.canvas.drawing import Box, Group, Paint, Point, Rectangle, Shape, Stroke, Text
from neatviz.render.canvas.palette import Theme, mix
from neatviz.render.canvas.text import text_width, wrap

BOX_PAD = 6
NAME_LINE = 14
_NAME_MARGINS = 12
_NEIGHBOURS = 4  # of its own group, that a box tries to merge with


@dataclass(frozen=True)
class NamedBox:
    name: str
    frame: Rectangle

    def name_lines(self, most: int) -> list[str]:
        return wrap(self.name, self.frame[2] - _NAME_MARGINS, bold=True, most=most)


@dataclass(frozen=True)
class Member:
    """A card, as the boxes see it."""

    name: str  # of its group, if it has one
    frame: Rectangle
    run: Hashable  # cards of one run have no room for an edge between them
    region: Hashable  # a box stays within one, such as a lane


def named_boxes(members: Sequence[Member], name_height: float) -> list[NamedBox]:
    """Each run starts in a box of its own, and two boxes become one wherever that takes in nothing else."""
    runs: dict[tuple[str, Hashable, Hashable], list[Rectangle]] = {}
    for member in (each for each in members if each.name):
        x, y, width, height = member.frame
        padded = (
            x - BOX_PAD,
            y - BOX_PAD - name_height,
            width + 2 * BOX_PAD,
            height + 2 * BOX_PAD + name_height,
        )
        runs.setdefault((member.name, member.region, member.run), []).append(padded)
    groups: dict[tuple[str, Hashable], list[Rectangle]] = {}
    for (name, region, _), frames in runs.items():
        groups.setdefault((name, region), []).append(enclosing(frames))
    loose = [member.frame for member in members if not member.name]
    for own in groups.values():
        others = loose + [frame for frames in groups.values() if frames is not own for frame in frames]
        while _merge_once(own, others):
            pass
    return [NamedBox(name, frame) for (name, _), frames in groups.items() for frame in frames]


def _merge_once(own: list[Rectangle], others: Sequence[Rectangle]) -> bool:
    """One sweep. Says whether it merged any."""
    count, first = len(own), 0
    while first < len(own):
        for second in range(first + 1, min(len(own), first + 1 + _NEIGHBOURS)):
            both = enclosing([own[first], own[second]])
            rest = (*own[:first], *own[first + 1 : second], *own[second + 1 :], *others)
            if not any(_overlap(both, frame) for frame in rest):
                own[first] = both
                del own[second]
                break
        else:
            first += 1
    return len(own) < count


def enclosing(frames: Sequence[Rectangle]) -> Rectangle:
    left, top = min(frame[0] for frame in frames), min(frame[1] for frame in frames)
    right, bottom = max(x + width for x, _, width, _ in frames), max(y + height for _, y, _, height in frames)
    return left, top, right - left, bottom - top


def _overlap(a: Rectangle, b: Rectangle) -> bool:
    """Or come within a hair of it."""
    return all(a[axis] < b[axis] + b[axis + 2] + 2 and b[axis] < a[axis] + a[axis + 2] + 2 for axis in (0, 1))


def _fill(theme: Theme) -> str:
    return mix(theme.soft_ink, theme.paper, 0.05)


def box_outline(box: NamedBox, theme: Theme) -> Group:
    paint = Paint(_fill(theme), mix(theme.soft_ink, theme.paper, 0.6))
    return Group("cluster group", [Box(*box.frame, paint, 8)], tooltip=box.name)


def box_name(box: NamedBox, most_lines: int, wires: Iterable[Stroke], theme: Theme) -> Group:
    """As far left as no wire crosses it. Failing that, the wires pass behind it."""
    (x, y, room, _), lines = box.frame, box.name_lines(most_lines)
    width, height = (
        max((text_width(line.rstrip(), bold=True) for line in lines), default=0),
        len(lines) * NAME_LINE,
    )
    left = x + _NAME_MARGINS / 2
    for low, high in sorted(span for wire in wires for span in _spans(wire, y + 2, y + height + 2)):
        if low < left + width + 3 and high > left - 3:
            left = high + 6
    shapes: list[Shape] = []
    if left + width > x + room - 2:
        left = x + _NAME_MARGINS / 2
        shapes.append(Box(left - 1, y + 2, width + 2, height, Paint(_fill(theme))))
    shapes += [Text(left, y + NAME_LINE * n, line, theme.ink, bold=True) for n, line in enumerate(lines, 1)]
    return Group("group-name", shapes)


def _spans(wire: Stroke, top: float, bottom: float) -> list[Point]:
    """From where to where, left to right, the wire may lie between two levels."""
    ends = [wire.start, *(segment[-1] for segment in wire.segments)]
    return [
        (min(a[0], b[0]), max(a[0], b[0]))
        for a, b in pairwise(ends)
        if min(a[1], b[1]) <= bottom and max(a[1], b[1]) >= top
    ]
