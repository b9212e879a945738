"""Nearest, linear and cubic resizing, one axis at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node
from neatviz.networks.operators.windows import channels_first, channels_last, widened

_ROUNDINGS: dict[str, Callable[[Array], Array]] = {
    "round_prefer_floor": lambda places: np.ceil(places - 0.5),
    "round_prefer_ceil": lambda places: np.floor(places + 0.5),
    "floor": np.floor,
    "ceil": np.ceil,
}


def is_plain(operation: Node) -> bool:
    """Whether a Resize does without antialiasing, cropping and keeping the aspect ratio."""
    get = operation.attributes.get
    return (
        not get("antialias")
        and get("coordinate_transformation_mode") != "tf_crop_and_resize"
        and get("keep_aspect_ratio_policy", "stretch") == "stretch"
    )


def _resize(
    operation: Node,
    x: Array,
    _: Array | None = None,
    scales: Array | None = None,
    sizes: Array | None = None,
) -> Array:
    axes = [axis % x.ndim for axis in operation.attributes.get("axes", range(x.ndim))]
    before = np.array([x.shape[axis] for axis in axes], np.float32)
    if sizes is not None and sizes.size:
        return _resample(operation, x, axes, sizes.tolist(), (sizes / before).tolist())
    factors = np.asarray(operation.attributes.get("scales", scales), np.float32)
    return _resample(operation, x, axes, (before * factors).astype(int).tolist(), factors.tolist())


def _resize_any_opset(operation: Node, x: Array, *settings: Array | None) -> Array:
    """Before opset 11, the scales come straight after the input."""
    return (
        _resize(operation, x, *settings) if operation.opset >= 11 else _resize(operation, x, None, *settings)
    )


def _resample(
    operation: Node, x: Array, axes: Sequence[int], lengths: Sequence[int], scales: Sequence[float]
) -> Array:
    order = np.arange(x.ndim)
    if x.ndim > 2:  # whole pixels then move at once
        x, order = channels_last(x), np.array([0, x.ndim - 1, *range(1, x.ndim - 1)])
    for axis, length, scale in reversed(list(zip(order[list(axes)], lengths, scales, strict=True))):
        if scale != 1:
            x = _interpolate(
                operation, x, axis, _source_places(operation, x.shape[axis], length, scale), scale
            )
    return channels_first(x) if x.ndim > 2 else x


def _source_places(operation: Node, size: int, length: int, scale: float) -> Array:
    """Where each output pixel lies in the input."""
    default = "half_pixel" if operation.opset >= 11 else "asymmetric"
    mode = operation.attributes.get("coordinate_transformation_mode", default)
    index = np.arange(length)
    if mode == "asymmetric":
        return index / scale
    if mode == "tf_half_pixel_for_nn":
        return (index + 0.5) / scale
    if length == 1 and mode in ("align_corners", "pytorch_half_pixel"):
        return np.zeros(1)
    if mode == "align_corners":
        return index * (size - 1) / (length - 1)
    offset = (size - length / scale) / 2 if mode == "half_pixel_symmetric" else 0
    return (index + 0.5) / scale - 0.5 + offset


def _interpolate(operation: Node, x: Array, axis: int, places: Array, scale: float) -> Array:
    get = operation.attributes.get
    if get("mode", "nearest") == "nearest":
        default = "round_prefer_floor" if operation.opset >= 11 else "floor" if scale > 1 else "ceil"
        # Rounding first keeps a place that is exactly whole, or a half, from slipping to one side.
        nearest = _ROUNDINGS[get("nearest_mode", default)](places.round(9))
        return x.take(nearest.astype(int), axis, mode="clip")
    cubic = get("mode") == "cubic"
    taps = np.floor(places).astype(int) + np.array([-1, 0, 1, 2] if cubic else [0, 1])[:, None]
    distance = np.abs(taps - places)
    weights = keys_kernel(distance, get("cubic_coeff_a", -0.75)) if cubic else 1 - distance
    if get("exclude_outside"):
        weights *= (taps >= 0) & (taps < x.shape[axis])
        weights /= weights.sum(axis=0)
    x = widened(x)
    weights = weights.astype(np.result_type(x, np.float32)).reshape(*taps.shape, *[1] * (x.ndim - 1 - axis))
    result: Array = x.take(taps[0], axis, mode="clip") * weights[0]
    for tap, weight in zip(taps[1:], weights[1:], strict=True):
        result += x.take(tap, axis, mode="clip") * weight
    return result


def keys_kernel(distance: Array, a: float) -> Array:
    near = ((a + 2) * distance - (a + 3)) * distance**2 + 1
    far = a * (((distance - 5) * distance + 8) * distance - 4)
    return np.asarray(np.where(distance <= 1, near, far))


KERNELS: dict[str, Callable[..., Array]] = {"Resize": _resize_any_opset, "Upsample": _resize_any_opset}
