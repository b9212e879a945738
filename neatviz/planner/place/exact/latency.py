"""The `latency` strategy: the earliest finish of one frame.

    a ─┬─ b ─┬─ [d] ─┬─ e ─┬─ [g]      Every path crosses d, so all that the right half needs to know of the
       └─ c ─┘       └─ f ─┘           left is when d can end on each of its processors.

The graph is cut at such jobs. Each piece is solved once for each processor of its last job, and the answers are
joined by dynamic programming.
"""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from neatviz.planner.place.exact.piece import lower_bound_ns, solve_piece
from neatviz.planner.place.outcome import Outcome
from neatviz.planner.place.problem import Placement, Problem
from neatviz.planner.place.schedule import try_schedule
from neatviz.platforms.arithmetic import Cost

_SMALLEST_PIECE = 6  # below this, starting the solver costs more than solving


@dataclass(frozen=True)
class _Prefix:
    """The best way found through the pieces so far, ending on one processor."""

    end_ns: int
    placement: Placement | None = None
    before: "_Prefix | None" = None


def search_latency(problem: Problem, budget: float) -> Outcome:
    """Ignores the memories' capacity; `solve_whole` is for when that binds."""
    cuts = _cuts(problem)
    prefixes: dict[str, _Prefix] = {}
    gap_ns, spent, solves_left = 0, 0.0, sum(len(problem.jobs[cut].costs) for cut in cuts[1:-1]) + 1
    for first, last in pairwise(cuts):
        earliest = min((prefix.end_ns for prefix in prefixes.values()), default=0)
        piece = _piece(problem, first, last, {name: p.end_ns - earliest for name, p in prefixes.items()})
        reached: dict[str, _Prefix] = {}
        widest_gap = 0
        for name, ending in _endings(piece, last, last == cuts[-1]).items():
            # A hard piece may take a quarter of what is left, so that the later ones still get some.
            outcome = solve_piece(ending, (budget - spent) / min(solves_left, 4))
            spent, solves_left = spent + outcome.spent, solves_left - 1
            if plan := try_schedule(ending, outcome.placement, limit_memory=False):
                before = prefixes.get(plan.placement.processors[first])
                reached[name] = _Prefix(earliest + plan.latency_ns, plan.placement, before)
                widest_gap = max(widest_gap, plan.latency_ns - math.ceil(outcome.bound_ns))
            elif not outcome.impossible:
                return Outcome(None, lower_bound_ns(problem) or 0, spent)
        if not reached:
            return Outcome(None, spent=spent, impossible=True)
        prefixes, gap_ns = reached, gap_ns + widest_gap
    best = prefixes[""]
    bound_ns = max(best.end_ns - gap_ns, lower_bound_ns(problem) or 0) if gap_ns else best.end_ns
    return Outcome(_joined(best), bound_ns, spent)


def _cuts(problem: Problem) -> list[int]:
    """The first job, the jobs that every path crosses (spaced out), and the last."""
    count = len(problem.jobs)
    spanned = [0] * (count + 1)  # differences; a running sum above 0 marks a job that some path avoids
    for index, job in problem.jobs.items():
        readers = [reader for value in job.outputs for reader in problem.values[value].readers]
        for begin, end in ((index + 1, max(readers, default=count)), (0, 0 if job.inputs else index)):
            spanned[begin] += 1
            spanned[end] -= 1
    cuts = [0]
    for index, paths_avoiding in enumerate(accumulate(spanned[: count - 1])):
        is_view = any(problem.values[value].view_of is not None for value in problem.jobs[index].outputs)
        if not paths_avoiding and not is_view and index - cuts[-1] >= _SMALLEST_PIECE:
            cuts.append(index)
    return [*cuts, count - 1]


def _piece(problem: Problem, first: int, last: int, delays_ns: dict[str, int]) -> Problem:
    """The jobs from `first` to `last`. The first stands for all before it, as a wait on each processor."""
    jobs = {index: problem.jobs[index] for index in range(first, last + 1)}
    if delays_ns:
        costs = {name: Cost(wait_ns=delay) for name, delay in delays_ns.items()}
        jobs[first] = replace(jobs[first], inputs=(), costs=costs)
    if last < len(problem.jobs) - 1:
        jobs[last] = replace(jobs[last], outputs=())
    values = {value: problem.values[value] for job in jobs.values() for value in job.outputs}
    return Problem(problem.wiring, jobs, values)


def _endings(piece: Problem, last: int, is_final: bool) -> dict[str, Problem]:
    job = piece.jobs[last]
    if is_final:
        return {"": piece}
    return {
        name: piece.with_jobs({last: replace(job, costs={name: cost})}) for name, cost in job.costs.items()
    }


def _joined(prefix: _Prefix | None) -> Placement:
    parts = []
    while prefix and prefix.placement:
        parts.append(prefix.placement)
        prefix = prefix.before
    parts.reverse()
    return Placement(
        {index: name for part in parts for index, name in part.processors.items()},
        list(dict.fromkeys(item for part in parts for item in part.order)),
        {value: home for part in parts for value, home in part.homes.items()},
        {key: memory for part in parts for key, memory in part.reads.items()},
        {copy: link for part in parts for copy, link in part.links.items()},
    )
