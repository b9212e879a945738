"""The `rules` strategy: each step on the platform's preferred processor, then the fewest bytes copied.

Where the platform has no preference, jobs are placed in order by dynamic programming. Partial placements that
look the same to the jobs still to come are merged, so chains and narrow graphs are solved exactly. Only the
best few are kept on wide or long graphs, which keeps the time in step with their size.
"""

import heapq
from collections.abc import Mapping
from functools import cache

from neatviz.planner.place.problem import Placement, Problem

_UNREACHABLE_BYTES = 2**80
_STATES_IN_ALL = 6_000
_FEWEST_STATES = 12

# For each value with readers still to place: its writer's processor, and its readers' so far.
Frontier = tuple[tuple[str, frozenset[str]], ...]
Trail = tuple[str, "Trail"] | None
Partial = tuple[int, int, Trail]  # bytes copied, time spent, and the processors chosen, last first


def place_by_rules(problem: Problem) -> Placement:
    if all(len(job.preferred) == 1 for job in problem.jobs.values()):
        processors = {index: job.preferred[0] for index, job in problem.jobs.items()}
    else:
        processors = _fewest_bytes(problem)
    return Placement(processors, longest_path_first(problem, processors))


def longest_path_first(problem: Problem, processors: Mapping[int, str]) -> list[int]:
    remaining: dict[int, int] = {}
    for index, job in reversed(list(problem.jobs.items())):
        readers = (reader for value in job.outputs for reader in problem.values[value].readers)
        own_ns = job.costs[processors[index]].total_ns
        remaining[index] = own_ns + max((remaining[reader] for reader in readers), default=0)
    return sorted(problem.jobs, key=lambda index: -remaining[index])


def _fewest_bytes(problem: Problem) -> dict[int, str]:
    @cache
    def copied(value: int, writer: str, readers: frozenset[str]) -> int:
        ways = problem.deliveries(value, problem.homes(value, writer), list(readers))
        size_bytes = problem.values[value].frame_bytes
        return min((len(way.hops) * size_bytes for _, way in ways), default=_UNREACHABLE_BYTES)

    kept = max(_FEWEST_STATES, _STATES_IN_ALL // len(problem.jobs))
    partials: dict[Frontier, Partial] = {(): (0, 0, None)}
    open_values: list[int] = []
    for index, job in problem.jobs.items():
        read = [(open_values.index(value), value) for value in job.inputs]
        closed = sorted(
            (at for at, value in read if problem.values[value].readers[-1] == index), reverse=True
        )
        opened = [value for value in job.outputs if problem.values[value].readers]
        extended: dict[Frontier, Partial] = {}
        for frontier, (size_before, time_before, trail) in partials.items():
            for name in job.preferred:
                entries, size_bytes = list(frontier), size_before
                for at, value in read:
                    writer, readers = entries[at]
                    entries[at] = (writer, readers | {name})
                    size_bytes += copied(value, *entries[at]) - copied(value, writer, readers)
                for at in closed:
                    del entries[at]
                key = (*entries, *[(name, frozenset[str]())] * len(opened))
                score = (size_bytes, time_before + job.costs[name].total_ns)
                if key not in extended or score < extended[key][:2]:
                    extended[key] = (*score, (name, trail))
        for at in closed:
            del open_values[at]
        open_values += opened
        partials = dict(heapq.nsmallest(kept, extended.items(), key=lambda item: item[1][:2]))
    chosen, trail = [], partials[()][2]
    while trail:
        name, trail = trail
        chosen.append(name)
    return dict(zip(problem.jobs, reversed(chosen), strict=True))
