"""The stages that pyneat has no call for, as Python functions. Most are for the user to fill in."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from neatviz.graph.rate import ONCE
from neatviz.graph.tensor import TensorType
from neatviz.ops.base import Op
from neatviz.ops.detection import TopK
from neatviz.ops.typecheck import TypedStage
from neatviz.render.programs.neat.loop import gives_list, is_gate
from neatviz.render.programs.neat.source import function
from neatviz.render.programs.writing import comment, described, listed

_IDLE = ("input", "output", "tap", "queue")  # in the plan too, they only hand data over


def _top_k(op: TopK, given: str) -> list[str]:
    softmax = ["values = np.exp(values - values.max())", "values /= values.sum()"]
    return [
        f"values = {given}.reshape(-1).astype(np.float32)",
        *softmax * op.softmax,
        f'order = np.argsort(-values, kind="stable")[:{op.k}]',
        "return np.column_stack([order, values[order]])  # rows of class and score",
    ]


_BODIES: dict[str, Callable[[Any, str], list[str]]] = {"top_k": _top_k}


def is_left_to_user(op: Op) -> bool:
    """Whether the plan does work here that the program does not."""
    return op.keyword not in (*_IDLE, *_BODIES)


def stage_function(stage: TypedStage, name: str, arguments: Sequence[str]) -> list[str]:
    if body := _BODIES.get(stage.op.keyword):
        return function(name, arguments, [*comment(described(stage)), *body(stage.op, arguments[0])])
    purpose = stage.op.summary().partition(". ")[0].rstrip(".")  # any more is about neatviz's own runs
    task = f"TODO: {described(stage)}. {purpose}."
    if not stage.outputs:
        return function(name, arguments, [*comment(task), "pass"])
    types = list(stage.outputs.values())
    wanted = listed(map(str, types[:3])) + " and so on" * (len(types) > 3)
    is_like_input = stage.input_types and (types[0].shape, types[0].dtype) == (
        stage.input_types[0].shape,
        stage.input_types[0].dtype,
    )
    if len(types) > 1:
        value = f"[{', '.join(map(_zeros, types))}]"
    else:
        value = arguments[0] if is_like_input else _zeros(types[0])
    if gives_list(stage.op):
        count = math.ceil(stage.op.output_rate(ONCE).items)
        value, wanted = f"[{value}] * {count}", f"a list of {wanted}"
    elif is_gate(stage.op):
        wanted += ", or None to skip the stages after it"
    return function(name, arguments, [*comment(f"{task} Return {wanted}."), f"return {value}"])


def _zeros(wanted: TensorType) -> str:
    dtype = {"bfloat16": "uint16", "bool": "bool_"}.get(wanted.dtype, wanted.dtype)  # as numpy has them
    return f"np.zeros({wanted.shape}, np.{dtype})"
