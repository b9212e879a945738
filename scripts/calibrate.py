"""Fit Modalix's cost model to published board measurements, and test it on networks left out of the fit.

    python -m scripts.calibrate            print the errors
    python -m scripts.calibrate --write    also update modalix.yaml, and the manual's table and plot

modalix-calibration.csv holds SiMa.ai's measurements (sima-neat/apps, BENCHMARK_RESULTS.md at 0c155f4, SDK
3.0.0), each beside its network's standard size.
"""

import csv
import json
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure
from scipy.optimize import least_squares

import neatviz
from neatviz.base.units import NS_PER_MS, NS_PER_S
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.document import from_document, set_path
from neatviz.platforms.costs import step_cost, transfer_cost
from neatviz.platforms.spec import Platform

ROOT = Path(__file__).parent.parent
PLATFORM_FILE = ROOT / "neatviz/platforms/chips/modalix.yaml"

# Each coefficient, and a rough guess that starts the fit and holds it gently where the data say little.
GUESSES = {
    "processors.MLA.overhead_ms": 0.2,
    "processors.MLA.dispatch_ms": 0.4,
    "processors.MLA.runs.int8_network": 35_000,
    "processors.MLA.runs.bf16_network": 6_500,
    "processors.MLA.gb_per_s": 8,
    "processors.MLA.input_tile_bytes": 500_000,
    "processors.EV74.dispatch_ms": 0.3,
    "processors.EV74.runs.quantize": 5,
    "processors.EV74.runs.tessellate": 5,
    "processors.EV74.runs.dequantize": 0.85,
    "processors.EV74.runs.picture": 10,
    "processors.A65.dispatch_ms": 0.2,
    "processors.A65.gb_per_s": 10,
    "processors.A65.runs.dequantize": 4,
    "processors.A65.runs.detessellate": 2,
    "processors.A65.runs.picture": 0.2,
    "links.0.gb_per_s": 6,
    "links.0.latency_ms": 0.1,
}
GUESS_WEIGHT = 0.02
STAGE_WEIGHT = 0.2  # single-stage timings are from another release, and include warm-up
MOST_INT8_GOPS = 50_000  # the published peak


@dataclass(frozen=True)
class Row:
    package: str
    network: str
    route: neatviz.RouteGraph
    latency_ms: float
    throughput_fps: float


def row_graph(row: Mapping[str, str]) -> neatviz.Graph:
    described = {key: json.loads(row[key]) for key in ("gmacs", "params_m", "mla_tess", "output_shapes")}
    stages = {
        "in": {"op": "input", "shape": json.loads(row["input_shape"]), "dtype": "float32"},
        "net": {"op": "model", "inputs": "in", "dtype": row["dtype"], "post_on": "A65", **described},
        "out": {"op": "output", "inputs": "net"},
    }
    return from_document({"stages": stages})


def read_rows() -> list[Row]:
    with Path(__file__).with_name("modalix-calibration.csv").open(encoding="utf-8") as file:
        return [
            Row(
                r["package"],
                r["network"],
                neatviz.plan(row_graph(r)),
                float(r["latency_ms"]),
                float(r["throughput_fps"]),
            )
            for r in csv.DictReader(file)
        ]


def single_stages() -> list[tuple[neatviz.RouteGraph, float, bool]]:
    """Timings from SiMa.ai's FlashOCC example: the route, its milliseconds, and whether waits count."""
    tensor = {"op": "input", "shape": [200, 200, 288], "dtype": "int8"}
    picture = {"op": "camera", "width": 1600, "height": 900, "format": "rgb"}

    def route(source: dict[str, object], pin: str, *ops: dict[str, object]) -> neatviz.RouteGraph:
        chain = {f"s{i + 1}": {**op, "inputs": f"s{i}", "pin": pin} for i, op in enumerate(ops)}
        return neatviz.plan(from_document({"stages": {"s0": source, **chain}}))

    widen = {"op": "dequantize", "scale": 1}
    preprocess = ({"op": "resize", "width": 704, "height": 256}, {"op": "normalize"})
    return [
        (route(tensor, "A65", widen), 6.1, True),
        (route(tensor, "EV74", widen), 16.0, True),
        (route(picture, "A65", *preprocess), 12.1, True),
        (route(picture, "EV74", *preprocess), 0.6, False),  # what fusing it into a route adds
    ]


def with_numbers(platform: Platform, numbers: Mapping[str, float]) -> Platform:
    unpriced = {"__all__": {"operators", "contract", "fusions"}}
    document = platform.model_dump(
        mode="json", exclude_defaults=True, exclude={"sources": True, "processors": unpriced}
    )
    for path, value in numbers.items():
        document = set_path(document, path, value)
    return Platform.read(document)


def predict(route: neatviz.RouteGraph, platform: Platform) -> tuple[float, float]:
    """The route priced again. It is a chain whose steps take a lane each, so no planning is needed."""
    costs = [
        step_cost(platform.processors[step.resource], step.demand)
        if step.demand
        else transfer_cost(platform, platform.links[0], route.buffer[step.inputs[0]].size_bytes)
        for step in route.steps
    ]
    return sum(cost.total_ns for cost in costs) / NS_PER_MS, NS_PER_S / max(cost.busy_ns for cost in costs)


def fit(rows: Sequence[Row]) -> Platform:
    base, stages, guesses = rows[0].route.platform, single_stages(), np.log(list(GUESSES.values()))

    def platform_at(logs: np.ndarray) -> Platform:
        return with_numbers(base, dict(zip(GUESSES, np.exp(logs + guesses).tolist(), strict=True)))

    def residuals(shifted: np.ndarray) -> np.ndarray:
        logs = shifted - 10  # away from 0, where a relative step would be lost in whole nanoseconds
        platform = platform_at(logs)
        boards = np.log(
            [np.divide(predict(r.route, platform), (r.latency_ms, r.throughput_fps)) for r in rows]
        )
        costs = [
            (step_cost(platform.processors[r.steps[-1].resource], r.steps[-1].demand), ms, waits)
            for r, ms, waits in stages
        ]
        singles = np.log([(c.total_ns if waits else c.busy_ns) / NS_PER_MS / ms for c, ms, waits in costs])
        return np.concatenate([boards.ravel(), STAGE_WEIGHT * singles, GUESS_WEIGHT * logs])

    highest = np.full(len(GUESSES), np.inf)
    highest[list(GUESSES).index("processors.MLA.runs.int8_network")] = 10 + np.log(MOST_INT8_GOPS / 35_000)
    start = np.full(len(GUESSES), 10.0)
    solution = least_squares(
        residuals, start, bounds=(-np.inf, highest), diff_step=1e-4, loss="soft_l1", f_scale=0.1, ftol=1e-4
    )
    return platform_at(solution.x - 10)


def held_out(rows: Sequence[Row]) -> np.ndarray:
    """Each row's latency and throughput, from a fit that saw no package of its network."""
    networks = dict.fromkeys(row.network for row in rows)
    fits = {name: fit([row for row in rows if row.network != name]) for name in networks}
    return np.array([predict(row.route, fits[row.network]) for row in rows])


def errors(rows: Sequence[Row], predicted: np.ndarray) -> np.ndarray:
    return predicted / [(row.latency_ms, row.throughput_fps) for row in rows] - 1


def summary(errors: np.ndarray) -> str:
    latency, throughput = np.abs(errors).T
    return (
        f"median error {np.median(latency):.1%} in latency and {np.median(throughput):.1%} in throughput; "
        f"{np.sum(latency <= 0.15)} of {len(latency)} latencies within 15%; "
        f"worst {latency.max():.0%} and {throughput.max():.0%}"
    )


def write_platform(platform: Platform, held_out_errors: np.ndarray) -> None:
    document, numbers = platform.model_dump(mode="json"), {}
    for path in GUESSES:
        value = document
        for key in path.split("."):
            value = value[int(key)] if isinstance(value, list) else value[key]
        numbers[path] = float(f"{value:.4g}")
    for key, error in zip(("latency", "throughput"), np.median(np.abs(held_out_errors), axis=0), strict=True):
        numbers[f"processors.MLA.fitted.{key}_error"] = round(float(error), 3)
    text = PLATFORM_FILE.read_text(encoding="utf-8")
    lines, numbers = text.split("\n"), read_yaml(text)[1]
    for path, value in numbers.items():
        index = numbers[tuple(path.split("."))] - 1
        lines[index] = f"{lines[index].partition(':')[0]}: {value:g}"
    PLATFORM_FILE.write_text("\n".join(lines), encoding="utf-8")


def write_table(rows: Sequence[Row], predicted: np.ndarray) -> None:
    lines = [
        f"With each network left out in turn: {summary(errors(rows, predicted))}.\n",
        "| Package | Measured ms | Predicted ms | Error | Measured fps | Predicted fps | Error |",
        "|---|--:|--:|--:|--:|--:|--:|",
    ]
    for row, (ms, fps), (ms_error, fps_error) in zip(rows, predicted, errors(rows, predicted), strict=True):
        latency = f"{row.latency_ms:.2f} | {ms:.2f} | {ms_error:+.0%}"
        lines.append(
            f"| {row.package} | {latency} | {row.throughput_fps:.0f} | {fps:.0f} | {fps_error:+.0%} |"
        )
    page = ROOT / "docs/calibration.md"
    marked = re.compile(r"(?<=<!-- table -->\n).*(?=<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub("\n".join(lines) + "\n", page.read_text(encoding="utf-8")), encoding="utf-8")


def write_plot(rows: Sequence[Row], predicted: np.ndarray) -> None:
    measured = np.array([(row.latency_ms, row.throughput_fps) for row in rows])
    is_int8 = np.array([row.route.graph.stages["net"].params["dtype"] == "int8" for row in rows])
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    for column, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ("Latency, ms", "Throughput, fps"), strict=True)
    ):
        ends = np.array([measured[:, column].min() / 1.4, measured[:, column].max() * 1.4])
        axes.fill_between(ends, ends * 0.85, ends * 1.15, color="0.9", label="within 15%")
        for chosen, label, marker, colour in (
            (is_int8, "int8", "o", "#0072B2"),
            (~is_int8, "bf16", "^", "#D55E00"),
        ):
            axes.loglog(
                measured[chosen, column],
                predicted[chosen, column],
                marker,
                color=colour,
                label=label,
                alpha=0.8,
            )
        axes.set(title=title, xlabel="measured on the board", ylabel="modelled, with its network left out")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.legend(frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "neatviz"}):
        figure.savefig(ROOT / "docs/images/calibration.svg", metadata={"Date": None})


def main() -> None:
    rows = read_rows()
    platform, predicted = fit(rows), held_out(rows)
    print("Fitted on all:", summary(errors(rows, np.array([predict(row.route, platform) for row in rows]))))
    print("Left out:     ", summary(errors(rows, predicted)))
    if "--write" in sys.argv:
        write_platform(platform, errors(rows, predicted))
        write_table(rows, predicted)
        write_plot(rows, predicted)


if __name__ == "__main__":
    main()
