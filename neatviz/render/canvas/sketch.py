"""A sketch pad for teaching pictures. All are equally wide and set in large type, so they scale alike."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Literal

from neatviz.render.canvas.drawing import (
    Box,
    Drawing,
    Group,
    Paint,
    Point,
    Shape,
    Text,
    cross,
    hatching,
    polyline,
)
from neatviz.render.canvas.palette import THEMES, mix
from neatviz.render.canvas.text import one_line, shorten, text_width
from neatviz.render.charts.looks import Look

WIDTH = 540
MARGIN = 8
INNER = WIDTH - 2 * MARGIN
TYPE_PX = 14
_KEY_LINE = 19

Pick = tuple[str, str]  # a variant, and one of its steps


@dataclass(frozen=True)
class Picture:
    title: str
    caption: str
    drawing: Drawing
    picks: Mapping[str, Pick] = field(default_factory=dict)  # what a click means, by the id of the group


def _inks(theme: str) -> dict[str, str]:
    look = THEMES[theme]
    hues = {"blue": look.processors[0], "orange": look.transfer, "green": look.processors[2]}
    return {
        "text": look.ink,
        "muted": look.soft_ink,
        "paper": look.paper,
        "rule": mix(look.soft_ink, look.paper, 0.4),
        "empty": mix(look.soft_ink, look.paper, 0.13),
        **hues,
        **{f"pale_{name}": mix(hue, look.paper, 2.2 * look.tint) for name, hue in hues.items()},
    }


class Sketch:
    """A colour is a name in `_inks`, or one of the palette's own as '#rrggbb'."""

    def __init__(self, theme: str) -> None:
        self._inks = _inks(theme)
        self._shapes: list[Shape] = []
        self._picks: dict[str, Pick] = {}

    def _ink(self, colour: str) -> str:
        return colour if colour.startswith("#") else self._inks[colour]

    def _paint(self, fill: str, edge: str) -> Paint:
        return Paint(self._ink(fill), None if edge == "none" else self._ink(edge))

    def box(self, x: float, y: float, width: float, height: float, fill: str, edge: str = "none") -> None:
        width, height = max(width, 0), max(height, 0)
        self._shapes.append(Box(x, y, width, height, self._paint(fill, edge), min(3, width / 5, height / 5)))

    def bar(self, x: float, y: float, width: float, height: float, look: Look) -> None:
        """A bar as the charts draw it. It stays visible however short it is."""
        box = Box(
            x, y, max(width, 1), height, Paint(look.fill, look.outline if width > 2 or look.hatch else None)
        )
        self._shapes += [box, *(hatching(box, look.hatch) if look.hatch else ())]

    def text(
        self,
        x: float,
        y: float,
        words: str,
        colour: str = "text",
        anchor: Literal["start", "middle", "end"] = "start",
        *,
        size: float = TYPE_PX,
        bold: bool = False,
        room: float | None = None,
    ) -> None:
        """`y` is the middle of the line. Words that are wider than `room` are cut."""
        line = one_line(words) if room is None else shorten(words, room, size, bold)
        self._shapes.append(Text(x, y + size * 0.35, line, self._ink(colour), size, bold, anchor))

    def line(
        self, points: Sequence[Point], colour: str = "rule", width: float = 1, dashed: bool = False
    ) -> None:
        self._shapes.append(polyline(points, Paint(None, self._ink(colour), width, (5, 4) if dashed else ())))

    def arrow(self, points: Sequence[Point], colour: str = "muted", width: float = 1.5) -> None:
        (from_x, from_y), (x, y) = points[-2:]
        angle, reach = math.atan2(y - from_y, x - from_x), 5 + 2 * width

        def behind(turn: float, share: float = 1) -> Point:
            return x - share * reach * math.cos(angle + turn), y - share * reach * math.sin(angle + turn)

        self.line([*points[:-1], behind(0, 0.6)], colour, width)
        self.shape([(x, y), behind(0.5), behind(-0.5)], colour)

    def cross(self, x: float, y: float, width: float) -> None:
        self._shapes += cross(x, y, Paint(None, self._ink("orange"), width))

    def shape(self, points: Sequence[Point], fill: str) -> None:
        self._shapes.append(polyline(points, Paint(self._ink(fill)), closed=True))

    def dot(self, x: float, y: float, radius: float, fill: str, edge: str = "none") -> None:
        self._shapes.append(
            Box(x - radius, y - radius, 2 * radius, 2 * radius, self._paint(fill, edge), radius)
        )

    def key(self, y: float, *entries: tuple[str, str, str]) -> None:
        """A legend of fills, edges and their meanings."""
        looks = [
            (meaning, Look(self._ink(fill), self._ink(fill if edge == "none" else edge), ""))
            for fill, edge, meaning in entries
        ]
        self.legend(y, looks)

    def legend(self, y: float, entries: Sequence[tuple[str, Look]]) -> float:
        """Gives the height at which it ends."""
        x: float = MARGIN
        for meaning, look in entries:
            length = 18 + min(text_width(meaning, TYPE_PX), INNER - 18)
            if x + length > WIDTH - MARGIN:
                x, y = MARGIN, y + _KEY_LINE
            self.bar(x, y - 6, 12, 12, look)
            self.text(x + 18, y, meaning, "muted", room=INNER - 18)
            x += length + 16
        return y + _KEY_LINE / 2

    @contextmanager
    def pickable(self, pick: Pick, tooltip: str) -> Iterator[None]:
        """What is drawn inside stands for this step."""
        first, name = len(self._shapes), f"pick{len(self._picks)}"
        yield
        self._shapes[first:] = [Group("pick", self._shapes[first:], name, tooltip)]
        self._picks[name] = pick

    def picture(self, title: str, caption: str, height: float) -> Picture:
        return Picture(title, caption, Drawing(WIDTH, math.ceil(height), self._shapes), self._picks)
