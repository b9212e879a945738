"""Whether so many streams meet the requirements, and the most that do. This is the verdict, before it is worded.

Arithmetic rules a count of streams out where it can, and a trial decides the rest.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Literal

from neatviz.base.limits import MAX_STREAMS
from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.graph.graph import RunSettings
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.batches import unfilled_ns
from neatviz.simulator.demand import stream_demand
from neatviz.simulator.flows import find_flows
from neatviz.simulator.outputs import passed_fps
from neatviz.simulator.trials import SLACK, Trial, try_streams

Status = Literal["fits", "marginal", "does_not_fit", "unknown"]
MARGINAL_SHARE = 0.9
_GUESSES = 5  # at the most streams within a latency limit, before halving takes over
_BEYOND_REASON = 2**21  # streams
_RATE_SLACK = 0.005  # a branch's rate is measured on a run of limited length


@dataclass(frozen=True)
class Limit:
    """Something that can run out.

    | kind      | name                             | what runs out                                     |
    | time      | a processor, a link or a memory  | its time, or the memory's bandwidth               |
    | step      | a step                           | its time, as it takes one frame at a time         |
    | footprint | a memory                         | room for the weights and one frame of each camera |
    | room      | a memory                         | room for the frames in flight                     |
    | stalls    |                                  | nothing is full, but steps wait for each other    |
    | min_fps   | a queue's step                   | the rate that its branch must keep                |
    | latency   |                                  | the latency limit                                 |
    """

    kind: Literal["time", "step", "footprint", "room", "stalls", "min_fps", "latency"]
    name: str = ""
    share: float | None = None  # of it that is needed, where arithmetic gives that


class Capacity:
    """A route under the requirements of some run settings. It remembers its trials."""

    def __init__(self, route: RouteGraph, settings: RunSettings) -> None:
        self.route, self.settings = route, settings
        self.flows = find_flows(route)
        self.demand = stream_demand(route, self.flows)
        self.has_rate = any(flow.fps for flow in self.flows)
        self.is_asked = self.has_rate or settings.max_latency_ms is not None
        self._trials: dict[int, Trial | None] = {}

    @cached_property
    def extremes(self) -> tuple["Capacity", ...]:
        """With every time at the fast end of its range, and at the slow end."""
        return tuple(Capacity(route, self.settings) for route in self.route.extremes)

    def trial(self, streams: int) -> Trial | None:
        if streams not in self._trials:
            settings = self.settings.model_copy(update={"streams": streams})
            self._trials[streams] = try_streams(self.route, self.flows, settings)
        return self._trials[streams]

    def _shared_limits(self, streams: int) -> list[Limit]:
        """Those that each further stream loads more."""
        time_shares = dict(self.demand.time_shares)
        for flow in (flow for flow in self.flows if flow.fps):
            for position, time_ns in unfilled_ns(self.route, flow, streams):
                step = self.route.steps[position]
                if position not in flow.behind and (lanes := self.route.platform.lanes(step.resource)):
                    time_shares[step.resource] += time_ns * (flow.fps or 0) / step.every / lanes / NS_PER_S
        return [
            *(Limit("time", name, streams * share) for name, share in time_shares.items()),
            *(Limit("room", name, streams * share) for name, share in self.demand.room_shares.items()),
        ]

    @property
    def full_batch_share(self) -> float:
        """Of whatever is fullest, that each stream takes when there are enough to fill every batch."""
        return max([0, *self.demand.time_shares.values(), *self.demand.room_shares.values()])

    @property
    def least_latency_ms(self) -> float:
        """The plan's, less the other frames of its batches."""
        return self.route.latency_ms - sum(step.cost.batch_wait_ns for step in self.route.steps) / NS_PER_MS

    def _step_limits(self) -> list[Limit]:
        return [Limit("step", name, share) for name, share in self.demand.step_shares.items()]

    def fullest(self, streams: int) -> Limit:
        return _fullest(self._shared_limits(streams) + self._step_limits())

    def is_overloaded(self, streams: int) -> bool:
        """Whether the steps that must keep the rate cannot."""
        paced = [flow for flow in self.flows if flow.fps]
        if any(flow.behind for flow in paced):  # what `min_fps` asks for is no overload
            return any(flow.most_fps(streams) * (1 + SLACK) < (flow.fps or 0) for flow in paced)
        return (self.fullest(streams).share or 0) > 1 + SLACK

    def falls_behind(self, streams: int) -> bool:
        """Whether frames come faster than they go, so that the queues fill."""
        if not self.has_rate or self.is_overloaded(streams):
            return self.has_rate
        trial = self.trial(streams)
        return bool(trial and not trial.keeps_rate)

    def missed(self, streams: int) -> Limit | None:
        """What so many streams run out of, or None if they meet every requirement."""
        for name, footprint in self.demand.footprints.items():
            if footprint.needed_bytes(streams) > footprint.capacity_bytes:
                return Limit("footprint", name)
        for limits, allowed in (
            (self._step_limits(), 1),
            (self._shared_limits(streams), self._allowed_share),
        ):
            if ((fullest := _fullest(limits)).share or 0) > allowed * (1 + SLACK):
                return fullest
        if not self.is_asked:
            return None
        trial = self.trial(streams)
        if trial and not trial.keeps_rate:
            return Limit("room", trial.run.waited_for) if trial.run.waited_for else Limit("stalls")
        if trial and (starved := self._starved_queue(trial, streams)):
            return starved
        is_late = self.worst_latency_ms(streams) > (self.settings.max_latency_ms or math.inf)
        return Limit("latency") if is_late else None

    def _starved_queue(self, trial: Trial, streams: int) -> Limit | None:
        """The share of such a limit is what it needs over what it gets."""
        for flow in self.flows:
            for position in flow.behind:
                step = self.route.steps[position]
                if step.queueing and (least_fps := step.queueing.min_fps):
                    passed = passed_fps(trial.run.traces, position)
                    fps = float((flow.fps or math.inf) / step.every) if passed is None else passed / streams
                    if fps < least_fps * (1 - _RATE_SLACK):
                        return Limit("min_fps", step.id, least_fps / fps if fps else math.inf)
        return None

    @property
    def _allowed_share(self) -> float:
        return 1 - self.settings.headroom

    def worst_latency_ms(self, streams: int) -> float:
        if trial := self.trial(streams):
            return trial.worst_latency_ms
        # Too large to simulate. Frames that fall due together queue for the busiest resource.
        return self.route.latency_ms + (streams - 1) * self.busiest_ms

    @property
    def busiest_ms(self) -> float:
        """What one frame takes of the resource that it loads most."""
        return max(load for flow in self.flows for load in flow.loads_ns.values()) / NS_PER_MS

    @cached_property
    def miss(self) -> Limit | None:
        return self.missed(self.settings.streams)

    @cached_property
    def is_latency_unsure(self) -> bool:
        """Unpaced sources fill the queues, which can take longer than the longest trial."""
        if self.settings.max_latency_ms is None or all(flow.fps for flow in self.flows):
            return False
        trial = self.trial(self.settings.streams)
        return trial is None or not trial.settled

    @cached_property
    def status(self) -> Status | None:
        """None where nothing is asked. An untimed model can only add work, so it excuses no miss."""
        if self.miss:
            return "does_not_fit"
        if not self.is_asked:
            return None
        if self.route.untimed or self.is_latency_unsure:
            return "unknown"
        is_marginal = (self.fullest(self.settings.streams).share or 0) > MARGINAL_SHARE * (1 + SLACK)
        return "marginal" if is_marginal else "fits"

    @property
    def fits(self) -> bool | None:
        return None if self.status in (None, "unknown") else self.status != "does_not_fit"

    @property
    def room_for(self) -> int | None:
        """The most streams that meet every requirement. None if that is unknown, or if nothing runs out."""
        if self.status in (None, "unknown") or (self.route.untimed and self.most_streams):
            return None
        return self.most_streams

    @cached_property
    def most_streams(self) -> int | None:
        """As `room_for`, taking an untimed model at its planned time."""
        if self.least_latency_ms > (self.settings.max_latency_ms or math.inf):
            return 0
        bounds = [footprint.most_streams for footprint in self.demand.footprints.values()]
        if share := self.full_batch_share:
            bounds.append(math.floor(self._allowed_share * (1 + SLACK) / share))
        bound = min((each for each in bounds if each is not None), default=None)
        most, asked = self._largest(0, bound), self.settings.streams
        # Schedules have anomalies: rarely, a count fits though a smaller one does not. The asked one decides.
        if self.miss and (most is None or most >= asked):
            return self._largest(0, asked - 1)
        return self._largest(asked, bound) if not self.miss and most is not None and most < asked else most

    def _largest(self, low: int, bound: int | None) -> int | None:
        """The most streams that fit, given that `low` do and that more than `bound` do not."""
        limit_ms = self.settings.max_latency_ms
        if limit_ms is None and bound is None:
            return low if self.missed(low + 1) else None
        high = _BEYOND_REASON if bound is None else bound + 1
        if limit_ms is None:
            high = min(high - 1, MAX_STREAMS)
            if high <= low or not self.missed(high):  # as is usual
                return bound
        guess = low + 1
        for turn in count():
            if high - low <= 1:
                break
            is_guessing = limit_ms is not None and turn < _GUESSES
            streams = min(max(guess, low + 1), high - 1) if is_guessing else (low + high) // 2
            miss = self.missed(streams)
            low, high = (low, streams) if miss else (streams, high)
            tells_latency = limit_ms is not None and (miss is None or miss.kind == "latency")
            guess = self._streams_within_limit(streams) if tells_latency else streams - 1
        return None if bound is None and high == _BEYOND_REASON else low

    def _streams_within_limit(self, known: int) -> int:
        """A guess from the worst latency of `known` streams: each further stream adds about the same wait."""
        worst_ms = self.worst_latency_ms(known)
        each_ms = (worst_ms - self.least_latency_ms) / (known - 1) if known > 1 else self.busiest_ms
        spare_ms = (self.settings.max_latency_ms or 0) - worst_ms
        return known + math.floor(min(spare_ms / each_ms, _BEYOND_REASON)) if each_ms > 0 else 2 * known


def _fullest(limits: list[Limit]) -> Limit:
    return max(limits, key=lambda limit: limit.share or 0, default=Limit("stalls"))
