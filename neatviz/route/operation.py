"""What a step is made of, and where else it could have run."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from neatviz.graph.graph import Stage
from neatviz.graph.rate import Every, Runs
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Op
from neatviz.ops.work import Work
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.measurements import Measurement

GivenTime = float | Mapping[str, float] | None  # in milliseconds: anywhere, or on each processor


@dataclass(frozen=True)
class Operation:
    """A stage, part of a stage, or a conversion inserted for one. Its tensors are given by number."""

    id: str  # its step's id if it is not fused
    owner: str  # the stage that it is, or that it serves
    stage: Stage = field(repr=False)
    op: Op
    work: Work
    inputs: tuple[int, ...]
    outputs: Mapping[str, int]
    input_types: tuple[TensorType, ...] = field(repr=False)
    output_types: tuple[TensorType, ...] = field(repr=False)
    every: Every = 1  # by its stage's own setting, and by its inputs' rate
    repeat: Runs = 1  # likewise
    pin: str | None = None
    pin_key: str = "pin"  # the key of its stage that pins it
    time_ms: GivenTime = None
    # For a piece of a network: the accelerators whose tensors and operators it has.
    compiled_for: tuple[str, ...] = ()
    falls_back_for: tuple[str, ...] = ()  # for one that no accelerator runs: the operators that are the cause
    is_absorbed: bool = False  # the accelerator that reads its output does its work
    measured: Measurement | None = None  # a published one, of the same preset on its accelerator's chip
    purpose: str = ""  # why the planner made it
    fused_id: str = ""  # the id of a step made only of such inserted operations

    @property
    def inserted(self) -> bool:
        return self.id != self.owner


@dataclass(frozen=True)
class Option:
    """A step on one processor: its cost there, or why it cannot run there."""

    processor: str
    cost: Cost | None
    refusal: str = ""
