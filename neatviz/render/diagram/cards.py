"""One card: its text set in lines, and its shapes.

┌ Vision (EV74) ── 0.95 ms ┐
│ rgb + fit + norm         │      ┌ EV74 ─ 0.95 ms ┐
│ fused Preproc            │      │ rgb + fit +    │
│ 1×3×320×320 int8         │      │ norm           │
└ 307 kB ──────── ● shared ┘      └────────────────┘
"""

import math
from dataclasses import dataclass
from functools import lru_cache

from neatviz.render.canvas.drawing import (
    Box,
    Group,
    Paint,
    Rectangle,
    Shape,
    Stroke,
    Text,
    diamond,
    polyline,
    rounded_corners,
)
from neatviz.render.canvas.palette import Theme, ink_on
from neatviz.render.canvas.patterns import patterned
from neatviz.render.canvas.text import TEXT_PX, shorten, text_width, widest_word, wrap
from neatviz.render.diagram.parts import Card

STACK_PX = 6  # how far the cards behind a source of several streams stick out
PICTURE_PX = 64
_RIBBON = 7  # under the header, where a colour has a pattern
_BADGE = 17
_RADIUS = 6
_WIDEST = 230
_WIDEST_WORD = 130  # a longer one is broken


@dataclass(frozen=True)
class _Metrics:
    pad: int
    header: int
    line: int
    title_px: int
    bold_title: bool
    narrowest: int


_FULL = _Metrics(pad=8, header=19, line=15, title_px=13, bold_title=True, narrowest=84)
_COMPACT = _Metrics(pad=5, header=17, line=14, title_px=TEXT_PX, bold_title=False, narrowest=40)


@dataclass(frozen=True)
class SetCard:
    """A card with its text wrapped. It may be drawn larger than `width` by `height`, never smaller."""

    card: Card
    place: str
    time: str  # in the header
    titles: list[str]
    op_beside_title: bool
    remarks: list[str]
    notes: list[str]
    outputs: list[str]
    size: str
    width: float

    @property
    def metrics(self) -> _Metrics:
        return _COMPACT if self.card.compact else _FULL

    @property
    def header(self) -> float:
        """Its height, with any ribbon."""
        has_header = bool(self.place or self.time)
        return (self.metrics.header + _RIBBON * bool(self.card.colour.pattern)) * has_header

    @property
    def height(self) -> float:
        card = self.card
        lines = len(self.titles + self.remarks + self.notes + self.outputs) + bool(self.size or card.policy)
        extras = 6 * bool(self.notes) + (PICTURE_PX + 6) * card.pictured + _BADGE * bool(card.badge)
        return self.header + lines * self.metrics.line + self.metrics.pad - 1 + card.compact + extras


@lru_cache(maxsize=2048)  # each is set to be measured and again to be drawn, and most outlast an edit
def set_card(card: Card, has_room: bool, usual_width: float) -> SetCard:
    """Text wraps at `usual_width`, unless there is a great deal of it. Without room, the op joins the title."""
    metrics = _COMPACT if card.compact else _FULL
    place, size = shorten(card.place, 190, bold=True), shorten(card.size, 160)
    header = text_width(place, bold=True) + (metrics.pad * 1.5 + text_width(card.time) if card.time else 0)
    is_time_below = card.compact and header > usual_width
    remarks = (card.time,) * bool(is_time_below and card.time) + card.remarks
    title_width = text_width(card.title[:400], metrics.title_px, metrics.bold_title)
    flowing = max([title_width, *(text_width(line[:400]) for line in (card.op, *remarks, *card.notes))])
    is_wordy = flowing >= 3 * usual_width and not card.compact
    inner = max(
        metrics.narrowest,
        max(text_width(place, bold=True), text_width(card.time)) if is_time_below else header,
        text_width(size) + (22 + text_width(card.policy) if card.policy else 0),
        text_width(card.badge, bold=True),
        min(flowing, max(usual_width, _WIDEST) if is_wordy else usual_width),
        min(widest_word(card.title[:400], metrics.title_px, metrics.bold_title), _WIDEST_WORD),
        *(min(text_width(line), _WIDEST) for line in card.outputs),
    )
    both = title_width + 8 + text_width(card.op)
    beside = bool(card.op) and not has_room and "\n" not in card.title and both <= max(inner, usual_width)
    inner = max(inner, both) if beside else inner
    titles = wrap(card.title, inner, metrics.title_px, metrics.bold_title)
    soft, notes, outputs = (
        [line for text in texts for line in wrap(text, inner)]
        for texts in (remarks if beside else (card.op, *remarks), card.notes, card.outputs)
    )
    time, width = "" if is_time_below else card.time, math.ceil(inner) + 2 * metrics.pad
    return SetCard(card, place, time, titles, beside, soft, notes, outputs, size, width)


def policy_symbol(policy: str, x: float, y: float, theme: Theme) -> Shape:
    """A shape for each segment policy, centred on the point."""
    if policy == "copied":
        return polyline([(x - 3.5, y - 4), (x + 4, y), (x - 3.5, y + 4)], Paint(theme.transfer), closed=True)
    if policy == "in_place":
        return diamond(x, y, 4.5, Paint(theme.soft_ink))
    paint = Paint(theme.soft_ink if policy == "shared" else None, theme.soft_ink, 1.2)
    return Box(x - 3, y - 3, 6, 6, paint, radius=3)


def card_shapes(set_: SetCard, frame: Rectangle, theme: Theme) -> list[Shape]:
    card, colour, (x, y, width, height) = set_.card, set_.card.colour, frame
    left, right = x + set_.metrics.pad, x + width - set_.metrics.pad
    behind = Paint(colour.fill, colour.line)
    line = theme.ink if colour.pattern else colour.line  # the paler greys would vanish in print
    outline = Paint(None, line, 2.2 if card.heavy else 1, (5, 3) if card.dashed else ())
    return [
        *(Box(x - by, y - by, width, height, behind, _RADIUS) for by in (STACK_PX, 3) if card.stacked),
        Box(x, y, width, height, Paint(theme.paper if card.dashed else colour.fill), _RADIUS),
        *(_header(set_, frame, theme) if set_.header else ()),
        *(_badge(card.badge, frame, theme) if card.badge else ()),
        Box(x, y, width, height, outline, _RADIUS),
        *_body(set_, left, right, y + set_.header + set_.metrics.line, theme),
        *_foot(set_, left, right, y + height - 7 - _BADGE * bool(card.badge), theme),
    ]


def _end_strip(frame: Rectangle, edge: float, inner: float, fill: str) -> Stroke:
    """A strip across a card, from its rounded top or bottom edge to a level inside it."""
    left, right = frame[0], frame[0] + frame[2]
    corners = [(left, inner), (left, edge), (right, edge), (right, inner)]
    return Stroke(corners[0], tuple(rounded_corners(corners, _RADIUS)), Paint(fill), closed=True)


def _header(set_: SetCard, frame: Rectangle, theme: Theme) -> list[Shape]:
    (x, y, width, _), colour, metrics = frame, set_.card.colour, set_.metrics
    fill, ink = (colour.fill, theme.ink) if set_.card.dashed else (colour.line, ink_on(colour.line))
    shapes: list[Shape] = [_end_strip(frame, y, y + metrics.header, fill)]
    if colour.pattern:
        ribbon = Box(x, y + metrics.header, width, _RIBBON, Paint(colour.line, theme.ink, 0.5))
        shapes += patterned(ribbon, colour.pattern)
    baseline = y + metrics.line - 1
    if set_.place:
        shapes.append(Text(x + metrics.pad, baseline, set_.place, ink, bold=True))
    if set_.time:
        shapes.append(Text(x + width - metrics.pad, baseline, set_.time, ink, anchor="end"))
    return shapes


def _badge(text: str, frame: Rectangle, theme: Theme) -> list[Shape]:
    middle, bottom = frame[0] + frame[2] / 2, frame[1] + frame[3]
    word = Text(middle, bottom - 4.5, text, theme.paper, bold=True, anchor="middle")
    return [_end_strip(frame, bottom, bottom - _BADGE, theme.ink), word]


def _body(set_: SetCard, left: float, right: float, y: float, theme: Theme) -> list[Shape]:
    shapes: list[Shape] = []
    metrics = set_.metrics
    for line in set_.titles:
        shapes.append(Text(left, y, line, theme.ink, metrics.title_px, metrics.bold_title))
        y += metrics.line
    if set_.op_beside_title:
        shapes.append(Text(right, y - metrics.line, set_.card.op, theme.soft_ink, anchor="end"))
    for line in set_.remarks:
        shapes.append(Text(left, y, line, theme.soft_ink))
        y += metrics.line
    if set_.notes:
        slip, height = Paint(theme.note, theme.rule), len(set_.notes) * metrics.line
        shapes.append(Box(left - 3, y - 10, right - left + 6, height + 3, slip, 2))
        shapes += [Text(left, y + 3 + n * metrics.line, line, theme.ink) for n, line in enumerate(set_.notes)]
        y += height + 6
    if set_.card.pictured:
        shapes.append(Group("picture", [Box(left, y - 9, right - left, PICTURE_PX, Paint())]))
    return shapes


def _foot(set_: SetCard, left: float, right: float, y: float, theme: Theme) -> list[Shape]:
    """What the step writes, set against the bottom edge so that neighbouring cards line up."""
    step = set_.metrics.line
    first = y - (len(set_.outputs) - (not (set_.size or set_.card.policy))) * step
    shapes: list[Shape] = [
        Text(left, first + n * step, line, theme.ink) for n, line in enumerate(set_.outputs)
    ]
    if set_.size:
        shapes.append(Text(left, y, set_.size, theme.ink))
    if policy := set_.card.policy:
        shapes.append(policy_symbol(policy, right - text_width(policy) - 8, y - 4, theme))
        shapes.append(Text(right, y, policy, theme.soft_ink, anchor="end"))
    return shapes
