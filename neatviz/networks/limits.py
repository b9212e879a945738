"""One row of an accelerator's operator table, and why an operation does not meet it."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from neatviz.networks.network import Network, Node

Precision = Literal["int8", "bf16"]


class OperatorRule(BaseModel):
    """The precisions in which an accelerator runs an operator, and its limits. Unset means no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dtypes: tuple[Precision, ...] = ("int8", "bf16")
    max_stride: PositiveInt | None = None
    max_dilation: PositiveInt | None = None
    max_window: PositiveInt | None = Field(None, description="A window over the whole input is exempt.")
    power_of_two_stride: bool = False
    one_group_or_depthwise: bool = False
    modes: tuple[str, ...] | None = Field(None, description="The values that `mode` may have.")
    nearest_by_power_of_two: bool = False
    zero_fill: bool = Field(False, description="Padding is with a constant zero.")
    exponents: tuple[float, ...] | None = Field(None, description="The constant exponents allowed.")
    channels_only: bool = Field(False, description="The operator works along the channel axis alone.")
    positive_steps: bool = False
    constant_indices: bool = False
    keeps_batch_axis: bool = False


def broken_limit(rule: OperatorRule, operation: Node, network: Network) -> str | None:
    """The first limit that the operation breaks, as words that follow the operator's name."""
    checks = (_window_limits, _mode_limits, _operand_limits, _axis_limits)
    return next((reason for check in checks for reason in check(rule, operation, network)), None)


def _is_power_of_two(number: float) -> bool:
    return math.frexp(number)[0] == 0.5


def _shape(network: Network, name: str) -> tuple[int, ...]:
    return network.tensors[name].shape if name else ()


def _setting(operation: Node, network: Network, position: int, attribute: str = "") -> list[float] | None:
    """A setting given as an input or, in old opsets, an attribute: empty if omitted, None if it varies."""
    name = operation.input(position)
    value = network.constants.get(name) if name else operation.attributes.get(attribute, ())
    return None if value is None else [float(item) for item in np.unique(value)]


def _window_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    source = _shape(network, operation.input(0))
    strides = operation.attributes.get("strides") or (1,)
    dilation = max(operation.attributes.get("dilations") or (1,))
    window = operation.attributes.get("kernel_shape") or (1,)
    groups = operation.attributes.get("group", 1)
    if rule.max_stride and max(strides) > rule.max_stride:
        yield f"has a stride of {max(strides)}, over the limit of {rule.max_stride}"
    if rule.power_of_two_stride and not all(map(_is_power_of_two, strides)):
        yield "has a stride that is not a power of two"
    if rule.max_dilation and dilation > rule.max_dilation:
        yield f"has a dilation of {dilation}, over the limit of {rule.max_dilation}"
    if rule.max_window and max(window) > rule.max_window and window != source[2:]:
        yield f"has a window of {max(window)}, over the limit of {rule.max_window}"
    if rule.one_group_or_depthwise and groups not in (1, *source[1:2]):
        yield f"has {groups} groups and is not depthwise"


def _mode_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    mode = operation.attributes.get("mode", "constant" if operation.op_type == "Pad" else "nearest")
    if rule.modes is not None and mode not in rule.modes:
        yield f"uses {mode} mode"
    if rule.nearest_by_power_of_two and mode == "nearest":
        sizes = zip(_shape(network, operation.input(0)), _shape(network, operation.outputs[0]), strict=False)
        if not all(before and _is_power_of_two(after / before) for before, after in sizes):
            yield "uses nearest mode with a scale that is not a power of two"


def _operand_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    if rule.zero_fill and _setting(operation, network, 2, "value") not in ([], [0]):
        yield "fills with a value other than zero"
    if rule.exponents is not None:
        exponents = _setting(operation, network, 1)
        if exponents is None or len(exponents) != 1:
            yield "has an exponent that is not one constant"
        elif exponents[0] not in rule.exponents:
            yield f"has the exponent {exponents[0]:g}"
    if rule.positive_steps:
        steps = _setting(operation, network, 4)
        if steps is None or min(steps, default=1) < 1:
            yield "has a step that is not a positive constant"
    if rule.constant_indices and operation.input(1) not in network.constant_names:
        yield "has indices that are not constant"


def _axis_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    shape = _shape(network, operation.input(0))
    if len(shape) < 2:  # a vector has only channels
        return
    if rule.channels_only:
        # Three axes may be [batch, channels, time] or [batch, tokens, channels].
        allowed = [{1}, {2}] if len(shape) == 3 else [{1}]
        axes = {axis for axis in _worked_axes(operation, len(shape)) if shape[axis] > 1}
        if not any(axes <= channels for channels in allowed):
            yield f"works over axis {max(axes - {1})}, not the channels"
    if rule.keeps_batch_axis:
        if operation.op_type == "Transpose":
            if (operation.attributes.get("perm") or (len(shape) - 1,))[0] != 0:
                yield "moves the batch axis"
        elif operation.attributes.get("axis", 1) % len(shape) == 0:
            yield "works along the batch axis"


def _worked_axes(operation: Node, rank: int) -> range:
    old_softmax = operation.op_type.endswith("max") and operation.opset < 13
    default = 0 if operation.op_type.startswith("Arg") else 1 if old_softmax else -1
    axis = operation.attributes.get("axis", default) % rank
    return range(axis, rank if old_softmax or operation.op_type.endswith("Normalization") else axis + 1)
