"""Dense SIFT descriptors: 4x4 cells of 8 gradient directions, at every point of a grid.

They are Lowe's descriptors as OpenCV computes them for an upright keypoint of size `bin_size / 1.5`.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from neatviz.kernels.arrays import Array, strips

_CELLS = 4
_DIRECTIONS = 8
DESCRIPTOR_LENGTH = _CELLS * _CELLS * _DIRECTIONS

# SIFT works at a blur of 1.6 pixels, and takes a picture to have 0.5 already.
_BLUR_SIGMA = math.sqrt(1.6**2 - 0.5**2)
_BLUR_RADIUS = 6
_CAP = 0.2  # stops one strong edge from ruling a descriptor


def descriptor_grid(height: int, width: int, bin_size: int, step: int) -> tuple[int, int]:
    """The rows and columns of centres whose whole window lies in the picture; 0 where none does."""
    reach = _reach(bin_size)
    return len(range(reach, height - reach, step)), len(range(reach, width - reach, step))


def dense_descriptors(gray: Array, bin_size: int, step: int) -> Array:
    """float32 [centres, 128] for an [h, w] picture of levels 0 to 255, row by row, each of unit length."""
    rows, columns = descriptor_grid(gray.shape[0], gray.shape[1], bin_size, step)
    result = np.empty((rows, columns, _CELLS, _CELLS, _DIRECTIONS), np.float32)
    descriptors = result.reshape(rows * columns, DESCRIPTOR_LENGTH)
    if not result.size:
        return descriptors
    strength, direction = _gradients(_blur(gray))
    weights = _cell_weights(bin_size)
    for index in range(_DIRECTIONS):
        turn = np.abs(direction - index)
        plane = strength * np.maximum(1 - np.minimum(turn, _DIRECTIONS - turn), 0)
        # The window is separable: pool down the picture, then across it.
        pooled = sliding_window_view(plane, len(weights), axis=0)[::step] @ weights
        result[..., index] = sliding_window_view(pooled, len(weights), axis=1)[:, ::step] @ weights
    for strip in strips(len(descriptors), DESCRIPTOR_LENGTH):
        descriptors[strip] = _unit_length(np.minimum(_unit_length(descriptors[strip]), _CAP))
    return descriptors


def _reach(bin_size: int) -> int:
    return math.ceil((_CELLS + 1) / 2 * bin_size)


def _blur(gray: Array) -> Array:
    taps = np.exp(-0.5 * (np.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1) / _BLUR_SIGMA) ** 2)
    taps = (taps / taps.sum()).astype(np.float32)
    blurred = np.pad(gray.astype(np.float32), _BLUR_RADIUS, mode="reflect")
    for axis in range(2):
        # Every pixel adds its terms in the same order, so a flat area stays exactly flat.
        windows = sliding_window_view(blurred, len(taps), axis=axis)
        blurred = windows[..., 0] * taps[0]
        for index in range(1, len(taps)):
            blurred += windows[..., index] * taps[index]
    return blurred


def _gradients(picture: Array) -> tuple[Array, Array]:
    """Each pixel's gradient: its strength, and its direction from 0 to 8, with y pointing up."""
    across = np.pad(picture[1:-1, 2:] - picture[1:-1, :-2], 1)
    up = np.pad(picture[:-2, 1:-1] - picture[2:, 1:-1], 1)
    direction = np.arctan2(up, across) * (_DIRECTIONS / (2 * math.pi))
    return np.hypot(across, up), np.where(direction < 0, direction + _DIRECTIONS, direction)


def _cell_weights(bin_size: int) -> Array:
    """[offsets, 4]: a triangle about each cell's centre, under a Gaussian half as wide as the window."""
    reach = _reach(bin_size)
    offsets = np.arange(-reach, reach + 1)[:, None] / bin_size
    triangles = np.maximum(1 - np.abs(offsets + (_CELLS - 1) / 2 - np.arange(_CELLS)), 0)
    weights: Array = triangles * np.exp(-0.5 * (offsets / (_CELLS / 2)) ** 2)
    return weights.astype(np.float32)


def _unit_length(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Array = vectors / np.where(lengths > 0, lengths, 1)
    return scaled
