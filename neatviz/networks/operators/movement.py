"""Operators that make, reshape, select or join tensors without arithmetic."""

import math
from collections.abc import Callable

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node


def integers(operation: Node, attribute: str, given: Array | None) -> list[int]:
    """A setting that later opsets give as an input, and earlier ones as an attribute."""
    return [int(item) for item in (operation.attributes.get(attribute, ()) if given is None else given.flat)]


def _reshape(operation: Node, x: Array, shape: Array | None = None) -> Array:
    sizes = integers(operation, "shape", shape)
    if not operation.attributes.get("allowzero"):
        sizes = [size or x.shape[axis] for axis, size in enumerate(sizes)]
    return x.reshape(sizes)


def _flatten(operation: Node, x: Array) -> Array:
    axis = operation.attributes.get("axis", 1)
    return x.reshape(math.prod(x.shape[:axis]), math.prod(x.shape[axis:]))


def _slice(operation: Node, x: Array, *settings: Array | None) -> Array:
    names = ("starts", "ends", "axes", "steps")
    given = dict(zip(names, settings, strict=False))
    starts, ends, axes, steps = (integers(operation, name, given.get(name)) for name in names)
    index = [slice(None)] * x.ndim
    for position, (start, end) in enumerate(zip(starts, ends, strict=True)):
        axis = axes[position] if axes else position
        # Going backwards from before the first element, ONNX starts at it, where Python gives nothing.
        index[axis] = slice(max(start, -x.shape[axis]), end, steps[position] if steps else 1)
    return x[tuple(index)]


def _split(operation: Node, x: Array, split: Array | None = None) -> list[Array]:
    axis, count = operation.attributes.get("axis", 0), len(operation.outputs)
    sizes = integers(operation, "split", split) or [-(-x.shape[axis] // count)] * count
    return np.split(x, np.cumsum(sizes[:-1], dtype=int), axis)


def _pad(
    operation: Node,
    x: Array,
    pads: Array | None = None,
    value: Array | None = None,
    axes: Array | None = None,
) -> Array:
    amounts = integers(operation, "pads", pads)
    chosen = integers(operation, "axes", axes) or list(range(x.ndim))
    widths, kept = [(0, 0)] * x.ndim, [slice(None)] * x.ndim
    for axis, before, after in zip(chosen, amounts, amounts[len(chosen) :], strict=False):
        widths[axis] = (max(before, 0), max(after, 0))
        kept[axis] = slice(max(-before, 0), min(after, 0) or None)  # a negative amount crops
    mode = operation.attributes.get("mode", "constant")
    if mode != "constant":
        return np.asarray(np.pad(x[tuple(kept)], widths, mode))
    fill = operation.attributes.get("value", 0) if value is None or not value.size else value.item()
    return np.pad(x, widths, constant_values=fill)[tuple(kept)]


def _depth_to_space(operation: Node, x: Array) -> Array:
    block, (batch, _, height, width) = operation.attributes["blocksize"], x.shape
    if operation.attributes.get("mode", "DCR") == "DCR":
        blocks = x.reshape(batch, block, block, -1, height, width).transpose(0, 3, 4, 1, 5, 2)
    else:
        blocks = x.reshape(batch, -1, block, block, height, width).transpose(0, 1, 4, 2, 5, 3)
    return blocks.reshape(batch, -1, height * block, width * block)


def _space_to_depth(operation: Node, x: Array) -> Array:
    block, (batch, channels, height, width) = operation.attributes["blocksize"], x.shape
    blocks = x.reshape(batch, channels, height // block, block, width // block, block)
    order = (0, 3, 5, 1, 2, 4) if operation.attributes.get("mode", "DCR") == "DCR" else (0, 1, 3, 5, 2, 4)
    return blocks.transpose(order).reshape(batch, -1, height // block, width // block)


def _constant_of_shape(operation: Node, shape: Array) -> Array:
    value = operation.attributes.get("value", np.zeros(1, np.float32))
    return np.full(shape.tolist(), value.reshape(()))


def _shape(operation: Node, x: Array) -> Array:
    return np.array(x.shape[operation.attributes.get("start") : operation.attributes.get("end")], np.int64)


KERNELS: dict[str, Callable[..., Array | list[Array]]] = {
    "Concat": lambda operation, *parts: np.concatenate(parts, operation.attributes.get("axis", 1)),
    "ConstantOfShape": _constant_of_shape,
    "DepthToSpace": _depth_to_space,
    "Dropout": lambda _, x, *settings: [x, np.broadcast_to(True, x.shape)],
    "Expand": lambda _, x, shape: np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape))),
    "Flatten": _flatten,
    "Gather": lambda operation, x, indices: np.take(x, indices, operation.attributes.get("axis", 0)),
    "Identity": lambda _, x: x,
    "Pad": _pad,
    "Reshape": _reshape,
    "Shape": _shape,
    "Size": lambda _, x: np.array(x.size),
    "Slice": _slice,
    "SpaceToDepth": _space_to_depth,
    "Split": _split,
    "Squeeze": lambda operation, x, axes=None: x.squeeze(tuple(integers(operation, "axes", axes)) or None),
    "Tile": lambda _, x, repeats: np.tile(x, repeats),
    "Transpose": lambda operation, x: x.transpose(operation.attributes.get("perm")),
    "Unsqueeze": lambda operation, x, axes=None: np.expand_dims(x, integers(operation, "axes", axes)),
}
