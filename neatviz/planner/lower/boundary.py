"""The conversions between float32 tensors and those of an accelerator's contract.

                     before the accelerator      after it, for each output
    8 or 16 bits     quantize, or cast           dequantize, or cast
    tiles            tessellate                  detessellate
    channels_last    layout                      layout
    padding                                      a slice
    takes_uint8      none, and it normalises
    keeps_float32    none                        none

Nothing is inserted that the graph already has.
"""

from dataclasses import replace
from typing import Literal

from neatviz.graph.tensor import ITEM_BYTES, TensorType, Tiling
from neatviz.kernels.numeric import range_to_quantization
from neatviz.networks.network import TensorInfo
from neatviz.ops.base import Op
from neatviz.ops.boundary import Cast, Dequantize, Detessellate, Quantize, Tessellate, tiled_type
from neatviz.ops.model import Model, Range
from neatviz.ops.model_inputs import needs_channels_first, tensor_type
from neatviz.ops.pictures import Layout
from neatviz.ops.views import Slice
from neatviz.ops.work import Work
from neatviz.planner.lower.program import ProgramBuilder, pinned_processor
from neatviz.platforms.contracts import Contract

Side = Literal["pre", "post"]
_SIDES: tuple[Side, Side] = ("pre", "post")


class Boundary:
    """Of one model stage. `prefix` tells its pieces apart in ids, and `suffix` a piece's tensors."""

    def __init__(self, builder: ProgramBuilder, model: Model, contract: Contract | None) -> None:
        self.builder, self.model, self.contract = builder, model, contract or Contract()
        keys = {side: model.pin_key(side) for side in _SIDES}
        self.pins = {
            side: pinned_processor(builder.platform, getattr(model, key), key) for side, key in keys.items()
        }

    @property
    def reads_channels_last(self) -> bool:
        return self.contract.input_layout == "channels_last"

    def absorb_scaling(self, tensor: int, reader: Work) -> bool:
        """Hand the accelerator the op that made this tensor from uint8 pixels, if it can take that on."""
        builder, position = self.builder, self.builder.producers[tensor]
        maker, stage = builder.operations[position], builder.graph.stages[builder.owner]
        if not (self.contract.takes_uint8 and reader.is_accelerated and maker.op.scales_pixels):
            return False
        pixels = maker.input_types[0]
        is_plain = pixels.is_picture and pixels.dtype == "uint8" and not pixels.channels_first
        is_free = (
            builder.graph.fuse
            and not (maker.pin or maker.stage.launch or self.pins["pre"])
            and maker.time_ms is None
        )
        in_step = (maker.stage.every, maker.stage.repeat) == (stage.every, stage.repeat)
        if not (is_plain and is_free and in_step and builder.stage_reads[tensor] == 1):
            return False
        purpose = "The accelerator takes the uint8 picture, and normalises it itself."
        builder.operations[position] = replace(
            maker, work=Work(reader.kind), is_absorbed=True, purpose=purpose
        )
        return True

    def as_network_has_it(self, tensor: int, wanted: TensorInfo, suffix: str) -> int:
        given = self.builder.types[tensor]
        is_logical = given.dtype in (wanted.dtype, tensor_type(wanted).dtype)
        if is_logical and not given.tiling and needs_channels_first(given, wanted):
            return self._insert(Layout(), tensor, "", "pre", suffix, "the network takes channels first")
        return tensor

    def before(
        self, tensor: int, span: Range | None, wanted: TensorInfo | None, prefix: str, suffix: str
    ) -> int:
        given = self.builder.types[tensor]
        if given.format == "opaque" or given.tiling or self.contract.keeps_float32:
            return tensor
        if self.reads_channels_last and _has_channels_first(given, wanted):
            turn = Layout(to="nhwc")
            tensor = self._insert(turn, tensor, prefix, "pre", suffix, "it reads channels last", "_last")
        if "float" in given.dtype and given.dtype != self.model.narrow_dtype:
            if given.dtype != "float32" and self.model.dtype == "int8":
                why = "only float32 is quantised"
                tensor = self._insert(Cast(dtype="float32"), tensor, prefix, "pre", suffix, why)
            scale, zero_point = range_to_quantization(*span) if span else (None, 0)
            narrow = (
                Quantize.model_construct(scale=scale, zero_point=zero_point)
                if self.model.dtype == "int8"
                else Cast.read({"dtype": self.model.narrow_dtype})
            )
            tensor = self._insert(
                narrow, tensor, prefix, "pre", suffix, f"the model computes in {self.model.dtype}"
            )
        if (
            self.contract.input_layout == "tiles"
            and given.shape
            and ITEM_BYTES[self.builder.types[tensor].dtype] <= 4
        ):
            tiles = self.contract.input_tiles
            is_turned = len(given.shape) == 4 and _has_channels_first(given, wanted)
            tile = (tiles.height, tiles.width, given.shape[1 if is_turned else -1])
            cut = Tessellate(
                tile=tile, align_c16=tiles.align_c16, cblock=tiles.cblock, channels_first=is_turned
            )
            tensor = self._insert(cut, tensor, prefix, "pre", suffix, "it reads tiles (no mla_tess)")
        return tensor

    def raw_type(self, logical: TensorType, span: Range | None) -> TensorType:
        """An output as the accelerator writes it. Indices and other whole numbers are left as they are."""
        if "float" not in logical.dtype or self.contract.keeps_float32:
            return logical
        quantization = range_to_quantization(*span) if span and self.model.dtype == "int8" else None
        raw = replace(self._in_own_order(logical), dtype=self.model.narrow_dtype, quantization=quantization)
        if not raw.shape:
            return raw
        axis = 1 if raw.channels_first else len(raw.shape) - 1
        if self.contract.output_layout == "tiles":
            tiles = self.contract.output_tiles
            tile = (tiles.height, tiles.width, raw.shape[axis])
            return tiled_type(raw, Tiling(raw.shape, tile, tiles.align_c16, tiles.cblock, raw.channels_first))
        unit = max(1, self.contract.padding_bytes // ITEM_BYTES[raw.dtype])
        return replace(
            raw, shape=(*raw.shape[:axis], -(-raw.shape[axis] // unit) * unit, *raw.shape[axis + 1 :])
        )

    def after(self, tensor: int, logical: TensorType, prefix: str, suffix: str) -> int:
        if self.contract.keeps_float32:
            return tensor
        raw, unpadded = self.builder.types[tensor], self._in_own_order(logical)
        if raw.tiling:
            tensor = self._insert(Detessellate(), tensor, prefix, "post", suffix, "the model writes tiles")
        elif raw.shape != unpadded.shape:
            why = "the model pads its channels"
            tensor = self._insert(Slice(end=unpadded.shape), tensor, prefix, "post", suffix, why)
        if raw.dtype != logical.dtype:
            widen, tag = (Dequantize(), "") if raw.dtype == "int8" else (Cast(dtype="float32"), "_back")
            tensor = self._insert(widen, tensor, prefix, "post", suffix, "its readers take float32", tag)
        if self.builder.types[tensor].dtype != logical.dtype:
            widen = Cast.read({"dtype": logical.dtype})
            tensor = self._insert(
                widen, tensor, prefix, "post", suffix, f"the file gives {logical.dtype}", "_wide"
            )
        if unpadded is not logical:
            tensor = self._insert(
                Layout(), tensor, prefix, "post", suffix, "it writes channels last", "_back"
            )
        return tensor

    def _in_own_order(self, logical: TensorType) -> TensorType:
        is_one_picture = logical.channels_first and logical.shape[0] == 1 and logical.dtype == "float32"
        if self.contract.output_layout != "channels_last" or not is_one_picture:
            return logical
        batch, channels, *sides = logical.shape
        return replace(logical, shape=(batch, *sides, channels), channels_first=False)

    def _insert(
        self, op: Op, tensor: int, prefix: str, side: Side, suffix: str, why: str, tag: str = ""
    ) -> int:
        return self.builder.add(
            op,
            [tensor],
            f"{prefix}{op.keyword}{tag}{suffix}",
            pin=self.pins[side],
            pin_key=self.model.pin_key(side),
            purpose=f"{op.keyword}, as {why}",
            fused_id=f"{self.builder.owner}:{prefix}{side}{suffix if side == 'pre' else ''}",
        )[0]


def _has_channels_first(given: TensorType, wanted: TensorInfo | None) -> bool:
    """Of one picture or feature map, which is all that a layout op turns."""
    if len(given.shape) != 3 and given.shape[:-3] != (1,):
        return False
    as_network = wanted and tensor_type(wanted).channels_first and not needs_channels_first(given, wanted)
    return given.channels_first or bool(as_network)
