"""A route with every time at the fast or the slow end of its range. Placements and the order of steps stay."""

from dataclasses import replace
from typing import TYPE_CHECKING

from neatviz.platforms.certainty import figure_ground
from neatviz.platforms.spec import Platform
from neatviz.route.loads import sum_loads

if TYPE_CHECKING:
    from neatviz.route.route_graph import RouteGraph, Step

FAST, SLOW = 0, 1  # positions in a Spread


def stretched(route: "RouteGraph", end: int) -> "RouteGraph":
    platform = route.platform
    bandwidths = {name: _factor(platform, f"memories.{name}.gb_per_s", end) for name in platform.memories}
    steps: dict[str, Step] = {}
    lane_free_ns: dict[tuple[str, int], int] = {}
    for step in route.steps:
        earlier = (*(route.buffer[name].producer for name in step.inputs), *step.after)
        start_ns = max((steps[name].end_ns for name in earlier if name in steps), default=0)
        busy_ns = round(step.cost.busy_ns * step.certainty.busy[end])
        if busy_ns and platform.lanes(step.resource):
            start_ns = max(start_ns, lane_free_ns.get(lane := (step.resource, step.lane), 0))
            lane_free_ns[lane] = start_ns + busy_ns
        cost = replace(
            step.cost, busy_ns=busy_ns, wait_ns=round(step.cost.wait_ns * step.certainty.wait[end])
        )
        if batch := cost.batch:
            alone_ns, full_ns = (
                round(ns * step.certainty.busy[end]) for ns in (batch.alone_ns, batch.full_ns)
            )
            cost = replace(cost, batch=replace(batch, alone_ns=alone_ns, full_ns=full_ns))
        traffic_ns = {name: round(ns * bandwidths[name]) for name, ns in step.traffic_ns.items()}
        steps[step.id] = replace(step, start_ns=start_ns, cost=cost, traffic_ns=traffic_ns)
    loads_ns = {name: float(ns) for name, ns in sum_loads(steps.values(), platform).periods.items()}
    return replace(
        route, platform=_stretched_platform(platform, end), steps=tuple(steps.values()), loads_ns=loads_ns
    )


def _factor(platform: Platform, path: str, end: int) -> float:
    """The user's own bandwidths and background times are taken as they are."""
    return 1 if platform.basis_of(path) == "given" else figure_ground(platform, path).spread[end]


def _stretched_platform(platform: Platform, end: int) -> Platform:
    """Its streams' background work is no step's own, so it is stretched here."""
    per_stream = {}
    for kind, cost in platform.per_stream.items():
        path = f"per_stream.{kind}.background_ms"
        times = {
            name: ms * _factor(platform, f"{path}.{name}", end) for name, ms in cost.background_ms.items()
        }
        per_stream[kind] = cost.model_copy(update={"background_ms": times})
    return platform.model_copy(update={"per_stream": per_stream})
