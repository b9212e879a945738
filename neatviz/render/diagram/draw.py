"""Draws any cards and arrows.

Each card is a `g.node` with its own id. Each arrow is a `g.edge` with the id `SOURCE--TARGET`, whose first path is
the wire, from the source to the target.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Rectangle, Shape, Stroke, Text, polyline
from neatviz.render.canvas.palette import THEMES, Theme
from neatviz.render.canvas.text import shorten, text_width
from neatviz.render.diagram.boxes import box_name, box_outline
from neatviz.render.diagram.cards import card_shapes
from neatviz.render.diagram.layout import Arrangement, Diagram, lay_out
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.diagram.wires import ARROWHEAD_PX, WireRouter
from neatviz.render.options import Options

Way = tuple[Arrow, Sequence[int]]  # an arrow, and the slots that it passes


def diagram_drawing(
    cards: Sequence[Card], arrows: Sequence[Arrow], options: Options, lanes: Sequence[str] = ()
) -> Drawing:
    """Without a caption or a legend."""
    return whole_drawing(lay_out(diagram_of(cards, arrows, lanes), options))


def diagram_of(cards: Sequence[Card], arrows: Sequence[Arrow], lanes: Sequence[str] = ()) -> Diagram:
    diagram = Diagram([[card] for card in cards], arrows, lanes)
    far = [arrow for arrow in arrows if (arrow.source, arrow.target) not in diagram.layers.paths]
    named = naming_sources(dict(enumerate(cards)), far)
    return replace(diagram, cells=[[card] for card in named.values()]) if far else diagram


def naming_sources(cards: Mapping[int, Card], undrawn: Sequence[Arrow]) -> dict[int, Card]:
    """Where an arrow is too long to draw, its target says what it reads."""
    sources: dict[int, list[str]] = {}
    for arrow in undrawn:
        sources.setdefault(arrow.target, []).append(shorten(cards[arrow.source].title, 120))
    return dict(cards) | {
        cell: replace(cards[cell], remarks=(*cards[cell].remarks, f"also reads {', '.join(names)}"))
        for cell, names in sources.items()
    }


def whole_drawing(layout: Arrangement) -> Drawing:
    """Of a layout with one card in each cell."""
    diagram = layout.diagram
    ways = [(a, path) for a in diagram.arrows if (path := diagram.layers.paths.get((a.source, a.target)))]
    return layout_drawing(layout, {cell: cards[0] for cell, cards in enumerate(diagram.cells)}, ways)


def layout_drawing(layout: Arrangement, cards: dict[int, Card], ways: Sequence[Way]) -> Drawing:
    """The cards, which are given by cell. Other cells stay empty."""
    theme, boxes = THEMES[layout.options.theme], layout.boxes(cards)
    router = WireRouter(layout.strip, layout.wrapped, bool(boxes))
    # Arrows that share a stretch overlap there, so the marked and the heavy ones go on top.
    edges = [
        _edge(arrow, f"{cards[arrow.source].id}--{cards[arrow.target].id}", path, router, layout)
        for arrow, path in sorted(ways, key=lambda way: (bool(way[0].mark), way[0].heavy))
    ]
    wires = [wire for edge in edges if isinstance(wire := edge.shapes[0], Stroke)]
    frames = {cell: layout.rectangle(layout.wrapped.frames[cell]) for cell in cards}
    shapes = [
        *(_lane(layout.diagram.lanes[n], layout.rectangle(band), theme) for n, band in layout.wrapped.lanes),
        *(box_outline(box, theme) for box in boxes),
        *edges,
        *(box_name(box, layout.setting.name_lines, wires, theme) for box in boxes),
        *(
            Group("node", card_shapes(layout.set(card), frames[cell], theme), card.id, card.tooltip)
            for cell, card in cards.items()
        ),
    ]
    return Drawing(*layout.size, [Group("route", shapes, offset=layout.origin)])


def _lane(name: str, frame: Rectangle, theme: Theme) -> Group:
    title = Text(
        frame[0] + 9, frame[1] + 14, shorten(name, frame[2] - 16, bold=True), theme.soft_ink, bold=True
    )
    return Group("cluster", [Box(*frame, Paint(theme.band), 8), title], tooltip=name)


def arrow_paint(dashed: bool, heavy: bool, theme: Theme) -> Paint:
    colour = theme.transfer if dashed else theme.ink if heavy else theme.soft_ink
    return Paint(None, colour, 2.2 if heavy else 1.1, (5, 3) if dashed else ())


def _edge(arrow: Arrow, name: str, path: Sequence[int], router: WireRouter, layout: Arrangement) -> Group:
    theme, wire = THEMES[layout.options.theme], router.wire(path)
    paint, half = arrow_paint(arrow.dashed, arrow.heavy, theme), 4.5 if arrow.heavy else 3.5
    (x, y), (right, down) = layout.turned(wire.tip), layout.turned(wire.heading)
    head = [
        (x - right * back - down * aside, y - down * back + right * aside)
        for back, aside in ((0.5, 0), (ARROWHEAD_PX + 1, -half), (ARROWHEAD_PX + 1, half))
    ]
    segments = tuple(tuple(map(layout.turned, segment)) for segment in wire.segments)
    shapes: list[Shape] = [
        Stroke(layout.turned(wire.start), segments, paint),
        polyline(head, Paint(paint.stroke), closed=True),
        *(arrow_mark(arrow.mark, *layout.turned(wire.middle), theme) if arrow.mark else ()),
    ]
    return Group("edge", shapes, name, arrow.tooltip)


def arrow_mark(text: str, x: float, y: float, theme: Theme) -> list[Shape]:
    width = text_width(text) + 9
    pill = Box(x - width / 2, y - 8, width, 16, Paint(theme.paper, theme.soft_ink), 8)
    return [pill, Text(x, y + 4.2, text, theme.ink, anchor="middle")]
