"""An ONNX file to a Network.

One walk over the nodes infers each shape and sorts the nodes into three kinds: small constants, which
are computed at once because shapes depend on them; large constants, which wait for a run; and steps.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from neatviz.base.errors import InputError
from neatviz.kernels.arrays import Array
from neatviz.networks import shapes
from neatviz.networks.metadata import LABELS_KEY, WEIGHTLESS_KEY, head_facts, parse_labels
from neatviz.networks.network import Network, Node, TensorInfo
from neatviz.networks.operators import elementwise, kernel_for, movement
from neatviz.networks.parsing import EXPORT_AGAIN, brief, parse_model, subgraphs
from neatviz.networks.work import count_macs, count_parameters

_FOLD_ELEMENTS = 256  # enough for any shape arithmetic
_SMALL_FILE_BYTES = 4 * 2**20
# Their results differ from run to run, or may take any time to compute.
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "Loop", "Scan", "If")
# What shape arithmetic is made of. These are quick on small tensors, whatever their attributes say.
_FOLDED = frozenset(
    {*elementwise.KERNELS, *movement.KERNELS}
    | {
        "Constant",
        "Range",
        "CastLike",
        "Mod",
        "Round",
        "Sign",
        "CumSum",
        "GatherElements",
        "GatherND",
        "ScatterND",
    }
    | {
        "And",
        "Or",
        "Xor",
        "GreaterOrEqual",
        "LessOrEqual",
        "ReduceMax",
        "ReduceMin",
        "ReduceProd",
        "ReduceSum",
    }
)


def read_network(data: bytes, dims: Mapping[str, int] | None = None) -> Network:
    """Read a model. `dims` gives the sizes of its dynamic dimensions by name."""
    read = _read_small if len(data) <= _SMALL_FILE_BYTES else _read_large
    return read(bytes(data), tuple(sorted((dims or {}).items())))


def _read(data: bytes, dims: tuple[tuple[str, int], ...]) -> Network:
    model = parse_model(data)
    walk = _Walk(model, dict(dims))
    outputs = tuple(walk.tensor(value.name) for value in model.graph.output)
    needed = {tensor.name for tensor in outputs}
    steps = _prune(walk.steps, needed)
    deferred = _prune(walk.deferred, needed)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    return Network(
        inputs=walk.inputs,
        outputs=outputs,
        macs=sum(count_macs(step, walk.tensors) for step in steps),
        parameters=count_parameters(steps, walk.tensors, walk.constant_names),
        has_weights=WEIGHTLESS_KEY not in metadata,
        labels=parse_labels(metadata.get(LABELS_KEY, "")),
        facts=head_facts(metadata),
        digest=hashlib.sha256(data).hexdigest(),
        bounded=frozenset(walk.bounded),
        warnings=tuple(warning for name, warning in walk.warnings.items() if name in needed),
        steps=steps,
        tensors=walk.tensors,
        constants={name: value for name, value in walk.constants.items() if name in needed},
        deferred=deferred,
        constant_names=frozenset(walk.constant_names),
    )


_read_small = lru_cache(maxsize=32)(_read)
_read_large = lru_cache(maxsize=3)(_read)


def _prune(operations: Sequence[Node], needed: set[str]) -> tuple[Node, ...]:
    """The operations that lead to `needed`, which gains their inputs."""
    kept = []
    for operation in reversed(operations):
        if needed.intersection(operation.outputs):
            kept.append(operation)
            needed.update(filter(None, operation.inputs))
    return tuple(reversed(kept))


class _Walk:
    """What is known after visiting each node of a model in order."""

    def __init__(self, model: onnx.ModelProto, dims: Mapping[str, int]) -> None:
        graph = model.graph
        self.opsets = {_domain(entry.domain): entry.version for entry in model.opset_import}
        self.declared = {value.name: value for value in (*graph.value_info, *graph.output)}
        self.tensors: dict[str, TensorInfo] = {}
        self.constants: dict[str, Array] = {}
        self.constant_names: set[str] = set()
        # Small values for shape inference: constants, and sizes worked out from upper bounds.
        self.values: dict[str, Array] = {}
        self.bounded: set[str] = set()
        self.warnings: dict[str, str] = {}
        self.steps: list[Node] = []
        self.deferred: list[Node] = []

        stored = {tensor.name for tensor in graph.initializer}
        inputs = [value for value in graph.input if value.name not in stored]
        self.sizes = shapes.resolve_sizes(inputs, dims)
        self.inputs = tuple(self._add_input(value) for value in inputs)
        self._visit_graph(graph)

    def tensor(self, name: str) -> TensorInfo:
        if name not in self.tensors:
            raise InputError(f"The model uses the tensor {name!r}, which nothing in it makes.", EXPORT_AGAIN)
        return self.tensors[name]

    def _add(self, tensor: TensorInfo) -> TensorInfo:
        if tensor.name in self.tensors or not tensor.name:
            raise InputError(f"The tensor name {tensor.name!r} is empty or used twice.", EXPORT_AGAIN)
        self.tensors[tensor.name] = tensor
        return tensor

    def _add_input(self, value: onnx.ValueInfoProto) -> TensorInfo:
        if tensor := shapes.declared_tensor(value, self.sizes):
            return self._add(tensor)
        raise InputError(f"The model's input {value.name!r} has no shape.", "Export the model with one.")

    def _add_stored(self, name: str, stored: onnx.TensorProto) -> None:
        self._add(shapes.tensor_info(name, stored.dims, stored.data_type))
        self._set_constant(name, _to_array(stored))

    def _set_constant(self, name: str, value: Array) -> None:
        value.flags.writeable = False
        self.constants[name] = value
        self.constant_names.add(name)
        if value.size <= _FOLD_ELEMENTS:
            self.values[name] = value

    def _visit_graph(self, graph: onnx.GraphProto) -> None:
        if graph.sparse_initializer:
            raise InputError("The model has sparse weights, which are not supported.", "Store them densely.")
        for stored in graph.initializer:
            self._add_stored(stored.name, stored)
        for node in _in_order(graph.node):
            if node.op_type == "Constant" and node.output and [a.name for a in node.attribute] == ["value"]:
                self._add_stored(node.output[0], node.attribute[0].t)
            elif branch := self._settled_branch(node):
                self._visit_graph(branch)
                for inner, outer in zip(branch.output, node.output, strict=False):
                    self._visit(_operation(helper.make_node("Identity", [inner.name], [outer]), self.opsets))
            else:
                self._visit(_operation(node, self.opsets))

    def _settled_branch(self, node: onnx.NodeProto) -> onnx.GraphProto | None:
        """The branch that an If always takes. Exporters leave many that only test a shape."""
        condition = self.constants.get(node.input[0]) if node.op_type == "If" and node.input else None
        if condition is None:
            return None
        wanted = "then_branch" if condition.any() else "else_branch"
        branch: onnx.GraphProto | None = next((a.g for a in node.attribute if a.name == wanted), None)
        if branch is None or any(name in self.tensors or name in node.output for name in _defined(branch)):
            return None
        return branch

    def _visit(self, operation: Node) -> None:
        inputs = {name: self.tensor(name) for name in operation.inputs if name}
        inferred = shapes.infer_outputs(operation, self.tensors, self.values)
        outputs = [
            self._add(self._output(operation, name, inferred.get(name, onnx.TypeProto())))
            for name in filter(None, operation.outputs)
        ]
        names = [tensor.name for tensor in outputs]
        if self.bounded.intersection(inputs):
            self.bounded.update(names)
        else:
            shapes.check_fit(operation, self.tensors)
        exact = self.bounded.isdisjoint(names)
        measures = operation.op_type in ("Shape", "Size")
        repeatable = not operation.op_type.startswith(_NEVER_CONSTANT)
        constant = exact and repeatable and (measures or self.constant_names.issuperset(inputs))
        small = operation.op_type in _FOLDED and all(tensor.size <= _FOLD_ELEMENTS for tensor in outputs)
        if small and (measures or all(name in self.values for name in inputs)):
            self.values.update(self._fold(operation))
        if not constant:
            self.steps.append(operation)
        elif all(name in self.values for name in names):
            for name in names:
                self._set_constant(name, self.values[name])
        else:
            self.constant_names.update(names)
            self.deferred.append(operation)

    def _output(self, operation: Node, name: str, inferred: onnx.TypeProto) -> TensorInfo:
        """By inference if that settles the shape; else as the file declares it; else an upper bound."""
        element_type = inferred.tensor_type.elem_type
        shape = shapes.partial_shape(inferred)
        if shape is not None and None not in shape:
            return shapes.tensor_info(name, [size or 0 for size in shape], element_type)
        if not shapes.holds_tensor(inferred):
            return shapes.tensor_info(name, (), element_type)
        bound = shapes.upper_bound(operation, shape, self.tensors, self.values)
        if bound is not None:
            self.bounded.add(name)
            self.warnings[name] = (
                f"{shapes.describe(operation)} gives a shape that depends on the data; "
                f"the plan allows for the largest, {list(bound)}."
            )
            return shapes.tensor_info(name, bound, element_type)
        if name in self.declared and (tensor := shapes.declared_tensor(self.declared[name], self.sizes)):
            return tensor
        known = onnx.defs.has(operation.op_type)
        cause = "depends on the data, with no upper bound" if known else "is unknown, as is the operator"
        raise InputError(
            f"{shapes.describe(operation)} gives a shape that {cause}.",
            "Declare that tensor's shape in value_info, or export the model without the operator.",
        )

    def _fold(self, operation: Node) -> dict[str, Array]:
        arguments = [self._stand_in(name) if name else None for name in operation.inputs]
        results = kernel_for(operation, self.tensors)(*arguments)
        values = {
            name: np.array(value) for name, value in zip(operation.outputs, results, strict=False) if name
        }
        if any(value.shape != self.tensors[name].shape for name, value in values.items()):
            raise InputError(f"{shapes.describe(operation)} does not fit its inputs.", EXPORT_AGAIN)
        return values

    def _stand_in(self, name: str) -> Array:
        """The value if it is known, or else something of the same shape that takes no memory."""
        return self.values[name] if name in self.values else np.broadcast_to(0, self.tensors[name].shape)


def _domain(name: str) -> str:
    return "" if name == "ai.onnx" else name


def _to_array(stored: onnx.TensorProto) -> Array:
    shapes.tensor_info(stored.name, stored.dims, stored.data_type)
    try:
        return numpy_helper.to_array(stored)
    except (ValueError, TypeError, IndexError) as error:
        raise InputError(
            f"The data of the tensor {stored.name!r} do not fit its shape: {brief(error)}.", EXPORT_AGAIN
        ) from error


def _defined(graph: onnx.GraphProto) -> set[str]:
    given = {value.name for value in graph.input} | {tensor.name for tensor in graph.initializer}
    return given.union(*(node.output for node in graph.node))


def _reads(node: onnx.NodeProto) -> tuple[str, ...]:
    """The node's inputs, then the outer tensors that its subgraphs use."""
    captured: set[str] = set()
    for graph in subgraphs(node):
        used = {value.name for value in graph.output}.union(*map(_reads, graph.node))
        captured |= used - _defined(graph) - {""}
    return (*node.input, *sorted(captured))


def _in_order(nodes: Iterable[onnx.NodeProto]) -> list[onnx.NodeProto]:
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


def _operation(node: onnx.NodeProto, opsets: Mapping[str, int]) -> Node:
    node.domain = _domain(node.domain)
    attributes = {attribute.name: _plain(attribute) for attribute in node.attribute}
    if attributes.get("broadcast") == 1 and "axis" in attributes:
        raise InputError(
            f"The model's {node.op_type} broadcasts as ONNX did before opset 7, which is not supported.",
            "Convert the model to a later opset with onnx.version_converter.",
        )
    op_type = f"{node.domain}.{node.op_type}" if node.domain else node.op_type
    return Node(op_type, _reads(node), tuple(node.output), attributes, opsets, node.SerializeToString())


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
            return _to_array(attribute.t)
    return None
