"""What both writers share: the planned stages, names and comments that are safe in code, and the caveats.

A caveat is a sentence on something that the program does otherwise than the plan, or guesses.
"""

import json
import re
import textwrap
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from neatviz.base.units import counted
from neatviz.graph.edits import unused_name
from neatviz.graph.tensor import TensorType
from neatviz.ops.typecheck import TypedStage, checked_stages
from neatviz.route.route_graph import RouteGraph, Step

WIDTH = 100
_LONGEST_NAME = 32
_LONGEST_VALUE = 120
_ACTING_KEYS = {"every": 1, "repeat": 1, "launch": None}  # of any stage, with the values that do nothing


@dataclass(frozen=True)
class WrittenProgram:
    text: str
    caveats: tuple[str, ...]


class PlannedStages:
    """A route seen from the user's stages: their types, their readers, and the steps that carry them out."""

    def __init__(self, route: RouteGraph) -> None:
        self.route = route
        self.stages = checked_stages(route.graph)
        self.readers: dict[str, list[TypedStage]] = {name: [] for name in self.stages}
        self.steps: dict[str, list[Step]] = {name: [] for name in self.stages}
        for stage in self.stages.values():
            for source in sources_of(stage):
                self.readers[source].append(stage)
        for step in route.steps:
            for owner in dict.fromkeys(operation.owner for operation in step.operations):
                self.steps[owner].append(step)

    def processors(self, stage: TypedStage) -> list[str]:
        """Those of its own work, without the conversions that were inserted for it."""
        own = (
            step.resource
            for step in self.steps[stage.name]
            for each in step.operations
            if each.owner == stage.name and (not each.inserted or each.op.role != "transform")
        )
        return list(dict.fromkeys(own))


class Names:
    """Gives each caller a name of ASCII letters, digits and underscores that no other has."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)

    def new(self, wanted: str) -> str:
        plain = re.sub(r"[^A-Za-z0-9]+", "_", wanted)[:_LONGEST_NAME].strip("_")
        name = unused_name(self._taken, plain if plain[:1].isalpha() else f"stage_{plain}".rstrip("_"))
        self._taken.add(name)
        return name


def is_pixels(planned: TensorType) -> bool:
    return planned.is_picture and planned.dtype == "uint8" and not planned.channels_first


def sources_of(stage: TypedStage) -> list[str]:
    return list(dict.fromkeys(source for source, _ in stage.inputs))


def inert(text: str) -> str:
    """On one line, with whatever could end a comment, hide text or reorder it spelt out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def comment(text: str, bullet: str = "") -> list[str]:
    """Lines that Python and the shell both skip."""
    first, later = f"# {bullet}", f"# {' ' * len(bullet)}"
    return textwrap.wrap(
        inert(text), WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )


def heading(route: RouteGraph, caveats: Sequence[str]) -> list[str]:
    pointer = f" The end of this file lists {counted(len(caveats), 'caveat')}." if caveats else ""
    return comment(f"{route.graph.name or 'A graph'}, as planned for {route.platform.name}.{pointer}")


def caveat_lines(caveats: Sequence[str]) -> list[str]:
    title = ["", "# Caveats: where this differs from the plan, or guesses."] if caveats else []
    return title + [line for caveat in caveats for line in comment(caveat, bullet="- ")]


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def quoted(stages: Iterable[TypedStage]) -> str:
    return listed(f"'{stage.name}'" for stage in stages)


def settings(stage: TypedStage, but: Collection[str] = ()) -> list[str]:
    """Those that the user gave it, each as 'key: value'."""
    given = stage.op.model_dump(mode="json", exclude_unset=True)
    given |= {
        key: value
        for key, value in stage.stage.model_dump(include=set(_ACTING_KEYS), exclude_unset=True).items()
        if value != _ACTING_KEYS[key]
    }
    return [f"{key}: {_shown(value)}" for key, value in given.items() if key not in but and value is not None]


def _shown(value: object) -> str:
    text = value if isinstance(value, str) else re.sub(r"\.0\b", "", json.dumps(value, ensure_ascii=False))
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def left_out(stage: TypedStage, expressed: Collection[str]) -> list[str]:
    """The caveat on its other settings. A writer lists what it handles, so a new setting is named unasked."""
    others = settings(stage, but=expressed)
    return [f"Not expressed for '{stage.name}': {'; '.join(others)}."] if others else []


def described(stage: TypedStage) -> str:
    """Its name, op, settings, label and note, for a comment."""
    own = ", ".join([stage.op.keyword, *settings(stage)])
    remarks = "".join(f" ({text})" for text in (stage.stage.label, stage.stage.note) if text)
    return f"'{stage.name}' [{own}]{remarks}"
