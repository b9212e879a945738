"""The Run tab's jobs: run one frame and report on it, save its outputs, and fetch weights."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from neatviz.base.errors import InputError
from neatviz.base.units import counted, format_bytes
from neatviz.executor.execution import final_buffers, is_box_list
from neatviz.executor.results import BoundaryLoss, Results
from neatviz.executor.runner import execute, plain_route
from neatviz.graph.graph import split_reference
from neatviz.networks.zoo import download
from neatviz.ops.base import Tensor
from neatviz.ops.boundary import logical_array
from neatviz.ops.model import Model
from neatviz.ops.stack import Stack
from neatviz.ops.work import network_kind
from neatviz.render.previews import EncodedImage, Preview, Score, preview, stored_preview
from neatviz.render.recording.screen import source_frame
from neatviz.render.thumbnails import step_thumbnails
from neatviz.render.tiles import TileMap, gridded_preview, tile_map
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.jobs.process import report_progress

MAX_DOWNLOAD_BYTES = 256_000_000
_SMALL_DOWNLOAD_BYTES = 8_000_000  # sent with the report; a larger one is made on request
_MOST_RESULTS, _MOST_CARDS, _MOST_CROPS, _MOST_TILE_MAPS = 8, 60, 24, 40
_RESULT_SIDE, _TILE_MAP_SIDE, _CARD_SIDE = 1000, 720, 400
_RUN_SHARE = 0.6  # of the progress bar

Ranges = dict[str, list[list[float]]]  # a model's input_range and output_ranges


@dataclass(frozen=True)
class CropCard:
    box: Score  # that it was cut from
    picture: EncodedImage | None
    result: Preview | None  # unless the crop itself is the result


@dataclass(frozen=True)
class Result:
    name: str
    buffer: str
    shown: Preview
    source: Preview | None  # the picture that boxes or classes are of, or the sound that came in
    crops: tuple[CropCard, ...] = ()


@dataclass(frozen=True)
class BufferCard:
    buffer: str
    shown: Preview
    as_stored: bool = False


@dataclass(frozen=True)
class RunReport:
    results: tuple[Result, ...]
    cards: tuple[BufferCard, ...]
    buffers_left_out: int
    tile_maps: Mapping[str, TileMap]  # by buffer
    thumbnails: Mapping[str, str]  # by step
    measured_ms: Mapping[str, float]
    transfer_bytes: int
    notes: tuple[str, ...]
    stopped: Mapping[str, str]
    boundary_errors: tuple[BoundaryLoss, ...]
    ranges: Mapping[str, Ranges]  # for each int8 model, as measured in float32
    output_bytes: int
    npz: bytes | None


def run_frame(route: RouteGraph, inputs: Mapping[str, bytes]) -> RunReport:
    results = execute(route, inputs, inspect=True, progress=lambda done: report_progress(done * _RUN_SHARE))
    cards: list[BufferCard] = []
    shown = list(results.buffers)[:_MOST_CARDS]
    with np.errstate(all="ignore"):
        for index, name in enumerate(shown):
            cards += _cards(route, name, results.buffers[name])
            report_progress(_RUN_SHARE + (1 - _RUN_SHARE) * index / len(shown))
        final = [(name, buffer) for name, buffer in final_buffers(route).items() if buffer in results.buffers]
        headlines = tuple(_result(route, results, *each) for each in final[:_MOST_RESULTS])
        tile_maps, thumbnails = _tile_maps(route, results), step_thumbnails(route, results)
    output_bytes = sum(array.nbytes for array in results.outputs.values())
    return RunReport(
        headlines,
        tuple(cards),
        len(results.buffers) - len(shown),
        tile_maps,
        thumbnails,
        results.measured_ms,
        results.transfer_bytes,
        results.notes,
        results.stopped,
        results.boundary_errors,
        _measured_ranges(route, inputs, results),
        output_bytes,
        results.to_npz() if results.outputs and output_bytes <= _SMALL_DOWNLOAD_BYTES else None,
    )


def outputs_as_npz(route: RouteGraph, inputs: Mapping[str, bytes]) -> bytes:
    results = execute(route, inputs, progress=report_progress)
    if (size_bytes := sum(array.nbytes for array in results.outputs.values())) > MAX_DOWNLOAD_BYTES:
        problem = (
            f"The outputs are {format_bytes(size_bytes)}; the page sends {format_bytes(MAX_DOWNLOAD_BYTES)}."
        )
        raise InputError(problem, "Download the graph, and use 'neatviz run FILE -o results.npz'.")
    return results.to_npz()


def fetch_weights(name: str) -> str:
    download(name, report_progress)
    return name


def _tile_maps(route: RouteGraph, results: Results) -> dict[str, TileMap]:
    tiled = [(name, each) for name, each in results.buffers.items() if each.type.tiling and each.array.size]
    return {name: tile_map(route, name, tensor, _TILE_MAP_SIDE) for name, tensor in tiled[:_MOST_TILE_MAPS]}


def _cards(route: RouteGraph, name: str, tensor: Tensor) -> Iterator[BufferCard]:
    which = ""
    if isinstance(tensor, Stack):
        if not len(tensor.array):
            yield BufferCard(name, Preview("This frame has no boxes to crop.", text="No crops"))
            return
        tensor, which = tensor.item(0), f"The first of {counted(len(tensor.array), 'crop')}. "
    shown = gridded_preview(tensor, _CARD_SIDE) if tensor.type.tiling else preview(tensor, _CARD_SIDE)
    step = route.step[route.buffer[name].producer]
    yield BufferCard(name, replace(shown, caption=which + shown.caption))
    first_made_here = name == step.outputs[0] and not step.is_transfer
    if first_made_here and (stored := stored_preview(tensor, _CARD_SIDE)):
        yield BufferCard(name, stored, as_stored=True)


def _crops_result(route: RouteGraph, results: Results, name: str, buffer: str, stack: Stack) -> Result:
    """Each crop beside what was made of it. Boxes that were found in the crops also lie on the frame."""
    earlier = (each for each in results.stage_outputs.values() if isinstance(each, Stack))
    same_crops = (each for each in earlier if each.type.is_picture and each.framings == stack.framings)
    pictures = stack if stack.type.is_picture else next(same_crops, None)
    cards = tuple(
        CropCard(
            box,
            preview(pictures.item(index), _CARD_SIDE).picture if pictures else None,
            None if pictures is stack else preview(stack.item(index), _CARD_SIDE),
        )
        for index, box in enumerate(preview(stack.boxes, _CARD_SIDE).scores[:_MOST_CROPS])
    )
    count = len(stack.array)
    caption = f"{counted(count, 'crop')}{f', of which {len(cards)} are shown' * (count > len(cards))}."
    if not (count and is_box_list(stack.type) and (frame := source_frame(route, buffer))):
        return Result(name, buffer, Preview(caption), None, cards)
    found = preview(Tensor(np.concatenate(stack.array), stack.type), _RESULT_SIDE)
    return Result(
        name, buffer, replace(found, caption=caption), preview(results.buffers[frame], _RESULT_SIDE), cards
    )


def _result(route: RouteGraph, results: Results, name: str, buffer: str) -> Result:
    if isinstance(tensor := results.buffers[buffer], Stack):
        return _crops_result(route, results, name, buffer, tensor)
    beside = (results.buffers[other] for other in _made_with(route, buffer) if other in results.buffers)
    masks = next((other.array for other in beside if other.type.format == "masks"), None)
    shown = preview(tensor, _RESULT_SIDE, with_sound=True, masks=masks)
    origin = None if _is_drawn(route, buffer) else _origin(route, results, buffer)
    if origin and (shown.wav or tensor.type.format in ("boxes", "classes")):
        source = preview(origin, _RESULT_SIDE, with_sound=True)
        return Result(name, buffer, shown, replace(source, picture=None) if shown.wav else source)
    return Result(name, buffer, shown, None)


def _is_drawn(route: RouteGraph, buffer: str) -> bool:
    """Whether another result is a picture that was made from it, and so shows it already."""
    pictures = (route.buffer[name] for name in final_buffers(route).values())
    return any(each.type.is_picture and buffer in route.step[each.producer].inputs for each in pictures)


def _made_with(route: RouteGraph, buffer: str) -> Sequence[str]:
    """The outputs of the step that computed a buffer, before any transfers."""
    step = route.step[route.buffer[buffer].producer]
    return _made_with(route, step.inputs[0]) if step.is_transfer else step.outputs


def _origin(route: RouteGraph, results: Results, buffer: str) -> Tensor | None:
    """The earliest picture or sound on the way to a buffer, following each step's first input."""
    origin = None
    while inputs := route.step[route.buffer[buffer].producer].inputs:
        buffer = inputs[0]
        tensor = results.buffers[buffer]
        origin = tensor if tensor.type.is_picture or tensor.type.sample_rate else origin
    return origin


def _measured_ranges(route: RouteGraph, inputs: Mapping[str, bytes], results: Results) -> dict[str, Ranges]:
    """From a float32 run, since the routed one has already clipped to the present ranges."""
    computed = {loss.stage for loss in results.boundary_errors}
    quantised = {
        each.owner
        for step in route.steps
        for each in step.operations
        if each.work.kind == network_kind("int8")
    }
    if not (models := sorted(computed & quantised)):
        return {}
    exact = execute(plain_route(route), inputs, inspect=True).stage_outputs

    def ranges_of(*references: str) -> list[list[float]]:
        return [
            _range(exact[stage, port])
            for wanted_stage, wanted_port in map(split_reference, references)
            for stage, port in route.tensors
            if stage == wanted_stage and wanted_port in (None, port)
        ]

    return {
        name: Model.range_params(ranges_of(*route.graph.stages[name].inputs), ranges_of(name))
        for name in models
    }


def _range(tensor: Tensor) -> list[float]:
    """Its least and greatest value, rounded outwards to four digits."""
    values = logical_array(tensor)
    ends = ((float(values.min()), ROUND_FLOOR), (float(values.max()), ROUND_CEILING))
    return [
        float(Context(prec=4, rounding=rounding).create_decimal(end)) if math.isfinite(end) else 0.0
        for end, rounding in ends
    ]
