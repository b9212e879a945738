"""What a lesson shows, as the query of a link. Links outlive lessons, so whatever no longer fits is ignored.

    ?lesson=offload&set.side=512&pin.sum=GPU&answer=1&picture=six_steps&of=mul_gpu&step=mul_gpu.work&present=1

`part` is one of the six steps in an offload's code. These keys must keep their meaning for good.
"""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass

from neatviz.teaching.document import Exhibit
from neatviz.teaching.pictures.offload import STEP_NAMES
from neatviz.teaching.planning import Position
from neatviz.teaching.reading import Lesson

VALUE_PREFIX, PIN_PREFIX = "set.", "pin."
ANSWER, PICTURE, VARIANT, STEP, PRESENT = "answer", "picture", "of", "step", "present"
PART = "part"
WHY = "-why"  # in place of a picture. No picture's slug has a hyphen


@dataclass(frozen=True)
class Showing:
    position: Position
    revealed: bool
    exhibits: tuple[Exhibit, ...]  # those that may be seen now
    exhibit: Exhibit
    variant: str  # for a picture that shows one at a time


def position_in(lesson: Lesson, query: Mapping[str, str]) -> Position:
    values = []
    for name, control in lesson.file.controls.items():
        value = control.value_named(query.get(VALUE_PREFIX + name, ""))
        values.append((name, control.first if value is None else value))
    pins = ((key.removeprefix(PIN_PREFIX), pin) for key, pin in query.items() if key.startswith(PIN_PREFIX))
    return Position(tuple(values), tuple(sorted(pins)))


def part_in(query: Mapping[str, str]) -> int:
    return next((part for part in range(1, len(STEP_NAMES) + 1) if query.get(PART) == str(part)), 1)


def lesson_key(text: str) -> str:
    """What a browser keeps a guess under."""
    return f"{zlib.crc32(text.encode(errors='replace')):x}"


def first_exhibits(lesson: Lesson) -> tuple[Exhibit, ...]:
    """Those that come with the question."""
    setting = Exhibit(show="setting", of=tuple(lesson.file.variants)[:1])
    return tuple(each for each in lesson.file.pictures if each.before_answer) or (setting,)


def showing_in(lesson: Lesson, query: Mapping[str, str]) -> Showing:
    revealed = query.get(ANSWER) == "1"
    exhibits = lesson.file.pictures if revealed else first_exhibits(lesson)
    exhibit = next((each for each in exhibits if each.slug == query.get(PICTURE)), exhibits[0])
    variants = lesson.variants_of(exhibit)
    variant = next((name for name in variants if name == query.get(VARIANT)), variants[0])
    return Showing(position_in(lesson, query), revealed, exhibits, exhibit, variant)
