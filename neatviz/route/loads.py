"""How long an average frame keeps each processor, link and memory busy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from neatviz.graph.rate import Every
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.spec import Platform


class Timed(Protocol):
    """A step, or a slot in a schedule."""

    @property
    def resource(self) -> str: ...
    @property
    def cost(self) -> Cost: ...
    @property
    def every(self) -> Every: ...
    @property
    def traffic_ns(self) -> Mapping[str, int]: ...


@dataclass(frozen=True)
class Loads:
    """Nanoseconds a frame, by resource."""

    per_lane: dict[str, Fraction]  # all of its steps, spread over its lanes; for a memory, its traffic
    longest_step: dict[str, Fraction]  # a step takes one frame of a stream at a time, whatever the lanes

    @property
    def periods(self) -> dict[str, Fraction]:
        """The least time between one stream's frames that each resource allows."""
        return {name: max(load, self.longest_step.get(name, load)) for name, load in self.per_lane.items()}


def sum_loads(steps: Iterable[Timed], platform: Platform) -> Loads:
    # Fractions are slow, so steps that are divided alike are summed first, in whole numbers.
    totals_ns: dict[tuple[str, Every, int | None], int] = {}  # by resource, `every` and lanes
    longest_ns: dict[tuple[str, Every], int] = {}
    for step in steps:
        resource, every, busy_ns = step.resource, step.every, step.cost.busy_ns
        key = (resource, every, platform.lanes(resource))
        totals_ns[key] = totals_ns.get(key, 0) + busy_ns
        longest_ns[resource, every] = max(longest_ns.get((resource, every), 0), busy_ns)
        for memory, time in step.traffic_ns.items():
            totals_ns[memory, every, 1] = totals_ns.get((memory, every, 1), 0) + time
    loads = Loads({}, {})
    for (name, every, lanes), time in totals_ns.items():
        share = Fraction(time, every * lanes) if lanes else Fraction()
        loads.per_lane[name] = loads.per_lane.get(name, 0) + share
    for (name, every), time in longest_ns.items():
        loads.longest_step[name] = max(loads.longest_step.get(name, Fraction()), Fraction(time, every))
    return loads
