"""Runs frames along a route, and keeps what each stage remembers of each stream."""

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from neatviz.base.arguments import FUNCTION, MAPPING, expect
from neatviz.base.errors import InputError, suggest
from neatviz.base.files import FolderFiles, find_file, open_file
from neatviz.base.limits import MAX_RUN_BYTES
from neatviz.base.units import format_bytes
from neatviz.executor.execution import FrameRun, Segments, StreamState
from neatviz.executor.results import BoundaryLoss, Results
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Op, SourceData, Tensor
from neatviz.ops.clips import Clip, ClipFrame
from neatviz.ops.stack import Stack
from neatviz.planner.plan import plan
from neatviz.platforms.switching import switch_platform
from neatviz.route.route_graph import RouteGraph

Given = ArrayLike | bytes | str | os.PathLike[str] | ClipFrame
_PLAIN_PLATFORM = {"name": "one by one", "processors": {"numpy": {}}}


class Runner:
    """Runs frame after frame. A stage that skips a frame, by `every`, offers its last result again.

    With `inspect`, the results also keep every buffer, and the error that each model's boundary added.
    """

    def __init__(self, route: RouteGraph, *, inspect: bool = False) -> None:
        expect("Runner", route=(route, RouteGraph))
        self._segments = Segments(route)
        _check_size(route, sum(self._segments.sizes.values()), inspect)
        self.route, self.inspect = route, inspect
        self.watched: Collection[str] = ()  # buffers that the results keep, even without `inspect`
        self._streams: dict[int, StreamState] = {}
        self._plain: Runner | None = None  # the float32 run that the boundary's error is measured against

    def step(
        self,
        inputs: Mapping[str, Given] | None = None,
        *,
        stream: int = 0,
        progress: Callable[[float], None] | None = None,
    ) -> Results:
        """Run a stream's next frame. `inputs` gives source stages an array, or a file as a path or bytes."""
        expect("Runner.step", inputs=(inputs, MAPPING), stream=(stream, int), progress=(progress, FUNCTION))
        read = read_inputs(self.route, inputs or {})
        given = {name: each.first_frame() if isinstance(each, Clip) else each for name, each in read.items()}
        state = self._streams.setdefault(stream, StreamState())
        run = FrameRun(self.route, given, self._segments, state, self.inspect, self.watched)
        with np.errstate(all="ignore"):
            for index, step in enumerate(self.route.steps):
                run.take(step)
                if progress:
                    progress((index + 1) / len(self.route.steps))
        state.frame += 1
        results = run.results()
        return (
            replace(results, boundary_errors=self._boundary_errors(given, stream, results))
            if self.inspect
            else results
        )

    def _boundary_errors(
        self, given: Mapping[str, SourceData], stream: int, routed: Results
    ) -> tuple[BoundaryLoss, ...]:
        narrowing = (step for step in self.route.steps if step.network_on and step.network_on.narrows)
        operations = (operation for step in narrowing for operation in step.operations)
        accelerated = {each.owner for each in operations if each.work.is_accelerated and not each.is_absorbed}
        ports = [port for port in routed.stage_outputs if port[0] in accelerated]
        if not ports and not (accelerated and routed.gated):  # the plain run's gates must see every frame too
            return ()
        self._plain = self._plain or Runner(plain_route(self.route), inspect=True)
        plain, errors = self._plain.step(given, stream=stream).stage_outputs, []
        for port in (port for port in ports if port in plain):
            own, exact = _comparable(routed.stage_outputs[port], plain[port])
            if not exact.size:
                continue
            exact = exact.astype(np.float64)
            difference = own - exact
            relative = np.linalg.norm(difference) / (np.linalg.norm(exact) or 1)
            errors.append(BoundaryLoss(*port, float(np.abs(difference).max()), float(relative)))
        return tuple(errors)


def _comparable(routed: Tensor, plain: Tensor) -> tuple[Array, Array]:
    """The two runs may find slightly different boxes, so only crops of the very same pixels are compared."""
    if isinstance(routed, Stack) and isinstance(plain, Stack):
        rows = [index for index, framing in enumerate(routed.framings) if framing in plain.framings]
        return routed.array[rows], plain.array[[plain.framings.index(routed.framings[row]) for row in rows]]
    return routed.array, plain.array


def execute(
    route: RouteGraph,
    inputs: Mapping[str, Given] | None = None,
    *,
    inspect: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Results:
    """Run one frame: the first step of a new `Runner`."""
    expect("execute", route=(route, RouteGraph), inputs=(inputs, MAPPING), progress=(progress, FUNCTION))
    return Runner(route, inspect=inspect).step(inputs, progress=progress)


def source_stages(route: RouteGraph) -> dict[str, Op]:
    """The stages that can be given data."""
    return {step.owner: step.operations[0].op for step in route.steps if step.role == "source"}


def _check_size(route: RouteGraph, segment_bytes: int, inspect: bool) -> None:
    made = (output for step in route.steps for each in step.operations for output in each.output_types)
    needed = max([segment_bytes, *(each.size_bytes * each.rate.most for each in made)])
    needed = max(needed, sum(buffer.size_bytes for buffer in route.buffers) if inspect else 0)
    if needed > MAX_RUN_BYTES:
        problem = f"The run needs {format_bytes(needed)}; the limit is {format_bytes(MAX_RUN_BYTES)}."
        raise InputError(problem, "Use smaller tensors. The graph can still be planned and simulated.")


def read_inputs(route: RouteGraph, inputs: Mapping[str, Given]) -> dict[str, SourceData | Clip]:
    sources = source_stages(route)
    given: dict[str, SourceData | Clip] = {}
    for name, value in inputs.items():
        if name not in sources:
            raise InputError(f"There is no source stage '{name}' to take an input.", suggest(name, sources))
        try:
            given[name] = _read_input(value)
        except InputError as error:
            error.stage = name
            raise
    return given


def _read_input(value: Given) -> SourceData | Clip:
    if type(value) is np.ndarray:  # the test for a path takes longer than a small stage
        return value
    if isinstance(value, str | os.PathLike | bytes):
        try:
            files = FolderFiles(Path())
            clip = Clip.of(value if isinstance(value, bytes) else find_file(files, os.fspath(value), key=""))
            if not clip.is_video:
                return value if isinstance(value, bytes) else open_file(files, os.fspath(value), key="")
        except InputError as error:
            raise InputError(error.problem, "Check the path.") from None
        _ = clip.facts  # so that a fault in it is laid at this stage's door
        return clip
    try:
        return value if isinstance(value, ClipFrame) else np.asarray(value)
    except (ValueError, TypeError) as error:
        raise InputError(f"Its input is not an array: {error}") from None


def plain_route(route: RouteGraph) -> RouteGraph:
    """The same stages, one by one in float32, on one processor."""
    return plan(switch_platform(replace(route.graph, fuse=False, strategy="rules"), _PLAIN_PLATFORM))
