"""What a run's video shows of each frame.

1. A picture that an output is handed.
2. Or else the picture that an encoder reads.
3. Or else the source's frame, with the outputs' boxes drawn on it.

On a frame in which the first or second is missing, as behind a closed gate, the source's frame stands in.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from neatviz.base.errors import InputError
from neatviz.executor.execution import final_buffers, is_box_list
from neatviz.graph.tensor import YUV_FORMATS, BoxColumns, Framing, TensorType
from neatviz.kernels import colour, resize
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Tensor
from neatviz.ops.overlay import draw_detections, usual_thickness
from neatviz.ops.stack import Stack
from neatviz.route.route_graph import RouteGraph


def _is_frame(given: TensorType) -> bool:
    is_crop = given.framing and given.framing.is_in_crop
    return given.is_picture and not given.channels_first and not is_crop


def source_frame(route: RouteGraph, buffer: str) -> str | None:
    """The earliest picture on the way to a buffer. Of several ways, the first input's comes first."""
    pending, seen = [buffer], set()
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            inputs = route.step[route.buffer[name].producer].inputs
            if _is_frame(route.buffer[name].type) and not any(
                route.buffer[i].type.is_picture for i in inputs
            ):
                return name
            pending += reversed(inputs)
    return None


def has_frames(route: RouteGraph) -> bool:
    return any(_is_frame(buffer.type) for buffer in route.buffers)


class Screen:
    def __init__(self, route: RouteGraph, longest_side: int | None = None) -> None:
        handed = list(final_buffers(route).values())
        encoded = [step.inputs[0] for step in route.steps if step.role == "encoder"]
        types = {buffer.id: buffer.type for buffer in route.buffers}
        pictures = (name for name in handed + encoded if _is_frame(types[name]))
        self.picture = next((name for name in pictures if types[name].dtype == "uint8"), None)
        ways = [self.picture] if self.picture else [*handed, *types]
        source = next(filter(None, (source_frame(route, name) for name in ways)), None)
        if source is None:
            raise InputError("The graph has no picture to show in a video.", "Save .jsonl or .npz instead.")
        self.source = source
        self.results = [
            name
            for name in ([] if self.picture else dict.fromkeys(handed))
            if not _is_frame(types[name]) and source_frame(route, name) in (source, None)
        ]
        size = types[self.picture or source].picture_size
        scale = min(1, (longest_side or max(size)) / max(size))
        self.width, self.height = (max(1, round(side * scale)) for side in size)

    @property
    def buffers(self) -> set[str]:
        """Those that a run must keep for it."""
        return {self.picture or self.source, self.source, *self.results}

    def draw(self, kept: Mapping[str, Tensor]) -> Array:
        """An RGB picture, always of the same size."""
        shown = kept.get(self.picture or self.source) or kept.get(self.source)
        if shown is None:
            return np.zeros((self.height, self.width, 3), np.uint8)
        picture, (width, height) = _rgb(shown), shown.type.picture_size
        if (width, height) != (self.width, self.height):
            picture = resize.resize(picture, self.width, self.height, "letterbox", 0)
        framing = Framing(width, height, self.width, self.height, self.width / width, self.height / height)
        results = [kept[name] for name in self.results if name in kept]
        masks = [
            each.array for each in results if each.type.format == "masks" and not isinstance(each, Stack)
        ]
        drawn = set[bytes]()
        thickness = max(2, usual_thickness(self.height))  # YUV loses a thinner line's colour
        for boxes in sorted(_box_lists(results, width, height), key=lambda each: each.type.format == "boxes"):
            rows = boxes.array.copy()
            rows[[row[:4].tobytes() in drawn for row in rows], 4] = 0  # a crop's class replaces its box's
            drawn.update(row[:4].tobytes() for row in rows[rows[:, 4] > 0])
            own = next((each for each in masks if len(each) == len(rows) and is_box_list(boxes.type)), None)
            picture = draw_detections(
                picture,
                rows,
                boxes.type.columns,
                boxes.type.labels,
                masks=own,
                framing=framing,
                thickness=thickness,
            )
        return picture


def _box_lists(results: list[Tensor], width: int, height: int) -> Iterator[Tensor]:
    """Each result as rows of boxes. A classifier's best class labels the crop, or the frame, that it is of."""
    for result in results:
        given = result.type
        if given.format == "classes" and given.dtype == "float32" and len(given.shape) == 2:
            whole = Tensor(
                np.array([[0, 0, width, height, 0, 0]], np.float32), replace(given, columns=BoxColumns())
            )
            boxes = result.boxes if isinstance(result, Stack) else whole
            rows = boxes.array.copy()
            rows[:, [5, 4]] = result.array[..., 0, :]
            yield Tensor(rows, replace(given, columns=boxes.type.columns))
        elif is_box_list(given):
            yield Tensor(result.array.reshape(-1, given.shape[1]), given)
    yield from (result.boxes for result in results if isinstance(result, Stack))


def _rgb(picture: Tensor) -> Array:
    given, (width, height) = picture.type, picture.type.picture_size
    levels = picture.array if given.format in YUV_FORMATS else picture.array.reshape(height, width, -1)
    if given.dtype != "uint8":  # an input, which holds a picture's levels in its own element type
        levels = np.nan_to_num(levels.astype(np.float32) + 128 * (given.dtype == "int8")).clip(0, 255)
    return colour.convert_colour(levels.astype(np.uint8, copy=False), given.format or "rgb", "rgb")
