"""A graph's paths are relative to its file, so a graph that is written to another folder needs new ones."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePath
from typing import Any

from neatviz.graph.document import match_key
from neatviz.graph.edits import update_stage
from neatviz.graph.graph import Graph
from neatviz.importers.outlines import Outlines
from neatviz.ops.catalogue import stage_paths
from neatviz.platforms.load import platform_document


def rebased(graph: Graph, old_folder: Path, new_folder: Path) -> Graph:
    """The graph with paths that lead from `new_folder` to the files that they led to from `old_folder`."""
    if os.path.realpath(old_folder) == os.path.realpath(new_folder):
        return graph
    graph = replace(graph, platform=_platform(graph, old_folder, new_folder))
    for name, stage in graph.stages.items():
        for key, path in stage_paths(stage).items():
            if (moved := _moved(path, old_folder, new_folder)) != path:
                graph = update_stage(graph, name, {key: moved})
    return graph


def with_outline_files(graph: Graph, outlines: Outlines) -> tuple[Graph, dict[str, bytes]]:
    """The graph naming a file for each outline, and those files. No name can be taken for a real model's."""
    names = {path: f"{PurePath(path).stem}.outline-{each.sha256[:8]}.onnx" for path, each in outlines.items()}
    files = {}
    for name, stage in graph.stages.items():
        for key, path in stage_paths(stage).items():
            if path in outlines:
                graph = update_stage(graph, name, {key: names[path]})
                files[names[path]] = outlines[path].model
    return graph, files


def _moved(path: str, old_folder: Path, new_folder: Path) -> str:
    """A name that is no file in the old folder stands for something bundled, which is found from anywhere."""
    file = old_folder / path
    if Path(path).is_absolute() or not file.is_file():
        return path
    absolute = file.parent.resolve() / file.name  # the file may be a link, whose own name says what it is
    try:
        return Path(os.path.relpath(absolute, os.path.realpath(new_folder))).as_posix()
    except ValueError:  # on Windows, no relative path leads to another drive
        return absolute.as_posix()


def _platform(graph: Graph, old_folder: Path, new_folder: Path) -> Any:
    read: list[str] = []

    def noting(path: str) -> bytes:
        read.append(path)
        return graph.files(path)

    def moved(choice: Any) -> Any:
        if isinstance(choice, Mapping):
            key = match_key(choice, "extends")
            return {**choice, key: moved(choice[key])}
        path = _moved(choice, old_folder, new_folder)
        return path if Path(path).suffix or "/" in path else f"./{path}"  # or it would name a built-in one

    whole = platform_document(graph.platform, noting)
    if len(read) > 1:  # one file names the next from the graph's folder, and is not ours to change
        return whole
    return moved(graph.platform) if read else graph.platform
