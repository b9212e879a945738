"""Choose the code that runs an operation: our own numpy where there is some, or else onnx's reference.

Each kernel is a function of the operation and its input arrays, which it never changes. Arrays always
have ONNX's axis order, but convolutions and pools lay theirs out channels-last in memory. numpy keeps
that layout through elementwise work, so no pass has to track it.
"""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ParamSpec, TypeVar

import numpy as np

from neatviz.base.errors import InputError
from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node, TensorInfo
from neatviz.networks.operators import (
    activations,
    convolution,
    elementwise,
    indexing,
    movement,
    normalization,
    pooling,
    quantizing,
    resizing,
    sampling,
    selection,
)
from neatviz.networks.operators.reference import reference_kernel
from neatviz.networks.operators.windows import HALF_TYPES
from neatviz.networks.parsing import brief
from neatviz.networks.shapes import describe

Kernel = Callable[..., list[Array]]
P = ParamSpec("P")
Result = TypeVar("Result")
_REAL_INPUT = (
    "Its indices do not fit. Generated ones may not, so give the model real input (--input NAME=FILE)."
)

OWN_KERNELS: Mapping[str, Callable[..., Any]] = {
    **activations.KERNELS,
    **convolution.KERNELS,
    **elementwise.KERNELS,
    **indexing.KERNELS,
    **movement.KERNELS,
    **normalization.KERNELS,
    **pooling.KERNELS,
    **quantizing.KERNELS,
    **resizing.KERNELS,
    **sampling.KERNELS,
    **selection.KERNELS,
}


def has_own_kernel(operation: Node, tensors: Mapping[str, TensorInfo]) -> bool:
    """False also for the rare forms of our operators that are left to the reference."""
    match operation.op_type:
        case "Resize":
            return resizing.is_plain(operation)
        case "Dropout":
            return not operation.input(2)
        case "MaxPool" | "LayerNormalization" | "BatchNormalization":  # indices, statistics and training
            return not any(operation.outputs[1:]) and not operation.attributes.get("training_mode")
        case "QuantizeLinear":
            return quantizing.is_plain(operation, tensors[operation.outputs[0]].dtype)
        case "DequantizeLinear":
            return quantizing.is_plain(operation, tensors[operation.inputs[0]].dtype)
        case "Cast":
            return operation.attributes["to"] in elementwise.PLAIN_TYPES
    return operation.op_type in OWN_KERNELS


def guarded(operation: Node, function: Callable[P, Result]) -> Callable[P, Result]:
    """The function, made to name the operation in any failure."""

    def call(*arguments: P.args, **settings: P.kwargs) -> Result:
        try:
            return function(*arguments, **settings)
        except Exception as error:  # a model can make numpy or the reference raise anything
            fix = "Check the model with onnx.checker, or export it without that operator."
            if isinstance(error, IndexError) and operation.op_type.startswith(("Gather", "Scatter")):
                fix = _REAL_INPUT
            raise InputError(f"{describe(operation)} cannot be computed: {brief(error)}.", fix) from error

    return call


def kernel_for(operation: Node, tensors: Mapping[str, TensorInfo], *, widens: bool = False) -> Kernel:
    """A function from the operation's inputs, with None for an omitted one, to its outputs.

    If it `widens`, 16-bit floats may come and go as float32, and only a Cast rounds to them. onnxruntime does the
    same on a CPU, and numpy takes longer to convert them than to compute with them.
    """
    own = guarded(operation, has_own_kernel)(operation, tensors)
    compute = (
        partial(OWN_KERNELS[operation.op_type], operation) if own else reference_kernel(operation, tensors)
    )
    dtypes = [tensors[name].dtype if name else None for name in operation.outputs]
    if widens and own and operation.op_type != "Cast":
        dtypes = ["float32" if dtype in HALF_TYPES else dtype for dtype in dtypes]

    def kernel(*inputs: Array | None) -> list[Array]:
        result = compute(*inputs)
        results = result if isinstance(result, list) else [result]
        return [np.asarray(value, dtype) for value, dtype in zip(results, dtypes, strict=False)]

    return guarded(operation, kernel)
