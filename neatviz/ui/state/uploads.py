"""Uploaded files: a graph, a platform, a model, an exported figure, or a file that the graph names."""

from collections.abc import Mapping
from dataclasses import replace

from neatviz import loading
from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, check_size, decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.graph import Graph
from neatviz.networks.network import DynamicDimensionsError
from neatviz.ops.catalogue import stage_paths
from neatviz.ops.typecheck import read_op
from neatviz.platforms.load import load_platform
from neatviz.ui.state.actions import set_key
from neatviz.ui.state.own_files import bare_name, named_paths, with_files
from neatviz.ui.state.own_platforms import add_platform
from neatviz.ui.state.workspace import Workspace

_TEXT = (".yaml", ".yml", ".json", ".txt")
# Of several files, the first in this order is the one to open, and the rest are what it names.
_OPENABLE = (*_TEXT, ".svg", ".tar.gz", ".tgz", ".onnx", ".png")


def receive(work: Workspace, files: Mapping[str, bytes], dims: Mapping[str, int] | None = None) -> Workspace:
    """The work after an upload: the same document, or a new one. Bad files raise, and change nothing."""
    known = {**work.files, **files}
    named = {bare_name(path) for path in named_paths(with_files(work.graph, known))}
    strangers = [name for name in files if name not in named]
    platforms = [name for name in strangers if _is_platform(name, files[name])]
    openable = [
        name for ending in _OPENABLE for name in strangers if name.lower().endswith(ending)
        if name not in platforms
    ]  # fmt: skip
    if openable:
        settings = {f"dims.{name}": size for name, size in (dims or {}).items()}
        work = Workspace(loading.read_bytes(openable[0], files[openable[0]], NamedFiles(known), settings))
    elif strangers and not platforms:
        fix = "Upload a graph, a platform, a model or an exported figure. Pictures, clips and sounds go in the Run tab."
        raise InputError(f"No stage names '{strangers[0]}', and it is not a file that can be opened.", fix)
    # A new upload replaces a file of the same name, even one that the graph spells with its folder.
    known = {path: files.get(bare_name(path), data) for path, data in known.items()}
    work = replace(work, graph=with_files(work.graph, known))
    if platforms and not {bare_name(path) for path in named_paths(work.graph)} & set(platforms):
        work = add_platform(work, _platform_entry(platforms[0], known))
    _check_files(work.graph, files)
    return replace(work, graph=with_files(work.graph, work.files))


def attach(work: Workspace, stage: str, key: str, name: str, data: bytes) -> Workspace:
    """Give a stage an uploaded file, such as a model's `onnx`."""
    work = replace(work, graph=with_files(work.graph, {**work.files, name: data}))
    work = set_key(work, stage, key, name)
    _check_files(work.graph, {name: data})
    return work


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


def _platform_entry(name: str, files: Mapping[str, bytes]) -> Mapping[str, object] | str:
    """A platform file's content, to go inside the graph, where links and downloads carry it along."""
    load_platform(name, NamedFiles(files))
    document = _mapping(name, files[name])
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
