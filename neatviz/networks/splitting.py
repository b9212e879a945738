"""Cut a network into as few pieces as possible, each for the accelerator or for its fallback.

Every operation that computes, and that the operator table accepts, runs on the accelerator. One that only
relabels or rounds a tensor joins a neighbour on either side. Pieces alternate, since two neighbours of one kind
could merge; so once the first piece's kind is chosen, putting each operation in the earliest piece that
can hold it is optimal. Both choices are tried.

    Conv ─▶ TopK ─▶ Add        piece 0: both Convs
    Conv ─▶ Sin ────┘          piece 1: TopK and Sin       piece 2: Add
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from neatviz.networks.limits import OperatorRule, Precision, broken_limit
from neatviz.networks.network import Network, Node, TensorInfo
from neatviz.networks.work import NO_WORK, QUANTIZERS, Layer, count_parameters, measure_layer

__all__ = ["OperatorRule", "Piece", "split_network", "whole_network"]

_FOLLOWS = "has a shape that depends on the data"
# These only move or choose values, so a quantised network gives them its 8-bit tensors as they are.
_MOVING = (
    "Concat",
    "DepthToSpace",
    "MaxPool",
    "Pad",
    "Resize",
    "Slice",
    "SpaceToDepth",
    "Split",
    "Transpose",
)


@dataclass(frozen=True)
class Piece:
    """Part of a network that runs as one step. `nodes` are positions in `Network.steps`."""

    accelerated: bool
    inputs: tuple[TensorInfo, ...]
    outputs: tuple[TensorInfo, ...]
    layers: tuple[Layer, ...] = field(repr=False, compare=False)
    parameters: int  # weights that several layers read count once
    forced_by: tuple[str, ...]
    nodes: tuple[int, ...]

    @property
    def refused_operators(self) -> tuple[str, ...]:
        """Those that fall back only because they follow one of these are left out."""
        causes = [cause for cause in self.forced_by if not cause.endswith(_FOLLOWS)] or self.forced_by
        return tuple(dict.fromkeys(cause.partition(" ")[0] for cause in causes))

    @property
    def macs(self) -> int:
        return sum(layer.macs for layer in self.layers)

    @property
    def other_operations(self) -> int:
        return sum(layer.other_operations for layer in self.layers)


def whole_network(network: Network) -> Piece:
    """The network as one piece, for a processor that runs any operator."""
    return _piece(network, range(len(network.steps)), False, network.inputs, network.outputs, ())


def split_network(
    network: Network, operators: Mapping[str, OperatorRule], dtype: Precision
) -> tuple[Piece, ...]:
    """The pieces in the order that they run."""
    refusals = [_refusal(step, network, operators, dtype) for step in network.steps]
    sides = [
        False if refusal else None if step.op_type in NO_WORK else True
        for step, refusal in zip(network.steps, refusals, strict=True)
    ]
    places = min((_place(network.steps, sides, first) for first in (True, False)), key=lambda p: len(set(p)))
    # Whatever follows a data-dependent shape also falls back, so all of it can wait for one piece.
    # No buffer between pieces is then of uncertain size.
    uncertain = {
        index for index, step in enumerate(network.steps) if network.bounded.intersection(step.outputs)
    }
    latest = max((places[index] for index in uncertain), default=0)
    members: dict[int, list[int]] = {}
    for index, place in enumerate(places):
        members.setdefault(latest if index in uncertain else place, []).append(index)
    groups = [members[place] for place in sorted(members)] or [[]]
    pieces = []
    for nodes, (inputs, outputs) in zip(groups, _boundaries(network, groups), strict=True):
        forced_by = tuple(dict.fromkeys(filter(None, (refusals[index] for index in nodes))))
        pieces.append(_piece(network, nodes, not forced_by, inputs, outputs, forced_by))
    return tuple(pieces)


def _refusal(
    step: Node, network: Network, operators: Mapping[str, OperatorRule], dtype: Precision
) -> str | None:
    """Why the accelerator cannot run the step, or None if it can."""
    kind = step.op_type
    if kind == "Identity" or (kind == "Dropout" and not _is_training(step, network)):
        return None
    if kind in QUANTIZERS and network.bounded.isdisjoint(step.outputs) and _has_constant_scale(step, network):
        return None
    if kind not in operators:
        return f"{kind} is not in the operator table"
    rule = operators[kind]
    if dtype not in rule.dtypes:
        return f"{kind} is not supported in {dtype}"
    if limit := broken_limit(rule, step, network):
        return f"{kind} {limit}"
    if network.bounded.intersection(step.outputs):
        return f"{kind} {_FOLLOWS}"
    # Only real numbers survive the conversion to the accelerator's precision.
    variables = [network.tensors[name] for name in step.inputs if name and name not in network.constant_names]
    wholes = (
        t for t in variables if not t.is_float and not (kind in _MOVING and t.dtype in ("int8", "uint8"))
    )
    if kind not in NO_WORK and (whole := next(wholes, None)):
        return f"{kind} reads {whole.dtype} values"
    return None


def _has_constant_scale(quantizer: Node, network: Network) -> bool:
    return network.constant_names.issuperset(filter(None, quantizer.inputs[1:]))


def _is_training(dropout: Node, network: Network) -> bool:
    mode = dropout.input(2)
    return bool(mode) and bool(np.any(network.constants.get(mode, True)))


def _place(steps: Sequence[Node], sides: Sequence[bool | None], first: bool) -> list[int]:
    """The earliest piece for each step, when piece 0 is accelerated or not, as `first` says."""
    made_in: dict[str, int] = {}
    places = []
    for step, side in zip(steps, sides, strict=True):
        place = max((made_in.get(name, -1) for name in step.inputs if name), default=-1)
        if side is not None:
            place = max(place, 0)
            place += side != (first == (place % 2 == 0))
        places.append(place)
        made_in.update(dict.fromkeys(step.outputs, place))
    # A relabelled network input has no producer to follow, so it goes with its first reader.
    last = max([0, *places])
    first_read: dict[str, int] = {}
    for index, step in reversed(list(enumerate(steps))):
        if places[index] < 0:
            places[index] = min(first_read.get(name, last) for name in step.outputs if name)
        for name in step.inputs:
            first_read[name] = min(places[index], first_read.get(name, last))
    return places


def _boundaries(
    network: Network, groups: Sequence[Sequence[int]]
) -> list[tuple[tuple[TensorInfo, ...], tuple[TensorInfo, ...]]]:
    """The inputs and outputs of each group of steps."""
    if len(groups) == 1:
        return [(network.inputs, network.outputs)]
    results = dict.fromkeys(tensor.name for tensor in network.outputs)
    # An output that is a constant or an input has no producer, so the last piece hands it over.
    unmade = set(results).difference(*(step.outputs for step in network.steps))
    order = {name: position for position, name in enumerate(network.tensors)}
    read_later: set[str] = set()
    boundaries = []
    for nodes in reversed(groups):
        steps = [network.steps[index] for index in nodes]
        made = {name for step in steps for name in step.outputs}
        read = unmade.union(*(step.inputs for step in steps)) - made - network.constant_names - {""}
        outputs = [name for name in results if name in made or name in unmade]
        outputs += sorted((made & read_later).difference(results), key=order.__getitem__)
        inputs = sorted(read, key=order.__getitem__)
        boundaries.append((_infos(network, inputs), _infos(network, outputs)))
        read_later |= read
        unmade = set()
    return boundaries[::-1]


def _infos(network: Network, names: Sequence[str]) -> tuple[TensorInfo, ...]:
    return tuple(network.tensors[name] for name in names)


def _piece(
    network: Network,
    nodes: Sequence[int],
    accelerated: bool,
    inputs: tuple[TensorInfo, ...],
    outputs: tuple[TensorInfo, ...],
    forced_by: tuple[str, ...],
) -> Piece:
    steps = [network.steps[index] for index in nodes]
    return Piece(
        accelerated=accelerated,
        inputs=inputs,
        outputs=outputs,
        layers=tuple(measure_layer(step, network) for step in steps),
        parameters=count_parameters(steps, network.tensors, network.constant_names),
        forced_by=forced_by,
        nodes=tuple(nodes),
    )
