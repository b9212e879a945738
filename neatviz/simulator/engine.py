"""The event loop. A unit is one step of one stream, and it starts its next frame when

1. that frame's inputs have arrived, and the step before it on its processor or link has started that frame;
2. it is not busy, and each reader's queue has room. A result that is still on its way takes no place, and
   nor does a frame that the reader skips;
3. a lane is free. The oldest frame gets it first. Where lanes outnumber streams, a step that ends with its next
   frame ready gets a head start of some frames, since the other lanes cannot make up the time that it would lose;
4. there is memory for its outputs.

Frames keep their order within a stream, so counters stand in for queues: a reader has
`done[producer] - started[reader]` frames waiting. Only a source has a real queue, where frames may be dropped.
A frame enters once each of its memories' bandwidth has served the frames before it, which limits throughput and
never stretches a frame that is alone.

A queue stage passes a frame on only within its limits on frames in flight. One that keeps the latest never holds
up its producer, and passes a frame only when its reader is idle, so that the frame is as new as it can be.
A model with a batch first gathers its frames, as batches.py says.
"""

import math
from collections import Counter
from collections.abc import Mapping
from functools import cache, partial
from heapq import heappop, heappush

from neatviz.base.units import NS_PER_S
from neatviz.graph.graph import RunSettings
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.allocator import Allocator, spill_traffic_ns
from neatviz.simulator.batches import BatchCall, Gathering
from neatviz.simulator.branches import Valve
from neatviz.simulator.units import Request, Resource, Stream, Unit

# Events at one instant run in this order. Frames fall due last, so that they find the room made just then.
_FINISHED, _FREED, _DELIVERED, _ADMITTED, _OVERDUE, _DUE = range(6)
_HEAD_START = 8  # in frames


class Engine:
    def __init__(
        self, route: RouteGraph, settings: RunSettings, allocator: Allocator, unpaced_until_ns: float
    ) -> None:
        self.depth, self.overflow = settings.queue_depth, settings.overflow
        self.allocator, self.unpaced_until_ns = allocator, unpaced_until_ns
        self.spill_traffic_ns = cache(partial(spill_traffic_ns, route))
        self.now = 0
        self.frames_entered = 0
        self.events: list[tuple[int, int, int, Unit]] = []
        self.to_check: list[Unit] = []
        self.to_serve: list[Resource] = []
        self.to_admit: list[Resource] = []  # those of queue stages
        self.bandwidth_free_ns: Counter[str] = Counter()
        # For each step, a heap by seniority. Its streams need the same room, so only the first is worth a try.
        self.short_of_memory: dict[int, list[tuple[float, Request]]] = {}

    def run(self, streams: list[Stream]) -> None:
        events, to_check, to_serve = self.events, self.to_check, self.to_serve
        for stream in streams:
            first = stream.sources[0]
            heappush(events, (0, _DUE if stream.flow.fps else _ADMITTED, first.rank, first))
        queues = [unit for stream in streams for unit in stream.units if unit.valve]
        while events or self._overdraw(queues):
            now, kind, _, unit = heappop(events)
            self.now = now
            if kind <= _FREED:
                unit.engaged, unit.freed_ns = False, now
                unit.resource.free_lanes += 1
                to_serve.append(unit.resource)
                to_check.append(unit)
                to_check += unit.wakes_when_free
            if kind in (_FINISHED, _DELIVERED):
                self._deliver(unit)
            elif kind == _ADMITTED:
                to_check += unit.stream.sources
            elif kind == _OVERDUE and unit.gathering and unit.gathering.deadline_ns == now:
                self._call(unit.gathering)
            elif kind == _DUE:
                self._offer(unit.stream)
            if not events or events[0][0] != now or (events[0][1] == _DUE) != (kind == _DUE):
                self._settle()

    def _settle(self) -> None:
        """Start all that can start now. Lanes go last and one at a time, so that the oldest frame gets each."""
        to_check, to_admit, to_serve = self.to_check, self.to_admit, self.to_serve
        while to_check or to_admit or to_serve:
            if not to_check:
                pending = to_admit or to_serve  # a frame that a queue passes now may be the oldest
                resource = pending[-1]
                if resource.waiting and resource.free_lanes > 0:
                    self._grant_lane(heappop(resource.waiting))
                else:
                    pending.pop()
                continue
            unit = to_check.pop()
            if unit.valve:
                self._check_queue(unit, unit.valve)
            elif unit.engaged or (unit.awaits and unit.awaits[0].done <= unit.started):
                continue  # as most checks end, and a call would double their cost
            elif _is_ready(unit):
                self._queue_for_lane(unit, unit.started)

    def _check_queue(self, queue: Unit, valve: Valve) -> None:
        for frame in range(valve.arrived, min(earlier.done for earlier in queue.awaits)):
            valve.arrived += 1
            if not queue.runs(frame):
                self._keep_out(queue, valve, frame)
                continue
            valve.waiting.append(frame)
            if valve.drops and len(valve.waiting) > queue.depth:
                valve.dropped.append(valve.waiting.popleft())
                self._keep_out(queue, valve, valve.dropped[-1])
        while queue.started < (valve.waiting[0] if valve.waiting else valve.arrived):
            self._start(queue, runs=False)
        if not valve.waiting or valve.is_asking or len(valve.in_flight) >= (valve.rule.in_flight or math.inf):
            return
        if _has_room(queue) and all(
            each.started == queue.started and not each.engaged for each in valve.leaders
        ):
            valve.is_asking = True
            heappush(queue.resource.waiting, (self.now, 0, queue.rank, queue))  # streams take turns
            self.to_admit.append(queue.resource)

    def _keep_out(self, queue: Unit, valve: Valve, frame: int) -> None:
        valve.kept_out.add(frame)
        if valve.drops and self.allocator.pools:
            self.allocator.leave(queue.stream.memory[frame], valve.branch)
            self._retry_allocations()

    def _admit(self, queue: Unit, valve: Valve) -> None:
        queue.resource.free_lanes -= 1
        valve.is_asking = False
        valve.in_flight.append(valve.waiting.popleft())
        self._use_bandwidth(valve.traffic_ns)
        self._start(queue, runs=True)

    def _land(self, queue: Unit) -> None:
        """Frames that the whole branch has finished are no longer in flight."""
        valve = queue.valve
        while valve and valve.in_flight and all(end.done > valve.in_flight[0] for end in valve.ends):
            valve.in_flight.popleft()
            queue.resource.free_lanes += 1
            self.to_admit.append(queue.resource)
            self.to_check.append(queue)

    def _overdraw(self, queues: list[Unit]) -> bool:
        """The frames in flight may wait for memory that is kept for an older frame, which waits for its turn."""
        while not self.events and (
            asking := [each for each in queues if each.valve and each.valve.is_asking]
        ):
            oldest = min(asking, key=lambda queue: queue.seniority)
            request = next(each for each in oldest.resource.waiting if each[3] is oldest)
            oldest.resource.waiting[:] = sorted(
                each for each in oldest.resource.waiting if each is not request
            )
            self._grant_lane(request)
            self._settle()
        return bool(self.events)

    def _queue_for_lane(self, unit: Unit, frame: int) -> None:
        stream = unit.stream
        if frame < len(stream.due_ns):
            due = stream.due_ns[frame]
        elif self._may_enter(stream):
            due = stream.queue[0][1] if stream.queue else self.now
        else:
            return
        runs = unit.runs(frame)
        if unit.busy_times_ns:
            unit.busy_ns = unit.busy_times_ns[frame]
            unit.total_ns = unit.busy_ns and unit.busy_ns + unit.wait_ns
        if runs and (unit.busy_ns or unit.allocates):
            unit.engaged = True
            if unit.may_keep_lane and unit.freed_ns == self.now:
                frame = max(0, frame - _HEAD_START)
                due = stream.due_ns[frame]
            if unit.gathering and unit.busy_ns:
                self._gather(unit.gathering, (due, frame, unit.rank, unit))
            else:
                heappush(unit.resource.waiting, (due, frame, unit.rank, unit))
                self.to_serve.append(unit.resource)
        else:
            self._start(unit, runs)

    def _gather(self, gathering: Gathering, request: Request) -> None:
        gathering.waiting.append(request)
        if len(gathering.waiting) == gathering.wanted:
            self._call(gathering)
        elif len(gathering.waiting) == 1:
            gathering.deadline_ns = self.now + gathering.patience_ns
            heappush(self.events, (gathering.deadline_ns, _OVERDUE, request[2], request[3]))

    def _call(self, gathering: Gathering) -> None:
        """Its frames all take the oldest one's turn, so that they run back to back."""
        requests, gathering.waiting = gathering.waiting, []
        if not requests:
            return
        call, (due, frame, *_) = BatchCall(len(requests)), min(requests)
        scale = gathering.batch.share_ns(len(requests)) / gathering.batch.share_ns(gathering.batch.size)
        for *_, unit in requests:
            usual_ns = unit.busy_ns if unit.busy_times_ns else gathering.batch.share_ns(gathering.batch.size)
            unit.call, unit.busy_ns = call, max(1, round(usual_ns * scale))
            heappush(unit.resource.waiting, (due, frame, unit.rank, unit))
        self.to_serve.append(requests[0][3].resource)

    def _grant_lane(self, request: Request) -> None:
        unit = request[3]
        if unit.valve:
            self._admit(unit, unit.valve)
        elif unit.allocates and not self._allocate(unit):
            heappush(self.short_of_memory.setdefault(unit.position, []), (unit.seniority, request))
        elif unit.busy_ns:
            unit.resource.free_lanes -= 1
            self._start(unit, runs=True)
        else:
            unit.engaged = False
            self._start(unit, runs=True)

    def _allocate(self, unit: Unit) -> bool:
        stream = unit.stream
        if unit.started == len(stream.memory):
            stream.memory.append(self.allocator.new_frame(stream.flow, unit.started))
        memory = stream.memory[unit.started]
        if not self.allocator.allocate(memory, unit.position):
            return False
        for allocation in self.allocator.writes[unit.position] if memory.spilled else ():
            if target := memory.spilled.get(allocation):
                self._use_bandwidth(self.spill_traffic_ns(allocation, target))
        return True

    def _retry_allocations(self) -> None:
        for waiting in self.short_of_memory.values():
            if waiting:
                request = heappop(waiting)[1]
                heappush(request[3].resource.waiting, request)
                self.to_serve.append(request[3].resource)

    def _start(self, unit: Unit, runs: bool) -> None:
        now = self.now
        if unit.is_source:
            self._take_frame(unit)
        if unit.allocates:
            self.allocator.started(unit.stream.memory[unit.started], unit.position)
            self._retry_allocations()
        if unit.call and unit.gathering:
            unit.call.frames_left -= 1
            unit.total_ns = unit.busy_ns * (1 + unit.call.frames_left) + unit.gathering.dispatch_ns
            unit.call = None
        if unit.gathering or unit.busy_times_ns:
            unit.runs_ns.append((unit.busy_ns, unit.total_ns))
        unit.started += 1
        unit.awaits_met = 0
        unit.starts_ns.append(now)
        self.to_check += unit.wakes_on_start
        # A skipped frame must not overtake the result before it.
        result_ns = now + unit.total_ns if runs else now
        if result_ns < unit.last_result_ns:
            result_ns = unit.last_result_ns
        unit.last_result_ns = result_ns
        if unit.engaged and now + unit.busy_ns == result_ns:
            heappush(self.events, (result_ns, _FINISHED, unit.rank, unit))
            return
        if unit.engaged:
            heappush(self.events, (now + unit.busy_ns, _FREED, unit.rank, unit))
        else:
            self.to_check.append(unit)
        if result_ns > now:
            heappush(self.events, (result_ns, _DELIVERED, unit.rank, unit))
        else:
            self._deliver(unit)

    def _deliver(self, unit: Unit) -> None:
        if unit.uses_memory and (unit.position in unit.stream.flow.behind or unit.runs(unit.done)):
            self.allocator.finished(unit.stream.memory[unit.done], unit.position)
            self._retry_allocations()
        unit.done += 1
        unit.readers_met = 0
        for queue in unit.closes:
            self._land(queue)
        self.to_check += unit.wakes_on_result

    def _may_enter(self, stream: Stream) -> bool:
        is_in_time = self.now <= self.unpaced_until_ns or not stream.offered
        unpaced_has_more = stream.offered < stream.frames and is_in_time
        if stream.sources_behind or not (stream.queue if stream.flow.fps else unpaced_has_more):
            return False
        if stream.admitted_at is None:
            stream.admitted_at = self._use_bandwidth(stream.traffic_ns)
            if stream.admitted_at > self.now:
                first = stream.sources[0]
                heappush(self.events, (stream.admitted_at, _ADMITTED, first.rank, first))
        return stream.admitted_at <= self.now

    def _use_bandwidth(self, traffic_ns: Mapping[str, int]) -> int:
        """Queue traffic at each memory. Gives the time by which all of them have served what came before."""
        served_ns = self.now
        for memory, time in traffic_ns.items():
            if time:
                begin = max(self.now, self.bandwidth_free_ns[memory])
                self.bandwidth_free_ns[memory], served_ns = begin + time, max(served_ns, begin)
        return served_ns

    def _take_frame(self, source: Unit) -> None:
        stream = source.stream
        is_first = source.started == len(stream.due_ns)
        if is_first:
            number, due = stream.queue.popleft() if stream.flow.fps else (stream.offered, self.now)
            stream.offered += not stream.flow.fps
            stream.entered.append(number)
            stream.due_ns.append(due)
            stream.sources_behind, stream.admitted_at = len(stream.sources), None
            if self.allocator.pools:
                self._enter_memory(stream, source.started)
        stream.sources_behind -= 1
        if len(stream.sources) > 1 and (is_first or not stream.sources_behind):
            self.to_check += stream.sources

    def _enter_memory(self, stream: Stream, frame: int) -> None:
        if frame == len(stream.memory):
            stream.memory.append(self.allocator.new_frame(stream.flow, frame))
        self.allocator.enter(stream.memory[frame])
        stream.seniority.append(self.frames_entered)
        self.frames_entered += 1
        for source in stream.sources if len(stream.sources) > 1 else ():  # one may be waiting with this frame
            if waiting := self.short_of_memory.get(source.position):
                waiting[:] = sorted((request[3].seniority, request) for _, request in waiting)

    def _offer(self, stream: Stream) -> None:
        stream.queue.append((stream.offered, self.now))
        if self.overflow != "block" and len(stream.queue) > self.depth:
            dropped = stream.queue.popleft() if self.overflow == "keep_latest" else stream.queue.pop()
            stream.drops.append((*dropped, self.now))
        stream.offered += 1
        if stream.offered < stream.frames and stream.flow.fps:
            due = round(stream.offered * NS_PER_S / stream.flow.fps)
            heappush(self.events, (due, _DUE, stream.sources[0].rank, stream.sources[0]))
        self.to_check += stream.sources


def _is_ready(unit: Unit) -> bool:
    """Whether its next frame has arrived, has its turn, and has somewhere to go."""
    frame, before = unit.started, unit.follows
    while unit.awaits_met < len(unit.awaits):
        if unit.awaits[unit.awaits_met].done <= frame:
            return False
        unit.awaits_met += 1
    if before and before.started <= frame and before.runs(frame):
        return False
    # A dropped frame takes no place, and must not keep a queue's reader from being idle.
    return _has_room(unit) or (unit.passage is not None and not unit.passage.passes(frame))


def _has_room(unit: Unit) -> bool:
    while unit.readers_met < len(unit.readers):
        reader = unit.readers[unit.readers_met]
        if unit.done - reader.started >= reader.depth and reader.runs_before(unit.done) >= reader.depth:
            return False
        unit.readers_met += 1
    return True
