"""A lesson's text to a checked Lesson, with errors that give the line. Nothing is planned here."""

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from neatviz.base.errors import InputError, NoRouteError, suggest
from neatviz.base.files import FolderFiles, NamedFiles, Resolver, check_size, decode_text, open_file
from neatviz.base.origin import KeyPath, Origin
from neatviz.base.validation import fold_keys
from neatviz.base.yaml_document import read_yaml
from neatviz.graph.document import from_document, set_path, to_document
from neatviz.graph.graph import Graph
from neatviz.loading import WithBundled, bundled_folder
from neatviz.ops.typecheck import checked_stages
from neatviz.planner.lower.stages import GraphLowering
from neatviz.platforms.load import graph_platform
from neatviz.platforms.switching import switch_platform
from neatviz.teaching.document import Exhibit, LessonFile, Value
from neatviz.teaching.lines import Setting, at_key, check_settings, lesson_lines
from neatviz.teaching.quantities import ROUTE_QUANTITIES, STEP_QUANTITIES
from neatviz.teaching.wording import (
    Amount,
    Claim,
    Name,
    Paragraph,
    Relation,
    parse_amount,
    parse_claim,
    parse_comparison,
    parse_text,
)

MAX_LESSON_BYTES = 32_000  # so that any lesson fits in a link
TEXTS = ("question", "answer", "explanation")
_NO_FILES = NamedFiles()


@dataclass(frozen=True, eq=False)
class Lesson:
    text: str
    file: LessonFile = field(repr=False)
    graph: Graph = field(repr=False)
    texts: Mapping[str, tuple[Paragraph, ...]] = field(repr=False)
    claims: tuple[Claim, ...] = field(repr=False)
    origin: Origin = field(repr=False)
    guessed: Amount | None = field(repr=False)  # where the guess is a number
    choices: Mapping[str, tuple[Relation, ...]] = field(repr=False)  # or what makes each choice right

    def variants_of(self, exhibit: Exhibit) -> tuple[str, ...]:
        return exhibit.of or tuple(self.file.variants)

    def variant_graph(self, name: str, values: Mapping[str, Value], last: Mapping[str, Any]) -> Graph:
        """A variant without its `pins`, with the controls at `values` and then the settings in `last`."""
        variant = self.file.variants[name]
        settings = [
            (path, values[key])
            for key, control in self.file.controls.items()
            if key in values and control.changes(name)
            for path in control.sets
        ]
        return self.graph_with(name, (*settings, *variant.set.items(), *last.items()))

    def graph_with(self, name: str, settings: Iterable[Setting]) -> Graph:
        """The graph with a variant's platform and stages, and just these settings."""
        variant, graph = self.file.variants[name], self.graph
        document = to_document(switch_platform(graph, variant.platform) if variant.platform else graph)
        if variant.stages:
            document = set_path(document, "stages", variant.stages)
        for path, value in settings:
            document = set_path(document, path, value)
        return replace(from_document(document), files=graph.files)


def lesson_text(text: str) -> str:
    """The text as an editor on any system would show it, provided that it is not too long."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    check_size("The lesson", len(text.encode(errors="replace")), MAX_LESSON_BYTES)
    return text


def read_lesson(text: str, name: str | None = None, files: Resolver = _NO_FILES) -> Lesson:
    """Paths in its graph reach only `files` and the bundled models."""
    text = lesson_text(text)
    origin = Origin(text, name)
    try:
        document, lines = read_yaml(text)
        origin = replace(origin, lines=lesson_lines(text, lines))
        if isinstance(document, Mapping):  # a key left empty takes its default, as in a graph
            document = {key: value for key, value in fold_keys(document).items() if value is not None}
        file = LessonFile.read(document)
    except InputError as error:
        raise origin.locate(error) from None
    texts, claims = {key: _paragraphs(file, key, origin) for key in TEXTS}, []
    for index, words in enumerate(file.claims):
        with at_key(origin, "claims", str(index)):
            claims.append(parse_claim(words))
            _check_names(file, claims[-1].names)
    guessed, choices = _guessed(file, origin), _choices(file, origin)
    lesson = Lesson(text, file, _graph(file, origin, files), texts, tuple(claims), origin, guessed, choices)
    _check_graphs(lesson)
    return lesson


def _paragraphs(file: LessonFile, key: str, origin: Origin) -> tuple[Paragraph, ...]:
    try:
        paragraphs = parse_text(getattr(file, key))
    except InputError as error:
        raise origin.locate(error, key) from None
    parts = (part for paragraph in paragraphs for part in paragraph if not isinstance(part, str))
    for number, part in enumerate(parts):
        with at_key(origin, key, str(number)):
            _check_names(file, part.names)
    return paragraphs


def _guessed(file: LessonFile, origin: Origin) -> Amount | None:
    if not file.guess.number:
        return None
    with at_key(origin, "guess", "number"):
        amount = parse_amount(file.guess.number)
        _check_names(file, amount.names)
    return amount


def _choices(file: LessonFile, origin: Origin) -> dict[str, tuple[Relation, ...]]:
    choices = {}
    for label, conditions in file.guess.choices.items():
        with at_key(origin, "guess", "choices", label):
            choices[label] = tuple(map(parse_comparison, conditions))
            _check_names(file, (name for each in choices[label] for name in each.names))
    return choices


def _graph(file: LessonFile, origin: Origin, files: Resolver) -> Graph:
    try:
        graph = from_document(file.graph)
        graph = replace(graph, name=graph.name or file.title, files=WithBundled(files))
        _check_graph(graph)
    except InputError as error:
        # An error in a platform's own file keeps its place there.
        raise (error if error.file else origin.locate(error, "graph")) from None
    return graph


def _check_graph(graph: Graph) -> None:
    """The planner's first passes find all bad input, pins included. Having no route is not a fault."""
    try:
        platform = graph_platform(graph)
    except InputError as error:
        error.key = ".".join(filter(None, ["platform", error.key]))
        raise
    with suppress(NoRouteError):
        GraphLowering(graph, checked_stages(graph), platform).lower({})


def _check_known(name: str, known: Iterable[str], what: str) -> None:
    if name not in known:
        raise InputError(f"There is no {what} '{name[:80]}'.", suggest(name, known))


def _check_names(file: LessonFile, names: Iterable[Name]) -> None:
    for first, *rest in names:
        if not rest:
            _check_known(first, file.controls, "control")
            continue
        _check_known(first, file.variants, "variant")
        if len(rest) == 1:
            _check_known(rest[0], ROUTE_QUANTITIES, "figure")
        else:
            _check_known(".".join(rest[1:]), STEP_QUANTITIES, "figure")


def _check_graphs(lesson: Lesson) -> None:
    """Each variant alone, and then as each control and picture changes it, so that the line is the culprit's."""
    for name in lesson.file.variants:
        _check_variant(lesson, name)
    for key in lesson.file.controls:
        _check_control(lesson, key)
    for index in range(len(lesson.file.pictures)):
        _check_picture(lesson, index)


def _check_variant(lesson: Lesson, name: str) -> None:
    variant, key = lesson.file.variants[name], ("variants", name)
    settings: list[tuple[KeyPath, Setting]]
    settings = [((*key, "platform"), ("platform", variant.platform))] if variant.platform else []
    settings += [((*key, "stages"), ("stages", variant.stages))] if variant.stages else []
    settings += [((*key, "set", path), (path, value)) for path, value in variant.set.items()]
    if settings:
        check_settings(lesson.origin, lambda some: _check_graph(lesson.graph_with(name, some)), settings)


def _check_variant_names(lesson: Lesson, names: Iterable[str], *key: str) -> None:
    for index, name in enumerate(names):
        with at_key(lesson.origin, *key, str(index)):
            _check_known(name, lesson.file.variants, "variant")


def _check_control(lesson: Lesson, key: str) -> None:
    control, variants = lesson.file.controls[key], lesson.file.variants
    _check_variant_names(lesson, control.only, "controls", key, "only")

    def check(some: Sequence[Setting]) -> None:
        for name in control.only or variants:
            _check_graph(lesson.graph_with(name, (*some, *variants[name].set.items())))

    def works(value: Value) -> bool:
        with suppress(InputError):
            check([(path, value) for path in control.sets])
            return True
        return False

    if works(control.first):
        return
    is_value_at_fault = any(map(works, control.values))
    value = ("values", str(control.values.index(control.first)))
    settings = [
        (("controls", key, *(value if is_value_at_fault else ("sets", str(index)))), (path, control.first))
        for index, path in enumerate(control.sets)
    ]
    check_settings(lesson.origin, check, settings)


def _check_picture(lesson: Lesson, index: int) -> None:
    file, origin, key = lesson.file, lesson.origin, ("pictures", str(index))
    exhibit, start = file.pictures[index], {name: control.first for name, control in file.controls.items()}
    with at_key(origin, *key, "title"):
        if exhibit.slug in (earlier.slug for earlier in file.pictures[:index]):
            raise InputError(
                f"Two pictures are called '{exhibit.heading}'.", "Give this one its own 'title'."
            )
    with at_key(origin, *key, "show"):
        if exhibit.show == "sweep" and not any(control.is_slider for control in file.controls.values()):
            raise InputError("A sweep needs a slider.", "Add a control whose values are numbers.")
    _check_variant_names(lesson, exhibit.of, *key, "of")

    def check(some: Sequence[Setting]) -> None:
        for name in lesson.variants_of(exhibit):
            _check_graph(lesson.variant_graph(name, start, dict(some)))

    if exhibit.set:
        check_settings(origin, check, [((*key, "set", each[0]), each) for each in exhibit.set.items()])
    with at_key(origin, *key, "stage"):
        for name in lesson.variants_of(exhibit) if exhibit.stage else ():
            _check_known(exhibit.stage or "", lesson.variant_graph(name, start, exhibit.set).stages, "stage")


@cache
def lesson_paths() -> dict[str, Path]:
    """The bundled lessons in order. A file's leading number sets the order, and is no part of its name."""

    def place(path: Path) -> tuple[float, str]:
        number = re.match(r"\d+", path.name)
        return int(number[0]) if number else math.inf, path.name

    paths = sorted(bundled_folder("lessons").glob("*.yaml"), key=place)
    return {path.stem.lstrip("0123456789_"): path for path in paths}


@cache
def bundled_lesson(name: str) -> Lesson:
    _check_known(name, lesson_paths(), "lesson")
    path = lesson_paths()[name]
    return read_lesson(decode_text(path.read_bytes()), path.name)


def bundled_name(given: str) -> str:
    """The name that a number, or a name in any case or with hyphens, stands for."""
    numbered = {str(number): name for number, name in enumerate(lesson_paths(), 1)}
    return numbered.get(given.strip(), given.strip().lower().replace("-", "_"))


def load_lesson(source: str) -> Lesson:
    """A lesson file, or a bundled lesson by its name or number."""
    if not os.path.isfile(source):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
        if source.lower().endswith((".yaml", ".yml")):
            raise InputError(f"The file '{source[:200]}' was not found.", "Check the path.")
        return bundled_lesson(bundled_name(source))
    path = Path(source)
    check_size(path.name, path.stat().st_size, 2 * MAX_LESSON_BYTES)  # line ends and a mark may yet come off
    files = FolderFiles(path.parent.absolute())
    return read_lesson(decode_text(open_file(files, path.name, "")), path.name, files)
