"""The verdict in words: whether the streams fit, how many would, and what runs out first."""

import math
from dataclasses import dataclass

from neatviz.analysis.fallbacks import fallback_line
from neatviz.base.units import counted, format_bytes, format_fps, format_ms, format_number, format_range
from neatviz.graph.document import WARNING_NOTE
from neatviz.route.describe import resource_name
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.capacity import Capacity, Limit, Status
from neatviz.simulator.doubt import measure_first, room_range
from neatviz.simulator.outputs import OutputReport, report_outputs
from neatviz.simulator.steady import steady_state

STATUS_WORDS: dict[Status | None, str] = {
    "fits": "fits",
    "marginal": "marginal",
    "does_not_fit": "does not fit",
    "unknown": "cannot tell",
    None: "nothing asked",
}
_MOST_OUTPUTS = 3


@dataclass(frozen=True)
class Verdict:
    status: Status | None  # None where there is neither a rate nor a latency limit to meet
    fits: bool | None  # true for marginal, and None for unknown
    room_for: int | None
    line: str


def judge(route: RouteGraph) -> Verdict:
    """By the graph's `run` settings."""
    return word_verdict(Capacity(route, route.graph.run))


def word_verdict(capacity: Capacity) -> Verdict:
    if capacity.miss:
        line = f"Does not fit: {_asked(capacity)}. {_why(capacity, capacity.miss)} {_room_left(capacity)}"
    elif untimed := capacity.route.untimed:
        line = (
            f"Cannot tell yet: the work of '{untimed[0]}' is unknown. Give it {_timing_keys(capacity.route)}."
        )
    elif capacity.status is None:
        line = f"{_unpaced_facts(capacity)}. No rate is asked for."
    elif capacity.status == "unknown":
        line = (
            f"Cannot tell: {_asked(capacity)}. The queues are still filling when the simulation ends, "
            "so the worst latency is unknown. Set 'run.fps'."
        )
    else:
        line = _fit(capacity)
    further = (
        _outputs(capacity),
        _from_the_camera(capacity),
        fallback_line(capacity.route),
        _doubt(capacity),
        _guesses(capacity),
    )
    line = " ".join(filter(None, (line.strip(), *further)))
    return Verdict(capacity.status, capacity.fits, capacity.room_for, line)


def _guesses(capacity: Capacity) -> str:
    """An import's guess, such as a camera's size, lies in no range."""
    stages = capacity.route.graph.stages
    guessed = [name for name, stage in stages.items() if (stage.note or "").startswith(WARNING_NOTE)]
    if not guessed or capacity.status == "unknown":
        return ""
    others = f" and {counted(len(guessed) - 1, 'other stage')}" if guessed[1:] else ""
    return f"This rests on guesses about '{guessed[0]}'{others}: see the warnings."


def _doubt(capacity: Capacity) -> str:
    """Only where a measurement could change the answer's numbers."""
    ends = room_range(capacity)
    is_settled = (ends and ends[0] == ends[1]) or (ends is None and capacity.status)
    figure = None if is_settled or capacity.route.untimed else measure_first(capacity)
    return f"Most worth measuring: {figure.words}." if figure else ""


def room_words(capacity: Capacity) -> str:
    """Such as "about 12 cameras (10 to 14)", where the room is known."""
    most, (low, high) = capacity.room_for or 0, room_range(capacity) or (0, 0)
    if low == high:
        return f"{most:,}"
    sources = (each for step in capacity.route.steps if not step.inputs for each in step.operations)
    live = [each for each in sources if each.op.frame_rate]
    noun = "camera" if len(live) == 1 and live[0].op.is_camera else "stream"
    return f"about {counted(most, noun)} ({low:,} to {high:,})"


def _outputs(capacity: Capacity) -> str:
    """Each output's own numbers, where queues or gates make them differ from the source's."""
    route, streams = capacity.route, capacity.settings.streams
    if not capacity.fits or not (route.has_occasional_output or any(flow.behind for flow in capacity.flows)):
        return ""
    steady = steady_state(capacity)
    if steady.run is None:
        return ""
    reports = report_outputs(route, steady.run.traces, steady.step_fps)
    worst_first = sorted(
        reports, key=lambda name: (-reports[name].dropped_share, -reports[name].latency_ms.get("max", 0))
    )
    named = [name for name in reports if name in worst_first[:_MOST_OUTPUTS]]
    parts = [_output(name, reports[name], streams) for name in named]
    if others := len(reports) - len(named):
        parts.append(f"{counted(others, 'more output')} {'does' if others == 1 else 'do'} no worse")
    return f"{'; '.join(parts)}." if parts else ""


def _output(name: str, report: OutputReport, streams: int) -> str:
    text = f"'{name}' gets {format_fps(report.fps and report.fps / streams)}" + " a stream" * (streams > 1)
    text += f" within {format_ms(report.latency_ms['max'])}" if report.latency_ms else ""
    return text + (f", and {max(report.dropped_share, 0.01):.0%} are dropped" if report.dropped else "")


def _from_the_camera(capacity: Capacity) -> str:
    held_ms = capacity.route.jitter_buffer_ms
    if not held_ms or not capacity.fits:
        return ""
    whole_ms = held_ms + capacity.worst_latency_ms(capacity.settings.streams)
    return f"Camera to result: up to {format_ms(whole_ms)}, with the {format_ms(held_ms)} jitter buffer."


def _timing_keys(route: RouteGraph) -> str:
    """A model whose layers are known, though not all are counted, cannot be described again."""
    own = [each for step in route.steps for each in step.operations if each.owner == route.untimed[0]]
    needs_time = any(each.work.layers or not each.op.is_modelled for each in own)
    return "a measured 'time_ms'" if needs_time else "a 'preset', 'gmacs' or 'time_ms'"


def limit_name(route: RouteGraph, limit: Limit) -> str:
    """What runs out, in a few words."""
    return {
        "time": resource_name(route, limit.name),
        "step": f"'{limit.name}' on {route.step[limit.name].resource}" if limit.kind == "step" else "",
        "footprint": f"{limit.name} capacity",
        "room": f"{limit.name} capacity",
        "stalls": "waiting between steps",
        "min_fps": f"the rate behind '{limit.name}'",
        "latency": "latency limit",
    }[limit.kind]


def _asked(capacity: Capacity) -> str:
    rates = " and ".join(format_number(flow.fps) for flow in capacity.flows if flow.fps)
    return counted(capacity.settings.streams, "stream") + (
        f" at {rates} fps" if rates else " with no set rate"
    )


def _fit(capacity: Capacity) -> str:
    streams = capacity.settings.streams
    facts = f"{_asked(capacity)}, {format_ms(capacity.worst_latency_ms(streams))} a frame"
    if capacity.trial(streams) is None:
        facts += " (estimated, as the run is too large to simulate)"
    if capacity.status == "fits":
        return f"Fits: {facts}. {_room_to_grow(capacity)}"
    fullest = capacity.fullest(streams)
    load = f"{limit_name(capacity.route, fullest)} is {_percent_down(fullest.share or 0)} full"
    return f"Fits, but marginal: {facts}. {load}. {_room_to_grow(capacity, fullest)}"


def _percent_down(share: float) -> str:
    """To a tenth near the ends of the marginal range, so that 99.9% does not read as 100%, nor 90.4% as 90%."""
    tenths = math.floor(share * 1000 + 1e-3)
    return f"{tenths / 10:g}%" if tenths < 910 or tenths > 990 else f"{tenths // 10}%"


def _room_to_grow(capacity: Capacity, named: Limit | None = None) -> str:
    most, settings = capacity.room_for, capacity.settings
    dropping = (capacity.route.steps[index] for flow in capacity.flows for index in flow.behind)
    loose = next(
        (
            step.id
            for step in dropping
            if step.queueing and not step.queueing.min_fps and step.queueing.keeps_latest
        ),
        None,
    )
    if most is None:
        return f"More streams only make '{loose}' drop more frames." if loose else "Nothing runs out."
    room = f"Room for {room_words(capacity)}" + (
        f" with {settings.headroom:.0%} to spare" if settings.headroom else ""
    )
    room += f" if '{loose}' may drop any share of frames" if loose and most > settings.streams else ""
    room += ", so it may not fit" if (room_range(capacity) or (most,))[0] < settings.streams else ""
    limit = capacity.missed(most + 1)
    if limit is None or (named and (limit.kind, limit.name) == (named.kind, named.name)):
        return f"{room}."
    if limit.kind == "latency":
        return f"{room}; the {format_ms(settings.max_latency_ms or 0)} limit is reached first."
    if limit.kind == "stalls":
        return f"{room}; more would lose frames or fall behind, as steps wait for each other."
    return f"{room}; {limit_name(capacity.route, limit)} runs out first."


def _room_left(capacity: Capacity) -> str:
    _, high = room_range(capacity) or (0, 0)
    if capacity.room_for or high:
        return (
            f"Room for {room_words(capacity)}{', so it may yet fit' * (high >= capacity.settings.streams)}."
        )
    return "Not even one fits." if capacity.room_for == 0 and capacity.settings.streams > 1 else ""


def _why(capacity: Capacity, limit: Limit) -> str:
    route, settings = capacity.route, capacity.settings
    name = limit_name(route, limit)
    if limit.kind == "footprint":
        return f"{name} runs out: {_footprint(capacity, limit.name)}."
    if limit.kind == "step":
        step = route.step[limit.name]
        busy = format_ms(step.busy_ms / step.every)
        return f"'{step.id}' is busy on {step.resource} for {busy} a frame, longer than a frame lasts."
    if limit.kind == "latency":
        worst = format_ms(capacity.worst_latency_ms(settings.streams))
        late = f"A frame takes up to {worst}, which is over the limit of {format_ms(settings.max_latency_ms or 0)}."
        if capacity.has_rate:
            return late
        alone = f"one alone takes {format_ms(route.latency_ms)}"
        return f"{late} Frames are sent as fast as they are accepted, and queue; {alone}."
    if limit.kind == "min_fps":
        rule = route.step[limit.name].queueing
        least_fps = (rule and rule.min_fps) or 0
        passed = format_fps(least_fps / (limit.share or 1))
        return (
            f"'{limit.name}' passes {passed} of each stream, and its 'min_fps' is {format_number(least_fps)}."
        )
    if limit.kind == "stalls":
        outcome = "fall ever further behind" if settings.overflow == "block" else "are dropped"
        return f"Nothing is full on average, but steps wait for each other, and frames {outcome}."
    if limit.share is None:
        return f"{name} runs out first: frames wait too long for their buffers."
    allowed = f", and {1 - settings.headroom:.0%} is allowed" if settings.headroom else ""
    percent = math.ceil(limit.share * 100 - 1e-6)  # up, so that a near miss does not read as 100%
    return f"{name} runs out first: it needs {percent:,}%{allowed}."


def _footprint(capacity: Capacity, memory: str) -> str:
    footprint, streams = capacity.demand.footprints[memory], capacity.settings.streams
    buffers = "a frame for each camera" if footprint.live_bytes and streams > 1 else "one frame's buffers"
    buffers = "each stream's buffer pools" if footprint.pool_bytes else buffers
    contents = f"the weights and {buffers} take" if footprint.weight_bytes else f"with {buffers} it needs"
    needed, held = format_bytes(footprint.needed_bytes(streams)), format_bytes(footprint.capacity_bytes)
    return f"{contents} {needed}, and it holds {held}"


def _unpaced_facts(capacity: Capacity) -> str:
    route, streams, steady = capacity.route, capacity.settings.streams, steady_state(capacity)
    facts = f"{format_ms(route.latency_ms)} a frame" + " alone" * (streams > 1)
    if (latencies := route.latency_range_ms) and latencies[0] != latencies[1]:
        facts += f" ({format_range(*latencies)} ms)"
    if not steady.throughput_fps or not steady.bottleneck:
        return facts
    rate = f"up to {format_number(steady.throughput_fps)} fps" + f" over {streams:,} streams" * (streams > 1)
    if (rates := route.throughput_range_fps) and rates[0] != rates[1]:
        scale = steady.throughput_fps / (route.throughput_fps or 1)
        rate += f" ({format_range(rates[0] * scale, rates[1] * scale)})"
    return f"{facts}, and {rate}; {steady.bottleneck_name} runs out first"
