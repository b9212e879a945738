"""What each chip is fitted on, and which of its figures are free."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import neatviz
from neatviz.graph.document import from_document
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.measurements import Measurement, measurements

WEIGHTS = {"fit": 1, "weak": 0.2, "derived": 0.2, "check": 0}
Metric = Literal["latency", "throughput", "network", "stage", "at least"]


def _gpu(int8: float, fp16: float, gb_per_s: float, fp32: float | None = None) -> dict[str, float]:
    rates = {"int8_network": int8, "fp16_network": fp16} | ({"network": fp32} if fp32 else {})
    layers = {
        "call_ms": 0.1,
        "layer_ms": 0.01,
        "read_gb_per_s": gb_per_s,
        "elementwise_gb_per_s": 2 * gb_per_s,
    }
    return {
        **{f"processors.GPU.runs.{kind}": rate for kind, rate in rates.items()},
        **{f"processors.GPU.layers.{key}": value for key, value in layers.items()},
    }


# Each free figure, and a guess that starts the fit and holds it gently where the data say little.
# Rates of arithmetic are guessed at half of their published peaks or more.
GUESSES = {
    "modalix": {
        "processors.MLA.layers.call_ms": 0.1,
        "processors.MLA.dispatch_ms": 0.3,
        "processors.MLA.runs.int8_network": 45_000,
        "processors.MLA.runs.bf16_network": 10_000,
        "processors.MLA.gb_per_s": 100,
        "processors.MLA.weights_gb_per_s": 50,
        "processors.MLA.layers.layer_ms": 0.002,
        "processors.MLA.layers.spill_gb_per_s": 100,
        "processors.MLA.layers.elementwise_gb_per_s": 1000,
        # Scores and normalised values are each written twice and read twice, at the weights' rate.
        "processors.MLA.layers.attention_gb_per_s": 12.5,
        "processors.MLA.layers.normalization_gb_per_s": 12.5,
        "processors.EV74.overhead_ms": 0.05,
        "processors.EV74.dispatch_ms": 0.3,
        "processors.EV74.gb_per_s": 15,
        "processors.EV74.runs.quantize": 5,
        "processors.EV74.runs.tessellate": 5,
        "processors.EV74.runs.dequantize": 1,
        "processors.EV74.runs.picture": 20,
        "processors.A65.dispatch_ms": 0.2,
        "processors.A65.output_dispatch_ms": 0.03,
        "processors.A65.gb_per_s": 10,
        "processors.A65.runs.dequantize": 4,
        "processors.A65.runs.detessellate": 2,
        "processors.A65.runs.picture": 0.5,
        "processors.A65.op_speeds.color_convert": 10,
        "links.0.gb_per_s": 6,
        "links.0.latency_ms": 0.1,
    },
    "tesla-t4": _gpu(1600, 800, 320),
    "jetson-orin": _gpu(2700, 1350, 200, 670),
    "jetson-orin-nano": _gpu(2100, 1050, 100, 520),
    "rk3588": {
        "processors.NPU.layers.call_ms": 0.1,
        "processors.NPU.runs.int8_network": 1500,
        "processors.NPU.layers.layer_ms": 0.01,
        "processors.NPU.layers.read_gb_per_s": 20,
        "processors.NPU.layers.elementwise_gb_per_s": 10,
    },
}
# No rate may pass its published peak. A GPU's is for one compute unit.
PEAKS = {
    "modalix": {"processors.MLA.runs.int8_network": 50_000},
    "jetson-orin": {"processors.GPU.runs.int8_network": 5312, "processors.GPU.runs.fp16_network": 2688},
    "rk3588": {"processors.NPU.runs.int8_network": 2000},
}


@dataclass(frozen=True, eq=False)
class Observation:
    """One measured time, and how the costs of its route's steps give the modelled one. A rate counts by its period."""

    metric: Metric
    route: neatviz.RouteGraph
    measured_ms: float
    modelled_ns: Callable[[Sequence[Cost]], float]
    weight: float
    row: Measurement | None = None


def plan_row(row: Measurement) -> neatviz.RouteGraph:
    return neatviz.plan(from_document(row.document(row.chip)))


def _latency_ns(costs: Sequence[Cost]) -> float:
    return sum(cost.total_ns for cost in costs)


def _period_ns(costs: Sequence[Cost]) -> float:
    """A row's steps are a chain in which each has a lane to itself."""
    return max(cost.busy_ns for cost in costs)


def _of_row(row: Measurement) -> list[Observation]:
    route, weight = plan_row(row), WEIGHTS[row.use]
    if row.network_ms:
        at = route.steps.index(route.step["net"])
        return [
            Observation("network", route, row.network_ms, lambda c: c[at].busy_ns * row.batch, weight, row)
        ]
    return [
        Observation("latency", route, row.latency_ms, _latency_ns, weight, row),
        Observation("throughput", route, 1000 / row.fps, _period_ns, weight, row),
    ]


def _chain(*stages: dict[str, object]) -> neatviz.RouteGraph:
    linked = {f"s{i}": stage | ({"inputs": f"s{i - 1}"} if i else {}) for i, stage in enumerate(stages)}
    return neatviz.plan(from_document({"stages": linked}))


def _stage(route: neatviz.RouteGraph, step: str, measured_ms: float) -> Observation:
    at = route.steps.index(route.step[step])
    return Observation("stage", route, measured_ms, lambda costs: costs[at].total_ns, WEIGHTS["weak"])


def _modalix_stages() -> list[Observation]:
    """Single stages, from other releases than the networks. modalix.yaml names their sources."""
    tensor, widen = (
        {"op": "input", "shape": [200, 200, 288], "dtype": "int8"},
        {"op": "dequantize", "scale": 1},
    )
    wide, hd = ({"op": "camera", "width": w, "height": h} for w, h in ((1600, 900), (1280, 720)))
    on_a65 = [{"op": "resize", "width": 704, "height": 256, "pin": "A65"}, {"op": "normalize", "pin": "A65"}]
    detection = [{"op": "resize", "width": 640, "height": 640}, {"op": "normalize"}]
    detection += [{"op": "model", "preset": "yolov8s"}, {"op": "box_decode"}]
    from_nv12 = _chain(hd, {"op": "color_convert"}, *detection)
    on_ev74 = [index for index, step in enumerate(from_nv12.steps) if step.resource == "EV74"]
    floats = {"op": "input", "shape": [640, 640, 3], "dtype": "float32"}
    return [
        _stage(_chain(tensor, widen | {"pin": "A65"}), "s1", 6.1),
        _stage(_chain(tensor, widen | {"pin": "EV74"}), "s1", 16.0),
        _stage(_chain(wide | {"format": "rgb"}, *on_a65), "s1", 12.1),
        _stage(_chain(hd, {"op": "color_convert", "format": "bgr", "pin": "A65"}), "s1", 3.0),
        _stage(_chain(hd | {"format": "bgr"}, *detection), "s1", 2.3),
        _stage(_chain(floats, {"op": "model", "preset": "yolo26m"}), "s1:pre", 1.48),
        Observation("at least", from_nv12, 1000 / 565, lambda c: sum(c[i].busy_ns for i in on_ev74), 3),
    ]


def observations(chip: str) -> list[Observation]:
    rows = [each for row in measurements() if row.chip == chip for each in _of_row(row)]
    return rows + (_modalix_stages() if chip == "modalix" else [])
