"""`neatviz lesson`: a lesson in the terminal, and its pictures as files. It never imports Streamlit."""

from collections.abc import Mapping
from textwrap import fill

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import aligned
from neatviz.teaching.guessing import GuessForm
from neatviz.teaching.planning import (
    Position,
    Telling,
    start_position,
    tell,
)
from neatviz.teaching.reading import Lesson, bundled_lesson, lesson_paths

_COLUMNS = 100


def lesson_list() -> str:
    names = enumerate(lesson_paths(), 1)
    return "\n".join(
        aligned([(str(number), name, bundled_lesson(name).file.title) for number, name in names])
    )


def chosen_position(lesson: Lesson, values: Mapping[str, str], pins: Mapping[str, str]) -> Position:
    """Unlike a link, a command is refused if it names something that the lesson lacks."""
    position, controls = start_position(lesson), lesson.file.controls
    for name, text in values.items():
        if name not in controls:
            raise InputError(f"The lesson has no control '{name}'.", suggest(name, controls))
        if (value := controls[name].value_named(text)) is None:
            fix = f"Choose from: {', '.join(map(str, controls[name].values))}."
            raise InputError(f"The control '{name}' has no value '{text}'.", fix)
        position = position.moved(name, value)
    choices = tell(lesson, position).pin_choices if pins else {}
    for step, processor in pins.items():
        if step not in choices:
            raise InputError(f"The lesson does not let you pin '{step}'.", suggest(step, choices))
        able = {name.lower(): name for name in choices[step]}
        if processor.lower() not in able:
            raise InputError(f"'{step}' cannot run on '{processor}'.", suggest(processor, choices[step]))
        position = Position(position.values, (*position.pins, (step, able[processor.lower()])))
    return position


def _guess_text(guess: GuessForm) -> str:
    options = " | ".join(guess.choices) or guess.unit
    return guess.ask + f" ({options})" * bool(options) if guess.is_number or guess.choices else ""


def telling_text(lesson: Lesson, position: Position, telling: Telling) -> str:
    controls = lesson.file.controls
    settings = [(f"--set {name}={value}", controls[name].label) for name, value in position.values]
    for step, able in telling.pin_choices.items():
        settings.append((f"--pin {step}={position.processor_for(step, able)}", " or ".join(able)))
    parts = ["\n  ".join([lesson.file.title, *aligned(settings)])]
    for heading, text in (
        ("Question", telling.question),
        ("Guess", _guess_text(telling.guess)),
        ("Answer", telling.answer),
        ("Explanation", telling.explanation),
    ):
        lines = [
            fill(line, _COLUMNS, initial_indent="  ", subsequent_indent="  ") for line in text.splitlines()
        ]
        parts += [heading + "\n" + "\n\n".join(lines)] if lines else []
    return "\n\n".join(parts)
