"""Where a document came from, so that an error can give its file and line. Graphs, platforms and lessons share it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from neatviz.base.errors import NeatvizError

KeyPath = tuple[str, ...]  # keys and list indices, from the top of a document
Error = TypeVar("Error", bound=NeatvizError)


def fault_path(error: NeatvizError) -> KeyPath:
    """Where in a graph, or in a platform, the error says that it lies."""
    stage = () if error.stage is None else ("stages", error.stage)
    return (*stage, *(error.key.split(".") if error.key else ()))


class Doubt(NamedTuple):
    """A warning about a value that was read in one way and may have been meant in another."""

    path: KeyPath
    value: Any  # the warning stands for as long as the document holds this value
    text: str


@dataclass(frozen=True)
class Origin:
    text: str = ""  # kept for its comments
    file: str | None = None
    lines: Mapping[KeyPath, int] = field(default_factory=dict)  # keys are spelt as they were typed
    doubts: tuple[Doubt, ...] = ()

    @cached_property
    def _by_any_case(self) -> dict[KeyPath, KeyPath]:
        return {(*path[:-1], path[-1].strip().lower()): path for path in self.lines if path}

    def line_of(self, path: Sequence[str]) -> int | None:
        """That of the key, in any letter case, or else of the nearest key above it."""
        typed: KeyPath = ()
        for key in path:
            exact, folded = (*typed, key), (*typed, key.strip().lower())
            if not (found := exact if exact in self.lines else self._by_any_case.get(folded)):
                break
            typed = found
        return self.lines.get(typed) if typed else None

    def locate(self, error: Error, *under: str) -> Error:
        """Give the error this file and its line, unless it has its own. Its stage and key lie `under` these keys."""
        error.file = error.file or self.file
        error.line = error.line or self.line_of((*under, *fault_path(error)))
        return error
