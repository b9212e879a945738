"""The buffers that each frame allocates: how large, for how long, and where they may spill."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from neatviz.graph.graph import RunSettings
from neatviz.route.route_graph import Buffer, RouteGraph, Step
from neatviz.simulator.flows import Flow


@dataclass(frozen=True, eq=False)
class Allocation:
    """A buffer that owns its bytes, from the start of its writer to the end of its last user."""

    buffer: Buffer
    users: tuple[int, ...]  # positions in the route, the writer first; readers of its views are among them
    spills_to: tuple[str, ...]  # other memories that all of its users can reach

    @property
    def writer(self) -> int:
        return self.users[0]


def find_allocations(route: RouteGraph) -> list[Allocation]:
    users: dict[str, dict[int, None]] = {}
    for position, step in enumerate(route.steps):
        for name in step.inputs + step.outputs:
            users.setdefault(route.storage(name).id, {})[position] = None
    return [
        Allocation(buffer, tuple(own), _spill_targets(route, buffer, [route.steps[index] for index in own]))
        for name, own in users.items()
        if (buffer := route.buffer[name]).size_bytes
    ]


def _spill_targets(route: RouteGraph, buffer: Buffer, users: Sequence[Step]) -> tuple[str, ...]:
    platform, (writer, *readers) = route.platform, users
    if not writer.inputs and writer.operations[0].work.kind in platform.lands_in:
        return ()

    def reach(step: Step, writes: bool) -> Sequence[str]:
        if not step.is_transfer:
            return platform.processors[step.resource].memories
        source, target = (route.buffer[name].memory for name in step.inputs + step.outputs)
        links = [link for link in platform.links if link.resource == step.resource]
        hops = {name: (source, name) if writes else (name, target) for name in platform.memories}
        return [name for name, hop in hops.items() if any(link.carries(*hop) for link in links)]

    others = [name for name in reach(writer, writes=True) if name != buffer.memory]
    for reader in readers:
        reached = reach(reader, writes=False) if others else ()
        others = [name for name in others if name in reached]
    return tuple(others)


def most_alive(route: RouteGraph, allocation: Allocation, flow: Flow, settings: RunSettings) -> float:
    """How many of one stream's frames can hold it at once, as full queues stop its writer. Infinite if unsure."""
    frames = 0
    for user in allocation.users:
        step, cost = route.steps[user], route.steps[user].cost
        is_irregular = step.every != 1 or step.queueing or cost.batch or settings.seed is not None
        if is_irregular or user in flow.behind or (cost.wait_ns and not cost.busy_ns):
            return math.inf
        frames += 1 + (cost.wait_ns and math.ceil(cost.wait_ns / cost.busy_ns))  # started, not finished
    return frames + (len(allocation.users) - 1) * settings.queue_depth


def peak_bytes(route: RouteGraph, allocations: Sequence[Allocation]) -> Counter[str]:
    """The most that one frame alone holds at once in each memory, when it follows the plan."""
    starts = [step.start_ns for step in route.steps]
    changes = []
    for allocation in allocations:
        last_end_ns = max(route.steps[user].end_ns for user in allocation.users)
        dead = max(allocation.users[-1] + 1, bisect_left(starts, last_end_ns))
        memory, size_bytes = allocation.buffer.memory, allocation.buffer.size_bytes
        changes += [(allocation.writer, size_bytes, memory), (dead, -size_bytes, memory)]
    held: Counter[str] = Counter()
    peaks: Counter[str] = Counter()
    for _, change, memory in sorted(changes):
        held[memory] += change
        peaks[memory] = max(peaks[memory], held[memory])
    return peaks
