"""A route as the simulator sees it: which steps share frames, at what rate, and who waits for whom."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import networkx as nx

from neatviz.base.units import NS_PER_S
from neatviz.route.loads import mean_busy_ns, sum_loads
from neatviz.route.route_graph import RouteGraph, Step


@dataclass(frozen=True)
class Flow:
    """Steps that handle the same frames. Unconnected branches with different rates are different flows."""

    steps: tuple[int, ...]  # positions in the route
    fps: float | None  # None sends as fast as frames are accepted
    loads_ns: Mapping[str, float] = field(compare=False)  # of one frame, on a lane of each resource
    longest_step: Step = field(compare=False)  # on average over all frames
    cycle: int = field(compare=False)  # the frames after which its pattern of skipped steps repeats

    @property
    def longest_step_ns(self) -> float:
        return float(mean_busy_ns(self.longest_step))

    def most_fps(self, streams: int) -> float:
        """What each stream could deliver if the flow had the platform to itself and nothing ever idled."""
        period_ns = max(self.longest_step_ns, streams * max(self.loads_ns.values()))
        return NS_PER_S / period_ns if period_ns else math.inf


def producers_of(route: RouteGraph) -> list[list[int]]:
    position = {step.id: index for index, step in enumerate(route.steps)}
    return [sorted({position[route.buffer[name].producer] for name in step.inputs}) for step in route.steps]


def make_flow(route: RouteGraph, positions: Sequence[int], fps: float | None) -> Flow:
    steps = [route.steps[index] for index in positions]
    return Flow(
        tuple(positions),
        fps,
        {name: float(load) for name, load in sum_loads(steps, route.platform).per_lane.items()},
        max(steps, key=mean_busy_ns),
        math.lcm(*(step.every.numerator for step in steps)),
    )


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
