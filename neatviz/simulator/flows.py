"""A route as the simulator sees it: which steps share frames, at what rate, and who waits for whom."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import networkx as nx

from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.route.loads import sum_loads
from neatviz.route.route_graph import RouteGraph, Step


@dataclass(frozen=True)
class Flow:
    """Steps that handle the same frames. Unconnected branches with different rates are different flows."""

    steps: tuple[int, ...] = field(hash=False)  # positions in the route, in order. Too many to hash often
    fps: float | None  # None sends as fast as frames are accepted
    # For each step behind `latest` queues: their positions. A queue counts as behind itself.
    behind: Mapping[int, frozenset[int]] = field(compare=False)
    # The rest is of the steps that must keep the rate, which are all but those.
    loads_ns: Mapping[str, float] = field(compare=False)  # of one frame, on a lane of each resource
    longest_step: Step = field(compare=False)  # on average over all frames
    cycle: int = field(compare=False)  # the frames after which its pattern of skipped steps repeats

    @property
    def longest_step_ns(self) -> float:
        return _mean_busy_ns(self.longest_step)

    def row_of(self, position: int) -> int | None:
        """Where a step of the route comes among its steps, if it is one of them."""
        row = bisect_left(self.steps, position)
        return row if self.steps[row : row + 1] == (position,) else None

    def most_fps(self, streams: int) -> float:
        """What each stream could deliver if the flow had the platform to itself and nothing ever idled."""
        period_ns = max(self.longest_step_ns, streams * max(self.loads_ns.values()))
        return NS_PER_S / period_ns if period_ns else math.inf


def _mean_busy_ns(step: Step) -> float:
    return float(step.cost.busy_ns / step.every)


def producers_of(route: RouteGraph) -> list[list[int]]:
    position = {step.id: index for index, step in enumerate(route.steps)}
    return [sorted({position[route.buffer[name].producer] for name in step.inputs}) for step in route.steps]


def following(producers: Sequence[Sequence[int]], position: int) -> list[int]:
    """A step, and all that depend on it."""
    reached = {position: None}
    for later in range(position + 1, len(producers)):
        if any(producer in reached for producer in producers[later]):
            reached[later] = None
    return list(reached)


def background_ns(route: RouteGraph, steps: Iterable[Step]) -> dict[str, float]:
    """What the steps' streams add to each processor's time, for an average frame."""
    times: dict[str, float] = {}
    for step in steps:
        for name, time_ms in cost.background_ms.items() if (cost := route.stream_cost(step)) else ():
            times[name] = times.get(name, 0) + time_ms * NS_PER_MS / step.every
    return times


def frame_loads_ns(route: RouteGraph, steps: Sequence[Step]) -> dict[str, float]:
    """Of an average frame through these steps, on a lane of each resource."""
    loads = {name: float(load) for name, load in sum_loads(steps, route.platform).per_lane.items()}
    for name, time_ns in background_ns(route, steps).items():
        loads[name] = loads.get(name, 0) + time_ns / (route.platform.lanes(name) or math.inf)
    return loads


def make_flow(route: RouteGraph, positions: Sequence[int], fps: float | None) -> Flow:
    behind = _behind_latest(route, positions, fps)
    steps = [route.steps[index] for index in positions if index not in behind]
    return Flow(
        tuple(positions),
        fps,
        behind,
        frame_loads_ns(route, steps),
        max(steps, key=_mean_busy_ns),
        math.lcm(*(route.steps[index].every.numerator for index in positions)),
    )


def _behind_latest(
    route: RouteGraph, positions: Sequence[int], fps: float | None
) -> dict[int, frozenset[int]]:
    """An unpaced source goes as fast as another branch takes frames. With no such branch, no frame is ever stale."""
    queues = [index for index in positions if (rule := route.steps[index].queueing) and rule.keeps_latest]
    producers = producers_of(route) if queues else []
    behind: dict[int, frozenset[int]] = {}
    for queue in queues:
        for index in following(producers, queue):
            behind[index] = behind.get(index, frozenset()) | {queue}
    feeding = {producer for own in producers for producer in own}
    others = [index for index in positions if index not in behind]
    sets_the_pace = any(route.steps[index].cost.busy_ns for index in others) and not feeding.issuperset(
        others
    )
    return behind if fps or sets_the_pace else {}


def find_flows(route: RouteGraph) -> list[Flow]:
    """A join waits for all of its inputs, so connected sources go at the pace of the slowest."""
    if route.graph.run.fps:
        return [make_flow(route, range(len(route.steps)), route.graph.run.fps)]
    joined: nx.Graph[int] = nx.Graph()
    joined.add_nodes_from(range(len(route.steps)))
    joined.add_edges_from(
        (index, p) for index, producers in enumerate(producers_of(route)) for p in producers
    )
    by_rate: dict[float | None, list[int]] = {}
    for component in nx.connected_components(joined):
        rates = filter(None, (route.steps[index].frame_rate for index in component))
        by_rate.setdefault(min(rates, default=None), []).extend(component)
    return [make_flow(route, sorted(steps), fps) for fps, steps in by_rate.items()]
