"""Queue stages in the event loop: which frames enter the branch behind one, and when.

A frame that a `latest` queue drops still passes the branch's steps in its turn, but none of them runs on it.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from neatviz.ops.base import Queueing

if TYPE_CHECKING:
    from neatviz.simulator.units import Unit


@dataclass(slots=True, eq=False)
class Valve:
    """One stream's side of a queue stage. Its unit's resource has a lane for each frame in flight of all streams."""

    rule: Queueing
    drops: bool
    branch: tuple[int, ...]  # the positions of its own step and of all that follow it
    leaders: list["Unit"] = field(default_factory=list)  # if it drops: must be idle for a frame to go
    ends: list["Unit"] = field(default_factory=list)  # a frame is in flight until all have finished it
    traffic_ns: Mapping[str, int] = field(default_factory=dict)  # if it drops: of a frame in its branch
    arrived: int = 0
    waiting: deque[int] = field(default_factory=deque)
    in_flight: deque[int] = field(default_factory=deque)
    kept_out: set[int] = field(default_factory=set)  # frames that it dropped, or that it never had
    dropped: list[int] = field(default_factory=list)
    is_asking: bool = False  # for a lane


@dataclass(slots=True, eq=False)
class Passage:
    """Counts one stream's frames that pass some `latest` queues, since `every` and gates behind them see no others."""

    valves: tuple[Valve, ...]
    _counts: list[int] = field(default_factory=lambda: [0])

    def passes(self, frame: int) -> bool:
        return not any(frame in valve.kept_out for valve in self.valves)

    def count_before(self, frame: int) -> int:
        """All of the queues must have decided on those frames."""
        counts = self._counts
        while len(counts) <= frame:
            counts.append(counts[-1] + self.passes(len(counts) - 1))
        return counts[frame]
