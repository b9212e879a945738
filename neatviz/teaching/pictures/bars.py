"""A lesson's variants side by side: as bars of one quantity."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from neatviz.analysis.what_if import Alternative
from neatviz.base.units import NS_PER_MS, format_bytes
from neatviz.render.canvas.palette import resource_colours, series_colour, transfer_colour
from neatviz.render.canvas.sketch import INNER, MARGIN, TYPE_PX, Picture, Sketch
from neatviz.render.canvas.text import text_width
from neatviz.render.charts.data import time_basis
from neatviz.render.charts.looks import Look, bar_look
from neatviz.render.diagram.content import step_title
from neatviz.route.lanes import Lanes
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.quantities import ROUTE_QUANTITIES, Quantity, format_time, step_of

Variants = Mapping[str, Alternative]
_PLOT_HEIGHT = 290
_TOTAL_PX = 17


def step_name(route: RouteGraph, step: Step) -> str:
    if not step.is_transfer:
        return step_title(route, step)
    return f"copy {step.owner} to {route.buffer[step.outputs[0]].memory}"


def step_duration(step: Step) -> str:
    return format_time(step.cost.total_ns / NS_PER_MS) + (" given" if step.cost.given else "")


def _routes(variants: Variants) -> list[RouteGraph]:
    return [each.route for each in variants.values() if each.route]


def _step_look(route: RouteGraph, step: Step, theme: str) -> Look:
    if step.is_transfer:
        return bar_look("transfer", transfer_colour(theme), theme)
    return bar_look("compute", resource_colours(route.platform, theme)[step.resource], theme)


def _step_looks(variants: Variants, theme: str) -> list[tuple[str, Look]]:
    """Two platforms may give one colour to processors of different names, which then share an entry."""
    names: dict[Look, set[str]] = {}
    for route in _routes(variants):
        for step in (step for step in route.steps if step.cost.total_ns):
            name = "copy" if step.is_transfer else step.resource
            names.setdefault(_step_look(route, step, theme), set()).add(name)
    looks = ((" or ".join(sorted(own)), look) for look, own in names.items())
    return sorted(looks, key=lambda entry: (entry[0] == "copy", entry[0]))


def _labelled_bar(sketch: Sketch, place: tuple[float, ...], look: Look, labels: Sequence[str]) -> None:
    x, y, width, height = place
    sketch.bar(x, y, width, height, look)
    size = min(TYPE_PX, height - 2)
    label = next((label for label in labels if text_width(label, size) + 6 <= width), "")
    if label and size >= 10:
        if look.hatch:
            length = text_width(label, size) + 4
            sketch.box(x + (width - length) / 2, y + (height - size) / 2, length, size, look.fill)
        sketch.text(x + width / 2, y + height / 2, label, look.ink, "middle", size=size)


def bars_picture(variants: Variants, quantity: str, theme: str, stage: str | None = None) -> Picture:
    """A bar for each variant. A bar of latency is made of its steps, or with `stage` of that one alone."""
    stage = stage if quantity == "latency" else None
    if stage:
        variants = {name: _alone(each, stage) for name, each in variants.items()}
    sketch, measured = Sketch(theme), ROUTE_QUANTITIES[quantity]
    values = {name: measured.measure(each.route) for name, each in variants.items() if each.route}
    texts = {name: str(Quantity(value, measured.unit)) for name, value in values.items() if value is not None}
    room = INNER - 10 - max((text_width(text, _TOTAL_PX, bold=True) for text in texts.values()), default=0)
    scale = room / (max(filter(None, values.values()), default=0) or 1)
    rise = max(44, min(76, _PLOT_HEIGHT / len(variants)))
    height = min(38, rise - 27)
    for row, (name, each) in enumerate(variants.items()):
        top, value = 22 + row * rise, values.get(name)
        sketch.text(MARGIN, top - 11, each.name, size=15, room=INNER)
        if each.route is None or value is None:
            sketch.text(
                MARGIN, top + height / 2, "no value" if each.route else "no route", "orange", room=INNER
            )
            continue
        if quantity == "latency":
            _steps_bar(sketch, name, each.route, (top, height, scale), theme)
        elif value:
            copying = quantity in ("copied", "copies", "copy_time")
            colour = transfer_colour(theme) if copying else series_colour(2, theme)
            look = bar_look("transfer" if copying else "compute", colour, theme)
            sketch.bar(MARGIN, top, value * scale, height, look)
        sketch.text(MARGIN + value * scale + 8, top + height / 2, texts[name], size=_TOTAL_PX, bold=True)
    bottom, caption = 22 + (len(variants) - 1) * rise + height + 4, f"{measured.title}."
    if quantity == "latency":
        bottom = sketch.legend(bottom + 16, _step_looks(variants, theme))
        caption = f"Time for {stage or 'one frame'}, {time_basis(*_routes(variants))}."
    return sketch.picture(f"Time for {stage}" if stage else measured.title, caption, bottom)


def _alone(variant: Alternative, stage: str) -> Alternative:
    if variant.route is None:
        return variant
    step = replace(step_of(variant.route, stage), start_ns=0)
    return replace(variant, route=replace(variant.route, steps=(step,)))


def _steps_bar(sketch: Sketch, name: str, route: RouteGraph, place: tuple[float, ...], theme: str) -> None:
    top, height, px_per_ms = place
    numbering, lanes = Lanes[str](), dict[int, list[Step]]()
    for step in (step for step in route.steps if step.cost.total_ns):
        # A wait holds nothing, so the next step may follow in the same lane and cover it.
        lanes.setdefault(numbering.take("", step.start_ns, step.cost.busy_ns, step.id), []).append(step)
    for row, lane in lanes.items():
        rise = height / len(lanes)
        for step, next_ms in zip(lane, [*(step.start_ms for step in lane[1:]), math.inf], strict=True):
            x, width = (
                MARGIN + step.start_ms * px_per_ms,
                (min(step.end_ms, next_ms) - step.start_ms) * px_per_ms,
            )
            labels = [title := step_name(route, step), step.id]
            if step.is_transfer:
                size = format_bytes(step.copied_bytes)
                labels = [f"copy {size}", size, "copy"]
            with sketch.pickable((name, step.id), f"{title}: {step_duration(step)}"):
                _labelled_bar(
                    sketch, (x, top + row * rise, width, rise), _step_look(route, step, theme), labels
                )
