"""A plan beside its measured times, and the platform that they make."""

import glob
import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

from neatviz.analysis.calibration.fitting import (
    Measured,
    figures_under,
    modelled_ms,
    part_ms,
    refit,
    with_figures,
)
from neatviz.analysis.calibration.matching import Match, match, runs_in_a_frame
from neatviz.analysis.what_if import pin_step, try_plan
from neatviz.base.errors import InputError
from neatviz.base.units import NS_PER_MS, counted, format_number
from neatviz.importers.timings.reading import read_timings
from neatviz.importers.timings.timing import Part, Unused
from neatviz.platforms.figures import figure_of
from neatviz.platforms.load import load_platform, revised_platform
from neatviz.platforms.spec import Link, Processor
from neatviz.route.route_graph import RouteGraph, Step

_MISFIT = 0.1
_SUSPECT = 10  # a time that is out by this factor may be in another unit
_MOST_NAMED = 6
_SUFFIX = "-measured"
OwnerKey = tuple[str, str]  # the section of a platform, and the processor's name or the link's index in it


@dataclass(frozen=True)
class StepResult:
    step: Step
    part: Part
    modelled_ms: float
    measured_ms: float
    calibrated_ms: float


@dataclass(frozen=True)
class Correction:
    path: str
    before: float
    after: float
    is_settled: bool  # false where it could only move together with others


@dataclass(frozen=True)
class Calibration:
    route: RouteGraph  # with each step on the processor that it was measured on
    results: Sequence[StepResult]
    corrections: Sequence[Correction]
    unused: Sequence[Unused]
    remarks: Sequence[str]
    platform: Mapping[str, Any]  # as its file holds it


def calibrate(route: RouteGraph, files: Mapping[str, bytes]) -> Calibration:
    """`files` are measurements of this very graph, by name. A step that has several times takes their median."""
    matches, unused, remarks = _matched(route, files)
    route = _as_measured(route, matches, remarks)
    samples: dict[tuple[str, Part], list[float]] = defaultdict(list)
    for each in matches:
        if not each.timing.ms and each.step in route.step and not route.step[each.step].cost.busy_ns:
            continue  # both agree that it is free
        if reason := _refusal(route, each):
            unused.append(Unused(each.timing.title, reason))
        else:
            samples[each.step, each.timing.part].append(_ms_a_frame(route.step[each.step], each))
    unused = list(dict.fromkeys(unused))  # a row with two times is refused twice
    if not samples:
        reasons = " ".join(f"{title}: {reason}" for title, reason in unused[:3])
        raise InputError("No measured time belongs to a step of this plan.", reasons or "There are no rows.")
    by_owner: dict[OwnerKey, list[Measured]] = defaultdict(list)
    for (step_id, part), times in samples.items():
        step = route.step[step_id]
        by_owner[_owner_key(route, step)].append(Measured(step, part, statistics.median(times)))
    results, corrections, changes = _refitted(route, by_owner)
    platform = _platform(route, changes, corrections)
    remarks += _doubts(route, results, corrections)
    return Calibration(route, results, corrections, unused, remarks, platform)


def _matched(route: RouteGraph, files: Mapping[str, bytes]) -> tuple[list[Match], list[Unused], list[str]]:
    matches, unused, remarks = list[Match](), list[Unused](), list[str]()
    for name, data in files.items():
        timings = read_timings(name, data).within(name)
        unused += timings.unused
        remarks += timings.remarks
        for each in match(route, timings):
            if isinstance(each, Match):
                matches.append(each)
            else:
                unused.append(each)
    if guessed := [each.step for each in matches if each.is_guess]:
        remarks.append(f"No names tell {_listed(guessed)} apart, so they were matched in order of time.")
    return matches, unused, remarks


def _measured_on(route: RouteGraph, each: Match) -> list[str]:
    """The platform's processors that go by the row's name for it."""
    return list(filter(None, map(route.platform.find_processor, each.timing.processors)))


def _as_measured(route: RouteGraph, matches: Sequence[Match], remarks: list[str]) -> RouteGraph:
    moves = {}
    for each in matches:
        step, names = route.step[each.step], _measured_on(route, each)
        able = [option.processor for option in step.options if option.cost and option.processor in names]
        if able and step.resource not in names:
            moves[step.id] = able[0]
    graph = route.graph
    for step_id, processor in moves.items():
        graph = pin_step(graph, route.step[step_id], processor)
    if not moves or (moved := try_plan("", graph).route) is None:
        return route
    remarks += [
        f"'{step}' was measured on {processor}, and is compared there. Unless you pin it, the plan has it on "
        f"{route.step[step].resource}."
        for step, processor in moves.items()
    ]
    return moved


def _refusal(route: RouteGraph, each: Match) -> str:
    """Why this time can correct no figure."""
    if (step := route.step.get(each.step)) is None:
        return f"'{each.step}' is no longer a step once the others are where they were measured."
    if each.timing.processors and not step.is_transfer and step.resource not in _measured_on(route, each):
        return f"It ran on {each.timing.processors[0][:40]}, but '{step.id}' is planned on {step.resource}."
    if each.timing.ms < 1 / NS_PER_MS:
        return "Its time is 0 or under a nanosecond, which no platform's numbers can give."
    if step.cost.given:
        return f"'{step.id}' has a 'time_ms' of its own, which no platform affects. Change that instead."
    if step.is_untimed:
        return f"The work of '{step.id}' is unknown, so nothing can be corrected. Give it this time as 'time_ms'."
    if not figures_under(_owner(route, _owner_key(route, step)), Measured(step, each.timing.part, 0)):
        return f"The platform charges nothing for this part of '{step.id}', so there is no number to correct."
    return ""


def _ms_a_frame(step: Step, each: Match) -> float:
    timing = each.timing
    if not timing.is_per_call:
        return timing.ms
    wait_ms = min(timing.ms, part_ms(step.cost, "wait")) if timing.part == "total" else 0
    return (timing.ms - wait_ms) * runs_in_a_frame(step) + wait_ms


def _owner_key(route: RouteGraph, step: Step) -> OwnerKey:
    if step.is_transfer:
        return "links", str([link.name for link in route.platform.links].index(step.link or ""))
    return "processors", step.resource


def _owner(route: RouteGraph, key: OwnerKey) -> Processor | Link:
    section, name = key
    return route.platform.links[int(name)] if section == "links" else route.platform.processors[name]


def _refitted(
    route: RouteGraph, by_owner: Mapping[OwnerKey, Sequence[Measured]]
) -> tuple[list[StepResult], list[Correction], dict[str, Any]]:
    """The last is the new figures, nested as in a platform file."""
    results, corrections, changes = list[StepResult](), list[Correction](), dict[str, Any]()
    for owner_key, seen in by_owner.items():
        owner = _owner(route, owner_key)
        figures = refit(route.platform, owner, seen)
        changed = with_figures(owner, {key: figure.value for key, figure in figures.items()})
        for each in seen:
            before_ms, after_ms = (
                part_ms(each.step.cost, each.part),
                modelled_ms(route.platform, changed, each),
            )
            results.append(StepResult(each.step, each.part, before_ms, each.ms, after_ms))
        for key, figure in figures.items():
            corrections.append(Correction(".".join((*owner_key, key)), figure_of(owner, key) or 0, *figure))
            place, (*sections, last) = changes, key.split(".")
            for section in chain(owner_key, sections):
                place = place.setdefault(section, {})
            place[last] = figure.value
    position = {step.id: index for index, step in enumerate(route.steps)}
    return sorted(results, key=lambda each: position[each.step.id]), corrections, changes


def _platform(
    route: RouteGraph, changes: Mapping[str, Any], corrections: Sequence[Correction]
) -> dict[str, Any]:
    graph, name = route.graph, route.platform.name
    run = f"a run of '{graph.name[:60]}'" if graph.name else "a run"
    sources = {
        glob.escape(each.path): f"measured: in {run}"
        + ("." if each.is_settled else ", with others, within 20%.")
        for each in corrections
    }
    about = f"{name.removesuffix(_SUFFIX)}, with numbers corrected by measurements."
    header = {"name": name.removesuffix(_SUFFIX) + _SUFFIX, "about": about}
    document = revised_platform(graph.platform, graph.files, {**header, **changes, "sources": sources})
    load_platform(document)  # a wild measurement may push a figure past its limits
    return document


def _doubts(
    route: RouteGraph, results: Sequence[StepResult], corrections: Sequence[Correction]
) -> Iterator[str]:
    for each in results:
        ratio = each.measured_ms / (each.modelled_ms or each.measured_ms)
        if max(ratio, 1 / ratio) > _SUSPECT:
            times = f"{format_number(ratio)} times its modelled time"
            yield f"'{each.step.id}' measures {times}. Check its row and its unit."
    if misfits := [
        each.step.id for each in results if abs(each.calibrated_ms / each.measured_ms - 1) > _MISFIT
    ]:
        yield (
            f"No numbers give all of these times: {_listed(misfits)} stay more than {_MISFIT:.0%} out. "
            "A stage's own 'time_ms' would hold it exactly."
        )
    timed = {each.step.id for each in results}
    modelled = (step for step in route.steps if step.cost.busy_ns and not step.cost.given)
    if missing := [step.id for step in modelled if step.id not in timed]:
        yield f"Not measured: {_listed(missing)}."
    if unsettled := sum(not each.is_settled for each in corrections):
        yield (
            f"These steps cannot tell {counted(unsettled, 'number')} apart, so those moved together. "
            "Steps of other sizes in the same graph would separate them."
        )


def _listed(steps: Sequence[str]) -> str:
    names = list(dict.fromkeys(steps))
    more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(f"'{name}'" for name in names[:_MOST_NAMED]) + more
