"""3x3 convolution by Winograd's minimal filtering (Lavin and Gray, "Fast Algorithms for Convolutional
Neural Networks", 2016), with every stage a matrix product.

F(4, 3) makes a 4x4 tile from a 6x6 patch with 36 multiplications for each pair of channels, not 144.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from neatviz.networks.network import Array
from neatviz.networks.operators.windows import Slide, padded

_TILE, _PATCH = 4, 6
_INPUT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_FILTER = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OUTPUT = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)
_UNIT_POINT = 1  # the column of _OUTPUT that is all ones: what is added there reaches every pixel


def pays_off(axes: Sequence[Slide], weights: Array) -> bool:
    """With few channels the transforms cost more than they save; with few tiles, the larger weights do."""
    return (
        weights.dtype == np.float32
        and len(axes) == 2
        and all((axis.taps, axis.stride, axis.dilation) == (3, 1, 1) for axis in axes)
        and min(weights.shape[:2]) >= 16
        and axes[0].positions * axes[1].positions >= 144
    )


def prepare(weights: Array, bias: Array | None) -> Callable[[Array, Sequence[Slide]], Array]:
    """A function that convolves a channels-last array."""
    filters, channels = weights.shape[:2]
    both_axes = np.kron(_FILTER, _FILTER).astype(np.float32)
    transformed = (both_axes @ weights.transpose(2, 3, 1, 0).reshape(9, -1)).reshape(-1, channels, filters)

    def convolve(x: Array, axes: Sequence[Slide]) -> Array:
        tiles = [
            Slide(_PATCH, _TILE, 1, axis.before, axis.after, -(-axis.positions // _TILE)) for axis in axes
        ]
        rows, columns = (axis.positions for axis in tiles)
        result = np.empty((len(x), rows * _TILE, columns * _TILE, filters), np.float32)
        for picture, target in zip(np.ascontiguousarray(padded(x, tiles)), result, strict=True):
            products = _transform_input(picture, rows, columns) @ transformed
            if bias is not None:
                products[_UNIT_POINT * _PATCH + _UNIT_POINT] += bias
            _transform_output(products, target)
        return result[:, : axes[0].positions, : axes[1].positions]

    return convolve


def _transform_input(picture: Array, rows: int, columns: int) -> Array:
    """[height, width, channels] to [36, tiles, channels]. BLAS reads the overlapping patches in place."""
    _, width, channels = picture.shape
    line, pixel, item = picture.strides
    bands = as_strided(picture, (rows, _PATCH, width * channels), (_TILE * line, line, item))
    down = _INPUT @ bands
    shape = (_PATCH, rows, columns, _PATCH, channels)
    cells = as_strided(down, shape, (line, _PATCH * line, _TILE * pixel, pixel, item))
    result = np.empty((_PATCH, _PATCH, rows, columns, channels), np.float32)
    np.matmul(_INPUT, cells, out=result.transpose(0, 2, 3, 1, 4))
    return result.reshape(_PATCH * _PATCH, rows * columns, channels)


def _transform_output(products: Array, target: Array) -> None:
    """[36, tiles, filters] into [height, width, filters]."""
    height, width, filters = target.shape
    rows, columns = height // _TILE, width // _TILE
    down = (_OUTPUT @ products.reshape(_PATCH, -1)).reshape(_TILE, _PATCH, rows, columns, filters)
    np.matmul(
        _OUTPUT, down.transpose(2, 0, 3, 1, 4), out=target.reshape(rows, _TILE, columns, _TILE, filters)
    )
