"""Lists of boxes as other ops take them: from a decoder or a tracker, or as a plain array from an input."""

from dataclasses import replace

from neatviz.graph.tensor import TensorType
from neatviz.ops.base import require


def box_list(given: TensorType) -> TensorType:
    """The type as float32 [rows, columns], or an error that says how to get there."""
    shape = given.shape[1:] if len(given.shape) == 3 and given.shape[0] == 1 else given.shape
    fits = (
        given.format in ("boxes", None) and given.dtype == "float32" and shape[1:] == (given.columns.count,)
    )
    fix = "Connect a box_decode stage, or an input of float32 [n, 6]: x1, y1, x2, y2, score and class."
    require(fits, "boxes", given, fix)
    return replace(given, shape=shape, format="boxes")
