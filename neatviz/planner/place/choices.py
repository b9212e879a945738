"""Where each step could run, at what cost, and why not elsewhere."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from neatviz.base.errors import NoRouteError
from neatviz.base.units import format_bytes
from neatviz.graph.rate import Runs
from neatviz.graph.tensor import ITEM_BYTES, TensorType
from neatviz.ops.work import WORK_KINDS, Work
from neatviz.planner.lower.fuse import FusedGroup
from neatviz.planner.place.problem import Job, Problem, Value
from neatviz.platforms.arithmetic import Cost, Demand
from neatviz.platforms.costs import step_cost, weight_passes
from neatviz.platforms.spec import Platform, Processor
from neatviz.platforms.wiring import Wiring
from neatviz.route.operation import Option


@dataclass(frozen=True)
class Choices:
    """Each step's demand and options, in the order of the groups."""

    groups: Sequence[FusedGroup]
    demands: Sequence[Demand]
    options: Sequence[tuple[Option, ...]]
    types: Sequence[TensorType]


def find_choices(groups: Sequence[FusedGroup], types: Sequence[TensorType], platform: Platform) -> Choices:
    demands = [_demand(group, types) for group in groups]
    options = [_options(group, demand, platform) for group, demand in zip(groups, demands, strict=True)]
    return Choices(groups, demands, options, types)


def _demand(group: FusedGroup, types: Sequence[TensorType]) -> Demand:
    """Of one run."""
    outputs, last = [types[tensor] for tensor in group.outputs.values()], group.members[-1]
    return Demand(
        _fused_works(group),
        moved_bytes=round(sum(_bytes_each_run(group, types).values())),
        output_elements=sum(output.elements for output in outputs),
        # Kernels read narrow elements a word at a time.
        element_bytes=max([4, *(ITEM_BYTES[output.dtype] for output in outputs)]),
        launch=None if last.inserted else last.stage.launch,
        repeat=last.repeat,
        input_bytes=sum(types[tensor].size_bytes for tensor in group.inputs),
        output_shape=outputs[0].shape if outputs else (),
        outputs=len(outputs) if last.op.conversion else 1,
    )


def _bytes_each_run(group: FusedGroup, types: Sequence[TensorType]) -> dict[int, Runs]:
    """Of each tensor that crosses its edge: one item, unless the tensor has more items than the step has runs."""
    last = group.members[-1]
    runs = last.op.rate(last.input_types).items
    sizes: dict[int, Runs] = {}
    for tensor in (*group.inputs, *group.outputs.values()):
        own = types[tensor]
        has_more = own.rate.most > 1 and own.rate.items > runs
        sizes[tensor] = own.size_bytes * own.rate.items / runs if has_more else own.size_bytes
    first = group.main
    if first.repeat != last.repeat:  # a fused crop reads its picture once for all of its items
        sizes |= {
            tensor: Fraction(types[tensor].size_bytes) * first.repeat / last.repeat for tensor in first.inputs
        }
    return sizes


def _fused_works(group: FusedGroup) -> tuple[Work, ...]:
    """Each member's work, less what fusing saves."""
    works: list[Work] = []
    for member in group.members:
        own, runs = member.work, group.members[-1].repeat
        if member.repeat != runs:  # a crop's one run is shared among the runs for its items
            own = replace(own, operations=own.operations * member.repeat / runs)
        if works and (share := member.op.fused_share(member.input_types, member.output_types)) != 1:
            # Work of its own kind is not saved but taken over, as a detector's tail is by box decoding.
            taken_over = [work.operations for work in works if work.kind == own.kind and not share]
            own = replace(own, operations=max([own.operations, *taken_over]))
            works = [replace(work, operations=work.operations * share) for work in works]
        works.append(own)
    return tuple(works)


def _options(group: FusedGroup, demand: Demand, platform: Platform) -> tuple[Option, ...]:
    time_ms = group.main.time_ms
    options = []
    for name, processor in platform.processors.items():
        own_ms = time_ms.get(name) if isinstance(time_ms, Mapping) else time_ms
        if refusal := _refusal(group, name, processor, own_ms) or _weights_shortage(
            demand, processor, platform
        ):
            options.append(Option(name, None, refusal))
            continue
        try:
            options.append(Option(name, step_cost(processor, demand, own_ms)))
        except NoRouteError as refused:
            options.append(Option(name, None, refused.problem))
    return tuple(options)


def _refusal(group: FusedGroup, name: str, processor: Processor, own_ms: float | None) -> str:
    if lacking := [member.work.kind for member in group.members if not processor.can_run(member.work.kind)]:
        return f"it does not do {WORK_KINDS[lacking[0]]}" if processor.runs else "it never runs a stage"
    if (codec := group.main.work.codec) and not processor.codec_speed(codec):
        return f"it does not do {codec}"
    if own_ms is None and group.main.time_ms is not None and not group.main.op.is_modelled:
        return "'time_ms' gives no time for it"
    if name not in (group.main.compiled_for or (name,)):
        return f"the model is prepared for {group.main.compiled_for[0]}, whose tensors or operators differ"
    return "" if group.is_one_step_on(processor) else "it does not fuse these operations"


def _weights_shortage(demand: Demand, processor: Processor, platform: Platform) -> str:
    size_bytes = sum(work.weight_bytes for work in demand.works)
    capacity = platform.memories[processor.weights_in].capacity_bytes if processor.weights_in else None
    if capacity is None or size_bytes <= capacity:
        return ""
    return f"the weights take {format_bytes(size_bytes)}, and {processor.weights_in} holds {format_bytes(capacity)}"


def _allowed_costs(group: FusedGroup, options: Sequence[Option], platform: Platform) -> dict[str, Cost]:
    costs = {option.processor: option.cost for option in options if option.cost}
    refusals = {option.processor: option.refusal for option in options}
    if (pinned := group.pinned) and pinned.pin:
        if pinned.pin in costs:
            return {pinned.pin: costs[pinned.pin]}
        fix = f"Pin it to {' or '.join(costs)}, or remove the pin." if costs else "Remove the pin."
        problem = f"The pin of '{group.id}' to {pinned.pin} cannot be kept: {refusals[pinned.pin]}."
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
        costs, last = _allowed_costs(group, options[index], platform), group.members[-1]
        passes = 0 if group.is_view or last.op.role == "output" else last.repeat
        demand, weight_bytes = demands[index], sum(member.work.weight_bytes for member in group.members)
        jobs[index] = Job(
            group.id,
            costs,
            tuple(name for name in group.preferred if name in costs) or tuple(costs),
            inputs=tuple(dict.fromkeys(group.inputs)),
            outputs=tuple(group.outputs.values()),
            every=last.every,
            accessed_bytes={
                tensor: round(size * passes) for tensor, size in _bytes_each_run(group, types).items()
            },
            weight_bytes={
                name: round(
                    passes
                    * round(weight_bytes * weight_passes(platform.processors[name], demand) / demand.batch)
                )
                for name in costs
            },
        )
        for tensor in jobs[index].inputs:
            readers[tensor].append(index)
    values: dict[int, Value] = {}
    for index, group in enumerate(groups):
        stage = group.members[-1].stage
        for tensor in group.outputs.values():
            own, viewed = types[tensor], group.inputs[0] if group.is_view else None
            wanted_every = math.gcd(*(groups[reader].members[-1].stage.every for reader in readers[tensor]))
            values[tensor] = Value(
                own.size_bytes * own.rate.most,
                index,
                tuple(readers[tensor]),
                item_bytes=own.size_bytes,
                # A view passes on all that it is given.
                items=max(own.rate.runs(stage.repeat), 0 if viewed is None else values[viewed].items),
                every=own.rate.every(max(stage.every, wanted_every)),
                memory=None if group.inputs else platform.lands_in.get(group.main.work.kind),
                view_of=viewed,
            )
    return Problem(Wiring(platform), jobs, values)
