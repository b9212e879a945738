"""Any operator that has no kernel of ours, through onnx's reference implementation."""

import threading
from collections.abc import Callable
from typing import Any

import onnx
from onnx import helper

from neatviz.networks.network import Array, Operation

# The reference registers its operators lazily, and some keep state between calls.
_LOCK = threading.Lock()


def reference_kernel(operation: Operation) -> Callable[..., list[Any]]:
    from onnx.reference import ReferenceEvaluator  # slow to import, and most models never need it

    node = onnx.NodeProto.FromString(operation.proto)
    opsets = [helper.make_opsetid(domain, version) for domain, version in operation.opsets.items()]
    outputs = [onnx.ValueInfoProto(name=name) for name in operation.outputs if name]
    evaluator: ReferenceEvaluator | None = None

    def compute(*inputs: Array | None) -> list[Any]:
        nonlocal evaluator
        feeds = {
            name: value for name, value in zip(operation.inputs, inputs, strict=True) if value is not None
        }
        with _LOCK:
            if evaluator is None:  # operators that are defined as functions need the input types
                types = [
                    helper.make_tensor_value_info(
                        name, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape
                    )
                    for name, value in feeds.items()
                ]
                graph = helper.make_graph([node], "node", types, outputs)
                evaluator = ReferenceEvaluator(helper.make_model(graph, opset_imports=opsets))
            results = iter(evaluator.run(None, feeds))
        return [next(results) if name else None for name in operation.outputs]

    return compute
