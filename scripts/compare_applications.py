"""Whole applications beside what their authors report from a board.

    python -m scripts.compare_applications

applications/reported.csv has each one's figure and source. For `fps`, it names the outputs whose rates are summed.
applications/deepstream.csv has NVIDIA's rates for one pipeline in several settings.
"""

import csv
from collections.abc import Mapping
from pathlib import Path

import neatviz
from neatviz.graph.edits import set_values

FOLDER = Path(__file__).with_name("applications")
UNITS = {"fps": "fps", "latency_ms": "ms", "streams": "streams"}


def read_reports(name: str = "reported.csv") -> list[dict[str, str]]:
    with (FOLDER / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def plan_application(name: str) -> neatviz.RouteGraph:
    return neatviz.plan(neatviz.load(FOLDER / f"{name}.yaml"))


def modelled(report: Mapping[str, str]) -> float:
    route = plan_application(report["graph"])
    if report["metric"] == "latency_ms":
        return route.latency_ms
    timeline = neatviz.simulate(route)
    if report["metric"] == "streams":
        return timeline.room_for or 0
    return sum(timeline.outputs[name].fps or 0 for name in report["outputs"].split())


def _modalix_table() -> str:
    lines = ["| Graph | Reported | Modelled | Error | The report is |", "|---|--:|--:|--:|---|"]
    for report in read_reports():
        ours, theirs = modelled(report), float(report["value"])
        figures = f"{theirs:.3g} {UNITS[report['metric']]} | {ours:.3g} | {ours / theirs - 1:+.0%}"
        lines.append(f"| `{report['graph']}` | {figures} | {report['kind']} |")
    return "\n".join(lines)


def deepstream_fps(report: Mapping[str, str]) -> float:
    graph, streams = neatviz.load(FOLDER / "deepstream_yolov7.yaml"), int(report["streams"])
    changes = {
        "platform": report["platform"],
        "run.streams": streams,
        "stages.net.batch": streams,
        "stages.net.dtype": report["dtype"],
        "stages.boxes.pin": report["boxes_on"],
    }
    return neatviz.simulate(neatviz.plan(set_values(graph, changes))).throughput_fps or 0


def _deepstream_table() -> str:
    cells: dict[str, list[str]] = {}
    for report in read_reports("deepstream.csv"):
        ours, theirs = deepstream_fps(report), float(report["fps"])
        setting = f"`{report['platform']}` | {report['dtype']} | {report['streams']}"
        cells.setdefault(setting, []).append(f"{theirs:.0f} | {ours:.0f} | {ours / theirs - 1:+.0%}")
    sides = " | ".join(f"Boxes on the {name}: reported fps | modelled | error" for name in ("GPU", "CPU"))
    lines = [f"| Platform | Precision | Streams and batch | {sides} |", f"|---|---|{'--:|' * 7}"]
    return "\n".join(lines + [f"| {setting} | {' | '.join(own)} |" for setting, own in cells.items()])


def tables() -> dict[str, str]:
    return {"applications": _modalix_table(), "deepstream": _deepstream_table()}


if __name__ == "__main__":
    print("\n\n".join(tables().values()))
