"""The `heft` strategy: Topcuoglu, Hariri and Wu's Heterogeneous Earliest Finish Time (IEEE TPDS, 2002).

Jobs are taken by their mean distance to the end, and each goes where it would finish first, idle gaps included.
Ties go to the earlier stage, then the earlier processor. Unlike the paper, transfers wait for a busy link.
"""

from statistics import fmean

from neatviz.planner.place.problem import Copy, Placement, Problem
from neatviz.planner.place.schedule import lane_profiles
from neatviz.platforms.costs import transfer_cost

Booking = tuple[str, int, int]  # a resource, from and until


def upward_ranks(problem: Problem) -> dict[int, float]:
    ranks: dict[int, float] = {}
    for index, job in reversed(list(problem.jobs.items())):
        onward = [
            _mean_transfer_ns(problem, value, reader) + ranks[reader]
            for value in job.outputs
            for reader in problem.values[value].readers
        ]
        ranks[index] = fmean(cost.total_ns for cost in job.costs.values()) + max(onward, default=0)
    return ranks


def _mean_transfer_ns(problem: Problem, value: int, reader: int) -> float:
    writers, readers = problem.jobs[problem.values[value].producer].costs, problem.jobs[reader].costs
    times = [problem.least_transfer_ns(value, a, b) for a in writers for b in readers if a != b]
    return fmean([time for time in times if time is not None] or [0])


def place_by_heft(problem: Problem) -> Placement | None:
    """None if it paints itself into a corner, where a job's inputs can reach none of its processors."""
    ranks = upward_ranks(problem)
    order = sorted(problem.jobs, key=lambda index: -round(ranks[index], 2))
    board = _Board(problem)
    for index in order:
        finishes = {name: board.finish(index, name, keep=False) for name in problem.jobs[index].costs}
        possible = {name: finish for name, finish in finishes.items() if finish is not None}
        if not possible:
            return None
        board.finish(index, min(possible, key=possible.__getitem__), keep=True)
    return Placement(board.processors, order)


class _Board:
    """The schedule so far. A value counts as lying in every memory that its writer could have chosen."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.lanes = lane_profiles(problem.platform)
        self.processors: dict[int, str] = {}
        self.arrived: dict[Copy, int] = {}

    def finish(self, index: int, name: str, *, keep: bool) -> int | None:
        job, cost = self.problem.jobs[index], self.problem.jobs[index].costs[name]
        bookings: list[Booking] = []
        copies: dict[Copy, int] = {}
        arrivals = [self._fetch(value, name, bookings, copies) for value in job.inputs]
        finish = None
        if None not in arrivals:
            start = self.lanes[name].next_free(max(filter(None, arrivals), default=0), cost.busy_ns)
            finish = start + cost.total_ns
        if not keep or finish is None:
            for resource, begin, end in bookings:
                self.lanes[resource].add(begin, end, -1)
            return finish
        self.lanes[name].add(start, start + cost.busy_ns)
        self.processors[index] = name
        self.arrived.update(copies)
        for value in job.outputs:
            self.arrived.update({(value, home): finish for home in self.problem.homes(value, name)})
        return finish

    def _fetch(self, value: int, reader: str, bookings: list[Booking], copies: dict[Copy, int]) -> int | None:
        problem, moved = self.problem, self.problem.values[value]
        memories = problem.platform.processors[reader].memories
        if there := [self.arrived[value, memory] for memory in memories if (value, memory) in self.arrived]:
            return min(there)
        ways = problem.deliveries(value, problem.homes(value, self.processors[moved.producer]), [reader])
        if not ways:
            return None
        home, way = min(ways, key=lambda each: len(each[1].hops))
        time = self.arrived[value, home]
        for hop in way.hops:
            if (value, hop[1]) in self.arrived:
                time = self.arrived[value, hop[1]]
                continue
            offers = []
            for link in problem.wiring.links[hop]:
                cost = transfer_cost(problem.platform, link, moved.item_bytes, moved.items)
                start = self.lanes[link.resource].next_free(time, cost.busy_ns)
                offers.append((start + cost.total_ns, (link.resource, start, start + cost.busy_ns)))
            time, booking = min(offers, key=lambda offer: offer[0])
            self.lanes[booking[0]].add(*booking[1:])
            bookings.append(booking)
            copies[value, hop[1]] = time
        return time
