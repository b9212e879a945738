"""A frame's crops in a run, or what was made of each of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from neatviz.graph.tensor import Framing, TensorType, numpy_dtype
from neatviz.kernels.arrays import Array
from neatviz.ops.base import Tensor


@dataclass(frozen=True)
class Stack(Tensor):
    """`array` has a first axis with an item for each crop, and may have none. `type` is an item's, as planned."""

    item_types: tuple[TensorType, ...]  # each with its own framing, and any scale that was measured on it
    boxes: Tensor  # the row that each crop was cut from
    framings: tuple[Framing, ...]  # of the crops themselves

    def item(self, index: int) -> Tensor:
        return Tensor(self.array[index, ...], self.item_types[index])


def stacked(
    items: Sequence[Tensor], planned: TensorType, boxes: Tensor, framings: tuple[Framing, ...]
) -> Stack:
    array = np.empty((len(items), *planned.shape), numpy_dtype(planned.dtype))
    for index, item in enumerate(items):
        array[index] = item.array.reshape(planned.shape)
    return Stack(array, planned, tuple(item.type for item in items), boxes, framings)


def placed(planned: TensorType, crop: Framing) -> TensorType:
    """The type for one crop. The plan knows the way from a crop to a tensor, and the run the way to the crop."""
    if planned.framing and planned.framing.is_in_crop:
        return replace(planned, framing=crop.then(planned.framing))
    return planned


def best_rows(boxes: Array, most: int, notes: list[str]) -> Array:
    """The positions of the boxes that there is room to crop, in their own order."""
    if len(boxes) > most:
        notes.append(f"A frame had more boxes than its 'max' of {most}, so the weakest were not cropped.")
    return np.sort(np.argsort(-boxes[:, 4], kind="stable")[:most])


def flattened(stacks: Sequence[Stack], notes: list[str]) -> Stack:
    """The crops that were cut for each of several earlier crops, as one stack."""
    first = stacks[0]
    boxes = np.concatenate([each.boxes.array for each in stacks])
    kept = best_rows(boxes, first.type.rate.most, notes).tolist()
    items = [each.item(index) for each in stacks for index in range(len(each.array))]
    framings = [framing for each in stacks for framing in each.framings]
    return stacked(
        [items[index] for index in kept],
        first.type,
        Tensor(boxes[kept], first.boxes.type),
        tuple(framings[index] for index in kept),
    )
