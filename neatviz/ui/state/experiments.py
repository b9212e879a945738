"""One-click changes that show what the page is for. Each is an ordinary edit, worked out from the plan."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from neatviz.base.limits import MAX_STREAMS
from neatviz.base.units import counted, format_bytes, format_fps, format_ms
from neatviz.graph.edits import update_stage
from neatviz.route.describe import stream_noun
from neatviz.route.operation import Operation
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.state.actions import set_setting
from neatviz.ui.state.workspace import Workspace


@dataclass(frozen=True)
class Experiment:
    name: str
    label: str
    obstacle: str = ""  # why it does not apply
    edit: Callable[[Workspace], Workspace] | None = None


@dataclass(frozen=True)
class Attempt:
    """An experiment that has been made. It counts as showing until the next edit."""

    name: str
    before: Workspace
    after: Workspace
    baseline: RouteGraph
    room_before: int | None


def experiments(route: RouteGraph, room: int | None) -> Iterator[Experiment]:
    yield _more_cameras(route, room)
    yield _no_fusion(route)
    yield _resizing_on_the_cpu(route)


def _more_cameras(route: RouteGraph, room: int | None) -> Experiment:
    noun = stream_noun(route)
    made = partial(Experiment, "cameras", f"Add {noun}s until it breaks")
    if room is None:
        return made("This needs a frame rate to keep, and a time for every stage.")
    if room < route.graph.run.streams:
        return made(f"It is already past its limit of {counted(room, noun)}.")
    if room >= MAX_STREAMS:
        return made(f"It carries more than {MAX_STREAMS:,}, which is the most that can be simulated.")
    return made(edit=partial(set_setting, path="run.streams", value=room + 1))


def _no_fusion(route: RouteGraph) -> Experiment:
    made = partial(Experiment, "fusion", "Turn fusion off")
    if not any(len(step.operations) > 1 for step in route.steps):
        return made("Nothing is fused in this plan.")
    return made(edit=partial(set_setting, path="fuse", value=False))


def _resizes(operation: Operation) -> bool:
    types = (*operation.input_types[:1], *operation.output_types[:1])
    sizes = {each.picture_size for each in types if each.is_picture}
    return len(sizes) == 2 and len(operation.input_types) == 1 and not operation.inserted


def _resizing_on_the_cpu(route: RouteGraph) -> Experiment:
    """The CPU is whichever processor runs the application."""
    made, platform = partial(Experiment, "resizing", "Move resizing to the CPU"), route.platform
    cpu = next(iter(platform.preferred("application")), None)
    resizing = [(step, each) for step in route.steps for each in step.operations if _resizes(each)]
    stages = [
        each.owner
        for step, each in resizing
        if step.processor != cpu and cpu in platform.able(each.work.kind)
    ]
    if not stages or cpu is None:
        return made("No resizing here could move to the CPU." if resizing else "This graph resizes nothing.")

    def pin(work: Workspace) -> Workspace:
        graph = work.graph
        for stage in stages:
            graph = update_stage(graph, stage, {"pin": cpu})
        return replace(work, graph=graph)

    return made(edit=pin)


def finding(attempt: Attempt, route: RouteGraph, room: int | None) -> str:
    """What the experiment changed, in a line."""
    before, noun = attempt.baseline, stream_noun(route)
    if route.graph.run.streams != before.graph.run.streams:
        return f"{counted(route.graph.run.streams, noun)} is one more than fits. Watch where the frames wait."
    if route.untimed:
        return f"The work of '{route.untimed[0]}' is unknown, so only the route shows the change."
    changes = [("one frame alone", format_ms(before.latency_ms), format_ms(route.latency_ms))]
    if room is not None and attempt.room_before is not None:
        changes.append((f"{noun}s that fit", f"{attempt.room_before:,}", f"{room:,}"))
    else:
        changes.append(("top rate", format_fps(before.throughput_fps), format_fps(route.throughput_fps)))
    changes.append(("copied", format_bytes(before.transfer_bytes), format_bytes(route.transfer_bytes)))
    line = "; ".join(f"{name} {old} → {new}" for name, old, new in changes if old != new)
    return f"{line[0].upper()}{line[1:]}." if line else "That makes no difference to the times."
