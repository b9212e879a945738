"""Patterns that tell fills apart where there is no colour. They are drawn out, since slide editors drop SVG's."""

from dataclasses import replace

from neatviz.render.canvas.drawing import Box, Paint, Shape, Stroke, hatching, polyline
from neatviz.render.canvas.palette import ink_on

_PITCH = 5


def patterned(box: Box, pattern: str) -> list[Shape]:
    """The box, with one of `palette.PATTERNS` over its fill, or with none."""
    ink = ink_on(box.paint.fill or "#ffffff")
    line, dots = Paint(stroke=ink, width=0.9), Paint(stroke=ink, width=1.7, dashes=(1.7, _PITCH - 1.7))
    match pattern:
        case "dots":
            return [box, *_rules(box, dots, level=True)]
        case "bars":
            return [box, *_rules(box, line, level=False)]
        case "rules":
            return [box, *_rules(box, line, level=True)]
        case "grid":
            return [box, *_rules(box, line, level=True), *_rules(box, line, level=False)]
        case "dashes":
            return [box, *_rules(box, Paint(stroke=ink, width=1.7, dashes=(5, 3)), level=True)]
        case "slopes":
            return [box, *_falling(box, ink)]
        case "lattice":
            return [box, *hatching(box, ink), *_falling(box, ink)]
    return [box]


def _rules(box: Box, paint: Paint, level: bool) -> list[Stroke]:
    """Evenly spaced, and centred in the box."""
    span = box.height if level else box.width
    count = max(round(span / _PITCH), span >= 3)
    offsets = [span / 2 + (index - (count - 1) / 2) * _PITCH for index in range(count)]
    if level:
        inset = min(1.5, box.width / 2) if paint.dashes else 0
        return [
            polyline([(x, box.y + by) for x in (box.x + inset, box.x + box.width)], paint) for by in offsets
        ]
    return [polyline([(box.x + by, box.y), (box.x + by, box.y + box.height)], paint) for by in offsets]


def _falling(box: Box, ink: str) -> list[Stroke]:
    """The mirror image of the hatching that marks a transfer."""
    mirror = 2 * box.x + box.width
    return [
        replace(line, start=(mirror - line.start[0], line.start[1]), segments=(((mirror - x, y),),))
        for line in hatching(box, ink)
        for ((x, y),) in line.segments
    ]
