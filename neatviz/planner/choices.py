"""Where each step could run, at what cost, and why not elsewhere."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from neatviz.graph.errors import NoRouteError
from neatviz.graph.tensor import ITEM_BYTES, TensorType
from neatviz.graph.units import format_bytes
from neatviz.ops.base import WORK_KINDS, Work
from neatviz.ops.detection import BoxDecode
from neatviz.ops.pictures import Resize
from neatviz.planner.operations import Group
from neatviz.planner.problem import Job, Problem, Value
from neatviz.platforms.costs import Cost, Demand, step_cost, weight_passes
from neatviz.platforms.spec import Platform, Processor
from neatviz.platforms.wiring import Wiring


@dataclass(frozen=True)
class Option:
    """A step on one processor: its cost there, or why it cannot run there."""

    processor: str
    cost: Cost | None
    refusal: str = ""


@dataclass(frozen=True)
class Choices:
    """Each step's demand and options, in the order of the groups."""

    groups: Sequence[Group]
    demands: Sequence[Demand]
    options: Sequence[tuple[Option, ...]]
    types: Sequence[TensorType]


def find_choices(groups: Sequence[Group], types: Sequence[TensorType], platform: Platform) -> Choices:
    demands = [_demand(group, types) for group in groups]
    options = [_options(group, demand, platform) for group, demand in zip(groups, demands, strict=True)]
    return Choices(groups, demands, options, types)


def _demand(group: Group, types: Sequence[TensorType]) -> Demand:
    crossing = [types[tensor] for tensor in (*dict.fromkeys(group.inputs), *group.outputs.values())]
    outputs = [types[tensor] for tensor in group.outputs.values()]
    stage = group.members[-1].stage
    return Demand(
        _fused_works(group),
        moved_bytes=sum(tensor.size_bytes for tensor in crossing),
        output_elements=sum(output.elements for output in outputs),
        # Kernels read narrow elements a word at a time.
        element_bytes=max([4, *(ITEM_BYTES[output.dtype] for output in outputs)]),
        launch=None if group.members[-1].inserted else stage.launch,
        repeat=stage.repeat,
        input_bytes=sum(types[tensor].size_bytes for tensor in group.inputs),
        output_shape=outputs[0].shape if outputs else (),
    )


def _fused_works(group: Group) -> tuple[Work, ...]:
    """Each member's work, less what fusing saves.

    Preproc resizes first, so what precedes a shrinking resize has fewer pixels to do. BoxDecode looks through
    the raw heads, and converts only the few values that pass its threshold.
    """
    works: list[Work] = []
    for member in group.members:
        if isinstance(member.op, Resize):
            shrink = min(1.0, member.output_types[0].elements / member.input_types[0].elements)
            works = [replace(work, operations=work.operations * shrink) for work in works]
        elif isinstance(member.op, BoxDecode):
            works = [replace(work, operations=0) for work in works]
        works.append(member.work)
    return tuple(works)


def _options(group: Group, demand: Demand, platform: Platform) -> tuple[Option, ...]:
    time_ms = group.members[0].time_ms
    options = []
    for name, processor in platform.processors.items():
        lacking = [work.kind for work in demand.works if not processor.can_run(work.kind)]
        own_ms = time_ms.get(name) if isinstance(time_ms, Mapping) else time_ms
        if lacking:
            refusal = (
                f"it does not do {WORK_KINDS[lacking[0]]}" if processor.runs else "it never runs a stage"
            )
            options.append(Option(name, None, refusal))
        elif own_ms is None and demand.works[0].kind == "task":
            options.append(Option(name, None, "'time_ms' gives no time for it"))
        elif shortage := _weights_shortage(demand, processor, platform):
            options.append(Option(name, None, shortage))
        else:
            try:
                options.append(Option(name, step_cost(processor, demand, own_ms)))
            except NoRouteError as refused:
                options.append(Option(name, None, refused.problem))
    return tuple(options)


def _weights_shortage(demand: Demand, processor: Processor, platform: Platform) -> str:
    size_bytes = sum(work.weight_bytes for work in demand.works)
    capacity = platform.memories[processor.weights_in].capacity_bytes if processor.weights_in else None
    if capacity is None or size_bytes <= capacity:
        return ""
    return f"the weights take {format_bytes(size_bytes)}, and {processor.weights_in} holds {format_bytes(capacity)}"


def _allowed_costs(group: Group, options: Sequence[Option], platform: Platform) -> dict[str, Cost]:
    costs = {option.processor: option.cost for option in options if option.cost}
    refusals = {option.processor: option.refusal for option in options}
    if (pinned := group.pinned) and pinned.pin:
        if pinned.pin in costs:
            return {pinned.pin: costs[pinned.pin]}
        fix = f"Pin it to {' or '.join(costs)}, or remove the pin." if costs else "Remove the pin."
        problem = f"The pin of '{group.id}' to {pinned.pin} cannot hold: {refusals[pinned.pin]}."
        raise NoRouteError(problem, fix, stage=pinned.owner)
    # A launch is written for the GPU, so moving the step elsewhere in silence would hide the mistake.
    for name, refusal in refusals.items():
        if group.members[-1].stage.launch and platform.processors[name].gpu and "launch" in refusal:
            fix = "Use a smaller block, fewer registers or less shared memory."
            raise NoRouteError(f"On {name}, {refusal}.", fix, stage=group.owner, key="launch")
    if not costs:
        causes = "; ".join(f"{name}: {refusal}" for name, refusal in refusals.items())
        problem = f"No processor of {platform.name} can run '{group.id}' ({causes})."
        fix = "Choose another platform, or add the work to one's 'runs'."
        fix = (
            "Use a smaller model, or raise that memory's 'capacity_bytes'."
            if "the weights" in causes
            else fix
        )
        raise NoRouteError(problem, fix, stage=group.owner)
    return costs


def build_problem(choices: Choices, platform: Platform) -> Problem:
    groups, demands, options, types = choices.groups, choices.demands, choices.options, choices.types
    jobs: dict[int, Job] = {}
    readers: dict[int, list[int]] = {tensor: [] for group in groups for tensor in group.outputs.values()}
    for index, group in enumerate(groups):
        costs, stage = _allowed_costs(group, options[index], platform), group.members[-1].stage
        touches_memory = not group.is_view and (group.members[0].op.has_outputs)
        weight_bytes = sum(member.work.weight_bytes for member in group.members)
        jobs[index] = Job(
            group.id,
            costs,
            tuple(name for name in group.preferred if name in costs) or tuple(costs),
            inputs=tuple(dict.fromkeys(group.inputs)),
            outputs=tuple(group.outputs.values()),
            every=stage.every,
            passes=stage.repeat if touches_memory else 0,
            weight_bytes={
                name: round(weight_bytes * weight_passes(platform.processors[name], demands[index]))
                for name in costs
            },
        )
        for tensor in jobs[index].inputs:
            readers[tensor].append(index)
    values = {
        tensor: Value(
            types[tensor].size_bytes,
            index,
            tuple(readers[tensor]),
            every=max(jobs[index].every, math.gcd(*(jobs[reader].every for reader in readers[tensor]))),
            memory=_fixed_memory(group, platform),
            view_of=group.inputs[0] if group.is_view else None,
        )
        for index, group in enumerate(groups)
        for tensor in group.outputs.values()
    }
    return Problem(Wiring(platform), jobs, values)


def _fixed_memory(group: Group, platform: Platform) -> str | None:
    return None if group.inputs else platform.lands_in.get(group.members[0].work.kind)
