"""The planner's working form: operations on numbered tensors, and their grouping into steps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from neatviz.graph.errors import InputError, suggest
from neatviz.graph.model import Graph, Stage
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Op, Ports, Work
from neatviz.platforms.spec import Platform


@dataclass(frozen=True)
class Operation:
    """A stage, part of a stage, or a conversion inserted for one."""

    id: str  # its step's id if it is not fused
    owner: str  # the stage that it is, or that it serves
    stage: Stage = field(repr=False)
    op: Op
    work: Work
    inputs: tuple[int, ...]
    outputs: Mapping[str, int]
    input_types: tuple[TensorType, ...] = field(repr=False)
    output_types: tuple[TensorType, ...] = field(repr=False)
    pin: str | None = None
    time_ms: float | Mapping[str, float] | None = None
    purpose: str = ""  # why the planner made it
    fused_id: str = ""  # the id of a step made only of such inserted operations

    @property
    def inserted(self) -> bool:
        return self.id != self.owner


@dataclass(frozen=True)
class Program:
    operations: tuple[Operation, ...]  # producers before readers
    types: tuple[TensorType, ...]
    warnings: tuple[str, ...]
    tensors: Mapping[tuple[str, str], int]  # for each stage and port


@dataclass(frozen=True)
class Group:
    """The operations that run as one step, and the tensors that cross its edge."""

    id: str
    op: str
    members: tuple[Operation, ...]
    inputs: tuple[int, ...]
    outputs: Mapping[str, int]
    preferred: tuple[str, ...]

    @property
    def stages(self) -> tuple[str, ...]:
        return tuple(member.owner for member in self.members if not member.inserted)

    @property
    def owner(self) -> str:
        return self.stages[0] if self.stages else self.members[0].owner

    @property
    def pinned(self) -> Operation | None:
        return next((member for member in self.members if member.pin), None)

    @property
    def is_view(self) -> bool:
        return len(self.members) == 1 and self.members[0].op.is_view


class ProgramBuilder:
    """Grows a program, one stage at a time. `owner` is the stage in hand."""

    def __init__(self, graph: Graph, platform: Platform) -> None:
        self.graph = graph
        self.platform = platform
        self.operations: list[Operation] = []
        self.types: list[TensorType] = []
        self.warnings: list[str] = []
        self.owner = ""

    def add(
        self, op: Op, inputs: Sequence[int], role: str = "", ports: Ports | None = None, **details: Any
    ) -> list[int]:
        """Add an operation, which is the stage itself unless it has a role. Gives its output tensors."""
        input_types = tuple(self.types[tensor] for tensor in inputs)
        ports = op.infer(input_types) if ports is None else ports
        outputs = {port: len(self.types) + index for index, port in enumerate(ports)}
        output_types = tuple(ports.values())
        self.types += output_types
        self.operations.append(
            Operation(
                f"{self.owner}:{role}" if role else self.owner,
                self.owner,
                self.graph.stages[self.owner],
                op,
                op.work(input_types, output_types),
                tuple(inputs),
                outputs,
                input_types,
                output_types,
                **details,
            )
        )
        return list(outputs.values())

    def warn(self, text: str) -> None:
        self.warnings.append(f"Stage '{self.owner}': {text}")

    def pin(self, name: str | None, key: str = "pin") -> str | None:
        if name is None or self.platform.find_processor(name):
            return name and self.platform.find_processor(name)
        problem = f"It is pinned to '{name}', which {self.platform.name} does not have."
        raise InputError(problem, suggest(name, self.platform.processors), key=key)

    def time_ms(self) -> float | Mapping[str, float] | None:
        """The stage's own time, with processors spelt as the platform spells them."""
        given = self.graph.stages[self.owner].time_ms
        if not isinstance(given, Mapping):
            return given
        known = {own: time for name, time in given.items() if (own := self.platform.find_processor(name))}
        unknown = [name for name in given if not self.platform.find_processor(name)]
        if unknown:
            lacks = f"'time_ms' names {', '.join(unknown)}, which {self.platform.name} does not have."
            if not known:
                raise InputError(lacks, suggest(unknown[0], self.platform.processors), key="time_ms")
            self.warn(lacks)
        return known or None
