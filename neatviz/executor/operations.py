"""Runs the operations of one step on their tensors: once, or once for each crop."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Call, NotComputableError, Tensor
from neatviz.ops.shortcuts import run_shortcut
from neatviz.ops.stack import Stack, flattened, placed, stacked
from neatviz.route.operation import Operation

# Makes an operation's call from its inputs, the types that its outputs are to have, and a list for its notes.
MakeCall = Callable[[Operation, Sequence[Tensor], Sequence[TensorType], list[str]], Call]


def run_leading(
    pending: Sequence[Operation], inputs: list[Tensor], make_call: MakeCall, notes: list[str]
) -> tuple[int, list[Tensor]]:
    """Run the first operation, or several by a shortcut. Gives how many ran, and the last one's outputs."""
    stacks = [tensor for tensor in inputs if isinstance(tensor, Stack)]
    if not stacks:
        return _run_item(pending, inputs, pending[0].output_types, make_call, notes)
    first = stacks[0]
    if not all(np.array_equal(each.boxes.array, first.boxes.array, equal_nan=True) for each in stacks):
        raise NotComputableError("its inputs come from crops of different boxes, which cannot be paired")
    count, results = 1, []
    for index, framing in enumerate(first.framings):
        own = [tensor.item(index) if isinstance(tensor, Stack) else tensor for tensor in inputs]
        wanted = [placed(planned, framing) for planned in pending[0].output_types]
        count, made = _run_item(pending, own, wanted, make_call, notes)
        results.append([replace(each, type=placed(each.type, framing)) for each in made])
    return count, [
        _gathered([each[port] for each in results], planned, first, notes)
        for port, planned in enumerate(pending[count - 1].output_types)
    ]


def _gathered(items: list[Tensor], planned: TensorType, like: Stack, notes: list[str]) -> Stack:
    if stacks := [item for item in items if isinstance(item, Stack)]:
        return replace(flattened(stacks, notes), type=planned)
    return stacked(items, planned, like.boxes, like.framings)


def _run_item(
    pending: Sequence[Operation],
    inputs: list[Tensor],
    wanted: Sequence[TensorType],
    make_call: MakeCall,
    notes: list[str],
) -> tuple[int, list[Tensor]]:
    # A step that took in a pack holds several chains, one after another.
    is_chain = len(pending) > 1 and all(len(operation.inputs) == 1 for operation in pending)
    if is_chain and (shortcut := run_shortcut(pending, inputs[0], notes)):
        return shortcut[0], [shortcut[1]]
    results = pending[0].op.run(make_call(pending[0], inputs, wanted, notes))
    return 1, [
        result if isinstance(result, Tensor) else Tensor(np.asarray(result), planned)
        for result, planned in zip(results, wanted, strict=True)
    ]
