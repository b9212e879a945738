"""A tiled buffer as the picture that it holds, with where each tile lies in its segment.

The kernel takes a tensor's last three axes for height, width and channels, whatever they mean. Here every tuple
of four goes by channel, plane, row and column of the picture, so that the grid lies where the cuts really are.
"""

from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from neatviz.base.units import counted
from neatviz.graph.tensor import TensorType
from neatviz.kernels.tessellation import TileGroup
from neatviz.ops.base import Tensor
from neatviz.ops.boundary import logical_array, tile_groups_of
from neatviz.ops.stack import Stack
from neatviz.render.previews import EncodedImage, Preview, encoded, planes_preview
from neatviz.route.route_graph import RouteGraph

_LEAST_CELL_PX = 4  # lines that are closer would hide the picture
_ROOMY_CELL_PX = 8
# Each is a shift in pixels and a colour. Of a dark and a light line, one shows on any picture.
_STROKES = ((1, (0, 0, 0, 90)), (0, (255, 255, 255, 170)))
_FAINT_STROKES = ((0, (0, 0, 0, 45)),)


@dataclass(frozen=True)
class TileMap:
    picture: str  # a data URI, without the grid
    aspect: float  # its width over its height
    caption: str
    shape: tuple[int, ...]
    tile: tuple[int, ...]  # the size of one that is not cut short
    order: tuple[int, ...]  # the four axes, from the slowest in memory to the fastest
    groups: tuple[TileGroup, ...]
    offset_bytes: int  # in the segment
    size_bytes: int
    segment: str
    memory: str
    segment_bytes: int


def tile_map(route: RouteGraph, name: str, tensor: Tensor, side: int) -> TileMap:
    """Of the buffer `name`, which holds `tensor`. Of several crops it shows the first."""
    buffer, which = route.buffer[name], ""
    if isinstance(tensor, Stack):
        tensor, which = tensor.item(0), f"The first of {counted(len(tensor.array), 'crop')}. "
    shown, groups = _held(tensor, side), _groups(tensor.type)
    assert shown.picture
    return TileMap(
        shown.picture.uri,
        shown.picture.width / shown.picture.height,
        which + shown.caption,
        _shape(groups),
        groups[0].extent,
        tuple(map(_axes(tensor.type).index, range(4))),
        tuple(groups),
        buffer.offset_bytes,
        tensor.type.size_bytes,
        buffer.segment,
        buffer.memory,
        route.segment_sizes()[buffer.memory, buffer.segment],
    )


def gridded_preview(tensor: Tensor, side: int) -> Preview:
    """With the tiles' edges drawn into the picture."""
    shown = _held(tensor, side)
    assert shown.picture
    return replace(shown, picture=_with_grid(shown.picture, tensor.type))


def _axes(given: TensorType) -> tuple[int, int, int, int]:
    """Which of the kernel's axes (channel, depth, row, column) is the picture's channel, plane, row and column."""
    tiling, plain = given.tiling, given.untiled()
    assert tiling
    is_table = (1, 1, 1, *plain.shape)[-3] == 1 and not (plain.is_picture and len(plain.shape) > 2)
    ends_in_columns = (plain.channels_first or is_table) and not tiling.channels_first
    return (2, 1, 3, 0) if ends_in_columns else (0, 1, 2, 3)


def _groups(given: TensorType) -> list[TileGroup]:
    turned = itemgetter(*_axes(given))
    return [
        replace(
            group,
            first=turned(group.first),
            extent=turned(group.extent),
            counts=turned(group.counts),
            strides_bytes=turned(group.strides_bytes),
        )
        for group in tile_groups_of(given)
    ]


def _held(tensor: Tensor, side: int) -> Preview:
    given, values = tensor.type, logical_array(tensor)
    assert given.tiling
    cut = np.moveaxis(values, 1, -1) if given.tiling.channels_first else values
    by_kernel_axes = np.moveaxis(cut.reshape(-1, *(1, 1, 1, *cut.shape)[-3:]), -1, 0)
    return planes_preview(by_kernel_axes.transpose(_axes(given)), given.untiled(), side)


def _shape(groups: list[TileGroup]) -> tuple[int, ...]:
    last = groups[-1]
    return tuple(
        first + count * size for first, count, size in zip(last.first, last.counts, last.extent, strict=True)
    )


def _with_grid(picture: EncodedImage, given: TensorType) -> EncodedImage:
    from PIL import ImageDraw

    groups, image = _groups(given), picture.opened().convert("RGB")
    (*_, height, width), (*_, tile_height, tile_width) = _shape(groups), groups[0].extent
    across, down = _edges(width, tile_width, image.width), _edges(height, tile_height, image.height)
    if not (across or down):
        return picture
    pen = ImageDraw.Draw(image, "RGBA")
    is_dense = max(len(across) / image.width, len(down) / image.height) * _ROOMY_CELL_PX > 1
    for shift, ink in _FAINT_STROKES if is_dense else _STROKES:
        for x in across:
            pen.line([(x + shift, 0), (x + shift, image.height)], ink)
        for y in down:
            pen.line([(0, y + shift), (image.width, y + shift)], ink)
    return encoded(image, "PNG" if picture.mime == "image/png" else "JPEG")


def _edges(length: int, tile_length: int, length_px: int) -> list[int]:
    if tile_length * length_px < _LEAST_CELL_PX * length:
        return []
    return [round(at * length_px / length) for at in range(tile_length, length, tile_length)]
