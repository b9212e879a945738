"""A file that is already quantised says where values are rounded. An int8 processor rounds there anyway."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from neatviz.networks.network import Network, Node
from neatviz.networks.nodes import new_node
from neatviz.networks.operators.quantizing import WHOLE_TYPES
from neatviz.networks.tidy.rewriting import Draft, Rule
from neatviz.networks.work import RELABELS, ROUNDING

_PLAIN_PRODUCTS = {"MatMulInteger": "MatMul", "ConvInteger": "Conv"}


def _pair(dequantize: Node, draft: Draft) -> list[Node] | None:
    quantize = draft.maker(dequantize.inputs[0], "QuantizeLinear")
    if quantize is None or (held_as := draft.tensors[quantize.outputs[0]].dtype) not in WHOLE_TYPES:
        return None
    first, second = (_line(node, draft.constants) for node in (quantize, dequantize))
    if first is None or first != second:
        return None
    scale, zero_point = first
    settings = {"scale": scale, "zero_point": zero_point, "held_as": held_as}
    return [new_node(ROUNDING, quantize.inputs[:1], *dequantize.outputs, **settings)]


def _line(node: Node, constants: Mapping[str, np.ndarray]) -> tuple[float, int] | None:
    """The scale and the zero point, where one of each serves the whole tensor."""
    scale = constants.get(node.input(1))
    zero_point = constants.get(node.input(2)) if node.input(2) else np.zeros(())
    if scale is None or zero_point is None or scale.size != 1 or zero_point.size != 1:
        return None
    return (float(scale.item()), int(zero_point.item())) if 0 < scale.item() < np.inf else None


def _dynamic_product(scaling: Node, draft: Draft) -> list[Node] | None:
    """What `quantize_dynamic` writes: Cast(MatMulInteger(x as uint8, w)) * (x's scale * w's scale)."""
    cast, scales = draft.maker(scaling.inputs[0], "Cast"), draft.maker(scaling.inputs[1], "Mul")
    product = cast and draft.maker(cast.inputs[0], *_PLAIN_PRODUCTS)
    quantize = product and draft.maker(product.inputs[0], "DynamicQuantizeLinear")
    if not (scales and product and quantize) or quantize.outputs[1:] != (scales.inputs[0], product.input(2)):
        return None
    stored = (product.inputs[1], scales.inputs[1], product.input(3))
    if not draft.constant_names.issuperset(filter(None, stored)):
        return None
    kind, source = _PLAIN_PRODUCTS[product.op_type], quantize.inputs[0]
    rounded, weights = draft.tensor(source), draft.tensor(stored[0], dtype="float32")
    return [
        new_node(ROUNDING, [source], rounded, held_as="uint8"),
        new_node("DequantizeLinear", stored, weights, axis=0 if kind == "Conv" else -1),
        new_node(kind, [rounded, weights], *scaling.outputs, **product.attributes),
    ]


def _pixels_as_real(cast: Node, draft: Draft) -> list[Node] | None:
    source, result = draft.tensors[cast.inputs[0]], draft.tensors[cast.outputs[0]]
    if source.dtype not in ("uint8", "int8") or not result.is_float:
        return None
    one = draft.constant(result.name, np.ones((), result.dtype))
    return [new_node("DequantizeLinear", [source.name, one], result.name)]


RULES = (
    Rule(("DequantizeLinear",), _pair, "QuantizeLinear and DequantizeLinear pair", "folded into the network"),
    Rule(("Mul",), _dynamic_product, "dynamically quantised layer", "folded into the network"),
    Rule(("Cast",), _pixels_as_real, "Cast", "from 8-bit values folded into the network"),
)


def stated_ranges(network: Network) -> dict[str, tuple[float, float]]:
    """The least and the greatest value of each tensor that the file quantises, before and after it does."""
    ranges: dict[str, tuple[float, float]] = {}
    for step in network.steps:
        if span := _range(step, network):
            ranges |= dict.fromkeys((step.inputs[0], step.outputs[0]), span)
    for step in (step for step in network.steps if step.op_type in (*RELABELS, "Transpose")):
        if span := ranges.get(step.inputs[0]) or ranges.get(step.outputs[0]):
            ranges = dict.fromkeys((step.inputs[0], step.outputs[0]), span) | ranges
    return {name: span for name, span in ranges.items() if network.tensors[name].is_float}


def _range(step: Node, network: Network) -> tuple[float, float] | None:
    line: tuple[float, int] | None
    if step.op_type == ROUNDING and "scale" in step.attributes:
        line, held_as = (step.attributes["scale"], step.attributes["zero_point"]), step.attributes["held_as"]
    elif step.op_type in ("QuantizeLinear", "DequantizeLinear"):
        line = _line(step, network.constants)
        held_as = network.tensors[
            step.outputs[0] if step.op_type == "QuantizeLinear" else step.inputs[0]
        ].dtype
    else:
        return None
    if line is None or held_as not in WHOLE_TYPES:
        return None
    (scale, zero_point), ends = line, np.iinfo(held_as)
    return (ends.min - zero_point) * scale, (ends.max - zero_point) * scale


def without_rounding(step: Node) -> Node:
    return replace(step, op_type="Identity") if step.op_type == ROUNDING else step
