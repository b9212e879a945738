"""One step of a planned model: a piece of the network on the accelerator, or on a CPU or GPU in float32."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import ConfigDict, Field, SkipValidation

from neatviz.graph.tensor import TensorType, numpy_dtype
from neatviz.kernels.arrays import Array
from neatviz.kernels.numeric import range_to_quantization
from neatviz.networks.network import Network, TensorInfo
from neatviz.networks.splitting import Piece
from neatviz.networks.zoo import DOWNLOADABLE
from neatviz.ops.base import Call, NotComputableError, Op, Role, Tensor, Types
from neatviz.ops.boundary import logical_array, quantize_noting, tile_array
from neatviz.ops.model import Model, Range
from neatviz.ops.model_inputs import needs_channels_first, tensor_type
from neatviz.ops.work import Work

_FEWEST_STEPS = 2  # of int8, with which a channel still says something
_LEAST_SIGNAL = 0.05  # a channel that stays below this is taken to be idle


class ModelPart(Op):
    """The network itself always runs in float32; only its boundary is narrowed, exactly as on the chip."""

    model_config = ConfigDict(arbitrary_types_allowed=True)
    keyword = "model"
    role: ClassVar[Role] = "model"
    demand: SkipValidation[Work]
    whole: SkipValidation[Model]
    network: SkipValidation[Network | None] = None
    piece: SkipValidation[Piece | None] = None
    input_ranges: SkipValidation[Mapping[str, Range | None]] = Field(default_factory=dict)  # by ONNX name
    handed_on: frozenset[str] = frozenset()  # inputs that are still as an earlier piece wrote them

    def work(self, inputs: Types, outputs: Types) -> Work:
        return self.demand

    def run(self, call: Call) -> list[Tensor]:
        if self.network is None or self.piece is None:
            raise NotComputableError("the model is only described, and has no weights")
        if not self.network.has_weights and (self.network.external or self.whole.onnx not in DOWNLOADABLE):
            raise NotComputableError(
                f"'{self.whole.onnx}' is only an outline of the model, without its weights "
                "(upload the real file in the page, or put it beside the figure)"
            )
        if not self.network.has_weights:
            raise NotComputableError(
                "the model's weights have not been downloaded (use --download, or the button in the page)"
            )
        from neatviz.networks.running import run_piece

        if "network" not in call.state:
            call.state["network"] = self.whole.with_weights(self.network)
        fed = [
            _read_back(tensor, wanted)
            if wanted.name in self.handed_on
            else _fed(self._with_scale(tensor, wanted, call.notes), wanted)
            for tensor, wanted in zip(call.inputs, self.piece.inputs, strict=True)
        ]
        results = run_piece(call.state["network"], self.piece, fed)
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


class ModelTail(ModelPart):
    """The decoding tail that was cut off a detector. Its own nodes compute it, and it is timed as box decoding."""

    keyword = "box_decode"  # so it fuses as that does, and with that
    role = "transform"
    max_inputs = None


def _read_back(tensor: Tensor, info: TensorInfo) -> Array:
    """Undoes `_as_written`."""
    array = logical_array(tensor) if info.is_float else tensor.array
    if tensor_type(info).channels_first and not tensor.type.channels_first:
        array = np.moveaxis(array, -1, 1)
    return np.asarray(array[tuple(map(slice, info.shape))], numpy_dtype(info.dtype))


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
        real = result.astype(np.float32, copy=False)
        result, quantization = quantize_noting(real, raw.quantization, notes, "its outputs")
        notes += _wiped_out(real, quantization[0], info.name, raw.channels_first)
        raw = replace(raw, quantization=quantization)
    result = result.astype(numpy_dtype(raw.dtype), copy=False)
    shape = raw.untiled().shape
    if result.size != np.prod(shape):  # padded channels, or fewer results than the planned bound
        result = np.pad(result, [(0, full - size) for full, size in zip(shape, result.shape, strict=True)])
    result = result.reshape(shape)
    return Tensor(tile_array(result, raw.tiling) if raw.tiling else result, raw)


def _wiped_out(values: Array, steps_per_unit: float, name: str, channels_first: bool) -> list[str]:
    """A note if some channels hold such large values that one int8 scale leaves nothing of the others."""
    if values.ndim < 2 or not values.size or 0 <= values.min() <= values.max() <= 1:
        return []  # faint scores do not matter
    is_table = values.ndim < 4 and values.shape[-2] < values.shape[-1]  # with a column for each candidate
    axis = 1 if channels_first else values.ndim - 1 - is_table
    peaks = np.abs(np.moveaxis(values, axis, 0)).reshape(values.shape[axis], -1).max(axis=1)
    lost = peaks[(peaks > 0) & (peaks * steps_per_unit < _FEWEST_STEPS)]
    if not lost.size or lost.max() < _LEAST_SIGNAL or peaks.size == values.size:
        return []
    return [
        f"One int8 scale wipes out {lost.size} of the {peaks.size} channels of '{name}': they reach only "
        f"{lost.max():.2g}, and a step is {1 / steps_per_unit:.2g}. Cut the network before they are joined "
        "with larger values ('cut'), or set 'dtype: bf16'."
    ]
