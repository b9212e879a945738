"""A model stage as operations: a part for each piece of its network, on the accelerator or falling back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from neatviz.base.units import format_number
from neatviz.networks.network import Network
from neatviz.ops.base import Ports
from neatviz.ops.model import Model, Range, tensor_type
from neatviz.ops.model_part import ModelPart
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.views import numbered_ports
from neatviz.ops.work import Work
from neatviz.planner.lower.boundary import Boundary
from neatviz.planner.lower.program import ProgramBuilder
from neatviz.planner.lower.targets import Target
from neatviz.route.operation import GivenTime


@dataclass(frozen=True)
class ModelLowering:
    builder: ProgramBuilder
    typed: TypedStage
    model: Model
    target: Target
    pin: str | None
    time_ms: GivenTime

    def add(self, inputs: Sequence[int]) -> list[int]:
        """Add the stage's operations, and give its logical outputs."""
        boundary = Boundary(self.builder, self.model, self.target.contract)
        if self.model.network is None:
            return self._add_described(boundary, inputs)
        return self._add_network(boundary, self.model.network, inputs)

    def _add_described(self, boundary: Boundary, inputs: Sequence[int]) -> list[int]:
        macs, parameters = self.model.described_size(self.typed.input_types)
        if macs is None and not self._is_timed:
            fix = "Give it a 'preset', 'gmacs' and 'params_m', or a measured 'time_ms'."
            self.builder.warn(f"its operation count is unknown, so its time is far too low. {fix}")
        elif macs is not None and not self._is_timed:
            self._check_fitted_range(macs, parameters)
        part, ports = ModelPart(demand=self.target.works[0]), self.typed.outputs
        if self.target.contract is None:
            return self._add_part(part, "", inputs, ports, self._why_not_accelerated)
        absorbed = {tensor for tensor in inputs if boundary.absorb_scaling(tensor, part.demand)}
        fed = [(tensor, _pick(self.model.input_range, index)) for index, tensor in enumerate(inputs)]
        ranges = [_pick(self.model.output_ranges, index) for index in range(len(ports))]
        return self._add_accelerated(boundary, part, "", fed, ports, ranges, absorbed)

    def _add_network(self, boundary: Boundary, network: Network, inputs: Sequence[int]) -> list[int]:
        pieces, works = self.target.pieces, self.target.works
        for warning in network.warnings:
            self.builder.warn(warning)
        if not self._is_timed and any(piece.accelerated for piece in pieces):
            self._check_fitted_range(network.macs, network.parameters)
        tensors, absorbed = {}, set()
        for index, (tensor, wanted) in enumerate(zip(inputs, network.inputs, strict=True)):
            readers = [work for piece, work in zip(pieces, works, strict=True) if wanted in piece.inputs]
            if len(readers) == 1 and boundary.absorb_scaling(tensor, readers[0]):
                absorbed.add(tensor)
            elif not (boundary.reads_channels_last and all(work.is_accelerated for work in readers)):
                tensor = boundary.as_network_has_it(tensor, wanted, _suffix(index, inputs))
            tensors[wanted.name] = tensor
        logical = dict(
            zip((info.name for info in network.outputs), self.typed.outputs.values(), strict=False)
        )
        ranges = {info.name: _pick(self.model.input_range, i) for i, info in enumerate(network.inputs)}
        ranges |= {info.name: _pick(self.model.output_ranges, i) for i, info in enumerate(network.outputs)}
        for index, (piece, work) in enumerate(zip(pieces, works, strict=True)):
            part = ModelPart(demand=work, network=network, piece=piece, input_ranges=ranges)
            name = f"part{index + 1}" if index else ""
            ports = numbered_ports([logical.get(info.name) or tensor_type(info) for info in piece.outputs])
            ports = (
                self.typed.outputs if len(pieces) == 1 and len(ports) == len(self.typed.outputs) else ports
            )
            if piece.accelerated:
                fed = [(tensors[info.name], ranges.get(info.name)) for info in piece.inputs]
                spans = [ranges.get(info.name) for info in piece.outputs]
                made = self._add_accelerated(boundary, part, name, fed, ports, spans, absorbed)
            else:
                causes = f"It falls back because {'; '.join(piece.forced_by)}." if piece.forced_by else ""
                given = [tensors[info.name] for info in piece.inputs]
                made = self._add_part(part, name, given, ports, causes or self._why_not_accelerated)
            tensors.update(zip((info.name for info in piece.outputs), made, strict=True))
        return [tensors[info.name] for info in network.outputs]

    def _add_accelerated(
        self,
        boundary: Boundary,
        part: ModelPart,
        name: str,
        inputs: Sequence[tuple[int, Range | None]],
        logical: Ports,
        output_ranges: Sequence[Range | None],
        absorbed: set[int],
    ) -> list[int]:
        prefix, wanted = f"{name}_" if name else "", part.piece.inputs if part.piece else [None] * len(inputs)
        fed = [
            tensor
            if tensor in absorbed
            else boundary.before(tensor, span, info, prefix, _suffix(index, inputs))
            for index, ((tensor, span), info) in enumerate(zip(inputs, wanted, strict=True))
        ]
        raw = {
            port: boundary.raw_type(output, span)
            for (port, output), span in zip(logical.items(), output_ranges, strict=True)
        }
        made = self._add_part(
            part, name, fed, raw, "The network returns to the accelerator here." if name else ""
        )
        return [
            boundary.after(tensor, output, prefix, _suffix(index, made))
            for index, (tensor, output) in enumerate(zip(made, logical.values(), strict=True))
        ]

    def _add_part(
        self, part: ModelPart, name: str, inputs: Sequence[int], ports: Ports, why: str
    ) -> list[int]:
        compiled_for = self.target.accelerators if part.demand.is_accelerated else ()
        time_ms = _share(self.time_ms, part.demand, self.target.works)
        return self.builder.add(
            part, inputs, name, ports, pin=self.pin, time_ms=time_ms, compiled_for=compiled_for, purpose=why
        )

    @property
    def _why_not_accelerated(self) -> str:
        if not self.target.instead_of:
            return ""
        others = " or ".join(self.target.instead_of)
        return f"The whole model falls back to float32, as that beats using {others} with its conversions."

    @property
    def _is_timed(self) -> bool:
        """Whether the user's own time replaces the modelled one."""
        if isinstance(self.time_ms, Mapping) and self.target.accelerators:
            return self.target.accelerators[0] in self.time_ms
        return self.time_ms is not None

    def _check_fitted_range(self, macs: float, parameters: float) -> None:
        accelerators = (self.builder.platform.processors[name] for name in self.target.accelerators)
        if (fitted := next((each.fitted for each in accelerators if each.fitted), None)) is None:
            return
        values = sum(given.untiled().elements for given in self.typed.input_types)
        sizes = [("GMACs", macs / 1e9, fitted.gmacs), ("M weights", parameters / 1e6, fitted.params_m)]
        if not self.model.is_compiled:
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


def _suffix(index: int, among: Sequence[object]) -> str:
    return str(index) if len(among) > 1 else ""


def _pick(ranges: tuple[Range, ...], index: int) -> Range | None:
    return ranges[min(index, len(ranges) - 1)] if ranges else None


def _share(time_ms: GivenTime, work: Work, works: Sequence[Work]) -> GivenTime:
    """A piece's part of the user's time: of the whole for a number, and of its own side for a mapping."""
    if time_ms is None:
        return None
    peers = [each for each in works if not isinstance(time_ms, Mapping) or each.kind == work.kind]
    share = (work.operations + 1) / sum(peer.operations + 1 for peer in peers)
    if isinstance(time_ms, Mapping):
        return {name: time * share for name, time in time_ms.items()}
    return time_ms * share
