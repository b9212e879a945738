"""The chip as a figure that stands alone."""

from dataclasses import replace

from neatviz.base.units import counted
from neatviz.render.canvas.captions import Key, swatch
from neatviz.render.canvas.drawing import Box, Drawing, Paint, Shape, polyline
from neatviz.render.canvas.palette import THEMES, mix
from neatviz.render.chip.blocks import LOAD_TINT
from neatviz.render.chip.drawing import chip_body
from neatviz.render.diagram.content import route_caption
from neatviz.render.options import Options
from neatviz.render.sheet import SLIDE_PX, body_px, framed, print_widths_px
from neatviz.route.describe import stream_noun
from neatviz.route.route_graph import RouteGraph


def chip_drawing(route: RouteGraph, options: Options) -> Drawing:
    if options.printed_mm:  # its blocks need the room more than its text needs the size
        options = replace(options, width_px=print_widths_px(options.printed_mm)[-1])
    timed = not (options.hides("times") or route.untimed)
    body = chip_body(route, options.theme, body_px(options, SLIDE_PX[0]), timed=timed)
    return framed(body, route_caption(route, _keys(route, options, timed)), options)


def _keys(route: RouteGraph, options: Options, timed: bool) -> list[Key]:
    theme, streams = THEMES[options.theme], counted(route.graph.run.streams, stream_noun(route))

    def tap(x: float, y: float) -> list[Shape]:
        bus = polyline([(x, y), (x + 16, y)], Paint(None, theme.memory, 2.5))
        return [bus, Box(x + 4.5, y - 3.5, 7, 7, Paint(theme.memory), 3.5)]

    def copy(x: float, y: float) -> list[Shape]:
        return [polyline([(x, y), (x + 16, y)], Paint(None, theme.transfer, 2, (5, 3)))]

    fill = Paint(mix(theme.memory, theme.paper, LOAD_TINT))
    return [
        Key("can address that memory", tap, 16),
        *[Key("copy", copy, 16)] * bool(route.transfer_bytes),
        swatch(f"{'load' if timed else 'memory used'} with {streams}", fill),
    ]
