"""Pass 7: verify a finished route against its graph and platform. It shares no logic with the planner."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator

from neatviz.route.route_graph import PassRecord, RouteGraph, Step


def check_route(route: RouteGraph) -> list[str]:
    """Every rule that the route breaks."""
    checks = (_stages, _flow, _reach, _lanes, _room, _overwrites, _policies)
    return [fault for check in checks for fault in check(route)]


def record_check() -> PassRecord:
    checks = "every stage runs once; pins hold; inputs arrive in time; lanes and memories are not overfull"
    return PassRecord("Check", "An independent checker found no fault.", tuple(checks.split("; ")))


def _stages(route: RouteGraph) -> Iterator[str]:
    counts = Counter(stage for step in route.steps for stage in step.stages)
    yield from (f"{name} is in {counts[name]} steps" for name in route.graph.stages if counts[name] != 1)
    if len(route.step) != len(route.steps) or len(route.buffer) != len(route.buffers):
        yield "an id is used twice"
    holder = {stage: step for step in route.steps for stage in step.stages}
    own_steps = Counter(name for step in route.steps for name in {each.owner for each in step.operations})
    for name, step in holder.items():
        stage = route.graph.stages[name]
        if stage.pin and stage.pin.lower() != step.resource.lower():
            yield f"{name} is pinned to {stage.pin} but runs on {step.resource}"
        # A stage that runs as several steps may need an input only in a later one, or not at all.
        for source in stage.sources if own_steps[name] == 1 else ():
            if source in holder and holder[source] is not step and holder[source].end_ns > step.start_ns:
                yield f"{name} starts before its input {source} ends"
    for step in route.steps:
        for operation in step.operations:
            if not route.platform.processors[step.resource].can_run(operation.work.kind):
                yield f"{step.resource} cannot run {operation.id}"
            if operation.compiled_for and step.resource not in operation.compiled_for:
                yield f"{operation.id} is not lowered for {step.resource}"


def _flow(route: RouteGraph) -> Iterator[str]:
    """Each buffer is written once, before it is read, and a step is given the tensors that it asks for."""
    written: dict[str, int] = {}
    for step in route.steps:
        for name in step.inputs:
            if written.get(name, step.start_ns + 1) > step.start_ns:
                yield f"{step.id} reads {name} before it is written"
        for name in step.outputs:
            if name in written:
                yield f"{name} is written twice"
            written[name] = step.end_ns
        at_hand = {route.buffer[name].tensor for name in step.inputs}
        for operation in step.operations:
            if not at_hand.issuperset(operation.inputs):
                yield f"{operation.id} lacks an input"
            at_hand.update(operation.outputs.values())
    copies = Counter((buffer.tensor, buffer.memory) for buffer in route.buffers)
    yield from (f"a tensor lies twice in {memory}" for (_, memory), count in copies.items() if count > 1)


def _reach(route: RouteGraph) -> Iterator[str]:
    for step in route.steps:
        touched = [route.buffer[name] for name in step.inputs + step.outputs]
        if step.is_transfer:
            source, target = touched
            links = (link for link in route.platform.links if link.resource == step.resource)
            if source.tensor != target.tensor or not any(
                k.carries(source.memory, target.memory) for k in links
            ):
                yield f"{step.resource} cannot carry {source.id} to {target.id}"
        elif step.inputs or not route.platform.lands_in:
            reachable = route.platform.processors[step.resource].memories
            yield from (f"{step.resource} cannot reach {b.id}" for b in touched if b.memory not in reachable)


def _lanes(route: RouteGraph) -> Iterator[str]:
    changes: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for step in route.steps:
        if step.cost.busy_ns:
            changes[step.resource] += [(step.start_ns, 1), (step.start_ns + step.cost.busy_ns, -1)]
    for resource, events in changes.items():
        in_use, lanes = 0, route.platform.lanes(resource)
        for time, change in sorted(events):
            in_use += change
            if lanes is not None and in_use > lanes:
                yield f"{resource} runs {in_use} steps at {time} ns"


def _room(route: RouteGraph) -> Iterator[str]:
    used: Counter[str] = Counter()
    for (memory, _), size_bytes in route.segment_sizes().items():
        used[memory] += size_bytes
    for memory, size_bytes in used.items():
        capacity = route.platform.memories[memory].capacity_bytes
        if capacity is not None and size_bytes > capacity:
            yield f"{memory} holds {size_bytes} bytes, over its capacity"


def _overwrites(route: RouteGraph) -> Iterator[str]:
    """No step writes over a buffer that is still to be read."""
    needed_until: dict[str, tuple[int, int]] = {}
    for position, step in enumerate(route.steps):
        for name in step.inputs + step.outputs:
            owner = route.storage(name).id
            needed_until[owner] = (position, max(step.end_ns, needed_until.get(owner, (0, 0))[1]))
    # For each segment: the start, end and name of the buffers that lie there whole, by address.
    contents: defaultdict[tuple[str, str], list[tuple[int, int, str]]] = defaultdict(list)
    for position, step in enumerate(route.steps):
        for buffer in map(route.buffer.__getitem__, step.outputs):
            if buffer.view_of is None and buffer.size_bytes:
                there = contents[buffer.memory, buffer.segment]
                start, end = buffer.offset_bytes, buffer.offset_bytes + buffer.size_bytes
                under = slice(
                    bisect_right(there, start, key=lambda entry: entry[1]),
                    bisect_left(there, end, key=lambda entry: entry[0]),
                )
                for *_, name in there[under]:
                    if needed_until[name][0] >= position or needed_until[name][1] > step.start_ns:
                        yield f"{buffer.id} overwrites {name}"
                there[under] = [(start, end, buffer.id)]


def _policies(route: RouteGraph) -> Iterator[str]:
    users: defaultdict[str, list[Step]] = defaultdict(list)
    for step in route.steps:
        for name in step.outputs + step.inputs:
            users[name].append(step)
    for buffer in route.buffers:
        applies = {
            "copied": any(step.is_transfer for step in users[buffer.id][1:]),
            "in_place": buffer.view_of is not None,
            "shared": len({step.processor for step in users[buffer.id]} - {None}) > 1,
            "private": True,
        }
        if buffer.policy != (expected := next(policy for policy, holds in applies.items() if holds)):
            yield f"{buffer.id} is {buffer.policy}, and should be {expected}"
