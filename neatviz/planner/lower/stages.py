"""Pass 2: stages become operations. Each op says how, and models get the conversions that they need."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import counted
from neatviz.graph.graph import Graph, Stage
from neatviz.graph.tensor import Fields, TensorType
from neatviz.ops.base import Op, Ports
from neatviz.ops.model import Model
from neatviz.ops.typecheck import Port, TypedStage
from neatviz.planner.lower.model import ModelLowering
from neatviz.planner.lower.program import Program, ProgramBuilder, pinned_processor
from neatviz.planner.lower.targets import Target, find_targets, in_nearest_precision
from neatviz.platforms.spec import Platform
from neatviz.route.operation import GivenTime
from neatviz.route.route_graph import PassRecord


class GraphLowering:
    """Lowers one graph, as often as asked. The first time shows what else each model could be lowered for."""

    def __init__(self, graph: Graph, stages: Mapping[str, TypedStage], platform: Platform) -> None:
        self.graph, self.stages, self.platform = graph, stages, platform
        self.targets: dict[str, list[Target]] = {}  # for each model, the usual one first

    @cached_property
    def readers(self) -> dict[str, list[Op]]:
        readers: dict[str, list[Op]] = {}
        for typed in self.stages.values():
            for source in typed.stage.sources:
                readers.setdefault(source, []).append(typed.op)
        return readers

    @cached_property
    def mixed_units(self) -> dict[Port, Fields]:
        """The outputs that some reader knows to hold several units, such as pixels beside scores."""
        mixed: dict[Port, Fields] = {}
        for typed in reversed(list(self.stages.values())):
            own = dict(typed.op.mixed_units(typed.input_types))
            if (typed.op.role == "tap" or typed.op.queueing) and (typed.name, "out") in mixed:
                own[0] = mixed[typed.name, "out"]
            mixed |= {typed.inputs[position]: fields for position, fields in own.items()}
        return mixed

    def record_types(self) -> PassRecord:
        types = tuple(
            f"{name}.{port}: {own}"
            for name, typed in self.stages.items()
            for port, own in typed.outputs.items()
        )
        return PassRecord(
            "Infer types", f"Each stage's shape rule gave {counted(len(types), 'output')} a type.", types
        )

    def lower(self, chosen: Mapping[str, Target]) -> Program:
        """A model that is not in `chosen` takes its usual target."""
        builder = ProgramBuilder(self.graph, self.platform)
        reads = Counter(port for typed in self.stages.values() for port in typed.inputs)
        tensors: dict[Port, int] = {}
        for name, typed in self.stages.items():
            builder.owner = name
            try:
                stage = _StageLowering(self, builder, typed, chosen.get(name))
                outputs = typed.op.lower(stage, [tensors[port] for port in typed.inputs], typed.outputs)
            except InputError as error:
                error.stage = name
                raise
            for port, tensor in zip(typed.outputs, outputs, strict=True):
                tensors[name, port] = tensor
                builder.stage_reads[tensor] += reads[name, port]
        return Program(tuple(builder.operations), tuple(builder.types), tuple(builder.warnings), tensors)


class _StageLowering:
    """The planner's side of `ops.base.Lowering`."""

    def __init__(
        self, whole: GraphLowering, builder: ProgramBuilder, typed: TypedStage, target: Target | None
    ) -> None:
        self.whole, self.builder, self.typed, self.target = whole, builder, typed, target
        for key, value in builder.graph.set_aside.get(typed.name, {}).items():
            named = ", ".join(value) if isinstance(value, Mapping) else value
            builder.warn(
                f"its '{key}' ({named}) is kept but not used, as {builder.platform.name} has no such processor."
            )
        self.pin = pinned_processor(builder.platform, typed.stage.pin, "pin")
        self.time_ms = self._own_time()

    def add_stage(self, inputs: Sequence[int], ports: Ports) -> list[int]:
        is_untimed = self.time_ms is None and not self.typed.op.is_modelled
        time_ms = self._mean_time_set_aside() if is_untimed else self.time_ms
        return self.builder.add(self.typed.op, inputs, ports=ports, pin=self.pin, time_ms=time_ms)

    def insert(self, op: Op, inputs: Sequence[int], ports: Ports, *, pin_key: str, purpose: str) -> list[int]:
        pin = pinned_processor(self.builder.platform, getattr(self.typed.op, pin_key), pin_key)
        return self.builder.add(op, inputs, op.keyword, ports, pin=pin, pin_key=pin_key, purpose=purpose)

    def packets_of(self, tensor: int) -> int | None:
        maker = self.builder.operations[self.builder.producers[tensor]]
        return maker.inputs[0] if maker.op.role == "decoder" else None

    def type_of(self, tensor: int) -> TensorType:
        return self.builder.types[tensor]

    @property
    def readers(self) -> Sequence[Op]:
        return self.whole.readers.get(self.typed.name, ())

    def add_model(self, model: Model, inputs: Sequence[int]) -> list[int]:
        asked, model = model.dtype, in_nearest_precision(model, self.builder.platform)
        if model.dtype != asked:
            self.builder.warn(
                f"it is planned in {model.dtype}, as {self.builder.platform.name} has no {asked}."
            )
        name, targets, mixed = self.typed.name, self.whole.targets, self._mixed_outputs(model)
        if name not in targets:
            targets[name] = find_targets(
                self.builder.platform, self.typed, model, self.pin, self.time_ms, mixed
            )
        target = self.target or targets[name][0]
        return ModelLowering(self.builder, self.typed, model, target, self.pin, self.time_ms, mixed).add(
            inputs
        )

    def _mixed_outputs(self, model: Model) -> dict[str, Fields]:
        """By their names in the network."""
        outputs = zip(self.typed.outputs, model.network.outputs if model.network else (), strict=False)
        ports = {(self.typed.name, port): output.name for port, output in outputs}
        return {
            name: self.whole.mixed_units[port]
            for port, name in ports.items()
            if port in self.whole.mixed_units
        }

    def _own_time(self) -> GivenTime:
        """The stage's own time, with processors spelt as the platform spells them."""
        given, platform = self.typed.stage.time_ms, self.builder.platform
        if not isinstance(given, Mapping):
            return given
        known = {own: time for name, time in given.items() if (own := platform.find_processor(name))}
        if unknown := [name for name in given if not platform.find_processor(name)]:
            lacks = f"'time_ms' names {', '.join(unknown)}, which {platform.name} does not have."
            if not known:
                raise InputError(lacks, suggest(unknown[0], platform.processors), key="time_ms")
            self.builder.warn(lacks)
        return known or None

    def _mean_time_set_aside(self) -> float | None:
        """With no cost model to fall back on, a stage on a foreign platform takes the mean of its own times."""
        times = self.builder.graph.set_aside.get(self.typed.name, {}).get("time_ms")
        stage = Stage.read({"op": self.typed.stage.op, "time_ms": times})
        if not isinstance(stage.time_ms, Mapping) or not stage.time_ms:
            return None
        self.builder.warn("it takes the mean of those times on any processor.")
        return fmean(stage.time_ms.values())
