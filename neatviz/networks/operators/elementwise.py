"""Arithmetic and activations. The caller casts each result to the type that ONNX gives it."""

import math
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from onnx import TensorProto

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.windows import widened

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

# Abramowitz and Stegun's formula 7.1.26, good to 1.5e-7.
_ERF_SCALE = 0.3275911
_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def _apply(function: np.ufunc, _: Node, *inputs: Array) -> Array:
    return np.asarray(function(*inputs))


def _divide(_: Node, a: Array, b: Array) -> Array:
    # Whole numbers round towards zero.
    return np.asarray((a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b)


def _clip(operation: Node, x: Array, low: Array | None = None, high: Array | None = None) -> Array:
    get = operation.attributes.get
    return np.asarray(np.clip(x, get("min", low), get("max", high)))


def _sigmoid(x: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-x)))


def _erf(x: Array) -> Array:
    x = widened(x)
    t = 1 / (1 + _ERF_SCALE * np.abs(x))
    series = np.zeros_like(t)
    for term in _ERF_TERMS:
        series += term
        series *= t
    return np.asarray(np.copysign(1 - series * np.exp(-x * x), x))


def _gelu(operation: Node, x: Array) -> Array:
    if operation.attributes.get("approximate") == "tanh":
        return np.asarray(0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))))
    return np.asarray(0.5 * x * (1 + _erf(x * math.sqrt(0.5))))


def _leaky(x: Array, slope: Array | float) -> Array:
    return np.asarray(np.maximum(x, 0) + np.minimum(x, 0) * slope)


def _elu(operation: Node, x: Array) -> Array:
    return np.asarray(np.maximum(x, 0) + operation.attributes.get("alpha", 1.0) * np.expm1(np.minimum(x, 0)))


def _hard_sigmoid(operation: Node, x: Array) -> Array:
    get = operation.attributes.get
    return np.asarray(np.clip(x * get("alpha", 0.2) + get("beta", 0.5), 0, 1))


KERNELS: dict[str, Callable[..., Array]] = {
    **{name: partial(_apply, function) for name, function in _UFUNCS.items()},
    "Cast": lambda _, x: x,
    "Clip": _clip,
    "Div": _divide,
    "Elu": _elu,
    "Erf": lambda _, x: _erf(x),
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": lambda _, x: x * np.clip(x / 6 + 0.5, 0, 1),
    "LeakyRelu": lambda operation, x: _leaky(x, operation.attributes.get("alpha", 0.01)),
    "Max": lambda _, *inputs: reduce(np.maximum, inputs),
    "Min": lambda _, *inputs: reduce(np.minimum, inputs),
    "PRelu": lambda _, x, slope: _leaky(x, slope),
    "Relu": lambda _, x: np.maximum(x, 0),
    "Sigmoid": lambda _, x: _sigmoid(x),
    "Softplus": lambda _, x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
    "Sum": lambda _, *inputs: reduce(np.add, inputs),
    "Swish": lambda operation, x: x * _sigmoid(x * operation.attributes.get("alpha", 1.0)),
    "Where": lambda _, *inputs: np.asarray(np.where(*inputs)),
}
