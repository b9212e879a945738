"""Follows a route step by step. Buffers are views into each segment's memory, so sharing copies nothing.

A source's array stands in for its buffer, as the memory that a camera or the application has already filled.
No step writes to its inputs, so the caller's array is safe.
"""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from neatviz.base.errors import InputError
from neatviz.executor.results import Results
from neatviz.graph.rate import runs_on
from neatviz.graph.tensor import TensorType, numpy_dtype
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, NotComputableError, Tensor
from neatviz.ops.shortcuts import run_shortcut
from neatviz.route.operation import Operation
from neatviz.route.route_graph import Buffer, RouteGraph, Step


@dataclass
class StreamState:
    """What outlives a frame."""

    frame: int = 0
    of_operations: dict[str, dict[str, Any]] = field(default_factory=dict)  # by id
    last_results: dict[str, Tensor] = field(default_factory=dict)  # of steps that skip frames, by buffer


class FrameRun:
    def __init__(
        self,
        route: RouteGraph,
        given: Mapping[str, Array | bytes],
        segments: dict[tuple[str, str], Array],
        state: StreamState,
        inspect: bool,
    ) -> None:
        self.route, self.given, self.state, self.inspect = route, given, state, inspect
        self.segments, self.segment_sizes = segments, route.segment_sizes()
        self.held: dict[str, Tensor] = {}
        self.outputs: dict[str, Tensor] = {}
        self.taps: dict[str, Array] = {}
        self.kept_buffers: dict[str, Tensor] = {}
        self.kept_tensors: dict[int, Tensor] = {}
        self.transfer_bytes = 0
        self.measured_ms: dict[str, float] = {}
        self.notes: list[str] = []
        self.stopped: dict[str, str] = {}

    def take(self, step: Step) -> None:
        if not runs_on(step.every, self.state.frame):
            self._offer_last_results(step)
            return
        if step.role == "output":
            self._hand_over(step)
        if any(name not in self.held for name in step.inputs):
            return  # it follows a step that could not be computed
        began = time.perf_counter()
        tensors = {self.route.buffer[name].tensor: self.held[name] for name in step.inputs}
        try:
            self._run_operations(step, tensors)
        except NotComputableError as reason:
            self.stopped[step.id] = str(reason)
            return
        for buffer in map(self.route.buffer.__getitem__, step.outputs):
            tensor = tensors[buffer.tensor]
            self.held[buffer.id] = (
                tensor if buffer.view_of or not step.inputs else self._store(tensor, buffer)
            )
            # A stage that repeats is computed once, and its result stands for each of its runs.
            self.transfer_bytes += round(tensor.array.nbytes * step.cost.repeat) if step.is_transfer else 0
            if step.every != 1:
                self.state.last_results[buffer.id] = Tensor(tensor.array.copy(), tensor.type)
        self.measured_ms[step.id] = (time.perf_counter() - began) * 1000
        if step.role == "tap":
            self.taps[step.id] = _for_the_caller(self.held[step.outputs[0]]).array
        if self.inspect:
            self._keep(step, tensors)

    def _offer_last_results(self, step: Step) -> None:
        last = {
            name: self.state.last_results[name] for name in step.outputs if name in self.state.last_results
        }
        self.held.update(last)
        if self.inspect and last:
            self._keep(step, {self.route.buffer[name].tensor: tensor for name, tensor in last.items()})

    def _keep(self, step: Step, tensors: Mapping[int, Tensor]) -> None:
        for number in tensors.keys() - self.kept_tensors.keys():
            self.kept_tensors[number] = Tensor(tensors[number].array.copy(), tensors[number].type)
        self.kept_buffers.update(
            {name: self.kept_tensors[self.route.buffer[name].tensor] for name in step.outputs}
        )

    def _run_operations(self, step: Step, tensors: dict[int, Tensor]) -> None:
        pending = list(step.operations)
        while pending:
            ran, notes = pending[:1], list[str]()
            inputs = [tensors[number] for number in ran[0].inputs]
            if (
                len(pending) > 1
                and _is_chain(pending)
                and (shortcut := run_shortcut(pending, inputs[0], notes))
            ):
                ran, results = pending[: shortcut[0]], [shortcut[1]]
            else:
                results = self._run_one(ran[0], inputs, notes)
            tensors.update(zip(ran[-1].outputs.values(), results, strict=True))
            self.notes += [f"Stage '{ran[-1].owner}': {note}" for note in notes]
            del pending[: len(ran)]
            if pending and not self.inspect:  # what lies between fused operations goes once it has been read
                wanted = {number for operation in pending for number in operation.inputs}
                wanted.update(self.route.buffer[name].tensor for name in step.outputs)
                for number in tensors.keys() - wanted:
                    del tensors[number]

    def _run_one(self, operation: Operation, inputs: list[Tensor], notes: list[str]) -> list[Tensor]:
        given, state = self.given.get(operation.owner), self.state.of_operations.setdefault(operation.id, {})
        try:
            results = operation.op.run(Call(inputs, operation.output_types, given, notes, state))
        except InputError as error:
            error.stage = operation.owner
            raise self.route.graph.origin.locate(error) from None
        return [
            result if isinstance(result, Tensor) else Tensor(np.asarray(result), planned)
            for result, planned in zip(results, operation.output_types, strict=True)
        ]

    def _store(self, tensor: Tensor, buffer: Buffer) -> Tensor:
        key = (buffer.memory, buffer.segment)
        if key not in self.segments:
            self.segments[key] = np.empty(self.segment_sizes[key], np.uint8)
        data = self.segments[key][buffer.offset_bytes :][: buffer.size_bytes]
        view = data.view(numpy_dtype(buffer.dtype)).reshape(buffer.shape)
        np.copyto(view, tensor.array.reshape(buffer.shape), casting="same_kind")
        return Tensor(view, tensor.type)

    def _hand_over(self, step: Step) -> None:
        by_tensor = {self.route.buffer[name].tensor: self.held.get(name) for name in step.inputs}
        numbers = step.operations[0].inputs
        for index, number in enumerate(numbers):
            if tensor := by_tensor[number]:
                self.outputs[f"{step.id}.{index}" if len(numbers) > 1 else step.id] = _for_the_caller(tensor)

    def results(self) -> Results:
        return Results(
            {name: tensor.array for name, tensor in self.outputs.items()},
            {name: tensor.type for name, tensor in self.outputs.items()},
            self.taps,
            self.transfer_bytes,
            self.measured_ms,
            tuple(dict.fromkeys(self.notes)),
            self.stopped,
            self.kept_buffers,
            {port: self.kept_tensors[n] for port, n in self.route.tensors.items() if n in self.kept_tensors},
        )


def _is_chain(operations: list[Operation]) -> bool:
    """A step that took in a pack holds several chains, one after another."""
    return all(len(operation.inputs) == 1 for operation in operations)


def _for_the_caller(tensor: Tensor) -> Tensor:
    """A copy that outlives the segment. Tiles are plain bytes, and a list of boxes loses its unused rows."""
    array = tensor.array
    if tensor.type.tiling and array.itemsize > 1:
        array = array.view(np.uint8)
    elif _is_box_list(tensor.type):
        array = array[array[:, 4] > 0]
    return Tensor(array.copy(), tensor.type)


def _is_box_list(given: TensorType) -> bool:
    return given.format == "boxes" and given.dtype == "float32" and given.shape[1:] == (6,)
