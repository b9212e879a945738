"""What a session opens on: a link, a sample, the FILE that it was launched with, or the saved work."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from neatviz import loading
from neatviz.base.errors import InputError, suggest
from neatviz.base.files import FolderFiles, open_beside, open_file
from neatviz.graph.graph import Graph
from neatviz.graph.text import graph_text
from neatviz.importers.outlines import model_paths
from neatviz.ui.components.source_box import Typed
from neatviz.ui.state.autosave import Autosave
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.links import LINK_KEY, unpack_link
from neatviz.ui.state.own_files import data_paths_of, named_paths, own_files, with_files
from neatviz.ui.state.workspace import Workspace, sample_graphs, with_typing

SAMPLE_KEY = "sample"


@dataclass(frozen=True)
class Launched:
    """The FILE of `neatviz app FILE`."""

    name: str
    graph: Graph
    fingerprint: str  # changes with the file, so that saved edits never hide a newer one


def read_launched(file: str) -> Launched:
    """Read FILE and the files that it names. The page gets their bytes, and no way back to the disk."""
    path = loading.locate(file)
    folder = FolderFiles(path.parent.absolute())
    graph = loading.read_path(path, folder)
    files = dict(own_files(graph))  # a figure's outlines
    for name in named_paths(graph):
        with suppress(InputError):  # the stage that names a missing file says so
            files[name] = open_file(folder, name, key="")
    for model in model_paths(graph):
        for name in data_paths_of(with_files(graph, files), model):
            with suppress(InputError):
                files[name] = open_beside(folder, name, model)
    fingerprint = hashlib.sha256(f"{path.absolute()}\n{graph_text(graph)}".encode(errors="replace"))
    return Launched(path.name, with_files(graph, files), fingerprint.hexdigest()[:16])


def graph_in_address(query: Mapping[str, str]) -> Graph | None:
    if LINK_KEY in query:
        text = unpack_link(query[LINK_KEY])
        try:
            return loading.read_text(text)
        except InputError as error:
            raise InputError(f"The graph in this link cannot be read. {error.problem}", error.fix) from None
    if SAMPLE_KEY in query:
        name = query[SAMPLE_KEY].lower().replace("-", "_").removesuffix(".yaml")
        if name not in sample_graphs():
            raise InputError(f"There is no sample '{name[:80]}'.", suggest(name, sample_graphs()))
        return sample_graphs()[name]
    return None


def restore(
    editor: Editor, saved: Autosave, launched: Launched | None, *, asked_for: bool, typed: Typed | None = None
) -> None:
    """Take in the browser's saved work, which arrives after the page has opened on something.

    It takes that thing's place, unless the address asked for it, or it is a FILE that was not open before,
    or it has been edited meanwhile. Then the saved work is one undo away. `typed` was on its way into it.
    """
    work, editor.earlier = saved.work, [*editor.earlier, *saved.earlier]
    same_file = launched is not None and launched.fingerprint == saved.launched
    if launched and same_file:
        work = replace(
            work, graph=with_files(work.graph, {**own_files(work.graph), **own_files(launched.graph)})
        )
    is_open = work.same_as(editor.work)
    if not (asked_for or editor.past or (launched and not same_file)):
        editor.work, is_open = work, True
    if typed:
        work = with_typing(editor.work if is_open else work, typed.base, typed.text)
    if is_open:
        if typed:
            editor.change(work)
    elif work.is_worth_keeping:
        editor.past.insert(0, work)
        editor.put_aside(work)


def opening_work(asked: Graph | None, launched: Launched | None) -> Workspace:
    return Workspace(asked or (launched.graph if launched else next(iter(sample_graphs().values()))))
