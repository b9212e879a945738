"""What one stream asks of the platform at its own rate, by arithmetic alone."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from neatviz.base.units import NS_PER_S
from neatviz.graph.rate import Every
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocations import Allocation, find_allocations, peak_bytes
from neatviz.simulator.flows import Flow, frame_loads_ns


@dataclass(frozen=True)
class Footprint:
    """The bytes that a memory must hold at once, however patiently frames wait."""

    capacity_bytes: int
    weight_bytes: int
    frame_bytes: int  # one frame's peak
    pool_bytes: int  # of each stream, for its video codecs
    live_bytes: int  # of each further stream: a camera cannot wait for the buffer that it captures into

    def needed_bytes(self, streams: int) -> int:
        return (
            self.weight_bytes + self.frame_bytes + streams * self.pool_bytes + (streams - 1) * self.live_bytes
        )

    @property
    def most_streams(self) -> int | None:
        spare_bytes = self.capacity_bytes - self.needed_bytes(1)
        if spare_bytes < 0:
            return 0
        each_bytes = self.pool_bytes + self.live_bytes
        return 1 + spare_bytes // each_bytes if each_bytes else None


@dataclass(frozen=True)
class StreamDemand:
    """Shares run from 0 to 1. Unpaced sources ask for none."""

    time_shares: dict[str, float]  # of each processor, link, and memory's bandwidth
    room_shares: dict[str, float]  # of each memory's capacity, at least, for buffers that cannot spill
    step_shares: dict[str, float]  # of the time between frames, for the longest step of each flow
    footprints: dict[str, Footprint]


def stream_demand(route: RouteGraph, flows: Sequence[Flow]) -> StreamDemand:
    time_shares: dict[str, float] = {}
    step_shares = {}
    for flow in flows:
        if flow.fps:
            step_shares[flow.longest_step.id] = flow.longest_step_ns * flow.fps / NS_PER_S
            for loads_ns, fps in [(flow.loads_ns, flow.fps), *_least_branch_loads(route, flow)]:
                for name, load_ns in loads_ns.items():
                    time_shares[name] = time_shares.get(name, 0) + load_ns * fps / NS_PER_S
    capacities = {name: memory.capacity_bytes for name, memory in route.platform.memories.items()}
    allocations = find_allocations(route) if any(each is not None for each in capacities.values()) else []
    bound = [allocation for allocation in allocations if not allocation.spills_to]
    peaks, live = peak_bytes(route, allocations), Counter[str]()
    for allocation in bound:
        if route.steps[allocation.writer].frame_rate:
            live[allocation.buffer.memory] += allocation.buffer.size_bytes
    pools = pool_bytes(route)
    footprints = {
        name: Footprint(capacity, route.weight_bytes[name], peaks[name], pools[name], live[name])
        for name, capacity in capacities.items()
        if capacity is not None
    }
    rates = {
        position: flow.fps or 0 for flow in flows for position in flow.steps if position not in flow.behind
    }
    room_shares = {
        name: _room_share(route, [each for each in bound if each.buffer.memory == name], rates, footprint)
        for name, footprint in footprints.items()
    }
    return StreamDemand(time_shares, room_shares, step_shares, footprints)


def pool_bytes(route: RouteGraph) -> Counter[str]:
    """One stream's buffer pools, in each memory."""
    pools = Counter[str]()
    for step in route.steps:
        if (cost := route.stream_cost(step)) and cost.pool_in:
            frame_bytes = max(
                (route.buffer[name].size_bytes for name in step.inputs + step.outputs), default=0
            )
            pools[cost.pool_in] += round(cost.pool_frames * frame_bytes)
    return pools


def _least_branch_loads(route: RouteGraph, flow: Flow) -> Iterator[tuple[Mapping[str, float], float]]:
    """For each queue with a `min_fps`: the loads of the steps that it alone feeds, and the frame rate that implies."""
    for queue in {queue for queues in flow.behind.values() for queue in queues}:
        step = route.steps[queue]
        if step.queueing and step.queueing.min_fps:
            own = [
                route.steps[index] for index, queues in flow.behind.items() if queues == flow.behind[queue]
            ]
            yield frame_loads_ns(route, own), min(flow.fps or 0, step.queueing.min_fps * float(step.every))


def _room_share(
    route: RouteGraph, allocations: Sequence[Allocation], rates: dict[int, float], footprint: Footprint
) -> float:
    """By Little's law: a buffer's copies alive at once are its rate times its life, which no queueing shortens."""
    room_bytes = max(footprint.capacity_bytes - footprint.weight_bytes, footprint.frame_bytes)
    all_together = each_alone = 0.0
    for allocation in (each for each in allocations if each.writer in rates):
        writer, *readers = (route.steps[user] for user in allocation.users if user in rates)
        # A reader lengthens the buffer's life only on the frames on which both run.
        reading_ns = (step.cost.total_ns / _both_every(step.every, writer.every) for step in readers)
        life_ns = writer.cost.total_ns / writer.every + max(reading_ns, default=0)
        alive = life_ns * rates[allocation.writer] / NS_PER_S
        all_together += alive * allocation.buffer.size_bytes / room_bytes
        each_alone = max(each_alone, alive / (room_bytes // allocation.buffer.size_bytes))
    return max(all_together, each_alone)


def _both_every(first: Every, second: Every) -> Every:
    return first if first == second else math.lcm(first.numerator, second.numerator)
