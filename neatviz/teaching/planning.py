"""A lesson at one position of its controls: its plans, its words with the numbers filled in, and its claims."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import product
from typing import Any

from neatviz.analysis.what_if import Alternative, pin_step
from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.planner.plan import plan
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.document import Value, shown_value
from neatviz.teaching.guessing import GuessForm, Solution, guess_form, guess_solution
from neatviz.teaching.lines import at_key
from neatviz.teaching.quantities import ROUTE_QUANTITIES, STEP_QUANTITIES, Quantity, UnavailableError, step_of
from neatviz.teaching.reading import Lesson
from neatviz.teaching.wording import Amount, Claim, Either, Name, Part

Pins = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Position:
    """Each control's value, and the processor that the student chose for each step."""

    values: tuple[tuple[str, Value], ...]
    pins: Pins = ()

    def moved(self, control: str, value: Value) -> "Position":
        return replace(self, values=tuple((dict(self.values) | {control: value}).items()))

    def processor_for(self, step: str, able: Collection[str]) -> str:
        """The student's choice, or the first that can run the step."""
        chosen = dict(self.pins).get(step, "")
        return chosen if chosen in able else next(iter(able))


@dataclass(frozen=True)
class Telling:
    """What the page and the command line say at one position."""

    question: str
    answer: str
    explanation: str
    refusals: tuple[str, ...]  # why a variant has no route; the paragraphs that quote it are left out
    doubts: tuple[str, ...]  # on the variants with an untimed stage
    broken_claims: tuple[str, ...]
    pin_choices: Mapping[str, tuple[str, ...]]  # the steps that students pin, and their processors
    guess: GuessForm
    solution: Solution | None  # None where the guess is in words, or its quantity has no value

    @property
    def problems(self) -> tuple[str, ...]:
        broken = (f"The lesson's claim does not hold here: {claim}" for claim in self.broken_claims)
        return *self.refusals, *self.doubts, *broken


def start_position(lesson: Lesson) -> Position:
    return Position(tuple((name, control.first) for name, control in lesson.file.controls.items()))


def every_position(lesson: Lesson) -> Iterator[Position]:
    controls = lesson.file.controls
    for values in product(*(control.values for control in controls.values())):
        yield Position(tuple(zip(controls, values, strict=True)))


def outcome(
    lesson: Lesson, name: str, position: Position, last: Mapping[str, Any] | None = None
) -> Alternative:
    """A variant's route under its label, or why it has none. `last` holds a picture's own settings."""
    position = bearing_on(lesson, (name,), position)
    return _planned(lesson, name, position, last) if last else _remembered(lesson, name, position)


def bearing_on(lesson: Lesson, names: Collection[str], position: Position) -> Position:
    """The part of a position that changes these variants, so that no plan or picture is made twice."""
    file = lesson.file
    values = tuple(each for each in position.values if any(map(file.controls[each[0]].changes, names)))
    has_pins = any(file.variants[name].pins == "students" for name in names)
    return Position(values, position.pins if has_pins else ())


@lru_cache(maxsize=1024)
def _remembered(lesson: Lesson, name: str, position: Position) -> Alternative:
    return _planned(lesson, name, position, {})


def _planned(lesson: Lesson, name: str, position: Position, last: Mapping[str, Any]) -> Alternative:
    label = lesson.file.variants[name].label
    try:
        return Alternative(label, variant_route(lesson, name, position, last))
    except NeatvizError as error:
        return Alternative(label, None, error.problem)  # its fix is for the author, and a student reads this


def variant_route(lesson: Lesson, name: str, position: Position, last: Mapping[str, Any]) -> RouteGraph:
    variant = lesson.file.variants[name]
    graph = replace(lesson.variant_graph(name, dict(position.values), last), name=variant.label)
    for step, times_ns in _open_steps(graph) if variant.pins else ():
        if variant.pins == "fastest":
            processor = min(times_ns, key=times_ns.__getitem__)
        else:
            processor = position.processor_for(step.id, times_ns)
        graph = pin_step(graph, step, processor)
    return plan(graph)


def _open_steps(graph: Graph) -> list[tuple[Step, dict[str, int]]]:
    """The steps that have a choice of processor, with their time on each."""
    order = list(graph.stages)
    steps = sorted(plan(replace(graph, strategy="rules")).steps, key=lambda step: order.index(step.owner))
    times = ({each.processor: each.cost.total_ns for each in step.options if each.cost} for step in steps)
    return [(step, own) for step, own in zip(steps, times, strict=True) if len(own) > 1 and not step.pinned]


def _route(lesson: Lesson, name: str, position: Position) -> RouteGraph:
    if (route := outcome(lesson, name, position).route) is None:
        raise UnavailableError
    return route


def _lookup(lesson: Lesson, position: Position, name: Name) -> Quantity:
    if len(name) == 1:
        value = dict(position.values)[name[0]]
        return Quantity(shown_value(value) if isinstance(value, bool) else value)
    route = _route(lesson, name[0], position)
    if len(name) == 2:
        return ROUTE_QUANTITIES[name[1]].of(route)
    return STEP_QUANTITIES[name[2]](route, step_of(route, name[1]))


def _filled(lesson: Lesson, position: Position, part: Part) -> str:
    lookup = partial(_lookup, lesson, position)
    if isinstance(part, str):
        return part
    if isinstance(part, Amount):
        return str(part.value(lookup))
    if isinstance(part, Either):
        return part.if_so if part.condition.holds(lookup) else part.if_not
    for value in lesson.file.controls[part.control].values:
        if part.condition.holds(partial(_lookup, lesson, position.moved(part.control, value))):
            return shown_value(value)
    raise UnavailableError


def filled_text(lesson: Lesson, key: str, position: Position) -> str:
    paragraphs, placeholders = [], 0
    for parts in lesson.texts[key]:
        with suppress(UnavailableError):
            pieces = []
            for index, part in enumerate(parts):  # words and placeholders take turns
                with at_key(lesson.origin, key, str(placeholders + index // 2)):
                    pieces.append(_filled(lesson, position, part))
            paragraphs.append(" ".join("".join(pieces).split()))
        placeholders += len(parts) // 2
    return "\n".join(paragraphs)


def is_claimed(lesson: Lesson, position: Position, claim: Claim) -> bool:
    """Whether the claim speaks of this position: it does, unless its `when` is known to be false."""
    with suppress(UnavailableError):
        return claim.condition is None or claim.condition.holds(partial(_lookup, lesson, position))
    return True


def _holds(lesson: Lesson, position: Position, claim: Claim) -> bool:
    lookup = partial(_lookup, lesson, position)
    try:
        return bool(claim.condition and not claim.condition.holds(lookup)) or claim.statement.holds(lookup)
    except UnavailableError:
        return False


def broken_claims(lesson: Lesson, position: Position) -> tuple[str, ...]:
    broken = []
    for index, claim in enumerate(lesson.claims):
        with at_key(lesson.origin, "claims", str(index)):
            broken += [] if _holds(lesson, position, claim) else [claim.text]
    return tuple(broken)


def _pin_choices(lesson: Lesson, position: Position) -> dict[str, tuple[str, ...]]:
    choices: dict[str, tuple[str, ...]] = {}
    for name, variant in lesson.file.variants.items():
        if variant.pins == "students":
            with suppress(NeatvizError):  # the variant's refusal says why
                graph = lesson.variant_graph(name, dict(position.values), {})
                choices |= {step.id: tuple(times_ns) for step, times_ns in _open_steps(graph)}
    return choices


def refusals(lesson: Lesson, position: Position, names: Iterable[str]) -> tuple[str, ...]:
    outcomes = (outcome(lesson, name, position) for name in names)
    return tuple(f"{each.name}: {each.summary}" for each in outcomes if each.route is None)


def _doubts(lesson: Lesson, position: Position) -> tuple[str, ...]:
    outcomes = (outcome(lesson, name, position) for name in lesson.file.variants)
    return tuple(
        f"{each.name}: the work of '{each.route.untimed[0]}' is unknown, so its times are too low."
        for each in outcomes
        if each.route and each.route.untimed
    )


def tell(lesson: Lesson, position: Position) -> Telling:
    lookup = partial(_lookup, lesson, position)
    return Telling(
        question=filled_text(lesson, "question", position),
        answer=filled_text(lesson, "answer", position),
        explanation=filled_text(lesson, "explanation", position),
        refusals=refusals(lesson, position, lesson.file.variants),
        doubts=_doubts(lesson, position),
        broken_claims=broken_claims(lesson, position),
        pin_choices=_pin_choices(lesson, position),
        guess=guess_form(lesson, lookup),
        solution=guess_solution(lesson, lookup),
    )


@dataclass(frozen=True)
class Sweep:
    """One quantity of several variants, along the first slider that changes any of them."""

    label: str
    values: tuple[float, ...]
    current: float
    curves: Mapping[str, tuple[float | None, ...]]  # by the variant's label


def sweep(
    lesson: Lesson, names: tuple[str, ...], position: Position, quantity: str, last: Mapping[str, Any]
) -> Sweep:
    sliders = [item for item in lesson.file.controls.items() if item[1].is_slider]
    key, control = next((item for item in sliders if any(map(item[1].changes, names))), sliders[0])
    values = sorted(control.values, key=float)

    def measured(name: str, value: Value) -> float | None:
        route = outcome(lesson, name, position.moved(key, value), last).route
        return ROUTE_QUANTITIES[quantity].measure(route) if route else None

    curves = {lesson.file.variants[name].label: tuple(measured(name, at) for at in values) for name in names}
    return Sweep(control.label, tuple(map(float, values)), float(dict(position.values)[key]), curves)
