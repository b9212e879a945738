"""The verdict in words: whether the streams fit, how many would, and what runs out first."""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from neatviz.analysis.fallbacks import fallback_line
from neatviz.base.units import counted, format_bytes, format_fps, format_ms, format_number, format_range
from neatviz.graph.document import WARNING_NOTE
from neatviz.route.describe import resource_name, stream_noun
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.capacity import Capacity, Limit, Status
from neatviz.simulator.doubt import measure_first, room_range
from neatviz.simulator.outputs import OutputReport, report_outputs
from neatviz.simulator.steady import steady_state
from neatviz.simulator.trials import LongTrialError, quick_trials_only

STATUS_WORDS: dict[Status | None, str] = {
    "fits": "fits",
    "marginal": "marginal",
    "does_not_fit": "does not fit",
    "unknown": "cannot tell",
    None: "no rate set",
}
_MOST_OUTPUTS = 3


@dataclass(frozen=True)
class Verdict:
    status: Status | None  # None where there is neither a rate nor a latency limit to meet
    fits: bool | None  # true for marginal, and None for unknown
    room_for: int | None
    answer: str  # with whatever it would mislead without
    details: tuple[str, ...] = ()  # sentences that few need, which the page keeps in its small print
    is_whole: bool = True  # false while a long simulation has yet to fill in the rest

    @property
    def line(self) -> str:
        return " ".join((self.answer, *self.details))


def judge(route: RouteGraph) -> Verdict:
    """By the graph's `run` settings."""
    return word_verdict(Capacity(route, route.graph.run))


def judge_quickly(route: RouteGraph) -> Verdict:
    """As much of `judge`'s verdict as needs no long simulation."""
    capacity = Capacity(route, route.graph.run)
    with quick_trials_only(), suppress(LongTrialError):
        return word_verdict(capacity)
    with quick_trials_only(), suppress(LongTrialError):
        if capacity.fits is not None:
            lead = {"fits": "Fits", "marginal": "Fits, but marginal"}.get(
                capacity.status or "", "Does not fit"
            )
            answer = f"{lead}: {_asked(capacity)}. Simulating to find the most that fit…"
            return Verdict(capacity.status, capacity.fits, None, answer, is_whole=False)
    return Verdict(None, None, None, f"Simulating: {_asked(capacity)}…", is_whole=False)


def word_verdict(capacity: Capacity) -> Verdict:
    reports = _output_reports(capacity)
    outputs = _outputs(reports, capacity.settings.streams)
    drops_frames = any(report.dropped for report in reports.values())
    answer = (_answer(capacity), outputs * drops_frames, fallback_line(capacity.route), _guesses(capacity))
    details = (outputs * (not drops_frames), _from_the_camera(capacity), _doubt(capacity))
    return Verdict(
        capacity.status, capacity.fits, capacity.room_for, _joined(*answer), tuple(filter(None, details))
    )


def _joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def _answer(capacity: Capacity) -> str:
    if capacity.miss:
        return _joined(
            f"Does not fit: {_asked(capacity)}.", _why(capacity, capacity.miss), _room_left(capacity)
        )
    if untimed := capacity.route.untimed:
        keys = _timing_keys(capacity.route)
        return f"Cannot tell yet: the work of '{untimed[0]}' is unknown. Give it {keys}."
    if capacity.status is None:
        return f"No frame rate is set: {_unpaced_facts(capacity)}."
    if capacity.status == "unknown":
        return (
            f"Cannot tell: {_asked(capacity)}. The queues are still filling when the simulation ends, "
            "so the worst latency is unknown. Set 'run.fps'."
        )
    return _fit(capacity)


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
    number = None if is_settled or capacity.route.untimed else measure_first(capacity)
    return f"Most worth measuring: {number.words}." if number else ""


def room_words(capacity: Capacity) -> str:
    """Such as "about 12 cameras (10 to 14)", where the room is known."""
    most, (low, high) = capacity.room_for or 0, room_range(capacity) or (0, 0)
    if low == high:
        return f"{most:,}"
    return f"about {counted(most, stream_noun(capacity.route))} ({low:,} to {high:,})"


def _output_reports(capacity: Capacity) -> Mapping[str, OutputReport]:
    """Each output's own numbers, where queues or gates make them differ from the source's."""
    route = capacity.route
    if not capacity.fits or not (route.has_occasional_output or any(flow.behind for flow in capacity.flows)):
        return {}
    steady = steady_state(capacity)
    return report_outputs(route, steady.run.traces, steady.step_fps) if steady.run else {}


def _outputs(reports: Mapping[str, OutputReport], streams: int) -> str:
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
    step = route.step[limit.name] if limit.kind == "step" else None
    return {
        "time": resource_name(route, limit.name),
        "step": f"'{limit.name}' on {resource_name(route, step.resource)}" if step else "",
        "footprint": f"{limit.name} capacity",
        "room": f"{limit.name} capacity",
        "stalls": "waiting between steps",
        "min_fps": f"the 'min_fps' of '{limit.name}'",
        "latency": "latency limit",
    }[limit.kind]


def _asked(capacity: Capacity, most: int | None = None) -> str:
    """Such as "4 cameras at 30 fps", or "4 of at most 62 cameras at 30 fps"."""
    streams, noun = capacity.settings.streams, stream_noun(capacity.route)
    count = counted(streams, noun) if most is None else f"{streams:,} of at most {counted(most, noun)}"
    rates = " and ".join(format_number(flow.fps) for flow in capacity.flows if flow.fps)
    return count + (f" at {rates} fps" if rates else " with no set rate")


def _fit(capacity: Capacity) -> str:
    most, settings = capacity.room_for, capacity.settings
    load, loose = _asked(capacity, most), _queue_with_no_minimum(capacity)
    if most is not None:
        load += f" with {settings.headroom:.0%} to spare" if settings.headroom else ""
        load += _likely_most(capacity)
        load += f", if '{loose}' may drop any share of frames" if loose and most > settings.streams else ""
    if capacity.status == "fits":
        return _joined(f"Fits: {load}.", _first_limit(capacity), _worst_latency(capacity))
    fullest = capacity.fullest(settings.streams)
    full = f"{limit_name(capacity.route, fullest)} is {_percent_down(fullest.share or 0)} full."
    return _joined(
        f"Fits, but marginal: {load}.", full, _first_limit(capacity, fullest), _worst_latency(capacity)
    )


def _worst_latency(capacity: Capacity) -> str:
    """Under load, and so worded that nobody takes it for the plan's time for one frame alone."""
    streams = capacity.settings.streams
    load = f" with all {streams:,} running" if streams > 2 else " with both running" * (streams == 2)
    estimated = " (estimated, as the run is too large to simulate)" * (capacity.trial(streams) is None)
    return f"Worst latency{load}: {format_ms(capacity.worst_latency_ms(streams))}{estimated}."


def _likely_most(capacity: Capacity) -> str:
    """The range of the most streams that fit, and whether the answer would differ at its other end."""
    (low, high), streams = room_range(capacity) or (0, 0), capacity.settings.streams
    if low == high:
        return ""
    doubt = ", so it may yet fit" if capacity.miss else ", so it may not fit"
    return f" (the maximum is likely {low:,} to {high:,}{doubt * (low < streams <= high)})"


def _percent_down(share: float) -> str:
    """To a tenth near the ends of the marginal range, so that 99.9% does not read as 100%, nor 90.4% as 90%."""
    tenths = math.floor(share * 1000 + 1e-3)
    return f"{tenths / 10:g}%" if tenths < 910 or tenths > 990 else f"{tenths // 10}%"


def _queue_with_no_minimum(capacity: Capacity) -> str | None:
    """One that drops frames and has no `min_fps`, so that no share of dropped frames counts as a miss."""
    dropping = (capacity.route.steps[index] for flow in capacity.flows for index in flow.behind)
    rules = ((step.id, step.queueing) for step in dropping)
    return next((name for name, rule in rules if rule and rule.keeps_latest and not rule.min_fps), None)


def _first_limit(capacity: Capacity, named: Limit | None = None) -> str:
    """What one stream more than the most would miss, unless that has been `named` already."""
    if capacity.room_for is None:
        loose = _queue_with_no_minimum(capacity)
        return f"More streams only make '{loose}' drop more frames." if loose else "Nothing runs out."
    limit = capacity.missed(capacity.room_for + 1)
    if limit is None or (named and (limit.kind, limit.name) == (named.kind, named.name)):
        return ""
    if limit.kind == "latency":
        return f"The {format_ms(capacity.settings.max_latency_ms or 0)} limit is reached first."
    if limit.kind == "stalls":
        return "More would lose frames or fall behind, as steps wait for each other."
    if limit.kind == "min_fps":
        return f"With more, '{limit.name}' would pass fewer frames than its 'min_fps'."
    return f"{limit_name(capacity.route, limit)} runs out first."


def _room_left(capacity: Capacity) -> str:
    most, likely = capacity.room_for, _likely_most(capacity)
    if most:
        return f"At most {most:,} {'fits' if most == 1 else 'fit'}{likely}."
    return f"Not even one fits{likely}." if most == 0 and (likely or capacity.settings.streams > 1) else ""


def _why(capacity: Capacity, limit: Limit) -> str:
    route, settings = capacity.route, capacity.settings
    name = limit_name(route, limit)
    if limit.kind == "footprint":
        return f"{name} runs out: {_footprint(capacity, limit.name)}."
    if limit.kind == "step":
        step = route.step[limit.name]
        busy = format_ms(step.busy_ms / step.every)
        where = resource_name(route, step.resource)
        return f"'{step.id}' is busy on {where} for {busy} a frame, longer than the time between frames."
    if limit.kind == "latency":
        worst = format_ms(capacity.worst_latency_ms(settings.streams))
        late = f"The worst latency is {worst}, which is over the limit of {format_ms(settings.max_latency_ms or 0)}."
        if capacity.has_rate:
            return late
        alone = f"one frame alone takes {format_ms(route.latency_ms)}"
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
    facts = f"one frame alone takes {format_ms(route.latency_ms)}"
    if (latencies := route.latency_range_ms) and latencies[0] != latencies[1]:
        facts += f" ({format_range(*latencies)} ms)"
    if not steady.throughput_fps or not steady.bottleneck:
        return facts
    rate = f"{format_number(steady.throughput_fps)} fps"
    if (rates := route.throughput_range_fps) and rates[0] != rates[1]:
        scale = steady.throughput_fps / (route.throughput_fps or 1)
        rate += f" ({format_range(rates[0] * scale, rates[1] * scale)})"
    rate += f" over {streams:,} streams" * (streams > 1)
    return f"{facts}, and it can reach {rate}. {steady.bottleneck_name} runs out first"
