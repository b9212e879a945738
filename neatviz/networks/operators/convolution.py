"""Convolutions and matrix products, as calls to BLAS."""

import math
import string
from collections.abc import Callable, Sequence

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators import winograd
from neatviz.networks.operators.activations import InPlace, in_strips
from neatviz.networks.operators.bands import Bands, Method, even_share
from neatviz.networks.operators.windows import SlidingWindow, channels_first, channels_last, slides, widened

_STRIP_VALUES = 2**17  # of patches or results, which then stay in the cache
_MIN_STRIP_PIXELS = 784  # but BLAS repacks the weights for each strip
_SHORT_STEP = 8  # values from one window to the next. Up to here, patches are best copied plane by plane
_LONG_ROW = 512  # values, from which numpy's cost for each row is small


def prepare_convolution(
    operation: Node,
    input_shape: Sequence[int],
    weights: Array,
    bias: Array | None,
    then: InPlace | None = None,
) -> Callable[[Array], Array]:
    """Lay the weights out once, for the method that suits their shape.

    The result is a new array with no gaps in memory, to whose values `then` has been applied.
    """
    weights, bias = widened(weights), None if bias is None else widened(bias)
    groups, kernel = operation.attributes.get("group", 1), weights.shape[2:]
    planned = slides(operation, input_shape[2:], kernel)
    finish = _finishing(None, then)
    if groups == 1 and winograd.pays_off(planned, weights):
        method = winograd.prepare(weights, bias, planned, finish)
    elif groups > 1 and weights.shape[:2] == (groups, 1):
        method = _depthwise(weights, _finishing(bias, then))
    elif groups == 1 and all(
        (axis.taps, axis.stride, axis.before, axis.after) == (1, 1, 0, 0) for axis in planned
    ):
        method = _pointwise(weights, _finishing(bias, then))
    else:
        method = _im2col(weights, bias, groups, finish)

    filters, dtype = len(weights), weights.dtype  # so that no copy in the first layout is kept

    def convolve(x: Array) -> Array:
        axes = planned if x.shape == input_shape else slides(operation, x.shape[2:], kernel)
        result = np.empty((len(x), *[axis.positions for axis in axes], filters), dtype)
        if result.size:
            method(channels_last(widened(x)), axes, result)
        return channels_first(result)

    return convolve


def _finishing(bias: Array | None, then: InPlace | None) -> InPlace:
    """What is left to do to a strip of whole pixels. The bias is repeated, as numpy is slow on short rows."""
    row = None if bias is None else np.tile(bias, -(-4 * _LONG_ROW // len(bias)))

    def finish(strip: Array) -> None:
        if row is not None:
            values = strip.reshape(-1)
            spare = len(values) % len(row)
            if spare:
                values[:spare] += row[:spare]
            if spare < len(values):
                rows = values[spare:].reshape(-1, len(row))
                rows += row
        if then:
            in_strips(then, strip)

    return finish


def _pointwise(weights: Array, finish: InPlace) -> Method:
    matrix = np.ascontiguousarray(weights.reshape(weights.shape[:2]).T)
    strip_pixels = max(_STRIP_VALUES // max(matrix.shape), _MIN_STRIP_PIXELS)

    def convolve(x: Array, _: Sequence[SlidingWindow], result: Array) -> None:
        targets = result.reshape(-1, matrix.shape[1])
        pixels, count = x.reshape(len(targets), -1), even_share(len(targets), strip_pixels)
        for start in range(0, len(pixels), count):
            finish(np.matmul(pixels[start : start + count], matrix, out=targets[start : start + count]))

    return convolve


def _im2col(weights: Array, bias: Array | None, groups: int, finish: InPlace) -> Method:
    """Each patch is copied to a row of a matrix. A last column of ones brings in the bias."""
    filters, depth = len(weights), math.prod(weights.shape[1:])
    matrices = np.zeros((groups, depth + 1, filters // groups), weights.dtype)
    matrices[:, :depth] = channels_last(weights).reshape(groups, -1, depth).mT
    if bias is not None:
        matrices[:, depth] = bias.reshape(groups, -1)
    strip_pixels = max(_STRIP_VALUES // (depth * groups), _MIN_STRIP_PIXELS)

    def convolve(x: Array, axes: Sequence[SlidingWindow], result: Array) -> None:
        planar = groups == 1 and x.shape[-1] * axes[-1].stride <= _SHORT_STEP
        across = math.prod(result.shape[2:-1])
        bands = Bands(x, axes, strip_pixels // across, planar=planar)
        columns = np.empty((groups, bands.rows * across, depth + 1), result.dtype, "F" if planar else "C")
        columns[..., depth] = 1
        patches = bands.patches()
        patches = np.moveaxis(patches.reshape(*patches.shape[:-1], groups, -1), -2, 0)
        copies = columns[..., :depth].reshape(patches.shape)  # a view, as it only divides axes
        for picture, rows in bands:
            strip = result[picture, rows]
            copies[:, : len(strip)] = patches[:, : len(strip)]
            products = strip.reshape(-1, groups, filters // groups).transpose(1, 0, 2)
            np.matmul(columns[:, : len(strip) * across], matrices, out=products)
            finish(strip)

    return convolve


def _depthwise(weights: Array, finish: InPlace) -> Method:
    """No matrix product helps here. Neighbouring pixels are taken as one, so that einsum works on long rows."""
    channels, rank = len(weights), weights.ndim - 2
    window = string.ascii_uppercase[:rank]
    repeats = -(-2 * _LONG_ROW // channels) if rank > 1 and channels < _LONG_ROW else 1
    taps = np.ascontiguousarray(np.tile(np.moveaxis(weights[:, 0], 0, -1), repeats))

    def convolve(x: Array, axes: Sequence[SlidingWindow], result: Array) -> None:
        most = repeats if axes[-1].stride == 1 else 1
        joined = next(count for count in range(most, 0, -1) if axes[-1].positions % count == 0)
        bands = Bands(x, axes, _STRIP_VALUES // 2 // result[0, 0].size)
        patches, factors = bands.patches(joined), taps[..., : joined * channels]
        for picture, rows in bands:
            strip = result[picture, rows]
            sums = strip.reshape(len(strip), *patches.shape[1:rank], -1)
            np.einsum(f"...{window}c,{window}c->...c", patches[: len(strip)], factors, out=sums)
            finish(strip)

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
