"""The planner, pass by pass."""

from dataclasses import replace

from neatviz.graph.arguments import expect
from neatviz.graph.errors import NeatvizError
from neatviz.graph.model import Graph
from neatviz.ops.inference import checked_stages
from neatviz.planner.assembly import assemble
from neatviz.planner.cautions import cautions
from neatviz.planner.checker import check_route
from neatviz.planner.choices import build_problem, find_choices
from neatviz.planner.fusion import fuse
from neatviz.planner.lowering import lower
from neatviz.planner.reasons import no_route, out_of_room
from neatviz.planner.records import record_passes
from neatviz.planner.route import RouteGraph
from neatviz.planner.segments import FragmentedError
from neatviz.planner.strategies import decide
from neatviz.platforms.library import graph_platform


def plan(graph: Graph) -> RouteGraph:
    """Give every stage a processor, a time and a memory segment, by the graph's strategy."""
    expect("plan", graph=(graph, Graph))
    try:
        route = _run_passes(graph)
    except NeatvizError as error:
        raise graph.origin.locate(error) from None
    if faults := check_route(route):
        raise AssertionError(
            f"The planner made a faulty route, which is a bug in neatviz: {'; '.join(faults)}"
        )
    return replace(route, warnings=route.warnings + cautions(route))


def _run_passes(graph: Graph) -> RouteGraph:
    platform = graph_platform(graph)
    stages = checked_stages(graph)
    program = lower(graph, stages, platform)
    groups = fuse(program, platform, graph.fuse)
    choices = find_choices(groups, program.types, platform)
    problem = build_problem(choices, platform)
    decision = decide(problem, graph.strategy, graph.search_budget)
    if decision.plan is None:
        raise no_route(problem, groups, decision.impossible)
    strategy, warnings = graph.strategy, program.warnings
    if decision.searched:
        warnings += (
            f"The placement by {strategy} does not fit the memories or links, so a search found one.",
        )
        strategy = "latency"
    try:
        steps, buffers = assemble(problem, decision.plan, choices, strategy)
    except FragmentedError as error:
        raise out_of_room(problem, error.memory, error.needed_bytes) from None
    return RouteGraph(
        graph,
        platform,
        steps,
        buffers,
        {name: float(load) for name, load in decision.plan.loads_ns(platform).items()},
        decision.optimal,
        None if decision.bound_ns is None else float(decision.bound_ns),
        warnings,
        record_passes(stages, program, groups, steps, buffers),
        program.tensors,
    )
