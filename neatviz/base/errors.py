"""The two ways in which a request fails: the input is bad, or a valid graph has no route."""

from collections.abc import Iterable
from difflib import get_close_matches


class NeatvizError(Exception):
    """A problem that the user can mend: what is wrong, where, and the likely fix."""

    def __init__(
        self,
        problem: str,
        fix: str = "",
        *,
        stage: str | None = None,
        line: int | None = None,
        column: int | None = None,
        file: str | None = None,
        key: str | None = None,
    ) -> None:
        super().__init__(problem)
        self.problem = problem
        self.fix = fix
        self.stage = stage
        self.line = line
        self.column = column
        self.file = file
        self.key = key  # the stage's key at fault, which narrows the line

    def __str__(self) -> str:
        spot = [self.line and f"line {self.line}", self.column and f"column {self.column}"]
        place = [self.file, *spot, self.stage and f"stage '{self.stage}'"]
        where = ", ".join(part for part in place if part)
        return f"{where}: {self.message}" if where else self.message

    @property
    def message(self) -> str:
        """The problem and its fix, without the place."""
        return f"{self.problem} {self.fix}".strip()


class InputError(NeatvizError, ValueError):
    """A file, a graph or an argument is not valid. The command line exits with status 2."""


class NoRouteError(NeatvizError):
    """The graph is valid, but cannot run on this platform. The command line exits with status 1."""


def suggest(word: object, choices: Iterable[str]) -> str:
    """A fix for a misspelt name: the nearest choice, or else the first few of them."""
    known = {choice.lower(): choice for choice in choices}
    if nearest := get_close_matches(str(word).lower()[:100], known, n=1):
        return f"Did you mean '{known[nearest[0]]}'?"
    if not known:
        return ""
    names = list(known.values())
    return f"Choose from: {', '.join(names[:40])}{', …' if len(names) > 40 else ''}."
