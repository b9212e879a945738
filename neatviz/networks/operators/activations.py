"""Functions of one value, which work in place. A convolution applies them to each strip while it is in the cache."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.windows import widened

InPlace = Callable[[Array], object]

STRIP_VALUES = 2**16  # a strip and a temporary fit in a second-level cache

# Abramowitz and Stegun's formula 7.1.26, good to 1.5e-7.
_ERF_SCALE = 0.3275911
_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def in_strips(change: InPlace, x: Array) -> Array:
    """Change an array that has no gaps in memory, whatever the order of its axes."""
    values = x.ravel(order="K")
    for start in range(0, values.size, STRIP_VALUES):
        change(values[start : start + STRIP_VALUES])
    return x


def on_a_copy(change: InPlace, x: Array) -> Array:
    return in_strips(change, widened(x).copy(order="K"))


def _clip(operation: Node, x: Array, low: Array | None = None, high: Array | None = None) -> None:
    get = operation.attributes.get
    x.clip(get("min", low), get("max", high), out=x)


def _relu(_: Node, x: Array) -> None:
    x.clip(0, np.inf if x.dtype.kind == "f" else None, out=x)  # twice as fast as `maximum` with a scalar


def _leaky_relu(operation: Node, x: Array) -> None:
    slope = operation.attributes.get("alpha", 0.01)
    (np.maximum if slope <= 1 else np.minimum)(x, x * slope if slope else 0, out=x)


def _one_plus_exp(x: Array, factor: float) -> Array:
    result: Array = x * factor
    np.exp(result, out=result)
    result += 1
    return result


def _sigmoid(_: Node, x: Array) -> None:
    np.divide(1, _one_plus_exp(x, -1), out=x)


def _swish(operation: Node, x: Array) -> None:
    x /= _one_plus_exp(x, -operation.attributes.get("alpha", 1.0))


def swish_of_negated(x: Array) -> None:
    """Turns -x into swish(x), with one pass less than that takes from x."""
    divisor = np.exp(x)
    x /= np.subtract(-1, divisor, out=divisor)


def _ramp(x: Array, slope: float, offset: float, out: Array | None = None) -> Array:
    result: Array = np.multiply(x, slope, out=out)
    result += offset
    return result.clip(0, 1, out=result)


def _hard_sigmoid(operation: Node, x: Array) -> None:
    _ramp(x, operation.attributes.get("alpha", 0.2), operation.attributes.get("beta", 0.5), out=x)


def _hard_swish(_: Node, x: Array) -> None:
    x *= _ramp(x, 1 / 6, 0.5)


def _erf(_: Node, x: Array) -> None:
    t = np.abs(x)
    t += 1 / _ERF_SCALE
    np.divide(1 / _ERF_SCALE, t, out=t)
    series = t * _ERF_TERMS[0]
    for term in _ERF_TERMS[1:]:
        series += term
        series *= t
    series *= np.exp(np.negative(np.square(x, out=t), out=t), out=t)
    np.copysign(np.subtract(1, series, out=series), x, out=x)


def _gelu(operation: Node, x: Array) -> None:
    if operation.attributes.get("approximate") == "tanh":
        gate = np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
    else:
        _erf(operation, gate := x * math.sqrt(0.5))
    gate += 1
    x *= 0.5
    x *= gate


IN_PLACE: dict[str, Callable[..., None]] = {
    "Clip": _clip,
    "Erf": _erf,
    "Gelu": _gelu,
    "HardSigmoid": _hard_sigmoid,
    "HardSwish": _hard_swish,
    "LeakyRelu": _leaky_relu,
    "Relu": _relu,
    "Sigmoid": _sigmoid,
    "Swish": _swish,
}


def _activate(change: Callable[..., None], operation: Node, x: Array, *settings: Array | None) -> Array:
    return on_a_copy(lambda strip: change(operation, strip, *settings), x)


KERNELS: dict[str, Callable[..., Array]] = {name: partial(_activate, each) for name, each in IN_PLACE.items()}
