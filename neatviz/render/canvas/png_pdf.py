"""A Drawing as PNG or PDF, painted by matplotlib's renderers with no pyplot, browser or system package."""

import io
import math
import threading
from functools import cache
from typing import cast

from neatviz.render.canvas.drawing import (
    MM_PER_INCH,
    Box,
    Drawing,
    Paint,
    Stroke,
    Text,
    leaves,
    rounded_corners,
)
from neatviz.render.canvas.fonts import BUNDLED_FAMILY, FontChoice, choose_fonts, unusual_characters

# isort: split
# The import above quietens matplotlib's log, which has things to say while it is first imported.
import matplotlib
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

_PX_PER_INCH = 96
_SCREEN_DPI, _PRINT_DPI = 192, 600  # publishers ask 600 for line art
_MAX_PNG_PIXELS = 40_000_000
_MAX_PNG_SIDE = 30_000
_BUNDLED_FONT_SCALE = 0.86  # DejaVu Sans is wider than the font that the layout assumes
_ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
# matplotlib's font objects are shared, and its PDF font type can only be chosen in its global settings.
_PAINTING = threading.Lock()


def paint(drawing: Drawing, format: str) -> bytes:
    """`format` is png or pdf. A PNG has twice the drawing's size, or is fit to print, unless that is huge."""
    texts = [shape.text for shape, _ in leaves(drawing.shapes) if isinstance(shape, Text)]
    px_per_inch = drawing.width / drawing.width_mm * MM_PER_INCH if drawing.width_mm else _PX_PER_INCH
    inches = (drawing.width / px_per_inch, drawing.height / px_per_inch)
    dpi = min(
        _PRINT_DPI if drawing.width_mm else _SCREEN_DPI,
        math.sqrt(_MAX_PNG_PIXELS / math.prod(inches)),
        _MAX_PNG_SIDE / max(inches),
    )
    metadata = {"Software": "neatviz"} if format == "png" else {"Creator": "neatviz", "CreationDate": None}
    output = io.BytesIO()
    with _PAINTING:
        fonts = choose_fonts(unusual_characters("".join(texts)))
        figure = Figure(inches)
        figure.set_layout_engine("none")
        figure.add_artist(_Painter(drawing, fonts, 72 / px_per_inch))
        # Publishers ask for embedded TrueType (42), but matplotlib can embed other outlines only as Type 3.
        with matplotlib.rc_context(
            {
                "pdf.fonttype": 42 if fonts.all_truetype else 3,
                "pdf.use14corefonts": False,
                "savefig.bbox": "standard",
                "text.hinting": "no_hinting",
            }
        ):
            paper = drawing.background or "none"
            figure.savefig(output, format=format, dpi=dpi, facecolor=paper, metadata=metadata)
    return output.getvalue()


class _Painter(Artist):
    """One artist for the whole drawing: an artist for each shape would cost far more, and parse `$` as maths."""

    def __init__(self, drawing: Drawing, fonts: FontChoice, points_per_px: float) -> None:
        super().__init__()
        self.drawing, self.fonts, self.points_per_px = drawing, fonts, points_per_px

    def draw(self, renderer: RendererBase) -> None:
        scale = cast(float, renderer.points_to_pixels(self.points_per_px))
        shrink = _BUNDLED_FONT_SCALE if self.fonts.families[0] == BUNDLED_FAMILY else 1
        stand_ins = dict.fromkeys(map(ord, self.fonts.missing), "\N{REPLACEMENT CHARACTER}")

        @cache
        def font(size: float, bold: bool) -> FontProperties:
            points, weight = size * self.points_per_px * shrink, "bold" if bold else "normal"
            return FontProperties(
                family=list(self.fonts.families), style="normal", weight=weight, size=points
            )

        for shape, (left, top) in leaves(self.drawing.shapes):
            if not isinstance(shape, Text):
                place = Affine2D().translate(left, top - self.drawing.height).scale(scale, -scale)
                _draw_path(renderer, _path(shape), place, shape.paint, self.points_per_px)
            elif shape.text.strip() and shape.size * scale >= 1.5:  # FreeType refuses smaller text
                text, face = shape.text.translate(stand_ins), font(shape.size, shape.bold)
                x, y = (left + shape.x) * scale, (top + shape.y) * scale
                if share := _ANCHORS[shape.anchor]:
                    x -= share * renderer.get_text_width_height_descent(text, face, ismath=False)[0]
                context = renderer.new_gc()
                context.set_foreground(shape.colour)
                y = y if renderer.flipy() else self.drawing.height * scale - y
                renderer.draw_text(context, x, y, text, face, 0)
                context.restore()


def _path(shape: Box | Stroke) -> Path:
    if isinstance(shape, Box):
        left, top, right, bottom = shape.x, shape.y, shape.x + shape.width, shape.y + shape.height
        start = ((left + right) / 2, top)
        corners = [start, (right, top), (right, bottom), (left, bottom), (left, top), start]
        shape = Stroke(start, tuple(rounded_corners(corners, shape.radius)), shape.paint, closed=True)
    points, codes = [shape.start], [Path.MOVETO]
    for segment in shape.segments:
        points += segment
        codes += [Path.LINETO] if len(segment) == 1 else [Path.CURVE4] * 3
    return Path([*points, shape.start], [*codes, Path.CLOSEPOLY]) if shape.closed else Path(points, codes)


def _draw_path(
    renderer: RendererBase, path: Path, place: Affine2D, paint: Paint, points_per_px: float
) -> None:
    context = renderer.new_gc()
    context.set_snap(False)
    context.set_linewidth(paint.width * points_per_px if paint.stroke else 0)
    context.set_foreground(paint.stroke or "none")
    if paint.dashes:
        context.set_dashes(0, [dash * points_per_px for dash in paint.dashes])
    renderer.draw_path(context, path, place, to_rgba(paint.fill) if paint.fill else None)
    context.restore()
