"""The timing rules written again in SimPy, with a process for each step and real queues.

It reads only the plan's JSON and the lanes. It covers paced graphs with one source and no memory limits.
"""

import simpy
from simpy.events import Event


class Later(Event):
    """Fires at this instant, after everything of a lower rank."""

    def __init__(self, env, rank):
        super().__init__(env)
        self._ok, self._value = True, None
        env.schedule(self, priority=rank)


class Lanes:
    """Gives each free lane to the oldest frame, once all that ask at this instant have asked."""

    def __init__(self, env, count):
        self.env, self.free, self.asking = env, count, []

    def ask(self, age):
        granted = self.env.event()
        self.asking.append((age, granted))
        self._serve_later()
        return granted

    def release(self):
        self.free += 1
        self._serve_later()

    def _serve_later(self):
        if self.free and self.asking:
            Later(self.env, 2).callbacks.append(self._serve)

    def _serve(self, _):
        if self.free and self.asking:
            self.asking.sort(key=lambda entry: entry[0])
            self.free -= 1
            self.asking.pop(0)[1].succeed()
            self._serve_later()


class Station:
    def __init__(self, env, step, stream, position, depth):
        self.env, self.step, self.rank, self.depth = env, step, (stream, position), depth
        self.inbox, self.readers, self.before, self.after = {}, [], None, None
        self.started, self.changed = 0, None

    def wake(self):
        if self.changed and not self.changed.triggered:
            self.changed.succeed()

    def can_start(self):
        in_turn = self.before is None or self.before.started > self.started
        has_room = all(len(reader.inbox[self]) < self.depth for reader in self.readers)
        return all(self.inbox.values()) and in_turn and has_room

    def work(self, lanes, finishes):
        busy, total = (
            round(self.step["busy_ms"] * 1e6),
            round((self.step["end_ms"] - self.step["start_ms"]) * 1e6),
        )
        while True:
            while not self.can_start():
                self.changed = self.env.event()
                yield self.changed
            yield lanes.ask((next(iter(self.inbox.values()))[0][1], self.started, self.rank))
            frame = [queue.pop(0) for queue in self.inbox.values()][-1]
            self.started += 1
            for neighbour in filter(None, [*self.inbox, self.after]):
                neighbour.wake()
            self.env.timeout(total).callbacks.append(lambda _, frame=frame: self.deliver(frame, finishes))
            yield self.env.timeout(busy)
            lanes.release()

    def deliver(self, frame, finishes):
        finishes[self.rank[0], frame[0]] = self.env.now
        for reader in self.readers:
            reader.inbox[self].append(frame)
            reader.wake()


def camera(env, source, run):
    queue = source.inbox[None] = []
    for number in range(run.frames):
        yield env.timeout(round(number * 1e9 / run.fps) - env.now)
        yield Later(env, 1.5 if len(queue) < run.queue_depth else 3)
        if len(queue) >= run.queue_depth and run.overflow == "keep_latest":
            queue.pop(0)
        if len(queue) < run.queue_depth or run.overflow == "block":
            queue.append((number, env.now))
        source.wake()


def finish_times(route):
    """When each (stream, frame) that came out did so, in nanoseconds."""
    env, run, steps, finishes = simpy.Environment(), route.graph.run, route.to_dict()["steps"], {}
    resources = [step["processor"] or step["link"] for step in steps]
    lanes = {name: Lanes(env, route.platform.lanes(name) or 10**9) for name in resources}
    for stream in range(run.streams):
        stations = [
            Station(env, step, stream, position, run.queue_depth) for position, step in enumerate(steps)
        ]
        writers, last = {name: station for station in stations for name in station.step["outputs"]}, {}
        env.process(camera(env, stations[0], run))
        for station, resource in zip(stations, resources, strict=True):
            for writer in dict.fromkeys(writers[name] for name in station.step["inputs"]):
                station.inbox[writer] = []
                writer.readers.append(station)
            if resource in last and route.platform.lanes(resource):
                station.before, last[resource].after = last[resource], station
            last[resource] = station
            env.process(station.work(lanes[resource], finishes))
    env.run()
    return finishes
