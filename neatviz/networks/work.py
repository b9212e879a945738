"""How much work an operation is: multiply-accumulates, other operations, and the weights that it reads."""

import math
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

from neatviz.networks.network import Network, Node, TensorInfo

# These only give their input another name or shape.
RELABELS = frozenset({"Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze"})

ROUNDING = "Rounding"  # our own operator: a QuantizeLinear, and the DequantizeLinear that undoes it
# These say how a quantised network holds a tensor, and are no work for a processor that computes in whole numbers.
QUANTIZERS = frozenset({ROUNDING, "QuantizeLinear", "DequantizeLinear"})
NO_WORK = RELABELS | QUANTIZERS

# After the first, these operators' inputs are settings rather than weights.
_CONFIGURED = NO_WORK | {"Clip", "NonMaxSuppression", "Pad", "Pow", "Resize", "Upsample"}

# The position of the second factor, for convolutions and for matrix products.
_CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "DeformConv": 1, "QLinearConv": 3}
_PRODUCTS = frozenset({"MatMul", "MatMulInteger", "QLinearMatMul"})
_MOST_OPERANDS_WEIGHED = 8  # of an Einsum, at each turn


class Layer(NamedTuple):
    """One node's work. A convolution or a matrix product turns `depth` channels into each of `width`."""

    name: str  # of its first output
    op: str
    macs: int = 0
    other_operations: int = 0
    parameters: int = 0
    read_values: int = 0  # of activations, which are the tensors that are not weights
    written_values: int = 0
    depth: int = 0
    width: int = 0
    taps: int = 0  # the positions in a convolution's window
    scores: int = 0  # of attention: the values that go through a softmax


def measure_layer(operation: Node, network: Network) -> Layer:
    tensors, made = network.tensors, [name for name in operation.outputs if name]
    name, kind = next(iter(made), ""), operation.op_type
    parameters = count_parameters([operation], tensors, network.constant_names)
    if kind in NO_WORK:
        return Layer(name, kind, parameters=parameters)
    macs, read = count_macs(operation, tensors), set(operation.inputs) - network.constant_names - {""}
    return Layer(
        name,
        kind,
        macs,
        count_other_operations(operation, tensors),
        parameters,
        sum(tensors[each].size for each in read),
        sum(tensors[each].size for each in made),
        *(_product_sides(operation, tensors, macs) if macs else (0, 0, 0)),
        scores=_count_scores(operation, tensors),
    )


def _product_sides(operation: Node, tensors: Mapping[str, TensorInfo], macs: int) -> tuple[int, int, int]:
    """Depth, width and taps. A depthwise convolution has a depth of 1."""
    kind, groups = operation.op_type, operation.attributes.get("group", 1)
    result = tensors[next(filter(None, operation.outputs))]
    if kind in _CONVOLUTIONS:
        width, depth, *window = tensors[operation.inputs[_CONVOLUTIONS[kind]]].shape
        return depth, width, math.prod(window)
    if kind == "ConvTranspose":
        channels, width, *_ = tensors[operation.inputs[1]].shape
        return channels // groups, width * groups, 1
    # Any other is taken as a matrix product whose columns are its result's last axis.
    return max(1, macs // max(1, result.size)), math.prod(result.shape[-1:]), 1


def _count_scores(operation: Node, tensors: Mapping[str, TensorInfo]) -> int:
    if operation.op_type in ("Softmax", "LogSoftmax"):
        return tensors[operation.inputs[0]].size
    if operation.op_type != "Attention":
        return 0
    *queries, _ = tensors[operation.inputs[0]].shape
    heads = operation.attributes.get("q_num_heads", 1) if len(queries) == 2 else 1
    return int(math.prod(queries) * heads * _key_positions(operation, tensors))


def _key_positions(attention: Node, tensors: Mapping[str, TensorInfo]) -> int:
    """New and past."""
    shapes = (tensors[name].shape for name in (attention.input(1), attention.input(4)) if name)
    return sum(shape[-2] for shape in shapes if len(shape) > 1)


def count_macs(operation: Node, tensors: Mapping[str, TensorInfo]) -> int:
    """Multiply-accumulates of convolutions and matrix products. Biases are not counted."""
    kind = operation.op_type
    shapes = [tensors[name].shape if name else () for name in operation.inputs]
    made = next((tensors[name].size for name in operation.outputs if name), 0)
    if kind in _CONVOLUTIONS:
        return made * math.prod(shapes[_CONVOLUTIONS[kind]][1:])
    if kind == "ConvTranspose":
        return math.prod(shapes[0]) * math.prod(shapes[1][1:])
    if kind in _PRODUCTS:
        return made * math.prod(shapes[0][-1:])
    if kind == "Gemm":
        return made * math.prod(shapes[1][1:] if operation.attributes.get("transB") else shapes[1][:1])
    if kind == "Einsum" and len(shapes) > 1:
        return _einsum_macs(operation.attributes["equation"], shapes)
    if kind in ("RNN", "GRU", "LSTM"):  # each time step of each sequence meets every weight once
        return math.prod(shapes[0][:2]) * (math.prod(shapes[1]) + math.prod(shapes[2]))
    if kind == "Attention":  # each query, then each result, meets every key position
        return (math.prod(shapes[0]) + made) * _key_positions(operation, tensors)
    return operation.branch_macs


def is_countable(operation: Node) -> bool:
    """Not a loop, whose turns only a run knows, nor an operator that ONNX does not define."""
    from onnx import defs

    return operation.op_type not in ("Loop", "Scan", "SequenceMap") and defs.has(operation.op_type)


def count_other_operations(operation: Node, tensors: Mapping[str, TensorInfo]) -> int:
    """One for each element of the largest tensor that the operation touches, or of each pooling window."""
    if operation.op_type in NO_WORK or count_macs(operation, tensors):
        return 0
    made = sum(tensors[name].size for name in operation.outputs if name)
    if "kernel_shape" in operation.attributes and operation.op_type.endswith("Pool"):
        return made * int(math.prod(operation.attributes["kernel_shape"]))
    if operation.op_type.startswith(("Gather", "Slice")):
        return made
    return max([made, *(tensors[name].size for name in operation.inputs if name)])


def count_parameters(
    operations: Iterable[Node], tensors: Mapping[str, TensorInfo], constant_names: Collection[str]
) -> int:
    """Elements of the constants that the operations read, each once. Shapes and indices are left out."""
    weights = {
        name
        for operation in operations
        for name in (operation.inputs[:1] if operation.op_type in _CONFIGURED else operation.inputs)
        if name in constant_names and tensors[name].dtype not in ("int64", "bool")
    }
    return sum(tensors[name].size for name in weights)


def _einsum_macs(equation: str, shapes: list[tuple[int, ...]]) -> int:
    """Operands are multiplied two at a time, the cheapest pair first. A pair has a MAC for each choice of indices."""
    operands, arrow, result = equation.replace(" ", "").partition("->")
    terms: list[set[str | int]] = []
    sizes: dict[str | int, int] = {}
    for term, shape in zip(operands.split(","), shapes, strict=False):
        before, _, after = term.partition("...")
        indices: list[str | int] = [*before, *range(len(before) + len(after) - len(shape), 0), *after]
        terms.append(set(indices))
        for index, size in zip(indices, shape, strict=False):
            sizes[index] = max(size, sizes.get(index, 0))
    kept = {i for i in sizes if isinstance(i, int) or (i in result if arrow else operands.count(i) == 1)}

    def cost(pair: tuple[set[str | int], ...]) -> int:
        return math.prod(sizes.get(index, 1) for index in pair[0] | pair[1])

    macs = 0
    while len(terms) > 1:
        first, second = pair = min(combinations(terms[:_MOST_OPERANDS_WEIGHED], 2), key=cost)
        macs += cost(pair)
        terms = [term for term in terms if term is not first and term is not second]
        terms.insert(0, (first | second) & kept.union(*terms))
    return macs
