"""A lesson's offload, really run on this computer's OpenCL device, with its six steps beside the modelled ones."""

from contextlib import suppress
from dataclasses import dataclass, replace
from textwrap import fill

from neatviz.base.errors import InputError, NeatvizError
from neatviz.base.units import aligned, counted
from neatviz.graph.graph import Graph
from neatviz.measuring.computer import MeasuredComputer
from neatviz.measuring.devices import DeviceList, find_devices
from neatviz.measuring.figures import UNSTEADY
from neatviz.measuring.offload import Offload, OffloadTimes, run_offload
from neatviz.measuring.process import MeasuringError, OnProgress, ignore_progress
from neatviz.planner.plan import plan
from neatviz.render.terminal import say, warn
from neatviz.route.route_graph import RouteGraph
from neatviz.teaching.pictures.offload import ONCE, STEP_NAMES, six_steps
from neatviz.teaching.planning import Position, outcome
from neatviz.teaching.quantities import format_time
from neatviz.teaching.reading import Lesson

ONLY_THESE = "Only one float32 vector addition or matrix product, with the usual launch, can really be run."
Columns = dict[tuple[str, str], tuple[float, ...]]
"""Six times in milliseconds, by what kind of time they are and whose."""


@dataclass(frozen=True)
class ModelledOffload:
    offload: Offload
    graph: Graph
    columns: Columns


@dataclass(frozen=True)
class RealOffload:
    columns: Columns  # the measured one is last
    caption: str


def _modelled_column(route: RouteGraph) -> Columns:
    six = six_steps(route)
    return {("Modelled", route.platform.name): six.times_ms} if six else {}


def runnable_offload(route: RouteGraph) -> ModelledOffload | None:
    """None unless all that the route launches is one kernel that neatviz has, on two arrays."""
    launched = [(step, each) for step in route.steps if step.cost.gpu for each in step.operations]
    if len(launched) != 1:
        return None
    ((step, operation),) = launched
    kernel = operation.op.device_kernel(operation.input_types)
    is_plain = operation.repeat == 1 and not (operation.stage.launch or step.cost.given)
    if not (kernel and is_plain and len(set(operation.inputs)) == 2):
        return None
    offload = Offload(kernel, route.platform.host_memory == "pinned")
    return ModelledOffload(offload, route.graph, _modelled_column(route))


def really_run(
    modelled: ModelledOffload,
    listed: DeviceList,
    number: int | None = None,
    computer: MeasuredComputer | None = None,
    on_progress: OnProgress = ignore_progress,
) -> RealOffload:
    """If the same device has been measured, the model's times for it get a column too."""
    times, columns = run_offload(modelled.offload, listed, number, on_progress), dict(modelled.columns)
    if computer and computer.device == times.device:
        platform = computer.document | {"host_memory": "pinned" if times.is_pinned else "pageable"}
        with suppress(NeatvizError):  # the lesson pins stages to processors of other names
            columns |= _modelled_column(plan(replace(modelled.graph, platform=platform)))
    columns["Measured", "this computer"] = times.steps_ms
    return RealOffload(columns, _caption(times, modelled.offload))


def _caption(times: OffloadTimes, offload: Offload) -> str:
    words = [
        f"Measured on {times.device.name}{', which is the CPU itself,' * (times.device.kind == 'CPU')} "
        f"over {counted(times.frames, 'frame')}. The result agrees with numpy's."
    ]
    if offload.is_pinned and not times.is_pinned:
        words.append("The driver pinned no memory, so the copies were pageable.")
    if times.spread > UNSTEADY:
        words.append(f"The computer was busy: frames differed by {times.spread:.0%}.")
    return " ".join(words)


def real_offload_text(label: str, real: RealOffload) -> str:
    header = (label, *(f"{kind}: {whose}" for kind, whose in real.columns))
    steps = zip(STEP_NAMES, *real.columns.values(), strict=True)
    rows = [
        (f"  {number} {name}", *map(format_time, times)) for number, (name, *times) in enumerate(steps, 1)
    ]
    total = ("  Every frame: 3 to 6", *(format_time(sum(times[ONCE:])) for times in real.columns.values()))
    caption = fill(real.caption, 100, initial_indent="  ", subsequent_indent="  ")
    return "\n".join([*aligned([header, *rows, total]), caption])


def print_real_offloads(lesson: Lesson, position: Position, number: int | None) -> None:
    """`neatviz lesson --measure`: each variant of which the lesson draws the six steps."""
    offloads = {}
    for exhibit in lesson.file.pictures:
        for name in lesson.variants_of(exhibit) if exhibit.show == "offload" else ():
            variant = outcome(lesson, name, position, exhibit.set)
            offloads[variant.name] = runnable_offload(variant.route) if variant.route else None
    if not any(offloads.values()):
        raise InputError("This lesson has no offload to run.", f"{ONLY_THESE} Try the lesson 'offload'.")
    listed = find_devices()
    if listed.chosen(number) is None:
        raise MeasuringError("There is nothing to run it on.", " ".join(listed.faults))
    for label, modelled in offloads.items():
        if modelled is None:
            warn(f"'{label}' was not run. {ONLY_THESE}")
        else:
            say("\n" + real_offload_text(label, really_run(modelled, listed, number)))
