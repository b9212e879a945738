"""An ONNX file to the smallest graph that runs it: its inputs, the model and an output."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles
from neatviz.graph.document import from_document
from neatviz.graph.graph import Graph
from neatviz.importers.naming import RESULT, label_for, stage_names
from neatviz.networks.network import DynamicDimensionsError, Network
from neatviz.networks.reading import read_network
from neatviz.ops.model import Model

_MODEL = "net"


def import_onnx(name: str, data: bytes, dims: Mapping[str, Any]) -> Graph:
    """`name` is the path that the graph will use. `dims` gives the sizes of dynamic dimensions."""
    sizes = Model.read({"onnx": name, "dims": dims}).dims
    network = _read(data, sizes)
    names = stage_names([(tensor.name, "input") for tensor in network.inputs], (_MODEL, RESULT))
    stages: dict[str, Any] = {
        own: {
            "op": "input",
            "shape": tensor.shape,
            "dtype": tensor.dtype,
            "label": label_for(own, tensor.name),
        }
        for own, tensor in zip(names, network.inputs, strict=True)
    }
    stages[_MODEL] = {"op": "model", "inputs": names, "onnx": name, "dims": sizes or None}
    stages[RESULT] = {"op": "output", "inputs": _MODEL}
    graph = from_document({"name": PurePath(name).stem, "stages": stages})
    return replace(graph, files=NamedFiles({name: data}))


def _read(data: bytes, sizes: Mapping[str, int]) -> Network:
    try:
        network = read_network(data, sizes)
    except DynamicDimensionsError as error:
        options = " ".join(f"--set {shlex.quote(f'dims.{name}=SIZE')}" for name in error.names)
        raise DynamicDimensionsError(error.problem, f"Give each one a size: {options}", error.names) from None
    if not network.inputs:
        raise InputError("The model has no inputs, so a frame gives it nothing to do.", "Export it with one.")
    return network
