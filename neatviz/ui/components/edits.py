"""What the canvas asks Python to do. The edits of one gesture arrive together, and are one undo step.

A group that holds only `Select` is no undo step. `Undo` and `Redo` always come alone.
"""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat

Position = tuple[FiniteFloat, FiniteFloat]
"""A stage's top left corner, in canvas pixels. A stage is 132 wide and 44 high."""


@dataclass(frozen=True)
class Add:
    """A new stage, fed by all the outputs of `after` if that is given. Later edits use this very `name`."""

    name: str
    op: str
    position: Position | None
    after: str | None
    kind: Literal["add"] = "add"


@dataclass(frozen=True)
class Connect:
    """Append an input to `target`: one port of `source`, or all of them where `port` is None."""

    source: str
    port: str | None
    target: str
    kind: Literal["connect"] = "connect"


@dataclass(frozen=True)
class Disconnect:
    """Drop the input of `target` at `index`; the later ones move up."""

    target: str
    index: int
    kind: Literal["disconnect"] = "disconnect"


@dataclass(frozen=True)
class Splice:
    """The unconnected stage `name` takes over the input of `target` at `index`, and feeds it in its place."""

    name: str
    target: str
    index: int
    kind: Literal["splice"] = "splice"


@dataclass(frozen=True)
class Move:
    """Set these stages' positions, and keep the others'."""

    positions: dict[str, Position]
    kind: Literal["move"] = "move"


@dataclass(frozen=True)
class Remove:
    """Delete these stages and their edges."""

    names: tuple[str, ...]
    kind: Literal["remove"] = "remove"


@dataclass(frozen=True)
class Duplicate:
    """Copy these stages. Python names and selects the copies; the canvas finds room for unplaced ones."""

    names: tuple[str, ...]
    kind: Literal["duplicate"] = "duplicate"


@dataclass(frozen=True)
class Tidy:
    """Forget all positions."""

    kind: Literal["tidy"] = "tidy"


@dataclass(frozen=True)
class Undo:
    kind: Literal["undo"] = "undo"


@dataclass(frozen=True)
class Redo:
    kind: Literal["redo"] = "redo"


@dataclass(frozen=True)
class Select:
    """Replace the selection."""

    names: tuple[str, ...]
    kind: Literal["select"] = "select"


Edit = Annotated[
    Add | Connect | Disconnect | Splice | Move | Remove | Duplicate | Tidy | Undo | Redo | Select,
    Field(discriminator="kind"),
]
