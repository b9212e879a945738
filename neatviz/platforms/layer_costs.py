"""A network's time, layer by layer. One form serves every accelerator, and each chip's figures are in its file.

    call + Σ layers (start + padded multiply-adds + reads + spills + element-wise + attention + normalisation)

Weights are fetched while the layers run, so they add only the time by which they take longer.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from neatviz.base.units import NS_PER_MS, counted, format_bytes, format_count, format_ms, format_number
from neatviz.networks.work import NO_WORK, Layer
from neatviz.ops.work import VALUE_BYTES, Work
from neatviz.platforms.arithmetic import Cost, Demand, Term, byte_term
from neatviz.platforms.spec import LayerCosts, Processor

# Compilers fold the first into the layer before them, and lay tensors out so that the others move nothing.
_FREE = NO_WORK | {"Relu", "Clip"} | {"Concat", "Split", "Slice"}
_NORMALIZATIONS = frozenset(f"{kind}Normalization" for kind in ("Layer", "RMS", "Instance", "Group"))
WEIGHTS, SHARED = "waiting for weights", "its share of the call"


class Amounts(NamedTuple):
    """What one layer, or a whole network, asks for. All but the first two are bytes."""

    starts: float = 0
    padded_macs: float = 0
    reads: float = 0
    spills: float = 0
    elementwise: float = 0
    attention: float = 0
    normalization: float = 0


class _Setting(NamedTuple):
    """All that a layer's amounts depend on, beside the layer."""

    channel_block: int
    least_outputs: float
    local_bytes: float
    value_bytes: int
    frames: int


@dataclass(frozen=True)
class LayerTime:
    """One layer's part of a step's busy time. The terms are those of one call."""

    name: str
    op: str
    macs: int
    busy_ms: float
    terms: tuple[Term, ...]

    def to_dict(self) -> dict[str, object]:
        return {"name": self.name, "op": self.op, "macs": self.macs, "busy_ms": self.busy_ms}


def is_priced_by_layer(processor: Processor, demand: Demand) -> bool:
    """A stage with a launch of its own is one kernel."""
    is_one_kernel = demand.launch and processor.gpu
    return bool(processor.layers) and not is_one_kernel and all(w.kind in VALUE_BYTES for w in demand.works)


def _padded_macs(layer: Layer, setting: _Setting) -> float:
    def padding(size: int) -> float:
        return math.ceil(size / setting.channel_block) * setting.channel_block / size if size else 1

    # A window's positions share blocks with its channels. A depthwise convolution has no channels to sum.
    along_depth = padding(layer.depth * layer.taps) if layer.depth > 1 else 1
    along_outputs = max(
        padding(layer.width) * setting.frames, setting.least_outputs / max(1, layer.written_values)
    )
    return layer.macs * along_depth * along_outputs


def _amounts(layer: Layer, setting: _Setting) -> Amounts:
    each_bytes = setting.value_bytes * setting.frames
    if layer.macs:
        reads, writes = (values * each_bytes for values in (layer.read_values, layer.written_values))
        if not layer.parameters:  # a product of two activations, whose traffic the attention rate covers
            reads = writes = 0
        macs = _padded_macs(layer, setting)
        spills = max(0, reads + writes - setting.local_bytes)
        return Amounts(1, macs, reads, spills, attention=layer.scores * each_bytes)
    if layer.scores:
        return Amounts(attention=layer.scores * each_bytes)
    if layer.op in _NORMALIZATIONS:
        return Amounts(normalization=layer.written_values * each_bytes)
    return Amounts(elementwise=0 if layer.op in _FREE else layer.other_operations * each_bytes)


@lru_cache(maxsize=256)
def _total(layers: tuple[Layer, ...], setting: _Setting) -> Amounts:
    return Amounts(*map(sum, zip(*(_amounts(layer, setting) for layer in layers), strict=True)))


def _typical(macs: float, setting: _Setting) -> Amounts:
    """For a network whose layers are unknown: power laws through the convolutional presets, at blocks of 64."""
    gmacs, each_bytes = macs / 1e9, setting.value_bytes * setting.frames
    reads = 6e6 * gmacs**0.69 * each_bytes
    padding = 0.5e9 * gmacs**0.57 * (setting.channel_block - 1) / 63
    spills = min(reads, 0.2e6 * (gmacs * each_bytes) ** 1.32) if math.isfinite(setting.local_bytes) else 0
    return Amounts(53 * gmacs**0.18, (macs + padding) * setting.frames, reads, spills, 1.6 * reads)


def _setting(costs: LayerCosts, work: Work, frames: int) -> _Setting:
    return _Setting(
        costs.channel_block,
        costs.least_outputs,
        costs.local_bytes or math.inf,
        VALUE_BYTES[work.kind],
        frames,
    )


def _network_of(demand: Demand) -> Work:
    """Any work before it is the scaling of its pixels, which its first layer takes over."""
    return demand.works[-1]


def _priced(processor: Processor, costs: LayerCosts, work: Work, amounts: Amounts) -> Iterator[Term]:
    starts_ns = amounts.starts * costs.layer_ms * NS_PER_MS
    yield Term(f"starting {counted(round(amounts.starts), 'layer')}", starts_ns, figure="layers.layer_ms")
    if rate := (processor.rate_for(work) or 0) * (processor.gpu.compute_units if processor.gpu else 1):
        label = "multiply-adds" + f", with channels padded to {costs.channel_block}" * (
            costs.channel_block > 1
        )
        operations = 2 * amounts.padded_macs
        yield Term(label, operations / rate, operations, rate, figure=f"runs.{work.kind}")
    read_figure = "layers.read_gb_per_s" if costs.read_gb_per_s else "gb_per_s"
    yield byte_term(
        "reading activations", amounts.reads, costs.read_gb_per_s or processor.gb_per_s, read_figure
    )
    for label, size_bytes, key in (
        ("spills from its own memory", amounts.spills, "spill_gb_per_s"),
        ("element-wise work", amounts.elementwise, "elementwise_gb_per_s"),
        ("attention scores", amounts.attention, "attention_gb_per_s"),
        ("normalisation", amounts.normalization, "normalization_gb_per_s"),
    ):
        yield byte_term(label, size_bytes, getattr(costs, key), f"layers.{key}")


def _compiled(costs: LayerCosts, cycles: int) -> Iterator[Term]:
    ns = cycles / (costs.clock_ghz or math.inf)
    label = f"{format_count(cycles)} cycles at {format_number(costs.clock_ghz or 0)} GHz"
    yield Term(label, ns, figure="layers.clock_ghz")
    yield Term(f"stalls, {costs.stall_share:.0%} more", ns * costs.stall_share, figure="layers.stall_share")


def network_terms(processor: Processor, demand: Demand, frames: int, weight_passes: float) -> list[Term]:
    """Of one call on so many frames."""
    costs, work = processor.layers or LayerCosts(), _network_of(demand)
    fixed = [Term("overhead", processor.overhead_ms * NS_PER_MS, figure="overhead_ms")]
    if work.layer_cycles:
        return [*fixed, *_compiled(costs, frames * sum(cycles for _, cycles in work.layer_cycles))]
    fixed.append(Term("starting the network", costs.call_ms * NS_PER_MS, figure="layers.call_ms"))
    setting = _setting(costs, work, frames)
    amounts = _total(work.layers, setting) if work.layers else _typical(work.operations / 2, setting)
    terms = list(_priced(processor, costs, work, amounts))
    gb_per_s = processor.weights_gb_per_s or processor.gb_per_s
    weights = byte_term("weights", work.weight_bytes * weight_passes, gb_per_s, processor.weights_figure)
    if (late_ns := weights.ns - sum(term.ns for term in terms)) <= 0:
        return [*fixed, *terms, replace(weights, hidden=True)]
    fetching = f"{format_bytes(weights.amount)} ÷ {format_number(weights.rate)} GB/s"
    label = f"{WEIGHTS} ({fetching} = {format_ms(weights.ns / NS_PER_MS)}, less the layers' time)"
    return [*fixed, *terms, Term(label, late_ns, figure=weights.figure)]


def layer_times(processor: Processor, demand: Demand, cost: Cost) -> list[LayerTime]:
    """A step's busy time, shared out among its layers. A time that was not worked out by layer goes by their work."""
    work, costs, terms = _network_of(demand), processor.layers or LayerCosts(), cost.terms
    layers = [layer for layer in work.layers if layer.op not in NO_WORK]
    if work.layer_cycles:
        layers = [Layer(name, "compiled", other_operations=cycles) for name, cycles in work.layer_cycles]
    is_own = is_priced_by_layer(processor, demand) and not cost.given
    if is_own and work.layer_cycles:
        own = [list(_compiled(costs, cycles * work.batch)) for _, cycles in work.layer_cycles]
    elif is_own:
        setting = _setting(costs, work, work.batch)
        own = [list(_priced(processor, costs, work, _amounts(layer, setting))) for layer in layers]
    else:
        operations = [2 * layer.macs + layer.other_operations for layer in layers]
        each_ns = sum(term.ns for term in terms if not term.hidden) / (sum(operations) or 1)
        own = [[Term("its share, by its work", count * each_ns)] for count in operations]
    if late := next((term for term in terms if term.label.startswith(WEIGHTS)), None):
        parameters = sum(layer.parameters for layer in layers) or 1
        for layer, its in zip(layers, own, strict=True):
            its.append(Term(WEIGHTS, late.ns * layer.parameters / parameters, figure="weights"))
    return list(_with_the_rest(layers, own, terms, cost.busy_ns))


def _with_the_rest(
    layers: Sequence[Layer], own: Sequence[list[Term]], terms: Sequence[Term], busy_ns: int
) -> Iterator[LayerTime]:
    """The call's fixed time is spread in proportion, so that the layers add up to the step."""
    times_ns = [sum(term.ns for term in its) for its in own]
    all_ns = sum(times_ns)
    fixed_ns = max(0, round(sum(term.ns for term in terms if not term.hidden) - all_ns))
    for layer, its, time_ns in zip(layers, own, times_ns, strict=True):
        share = time_ns / all_ns if all_ns else 1 / len(layers)
        shown = (term for term in (*its, Term(SHARED, fixed_ns * share, figure="layers.call_ms")) if term.ns)
        yield LayerTime(layer.name, layer.op, layer.macs, busy_ns * share / NS_PER_MS, tuple(shown))
