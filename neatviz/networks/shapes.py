"""Give every tensor a static shape: as the file declares it, or inferred one node at a time."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import onnx
from onnx import helper, numpy_helper

from neatviz.base.errors import InputError
from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node, TensorInfo
from neatviz.networks.parsing import EXPORT_AGAIN, brief

MAX_TENSOR_ELEMENTS = 2**29
MAX_RANK = 16

_CHECK_SIZES = "Check the sizes in 'dims', or export the model again."
# Before this opset, onnx infers a last window that starts in the padding, which no runtime computes.
_POOL_OPSET = 22

PartialShape = tuple[int | None, ...]
NamedShape = tuple[int | str, ...]  # a dynamic dimension is given by its name

# These select from their first input, so an axis that is left open is no longer than it was there.
_SELECTORS = frozenset({"Slice", "TopK", "Compress", "Unique", "Split"})


def tensor_info(name: str, shape: Sequence[int], element_type: int) -> TensorInfo:
    """A tensor that is within the limits and holds numbers."""
    if len(shape) > MAX_RANK or min(shape, default=0) < 0:
        raise InputError(f"The tensor {name!r} has the impossible shape {list(shape[:20])}.", EXPORT_AGAIN)
    if math.prod(max(size, 1) for size in shape) > MAX_TENSOR_ELEMENTS:
        raise InputError(
            f"The tensor {name!r} is too large: its shape is {list(shape)}, "
            f"and the limit is {MAX_TENSOR_ELEMENTS:,} elements.",
            "Use a smaller input or model.",
        )
    if element_type == onnx.TensorProto.STRING or element_type not in helper.get_all_tensor_dtypes():
        raise InputError(
            f"{name!r} is not a tensor of numbers; text, sequences and maps are not supported.",
            "Export the network without the part that uses them.",
        )
    return TensorInfo(name, tuple(shape), helper.tensor_dtype_to_np_dtype(element_type).name)


def declared_tensor(value: onnx.ValueInfoProto, sizes: Mapping[str, int]) -> TensorInfo | None:
    """The tensor as the file declares it, unless that leaves its shape open."""
    shape = [sizes.get(size) if isinstance(size, str) else size for size in named_shape(value)]
    if None in shape or (holds_tensor(value.type) and not value.type.tensor_type.HasField("shape")):
        return None
    return tensor_info(value.name, [size or 0 for size in shape], value.type.tensor_type.elem_type)


def infer_outputs(
    operation: Node, tensors: Mapping[str, TensorInfo], values: Mapping[str, Array]
) -> dict[str, onnx.TypeProto]:
    """What onnx infers for one node, given its inputs' shapes and the `values` that are known."""
    node = onnx.NodeProto.FromString(operation.proto)
    names = [name for name in dict.fromkeys(operation.inputs) if name]
    graph = helper.make_graph(
        [node],
        "node",
        [_value_info(tensors[name]) for name in names if name not in values],
        [],
        [numpy_helper.from_array(values[name], name) for name in names if name in values],
    )
    versions = dict(operation.opsets)
    if operation.attributes.get("ceil_mode"):
        versions[""] = max(operation.opset, _POOL_OPSET)
    opsets = [helper.make_opsetid(domain, version) for domain, version in versions.items()]
    model = helper.make_model(graph, opset_imports=opsets)
    try:
        if not node.domain and onnx.defs.has(node.op_type):
            onnx.checker.check_model(model)  # inference trusts what only the checker verifies
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True)
    except Exception as error:  # onnx's native code raises many unrelated types
        shapes = ", ".join(str(list(tensors[name].shape)) for name in names)
        raise InputError(
            f"{describe(operation)} is not valid for inputs of shape {shapes or 'none'}: {brief(error)}.",
            _CHECK_SIZES,
        ) from error
    types = {value.name: value.type for value in inferred.graph.value_info}
    if operation.op_type == "Dropout":  # before opset 10, onnx says nothing of the mask
        types = dict.fromkeys(operation.outputs, _value_info(tensors[names[0]]).type) | types
    return types


def check_fit(operation: Node, tensors: Mapping[str, TensorInfo]) -> None:
    """Refuse the mismatches that onnx's inference lets through, and that a wrong size in 'dims' causes."""
    kind = operation.op_type
    if kind not in ("Conv", "ConvTranspose", "MaxPool", "AveragePool", "Reshape"):
        return
    source, result = tensors[operation.inputs[0]], tensors[operation.outputs[0]]
    problem = ""
    if kind == "Reshape":
        if source.size != result.size:
            problem = f"cannot give it the shape {list(result.shape)}"
    elif source.size and not result.size:
        problem = "has a window larger than that"
    elif kind.startswith("Conv"):
        weights = tensors[operation.inputs[1]].shape
        channels = math.prod(weights[1:2]) * operation.attributes.get("group", 1)
        if source.shape[1:2] != ((channels,) if kind == "Conv" else weights[:1]):
            problem = f"has weights of shape {list(weights)}, for another number of channels"
    if problem:
        raise InputError(f"{describe(operation)} is given {list(source.shape)}, but {problem}.", _CHECK_SIZES)


def holds_tensor(value_type: onnx.TypeProto) -> bool:
    """False for sequences, maps and optionals; true also where the type is not stated."""
    return value_type.WhichOneof("value") in (None, "tensor_type")


def partial_shape(inferred: onnx.TypeProto) -> PartialShape | None:
    """None where even the rank is unknown."""
    if not inferred.tensor_type.HasField("shape"):
        return None
    return tuple(
        dim.dim_value if dim.HasField("dim_value") else None for dim in inferred.tensor_type.shape.dim
    )


def upper_bound(
    operation: Node,
    shape: PartialShape | None,
    tensors: Mapping[str, TensorInfo],
    values: Mapping[str, Array],
) -> tuple[int, ...] | None:
    """The largest shape that a data-dependent output can take, if there is one."""
    if not operation.input(0):
        return None
    source = tensors[operation.input(0)]
    if operation.op_type == "NonZero":
        return (len(source.shape), source.size)
    if operation.op_type == "NonMaxSuppression":
        scores = tensors[operation.input(1)].shape
        kept = min(scores[-1:], default=0)
        if (limit := values.get(operation.input(2))) is not None and limit.size == 1:
            kept = max(0, min(kept, int(limit.item())))
        return (math.prod(scores[:-1]) * kept, 3)
    if operation.op_type not in _SELECTORS:
        return None
    if shape is None:
        return source.shape
    largest = source.shape if len(shape) == len(source.shape) else (source.size,) * len(shape)
    return tuple(most if size is None else size for size, most in zip(shape, largest, strict=True))


def describe(operation: Node) -> str:
    return f"The {operation.op_type} that makes {next(filter(None, operation.outputs), '')!r}"


def named_shape(value: onnx.ValueInfoProto) -> NamedShape:
    return tuple(
        dim.dim_value
        if dim.HasField("dim_value") and dim.dim_value >= 0
        else dim.dim_param.strip("?") or f"{value.name}_{axis}"
        for axis, dim in enumerate(value.type.tensor_type.shape.dim)
    )


def _value_info(tensor: TensorInfo) -> onnx.ValueInfoProto:
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype))
    return helper.make_tensor_value_info(tensor.name, element_type, tensor.shape)
