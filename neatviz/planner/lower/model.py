"""A model stage as operations: a part for each piece of its network, on the accelerator or falling back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from neatviz.base.units import counted
from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network
from neatviz.networks.splitting import Piece, whole_network
from neatviz.ops.base import Ports
from neatviz.ops.model import Model, Range
from neatviz.ops.model_inputs import tensor_type
from neatviz.ops.model_part import ModelPart, ModelTail
from neatviz.ops.presets import PRESETS
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.views import numbered_ports
from neatviz.ops.work import FLOAT_NETWORK, Work, network_kind
from neatviz.planner.lower.boundary import Boundary
from neatviz.planner.lower.model_warnings import network_warnings, time_warnings
from neatviz.planner.lower.program import ProgramBuilder
from neatviz.planner.lower.targets import Target, piece_work
from neatviz.platforms.measurements import Measurement, measurement_of
from neatviz.route.operation import GivenTime

if TYPE_CHECKING:
    from neatviz.networks.tails import Cut

_DECODING = "boxes"  # the kind of work that a tail is


@dataclass
class _Tensors:
    """The program's tensors that stand for the network's, by name."""

    logical: dict[str, int] = field(default_factory=dict)
    # As the accelerator reads them: converted already, or still as one of its pieces wrote them.
    narrow: dict[str, int] = field(default_factory=dict)
    written: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class ModelLowering:
    builder: ProgramBuilder
    typed: TypedStage
    model: Model
    target: Target
    pin: str | None
    time_ms: GivenTime
    mixed: Mapping[str, Fields]  # the network's outputs that hold several units

    def add(self, inputs: Sequence[int]) -> list[int]:
        """Add the stage's operations, and give its logical outputs."""
        if not self._is_timed:
            for warning in time_warnings(self.model, self.target):
                self.builder.warn(warning)
        if (streams := self.builder.graph.run.streams) < self.model.batch:
            self.builder.warn(
                f"its batch of {self.model.batch} is never full with {counted(streams, 'stream')}. The plan's "
                "times are for a full batch; the verdict and the simulation run the smaller one."
            )
        boundary = Boundary(self.builder, self.model, self.target.contract)
        if self.model.network is None:
            return self._add_described(boundary, inputs)
        return self._add_network(boundary, self.model.network, inputs)

    def _add_described(self, boundary: Boundary, inputs: Sequence[int]) -> list[int]:
        part, ports = ModelPart(demand=self.target.works[0], whole=self.model), self.typed.outputs
        if self.target.contract is None:
            return self._add_part(part, "", inputs, ports, self._why_not_accelerated)
        absorbed = {tensor for tensor in inputs if boundary.absorb_scaling(tensor, part.demand)}
        fed = [
            tensor
            if tensor in absorbed
            else boundary.before(
                tensor, _pick(self.model.input_range, index), None, "", _suffix(index, inputs)
            )
            for index, tensor in enumerate(inputs)
        ]
        spans = [_pick(self.model.output_ranges, index) for index in range(len(ports))]
        made = self._add_part(part, "", fed, _raw_ports(boundary, ports, spans), "")
        return [
            boundary.after(tensor, output, "", _suffix(index, made))
            for index, (tensor, output) in enumerate(zip(made, ports.values(), strict=True))
        ]

    def _add_network(self, boundary: Boundary, whole: Network, inputs: Sequence[int]) -> list[int]:
        cut, pieces, works = self.target.cut, self.target.pieces, self.target.works
        network = cut.body if cut else whole
        for warning in network_warnings(self.model, whole, self.target, self.mixed):
            self.builder.warn(warning)
        tensors = _Tensors()
        for index, (tensor, wanted) in enumerate(zip(inputs, network.inputs, strict=True)):
            readers = [work for piece, work in zip(pieces, works, strict=True) if wanted in piece.inputs]
            if len(readers) == 1 and boundary.absorb_scaling(tensor, readers[0]):
                tensors.narrow[wanted.name] = tensor
            elif not (boundary.reads_channels_last and all(work.is_accelerated for work in readers)):
                tensor = boundary.as_network_has_it(tensor, wanted, _suffix(index, inputs))
            tensors.logical[wanted.name] = tensor
        ranges = self._ranges(whole)
        for index, (piece, work) in enumerate(zip(pieces, works, strict=True)):
            handed_on = frozenset(tensors.written if piece.accelerated else ())
            part = ModelPart(
                demand=work,
                whole=self.model,
                network=network,
                piece=piece,
                input_ranges=ranges,
                handed_on=handed_on,
            )
            name, ports = f"part{index + 1}" if index else "", self._ports(whole, piece)
            if piece.accelerated:
                self._add_accelerated(boundary, part, piece, name, ports, tensors)
            else:
                causes = (
                    f"It cannot run on the accelerator, because {'; '.join(piece.forced_by)}."
                    if piece.forced_by
                    else ""
                )
                given = [tensors.logical[info.name] for info in piece.inputs]
                made = self._add_part(part, name, given, ports, causes or self._why_not_accelerated)
                tensors.logical.update(zip((info.name for info in piece.outputs), made, strict=True))
        results = [tensors.logical[info.name] for info in network.outputs]
        return self._add_tail(boundary, cut, results) if cut else results

    def _ranges(self, whole: Network) -> dict[str, Range]:
        """The user's, or else those that the file was quantised by."""
        given = {info.name: _pick(self.model.input_range, i) for i, info in enumerate(whole.inputs)}
        given |= {info.name: _pick(self.model.output_ranges, i) for i, info in enumerate(whole.outputs)}
        return {**whole.ranges, **{name: span for name, span in given.items() if span}}

    def _ports(self, whole: Network, piece: Piece) -> Ports:
        if piece.outputs == whole.outputs and len(self.target.pieces) == 1:
            return self.typed.outputs
        logical = dict(zip(whole.outputs, self.typed.outputs.values(), strict=False))
        return numbered_ports([logical.get(info) or tensor_type(info) for info in piece.outputs])

    def _add_accelerated(
        self, boundary: Boundary, part: ModelPart, piece: Piece, name: str, logical: Ports, tensors: _Tensors
    ) -> None:
        """A tensor is converted once for all the pieces that read it, and not at all between accelerated ones."""
        assert part.network
        prefix, ranges = f"{name}_" if name else "", part.input_ranges
        for index, info in enumerate(piece.inputs):
            if info.name not in tensors.narrow:
                tensor, suffix = tensors.logical[info.name], _suffix(index, piece.inputs)
                tensors.narrow[info.name] = boundary.before(
                    tensor, ranges.get(info.name), info, prefix, suffix
                )
        raw = _raw_ports(boundary, logical, [ranges.get(info.name) for info in piece.outputs])
        why = "The network returns to the accelerator here." if name else " ".join(part.network.rewrites)
        made = self._add_part(part, name, [tensors.narrow[info.name] for info in piece.inputs], raw, why)
        fallbacks = (other for other in self.target.pieces if not other.accelerated)
        wanted = {*part.network.outputs, *(info for other in fallbacks for info in other.inputs)}
        for index, (info, tensor, output) in enumerate(
            zip(piece.outputs, made, logical.values(), strict=True)
        ):
            tensors.narrow[info.name] = tensor
            tensors.written.add(info.name)
            if info in wanted:
                tensors.logical[info.name] = boundary.after(tensor, output, prefix, _suffix(index, made))

    def _add_tail(self, boundary: Boundary, cut: "Cut", heads: Sequence[int]) -> list[int]:
        piece, platform, ports = whole_network(cut.tail), self.builder.platform, self.typed.outputs
        if cut.has_learned_layers or not (decoders := platform.able(_DECODING)):
            part = ModelPart(
                demand=piece_work(self.model, piece), whole=self.model, network=cut.tail, piece=piece
            )
            time_ms = 0.0 if self._is_timed else None  # the user's time covers all of the network
            return self.builder.add(part, heads, "tail", ports, time_ms=time_ms, purpose=cut.reason)
        values = sum(info.size for info in piece.inputs)
        work = Work(_DECODING, values, threads=values)
        tail = ModelTail(demand=work, whole=self.model, network=cut.tail, piece=piece)
        pin, pin_key = boundary.pins["post"], self.model.pin_key("post")
        return self.builder.add(
            tail,
            heads,
            "tail",
            ports,
            pin=pin if pin in decoders else None,
            pin_key=pin_key,
            purpose=cut.reason,
        )

    def _add_part(
        self, part: ModelPart, name: str, inputs: Sequence[int], ports: Ports, why: str
    ) -> list[int]:
        return self.builder.add(
            part,
            inputs,
            name,
            ports,
            pin=self.pin,
            time_ms=_share(self.time_ms, part.demand, self.target.works),
            compiled_for=self.target.accelerators if part.demand.is_accelerated else (),
            falls_back_for=(part.piece.refused_operators if part.piece else ()) or self.target.refused,
            purpose=why,
            measured=self._measured,
        )

    @property
    def _measured(self) -> Measurement | None:
        platform, preset = self.builder.platform, PRESETS.get(self.model.preset or "")
        names = self.target.accelerators or (
            platform.able(FLOAT_NETWORK) if self.model.dtype == "fp32" else ()
        )
        chips = [fitted.chip for name in names if (fitted := platform.processors[name].fitted)]
        if preset is None or not chips:
            return None
        return measurement_of(chips[0], self.model, preset.shape_fed(self.typed.input_types[0]))

    @property
    def _why_not_accelerated(self) -> str:
        if not self.target.instead_of:
            platform = self.builder.platform
            lacks_it = self.model.dtype == "fp32" and platform.able(network_kind("int8"))
            return "Its 'dtype' is fp32, so it does not use the 8-bit or 16-bit units." if lacks_it else ""
        others = " or ".join(self.target.instead_of)
        return f"The whole model falls back to float32, as that beats using {others} with its conversions."

    @property
    def _is_timed(self) -> bool:
        """Whether the user's own time replaces the modelled one."""
        if isinstance(self.time_ms, Mapping) and self.target.accelerators:
            return self.target.accelerators[0] in self.time_ms
        return self.time_ms is not None


def _raw_ports(boundary: Boundary, logical: Ports, spans: Sequence[Range | None]) -> Ports:
    return {
        port: boundary.raw_type(output, span)
        for (port, output), span in zip(logical.items(), spans, strict=True)
    }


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
