"""Bytes to a ModelProto that is safe to walk: whole, and within the limits."""

from collections.abc import Container, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError, Message

from neatviz.base.errors import InputError

MAX_FILE_BYTES = 512 * 2**20
MAX_NODES = 50_000

EXPORT_AGAIN = "Export the model to ONNX again."
_LOOKALIKES = {
    b"PK\x03\x04": "a zip archive, such as a PyTorch checkpoint",
    b"\x1f\x8b": "a gzip archive",
    b"\x89PNG": "a PNG picture",
    b"\xff\xd8\xff": "a JPEG picture",
    b"\x89HDF": "an HDF5 file, such as a Keras model",
    b"version https://git-lfs": "a Git LFS pointer",
    b"<": "HTML or XML text",
    b"{": "JSON text",
}


def parse_model(data: bytes) -> onnx.ModelProto:
    """The model in `data`, with its local functions inlined."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(
            f"The model is too large: it has {len(data) / 2**20:,.0f} MB, and the limit is 512 MB.",
            "Describe it by gmacs, params_m and output_shapes instead.",
        )
    model = onnx.ModelProto()
    try:
        model.ParseFromString(data)
    except DecodeError as error:
        raise _unreadable(data) from error
    if not (model.ir_version and model.graph.output and model.opset_import):
        raise _unreadable(data)
    # Only the main graph's own constants may be external: elsewhere, onnx would open the file itself.
    movable = list(stored_tensors(model.graph))
    _check_contents(model, {id(stored) for stored in movable})
    if _inlined_size(model) > MAX_NODES:
        raise InputError(
            f"The model has more than {MAX_NODES:,} nodes, which is the limit.",
            "Simplify it, or describe it by gmacs, params_m and output_shapes instead.",
        )
    if not model.functions:
        return model
    try:
        return onnx.inliner.inline_local_functions(model, convert_version=True)
    except Exception as error:  # onnx's native code raises many unrelated types
        raise InputError(f"The model's functions are not valid: {brief(error)}.", EXPORT_AGAIN) from error


def brief(error: Exception) -> str:
    """A library's message, cut to fit in a sentence."""
    return " ".join(str(error).split())[:300].rstrip(".") or type(error).__name__


def subgraphs(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield attribute.g
        yield from attribute.graphs


def constant_tensor(node: onnx.NodeProto) -> onnx.TensorProto | None:
    is_plain = node.op_type == "Constant" and node.output and [a.name for a in node.attribute] == ["value"]
    return node.attribute[0].t if is_plain else None


def stored_tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    yield from (stored for stored in map(constant_tensor, graph.node) if stored is not None)


def is_external(stored: onnx.TensorProto) -> bool:
    return stored.data_location == onnx.TensorProto.EXTERNAL or bool(stored.external_data)


def _unreadable(data: bytes) -> InputError:
    fix = "Choose a model that was exported as an .onnx file."
    if not data:
        return InputError("The model file is empty.", fix)
    for magic, kind in _LOOKALIKES.items():
        if data.startswith(magic):
            return InputError(f"The file is not an ONNX model: it looks like {kind}.", fix)
    if data.startswith(b"\x08"):  # the tag of ir_version, which exporters write first
        return InputError(
            f"The ONNX model is truncated or damaged: its {len(data):,} bytes do not hold a whole model.",
            "Copy or export the file again.",
        )
    return InputError("The file is not an ONNX model.", fix)


def _check_contents(message: Message, movable: Container[int]) -> None:
    """Visit every field, so that no place where a tensor can lie is forgotten."""
    fields: Iterable[tuple[Any, Any]]
    if isinstance(message, onnx.TensorProto):
        if is_external(message) and id(message) not in movable:
            raise InputError(
                f"The tensor {message.name!r} is kept as external data in a node or a subgraph, where none is read.",
                "Save the model as one file: onnx.save(onnx.load(PATH), NEW_PATH).",
            )
        fields = [(message.DESCRIPTOR.fields_by_name["name"], message.name)]  # listing would copy the data
    else:
        fields = message.ListFields()
    for field, value in fields:
        if field.type not in (field.TYPE_MESSAGE, field.TYPE_STRING) or field.name == "doc_string":
            continue
        for item in [value] if isinstance(value, Message | str | bytes) else value:
            if isinstance(item, Message):
                _check_contents(item, movable)
            elif isinstance(item, bytes):  # how protobuf hands over a string that is not UTF-8
                raise InputError("The ONNX model is damaged: a name in it is not text.", EXPORT_AGAIN)


def _all_nodes(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for graph in subgraphs(node):
            yield from _all_nodes(graph.node)


def _inlined_size(model: onnx.ModelProto) -> int:
    """Counted without inlining, since a few nested functions can stand for billions of nodes."""

    def calls(nodes: Iterable[onnx.NodeProto]) -> list[tuple[str, str, str]]:
        return [(node.domain, node.op_type, node.overload) for node in _all_nodes(nodes)]

    bodies: Mapping[tuple[str, str, str], list[tuple[str, str, str]]] = {
        (function.domain, function.name, function.overload): calls(function.node)
        for function in model.functions
    }
    sizes: dict[tuple[str, str, str], int] = {}
    try:
        for name in TopologicalSorter(bodies).static_order():
            sizes[name] = min(1 + sum(sizes[callee] for callee in bodies.get(name, ())), MAX_NODES + 1)
    except CycleError as error:
        raise InputError("A function in the model calls itself.", EXPORT_AGAIN) from error
    return sum(sizes.get(name, 1) for name in calls(model.graph.node))
