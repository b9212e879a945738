"""A model stage as operations: a part for each piece of its network, on the accelerator or falling back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from neatviz.base.units import format_number
from neatviz.graph.tensor import Fields
from neatviz.networks.network import Network
from neatviz.networks.splitting import Piece, whole_network
from neatviz.networks.tails import Cut, cut_tail
from neatviz.ops.base import Ports
from neatviz.ops.model import Model, Range
from neatviz.ops.model_inputs import tensor_type
from neatviz.ops.model_part import ModelPart, ModelTail
from neatviz.ops.typecheck import TypedStage
from neatviz.ops.views import numbered_ports
from neatviz.ops.work import Work
from neatviz.planner.lower.boundary import Boundary
from neatviz.planner.lower.program import ProgramBuilder
from neatviz.planner.lower.targets import Target, piece_work
from neatviz.route.operation import GivenTime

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
        self._warn_of(whole)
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
                causes = f"It falls back because {'; '.join(piece.forced_by)}." if piece.forced_by else ""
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

    def _add_tail(self, boundary: Boundary, cut: Cut, heads: Sequence[int]) -> list[int]:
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
        )

    def _warn_of(self, whole: Network) -> None:
        cut, is_accelerated = self.target.cut, any(piece.accelerated for piece in self.target.pieces)
        # What a decoding tail allows for does not bear on the plan.
        body = cut.body.steps if cut and not cut.has_learned_layers else whole.steps
        is_only_in_tail = all(whole.bounded.isdisjoint(step.outputs) for step in body)
        for warning in whole.warnings if not is_only_in_tail else ():
            self.builder.warn(warning)
        if whole.uncounted and not self._is_timed:
            operators = ", ".join(whole.uncounted)
            self.builder.warn(
                f"the work of {operators} cannot be counted, so its time is too low. Give it 'time_ms'."
            )
        if is_accelerated and not self._is_timed:
            self._check_fitted_range(whole.macs, whole.parameters)
        if cut and self.model.output_ranges:
            self.builder.warn(
                "'output_ranges' is not used where the network is cut: each raw head has its own range."
            )
        if not cut:
            self._warn_of_shared_scales(whole, is_accelerated and self.model.dtype == "int8")

    def _warn_of_shared_scales(self, whole: Network, is_int8: bool) -> None:
        is_rounded = any(info.name in whole.ranges for info in whole.outputs)
        if (is_int8 or is_rounded) and cut_tail(whole, self.mixed):
            cause, fix = (
                ("the accelerator writes", "Remove 'cut: off', or set 'dtype: bf16'.")
                if is_int8
                else ("the file quantises", "Quantise it again without its last nodes.")
            )
            self.builder.warn(
                f"{cause} pixels and scores by one 8-bit scale, which rounds the scores to 0. {fix}"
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
