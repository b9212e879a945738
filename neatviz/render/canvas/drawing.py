"""A figure as plain shapes and text, in pixels from the top left. SVG, PNG and PDF all draw the same one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from neatviz.render.canvas.text import TEXT_PX

Point = tuple[float, float]
Rectangle = tuple[float, float, float, float]  # left, top, width and height
Segment = tuple[Point, ...]  # one point for a line to it, three for a cubic curve
MM_PER_INCH = 25.4
_HATCH_PX = 6


@dataclass(frozen=True)
class Paint:
    fill: str | None = None
    stroke: str | None = None
    width: float = 1
    dashes: tuple[float, ...] = ()


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    paint: Paint
    radius: float = 0


@dataclass(frozen=True)
class Stroke:
    start: Point
    segments: tuple[Segment, ...]
    paint: Paint
    closed: bool = False


@dataclass(frozen=True)
class Text:
    """One printable line. `y` is its baseline."""

    x: float
    y: float
    text: str
    colour: str
    size: float = TEXT_PX
    bold: bool = False
    anchor: Literal["start", "middle", "end"] = "start"


@dataclass(frozen=True)
class Group:
    """`kind` is its SVG class. A diagram uses Graphviz's: graph, cluster, node and edge."""

    kind: str
    shapes: Sequence["Shape"]
    id: str = ""
    tooltip: str = ""
    offset: Point = (0, 0)


Shape = Box | Stroke | Text | Group


@dataclass(frozen=True)
class Drawing:
    width: float
    height: float
    shapes: Sequence[Shape]
    background: str | None = None
    title: str = ""
    width_mm: float | None = None  # in print. Without it, a pixel is a 96th of an inch


def leaves(shapes: Sequence[Shape], origin: Point = (0, 0)) -> Iterator[tuple[Box | Stroke | Text, Point]]:
    """Everything that is drawn, back to front, with the offset of the groups that hold it."""
    for shape in shapes:
        if isinstance(shape, Group):
            yield from leaves(shape.shapes, (origin[0] + shape.offset[0], origin[1] + shape.offset[1]))
        else:
            yield shape, origin


def polyline(points: Sequence[Point], paint: Paint, closed: bool = False) -> Stroke:
    return Stroke(points[0], tuple((point,) for point in points[1:]), paint, closed)


def rounded_corners(points: Sequence[Point], radius: float) -> list[Segment]:
    """The way from the first point to the last, with each corner between them rounded."""

    def towards(corner: Point, other: Point) -> tuple[Point, Point]:
        """Where the curve meets this side of the corner, and its control point there."""
        (x, y), distance = corner, math.dist(corner, other) or 1
        reach, right, down = min(radius, distance / 2), other[0] - x, other[1] - y
        end, control = reach / distance, reach * 0.45 / distance
        return (x + right * end, y + down * end), (x + right * control, y + down * control)

    segments: list[Segment] = []
    for before, corner, after in zip(points, points[1:], points[2:], strict=False):
        (start, first_control), (end, second_control) = towards(corner, before), towards(corner, after)
        segments += [(start,), (first_control, second_control, end)]
    return [*segments, (points[-1],)]


def hatching(box: Box, colour: str) -> list[Stroke]:
    """Diagonal lines across a box. They are drawn out, since slide editors drop SVG patterns."""
    strokes, paint = [], Paint(stroke=colour)
    for reach in range(_HATCH_PX, math.ceil(box.width + box.height), _HATCH_PX):
        down, along = min(reach, box.height), min(reach, box.width)
        ends = [(box.x + reach - down, box.y + down), (box.x + along, box.y + reach - along)]
        strokes.append(polyline(ends, paint))
    return strokes


def cross(x: float, y: float, paint: Paint) -> list[Shape]:
    return [polyline([(x - 4, y - rise), (x + 4, y + rise)], paint) for rise in (4, -4)]


def diamond(x: float, y: float, radius: float, paint: Paint) -> Stroke:
    return polyline([(x - radius, y), (x, y - radius), (x + radius, y), (x, y + radius)], paint, closed=True)
