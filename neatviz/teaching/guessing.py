"""What a student is asked to guess, and the computed value that the guess is set beside.

The guess itself never leaves the browser, where web/guess.js compares the two.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import format_number
from neatviz.teaching.lines import at_key
from neatviz.teaching.quantities import Quantity, UnavailableError, without_exponent
from neatviz.teaching.reading import Lesson
from neatviz.teaching.wording import Lookup

# For each unit of a quantity, the size of those in which it may be guessed. The first is the usual one.
_UNITS: dict[str, dict[str, float]] = {
    "ms": {"ms": 1, "µs": 1e-3, "us": 1e-3, "s": 1e3},
    "bytes": {"MB": 1e6, "B": 1, "bytes": 1, "kB": 1e3, "GB": 1e9},
    "fps": {"frames a second": 1, "fps": 1},
    "mJ": {"mJ": 1, "J": 1e3},
    "share": {"%": 0.01},
}


@dataclass(frozen=True)
class GuessForm:
    """It holds nothing that would give the answer away."""

    ask: str
    is_number: bool = False
    unit: str = ""
    units: Mapping[str, float] = field(default_factory=dict)  # that a student may type, in terms of `unit`
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Solution:
    shown: str
    number: float | None = None  # in the form's unit
    right: tuple[str, ...] = ()  # of the choices


def guess_form(lesson: Lesson, lookup: Lookup) -> GuessForm:
    guess = lesson.file.guess
    if lesson.guessed is None:
        return GuessForm(guess.ask, choices=tuple(guess.choices))
    unit, sizes = _unit(lesson, _guessed(lesson, lookup))
    return GuessForm(guess.ask, True, unit, {name: size / sizes[unit] for name, size in sizes.items()})


def guess_solution(lesson: Lesson, lookup: Lookup) -> Solution | None:
    if (quantity := _guessed(lesson, lookup)) is not None:
        unit, sizes = _unit(lesson, quantity)
        number = float(quantity.value) / sizes[unit]
        gap = " " * (unit not in ("", "%"))
        return Solution(f"{without_exponent(format_number(number))}{gap}{unit}", number)
    right = []
    for label, conditions in lesson.choices.items():
        with suppress(UnavailableError), at_key(lesson.origin, "guess", "choices", label):
            right += [label] if all(each.holds(lookup) for each in conditions) else []
    return Solution(" or ".join(right), right=tuple(right)) if right else None


def _guessed(lesson: Lesson, lookup: Lookup) -> Quantity | None:
    if lesson.guessed is None:
        return None
    with suppress(UnavailableError), at_key(lesson.origin, "guess", "number"):
        quantity = lesson.guessed.value(lookup)
        if isinstance(quantity.value, str):
            raise InputError(f"The guess is '{quantity}', which is not a number.", "Offer 'choices' instead.")
        return quantity
    return None


def _unit(lesson: Lesson, quantity: Quantity | None) -> tuple[str, dict[str, float]]:
    """The unit of the guess, and the sizes of all that its quantity may be counted in."""
    asked = lesson.file.guess.unit
    if quantity is None or not quantity.unit:  # a count or a ratio, which the lesson may call what it likes
        return asked, {asked: 0.01 if asked == "%" else 1}
    sizes = _UNITS[quantity.unit]
    unit = next((name for name in sizes if name.lower() == asked.lower() or not asked), None)
    if unit is None:
        with at_key(lesson.origin, "guess", "unit"):
            raise InputError(f"{quantity} cannot be counted in '{asked}'.", suggest(asked, sizes))
    return unit, sizes
