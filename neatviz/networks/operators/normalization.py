"""Operators that rescale values by their neighbours or by stored statistics."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.windows import widened

_SHORT_AXIS = 32


def batch_norm_line(
    operation: Node, gain: Array, bias: Array, mean: Array, variance: Array
) -> tuple[Array, Array]:
    """The scale and shift that a batch normalisation comes to."""
    scale = widened(gain) / np.sqrt(widened(variance) + operation.attributes.get("epsilon", 1e-5))
    return scale, bias - mean * scale


def _by_channel(values: Array, x: Array) -> Array:
    return values.reshape(values.shape + (1,) * (x.ndim - 1 - values.ndim))


def _batch_norm(operation: Node, x: Array, *statistics: Array) -> Array:
    scale, shift = batch_norm_line(operation, *statistics)
    result: Array = x * _by_channel(scale, x)
    result += _by_channel(shift, x)
    return result


def _standardized(operation: Node, x: Array, first_axis: int) -> Array:
    axes = tuple(range(first_axis, x.ndim))
    centred = widened(x) - widened(x).mean(axis=axes, keepdims=True)
    variance = np.square(centred).mean(axis=axes, keepdims=True)
    return np.asarray(centred / np.sqrt(variance + operation.attributes.get("epsilon", 1e-5)))


def _instance_norm(operation: Node, x: Array, gain: Array, bias: Array) -> Array:
    return np.asarray(_standardized(operation, x, 2) * _by_channel(gain, x) + _by_channel(bias, x))


def _layer_norm(operation: Node, x: Array, gain: Array, bias: Array | None = None) -> Array:
    result: Array = _standardized(operation, x, operation.attributes.get("axis", -1) % x.ndim) * gain
    return result if bias is None else result + bias


def _local_response_norm(operation: Node, x: Array) -> Array:
    get, size, channels = operation.attributes.get, operation.attributes["size"], x.shape[1]
    squares = np.square(widened(x))
    sums = squares.copy(order="K")
    for shift in range(1, min(size // 2 + 1, channels)):
        sums[:, :-shift] += squares[:, shift:]
        if shift <= (size - 1) // 2:
            sums[:, shift:] += squares[:, :-shift]
    return np.asarray(x / (get("bias", 1.0) + get("alpha", 1e-4) / size * sums) ** get("beta", 0.75))


def _along_axis(function: Callable[[Array, int], Array], operation: Node, x: Array) -> Array:
    if operation.opset >= 13:
        return function(widened(x), operation.attributes.get("axis", -1))
    # Earlier opsets treat everything from the axis on as one row.
    rows = math.prod(x.shape[: operation.attributes.get("axis", 1)])
    return function(widened(x).reshape(rows, -1), 1).reshape(x.shape)


def _softmax(x: Array, axis: int) -> Array:
    is_short = x.shape[axis] < _SHORT_AXIS  # numpy is slow along it, unless it is outermost in memory
    result = np.moveaxis(np.moveaxis(x, axis, 0).copy(), 0, axis) if is_short else x.copy(order="K")
    result -= result.max(axis, keepdims=True, initial=-np.inf)
    np.exp(result, out=result)
    result /= result.sum(axis, keepdims=True)
    return result


def _log_softmax(x: Array, axis: int) -> Array:
    shifted = x - x.max(axis, keepdims=True, initial=-np.inf)
    # The largest term is exactly 1; leaving it to log1p keeps the others when they are tiny.
    return np.asarray(shifted - np.log1p((np.exp(shifted) - _hardmax(x, axis)).sum(axis, keepdims=True)))


def _hardmax(x: Array, axis: int) -> Array:
    result = np.zeros_like(x)
    np.put_along_axis(result, x.argmax(axis, keepdims=True), 1, axis)
    return result


KERNELS: dict[str, Callable[..., Array]] = {
    "BatchNormalization": _batch_norm,
    "Hardmax": partial(_along_axis, _hardmax),
    "InstanceNormalization": _instance_norm,
    "LRN": _local_response_norm,
    "LayerNormalization": _layer_norm,
    "LogSoftmax": partial(_along_axis, _log_softmax),
    "Softmax": partial(_along_axis, _softmax),
}
