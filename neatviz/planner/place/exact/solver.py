"""CP-SAT, run so that it repeats exactly: one worker, and a budget in its own deterministic time."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait

from ortools.sat.python import cp_model

from neatviz.planner.place.problem import Problem

FOUND = (cp_model.OPTIMAL, cp_model.FEASIBLE)
_MOST_TIMED_JOBS = 300
_LISTEN_S = 0.1
_SECONDS_PER_BUDGET = 5


def solve(
    model: cp_model.CpModel, budget: float, *, may_crawl: bool = False, brief_conflicts: int | None = None
) -> tuple[cp_model.CpSolver, cp_model.CpSolverStatus]:
    """A model that `may_crawl` does work that the solver's own time misses, so it also gets a limit by the clock.

    With `brief_conflicts` it stops after so many dead ends, and skips the work that pays only in a long search.
    """
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = budget
    solver.parameters.catch_sigint_signal = False
    if brief_conflicts:
        solver.parameters.max_number_of_conflicts = brief_conflicts
        solver.parameters.linearization_level = solver.parameters.symmetry_level = 0
        solver.parameters.cp_model_probing_level = 0
        solver.parameters.max_presolve_iterations = 1
    if may_crawl:
        solver.parameters.max_time_in_seconds = 1 + _SECONDS_PER_BUDGET * budget
    # Python hears Ctrl-C only between its own statements, so the solver works in a thread while this one waits.
    with ThreadPoolExecutor(max_workers=1) as pool:
        solving = pool.submit(solver.solve, model)
        try:
            while not wait([solving], _LISTEN_S).done:
                pass
        except BaseException:
            while not wait([solving], 0.01).done:  # a stop before the solver has begun would be lost
                solver.stop_search()
            raise
    return solver, solving.result()


def pack_rectangles(buffers: Sequence[tuple[int, int, int]], capacity: int) -> list[int] | None:
    """Offsets for buffers given as (born, dead, size), such that those alive together do not overlap."""
    model = cp_model.CpModel()
    offsets = [model.new_int_var(0, capacity - size, "") for _, _, size in buffers]
    model.add_no_overlap_2d(
        [model.new_fixed_size_interval_var(born, dead - born, "") for born, dead, size in buffers if size],
        [
            model.new_fixed_size_interval_var(at, b[2], "")
            for at, b in zip(offsets, buffers, strict=True)
            if b[2]
        ],
    )
    solver, status = solve(model, budget=4)
    return [solver.value(offset) for offset in offsets] if status in FOUND else None


def is_tractable(problem: Problem, *, timed: bool) -> bool:
    """Whether the solver is worth starting: the model is small enough, and its sums fit in 64 bits."""
    total_ns = sum(cost.total_ns for job in problem.jobs.values() for cost in job.costs.values())
    return total_ns < 2**48 and (not timed or len(problem.jobs) <= _MOST_TIMED_JOBS)
