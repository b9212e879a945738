"""An ONNX file to the smallest graph that runs it: its inputs, the model and an output."""

import shlex
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, Resolver
from neatviz.graph.document import from_document
from neatviz.graph.graph import Graph
from neatviz.importers.naming import RESULT, label_for, stage_names
from neatviz.networks.dimensions import read_interface
from neatviz.networks.external import DataFiles, files_with_settings
from neatviz.networks.network import DynamicDimensionsError, Network
from neatviz.networks.reading import read_network
from neatviz.ops.model import Model
from neatviz.ops.model_inputs import tensor_type

_MODEL = "net"


def import_onnx(name: str, data: bytes, settings: Mapping[str, Any], files: Resolver) -> Graph:
    """`name` is the path that the graph will use. `settings` are the model's `dims` and `fixed_inputs`."""
    model = Model.read({"onnx": name, **settings})
    interface = read_interface(data).without(model.fixed_inputs)
    sizes = {own: size for own, size in interface.exported.items() if own in interface.dynamic} | model.dims
    network = _read(data, sizes, model.fixed_inputs, files_with_settings(files, name, data))
    names = stage_names([(tensor.name, "input") for tensor in network.inputs], (_MODEL, RESULT))
    stages: dict[str, Any] = {
        own: {
            "op": "input",
            "shape": tensor.shape,
            "dtype": tensor_type(tensor).dtype,
            "resizable": tensor.shape != interface.shapes[tensor.name] or None,
            "label": label_for(own, tensor.name),
        }
        for own, tensor in zip(names, network.inputs, strict=True)
    }
    stages[_MODEL] = {
        "op": "model",
        "inputs": names,
        "onnx": name,
        "fixed_inputs": model.fixed_inputs or None,
    }
    stages[RESULT] = {"op": "output", "inputs": _MODEL}
    graph = from_document({"name": PurePath(name).stem, "stages": stages})
    return replace(graph, files=NamedFiles({name: data}))


def _read(
    data: bytes, sizes: Mapping[str, int], fixed: Mapping[str, float], data_files: DataFiles
) -> Network:
    try:
        network = read_network(data, sizes, fixed, data_files)
    except DynamicDimensionsError as error:
        options = " ".join(f"--set {shlex.quote(f'dims.{name}=SIZE')}" for name in error.names)
        raise DynamicDimensionsError(error.problem, f"Give each one a size: {options}", error.names) from None
    if not network.inputs:
        raise InputError("The model has no inputs, so a frame gives it nothing to do.", "Export it with one.")
    return network
