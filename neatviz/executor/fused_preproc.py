"""Runs the front of a Preproc step as one kernel, where its members have the usual form."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from neatviz.kernels.numeric import normalize
from neatviz.kernels.preproc import preprocess
from neatviz.ops.base import Call, Tensor
from neatviz.ops.boundary import Quantize, clips
from neatviz.ops.pictures import ColorConvert, Layout, Normalize, Resize, plain_picture
from neatviz.planner.operations import Operation

_FRONTS = ([ColorConvert, Resize], [Resize, ColorConvert], [ColorConvert], [Resize], [])
_FORMS = [[*front, Normalize, *layout, Quantize] for front in _FRONTS for layout in ([Layout], [])]


def run_fused(operations: Sequence[Operation], source: Tensor) -> tuple[int, Tensor] | None:
    """How many members it ran, and the last one's output. None leaves them to run one by one."""
    kinds = [type(operation.op) for operation in operations]
    form = next((form for form in _FORMS if kinds[: len(form)] == form), None)
    given = source.type
    if form is None or given.dtype != "uint8" or not given.is_picture or given.channels_first:
        return None
    ops = {type(operation.op): operation.op for operation in operations[: len(form)]}
    scaling, narrowing, fitting = ops[Normalize], ops[Quantize], ops.get(Resize)
    assert isinstance(scaling, Normalize) and isinstance(narrowing, Quantize)
    if narrowing.quantization is None:  # the range comes from the float frame
        return None
    given, normalised = plain_picture(given), operations[form.index(Normalize)].output_types[0]
    ends = normalize(np.array([[[0] * 3, [255] * 3]], np.uint8), *scaling.statistics)
    if operations[len(form) - 1].inserted and clips(ends.min(), ends.max(), *narrowing.quantization):
        return None  # one by one, the run can say how much was clipped
    if not isinstance(fitting, Resize):
        fitting = Resize(width=given.picture_size[0], height=given.picture_size[1])
    array = preprocess(
        source.array.reshape(given.shape),
        source_format=given.format or "rgb",
        target_format=normalised.format or "rgb",
        width=fitting.width,
        height=fitting.height,
        mode=fitting.mode,
        pad_value=fitting.pad_value,
        mean=scaling.statistics[0],
        std=scaling.statistics[1],
        scale=narrowing.quantization[0],
        zero_point=narrowing.quantization[1],
    )
    result = operations[len(form) - 1].output_types[0]
    if isinstance(layout := ops.get(Layout), Layout):  # moving channels commutes with quantising
        array = layout.run(Call([Tensor(array, replace(normalised, dtype="int8"))], [result]))[0]
    return len(form), Tensor(array.reshape(result.shape), result)
