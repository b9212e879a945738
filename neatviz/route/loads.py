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


def mean_busy_ns(step: Timed) -> Fraction:
    return Fraction(step.cost.busy_ns, step.every)


def sum_loads(steps: Iterable[Timed], platform: Platform) -> Loads:
    per_lane: dict[str, Fraction] = {}
    longest: dict[str, Fraction] = {}
    for step in steps:
        busy, lanes = mean_busy_ns(step), platform.lanes(step.resource)
        per_lane[step.resource] = per_lane.get(step.resource, Fraction()) + (busy / lanes if lanes else 0)
        longest[step.resource] = max(longest.get(step.resource, busy), busy)
        for memory, time in step.traffic_ns.items():
            per_lane[memory] = per_lane.get(memory, Fraction()) + Fraction(time, step.every)
    return Loads(per_lane, longest)
