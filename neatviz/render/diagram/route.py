"""The route diagram, with its caption and legend."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

from neatviz.render.canvas.drawing import Drawing
from neatviz.render.canvas.svg import svg_text
from neatviz.render.diagram.content import arrows, cards, lane_names, node_ids, route_caption
from neatviz.render.diagram.draw import diagram_of, whole_drawing
from neatviz.render.diagram.layout import lay_out
from neatviz.render.diagram.legend import route_keys
from neatviz.render.options import Options
from neatviz.render.sheet import caption_height, framed, print_widths_px
from neatviz.route.route_graph import RouteGraph

__all__ = ["best_fit", "node_ids", "route_drawing", "route_svg"]


def route_svg(route: RouteGraph, options: Options, pictured: Collection[str] = frozenset()) -> str:
    """Each step is a `g.node` with the id that `node_ids` gives, and each arrow a `g.edge`.

    The cards of the `pictured` steps each hold a `g.picture`, whose one rectangle is left for a script to fill.
    """
    return svg_text(route_drawing(route, options, pictured))


def route_drawing(route: RouteGraph, options: Options, pictured: Collection[str] = frozenset()) -> Drawing:
    def attempt(options: Options) -> tuple[float, Drawing]:
        shown, links = cards(route, options, pictured), arrows(route, options)
        caption = route_caption(route, route_keys([route], shown, links, options))
        diagram = diagram_of(shown, links, lane_names(route, options.group))
        layout = lay_out(diagram, options, caption_height(caption, options))
        return layout.strain, framed(whole_drawing(layout), caption, options)

    return best_fit(attempt, options)


def best_fit(attempt: Callable[[Options], tuple[float, Drawing]], options: Options) -> Drawing:
    """The first attempt whose strain is at most 1, or else the least strained."""
    tries = []
    for each in _concessions(options):
        tries.append(attempt(each))
        if tries[-1][0] <= 1:
            break
    return min(tries, key=lambda each: each[0])[1]


def _concessions(options: Options) -> Iterator[Options]:
    """In print the text may shrink to its smallest, and then the cards may be compact, unless a detail is asked for."""
    if not options.printed_mm:
        yield options
        return
    for detail in ("types", "compact") if options.detail == "auto" else (options.detail,):
        for width in print_widths_px(options.printed_mm):
            yield replace(options, detail=detail, width_px=width)
