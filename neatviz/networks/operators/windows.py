"""The sliding window of a convolution or a pool, over arrays whose channels come last."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node

HALF_TYPES = ("float16", "bfloat16")


def channels_last(x: Array) -> Array:
    return x.transpose(0, *range(2, x.ndim), 1)


def channels_first(x: Array) -> Array:
    return x.transpose(0, x.ndim - 1, *range(1, x.ndim - 1))


def widened(x: Array) -> Array:
    """numpy is slow and inexact in 16-bit floats, so sums are taken in float32."""
    return x.astype(np.float32) if x.itemsize == 2 and x.dtype.name in HALF_TYPES else x


@dataclass(frozen=True)
class SlidingWindow:
    """How a window moves along one axis."""

    taps: int
    stride: int
    dilation: int
    before: int
    after: int
    positions: int

    @property
    def reach(self) -> int:
        """The length of padded input that the windows cover."""
        return (self.positions - 1) * self.stride + (self.taps - 1) * self.dilation + 1

    def tap(self, index: int) -> slice:
        """Where one tap falls in the padded input, at each position."""
        start = index * self.dilation
        return slice(start, start + self.positions * self.stride, self.stride)


def slides(operation: Node, sizes: Sequence[int], kernel: Sequence[int]) -> list[SlidingWindow]:
    """One for each spatial axis, following ONNX's rules for padding and `ceil_mode`."""
    attributes, rank = operation.attributes, len(sizes)
    pads = attributes.get("pads", (0,) * 2 * rank)
    automatic = attributes.get("auto_pad", "NOTSET")
    result = []
    for axis, (size, taps) in enumerate(zip(sizes, kernel, strict=True)):
        stride = attributes.get("strides", (1,) * rank)[axis]
        dilation = attributes.get("dilations", (1,) * rank)[axis]
        span = (taps - 1) * dilation + 1
        before, after = pads[axis], pads[axis + rank]
        if automatic.startswith("SAME"):
            total = max(0, (-(-size // stride) - 1) * stride + span - size)
            before = total // 2 if automatic == "SAME_UPPER" else total - total // 2
            after = total - before
        positions, spare = divmod(size + before + after - span, stride)
        if attributes.get("ceil_mode") and spare and (positions + 1) * stride < size + before:
            positions += 1
        result.append(SlidingWindow(taps, stride, dilation, before, after, positions + 1))
    return result
