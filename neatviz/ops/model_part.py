"""One step of a planned model: a piece of the network on the accelerator, or on a CPU or GPU in float32."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from pydantic import ConfigDict, Field, SkipValidation

from neatviz.graph.tensor import TensorType, numpy_dtype
from neatviz.kernels.arrays import Array
from neatviz.kernels.numeric import range_to_quantization
from neatviz.networks.network import Network, TensorInfo
from neatviz.networks.splitting import Piece
from neatviz.ops.base import Call, NotComputableError, Op, Tensor, Types
from neatviz.ops.boundary import logical_array, quantize_noting, tile_array
from neatviz.ops.model import Range, needs_channels_first, tensor_type
from neatviz.ops.work import Work


class ModelPart(Op):
    """The network itself always runs in float32; only its boundary is narrowed, exactly as on the chip."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    keyword = "model"
    role = "model"
    demand: SkipValidation[Work]
    network: SkipValidation[Network | None] = None
    piece: SkipValidation[Piece | None] = None
    input_ranges: SkipValidation[Mapping[str, Range | None]] = Field(default_factory=dict)  # by ONNX name

    def work(self, inputs: Types, outputs: Types) -> Work:
        return self.demand

    def run(self, call: Call) -> list[Tensor]:
        if self.network is None or self.piece is None:
            raise NotComputableError("the model is only described, and has no weights")
        if not self.network.has_weights:
            raise NotComputableError(
                "the model's weights have not been downloaded (use --download, or the button in the page)"
            )
        from neatviz.networks.running import run_piece

        fed = [
            _fed(self._with_scale(tensor, wanted, call.notes), wanted)
            for tensor, wanted in zip(call.inputs, self.piece.inputs, strict=True)
        ]
        results = run_piece(self.network, self.piece, fed)
        return [
            _as_written(result, info, raw, call.notes)
            for result, info, raw in zip(results, self.piece.outputs, call.outputs, strict=True)
        ]

    def _with_scale(self, tensor: Tensor, wanted: TensorInfo, notes: list[str]) -> Tensor:
        """Int8 that was quantised outside the graph is read by the model's own range."""
        if tensor.type.dtype != "int8" or "float" not in wanted.dtype or tensor.type.quantization:
            return tensor
        if span := self.input_ranges.get(wanted.name):
            return Tensor(tensor.array, replace(tensor.type, quantization=range_to_quantization(*span)))
        notes.append(
            "Its int8 input has no scale and there is no 'input_range', so the integers were used as they are."
        )
        return tensor


def _fed(tensor: Tensor, wanted: TensorInfo) -> Array:
    array = tensor.array if tensor.type.dtype == wanted.dtype == "int8" else logical_array(tensor)
    if needs_channels_first(tensor.type, wanted):  # the processor takes it so, or it came quantised
        array = np.moveaxis(array, -1, -3)
    return array.astype(numpy_dtype(wanted.dtype), copy=False).reshape(wanted.shape)


def _as_written(result: Array, info: TensorInfo, raw: TensorType, notes: list[str]) -> Tensor:
    """A result as the processor leaves it in memory: in its own layout, narrowed, and tiled or padded."""
    if tensor_type(info).channels_first and not raw.channels_first:
        result = np.moveaxis(result, 1, -1)
    if raw.dtype == "int8" and info.dtype != "int8":
        result, quantization = quantize_noting(result, raw.quantization, notes, "its outputs")
        raw = replace(raw, quantization=quantization)
    result = result.astype(numpy_dtype(raw.dtype), copy=False)
    shape = raw.untiled().shape
    if result.size != np.prod(shape):  # padded channels, or fewer results than the planned bound
        result = np.pad(result, [(0, full - size) for full, size in zip(shape, result.shape, strict=True)])
    result = result.reshape(shape)
    return Tensor(tile_array(result, raw.tiling) if raw.tiling else result, raw)
