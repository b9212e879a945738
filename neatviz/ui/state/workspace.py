"""One piece of work: a graph, and what the page must keep beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any
from uuid import uuid4

from neatviz import loading
from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles, check_size
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.graph.graph import Graph
from neatviz.graph.text import graph_text
from neatviz.importers.typed_text import is_pipeline
from neatviz.ui.state.merging import merge_texts
from neatviz.ui.state.own_files import Awaited, OwnFile, OwnFiles, digest, files_in_use, own_files

OPENING_SAMPLE = "doorbell"
DATA_ENDINGS = (".data", "_data", ".bin", ".weights")  # as exporters name a model's external data
PlatformChoice = str | Mapping[str, Any]


@dataclass(frozen=True)
class OwnPlatform:
    choice: PlatformChoice
    original: PlatformChoice | None = None  # what it was before numbers were typed over it, if that is known


@dataclass(frozen=True)
class Workspace:
    graph: Graph
    draft: str | None = None  # typed text that is no graph yet; it stays until it is mended or discarded
    own_platforms: tuple[OwnPlatform, ...] = ()  # uploaded or edited; the switch offers them all
    unfitted: frozenset[str] = frozenset()  # new stages whose defaults wait for their inputs' types
    drafted_from: str | None = None  # the graph's text when the draft began
    document_id: str = field(default_factory=lambda: uuid4().hex, compare=False)
    stage_ids: Mapping[str, str] = field(default_factory=dict, compare=False)  # where renaming has moved them

    @cached_property
    def text(self) -> str:
        return graph_text(self.graph)

    @property
    def source_text(self) -> str:
        """What Source shows."""
        return self.text if self.draft is None else self.draft

    @property
    def file_text(self) -> str:
        """What Download gives: everything that was typed, even if it is no graph yet."""
        return (
            merge_texts(self.drafted_from or self.text, self.source_text, self.text)
            if self.draft
            else self.text
        )

    @cached_property
    def named_files(self) -> set[str]:
        """Those of the user's files that the graph names, or would on another of their own platforms."""
        choices = (self.graph.platform, *(own.choice for own in self.own_platforms))
        return {name for choice in choices for name in files_in_use(replace(self.graph, platform=choice))}

    @property
    def files(self) -> dict[str, OwnFile]:
        """The files worth keeping, oldest first: the named ones, and any that a model yet to come may name."""
        return {
            name: file
            for name, file in own_files(self.graph).items()
            if name in self.named_files or isinstance(file, Awaited) or name.lower().endswith(DATA_ENDINGS)
        }

    def stage_id(self, name: str) -> str:
        """What the page knows a stage by. It stays the same when the stage is renamed."""
        return self.stage_ids.get(name, name)

    def stage_name(self, stage_id: str) -> str:
        return next((name for name, each in self.stage_ids.items() if each == stage_id), stage_id)

    @property
    def title(self) -> str:
        return self.graph.name or "Untitled graph"

    @property
    def has_edits_beside_draft(self) -> bool:
        """Whether the graph has changed since the draft began, so that mending the draft would undo that."""
        return self.draft is not None and self.drafted_from not in (None, self.text)

    def same_as(self, other: "Workspace") -> bool:
        """Equal down to the order of the stages, the comments and the files, which `==` leaves out.

        A file counts as the same as what stands for it.
        """
        ours, theirs = self.graph, other.graph
        return (
            (ours, self.draft, self.own_platforms) == (theirs, other.draft, other.own_platforms)
            and list(ours.stages) == list(theirs.stages)
            and ours.origin.text == theirs.origin.text
            and _digests(ours) == _digests(theirs)
        )

    @property
    def is_worth_keeping(self) -> bool:
        """Whether it is more than a blank start or a sample as it came."""
        originals = (blank_graph(), *sample_graphs().values())
        return not any(self.same_as(Workspace(graph)) for graph in originals)


def _digests(graph: Graph) -> dict[str, str]:
    return {name: digest(file) for name, file in own_files(graph).items()}


@cache
def sample_graphs() -> dict[str, Graph]:
    """The opening sample first."""
    paths = sorted(loading.samples().items(), key=lambda item: item[0] != OPENING_SAMPLE)
    return {name: loading.read_text(path.read_text(encoding="utf-8")) for name, path in paths}


def blank_graph() -> Graph:
    return Graph(files=loading.WithBundled(NamedFiles()))


def read_source(text: str, like: Graph) -> Graph:
    """Typed text as a graph, with the files of the graph that it replaces."""
    check_size("The text", len(text), MAX_TEXT_BYTES)
    return loading.read_text(text, OwnFiles(own_files(like)))


def with_renames_followed(before: Workspace, after: Workspace) -> Workspace:
    """`after`, in which a stage that has taken another's place in the file, with the same op, has its id."""
    old, new, ids = before.graph.stages, after.graph.stages, dict(after.stage_ids)
    if before.document_id != after.document_id:
        return after
    for gone, come in zip(old, new, strict=False):
        if gone not in new and come not in old and old[gone].op == new[come].op:
            ids[come], ids[gone] = before.stage_id(gone), uuid4().hex
    return after if ids == after.stage_ids else replace(after, stage_ids=ids)


def with_typing(work: Workspace, base: str, typed: str) -> Workspace:
    """The work after `base`, which Source showed a moment ago, was typed over."""
    current = work.source_text.replace("\r\n", "\n")  # as a browser holds it
    # A launch line takes the place of the whole text, so there is nothing to merge it with.
    is_whole = is_pipeline(typed) or is_pipeline(base)
    return with_source(work, typed if is_whole else merge_texts(base, typed, current))


def with_source(work: Workspace, text: str) -> Workspace:
    """The work after its text was edited. Text that cannot be read is kept as the draft.

    A launch line or the shorthand makes a new document, for the platform that is already chosen.
    """
    try:
        graph = read_source(text, work.graph)
    except InputError:
        return replace(work, draft=text, drafted_from=work.text if work.draft is None else work.drafted_from)
    if is_pipeline(text) and graph.origin.text != text:
        return Workspace(replace(graph, platform=work.graph.platform), own_platforms=work.own_platforms)
    return replace(work, graph=graph, draft=None)
