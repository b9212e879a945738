"""The `rules` strategy: each step on the platform's preferred processor, then the fewest bytes copied.

Where the platform has no preference, jobs are placed in order by dynamic programming. Partial placements that
look the same to the jobs still to come are merged, so chains and narrow graphs are solved exactly. Only the
best few are kept on wide or long graphs, which keeps the time in step with their size.
"""

import heapq
from array import array
from collections.abc import Mapping
from itertools import count

from neatviz.planner.place.problem import Placement, Problem

_UNREACHABLE_BYTES = 2**80
_STATES_IN_ALL = 6_000
_FEWEST_STATES = 12

# A cell for each value with readers still to place, which holds the number of its state. A wide graph has thousands,
# and bytes are quick to copy and compare.
Frontier = bytes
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


class _States:
    """Numbers each state of a value: its writer's processor, and those of its readers so far. 0 is no value."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._states: list[tuple[str, frozenset[str]]] = [("", frozenset())]
        self._numbers: dict[tuple[str, frozenset[str]], int] = {}
        self._reads: dict[tuple[int, int, str], tuple[int, int]] = {}
        first: dict[object, int] = {}  # values that travel alike share their arithmetic
        self._alike = {
            value: first.setdefault((own.memory, own.size_bytes, own.frame_bytes), value)
            for value, own in problem.values.items()
        }

    def number(self, writer: str, readers: frozenset[str] = frozenset()) -> int:
        if (writer, readers) not in self._numbers:
            self._numbers[writer, readers] = len(self._states)
            self._states.append((writer, readers))
        return self._numbers[writer, readers]

    def read(self, value: int, state: int, reader: str) -> tuple[int, int]:
        """The value's state with one more reader, and the further bytes that are copied."""
        if (key := (self._alike[value], state, reader)) not in self._reads:
            writer, readers = self._states[state]
            before, after = (self._copied(value, writer, each) for each in (readers, readers | {reader}))
            self._reads[key] = self.number(writer, readers | {reader}), after - before
        return self._reads[key]

    def _copied(self, value: int, writer: str, readers: frozenset[str]) -> int:
        ways = self.problem.deliveries(value, self.problem.homes(value, writer), list(readers))
        size_bytes = self.problem.values[value].frame_bytes
        return min((len(way.hops) * size_bytes for _, way in ways), default=_UNREACHABLE_BYTES)


def _cells(problem: Problem) -> dict[int, int]:
    """For each value that has readers. Its cell is used again after the last of them."""
    cells: dict[int, int] = {}
    free: list[int] = []
    unused = count()
    for index, job in problem.jobs.items():
        free += (cells[value] for value in job.inputs if problem.values[value].readers[-1] == index)
        for value in (value for value in job.outputs if problem.values[value].readers):
            cells[value] = free.pop() if free else next(unused)
    return cells


def _fewest_bytes(problem: Problem) -> dict[int, str]:
    kept = max(_FEWEST_STATES, _STATES_IN_ALL // len(problem.jobs))
    states, cells = _States(problem), _cells(problem)
    used = len({name for job in problem.jobs.values() for name in job.preferred})
    cell_type = "B" if used * 2**used < 256 else "I"  # by how many states there can be
    empty = array(cell_type, [0] * (max(cells.values(), default=0) + 1)).tobytes()
    partials: dict[Frontier, Partial] = {empty: (0, 0, None)}
    for index, job in problem.jobs.items():
        read = [(value, cells[value], problem.values[value].readers[-1] == index) for value in job.inputs]
        opened = [cells[value] for value in job.outputs if value in cells]
        choices = [(name, states.number(name), job.costs[name].total_ns) for name in job.preferred]
        extended: dict[Frontier, Partial] = {}
        for frontier, (size_before, time_before, trail) in partials.items():
            for name, unread, time_ns in choices:
                entries, size_bytes = array(cell_type, frontier), size_before
                for value, cell, is_last in read:
                    state, copied_bytes = states.read(value, entries[cell], name)
                    entries[cell], size_bytes = 0 if is_last else state, size_bytes + copied_bytes
                for cell in opened:
                    entries[cell] = unread
                key, score = entries.tobytes(), (size_bytes, time_before + time_ns)
                if key not in extended or score < extended[key][:2]:
                    extended[key] = (*score, (name, trail))
        partials = dict(heapq.nsmallest(kept, extended.items(), key=lambda item: item[1][:2]))
    chosen, trail = [], partials[empty][2]
    while trail:
        name, trail = trail
        chosen.append(name)
    return dict(zip(problem.jobs, reversed(chosen), strict=True))
