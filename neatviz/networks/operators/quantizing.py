"""Operators of networks that are already quantised."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np
from onnx import TensorProto, helper

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.activations import InPlace, on_a_copy
from neatviz.networks.work import ROUNDING

WHOLE_TYPES = ("uint8", "int8", "uint16", "int16")
_RANGES = {name: (np.iinfo(name).min, np.iinfo(name).max) for name in WHOLE_TYPES}
_EXACT_BELOW = 2**24  # float32 holds every whole number up to here


def is_plain(operation: Node, held_as: str) -> bool:
    """Not in blocks, nor in the types of under eight bits or the 8-bit floats."""
    return held_as in (*WHOLE_TYPES, "int32") and not operation.attributes.get("block_size")


def _along_axis(operation: Node, values: Array, x: Array) -> Array:
    if values.size == 1:
        return values.reshape(())
    return values.reshape(-1, *[1] * (x.ndim - 1 - operation.attributes.get("axis", 1) % x.ndim))


def _quantize(operation: Node, x: Array, scale: Array, zero_point: Array | None = None) -> Array:
    if zero_point is None:
        element_type = operation.attributes.get("output_dtype") or TensorProto.UINT8
        zero_point = np.zeros((), helper.tensor_dtype_to_np_dtype(element_type))
    shift = _along_axis(operation, zero_point, x).astype(np.float32)
    levels = x.astype(np.float32)
    levels /= _along_axis(operation, scale, x)
    np.rint(levels, out=levels)
    levels += shift
    ends = np.iinfo(zero_point.dtype)
    return levels.clip(ends.min, ends.max, out=levels)


def _dequantize(operation: Node, x: Array, scale: Array, zero_point: Array | None = None) -> Array:
    result = x.astype(np.float32)
    if zero_point is not None:
        result -= _along_axis(operation, zero_point, x).astype(np.float32)
    result *= _along_axis(operation, scale, x)
    return result


def _round(operation: Node, x: Array) -> Array:
    """With no scale of its own it takes the tensor's range, as DynamicQuantizeLinear does."""
    if "scale" not in operation.attributes:
        low, high = x.min(initial=0), x.max(initial=0)
        scale = np.float32((high - low) / np.float32(255) or 1)
        line = {"scale": scale, "zero_point": int(np.rint(-low / scale))}
        operation = replace(operation, attributes={**operation.attributes, **line})
    return on_a_copy(partial(round_in_place, operation), x)


def _ends(rounding: Node) -> tuple[int, int]:
    """The lowest and the highest level, less the zero point."""
    low, high = _RANGES[rounding.attributes["held_as"]]
    return low - rounding.attributes["zero_point"], high - rounding.attributes["zero_point"]


def _to_levels(rounding: Node, x: Array) -> None:
    x /= np.float32(rounding.attributes["scale"])
    np.rint(x, out=x).clip(*_ends(rounding), out=x)


def round_in_place(rounding: Node, x: Array) -> None:
    _to_levels(rounding, x)
    x *= np.float32(rounding.attributes["scale"])


def by_table(rounding: Node, then: InPlace) -> InPlace:
    """Rounding to 8 bits leaves 256 values, so what follows it is worked out once for each of them."""
    low, high = _ends(rounding)
    table = np.arange(low, high + 1, dtype=np.float32) * np.float32(rounding.attributes["scale"])
    then(table)

    def look_up(x: Array) -> None:
        _to_levels(rounding, x)
        x -= low
        table.take(x.astype(np.int32), out=x, mode="clip")  # NaN has no level, and takes an end's

    return look_up


def prepare_integer_product(b: Array, b_zero: Array | None = None) -> Callable[..., Array]:
    """numpy multiplies whole numbers slowly, so this goes through float32, in parts short enough to be exact."""
    right = b.astype(np.float32)
    if b_zero is not None:
        right -= b_zero
    largest_right = np.abs(right).max(initial=1)

    def multiply(a: Array, a_zero: Array | None = None) -> Array:
        left = a.astype(np.float32)
        if a_zero is not None:
            left -= a_zero[:, None] if a_zero.ndim == 1 and a.ndim > 1 else a_zero
        terms = int(_EXACT_BELOW // (np.abs(left).max(initial=1) * largest_right))
        parts = [slice(start, start + terms) for start in range(0, max(1, a.shape[-1]), terms)]
        products = (
            left[..., part] @ (right[..., part, :] if right.ndim > 1 else right[part]) for part in parts
        )
        return reduce(np.add, (np.asarray(product, np.int32) for product in products))

    return multiply


def _integer_product(
    _: Node, a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None
) -> Array:
    return prepare_integer_product(b, b_zero)(a, a_zero)


KERNELS: dict[str, Callable[..., Array]] = {
    "DequantizeLinear": _dequantize,
    "MatMulInteger": _integer_product,
    "QuantizeLinear": _quantize,
    ROUNDING: _round,
}
