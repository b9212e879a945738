"""Warnings about a finished route: things that are allowed, but unlikely to be what the user meant."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping

import networkx as nx

from neatviz.graph.document import graph_warnings
from neatviz.graph.errors import suggest
from neatviz.graph.settings import fold_keys
from neatviz.graph.units import format_bytes, format_ms, format_number
from neatviz.ops.sources import Source
from neatviz.planner.route import RouteGraph


def cautions(route: RouteGraph) -> tuple[str, ...]:
    checks = (
        _misspelt_parts,
        _unused_times,
        _crowded_weights,
        _joined_rates,
        _partly_skipped,
        _stalling_steps,
    )
    return (*graph_warnings(route.graph), *(warning for check in checks for warning in check(route)))


def _misspelt_parts(route: RouteGraph) -> Iterator[str]:
    """A misspelt name in a change to a platform adds a new part, which costs nothing."""
    choice, platform = route.graph.platform, route.platform
    if not isinstance(choice, Mapping) or "extends" not in fold_keys(choice):
        return
    described = {name: each for name, each in platform.processors.items() if each.runs is not None}
    if not described:
        return
    for name in (name for name in platform.processors if name not in described):
        yield f"The processor '{name}' has no 'runs', so it does any work in no time. {suggest(name, described)}"
    used = {name for each in platform.processors.values() if each.runs != {} for name in each.memories}
    used |= {name for link in platform.links for name in link.between}
    for name in (name for name in platform.memories if name not in used):
        yield f"Nothing uses the memory '{name}'. {suggest(name, sorted(used))}"


def _unused_times(route: RouteGraph) -> Iterator[str]:
    usable = {
        (step.owner, option.processor.lower())
        for step in route.steps
        for option in step.options
        if option.cost and option.cost.given
    }
    for name, stage in route.graph.stages.items():
        for processor in stage.time_ms if isinstance(stage.time_ms, Mapping) else ():
            if (name, processor.lower()) not in usable:
                yield f"Stage '{name}': its time for {processor} is unused, as {processor} cannot run it."


def _crowded_weights(route: RouteGraph) -> Iterator[str]:
    """Each model's weights fit, or it would not run there. All of them, with the buffers, may not."""
    held: Counter[str] = Counter()
    for step in route.steps:
        if step.demand and (memory := route.platform.processors[step.resource].weights_in):
            held[memory] += sum(work.weight_bytes for work in step.demand.works)
    for memory, size_bytes in held.items():
        size_bytes += sum(size for (home, _), size in route.segment_sizes().items() if home == memory)
        capacity = route.platform.memories[memory].capacity_bytes
        if capacity is not None and size_bytes > capacity:
            needed, room = format_bytes(size_bytes), format_bytes(capacity)
            yield f"Weights and buffers take {needed} in {memory}, which holds {room}."


def _joined_rates(route: RouteGraph) -> Iterator[str]:
    rates = {
        operation.owner: operation.op.frame_rate
        for step in route.steps
        for operation in step.operations
        if isinstance(operation.op, Source) and operation.op.frame_rate
    }
    if route.graph.run.fps or len(set(rates.values())) < 2:
        return
    edges = [(name, source) for name, stage in route.graph.stages.items() for source in stage.sources]
    for joined in nx.connected_components(nx.Graph(edges)):
        own = {name: rate for name, rate in rates.items() if name in joined}
        if len(set(own.values())) > 1:
            slowest = min(own, key=own.__getitem__)
            yield (
                f"Sources with different rates are joined, so all go at the {format_number(own[slowest])} fps of "
                f"'{slowest}'. To keep the faster rate, set 'run.fps' and give the slower stages 'every'."
            )


def _partly_skipped(route: RouteGraph) -> Iterator[str]:
    """`every` on one stage of a chain leaves its neighbours working on frames that it skips."""
    stages = route.graph.stages
    readers: dict[str, list[str]] = {}
    for name, stage in stages.items():
        for source in stage.sources:
            readers.setdefault(source, []).append(name)
    for name, reading in readers.items():
        wanted = math.gcd(*(stages[reader].every for reader in reading))
        if stages[name].inputs and stages[name].op != "task" and wanted > stages[name].every:
            yield (
                f"Stage '{name}': it runs more often than '{reading[0]}' reads it. "
                f"'every' applies to one stage only, so give 'every: {wanted}' to each stage of that chain."
            )


def _stalling_steps(route: RouteGraph) -> Iterator[str]:
    """Throughput spreads an occasional step's time over all frames, which holds only if they can queue."""
    if not route.throughput_fps or len(route.steps) < 2:
        return
    run = route.graph.run
    fps = min(route.throughput_fps, run.fps or route.throughput_fps)
    for step in route.steps:
        if step.every > 1 and (waiting := int(step.busy_ms * fps / 1000)) > run.queue_depth:
            yield (
                f"Stage '{step.owner}': at {format_number(fps)} fps, {waiting:,} frames arrive during its "
                f"{format_ms(step.busy_ms)}, and a queue holds {run.queue_depth}. That rate may need a larger "
                "'run.queue_depth'."
            )
