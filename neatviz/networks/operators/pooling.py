"""Pools and reductions."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.movement import integers
from neatviz.networks.operators.windows import (
    SlidingWindow,
    channels_first,
    channels_last,
    slides,
    widened,
)


def _padded(x: Array, axes: Sequence[SlidingWindow], fill: float) -> Array:
    """A channels-last array with the border that the windows need."""
    sizes = x.shape[1:-1]
    lengths = [max(axis.reach, axis.before + size) for axis, size in zip(axes, sizes, strict=True)]
    if tuple(lengths) == sizes:
        return x
    result = np.empty((len(x), *lengths, x.shape[-1]), x.dtype)
    inside = [slice(None)]
    for axis, size in zip(axes, sizes, strict=True):
        result[(*inside, slice(axis.before))] = fill
        result[(*inside, slice(axis.before + size, None))] = fill
        inside.append(slice(axis.before, axis.before + size))
    result[tuple(inside)] = x
    return result


def _pool(x: Array, axes: Sequence[SlidingWindow], combine: np.ufunc, fill: float) -> Array:
    """Maxima and sums separate, so a k by k window costs 2k passes and not k squared."""
    x = _padded(channels_last(x), axes, fill)
    for position, axis in enumerate(axes, start=1):
        first, *others = (x[(*[slice(None)] * position, axis.tap(tap))] for tap in range(axis.taps))
        x = combine(first, others[0]) if others else first
        for other in others[1:]:
            combine(x, other, out=x)
    return channels_first(x)


def _extreme(x: Array, sign: int) -> Any:
    """The lowest (-1) or highest (1) value of the array's type."""
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).max if sign > 0 else np.iinfo(x.dtype).min
    return sign > 0 if x.dtype == bool else sign * np.inf


def _max_pool(operation: Node, x: Array) -> Array:
    axes = slides(operation, x.shape[2:], operation.attributes["kernel_shape"])
    return _pool(x, axes, np.maximum, _extreme(x, -1))


def _average_pool(operation: Node, x: Array) -> Array:
    axes = slides(operation, x.shape[2:], operation.attributes["kernel_shape"])
    counts = np.ones((), np.float32)
    for axis, size in zip(axes, x.shape[2:], strict=True):
        places = np.add.outer(np.arange(axis.positions) * axis.stride, np.arange(axis.taps) * axis.dilation)
        counted = places < axis.before + size + axis.after
        if not operation.attributes.get("count_include_pad"):
            counted = (places >= axis.before) & (places < axis.before + size)
        counts = np.multiply.outer(counts, counted.sum(axis=1, dtype=np.float32))
    return np.asarray(_pool(widened(x), axes, np.add, 0) / counts)


def _global_pool(reduce: Callable[..., Array], _: Node, x: Array) -> Array:
    return reduce(widened(x), axis=tuple(range(2, x.ndim)), keepdims=True)


def _global_average(operation: Node, x: Array) -> Array:
    pixels = channels_last(widened(x))
    if not (x.size and pixels.flags.c_contiguous):
        return _global_pool(np.mean, operation, x)
    pixels = pixels.reshape(len(x), -1, x.shape[1])  # BLAS sums columns several times as fast as numpy
    sums: Array = np.ones(pixels.shape[1], pixels.dtype) @ pixels
    return (sums / pixels.shape[1]).reshape(*x.shape[:2], *[1] * (x.ndim - 2))


def _reduce(reduce: Callable[..., Array], operation: Node, x: Array, axes: Array | None = None) -> Array:
    chosen = tuple(integers(operation, "axes", axes))
    everything = None if not operation.attributes.get("noop_with_empty_axes") else ()
    return reduce(
        widened(x), axis=chosen or everything, keepdims=bool(operation.attributes.get("keepdims", 1))
    )


def _arg_reduce(find: Callable[..., Array], operation: Node, x: Array) -> Array:
    axis, keep = operation.attributes.get("axis", 0), bool(operation.attributes.get("keepdims", 1))
    if operation.attributes.get("select_last_index"):
        return np.asarray(x.shape[axis] - 1 - find(np.flip(x, axis), axis=axis, keepdims=keep))
    return find(x, axis=axis, keepdims=keep)


KERNELS: dict[str, Callable[..., Array]] = {
    "ArgMax": partial(_arg_reduce, np.argmax),
    "ArgMin": partial(_arg_reduce, np.argmin),
    "AveragePool": _average_pool,
    "GlobalAveragePool": _global_average,
    "GlobalMaxPool": partial(_global_pool, np.max),
    "MaxPool": _max_pool,
    "ReduceMax": partial(_reduce, lambda x, **how: np.max(x, initial=_extreme(x, -1), **how)),
    "ReduceMean": partial(_reduce, np.mean),
    "ReduceMin": partial(_reduce, lambda x, **how: np.min(x, initial=_extreme(x, 1), **how)),
    "ReduceProd": partial(_reduce, np.prod),
    "ReduceSum": partial(_reduce, np.sum),
}
