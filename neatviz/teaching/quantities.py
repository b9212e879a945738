"""The quantities that a lesson may quote. A name is only ever looked up in these two tables."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import NS_PER_MS, format_bytes, format_number
from neatviz.platforms.gpu import GpuLaunch
from neatviz.render.charts.data import covered_ns
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.simulator.timeline import Timeline, simulate


def without_exponent(number: str) -> str:
    return f"{Decimal(number):f}" if "e" in number else number


def format_time(milliseconds: float) -> str:
    """Always in milliseconds, so that any two times in a lesson compare at a glance."""
    return f"{without_exponent(format_number(milliseconds))} ms"


def format_share(share: float) -> str:
    return f"{format_number(100 * share)}%"


_FORMATS: dict[str, Callable[[float], str]] = {
    "": format_number,
    "ms": format_time,
    "bytes": format_bytes,
    "fps": lambda fps: f"{format_number(fps)} frames a second",
    "mJ": lambda energy: f"{format_number(energy)} mJ",
    "share": format_share,
}


class UnavailableError(Exception):
    """The quantity has no value at this position of the controls, as when a launch cannot start."""


@dataclass(frozen=True)
class Quantity:
    value: float | str
    unit: str = ""

    def __str__(self) -> str:
        return self.value if isinstance(self.value, str) else _FORMATS[self.unit](self.value)


@dataclass(frozen=True)
class RouteQuantity:
    title: str
    unit: str
    measure: Callable[[RouteGraph], float | None]

    def of(self, route: RouteGraph) -> Quantity:
        if (value := self.measure(route)) is None:
            raise UnavailableError
        return Quantity(value, self.unit)


def step_spans(steps: Iterable[Step]) -> list[tuple[int, int]]:
    return [(step.start_ns, step.start_ns + step.cost.total_ns) for step in steps]


def _copy_ms(route: RouteGraph) -> float:
    return covered_ns(step_spans(step for step in route.steps if step.is_transfer)) / NS_PER_MS


def _work_ms(route: RouteGraph) -> float:
    return sum(step.cost.total_ns for step in route.steps if not step.is_transfer) / NS_PER_MS


@dataclass(frozen=True, eq=False)
class _Same:
    """A route cannot be hashed, but a lesson's are remembered, so it can be known by its identity."""

    route: RouteGraph

    def __hash__(self) -> int:
        return id(self.route)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Same) and other.route is self.route


@lru_cache(maxsize=32)
def _simulated(held: _Same) -> Timeline:
    return simulate(held.route)


def simulated(route: RouteGraph) -> Timeline:
    """The run that its graph's `run` asks for. One sentence may quote it several times."""
    return _simulated(_Same(route))


def _dropped_share(route: RouteGraph) -> float:
    run = simulated(route)
    return run.dropped / run.frames_in


ROUTE_QUANTITIES = {
    "latency": RouteQuantity("Modelled time for one frame", "ms", lambda route: route.latency_ms),
    "throughput": RouteQuantity("Modelled throughput", "fps", lambda route: route.throughput_fps),
    "copied": RouteQuantity("Data copied for one frame", "bytes", lambda route: route.transfer_bytes),
    "copies": RouteQuantity(
        "Copies for one frame", "", lambda route: sum(s.is_transfer for s in route.steps)
    ),
    "copy_time": RouteQuantity("Modelled time spent copying", "ms", _copy_ms),
    "work_time": RouteQuantity("Modelled time spent computing", "ms", _work_ms),
    "setup": RouteQuantity("Modelled set-up before the first frame", "ms", lambda route: route.setup_ms),
    "energy": RouteQuantity("Roughly estimated energy for one frame", "mJ", lambda route: route.energy_mj),
    "bound": RouteQuantity(
        "Least time that the search proved",
        "ms",
        lambda route: route.bound if route.strategy == "latency" else None,
    ),
    "delivered": RouteQuantity(
        "Simulated rate of results", "fps", lambda route: simulated(route).throughput_fps
    ),
    "dropped": RouteQuantity("Share of frames dropped in a simulated run", "share", _dropped_share),
    "age": RouteQuantity(
        "Age of the oldest result in a simulated run",
        "ms",
        lambda route: simulated(route).latency_ms.get("max"),
    ),
}


def _launch(step: Step) -> GpuLaunch:
    if step.cost.gpu is None:
        raise UnavailableError
    return step.cost.gpu


def _size(route: RouteGraph, buffers: tuple[str, ...]) -> Quantity:
    return Quantity(sum(route.buffer[name].size_bytes for name in buffers), "bytes")


def traffic_bytes(step: Step) -> int:
    """All that one run of a step reads from memory and writes to it, as often as it does so."""
    if step.demand is None:
        return step.copied_bytes
    return step.demand.moved_bytes + sum(work.inner_bytes + work.weight_bytes for work in step.demand.works)


def _share_of_frame(route: RouteGraph, step: Step) -> Quantity:
    if not route.latency_ms:
        raise UnavailableError
    return Quantity(step.cost.total_ns / NS_PER_MS / route.latency_ms, "share")


STEP_QUANTITIES: dict[str, Callable[[RouteGraph, Step], Quantity]] = {
    "time": lambda route, step: Quantity(step.cost.total_ns / NS_PER_MS, "ms"),
    "share": _share_of_frame,
    "traffic": lambda route, step: Quantity(traffic_bytes(step), "bytes"),
    "processor": lambda route, step: Quantity(step.resource),
    "policy": lambda route, step: Quantity(step.segment_policy),
    "reads": lambda route, step: _size(route, step.inputs),
    "writes": lambda route, step: _size(route, step.outputs),
    "blocks": lambda route, step: Quantity(_launch(step).blocks),
    "waves": lambda route, step: Quantity(_launch(step).waves),
    "occupancy": lambda route, step: Quantity(_launch(step).occupancy.share, "share"),
    "coalescing": lambda route, step: Quantity(_launch(step).coalescing.efficiency, "share"),
    "transactions": lambda route, step: Quantity(_launch(step).coalescing.transactions),
}


def step_of(route: RouteGraph, name: str) -> Step:
    """The step with this id, or the one that a stage of this name was fused into."""
    if step := route.step.get(name) or next((step for step in route.steps if name in step.stages), None):
        return step
    raise InputError(
        f"There is no stage or step '{name}'.", suggest(name, [*route.graph.stages, *route.step])
    )
