"""A route in words."""

import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from neatviz.base.units import (
    NS_PER_MS,
    aligned,
    counted,
    format_bytes,
    format_ms,
    format_number,
    format_range,
)

if TYPE_CHECKING:
    from neatviz.route.route_graph import RouteGraph, Step

_WORTH_SAYING = 0.1


def resource_name(route: "RouteGraph", name: str | None) -> str:
    """For people to read: a processor with its role, a link, or a memory's bandwidth."""
    is_memory = name in route.platform.memories and name not in route.platform.processors
    return f"{name} bandwidth" if is_memory else route.platform.label(str(name))


def stream_noun(route: "RouteGraph") -> str:
    """What to call a stream: "camera" where it has just one live source, and that is a camera."""
    sources = (each for step in route.steps if not step.inputs for each in step.operations)
    live = [each for each in sources if each.op.frame_rate]
    return "camera" if len(live) == 1 and live[0].op.is_camera else "stream"


def headline(route: "RouteGraph") -> str:
    """Latency, throughput and transfers in one line. Other streams would add queueing."""
    if untimed := set(route.untimed):
        return f"No latency or rate, with {counted(len(untimed), 'stage')} untimed; {transfers(route)}."
    rate = "no limit on its rate"
    if route.throughput_fps:
        rate = f"up to {format_number(route.throughput_fps)} fps"
        rate += " for one stream" * (route.graph.run.streams > 1)
        rate += f", limited by {resource_name(route, route.bottleneck)}"
    return f"One frame alone: {format_ms(route.latency_ms)}; {rate}; {transfers(route)}."


def transfers(route: "RouteGraph") -> str:
    count = counted(sum(step.is_transfer for step in route.steps), "transfer")
    return f"{format_bytes(route.transfer_bytes)} in {count}" if route.transfer_bytes else "no bytes copied"


def proof(route: "RouteGraph") -> str:
    """What the search established, or nothing if the strategy does not search."""
    if route.optimal is None:
        return ""
    if route.optimal:
        pins = " and pins" if any(step.pinned for step in route.steps) else ""
        return f"Proved optimal for {route.strategy}, for these fused steps{pins} under this cost model."
    if not route.bound:
        return "The search ran out of budget before it found a bound. Raise 'search_budget'."
    bound = format_ms(route.bound) if route.strategy == "latency" else f"{format_number(route.bound)} fps"
    return f"The search stopped short: no plan beats {bound}, a gap of {route.gap:.1%}."


def provenance(route: "RouteGraph", ranges: bool = True) -> str:
    """Where the route's times come from, and the range that a measurement should lie in."""
    timed = [step for step in route.steps if step.cost.total_ns and not step.is_transfer]
    given = sum(step.cost.given for step in timed)
    if timed and given == len(timed):
        copies = any(step.is_transfer for step in route.steps)
        return "Step times are given by the user" + ("; transfers are modelled." if copies else ".")
    text = f"Times are modelled for {route.platform.name}, not measured"
    text += f", except {given} given by the user." if given else "."
    if route.untimed:
        return f"{text} They are too low: the work of '{route.untimed[0]}' is unknown."
    assumed = sum(step.cost.total_ns for step in route.steps if step.basis == "assumed")
    share = assumed / (sum(step.cost.total_ns for step in route.steps) or 1)
    resting = f"; {share:.0%} of the time rests on assumed numbers" if share >= _WORTH_SAYING else ""
    return f"{text} Likely range: {likely}{resting}." if ranges and (likely := likely_ranges(route)) else text


def likely_ranges(route: "RouteGraph") -> str:
    latencies, rates = route.latency_range_ms, route.throughput_range_fps
    if latencies is None or latencies[0] == latencies[1]:
        return ""
    has_range = rates and rates[0] != rates[1]
    return f"{format_range(*latencies)} ms for one frame alone" + (
        f", {format_range(*rates)} fps" if rates and has_range else ""
    )


def how_sure(step: "Step") -> str:
    """A step's basis and the range of its busy time. Nothing for one that takes none, or whose time is given."""
    if not step.cost.busy_ns or step.basis == "given":
        return ""
    ends = format_range(*(step.busy_ms * factor for factor in step.certainty.busy))
    unlike = f"; unlike the fitted networks, at {' and '.join(step.certainty.unlike)}" * bool(
        step.certainty.unlike
    )
    return f"likely busy for {ends} ms, from {step.basis} numbers{unlike}"


def alternatives(step: "Step", label: Callable[[str], str] = str) -> list[str]:
    """The step's time on each other processor, or why it cannot run there. Like answers share a line."""
    answers: dict[str, list[str]] = {}
    for option in sorted(step.options, key=lambda option: option.cost is None):
        if option.processor != step.resource:
            answer = format_ms(option.cost.total_ns / NS_PER_MS) if option.cost else option.refusal
            answers.setdefault(answer, []).append(label(option.processor))
    return [f"{', '.join(processors)}: {answer}" for answer, processors in answers.items()]


def rates(step: "Step") -> list[str]:
    """How often it runs, unless that is once in every frame."""
    remarks = []
    if step.every != 1:
        remarks.append(f"{counted(step.every.denominator, 'frame')} in every {step.every.numerator}")
    if step.cost.repeat != 1 and not step.is_transfer:  # which says so by its size
        remarks.append(f"{float(step.cost.repeat):g} runs a frame")
    return remarks


def describe(route: "RouteGraph", explain: bool, warnings: bool) -> str:
    title = f"{route.graph.name or 'Route'} on {route.platform.name}, strategy {route.strategy}"
    lines = [title, *filter(None, [headline(route), proof(route), provenance(route)]), ""]
    header, *rows = aligned(
        [("", "step", "op", "runs on", "start", "end", "busy", "policy"), *map(_row, route.steps)]
    )
    lines.append(header)
    for step, row in zip(route.steps, rows, strict=True):
        details = textwrap.wrap(step.reason, 100)
        if how_often := rates(step):
            details.append(f"{', '.join(how_often)}.")
        if explain:
            details += [f"= {line}" for line in step.cost.arithmetic()]
            details += [f"~ {line}" for line in filter(None, [how_sure(step)])]
            details += [f"? {line}" for line in alternatives(step)]
        for buffer in map(route.buffer.__getitem__, step.outputs):
            where = f"{buffer.memory}/{buffer.segment}"
            room = f"room for {buffer.type.rate.most} of " if buffer.type.rate.most > 1 else ""
            details.append(
                f"-> {buffer.id}: {room}{buffer.type}, {format_bytes(buffer.size_bytes)} in {where}"
            )
        lines += [row, *(f"       {line}" for line in details)]
    lines += ["", "* lies on the critical path."]
    if route.setup_ms:
        lines.append(f"Set-up before the first frame: {format_ms(route.setup_ms)}.")
    return "\n".join(lines + [f"Warning: {warning}" for warning in route.warnings if warnings])


def _row(step: "Step") -> tuple[str, str, str, str, str, str, str, str]:
    op = f"{step.op} ({', '.join(step.stages)})" if len(step.stages) > 1 else step.op
    op = op if len(op) <= 40 else f"{step.op} ({len(step.stages)} stages)"
    start, end, busy = map(format_ms, (step.start_ms, step.end_ms, step.busy_ms))
    busy = "untimed" if step.is_untimed else busy
    return "*" if step.critical else "", step.id, op, step.resource, start, end, busy, step.segment_policy
