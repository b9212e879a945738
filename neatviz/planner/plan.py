"""The planner, pass by pass. Each pass gives a new form of the graph, and its own record of what it did.

1. infer types      ops/typecheck.py
2. lower            lower/stages.py      ┐
3. fuse             lower/fuse.py        ├ once for each choice of targets that candidates.py tries
4. place and order  place/strategies.py  │
5. add transfers    place/schedule.py    ┘
6. assign segments  emit/segments.py
7. check            route/check.py
"""

from contextlib import nullcontext
from dataclasses import replace

from neatviz.base.arguments import expect
from neatviz.base.collector import collector_paused
from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.ops.typecheck import checked_stages
from neatviz.planner.candidates import place_best
from neatviz.planner.emit.assemble import assemble
from neatviz.planner.lower.fuse import record_fusion
from neatviz.planner.lower.stages import GraphLowering
from neatviz.planner.place.strategies import SEARCHES
from neatviz.platforms.load import graph_platform
from neatviz.route.check import check_route, record_check
from neatviz.route.route_graph import RouteGraph
from neatviz.route.warnings import route_warnings


def plan(graph: Graph) -> RouteGraph:
    """Give every stage a processor, a time and a memory segment, by the graph's strategy."""
    expect("plan", graph=(graph, Graph))
    with nullcontext() if graph.strategy in SEARCHES else collector_paused():  # a search may take minutes
        return _checked_route(graph)


def _checked_route(graph: Graph) -> RouteGraph:
    try:
        route = _run_passes(graph)
    except NeatvizError as error:
        raise graph.origin.locate(error) from None
    if faults := check_route(route):
        raise AssertionError(
            f"The planner made a faulty route, which is a bug in neatviz: {'; '.join(faults)}"
        )
    return replace(
        route, warnings=route.warnings + route_warnings(route), passes=(*route.passes, record_check())
    )


def _run_passes(graph: Graph) -> RouteGraph:
    platform = graph_platform(graph)
    lowering = GraphLowering(graph, checked_stages(graph), platform)
    placed = place_best(lowering)
    program, decision = placed.program, placed.decision
    strategy, warnings = graph.strategy, program.warnings
    if decision.searched:
        warnings += (
            f"The placement by {strategy} does not fit the memories or links, so a search found one.",
        )
        strategy = "latency"
    emitted = assemble(placed.problem, placed.schedule, placed.choices, strategy)
    return RouteGraph(
        graph,
        platform,
        emitted.steps,
        emitted.buffers,
        {name: float(load) for name, load in placed.schedule.loads_ns(platform).items()},
        decision.optimal,
        None if decision.bound_ns is None else float(decision.bound_ns),
        warnings,
        (
            lowering.record_types(),
            program.record(),
            record_fusion(placed.choices.groups, platform),
            *emitted.records(),
        ),
        program.tensors,
    )
