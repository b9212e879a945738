"""A rough schedule that is quick to draw up again after a small change, for a search that tries very many.

It simplifies: memories have no limits, a job waits for the one before it on its lane, and each reader is served as if
it were the only one. So it only proposes placements, and the scheduler judges them.
"""

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from neatviz.planner.place.problem import Placement, Problem
from neatviz.planner.place.schedule import Item, Schedule
from neatviz.platforms.costs import transfer_cost
from neatviz.route.lanes import Lanes

_MOST_LANES = 8  # a processor or link with more is taken to have no limit
_STRETCH = 6  # the jobs between checkpoints
_UNREACHABLE_NS = 2**60

# Jobs, copies and lanes are numbered by their place in a checkpoint's `times`, and the tuples here are plain,
# because this is the search's inner loop.
Transfer = tuple[int, int, int, int]  # its copy, its link's lane, its busy time and its whole time
Input = tuple[int, list[tuple[Transfer, ...]]]  # its producer, and the transfers from each seat of that job
Timing = tuple[int, int, int, list[Input]]  # a job's lane, busy time, whole time and inputs
# The schedule after some of the jobs:
# - `times`: when each job ends, each copy arrives and each processor's lane is free, where -1 is not yet;
# - for each lane of a link, the start and end of each transfer, in order;
# - how long the processors have been busy, and the links.
Checkpoint = tuple[list[int], list[list[int]], int, int]


class Seat(NamedTuple):
    """Where a job can run."""

    processor: str
    lane: int


class RoughPlan(NamedTuple):
    order: list[int]
    seats: list[int]  # for each job, an index among its own
    checkpoints: list[Checkpoint]
    latency_ns: int
    work_ns: int
    copying_ns: int


class Drafter:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.jobs = problem, list(problem.jobs)
        self._places: dict[Any, int] = {index: place for place, index in enumerate(self.jobs)}
        self._link_lanes: dict[tuple[str, int], int] = {}
        self.seats = [self._seats(index) for index in self.jobs]
        self._timings = [
            [self._timing(index, seat) for seat in own]
            for index, own in zip(self.jobs, self.seats, strict=True)
        ]
        self.producers = [[producer for producer, _ in own[0][3]] for own in self._timings]
        self.readers = [
            [self._places[reader] for value in job.outputs for reader in problem.values[value].readers]
            for job in problem.jobs.values()
        ]

    def _lanes(self, resource: str, busy_ns: int) -> int:
        """0 where there is no need to wait for one."""
        lanes = self.problem.platform.lanes(resource)
        return lanes if busy_ns and lanes and lanes <= _MOST_LANES else 0

    def _place(self, key: object) -> int:
        return self._places.setdefault(key, len(self._places))

    def _seats(self, index: int) -> list[Seat]:
        return [
            Seat(name, lane)
            for name, cost in self.problem.jobs[index].costs.items()
            for lane in range(self._lanes(name, cost.busy_ns) or 1)
        ]

    def _timing(self, index: int, seat: Seat) -> Timing:
        job, inputs = self.problem.jobs[index], []
        for value in job.inputs:
            producer = self._places[self.problem.values[value].producer]
            ways = [self._transfers(value, each.processor, seat.processor) for each in self.seats[producer]]
            inputs.append((producer, ways))
        cost = job.costs[seat.processor]
        lane = seat if self._lanes(seat.processor, cost.busy_ns) else (index, seat)
        return self._place(lane), cost.busy_ns, cost.total_ns, inputs

    def _transfers(self, value: int, writer: str, reader: str) -> tuple[Transfer, ...]:
        problem, moved = self.problem, self.problem.values[value]
        ways = problem.deliveries(value, problem.homes(value, writer), [reader])
        if not ways:
            return ((self._place((value, writer, reader)), 0, 0, _UNREACHABLE_NS),)
        transfers = []
        for hop in min((way.hops for _, way in ways), key=len):
            offers = (
                (transfer_cost(problem.platform, link, moved.item_bytes, moved.items), link.resource)
                for link in problem.wiring.links[hop]
            )
            cost, resource = min(offers, key=lambda offer: offer[0].total_ns)
            copy, lane, busy_ns = self._place((value, hop[1])), 0, 0
            if lanes := self._lanes(resource, cost.busy_ns):
                lane = self._link_lanes.setdefault((resource, copy % lanes), len(self._link_lanes))
                busy_ns = cost.busy_ns
            transfers.append((copy, lane, busy_ns, cost.total_ns))
        return tuple(transfers)

    def draft_of(self, plan: Schedule) -> RoughPlan:
        order, seats, lanes = [], [0] * len(self.jobs), Lanes[Item]()
        for slot in plan.slots:
            if isinstance(slot.item, int):
                order.append(job := self._places[slot.item])
                lane = 0
                if self._lanes(slot.resource, slot.cost.busy_ns):
                    lane = lanes.take(slot.resource, slot.start_ns, slot.cost.busy_ns, slot.item)
                seats[job] = self.seats[job].index(Seat(slot.resource, lane))
        empty: Checkpoint = ([-1] * len(self._places), [[] for _ in self._link_lanes], 0, 0)
        return self.redraw(order, seats, [empty], 0)

    def redraw(
        self, order: list[int], seats: list[int], old: Sequence[Checkpoint], changed: int
    ) -> RoughPlan:
        """`old` are the checkpoints of a draft that is the same before position `changed` in the order."""
        checkpoints, timings = list(old[: changed // _STRETCH + 1]), self._timings
        times, bookings, work_ns, copying_ns = checkpoints[-1]
        for first in range(changed - changed % _STRETCH, len(order), _STRETCH):
            times, bookings = times.copy(), list(map(list.copy, bookings))
            for job in order[first : first + _STRETCH]:
                lane, busy_ns, total_ns, inputs = timings[job][seats[job]]
                start = times[lane] if times[lane] > 0 else 0
                for producer, ways in inputs:
                    time = times[producer]
                    for copy, link, link_ns, copy_ns in ways[seats[producer]]:
                        if times[copy] < 0:
                            if link_ns:  # take the first gap that is long enough
                                edges = bookings[link]
                                at = bisect_right(edges, time) & ~1
                                while at < len(edges) and edges[at] < time + link_ns:
                                    time = edges[at + 1]
                                    at += 2
                                edges[at:at] = time, time + link_ns
                                copying_ns += link_ns
                            times[copy] = time + copy_ns
                        time = times[copy]
                    if time > start:
                        start = time
                times[lane], times[job] = start + busy_ns, start + total_ns
                work_ns += busy_ns
            checkpoints.append((times, bookings, work_ns, copying_ns))
        return RoughPlan(order, seats, checkpoints, max(times[: len(order)]), work_ns, copying_ns)

    def placement(self, draft: RoughPlan) -> Placement:
        """Jobs and transfers are in the order that they start, so the scheduler can do as well as the draft."""
        times, keys = draft.checkpoints[-1][0], list(self._places)
        starts: dict[int, int] = {}
        for job in draft.order:
            *_, total_ns, inputs = self._timings[job][draft.seats[job]]
            for producer, ways in inputs:
                for copy, *_, copy_ns in ways[draft.seats[producer]]:
                    starts.setdefault(copy, times[copy] - copy_ns)
            starts[job] = times[job] - total_ns
        processors = {
            index: own[seat].processor
            for index, own, seat in zip(self.jobs, self.seats, draft.seats, strict=True)
        }
        return Placement(processors, [keys[place] for place in sorted(starts, key=starts.__getitem__)])
