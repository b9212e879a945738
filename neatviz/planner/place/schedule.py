"""Pass 5: a placement becomes a schedule, with a home for every value and a transfer where one is needed.

Each job and transfer, in the placement's order, takes the first gap at which its inputs have arrived, a lane is
free and its outputs have room. So nothing in a schedule could start sooner, which is what lets the simulator
reproduce it exactly. Every strategy's answer goes through here, and is judged by what comes out.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from neatviz.graph.rate import Every
from neatviz.planner.place.problem import Copy, Placement, Problem
from neatviz.planner.place.profile import FOREVER, Profile
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.costs import transfer_cost
from neatviz.platforms.spec import Link, Platform
from neatviz.route.loads import sum_loads

Item = int | Copy


@dataclass(frozen=True)
class Slot:
    """A job or a transfer in time."""

    item: Item
    resource: str
    start_ns: int
    cost: Cost
    reads: tuple[Copy, ...]
    writes: tuple[Copy, ...]
    every: Every
    traffic_ns: Mapping[str, int]  # how long it alone would keep each memory's bandwidth busy
    after: tuple[Item, ...] = ()  # those that must end first, to free the memory that it writes
    link: Link | None = None

    @property
    def end_ns(self) -> int:
        return self.start_ns + self.cost.total_ns


@dataclass(frozen=True)
class Schedule:
    placement: Placement
    slots: tuple[Slot, ...]  # by start, producers first
    passed_over: Mapping[int, str]  # for a value that spilled: the memory that was full

    @property
    def latency_ns(self) -> int:
        return max(slot.end_ns for slot in self.slots)

    def loads_ns(self, platform: Platform) -> dict[str, Fraction]:
        """The least time between one stream's frames that each resource allows."""
        return sum_loads(self.slots, platform).periods


class StuckError(Exception):
    """The placement cannot work: a value cannot reach a reader, or a memory has no room."""

    def __init__(self, job: int, value: int, full_memory: str | None = None) -> None:
        super().__init__()
        self.job, self.value, self.full_memory = job, value, full_memory


@dataclass
class _Allocation:
    """A buffer's bytes in its memory, held until its last user has ended. Views share it."""

    memory: str
    size_bytes: int
    users_left: int = 0
    last_user: Slot | None = None


@dataclass(frozen=True)
class _TransferPath:
    """Where a value is written, where each reader finds it, and the memory that each copy comes from."""

    home: str
    reads: Mapping[int, str]
    sources: Mapping[str, str] = field(default_factory=dict)


def traffic_ns(platform: Platform, accesses: Iterable[tuple[str, int]]) -> dict[str, int]:
    times: dict[str, int] = {}
    for memory, size_bytes in accesses:
        if limit := platform.bandwidth_of(memory):
            times[limit[0]] = times.get(limit[0], 0) + round(size_bytes / limit[1])
    return times


def lane_profiles(platform: Platform) -> dict[str, Profile]:
    lanes = {name: Profile(processor.lanes) for name, processor in platform.processors.items()}
    return lanes | {link.name: Profile(link.lanes) for link in platform.links}


def schedule(problem: Problem, placement: Placement, *, limit_memory: bool = True) -> Schedule:
    scheduler = _Scheduler(problem, placement, limit_memory)
    for item in placement.order:
        if isinstance(item, int):
            scheduler.place_job(item)
        elif item[1] in scheduler.paths[item[0]].sources:
            scheduler.arrival(item)
    slots = tuple(sorted(scheduler.slots, key=lambda slot: slot.start_ns))
    return Schedule(placement, slots, scheduler.passed_over)


def try_schedule(
    problem: Problem, placement: Placement | None, *, limit_memory: bool = True
) -> Schedule | None:
    try:
        return schedule(problem, placement, limit_memory=limit_memory) if placement else None
    except StuckError:
        return None


class _Scheduler:
    def __init__(self, problem: Problem, placement: Placement, limit_memory: bool) -> None:
        self.problem, self.placement, self.platform = problem, placement, problem.platform
        self.lanes = lane_profiles(self.platform)
        self.room = {
            name: Profile(memory.capacity_bytes if limit_memory else None)
            for name, memory in self.platform.memories.items()
        }
        self.slots: list[Slot] = []
        self.paths: dict[int, _TransferPath] = {}
        self.arrived: dict[Copy, int] = {}
        self.allocations: dict[Copy, _Allocation] = {}
        self.freed_by: dict[tuple[str, int], list[Item]] = {}
        self.passed_over: dict[int, str] = {}

    def place_job(self, index: int) -> None:
        job, name = self.problem.jobs[index], self.placement.processors[index]
        cost = job.costs[name]
        reads = tuple((value, self.paths[value].reads[index]) for value in job.inputs)
        ready = self.lanes[name].next_free(max(map(self.arrival, reads), default=0), cost.busy_ns)
        claims: dict[str, int] = {}
        for value in job.outputs:
            is_view = self.problem.values[value].view_of is not None
            homes = (reads[0][1],) if is_view else self.problem.homes(value, name)
            size_bytes = 0 if is_view else self.problem.values[value].size_bytes
            path = self.paths[value] = self._choose_path(value, homes, size_bytes, ready, claims)
            claims[path.home] = claims.get(path.home, 0) + size_bytes
        writes = tuple((value, self.paths[value].home) for value in job.outputs)
        accesses = [(memory, job.accessed_bytes[value]) for value, memory in reads + writes]
        if weights_in := self.platform.processors[name].weights_in:
            accesses.append((weights_in, job.weight_bytes[name]))
        traffic = traffic_ns(self.platform, accesses)
        start, after = self._wait_for_room(ready, claims)
        start = self.lanes[name].next_free(start, cost.busy_ns)
        self._book(Slot(index, name, start, cost, reads, writes, job.every, traffic, after))

    def _candidate_paths(self, value: int, homes: tuple[str, ...]) -> list[_TransferPath]:
        """The ways to serve a value's readers: fewest copies first, then in the memory that they like best."""
        readers = {job: self.placement.processors[job] for job in self.problem.values[value].readers}
        if (home := self.placement.homes.get(value)) in homes and home:
            reads = {job: self.placement.reads[value, job] for job in readers}
            chains = (self.problem.wiring.paths[home][memory] for memory in reads.values())
            return [
                _TransferPath(home, reads, {target: source for hops in chains for source, target in hops})
            ]
        ways = self.problem.deliveries(value, homes, list(readers.values()))
        size_bytes, processors = self.problem.values[value].frame_bytes, self.platform.processors
        if len(ways) > 1:
            ways.sort(
                key=lambda way: (
                    len(way[1].hops),
                    sum(self.problem.wiring.hop_ns(hop, size_bytes) for hop in way[1].hops),
                    sum(processors[name].memories.index(memory) for name, memory in way[1].reads.items()),
                )
            )
        return [
            _TransferPath(
                home, {job: way.reads[name] for job, name in readers.items()}, {b: a for a, b in way.hops}
            )
            for home, way in ways
        ]

    def _choose_path(
        self, value: int, homes: tuple[str, ...], size_bytes: int, ready: int, claims: Mapping[str, int]
    ) -> _TransferPath:
        """The best path whose home has room. It spills rather than wait, but waits rather than copy."""
        candidates = self._candidate_paths(value, homes)
        fitting = []
        for rank, path in enumerate(candidates):
            needed = claims.get(path.home, 0) + size_bytes
            if (when := self.room[path.home].earliest(ready, FOREVER, needed)) is not None:
                fitting.append((len(path.sources), when, rank))
        if not fitting:
            raise StuckError(
                self.problem.values[value].producer, value, candidates[0].home if candidates else None
            )
        if rank := min(fitting)[2]:
            self.passed_over[value] = candidates[0].home
        return candidates[rank]

    def _wait_for_room(self, ready: int, claims: Mapping[str, int]) -> tuple[int, tuple[Item, ...]]:
        times = {
            memory: self.room[memory].earliest(ready, FOREVER, size) or 0 for memory, size in claims.items()
        }
        after = [
            item for memory, time in times.items() if time > ready for item in self.freed_by[memory, time]
        ]
        return max([ready, *times.values()]), tuple(after)

    def arrival(self, copy: Copy) -> int:
        """When a value is in a memory, after scheduling the transfer if it is not there yet."""
        if copy not in self.arrived:
            value, target = copy
            source, moved = self.paths[value].sources[target], self.problem.values[value]
            ready = self.arrival((value, source))
            if self.room[target].earliest(ready, FOREVER, moved.size_bytes) is None:
                raise StuckError(moved.producer, value, target)
            ready, after = self._wait_for_room(ready, {target: moved.size_bytes})
            links = self.problem.wiring.links[source, target]
            traffic = traffic_ns(self.platform, [(source, moved.frame_bytes), (target, moved.frame_bytes)])
            slots = []
            for link in [link for link in links if link == self.placement.links.get(copy)] or links:
                cost = transfer_cost(self.platform, link, moved.item_bytes, moved.items)
                start = self.lanes[link.resource].next_free(ready, cost.busy_ns)
                reads = ((value, source),)
                slots.append(
                    Slot(copy, link.resource, start, cost, reads, (copy,), moved.every, traffic, after, link)
                )
            self._book(min(slots, key=lambda slot: slot.end_ns))
        return self.arrived[copy]

    def _book(self, slot: Slot) -> None:
        self.slots.append(slot)
        self.lanes[slot.resource].add(slot.start_ns, slot.start_ns + slot.cost.busy_ns)
        for copy in slot.writes:
            value, memory = self.problem.values[copy[0]], copy[1]
            path = self.paths[copy[0]]
            self.arrived[copy] = slot.end_ns
            if value.view_of is not None and slot.link is None:
                self.allocations[copy] = self.allocations[slot.reads[0]]
            else:
                self.allocations[copy] = _Allocation(memory, value.size_bytes)
                self.room[memory].add(slot.start_ns, FOREVER, value.size_bytes)
            users = [*path.reads.values(), *path.sources.values()].count(memory)
            self.allocations[copy].users_left += users + 1  # the writer is a user too
        for copy in slot.reads + slot.writes:
            self._leave(self.allocations[copy], slot)

    def _leave(self, allocation: _Allocation, user: Slot) -> None:
        allocation.users_left -= 1
        if allocation.last_user is None or user.end_ns >= allocation.last_user.end_ns:
            allocation.last_user = user
        if allocation.users_left == 0:
            end_ns = allocation.last_user.end_ns
            self.room[allocation.memory].add(end_ns, FOREVER, -allocation.size_bytes)
            self.freed_by.setdefault((allocation.memory, end_ns), []).append(allocation.last_user.item)
