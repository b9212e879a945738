"""What a route diagram says: a card for each step, and an arrow wherever one step reads another's buffers.

The drawn diagram, DOT and Mermaid all start from this. Its text is as the user typed it.
"""

import re
from collections import Counter
from dataclasses import dataclass

from neatviz.base.units import NS_PER_MS, format_bytes, format_items, format_ms
from neatviz.render.options import Options
from neatviz.route.describe import rates
from neatviz.route.route_graph import Buffer, RouteGraph, Step

_MOST_MEMBERS = 6
_MOST_OUTPUTS = {"types": 2, "buffers": 6}


@dataclass(frozen=True)
class Card:
    step: Step
    place: str
    time: str
    title: str
    op: str
    remarks: tuple[str, ...]
    outputs: tuple[str, ...]
    size: str
    policy: str
    notes: tuple[str, ...]
    copies: int  # the number of streams, on a step that starts one
    group: str
    critical: bool


@dataclass(frozen=True)
class Arrow:
    """From one card to another, by position. All the buffers between two steps fold into one arrow."""

    source: int
    target: int
    buffers: tuple[Buffer, ...]
    copied: bool
    critical: bool

    @property
    def mark(self) -> str:
        return f"×{len(self.buffers)}" if len(self.buffers) > 1 else ""


def node_ids(route: RouteGraph) -> dict[str, str]:
    """For each step, an id that SVG, DOT and Mermaid all accept. It survives edits, as the step's own does."""

    def spelt(match: re.Match[str]) -> str:
        return "__" if match[0] == "_" else f"_{ord(match[0]):x}_"

    return {step.id: "step_" + re.sub("[^A-Za-z0-9]", spelt, step.id) for step in route.steps}


def step_title(route: RouteGraph, step: Step) -> str:
    """The step in the user's words: its stages' labels or names. A long fusion is summed up by op."""
    stages = {name: route.graph.stages[name] for name in step.stages}
    if not stages:  # an inserted step takes its owner's label
        return (route.graph.stages[step.owner].label or step.owner) + step.id.removeprefix(step.owner)
    if len(stages) <= _MOST_MEMBERS:
        return " + ".join(stage.label or name for name, stage in stages.items())
    counts = Counter(stage.op for stage in stages.values())
    members = [
        f"{stage.op}×{counts[stage.op]}" if counts[stage.op] > 2 else stage.label or name
        for name, stage in stages.items()
    ]
    return " + ".join(dict.fromkeys(members))


def step_time(step: Step) -> str:
    if step.is_untimed:
        return "untimed"
    return format_ms(step.cost.total_ns / NS_PER_MS) + (" given" if step.cost.given else "")


def route_title(route: RouteGraph) -> str:
    return f"{route.graph.name or 'Route'} on {route.platform.name}"


def group_names(route: RouteGraph, group: str) -> list[str]:
    """Every group that a card may be in, in drawing order. Links lie between the processors."""
    platform = route.platform
    if group == "memory":
        return list(platform.memories)
    first, *others = platform.processors
    return [first, *(link.name for link in platform.links), *others] if group == "processor" else []


def cards(route: RouteGraph, options: Options) -> list[Card]:
    return [_card(route, step, options) for step in route.steps]


def _card(route: RouteGraph, step: Step, options: Options) -> Card:
    outputs = [route.buffer[name] for name in step.outputs]
    size = format_bytes(sum(buffer.size_bytes for buffer in outputs)) if outputs else ""
    title = step_title(route, step)
    op = f"fused {step.fusion}" if step.fusion else step.op
    lines = _output_lines(outputs, options.detail)
    if step.is_transfer:
        size = format_items(step.cost.repeat, outputs[0].type.size_bytes)
        title, op = f"Copy {size}", op if options.caption and options.detail != "overview" else ""
        size = f"{route.buffer[step.inputs[0]].memory} → {outputs[0].memory}"
        lines = lines if options.detail == "buffers" else []
    brief = options.detail == "overview"
    copies = 1 if step.inputs else route.graph.run.streams
    return Card(
        step,
        place=step.resource + (", pinned" if step.pinned else ""),
        time=step_time(step),
        title=title,
        op="" if op == title else op,
        remarks=_remarks(step, copies, options),
        outputs=tuple(lines),
        size="" if brief and not step.is_transfer else size,
        policy="" if brief else step.segment_policy,
        notes=tuple(filter(None, (route.graph.stages[name].note for name in step.stages))),
        copies=copies,
        group=_group(route, step, options.group),
        critical=options.critical_path and step.critical,
    )


def _remarks(step: Step, copies: int, options: Options) -> tuple[str, ...]:
    remarks = [f"×{copies} streams"] if copies > 1 else []
    if step.queueing and step.queueing.keeps_latest:
        remarks.append("drops stale frames")
    inserted = dict.fromkeys(operation.op.keyword for operation in step.operations if operation.inserted)
    has_room = options.detail == "buffers" or (options.detail == "types" and options.caption)
    if has_room and inserted and len(step.operations) > 1:
        remarks.append(("with " if step.stages else "") + ", ".join(inserted))
    return (*remarks, *rates(step))


def _output_lines(outputs: list[Buffer], detail: str) -> list[str]:
    if detail == "overview":
        return []
    most = _MOST_OUTPUTS[detail]
    if detail == "types":
        typed = [buffer for buffer in outputs if buffer.type.format != "opaque"]  # its size says it all
        kinds = Counter(str(buffer.type) for buffer in typed)
        if len(kinds) <= most:
            return [kind if count == 1 else f"{count} of {kind}" for kind, count in kinds.items()]
        return [str(typed[0].type), f"and {len(outputs) - 1} more outputs"]
    shown = outputs if len(outputs) <= most else outputs[: most - 1]
    lines = []
    for buffer in shown:
        port = f"{buffer.id.rpartition('.')[2]}: " if len(outputs) > 1 else ""
        offset = f" +{format_bytes(buffer.offset_bytes)}" if buffer.offset_bytes else ""
        lines += [f"{port}{buffer.type}", f"in {segment_name(buffer.memory, buffer.segment)}{offset}"]
    return lines + [f"and {len(outputs) - len(shown)} more outputs"] * (len(shown) < len(outputs))


def segment_name(memory: str, segment: str) -> str:
    return memory if segment == memory else f"{memory}/{segment}"


def _group(route: RouteGraph, step: Step, group: str) -> str:
    if group != "memory":
        return step.resource if group == "processor" else ""
    if names := step.outputs or step.inputs:
        return route.buffer[names[0]].memory
    return route.platform.processors[step.resource].memories[0]


def arrows(route: RouteGraph, options: Options) -> list[Arrow]:
    position = {step.id: index for index, step in enumerate(route.steps)}
    result = []
    for target, step in enumerate(route.steps):
        by_source: dict[int, list[Buffer]] = {}
        for name in dict.fromkeys(step.inputs):
            by_source.setdefault(position[route.buffer[name].producer], []).append(route.buffer[name])
        for source, buffers in by_source.items():
            producer = route.steps[source]
            critical = producer.critical and step.critical and producer.end_ns == step.start_ns
            copied = producer.is_transfer or step.is_transfer
            result.append(Arrow(source, target, tuple(buffers), copied, critical and options.critical_path))
    return result
