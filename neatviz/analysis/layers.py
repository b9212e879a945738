"""Where a model's time goes: by cause, by block of layers, and beside a board's measurement of the same network."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from neatviz.analysis.what_if import try_plan
from neatviz.base.units import format_fps, format_ms
from neatviz.graph.document import from_document
from neatviz.platforms.layer_costs import LayerTime
from neatviz.route.route_graph import RouteGraph, Step

CAUSES = (
    "multiply-adds",
    "moving activations",
    "waiting for weights",
    "element-wise work",
    "attention and normalisation",
    "fixed costs",
    "all of its work",
)
_BY_FIGURE = {
    "runs": 0,
    **dict.fromkeys(("gb_per_s", "read_gb_per_s", "spill_gb_per_s", "stall_share"), 1),
    "weights": 2,
    "elementwise_gb_per_s": 3,
    **dict.fromkeys(("attention_gb_per_s", "normalization_gb_per_s"), 4),
    **dict.fromkeys(("layer_ms", "call_ms"), 5),
}
_MOST_BLOCKS = 26
_FEWEST_BLOCKS = 6


@dataclass(frozen=True)
class Block:
    """Layers that follow one another."""

    name: str
    layers: tuple[LayerTime, ...]

    @property
    def busy_ms(self) -> float:
        return sum(layer.busy_ms for layer in self.layers)


def layered_steps(route: RouteGraph) -> list[Step]:
    return [step for step in route.steps if step.layers and step.cost.busy_ns]


def by_cause(layers: Sequence[LayerTime]) -> dict[str, float]:
    """Milliseconds, in the order of CAUSES."""
    times = dict.fromkeys(CAUSES, 0.0)
    for layer in layers:
        all_ns = sum(term.ns for term in layer.terms)
        for term in layer.terms:
            key = term.figure.removeprefix("layers.").partition(".")[0]
            times[CAUSES[_BY_FIGURE.get(key, -1)]] += layer.busy_ms * term.ns / all_ns
    return {cause: time for cause, time in times.items() if time}


def short_name(layer: LayerTime) -> str:
    """Without what exporters add to a node's name."""
    return re.sub(r"_output_\d+$", "", layer.name).strip("/") or layer.op


def blocks_of(layers: Sequence[LayerTime]) -> list[Block]:
    """Few enough to read: by the modules in the layers' names, or else in runs of equal length."""
    if len(layers) <= _MOST_BLOCKS:
        return [Block(short_name(layer), (layer,)) for layer in layers]
    for depth in range(6, 0, -1):
        blocks = _by_module(layers, depth)
        if _FEWEST_BLOCKS <= len(blocks) <= _MOST_BLOCKS:
            return blocks
    length = -(-len(layers) // _MOST_BLOCKS)
    runs = ((start, tuple(layers[start : start + length])) for start in range(0, len(layers), length))
    return [Block(f"layers {start + 1} to {start + len(run)}", run) for start, run in runs]


def _by_module(layers: Sequence[LayerTime], depth: int) -> list[Block]:
    """A layer that lies in no module, such as a sum of two blocks, goes with the module before it."""
    modules: list[str] = []
    for layer in layers:
        *path, _ = short_name(layer).split("/")
        modules.append("/".join(path[:depth]) or next(reversed(modules), short_name(layer)))
    runs = groupby(zip(modules, layers, strict=True), key=lambda pair: pair[0])
    return [Block(name, tuple(layer for _, layer in run)) for name, run in runs]


def layers_summary(step: Step) -> str:
    causes = Counter(by_cause(step.layers)).most_common(3)
    parts = ", ".join(f"{time / step.busy_ms:.0%} {cause}" for cause, time in causes if cause != CAUSES[-1])
    whole = f"'{step.id}' keeps {step.resource} busy for {format_ms(step.busy_ms)} over {len(step.layers):,} layers"
    whole += f", in {float(step.cost.repeat):g} runs a frame" * (step.cost.repeat != 1)
    return f"{whole}: {parts}." if parts else f"{whole}."


def beside_the_board(route: RouteGraph, step: Step) -> str:
    """A published measurement of this network, and what the same test plans at. Empty if there is none."""
    if (row := step.measured) is None:
        return ""
    document = row.document(route.graph.platform)
    test = try_plan("", replace(from_document(document), files=route.graph.files)).route
    if test is None:
        return ""
    if row.network_ms:
        ours = format_ms(test.step["net"].busy_ms * row.batch)
    else:
        ours = f"{format_ms(test.latency_ms)} and {format_fps(test.throughput_fps)}"
    return f"'{step.id}': {row.sentence} The same test is modelled at {ours}."
