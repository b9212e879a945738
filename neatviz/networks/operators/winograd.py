"""3x3 convolution by Winograd's minimal filtering (Lavin and Gray, "Fast Algorithms for Convolutional
Neural Networks", 2016), with every stage a matrix product.

F(4, 3) makes a 4x4 tile from a 6x6 patch with 36 multiplications for each pair of channels, not 144.
F(2, 3) saves less, but its weights are smaller, which counts for more on a small picture.
"""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from neatviz.kernels.arrays import Array
from neatviz.networks.operators.activations import InPlace
from neatviz.networks.operators.bands import Bands, Method
from neatviz.networks.operators.windows import SlidingWindow


@dataclass(frozen=True)
class _Transforms:
    input: Array
    filter: Array
    output: Array

    @property
    def tile(self) -> int:
        return len(self.output)

    @property
    def patch(self) -> int:
        return len(self.input)


_F43 = _Transforms(
    np.array(
        [
            [4, 0, -5, 0, 1, 0],
            [0, -4, -4, 1, 1, 0],
            [0, 4, -4, -1, 1, 0],
            [0, -2, -1, 2, 1, 0],
            [0, 2, -1, -2, 1, 0],
            [0, 4, 0, -5, 0, 1],
        ],
        np.float32,
    ),
    np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24,
    np.array(
        [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
    ),
)
_F23 = _Transforms(
    np.array([[1, 0, -1, 0], [0, 1, 1, 0], [0, -1, 1, 0], [0, 1, 0, -1]], np.float32),
    np.array([[2, 0, 0], [1, 1, 1], [1, -1, 1], [0, 0, 2]]) / 2,
    np.array([[1, 1, 1, 0], [0, 1, -1, -1]], np.float32),
)
_UNIT_POINT = 1  # the column of `output` that is all ones: what is added there reaches every pixel

_STRIP_VALUES = 2**17  # of transformed tiles, which then stay in the cache
_MIN_STRIP_TILES = 200  # but BLAS repacks the weights for each strip
# With few tiles, repacking the weights takes BLAS longer than multiplying. It skips that for a small product.
_FEW_TILES, _BLOCK_FILTERS = 32, 64


def pays_off(axes: Sequence[SlidingWindow], weights: Array) -> bool:
    """With few channels the transforms cost more than they save; with few tiles, the larger weights do."""
    return (
        weights.dtype == np.float32
        and len(axes) == 2
        and all((axis.taps, axis.stride, axis.dilation) == (3, 1, 1) for axis in axes)
        and statistics.harmonic_mean(weights.shape[:2]) >= 24
        and axes[0].positions * axes[1].positions >= 36
    )


def prepare(weights: Array, bias: Array | None, planned: Sequence[SlidingWindow], finish: InPlace) -> Method:
    """Tuned for the `planned` size."""
    filters, channels = weights.shape[:2]
    pixels = math.prod(axis.positions for axis in planned)
    form = _F43 if pixels >= 144 else _F23
    block = (
        _BLOCK_FILTERS if pixels <= _FEW_TILES * form.tile**2 and filters % _BLOCK_FILTERS == 0 else filters
    )
    blocks = weights.reshape(-1, block, channels, 9).transpose(3, 0, 2, 1).reshape(9, -1)
    transformed = np.kron(form.filter, form.filter).astype(np.float32) @ blocks
    transformed = transformed.reshape(form.patch**2, -1, channels, block)

    def convolve(x: Array, axes: Sequence[SlidingWindow], result: Array) -> None:
        tiles = [
            SlidingWindow(form.patch, form.tile, 1, axis.before, axis.after, -(-axis.positions // form.tile))
            for axis in axes
        ]
        columns = tiles[1].positions
        most = max(_STRIP_VALUES // (form.patch**2 * max(channels, filters)), _MIN_STRIP_TILES)
        bands = Bands(x, tiles, most // columns)
        for picture, span in bands:
            rows = span.stop - span.start
            products = np.empty((form.patch**2, rows * columns, filters), np.float32)
            in_blocks = products.reshape(*products.shape[:2], -1, block).transpose(0, 2, 1, 3)
            np.matmul(
                _transform_input(form, bands.buffer, rows, columns)[:, None], transformed, out=in_blocks
            )
            if bias is not None:
                products[_UNIT_POINT * form.patch + _UNIT_POINT] += bias
            strip = result[picture, span.start * form.tile : span.stop * form.tile]
            shape = (rows * form.tile, columns * form.tile, filters)
            if strip.shape == shape:
                _transform_output(form, products, strip)
            else:  # the last tiles jut out
                _transform_output(form, products, whole := np.empty(shape, np.float32))
                strip[...] = whole[: len(strip), : strip.shape[1]]
            finish(strip)

    return convolve


def _transform_input(form: _Transforms, picture: Array, rows: int, columns: int) -> Array:
    """[height, width, channels] to [points, tiles, channels]. BLAS reads the overlapping patches in place."""
    (_, width, channels), tile, patch = picture.shape, form.tile, form.patch
    line, pixel, item = picture.strides
    lines = as_strided(picture, (rows, patch, width * channels), (tile * line, line, item))
    down = form.input @ lines
    shape = (patch, rows, columns, patch, channels)
    cells = as_strided(down, shape, (line, patch * line, tile * pixel, pixel, item))
    result = np.empty((patch, patch, rows, columns, channels), np.float32)
    np.matmul(form.input, cells, out=result.transpose(0, 2, 3, 1, 4))
    return result.reshape(patch * patch, rows * columns, channels)


def _transform_output(form: _Transforms, products: Array, target: Array) -> None:
    """[points, tiles, filters] into [height, width, filters]."""
    (height, width, filters), tile, patch = target.shape, form.tile, form.patch
    rows, columns = height // tile, width // tile
    down = (form.output @ products.reshape(patch, -1)).reshape(tile, patch, rows, columns, filters)
    np.matmul(
        form.output, down.transpose(2, 0, 3, 1, 4), out=target.reshape(rows, tile, columns, tile, filters)
    )
