"""Hands out memory to frames in flight. A buffer goes to its planned memory, or spills, or its step waits.

Frames that each hold one buffer and wait for the next could deadlock. So, as in the banker's algorithm, every
memory keeps a reserve of one frame's planned peak for the oldest frame that still has to allocate there, and
that frame can always finish. Any other allocation is borrowed from what is left over.
"""

from collections import Counter, deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from neatviz.graph.graph import RunSettings
from neatviz.graph.rate import Every, runs_on
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocations import Allocation, find_allocations, most_alive, peak_bytes
from neatviz.simulator.flows import Flow


@dataclass(slots=True, eq=False)
class _Pool:
    """One memory's room for buffers."""

    free_bytes: int
    lendable_bytes: int  # what may still be borrowed without touching the reserve
    frames: deque["FrameMemory"] = field(default_factory=deque)  # with allocations to come, oldest first


@dataclass(slots=True, order=True)
class _Held:
    """They sort by writer."""

    writer: int
    memory: str = field(compare=False)
    users_left: int = field(compare=False)
    borrowed_bytes: int = field(compare=False)


@dataclass(slots=True, eq=False)
class FrameMemory:
    """What one frame holds, and what it has yet to allocate."""

    number: int  # among those that entered its stream
    to_come: dict[str, int]  # for each memory, a bit for each step of the route that will allocate there
    held: dict[Allocation, _Held] = field(default_factory=dict)
    # Heaps of what it borrowed in its planned memory.
    loans: dict[str, list[_Held]] = field(default_factory=dict)
    spilled: dict[Allocation, str] = field(default_factory=dict)
    left: set[int] = field(default_factory=set)  # the steps of branches that it was kept out of

    def is_next(self, writer: int, memory: str) -> bool:
        """Whether every step that the plan has before the writer has allocated in the memory."""
        return not self.to_come[memory] & ((1 << writer) - 1)


class Allocator:
    def __init__(self, route: RouteGraph, flows: Sequence[Flow], settings: RunSettings, frames: int) -> None:
        """Memories that all of the run's frames at once could not fill are not tracked.

        In one that the queues keep from filling, steps still take their turn, but no bytes are counted.
        """
        self.pools: dict[str, _Pool] = {}
        self.writes: dict[int, list[Allocation]] = {}  # by position in the route
        self.uses: dict[int, list[Allocation]] = {}
        self.waited_for: Counter[str] = Counter()
        self._occasional: dict[Allocation, list[Every]] = {}  # how often its users run, where not always
        self._to_come: dict[Flow, dict[str, int]] = {flow: {} for flow in flows}
        if all(memory.capacity_bytes is None for memory in route.platform.memories.values()):
            return
        allocations, flow_of = find_allocations(route), {i: flow for flow in flows for i in flow.steps}
        peaks = [peak_bytes(route, [a for a in allocations if flow_of[a.writer] is flow]) for flow in flows]
        reaching: dict[str, list[Allocation]] = {name: [] for name in route.platform.memories}
        for allocation in allocations:
            for name in (allocation.buffer.memory, *allocation.spills_to):
                reaching[name].append(allocation)
        for name, memory in route.platform.memories.items():
            if memory.capacity_bytes is not None:
                reserve = max(peak[name] for peak in peaks)
                # Where the weights leave no room for even one frame, the verdict says so, and frames go singly.
                room = max(reserve, memory.capacity_bytes - route.weight_bytes[name])
                if (
                    settings.streams * frames * sum(a.buffer.size_bytes for a in reaching[name])
                    > room - reserve
                ):
                    self.pools[name] = _Pool(room, room - reserve)
        may_fill = set()
        for name, pool in self.pools.items():
            alive = (
                (a, min(frames, most_alive(route, a, flow_of[a.writer], settings))) for a in reaching[name]
            )
            if (
                settings.streams * sum(count * a.buffer.size_bytes for a, count in alive)
                > pool.lendable_bytes
            ):
                may_fill.add(name)
        for allocation in (a for a in allocations if a.buffer.memory in self.pools):
            self.writes.setdefault(allocation.writer, [])
            for user in allocation.users:
                self.uses.setdefault(user, [])
            if allocation.buffer.memory in may_fill:
                self._count(route, allocation, flow_of[allocation.writer])

    def _count(self, route: RouteGraph, allocation: Allocation, flow: Flow) -> None:
        self.writes[allocation.writer].append(allocation)
        # Behind a `latest` queue nothing is known in advance, so a step there lets go even when it skips.
        rates = (route.steps[user].every for user in allocation.users if user not in flow.behind)
        self._occasional[allocation] = [every for every in rates if every != 1]
        for user in allocation.users:
            self.uses[user].append(allocation)
        steps, home = self._to_come[flow], allocation.buffer.memory
        steps[home] = steps.get(home, 0) | 1 << allocation.writer

    def new_frame(self, flow: Flow, number: int) -> FrameMemory:
        return FrameMemory(number, dict(self._to_come[flow]))

    def enter(self, frame: FrameMemory) -> None:
        """The frame is now the youngest in flight."""
        for memory in frame.to_come:
            self.pools[memory].frames.append(frame)

    def allocate(self, frame: FrameMemory, step: int) -> bool:
        """All of a step's outputs, or none."""
        wanted = self.writes[step]
        for done, allocation in enumerate(wanted):
            if not self._place(frame, allocation):
                self.waited_for[allocation.buffer.memory] += 1
                for placed in wanted[:done]:
                    self._free(frame, placed)
                    frame.spilled.pop(placed, None)
                return False
        return True

    def _place(self, frame: FrameMemory, allocation: Allocation) -> bool:
        home, size_bytes = allocation.buffer.memory, allocation.buffer.size_bytes
        for memory in (home, *allocation.spills_to):
            if pool := self.pools.get(memory):
                is_oldest = not pool.frames or pool.frames[0] is frame
                borrowed = not (memory == home and is_oldest and frame.is_next(allocation.writer, home))
                if size_bytes > pool.free_bytes or (borrowed and size_bytes > pool.lendable_bytes):
                    continue
                pool.free_bytes -= size_bytes
                pool.lendable_bytes -= size_bytes * borrowed
                users = len(allocation.users)
                for every in self._occasional[allocation]:
                    users -= not runs_on(every, frame.number)
                if frame.left:
                    users -= len(frame.left.intersection(allocation.users))
                held = frame.held[allocation] = _Held(allocation.writer, memory, users, size_bytes * borrowed)
                if borrowed and memory == home:
                    heappush(frame.loans.setdefault(home, []), held)
            if memory != home:
                frame.spilled[allocation] = memory
            return True
        return False

    def started(self, frame: FrameMemory, step: int) -> None:
        """The step has its outputs, or skips this frame. The reserve may now pass to a younger frame."""
        for memory in {allocation.buffer.memory for allocation in self.writes[step]}:
            frame.to_come[memory] &= ~(1 << step)
            waiting = self.pools[memory].frames
            while waiting:
                self._end_loans(waiting[0], memory)
                if waiting[0].to_come[memory]:
                    break
                waiting.popleft()

    def _end_loans(self, oldest: FrameMemory, memory: str) -> None:
        """What the oldest frame holds by the plan is part of the reserve, and so is no longer borrowed."""
        loans = oldest.loans.get(memory)
        while loans and oldest.is_next(loans[0].writer, memory):
            self._repay(heappop(loans))

    def _repay(self, held: _Held) -> None:
        self.pools[held.memory].lendable_bytes += held.borrowed_bytes
        held.borrowed_bytes = 0

    def finished(self, frame: FrameMemory, step: int) -> None:
        for allocation in self.uses[step] if step not in frame.left else ():
            if held := frame.held.get(allocation):
                held.users_left -= 1
                if not held.users_left:
                    self._free(frame, allocation)

    def leave(self, frame: FrameMemory, branch: Sequence[int]) -> None:
        """These steps will not run on the frame, so it need not wait for them to get to it."""
        for step in branch:
            if step in self.writes:
                self.started(frame, step)
            if step in self.uses:
                self.finished(frame, step)
        frame.left.update(branch)

    def _free(self, frame: FrameMemory, allocation: Allocation) -> None:
        if held := frame.held.pop(allocation, None):
            self.pools[held.memory].free_bytes += allocation.buffer.size_bytes
            self._repay(held)


def spill_traffic_ns(route: RouteGraph, allocation: Allocation, target: str) -> Mapping[str, int]:
    """How a spill changes the time for which each memory's bandwidth is busy."""
    accesses = (each for user in allocation.users for each in route.steps[user].accessed_bytes.items())
    size_bytes = sum(size for name, size in accesses if route.storage(name) is allocation.buffer)
    changes: Counter[str] = Counter()
    for memory, sign in ((allocation.buffer.memory, -1), (target, 1)):
        if limit := route.platform.bandwidth_of(memory):
            changes[limit[0]] += sign * round(size_bytes / limit[1])
    return changes
