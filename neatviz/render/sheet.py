"""The sheet that every view is drawn on: how wide it is, and which parts of the caption it shows.

A view draws its body no wider than `body_px`, and hands it to `framed`.
"""

import math
from dataclasses import replace

from neatviz.render.canvas.captions import ROOMY, TIGHT, Caption, Spacing, captioned, with_legend
from neatviz.render.canvas.drawing import MM_PER_INCH, Drawing, Text, leaves
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.text import TEXT_PX
from neatviz.render.options import Options

SLIDE_PX = (1120, 630)  # at this size, the smallest text is 10 points on a 16:9 slide
SMALLEST_PT = 7
_PT_PER_MM = 72 / MM_PER_INCH
_USUAL_PX = 720


def print_widths_px(width_mm: float) -> list[int]:
    """The drawing's width at a comfortable size of text, and then at the smallest, if that differs.

    Comfortable is 7 points in a column, and grows to 10 on a slide.
    """
    most = math.floor(width_mm * _PT_PER_MM * TEXT_PX / SMALLEST_PT)
    return sorted({min(most, round(250 + 2.6 * width_mm)), most})


def _spacing(options: Options) -> Spacing:
    return TIGHT if options.printed_mm else ROOMY


def sheet_px(options: Options, usual: float = _USUAL_PX) -> float:
    """The whole figure's width: `usual`, unless the options set one."""
    return options.width_px or (print_widths_px(options.printed_mm)[0] if options.printed_mm else usual)


def body_px(options: Options, usual: float = _USUAL_PX) -> float:
    return sheet_px(options, usual) - 2 * _spacing(options).margin * options.caption


def tallest_px(options: Options) -> float:
    """What suits the width in print: a square in a column, and 16:9 at the flattest."""
    width = sheet_px(options)
    return max(min(width, 480), width * 9 / 16)


def shown_caption(caption: Caption, options: Options) -> Caption:
    """Without what the options hide."""
    if options.hides("times"):
        caption = replace(caption, subtitle=caption.timeless_subtitle, footnotes=caption.timeless_footnotes)
    return Caption(
        "" if options.hides("title") else caption.title,
        "" if options.hides("subtitle") else caption.subtitle,
        () if options.hides("legend") else caption.keys,
        () if options.hides("footer") else caption.footnotes,
    )


def framed(body: Drawing, caption: Caption, options: Options, usual: float = _USUAL_PX) -> Drawing:
    """The finished figure. The page, which has its own titles, gets only the legend."""
    theme, shown = THEMES[options.theme], shown_caption(caption, options)
    if not options.caption:
        return with_legend(body, shown.keys, options.width_px or max(body.width, usual), theme)
    figure = captioned(body, shown, theme, sheet_px(options, usual), _spacing(options))
    return replace(figure, width_mm=options.printed_mm)


def caption_height(caption: Caption, options: Options) -> float:
    """All that `framed` adds to a body's height."""
    return framed(Drawing(0, 0, []), caption, options).height


def smallest_text_pt(drawing: Drawing, width_mm: float) -> float:
    sizes = (shape.size for shape, _ in leaves(drawing.shapes) if isinstance(shape, Text))
    return min(sizes, default=math.inf) * width_mm / drawing.width * _PT_PER_MM
