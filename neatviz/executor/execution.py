"""Follows a route step by step. Buffers are views into each segment's memory, so sharing copies nothing.

A source's array stands in for its buffer, as the memory that a camera or the application has already filled.
No step writes to its inputs, so the caller's array is safe.

The plan's counts and shares are averages, and a run ignores them: the frame's own boxes say how many crops
there are, and its own pixels whether a gate opens.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from neatviz.base.errors import InputError
from neatviz.executor.operations import run_leading
from neatviz.executor.results import Results
from neatviz.graph.tensor import TensorType, numpy_dtype
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Call, GateClosedError, NotComputableError, SourceData, Tensor
from neatviz.ops.stack import Stack
from neatviz.route.operation import Operation
from neatviz.route.route_graph import Buffer, RouteGraph, Step


@dataclass
class StreamState:
    """What outlives a frame."""

    frame: int = 0
    of_operations: dict[str, dict[str, Any]] = field(default_factory=dict)  # by id
    # Of steps that skip frames, by buffer: the last result and its frame, or else the gate that was closed.
    last_results: dict[str, tuple[Tensor, int] | str] = field(default_factory=dict)
    last_read: dict[str, tuple[int, ...]] = field(default_factory=dict)  # by step: the frames of its inputs


class Segments(dict[tuple[str, str], Array]):
    """The bytes of each memory and segment, which are set aside when they are first written."""

    def __init__(self, route: RouteGraph) -> None:
        self.sizes = route.segment_sizes()

    def __missing__(self, key: tuple[str, str]) -> Array:
        return self.setdefault(key, np.empty(self.sizes[key], np.uint8))


class FrameRun:
    def __init__(
        self,
        route: RouteGraph,
        given: Mapping[str, SourceData],
        segments: Segments,
        state: StreamState,
        inspect: bool,
        watched: Collection[str] = (),
    ) -> None:
        self.route, self.given, self.state, self.inspect = route, given, state, inspect
        self.watched = watched  # buffers to keep, even without `inspect`
        self.segments = segments
        self.held: dict[str, Tensor] = {}
        self.made_on: dict[str, int] = {}  # for each held buffer, the newest frame that it tells of
        self.closed: dict[str, str] = {}  # the buffers that a gate has left empty, and that gate
        self.outputs: dict[str, Tensor] = {}
        self.taps: dict[str, Array] = {}
        self.kept_buffers: dict[str, Tensor] = {}
        self.kept_tensors: dict[int, Tensor] = {}
        self.transfer_bytes = 0
        self.measured_ms: dict[str, float] = {}
        self.notes: list[str] = []
        self.stopped: dict[str, str] = {}
        self.gated: dict[str, str] = {}
        self.crop_counts: dict[str, int] = {}

    def take(self, step: Step) -> None:
        is_due = self.state.frame % self._own_every(step) == 0
        if is_due and step.role == "output":
            self._hand_over(step)
        if self.closed and (gate := next(filter(None, map(self.closed.get, step.inputs)), None)):
            self._close(step, gate)
        elif not is_due:
            self._offer_last_results(step)
        elif all(map(self.held.__contains__, step.inputs)):  # or else it follows one that was not computed
            try:
                self._compute(step)
            except NotComputableError as reason:
                self.stopped[step.id] = str(reason)
            except GateClosedError:
                self._close(step, step.owner)

    def _own_every(self, step: Step) -> int:
        """The step's `every`, without the share of frames that the plan expects gates to pass."""
        if step.operations:
            return step.operations[-1].stage.every
        return max(1, round(step.every * self.route.buffer[step.outputs[0]].type.rate.share))

    def _compute(self, step: Step) -> None:
        began, role, buffers = time.perf_counter(), step.role, self.route.buffer
        tensors = {buffers[name].tensor: self.held[name] for name in step.inputs}
        read = tuple(map(self.made_on.__getitem__, step.inputs))
        try:
            if role != "output":
                self._run_operations(step, tensors, bool(read) and self.state.last_read.get(step.id) == read)
        except GateClosedError:
            self.measured_ms[step.id] = (time.perf_counter() - began) * 1000
            raise
        self.state.last_read[step.id], made_on = read, max(read) if read else self.state.frame
        for name in step.outputs:
            buffer = buffers[name]
            tensor = tensors[buffer.tensor]
            self.held[name] = tensor if buffer.view_of or not read else self._store(tensor, buffer)
            self.made_on[name] = made_on
            if step.is_transfer:
                # A stage that repeats is computed once, and its result stands for each of its runs.
                self.transfer_bytes += round(tensor.array.nbytes * step.cost.repeat / buffer.type.rate.items)
            if self._own_every(step) != 1:
                self.state.last_results[name] = _copied(tensor), made_on
        self.measured_ms[step.id] = (time.perf_counter() - began) * 1000
        if role == "tap":
            self.taps[step.id] = _for_the_caller(self.held[step.outputs[0]]).array
        self._keep(step, tensors)

    def _close(self, step: Step, gate: str) -> None:
        """What it made before the gate closed is never offered again."""
        self.gated[step.id] = gate
        self.closed.update(dict.fromkeys(step.outputs, gate))
        self.state.last_results.update(dict.fromkeys(step.outputs, gate))

    def _offer_last_results(self, step: Step) -> None:
        offered = {}
        for name in step.outputs:
            match self.state.last_results.get(name):
                case str(gate):
                    self._close(step, gate)
                case (tensor, frame):
                    self.held[name], self.made_on[name] = tensor, frame
                    offered[self.route.buffer[name].tensor] = tensor
        if offered:
            self._keep(step, offered)

    def _keep(self, step: Step, tensors: Mapping[int, Tensor]) -> None:
        if not (self.inspect or self.watched):
            return
        buffers = {name: self.route.buffer[name].tensor for name in step.outputs}
        buffers = {name: number for name, number in buffers.items() if self.inspect or name in self.watched}
        for number in {*(tensors if self.inspect else buffers.values())} - self.kept_tensors.keys():
            self.kept_tensors[number] = _copied(tensors[number])
        self.kept_buffers.update({name: self.kept_tensors[number] for name, number in buffers.items()})

    def _run_operations(self, step: Step, tensors: dict[int, Tensor], is_repeat: bool) -> None:
        pending, make_call = list(step.operations), partial(self._call, is_repeat)
        while pending:
            inputs = [tensors[number] for number in pending[0].inputs]
            notes: list[str] = []
            try:
                count, results = run_leading(pending, inputs, make_call, notes)
            except InputError as error:
                error.stage = pending[0].owner
                raise self.route.graph.origin.locate(error) from None
            last = pending[count - 1]
            tensors.update(zip(last.outputs.values(), results, strict=True))
            if notes:
                self.notes += [f"Stage '{last.owner}': {note}" for note in notes]
            if results and isinstance(results[0], Stack):
                self.crop_counts[last.owner] = len(results[0].array)
            del pending[:count]
            if pending and not self.inspect:  # what lies between fused operations goes once it has been read
                wanted = {number for operation in pending for number in operation.inputs}
                wanted.update(self.route.buffer[name].tensor for name in step.outputs)
                for number in tensors.keys() - wanted:
                    del tensors[number]

    def _call(
        self,
        is_repeat: bool,
        operation: Operation,
        inputs: Sequence[Tensor],
        outputs: Sequence[TensorType],
        notes: list[str],
    ) -> Call:
        given, state = self.given.get(operation.owner), self.state.of_operations.setdefault(operation.id, {})
        return Call(inputs, outputs, given, notes, state, self.state.frame, is_repeat)

    def _store(self, tensor: Tensor, buffer: Buffer) -> Tensor:
        data = self.segments[buffer.memory, buffer.segment][buffer.offset_bytes :][: buffer.size_bytes]
        slots = data.view(numpy_dtype(buffer.dtype)).reshape(buffer.type.rate.most, *buffer.type.shape)
        view = slots[: len(tensor.array)] if isinstance(tensor, Stack) else slots[0, ...]
        np.copyto(view, tensor.array.reshape(view.shape), casting="same_kind")
        return replace(tensor, array=view) if isinstance(tensor, Stack) else Tensor(view, tensor.type)

    def _hand_over(self, step: Step) -> None:
        for name, buffer in _handed_buffers(self.route, step).items():
            if buffer in self.held:
                self.outputs[name] = _for_the_caller(self.held[buffer])

    def results(self) -> Results:
        stage_outputs = self.route.tensors.items() if self.inspect else ()
        return Results(
            {name: tensor.array for name, tensor in self.outputs.items()},
            {name: tensor.type for name, tensor in self.outputs.items()},
            self.taps,
            self.transfer_bytes,
            self.measured_ms,
            tuple(dict.fromkeys(self.notes)),
            self.stopped,
            self.kept_buffers,
            {
                port: self.kept_tensors[number]
                for port, number in stage_outputs
                if number in self.kept_tensors
            },
            gated=self.gated,
            crop_counts=self.crop_counts,
            crops={name: each.boxes for name, each in self.outputs.items() if isinstance(each, Stack)},
        )


def final_buffers(route: RouteGraph) -> dict[str, str]:
    """What the output stages hand over, under the results' names; without any, what nothing reads."""
    if outputs := [step for step in route.steps if step.role == "output"]:
        return {name: buffer for step in outputs for name, buffer in _handed_buffers(route, step).items()}
    return {buffer.id: buffer.id for buffer in route.buffers if not buffer.readers}


def _handed_buffers(route: RouteGraph, output: Step) -> dict[str, str]:
    """The buffers that an output step hands over, under the results' names. Packets are only timed."""
    by_tensor = {route.buffer[name].tensor: name for name in output.inputs}
    numbers = output.operations[0].inputs
    return {
        f"{output.id}.{index}" if len(numbers) > 1 else output.id: by_tensor[number]
        for index, number in enumerate(numbers)
        if not (
            output.operations[0].op.forwards_packets
            and route.buffer[by_tensor[number]].type.format == "opaque"
        )
    }


def _copied(tensor: Tensor) -> Tensor:
    return replace(tensor, array=tensor.array.copy())


def _for_the_caller(tensor: Tensor) -> Tensor:
    """A copy that outlives the segment. Tiles are plain bytes, and a frame's boxes lose their unused rows."""
    array = tensor.array
    if tensor.type.tiling and array.itemsize > 1:
        array = array.view(np.uint8)
    if isinstance(tensor, Stack):
        return replace(tensor, array=array.copy(), boxes=_copied(tensor.boxes))
    return Tensor(array[array[:, 4] > 0] if is_box_list(tensor.type) else array.copy(), tensor.type)


def is_box_list(given: TensorType) -> bool:
    return given.format == "boxes" and given.dtype == "float32" and given.shape[1:] == (given.columns.count,)
