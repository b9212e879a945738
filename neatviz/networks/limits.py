"""One row of an accelerator's operator table, and why an operation does not meet it."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from neatviz.networks.layout import free_tensors
from neatviz.networks.network import Network, Node

Precision = Literal["int8", "bf16", "fp16"]
_DEFAULT_MODES = {"Pad": "constant", "GridSample": "linear"}


class OperatorRule(BaseModel):
    """The precisions in which an accelerator runs an operator, and its limits. Unset means no limit."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    dtypes: tuple[Precision, ...] = ("int8", "bf16", "fp16")
    max_stride: PositiveInt | None = None
    max_dilation: PositiveInt | None = None
    max_window: PositiveInt | None = Field(None, description="A window over the whole input is exempt.")
    power_of_two_stride: bool = False
    one_group_or_depthwise: bool = False
    max_depthwise_stride: PositiveInt | None = None
    counts_padding: bool = Field(False, description="Where it pads, `count_include_pad` is set.")
    modes: tuple[str, ...] | None = Field(None, description="The values that `mode` may have.")
    padding_modes: tuple[str, ...] | None = Field(None, description="Likewise for `padding_mode`.")
    nearest_by_power_of_two: bool = False
    nearest_by_whole_factor: bool = Field(
        False, description="With half_pixel and floor, any whole factor will do."
    )
    exact: bool = Field(False, description="It is not the tanh approximation.")
    max_inputs: PositiveInt | None = None
    max_lone_axis: PositiveInt | None = Field(
        None, description="The length of a single axis that it reduces."
    )
    zero_fill: bool = Field(False, description="Padding is with a constant zero.")
    exponents: tuple[float, ...] | None = Field(None, description="The constant exponents allowed.")
    channels_only: bool = Field(False, description="The operator works along the channel axis alone.")
    positive_steps: bool = False
    constant_indices: bool = False
    keeps_batch_axis: bool = False


def broken_limit(rule: OperatorRule, operation: Node, network: Network) -> str | None:
    """The first limit that the operation breaks, as words that follow the operator's name."""
    checks = (_window_limits, _group_limits, _mode_limits, _operand_limits, _axis_limits)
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
    if rule.max_stride and max(strides) > rule.max_stride:
        yield f"has a stride of {max(strides)}, over the limit of {rule.max_stride}"
    if rule.power_of_two_stride and not all(map(_is_power_of_two, strides)):
        yield "has a stride that is not a power of two"
    if rule.max_dilation and dilation > rule.max_dilation:
        yield f"has a dilation of {dilation}, over the limit of {rule.max_dilation}"
    if rule.max_window and max(window) > rule.max_window and window != source[2:]:
        yield f"has a window of {max(window)}, over the limit of {rule.max_window}"
    if (
        rule.counts_padding
        and _pads(operation, network)
        and not operation.attributes.get("count_include_pad")
    ):
        yield "pads without count_include_pad"


def _pads(operation: Node, network: Network) -> bool:
    get = operation.attributes.get
    if not get("auto_pad", "").startswith("SAME"):
        return any(get("pads", ()))
    before, after = (_shape(network, name)[2:] for name in (operation.inputs[0], operation.outputs[0]))
    sides = zip(before, after, get("kernel_shape", ()), get("strides") or [1] * len(before), strict=False)
    return any((made - 1) * stride + window > given for given, made, window, stride in sides)


def _group_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    groups, stride = operation.attributes.get("group", 1), max(operation.attributes.get("strides") or (1,))
    if rule.one_group_or_depthwise and groups not in (1, *_shape(network, operation.input(0))[1:2]):
        yield f"has {groups} groups and is not depthwise"
    if rule.max_depthwise_stride and groups > 1 and stride > rule.max_depthwise_stride:
        yield f"is depthwise with a stride of {stride}, over the limit of {rule.max_depthwise_stride}"


def _mode_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    get = operation.attributes.get
    mode = get("mode", _DEFAULT_MODES.get(operation.op_type, "nearest")).removeprefix("bi")  # bilinear, once
    if rule.modes is not None and mode not in rule.modes:
        yield f"uses {get('mode', mode)} mode"
    if rule.padding_modes is not None and get("padding_mode", "zeros") not in rule.padding_modes:
        yield f"pads by {get('padding_mode', 'zeros')}"
    if rule.exact and get("approximate", "none") != "none":
        yield f"uses the {get('approximate')} approximation"
    if rule.nearest_by_power_of_two and mode == "nearest":
        sizes = list(
            zip(*(_shape(network, name) for name in (operation.input(0), operation.outputs[0])), strict=False)
        )
        sampling = get("coordinate_transformation_mode", "half_pixel"), get("nearest_mode")
        is_whole = all(before and after % before == 0 for before, after in sizes)
        if not (
            all(before and _is_power_of_two(after / before) for before, after in sizes)
            or (rule.nearest_by_whole_factor and is_whole and sampling == ("half_pixel", "floor"))
        ):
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
    if rule.max_inputs and len(operation.inputs) > rule.max_inputs:
        yield f"has {len(operation.inputs)} inputs, over the limit of {rule.max_inputs}"


def _axis_limits(rule: OperatorRule, operation: Node, network: Network) -> Iterator[str]:
    shape = _shape(network, operation.input(0))
    if rule.max_lone_axis:
        axes = reduced_axes(operation, network)
        if axes is None:
            yield "has axes that are not constant"
        elif len(axes) == 1 and shape[axes[0]] > rule.max_lone_axis:
            yield f"reduces one axis of {shape[axes[0]]:,}, over the limit of {rule.max_lone_axis}"
    if len(shape) < 2:  # a vector has only channels
        return
    is_free = (rule.channels_only or rule.keeps_batch_axis) and operation.input(0) in free_tensors(network)
    if rule.channels_only:
        # Three axes may be [batch, channels, time] or [batch, tokens, channels].
        allowed = range(1, len(shape)) if is_free or len(shape) == 3 else [1]
        worked = {axis for axis in _worked_axes(operation, len(shape)) if shape[axis] > 1}
        if not any(worked <= {channels} for channels in allowed):
            yield f"works over axis {max(worked - {1})}, not the channels"
    if rule.keeps_batch_axis and not (is_free and _has_no_batch_to_keep(operation, network)):
        if operation.op_type == "Transpose":
            if (operation.attributes.get("perm") or (len(shape) - 1,))[0] != 0:
                yield "moves the batch axis"
        elif operation.attributes.get("axis", 1) % len(shape) == 0:
            yield "works along the batch axis"


def _has_no_batch_to_keep(operation: Node, network: Network) -> bool:
    """A batch of one can go anywhere. Attention puts its queries, keys and values first only to part them."""
    parts_attention = operation.attributes.get("perm") == (2, 0, 3, 1, 4)
    return parts_attention or all(info.shape[0] == 1 for info in network.inputs if len(info.shape) > 1)


def reduced_axes(operation: Node, network: Network) -> list[int] | None:
    """In order, and counted from the first. None if they vary."""
    rank, axes = len(_shape(network, operation.input(0))), _setting(operation, network, 1, "axes")
    if axes is None:
        return None
    every = [] if operation.attributes.get("noop_with_empty_axes") else list(range(rank))
    return sorted({int(axis) % rank for axis in axes if rank}) or every


def _worked_axes(operation: Node, rank: int) -> range:
    old_softmax = operation.op_type.endswith("max") and operation.opset < 13
    default = 0 if operation.op_type.startswith("Arg") else 1 if old_softmax else -1
    axis = operation.attributes.get("axis", default) % rank
    return range(axis, rank if old_softmax or operation.op_type.endswith("Normalization") else axis + 1)
