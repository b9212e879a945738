"""What a lesson shows, as the query of a link. Links outlive lessons, so whatever no longer fits is ignored.

    ?lesson=offload&set.side=512&pin.sum=GPU&answer=1&picture=six_steps&of=mul_gpu&step=mul_gpu.work&present=1

These keys must keep their meaning for good.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from neatviz.teaching.document import Exhibit
from neatviz.teaching.planning import Position
from neatviz.teaching.reading import Lesson

VALUE_PREFIX, PIN_PREFIX = "set.", "pin."
ANSWER, PICTURE, VARIANT, STEP, PRESENT = "answer", "picture", "of", "step", "present"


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


def showing_in(lesson: Lesson, query: Mapping[str, str]) -> Showing:
    revealed, exhibits = query.get(ANSWER) == "1", lesson.file.pictures
    if not revealed:
        setting = Exhibit(show="setting", of=tuple(lesson.file.variants)[:1])
        exhibits = tuple(each for each in exhibits if each.before_answer) or (setting,)
    exhibit = next((each for each in exhibits if each.slug == query.get(PICTURE)), exhibits[0])
    variants = lesson.variants_of(exhibit)
    variant = next((name for name in variants if name == query.get(VARIANT)), variants[0])
    return Showing(position_in(lesson, query), revealed, exhibits, exhibit, variant)
