"""Shortcuts through a chain of fused ops, so that a frame is never held in float32 only to be narrowed again."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from neatviz.graph.tensor import YUV_FORMATS, TensorType
from neatviz.kernels.arrays import Array, strips
from neatviz.kernels.numeric import normalize
from neatviz.kernels.preproc import preprocess
from neatviz.ops.base import Call, Op, Tensor
from neatviz.ops.boundary import Cast, Quantize, clips
from neatviz.ops.pictures import ColorConvert, Layout, Normalize, Resize, plain_picture


class Chained(Protocol):
    """An op in a fused step, whose only reader is the next."""

    @property
    def op(self) -> Op: ...
    @property
    def output_types(self) -> tuple[TensorType, ...]: ...
    @property
    def inserted(self) -> bool: ...


_FRONTS: tuple[list[type[Op]], ...] = (
    [ColorConvert, Resize],
    [Resize, ColorConvert],
    [ColorConvert],
    [Resize],
    [],
)
Shortcut = Callable[[Sequence[Chained], Tensor, list[str]], Tensor | None]


def run_shortcut(
    operations: Sequence[Chained], source: Tensor, notes: list[str]
) -> tuple[int, Tensor] | None:
    """How many of the leading operations it ran, and the last one's output. None if no shortcut applies."""
    given = source.type
    if given.dtype != "uint8" or not given.is_picture or given.channels_first:
        return None
    kinds = [type(operation.op) for operation in operations]
    for form, shortcut in _FORMS:
        if kinds[: len(form)] == form and (result := shortcut(operations[: len(form)], source, notes)):
            return len(form), result
    return None


def _in_one_kernel(operations: Sequence[Chained], source: Tensor, notes: list[str]) -> Tensor | None:
    ops = {type(operation.op): operation.op for operation in operations}
    scaling, narrowing, fitting = ops[Normalize], ops[Quantize], ops.get(Resize)
    assert isinstance(scaling, Normalize) and isinstance(narrowing, Quantize)
    if narrowing.quantization is None:
        return None
    if source.type.format in YUV_FORMATS and isinstance(operations[0].op, Resize):
        return None  # resizing YUV halves its colour detail, which the kernel would keep
    if operations[-1].inserted:
        ends = normalize(np.array([[[0] * 3, [255] * 3]], np.uint8), *scaling.statistics)
        if clips(ends.min(), ends.max(), *narrowing.quantization):
            return None  # one by one, the run can say how much of a model's input was clipped
    given = plain_picture(source.type)
    if not isinstance(fitting, Resize):
        fitting = Resize(width=given.picture_size[0], height=given.picture_size[1])
    array = preprocess(
        source.array.reshape(given.shape),
        source_format=given.format or "rgb",
        target_format=operations[-1].output_types[0].format or "rgb",
        width=fitting.width,
        height=fitting.height,
        mode=fitting.mode,
        pad_value=fitting.pad_value,
        mean=scaling.statistics[0],
        std=scaling.statistics[1],
        scale=narrowing.quantization[0],
        zero_point=narrowing.quantization[1],
    )
    return _laid_out(array, operations, narrowing.quantization)


def _by_table(operations: Sequence[Chained], source: Tensor, notes: list[str]) -> Tensor | None:
    """Normalise and narrow each of the 256 levels once, and look the pixels up. This is exact."""
    scaling, narrowing = operations[0].op, operations[-1].op
    if isinstance(narrowing, Quantize) and narrowing.quantization:
        return None
    given = plain_picture(source.type)
    planes = source.array.reshape(given.shape).transpose(2, 0, 1)
    # Levels that the frame lacks must not widen a range that is taken from it.
    levels = np.stack([np.arange(256).clip(plane.min(), plane.max()) for plane in planes], axis=-1)[None]
    floats = Tensor(
        np.asarray(scaling.run(Call([Tensor(levels, given)], []))[0]), replace(given, dtype="float32")
    )
    table = narrowing.run(Call([floats], operations[-1].output_types, notes=notes))[0]
    entries = table.array if isinstance(table, Tensor) else table
    result = np.empty(given.shape, entries.dtype)
    for rows in strips(*given.shape[:2]):
        for channel, plane in enumerate(planes):
            result[rows, :, channel] = entries[0, :, channel][plane[rows]]
    return _laid_out(result, operations, table.type.quantization if isinstance(table, Tensor) else None)


def _laid_out(array: Array, operations: Sequence[Chained], quantization: tuple[float, int] | None) -> Tensor:
    """Moving the channels commutes with narrowing, so it is done last, on the smaller array."""
    result = replace(operations[-1].output_types[0], quantization=quantization)
    return Tensor(
        (np.moveaxis(array, -1, 0) if result.channels_first else array).reshape(result.shape), result
    )


_LAYOUTS: tuple[list[type[Op]], ...] = ([Layout], [])
_FORMS: list[tuple[list[type[Op]], Shortcut]] = [
    ([*front, Normalize, *layout, Quantize], _in_one_kernel) for front in _FRONTS for layout in _LAYOUTS
]
_FORMS += [([Normalize, *layout, last], _by_table) for layout in _LAYOUTS for last in (Quantize, Cast)]
