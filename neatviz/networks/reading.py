"""An ONNX file to a Network.

One walk over the nodes infers each shape and sorts the nodes into three kinds: small constants, which
are computed at once because shapes depend on them; large constants, which wait for a run; and steps.
"""

import copy
import hashlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

import numpy as np
import onnx

from neatviz.base.errors import InputError
from neatviz.base.units import counted
from neatviz.kernels.arrays import Array
from neatviz.networks import shapes
from neatviz.networks.dimensions import Interface
from neatviz.networks.expansions import expand
from neatviz.networks.external import DataFiles, data_span, may_shape_the_plan, read_span
from neatviz.networks.metadata import LABELS_KEY, WEIGHTLESS_KEY, head_facts, parse_labels
from neatviz.networks.network import DataSpan, Network, Node, TensorInfo
from neatviz.networks.nodes import defined_in, in_order, leading_to, new_node, plain_domain, to_array, to_node
from neatviz.networks.operators import activations, elementwise, kernel_for, movement
from neatviz.networks.parsing import EXPORT_AGAIN, constant_tensor, is_external, parse_model, subgraphs
from neatviz.networks.work import count_macs, count_parameters, is_countable

_FOLD_ELEMENTS = 256  # enough for any shape arithmetic
_SMALL_FILE_BYTES = 4 * 2**20
# Their results differ from run to run, or may take any time to compute.
_NEVER_CONSTANT = ("Random", "Bernoulli", "Multinomial", "Loop", "Scan", "If")
# What shape arithmetic is made of. These are quick on small tensors, whatever their attributes say.
_FOLDED = frozenset({
    *activations.KERNELS, *elementwise.KERNELS, *movement.KERNELS,
    "Constant", "Range", "CastLike", "Mod", "Round", "Sign", "CumSum", "GatherElements", "GatherND", "ScatterND",
    "And", "Or", "Xor", "GreaterOrEqual", "LessOrEqual", "ReduceMax", "ReduceMin", "ReduceProd", "ReduceSum",
})  # fmt: skip

Fixed = Mapping[str, float]


def read_network(
    data: bytes, dims: Mapping[str, int] | None = None, fixed: Fixed | None = None, data_files: DataFiles = ()
) -> Network:
    """Read a model as its file has it.

    `dims` gives its dynamic dimensions a size, and `fixed` gives inputs a constant value. Of its external data,
    only the small tensors in `data_files` are read.
    """
    read = _read_small if len(data) <= _SMALL_FILE_BYTES and not data_files else _read_large
    return read(bytes(data), *(tuple(sorted((given or {}).items())) for given in (dims, fixed)), data_files)


def _read(
    data: bytes,
    dims: tuple[tuple[str, int], ...],
    fixed: tuple[tuple[str, float], ...],
    data_files: DataFiles,
) -> Network:
    model = parse_model(data)
    walk = _Walk(model, dict(dims), dict(fixed), dict(data_files))
    outputs = tuple(walk.tensor(value.name) for value in model.graph.output)
    needed = {tensor.name for tensor in outputs}
    steps = leading_to(needed, walk.steps)
    deferred = leading_to(needed, walk.deferred)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    digest = hashlib.sha256(data)
    for part in (repr(fixed).encode() * bool(fixed), *(contents for _, contents in data_files)):
        digest.update(part)
    return Network(
        inputs=walk.inputs,
        outputs=outputs,
        macs=sum(count_macs(step, walk.tensors) for step in steps),
        parameters=count_parameters(steps, walk.tensors, walk.constant_names),
        has_weights=WEIGHTLESS_KEY not in metadata,
        labels=parse_labels(metadata.get(LABELS_KEY, "")),
        facts=head_facts(metadata),
        digest=digest.hexdigest(),
        bounded=frozenset(walk.bounded),
        warnings=tuple(warning for name, warning in walk.warnings.items() if name in needed),
        uncounted=tuple(dict.fromkeys(kind for name, kind in walk.uncounted.items() if name in needed)),
        rewrites=tuple(
            f"{counted(count, f'{kind} node')} became ONNX's plain operators."
            for kind, count in walk.expanded.items()
        ),
        steps=steps,
        tensors=walk.tensors,
        constants={name: value for name, value in walk.constants.items() if name in needed},
        deferred=deferred,
        constant_names=frozenset(walk.constant_names),
        external={name: span for name, span in walk.external.items() if name in needed},
    )


_read_small = lru_cache(maxsize=32)(_read)
_read_large = lru_cache(maxsize=3)(_read)


class _Walk:
    """What is known after visiting each node of a model in order."""

    def __init__(
        self, model: onnx.ModelProto, dims: Mapping[str, int], fixed: Fixed, data_files: Mapping[str, bytes]
    ) -> None:
        graph, self.data_files = model.graph, data_files
        self.opsets = {plain_domain(entry.domain): entry.version for entry in model.opset_import}
        self.declared = {value.name: value for value in (*graph.value_info, *graph.output)}
        self.tensors: dict[str, TensorInfo] = {}
        self.constants: dict[str, Array] = {}
        self.constant_names: set[str] = set()
        # Small values for shape inference: constants, and sizes worked out from upper bounds.
        self.values: dict[str, Array] = {}
        self.bounded: set[str] = set()
        self.warnings: dict[str, str] = {}
        self.uncounted: dict[str, str] = {}  # operators, by a tensor that they make
        self.expanded: Counter[str] = Counter()
        self.external: dict[str, DataSpan] = {}
        self.steps: list[Node] = []
        self.deferred: list[Node] = []

        interface = Interface.of(model)
        self.sizes = interface.without(fixed).sizes(dims)
        inputs = [self._add_input(value) for value in graph.input if value.name in interface.shapes]
        self.inputs = tuple(tensor for tensor in inputs if tensor.name not in fixed)
        for name, value in fixed.items():
            self._fix(self.tensors[name], value)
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
        tensor = self._add(shapes.tensor_info(name, stored.dims, stored.data_type))
        if not is_external(stored):
            self._set_constant(name, to_array(stored))
        elif (span := data_span(stored)).location in self.data_files and (
            tensor.size <= _FOLD_ELEMENTS or may_shape_the_plan(stored)
        ):
            self._set_constant(name, read_span(tensor, span, self.data_files[span.location]))
        else:
            self.external[name] = span
            self.constant_names.add(name)

    def _fix(self, tensor: TensorInfo, value: float) -> None:
        with np.errstate(all="ignore"):
            held = np.array(float(value)).astype(tensor.dtype)
        if tensor.size != 1 or (held != value and not tensor.is_float):
            problem = f"The input {tensor.name!r} is {list(tensor.shape)} {tensor.dtype}, so it cannot be {value:g}."
            raise InputError(problem, "Fix only inputs of one value, to a number of their type.")
        self._set_constant(tensor.name, held.reshape(tensor.shape))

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
        for node in in_order(graph.node):
            if (constant := constant_tensor(node)) is not None:
                self._add_stored(node.output[0], constant)
            elif branch := self._settled_branch(node):
                self._visit_graph(branch)
                for inner, outer in zip(branch.output, node.output, strict=False):
                    self._visit(new_node("Identity", [inner.name], outer))
            elif node.op_type == "If":
                self._visit_if(node)
            else:
                operation = to_node(node, self.opsets)
                plain = expand(operation, self.tensors)
                self.expanded.update([operation.op_type] if plain else [])
                for each in plain or [operation]:
                    self._visit(each)

    def _visit_if(self, node: onnx.NodeProto) -> None:
        """Either branch may run, so the plan allows for the longer. ONNX's own inference gives up on most."""
        operation = to_node(node, self.opsets)
        try:
            walks = [(self._through(branch), branch) for branch in subgraphs(node)]
            results = {
                tuple(replace(walk.tensor(v.name), name="") for v in branch.output) for walk, branch in walks
            }
        except InputError:  # a branch that is never taken need not fit the inputs
            walks, results = [], set()
        macs = max(
            (sum(count_macs(step, walk.tensors) for step in walk.steps) for walk, _ in walks), default=0
        )
        if not walks or any(walk.uncounted for walk, _ in walks):
            self.uncounted.update(dict.fromkeys(operation.outputs, "If"))
        is_exact = not any(walk.bounded.intersection(v.name for v in branch.output) for walk, branch in walks)
        agreed = results.pop() if len(results) == 1 and is_exact else ()
        self._visit(replace(operation, branch_macs=macs), dict(zip(operation.outputs, agreed, strict=False)))

    def _through(self, branch: onnx.GraphProto) -> "_Walk":
        """A walk through a subgraph, which sees what this one knows and changes none of it."""
        inner = copy.copy(self)
        vars(inner).update({key: copy.copy(value) for key, value in vars(self).items()})
        inner.steps, inner.uncounted = [], {}
        inner._visit_graph(branch)
        return inner

    def _settled_branch(self, node: onnx.NodeProto) -> onnx.GraphProto | None:
        """The branch that an If always takes. Exporters leave many that only test a shape."""
        condition = self.constants.get(node.input[0]) if node.op_type == "If" and node.input else None
        if condition is None:
            return None
        wanted = "then_branch" if condition.any() else "else_branch"
        branch: onnx.GraphProto | None = next((a.g for a in node.attribute if a.name == wanted), None)
        if branch is None or any(name in self.tensors or name in node.output for name in defined_in(branch)):
            return None
        return branch

    def _visit(self, operation: Node, known: Mapping[str, TensorInfo] | None = None) -> None:
        """`known` gives outputs whose shapes need no inference."""
        inputs = {name: self.tensor(name) for name in operation.inputs if name}
        names = [name for name in operation.outputs if name]
        inferred = {} if known else shapes.infer_outputs(operation, self.tensors, self.values)
        outputs = [
            self._add(
                replace(known[name], name=name)
                if known and name in known
                else self._output(operation, name, inferred.get(name, onnx.TypeProto()))
            )
            for name in names
        ]
        if not is_countable(operation):
            self.uncounted.update(dict.fromkeys(names, operation.op_type))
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
        unread = [self.external[each] for each in operation.inputs[1:] if each in self.external]
        if unread and onnx.defs.has(operation.op_type):
            raise InputError(
                f"{shapes.describe(operation)} gives a shape that depends on values in '{unread[0].location}'.",
                "Put that file beside the model, or upload the two together.",
            )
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
        fix = "Declare that tensor's shape in value_info, or export the model without the operator."
        if scalar := next((tensor.name for tensor in self.inputs if tensor.size == 1), None):
            fix = (
                f"If it depends on the input '{scalar}', give that a value in 'fixed_inputs'. Or else: {fix}"
            )
        raise InputError(f"{shapes.describe(operation)} gives a shape that {cause}.", fix)

    def _fold(self, operation: Node) -> dict[str, Array]:
        arguments = [self._stand_in(name) if name else None for name in operation.inputs]
        with np.errstate(all="ignore"):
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
