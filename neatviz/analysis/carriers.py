"""Which chip carries a pipeline: each platform's verdict in streams, latency and watts, and what it assumes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from neatviz.analysis.verdict import STATUS_WORDS, limit_name, room_words
from neatviz.analysis.what_if import Alternative
from neatviz.base.units import format_fps, format_ms, format_number, format_range
from neatviz.ops.work import FLOAT_NETWORK, VALUE_BYTES
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.capacity import Capacity
from neatviz.simulator.steady import steady_state

_WORTH_SAYING = 0.1  # of a frame's time
_MOST_NAMED = 3


@dataclass(frozen=True)
class Carrier:
    """One platform's answer, in words. With no route, `assumes` says why."""

    name: str
    verdict: str
    assumes: str
    room: str = ""
    limit: str = ""
    latency: str = ""
    watts: float | None = None
    fits: bool | None = None


def carrier(alternative: Alternative) -> Carrier:
    if (route := alternative.route) is None:
        return Carrier(alternative.name, "no route", alternative.summary, fits=False)
    capacity = Capacity(route, route.graph.run)
    steady, ends = steady_state(capacity), route.latency_range_ms
    latency = format_ms(route.latency_ms) + (
        f" ({format_range(*ends)} ms)" if ends and ends[0] != ends[1] else ""
    )
    room, limit = (
        f"up to {format_fps(steady.throughput_fps)}" * bool(steady.throughput_fps),
        steady.bottleneck_name,
    )
    if capacity.room_for is not None:
        missed = capacity.missed(capacity.room_for + 1)
        room, limit = room_words(capacity), limit_name(route, missed) if missed else limit
    verdict, assumes = STATUS_WORDS[capacity.status], " ".join(_assumptions(route))
    watts = None if capacity.miss else steady.watts
    return Carrier(
        alternative.name, verdict, assumes, room, limit or "nothing", latency, watts, capacity.fits
    )


def _assumptions(route: RouteGraph) -> Iterator[str]:
    networks: dict[str, None] = {}
    for step in route.steps:
        if step.demand and (kind := step.demand.works[-1].kind) in VALUE_BYTES and not step.cost.given:
            precision = "fp32" if kind == FLOAT_NETWORK else kind.partition("_")[0]
            batch = f" in batches of {step.demand.batch}" * (step.demand.batch > 1)
            networks[f"{precision} on {route.platform.label(step.resource)}{batch}, {step.basis}"] = None
    if networks:
        yield f"Networks in {'; '.join(networks)}."
    least_ns = _WORTH_SAYING * sum(step.cost.total_ns for step in route.steps)
    guessed = [step for step in route.steps if step.basis == "assumed" and step.cost.total_ns > least_ns]
    others = [step for step in guessed if step.role != "model"][:_MOST_NAMED]
    if named := [f"'{step.id}' on {route.platform.label(step.resource)}" for step in others]:
        yield f"Assumed rates for {', '.join(named)}."
    if route.graph.set_aside:
        yield "Pins and times for processors that it lacks are not used."
    if route.platform.idle_watts is not None:
        is_card = any(not link.by for link in route.platform.links)
        yield (
            f"Idle power is {route.platform.basis_of('idle_watts')}"
            + ", for the card without its host" * is_card
            + "."
        )


def best_carrier(carriers: Sequence[Carrier]) -> str:
    """The answer in a sentence, where the graph asks for a rate or a latency."""
    if not (fitting := [each for each in carriers if each.fits]):
        return "It fits on no platform." if all(each.fits is False for each in carriers) else ""
    answer = f"It fits on {', '.join(each.name for each in fitting)}."
    frugal = min((each for each in fitting if each.watts), key=lambda each: each.watts or 0, default=None)
    if frugal is None or len(fitting) == 1:
        return answer
    return f"{answer} {frugal.name} needs the least power, about {format_number(frugal.watts or 0)} W."
