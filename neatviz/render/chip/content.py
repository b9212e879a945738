"""What the chip diagram says: the steps on each processor, the buffers in each memory, and the copies."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from neatviz.base.units import format_bytes, format_number
from neatviz.platforms.costs import transfer_cost
from neatviz.platforms.spec import Link
from neatviz.render.diagram.content import step_time, step_title
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.simulator.capacity import Capacity
from neatviz.simulator.steady import steady_state

_MOST_TILES = 12  # on one processor
_MOST_STAGE_ROWS = 5
_MOST_BUFFERS = 6  # in one memory
_MOST_COPIES = 12
_MOST_IDLE_LINKS = 4


@dataclass(frozen=True)
class Tile:
    """A step on its processor. A fused one has a row for each of its stages."""

    step: Step
    rows: Mapping[str, str]  # each stage's label, by its name
    title: str
    time: str
    is_narrow: bool = False  # its time needs a line of its own


@dataclass(frozen=True)
class ProcessorBlock:
    name: str
    label: str
    about: str
    memories: frozenset[str]
    tiles: Sequence[Tile]
    more: int  # steps that have no tile
    load: float | None
    status: str


@dataclass(frozen=True)
class Holding:
    """What one step writes into one memory."""

    producer: Step
    title: str
    size_bytes: int


@dataclass(frozen=True)
class MemoryBlock:
    name: str
    about: str
    holdings: Sequence[Holding]
    more: int
    load: float | None  # of its capacity
    status: Sequence[str]


@dataclass(frozen=True)
class Copy:
    """All that a link carries from one memory to another. Without steps, it is the link itself."""

    source: str
    target: str
    link: Link
    steps: Sequence[Step]
    label: str


@dataclass(frozen=True)
class Chip:
    processors: Sequence[ProcessorBlock]
    memories: Sequence[MemoryBlock]
    copies: Sequence[Copy]
    more_copies: int


def describe_chip(route: RouteGraph, *, placed: bool, timed: bool) -> Chip:
    """Loads are those of the steady state, for all streams. While some step's work is unknown, so are they."""
    capacity = Capacity(route, route.graph.run) if placed else None
    timed = timed and not route.untimed
    loads = steady_state(capacity).utilization if capacity and timed else {}
    steps = route.steps if placed else ()
    copies = sorted(_copies(route, steps, loads), key=lambda copy: -sum(s.copied_bytes for s in copy.steps))
    return Chip(
        [_processor(route, name, steps, loads, timed) for name in route.platform.processors],
        [_memory(route, name, capacity, loads) for name in route.platform.memories],
        [*copies[:_MOST_COPIES], *_idle_links(route, copies)],
        max(0, len(copies) - _MOST_COPIES),
    )


def percent(share: float) -> str:
    """Never 0% for something, nor 100% for less than all."""
    return "under 1%" if 0 < share < 0.01 else f"{min(share, 0.99) if share < 0.9995 else share:.0%}"


def _processor(
    route: RouteGraph, name: str, steps: Sequence[Step], loads: Mapping[str, float], timed: bool
) -> ProcessorBlock:
    processor = route.platform.processors[name]
    own = [step for step in steps if step.processor == name and not step.is_transfer]
    longest = {step.id for step in sorted(own, key=lambda step: -step.cost.busy_ns)[:_MOST_TILES]}
    tiles = [_tile(route, step, timed) for step in own if step.id in longest]
    load = loads.get(name) if processor.lanes and (own or loads.get(name)) else None
    status = "" if load is None else f"{percent(load)} busy"
    if (processor.lanes or 1) > 1 and (own or not steps):
        status += ", " * bool(status) + f"{processor.lanes} steps at a time"
    label, memories = route.platform.label(name), frozenset({*processor.memories, *_pools(route, name)})
    return ProcessorBlock(name, label, processor.about, memories, tiles, len(own) - len(tiles), load, status)


def _pools(route: RouteGraph, processor: str) -> Iterator[str]:
    """The memories that hold the buffer pools of its kinds of work, which it must reach too."""
    for kind, cost in route.platform.per_stream.items():
        if cost.pool_in and processor in route.platform.preferred(kind):
            yield cost.pool_in


def stage_rows(route: RouteGraph, step: Step) -> dict[str, str]:
    """The labels of a fused step's stages, by name, where they are few enough to get a row each."""
    has_rows = 1 < len(step.stages) <= _MOST_STAGE_ROWS
    return {name: route.graph.stages[name].label or name for name in step.stages if has_rows}


def _tile(route: RouteGraph, step: Step, timed: bool) -> Tile:
    time = step_time(step).removesuffix(" given") if timed else ""
    if rows := stage_rows(route, step):
        return Tile(step, rows, "fused, pinned" if step.pinned else "fused", time)
    return Tile(step, {}, step_title(route, step) + ", pinned" * step.pinned, time)


def _memory(
    route: RouteGraph, name: str, capacity: Capacity | None, loads: Mapping[str, float]
) -> MemoryBlock:
    memory, holdings = route.platform.memories[name], list(_holdings(route, name)) if capacity else []
    largest = {each.producer.id for each in sorted(holdings, key=lambda h: -h.size_bytes)[:_MOST_BUFFERS]}
    shown = [each for each in holdings if each.producer.id in largest]
    status, load = [], None
    if capacity and (footprint := capacity.demand.footprints.get(name)):
        needed_bytes = footprint.needed_bytes(capacity.settings.streams)
        load = needed_bytes / footprint.capacity_bytes if footprint.capacity_bytes else None
        status.append(f"{format_bytes(needed_bytes)} of {format_bytes(footprint.capacity_bytes)}")
    elif memory.capacity_bytes is not None:
        status.append(format_bytes(memory.capacity_bytes))
    if memory.gb_per_s:
        used = f"{percent(loads[name])} of " if name in loads else ""
        status.append(f"{used}{format_number(memory.gb_per_s)} GB/s")
    return MemoryBlock(name, memory.about, shown, len(holdings) - len(shown), load, status)


def _holdings(route: RouteGraph, memory: str) -> Iterator[Holding]:
    for step in route.steps:
        buffers = (route.buffer[name] for name in step.outputs)
        if size_bytes := sum(
            each.size_bytes for each in buffers if each.memory == memory and not each.view_of
        ):
            yield Holding(step, _data_name(route, step), size_bytes)


def _data_name(route: RouteGraph, step: Step) -> str:
    """A buffer goes by the stage whose result it holds."""
    if step.is_transfer:
        original = route.step[route.buffer[step.inputs[0]].producer]
        return f"{_data_name(route, original).removesuffix(' (copy)')} (copy)"
    if step.stages:
        return route.graph.stages[step.stages[-1]].label or step.stages[-1]
    return step_title(route, step)


def _copies(route: RouteGraph, steps: Sequence[Step], loads: Mapping[str, float]) -> Iterator[Copy]:
    links = {link.name: link for link in route.platform.links}
    by_way: dict[tuple[str, str, str], list[Step]] = {}
    for step in (step for step in steps if step.is_transfer):
        ends = route.buffer[step.inputs[0]].memory, route.buffer[step.outputs[0]].memory
        name = next(n for n, link in links.items() if link.resource == step.resource and link.carries(*ends))
        by_way.setdefault((name, *ends), []).append(step)
    for (name, source, target), own in by_way.items():
        size = format_bytes(sum(step.copied_bytes for step in own))
        label = f"{name}: {size}" + f" in {len(own)} copies" * (len(own) > 1)
        load = loads.get(name) if links[name].lanes else None
        yield Copy(source, target, links[name], own, label + (f", {percent(load)} busy" if load else ""))


def _idle_links(route: RouteGraph, copies: Sequence[Copy]) -> Iterator[Copy]:
    """Left out where there are so many that they would hide the rest."""
    used = {copy.link.name for copy in copies}
    idle = [link for link in route.platform.links if link.name not in used]
    for link in idle if len(idle) <= _MOST_IDLE_LINKS else ():
        rate = transfer_cost(route.platform, link, 1).terms[0].rate
        label = link.name + (f", {format_number(rate)} GB/s" if rate else "")
        yield Copy(link.between[0], link.between[-1], link, (), label)
