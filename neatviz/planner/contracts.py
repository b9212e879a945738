"""A model's contract: the pieces that it splits into, and the conversions at each accelerator boundary.

               before the accelerator      after it, for each output
    int8       quantize, tessellate        detessellate, dequantize
    bf16       cast, tessellate            detessellate, cast
    mla_tess   no tessellate               a slice in place of detessellate, where channels were padded

Nothing is inserted that the graph already has.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from neatviz.graph.errors import NoRouteError
from neatviz.graph.tensor import ITEM_BYTES, TensorType, Tiling
from neatviz.graph.units import format_number
from neatviz.kernels.numeric import range_to_quantization
from neatviz.networks.network import Network
from neatviz.networks.splitting import Piece, split_network, whole_network
from neatviz.ops.base import Op, Ports, Work
from neatviz.ops.boundary import Cast, Dequantize, Detessellate, Quantize, Tessellate, tiled_type
from neatviz.ops.inference import TypedStage
from neatviz.ops.model import Model, Range, needs_channels_first, tensor_type
from neatviz.ops.model_part import ModelPart
from neatviz.ops.pictures import Layout
from neatviz.ops.views import Slice, numbered_ports
from neatviz.planner.operations import ProgramBuilder
from neatviz.platforms.spec import Processor

Time = float | Mapping[str, float] | None
_OPERATIONS_PER_THREAD = 50_000  # on a GPU: an output of each of 50 layers, at 500 multiply-adds each
_PADDED_BYTES = 16  # an accelerator that tiles for itself pads each pixel's channels to this


def lower_model(
    builder: ProgramBuilder, typed: TypedStage, inputs: list[int], pin: str | None, time_ms: Time
) -> list[int]:
    """Add a model stage's operations, and give its logical outputs."""
    model = typed.op
    assert isinstance(model, Model)
    accelerators = () if model.fallback else builder.platform.able(f"{model.dtype}_network")
    name = pin or next(iter(accelerators), None)
    accelerator = builder.platform.processors[name] if name in accelerators and name else None
    pins = builder.pin(model.pre_on, "pre_on"), builder.pin(model.post_on, "post_on")
    lowering = _ModelLowering(builder, typed, model, accelerator, pin, *pins)
    if model.network is not None and model.boundary == "auto":
        return lowering.add_network(model.network, inputs, time_ms)
    return lowering.add_described(inputs, time_ms)


@dataclass(frozen=True)
class _ModelLowering:
    builder: ProgramBuilder
    typed: TypedStage
    model: Model
    accelerator: Processor | None
    pin: str | None
    pre_pin: str | None
    post_pin: str | None

    def add_described(self, inputs: list[int], time_ms: Time) -> list[int]:
        macs, parameters = self.model.described_size(self.typed.input_types)
        if macs is None and not self._is_timed(time_ms):
            fix = "Give it a 'preset', 'gmacs' and 'params_m', or a measured 'time_ms'."
            self.builder.warn(f"its operation count is unknown, so its time is far too low. {fix}")
        elif macs is not None and not self._is_timed(time_ms):
            self._check_fitted_range(macs, parameters)
        work = self._work(self.accelerator is not None, 2 * (macs or 0), parameters)
        part = ModelPart(demand=work, counted=macs is not None)
        if self.accelerator is None or self.model.boundary == "explicit":
            return self.builder.add(part, inputs, ports=self.typed.outputs, pin=self.pin, time_ms=time_ms)
        ranges = [_pick(self.model.input_range, index) for index in range(len(inputs))]
        out_ranges = [_pick(self.model.output_ranges, index) for index in range(len(self.typed.outputs))]
        return self._add_accelerated(part, "", inputs, ranges, self.typed.outputs, out_ranges, time_ms)

    def add_network(self, network: Network, inputs: list[int], time_ms: Time) -> list[int]:
        pieces = self._pieces(network)
        for warning in network.warnings:
            self.builder.warn(warning)
        if not self._is_timed(time_ms) and any(piece.accelerated for piece in pieces):
            self._check_fitted_range(network.macs, network.parameters)
        tensors = self._laid_out(network, inputs)
        logical = dict(
            zip((info.name for info in network.outputs), self.typed.outputs.values(), strict=False)
        )
        ranges = {info.name: _pick(self.model.input_range, i) for i, info in enumerate(network.inputs)}
        ranges |= {info.name: _pick(self.model.output_ranges, i) for i, info in enumerate(network.outputs)}
        for index, piece in enumerate(pieces):
            work = self._work(piece.accelerated, _operations(piece), piece.parameters)
            part = ModelPart(demand=work, network=network, piece=piece, input_ranges=ranges)
            role, time = f"part{index + 1}" if index else "", _share(time_ms, piece, pieces)
            fed = [tensors[info.name] for info in piece.inputs]
            ports = numbered_ports([logical.get(info.name) or tensor_type(info) for info in piece.outputs])
            ports = (
                self.typed.outputs if len(pieces) == 1 and len(ports) == len(self.typed.outputs) else ports
            )
            if piece.accelerated:
                in_ranges = [ranges.get(info.name) for info in piece.inputs]
                out_ranges = [ranges.get(info.name) for info in piece.outputs]
                made = self._add_accelerated(part, role, fed, in_ranges, ports, out_ranges, time)
            else:
                purpose = f"It falls back because {'; '.join(piece.forced_by)}." if piece.forced_by else ""
                made = self.builder.add(part, fed, role, ports, pin=self.pin, time_ms=time, purpose=purpose)
            tensors.update(zip((info.name for info in piece.outputs), made, strict=True))
        return [tensors[info.name] for info in network.outputs]

    def _is_timed(self, time_ms: Time) -> bool:
        """Whether the user's own time replaces the modelled one."""
        if isinstance(time_ms, Mapping) and self.accelerator:
            return any(self.builder.platform.processors[name] is self.accelerator for name in time_ms)
        return time_ms is not None

    def _pieces(self, network: Network) -> tuple[Piece, ...]:
        if self.accelerator is None or self.accelerator.operators is None:
            return (replace(whole_network(network), accelerated=self.accelerator is not None),)
        pieces = split_network(network, self.accelerator.operators, self.model.dtype)
        if self.pin and (forced_by := [cause for piece in pieces for cause in piece.forced_by]):
            problem = f"Its pin to {self.pin} cannot hold: {'; '.join(forced_by[:5])}."
            raise NoRouteError(
                problem, "Remove the pin, so that those parts fall back.", stage=self.typed.name
            )
        return pieces

    def _laid_out(self, network: Network, inputs: list[int]) -> dict[str, int]:
        tensors = {}
        for index, (tensor, wanted) in enumerate(zip(inputs, network.inputs, strict=True)):
            given = self.builder.types[tensor]
            if given.dtype == wanted.dtype and not given.tiling and needs_channels_first(given, wanted):
                suffix = str(index) if len(inputs) > 1 else ""
                tensor = self._insert(Layout(), tensor, "", "pre", suffix, "the network takes channels first")
            tensors[wanted.name] = tensor
        return tensors

    def _work(self, accelerated: bool, operations: float, parameters: float) -> Work:
        kind = f"{self.model.dtype}_network" if accelerated else "network"
        weight_bytes = parameters * ITEM_BYTES[self.model.narrow_dtype if accelerated else "float32"]
        threads = max(1, round(operations / _OPERATIONS_PER_THREAD))
        return Work(
            kind,
            operations,
            round(weight_bytes),
            threads=threads,
            operations_per_thread=_OPERATIONS_PER_THREAD,
        )

    def _check_fitted_range(self, macs: float, parameters: float) -> None:
        if self.accelerator is None or (fitted := self.accelerator.fitted) is None:
            return
        values = sum(given.untiled().elements for given in self.typed.input_types)
        sizes = [("GMACs", macs / 1e9, fitted.gmacs), ("M weights", parameters / 1e6, fitted.params_m)]
        if self.model.boundary == "auto":
            sizes.append(("input values", values, fitted.input_values))
        outside = [
            f"{format_number(size)} {unit} against {format_number(low)} to {format_number(high)}"
            for unit, size, (low, high) in sizes
            if not low * 0.99 <= size <= high * 1.01
        ]
        if outside:
            self.builder.warn(
                f"it lies outside the fitted range ({'; '.join(outside)}), so its time is less sure."
            )

    def _add_accelerated(
        self,
        part: ModelPart,
        role: str,
        inputs: list[int],
        input_ranges: list[Range | None],
        logical: Ports,
        output_ranges: list[Range | None],
        time_ms: Time,
    ) -> list[int]:
        prefix = f"{role}_" if role else ""
        fed = [
            self._before(tensor, span, prefix, str(index) if len(inputs) > 1 else "")
            for index, (tensor, span) in enumerate(zip(inputs, input_ranges, strict=True))
        ]
        raw = {
            port: self._raw_type(output, span)
            for (port, output), span in zip(logical.items(), output_ranges, strict=True)
        }
        purpose = "The network returns to the accelerator here." if role else ""
        made = self.builder.add(part, fed, role, raw, pin=self.pin, time_ms=time_ms, purpose=purpose)
        return [
            self._after(tensor, output, prefix, str(index) if len(made) > 1 else "")
            for index, (tensor, output) in enumerate(zip(made, logical.values(), strict=True))
        ]

    def _insert(self, op: Op, tensor: int, prefix: str, side: str, suffix: str, why: str) -> int:
        return self.builder.add(
            op,
            [tensor],
            f"{prefix}{op.keyword}{'_back' if side == 'post' and isinstance(op, Cast) else ''}{suffix}",
            pin=self.pre_pin if side == "pre" else self.post_pin,
            purpose=f"{op.keyword}, as {why}",
            fused_id=f"{self.typed.name}:{prefix}{side}{suffix if side == 'pre' else ''}",
        )[0]

    def _before(self, tensor: int, span: Range | None, prefix: str, suffix: str) -> int:
        given = self.builder.types[tensor]
        if given.format == "opaque" or given.tiling:
            return tensor
        if given.dtype == "float32":
            scale, zero_point = range_to_quantization(*span) if span else (None, 0)
            op = Quantize.model_construct(scale=scale, zero_point=zero_point)
            why = f"the model computes in {self.model.dtype}"
            tensor = self._insert(
                op if self.model.dtype == "int8" else Cast(), tensor, prefix, "pre", suffix, why
            )
        if not self.model.mla_tess and given.shape and ITEM_BYTES[given.dtype] <= 4:
            why = "it reads tiles (no mla_tess)"
            tensor = self._insert(Tessellate(), tensor, prefix, "pre", suffix, why)
        return tensor

    def _raw_type(self, logical: TensorType, span: Range | None) -> TensorType:
        """An output as the accelerator writes it. Indices and other whole numbers are left as they are."""
        if logical.dtype != "float32":
            return logical
        quantization = range_to_quantization(*span) if span and self.model.dtype == "int8" else None
        raw = replace(logical, dtype=self.model.narrow_dtype, quantization=quantization)
        if not raw.shape:
            return raw
        axis = 1 if raw.channels_first else len(raw.shape) - 1
        if not self.model.mla_tess:
            return tiled_type(
                raw, Tiling(raw.shape, (16, 16, raw.shape[axis]), True, True, raw.channels_first)
            )
        unit = _PADDED_BYTES // ITEM_BYTES[raw.dtype]
        return replace(
            raw, shape=(*raw.shape[:axis], -(-raw.shape[axis] // unit) * unit, *raw.shape[axis + 1 :])
        )

    def _after(self, tensor: int, logical: TensorType, prefix: str, suffix: str) -> int:
        raw = self.builder.types[tensor]
        if raw.tiling:
            tensor = self._insert(Detessellate(), tensor, prefix, "post", suffix, "the model writes tiles")
        elif raw.shape != logical.shape:
            why = "the model pads its channels"
            tensor = self._insert(Slice(end=logical.shape), tensor, prefix, "post", suffix, why)
        if raw.dtype != logical.dtype:
            widen = Dequantize() if raw.dtype == "int8" else Cast(dtype="float32")
            tensor = self._insert(widen, tensor, prefix, "post", suffix, "its readers take float32")
        return tensor


def _pick(ranges: tuple[Range, ...], index: int) -> Range | None:
    return ranges[min(index, len(ranges) - 1)] if ranges else None


def _operations(piece: Piece) -> int:
    # An accelerator's fitted rate already covers the work between its multiply-adds.
    return 2 * piece.macs + (0 if piece.accelerated else piece.other_operations)


def _share(time_ms: Time, piece: Piece, pieces: tuple[Piece, ...]) -> Time:
    """A piece's part of the user's time: of the whole for a number, and of its own side for a mapping."""
    if time_ms is None:
        return None
    peers = [p for p in pieces if not isinstance(time_ms, Mapping) or p.accelerated == piece.accelerated]
    share = (_operations(piece) + 1) / sum(_operations(peer) + 1 for peer in peers)
    if isinstance(time_ms, Mapping):
        return {name: time * share for name, time in time_ms.items()}
    return time_ms * share
