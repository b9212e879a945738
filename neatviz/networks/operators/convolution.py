"""Convolutions and matrix products, as calls to BLAS."""

import math
import string
from collections.abc import Callable, Sequence

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators import winograd
from neatviz.networks.operators.windows import (
    SlidingWindow,
    channels_first,
    channels_last,
    patches,
    slides,
    widened,
)

_Method = Callable[[Array, Sequence[SlidingWindow]], Array]

_STRIP_ELEMENTS = 2**17  # patches are copied in strips that stay in the cache
_MIN_STRIP_PIXELS = 784  # but BLAS repacks the weights for each strip


def prepare_convolution(
    operation: Node, input_shape: Sequence[int], weights: Array, bias: Array | None
) -> Callable[[Array], Array]:
    """Lay the weights out once, for the method that suits their shape. The result is a new array."""
    weights = widened(weights)
    groups, kernel = operation.attributes.get("group", 1), weights.shape[2:]
    planned = slides(operation, input_shape[2:], kernel)
    if groups == 1 and winograd.pays_off(planned, weights):
        method = winograd.prepare(weights, bias, planned)
    elif groups > 1 and weights.shape[:2] == (groups, 1):
        method = _depthwise(weights, bias)
    else:
        method = _im2col(weights, bias, groups)
    return lambda x: channels_first(method(channels_last(widened(x)), slides(operation, x.shape[2:], kernel)))


def _im2col(weights: Array, bias: Array | None, groups: int) -> _Method:
    filters, depth = len(weights), math.prod(weights.shape[1:])
    matrices = np.ascontiguousarray(channels_last(weights).reshape(groups, -1, depth).transpose(0, 2, 1))

    def convolve(x: Array, axes: Sequence[SlidingWindow]) -> Array:
        positions = [axis.positions for axis in axes]
        view = patches(x, axes)
        view = np.moveaxis(view.reshape(*view.shape[:-1], groups, -1), -2, 1)
        result = np.empty((len(x), *positions, filters), weights.dtype)
        pixels = max(_STRIP_ELEMENTS // (depth * groups), _MIN_STRIP_PIXELS)
        rows = max(1, pixels // math.prod(positions[1:]))
        for picture, target in zip(view, result, strict=True):
            for top in range(0, positions[0], rows):
                strip = target[top : top + rows].reshape(-1, groups, filters // groups)
                columns = picture[:, top : top + rows].reshape(groups, -1, depth)
                np.matmul(np.ascontiguousarray(columns), matrices, out=strip.transpose(1, 0, 2))
                if bias is not None:
                    strip += bias.reshape(groups, -1)
        return result

    return convolve


def _depthwise(weights: Array, bias: Array | None) -> _Method:
    taps = np.ascontiguousarray(np.moveaxis(weights[:, 0], 0, -1))
    window = string.ascii_uppercase[: taps.ndim - 1]

    def convolve(x: Array, axes: Sequence[SlidingWindow]) -> Array:
        result: Array = np.einsum(f"...{window}c,{window}c->...c", patches(x, axes), taps)
        if bias is not None:
            result += bias
        return result

    return convolve


def _conv(operation: Node, x: Array, weights: Array, bias: Array | None = None) -> Array:
    return prepare_convolution(operation, x.shape, weights, bias)(x)


def _conv_transpose(operation: Node, x: Array, weights: Array, bias: Array | None = None) -> Array:
    """Each tap is one matrix product, added to a strided part of the result."""
    groups = operation.attributes.get("group", 1)
    batch, channels, *sizes = x.shape
    axes, lengths = _transposed_slides(operation, sizes, weights.shape[2:])
    pixels = channels_last(widened(x)).reshape(-1, groups, channels // groups).transpose(1, 0, 2)
    extent = [max(axis.reach, axis.before + length) for axis, length in zip(axes, lengths, strict=True)]
    result = np.zeros((batch, *extent, groups * weights.shape[1]), pixels.dtype)
    for tap in np.ndindex(*weights.shape[2:]):
        matrices = np.ascontiguousarray(weights[(..., *tap)], pixels.dtype).reshape(
            groups, channels // groups, -1
        )
        spread = (pixels @ matrices).transpose(1, 0, 2).reshape(batch, *sizes, -1)
        result[(slice(None), *map(SlidingWindow.tap, axes, tap))] += spread
    kept = [slice(axis.before, axis.before + length) for axis, length in zip(axes, lengths, strict=True)]
    result = result[(slice(None), *kept)]
    return channels_first(result if bias is None else result + bias)


def _transposed_slides(
    operation: Node, sizes: Sequence[int], kernel: Sequence[int]
) -> tuple[list[SlidingWindow], list[int]]:
    """The windows over the result before it is cropped, and its lengths afterwards."""
    attributes, rank = operation.attributes, len(sizes)
    pads = attributes.get("pads", (0,) * 2 * rank)
    automatic = attributes.get("auto_pad", "NOTSET")
    axes, lengths = [], []
    for axis, (size, taps) in enumerate(zip(sizes, kernel, strict=True)):
        stride = attributes.get("strides", (1,) * rank)[axis]
        dilation = attributes.get("dilations", (1,) * rank)[axis]
        full = (
            (size - 1) * stride
            + (taps - 1) * dilation
            + 1
            + attributes.get("output_padding", (0,) * rank)[axis]
        )
        before, length = pads[axis], full - pads[axis] - pads[axis + rank]
        if "output_shape" in attributes or automatic.startswith("SAME"):
            length = (
                attributes["output_shape"][axis - rank] if "output_shape" in attributes else size * stride
            )
            total = max(0, full - length)
            before = total // 2 if automatic == "SAME_UPPER" else total - total // 2
        axes.append(SlidingWindow(taps, stride, dilation, before, full - before - length, size))
        lengths.append(length)
    return axes, lengths


def _gemm(operation: Node, a: Array, b: Array, c: Array | None = None) -> Array:
    get = operation.attributes.get
    a = a.mT if get("transA") and a.ndim > 1 else a
    product = widened(a) @ widened(b.T if get("transB") else b) * get("alpha", 1.0)
    return np.asarray(product if c is None or get("beta") == 0 else product + c * get("beta", 1.0))


def _einsum(operation: Node, *operands: Array) -> Array:
    return np.asarray(np.einsum(operation.attributes["equation"], *map(widened, operands), optimize=True))


KERNELS: dict[str, Callable[..., Array]] = {
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Einsum": _einsum,
    "Gemm": _gemm,
    "MatMul": lambda _, a, b: widened(a) @ widened(b),
}
