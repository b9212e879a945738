"""Arithmetic and the rarer activations. The caller casts each result to the type that ONNX gives it."""

from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from onnx import TensorProto

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node

# Casts to these are numpy's own; the narrow floats have rounding and saturation rules of their own.
PLAIN_TYPES = frozenset(
    TensorProto.DataType.Value(name)
    for name in ("BOOL", "FLOAT16", "FLOAT", "DOUBLE", "INT8", "INT16", "INT32", "INT64", "UINT8")
)

_UFUNCS = {
    "Abs": np.abs,
    "Add": np.add,
    "Ceil": np.ceil,
    "Equal": np.equal,
    "Exp": np.exp,
    "Floor": np.floor,
    "Greater": np.greater,
    "Less": np.less,
    "Log": np.log,
    "Mul": np.multiply,
    "Neg": np.negative,
    "Not": np.logical_not,
    "Pow": np.power,
    "Reciprocal": np.reciprocal,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
    "Tanh": np.tanh,
}


def _apply(function: np.ufunc, _: Node, *inputs: Array) -> Array:
    return np.asarray(function(*inputs))


def _divide(_: Node, a: Array, b: Array) -> Array:
    # Whole numbers round towards zero.
    return np.asarray((a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b)


def _elu(operation: Node, x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + operation.attributes.get("alpha", 1.0) * np.expm1(np.minimum(x, 0)))


KERNELS: dict[str, Callable[..., Array]] = {
    **{name: partial(_apply, function) for name, function in _UFUNCS.items()},
    "Cast": lambda _, x: x,
    "Div": _divide,
    "Elu": _elu,
    "Max": lambda _, *inputs: reduce(np.maximum, inputs),
    "Min": lambda _, *inputs: reduce(np.minimum, inputs),
    "PRelu": lambda _, x, slope: np.maximum(x, 0) + np.minimum(x, 0) * slope,
    "Softplus": lambda _, x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "Sum": lambda _, *inputs: reduce(np.add, inputs),
    "Where": lambda _, *inputs: np.asarray(np.where(*inputs)),
}
