"""Lays cards out to suit a slide, a width in print or the page's viewer, by trying card widths and row lengths.

A layout is of *cells*. Each has room for any one of its cards, so that two diagrams can share a layout.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

from neatviz.render.canvas.captions import MARGIN
from neatviz.render.canvas.drawing import Point, Rectangle
from neatviz.render.diagram.boxes import BOX_PAD, NAME_LINE, Member, NamedBox, named_boxes
from neatviz.render.diagram.cards import STACK_PX, SetCard, set_card
from neatviz.render.diagram.layers import (
    SPACING,
    Layers,
    assign_layers,
    place_across,
    place_in_lanes,
    slot_breadths,
)
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.diagram.rows import Clearance, Frame, Strip, Wrapped, lane_gap, wrap_strip
from neatviz.render.options import Options
from neatviz.render.sheet import SLIDE_PX, body_px, tallest_px

EDGE = 2  # keeps thick outlines inside the drawing
_SLIDE_CAPTION = 165
_LANE_TITLE = 17
_SLIDE_CARDS = (150, 250, 480)  # wider cards are lower, and are tried when a slide is crowded
_PRINT_CARDS = (230, 175, 150, 130, 112, 104, 96, 88, 80, 74, 66, 56, 48)
_SLIGHT_SHRINK = 1.25
_MOST_SEARCHED = 80  # cells; a larger diagram gets few tries
_MOST_NAME_LINES = 4
_ON_THE_PAGE = Clearance(46, 46)  # where queues pile up
_ON_A_SLIDE, _IN_PRINT = Clearance(24, 26), Clearance(18, 18)


@dataclass(frozen=True)
class Diagram:
    cells: Sequence[Sequence[Card]]
    arrows: Sequence[Arrow]
    lanes: Sequence[str] = ()  # in drawing order. With any, each card names one
    copies: int = 1  # how many times it will be drawn, one above another

    @cached_property
    def layers(self) -> Layers:
        return assign_layers(len(self.cells), [(arrow.source, arrow.target) for arrow in self.arrows])

    @cached_property
    def has_boxes(self) -> bool:
        return any(card.group for cell in self.cells for card in cell)

    @cached_property
    def box_keys(self) -> list[set[tuple[str, str]]]:
        """The groups of each layer's cards, each with its lane."""
        return [
            {(card.group, card.lane) for slot in layer if slot < len(self.cells) for card in self.cells[slot]}
            for layer in self.layers.members
        ]


@dataclass(frozen=True)
class Setting:
    """How the text is set."""

    card_width: float
    has_room: bool
    name_lines: int  # for a box's name; 0 with no boxes


@dataclass(frozen=True)
class Arrangement:
    diagram: Diagram
    options: Options
    setting: Setting
    strip: Strip
    wrapped: Wrapped
    strain: float = 1  # above 1, it is larger than was wanted

    def set(self, card: Card) -> SetCard:
        return set_card(card, self.setting.has_room, self.setting.card_width)

    def turned(self, point: Point) -> Point:
        return _turned(point, self.options)

    def rectangle(self, frame: Frame) -> Rectangle:
        return *self.turned((frame.along, frame.across)), *self.turned((frame.length, frame.breadth))

    @property
    def origin(self) -> Point:
        return _insets(self.diagram, self.setting)[0]

    @property
    def size(self) -> Point:
        (left, top), after = _insets(self.diagram, self.setting)
        width, height = self.turned((self.wrapped.length, self.wrapped.breadth))
        return round(left + width + after), round(top + height + after)

    def boxes(self, cards: dict[int, Card]) -> list[NamedBox]:
        """Around these cards, which are given by cell."""
        if not self.diagram.has_boxes:
            return []
        layer_of, run_of = self.strip.layers.layer_of, list[int]()
        for layer in range(len(self.strip.members)):
            run_of.append(run_of[-1] if layer in self.strip.joined else layer)
        members = []
        for cell in sorted(cards, key=lambda cell: (layer_of[cell], self.strip.centres[cell])):
            card, frame, layer = cards[cell], self.wrapped.frames[cell], layer_of[cell]
            x, y, width, height = self.rectangle(frame)
            stack = STACK_PX / 2 * card.stacked
            run = (frame.row, run_of[layer]) if len(self.diagram.box_keys[layer]) == 1 else cell
            region = (frame.row, card.lane) if self.diagram.lanes else None
            members.append(
                Member(card.group, (x - stack, y - stack, width + stack, height + stack), run, region)
            )
        return named_boxes(members, self.setting.name_lines * NAME_LINE)


def lay_out(diagram: Diagram, options: Options, caption_height: float = 0) -> Arrangement:
    """In print, it tries to leave `caption_height` within the height that suits the width."""
    name_lines = int(diagram.has_boxes)
    while True:
        if options.printed_mm:
            tries = _for_print(diagram, options, name_lines, caption_height)
            _, layout = min(tries, key=lambda each: each[0])
        else:
            layout = _for_a_screen(diagram, options, name_lines)
        sides = ({cell: cards[end] for cell, cards in enumerate(diagram.cells)} for end in (0, -1))
        needed = [len(box.name_lines(_MOST_NAME_LINES)) for side in sides for box in layout.boxes(side)]
        if max(needed, default=0) <= name_lines:
            return layout
        name_lines += 1


def _turned(point: Point, options: Options) -> Point:
    """Between (along, across) and (x, y), either way."""
    return (point[1], point[0]) if options.direction == "down" else point


def _insets(diagram: Diagram, setting: Setting) -> tuple[Point, float]:
    """What sticks out beyond the cards: at the left and the top, and at the other two sides."""
    stack = STACK_PX * any(card.stacked for cell in diagram.cells for card in cell)
    is_boxed = diagram.has_boxes and not diagram.lanes  # a lane has the room already
    after = EDGE + BOX_PAD * is_boxed
    return (after + stack, after + stack + setting.name_lines * NAME_LINE * is_boxed), after


def _strip(diagram: Diagram, options: Options, setting: Setting) -> Strip:
    layers, count = diagram.layers, len(diagram.cells)
    cells = [
        [set_card(card, setting.has_room, setting.card_width) for card in cell] for cell in diagram.cells
    ]
    sizes = [_turned((max(c.width for c in cell), max(c.height for c in cell)), options) for cell in cells]
    breadths = slot_breadths(layers, [breadth for _, breadth in sizes])
    is_played = not options.caption and diagram.copies == 1
    clearance = _IN_PRINT if options.printed_mm else _ON_THE_PAGE if is_played else _ON_A_SLIDE
    names = setting.name_lines * NAME_LINE
    name_along, name_across = _turned((0, names), options)
    if diagram.has_boxes:
        between = 2 * BOX_PAD + name_across + 8
        clearance = Clearance(clearance.gap, max(clearance.gutter, between), max(between, 2 * name_across))
    padded = [size + (clearance.spacing - SPACING) * (slot < count) for slot, size in enumerate(breadths)]
    main_line = {index for index, cell in enumerate(diagram.cells) if cell[0].heavy}
    centres, lane_of = place_across(layers, padded, main_line), None
    title = _turned((0, _LANE_TITLE + names), options)
    if diagram.lanes:
        position = {name: index for index, name in enumerate(diagram.lanes)}
        lane_of = [position[diagram.cells[owner][0].lane] for owner in layers.owner]
        centres = place_in_lanes(layers, padded, centres, lane_of, lane_gap(title))
    joined, box_edges = set[int](), [0.0]
    for layer, (before, after) in enumerate(pairwise(diagram.box_keys), 1):
        is_boxed = any(group for group, _ in before | after)
        joined |= {layer} if is_boxed and len(before | after) == 1 else set()
        box_edges.append(BOX_PAD + name_along if is_boxed and layer not in joined else 0)
    marked = {arrow.target for arrow in diagram.arrows if arrow.mark}
    lengths, stretch = [length for length, _ in sizes], options.direction == "right"
    return Strip(
        layers, lengths, breadths, centres, marked, lane_of, title, stretch, clearance, box_edges, joined
    )


class _Wrapper:
    """One strip, to be cut into rows of several lengths."""

    def __init__(self, diagram: Diagram, options: Options, setting: Setting) -> None:
        self.diagram, self.options, self.setting = diagram, options, setting
        self.strip = _strip(diagram, options, setting)

    def within(self, length: float) -> Arrangement:
        """No longer than this along the flow, if that can be done."""
        before, after = _insets(self.diagram, self.setting)
        wrapped = wrap_strip(self.strip, length - _turned(before, self.options)[0] - after)
        return Arrangement(self.diagram, self.options, self.setting, self.strip, wrapped)


def _for_a_screen(diagram: Diagram, options: Options, name_lines: int) -> Arrangement:
    tries: list[Arrangement] = []
    for card_width in _SLIDE_CARDS:
        wrapper = _Wrapper(diagram, options, Setting(card_width, options.caption and not tries, name_lines))
        if options.width_px or options.size != "slide":
            width = (options.width_px or math.inf) - 2 * MARGIN * options.caption
            return wrapper.within(width if options.direction == "right" else math.inf)
        tries.append(_on_a_slide(wrapper))
        if tries[-1].strain <= _SLIGHT_SHRINK or len(diagram.cells) > _MOST_SEARCHED:
            break
    return min(tries, key=lambda layout: layout.strain)


def _on_a_slide(wrapper: _Wrapper) -> Arrangement:
    """Longer and longer rows are tried. More rows must earn their keep, the more so where lanes repeat in each."""
    options, diagram = wrapper.options, wrapper.diagram
    surround = (2 * MARGIN * options.caption, _SLIDE_CAPTION)
    tries: list[Arrangement] = []
    scale = 1.0
    while not tries or (scale < min(each.strain for each in tries) and tries[-1].wrapped.rows > 1):
        layout = wrapper.within(_turned(SLIDE_PX, options)[0] * scale - _turned(surround, options)[0])
        width, height = layout.size
        shrink = max(
            (width + surround[0]) / SLIDE_PX[0], (height * diagram.copies + surround[1]) / SLIDE_PX[1]
        )
        rows = min(layout.wrapped.rows, 3) ** (0.35 if diagram.lanes or diagram.copies > 1 else 0.1)
        tries.append(replace(layout, strain=shrink * rows))
        scale = max(scale * 1.07, math.sqrt(scale * shrink) * 0.75)
    return min(tries, key=lambda layout: layout.strain)


def _for_print(
    diagram: Diagram, options: Options, name_lines: int, caption_height: float
) -> Iterator[tuple[tuple[float, ...], Arrangement]]:
    """Layouts with their costs. The width comes first, then the height, and then tidiness."""
    room, tallest = body_px(options), tallest_px(options)
    wanted = max(tallest / 3, tallest - caption_height) / diagram.copies**0.5
    is_down, is_large = options.direction == "down", len(diagram.cells) > _MOST_SEARCHED
    for card_width in _PRINT_CARDS[:: 4 if is_large else 1]:
        wrapper = _Wrapper(diagram, options, Setting(card_width, False, name_lines))
        limit = wanted if is_down else room
        layout = wrapper.within(limit)
        while is_down and layout.size[0] > room and layout.wrapped.rows > 1:  # fewer and longer columns
            limit *= max(1.08, layout.size[0] / room * (1.3 if is_large else 0.7))
            layout = wrapper.within(limit)
        width, height = layout.size
        too_wide, too_tall = max(1, width / room), max(1, height / wanted)
        bulk = 100 * layout.wrapped.rows if is_down else height
        yield (too_wide, too_tall, bulk + _untidiness(layout)), replace(layout, strain=too_wide**4 * too_tall)


def _untidiness(layout: Arrangement) -> float:
    """In pixels of height that would be worth spending to be rid of it: broken lines, and long arrows."""
    frames = layout.wrapped.frames
    set_cards = [layout.set(cell[0]) for cell in layout.diagram.cells]
    hops = ((frames[source], frames[target]) for source, target in layout.strip.layers.hops)
    slack = sum(max(0, abs(b.entry - a.exit) - 50) for a, b in hops if a.row == b.row)
    return slack / 2 + sum(
        4 * len(each.titles + each.remarks) + 10 * (each.time != each.card.time) for each in set_cards
    )
