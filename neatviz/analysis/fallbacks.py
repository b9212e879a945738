"""What the operators that an accelerator lacks cost: the plan beside one in which it has them all."""

from dataclasses import replace

from neatviz.base.errors import NoRouteError
from neatviz.base.units import format_ms, format_number
from neatviz.graph.edits import set_values
from neatviz.planner.plan import plan
from neatviz.route.route_graph import RouteGraph

_WORTH_SAYING = 0.1  # of the frame's time
_MOST_NAMED = 3


def fallback_line(route: RouteGraph) -> str:
    """Empty unless a fallback costs more than a tenth of the frame."""
    fallbacks = [each for step in route.steps for each in step.operations if each.falls_back_for]
    if not fallbacks or route.untimed or (ideal := _with_every_operator(route)) is None:
        return ""
    if route.latency_ms - ideal.latency_ms <= _WORTH_SAYING * route.latency_ms:
        return ""
    operators = list(dict.fromkeys(operator for each in fallbacks for operator in each.falls_back_for))
    named = ", ".join(operators[:_MOST_NAMED]) + " and others" * (len(operators) > _MOST_NAMED)
    stages = " and ".join(dict.fromkeys(f"'{each.owner}'" for each in fallbacks))
    verb, them = ("is", "it") if len(operators) == 1 else ("are", "them")
    gain = (
        f"one frame alone would take {format_ms(ideal.latency_ms)} instead of {format_ms(route.latency_ms)}"
    )
    if route.throughput_fps and ideal.throughput_fps and ideal.throughput_fps > 1.01 * route.throughput_fps:
        gain += f", at up to {format_number(ideal.throughput_fps)} fps"
    return f"{named} in {stages} {verb} not supported by the accelerator: without {them}, {gain}."


def _with_every_operator(route: RouteGraph) -> RouteGraph | None:
    """By a quick strategy, since a verdict is given at once. A search could only gain more."""
    graph = route.graph if route.optimal is None else replace(route.graph, strategy="rules")
    fallbacks = (each for step in route.steps for each in step.operations if each.falls_back_for)
    graph = set_values(graph, {f"stages.{each.owner}.split": False for each in fallbacks})
    try:
        return plan(graph)
    except NoRouteError:
        return None
