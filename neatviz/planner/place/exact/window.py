"""Solves a few neighbouring jobs of a schedule afresh. All else keeps its processor and its order, but not its time."""

from collections.abc import Collection

from neatviz.planner.place.exact.model import PlacementModel
from neatviz.planner.place.exact.solver import FOUND, solve
from neatviz.planner.place.exact.times import add_times
from neatviz.planner.place.outcome import Outcome
from neatviz.planner.place.problem import Problem
from neatviz.planner.place.schedule import Item, Schedule, Slot
from neatviz.route.lanes import Lanes

_MOST_BUDGET = 0.1
_MOST_CONFLICTS = 600
# The solver's own time misses much of so short a search, so these are charged to the budget too.
_BUDGET_PER_CONFLICT, _BUDGET_PER_ITEM = 5e-5, 8e-5


def solve_window(problem: Problem, plan: Schedule, window: Collection[int]) -> Outcome:
    """A placement that beats the plan, if it finds one. It ignores the memories' capacity, and gives no bound."""
    placed = PlacementModel(problem, limit_memory=False)
    latency, unit = add_times(placed, plan.latency_ns - 1)
    placed.model.minimize(latency)
    placed.hint(plan)
    lanes = Lanes[Item]()
    last_on: dict[tuple[str, int], Slot] = {}
    for slot in _outside(problem, plan, window):
        if isinstance(slot.item, int):
            placed.model.add(placed.runs[slot.item][slot.resource] == 1)
        if slot.cost.busy_ns and problem.platform.lanes(slot.resource) and slot.item in placed.starts:
            lane = slot.resource, lanes.take(slot.resource, slot.start_ns, slot.cost.busy_ns, slot.item)
            if before := last_on.get(lane):
                free = placed.starts[before.item] + before.cost.busy_ns // unit
                placed.model.add(placed.starts[slot.item] >= free)
            last_on[lane] = slot
    solver, status = solve(placed.model, _MOST_BUDGET, brief_conflicts=_MOST_CONFLICTS)
    uncounted = solver.num_conflicts * _BUDGET_PER_CONFLICT + len(placed.starts) * _BUDGET_PER_ITEM
    return Outcome(
        placed.placement(solver) if status in FOUND else None, 0, solver.deterministic_time + uncounted
    )


def _outside(problem: Problem, plan: Schedule, window: Collection[int]) -> list[Slot]:
    """The other jobs, and the transfers that are needed between them wherever the window's jobs go."""
    jobs = {slot.item for slot in plan.slots if isinstance(slot.item, int) and slot.item not in window}
    read = (copy for slot in plan.slots if slot.item in jobs for copy in slot.reads)
    kept = jobs | {copy for copy in read if problem.values[copy[0]].producer in jobs}
    return [slot for slot in plan.slots if slot.item in kept]
