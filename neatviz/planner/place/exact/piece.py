"""The earliest finish of a piece: a graph that cannot be cut any further.

The solver proves small and loose graphs at once, but on a tangled one it finds good schedules only slowly. Annealing
finds them, and solving a window of jobs at a time polishes them, but neither proves anything. So the three take
turns, each from the best schedule so far, until that meets the bound.
"""

import math
from functools import cached_property
from itertools import cycle

from ortools.sat.python import cp_model

from neatviz.planner.place.annealing import anneal
from neatviz.planner.place.drafts import Drafter
from neatviz.planner.place.exact.model import PlacementModel
from neatviz.planner.place.exact.solver import FOUND, is_tractable, solve
from neatviz.planner.place.exact.times import add_times
from neatviz.planner.place.exact.window import solve_window
from neatviz.planner.place.heft import place_by_heft
from neatviz.planner.place.outcome import Outcome
from neatviz.planner.place.problem import Placement, Problem
from neatviz.planner.place.schedule import Schedule, try_schedule

_FIRST_TRY = 0.1  # the budget that proves most pieces
_DRAWN_PER_BUDGET = 12_000_000  # jobs and inputs that annealing draws up while the solver would spend 1
_MOST_CHANGES = 100  # times the square of the jobs. Annealing gains little from more
_WINDOWS = (14, 20)  # in jobs


def solve_piece(piece: Problem, budget: float) -> Outcome:
    """Ignores the memories' capacity."""
    bound_ns = lower_bound_ns(piece)
    if bound_ns is None:
        return Outcome(None, impossible=True)
    search = _Search(piece, bound_ns)
    if budget > 0 and is_tractable(piece, timed=True):
        search.solve(min(_FIRST_TRY, budget / 4))
        search.anneal(budget * 0.07)
        search.solve(budget * 0.15)
        search.anneal(budget * 0.28)
        search.solve_windows(budget * 0.25)
        search.solve(budget - search.spent)
    placement = search.best.placement if search.best else None
    return Outcome(placement, search.bound_ns, search.spent, search.impossible)


class _Search:
    """The best schedule and bound so far. Once they meet, its methods do nothing."""

    def __init__(self, piece: Problem, bound_ns: int) -> None:
        self.piece, self.bound_ns = piece, bound_ns
        self.best: Schedule | None = None
        self.spent, self.impossible = 0.0, False
        self._offer(place_by_heft(piece))

    @property
    def _is_over(self) -> bool:
        return self.impossible or (self.best is not None and self.best.latency_ns <= self.bound_ns)

    @cached_property
    def _drafter(self) -> Drafter:
        return Drafter(self.piece)

    def _offer(self, placement: Placement | None) -> bool:
        """Whether it is the best so far."""
        plan = try_schedule(self.piece, placement, limit_memory=False)
        if plan and (self.best is None or plan.latency_ns < self.best.latency_ns):
            self.best = plan
        return plan is not None and plan is self.best

    def solve(self, budget: float) -> None:
        if not self._is_over:
            outcome = solve_whole(self.piece, self.best, budget, limit_memory=False)
            self._offer(outcome.placement)
            self.bound_ns = max(self.bound_ns, math.ceil(outcome.bound_ns))
            self.spent, self.impossible = self.spent + outcome.spent, outcome.impossible

    def anneal(self, budget: float) -> None:
        if self.best and not self._is_over:
            jobs = self.piece.jobs.values()
            each = sum(1 + len(job.inputs) for job in jobs) / _DRAWN_PER_BUDGET
            changes = int(min(budget / each, _MOST_CHANGES * len(jobs) ** 2))
            self._offer(anneal(self._drafter, self.best, changes, self.bound_ns))
            self.spent += changes * each

    def solve_windows(self, budget: float) -> None:
        """Slide a window over the schedule, round and round, and widen it when a whole round gains nothing."""
        count, limit = len(self.piece.jobs), self.spent + budget
        for width in (width for width in _WINDOWS if width < count):
            firsts = [*range(0, count - width, width // 3), count - width]
            turns, failures = cycle(firsts), 0
            while self.best and not self._is_over and self.spent < limit and failures < len(firsts):
                jobs = [slot.item for slot in self.best.slots if isinstance(slot.item, int)]
                outcome = solve_window(self.piece, self.best, jobs[next(turns) :][:width])
                failures = 0 if self._offer(outcome.placement) else failures + 1
                self.spent += outcome.spent


def solve_whole(problem: Problem, seed: Schedule | None, budget: float, *, limit_memory: bool) -> Outcome:
    """Look for a schedule that beats the seed. To prove that there is none proves the seed."""
    fallback = seed.placement if seed else None
    if budget <= 0 or not is_tractable(problem, timed=True):
        return Outcome(fallback)
    placed = PlacementModel(problem, limit_memory)
    latency, unit = add_times(placed, max(0, seed.latency_ns - 1) if seed else None)
    placed.model.minimize(latency)
    if seed:
        placed.hint(seed)
    solver, status = solve(placed.model, budget, may_crawl=placed.may_crawl)
    spent = solver.deterministic_time
    if status == cp_model.INFEASIBLE:
        return Outcome(fallback, seed.latency_ns if seed else 0, spent, impossible=seed is None)
    bound_ns = round(solver.best_objective_bound) * unit
    return Outcome(placed.placement(solver) if status in FOUND else fallback, bound_ns, spent)


def lower_bound_ns(problem: Problem) -> int | None:
    """The longest path if nothing ever queued, or all the work spread over every lane. None is no route."""
    ends: dict[int, dict[str, int]] = {}
    for index, job in problem.jobs.items():
        ends[index] = {}
        for name, cost in job.costs.items():
            arrivals = [
                _soonest(problem, value, name, ends[problem.values[value].producer]) for value in job.inputs
            ]
            if None not in arrivals:
                ends[index][name] = max(filter(None, arrivals), default=0) + cost.total_ns
        if not ends[index]:
            return None
    lanes = [problem.platform.lanes(name) for name in {name for own in ends.values() for name in own}]
    work_ns = sum(min(cost.busy_ns for cost in job.costs.values()) for job in problem.jobs.values())
    spread_ns = 0 if None in lanes else work_ns // sum(filter(None, lanes))
    return max(spread_ns, *(min(own.values()) for own in ends.values()))


def _soonest(problem: Problem, value: int, reader: str, ends: dict[str, int]) -> int | None:
    times = ((end, problem.least_transfer_ns(value, writer, reader)) for writer, end in ends.items())
    return min((end + transfer for end, transfer in times if transfer is not None), default=None)
