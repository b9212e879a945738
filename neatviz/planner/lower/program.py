"""The planner's working form: a list of operations on numbered tensors, and how it is built up."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from neatviz.base.errors import InputError, suggest
from neatviz.base.units import counted
from neatviz.graph.graph import Graph
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Op, Ports, with_rates
from neatviz.ops.typecheck import Port
from neatviz.platforms.spec import Platform
from neatviz.route.operation import Operation
from neatviz.route.route_graph import PassRecord


@dataclass(frozen=True)
class Program:
    operations: tuple[Operation, ...]  # producers before readers
    types: tuple[TensorType, ...]
    warnings: tuple[str, ...]
    tensors: Mapping[Port, int]

    def record(self) -> PassRecord:
        added = tuple(f"{each.id}: {each.purpose}" for each in self.operations if each.purpose)
        return PassRecord(
            "Insert conversions",
            f"The stages' contracts called for {counted(len(added), 'addition')}.",
            added,
        )


class ProgramBuilder:
    """Grows a program, one stage at a time. `owner` is the stage in hand."""

    def __init__(self, graph: Graph, platform: Platform) -> None:
        self.graph = graph
        self.platform = platform
        self.operations: list[Operation] = []
        self.types: list[TensorType] = []
        self.producers: list[int] = []  # for each tensor, a position in `operations`
        self.stage_reads: Counter[int] = Counter()  # of each tensor that is a stage's output
        self.warnings: list[str] = []
        self.owner = ""

    def add(
        self, op: Op, inputs: Sequence[int], part: str = "", ports: Ports | None = None, **details: Any
    ) -> list[int]:
        """Add an operation, which is the stage itself unless it names a `part` of it. Gives its output tensors."""
        input_types, stage = tuple(self.types[tensor] for tensor in inputs), self.graph.stages[self.owner]
        ports = with_rates(op, input_types, op.infer(input_types) if ports is None else ports)
        outputs = {port: len(self.types) + index for index, port in enumerate(ports)}
        output_types, rate = tuple(ports.values()), op.rate(input_types)
        self.types += output_types
        self.producers += [len(self.operations)] * len(ports)
        self.operations.append(
            Operation(
                f"{self.owner}:{part}" if part else self.owner,
                self.owner,
                stage,
                op,
                op.work(input_types, output_types),
                tuple(inputs),
                outputs,
                input_types,
                output_types,
                rate.every(stage.every),
                rate.runs(stage.repeat),
                **details,
            )
        )
        return list(outputs.values())

    def warn(self, text: str) -> None:
        self.warnings.append(f"Stage '{self.owner}': {text}")


def pinned_processor(platform: Platform, name: str | None, key: str) -> str | None:
    """The platform's own spelling of the processor that a stage's key names."""
    if name is None or platform.find_processor(name):
        return name and platform.find_processor(name)
    problem = f"It is pinned to '{name}', which {platform.name} does not have."
    raise InputError(problem, suggest(name, platform.processors), key=key)
