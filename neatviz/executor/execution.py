"""Follows a route step by step. Buffers are views into each segment's memory, so sharing copies nothing.

A source's array stands in for its buffer, as the memory that a camera or the application has already filled.
No step writes to its inputs, so the caller's array is safe.
"""

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neatviz.executor.fused_preproc import run_shortcut
from neatviz.executor.results import BoundaryLoss, Results
from neatviz.graph.arguments import FUNCTION, MAPPING, expect
from neatviz.graph.errors import InputError, suggest
from neatviz.graph.files import FolderFiles, open_file
from neatviz.graph.limits import MAX_RUN_BYTES
from neatviz.graph.tensor import TensorType, numpy_dtype
from neatviz.graph.units import format_bytes
from neatviz.kernels.arrays import Array
from neatviz.ops.application import Output, Tap
from neatviz.ops.base import Call, NotComputableError, Tensor
from neatviz.ops.model_part import ModelPart
from neatviz.ops.sources import Source
from neatviz.planner.operations import Operation
from neatviz.planner.passes import plan
from neatviz.planner.route import Buffer, RouteGraph, Step
from neatviz.platforms.switching import switch_platform

Given = ArrayLike | bytes | str | os.PathLike[str]
_PLAIN_PLATFORM = {"name": "one by one", "processors": {"numpy": {}}}


def execute(
    route: RouteGraph,
    inputs: Mapping[str, Given] | None = None,
    *,
    inspect: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Results:
    """Run one frame. `inputs` gives source stages an array, or a picture, WAV or .npy file as a path or bytes.

    With `inspect`, the results also keep every buffer, and the error that each model's boundary added.
    """
    expect("execute", route=(route, RouteGraph), inputs=(inputs, MAPPING), progress=(progress, FUNCTION))
    given = _read_inputs(route, inputs or {})
    run = _Run(route, given, inspect)
    with np.errstate(all="ignore"):
        for index, step in enumerate(route.steps):
            run.take(step)
            if progress:
                progress((index + 1) / len(route.steps))
    results = run.results()
    return replace(results, boundary_errors=_boundary_errors(route, given, results)) if inspect else results


def source_stages(route: RouteGraph) -> dict[str, Source]:
    """The stages that can be given data."""
    operations = (operation for step in route.steps for operation in step.operations)
    return {operation.owner: operation.op for operation in operations if isinstance(operation.op, Source)}


def _read_inputs(route: RouteGraph, inputs: Mapping[str, Given]) -> dict[str, Array | bytes]:
    sources = source_stages(route)
    given: dict[str, Array | bytes] = {}
    for name, value in inputs.items():
        if name not in sources:
            raise InputError(f"There is no source stage '{name}' to take an input.", suggest(name, sources))
        if isinstance(value, str | os.PathLike):
            try:
                value = open_file(FolderFiles(Path()), os.fspath(value), key="")
            except InputError as error:
                raise InputError(error.problem, "Check the path.", stage=name) from None
        try:
            given[name] = value if isinstance(value, bytes) else np.asarray(value)
        except (ValueError, TypeError) as error:
            raise InputError(f"Its input is not an array: {error}", stage=name) from None
    return given


class _Run:
    def __init__(self, route: RouteGraph, given: Mapping[str, Array | bytes], inspect: bool) -> None:
        self.route, self.given, self.inspect = route, given, inspect
        sizes = self.segment_sizes = route.segment_sizes()
        made = (output for step in route.steps for each in step.operations for output in each.output_types)
        needed = max([sum(sizes.values()), *(output.size_bytes for output in made)])
        needed = max(needed, sum(buffer.size_bytes for buffer in route.buffers) if inspect else 0)
        if needed > MAX_RUN_BYTES:
            problem = f"The run needs {format_bytes(needed)}; the limit is {format_bytes(MAX_RUN_BYTES)}."
            raise InputError(problem, "Use smaller tensors. The graph can still be planned and simulated.")
        self.segments: dict[tuple[str, str], Array] = {}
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
        if step.operations and isinstance(step.operations[0].op, Output):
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
            self.transfer_bytes += tensor.array.nbytes if step.is_transfer else 0
        self.measured_ms[step.id] = (time.perf_counter() - began) * 1000
        if step.operations and isinstance(step.operations[0].op, Tap):
            self.taps[step.id] = _for_the_caller(self.held[step.outputs[0]]).array
        if self.inspect:
            copies = {
                number: Tensor(each.array.copy(), each.type)
                for number, each in tensors.items()
                if number not in self.kept_tensors
            }
            self.kept_tensors.update(copies)
            self.kept_buffers.update(
                {name: self.kept_tensors[self.route.buffer[name].tensor] for name in step.outputs}
            )

    def _run_operations(self, step: Step, tensors: dict[int, Tensor]) -> None:
        pending = list(step.operations)
        while pending:
            ran, notes = pending[:1], list[str]()
            inputs = [tensors[number] for number in ran[0].inputs]
            if (
                step.op == "preproc"
                and _is_chain(pending)
                and (shortcut := run_shortcut(pending, inputs[0], notes))
            ):
                ran, results = pending[: shortcut[0]], [shortcut[1]]
            else:
                results = self._run_one(ran[0], inputs, notes)
            tensors.update(zip(ran[-1].outputs.values(), results, strict=True))
            self.notes += [f"Stage '{ran[-1].owner}': {note}" for note in notes]
            del pending[: len(ran)]
            if (
                pending and not self.inspect
            ):  # what lies between fused operations is dropped once it has been read
                wanted = {number for operation in pending for number in operation.inputs}
                wanted.update(self.route.buffer[name].tensor for name in step.outputs)
                for number in tensors.keys() - wanted:
                    del tensors[number]

    def _run_one(self, operation: Operation, inputs: list[Tensor], notes: list[str]) -> list[Tensor]:
        try:
            results = operation.op.run(
                Call(inputs, operation.output_types, self.given.get(operation.owner), notes)
            )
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


def plain_route(route: RouteGraph) -> RouteGraph:
    """The same stages, one by one in float32, on one processor."""
    return plan(switch_platform(replace(route.graph, fuse=False, strategy="rules"), _PLAIN_PLATFORM))


def _boundary_errors(
    route: RouteGraph, given: Mapping[str, Array | bytes], routed: Results
) -> tuple[BoundaryLoss, ...]:
    operations = [operation for step in route.steps for operation in step.operations]
    accelerated = {
        each.owner for each in operations if isinstance(each.op, ModelPart) and each.op.accelerated
    }
    ports = [port for port in routed.stage_outputs if port[0] in accelerated]
    plain = execute(plain_route(route), given, inspect=True).stage_outputs if ports else {}
    errors = []
    for port in ports:
        exact = plain[port].array.astype(np.float64)
        difference = routed.stage_outputs[port].array - exact
        relative = np.linalg.norm(difference) / (np.linalg.norm(exact) or 1)
        errors.append(BoundaryLoss(*port, float(np.abs(difference).max()), float(relative)))
    return tuple(errors)
