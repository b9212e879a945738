"""What surrounds a figure: its title above, and its legend and footnote below."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Shape, Text
from neatviz.render.canvas.palette import Theme
from neatviz.render.canvas.text import shorten, text_width, wrap

MARGIN = 24
_INSET = 2
_TITLE_PX, _SUBTITLE_PX = 19, 13
_LEGEND_LINE, _LEGEND_GAP = 19, 14
_FLATTEST = 3  # width over height; anything flatter reads as a strip


@dataclass(frozen=True)
class Key:
    """One entry of a legend. `symbol` draws itself from a left edge, centred on a height."""

    text: str
    symbol: Callable[[float, float], Sequence[Shape]]
    symbol_width: float = 11


@dataclass(frozen=True)
class Caption:
    title: str
    subtitle: str
    keys: Sequence[Key]
    footnotes: Sequence[str]


def swatch(text: str, paint: Paint) -> Key:
    return Key(text, lambda x, y: [Box(x, y - 5.5, 11, 11, paint, 2)])


def legend(keys: Sequence[Key], width: float, theme: Theme) -> Drawing:
    shapes: list[Shape] = []
    x = y = widest = 0.0
    for key in keys:
        text = shorten(key.text, min(260, width - key.symbol_width - 5))
        length = key.symbol_width + 5 + text_width(text)
        if x and x + length > width:
            x, y = 0, y + _LEGEND_LINE
        shapes += [*key.symbol(x, y + 7), Text(x + key.symbol_width + 5, y + 11, text, theme.soft_ink)]
        widest = max(widest, x + length)
        x += length + _LEGEND_GAP
    return Drawing(widest, y + 14, [Group("legend", shapes)])


def with_legend(body: Drawing, keys: Sequence[Key], width: float, theme: Theme) -> Drawing:
    """For the page, which has its own titles."""
    key = legend(keys, width - 2 * _INSET, theme)
    parts = [Group("graph", body.shapes), Group("key", key.shapes, offset=(_INSET, body.height + 7))]
    return Drawing(math.ceil(max(body.width, key.width + 2 * _INSET)), body.height + 8 + key.height, parts)


def captioned(body: Drawing, caption: Caption, theme: Theme, least_width: float) -> Drawing:
    width = math.ceil(max(body.width, least_width - 2 * MARGIN))
    shapes: list[Shape] = []
    y = MARGIN - 8.0
    for text, colour, size in (
        (caption.title, theme.ink, _TITLE_PX),
        (caption.subtitle, theme.soft_ink, _SUBTITLE_PX),
    ):
        for line in wrap(text, width, size, bold=size == _TITLE_PX, most=8):
            y += size + 6
            shapes.append(Text(MARGIN, y, line, colour, size, bold=size == _TITLE_PX))
    keys = legend(caption.keys, width, theme)
    footnotes = [line for text in caption.footnotes for line in wrap(text, width, most=6)]
    below = keys.height + 4 + 16 * len(footnotes) + MARGIN - 4
    air = max(22, ((width + 2 * MARGIN) / _FLATTEST - y - body.height - below) / 2)
    air = min(air, 64)
    left = MARGIN + (width - body.width) // 2
    shapes.append(Group("graph", body.shapes, offset=(left, round(y + air))))
    y = round(y + body.height + 2 * air)
    shapes.append(Group("key", keys.shapes, offset=(MARGIN, y)))
    for row, line in enumerate(footnotes, 1):
        shapes.append(Text(MARGIN, y + keys.height + 4 + 16 * row, line, theme.soft_ink))
    return Drawing(width + 2 * MARGIN, math.ceil(y + below), shapes, theme.paper, caption.title)
