"""What a lesson file may say. The format is a promise, so it is kept small."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from neatviz.base.errors import InputError, suggest
from neatviz.base.validation import AnyCase, Names, Settings
from neatviz.teaching.quantities import ROUTE_QUANTITIES

FORMAT_VERSION = 1
# These show several variants at once, and the others one at a time.
COMPARING_PICTURES = ("bars", "sweep", "roofline", "bytes", "waterfall", "pipeline", "tiles", "frames")
GPU_PICTURES = ("waves", "thread", "occupancy", "turns", "coalescing", "ladder", "branch", "barrier")
PICTURES = (
    *COMPARING_PICTURES,
    *("setting", "chip", "route", "play", "platforms", "questions", "offload", "code", "result"),
    *GPU_PICTURES,
)

Value = bool | int | float | str
Label = Annotated[str, Field(min_length=1, max_length=120)]


def shown_value(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return value if isinstance(value, str) else f"{value:,}"


class Control(Settings):
    """A slider if its values are all numbers, and otherwise a choice."""

    label: Label
    sets: Names = Field(min_length=1, max_length=32, description="Dotted paths into the graph.")
    values: tuple[Value, ...] = Field(min_length=2, max_length=16)
    start: Value | None = Field(None, description="The first value unless given.")
    only: Names = Field((), description="The variants that it changes; all unless given.")

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        for index, value in enumerate(self.values):
            if value in self.values[:index]:
                raise InputError("A value is given twice.", "Keep one of them.", key=f"values.{index}")
            if self.is_slider and abs(float(str(value))) > 1e15:
                raise InputError("A value is larger than 1e15.", "Use smaller ones.", key=f"values.{index}")
        if self.start is not None and self.value_named(str(self.start)) is None:
            raise InputError(
                f"It starts at {self.start}, which is not among its values.", "Add it.", key="start"
            )
        return self

    @property
    def is_slider(self) -> bool:
        return all(type(value) in (int, float) for value in self.values)

    def changes(self, variant: str) -> bool:
        return not self.only or variant in self.only

    @property
    def first(self) -> Value:
        named = None if self.start is None else self.value_named(str(self.start))
        return self.values[0] if named is None else named

    def value_named(self, text: str) -> Value | None:
        """The value that `start`, a link or a command names: 1024, 1,024 and 1024.0 are the same."""
        wanted = text.strip().lower()
        for value in self.values:
            if wanted in (str(value).lower(), shown_value(value).lower(), f"{value}.0"):
                return value
        return None


class Variant(Settings):
    """The graph with its `platform` and `stages`, then the controls' values, then `set`, then its `pins`."""

    label: Label
    platform: str | dict[str, Any] | None = None
    stages: dict[str, Any] | None = Field(None, description="In place of the graph's own.")
    set: dict[str, Any] = Field(default_factory=dict, max_length=64, description="Dotted paths and values.")
    pins: Annotated[Literal["fastest", "students"], AnyCase] | None = Field(
        None, description="Each stage goes where it alone is fastest, or where the student chooses."
    )


class Exhibit(Settings):
    """One of the lesson's pictures."""

    show: Annotated[str, AnyCase]
    title: str = Field("", max_length=40)
    of: Names = Field((), description="Variants; all unless given.")
    stage: str | None = Field(None, description="The stage to look at; the longest-running unless given.")
    # A quantity, not a picture: lesson files use this key.
    figure: Annotated[str, AnyCase] = Field("latency", description="What `bars` and `sweep` measure.")
    set: dict[str, Any] = Field(default_factory=dict, max_length=64, description="For this picture alone.")
    before_answer: bool = Field(False, description="Shown while the answer is hidden, too.")

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for key, name, known in (
            ("show", self.show, PICTURES),
            ("figure", self.figure, tuple(ROUTE_QUANTITIES)),
        ):
            if name not in known:
                raise InputError(f"'{key}' cannot be '{name[:40]}'.", suggest(name, known), key=key)
        return self

    def overrides(self, control: Control) -> bool:
        """Whether its own `set` undoes what the control does."""
        return any(f"{path}.".startswith(f"{own}.") for path in control.sets for own in self.set)

    @property
    def heading(self) -> str:
        return (
            self.title or (self.figure if self.show == "bars" else self.show).replace("_", " ").capitalize()
        )

    @property
    def slug(self) -> str:
        """Its name in links and in the names of exported files."""
        return re.sub(r"\W+", "_", self.heading.lower()).strip("_") or self.show


class Guess(Settings):
    """What students commit to before the answer: a number, a choice, or with neither, their own words."""

    ask: Label = "Your guess"
    number: str | None = Field(None, description="The amount that a guess is set beside.")
    unit: str = Field("", max_length=20, description="What the number is counted in.")
    choices: dict[Label, Names] = Field(
        default_factory=dict, max_length=6, description="Each with the comparisons that make it right."
    )

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        if self.number and self.choices:
            raise InputError("A guess has both a number and choices.", "Keep one of them.", key="choices")
        if self.unit and not self.number:
            raise InputError("A unit needs a number.", "Add one, as in 'number: gpu.latency'.", key="unit")
        if len(self.choices) == 1:
            raise InputError("There is only one choice.", "Add another.", key="choices")
        for label, conditions in self.choices.items():
            if not conditions:
                fix = "Say when it is right, as in gpu.latency < cpu.latency."
                raise InputError(f"The choice '{label}' has no comparison.", fix, key="choices")
        return self


def _as_exhibit(entry: Any) -> Any:
    """Lets `bars` stand for `{show: bars}`."""
    return {"show": entry} if isinstance(entry, str) else entry


class LessonFile(Settings):
    """A neatviz lesson file."""

    neatviz_lesson: int = Field(description="The format version.")
    title: Label
    question: str = Field(min_length=1)
    guess: Guess = Field(default_factory=Guess)
    answer: str = Field(min_length=1)
    explanation: str = ""
    graph: dict[str, Any] = Field(description="What a graph file holds.")
    controls: dict[str, Control] = Field(default_factory=dict, max_length=3)
    variants: dict[str, Variant] = Field(min_length=1, max_length=8)
    pictures: tuple[Annotated[Exhibit, BeforeValidator(_as_exhibit)], ...] = Field(
        default_factory=lambda: (Exhibit(show="bars"),), min_length=1, max_length=12
    )
    claims: Names = Field((), max_length=64)

    @model_validator(mode="before")
    @classmethod
    def _check_version(cls, given: Any) -> Any:
        """It comes before the keys are checked, since a later version may have others."""
        version = given.get("neatviz_lesson") if isinstance(given, Mapping) else None
        if version is None:
            raise InputError("This is not a lesson.", f"Start it with 'neatviz_lesson: {FORMAT_VERSION}'.")
        if str(version).strip() != str(FORMAT_VERSION):
            problem = (
                f"The lesson has format version {str(version)[:40]}, and this neatviz reads {FORMAT_VERSION}."
            )
            raise InputError(problem, "Upgrade neatviz, or correct the version.", key="neatviz_lesson")
        return given

    @field_validator("controls", "variants")
    @classmethod
    def _check_spelling(cls, entries: dict[str, Any]) -> dict[str, Any]:
        """These names go into placeholders, links and the names of exported files."""
        for name in entries:
            if not name.isidentifier() or len(name) > 40:
                fix = "Use up to 40 letters, digits and underscores, starting with a letter."
                raise InputError(f"'{name[:50]}' cannot be a name here.", fix, key=name)
        return entries
