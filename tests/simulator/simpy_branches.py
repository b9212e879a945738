"""Queues, gates and varying counts written again in SimPy, with real lists of frames that are really discarded.

It reads the graph's own stages, and nothing of the plan. Each stage has a time on one processor of one lane, no two
stages of a branch share a processor, and the one camera takes no time.
"""

import math
from fractions import Fraction

import simpy

from tests.simulator.simpy_model import Later


class Turns:
    """Gives each free place to the lowest key, once all that ask at this instant have asked."""

    def __init__(self, env, places, rank):
        self.env, self.free, self.rank, self.asking = env, places, rank, []

    def ask(self, key):
        self.asking.append((key, granted := self.env.event()))
        self.give_back(0)
        return granted

    def give_back(self, places=1):
        self.free += places
        Later(self.env, self.rank).callbacks.append(self._serve)

    def _serve(self, _):
        if self.free and self.asking:
            self.asking.remove(first := min(self.asking, key=lambda entry: entry[0]))
            first[1].succeed()
            self.give_back(-1)


class Stream:
    def __init__(self, env, stages, run, number, shared, counts):
        self.env, self.stages, self.run, self.number, self.shared = env, stages, run, number, shared
        self.counts, self.changed, self.finishes = counts, env.event(), {}
        self.inboxes = {
            name: {source: [] for source in stage.get("inputs", ())} for name, stage in stages.items()
        }
        self.busy, self.seen = set(), dict.fromkeys(stages, 0)
        self.above = {}
        for name, stage in stages.items():
            self.above[name] = {name}.union(*(self.above[source] for source in stage.get("inputs", ())))
        self.working = {name: set() for name in stages}  # the frames that each stage holds
        self.in_flight = {name: [] for name, stage in stages.items() if stage["op"] == "queue"}
        for name, stage in stages.items():
            env.process({"camera": self.camera, "queue": self.queue}.get(stage["op"], self.stage)(name))

    def due(self, frame):
        return round(frame * 1e9 / self.run.fps)

    def until(self, holds):
        while not holds():
            yield self.changed

    def notify(self):
        for queue, frames in self.in_flight.items():
            while frames and not self.is_in_branch(queue, frames[0]):
                frames.pop(0)
                self.shared[queue].give_back()
        changed, self.changed = self.changed, self.env.event()
        changed.succeed()

    def is_in_branch(self, queue, frame):
        branch = {name for name in self.stages if queue in self.above[name] and name != queue}
        waiting = (
            box
            for name in branch
            for source, box in self.inboxes[name].items()
            if queue in self.above[source]
        )
        return any(frame in frames for frames in (*waiting, *(self.working[name] for name in branch)))

    def dropping(self, name):
        return {each for each in self.above[name] if self.stages[each].get("policy") == "latest"}

    def readers(self, name):
        return [reader for reader, boxes in self.inboxes.items() if name in boxes]

    def has_room(self, name):
        blocking = (reader for reader in self.readers(name) if self.dropping(reader) == self.dropping(name))
        return all(len(self.inboxes[reader][name]) < self.depth(reader) for reader in blocking)

    def depth(self, name):
        stage = self.stages[name]
        return stage.get("depth") or (1 if stage.get("policy") == "latest" else self.run.queue_depth)

    def hand_on(self, name, frame):
        self.finishes[name, frame] = self.env.now
        share, count = Fraction(str(self.stages[name].get("pass_fraction", 1))), self.seen[name]
        self.seen[name] += 1
        is_open = math.ceil((count + 1) * share) > math.ceil(count * share)
        for reader in self.readers(name) if is_open else ():
            box = self.inboxes[reader][name]
            box.append(frame)
            if self.stages[reader].get("policy") == "latest":
                del box[: -self.depth(reader)]
        self.working[name].discard(frame)
        self.notify()

    def camera(self, name):
        for frame in range(self.run.frames):
            yield self.env.timeout(max(0, self.due(frame) - self.env.now))
            yield from self.until(lambda: self.has_room(name))
            self.hand_on(name, frame)

    def queue(self, name):
        stage, (box,) = self.stages[name], self.inboxes[name].values()
        is_latest = stage.get("policy") == "latest"
        limit = stage.get("in_flight") or (4 if is_latest else math.inf)
        leaders = [each for each in self.readers(name) if is_latest and len(self.inboxes[each]) == 1]

        def may_pass():
            are_idle = not any(each in self.busy or self.inboxes[each][name] for each in leaders)
            return box and are_idle and self.has_room(name) and len(self.in_flight[name]) < limit

        while True:
            yield from self.until(may_pass)
            yield self.shared[name].ask((self.env.now, self.number))
            self.in_flight[name].append(frame := box.pop(0))
            self.hand_on(name, frame)

    def stage(self, name):
        boxes = self.inboxes[name].values()
        while True:
            yield from self.until(lambda: set.intersection(*map(set, boxes)) and self.has_room(name))
            frame = min(set.intersection(*map(set, boxes)))
            items = (
                self.counts[frame]
                if any(self.stages[each]["op"] == "crop" for each in self.above[name])
                else 1
            )
            processor, time_ms = next(iter(self.stages[name].get("time_ms", {"": 0}).items()))
            if self.stages[name]["op"] == "crop":  # its time is for the mean count
                time_ms /= self.stages[name]["count"]
            self.busy.add(name)
            if time_ms * items:
                yield self.shared[processor].ask((frame, self.number, self.shared["order"].index(name)))
            for box in boxes:
                box[:] = [later for later in box if later > frame]
            self.working[name].add(frame)
            self.notify()
            if time_ms * items:
                yield self.env.timeout(round(time_ms * items * 1e6))
                self.shared[processor].give_back()
            self.busy.discard(name)
            self.hand_on(name, frame)


def output_times(stages, run, order, counts_of):
    """When each (output, stream, frame) arrived, in nanoseconds. `order` breaks ties between stages."""
    env = simpy.Environment()
    # At one instant, queues pass frames first. Then later stages start, which makes room for those before them.
    timed = [processor for name in order for processor in stages.get(name, {}).get("time_ms", ())]
    shared = {processor: Turns(env, 1, 3 + timed[::-1].index(processor)) for processor in timed}
    shared |= {name: Turns(env, stage.get("in_flight_total", math.inf), 2) for name, stage in stages.items()}
    shared["order"] = order
    streams = [Stream(env, stages, run, number, shared, counts_of(number)) for number in range(run.streams)]
    env.run()
    return {
        (name, stream.number, frame): time
        for stream in streams
        for (name, frame), time in stream.finishes.items()
        if stages[name]["op"] == "output"
    }
