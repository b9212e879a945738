"""What a lesson asks about, with no answer in it: the stages, and the machine that must run them."""

from collections.abc import Mapping
from statistics import fmean

import networkx as nx

from neatviz.base.units import format_bytes, format_number
from neatviz.graph.edits import dependencies
from neatviz.platforms.costs import transfer_cost
from neatviz.render.canvas.palette import resource_colours
from neatviz.render.canvas.sketch import INNER, MARGIN, TYPE_PX, WIDTH, Picture, Sketch
from neatviz.render.canvas.text import text_width
from neatviz.render.diagram.layers import SPACING, assign_layers, place_across, slot_breadths
from neatviz.route.route_graph import RouteGraph

_HIGH_ROW, _LOW_ROW = 50, 28
_MOST_PARTS = 6  # of each kind in the machine


def setting_picture(route: RouteGraph, theme: str) -> Picture:
    sketch = Sketch(theme)
    sketch.text(MARGIN, 10, "The work", "muted", bold=True)
    y = _draw_stages(sketch, route, 24)
    sketch.text(MARGIN, y + 18, f"The machine: {route.platform.name}", "muted", bold=True, room=INNER)
    y = _draw_machine(sketch, route, theme, y + 34)
    caption = "A processor reads only the memories that it is joined to. Anything else must be copied first."
    return sketch.picture("The setting", caption, y)


def _draw_stages(sketch: Sketch, route: RouteGraph, top: float) -> float:
    graph = route.graph
    names = list(nx.topological_sort(dependencies(graph)))
    number = {name: index for index, name in enumerate(names)}
    arrows = sorted(
        {(number[source], number[name]) for name in names for source in graph.stages[name].sources}
    )
    layers = assign_layers(len(names), arrows)
    most = max(sum(slot < len(names) for slot in layer) for layer in layers.members)
    rise, columns = _HIGH_ROW if most <= 2 else _LOW_ROW, len(layers.members)
    centres = place_across(layers, slot_breadths(layers, [rise - SPACING] * len(names)), set())
    pitch, highest = min(190, (INNER + 18) / columns), min(centres)
    width, height = max(pitch - 44, min(pitch * 0.81, 110)), max(centres) - highest + rise
    first_left = (WIDTH - pitch * (columns - 1) - width) / 2
    slots = [
        (first_left + layer * pitch, top + rise / 2 + at - highest)
        for layer, at in zip(layers.layer_of, centres, strict=True)
    ]
    places = dict(zip(names, slots, strict=False))
    for *passed, reader in layers.paths.values():
        way = [(slots[slot][0] + side, slots[slot][1]) for slot in passed for side in (0, width)][1:]
        x, y = slots[reader]
        sketch.arrow([*way, (x - 1, y + max(-7, min(7, (way[-1][1] - y) / 4)))])
    for name, (x, y) in places.items():
        stage = graph.stages[name]
        sketch.box(x, y - rise / 2 + 3, width, rise - 6, "empty", "rule")
        title, size = stage.label or name, _source_size(route, name)
        remark = size or ("" if stage.label or stage.op == name else stage.op)
        if rise == _LOW_ROW:
            title, remark = ", ".join(filter(None, [title, size])), ""
        sketch.text(x + width / 2, y - 8 * bool(remark), title, anchor="middle", bold=True, room=width - 4)
        sketch.text(x + width / 2, y + 9, remark, "muted", "middle", size=12, room=width - 4)
    return top + height


def _source_size(route: RouteGraph, name: str) -> str:
    if route.graph.stages[name].inputs or name not in route.step:
        return ""
    return format_bytes(sum(route.buffer[each].size_bytes for each in route.step[name].outputs))


def _spread(names: list[str]) -> Mapping[str, float]:
    return {name: MARGIN + (index + 0.5) * INNER / len(names) for index, name in enumerate(names)}


def _draw_machine(sketch: Sketch, route: RouteGraph, theme: str, top: float) -> float:
    platform, colours = route.platform, resource_colours(route.platform, theme)
    able = {option.processor for step in route.steps for option in step.options if option.cost}
    processors = _spread([name for name in platform.processors if name in able][:_MOST_PARTS])
    reached = {memory for name in processors for memory in platform.processors[name].memories}
    memories = _spread([name for name in platform.memories if name in reached][:_MOST_PARTS])
    width = min(190, INNER / max(len(processors), len(memories)) - 16)
    for name, x in processors.items():
        own = [memories[memory] for memory in platform.processors[name].memories if memory in memories]
        for to_x in own:
            sketch.line(
                [(x + (to_x - x) / 12, top + 36), (to_x + (x - to_x) / 12, top + 64)], colours[name].line, 2
            )
        sketch.box(x - width / 2, top, width, 36, colours[name].fill, colours[name].line)
        sketch.text(x, top + 18, name, anchor="middle", size=17, bold=True, room=width - 6)
    for name, x in memories.items():
        capacity_bytes = platform.memories[name].capacity_bytes
        label = f"{name}, {format_bytes(capacity_bytes)}" if capacity_bytes else name
        sketch.box(x - width / 2, top + 64, width, 30, colours[name].fill, colours[name].line)
        sketch.text(x, top + 79, label, anchor="middle", room=width - 6)
    floor = y = top + 94
    links = [link for link in platform.links if sum(name in memories for name in link.between) > 1]
    for index, link in enumerate(links[:_MOST_PARTS]):
        first, *others = ends = [memories[name] for name in link.between if name in memories]
        y += 24
        # Later links lie further out, so that none crosses another.
        outward = {x: x + (index - 0.5) * (20 if x > fmean(ends) else -20) * (len(links) > 1) for x in ends}
        for source, target in [(first, x) for x in others] + [(others[0], first)] * (not link.one_way):
            way = [
                (outward[source], floor + 6 * (not link.one_way)),
                (outward[source], y),
                (outward[target], y),
            ]
            sketch.arrow([*way, (outward[target], floor + 1)], "orange", 2.5)
        rate = transfer_cost(platform, link, 1).terms[0].rate
        label = f"{link.name}, {format_number(rate)} GB/s" if rate else link.name
        middle = fmean(sorted(ends)[:2])
        room = min(text_width(label, TYPE_PX, bold=True), 2 * min(middle, WIDTH - middle))
        sketch.text(middle, y - 11, label, "orange", "middle", bold=True, room=room)
    return y + 6
