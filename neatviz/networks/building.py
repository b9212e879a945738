"""Write an ONNX model node by node."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from neatviz.kernels.arrays import Array
from neatviz.networks.metadata import LABELS_KEY, WEIGHTLESS_KEY

# Fixed, so that the bytes do not change with the version of onnx.
_OPSET = 17
_IR_VERSION = 8

WeightSource = Callable[[str, tuple[int, ...]], Array]  # a checkpoint's tensor, by name and shape


class ModelBuilder:
    """Collects the nodes and weights of a float32 model."""

    def __init__(self, metadata: Mapping[str, str] | None = None) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        self._metadata = dict(metadata or {})

    def add(self, op_type: str, *inputs: str | Array, output: str = "", **attributes: Any) -> str:
        """Add a node and return its output's name. An array among the inputs becomes a weight."""
        output = output or f"{op_type.lower()}{len(self._nodes)}"
        names = [item if isinstance(item, str) else self.store(item) for item in inputs]
        self._nodes.append(helper.make_node(op_type, names, [output], **attributes))
        return output

    def store(self, value: Array) -> str:
        """Add a weight and return its name, so that several nodes can read it."""
        name = f"weight{len(self._weights)}"
        stored = value.astype(np.float32) if value.dtype.kind == "f" else value
        self._weights.append(numpy_helper.from_array(stored, name))
        return name

    def placeholder(self, shape: Sequence[int]) -> str:
        """A weight that has only a shape. It marks the model as one that cannot be run."""
        self._metadata[WEIGHTLESS_KEY] = "true"
        return self.add("ConstantOfShape", np.array(shape, np.int64))

    def finish(
        self,
        name: str,
        inputs: Mapping[str, Sequence[int]],
        outputs: Mapping[str, Sequence[int]],
        labels: Sequence[str] = (),
    ) -> bytes:
        sources, results = (
            [helper.make_tensor_value_info(key, onnx.TensorProto.FLOAT, shape) for key, shape in side.items()]
            for side in (inputs, outputs)
        )
        model = helper.make_model(
            helper.make_graph(self._nodes, name, sources, results),
            producer_name="neatviz",
            ir_version=_IR_VERSION,
            opset_imports=[helper.make_opsetid("", _OPSET)],
        )
        model.graph.initializer.extend(self._weights)  # here, since each helper above would copy them
        helper.set_model_props(model, self._metadata | ({LABELS_KEY: json.dumps(labels)} if labels else {}))
        return bytes(model.SerializeToString())
