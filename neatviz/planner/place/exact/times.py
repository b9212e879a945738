"""Time in the CP-SAT model: order, lanes, and room in the memories."""

import math
from dataclasses import dataclass

from ortools.sat.python.cp_model import CpModel, IntVar, LinearExpr

from neatviz.planner.place.exact.model import PlacementModel, Use
from neatviz.planner.place.schedule import Item

_MOST_PAIRED = 60


@dataclass(frozen=True)
class _Life:
    """A buffer in one memory, if its literal is chosen."""

    born: IntVar
    dead: IntVar
    chosen: IntVar
    size_bytes: int


def add_times(placed: PlacementModel, horizon_ns: int | None) -> tuple[IntVar, int]:
    """Put the jobs and transfers in time. Gives the latency, and the nanoseconds in its unit."""
    model, problem = placed.model, placed.problem
    unit = (
        math.gcd(*(time for use in placed.all_uses() for time in (use.cost.busy_ns, use.cost.wait_ns))) or 1
    )
    if horizon_ns is None:
        horizon_ns = sum(max(use.cost.total_ns for use in uses) for uses in placed.uses.values())
    horizon = horizon_ns // unit
    latency = model.new_int_var(0, horizon, "")
    starts = placed.starts = {item: model.new_int_var(0, horizon, "") for item in placed.uses}
    ends = {
        item: starts[item]
        + LinearExpr.weighted_sum([u.chosen for u in uses], [u.cost.total_ns // unit for u in uses])
        for item, uses in placed.uses.items()
    }
    for index, job in problem.jobs.items():
        if not any(problem.values[value].readers for value in job.outputs):
            model.add(latency >= ends[index])
        for producer in dict.fromkeys(problem.values[value].producer for value in job.inputs):
            model.add(starts[index] >= ends[producer])
    for (value, target), ways in placed.sources.items():
        model.add(starts[value, target] >= ends[problem.values[value].producer])
        for source, home, link in ways:
            if placed.homes[value].get(source) is not home:
                model.add(starts[value, target] >= ends[value, source]).only_enforce_if(home, link)
    for (value, reader), literals in placed.reads.items():
        for memory, read in literals.items():
            if (value, memory) in ends:
                model.add(starts[reader] >= ends[value, memory]).only_enforce_if(read)
    _add_lanes(placed, latency, unit)
    if placed.limit_memory:
        _add_room(placed, ends, horizon)
    return latency, unit


def _add_lanes(placed: PlacementModel, latency: IntVar, unit: int) -> None:
    model = placed.model
    by_resource: dict[str, list[Use]] = {}
    for use in placed.all_uses():
        if use.cost.busy_ns:
            by_resource.setdefault(use.resource, []).append(use)
    for resource, uses in by_resource.items():
        lanes = placed.platform.lanes(resource)
        if lanes is None or len(uses) <= lanes:
            continue
        lengths = [use.cost.busy_ns // unit for use in uses]
        intervals = [
            model.new_optional_fixed_size_interval_var(placed.starts[use.item], length, use.chosen, "")
            for use, length in zip(uses, lengths, strict=True)
        ]
        if lanes == 1:
            model.add_no_overlap(intervals)
        else:
            model.add_cumulative(intervals, [1] * len(uses), lanes)
        model.add(latency * lanes >= LinearExpr.weighted_sum([use.chosen for use in uses], lengths))


def _add_room(placed: PlacementModel, ends: dict[Item, LinearExpr], horizon: int) -> None:
    """A buffer takes room from the start of the step that writes it to the end of its last reader."""
    model, values = placed.model, placed.problem.values
    for memory, spec in placed.platform.memories.items():
        if spec.capacity_bytes is None or spec.capacity_bytes >= sum(v.size_bytes for v in values.values()):
            continue
        deaths = {value: model.new_int_var(0, horizon, "") for value in values}
        lives = []
        for value, own in values.items():
            writers = [(use.item, use.chosen) for use in placed.uses.get((value, memory), ())]
            if (home := placed.homes[value].get(memory)) is not None and own.view_of is None:
                writers.append((own.producer, home))
            elif home is not None and own.view_of is not None:
                model.add(deaths[own.view_of] >= deaths[value]).only_enforce_if(home)
            for item, chosen in writers:
                lives.append(_Life(placed.starts[item], deaths[value], chosen, own.size_bytes))
                model.add(deaths[value] >= ends[item]).only_enforce_if(chosen)
                model.add(own.size_bytes * chosen <= spec.capacity_bytes)  # even if it lives for no time
        _add_last_uses(placed, memory, deaths, ends)
        if len(lives) <= _MOST_PAIRED:
            _limit_by_pairs(model, lives, spec.capacity_bytes)
        else:
            _limit_by_intervals(model, lives, spec.capacity_bytes, horizon)
            placed.may_crawl = True
        _add_instants(placed, memory, spec.capacity_bytes)


def _limit_by_pairs(model: CpModel, lives: list[_Life], capacity_bytes: int) -> None:
    """At each buffer's birth, those still alive fit beside it.

    A cumulative constraint says the same more briefly, but its intervals have no fixed length here, and the
    solver then rules schedules out a nanosecond at a time.
    """
    for life in lives:
        beside, momentary = [], model.new_bool_var("")  # the last is left to `_add_instants`
        model.add(life.dead <= life.born).only_enforce_if(momentary)
        for other in (other for other in lives if other is not life):
            alive, later, dead = (model.new_bool_var("") for _ in range(3))
            model.add(other.born > life.born).only_enforce_if(later)
            model.add(other.dead <= life.born).only_enforce_if(dead)
            model.add_bool_or([momentary, ~life.chosen, ~other.chosen, alive, later, dead])
            beside.append(other.size_bytes * alive)
        model.add(LinearExpr.sum(beside) <= max(0, capacity_bytes - life.size_bytes))


def _limit_by_intervals(model: CpModel, lives: list[_Life], capacity_bytes: int, horizon: int) -> None:
    intervals = [
        model.new_optional_interval_var(
            life.born, model.new_int_var(0, horizon, ""), life.dead, life.chosen, ""
        )
        for life in lives
    ]
    model.add_cumulative(intervals, [life.size_bytes for life in lives], capacity_bytes)


def _add_instants(placed: PlacementModel, memory: str, capacity_bytes: int) -> None:
    """A job holds its inputs and outputs at once, even if it takes no time. Saying so also shortens the search."""
    values = placed.problem.values
    for index, job in placed.problem.jobs.items():
        held = [(value, placed.reads.get((value, index), {}).get(memory)) for value in job.inputs]
        held += [(value, placed.homes[value].get(memory)) for value in job.outputs]
        sizes = [
            values[v].size_bytes * here for v, here in held if here is not None and values[v].view_of is None
        ]
        placed.model.add(LinearExpr.sum(sizes) <= capacity_bytes)


def _add_last_uses(
    placed: PlacementModel, memory: str, deaths: dict[int, IntVar], ends: dict[Item, LinearExpr]
) -> None:
    for (value, reader), literals in placed.reads.items():
        if memory in literals:
            placed.model.add(deaths[value] >= ends[reader]).only_enforce_if(literals[memory])
    for copy, ways in placed.sources.items():
        for source, home, link in ways:
            if source == memory:
                placed.model.add(deaths[copy[0]] >= ends[copy]).only_enforce_if(home, link)
