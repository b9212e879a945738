"""A convolution's input, padded with zeros a few rows at a time, in one buffer that stays in the cache."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from neatviz.kernels.arrays import Array
from neatviz.networks.operators.windows import SlidingWindow

# Convolves a channels-last array, by these windows, into a channels-last result.
Method = Callable[[Array, Sequence[SlidingWindow], Array], None]


def even_share(total: int, about: int) -> int:
    """A size near `about` that cuts `total` into nearly equal parts."""
    return -(-total // max(1, round(total / max(1, about))))


class Bands:
    """Each turn fills `buffer` with what the next `rows` positions along the first spatial axis read.

    The input and the buffer have their channels last, but in memory a `planar` buffer has a plane for each.
    """

    def __init__(self, x: Array, axes: Sequence[SlidingWindow], about: int, *, planar: bool = False) -> None:
        self._x, self._axes = x, axes
        down, others = axes[0], list(zip(axes[1:], x.shape[2:-1], strict=True))
        self.rows = even_share(down.positions, about)
        height = down.reach - (down.positions - self.rows) * down.stride
        shape = (height, *(max(axis.reach, axis.before + size) for axis, size in others))
        self._memory = np.zeros((x.shape[-1], *shape) if planar else (*shape, x.shape[-1]), x.dtype)
        self.buffer = np.moveaxis(self._memory, 0, -1) if planar else self._memory
        self._inside = self.buffer[:, *(slice(axis.before, axis.before + size) for axis, size in others)]

    def __iter__(self) -> Iterator[tuple[int, slice]]:
        """The picture and the positions that the buffer now serves. A picture's last band may be short."""
        down, inside = self._axes[0], self._inside
        for picture, lines in enumerate(self._x):
            for top in range(0, down.positions, self.rows):
                start = top * down.stride - down.before
                source, above = lines[max(0, start) : max(0, start + len(inside))], max(0, -start)
                inside[above : above + len(source)] = source
                if (picture or top) and len(source) < len(inside):
                    inside[:above] = inside[above + len(source) :] = 0
                yield picture, slice(top, min(top + self.rows, down.positions))

    def patches(self, joined: int = 1) -> Array:
        """A view of the buffer as [*positions, *taps, channels].

        Where the last axis has a stride of 1, `joined` of its positions may count as one, with all their channels.
        """
        *steps, channel = self.buffer.strides
        positions = [self.rows, *(axis.positions for axis in self._axes[1:])]
        moves = [step * axis.stride for step, axis in zip(steps, self._axes, strict=True)]
        gaps = [step * axis.dilation for step, axis in zip(steps, self._axes, strict=True)]
        positions[-1] //= joined
        moves[-1] *= joined
        shape = (*positions, *(axis.taps for axis in self._axes), joined * self.buffer.shape[-1])
        return np.ndarray(shape, self.buffer.dtype, self._memory, strides=(*moves, *gaps, channel))
