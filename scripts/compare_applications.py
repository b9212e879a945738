"""Whole applications beside what their authors report from a board.

    python -m scripts.compare_applications

applications/reported.csv has each one's figure and source. For `fps`, it names the outputs whose rates are summed.
"""

import csv
from collections.abc import Mapping
from pathlib import Path

import neatviz

FOLDER = Path(__file__).with_name("applications")
UNITS = {"fps": "fps", "latency_ms": "ms", "streams": "streams"}


def read_reports() -> list[dict[str, str]]:
    with (FOLDER / "reported.csv").open(encoding="utf-8") as file:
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


def table() -> str:
    lines = ["| Graph | Reported | Modelled | Error | The report is |", "|---|--:|--:|--:|---|"]
    for report in read_reports():
        ours, theirs = modelled(report), float(report["value"])
        figures = f"{theirs:.3g} {UNITS[report['metric']]} | {ours:.3g} | {ours / theirs - 1:+.0%}"
        lines.append(f"| `{report['graph']}` | {figures} | {report['kind']} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(table())
