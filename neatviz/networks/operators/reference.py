"""Any operator that has no kernel of ours, through onnx's reference implementation."""

import threading
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx
from onnx import helper

from neatviz.kernels.arrays import Array
from neatviz.networks.network import Node, TensorInfo
from neatviz.networks.operators.windows import HALF_TYPES

# The reference registers its operators lazily.
_REGISTRY_LOCK = threading.Lock()
# It lacks the early forms of a few operators, such as DequantizeLinear, but has all of this opset's.
_COMPLETE_OPSET = 21


def reference_kernel(operation: Node, tensors: Mapping[str, TensorInfo]) -> Callable[..., list[Any]]:
    evaluator: Any = None  # made on the first call, since it needs the input types
    running = threading.Lock()  # some operators keep state during a call

    def compute(*inputs: Array | None) -> list[Any]:
        nonlocal evaluator
        feeds = {name: x for name, x in zip(operation.inputs, inputs, strict=True) if x is not None}
        for name, x in feeds.items():
            if tensors[name].dtype in HALF_TYPES and isinstance(x, np.ndarray):  # a run may hold it widened
                feeds[name] = x.astype(tensors[name].dtype, copy=False)
        with _REGISTRY_LOCK:
            evaluator = evaluator or _evaluator(operation, feeds)
        with running:
            results = iter(evaluator.run(None, feeds))
        return [next(results) if name else None for name in operation.outputs]

    return compute


def _evaluator(operation: Node, feeds: Mapping[str, Array]) -> Any:
    from onnx.reference import ReferenceEvaluator  # slow to import, and most models never need it

    inputs = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    outputs = [onnx.ValueInfoProto(name=name) for name in operation.outputs if name]
    graph = helper.make_graph([onnx.NodeProto.FromString(operation.proto)], "node", inputs, outputs)
    opsets = [helper.make_opsetid(domain, version) for domain, version in operation.opsets.items()]
    model = helper.make_model(graph, opset_imports=opsets)
    try:
        return ReferenceEvaluator(model)
    except RuntimeError:
        if operation.opset >= _COMPLETE_OPSET or not onnx.defs.has(operation.op_type):
            raise
        return ReferenceEvaluator(onnx.version_converter.convert_version(model, _COMPLETE_OPSET))
