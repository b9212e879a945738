"""What a search gives back."""

from dataclasses import dataclass, replace
from fractions import Fraction

from neatviz.planner.place.problem import Placement, Problem
from neatviz.planner.place.schedule import Schedule, try_schedule


@dataclass(frozen=True)
class Outcome:
    """The best placement found, if any, and a time that no placement can beat."""

    placement: Placement | None
    bound_ns: Fraction | int = 0
    spent: float = 0
    impossible: bool = False


def schedules_of(problem: Problem, placement: Placement | None) -> list[Schedule]:
    """A solver's placement as schedules: first with homes left to the platform's rules, then as it was solved.

    A solver picks any home that serves, so the first is tidier, and it wins where it is as good.
    """
    if placement is None:
        return []
    tries = (replace(placement, homes={}, reads={}), placement)
    return [plan for each in tries if (plan := try_schedule(problem, each))]
