"""The files that a graph in the page may read: those that the user gave it, and the bundled ones."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, Resolver, name_among
from neatviz.graph.graph import Graph
from neatviz.importers.outlines import Outline, WithOutlines, model_paths, read_outline
from neatviz.loading import WithBundled
from neatviz.ops.catalogue import stage_paths
from neatviz.platforms.load import platform_document
from neatviz.ui.state.memo import Memo

# Every run of the page asks for these again. Keys hold a file's hash, so that they keep no large file alive.
_digests = Memo[str](8192)
_data_paths = Memo[tuple[str, ...]](512)
_outlines = Memo[Outline | None](128)


@dataclass(frozen=True)
class Awaited:
    """A file that the browser has kept, and has yet to send."""

    sha256: str


OwnFile = bytes | Outline | Awaited  # the file itself, or what stands for it


@dataclass(frozen=True)
class OwnFiles:
    """A resolver. A browser sends no folders, so a bare name also matches."""

    contents: Mapping[str, OwnFile]

    def __call__(self, path: str) -> bytes:
        if (name := name_among(self.contents, path)) is None:
            raise FileNotFoundError(path)
        if isinstance(file := self.contents[name], Awaited):
            raise InputError(f"The file '{path}' is on its way from this browser's storage.")
        return file.model if isinstance(file, Outline) else file


def own_files(graph: Graph) -> Mapping[str, OwnFile]:
    return _contents(graph.files)


def _contents(files: Resolver) -> Mapping[str, OwnFile]:
    if isinstance(files, WithBundled):
        return _contents(files.own)
    if isinstance(files, WithOutlines):  # a file of the same name may be another model
        return {**_contents(files.own), **files.outlines}
    return files.contents if isinstance(files, OwnFiles | NamedFiles) else {}


def with_files(graph: Graph, files: Mapping[str, OwnFile]) -> Graph:
    """The graph with these files and the bundled ones, and no way to any other."""
    return replace(graph, files=WithBundled(OwnFiles(dict(files))))


def named_paths(graph: Graph) -> list[str]:
    """Every path in the stages, the platform and the models, as spelt, whether or not its file is there."""
    paths = [path for stage in graph.stages.values() for path in stage_paths(stage).values()]

    def noting(path: str) -> bytes:
        paths.append(path)
        return graph.files(path)

    with suppress(InputError):  # a platform file may extend another, so they have to be followed
        platform_document(graph.platform, noting)
    paths += all_data_paths(graph)
    return list(dict.fromkeys(path.strip() for path in paths))


def data_paths_of(graph: Graph, model_path: str) -> tuple[str, ...]:
    """The files in which one of the user's models keeps its weights. Most have none."""
    files = own_files(graph)
    if not isinstance(data := files.get(name_among(files, model_path) or ""), bytes):
        return ()

    def find() -> tuple[str, ...]:
        from neatviz.networks.external import data_paths

        with suppress(InputError):  # its stage says what is wrong with it
            return data_paths(model_path, data)
        return ()

    return _data_paths.get((model_path, hash(data), len(data)), find)


def all_data_paths(graph: Graph) -> list[str]:
    return [path for model in model_paths(graph) for path in data_paths_of(graph, model)]


def files_in_use(graph: Graph) -> dict[str, OwnFile]:
    """Those of the user's files that the graph names."""
    if not (files := own_files(graph)):
        return {}
    return {name: files[name] for path in named_paths(graph) if (name := name_among(files, path))}


def digest(file: OwnFile) -> str:
    """The SHA-256 of the file, or of the one that it stands for."""
    if not isinstance(file, bytes):
        return file.sha256
    return _digests.get((hash(file), len(file)), lambda: hashlib.sha256(file).hexdigest())


def own_outlines(graph: Graph) -> dict[str, Outline]:
    """By their names among the user's files, the outlines of the graph's models, where they can be made."""
    files, outlines = own_files(graph), {}
    for path in model_paths(graph):
        if (name := name_among(files, path)) and (outline := _outline(graph, path, files[name])):
            outlines[name] = outline
    return outlines


def _outline(graph: Graph, path: str, file: OwnFile) -> Outline | None:
    if not isinstance(file, bytes):
        return file if isinstance(file, Outline) else None

    def make() -> Outline | None:
        with suppress(InputError):
            return read_outline(graph.files, path)
        return None

    files = own_files(graph)
    data_files = (files.get(name_among(files, each) or "") for each in data_paths_of(graph, path))
    return _outlines.get((digest(file), *map(hash, data_files)), make)
