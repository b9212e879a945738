"""`neatviz lesson --check`: at every position of the controls, each variant plans and each claim holds."""

from collections.abc import Mapping
from typing import Any

from neatviz.base.errors import InputError, NeatvizError, NoRouteError
from neatviz.base.units import counted
from neatviz.teaching.document import shown_value
from neatviz.teaching.planning import (
    Position,
    broken_claims,
    every_position,
    is_claimed,
    outcome,
    start_position,
    tell,
    variant_route,
)
from neatviz.teaching.reading import Lesson


def check_everywhere(lesson: Lesson) -> str:
    """Says what was checked, or raises for the first fault."""
    positions = list(every_position(lesson))
    for position in positions:
        broken = broken_claims(lesson, position)
        _check_plans(lesson, position)  # a claim fails for want of a plan too, and that is then the cause
        if broken:
            error = InputError(
                f"The claim '{broken[0]}' does not hold{_where(position)}.",
                "Fix it, or narrow it with 'when'.",
            )
            raise lesson.origin.locate(error, "claims", str(lesson.file.claims.index(broken[0])))
        telling = tell(lesson, position)  # its placeholders may name a step that only some positions have
        if lesson.choices and telling.solution is None and not telling.refusals:
            error = InputError(
                f"No choice is right{_where(position)}.", "Add one, or mend their comparisons."
            )
            raise lesson.origin.locate(error, "guess", "choices")
    claims, places = counted(len(lesson.claims), "claim"), counted(len(positions), "position")
    lines = [f"Checked {claims} at {places}: none fails."]
    for name, variant in lesson.file.variants.items():
        if count := sum(outcome(lesson, name, position).route is None for position in positions):
            lines.append(f"'{variant.label}' has no route at {count:,} of them, which its claims leave out.")
    return "\n".join(lines)


def _where(position: Position) -> str:
    values = ", ".join(f"{name} = {shown_value(value)}" for name, value in position.values)
    return f" at {values}" if values else ""


def _check_plans(lesson: Lesson, position: Position) -> None:
    file = lesson.file
    plans: list[tuple[str, Mapping[str, Any], tuple[str, str]]]
    plans = [(name, {}, ("variants", name)) for name in file.variants]
    for index, exhibit in enumerate(file.pictures):
        names = lesson.variants_of(exhibit) if exhibit.set else ()
        plans += [(name, exhibit.set, ("pictures", str(index))) for name in names]
    for name, last, key in plans:
        if outcome(lesson, name, position, last).route:
            continue
        try:
            variant_route(lesson, name, position, last)
        except NeatvizError as error:
            if not (isinstance(error, NoRouteError) and _may_lack_route(lesson, name, position)):
                stage = f"In stage '{error.stage}': " if error.stage else ""
                problem = f"'{file.variants[name].label}' cannot be planned{_where(position)}."
                fault = InputError(f"{problem} {stage}{error.problem}", error.fix)
                culprit = _value_at_fault(lesson, name, position, last) or key
                raise lesson.origin.locate(fault, *culprit) from None


def _may_lack_route(lesson: Lesson, name: str, position: Position) -> bool:
    """A lesson may show a launch that cannot start. It says so by leaving that position out of its claims."""
    claims = [claim for claim in lesson.claims if any(each[0] == name and each[1:] for each in claim.names)]
    others_plan = any(outcome(lesson, other, position).route for other in lesson.file.variants)
    return others_plan and bool(claims) and not any(is_claimed(lesson, position, each) for each in claims)


def _value_at_fault(
    lesson: Lesson, name: str, position: Position, last: Mapping[str, Any]
) -> tuple[str, ...]:
    """The key of a control's value, if another value of that control would plan."""
    start = start_position(lesson).values
    for key, value in sorted(position.values, key=start.__contains__):
        values = lesson.file.controls[key].values
        if any(outcome(lesson, name, position.moved(key, other), last).route for other in values):
            return "controls", key, "values", str(values.index(value))
    return ()
