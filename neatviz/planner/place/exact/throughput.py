"""The `throughput` strategy: the least load on the busiest processor, link or memory."""

import math
from fractions import Fraction

from ortools.sat.python import cp_model
from ortools.sat.python.cp_model import IntVar, LinearExpr

from neatviz.planner.place.exact.model import PlacementModel
from neatviz.planner.place.exact.solver import FOUND, is_tractable, solve
from neatviz.planner.place.exact.times import add_times
from neatviz.planner.place.outcome import Outcome
from neatviz.planner.place.problem import Problem
from neatviz.planner.place.schedule import Schedule

Load = list[tuple[Fraction, IntVar]]  # nanoseconds a frame, for each choice that adds to it


def search_throughput(
    problem: Problem, seed: Schedule | None, budget: float, *, limit_memory: bool
) -> Outcome:
    if budget <= 0 or not is_tractable(problem, timed=limit_memory):
        return Outcome(None)
    placed = PlacementModel(problem, limit_memory)
    if limit_memory:
        add_times(placed, None)  # room depends on what is alive together
    loads = _loads(placed)
    unit = _common_unit([time for load in loads for time, _ in load])
    scaled = [([chosen for _, chosen in load], [int(time / unit) for time, _ in load]) for load in loads]
    period = placed.model.new_int_var(0, max((sum(times) for _, times in scaled), default=0), "")
    for literals, times in scaled:
        placed.model.add(LinearExpr.weighted_sum(literals, times) <= period)
    placed.model.minimize(period)
    if seed:
        placed.hint(seed)
    solver, status = solve(placed.model, budget * 0.9, may_crawl=placed.may_crawl)
    bound_ns, spent = round(solver.best_objective_bound) * unit, solver.deterministic_time
    if status not in FOUND:
        impossible = status == cp_model.INFEASIBLE
        return Outcome(None, 0 if impossible else bound_ns, spent, impossible)
    solver = _least_total_time(placed, period, solver, budget * 0.1)
    return Outcome(placed.placement(solver), bound_ns, spent)


def _loads(placed: PlacementModel) -> list[Load]:
    """Each sum that the period must cover."""
    shared: dict[str, Load] = {}
    for use in placed.all_uses():
        if lanes := placed.platform.lanes(use.resource):
            shared.setdefault(use.resource, []).append(
                (Fraction(use.cost.busy_ns, use.every * lanes), use.chosen)
            )
    if placed.limit_memory:
        for memory, time, every, chosen in placed.memory_traffic():
            shared.setdefault(memory, []).append((Fraction(time, every), chosen))
    # A step takes one frame at a time, however many lanes its processor has.
    alone = [
        [(Fraction(use.cost.busy_ns, use.every), use.chosen) for use in uses]
        for uses in placed.uses.values()
        if any(placed.platform.lanes(use.resource) != 1 for use in uses)
    ]
    return [*shared.values(), *alone]


def _common_unit(times: list[Fraction]) -> Fraction:
    """The largest unit that divides every time, unless that makes the sums too large for the solver."""
    exact = Fraction(math.gcd(*(t.numerator for t in times)) or 1, math.lcm(*(t.denominator for t in times)))
    return max(exact, sum(times, Fraction()) / 2**52)


def _least_total_time(
    placed: PlacementModel, period: IntVar, first: cp_model.CpSolver, budget: float
) -> cp_model.CpSolver:
    """Steps off the bottleneck could go anywhere. Among equally fast plans, take one that wastes least."""
    model, uses = placed.model, list(placed.all_uses())
    model.add(period <= first.value(period))
    model.clear_hints()  # type: ignore[no-untyped-call]
    for use in uses:
        model.add_hint(use.chosen, first.boolean_value(use.chosen))
    model.minimize(LinearExpr.weighted_sum([u.chosen for u in uses], [u.cost.total_ns + 1 for u in uses]))
    second, status = solve(model, budget, may_crawl=placed.may_crawl)
    return second if status in FOUND else first
