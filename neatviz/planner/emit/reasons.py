"""Why a step runs where it does, why a copy exists, and why a graph has no route."""

from collections.abc import Sequence

from neatviz.base.errors import NoRouteError
from neatviz.base.units import NS_PER_MS, format_bytes, format_items, format_ms
from neatviz.ops.work import WORK_KINDS
from neatviz.planner.emit.segments import extent, first_fit, lifetimes
from neatviz.planner.lower.fuse import FusedGroup
from neatviz.planner.place.problem import Problem
from neatviz.planner.place.rules import place_by_rules
from neatviz.planner.place.schedule import Schedule, Slot, StuckError, schedule

_GOALS = {
    "latency": "the search for the earliest finish chose it",
    "throughput": "the search for the most frames a second chose it",
    "heft": "HEFT found that it would finish there first",
}


def step_reason(problem: Problem, plan: Schedule, slot: Slot, group: FusedGroup, strategy: str) -> str:
    assert isinstance(slot.item, int)
    job, name = problem.jobs[slot.item], slot.resource
    # Of the operations that the planner inserted, those that only convert come last.
    chief = min(group.members, key=lambda each: (each.op.is_view, each.inserted, bool(each.fused_id)))
    work = WORK_KINDS[chief.work.kind]
    if group.pinned:
        why = f"Pinned to {name}."
    elif len(job.costs) == 1:
        why = f"Only {name} can run it."
    elif strategy in _GOALS:
        why = f"Of {', '.join(job.costs)}, it runs on {name}: {_GOALS[strategy]}."
    elif len(job.preferred) == 1:
        why = f"{name} is the platform's preferred processor for {work}."
    else:
        why = f"Of {', '.join(job.preferred)}, {name} copies the fewest bytes, and then takes least time."
    sentences = [why]
    if len(group.members) > 1:
        keywords = ", ".join(dict.fromkeys(member.op.keyword for member in group.members))
        sentences.append(f"It fuses {keywords}.")
    sentences += [member.purpose for member in group.members if member.purpose and not member.fused_id]
    if causes := list(dict.fromkeys(member.purpose for member in group.members if member.fused_id)):
        sentences.append(f"The planner inserted {'; '.join(causes)}.")
    if problem.platform.processors[name].fitted:
        sentences += [member.measured.sentence for member in group.members if member.measured]
    remarks = problem.platform.remarks
    sentences += [remarks[member.work.kind] for member in group.members if member.work.kind in remarks]
    for value, memory in slot.writes:
        if value in plan.passed_over:
            size = format_bytes(problem.values[value].size_bytes)
            sentences.append(
                f"Its {size} output spills to {memory}, as {plan.passed_over[value]} has no room."
            )
    return " ".join(dict.fromkeys(sentences))


def transfer_reason(
    problem: Problem, plan: Schedule, slot: Slot, buffer_id: str, readers: Sequence[str]
) -> str:
    """`readers` are the processors that read the copy; none means that it is on its way further."""
    (value, source), target = slot.reads[0], slot.writes[0][1]
    moved, processors = problem.values[value], problem.platform.processors
    writer = plan.placement.processors[moved.producer]
    if not readers:
        return f"No link leads straight to where {buffer_id} is read, so it passes through {target}."
    needs = "; ".join(f"{name} reads only {', '.join(processors[name].memories)}" for name in readers)
    if moved.memory:
        cause = f"the platform puts such a source's data in {moved.memory}"
    elif moved.view_of is not None:
        cause = f"it is a view of a buffer in {source}"
    elif value in plan.passed_over:
        cause = f"{plan.passed_over[value]} had no room for it"
    elif not any(set(processors[writer].memories) & set(processors[name].memories) for name in readers):
        cause = f"{writer} writes only to {', '.join(processors[writer].memories)}"
    else:
        cause = f"no memory with room suits {writer} and all of its readers"
    time = format_ms(slot.cost.total_ns / NS_PER_MS)
    size = format_items(moved.items, moved.item_bytes)
    return f"{buffer_id} has to be copied: {cause}, and {needs}. Copying {size} to {target} takes {time}."


def no_route(problem: Problem, groups: Sequence[FusedGroup], proved: bool) -> NoRouteError:
    """Explain by the placement that the rules would have chosen."""
    placement = place_by_rules(problem)
    try:
        roomy = schedule(problem, placement, limit_memory=False)
        schedule(problem, placement)
    except StuckError as stuck:
        group, moved = groups[stuck.job], problem.values[stuck.value]
        if stuck.full_memory is None:
            writer = placement.processors[stuck.job]
            readers = ", ".join(f"'{groups[job].id}' on {placement.processors[job]}" for job in moved.readers)
            homes = ", ".join(problem.homes(stuck.value, writer))
            text = f"'{group.id}' on {writer} writes to {homes}, and no link leads from there to {readers}."
            fix = "Add a link between their memories, or let them run on processors that share one."
            return NoRouteError(text, fix, stage=group.owner)
        error = _too_large(problem, roomy, group, moved.size_bytes, stuck.full_memory)
        error.fix += "" if proved else " The search for another placement ran out of 'search_budget'."
        return error
    raise AssertionError("the rules' own placement works, so there is a route")


def _too_large(
    problem: Problem, roomy: Schedule, group: FusedGroup, size_bytes: int, memory: str
) -> NoRouteError:
    buffers = [buffer for buffer in lifetimes(problem, roomy, {}) if buffer.copy[1] == memory]
    demand = max(size_bytes, extent(buffers, first_fit(buffers)))
    error = out_of_room(problem, memory, demand)
    error.problem += f" The {format_bytes(size_bytes)} output of '{group.id}' finds no room."
    error.stage = group.owner
    return error


def out_of_room(problem: Problem, memory: str, demand_bytes: int) -> NoRouteError:
    capacity = problem.platform.memories[memory].capacity_bytes or 0
    return NoRouteError(
        f"The route needs {format_bytes(demand_bytes)} ({demand_bytes:,} bytes) in {memory}, "
        f"which holds {format_bytes(capacity)} ({capacity:,} bytes).",
        f"Raise platform.memories.{memory}.capacity_bytes to {demand_bytes}, make the buffers there "
        f"{format_bytes(max(0, demand_bytes - capacity))} smaller, or let their stages run on another processor.",
    )
