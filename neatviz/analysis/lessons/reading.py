"""A lesson's text to a checked Lesson, with errors that give the line. Nothing is planned here."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from neatviz.analysis.lessons.document import Exhibit, LessonFile, Value
from neatviz.analysis.lessons.figures import ROUTE_FIGURES, STEP_FIGURES
from neatviz.analysis.lessons.wording import PLACEHOLDER, Claim, Name, Paragraph, parse_claim, parse_text
from neatviz.graph.document import from_document, set_path, to_document
from neatviz.graph.errors import InputError, NoRouteError, suggest
from neatviz.graph.files import FolderFiles, NamedFiles, Resolver, check_size, decode_text, open_file
from neatviz.graph.model import Graph, Origin
from neatviz.graph.settings import fold_keys
from neatviz.graph.yaml_text import read_yaml
from neatviz.loading import WithBundled, bundled_folder
from neatviz.ops.inference import checked_stages
from neatviz.planner.lowering import lower
from neatviz.platforms.library import graph_platform
from neatviz.platforms.switching import switch_platform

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

    def variants_of(self, exhibit: Exhibit) -> tuple[str, ...]:
        return exhibit.of or tuple(self.file.variants)

    def variant_graph(self, name: str, values: Mapping[str, Value], last: Mapping[str, Any]) -> Graph:
        """A variant without its `pins`, with the controls at `values` and then the settings in `last`."""
        variant, graph = self.file.variants[name], self.graph
        document = to_document(switch_platform(graph, variant.platform) if variant.platform else graph)
        settings = [
            (path, values[key])
            for key, control in self.file.controls.items()
            if key in values and name in (control.only or (name,))
            for path in control.sets
        ]
        for path, value in (*settings, *variant.set.items(), *last.items()):
            document = set_path(document, path, value)
        return replace(from_document(document), files=graph.files)


@contextmanager
def at_key(origin: Origin, *path: str) -> Iterator[None]:
    """Gives any error inside it the line of this key of the lesson."""
    try:
        yield
    except InputError as error:
        place = f"In stage '{error.stage}': " if error.stage else ""
        raise origin.locate(InputError(place + error.problem, error.fix), *map(str.lower, path)) from None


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
        origin = replace(origin, lines={tuple(map(str.lower, path)): n for path, n in lines.items()} | lines)
        file = LessonFile.read(fold_keys(document) if isinstance(document, Mapping) else document)
    except InputError as error:
        raise origin.locate(error) from None
    texts, claims = {}, []
    for key, words in zip(TEXTS, (file.question, file.answer, file.explanation), strict=True):
        try:
            texts[key] = _paragraphs(file, words)
        except InputError as error:
            origin.locate(error, key)
            error.line = _line_at_fault(file, origin, error)
            raise
    for index, words in enumerate(file.claims):
        with at_key(origin, "claims", str(index)):
            claims.append(parse_claim(words))
            _check_names(file, claims[-1].names)
    lesson = Lesson(text, file, _graph(file, origin, files), texts, tuple(claims), origin)
    _check_graphs(lesson)
    return lesson


def _paragraphs(file: LessonFile, words: str) -> tuple[Paragraph, ...]:
    paragraphs = parse_text(words)
    parts = (part for paragraph in paragraphs for part in paragraph if not isinstance(part, str))
    _check_names(file, (name for part in parts for name in part.names))
    return paragraphs


def _line_at_fault(file: LessonFile, origin: Origin, error: InputError) -> int | None:
    """YAML gives only the line of a text's key, so the placeholders after it are tried one by one."""
    first = error.line or 1
    for number, line in enumerate(origin.text.split("\n")[first - 1 :], first):
        for placeholder in PLACEHOLDER.finditer(line):
            try:
                _paragraphs(file, placeholder[0])
            except InputError as own:
                if own.problem == error.problem:
                    return number
    return error.line


def _graph(file: LessonFile, origin: Origin, files: Resolver) -> Graph:
    lines = {path[1:]: line for path, line in origin.lines.items() if path[0] == "graph"}
    inner = Origin(file=origin.file, lines=lines)
    try:
        graph = from_document(file.graph)
        graph = replace(graph, name=graph.name or file.title, origin=inner, files=WithBundled(files))
        _check_graph(graph)
    except InputError as error:
        error.line = inner.locate(error).line or lines[()]
        raise
    return graph


def _check_graph(graph: Graph) -> None:
    """The planner's first passes find all bad input, pins included. Having no route is not a fault."""
    with suppress(NoRouteError):
        lower(graph, checked_stages(graph), graph_platform(graph))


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
            _check_known(rest[0], ROUTE_FIGURES, "figure")
        else:
            _check_known(".".join(rest[1:]), STEP_FIGURES, "figure")


def _check_graphs(lesson: Lesson) -> None:
    """Each variant alone, and then as each control and picture changes it, so that the line is the culprit's."""
    file, origin = lesson.file, lesson.origin
    for name in file.variants:
        with at_key(origin, "variants", name):
            _check_graph(lesson.variant_graph(name, {}, {}))
    start = {key: control.first for key, control in file.controls.items()}
    for key, control in file.controls.items():
        with at_key(origin, "controls", key):
            for name in control.only or file.variants:
                _check_known(name, file.variants, "variant")
                _check_graph(lesson.variant_graph(name, {key: control.first}, {}))
    for index, exhibit in enumerate(file.pictures):
        with at_key(origin, "pictures", str(index)):
            if exhibit.slug in (earlier.slug for earlier in file.pictures[:index]):
                raise InputError(
                    f"Two pictures are called '{exhibit.heading}'.", "Give this one its own 'title'."
                )
            if exhibit.show == "sweep" and not any(control.is_slider for control in file.controls.values()):
                raise InputError("A sweep needs a slider.", "Add a control whose values are numbers.")
            for name in lesson.variants_of(exhibit):
                _check_known(name, file.variants, "variant")
                if exhibit.stage or exhibit.set:
                    _check_graph(graph := lesson.variant_graph(name, start, exhibit.set))
                    _check_known(exhibit.stage or next(iter(graph.stages)), graph.stages, "stage")


@cache
def lesson_paths() -> dict[str, Path]:
    """The bundled lessons in order. A file's leading number sets the order, and is no part of its name."""
    paths = sorted(bundled_folder("lessons").glob("*.yaml"))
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
