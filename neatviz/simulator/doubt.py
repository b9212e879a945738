"""How far the verdict could be out: the range of the streams that fit, and the figure most worth measuring.

Trials are too slow to repeat at both ends of every time's range. So arithmetic gives the room at each end, scaled by
how it compares with the trials in the middle.
"""

import math
from dataclasses import dataclass

from neatviz.route.ranges import SLOW
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.simulator.capacity import Capacity
from neatviz.simulator.trials import SLACK


@dataclass(frozen=True)
class Figure:
    path: str  # as `--set` takes it
    words: str


def _load_room(capacity: Capacity) -> float:
    if max(capacity.demand.step_shares.values(), default=0) > 1 + SLACK:
        return 0
    share = capacity.full_batch_share
    return (1 - capacity.settings.headroom) * (1 + SLACK) / share if share else math.inf


def _latency_room(capacity: Capacity) -> float:
    if (limit_ms := capacity.settings.max_latency_ms) is None:
        return math.inf
    spare_ms = limit_ms - capacity.least_latency_ms
    busiest_ms = capacity.busiest_ms
    return 0 if spare_ms < 0 else 1 + spare_ms / busiest_ms if busiest_ms else math.inf


def room_range(capacity: Capacity) -> tuple[int, int] | None:
    """It holds `room_for`, and is None where that is."""
    if (room := capacity.room_for) is None:
        return None
    usual, fast, slow = (
        min(_load_room(each), _latency_room(each)) for each in (capacity, *capacity.extremes)
    )
    footprints = (footprint.most_streams for footprint in capacity.demand.footprints.values())
    most = min((each for each in footprints if each is not None), default=math.inf)
    if not math.isfinite(fast):
        return room, room
    scale = 1 if room == most or room <= usual < room + 1 or not usual else (room + 0.5) / usual
    return min(room, math.floor(scale * slow)), max(room, math.floor(min(most, scale * fast)))


def measure_first(capacity: Capacity) -> Figure | None:
    """Of what would run out first with every time at its slow end, the figure that is in most doubt."""
    route, slow = capacity.route, capacity.extremes[SLOW]
    if _latency_room(slow) < _load_room(slow):
        return _most_doubted(route, [step for step in route.steps if step.cost.total_ns])
    name = slow.route.bottleneck
    if capacity.has_rate and (limit := slow.fullest(capacity.settings.streams)).kind != "room":
        name = route.step[limit.name].resource if limit.kind == "step" else limit.name
    if name in route.platform.memories and name not in route.platform.processors:
        path = f"memories.{name}.gb_per_s"
        return (
            None
            if route.platform.basis_of(path) in ("given", "measured")
            else Figure(f"platform.{path}", f"{name}'s bandwidth")
        )
    return _most_doubted(route, [step for step in route.steps if step.resource == name])


def _is_measured(route: RouteGraph, step: Step) -> bool:
    term = step.certainty.weakest
    return term is not None and route.platform.basis_of(term.figure) == "measured"


def _most_doubted(route: RouteGraph, steps: list[Step]) -> Figure | None:
    def doubt_ns(step: Step) -> float:
        return float(step.cost.busy_ns * (step.certainty.busy.high - step.certainty.busy.low) / step.every)

    step = max((each for each in steps if not _is_measured(route, each)), key=doubt_ns, default=None)
    if step is None or not doubt_ns(step) or (term := step.certainty.weakest) is None:
        return None
    where = route.platform.label(step.resource)
    if step.role == "model":
        return Figure(f"stages.{step.owner}.time_ms", f"the time of '{step.owner}' on {where}")
    what = "bandwidth" if term.is_bytes else "rate" if term.rate else "overhead"
    work = f" for {term.label}" * (what == "rate")
    return Figure(f"platform.{term.figure}", f"the {what} of {where}{work}")
