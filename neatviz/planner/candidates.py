"""Lowers, fuses and places the graph for each choice of its models' targets that could win, and keeps the best.

The searches weigh every target. The quick strategies keep a model on an accelerator, and on the platform's
preferred one if it names any.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product

from neatviz.base.errors import NoRouteError
from neatviz.planner.emit.reasons import no_route
from neatviz.planner.lower.fuse import fuse
from neatviz.planner.lower.program import Program
from neatviz.planner.lower.stages import GraphLowering
from neatviz.planner.lower.targets import Target
from neatviz.planner.place.choices import Choices, build_problem, find_choices
from neatviz.planner.place.problem import Problem
from neatviz.planner.place.schedule import Schedule
from neatviz.planner.place.strategies import SEARCHES, Decision, decide, objective_ns
from neatviz.platforms.arithmetic import Demand
from neatviz.platforms.costs import step_cost

_MOST_CANDIDATES = 16
Time = Fraction | int


@dataclass(frozen=True)
class Placed:
    program: Program
    choices: Choices
    problem: Problem
    decision: Decision
    schedule: Schedule


def place_best(lowering: GraphLowering) -> Placed:
    program = lowering.lower({})
    bounds: list[Time] = []
    try:
        best = _place(lowering, program, lowering.graph.search_budget, bounds)
    except NoRouteError:
        if (other := _weigh_targets(lowering, None, bounds)) is None:
            raise
        return other
    return _weigh_targets(lowering, best, bounds) or best


def _place(lowering: GraphLowering, program: Program, budget: float, bounds: list[Time]) -> Placed:
    """Adds what no plan of this program can beat to `bounds`, even where the search ends without a route."""
    groups = fuse(program, lowering.platform, lowering.graph.fuse)
    choices = find_choices(groups, program.types, lowering.platform)
    problem = build_problem(choices, lowering.platform)
    decision = decide(problem, lowering.graph.strategy, budget)
    if not decision.impossible:
        bounds.append(decision.bound_ns or 0)
    if decision.plan is None:
        raise no_route(problem, groups, decision.impossible)
    return Placed(program, choices, problem, decision, decision.plan)


def _weigh_targets(lowering: GraphLowering, usual: Placed | None, bounds: list[Time]) -> Placed | None:
    """`usual` is the plan with each model's usual target, if that has a route."""
    strategy = lowering.graph.strategy
    to_beat = objective_ns(usual.problem, usual.schedule, strategy) if usual else math.inf
    rivals = {name: own for name in lowering.targets if len(own := _contenders(lowering, name, to_beat)) > 1}
    count = math.prod(map(len, rivals.values()))
    tried = [usual] if usual else []

    def best() -> Placed:
        return min(tried, key=lambda placed: objective_ns(placed.problem, placed.schedule, strategy))

    def attempt(chosen: Mapping[str, Target]) -> bool:
        """Whether these targets are the best so far."""
        with suppress(NoRouteError):
            budget = lowering.graph.search_budget / min(count - 1, _MOST_CANDIDATES)
            tried.append(_place(lowering, lowering.lower(chosen), budget, bounds))
            return best() is tried[-1]
        return False

    if count <= _MOST_CANDIDATES:
        for targets in list(product(*rivals.values()))[1:]:
            attempt(dict(zip(rivals, targets, strict=True)))
    else:  # too many to try them all, so each change is kept if it helps
        kept: dict[str, Target] = {}
        for change in list(_changes(rivals))[:_MOST_CANDIDATES]:
            kept = kept | change if attempt(kept | change) else kept
    if not tried or strategy not in SEARCHES:
        return best() if tried else None
    if count > _MOST_CANDIDATES:
        bounds.append(
            max(min(_least_ns(lowering, name, each) for each in own) for name, own in rivals.items())
        )
    winner = best()
    is_optimal = objective_ns(winner.problem, winner.schedule, strategy) <= min(bounds)
    return replace(winner, decision=replace(winner.decision, optimal=is_optimal, bound_ns=min(bounds)))


def _changes(rivals: Mapping[str, Sequence[Target]]) -> Iterator[dict[str, Target]]:
    """Every model's last target at once, and then one model at a time."""
    yield {name: own[-1] for name, own in rivals.items()}
    yield from ({name: target} for name, own in rivals.items() for target in own)


def _contenders(lowering: GraphLowering, name: str, to_beat: Time | float) -> list[Target]:
    """A model's usual target, and those others that the strategy would consider."""
    usual, *others = lowering.targets[name]
    is_preferred = any(work.is_accelerated and work.kind in lowering.platform.prefer for work in usual.works)
    if lowering.graph.strategy == "rules" and is_preferred and math.isfinite(to_beat):
        return [usual]
    if lowering.graph.strategy not in SEARCHES:
        others = [target for target in others if target.accelerators]
    return [usual, *(target for target in others if _least_ns(lowering, name, target) < to_beat)]


def _least_ns(lowering: GraphLowering, name: str, target: Target) -> Time:
    """What no plan with this target can beat: the time of its longest piece on the best processor for that."""
    typed, platform = lowering.stages[name], lowering.platform
    if typed.stage.time_ms is not None:
        return 0
    rate, longest_ns = typed.op.rate(typed.input_types), 0
    for work in target.works:
        able = target.accelerators if work.is_accelerated else platform.able(work.kind)
        demand = Demand((work,), repeat=rate.runs(typed.stage.repeat))
        processors = [platform.processors[each] for each in able]
        # A GPU's time depends on its launch, which is not known yet.
        times = (0 if each.gpu else step_cost(each, demand).busy_ns for each in processors)
        longest_ns = max(longest_ns, min(times, default=2**62))
    is_spread = lowering.graph.strategy == "throughput"
    return Fraction(longest_ns) / rate.every(typed.stage.every) if is_spread else longest_ns
