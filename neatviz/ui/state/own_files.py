"""The files that a graph in the page may read: those that the user gave it, and the bundled ones."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles
from neatviz.graph.graph import Graph
from neatviz.loading import WithBundled
from neatviz.ops.catalogue import stage_paths
from neatviz.platforms.load import platform_document


def own_files(graph: Graph) -> Mapping[str, bytes]:
    own = graph.files.own if isinstance(graph.files, WithBundled) else graph.files
    return own.contents if isinstance(own, NamedFiles) else {}


def with_files(graph: Graph, files: Mapping[str, bytes]) -> Graph:
    """The graph with these files and the bundled ones, and no way to any other."""
    return replace(graph, files=WithBundled(NamedFiles(dict(files))))


def named_paths(graph: Graph) -> list[str]:
    """Every path in the stages and the platform, as spelt, whether or not its file is there."""
    paths = [path for stage in graph.stages.values() for path in stage_paths(stage).values()]

    def noting(path: str) -> bytes:
        paths.append(path)
        return graph.files(path)

    with suppress(InputError):  # a platform file may extend another, so they have to be followed
        platform_document(graph.platform, noting)
    return list(dict.fromkeys(path.strip() for path in paths))


def bare_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def files_in_use(graph: Graph) -> dict[str, bytes]:
    """Those of the user's files that the graph names."""
    if not (files := own_files(graph)):
        return {}
    names = (path if path in files else bare_name(path) for path in named_paths(graph))
    return {name: files[name] for name in names if name in files}
