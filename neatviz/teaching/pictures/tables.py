"""Pictures that read as tables: the planner's three questions, and a model's bytes."""

import math
from collections.abc import Mapping

from neatviz.base.units import NS_PER_MS, counted, format_bytes
from neatviz.graph.tensor import ITEM_BYTES, TensorType
from neatviz.ops.base import Tensor
from neatviz.ops.boundary import as_bytes
from neatviz.render.canvas.palette import resource_colours
from neatviz.render.canvas.sketch import INNER, MARGIN, TYPE_PX, WIDTH, Picture, Sketch
from neatviz.render.canvas.text import wrap
from neatviz.render.diagram.content import step_title
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.quantities import format_time

_QUESTIONS = {
    104: "Which processors can run it?",
    252: "Which way moves the least data?",
    400: "Can it share a memory segment?",
}
_SHARING = {"shared": "yes", "in_place": "yes, in place", "private": "no need", "copied": "no: it is copied"}
_MOST_STEPS = 10
_SHOWN_VALUES = 3


def questions_picture(name: str, route: RouteGraph, theme: str) -> Picture:
    sketch, colours = Sketch(theme), resource_colours(route.platform, theme)
    for x, question in _QUESTIONS.items():
        for row, line in enumerate(wrap(question, 132, TYPE_PX, bold=True)):
            sketch.text(x, 10 + 17 * row, line, bold=True)
    steps, (first, second, third) = [step for step in route.steps if not step.is_transfer], _QUESTIONS
    y = 42
    for step in steps[:_MOST_STEPS]:
        options = [(each.processor, each.cost) for each in step.options if each.cost]
        height = 12 + 18 * max(2, len(options))
        sketch.line([(MARGIN, y), (WIDTH - MARGIN, y)])
        with sketch.pickable((name, step.id), step.reason):
            sketch.box(
                MARGIN, y + 6, 88, height - 12, colours[step.resource].fill, colours[step.resource].line
            )
            sketch.text(
                MARGIN + 44, y + height / 2, step_title(route, step), "text", "middle", bold=True, room=84
            )
        for row, (processor, cost) in enumerate(options):
            words = f"{processor}  {format_time(cost.total_ns / NS_PER_MS)}" if cost.total_ns else processor
            chosen, middle = processor == step.resource, y + height / 2 + 18 * (row - (len(options) - 1) / 2)
            sketch.text(first, middle, words, "text" if chosen else "muted", bold=chosen, room=140)
        copied_bytes = _copied_in(route, step)
        moved = f"{format_bytes(copied_bytes)} copied in" if copied_bytes else "nothing copied in"
        sketch.text(second, y + 15, f"on {step.resource}", bold=True, room=140)
        sketch.text(second, y + 33, moved, "orange" if copied_bytes else "muted")
        if step.outputs:
            colour = "orange" if step.segment_policy == "copied" else "text"
            sketch.text(third, y + 15, _SHARING[step.segment_policy], colour, bold=True)
            sketch.text(third, y + 33, f"in {route.buffer[step.outputs[0]].memory}", "muted", room=132)
        y += height
    more = f" The first {_MOST_STEPS} steps are shown." * (len(steps) > _MOST_STEPS)
    return sketch.picture("Three questions", f"The planner's choice is in bold. Times are modelled.{more}", y)


def _copied_in(route: RouteGraph, step: Step) -> int:
    return sum(route.step[route.buffer[name].producer].copied_bytes for name in step.inputs)


def bytes_picture(tensors: Mapping[str, Tensor], theme: str) -> Picture:
    """A column for each labelled tensor: the order in which it lies in memory, and its first bytes."""
    sketch, pitch = Sketch(theme), min(150, (INNER + 8) / len(tensors))
    for column, (label, tensor) in enumerate(tensors.items()):
        x, width, size = MARGIN + column * pitch, pitch - 8, ITEM_BYTES[tensor.type.dtype]
        colour = "blue" if column else "green"
        for row, line in enumerate(wrap(label, width + 4, TYPE_PX, bold=True, most=2)):
            sketch.text(x + width / 2, 10 + 16 * row, line.strip(), anchor="middle", bold=True)
        side = min(width, 98)
        _memory_order(sketch, tensor.type, x + (width - side) / 2, 40, side, colour)
        words = f"{counted(size, 'byte')} each"
        sketch.text(x + width / 2, 153, words, anchor="middle", bold=True, room=width + 4)
        data, cell = as_bytes(tensor.array), min(25, width / size)
        for row, value in enumerate(tensor.array.ravel()[:_SHOWN_VALUES].tolist()):
            y = 168 + 47 * row
            for index, byte in enumerate(data[row * size : (row + 1) * size]):
                left = x + (width - cell * size) / 2 + index * cell
                sketch.box(left, y, cell - 1.5, 22, f"pale_{colour}")
                sketch.text(
                    left + cell / 2 - 0.7, y + 11, f"{byte:02X}", anchor="middle", size=min(14, cell * 0.62)
                )
            sketch.text(x + width / 2, y + 33, f"{float(value):.6g}", "muted", "middle", room=width)
    caption = "Above, the order of the values in memory. Below, the first three as real bytes, lowest first."
    return sketch.picture("The bytes", caption, 168 + 47 * _SHOWN_VALUES)


def _memory_order(sketch: Sketch, given: TensorType, x: float, y: float, side: float, colour: str) -> None:
    """The tensor as a square, with a line through it that follows memory: row by row within each tile."""
    down = across = 1
    if tiling := given.tiling:
        rows, columns = (1, 1, *tiling.shape)[-2:] if tiling.channels_first else (1, 1, *tiling.shape)[-3:-1]
        down, across = (
            min(4, math.ceil(size / part)) for size, part in zip((rows, columns), tiling.tile, strict=False)
        )
    lines, width, height, way = max(2, 6 // down), side / across, side / down, []
    for tile in range(down * across):
        left, top = x + tile % across * width, y + tile // across * height
        sketch.box(left + 1, top + 1, width - 2, height - 2, f"pale_{colour}")
        heights = (top + (line + 0.5) * height / lines for line in range(lines))
        way += [point for at in heights for point in ((left + 7, at), (left + width - 7, at))]
    sketch.line(way, colour, 0.6)
    for start, end in zip(way[::2], way[1::2], strict=True):
        sketch.arrow([start, end], colour, 1.5)
