"""The timing rules written again in SimPy, with a process for each step and real queues.

It reads only the plan's JSON and the platform's lanes and capacities. It covers paced graphs whose steps all take
time, with any number of sources. Memory is handed out to whoever asks, so it must not be able to deadlock or spill.
"""

import math

import simpy
from simpy.events import Event

HEAD_START = 8


class Later(Event):
    """Fires at this instant, after everything of a lower rank."""

    def __init__(self, env, rank):
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, priority=rank)


class Memories:
    def __init__(self, route):
        self.free = {name: each.capacity_bytes or math.inf for name, each in route.platform.memories.items()}
        self.readers_left, self.lanes = {}, []

    def take(self, buffers):
        wanted = {
            b["memory"]: sum(o["size_bytes"] for o in buffers if o["memory"] == b["memory"]) for b in buffers
        }
        if any(size > self.free[name] for name, size in wanted.items()):
            return False
        for name, size in wanted.items():
            self.free[name] -= size
        return True

    def leave(self, buffer, frame):
        left = self.readers_left.get((buffer["id"], frame), buffer["users"]) - 1
        self.readers_left[buffer["id"], frame] = left
        if not left:
            self.free[buffer["memory"]] += buffer["size_bytes"]
            for lanes in self.lanes:
                lanes.serve_later()


class Lanes:
    """Gives each free lane to the oldest frame that has memory, once all that ask at this instant have asked."""

    def __init__(self, env, count, memories):
        self.env, self.count, self.free, self.asking, self.memories = env, count, count, [], memories
        memories.lanes.append(self)

    def ask(self, age, buffers):
        granted = self.env.event()
        self.asking.append((age, buffers, granted))
        self.serve_later()
        return granted

    def release(self):
        self.free += 1
        self.serve_later()

    def serve_later(self):
        if self.free and self.asking:
            Later(self.env, 2).callbacks.append(self._serve)

    def _serve(self, _):
        for entry in sorted(self.asking, key=lambda entry: entry[0]) if self.free else ():
            if self.memories.take(entry[1]):
                self.free -= 1
                self.asking.remove(entry)
                entry[2].succeed()
                self.serve_later()
                return


class Feed:
    """One stream's frames. All of its sources take each frame before any takes the next."""

    def __init__(self):
        self.queue, self.entered, self.sources = [], [], []

    def has_frame(self, source):
        is_level = all(other.started == source.started for other in self.sources)
        return source.started < len(self.entered) or (is_level and bool(self.queue))

    def frame(self, index):
        return self.entered[index] if index < len(self.entered) else self.queue[0]

    def offer(self, env, run):
        for number in range(run.frames):
            yield env.timeout(round(number * 1e9 / run.fps) - env.now)
            yield Later(env, 1.5 if len(self.queue) < run.queue_depth else 3)
            if len(self.queue) >= run.queue_depth and run.overflow == "keep_latest":
                self.queue.pop(0)
            if len(self.queue) < run.queue_depth or run.overflow == "block":
                self.queue.append((number, env.now))
            for source in self.sources:
                source.wake()


class Station:
    def __init__(self, env, step, feed, rank, run):
        self.env, self.step, self.feed, self.rank, self.run = env, step, feed, rank, run
        self.inbox, self.readers, self.before, self.after = {}, [], None, None
        self.started, self.changed = 0, None

    def wake(self):
        if self.changed and not self.changed.triggered:
            self.changed.succeed()

    def can_start(self):
        in_turn = self.before is None or self.before.started > self.started
        has_room = all(len(reader.inbox[self]) < self.run.queue_depth for reader in self.readers)
        has_input = all(self.inbox.values()) if self.inbox else self.feed.has_frame(self)
        return has_input and in_turn and has_room

    def work(self, lanes, buffers, finishes):
        step, feed, freed_at = self.step, self.feed, None
        busy, total = round(step["busy_ms"] * 1e6), round((step["end_ms"] - step["start_ms"]) * 1e6)
        while True:
            while not self.can_start():
                self.changed = self.env.event()
                yield self.changed
            goes_on = freed_at == self.env.now and self.run.streams < lanes.count < 10**9
            index = max(0, self.started - HEAD_START) if goes_on else self.started
            yield lanes.ask(
                (feed.frame(index)[1], index, self.rank), [buffers[name] for name in step["outputs"]]
            )
            if self.started == len(feed.entered):
                feed.entered.append(feed.queue.pop(0))
            number = feed.entered[self.started][0]
            for queue in self.inbox.values():
                queue.pop(0)
            self.started += 1
            for neighbour in filter(None, [*self.inbox, self.after, *feed.sources]):
                neighbour.wake()
            used = [buffers[name] for name in step["inputs"] + step["outputs"]]
            self.env.timeout(total).callbacks.append(
                lambda _, number=number, used=used: self.deliver(number, used, lanes.memories, finishes)
            )
            yield self.env.timeout(busy)
            freed_at = self.env.now
            lanes.release()

    def deliver(self, number, used, memories, finishes):
        finishes[self.rank[0], number] = self.env.now
        for buffer in used:
            memories.leave(buffer, (self.rank[0], number))
        for reader in self.readers:
            reader.inbox[self].append(number)
            reader.wake()


def finish_times(route):
    """When each (stream, frame) that came out did so, in nanoseconds."""
    env, run, plan, finishes = simpy.Environment(), route.graph.run, route.to_dict(), {}
    steps, memories = plan["steps"], Memories(route)
    uses = [name for step in steps for name in step["inputs"] + step["outputs"]]
    buffers = {buffer["id"]: buffer | {"users": uses.count(buffer["id"])} for buffer in plan["buffers"]}
    resources = [step["processor"] or step["link"] for step in steps]
    lanes = {name: Lanes(env, route.platform.lanes(name) or 10**9, memories) for name in resources}
    for stream in range(run.streams):
        feed, last = Feed(), {}
        stations = [Station(env, step, feed, (stream, position), run) for position, step in enumerate(steps)]
        feed.sources = [station for station in stations if not station.step["inputs"]]
        writers = {name: station for station in stations for name in station.step["outputs"]}
        env.process(feed.offer(env, run))
        for station, resource in zip(stations, resources, strict=True):
            for writer in dict.fromkeys(writers[name] for name in station.step["inputs"]):
                station.inbox[writer] = []
                writer.readers.append(station)
            if resource in last and route.platform.lanes(resource):
                station.before, last[resource].after = last[resource], station
            last[resource] = station
            env.process(station.work(lanes[resource], buffers, finishes))
    env.run()
    return finishes
