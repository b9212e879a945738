"""Pictures of what memory allows: the ladder of memories, and the roofline."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from neatviz.base.units import format_bytes, format_count, format_number
from neatviz.platforms.costs import peak_rates
from neatviz.platforms.gpu import GpuLaunch, shared_cap
from neatviz.platforms.spec import Gpu, Platform
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.render.canvas.text import shorten
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.quantities import format_share, traffic_bytes

_REGISTER_BYTES = 4
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, WIDTH - MARGIN, 26, 226


def ladder_picture(route: RouteGraph, step: Step, gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, platform = Sketch(theme), route.platform
    processor = platform.processors[step.resource]
    own = processor.memories[0]
    bandwidth = peak_rates(processor)[1]
    used = format_bytes(step.demand.moved_bytes if step.demand else 0)
    speed = f" at {format_number(bandwidth)} GB/s" if bandwidth else ""
    registers = format_bytes(gpu.registers_per_unit * _REGISTER_BYTES)
    shared = format_bytes(shared_cap(gpu, run.launch))
    rungs = [
        ("Registers (private)", f"{registers} a unit; {run.launch.registers} for each thread"),
        (
            "Shared (local) memory",
            f"{shared} a block; this step asks for {format_bytes(run.launch.shared_bytes)}",
        ),
        ("Global and constant memory", f"{_capacity(platform, own)}{speed}; this step's buffers take {used}"),
    ]
    host = platform.lands_in.get("application") or _application_memory(platform)
    link = next((link for link in platform.links if host and link.carries(host, own)), None)
    caption = "Each rung up is nearer the arithmetic, and gives a thread less room. "
    if host and link and host not in processor.memories:
        rate = (platform.host_memory == "pageable" and link.pageable_gb_per_s) or link.gb_per_s
        over = f"at {format_number(rate)} GB/s" if rate else "by a copy"
        rungs.append(
            ("Host memory", f"{_capacity(platform, host)}, reached {over} over {shorten(link.name, 140)}")
        )
        if rate and bandwidth:
            caption += (
                f"The link from the host has 1/{format_number(bandwidth / rate)} of global memory's speed."
            )
    else:
        caption += (
            "Global memory is the CPU's own memory here, so there is no rung below it and nothing to copy."
        )
    for index, (name, stats) in enumerate(rungs):
        width, y = INNER - 84 * (len(rungs) - 1 - index), 8 + index * 70
        fill, edge = ("pale_orange", "orange") if index == 3 else ("pale_blue", "blue")
        if index:
            thick = 150 / 3.5 ** (index - 1)
            sketch.box((WIDTH - thick) / 2, y - 14, thick, 14, edge)
        sketch.box((WIDTH - width) / 2, y, width, 56, fill, edge)
        sketch.text(WIDTH / 2, y + 18, name, anchor="middle", size=16, bold=True)
        sketch.text(WIDTH / 2, y + 39, stats, anchor="middle")
    return sketch.picture("The memory ladder", caption.strip(), 4 + 70 * len(rungs))


def _application_memory(platform: Platform) -> str | None:
    return next((platform.processors[name].memories[0] for name in platform.able("application")), None)


def _capacity(platform: Platform, memory: str) -> str:
    capacity_bytes = platform.memories[memory].capacity_bytes
    return "any size" if capacity_bytes is None else format_bytes(capacity_bytes)


@dataclass(frozen=True)
class Roof:
    """A processor's limits for one kind of work, in billions a second."""

    processor: str
    peak: float
    gb_per_s: float

    @property
    def ridge(self) -> float:
        return self.peak / self.gb_per_s


@dataclass(frozen=True)
class RooflinePoint:
    intensity: float  # operations for each byte of memory traffic
    rate: float
    roof: Roof


def roofline_point(route: RouteGraph, step: Step) -> RooflinePoint | None:
    """None where the step has no modelled arithmetic or traffic, or its processor has no limit on them."""
    if not (step.demand and step.processor and step.cost.busy_ns):
        return None
    processor, works = route.platform.processors[step.processor], step.demand.works
    scale, gb_per_s = peak_rates(processor)
    peak = (processor.runs or {}).get(max(works, key=lambda work: work.operations).kind)
    operations = sum(work.operations for work in works)
    traffic = traffic_bytes(step)
    if not (peak and gb_per_s and operations and traffic > 0):
        return None
    rate = operations * step.demand.repeat / step.cost.busy_ns
    return RooflinePoint(operations / traffic, rate, Roof(step.processor, peak * scale, gb_per_s))


def roofline_picture(points: Mapping[str, RooflinePoint], theme: str) -> Picture:
    """One or more labelled steps, each under its own processor's roof. Both axes are logarithmic."""
    sketch = Sketch(theme)
    roofs = sorted({point.roof for point in points.values()}, key=lambda roof: (-roof.peak, roof.processor))
    ridges = [roof.ridge * share for roof in roofs for share in (0.1, 1)]  # so that each slope shows
    across = _decades([point.intensity for point in points.values()] + ridges, 1.6, 6)
    up = _decades([point.rate for point in points.values()] + [roof.peak for roof in roofs], 1.6, 1.6)
    up = range(min(up[0], up[-1] - 3), up[-1] + 1)

    def place(intensity: float, rate: float) -> tuple[float, float]:
        x = _LEFT + (_RIGHT - _LEFT) * (math.log10(intensity) - across[0]) / (len(across) - 1)
        return x, _BOTTOM - (_BOTTOM - _TOP) * (math.log10(rate) - up[0]) / (len(up) - 1)

    for power in across[: -1 : math.ceil(len(across) / 8)]:
        x = place(10**power, 1)[0]
        sketch.line([(x, _TOP), (x, _BOTTOM)], "empty")
        sketch.text(x, _BOTTOM + 12, _power_of_ten(power), "muted", "middle")
    for power in up[:: math.ceil(len(up) / 8)]:
        y = place(1, 10**power)[1]
        sketch.line([(_LEFT, y), (_RIGHT, y)], "empty")
        sketch.text(_LEFT - 5, y, _power_of_ten(power), "muted", "end")
    sketch.text(MARGIN, 9, "Billions of operations a second (modelled)", "muted")
    sketch.text(
        (_LEFT + _RIGHT) / 2, _BOTTOM + 32, "Operations for each byte of memory traffic", "muted", "middle"
    )
    colours = {roof: ("blue", "green", "orange")[index % 3] for index, roof in enumerate(roofs)}
    for roof, colour in colours.items():
        start = max(10.0 ** across[0], 10.0 ** up[0] / roof.gb_per_s)
        corner = place(roof.ridge, roof.peak)
        sketch.line([place(start, start * roof.gb_per_s), corner, (_RIGHT, corner[1])], colour, 2.5)
    # Points and roofs may lie on top of each other, so their names go under the plot.
    spots: dict[tuple[float, float], tuple[str, list[str]]] = {}
    for number, (label, point) in enumerate(points.items(), 1):
        (x, y), colour, row = (
            place(point.intensity, point.rate),
            colours[point.roof],
            _BOTTOM + 34 + 21 * number,
        )
        sketch.line([(x, y), place(point.intensity, _ceiling(point))], colour, dashed=True)
        spot = next((spot for spot in spots if math.dist(spot, (x, y)) < 14), (x, y))
        spots.setdefault(spot, (colour, []))[1].append(str(number))
        _marker(sketch, (MARGIN + 10, row), colour, str(number))
        stats = f"{format_number(point.rate)} of a peak of {format_number(point.roof.peak)}"
        sketch.text(MARGIN + 26, row, label, bold=True, room=290)
        sketch.text(_RIGHT, row, stats, "muted", "end")
    for spot, (colour, numbers) in spots.items():
        _marker(sketch, spot, colour, ",".join(numbers))
    return sketch.picture(
        "Roofline", _roofline_caption(list(points.values())), _BOTTOM + 46 + 21 * len(points)
    )


def _marker(sketch: Sketch, at: tuple[float, float], colour: str, numbers: str) -> None:
    sketch.dot(at[0], at[1], 7.5 + 2 * len(numbers), colour, "paper")
    sketch.text(at[0], at[1], numbers, "paper", "middle", size=13, bold=True)


def _ceiling(point: RooflinePoint) -> float:
    return min(point.roof.peak, point.intensity * point.roof.gb_per_s)


def _roofline_caption(points: list[RooflinePoint]) -> str:
    caption = "Under a slope memory sets the pace; under a flat roof, arithmetic. Copies are left out."
    if len(points) > 1:
        return caption
    point = points[0]
    limit = "memory" if point.intensity < point.roof.ridge else "arithmetic"
    return (
        f"{caption} This step does {format_number(point.intensity)} operations a byte, so its roof is {limit}, "
        f"and it reaches {format_share(point.rate / _ceiling(point))} of it."
    )


def _decades(values: list[float], room_below: float, room_above: float) -> range:
    low, high = min(values) / room_below, max(values) * room_above
    return range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)


def _power_of_ten(power: int) -> str:
    return f"{10**power:g}" if -3 <= power < 0 else format_count(10**power) if power >= 0 else f"1e{power}"
