"""Two routes, one above the other, on one layout: a step that both have keeps its place.

    Before   a ──────────▶ b ──▶ c
    After    a ──▶ new ──▶ b ──▶ c

Each step gets a cell. A step that only one route has leaves its cell empty in the other, and an arrow there runs
straight through it.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from neatviz.analysis.compare import Comparison
from neatviz.base.units import counted
from neatviz.render.canvas.captions import Caption
from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Shape, Stroke, Text, leaves, polyline
from neatviz.render.canvas.palette import THEMES
from neatviz.render.canvas.text import text_width, wrap
from neatviz.render.diagram.content import arrows, cards, has_times, lane_names, step_time, timeless_headline
from neatviz.render.diagram.draw import Way, layout_drawing, naming_sources
from neatviz.render.diagram.layers import Pair
from neatviz.render.diagram.layout import EDGE, Diagram, lay_out
from neatviz.render.diagram.legend import route_keys
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.diagram.route import best_fit
from neatviz.render.options import Options
from neatviz.render.sheet import body_px, caption_height, framed
from neatviz.route.describe import headline, provenance
from neatviz.route.route_graph import RouteGraph, Step

_NAMES = ("Before", "After")
_SIGNS = {
    "added": "+",
    "unfused": "+",
    "removed": "−",
    "fused": "−",
    "moved": "→",
    "changed": "±",
    "retimed": "±",
}
_CROWDED = 1.4  # a slide that has to shrink by more gets compact cards
_LINE = 16
_HEADINGS_PX = 100  # about, for both


@dataclass(frozen=True)
class _Side:
    cards: dict[int, Card]  # by cell
    arrows: list[Arrow]  # between cells


def diff_drawing(comparison: Comparison, options: Options) -> Drawing:
    # Heavy outlines mean a change here, and the columns must be the flow's.
    options = replace(options, critical_path=False, direction="right")
    routes = (comparison.before, comparison.after)
    cells = _cells(*routes, options)
    changes = [_changes(*routes, "removed", options), _changes(*routes[::-1], "added", options)]

    def attempt(options: Options) -> tuple[float, Drawing]:
        sides = [_side(*each, options) for each in zip(_NAMES, routes, cells, changes, strict=True)]
        trails = [_trails(side, other) for side, other in (sides, sides[::-1])]
        diagram = _shared(sides, trails, routes, options)
        drawn = [_ways(side, own, diagram) for side, own in zip(sides, trails, strict=True)]
        sides = [replace(side, cards=named) for side, (named, _) in zip(sides, drawn, strict=True)]
        caption = _caption(comparison, sides, changes, options)
        spare = caption_height(caption, options) + _HEADINGS_PX
        layout = lay_out(_shared(sides, trails, routes, options), options, spare / 2)
        body = _stacked(routes, [_trimmed(layout_drawing(layout, *each)) for each in drawn], options)
        return layout.strain, framed(body, caption, options)

    if options.detail == "auto" and options.size == "slide" and not (options.printed_mm or options.width_px):
        strain, drawing = attempt(options)
        return drawing if strain <= _CROWDED else attempt(replace(options, detail="compact"))[1]
    return best_fit(attempt, options)


def _changes(own: RouteGraph, other: RouteGraph, missing: str, options: Options) -> dict[str, str]:
    """A word for each of a route's steps that differs in the other. `missing` is for those that it lacks."""
    homes = {operation.id: step for step in other.steps for operation in step.operations}
    timed = all(has_times(route, options) for route in (own, other))

    def work(step: Step) -> list[str]:
        return [operation.id for operation in step.operations]

    def manner(step: Step) -> tuple[object, ...]:
        return work(step), step.op, step.every, step.queueing

    def types(route: RouteGraph, step: Step) -> list[str]:
        return [f"{route.buffer[name].type} {route.buffer[name].size_bytes}" for name in step.outputs]

    def word(step: Step) -> str:
        twin = other.step.get(step.id)
        if twin is None:  # its work may live on, in other steps
            places = {homes[name].resource for name in work(step) if name in homes}
            regrouped = "fused" if missing == "removed" else "unfused"
            return missing if not places else regrouped if step.resource in places else "moved"
        if twin.resource != step.resource:
            return "moved"
        if manner(twin) != manner(step):
            return "changed"
        if timed and step_time(twin).removesuffix(" given") != step_time(step).removesuffix(" given"):
            return "retimed"
        return "changed" if types(own, step) != types(other, twin) else ""

    return {step.id: change for step in own.steps if (change := word(step))}


def _cells(before: RouteGraph, after: RouteGraph, options: Options) -> tuple[list[int], list[int]]:
    """The cell of each step of each route. The first's are its positions.

    A step shares its twin's cell, or else that of a removed step which read the same: it has taken its place.
    It gets a cell of its own if sharing would make the arrows form a cycle, or if the two lie in different lanes.
    """
    position = {step.id: index for index, step in enumerate(before.steps)}
    lanes = [[card.lane for card in cards(route, options)] for route in (before, after)]
    readers: list[list[int]] = [[] for _ in before.steps]
    for arrow in arrows(before, options):
        readers[arrow.source].append(arrow.target)
    sources: list[list[int]] = [[] for _ in after.steps]
    for arrow in arrows(after, options):
        sources[arrow.target].append(arrow.source)
    vacant = {index for index, step in enumerate(before.steps) if step.id not in after.step}
    own: list[int] = []
    for index, step in enumerate(after.steps):
        read = {own[source] for source in sources[index]}
        stand_ins = [cell for source in sorted(read) for cell in readers[source] if cell in vacant]
        choices = [position[step.id]] if step.id in position else stand_ins
        fitting = (
            c for c in choices if lanes[0][c] == lanes[1][index] and read.isdisjoint(_reached(c, readers))
        )
        own.append(cell := next(fitting, len(readers)))
        vacant.discard(cell)
        readers += [[]] if cell == len(readers) else []
        for source in read:
            readers[source].append(cell)
    return list(range(len(before.steps))), own


def _reached(start: int, readers: Sequence[Sequence[int]]) -> Iterator[int]:
    seen, unvisited = {start}, [start]
    while unvisited:
        yield (cell := unvisited.pop())
        unvisited += (fresh := [reader for reader in readers[cell] if reader not in seen])
        seen.update(fresh)


def _side(name: str, route: RouteGraph, cells: list[int], changes: dict[str, str], options: Options) -> _Side:
    marked = {}
    for cell, step, card in zip(cells, route.steps, cards(route, options), strict=True):
        badge = f"{_SIGNS[word]} {word}" if (word := changes.get(step.id)) else ""
        marked[cell] = replace(card, id=f"{name.lower()}_{card.id}", badge=badge, heavy=bool(badge))
    links = [replace(a, source=cells[a.source], target=cells[a.target]) for a in arrows(route, options)]
    return _Side(marked, links)


def _trails(side: _Side, other: _Side) -> list[list[int]]:
    """The cells of each arrow: its ends, and between them any empty cells that the other side's arrows pass."""
    readers: dict[int, list[int]] = {}
    for arrow in other.arrows:
        readers.setdefault(arrow.source, []).append(arrow.target)
    for cells in readers.values():  # of parallel ways, a middle one is the straightest
        cells[:] = cells[len(cells) // 2 :] + cells[: len(cells) // 2]
    user: dict[int, int] = {}  # of each empty cell: only arrows from one source may share it
    trails = []
    for arrow in side.arrows:
        trail, seen, open_ = [arrow.source, arrow.target], {arrow.source}, [[arrow.source]]
        for way in open_:
            if arrow.target in readers.get(way[-1], ()):
                trail = [*way, arrow.target]
                break
            for cell in readers.get(way[-1], ()):
                if (
                    cell not in side.cards
                    and cell not in seen
                    and user.get(cell, arrow.source) == arrow.source
                ):
                    seen.add(cell)
                    open_.append([*way, cell])
        user |= dict.fromkeys(trail[1:-1], arrow.source)
        trails.append(trail)
    return trails


def _shared(
    sides: Sequence[_Side], trails: Sequence[list[list[int]]], routes: Sequence[RouteGraph], options: Options
) -> Diagram:
    count = 1 + max(cell for side in sides for cell in side.cards)
    cells = [[side.cards[cell] for side in sides if cell in side.cards] for cell in range(count)]
    marks: dict[Pair, str] = {}
    for side, own in zip(sides, trails, strict=True):
        for arrow, trail in zip(side.arrows, own, strict=True):
            for hop in pairwise(trail):
                marks[hop] = marks.get(hop) or (arrow.mark if hop[1] == arrow.target else "")
    lanes = dict.fromkeys(name for route in routes for name in lane_names(route, options.group))
    return Diagram(cells, [Arrow(*hop, mark) for hop, mark in marks.items()], list(lanes), copies=2)


def _ways(side: _Side, trails: list[list[int]], diagram: Diagram) -> tuple[dict[int, Card], list[Way]]:
    """A side's cards, which name any arrows that are too long to draw, and the slots of the other arrows."""
    paths, ways, far = diagram.layers.paths, list[Way](), list[Arrow]()
    for arrow, trail in zip(side.arrows, trails, strict=True):
        if all(hop in paths for hop in pairwise(trail)):
            ways.append((arrow, [trail[0], *(slot for hop in pairwise(trail) for slot in paths[hop][1:])]))
        else:
            far.append(arrow)
    return naming_sources(side.cards, far), ways


def _caption(
    comparison: Comparison, sides: Sequence[_Side], changes: Sequence[dict[str, str]], options: Options
) -> Caption:
    routes = (comparison.before, comparison.after)
    words = list((changes[0] | changes[1]).values())
    tally = [f"{counted(words.count(word), 'step')} {word}" for word in _SIGNS if word in words]
    summary = f"{', '.join(tally)}." if tally else "No step changed."
    shown, links = (
        [c for side in sides for c in side.cards.values()],
        [a for side in sides for a in side.arrows],
    )
    names = " and ".join(dict.fromkeys(route.graph.name or "Route" for route in routes))
    sources = list(dict.fromkeys(provenance(route, ranges=False) for route in routes if has_times(route)))
    keys = route_keys(routes, shown, links, options)
    return Caption(f"{names}: before and after", summary, keys, sources, timeless_subtitle=summary)


def _trimmed(body: Drawing) -> Drawing:
    """Without the height that only the other route's cards fill."""
    levels = []
    for shape, (_, top) in leaves(body.shapes):
        if isinstance(shape, Box):
            levels += [top + shape.y, top + shape.y + shape.height]
        elif isinstance(shape, Stroke):
            levels += [top + y for segment in shape.segments for _, y in segment]
    first, last = math.floor(min(levels)) - EDGE, math.ceil(max(levels)) + EDGE
    return Drawing(body.width, last - first, [Group("trimmed", body.shapes, offset=(0, -first))])


def _stacked(routes: Sequence[RouteGraph], bodies: Sequence[Drawing], options: Options) -> Drawing:
    """Each route under a rule, its name and its totals."""
    theme, y = THEMES[options.theme], 0.0
    width = max(bodies[0].width, body_px(options))
    shapes: list[Shape] = []
    for name, route, body in zip(_NAMES, routes, bodies, strict=True):
        totals = timeless_headline(route) if options.hides("times") else headline(route)
        place = f"On {route.platform.name}. " * (routes[0].platform.name != routes[1].platform.name)
        indent = EDGE + text_width(_NAMES[0], 13, bold=True) + 10
        lines = [] if options.hides("subtitle") else wrap(place + totals, width - indent, most=4)
        own: list[Shape] = [
            polyline([(0, 0.5), (width, 0.5)], Paint(stroke=theme.rule)),
            Text(EDGE, _LINE, name, theme.ink, 13, bold=True),
            *(Text(indent, _LINE * n, line, theme.soft_ink) for n, line in enumerate(lines, 1)),
        ]
        top = _LINE * max(1, len(lines)) + 10
        own.append(Group("steps", body.shapes, offset=((width - body.width) // 2, top)))
        shapes.append(Group(name.lower(), own, offset=(0, y)))
        y += top + body.height + 12
    return Drawing(width, y - 12, shapes)
