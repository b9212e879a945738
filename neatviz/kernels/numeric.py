"""Normalising and int8 quantising. As in Neat, `scale` is steps per unit: the reciprocal of ONNX's."""

import math

import numpy as np

from neatviz.kernels.arrays import STRIP_VALUES, Array

INT8_MIN, INT8_MAX = -128, 127

# The scale of a narrower range would not fit in a float32.
_NARROWEST_RANGE = 1e-35


def normalize(
    picture: Array, mean: tuple[float, ...], std: tuple[float, ...], channel_axis: int = -1
) -> Array:
    """`(pixel / 255 - mean) / std` in float32. `mean` and `std` hold one value, or one for each channel."""
    result: Array = picture.astype(np.float32, order="C")
    axis = channel_axis % result.ndim
    channels = result.shape[axis]
    if not {len(mean), len(std)} <= {1, channels}:
        raise ValueError(f"The mean and std need 1 or {channels} values, not {len(mean)} and {len(std)}.")
    means, stds = (np.resize(np.array(values, np.float32), channels) for values in (mean, std))
    view: Array
    if axis == result.ndim - 1 and axis > 0:
        # Broadcasting over a last axis of 3 is slow, so the numbers are repeated along a whole row.
        width = result.shape[-2]
        view, means, stds = result.reshape(-1, width * channels), np.tile(means, width), np.tile(stds, width)
    else:
        view = result.reshape(-1, channels, math.prod(result.shape[axis + 1 :]))
        means, stds = means[:, None], stds[:, None]
    view /= 255
    view -= means
    view /= stds
    return result


def quantize(x: Array, scale: float, zero_point: int) -> Array:
    """`round(x * scale) + zero_point` in float32, ties to even, clipped to int8. NaN counts as 0."""
    values = x.reshape(-1)
    result = np.empty(values.size, np.int8)
    with np.errstate(over="ignore", invalid="ignore"):  # what overflows is clipped anyway
        for start in range(0, values.size, STRIP_VALUES):
            steps = values[start : start + STRIP_VALUES].astype(np.float32, copy=False) * np.float32(scale)
            steps[np.isnan(steps)] = 0
            np.rint(steps, out=steps)
            steps += zero_point
            result[start : start + STRIP_VALUES] = steps.clip(INT8_MIN, INT8_MAX, out=steps)
    return result.reshape(x.shape)


def dequantize(q: Array, scale: float, zero_point: int) -> Array:
    """`(q - zero_point) / scale` in float32."""
    result = q.astype(np.float32)
    result -= zero_point
    result /= np.float32(scale)
    return result


def range_to_quantization(low: float, high: float) -> tuple[float, int]:
    """The scale and zero point that spread the range over int8, widened so that 0 is exact."""
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"A range needs two finite numbers, the lower first, not {low} and {high}.")
    low, high = min(float(low), 0.0), max(float(high), 0.0)
    if high - low < _NARROWEST_RANGE:
        return 1.0, 0
    scale = (INT8_MAX - INT8_MIN) / (high - low)
    return scale, round(INT8_MIN - low * scale)
