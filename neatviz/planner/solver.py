"""CP-SAT, run so that it repeats exactly: one worker, and a budget in its own deterministic time."""

from collections.abc import Sequence

from ortools.sat.python import cp_model

from neatviz.planner.problem import Problem

FOUND = (cp_model.OPTIMAL, cp_model.FEASIBLE)
_MOST_TIMED_JOBS = 300


def new_solver(budget: float) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    solver.parameters.num_workers = 1
    solver.parameters.max_deterministic_time = budget
    solver.parameters.catch_sigint_signal = False
    return solver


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
    solver = new_solver(budget=4)
    return [solver.value(offset) for offset in offsets] if solver.solve(model) in FOUND else None


def is_tractable(problem: Problem, *, timed: bool) -> bool:
    """Whether the solver is worth starting: the model is small enough, and its sums fit in 64 bits."""
    total_ns = sum(cost.total_ns for job in problem.jobs.values() for cost in job.costs.values())
    return total_ns < 2**48 and (not timed or len(problem.jobs) <= _MOST_TIMED_JOBS)
