"""The route diagram: cards and arrows, wrapped to fit a slide, a column or the page's viewer."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from neatviz.base.units import format_bytes
from neatviz.render.canvas.captions import MARGIN, Caption, Key, captioned, swatch, with_legend
from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Point, Shape, Stroke, Text, polyline
from neatviz.render.canvas.palette import THEMES, Theme, resource_colours, transfer_colour
from neatviz.render.canvas.svg import svg_text
from neatviz.render.canvas.text import shorten, text_width
from neatviz.render.diagram.cards import STACK_PX, SetCard, card_shapes, policy_symbol, set_card
from neatviz.render.diagram.content import Arrow, Card, arrows, cards, group_names, node_ids, route_title
from neatviz.render.diagram.layers import Layers, assign_layers, place_across, place_in_lanes, slot_breadths
from neatviz.render.diagram.rows import ARROWHEAD_PX, Frame, Strip, Wrapped, arrow_way, lane_gap, wrap_strip
from neatviz.render.options import Options
from neatviz.route.describe import headline, provenance
from neatviz.route.route_graph import POLICIES, RouteGraph

__all__ = ["COLUMN_PX", "SLIDE_PX", "node_ids", "route_drawing", "route_svg"]

SLIDE_PX = (1120, 630)  # at this size, the smallest text is 10 points on a 16:9 slide
COLUMN_PX = 440  # and here 7 points in a column of 3.5 inches
_CAPTION_HEIGHT = 165
_EDGE = 2  # keeps thick outlines inside the drawing
_LANE_TITLE = 17
_CARD_WIDTHS = (150, 250, 480)  # wider cards are lower, and are tried when a slide is crowded
_SLIGHT_SHRINK = 1.25
_MOST_ON_A_SLIDE = 80
_POLICY_KEYS = {
    "shared": "shared: no copy",
    "private": "private: one processor",
    "in_place": "in_place: a view",
    "copied": "copied",
}


def route_svg(route: RouteGraph, options: Options) -> str:
    """Each step is a `g.node` with the id that `node_ids` gives, and each arrow a `g.edge`."""
    return svg_text(route_drawing(route, options))


def route_drawing(route: RouteGraph, options: Options) -> Drawing:
    theme, links = THEMES[options.theme], arrows(route, options)
    layers = assign_layers(len(route.steps), [(arrow.source, arrow.target) for arrow in links])
    inset = _EDGE + (STACK_PX if route.graph.run.streams > 1 else 0)
    lane_names, contents = (
        group_names(route, options.group),
        _naming_far_sources(route, options, links, layers),
    )
    tries: list[tuple[float, Wrapped, list[SetCard]]] = []
    for card_width in _CARD_WIDTHS:
        set_cards = [set_card(card, options.caption and not tries, card_width) for card in contents]
        strip = _strip(set_cards, links, layers, lane_names, options)
        tries.append((*_fitted(strip, options, inset + _EDGE), set_cards))
        if tries[-1][0] <= _SLIGHT_SHRINK or len(contents) > _MOST_ON_A_SLIDE:
            break
    _, wrapped, set_cards = min(tries, key=lambda each: each[0])
    shapes = [
        *(_lane(lane_names[lane], frame, options) for lane, frame in wrapped.lanes),
        *_edges(route, links, layers, wrapped, options),
        *_nodes(route, set_cards, wrapped, options),
    ]
    width, height = _turned((wrapped.length + inset + _EDGE, wrapped.breadth + inset + _EDGE), options)
    width, height = round(width), round(height)
    body = Drawing(width, height, [Group("route", shapes, offset=(inset, inset))])
    keys = _keys(route, links, options)
    if options.caption:
        caption = Caption(route_title(route), headline(route), keys, [provenance(route)])
        least = options.width_px or (COLUMN_PX if options.size == "column" else 720)
        return captioned(body, caption, theme, least)
    return with_legend(body, keys, options.width_px or max(width, 720), theme)


def _naming_far_sources(
    route: RouteGraph, options: Options, links: Sequence[Arrow], layers: Layers
) -> list[Card]:
    """Where an arrow is too long to draw, its target says what it reads."""
    far: dict[int, list[str]] = {}
    for arrow in links:
        if (arrow.source, arrow.target) not in layers.paths:
            far.setdefault(arrow.target, []).append(route.steps[arrow.source].id)
    return [
        replace(card, remarks=(*card.remarks, f"also reads {', '.join(far[index])}"))
        if index in far
        else card
        for index, card in enumerate(cards(route, options))
    ]


def _turned(point: Point, options: Options) -> Point:
    """Between (along, across) and (x, y), either way."""
    return (point[1], point[0]) if options.direction == "down" else point


def _rectangle(frame: Frame, options: Options) -> tuple[float, float, float, float]:
    return *_turned((frame.along, frame.across), options), *_turned((frame.length, frame.breadth), options)


def _strip(
    set_cards: Sequence[SetCard],
    links: Sequence[Arrow],
    layers: Layers,
    lane_names: Sequence[str],
    options: Options,
) -> Strip:
    sizes = [_turned((card.width, card.height), options) for card in set_cards]
    breadths = slot_breadths(layers, [breadth for _, breadth in sizes])
    critical = {index for index, card in enumerate(set_cards) if card.card.step.critical}
    centres, lane_of = place_across(layers, breadths, critical), None
    title = _turned((0, _LANE_TITLE), options)
    if lane_names:
        position = {name: index for index, name in enumerate(lane_names)}
        lane_of = [position[set_cards[owner].card.group] for owner in layers.owner]
        centres = place_in_lanes(layers, breadths, centres, lane_of, lane_gap(title))
    marked = {arrow.target for arrow in links if arrow.mark}
    lengths = [length for length, _ in sizes]
    return Strip(layers, lengths, breadths, centres, marked, lane_of, title, options.direction == "right")


def _fitted(strip: Strip, options: Options, insets: float) -> tuple[float, Wrapped]:
    """The strip wrapped, and how badly that suits a slide: above 1, it has to shrink."""
    margins = insets + (2 * MARGIN if options.caption else 0)
    if options.width_px or options.size != "slide":
        width = options.width_px or (COLUMN_PX if options.size == "column" else math.inf)
        return 1, wrap_strip(strip, width - margins if options.direction == "right" else math.inf)
    # Longer and longer rows are tried. More rows must earn their keep, the more so where lanes repeat in each.
    surround = _turned((margins, insets + _CAPTION_HEIGHT), options)
    length, breadth = _turned(SLIDE_PX, options)
    tries: list[tuple[float, Wrapped]] = []
    scale = 1.0
    while not tries or (scale < min(cost for cost, _ in tries) and tries[-1][1].rows > 1):
        wrapped = wrap_strip(strip, length * scale - surround[0])
        shrink = max((wrapped.length + surround[0]) / length, (wrapped.breadth + surround[1]) / breadth)
        tries.append((shrink * min(wrapped.rows, 3) ** (0.35 if strip.lane_of else 0.1), wrapped))
        scale = max(scale * 1.07, math.sqrt(scale * shrink) * 0.75)
    return min(tries, key=lambda each: each[0])


def _lane(name: str, frame: Frame, options: Options) -> Group:
    theme, (x, y, width, height) = THEMES[options.theme], _rectangle(frame, options)
    title = shorten(name, width - 16, bold=True)
    band = Box(x, y, width, height, Paint(theme.band), 8)
    return Group("cluster", [band, Text(x + 9, y + 14, title, theme.soft_ink, bold=True)], tooltip=name)


def _arrow_paint(copied: bool, critical: bool, theme: Theme) -> Paint:
    colour = theme.transfer if copied else theme.ink if critical else theme.soft_ink
    return Paint(None, colour, 2.2 if critical else 1.1, (5, 3) if copied else ())


def _edges(
    route: RouteGraph, links: Sequence[Arrow], layers: Layers, wrapped: Wrapped, options: Options
) -> list[Group]:
    theme, edges = THEMES[options.theme], []
    # Arrows that share a stretch overlap there, so the marked and the critical ones go on top.
    for arrow in sorted(links, key=lambda arrow: (bool(arrow.mark), arrow.critical)):
        if not (path := layers.paths.get((arrow.source, arrow.target))):
            continue
        way, middle = arrow_way(wrapped, path)
        paint = _arrow_paint(arrow.copied, arrow.critical, theme)
        (tip, level), half = wrapped.frames[arrow.target].entry, 4.5 if arrow.critical else 3.5
        head = [
            (tip - 0.5, level),
            (tip - ARROWHEAD_PX - 1, level - half),
            (tip - ARROWHEAD_PX - 1, level + half),
        ]
        segments = tuple(tuple(_turned(point, options) for point in segment) for segment in way)
        shapes: list[Shape] = [
            Stroke(_turned(wrapped.frames[arrow.source].exit, options), segments, paint),
            polyline([_turned(point, options) for point in head], Paint(paint.stroke), closed=True),
        ]
        if arrow.mark:
            shapes += _mark(arrow.mark, *_turned(middle, options), theme)
        carried = [f"{b.id}: {b.type}, {format_bytes(b.size_bytes)}, {b.policy}" for b in arrow.buffers[:12]]
        ends = f"{route.steps[arrow.source].id} → {route.steps[arrow.target].id}"
        edges.append(Group("edge", shapes, tooltip="\n".join([ends, *carried])))
    return edges


def _mark(text: str, x: float, y: float, theme: Theme) -> list[Shape]:
    width = text_width(text) + 9
    pill = Box(x - width / 2, y - 8, width, 16, Paint(theme.paper, theme.soft_ink), 8)
    return [pill, Text(x, y + 4.2, text, theme.ink, anchor="middle")]


def _nodes(
    route: RouteGraph, set_cards: Sequence[SetCard], wrapped: Wrapped, options: Options
) -> list[Group]:
    ids, colours, nodes = node_ids(route), resource_colours(route.platform, options.theme), []
    for index, card in enumerate(set_cards):
        step = card.card.step
        colour = transfer_colour(options.theme) if step.is_transfer else colours[step.resource]
        shapes = card_shapes(card, _rectangle(wrapped.frames[index], options), colour, THEMES[options.theme])
        stages = [route.graph.stages[name].label or name for name in step.stages]
        members = " + ".join(stages) if stages != [step.id] else ""
        tooltip = "\n".join(filter(None, [step.id, members, *card.card.notes, step.reason]))
        nodes.append(Group("node", shapes, ids[step.id], tooltip))
    return nodes


def _keys(route: RouteGraph, links: Sequence[Arrow], options: Options) -> list[Key]:
    theme, colours = THEMES[options.theme], resource_colours(route.platform, options.theme)
    used = {step.processor for step in route.steps if not step.is_transfer}
    keys = [swatch(name, Paint(colours[name].line)) for name in route.platform.processors if name in used]

    def line(paint: Paint, x: float, y: float) -> list[Shape]:
        return [polyline([(x, y), (x + 16, y)], paint)]

    def symbol(policy: str, x: float, y: float) -> list[Shape]:
        return [policy_symbol(policy, x + 4, y, theme)]

    if any(step.is_transfer for step in route.steps):
        keys.append(swatch("transfer", Paint(transfer_colour(options.theme).fill, theme.transfer, 1, (3, 2))))
    if options.detail != "overview":
        policies = {step.segment_policy for step in route.steps}
        keys += [Key(_POLICY_KEYS[name], partial(symbol, name), 8) for name in POLICIES if name in policies]
    if options.critical_path:
        keys.append(Key("critical path", partial(line, _arrow_paint(False, True, theme)), 16))
    if options.caption and (mark := next((arrow.mark for arrow in links if arrow.mark), "")):
        width = text_width(mark) + 9
        keys.append(Key("buffers on one arrow", lambda x, y: _mark(mark, x + width / 2, y, theme), width))
    return keys
