"""A quick way out where a placement overfills a memory: move jobs off it, one at a time, until the rest fit."""

from dataclasses import replace

from neatviz.planner.place.problem import Problem
from neatviz.planner.place.rules import place_by_rules
from neatviz.planner.place.schedule import Schedule, StuckError, schedule

_MOST_WORK = 20_000  # jobs x tries


def schedule_by_eviction(problem: Problem) -> Schedule | None:
    """None if it runs out of jobs that have somewhere else to go, which does not prove that there is no route."""
    for _ in range(_MOST_WORK // len(problem.jobs) + 1):
        placement = place_by_rules(problem)
        try:
            return schedule(problem, placement)
        except StuckError as stuck:
            full, users = stuck.full_memory, (stuck.job, *problem.values[stuck.value].readers)
        memories = {name: processor.memories for name, processor in problem.platform.processors.items()}
        movable = (index for index in users if len(problem.jobs[index].costs) > 1)
        index = next((index for index in movable if full in memories[placement.processors[index]]), None)
        if index is None:
            return None
        job = problem.jobs[index]
        costs = {name: cost for name, cost in job.costs.items() if name != placement.processors[index]}
        preferred = tuple(name for name in job.preferred if name in costs) or tuple(costs)
        problem = problem.with_jobs({index: replace(job, costs=costs, preferred=preferred)})
    return None
