"""Small models for tests, written in ONNX's text syntax, and the two ways to run them."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from neatviz.networks.reading import read_network
from neatviz.networks.running import run_piece
from neatviz.networks.splitting import whole_network

SAMPLES = Path(__file__).parents[2] / "sample_graphs"
LIGHT = Path(onnx.__file__).parent / "backend" / "test" / "data" / "light"


def parse(text, opset=17, **weights):
    """`text` is a graph without its name. A weight given as a shape is filled with seeded noise."""
    model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": {opset}, "local": 1]> test {text}')
    random = np.random.default_rng(0)
    for name, value in weights.items():
        array = random.normal(0, 0.3, value).astype(np.float32) if isinstance(value, tuple) else value
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def build(text, opset=17, **weights):
    return parse(text, opset, **weights).SerializeToString()


def noise(network, seed=1):
    random = np.random.default_rng(seed)
    return [random.normal(size=tensor.shape).astype(tensor.dtype) for tensor in network.inputs]


def run_whole(network, inputs):
    return run_piece(network, whole_network(network), inputs)


def run_pieces(network, pieces, inputs):
    values = {tensor.name: value for tensor, value in zip(network.inputs, inputs, strict=True)}
    for piece in pieces:
        results = run_piece(network, piece, [values[tensor.name] for tensor in piece.inputs])
        values.update(zip((tensor.name for tensor in piece.outputs), results, strict=True))
    return [values[tensor.name] for tensor in network.outputs]


def run_onnxruntime(data, inputs):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(data, options)
    return session.run(None, {arg.name: x for arg, x in zip(session.get_inputs(), inputs, strict=True)})


def assert_matches_onnxruntime(data, dims=None, tolerance=1e-4):
    network = read_network(data, dims)
    inputs = noise(network)
    expected = run_onnxruntime(data, inputs)
    for tensor, ours, theirs in zip(network.outputs, run_whole(network, inputs), expected, strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        assert tensor.shape == ours.shape or tensor.name in network.bounded
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max(initial=1))
    return network
