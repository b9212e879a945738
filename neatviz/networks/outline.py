"""A model's outline: its ONNX file without the weights. It plans as the file does, and fits in a link.

What stays is the nodes, their names, the metadata that neatviz reads, and the settings: constants such as shapes,
indices, bounds and scales. Any other constant keeps only its shape and type, as external data that are nowhere.
"""

import hashlib
import math
from collections.abc import Iterator, Mapping

import onnx
from onnx import helper, numpy_helper

from neatviz.networks import shapes
from neatviz.networks.external import MOST_INDICES, MOST_SETTINGS, DataFiles, data_span, read_span
from neatviz.networks.metadata import OUTLINE_KEY, READ_KEYS, WEIGHTLESS_KEY
from neatviz.networks.parsing import constant_tensor, is_external, parse_model, subgraphs

_NOWHERE = "an-outline-has-no-weights"
_MOST_WHOLE_NUMBERS: Mapping[int, int] = {
    onnx.TensorProto.INT64: MOST_INDICES,
    onnx.TensorProto.INT32: MOST_INDICES,
    onnx.TensorProto.BOOL: 256,  # the reader computes with no more
}
_MOST_CHARACTERS = 1024  # an attribute of more is a compiled model, weights and all
_ALL = range(99)
# Where a constant is a weight, however small: positions among an operator's inputs.
_WEIGHT_INPUTS: Mapping[str, range | tuple[int, ...]] = {
    **dict.fromkeys(("Conv", "ConvTranspose", "DeformConv", "FusedConv", "PRelu"), _ALL),
    **dict.fromkeys(("Gemm", "FusedGemm", "MatMul", "FusedMatMul", "Einsum", "LSTM", "GRU", "RNN"), _ALL),
    **{f"{kind}Normalization": _ALL for kind in ("Batch", "Instance", "Layer", "Group", "RMS")},
    "ConvInteger": (0, 1),
    "MatMulInteger": (0, 1),
    "QLinearConv": (3, 8),
    "QLinearMatMul": (0, 3),
    "QGemm": (0, 3, 6),
}
_HANDING_ON = (
    *("Identity", "Cast", "QuantizeLinear", "DequantizeLinear"),
    *("Transpose", "Reshape", "Squeeze", "Unsqueeze"),
)


def outline_of(data: bytes, data_files: DataFiles = ()) -> tuple[str, bytes]:
    """The file's SHA-256, and its outline. An outline gives those of the file that it stands for.

    `data_files` are those of the model's that hold settings.
    """
    model = parse_model(data)
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    sha256 = metadata.get(OUTLINE_KEY) or hashlib.sha256(data).hexdigest()
    graph, weights = model.graph, _weight_names(model.graph)
    for name, stored in _constants(graph):
        if not _is_setting(stored) or name in weights:
            _leave_out(stored)
        elif is_external(stored):
            _take_in(stored, dict(data_files))
    for each in _graphs(graph):
        _strip(each, weights, is_main=each is graph)
    _drop_open_shapes(graph)
    outline = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import, graph=graph)
    kept = {key: metadata[key] for key in READ_KEYS if key in metadata}
    helper.set_model_props(outline, kept | {WEIGHTLESS_KEY: "true", OUTLINE_KEY: sha256})
    outline.DiscardUnknownFields()
    return sha256, outline.SerializeToString()


def _graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for inner in subgraphs(node):
            yield from _graphs(inner)


def _constants(graph: onnx.GraphProto) -> Iterator[tuple[str, onnx.TensorProto]]:
    yield from ((stored.name, stored) for stored in graph.initializer)
    for node in graph.node:
        if (stored := constant_tensor(node)) is not None:
            yield node.output[0], stored


def _weight_names(graph: onnx.GraphProto) -> set[str]:
    """The constants that learned layers read, even through a cast or a quantisation, and their added biases."""
    nodes = [node for each in _graphs(graph) for node in each.node]
    sizes = {name: math.prod(stored.dims) for each in _graphs(graph) for name, stored in _constants(each)}
    layers = [node for node in nodes if node.op_type in _WEIGHT_INPUTS]
    results = {name for node in layers for name in node.output}
    unread = [
        name for node in layers for at, name in enumerate(node.input) if at in _WEIGHT_INPUTS[node.op_type]
    ]
    for node in nodes:
        if node.op_type == "Add" and results.intersection(node.input):
            unread += [name for name in node.input if sizes.get(name) != 1]
    sources = {name: node.input[:1] for node in nodes if node.op_type in _HANDING_ON for name in node.output}
    reached = set()
    while unread:
        reached.add(name := unread.pop())
        unread += sources.pop(name, ())
    return reached & sizes.keys()


def _is_setting(stored: onnx.TensorProto) -> bool:
    return math.prod(stored.dims) <= _MOST_WHOLE_NUMBERS.get(stored.data_type, MOST_SETTINGS)


def _empty(stored: onnx.TensorProto) -> None:
    stored.CopyFrom(onnx.TensorProto(name=stored.name, dims=stored.dims, data_type=stored.data_type))


def _leave_out(stored: onnx.TensorProto) -> None:
    _empty(stored)
    stored.data_location = stored.EXTERNAL
    stored.external_data.add(key="location", value=_NOWHERE)


def _take_in(stored: onnx.TensorProto, data_files: Mapping[str, bytes]) -> None:
    if (span := data_span(stored)).location not in data_files:
        _leave_out(stored)
        return
    tensor = shapes.tensor_info(stored.name, stored.dims, stored.data_type)
    stored.CopyFrom(numpy_helper.from_array(read_span(tensor, span, data_files[span.location]), stored.name))


def _fill_with_zeros(stored: onnx.TensorProto) -> None:
    """For where the reader takes no external data. Zeros compress to almost nothing."""
    zeros = onnx.TensorProto(raw_data=bytes(len(stored.raw_data))) if stored.raw_data else onnx.TensorProto()
    for name in ("float_data", "double_data", "int32_data", "int64_data", "uint64_data"):
        getattr(zeros, name).extend([0] * len(getattr(stored, name)))
    zeros.string_data.extend([b""] * len(stored.string_data))
    _empty(stored)
    stored.MergeFrom(zeros)


def _strip(graph: onnx.GraphProto, weights: set[str], *, is_main: bool) -> None:
    """Remove the remaining weights, and notes such as the stack traces that torch leaves."""
    constants = dict(_constants(graph))
    for name, stored in constants.items():
        if not is_main and (name in weights or not _is_setting(stored)):
            _fill_with_zeros(stored)
    for sparse in graph.sparse_initializer:
        sparse.Clear()
    declared = [value for value in graph.value_info if value.name not in constants]
    del graph.value_info[:], graph.quantization_annotation[:]
    graph.value_info.extend(declared)
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *constants.values()):
        part.ClearField("doc_string")
        part.ClearField("metadata_props")
    for node in graph.node:
        if constant_tensor(node) is None:
            for attribute in node.attribute:
                _strip_attribute(attribute)


def _drop_open_shapes(graph: onnx.GraphProto) -> None:
    """The reader can use a declared shape only if the inputs settle it. A dynamic model has many that they do not."""

    def open_sizes(value: onnx.ValueInfoProto) -> set[str]:
        return {dim.dim_param for dim in value.type.tensor_type.shape.dim if dim.dim_param}

    settled = set[str]().union(*map(open_sizes, graph.input))
    declared = [value for value in graph.value_info if open_sizes(value) <= settled]
    del graph.value_info[:]
    graph.value_info.extend(declared)


def _strip_attribute(attribute: onnx.AttributeProto) -> None:
    """Classical models, such as trees and linear classifiers, keep what they have learned in attributes."""
    sparse = [attribute.sparse_tensor] * attribute.HasField("sparse_tensor") + list(attribute.sparse_tensors)
    for stored in (attribute.t, *attribute.tensors, *(each.values for each in sparse)):
        if not _is_setting(stored):
            _fill_with_zeros(stored)
    if len(attribute.floats) > MOST_SETTINGS:
        attribute.floats[:] = [0.0] * len(attribute.floats)
    if len(attribute.ints) > MOST_INDICES:
        attribute.ints[:] = [0] * len(attribute.ints)
    if len(attribute.s) > _MOST_CHARACTERS:
        attribute.s = b""
