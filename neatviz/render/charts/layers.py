"""The layers view as a Chart: a row for each block of a model's layers, in order, split by what takes the time."""

from neatviz.analysis.layers import CAUSES, Block, blocks_of, by_cause, layered_steps
from neatviz.base.errors import InputError
from neatviz.base.units import counted, format_count, format_ms
from neatviz.render.canvas.palette import series_colour
from neatviz.render.charts.data import Bar, Chart, Row
from neatviz.route.route_graph import RouteGraph, Step


def require_layers(route: RouteGraph) -> list[Step]:
    if steps := layered_steps(route):
        return steps
    fix = "Give a model an ONNX file or a preset, or import an MPK archive that holds its *_mla_stats.yaml."
    raise InputError("No model in this graph has known layers.", fix)


def layers_chart(route: RouteGraph, theme: str) -> Chart:
    steps, colours = require_layers(route), {cause: series_colour(i, theme) for i, cause in enumerate(CAUSES)}
    rows: list[Row] = []
    bars: list[Bar] = []
    present: set[str] = set()
    for step in steps:
        if len(steps) > 1:
            name = f"{step.id} on {step.resource}"
            rows.append(Row(f"{name}: {format_ms(step.busy_ms)}", heading=True, timeless_label=name))
        for block in (each for each in blocks_of(step.layers) if each.busy_ms):
            times, start_ms = by_cause(block.layers), 0.0
            for position, (cause, time_ms) in enumerate(times.items(), 1):
                hover = (block.name, _contents(block), f"{cause}: {format_ms(time_ms)}")
                after = f"{block.busy_ms / step.busy_ms:.1%}" if position == len(times) else ""
                span = (start_ms, start_ms + time_ms)
                bars.append(
                    Bar(
                        len(rows),
                        *span,
                        "compute",
                        colours[cause],
                        step.id,
                        hover,
                        after=after,
                        timeless_after=after,
                    )
                )
                start_ms += time_ms
            present |= times.keys()
            rows.append(Row(block.name))
    basis = "given, and shared out by work" if all(step.cost.given for step in steps) else "modelled"
    legend = {cause: colours[cause] for cause in CAUSES if cause in present}
    return Chart(rows, bars, f"Busy time in ms, {basis}", legend, explains_kinds=False)


def _contents(block: Block) -> str:
    macs = sum(layer.macs for layer in block.layers)
    return counted(len(block.layers), "layer") + f", {format_count(macs)} multiply-adds" * bool(macs)
