"""Simulations, sweeps, comparisons and runs as plain text, for the terminal."""

import math
from collections.abc import Sequence

from neatviz.analysis.compare import Comparison
from neatviz.analysis.sweep import SWEEP_PROVENANCE, SweepPoint
from neatviz.analysis.verdict import STATUS_WORDS
from neatviz.base.units import aligned, counted, format_bytes, format_fps, format_ms
from neatviz.executor.execution import is_box_list
from neatviz.executor.results import Results
from neatviz.graph.tensor import TensorType, class_name
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Tensor
from neatviz.ops.overlay import identity
from neatviz.route.describe import provenance
from neatviz.simulator.outputs import OutputReport
from neatviz.simulator.timeline import Timeline


def simulation_text(timeline: Timeline, verdict: str) -> str:
    latency = ", ".join(f"{name} {format_ms(value)}" for name, value in timeline.latency_ms.items())
    numbers = [
        ("Throughput", f"{format_fps(timeline.throughput_fps)} over all streams, in the steady state"),
        ("Latency", latency),
        ("Frames", f"{timeline.frames_in:,} in, {timeline.frames_out:,} out, {timeline.dropped:,} dropped"),
    ]
    if held_ms := timeline.jitter_buffer_ms:
        whole = format_ms(timeline.latency_ms["p50"] + held_ms)
        numbers.append(("Camera to result", f"p50 {whole}, with the {format_ms(held_ms)} jitter buffer"))
    if timeline.watts is not None:
        numbers.append(
            ("Power", f"about {timeline.watts:.3g} W on average; idle power is {timeline.watts_basis}")
        )
    numbers += [
        (f"Output '{name}'", "{}, p50 {}, max {}, {} dropped".format(*output_cells(report)))
        for name, report in timeline.outputs.items()
    ]
    shares = [
        (timeline.resource_name(name), f"{share:4.0%} {'#' * round(share * 30)}")
        for name, share in timeline.utilization.items()
    ]
    return "\n".join([verdict, provenance(timeline.route), "", *aligned([*numbers, ("", ""), *shares])])


def output_cells(report: OutputReport) -> tuple[str, str, str, str]:
    """Its rate, its median and worst latency, and its drops."""
    median, worst = (
        format_ms(report.latency_ms[key]) if report.latency_ms else "-" for key in ("p50", "max")
    )
    return format_fps(report.fps), median, worst, f"{report.dropped:,}"


def sweep_text(name: str, points: Sequence[SweepPoint]) -> str:
    rows = [(name, "verdict", "one frame", "worst frame", "throughput", "dropped", "runs out first")]
    for point in points:
        numbers = (
            STATUS_WORDS[point.status],
            format_ms(point.frame_latency_ms or 0),
            point.worst_frame,
            format_fps(point.throughput_fps),
            f"{point.dropped_share:.0%}",
            point.bottleneck or "-",
        )
        rows.append(
            (f"{point.value:g}", *(("-", "-", "-", "-", "-", point.error) if point.error else numbers))
        )
    return "\n".join([*aligned(rows), "", SWEEP_PROVENANCE])


def comparison_text(comparison: Comparison) -> str:
    changes = [(change.kind, change.name, change.detail) for change in comparison.changes]
    return "\n".join([comparison.summary, "", *(aligned(changes) or ["No step changed."])])


def _box_line(row: Array, given: TensorType) -> str:
    (x1, y1, x2, y2, score), columns = row[:5].tolist(), given.columns
    line = f"{score:.3f}  {identity(row, columns, given.labels)[0]} from ({x1:.0f}, {y1:.0f}) to ({x2:.0f}, {y2:.0f})"
    if columns.has_angle:
        line += f", turned by {math.degrees(row[columns.first_key_point - 1]):.0f} degrees"
    return f"{line}, with {counted(columns.key_points, 'key point')}" if columns.key_points else line


def _contents(array: Array, given: TensorType) -> list[str]:
    if given.format == "classes" and array.dtype.kind == "f":
        return [f"{score:.3f}  {class_name(given.labels, index)}" for index, score in array.tolist()]
    if given.format == "boxes" and array.dtype.kind == "f":
        if array.ndim == 3:
            lists = (_contents(rows[rows[:, 4] > 0], given) for rows in array)
            return [f"picture {item}: {line}" for item, lines in enumerate(lists) for line in lines]
        return [_box_line(row, given) for row in array] or ["no boxes"]
    return []


def _crop_contents(array: Array, given: TensorType, boxes: Tensor) -> list[str]:
    lines = []
    for item, box in zip(array, boxes.array, strict=True):
        used = item[item[:, 4] > 0] if is_box_list(given) else item
        lines += [f"crop of {_box_line(box, boxes.type)}", *(f"  {line}" for line in _contents(used, given))]
    return lines or ["no crops"]


def output_lines(results: Results) -> list[str]:
    lines = []
    for name, array in results.outputs.items():
        lines.append(f"{name}: {'×'.join(map(str, array.shape))} {array.dtype}")
        given, boxes = results.output_types[name], results.crops.get(name)
        contents = _crop_contents(array, given, boxes) if boxes else _contents(array, given)
        lines += [f"  {line}" for line in contents]
    lines += [
        f"tap {name}: {'×'.join(map(str, array.shape))} {array.dtype}" for name, array in results.taps.items()
    ]
    lines += [f"'{gate}' held this frame back." for gate in dict.fromkeys(results.gated.values())]
    return lines or ["No results."]


def results_text(results: Results) -> str:
    took = format_ms(sum(results.measured_ms.values()))
    copied = f"Transfers copied {format_bytes(results.transfer_bytes)}."
    return "\n".join(
        [*output_lines(results), f"{copied} It took {took} in numpy here, which is not the chip's time."]
    )
