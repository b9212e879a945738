"""One piece of work: a graph, and what the page must keep beside it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any
from uuid import uuid4

from neatviz import loading
from neatviz.graph.errors import InputError
from neatviz.graph.files import NamedFiles, check_size
from neatviz.graph.limits import MAX_TEXT_BYTES
from neatviz.graph.model import Graph
from neatviz.graph.writing import graph_text
from neatviz.ui.editor.own_files import own_files

OPENING_SAMPLE = "doorbell"
PlatformChoice = str | Mapping[str, Any]


@dataclass(frozen=True)
class Work:
    graph: Graph
    draft: str | None = None  # typed text that is no graph yet; it stays until it is mended or discarded
    own_platform: PlatformChoice | None = None  # the custom platform that the switch last left
    unfitted: frozenset[str] = frozenset()  # new stages whose defaults wait for their inputs' types
    drafted_from: str | None = None  # the graph's text when the draft began
    document_id: str = field(default_factory=lambda: uuid4().hex, compare=False)

    @cached_property
    def text(self) -> str:
        return graph_text(self.graph)

    @property
    def title(self) -> str:
        return self.graph.name or "Untitled graph"

    @property
    def has_edits_beside_draft(self) -> bool:
        """Whether the graph has changed since the draft began, so that mending the draft would undo that."""
        return self.draft is not None and self.drafted_from not in (None, self.text)

    def same_as(self, other: "Work") -> bool:
        """Equal down to the order of the stages, the comments and the files, which `==` leaves out."""
        ours, theirs = self.graph, other.graph
        return (
            (ours, self.draft) == (theirs, other.draft)
            and list(ours.stages) == list(theirs.stages)
            and ours.origin.text == theirs.origin.text
            and own_files(ours) == own_files(theirs)
        )

    @property
    def is_worth_keeping(self) -> bool:
        """Whether it is more than a blank start or a sample as it came."""
        originals = (blank_graph(), *sample_graphs().values())
        return not any(self.same_as(Work(graph)) for graph in originals)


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
    return loading.read_text(text, NamedFiles(own_files(like)))


def with_source(work: Work, text: str) -> Work:
    """The work after its text was edited. Text that cannot be read is kept as the draft."""
    try:
        return replace(work, graph=read_source(text, work.graph), draft=None)
    except InputError:
        return replace(work, draft=text, drafted_from=work.text if work.draft is None else work.drafted_from)
