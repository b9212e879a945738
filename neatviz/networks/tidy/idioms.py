"""Exporters' roundabout ways of saying what an accelerator has an operator for."""

import numpy as np

from neatviz.networks.limits import reduced_axes
from neatviz.networks.network import Node
from neatviz.networks.nodes import new_node
from neatviz.networks.tidy.rewriting import Draft, Rule


def _idle_cast(cast: Node, draft: Draft) -> list[Node] | None:
    """The accelerator holds every real number in its own precision, whatever the file calls it."""
    source, result = draft.tensors[cast.inputs[0]], draft.tensors[cast.outputs[0]]
    reals = ("float16", "bfloat16", "float32", "float64")
    if source.dtype == result.dtype or (source.dtype in reals and result.dtype in reals):
        return [new_node("Identity", [source.name], result.name)]
    return None


def _turned(source: str, order: tuple[int, ...], draft: Draft) -> tuple[list[Node], str]:
    if list(order) == sorted(order):
        return [], source
    turned = draft.tensor(source, (draft.tensors[source].shape[axis] for axis in order))
    return [new_node("Transpose", [source], turned, perm=order)], turned


def _reshaped(source: str, result: str, draft: Draft) -> Node:
    shape = draft.constant(result, np.array(draft.tensors[result].shape, np.int64))
    return new_node("Reshape", [source, shape], result)


def _spatial_mean(mean: Node, draft: Draft) -> list[Node] | None:
    source = draft.tensors[mean.inputs[0]]
    rank, axes = len(source.shape), reduced_axes(mean, draft.network)
    if rank < 4 or not source.is_float or axes not in (list(range(2, rank)), list(range(1, rank - 1))):
        return None
    channels = 1 if axes[0] == 2 else rank - 1
    nodes, turned = _turned(source.name, (0, channels, *axes), draft)
    pooled = draft.tensor(source.name, (source.shape[0], source.shape[channels], *[1] * len(axes)))
    return [
        *nodes,
        new_node("GlobalAveragePool", [turned], pooled),
        _reshaped(pooled, mean.outputs[0], draft),
    ]


def _gather_as_slice(gather: Node, draft: Draft) -> list[Node] | None:
    source, indices = draft.tensors[gather.inputs[0]], draft.constants.get(gather.inputs[1])
    if indices is None or not indices.size or not source.size:
        return None
    axis = gather.attributes.get("axis", 0) % len(source.shape)
    length, count = source.shape[axis], indices.size
    start = int(indices.flat[0]) + (length if indices.flat[0] < 0 else 0)
    if not 0 <= start <= length - count or (np.diff(indices.reshape(-1)) != 1).any():
        return None
    sliced = draft.tensor(source.name, (*source.shape[:axis], count, *source.shape[axis + 1 :]))
    settings = [
        draft.constant(sliced, np.array([number], np.int64)) for number in (start, start + count, axis)
    ]
    return [new_node("Slice", [source.name, *settings], sliced), _reshaped(sliced, gather.outputs[0], draft)]


def _layer_norm(division: Node, draft: Draft) -> list[Node] | None:
    """As it was written before opset 17: (x - mean(x)) / sqrt(mean((x - mean(x))²) + epsilon)."""
    centring, root = draft.maker(division.inputs[0], "Sub"), draft.maker(division.inputs[1], "Sqrt")
    mean = centring and draft.maker(centring.inputs[1], "ReduceMean")
    addition = root and draft.maker(root.inputs[0], "Add")
    variance = addition and draft.maker(addition.inputs[0], "ReduceMean")
    if not (centring and mean and addition and variance) or mean.inputs[0] != centring.inputs[0]:
        return None
    source, axes = draft.tensors[mean.inputs[0]], reduced_axes(mean, draft.network) or []
    epsilon = draft.number(addition.inputs[1])
    keeps_axes = all(node.attributes.get("keepdims", 1) for node in (mean, variance))
    is_alike = len(axes) == 1 and axes == reduced_axes(variance, draft.network) and keeps_axes
    if epsilon is None or not is_alike or not _is_square_of(centring, variance.inputs[0], draft):
        return None
    order = (*(axis for axis in range(len(source.shape)) if axis != axes[0]), axes[0])
    nodes, turned = _turned(source.name, order, draft)
    gain = draft.constant(source.name, np.ones(source.shape[axes[0]], source.dtype))
    normal = draft.tensor(turned) if nodes else division.outputs[0]
    back = (
        [new_node("Transpose", [normal], *division.outputs, perm=np.argsort(order).tolist())] if nodes else []
    )
    return [*nodes, new_node("LayerNormalization", [turned, gain], normal, epsilon=epsilon), *back]


def _is_square_of(centring: Node, name: str, draft: Draft) -> bool:
    square = draft.maker(name, "Pow", "Mul")
    base = square and draft.maker(square.inputs[0], "Sub")
    if not (square and base) or base.inputs != centring.inputs:
        return False
    return draft.number(square.inputs[1]) == 2 if square.op_type == "Pow" else len(set(square.inputs)) == 1


def _division_by_constant(division: Node, draft: Draft) -> list[Node] | None:
    source, divisor = division.inputs
    if divisor not in draft.constant_names or not draft.tensors[divisor].is_float:
        return None
    inverse = draft.tensor(divisor)
    return [new_node("Reciprocal", [divisor], inverse), new_node("Mul", [source, inverse], *division.outputs)]


RULES = (
    Rule(("Cast", "CastLike"), _idle_cast, "idle Cast", "dropped"),
    Rule(("ReduceMean",), _spatial_mean, "ReduceMean", "over height and width read as a global pool"),
    Rule(("Gather",), _gather_as_slice, "Gather", "of neighbouring indices read as a Slice"),
    Rule(("Div",), _layer_norm, "layer normalisation", "recognised from its parts"),
    Rule(("Div",), _division_by_constant, "division", "by a constant read as a multiplication"),
)
