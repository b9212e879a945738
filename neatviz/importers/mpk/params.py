"""One plugin's stage: its op and parameters, given the types of the tensors around it."""

import math
from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

from neatviz.base.errors import InputError
from neatviz.graph.tensor import TensorType, Tiling
from neatviz.importers.mpk.contract import Plugin
from neatviz.importers.mpk.edges import check_size
from neatviz.importers.mpk.strict_json import COMPILE_AGAIN
from neatviz.importers.mpk.types import TypeClaim, checked_type, logical_claim, output_claim, tiling_of
from neatviz.ops.base import Types
from neatviz.ops.boundary import tiled_type

Entry = dict[str, Any]  # a stage as the graph file has it
_TIES_TO_EVEN = ("TONEAREST", "RT_EVEN", "1")


def stage_entry(plugin: Plugin, inputs: Types, wanted: Sequence[TypeClaim]) -> Entry:
    """`wanted` is what the readers of its outputs take them to be."""
    match plugin.kind:
        case "mla" | "host" | "unknown":
            return _model(plugin, inputs, wanted)
        case "unpack":
            return _unpack(plugin, wanted)
        case "quantize" | "dequantize":
            return _quantization(plugin, inputs[0])
        case "cast":
            return {"op": "cast", "dtype": output_claim(plugin, 0).dtype}
        case "tessellate":
            tiling = tiling_of(plugin, inputs[0], plugin.output_nodes[0].size)
            return {"op": "tessellate", **_tile_params(plugin, tiling)}
        case "detessellate":
            return _detessellate(plugin, wanted[0])
        case "slice":
            return _slice(plugin)
        case "reshape":
            return {"op": "reshape", "shape": _new_shape(plugin, inputs[0])}
    return {"op": "pack"}


def raw_tensor(tensor: TensorType) -> Entry:
    return {"shape": tensor.shape} | ({} if tensor.format == "opaque" else {"dtype": tensor.dtype})


def _raw_outputs(plugin: Plugin, wanted: Sequence[TypeClaim]) -> list[TensorType]:
    """The readers know best: unpack calls bfloat16 'int8', and counts its bytes."""
    outputs = []
    for slot, node in enumerate(plugin.output_nodes):
        own = output_claim(plugin, slot)
        claims = (own, wanted[slot]) if plugin.params.output_types else (wanted[slot], own)
        claim = claims[0] | claims[1] | logical_claim(node)
        if claims[0].shape is None and own.dtype and claim.dtype != own.dtype:
            claim = TypeClaim(dtype=claim.dtype)  # the shape was counted in other elements
        outputs.append(claim.typed(node))
    return outputs


def _model(plugin: Plugin, inputs: Types, wanted: Sequence[TypeClaim]) -> Entry:
    kernel = plugin.params.kernel or plugin.name
    return {
        "op": "model",
        "boundary": "explicit",
        "fallback": None if plugin.kind == "mla" else True,
        "input_bytes": [given.size_bytes for given in inputs],
        "raw_outputs": [raw_tensor(output) for output in _raw_outputs(plugin, wanted)],
        "note": f"The kernel {kernel} is unknown, so it is only timed." if plugin.kind == "unknown" else None,
    }


def _unpack(plugin: Plugin, wanted: Sequence[TypeClaim]) -> Entry:
    parts = _raw_outputs(plugin, wanted)
    check_size(plugin.input_nodes[0], sum(part.size_bytes for part in parts), "its parts add up to")
    return {"op": "unpack", "parts": [raw_tensor(part) for part in parts]}


def _quantization(plugin: Plugin, given: TensorType) -> Entry:
    """What the op cannot compute keeps its size and its time, and a note says what differs."""
    params, made = plugin.params, output_claim(plugin, 0).dtype
    if plugin.kind == "quantize":
        supported = (given.dtype, made) == ("float32", "int8")
    else:
        supported = given.dtype in ("int8", "int16", "int32") and made == "float32"
    if not supported:
        return {"op": "cast", "dtype": made, "note": f"Stands in for a {plugin.kind}; no scale is applied."}
    entry: Entry = {"op": plugin.kind}
    if len(pairs := params.quantizations) == 1:
        entry["scale"], entry["zero_point"] = pairs.pop()
    elif pairs:
        entry["note"] = "The contract has a scale for each channel; those are left out."
    if plugin.kind == "quantize" and params.rounding.strip().upper() not in _TIES_TO_EVEN:
        entry.setdefault("note", f"The contract rounds by {params.rounding}; a run rounds to nearest.")
    return entry


def _tile_params(plugin: Plugin, tiling: Tiling) -> Entry:
    entry = {"tile": tiling.tile, "align_c16": tiling.align_c16 or None, "cblock": tiling.cblock or None}
    if tiling.tile[-1] == plugin.params.slice_shape[-1]:
        return entry
    return entry | {
        "note": "Its size shows that tiles hold whole pixels, though 'slice_shape' cuts the channels."
    }


def untiled_frame(plugin: Plugin, wanted: TypeClaim) -> TensorType:
    """What a detessellation writes."""
    node = plugin.output_nodes[0]
    claim = output_claim(plugin, 0) | wanted | logical_claim(node)
    if claim.shape is None:
        raise InputError(f"The plugin {plugin.name!r} lacks its 'frame_shape'.", COMPILE_AGAIN)
    return claim.typed(node)


def _detessellate(plugin: Plugin, wanted: TypeClaim) -> Entry:
    frame = untiled_frame(plugin, wanted)
    tiling = tiling_of(plugin, frame, plugin.input_nodes[0].size)
    checked_type(plugin.input_nodes[0], tiled_type(frame, tiling))
    return {"op": "detessellate", "shape": tiling.shape, "dtype": frame.dtype, **_tile_params(plugin, tiling)}


def _slice(plugin: Plugin) -> Entry:
    begin = plugin.params.begin
    return {
        "op": "slice",
        "begin": begin if any(begin) else None,
        "end": plugin.params.end or output_claim(plugin, 0).shape,
    }


def _new_shape(plugin: Plugin, given: TensorType) -> tuple[int, ...]:
    shape = plugin.params.newshape
    if not shape or min(shape) < 1:  # 0 and -1 leave sizes open, and batch_flatten has no parameters
        shape = output_claim(plugin, 0).shape or shape or (*given.shape[:1], -1)
    shape = tuple(size or kept for size, kept in zip(shape, chain(given.shape, repeat(1)), strict=False))
    rest = given.elements // math.prod(size for size in shape if size != -1)
    shape = tuple(rest if size == -1 else size for size in shape)
    checked_type(plugin.output_nodes[0], TensorType(shape, given.dtype))
    return shape
