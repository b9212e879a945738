"""A route as the simulator sees it: which steps share frames, at what rate, and who waits for whom."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import networkx as nx

from neatviz.ops.sources import Source

if TYPE_CHECKING:
    from neatviz.planner.route import RouteGraph


@dataclass(frozen=True)
class Flow:
    """Steps that handle the same frames. Unconnected branches with different rates are different flows."""

    steps: tuple[int, ...]  # positions in the route
    fps: float | None


def producers_of(route: "RouteGraph") -> list[list[int]]:
    position = {step.id: index for index, step in enumerate(route.steps)}
    return [sorted({position[route.buffer[name].producer] for name in step.inputs}) for step in route.steps]


def find_flows(route: "RouteGraph") -> list[Flow]:
    """A join waits for all of its inputs, so connected sources go at the pace of the slowest."""
    if route.graph.run.fps:
        return [Flow(tuple(range(len(route.steps))), route.graph.run.fps)]
    joined: nx.Graph[int] = nx.Graph()
    joined.add_nodes_from(range(len(route.steps)))
    joined.add_edges_from(
        (index, p) for index, producers in enumerate(producers_of(route)) for p in producers
    )
    by_rate: dict[float | None, list[int]] = {}
    for component in nx.connected_components(joined):
        ops = (operation.op for index in component for operation in route.steps[index].operations)
        rates = [op.frame_rate for op in ops if isinstance(op, Source) and op.frame_rate]
        by_rate.setdefault(min(rates, default=None), []).extend(component)
    return [Flow(tuple(sorted(steps)), fps) for fps, steps in by_rate.items()]


def memory_time_ns(route: "RouteGraph", flow: Flow) -> dict[str, float]:
    """How long an average frame keeps each memory's bandwidth busy."""
    times: dict[str, float] = {}
    for step in (route.steps[index] for index in flow.steps):
        for memory, time in step.traffic_ns.items():
            times[memory] = times.get(memory, 0) + time / step.every
    return times
