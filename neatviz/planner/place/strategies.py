"""Pass 4: place and order, by the graph's strategy. A search never returns less than the quick strategies do."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from neatviz.planner.place.eviction import schedule_by_eviction
from neatviz.planner.place.heft import place_by_heft
from neatviz.planner.place.outcome import Outcome, schedules_of
from neatviz.planner.place.problem import Placement, Problem
from neatviz.planner.place.rules import place_by_rules
from neatviz.planner.place.schedule import Schedule, try_schedule
from neatviz.planner.searching import announce_search

SEARCHES = ("latency", "throughput")


@dataclass(frozen=True)
class Decision:
    plan: Schedule | None  # None where no route was found
    optimal: bool | None = None
    bound_ns: Fraction | int | None = None
    searched: bool = False  # true for a quick strategy whose own answer did not work
    impossible: bool = False


def objective_ns(problem: Problem, plan: Schedule, strategy: str) -> Fraction | int:
    """The time between frames under `throughput`, and otherwise the latency."""
    return max(plan.loads_ns(problem.platform).values()) if strategy == "throughput" else plan.latency_ns


def decide(problem: Problem, strategy: str, budget: float) -> Decision:
    if strategy == "latency":
        return _search_latency(problem, budget)
    if strategy == "throughput":
        return _search_throughput(problem, budget)
    quick: Callable[[Problem], Placement | None] = place_by_heft if strategy == "heft" else place_by_rules
    if plan := try_schedule(problem, quick(problem)):
        return Decision(plan)
    # Nobody asked for the best plan, so the whole budget is spent only where a brief search finds none.
    rescue = _search_latency(problem, budget / 8)
    if rescue.plan is None and not rescue.impossible:
        rescue = _search_latency(problem, budget)
    return Decision(rescue.plan, searched=True, impossible=rescue.impossible)


def _search_latency(problem: Problem, budget: float) -> Decision:
    announce_search()
    from neatviz.planner.place.exact.latency import search_latency
    from neatviz.planner.place.exact.piece import solve_whole

    return _search(
        problem,
        "latency",
        relaxed=lambda seed: search_latency(problem, budget),
        full=lambda seed: solve_whole(problem, seed, budget, limit_memory=True),
    )


def _search_throughput(problem: Problem, budget: float) -> Decision:
    announce_search()
    from neatviz.planner.place.exact.throughput import search_throughput

    return _search(
        problem,
        "throughput",
        relaxed=lambda seed: search_throughput(problem, seed, budget, limit_memory=False),
        full=lambda seed: search_throughput(problem, seed, budget, limit_memory=True),
    )


def _search(
    problem: Problem,
    strategy: str,
    relaxed: Callable[[Schedule | None], Outcome],
    full: Callable[[Schedule | None], Outcome],
) -> Decision:
    """Search as if memories had no limits, and again with them only if they spoil that answer."""
    score = partial(objective_ns, problem, strategy=strategy)
    quick = (place_by_rules(problem), place_by_heft(problem))
    plans = [plan for placement in quick if (plan := try_schedule(problem, placement))]
    if not plans and (evicted := schedule_by_eviction(problem)):
        plans.append(evicted)
    outcome = relaxed(min(plans, key=score, default=None))
    plans += schedules_of(problem, outcome.placement)
    best, bound_ns = min(plans, key=score, default=None), outcome.bound_ns
    if not outcome.impossible and (
        best is None or (score(best) > bound_ns and _has_limits(problem, strategy))
    ):
        outcome = full(best)
        plans += schedules_of(problem, outcome.placement)
        best, bound_ns = min(plans, key=score, default=None), max(bound_ns, outcome.bound_ns)
    if best is None:
        return Decision(None, bound_ns=bound_ns, impossible=outcome.impossible)
    return Decision(best, score(best) <= bound_ns, min(bound_ns, score(best)))


def _has_limits(problem: Problem, strategy: str) -> bool:
    """A memory's bandwidth limits throughput, and never stretches a lone frame."""
    total_bytes = sum(value.size_bytes for value in problem.values.values())
    return any(
        (memory.gb_per_s and strategy == "throughput") or not problem.wiring.holds(name, total_bytes)
        for name, memory in problem.platform.memories.items()
    )
