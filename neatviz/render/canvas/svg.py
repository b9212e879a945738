"""A Drawing as SVG. Text stays text, and there is no style sheet or script for a viewer to ignore."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape

from neatviz.render.canvas.drawing import Box, Drawing, Group, Paint, Point, Segment, Shape, Stroke, Text
from neatviz.render.canvas.text import FONT_STACK, printable


def svg_text(drawing: Drawing) -> str:
    width, height = _number(drawing.width), _number(drawing.height)
    size = f'width="{width}" height="{height}"'
    if mm := drawing.width_mm:
        size = f'width="{mm:g}mm" height="{mm * drawing.height / drawing.width:.2f}mm"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} '
        f'viewBox="0 0 {width} {height}" font-family="{FONT_STACK}" stroke-linejoin="round">'
    ]
    if drawing.title:
        lines.append(_title(drawing.title))
    if drawing.background:
        lines.append(f'<rect width="{width}" height="{height}" fill="{drawing.background}"/>')
    _add_elements(drawing.shapes, lines)
    return "\n".join([*lines, "</svg>\n"])


@lru_cache(maxsize=4096)  # shapes line up, so most numbers recur
def _number(value: float) -> str:
    return f"{value or 0:.1f}".removesuffix(".0")  # the cache takes -0.0 for 0


def _point(point: Point) -> str:
    return f"{_number(point[0])},{_number(point[1])}"


def _segment(points: Segment) -> str:
    return f"L{_point(points[0])}" if len(points) == 1 else "C" + " ".join(map(_point, points))


def _title(text: str) -> str:
    return f"<title>{escape(printable(text), quote=False)}</title>"


@lru_cache(maxsize=512)
def _paint(paint: Paint) -> str:
    text = f'fill="{paint.fill or "none"}"'
    if paint.stroke:
        text += f' stroke="{paint.stroke}" stroke-width="{paint.width:g}"'
    if paint.dashes:
        text += f' stroke-dasharray="{",".join(map(_number, paint.dashes))}"'
    return text


def _add_elements(shapes: Sequence[Shape], lines: list[str]) -> None:
    for shape in shapes:
        match shape:
            case Text():
                lines.append(_text(shape))
            case Box():
                size = f'width="{_number(shape.width)}" height="{_number(shape.height)}"'
                size += f' rx="{_number(shape.radius)}"' if shape.radius else ""
                place = f'x="{_number(shape.x)}" y="{_number(shape.y)}"'
                lines.append(f"<rect {place} {size} {_paint(shape.paint)}/>")
            case Stroke():
                way = "".join(map(_segment, shape.segments)) + "Z" * shape.closed
                lines.append(f'<path d="M{_point(shape.start)}{way}" {_paint(shape.paint)}/>')
            case Group():
                name = f' id="{shape.id}"' if shape.id else ""
                moved = f' transform="translate({_point(shape.offset)})"' if any(shape.offset) else ""
                title = _title(shape.tooltip) if shape.tooltip else ""
                lines.append(f'<g{name} class="{shape.kind}"{moved}>{title}')
                _add_elements(shape.shapes, lines)
                lines.append("</g>")


def _text(text: Text) -> str:
    look = f'font-size="{text.size:g}" fill="{text.colour}"'
    look += ' font-weight="bold"' if text.bold else ""
    look += f' text-anchor="{text.anchor}"' if text.anchor != "start" else ""
    look += ' xml:space="preserve"' if "  " in text.text or text.text.startswith(" ") else ""
    return f'<text x="{_number(text.x)}" y="{_number(text.y)}" {look}>{escape(text.text, quote=False)}</text>'
