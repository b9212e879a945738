"""The chip diagram put together. As on the route, each step is a `g.node` with the id that `node_ids` gives."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Point, Shape, Text, polyline
from neatviz.render.canvas.palette import THEMES, Theme, resource_colours
from neatviz.render.chip import blocks
from neatviz.render.chip.content import Chip, describe_chip
from neatviz.render.chip.copies import CopyArrow, arrow_shapes, copy_arrows
from neatviz.render.chip.floor_plan import STACK_GAP, FloorPlan, floor_plan
from neatviz.render.diagram.content import node_ids
from neatviz.route.route_graph import RouteGraph, Step

_EDGE = 2  # keeps outlines inside the drawing
_QUEUE_PX = 26
_UNSEEN = Paint()


@dataclass(frozen=True)
class _ChipLayout:
    chip: Chip
    floor: FloorPlan
    arrows: Sequence[CopyArrow]


def processor_id(route: RouteGraph, name: str) -> str:
    return f"processor_{list(route.platform.processors).index(name)}"


def chip_body(
    route: RouteGraph,
    theme: str,
    width_px: float,
    placed: bool = True,
    *,
    timed: bool = True,
    playable: bool = False,
) -> Drawing:
    """Unless `placed`, it is the bare chip. `playable` adds the unseen tracks and queues that the player uses."""
    described = describe_chip(route, placed=placed, timed=timed)
    layout = _lay_out(described, placed, width_px - 2 * _EDGE, _QUEUE_PX * playable)
    chip, look = layout.chip, THEMES[theme]
    floor, colours, ids = layout.floor, resource_colours(route.platform, theme), node_ids(route)
    shapes: list[Shape] = [Group("buses", list(_wiring(layout, look)))]
    for block in chip.processors:
        place, colour = floor.processors[block.name], colours[block.name]
        body = blocks.processor_shapes(block, place, colour, look, placed)
        shapes.append(Group("processor", body, processor_id(route, block.name), block.about))
        tiles = blocks.tile_places(block, place)
        shapes += [blocks.tile_group(tile, own, ids[tile.step.id], colour, look) for tile, own in tiles]
    for memory in chip.memories:
        body = blocks.memory_shapes(memory, floor.memories[memory.name], colours, look)
        shapes.append(Group("memory", body, tooltip=memory.about))
    shapes += [_arrow_group(arrow, ids, look) for arrow in layout.arrows]
    bottom = max(
        [*(place.bottom for place in floor.memories.values()), *(arrow.bottom for arrow in layout.arrows)]
    )
    if chip.more_copies:
        bottom += 18
        shapes.append(Text(0, bottom - 4, f"and {chip.more_copies:,} more ways of copying", look.soft_ink))
    if playable:
        shapes += [*_queues(route, layout), *_tracks(route, layout, ids)]
    size = math.ceil(floor.width + 2 * _EDGE), math.ceil(bottom + 2 * _EDGE)
    return Drawing(*size, [Group("chip", shapes, offset=(_EDGE, _EDGE))])


def _lay_out(chip: Chip, placed: bool, width: float, top: float) -> _ChipLayout:
    def plan_floor(chip: Chip) -> FloorPlan:
        needs = [blocks.processor_need(block, placed) for block in chip.processors]
        return floor_plan(needs, [blocks.memory_need(block) for block in chip.memories], width, top)

    # A block's height depends on its width, so a first plan finds the widths.
    places = plan_floor(chip).processors
    chip = replace(
        chip, processors=[blocks.narrowed(each, places[each.name].width) for each in chip.processors]
    )
    floor = plan_floor(chip)
    height = max(blocks.memory_height(block, floor.memories[block.name].width) for block in chip.memories)
    memories = {name: replace(place, height=height) for name, place in floor.memories.items()}
    return _ChipLayout(chip, replace(floor, memories=memories), copy_arrows(chip.copies, memories))


def _wiring(layout: _ChipLayout, theme: Theme) -> Iterator[Shape]:
    floor, wire = layout.floor, Paint(None, theme.memory, 1.5)
    for stack in floor.stacks:
        places = [floor.processors[name] for name in stack]
        x = places[0].centre
        for upper, _ in pairwise(places):
            yield polyline([(x, upper.bottom), (x, upper.bottom + STACK_GAP)], wire)
        if levels := [bus.y for bus in floor.buses.values() if x in bus.taps]:
            yield polyline([(x, places[-1].bottom), (x, max(levels))], wire)
    for name, bus in floor.buses.items():
        if bus.taps:
            thick = Paint(None, theme.memory, 2.5)
            yield polyline([(bus.span[0] - 1.25, bus.y), (bus.span[1] + 1.25, bus.y)], thick)
            yield polyline([(bus.riser, bus.y), (bus.riser, floor.memories[name].y)], thick)
            yield from (Box(x - 3.5, bus.y - 3.5, 7, 7, Paint(theme.memory), 3.5) for x in bus.taps)


def _arrow_group(arrow: CopyArrow, ids: Mapping[str, str], theme: Theme) -> Group:
    """An arrow stands for its largest copy."""
    shapes = list(arrow_shapes(arrow, theme))
    if not arrow.copy.steps:
        return Group("link", shapes, tooltip=arrow.copy.link.about)
    largest = max(arrow.copy.steps, key=lambda step: step.copied_bytes)
    return Group("node", shapes, ids[largest.id], f"{largest.id}\n{largest.reason}")


def _queues(route: RouteGraph, layout: _ChipLayout) -> Iterator[Group]:
    """A processor's queue piles up above it. Under another processor there is no room, and the player finds some."""
    for stack in layout.floor.stacks:
        place = layout.floor.processors[stack[0]]
        room = Box(place.x, place.y - _QUEUE_PX, place.width, _QUEUE_PX - 2, _UNSEEN)
        yield Group("queue", [room], f"queue_{processor_id(route, stack[0])}")


def _tracks(route: RouteGraph, layout: _ChipLayout, ids: Mapping[str, str]) -> Iterator[Group]:
    """The way of each result: down to its memory, and up to the processor that reads it."""
    floor = layout.floor
    tiles = {
        tile.step.id: place
        for block in layout.chip.processors
        for tile, place in blocks.tile_places(block, floor.processors[block.name])
    }
    copied = {step.id: arrow.way for arrow in layout.arrows for step in arrow.copy.steps}

    def down(step: Step, memory: str) -> list[Point]:
        bus, door = floor.buses[memory], (floor.buses[memory].riser, floor.memories[memory].y)
        if step.is_transfer:
            return [door]
        place = tiles.get(step.id, floor.processors[step.resource])
        return [(place.centre, place.bottom), (place.centre, bus.y), (bus.riser, bus.y), door]

    for reader in route.steps:
        buffers = (route.buffer[name] for name in reader.inputs)
        for writer, memory in {buffer.producer: buffer.memory for buffer in buffers}.items():
            onward = copied[reader.id][:1] if reader.id in copied else down(reader, memory)[::-1]
            way = [*copied.get(writer, down(route.step[writer], memory)), *onward]
            yield Group("edge", [polyline(way, _UNSEEN)], f"{ids[writer]}--{ids[reader.id]}")
