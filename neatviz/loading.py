"""Any FILE to a checked Graph: a graph file, a sample's name, a model to import, or an exported figure."""

import io
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, BinaryIO

from neatviz.base.arguments import FUNCTION, MAPPING, PATH, expect
from neatviz.base.errors import InputError, suggest
from neatviz.base.files import (
    FolderFiles,
    NamedFiles,
    Resolver,
    note_input,
    open_file,
)
from neatviz.graph.edits import set_values
from neatviz.graph.graph import Graph
from neatviz.importers.formats import Changes, read_format
from neatviz.importers.outlines import Outline, WithOutlines, model_paths, read_outline
from neatviz.importers.typed_text import read_typed
from neatviz.networks.zoo import DOWNLOADABLE, is_downloaded, zoo_model
from neatviz.ops.catalogue import stage_paths
from neatviz.ops.typecheck import checked_stages
from neatviz.platforms.load import graph_platform, load_platform, platform_document
from neatviz.platforms.switching import switch_platform


def bundled_folder(name: str) -> Path:
    """A folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


@cache
def samples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled_folder("sample_graphs").glob("*.yaml"))}


@dataclass(frozen=True)
class WithBundled:
    """The user's own files first, and then the models that come with neatviz."""

    own: Resolver

    def __call__(self, path: str) -> bytes:
        try:
            return self.own(path)
        except FileNotFoundError:
            if path in DOWNLOADABLE:
                return zoo_model(path)
            folder = bundled_folder("sample_graphs")
            if path in (model.name for model in folder.glob("*.onnx")):
                return FolderFiles(folder)(path)
            raise


def load(
    source: str | os.PathLike[str],
    resolver: Resolver | None = None,
    *,
    platform: str | None = None,
    strategy: str | None = None,
    settings: Mapping[str, Any] | None = None,
) -> Graph:
    """Read and check a graph file, a sample, a launch line, an ONNX or MPK model, or an exported figure.

    `resolver` gives the bytes of each path in the graph; by default they are relative to its file. `platform`
    switches to another, setting aside pins that it lacks. `settings` maps dotted paths to new values.
    """
    expect("load", source=(source, PATH), resolver=(resolver, FUNCTION), settings=(settings, MAPPING))
    expect("load", platform=(platform or "", PATH))
    path, platform = locate(source), platform and os.fspath(platform)
    changes = {str(key): value for key, value in (settings or {}).items()}
    changes |= {"strategy": strategy} if strategy else {}
    later = {
        key: changes.pop(key) for key in list(changes) if platform and key.lower().startswith("platform")
    }
    graph = read_path(path, resolver or FolderFiles(path.parent.absolute()), changes)
    if platform:
        with suppress(InputError):  # its own platform's files go unused, but are still inputs to protect
            platform_document(graph.platform, graph.files)
        # Its path is relative to where the user stands and not to the graph, so a file is taken in whole.
        is_file = bool(Path(platform).suffix)
        load_platform(platform, FolderFiles(Path()))  # so that a fault is given with that file's own line
        graph = switch_platform(
            graph, platform_document(platform, FolderFiles(Path())) if is_file else platform
        )
    return checked(set_values(graph, later))


def loads(text: str, resolver: Resolver | None = None) -> Graph:
    """Read and check a graph from its text, a launch line or the shorthand `camera -> model -> output`.

    Paths in it are relative to the working folder by default.
    """
    expect("loads", text=(text, str), resolver=(resolver, FUNCTION))
    return checked(read_text(text, resolver or FolderFiles(Path.cwd())))


def checked(graph: Graph) -> Graph:
    graph_platform(graph)
    checked_stages(graph)
    return graph


def downloadable_models(graph: Graph) -> list[str]:
    named = {path for stage in graph.stages.values() for path in stage_paths(stage).values()}
    return [name for name in DOWNLOADABLE if name in named]


def missing_weights(graph: Graph) -> list[str]:
    """The models that the graph names and that can be downloaded, but have not been."""
    wanted = (name for name in downloadable_models(graph) if not is_downloaded(name))
    return [name for name in wanted if graph.files(name) == zoo_model(name)]  # not the user's own file


def carried_outlines(graph: Graph) -> dict[str, Outline]:
    """What a figure must carry for the graph's models: nothing for those that come with neatviz."""
    return {
        path: read_outline(graph.files, path) for path in model_paths(graph) if not _is_bundled(graph, path)
    }


def outlines_in_use(graph: Graph) -> dict[str, Outline]:
    """Those of a figure's outlines whose real files are not there."""
    own = graph.files.own if isinstance(graph.files, WithBundled) else None
    outlines = own.outlines if isinstance(own, WithOutlines) else {}
    return {path: outline for path, outline in outlines.items() if graph.files(path) is outline.model}


def _is_bundled(graph: Graph, path: str) -> bool:
    try:
        return WithBundled(NamedFiles())(path) == open_file(graph.files, path, key="")
    except FileNotFoundError:
        return False


def locate(source: str | os.PathLike[str]) -> Path:
    name = os.fsdecode(source)
    if os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        return Path(name)
    for candidate in (name, name.replace("-", "_")):
        if (sample := candidate.lower().removeprefix("sample_graphs/").removesuffix(".yaml")) in samples():
            return samples()[sample]
    raise InputError(f"There is no file or sample '{name[:200]}'.", suggest(name, samples()))


def read_text(text: str, files: Resolver = NamedFiles(), name: str | None = None) -> Graph:  # noqa: B008
    """A graph from text, unchecked: it may be unfinished. It reaches only `files` and the bundled models."""
    files = WithBundled(files)
    return replace(read_typed(text.removeprefix("\ufeff"), files, name), files=files)


def read_path(path: Path, files: Resolver, settings: Changes | None = None) -> Graph:
    note_input(path)
    try:
        with path.open("rb") as stream:
            return _read(path.name, stream, path.stat().st_size, files, settings)
    except OSError as error:
        raise InputError(f"The file '{path.name}' cannot be read: {error.strerror}.") from None


def read_bytes(name: str, data: bytes, files: Resolver, settings: Changes | None = None) -> Graph:
    """A graph, unchecked, from a file of any kind that `load` takes. `files` must serve an ONNX file itself."""
    return _read(name, io.BytesIO(data), len(data), files, settings)


def _read(name: str, stream: BinaryIO, size_bytes: int, files: Resolver, settings: Changes | None) -> Graph:
    try:
        graph = read_format(name, stream, size_bytes, settings or {}, files)
    except InputError as error:
        error.file = error.file or name
        raise
    return replace(graph, files=WithBundled(graph.files if isinstance(graph.files, WithOutlines) else files))
