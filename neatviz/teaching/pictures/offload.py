"""An offload's six steps: as a route models them, and beside the times of a real run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from neatviz.base.units import NS_PER_MS, to_ns
from neatviz.render.canvas.palette import resource_colours, transfer_colour
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.render.charts.data import covered_ns
from neatviz.render.charts.looks import bar_look
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.quantities import format_share, format_time, step_spans

STEP_NAMES = ("Choose the device", "Allocate, and compile", "Copy in", "Launch", "Compute", "Copy back")
ONCE = 2  # so many come before the first frame
_TITLE = "The six steps of an offload"


@dataclass(frozen=True)
class SixSteps:
    once_ms: tuple[float, float]
    frame_ns: tuple[int, ...]  # the other four
    launches: Sequence[Step]
    copies_in: Sequence[Step]
    copies_back: Sequence[Step]

    @property
    def times_ms(self) -> tuple[float, ...]:
        return *self.once_ms, *(time_ns / NS_PER_MS for time_ns in self.frame_ns)


def six_steps(route: RouteGraph) -> SixSteps | None:
    """None if nothing is launched on a GPU."""
    if not (launches := [step for step in route.steps if step.cost.gpu]):
        return None
    gpu = route.platform.processors[launches[0].resource]
    copies = [step for step in route.steps if step.is_transfer]
    copies_in = [step for step in copies if route.buffer[step.outputs[0]].memory in gpu.memories]
    copies_back = [step for step in copies if step not in copies_in]
    # Each moment of the frame goes to the first of these that is under way, so that the rows add up to it.
    parts = [list(map(_computing, launches)), *map(step_spans, (launches, copies_in, copies_back))]
    covered = [covered_ns(chain(*parts[:count])) for count in range(len(parts) + 1)]
    compute_ns, launch_ns, in_ns, back_ns = (later - earlier for earlier, later in pairwise(covered))
    once_ms = gpu.setup_ms, gpu.step_setup_ms * len(launches)
    return SixSteps(once_ms, (in_ns, launch_ns, compute_ns, back_ns), launches, copies_in, copies_back)


def _computing(step: Step) -> tuple[int, int]:
    """When a launched step computes. The first term of a modelled cost is the launch's overhead."""
    cost = step.cost
    overhead_ns = round(cost.terms[0].ns * cost.repeat) if len(cost.terms) > 1 else 0
    return step.start_ns + overhead_ns, step.start_ns + cost.busy_ns


def _numbered(sketch: Sketch, index: int, y: float) -> None:
    sketch.dot(MARGIN + 12, y, 12, "empty", "rule")
    sketch.text(MARGIN + 12, y, str(index + 1), anchor="middle", bold=True)
    sketch.text(MARGIN + 32, y, STEP_NAMES[index], size=16)


def offload_picture(name: str, route: RouteGraph, theme: str) -> Picture | None:
    """None if nothing is launched on a GPU."""
    if (six := six_steps(route)) is None:
        return None
    sketch = Sketch(theme)
    compute = bar_look("compute", resource_colours(route.platform, theme)[six.launches[0].resource], theme)
    copy = bar_look("transfer", transfer_colour(theme), theme)
    sketch.text(MARGIN, 10, "Once, before the first frame", "muted", bold=True)
    for row, time_ms in enumerate(six.once_ms):
        _numbered(sketch, row, 38 + 32 * row)
        sketch.text(212, 38 + 32 * row, format_time(time_ms), "muted", size=16)
    sketch.text(MARGIN, 110, "For every frame", "muted", bold=True)
    scale = (WIDTH - 264) / (max(six.frame_ns) or 1)
    bars = (copy, six.copies_in), (compute, six.launches), (compute, six.launches), (copy, six.copies_back)
    for row, (time_ns, (look, steps)) in enumerate(zip(six.frame_ns, bars, strict=True)):
        y = 144 + 44 * row
        _numbered(sketch, ONCE + row, y)
        if steps:
            with sketch.pickable((name, steps[0].id), steps[0].reason):
                sketch.bar(140, y - 17, time_ns * scale, 34, look)
        sketch.text(148 + time_ns * scale, y, format_time(time_ns / NS_PER_MS), size=17, bold=True)
    frame_ns, (in_ns, *_, back_ns) = to_ns(route.latency_ms), six.frame_ns
    total = f"The whole frame takes {format_time(route.latency_ms)}"
    if (elsewhere_ns := frame_ns - sum(six.frame_ns)) > 0:
        total += f", with {format_time(elsewhere_ns / NS_PER_MS)} elsewhere"
    sketch.text(MARGIN, 314, total, size=16, bold=True, room=INNER)
    caption = (
        f"Copying is {format_share((in_ns + back_ns) / (frame_ns or 1))} of what is paid for every frame."
    )
    if sum(six.frame_ns) < sum(
        step.cost.total_ns for step in (*six.launches, *six.copies_in, *six.copies_back)
    ):
        caption += " Where steps overlap, that time counts once."
    return sketch.picture(_TITLE, f"{caption} Times are modelled.", 328)


def beside_picture(columns: Mapping[tuple[str, str], Sequence[float]], caption: str, theme: str) -> Picture:
    """A column of six times under each heading of two lines. The last was measured, and has solid bars."""
    sketch, left = Sketch(theme), 210
    pitch = (WIDTH - left) / len(columns)
    rows_y = (62, 92, 134, 174, 214, 254)
    for y in (42, 112, 278):
        sketch.line([(MARGIN, y), (WIDTH - MARGIN, y)])
    for index, y in enumerate(rows_y):
        _numbered(sketch, index, y)
    sketch.text(MARGIN, 298, "Every frame: 3 to 6", size=16, bold=True)
    for column, ((kind, whose), times_ms) in enumerate(columns.items()):
        x, room, frame_ms = left + column * pitch, pitch - 10, sum(times_ms[ONCE:])
        fill, edge = ("green", "none") if column == len(columns) - 1 else ("pale_blue", "blue")
        sketch.text(x, 10, kind, size=16, bold=True)
        sketch.text(x, 29, whose, "muted", size=13, room=room + 6)
        for y, time_ms in zip(rows_y[:ONCE], times_ms, strict=False):
            sketch.text(x, y, format_time(time_ms), "muted", size=16)
        for y, time_ms in zip(rows_y[ONCE:], times_ms[ONCE:], strict=True):
            sketch.text(x, y - 6, format_time(time_ms), size=16)
            sketch.box(x, y + 6, room, 9, "empty")
            sketch.box(x, y + 6, max(1, room * time_ms / (frame_ms or 1)), 9, fill, edge)
        sketch.text(x, 298, format_time(frame_ms), size=16, bold=True)
    return sketch.picture(_TITLE, f"Bars are shares of each column's frame. {caption}", 312)
