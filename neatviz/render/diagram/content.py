"""What a route diagram says: a card for each step, and an arrow wherever one step reads another's buffers.

The drawn diagram, DOT and Mermaid all start from this. Its text is as the user typed it.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NotRequired, TypedDict

from neatviz.base.units import NS_PER_MS, counted, format_bytes, format_items, format_ms
from neatviz.graph.document import WARNING_NOTE
from neatviz.render.canvas.captions import Caption, Key
from neatviz.render.canvas.palette import Colour, resource_colours, transfer_colour
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.options import Options
from neatviz.route.describe import headline, provenance, rates, transfers
from neatviz.route.route_graph import Buffer, RouteGraph, Step

POLICY_WORDS = {
    "shared": "shared: no copy",
    "private": "private: one processor",
    "in_place": "in_place: a view",
    "copied": "copied",
}
_MOST_MEMBERS = 6
_MOST_OUTPUTS = {"types": 2, "buffers": 6}


def node_id(name: str) -> str:
    """An id that SVG, DOT and Mermaid all accept, and that no other name gives."""

    def spelt(match: re.Match[str]) -> str:
        return "__" if match[0] == "_" else f"_{ord(match[0]):x}_"

    return "step_" + re.sub("[^A-Za-z0-9]", spelt, name)


def node_ids(route: RouteGraph) -> dict[str, str]:
    """For each step. It survives edits, as the step's own id does."""
    return {step.id: node_id(step.id) for step in route.steps}


def step_title(route: RouteGraph, step: Step) -> str:
    """The step in the user's words: its stages' labels or names. A long fusion is summed up by op."""
    stages = {name: route.graph.stages[name] for name in step.stages}
    if not stages:  # an inserted step takes its owner's label
        label = route.graph.stages[step.owner].label
        return f"{label}: {step.id.removeprefix(f'{step.owner}:')}" if label else step.id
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


def step_colours(route: RouteGraph, theme: str) -> dict[str, Colour]:
    """By step: its processor's colour, or that of a transfer, whichever resource does the copying."""
    colours, copying = resource_colours(route.platform, theme), transfer_colour(theme)
    return {step.id: copying if step.is_transfer else colours[step.resource] for step in route.steps}


def route_title(route: RouteGraph) -> str:
    return f"{route.graph.name or 'Route'} on {route.platform.name}"


def has_times(route: RouteGraph, options: Options = Options()) -> bool:  # noqa: B008
    """Whether there are times to show. Where no stage has one, those of the copies would say little."""
    timed = (step.cost.total_ns and not (step.is_transfer or step.is_untimed) for step in route.steps)
    return not options.hides("times") and (not route.untimed or any(timed))


def shows_critical_path(route: RouteGraph, options: Options) -> bool:
    """It is known only when every step has a time."""
    return options.critical_path and not options.hides("times") and not route.untimed


def timeless_headline(route: RouteGraph) -> str:
    working = [step.resource for step in route.steps if not step.is_transfer]
    return (
        f"{counted(len(working), 'step')} on {counted(len(set(working)), 'processor')}; {transfers(route)}."
    )


def route_caption(route: RouteGraph, keys: Sequence[Key] = ()) -> Caption:
    plain = timeless_headline(route)
    subtitle, footnotes = (headline(route), [provenance(route)]) if has_times(route) else (plain, [])
    return Caption(route_title(route), subtitle, keys, footnotes, timeless_subtitle=plain)


def lane_names(route: RouteGraph, group: str) -> list[str]:
    """Every lane that a card may be in, in drawing order. Links lie between the processors."""
    platform = route.platform
    if group == "memory":
        return list(platform.memories)
    first, *others = map(platform.label, platform.processors)
    return [first, *(link.name for link in platform.links), *others] if group == "processor" else []


def cards(route: RouteGraph, options: Options, pictured: Collection[str] = ()) -> list[Card]:
    options = replace(options, detail="types") if options.detail == "auto" else options
    colours, groups = step_colours(route, options.theme), _groups(route)
    times = _times(route, options)
    is_critical = shows_critical_path(route, options)
    is_plan = bool(times) or not options.caption  # in a figure without times, a pin only says where to draw
    shown = []
    for step in route.steps:
        stages = [route.graph.stages[name] for name in step.stages]
        notes = [stage.note for stage in stages if stage.note]
        members = " + ".join(stage.label or name for name, stage in zip(step.stages, stages, strict=True))
        streams = 1 if step.inputs else route.graph.run.streams
        card = Card(
            id=node_id(step.id),
            colour=colours[step.id],
            time=times.get(step.id, ""),
            remarks=_remarks(step, streams, options),
            # An importer's warnings are for whoever edits the graph, not for the figure's readers.
            notes=() if options.hides("notes") else tuple(n for n in notes if not n.startswith(WARNING_NOTE)),
            tooltip="\n".join(filter(None, [step.id, members * (members != step.id), *notes, step.reason])),
            lane=_lane(route, step, options.group),
            group=groups[step.id],
            stacked=streams > 1,
            dashed=step.is_transfer,
            heavy=is_critical and step.critical,
            compact=options.detail == "compact",
            pictured=step.id in pictured,
            **_wording(route, step, options, is_plan),
        )
        shown.append(card)
    return shown


def _times(route: RouteGraph, options: Options) -> dict[str, str]:
    if not has_times(route, options):
        return {}
    # Beside an untimed step, "0 ms" would read as another way of saying so.
    shown = [step for step in route.steps if step.cost.total_ns or step.is_untimed or not route.untimed]
    all_given = all(step.cost.given for step in shown if step.cost.total_ns and not step.is_transfer)
    needless = " given" if all_given and options.detail == "compact" else ""
    return {step.id: step_time(step).removesuffix(needless) for step in shown}


class _Wording(TypedDict):
    """The fields of a Card that depend on the detail."""

    title: str
    place: str
    op: NotRequired[str]
    outputs: NotRequired[tuple[str, ...]]
    size: NotRequired[str]
    policy: NotRequired[str]


def _wording(route: RouteGraph, step: Step, options: Options, is_plan: bool) -> _Wording:
    outputs = [route.buffer[name] for name in step.outputs]
    size_bytes, title = sum(buffer.size_bytes for buffer in outputs), step_title(route, step)
    copied = format_items(step.cost.repeat, outputs[0].type.size_bytes) if step.is_transfer else ""
    if options.detail == "compact":
        return _Wording(title=copied or title, place="Copy" if copied else step.resource)
    op, lines = f"fused {step.fusion}" if step.fusion else step.op, _output_lines(outputs, options.detail)
    is_brief = options.detail == "overview" or (not (size_bytes or copied) and bool(outputs))
    place = route.platform.label(step.resource) + ", pinned" * (step.pinned and is_plan)
    policy = "" if is_brief else step.segment_policy
    if step.is_transfer:
        return _Wording(
            title=f"Copy {copied}",
            place=place,
            op=op if options.caption and not is_brief else "",
            outputs=tuple(lines) if options.detail == "buffers" else (),
            size=f"{route.buffer[step.inputs[0]].memory} → {outputs[0].memory}",
            policy=policy,
        )
    op, size = "" if op == title else op, format_bytes(size_bytes) if outputs and not is_brief else ""
    return _Wording(title=title, place=place, op=op, outputs=tuple(lines), size=size, policy=policy)


def _groups(route: RouteGraph) -> dict[str, str]:
    """The named box of each step.

    A fused step lies in the box of its stages, and in one named after them all if they differ. An inserted step
    follows the stage that it serves. A copy lies in a box only if the steps at both its ends do.
    """
    stages, groups = route.graph.stages, dict[str, str]()
    for step in (each for each in route.steps if not each.is_transfer):
        names = ((stages[name].group or "").strip() for name in step.stages or [step.owner])
        groups[step.id] = " + ".join(dict.fromkeys(filter(None, names)))

    def far_ends(step: Step, is_forward: bool) -> set[str]:
        if not step.is_transfer:
            return {groups[step.id]}
        buffers = [route.buffer[name] for name in (step.outputs if is_forward else step.inputs)]
        neighbours = (name for each in buffers for name in (each.readers if is_forward else [each.producer]))
        return {group for name in neighbours for group in far_ends(route.step[name], is_forward)}

    ends = {step.id: far_ends(step, False) | far_ends(step, True) for step in route.steps if step.is_transfer}
    return groups | {name: min(both) if len(both) == 1 else "" for name, both in ends.items()}


def _remarks(step: Step, streams: int, options: Options) -> tuple[str, ...]:
    remarks = [f"×{streams} streams"] if streams > 1 else []
    if options.detail == "compact":
        return tuple(remarks)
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


def _lane(route: RouteGraph, step: Step, group: str) -> str:
    if group != "memory":
        return route.platform.label(step.resource) if group == "processor" else ""
    if names := step.outputs or step.inputs:
        return route.buffer[names[0]].memory
    return route.platform.processors[step.resource].memories[0]


def arrows(route: RouteGraph, options: Options) -> list[Arrow]:
    """All the buffers between two steps fold into one arrow."""
    position = {step.id: index for index, step in enumerate(route.steps)}
    result, is_critical = [], shows_critical_path(route, options)
    for target, step in enumerate(route.steps):
        by_source: dict[int, list[Buffer]] = {}
        for name in dict.fromkeys(step.inputs):
            by_source.setdefault(position[route.buffer[name].producer], []).append(route.buffer[name])
        for source, buffers in by_source.items():
            producer = route.steps[source]
            critical = producer.critical and step.critical and producer.end_ns == step.start_ns
            copied = producer.is_transfer or step.is_transfer
            carried = [f"{b.id}: {b.type}, {format_bytes(b.size_bytes)}, {b.policy}" for b in buffers[:12]]
            tooltip = "\n".join([f"{producer.id} → {step.id}", *carried])
            mark = f"×{len(buffers)}" if len(buffers) > 1 else ""
            result.append(Arrow(source, target, mark, tooltip, dashed=copied, heavy=critical and is_critical))
    return result
