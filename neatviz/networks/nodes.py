"""ONNX's nodes as plain values: read from a file, or made by a rewrite."""

from collections.abc import Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import onnx
from onnx import helper, numpy_helper

from neatviz.base.errors import InputError
from neatviz.kernels.arrays import Array
from neatviz.networks import shapes
from neatviz.networks.network import Node
from neatviz.networks.parsing import EXPORT_AGAIN, brief, subgraphs

_OWN_OPSETS = {"": 21}  # what the nodes that are made here are written for, whatever the file's opset


def to_node(node: onnx.NodeProto, opsets: Mapping[str, int]) -> Node:
    node.domain = plain_domain(node.domain)
    attributes = {attribute.name: _plain(attribute) for attribute in node.attribute}
    if attributes.get("broadcast") == 1 and "axis" in attributes:
        raise InputError(
            f"The model's {node.op_type} broadcasts as ONNX did before opset 7, which is not supported.",
            "Convert the model to a later opset with onnx.version_converter.",
        )
    op_type = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
    return Node(op_type, _reads(node), tuple(node.output), attributes, opsets, node.SerializeToString())


def new_node(op_type: str, inputs: Sequence[str], *outputs: str, **attributes: Any) -> Node:
    return to_node(helper.make_node(op_type, inputs, outputs, **attributes), _OWN_OPSETS)


def node_name(node: Node) -> str:
    """As a model viewer shows it. Many nodes have none."""
    name: str = onnx.NodeProto.FromString(node.proto).name
    return name


def plain_domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def to_array(stored: onnx.TensorProto) -> Array:
    shapes.tensor_info(stored.name, stored.dims, stored.data_type)
    try:
        return numpy_helper.to_array(stored)
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"The data of the tensor {stored.name!r} do not fit its shape: {brief(error)}.", EXPORT_AGAIN
        ) from error


def defined_in(graph: onnx.GraphProto) -> set[str]:
    given = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
    return given.union(*(node.output for node in graph.node))


def in_order(nodes: Iterable[onnx.NodeProto]) -> list[onnx.NodeProto]:
    """ONNX asks for sorted nodes, but graph editors do not always sort them."""
    listed = list(nodes)
    makers = {name: index for index, node in enumerate(listed) for name in node.output if name}
    needs = {index: [makers[n] for n in _reads(node) if n in makers] for index, node in enumerate(listed)}
    if all(maker < index for index, earlier in needs.items() for maker in earlier):
        return listed
    try:
        return [listed[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise InputError("The model's nodes form a cycle.", EXPORT_AGAIN) from error


def leading_to(needed: set[str], nodes: Sequence[Node]) -> tuple[Node, ...]:
    """The nodes that lead to `needed`, which gains their inputs."""
    kept = []
    for node in reversed(nodes):
        if needed.intersection(node.outputs):
            kept.append(node)
            needed.update(filter(None, node.inputs))
    return tuple(reversed(kept))


def _reads(node: onnx.NodeProto) -> tuple[str, ...]:
    """The node's inputs, then the outer tensors that its subgraphs use."""
    captured: set[str] = set()
    for graph in subgraphs(node):
        used = {value.name for value in graph.output}.union(*map(_reads, graph.node))
        captured |= used - defined_in(graph) - {""}
    return (*node.input, *sorted(captured))


def _plain(attribute: onnx.AttributeProto) -> Any:
    """The attribute without protobuf. Kinds that only onnx's reference implementation reads are None."""
    match attribute.type:
        case attribute.INT:
            return attribute.i
        case attribute.FLOAT:
            return attribute.f
        case attribute.INTS:
            return tuple(attribute.ints)
        case attribute.FLOATS:
            return tuple(attribute.floats)
        case attribute.STRING:
            return attribute.s.decode(errors="replace")
        case attribute.TENSOR:
            return to_array(attribute.t)
    return None
