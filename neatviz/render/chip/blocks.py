"""A processor or a memory as shapes, and the room that it needs.

┌ Vision (EV74) ────────┐    ┌ DRAM   19 MB of 16 GB ┐
│▒▒37% busy▒▒           │    │ ▌Camera       3.11 MB │
│ ┌───────────────────┐ │    │ ▌Detector       64 kB │
│ │ Boxes     0.56 ms │ │    └───────────────────────┘
└─┴───────────────────┴─┘    The fill, from the left, is the load.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from neatviz.base.units import counted, format_bytes
from neatviz.render.canvas.drawing import Box, Group, Paint, Shape, Stroke, Text, rounded_corners
from neatviz.render.canvas.palette import Colour, Theme, ink_on, mix
from neatviz.render.canvas.text import shorten, text_width
from neatviz.render.chip.content import MemoryBlock, ProcessorBlock, Tile
from neatviz.render.chip.floor_plan import Need, Place

_PAD = 6
_HEADER = 20
_ROW = 19
_SECOND_LINE = 14
_TILE_GAP = 4
_RADIUS = 6
LOAD_TINT = 0.4


def stage_row_id(node_id: str, position: int) -> str:
    return f"{node_id}-{position}"


def processor_need(block: ProcessorBlock, placed: bool) -> Need:
    """On the bare chip, every processor matters as much as a busy one."""
    rows = [text_width(label) for tile in block.tiles for label in tile.rows.values()]
    rows += [text_width(tile.title[:200], bold=True) + 10 + text_width(tile.time) for tile in block.tiles]
    width = max(
        text_width(block.label, bold=True), text_width(block.status[:12]), *(row + 12 for row in rows)
    )
    lines = bool(block.status or not placed) + bool(block.more)
    height = _HEADER + lines * _ROW + sum(_tile_height(tile) + _TILE_GAP for tile in block.tiles)
    height += _TILE_GAP * bool(block.tiles and not block.status) + 2 * bool(block.tiles)
    return Need(block.name, width + 2 * _PAD + 2, height, block.memories, bool(block.tiles) or not placed)


def _tile_height(tile: Tile) -> float:
    return _ROW * (1 + len(tile.rows)) + _SECOND_LINE * tile.is_narrow


def narrowed(block: ProcessorBlock, width: float) -> ProcessorBlock:
    def is_narrow(tile: Tile) -> bool:
        both = text_width(tile.title[:200], bold=not tile.rows) + 8 + text_width(tile.time)
        return bool(tile.time) and both > width - 4 * _PAD

    return replace(block, tiles=[replace(tile, is_narrow=is_narrow(tile)) for tile in block.tiles])


def tile_places(block: ProcessorBlock, place: Place) -> Iterator[tuple[Tile, Place]]:
    y = place.y + _HEADER + (_ROW if block.status else _TILE_GAP)
    for tile in block.tiles:
        yield tile, Place(place.x + _PAD, y, place.width - 2 * _PAD, _tile_height(tile))
        y += _tile_height(tile) + _TILE_GAP


def _filled(place: Place, top: float, load: float | None, colour: Colour, theme: Theme) -> list[Shape]:
    shapes: list[Shape] = [Box(place.x, place.y, place.width, place.height, Paint(colour.fill), _RADIUS)]
    if load:
        left, right = place.x, place.x + max(3, place.width * min(1, load))
        corners = [(left, top), (left, place.bottom), (right, place.bottom), (right, top)]
        paint = Paint(mix(theme.memory if colour.pattern else colour.line, theme.paper, LOAD_TINT))
        shapes.append(Stroke(corners[0], tuple(rounded_corners(corners, _RADIUS)), paint, closed=True))
    return shapes


def processor_shapes(
    block: ProcessorBlock, place: Place, colour: Colour, theme: Theme, placed: bool
) -> list[Shape]:
    """An idle processor is hollow, so that the eye goes to those that have work."""
    is_idle = placed and not (block.tiles or block.load)
    shapes = _filled(place, place.y + _HEADER, block.load, colour, theme)
    if not is_idle:
        right, under = place.x + place.width, place.y + _HEADER
        corners = [(place.x, under), (place.x, place.y), (right, place.y), (right, under)]
        shapes.append(Stroke(corners[0], tuple(rounded_corners(corners, _RADIUS)), Paint(colour.line), True))
    outline = Paint(None, theme.soft_ink if colour.pattern else colour.line, 1.2)  # pale greys print poorly
    shapes.append(Box(place.x, place.y, place.width, place.height, outline, _RADIUS))
    left, room = place.x + _PAD + 1, place.width - 2 * _PAD - 1
    label = block.label if text_width(block.label, bold=True) <= room else block.name
    ink = theme.soft_ink if is_idle else ink_on(colour.line)
    shapes.append(Text(left, place.y + 14.3, shorten(label, room, bold=True), ink, bold=True))
    if block.status:
        status = block.status if text_width(block.status) <= room else block.status.partition(",")[0]
        shapes.append(Text(left, place.y + _HEADER + 14, shorten(status, room), theme.ink))
    if block.more:
        shapes.append(Text(left, place.bottom - 8, f"and {counted(block.more, 'step')} more", theme.soft_ink))
    return shapes


def tile_group(tile: Tile, place: Place, node_id: str, colour: Colour, theme: Theme) -> Group:
    left, right, room = place.x + _PAD, place.x + place.width - _PAD, place.width - 2 * _PAD
    shapes: list[Shape] = [
        Box(place.x, place.y, place.width, place.height, Paint(theme.paper, colour.line), 4)
    ]
    for position, label in enumerate(tile.rows.values()):
        y = place.y + position * _ROW
        row: list[Shape] = [
            Box(place.x + 2, y + 2, place.width - 4, _ROW - 2, Paint(colour.fill), 3),
            Text(left, y + 15, shorten(label, room, bold=True), theme.ink, bold=True),
        ]
        shapes.append(Group("stage", row, stage_row_id(node_id, position)))
    room -= text_width(tile.time) + 8 if tile.time and not tile.is_narrow else 0
    title, y = shorten(tile.title, room, bold=not tile.rows), place.bottom - 5.3
    ink = theme.soft_ink if tile.rows else theme.ink
    shapes.append(Text(left, y - _SECOND_LINE * tile.is_narrow, title, ink, bold=not tile.rows))
    shapes += [Text(right, y, tile.time, theme.soft_ink, anchor="end")] if tile.time else []
    return Group("node", shapes, node_id, f"{tile.step.id}\n{tile.step.reason}")


def memory_need(block: MemoryBlock) -> Need:
    """Its width is only a claim on a share of the row."""
    return Need(block.name, 1 + min(len(block.holdings), 2) + len(block.status), 0)


def _status_lines(block: MemoryBlock, width: float) -> tuple[str, list[str]]:
    """What fits beside the name, and the lines below it."""
    whole, room = ", ".join(block.status), width - 2 * _PAD - 2
    if text_width(block.name, bold=True) + 12 + text_width(whole) <= room:
        return whole, []
    return "", [whole] if text_width(whole) <= room else [shorten(line, room) for line in block.status]


def _columns(block: MemoryBlock, width: float) -> int:
    widest = max((text_width(each.title[:200]) + 78 for each in block.holdings), default=width)
    return max(1, min(len(block.holdings), int((width - _PAD) // (min(widest, 200) + _PAD))))


def _holding_height(block: MemoryBlock, width: float) -> float:
    """In a narrow memory, each size goes under its name."""
    widest = max((text_width(each.title[:200]) + 78 for each in block.holdings), default=0)
    return _ROW + _SECOND_LINE * (min(widest, 200) + 2 * _PAD > width)


def memory_height(block: MemoryBlock, width: float) -> float:
    rows = -(-len(block.holdings) // _columns(block, width))
    lines = len(_status_lines(block, width)[1]) + bool(block.more)
    return _HEADER + 16 * lines + rows * (_holding_height(block, width) + 3) + 3


def _holding_places(block: MemoryBlock, place: Place) -> dict[str, Place]:
    """By the step that wrote it."""
    columns = _columns(block, place.width)
    width, height = min(240, (place.width - _PAD) / columns - _PAD), _holding_height(block, place.width)
    top = place.y + _HEADER + 16 * len(_status_lines(block, place.width)[1])
    return {
        each.producer.id: Place(
            place.x + _PAD + at % columns * (width + _PAD), top + at // columns * (height + 3), width, height
        )
        for at, each in enumerate(block.holdings)
    }


def memory_shapes(
    block: MemoryBlock, place: Place, colours: Mapping[str, Colour], theme: Theme
) -> list[Shape]:
    colour, left, right = colours[block.name], place.x + _PAD + 1, place.x + place.width - _PAD - 1
    beside, below = _status_lines(block, place.width)
    shapes = [
        *_filled(place, place.y + 1, block.load and block.load * (block.load > 0.005), colour, theme),
        Box(place.x, place.y, place.width, place.height, Paint(None, colour.line, 1.2), _RADIUS),
        Text(left, place.y + 15, shorten(block.name, right - left, bold=True), theme.ink, bold=True),
        *(Text(left, place.y + 31 + 16 * row, line, theme.ink) for row, line in enumerate(below)),
        *([Text(right, place.y + 15, beside, theme.ink, anchor="end")] if beside else []),
    ]
    for holding, own in zip(block.holdings, _holding_places(block, place).values(), strict=True):
        size, writer = format_bytes(holding.size_bytes), holding.producer
        stripe = theme.transfer if writer.is_transfer else colours[writer.resource].line
        title = shorten(holding.title, own.width - 12 - (10 + text_width(size)) * (own.height == _ROW))
        pill: list[Shape] = [
            Box(own.x, own.y, own.width, own.height, Paint(theme.paper, theme.rule), 3),
            Box(own.x, own.y, 4, own.height, Paint(stripe), 1),
            Text(own.x + 9, own.y + 13.7, title, theme.ink),
            Text(own.x + own.width - 5, own.bottom - 5.3, size, theme.soft_ink, anchor="end"),
        ]
        shapes.append(Group("buffer", pill, tooltip=f"{holding.title}: {size}, written by {writer.id}"))
    if block.more:
        shapes.append(Text(left, place.bottom - 7, f"and {block.more:,} more", theme.soft_ink))
    return shapes
