"""How much work an operation is: multiply-accumulates, other operations, and the weights that it reads."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from neatviz.networks.network import Network, Node, TensorInfo

# These only give their input another name or shape.
RELABELS = frozenset({"Identity", "Dropout", "Reshape", "Flatten", "Squeeze", "Unsqueeze"})

# After the first, these operators' inputs are settings rather than weights.
_CONFIGURED = RELABELS | {"Clip", "NonMaxSuppression", "Pad", "Pow", "Resize", "Upsample"}

# The position of the second factor, for convolutions and for matrix products.
_CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "DeformConv": 1, "QLinearConv": 3}
_PRODUCTS = frozenset({"MatMul", "MatMulInteger", "QLinearMatMul"})


@dataclass(frozen=True)
class Layer:
    """One node's work."""

    name: str  # of its first output
    op: str
    macs: int
    other_operations: int
    parameters: int
    written_bytes: int  # in the model's own dtypes


def measure_layer(operation: Node, network: Network) -> Layer:
    tensors, made = network.tensors, [name for name in operation.outputs if name]
    return Layer(
        next(iter(made), ""),
        operation.op_type,
        count_macs(operation, tensors),
        count_other_operations(operation, tensors),
        count_parameters([operation], tensors, network.constant_names),
        0 if operation.op_type in RELABELS else sum(tensors[name].size_bytes for name in made),
    )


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
        return (math.prod(shapes[0]) + made) * math.prod(shapes[1][-2:-1])
    return 0


def count_other_operations(operation: Node, tensors: Mapping[str, TensorInfo]) -> int:
    """One for each element of the largest tensor that the operation touches, or of each pooling window."""
    if operation.op_type in RELABELS or count_macs(operation, tensors):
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
    """One for each combination of the indices."""
    sizes: dict[str | int, int] = {}
    for term, shape in zip(equation.replace(" ", "").partition("->")[0].split(","), shapes, strict=False):
        before, _, after = term.partition("...")
        indices: list[str | int] = [*before, *range(len(before) + len(after) - len(shape), 0), *after]
        for index, size in zip(indices, shape, strict=False):
            sizes[index] = max(size, sizes.get(index, 0))
    return math.prod(sizes.values())
