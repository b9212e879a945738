"""An ONNX model as plain values: every shape is known, and constants are set apart from steps."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from neatviz.base.errors import InputError
from neatviz.graph.tensor import HeadFacts
from neatviz.kernels.arrays import Array


class DynamicDimensionsError(InputError):
    """The model leaves the sizes in `names` open, and nobody has given them."""

    def __init__(self, problem: str, fix: str = "", names: tuple[str, ...] = ()) -> None:
        super().__init__(problem, fix)
        self.names = names


@dataclass(frozen=True)
class TensorInfo:
    """A tensor's name, shape and numpy dtype name."""

    name: str
    shape: tuple[int, ...]
    dtype: str

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def size_bytes(self) -> int:
        # Read from the name, since numpy alone does not know bfloat16 and its kin.
        bits = re.search(r"\d+", self.dtype)
        return self.size * (math.ceil(int(bits[0]) / 8) if bits else 1)

    @property
    def is_float(self) -> bool:
        return "float" in self.dtype


@dataclass(frozen=True)
class DataSpan:
    """Where a tensor's values lie in a data file beside the model."""

    location: str
    offset: int
    length: int | None


@dataclass(frozen=True, eq=False)
class Node:
    """One node of the model.

    `inputs` has "" for an omitted one, and ends with the outer tensors that the node's subgraphs read.
    `op_type` starts with the domain unless that is ONNX's own. `proto` is the serialised node.
    """

    op_type: str
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: Mapping[str, Any]
    opsets: Mapping[str, int]
    proto: bytes = field(repr=False)
    branch_macs: int = 0  # of an If: those of its longer branch

    @property
    def opset(self) -> int:
        return self.opsets.get("", 0)

    def input(self, position: int) -> str:
        return self.inputs[position] if position < len(self.inputs) else ""


@dataclass(frozen=True)
class Network:
    """A model that is ready to plan. Two are equal when their files and input shapes are."""

    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    macs: int
    parameters: int
    has_weights: bool
    labels: tuple[str, ...] = field(repr=False)
    facts: HeadFacts = field(repr=False)
    digest: str
    # Tensors whose shape depends on the data: the one given is an upper bound, and `warnings` say why.
    bounded: frozenset[str]
    warnings: tuple[str, ...]
    uncounted: tuple[str, ...]  # the operators whose work is missing from `macs`
    rewrites: tuple[str, ...]  # how it differs from its file, in sentences
    # The operations that run for every frame, in order.
    steps: tuple[Node, ...] = field(compare=False, repr=False)
    tensors: Mapping[str, TensorInfo] = field(compare=False, repr=False)
    constants: Mapping[str, Array] = field(compare=False, repr=False)
    # Operations that make further constants, too large to be worth making before a run.
    deferred: tuple[Node, ...] = field(compare=False, repr=False)
    constant_names: frozenset[str] = field(compare=False, repr=False)
    external: Mapping[str, DataSpan] = field(compare=False, repr=False)  # constants that have not been read
    # The least and greatest values that the file's own quantisation allows.
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict, compare=False, repr=False)
