"""One step's card: its text set in lines, and its shapes.

┌ EV74 ──────── 0.95 ms ┐
│ rgb + fit + norm      │
│ fused Preproc         │
│ 1×3×320×320 int8      │
└ 307 kB ───── ● shared ┘
"""

import math
from dataclasses import dataclass

from neatviz.render.canvas.drawing import Box, Paint, Shape, Stroke, Text, diamond, polyline, rounded_corners
from neatviz.render.canvas.palette import Colour, Theme, ink_on
from neatviz.render.canvas.text import shorten, text_width, wrap
from neatviz.render.diagram.content import Card

STACK_PX = 6  # how far the cards behind a source of several streams stick out
_PAD = 8
_HEADER = 19
_LINE = 15
_RADIUS = 6
_TITLE_PX = 13
_NARROWEST, _WIDEST = 84, 230


@dataclass(frozen=True)
class SetCard:
    """A card with its text wrapped. It may be drawn larger than `width` by `height`, never smaller."""

    card: Card
    place: str
    titles: list[str]
    op_beside_title: bool
    remarks: list[str]
    notes: list[str]
    outputs: list[str]
    size: str
    width: float
    height: float


def set_card(card: Card, has_room: bool, usual_width: float) -> SetCard:
    """Text wraps at `usual_width`, unless there is a great deal of it. Without room, the op joins the title."""
    place = shorten(card.place, 130, bold=True)
    size = shorten(card.size, 160)
    title_width = text_width(card.title[:400], _TITLE_PX, bold=True)
    flowing = max([title_width, *(text_width(line[:400]) for line in (card.op, *card.remarks, *card.notes))])
    inner = max(
        _NARROWEST,
        text_width(place, bold=True) + 12 + text_width(card.time),
        text_width(size) + (22 + text_width(card.policy) if card.policy else 0),
        min(flowing, usual_width if flowing < 3 * usual_width else max(usual_width, _WIDEST)),
        *(min(text_width(line), _WIDEST) for line in card.outputs),
    )
    both = title_width + 8 + text_width(card.op)
    beside = not has_room and "\n" not in card.title and both <= max(inner, usual_width)
    inner = max(inner, both) if beside else inner
    titles = wrap(card.title, inner, _TITLE_PX, bold=True)
    remarks = card.remarks if beside else (card.op, *card.remarks)
    soft, notes, outputs = (
        [line for text in texts for line in wrap(text, inner)]
        for texts in (remarks, card.notes, card.outputs)
    )
    lines = len(titles) + len(soft) + len(notes) + len(outputs) + bool(size or card.policy)
    height = _HEADER + lines * _LINE + 7 + 6 * bool(notes)
    return SetCard(
        card, place, titles, beside, soft, notes, outputs, size, math.ceil(inner) + 2 * _PAD, height
    )


def policy_symbol(policy: str, x: float, y: float, theme: Theme) -> Shape:
    """A shape for each segment policy, centred on the point."""
    if policy == "copied":
        return polyline([(x - 3.5, y - 4), (x + 4, y), (x - 3.5, y + 4)], Paint(theme.transfer), closed=True)
    if policy == "in_place":
        return diamond(x, y, 4.5, Paint(theme.soft_ink))
    paint = Paint(theme.soft_ink if policy == "shared" else None, theme.soft_ink, 1.2)
    return Box(x - 3, y - 3, 6, 6, paint, radius=3)


def card_shapes(
    set_: SetCard, frame: tuple[float, float, float, float], colour: Colour, theme: Theme
) -> list[Shape]:
    card, (x, y, width, height) = set_.card, frame
    is_transfer, right = card.step.is_transfer, x + width
    shapes: list[Shape] = []
    if card.copies > 1:
        behind = Paint(colour.fill, colour.line)
        shapes += [Box(x - by, y - by, width, height, behind, _RADIUS) for by in (STACK_PX, STACK_PX / 2)]
    shapes.append(Box(x, y, width, height, Paint(theme.paper if is_transfer else colour.fill), _RADIUS))
    corners = [(x, y + _HEADER), (x, y), (right, y), (right, y + _HEADER)]
    header = Paint(colour.fill if is_transfer else colour.line)
    header_ink = theme.ink if is_transfer else ink_on(colour.line)
    outline = Paint(None, colour.line, 2.2 if card.critical else 1, (5, 3) if is_transfer else ())
    return [
        *shapes,
        Stroke(corners[0], tuple(rounded_corners(corners, _RADIUS)), header, closed=True),
        Box(x, y, width, height, outline, _RADIUS),
        Text(x + _PAD, y + 14, set_.place, header_ink, bold=True),
        Text(right - _PAD, y + 14, card.time, header_ink, anchor="end"),
        *_body(set_, x + _PAD, right - _PAD, y + _HEADER + _LINE, theme),
        *_foot(set_, x + _PAD, right - _PAD, y + height - 7, theme),
    ]


def _body(set_: SetCard, left: float, right: float, y: float, theme: Theme) -> list[Shape]:
    shapes: list[Shape] = []
    for line in set_.titles:
        shapes.append(Text(left, y, line, theme.ink, _TITLE_PX, bold=True))
        y += _LINE
    if set_.op_beside_title and set_.card.op:
        shapes.append(Text(right, y - _LINE, set_.card.op, theme.soft_ink, anchor="end"))
    for line in set_.remarks:
        shapes.append(Text(left, y, line, theme.soft_ink))
        y += _LINE
    if set_.notes:
        slip = Paint(theme.note, theme.rule)
        shapes.append(Box(left - 4, y - 10, right - left + 8, len(set_.notes) * _LINE + 3, slip, 2))
        shapes += [Text(left, y + 3 + row * _LINE, line, theme.ink) for row, line in enumerate(set_.notes)]
    return shapes


def _foot(set_: SetCard, left: float, right: float, y: float, theme: Theme) -> list[Shape]:
    """What the step writes, set against the bottom edge so that neighbouring cards line up."""
    first = y - len(set_.outputs) * _LINE
    shapes: list[Shape] = [
        Text(left, first + n * _LINE, line, theme.ink) for n, line in enumerate(set_.outputs)
    ]
    if set_.size:
        shapes.append(Text(left, y, set_.size, theme.ink))
    if policy := set_.card.policy:
        shapes.append(policy_symbol(policy, right - text_width(policy) - 8, y - 4, theme))
        shapes.append(Text(right, y, policy, theme.soft_ink, anchor="end"))
    return shapes
