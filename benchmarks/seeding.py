"""The reference models come without weights. These give them seeded ones that behave as trained ones do."""

import math
import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper
from onnxruntime import quantization

from neatviz.networks.nodes import in_order
from neatviz.networks.operators import kernel_for
from neatviz.networks.reading import read_network

CLASSES, CANDIDATES_SHARE, THRESHOLD_LOGIT = 80, 5e-4, math.log(0.25 / 0.75)


def seeded(data, feed, dims):
    """Noise for weights, with each convolution scaled and centred on `feed`, as by a folded batch normalisation.

    Values then neither fade nor blow up with depth, and a detector finds a few hundred candidates.
    """
    model, network = onnx.load_from_string(data), read_network(data, dims)
    random, values = np.random.default_rng(0), {**network.constants, **feed}
    nodes, fresh = {node.output[0]: node for node in model.graph.node}, {}
    reshaped = {step.inputs[0] for step in network.steps if step.op_type == "Reshape"}
    for step in (*network.deferred, *network.steps):
        kernel, given = kernel_for(step, network.tensors), [values.get(name) for name in step.inputs]
        learned = {}
        if step.op_type in ("Conv", "ConvTranspose", "Gemm", "MatMul", "LayerNormalization", "Add"):
            for position, name in enumerate(step.inputs):
                if (
                    name in network.constant_names
                    and given[position].size > 1
                    and not np.ptp(given[position])
                ):
                    noise = random.normal(0, 0.1, given[position].shape)
                    is_gain = (step.op_type, position) == ("LayerNormalization", 1)
                    learned[position] = given[position] = (noise + is_gain).astype(given[position].dtype)
        if 1 in learned and learned[1].ndim > 1:
            plain = kernel(*given[:2])[0].astype(np.float32)
            is_map = plain.ndim == 4 and plain[0, 0].size > 1 and 2 in learned
            mean = plain.mean(axis=(0, 2, 3), keepdims=True) if is_map else 0
            spread = (plain - mean).std()
            learned[1] /= spread
            if is_map:
                learned[2] -= mean.ravel() / spread
                if step.outputs[0] in reshaped and plain.shape[1] == CLASSES:
                    learned[2] += THRESHOLD_LOGIT - np.quantile((plain - mean) / spread, 1 - CANDIDATES_SHARE)
        for position, value in learned.items():  # exporters store equal tensors once, so each gets a new name
            fresh[name := f"{step.outputs[0]}/seeded{position}"] = value
            nodes[step.outputs[0]].input[position] = name
        values.update(zip(step.outputs, kernel(*given), strict=False))
    model.graph.initializer.extend(numpy_helper.from_array(value, name) for name, value in fresh.items())
    _drop_unread(model.graph)
    return model.SerializeToString()


def _drop_unread(graph):
    read, kept = {output.name for output in graph.output}, []
    for node in reversed(in_order(graph.node)):
        if read.intersection(node.output):
            read.update(node.input)
            kept.append(node)
    del graph.node[:]
    graph.node.extend(reversed(kept))
    for index, tensor in reversed(list(enumerate(graph.initializer))):
        if tensor.name not in read:
            del graph.initializer[index]


class _OneFeed(quantization.CalibrationDataReader):
    def __init__(self, feed):
        self.feeds = iter([feed])

    def get_next(self):
        return next(self.feeds, None)


def quantized(data, feed, form):
    """By onnxruntime's own quantiser, in the form QDQ, QOperator or MatMulInteger."""
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(data)
        if form == "MatMulInteger":
            quantization.quantize_dynamic(source, target, op_types_to_quantize=["MatMul"])
        else:
            quantization.quantize_static(
                source,
                target,
                _OneFeed(feed),
                quant_format=quantization.QuantFormat[form],
                activation_type=quantization.QuantType.QUInt8,
                reduce_range=True,  # or else onnxruntime's sums saturate on a CPU without VNNI
            )
        return target.read_bytes()
