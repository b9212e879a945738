"""Conversions at an accelerator's boundary: between float32 and the int8 or bfloat16 tiles that it reads."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from neatviz.base.errors import InputError
from neatviz.base.validation import Count, Shape
from neatviz.graph.tensor import ITEM_BYTES, YUV_FORMATS, DType, TensorType, Tiling, numpy_dtype
from neatviz.kernels import numeric, tessellation
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, Op, Ports, Tensor, Types, require
from neatviz.ops.work import Work

Scale = Annotated[float, Field(ge=1e-30, le=1e30)]
ZeroPoint = Annotated[int, Field(ge=-(2**15), le=2**15)]
Tile = tuple[Count, Count, Count]


def tiled_type(given: TensorType, tiling: Tiling) -> TensorType:
    item_bytes = ITEM_BYTES[given.dtype]
    size_bytes = tessellation.tessellated_size(
        _cut_shape(tiling), item_bytes, tiling.tile, tiling.align_c16, tiling.cblock
    )
    return replace(given, shape=(size_bytes // item_bytes,), tiling=tiling)


def _cut_shape(tiling: Tiling) -> tuple[int, ...]:
    shape = tiling.shape
    return (shape[0], *shape[2:], shape[1]) if tiling.channels_first else shape


def tile_groups_of(given: TensorType) -> list[tessellation.TileGroup]:
    tiling = given.tiling
    assert tiling
    return tessellation.tile_groups(
        _cut_shape(tiling), ITEM_BYTES[given.dtype], tiling.tile, tiling.align_c16, tiling.cblock
    )


def tile_array(array: Array, tiling: Tiling) -> Array:
    array = np.moveaxis(array, 1, -1) if tiling.channels_first else array
    return tessellation.tessellate(array, tiling.tile, tiling.align_c16, tiling.cblock).view(array.dtype)


def untile_array(data: Array, tiling: Tiling, dtype: str) -> Array:
    array = tessellation.detessellate(
        as_bytes(data), _cut_shape(tiling), numpy_dtype(dtype), tiling.tile, tiling.align_c16, tiling.cblock
    )
    return np.moveaxis(array, -1, 1) if tiling.channels_first else array


def as_bytes(array: Array) -> Array:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def logical_array(tensor: Tensor) -> Array:
    """The values that a tensor stands for, with any tiling, quantisation and narrow float undone."""
    array, given = tensor.array, tensor.type
    if given.tiling:
        array = untile_array(array, given.tiling, given.dtype)
    if given.quantization:
        return numeric.dequantize(array, *given.quantization)
    return array.astype(np.float32) if given.dtype in ("bfloat16", "float16") else array


def quantize_noting(
    array: Array, quantization: tuple[float, int] | None, notes: list[str], what: str
) -> tuple[Array, tuple[float, int]]:
    """Quantise, by the array's own range where there is no other, and say so or say what clipped."""
    low, high = (float(np.nan_to_num(end, posinf=1e30, neginf=-1e30)) for end in (array.min(), array.max()))
    if quantization is None:
        notes.append(f"No range is given for {what}, so this frame's was used.")
        quantization = numeric.range_to_quantization(low, high)
    elif clips(low, high, *quantization):
        scale, zero_point = quantization
        least, most = (-128.5 - zero_point) / scale, (127.5 - zero_point) / scale
        share = np.count_nonzero((array < least) | (array > most)) / array.size
        notes.append(
            f"{share:.2%} of {what} clipped: the values span {low:.4g} to {high:.4g}, "
            f"and the range is {least:.4g} to {most:.4g}."
        )
    return numeric.quantize(array, *quantization), quantization


def clips(low: float, high: float, scale: float, zero_point: int) -> bool:
    # A range's own ends may round one step outside, which is not worth a warning.
    return low * scale + zero_point < -129 or high * scale + zero_point > 128


def _untiled(given: TensorType) -> TensorType:
    require(not given.tiling, "a tensor that is not tiled", given, "Put a detessellate stage before it.")
    return given


class BoundaryOp(Op):
    group = "MLA boundary"


class ScalingOp(BoundaryOp):
    conversion = "convert"
    scale: Scale | None = None
    zero_point: ZeroPoint = 0

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        if self.zero_point and self.scale is None:
            raise InputError("'zero_point' means nothing without 'scale'.", "Give both.", key="zero_point")
        return self

    @property
    def quantization(self) -> tuple[float, int] | None:
        return None if self.scale is None else (self.scale, self.zero_point)


class Quantize(ScalingOp):
    """Float32 to int8: round(x * scale) + zero_point, ties to even, clipped.

    As in Neat, the scale is steps for each unit: the reciprocal of ONNX's.
    """

    keyword = "quantize"
    plain_name = "Quantise"
    kind = "quantize"
    scale: Scale | None = Field(None, description="Without one, a run takes both values from the frame.")

    def infer(self, inputs: Types) -> Ports:
        given = _untiled(inputs[0])
        require(given.dtype == "float32", "float32", given, "Put a normalize or cast stage before it.")
        return {"out": replace(given, dtype="int8", quantization=self.quantization)}

    def run(self, call: Call) -> list[Tensor]:
        array, quantization = quantize_noting(call.array, self.quantization, call.notes, "its input")
        return [Tensor(array, replace(call.outputs[0], quantization=quantization))]


class Dequantize(ScalingOp):
    """Int8 back to float32: (q - zero_point) / scale."""

    keyword = "dequantize"
    plain_name = "Dequantise"
    kind = "dequantize"
    scale: Scale | None = Field(None, description="Without one, the values that its input was made with.")

    def infer(self, inputs: Types) -> Ports:
        given = _untiled(inputs[0])
        whole = given.dtype in ("int8", "int16", "int32")
        require(whole, "int8", given, "Put a quantize stage before it, or remove it.")
        return {"out": replace(given, dtype="float32", quantization=None)}

    def run(self, call: Call) -> list[Array]:
        quantization = self.quantization or call.type.quantization
        if quantization is None:
            raise InputError("Its input carries no scale.", "Give it 'scale' and 'zero_point'.")
        return [numeric.dequantize(call.array, *quantization)]


class Cast(BoundaryOp):
    """Changes the element type, such as float32 to bfloat16 (ties to even) and back."""

    keyword = "cast"
    kind = "quantize"
    conversion = "convert"
    dtype: DType = Field("bfloat16", title="Element type")

    @classmethod
    def starting_params(cls, inputs: Types) -> dict[str, Any]:
        return {"dtype": "float32" if inputs and inputs[0].dtype != "float32" else "bfloat16"}

    def infer(self, inputs: Types) -> Ports:
        given = _untiled(inputs[0])
        require(given.format not in YUV_FORMATS, "rgb, bgr or gray", given, "Convert its colour first.")
        return {"out": replace(given, dtype=self.dtype, quantization=None)}

    def work(self, inputs: Types, outputs: Types) -> Work:
        widens = outputs[0].size_bytes > inputs[0].size_bytes
        return Work("dequantize" if widens else "quantize", outputs[0].elements)

    def run(self, call: Call) -> list[Array]:
        array, dtype = call.array, numpy_dtype(self.dtype)
        if dtype.kind in "iu" and "float" in call.type.dtype:
            array = np.nan_to_num(array.astype(np.float64)).round()
            ends = np.iinfo(dtype)  # as a float, the highest of 64 bits would round up, and so wrap
            array = array.clip(ends.min, np.nextafter(float(ends.max + 1), 0))
        return [array.astype(dtype)]


class TileOp(BoundaryOp):
    conversion = "pack"
    align_c16: bool = Field(
        False, title="Pad channels to 16", description="Pads each tile's channels to a multiple of 16."
    )
    cblock: bool = Field(
        False, title="Blocks of 16 channels", description="Stores each tile in blocks of 16 channels."
    )

    def work(self, inputs: Types, outputs: Types) -> Work:
        return Work(self.kind, outputs[0].size_bytes)


class Tessellate(TileOp):
    """Cuts a tensor into the tiles that the MLA reads, stored one after another."""

    keyword = "tessellate"
    kind = "tessellate"
    tile: Tile | None = Field(
        None, title="Tile size", description="[height, width, channels]; 32 by 32 pixels unless given."
    )
    channels_first: bool = Field(
        False,
        description="Takes [N, C, H, W], and cuts its rows and columns. Else the last three axes are cut.",
    )

    def infer(self, inputs: Types) -> Ports:
        given = _untiled(inputs[0])
        require(ITEM_BYTES[given.dtype] <= 4, "elements of 4 bytes at most", given, "Cast it first.")
        require(bool(given.shape), "at least one axis", given, "Reshape it first.")
        require(
            len(given.shape) == 4 or not self.channels_first, "four axes", given, "Remove 'channels_first'."
        )
        tile = self.tile or (32, 32, given.shape[1 if self.channels_first else -1])
        tiling = Tiling(given.shape, tile, self.align_c16, self.cblock, self.channels_first)
        return {"out": tiled_type(given, tiling)}

    def run(self, call: Call) -> list[Tensor]:
        tiled = replace(call.outputs[0], quantization=call.type.quantization)
        assert tiled.tiling
        return [Tensor(tile_array(call.array, tiled.tiling), tiled)]


class Detessellate(TileOp):
    """Puts tiles back into an ordinary tensor.

    A tensor tiled in this graph needs no parameters. Raw bytes need the shape, dtype and tile.
    """

    keyword = "detessellate"
    kind = "detessellate"
    tile: Tile | None = Field(None, title="Tile size", description="[height, width, channels].")
    shape: Annotated[Shape, Field(min_length=1)] | None = Field(None, description="The shape to restore.")
    dtype: DType | None = Field(
        None, title="Element type", description="The elements' type; that of its input unless given."
    )

    def _tiling(self, given: TensorType) -> Tiling:
        known = given.tiling
        if known and self.shape in (None, known.shape) and self.tile in (None, known.tile):
            flags = {key: getattr(self, key) for key in self.model_fields_set & {"align_c16", "cblock"}}
            return replace(known, **flags)
        shape, tile = self.shape or (known and known.shape), self.tile or (known and known.tile)
        if not shape or not tile:
            problem = f"It needs a tiled tensor, but is given {given}."
            raise InputError(problem, "Put a tessellate stage before it, or give 'shape' and 'tile'.")
        return Tiling(shape, tile, self.align_c16, self.cblock)

    def infer(self, inputs: Types) -> Ports:
        given, tiling = inputs[0], self._tiling(inputs[0])
        format = given.format if given.tiling and given.tiling.shape == tiling.shape else None
        plain = replace(
            given, shape=tiling.shape, dtype=self.dtype or given.dtype, tiling=None, format=format
        )
        require(ITEM_BYTES[plain.dtype] <= 4, "elements of 4 bytes at most", plain, "Check 'dtype'.")
        size_bytes = tiled_type(plain, tiling).size_bytes
        needed, fix = f"{size_bytes:,} bytes of tiles for {plain}", "Check 'shape', 'tile' and 'dtype'."
        require(given.size_bytes == size_bytes, needed, f"{given.size_bytes:,}", fix)
        return {"out": plain}

    def run(self, call: Call) -> list[Tensor]:
        plain = replace(call.outputs[0], quantization=call.type.quantization)
        return [Tensor(untile_array(call.array, self._tiling(call.type), plain.dtype), plain)]
