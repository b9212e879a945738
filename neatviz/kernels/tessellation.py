"""The MLA's tiled byte layout, after the host reference in SiMa.ai's Neat (sima-neat/core).

1. Tiles follow each other by channel, then depth, then row, with columns fastest.
2. Tiles at an edge are cut short, and every tile is padded with zeros to a multiple of 16 bytes.
3. With `align_c16` or `cblock`, a tile's channels are padded to a multiple of 16.
4. A tile holds y, x, channel; with `cblock` it holds block of 16 channels, y, x, channel.
5. Wider elements are split into byte planes: a pixel holds its channels' lowest bytes first.

Each axis has whole tiles and at most one short one, so there are at most 8 kinds of tile. All tiles of
one kind form one strided view, and move in one copy.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any, NamedTuple, Self

import numpy as np

from neatviz.kernels.arrays import Array

_BLOCK_CHANNELS = 16
_TILE_ALIGNMENT_BYTES = 16


class _Run(NamedTuple):
    """Neighbouring tiles of one size along one axis."""

    start: int
    tiles: int
    size: int

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.tiles * self.size)


class _ByteView(NamedTuple):
    """Where a strided view lies in the bytes of a contiguous array."""

    shape: tuple[int, ...]
    offset: int
    strides: tuple[int, ...]

    @classmethod
    def within(cls, whole: Array, view: Array) -> Self:
        return cls(view.shape, view.ctypes.data - whole.ctypes.data, view.strides)

    def of(self, whole: Array) -> Array:
        return np.ndarray(self.shape, np.uint8, whole.reshape(-1).view(np.uint8), self.offset, self.strides)


@dataclass(frozen=True)
class _Layout:
    shape: tuple[int, int, int, int]  # depth, height, width, channels
    rows: list[_Run]
    columns: list[_Run]
    channels: list[_Run]
    itemsize: int
    pads_channels: bool
    cblock: bool

    def stored_channels(self, channel: _Run) -> int:
        return _round_up(channel.size, _BLOCK_CHANNELS) if self.pads_channels else channel.size

    def tile_bytes(self, channel: _Run, row: _Run, column: _Run) -> int:
        payload = row.size * column.size * self.stored_channels(channel) * self.itemsize
        return _round_up(payload, _TILE_ALIGNMENT_BYTES)

    def row_bytes(self, channel: _Run, row: _Run) -> int:
        return sum(column.tiles * self.tile_bytes(channel, row, column) for column in self.columns)

    def slab_bytes(self, channel: _Run) -> int:
        """The bytes of all tiles that share their channels."""
        return self.shape[0] * sum(row.tiles * self.row_bytes(channel, row) for row in self.rows)

    @cached_property
    def size_bytes(self) -> int:
        return sum(channel.tiles * self.slab_bytes(channel) for channel in self.channels)

    @cached_property
    def matching_views(self) -> list[tuple[_ByteView, _ByteView]]:
        """Worked out once, on arrays that are never touched, since that takes as long as copying a picture."""
        data, array = np.empty(self.size_bytes, np.uint8), np.empty((*self.shape, self.itemsize), np.uint8)
        return [
            (_ByteView.within(data, tiled), _ByteView.within(array, plain))
            for tiled, plain in _matching_views(self, data, array)
        ]


def tessellated_size(
    shape: Sequence[int], itemsize: int, tile: Sequence[int], align_c16: bool, cblock: bool
) -> int:
    """The bytes that a tensor takes once it is tiled. `tile` covers its last three axes."""
    return _lay_out(tuple(shape), itemsize, tuple(tile), align_c16, cblock).size_bytes


@dataclass(frozen=True)
class TileGroup:
    """All tiles of one size. Each tuple goes by channel, depth, row and column."""

    first: tuple[int, int, int, int]  # the index of the first value of the first tile
    extent: tuple[int, int, int, int]  # of one tile, in values
    counts: tuple[int, int, int, int]  # of tiles
    strides_bytes: tuple[int, int, int, int]  # from a tile to the next
    offset_bytes: int  # of the first tile
    tile_bytes: int  # one unbroken range, padding included
    padding_bytes: int


def tile_groups(
    shape: Sequence[int], itemsize: int, tile: Sequence[int], align_c16: bool, cblock: bool
) -> list[TileGroup]:
    """Where every tile lies. There may be millions, but never more than 8 groups."""
    layout = _lay_out(tuple(shape), itemsize, tuple(tile), align_c16, cblock)
    depth, groups = layout.shape[0], []
    for channel, slab_at, slab_bytes in _starts(layout.channels, layout.slab_bytes):
        for row, row_at, row_bytes in _starts(layout.rows, partial(layout.row_bytes, channel)):
            for column, at, tile_bytes in _starts(layout.columns, partial(layout.tile_bytes, channel, row)):
                group = TileGroup(
                    first=(channel.start, 0, row.start, column.start),
                    extent=(channel.size, 1, row.size, column.size),
                    counts=(channel.tiles, depth, row.tiles, column.tiles),
                    strides_bytes=(slab_bytes, slab_bytes // depth, row_bytes, tile_bytes),
                    offset_bytes=slab_at + row_at + at,
                    tile_bytes=tile_bytes,
                    padding_bytes=tile_bytes - channel.size * row.size * column.size * itemsize,
                )
                groups.append(group)
    return groups


def _starts(runs: list[_Run], bytes_of: Callable[[_Run], int]) -> Iterator[tuple[_Run, int, int]]:
    """Each run, the byte at which it starts, and the bytes from one of its tiles to the next."""
    start = 0
    for run in runs:
        yield run, start, bytes_of(run)
        start += run.tiles * bytes_of(run)


def tessellate(array: Array, tile: Sequence[int], align_c16: bool, cblock: bool) -> Array:
    """The tiled bytes of `array`, as flat uint8."""
    layout = _lay_out(array.shape, array.itemsize, tuple(tile), align_c16, cblock)
    allocate = np.empty if layout.size_bytes == array.nbytes else np.zeros
    data = allocate(layout.size_bytes, np.uint8)
    array = np.ascontiguousarray(array)
    for tiled, plain in layout.matching_views:
        _copy(plain.of(array), tiled.of(data))
    return data


def detessellate(
    data: Array,
    shape: Sequence[int],
    dtype: np.dtype[Any],
    tile: Sequence[int],
    align_c16: bool,
    cblock: bool,
) -> Array:
    """The tensor whose tiled bytes are `data`."""
    layout = _lay_out(tuple(shape), np.dtype(dtype).itemsize, tuple(tile), align_c16, cblock)
    if data.nbytes != layout.size_bytes:
        raise ValueError(f"This tiled tensor takes {layout.size_bytes} bytes, not {data.nbytes}.")
    array = np.empty(shape, dtype)
    data = data.ravel()
    for tiled, plain in layout.matching_views:
        _copy(tiled.of(data), plain.of(array))
    return array


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def _runs(length: int, tile_length: int) -> list[_Run]:
    whole, rest = divmod(length, tile_length)
    return [
        run for run in (_Run(0, whole, tile_length), _Run(length - rest, 1, rest)) if run.tiles * run.size
    ]


@lru_cache(maxsize=256)
def _lay_out(
    shape: tuple[int, ...], itemsize: int, tile: tuple[int, ...], align_c16: bool, cblock: bool
) -> _Layout:
    if len(tile) != 3 or min(tile) < 1:
        raise ValueError(f"A tile needs a positive height, width and channel count, not {list(tile)}.")
    *leading, height, width, channels = (1, 1, 1, *shape)
    return _Layout(
        shape=(math.prod(leading), height, width, channels),
        rows=_runs(height, tile[0]),
        columns=_runs(width, tile[1]),
        channels=_runs(channels, tile[2]),
        itemsize=itemsize,
        pads_channels=align_c16 or cblock,
        cblock=cblock,
    )


def _split(data: Array, runs: list[_Run], sizes: list[int]) -> Iterator[tuple[_Run, Array]]:
    """Deal the last axis of `data` out to the runs, giving each a view of [..., tiles, bytes]."""
    start = 0
    for run, size in zip(runs, sizes, strict=True):
        yield run, data[..., start : start + run.tiles * size].reshape(*data.shape[:-1], run.tiles, size)
        start += run.tiles * size


def _matching_views(layout: _Layout, data: Array, plain: Array) -> Iterator[tuple[Array, Array]]:
    """Pairs of equally shaped views, of the tiled bytes and the plain ones, that cover the tensor."""
    depth = layout.shape[0]
    for channel, slabs in _split(data, layout.channels, [layout.slab_bytes(c) for c in layout.channels]):
        row_sizes = [layout.row_bytes(channel, row) for row in layout.rows]
        for row, bands in _split(slabs.reshape(channel.tiles, depth, -1), layout.rows, row_sizes):
            tile_sizes = [layout.tile_bytes(channel, row, column) for column in layout.columns]
            for column, tiles in _split(bands, layout.columns, tile_sizes):
                part = plain[:, row.span, column.span, channel.span].reshape(
                    depth, row.tiles, row.size, column.tiles, column.size, channel.tiles, channel.size, -1
                )
                # To: channel tile, depth, row tile, column tile, y, x, byte, channel.
                yield from _block_views(layout, channel, tiles, part.transpose(5, 0, 1, 3, 2, 4, 7, 6))


def _block_views(layout: _Layout, channel: _Run, tiles: Array, plain: Array) -> Iterator[tuple[Array, Array]]:
    """Match tiles of one kind with their pixels. Without `cblock`, a tile is a single block."""
    stored = layout.stored_channels(channel)
    block_size = _BLOCK_CHANNELS if layout.cblock else stored
    pixel_bytes = plain.shape[4:7]  # y, x, byte
    payload = tiles[..., : math.prod(pixel_bytes) * stored]
    blocks = np.moveaxis(payload.reshape(*tiles.shape[:4], -1, *pixel_bytes, block_size), 4, -2)
    for run in _runs(channel.size, block_size):
        first = run.start // block_size
        yield (
            blocks[..., first : first + run.tiles, : run.size],
            plain[..., run.span].reshape(*plain.shape[:-1], run.tiles, run.size),
        )


def _copy(source: Array, target: Array) -> None:
    """numpy copies slowly along a short last axis, so that axis becomes one element, or is unrolled."""
    channels = source.shape[-1]
    if source.strides[-1] == target.strides[-1] == 1:
        # Where a whole row of a tile is contiguous on both sides, it is the element.
        if source[0, 0, 0, 0, 0].flags.c_contiguous and target[0, 0, 0, 0, 0].flags.c_contiguous:
            source, target = (view.reshape(*view.shape[:5], -1) for view in (source, target))
        element = f"V{source.shape[-1]}"
        target.view(element)[...] = source.view(element)
    elif channels <= 4:
        for byte, channel in np.ndindex(source.shape[-3], channels):
            target[..., byte, :, channel] = source[..., byte, :, channel]
    else:
        for byte in range(source.shape[-3]):
            target[..., byte, :, :] = source[..., byte, :, :]
