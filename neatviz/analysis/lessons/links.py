"""A lesson's state as the query of a link. Links outlive lessons, so a value that no longer fits is ignored."""

import base64
import zlib
from collections.abc import Mapping

from neatviz.analysis.lessons.planning import Position
from neatviz.analysis.lessons.reading import MAX_LESSON_BYTES, Lesson
from neatviz.graph.errors import InputError
from neatviz.graph.files import decode_text

VALUE_PREFIX, PIN_PREFIX = "set.", "pin."


def position_in(lesson: Lesson, query: Mapping[str, str]) -> Position:
    values = tuple(
        (
            name,
            {str(value): value for value in control.values}.get(
                query.get(VALUE_PREFIX + name, ""), control.first
            ),
        )
        for name, control in lesson.file.controls.items()
    )
    pins = ((key.removeprefix(PIN_PREFIX), pin) for key, pin in query.items() if key.startswith(PIN_PREFIX))
    return Position(values, tuple(sorted(pins)))


def position_query(position: Position) -> dict[str, str]:
    values = {VALUE_PREFIX + name: str(value) for name, value in position.values}
    return values | {PIN_PREFIX + step: processor for step, processor in position.pins}


def packed(text: str) -> str:
    return base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip("=")


def unpacked(carried: str) -> str:
    damaged = InputError(
        "The lesson in this link is cut short or damaged.", "Ask for the link, or its file, again."
    )
    unpacker = zlib.decompressobj()
    try:
        data = unpacker.decompress(base64.urlsafe_b64decode(carried + "=="), MAX_LESSON_BYTES + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    if not unpacker.eof:
        raise damaged
    return decode_text(data)
