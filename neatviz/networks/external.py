"""Weights that a model keeps in data files beside it. A plan needs only their shapes, and a run reads them."""

import hashlib
import math
import posixpath
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import PureWindowsPath

import numpy as np
import onnx
from onnx import helper

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver, open_beside
from neatviz.kernels.arrays import Array
from neatviz.networks.network import DataSpan, Network, TensorInfo
from neatviz.networks.nodes import to_array
from neatviz.networks.parsing import EXPORT_AGAIN, is_external, parse_model, stored_tensors

DataFiles = tuple[tuple[str, bytes], ...]  # each one's location, as the model gives it, and its bytes

MOST_SETTINGS = 8  # in one constant, such as a shape or a scale. Exporters keep those inside the model
MOST_INDICES = 4096  # in one constant. torch puts a longer list of them among the weights


def may_shape_the_plan(stored: onnx.TensorProto) -> bool:
    return math.prod(stored.dims) <= (MOST_INDICES if stored.data_type == stored.INT64 else MOST_SETTINGS)


def data_span(stored: onnx.TensorProto) -> DataSpan:
    entries = {entry.key: entry.value for entry in stored.external_data}
    if not all(isinstance(value, str) for value in entries.values()):  # protobuf gives bytes for bad UTF-8
        raise InputError(f"The external data of {stored.name!r} have no valid place.", EXPORT_AGAIN)
    path = PureWindowsPath(entries.get("location", ""))  # which knows both kinds of slash, and drives
    if path.anchor or ".." in path.parts or not path.parts:
        raise InputError(
            f"The tensor {stored.name!r} is kept as external data in {entries.get('location', '')[:200]!r}, "
            "which is not a file in the model's folder.",
            "Save the model again with its data beside it.",
        )
    offset, length = entries.get("offset", "0"), entries.get("length", "0")
    if not all(number.isdecimal() and len(number) < 19 for number in (offset, length)):
        raise InputError(f"The external data of {stored.name!r} have no valid place.", EXPORT_AGAIN)
    return DataSpan(path.as_posix(), int(offset), int(length) or None)


@lru_cache(maxsize=3)
def _locations(data: bytes) -> Mapping[str, bool]:
    """Each data file, and whether it holds settings."""
    locations: dict[str, bool] = {}
    if b"location" in data:  # which spares most models a second parsing
        for stored in filter(is_external, stored_tensors(parse_model(data).graph)):
            location = data_span(stored).location
            locations[location] = locations.get(location, False) or may_shape_the_plan(stored)
    return locations


def data_paths(model_path: str, data: bytes) -> tuple[str, ...]:
    """The paths by which a graph's resolver is asked for a model's data files."""
    return tuple(_path(model_path, location) for location in _locations(data))


def files_with_settings(files: Resolver, model_path: str, data: bytes) -> DataFiles:
    """The data files that even a plan may need, where they can be read."""
    wanted = (location for location, has_settings in _locations(data).items() if has_settings)
    try:
        return _open(files, model_path, wanted)
    except InputError:
        return ()  # reading the model says so if a shape depends on them, and a run says so anyway


def with_weights(network: Network, files: Resolver, model_path: str) -> Network:
    """The network with its external data read in."""
    locations = dict.fromkeys(span.location for span in network.external.values())
    return _filled(network, _open(files, model_path, locations)) if locations else network


def read_span(tensor: TensorInfo, span: DataSpan, data: bytes) -> Array:
    end = span.offset + (span.length or tensor.size_bytes)
    if end > len(data):
        raise InputError(
            f"The data file '{span.location}' ends before the weights of {tensor.name!r} do.",
            "Copy it again, from the same export as the model.",
        )
    element_type = helper.np_dtype_to_tensor_dtype(np.dtype(tensor.dtype))
    raw = data[span.offset : end]
    return to_array(
        onnx.TensorProto(name=tensor.name, dims=tensor.shape, data_type=element_type, raw_data=raw)
    )


def _path(model_path: str, location: str) -> str:
    return posixpath.join(posixpath.dirname(model_path.replace("\\", "/")), location)


def _open(files: Resolver, model_path: str, locations: Iterable[str]) -> DataFiles:
    return tuple((each, open_beside(files, _path(model_path, each), model_path)) for each in locations)


@lru_cache(maxsize=2)
def _filled(network: Network, data_files: DataFiles) -> Network:
    contents, digest = dict(data_files), hashlib.sha256(network.digest.encode())
    for data in contents.values():
        digest.update(data)
    weights = {
        name: read_span(network.tensors[name], span, contents[span.location])
        for name, span in network.external.items()
    }
    return replace(
        network, constants={**network.constants, **weights}, external={}, digest=digest.hexdigest()
    )
