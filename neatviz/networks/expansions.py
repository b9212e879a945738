"""Operators that stand for several of ONNX's plain ones: the QOperator forms, and onnxruntime's fused operators.

They are written out while reading, since ONNX can neither infer the shapes of onnxruntime's own nor run them.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from neatviz.networks.network import Node, TensorInfo
from neatviz.networks.nodes import new_node

_MICROSOFT = "com.microsoft."
# The names of the numbers in a fused operator's `activation_params`.
_ACTIVATION_SETTINGS = {"LeakyRelu": ("alpha",), "HardSigmoid": ("alpha", "beta")}


class _Writer:
    """Collects the nodes that replace one."""

    def __init__(self, node: Node, tensors: Mapping[str, TensorInfo]) -> None:
        self.node, self.tensors = node, tensors
        self.nodes: list[Node] = []

    def add(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        name = f"{self.node.outputs[0]}/{op_type}_{len(self.nodes)}"
        self.nodes.append(new_node(op_type, inputs, name, **attributes))
        return name

    def number(self, value: float) -> str:
        """A constant of the type of the node's first input."""
        array = np.array(value, self.tensors[self.node.input(0)].dtype)
        return self.add("Constant", value=numpy_helper.from_array(array))

    def attributes(self, *left_out: str) -> dict[str, Any]:
        return {key: value for key, value in self.node.attributes.items() if not key.startswith(left_out)}

    def real(self, position: int, axis: int = 1) -> str:
        """The input at `position`, dequantised by the scale and zero point that follow it."""
        return self.add("DequantizeLinear", *map(self.node.input, range(position, position + 3)), axis=axis)

    def bias(self, position: int, scales: Sequence[int]) -> list[str]:
        """A bias in whole numbers has the product of two scales as its own."""
        if not self.node.input(position):
            return []
        scale = self.add("Mul", *map(self.node.input, scales))
        return [self.add("DequantizeLinear", self.node.input(position), scale, axis=-1)]

    def quantized(self, value: str, position: int, like: int = 0) -> str:
        """By the scale at `position`. With no zero point after that, it has the type of the input at `like`."""
        scale, zero_point = self.node.input(position), self.node.input(position + 1)
        dtype = np.dtype(self.tensors[zero_point or self.node.input(like)].dtype)
        element_type = helper.np_dtype_to_tensor_dtype(dtype)
        return self.add("QuantizeLinear", value, scale, zero_point, output_dtype=element_type)

    def activated(self, value: str, numbers: Sequence[float]) -> str:
        kind = self.node.attributes.get("activation")
        if kind == "Clip":
            return self.add(kind, value, *(self.number(bound) for bound in numbers))
        settings = dict(zip(_ACTIVATION_SETTINGS.get(kind or "", ()), numbers, strict=False))
        return self.add(kind, value, **settings) if kind else value


def _quantized_conv(write: _Writer) -> str:
    value = write.add(
        "Conv", write.real(0), write.real(3, 0), *write.bias(8, (1, 4)), **write.node.attributes
    )
    return write.quantized(value, 6)


def _quantized_gemm(write: _Writer) -> str:
    weights = write.real(3, 0 if write.node.attributes.get("transB") else 1)
    settings = {
        **write.node.attributes,
        "beta": write.node.attributes.get("alpha", 1.0),
    }  # it scales its bias too
    value = write.add("Gemm", write.real(0), weights, *write.bias(6, (1, 4)), **settings)
    return write.quantized(value, 7) if write.node.input(7) else value


def _quantized_pair(op_type: str, write: _Writer) -> str:
    return write.quantized(write.add(op_type, write.real(0, -2), write.real(3, -1)), 6)


def _quantized_single(op_type: str, write: _Writer) -> str:
    return write.quantized(write.add(op_type, write.real(0), **write.attributes("channels_last", "opset")), 3)


def _quantized_concat(write: _Writer) -> str:
    parts = [write.real(position) for position in range(2, len(write.node.inputs), 3)]
    return write.quantized(write.add("Concat", *parts, **write.node.attributes), 0, like=2)


def _fused_conv(write: _Writer) -> str:
    value = write.add("Conv", *write.node.inputs[:3], **write.attributes("activation"))
    value = write.add("Add", value, write.node.input(3)) if write.node.input(3) else value
    return write.activated(value, write.node.attributes.get("activation_params", ()))


def _fused_gemm(write: _Writer) -> str:
    given = (write.node.attributes.get(f"activation_{name}") for name in ("alpha", "beta"))
    value = write.add("Gemm", *write.node.inputs, **write.attributes("activation"))
    return write.activated(value, [number for number in given if number is not None])


def _fused_product(write: _Writer) -> str:
    factors = []
    for name, letter in zip(write.node.inputs, "AB", strict=True):
        axes = list(range(len(write.tensors[name].shape)))
        if write.node.attributes.get(f"transBatch{letter}"):
            axes = [*axes[1:-1], axes[0], axes[-1]]
        if write.node.attributes.get(f"trans{letter}"):
            axes[-2:] = axes[-2:][::-1]
        factors.append(name if axes == sorted(axes) else write.add("Transpose", name, perm=axes))
    value, alpha = write.add("MatMul", *factors), write.node.attributes.get("alpha", 1)
    return value if alpha == 1 else write.add("Mul", value, write.number(alpha))


def _gelu(approximate: str, write: _Writer) -> str:
    value = write.add("Add", *write.node.inputs) if write.node.input(1) else write.node.input(0)
    return write.add("Gelu", value, approximate=approximate)


def _quick_gelu(write: _Writer) -> str:
    value = write.node.input(0)
    scaled = write.add("Mul", value, write.number(write.node.attributes.get("alpha", 1.702)))
    return write.add("Mul", value, write.add("Sigmoid", scaled))


def _skip_layer_norm(write: _Writer) -> str:
    value, skipped, gain, shift, bias = map(write.node.input, range(5))
    total = write.add("Sum", *filter(None, (value, skipped, bias)))
    epsilon = write.node.attributes.get("epsilon", 1e-12)
    return write.add("LayerNormalization", total, gain, shift, epsilon=epsilon)


def _plain(op_type: str, write: _Writer) -> str:
    return write.add(op_type, *write.node.inputs, **write.node.attributes)


_EXPANSIONS: Mapping[str, Callable[[_Writer], str]] = {
    "QLinearConv": _quantized_conv,
    "QLinearMatMul": partial(_quantized_pair, "MatMul"),
    **{f"{_MICROSOFT}QLinear{kind}": partial(_quantized_pair, kind) for kind in ("Add", "Mul")},
    **{
        f"{_MICROSOFT}QLinear{kind}": partial(_quantized_single, kind)
        for kind in ("AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax")
    },
    **{f"{_MICROSOFT}{kind}": partial(_plain, kind) for kind in ("QuantizeLinear", "DequantizeLinear")},
    f"{_MICROSOFT}QLinearConcat": _quantized_concat,
    f"{_MICROSOFT}QGemm": _quantized_gemm,
    f"{_MICROSOFT}FusedConv": _fused_conv,
    f"{_MICROSOFT}FusedGemm": _fused_gemm,
    f"{_MICROSOFT}FusedMatMul": _fused_product,
    f"{_MICROSOFT}Gelu": partial(_gelu, "none"),
    f"{_MICROSOFT}BiasGelu": partial(_gelu, "none"),
    f"{_MICROSOFT}FastGelu": partial(_gelu, "tanh"),
    f"{_MICROSOFT}QuickGelu": _quick_gelu,
    f"{_MICROSOFT}SkipLayerNormalization": _skip_layer_norm,
}


def expand(node: Node, tensors: Mapping[str, TensorInfo]) -> list[Node] | None:
    """The plain nodes that `node` stands for, if it is of a kind and a form that is known here."""
    has_one_output = any(node.outputs[:1]) and not any(node.outputs[1:])
    if node.op_type not in _EXPANSIONS or not has_one_output or node.attributes.get("channels_last"):
        return None
    write = _Writer(node, tensors)
    try:
        _EXPANSIONS[node.op_type](write)
    except (KeyError, ValueError, TypeError, IndexError):  # too few inputs, or attributes of another kind
        return None
    *others, last = write.nodes
    return [*others, new_node(last.op_type, last.inputs, node.outputs[0], **last.attributes)]
