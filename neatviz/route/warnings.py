"""Warnings about a finished route: things that are allowed, but unlikely to be what the user meant."""

import math
from collections.abc import Iterator, Mapping

import networkx as nx

from neatviz.base.errors import suggest
from neatviz.base.units import format_bytes, format_ms, format_number
from neatviz.base.validation import fold_keys
from neatviz.graph.document import graph_warnings
from neatviz.ops.work import VALUE_BYTES
from neatviz.route.route_graph import RouteGraph


def route_warnings(route: RouteGraph) -> tuple[str, ...]:
    checks = (
        _misspelt_parts,
        _unused_times,
        _unlike_networks,
        _crowded_weights,
        _overridden_rates,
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
    used |= {cost.pool_in for cost in platform.per_stream.values() if cost.pool_in}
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


def _unlike_networks(route: RouteGraph) -> Iterator[str]:
    """Any network unlike the fitted ones gets a wider range. One far larger than them also gets a warning."""
    for step in route.steps:
        if (
            step.certainty.unlike
            and step.demand
            and (fitted := route.platform.processors[step.resource].fitted)
        ):
            work = step.demand.works[-1]
            weights = work.weight_bytes / VALUE_BYTES[work.kind]
            if work.operations / 2e9 > 2 * fitted.gmacs[1] or weights / 1e6 > 2 * fitted.params_m[1]:
                sizes = "; ".join(step.certainty.unlike)
                yield (
                    f"Stage '{step.owner}': it is unlike the networks that the platform was fitted to "
                    f"({sizes}), so its time is less sure."
                )


def _crowded_weights(route: RouteGraph) -> Iterator[str]:
    """Each model's weights fit, or it would not run there. All of them, with the buffers, may not."""
    for memory, size_bytes in route.weight_bytes.items():
        size_bytes += sum(size for (home, _), size in route.segment_sizes().items() if home == memory)
        capacity = route.platform.memories[memory].capacity_bytes
        if capacity is not None and size_bytes > capacity:
            needed, room = format_bytes(size_bytes), format_bytes(capacity)
            yield f"Weights and buffers take {needed} in {memory}, which holds {room}."


def _overridden_rates(route: RouteGraph) -> Iterator[str]:
    fps = route.graph.run.fps
    for step in route.steps:
        if fps and step.frame_rate not in (None, fps) and step.operations[0].op.states_frame_rate:
            own = format_number(step.frame_rate or 0)
            yield (
                f"Stage '{step.owner}': its {own} fps is not used, as 'run.fps' sets every source to "
                f"{format_number(fps)}. Remove one of the two."
            )


def _joined_rates(route: RouteGraph) -> Iterator[str]:
    rates = {step.owner: step.frame_rate for step in route.steps if step.frame_rate}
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
    modelled = {each.owner for step in route.steps for each in step.operations if each.op.is_modelled}
    for name, reading in readers.items():
        wanted = math.gcd(*(stages[reader].every for reader in reading))
        if stages[name].inputs and name in modelled and wanted > stages[name].every:
            yield (
                f"Stage '{name}': it runs more often than '{reading[0]}' reads it. "
                f"'every' applies to one stage only, so give 'every: {wanted}' to each stage of that chain."
            )


def _stalling_steps(route: RouteGraph) -> Iterator[str]:
    """Throughput spreads an occasional step's time over all frames, which holds only if a join can queue them."""
    run, fps = route.graph.run, route.throughput_fps
    joined: set[str] = set()  # steps whose results meet another branch's
    for step in reversed(route.steps):
        producers = {route.buffer[name].producer for name in step.inputs}
        if step.id in joined or (len(producers) > 1 and step.every == 1):
            joined |= producers
    for step in (step for step in route.steps if step.every > 1 and step.id in joined):
        if fps and (waiting := int(step.busy_ms * fps / 1000)) > run.queue_depth:
            yield (
                f"Stage '{step.owner}': the plan's {format_number(fps)} fps may be out of reach. At that rate, "
                f"{waiting:,} frames arrive during its {format_ms(step.busy_ms)}, and the queue where its result "
                f"is joined holds {run.queue_depth}. The simulation allows for this."
            )
