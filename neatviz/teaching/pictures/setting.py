"""What a lesson asks about, with no answer in it: the stages, and the machine that must run them."""

import networkx as nx

from neatviz.base.units import format_bytes
from neatviz.graph.edits import dependencies
from neatviz.render.canvas.drawing import Drawing, Group
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.render.chip.drawing import chip_body
from neatviz.render.diagram.layers import SPACING, assign_layers, place_across, slot_breadths
from neatviz.route.route_graph import RouteGraph

_HIGH_ROW, _LOW_ROW = 50, 28


def setting_picture(route: RouteGraph, theme: str) -> Picture:
    sketch = Sketch(theme)
    sketch.text(MARGIN, 10, "The work", "muted", bold=True)
    y = _draw_stages(sketch, route, 24)
    sketch.text(MARGIN, y + 18, f"The machine: {route.platform.name}", "muted", bold=True, room=INNER)
    caption = "A processor reads only the memories that it is joined to. Anything else must be copied first."
    work, chip = sketch.picture("", "", y + 32).drawing, chip_body(route, theme, INNER, placed=False)
    width = max(WIDTH, chip.width + 2 * MARGIN)  # a chip of many parts may need more
    below = Group("machine", chip.shapes, offset=((width - chip.width) / 2, work.height))
    return Picture("The setting", caption, Drawing(width, work.height + chip.height, [*work.shapes, below]))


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
