"""What surrounds a figure: its title above, and its legend and footnote below."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Shape, Text
from neatviz.render.canvas.palette import Colour, Theme
from neatviz.render.canvas.patterns import patterned
from neatviz.render.canvas.text import shorten, text_width, wrap

MARGIN = 24
_INSET = 2
_LEGEND_LINE, _LEGEND_GAP = 19, 14
_FLATTEST = 3  # width over height; anything flatter reads as a strip


@dataclass(frozen=True)
class Spacing:
    margin: int
    title_px: int
    subtitle_px: int
    leading: int
    air: tuple[int, int]  # the least and the most, above and below the body


ROOMY = Spacing(MARGIN, title_px=19, subtitle_px=13, leading=6, air=(22, 64))
# For print, whose page has its own margins.
TIGHT = Spacing(2, title_px=15, subtitle_px=12, leading=3, air=(9, 9))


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
    timeless_subtitle: str = ""  # these stand in where times are hidden
    timeless_footnotes: Sequence[str] = ()


def swatch(text: str, paint: Paint) -> Key:
    return Key(text, lambda x, y: [Box(x, y - 5.5, 11, 11, paint, 2)])


def colour_key(text: str, colour: Colour) -> Key:
    if not colour.pattern:
        return swatch(text, Paint(colour.line))
    paint = Paint(colour.line, "#000000", 0.5)
    return Key(text, lambda x, y: patterned(Box(x, y - 5.5, 16, 11, paint), colour.pattern), 16)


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
    if not keys:
        return Drawing(body.width, body.height, [Group("graph", body.shapes)])
    key = legend(keys, width - 2 * _INSET, theme)
    parts = [Group("graph", body.shapes), Group("key", key.shapes, offset=(_INSET, body.height + 7))]
    return Drawing(math.ceil(max(body.width, key.width + 2 * _INSET)), body.height + 8 + key.height, parts)


def captioned(
    body: Drawing, caption: Caption, theme: Theme, least_width: float, spacing: Spacing = ROOMY
) -> Drawing:
    """A part of the caption that is empty takes no room."""
    margin = spacing.margin
    width = math.ceil(max(body.width, least_width - 2 * margin))
    above: list[Shape] = []
    y = margin - spacing.leading - 2.0
    for text, colour, size, bold in (
        (caption.title, theme.ink, spacing.title_px, True),
        (caption.subtitle, theme.soft_ink, spacing.subtitle_px, False),
    ):
        for line in wrap(text, width, size, bold, most=8):
            y += size + spacing.leading
            above.append(Text(margin, y, line, colour, size, bold))
    below = _below(caption, width, theme, 13 + spacing.leading // 2)
    least, most = spacing.air
    air = min(
        most, max(least, ((width + 2 * margin) / _FLATTEST - y - body.height - below.height - margin) / 2)
    )
    top = round(y + air) if above else margin
    bottom = round(top + body.height + air * bool(below.shapes))
    shapes = [*above, Group("graph", body.shapes, offset=(margin + (width - body.width) // 2, top))]
    shapes += [Group("key", below.shapes, offset=(margin, bottom))] if below.shapes else []
    height = math.ceil(bottom + below.height + margin)
    return Drawing(width + 2 * margin, height, shapes, theme.paper, caption.title)


def _below(caption: Caption, width: float, theme: Theme, line_height: float) -> Drawing:
    keys = legend(caption.keys, width, theme) if caption.keys else Drawing(0, 0, [])
    footnotes = [line for text in caption.footnotes for line in wrap(text, width, most=6)]
    top = keys.height + 3 if caption.keys else -3
    lines = [Text(0, top + line_height * n, line, theme.soft_ink) for n, line in enumerate(footnotes, 1)]
    return Drawing(width, lines[-1].y + 2 if lines else keys.height, [*keys.shapes, *lines])
