"""Uploaded files: a graph, a platform, a model, an exported figure, or a file that the graph names."""

from collections.abc import Mapping
from dataclasses import replace

from neatviz import loading
from neatviz.base.errors import InputError
from neatviz.base.files import bare_name, check_size, decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.graph import Graph
from neatviz.importers.outlines import is_model
from neatviz.networks.network import DynamicDimensionsError
from neatviz.ops.catalogue import stage_paths
from neatviz.ops.typecheck import read_op
from neatviz.platforms.load import load_platform
from neatviz.ui.state.actions import set_key
from neatviz.ui.state.own_files import (
    Awaited,
    OwnFile,
    OwnFiles,
    all_data_paths,
    named_paths,
    own_files,
    with_files,
)
from neatviz.ui.state.own_platforms import add_platform
from neatviz.ui.state.workspace import DATA_ENDINGS, Workspace

_TEXT = (".yaml", ".yml", ".json", ".txt")
# Of several files, the first in this order is the one to open, and the rest are what it names.
_OPENABLE = (*_TEXT, ".gst", ".sh", ".bat", ".svg", ".html", ".tar.gz", ".tgz", ".onnx", ".png")


def receive(work: Workspace, files: Mapping[str, bytes], dims: Mapping[str, int] | None = None) -> Workspace:
    """The work after an upload: the same document, or a new one. Bad files raise, and change nothing."""
    known = _joined(work.files, files)
    named = {bare_name(path) for path in named_paths(with_files(work.graph, known))}
    strangers = [name for name in files if name not in named]
    platforms = [name for name in strangers if _is_platform(name, files[name])]
    openable = [
        name for ending in _OPENABLE for name in strangers if name.lower().endswith(ending)
        if name not in platforms
    ]  # fmt: skip
    if openable:
        settings = {f"dims.{name}": size for name, size in (dims or {}).items()}
        work = Workspace(loading.read_bytes(openable[0], files[openable[0]], OwnFiles(known), settings))
        known = _joined(own_files(work.graph), files)  # a figure brings outlines
    elif not platforms and (
        unknown := [name for name in strangers if not name.lower().endswith(DATA_ENDINGS)]
    ):
        fix = (
            "Upload a graph, a platform, a model, a .gst line or an exported figure. A model's data file can come "
            "with the model or after it. Pictures, clips and sounds go in the Run tab."
        )
        raise InputError(f"No stage names '{unknown[0]}', and it is not a file that can be opened.", fix)
    work = replace(work, graph=with_files(work.graph, known))
    if platforms and not {bare_name(path) for path in named_paths(work.graph)} & set(platforms):
        work = add_platform(work, _platform_entry(platforms[0], known))
    return _checked(work, files)


def attach(work: Workspace, stage: str, key: str, files: Mapping[str, bytes]) -> Workspace:
    """Give a stage an uploaded file, such as a model's `onnx`, with any data files that go with it."""
    work = replace(work, graph=with_files(work.graph, _joined(work.files, files)))
    names = list(files)
    if stage in work.graph.stages and is_model(work.graph.stages[stage]):
        named = set(map(bare_name, all_data_paths(work.graph)))
        names = [name for name in names if name not in named and not name.lower().endswith(DATA_ENDINGS)]
        names = [name for name in names if name.lower().endswith(".onnx")] or names
    if len(names) > 1:
        raise InputError(f"'{key}' takes one file.", "Upload one, with any data files that belong to it.")
    if names:
        work = set_key(work, stage, key, names[0])
    return _checked(work, files)


def _joined(known: Mapping[str, OwnFile], uploaded: Mapping[str, bytes]) -> dict[str, OwnFile]:
    """A new upload replaces a file of the same name, even one that the graph spells with its folder."""
    return {path: uploaded.get(bare_name(path), file) for path, file in {**known, **uploaded}.items()}


def _checked(work: Workspace, uploaded: Mapping[str, bytes]) -> Workspace:
    """The work without the files that nothing names, but for data files that have just come before their model."""
    _check_files(work.graph, uploaded)
    kept = {
        name: file
        for name, file in work.files.items()
        if name in work.named_files or isinstance(file, Awaited) or name in uploaded
    }
    return replace(work, graph=with_files(work.graph, kept))


def _is_platform(name: str, data: bytes) -> bool:
    if not name.lower().endswith(_TEXT) or b'"plugins"' in data:
        return False
    try:
        keys = {key.lower() for key in _mapping(name, data)}
    except InputError:
        return False  # reading it as a graph reports the fault
    return "stages" not in keys and bool(keys & {"platform", "processors", "extends"})


def _mapping(name: str, data: bytes) -> Mapping[str, object]:
    check_size(name, len(data), MAX_TEXT_BYTES)
    document = read_yaml(decode_text(data))[0]
    return document if isinstance(document, Mapping) else {}


def _platform_entry(name: str, files: Mapping[str, OwnFile]) -> Mapping[str, object] | str:
    """A platform file's content, to go inside the graph, where links and downloads carry it along."""
    resolver = OwnFiles(files)
    load_platform(name, resolver)
    document = _mapping(name, resolver(name))
    inner = next((value for key, value in document.items() if key.lower() == "platform"), document)
    return inner if isinstance(inner, Mapping) else name


def _check_files(graph: Graph, uploaded: Mapping[str, bytes]) -> None:
    """Raise if an uploaded file is not what its reader needs. Other faults leave an unfinished graph."""
    if isinstance(graph.platform, str) and bare_name(graph.platform) in uploaded:
        load_platform(graph.platform, graph.files)
    for stage in graph.stages.values():
        for name in set(map(bare_name, stage_paths(stage).values())) & uploaded.keys():
            try:
                op = read_op(stage)
            except InputError:
                continue
            try:
                op.with_files(graph.files)
            except DynamicDimensionsError:
                continue  # the file is sound, and the stage asks for its `dims`
            except InputError as error:
                error.file = name
                raise
