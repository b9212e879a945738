"""What a contract says of each tensor's shape and element type.

The model's inputs and the MLA's outputs have only a size. Their types come from the plugins that read them,
and views pass an element type backwards, so one walk from the last plugin to the first finds them all:

    MLA ──▶ slice [1, 19, 19, 16] ──▶ cast from bfloat16      so the MLA writes 1×19×19×16 bfloat16
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from neatviz.base.errors import InputError
from neatviz.graph.tensor import ITEM_BYTES, TensorType, Tiling, opaque_type
from neatviz.importers.mpk.contract import Plugin, TensorEntry
from neatviz.importers.mpk.edges import PluginGraph, check_size
from neatviz.importers.mpk.strict_json import COMPILE_AGAIN
from neatviz.kernels.tessellation import tessellated_size
from neatviz.ops.boundary import tiled_type

Item = TypeVar("Item")
_KEEPS_DTYPE = ("slice", "reshape", "pass_through")


@dataclass(frozen=True)
class TypeClaim:
    """What one plugin says of one tensor. Either part may be unsaid."""

    shape: tuple[int, ...] | None = None
    dtype: str | None = None

    def __or__(self, other: "TypeClaim") -> "TypeClaim":
        return TypeClaim(other.shape if self.shape is None else self.shape, self.dtype or other.dtype)

    def typed(self, node: TensorEntry, four_bytes: str = "int32") -> TensorType:
        """The type that this claim gives the node, or an error if it has another size."""
        if self.shape is None and self.dtype is None:
            return opaque_type(node.size)
        by_width = {2: "bfloat16", 4: four_bytes, 8: "int64"}  # the defaults are what the MLA writes
        dtype = self.dtype or by_width.get(round(node.size / math.prod(self.shape or ())), "int8")
        shape = (1, max(1, node.size // ITEM_BYTES[dtype])) if self.shape is None else self.shape
        return checked_type(node, TensorType(shape, dtype))


def checked_type(node: TensorEntry, computed: TensorType) -> TensorType:
    check_size(node, computed.size_bytes, f"{computed} takes")
    return computed


def _at(items: Sequence[Item], slot: int) -> Item | None:
    return items[slot] if slot < len(items) else None


def _dtype_at(dtypes: Sequence[str], slot: int) -> str | None:
    """One type may stand for all."""
    return _at(dtypes, slot if len(dtypes) > 1 else 0)


def input_claim(plugin: Plugin, slot: int) -> TypeClaim:
    params = plugin.params
    if declared := _at(params.input_types, slot):
        return TypeClaim(declared.shape, declared.scalar)
    said = TypeClaim(_at(params.input_shapes, slot), _dtype_at(params.input_dtypes, slot))
    either = _dtype_at(params.data_type, slot)
    match plugin.kind:
        case "quantize":
            return said | TypeClaim(_at(params.output_shapes, slot), "float32")
        case "dequantize":
            whole = either if either and "int" in either else f"int{params.num_bits}"
            return said | TypeClaim(_at(params.output_shapes, slot), whole)
        case "cast":
            widens = output_claim(plugin, slot).dtype == "float32"
            return said | TypeClaim(_at(params.output_shapes, slot), "bfloat16" if widens else "float32")
        case "tessellate":
            return TypeClaim(dtype=either) | said | TypeClaim(params.frame_shape or None)
        case "detessellate" | "unpack":  # their shapes count bytes
            return TypeClaim(said.shape, "int8")
    return said | TypeClaim(dtype=either if plugin.kind in _KEEPS_DTYPE else None)


def output_claim(plugin: Plugin, slot: int) -> TypeClaim:
    params = plugin.params
    if declared := _at(params.output_types, slot):
        return TypeClaim(declared.shape, declared.scalar)
    said = TypeClaim(_at(params.output_shapes, slot), _dtype_at(params.output_dtypes, slot))
    either = _dtype_at(params.data_type, slot)
    match plugin.kind:
        case "quantize":
            return said | TypeClaim(dtype=either if either and "int" in either else f"int{params.num_bits}")
        case "dequantize":
            return said | TypeClaim(dtype="float32")
        case "cast":
            widens = plugin.output_nodes[0].size > plugin.input_nodes[0].size
            return said | TypeClaim(dtype=either or ("float32" if widens else "bfloat16"))
        case "tessellate" | "pack":  # their shapes count bytes
            return TypeClaim(said.shape, "int8")
        case "detessellate":
            return TypeClaim(params.frame_shape or None, either) | said
    return said | TypeClaim(dtype=either)


def readers_claims(wiring: PluginGraph) -> list[TypeClaim]:
    """For each tensor, what its readers take it to be."""
    claims = [TypeClaim()] * len(wiring.nodes)
    for wired in reversed(wiring.plugins):
        plugin = wired.plugin
        for slot, tensor in enumerate(wired.inputs):
            claim = input_claim(plugin, slot)
            if plugin.kind in _KEEPS_DTYPE and slot < len(wired.outputs):
                after = output_claim(plugin, slot) | claims[wired.outputs[slot]]
                claim |= after if plugin.kind == "pass_through" else TypeClaim(dtype=after.dtype)
            claims[tensor] = claim | claims[tensor] | logical_claim(plugin.input_nodes[slot])
    return claims


def logical_claim(node: TensorEntry) -> TypeClaim:
    """A node's logical type leaves out padding and tiling, so it counts only where there is none."""
    if node.logical_shape is None or node.logical_dtype is None:
        return TypeClaim()
    fits = TensorType(node.logical_shape, node.logical_dtype).size_bytes == node.size
    return TypeClaim(node.logical_shape, node.logical_dtype) if fits else TypeClaim()


def _spelt_tiling(plugin: Plugin, frame: TensorType) -> Tiling:
    """`slice_shape` covers the last axes: it may leave out the height, or lead with a depth."""
    params = plugin.params
    if not params.slice_shape:
        raise InputError(f"The plugin {plugin.name!r} lacks its tile size, 'slice_shape'.", COMPILE_AGAIN)
    *depths, height, width, channels = (1, 1, *params.slice_shape)
    tiling = Tiling(frame.shape, (height, width, channels), params.align_c16, params.cblock)
    if math.prod(depths) > 1 and math.prod(frame.shape[:-3]) > 1 and _pads_tiles(tiling, frame.dtype):
        problem = (
            f"The plugin {plugin.name!r} has tiles deeper than 1 whose layers are not a multiple of 16 bytes."
        )
        raise InputError(problem, "Their layout is not known; compile the model with tiling on the MLA.")
    return tiling


def tiling_of(plugin: Plugin, frame: TensorType, size_bytes: int) -> Tiling:
    """The tiling that takes the declared bytes, or else the one that the contract spells out.

    Two axes may be a height and a width, with one channel. And Neat pads the channels of a whole pixel,
    however finely `slice_shape` cuts them.
    """
    shapes = [frame.shape, (*frame.shape, 1)] if len(frame.shape) == 2 else [frame.shape]
    tilings = [_spelt_tiling(plugin, replace(frame, shape=shape)) for shape in shapes]
    if plugin.params.align_c16 or plugin.params.cblock:
        tilings += [replace(each, tile=(*each.tile[:2], each.shape[-1])) for each in tilings if each.shape]
    return next((each for each in tilings if tiled_type(frame, each).size_bytes == size_bytes), tilings[0])


def _pads_tiles(tiling: Tiling, dtype: str) -> bool:
    """Elements of 16 bytes never need padding, so they show what the size would be without it."""
    own, unpadded = (
        tessellated_size(tiling.shape, width, tiling.tile, tiling.align_c16, tiling.cblock)
        for width in (ITEM_BYTES[dtype], 16)
    )
    return own * 16 != unpadded * ITEM_BYTES[dtype]
