"""Answers found by planning again: another processor, strategy or platform, and worse assumed numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from neatviz.analysis.verdict import Verdict, judge
from neatviz.base.errors import InputError, NeatvizError
from neatviz.base.units import format_fps, format_ms
from neatviz.graph.edits import set_values, update_stage
from neatviz.graph.graph import Graph
from neatviz.planner.plan import plan
from neatviz.platforms.load import BUILT_IN, platform_document
from neatviz.platforms.provenance import PlatformNumber, platform_numbers
from neatviz.platforms.switching import switch_platform
from neatviz.route.route_graph import RouteGraph, Step

_CLEARLY_BETTER = 1.1
WORSE_BY = 0.3
QUICK_BUDGET = 0.3


@dataclass(frozen=True)
class Alternative:
    """Another plan, or why there is none."""

    name: str
    route: RouteGraph | None
    summary: str = ""


def try_plan(name: str, graph: Graph) -> Alternative:
    try:
        return Alternative(name, plan(graph))
    except NeatvizError as error:
        return Alternative(name, None, error.message)


def pin_step(graph: Graph, step: Step, processor: str | None) -> Graph:
    """Pin every stage of a step, or the conversions that it stands for. None removes the pins."""
    for operation in step.operations:
        if not (operation.is_absorbed or (operation.inserted and step.stages)):  # those follow their step
            graph = update_stage(graph, operation.owner, {operation.pin_key: processor})
    return graph


def runner_up(route: RouteGraph, step_id: str) -> Alternative | None:
    """The best whole plan with this step on another processor. None if no other can run it."""
    step = route.step[step_id]
    others = [
        option.processor for option in step.options if option.cost and option.processor != step.resource
    ]
    tries = [try_plan(name, pin_step(route.graph, step, name)) for name in others]
    routes = [(each.name, each.route) for each in tries if each.route]
    if not routes:
        return next(iter(tries), None)
    name, other = min(routes, key=lambda each: _objective(each[1], route.strategy))
    return Alternative(name, other, f"On {route.platform.label(name)}: {change_summary(route, other)}")


def _objective(route: RouteGraph, strategy: str) -> float:
    return max(route.loads_ns.values()) if strategy == "throughput" else route.latency_ms


def change_summary(before: RouteGraph, after: RouteGraph) -> str:
    change_ms = after.latency_ms - before.latency_ms
    change = f"{'+' if change_ms > 0 else '−'}{format_ms(abs(change_ms))}" if change_ms else "no change"
    rates = f"{format_fps(after.throughput_fps)} against {format_fps(before.throughput_fps)}"
    return f"{format_ms(after.latency_ms)} for one frame alone ({change}), and {rates}."


def has_choices(route: RouteGraph) -> bool:
    """Whether any step could run elsewhere."""
    return any(sum(option.cost is not None for option in step.options) > 1 for step in route.steps)


def better_strategies(route: RouteGraph) -> list[Alternative]:
    """The searches that beat this plan by a tenth or more at their own aim, found on a small budget."""
    if not has_choices(route):
        return []
    better = []
    for strategy in (name for name in ("latency", "throughput") if name != route.strategy):
        other = try_plan(strategy, replace(route.graph, strategy=strategy, search_budget=QUICK_BUDGET)).route
        own = _objective(route, strategy)
        if other and own and _objective(other, strategy) * _CLEARLY_BETTER <= own:
            better.append(
                Alternative(strategy, other, f"The {strategy} strategy gives {change_summary(route, other)}")
            )
    return better


def on_every_platform(graph: Graph) -> Iterator[Alternative]:
    for name in BUILT_IN:
        yield try_plan(name, switch_platform(graph, name))


@dataclass(frozen=True)
class Robustness:
    """The verdict with every assumed number 30% worse, and the number that matters most."""

    verdict: Verdict | None  # None if the platform assumes nothing that bears on time
    survives: bool
    measure_first: PlatformNumber | None
    line: str


def robustness(route: RouteGraph) -> Robustness:
    graph = route.graph
    numbers = platform_numbers(platform_document(graph.platform, graph.files))
    assumed = [number for number in numbers if number.basis == "assumed" and number.worse(WORSE_BY)]
    if not assumed:
        return Robustness(None, True, None, "The platform marks no number as assumed.")
    before, after = judge(route), judge(plan(_worsened(graph, assumed)))
    culprit = _most_telling(route, assumed)
    survives = after.fits == before.fits
    line = f"With every assumed number {WORSE_BY:.0%} worse"
    line += ": " if before.fits is None else f", the verdict {'holds' if survives else 'changes'}. "
    line += after.line + (f" Of the assumed numbers, {culprit.path} matters most." if culprit else "")
    return Robustness(after, survives, culprit, line)


def _worsened(graph: Graph, numbers: list[PlatformNumber]) -> Graph:
    return set_values(graph, {f"platform.{number.path}": number.worse(WORSE_BY) for number in numbers})


def _most_telling(route: RouteGraph, assumed: list[PlatformNumber]) -> PlatformNumber | None:
    """The number that alone costs the most latency or throughput, among those of processors in use."""
    used = {step.resource for step in route.steps}
    quick = replace(route.graph, strategy="heft" if route.optimal is not None else route.strategy)
    base, harm = plan(quick), {}
    for number in assumed:
        section, name, *_ = number.path.split(".")
        if section != "processors" or name in used:
            try:
                worse = plan(_worsened(quick, [number]))
            except InputError:
                continue
            slower = max(worse.loads_ns.values()) / (max(base.loads_ns.values()) or 1)
            harm[number] = max(slower, worse.latency_ms / (base.latency_ms or 1))
    return max(harm, key=harm.__getitem__) if harm and max(harm.values()) > 1.001 else None
