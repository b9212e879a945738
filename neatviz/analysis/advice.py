"""What would make the streams fit. Each piece of advice has been tried, and is given only if it works."""

from dataclasses import dataclass, replace

from neatviz.analysis.what_if import QUICK_BUDGET, better_strategies, has_choices, try_plan
from neatviz.graph.graph import STRATEGIES
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.capacity import Capacity

_DEPTHS = (2, 4, 8, 16, 32, 64, 128, 256)
_SHARES_OF_THE_TOP_RATE = (1 / 2, 1 / 4, 1 / 8, 1 / 16)


@dataclass(frozen=True)
class Advice:
    """A new value for a setting, which is named by its dotted path."""

    path: str
    value: str | float
    label: str  # for a button
    reason: str


def advised_line(verdict: str, route: RouteGraph) -> str:
    """A verdict's line, and then what would make it fit."""
    changes = ", or with ".join(f"'{advice.path}: {advice.value}'" for advice in remedies(route))
    return f"{verdict} It would fit with {changes}." if changes else verdict


def offers(route: RouteGraph) -> list[Advice]:
    """What would make it fit, or else the strategies that are clearly better at their aim and spoil no fit."""
    if found := remedies(route):
        return found[:2]
    return [
        Advice("strategy", better.name, f"Optimise {better.name}", better.summary)
        for better in better_strategies(route)
        if better.route and (_fits(better.route) or not _fits(route))
    ]


def remedies(route: RouteGraph) -> list[Advice]:
    capacity = Capacity(route, route.graph.run)
    if capacity.miss is None or route.untimed:
        return []
    found = (
        ("strategy", _strategy(route), "the {} strategy"),
        ("run.fps", _rate(capacity), "{} fps"),
        ("run.queue_depth", _queue_depth(capacity), "queues of {}"),
    )
    return [
        Advice(path, value, f"Fits with {words.format(value)}", f"Sets '{path}' to {value}.")
        for path, value, words in found
        if value
    ]


def _fits(route: RouteGraph, **changes: float | None) -> bool:
    run = route.graph.run.model_copy(update=changes)
    return bool(Capacity(replace(route, graph=replace(route.graph, run=run)), run).fits)


def _queue_depth(capacity: Capacity) -> int | None:
    """Longer queues ride out a slow step. Shorter ones hold fewer frames of an unpaced source."""
    assert capacity.miss
    now, depths = capacity.settings.queue_depth, []
    if capacity.miss.kind == "stalls" and _fits(capacity.route, queue_depth=_DEPTHS[-1], max_latency_ms=None):
        depths = [depth for depth in _DEPTHS if depth > now]
    elif capacity.miss.kind == "latency" and not capacity.has_rate:
        depths = [depth for depth in (2, 1) if depth < now]
    return next((depth for depth in depths if _fits(capacity.route, queue_depth=depth)), None)


def _rate(capacity: Capacity) -> float | None:
    """An unpaced source fills every queue, and a paced one need not."""
    if capacity.has_rate or not capacity.route.throughput_fps:
        return None
    top_fps = capacity.route.throughput_fps / capacity.settings.streams
    rates = (float(f"{top_fps * share:.2g}") for share in _SHARES_OF_THE_TOP_RATE)
    fps = next((fps for fps in rates if 0.001 <= fps <= 1e6 and _fits(capacity.route, fps=fps)), None)
    return int(fps) if fps and fps.is_integer() else fps


def _strategy(route: RouteGraph) -> str | None:
    """A short search shows whether one is worth the graph's whole budget, which is what the user would get."""
    graph = route.graph
    others = sorted(set(STRATEGIES) - {route.strategy}, reverse=True) if has_choices(route) else []
    budgets = dict.fromkeys((min(QUICK_BUDGET, graph.search_budget), graph.search_budget))

    def helps(strategy: str, budget: float) -> bool:
        other = try_plan(strategy, replace(graph, strategy=strategy, search_budget=budget)).route
        return other is not None and _fits(other)

    return next((name for name in others if all(helps(name, budget) for budget in budgets)), None)
