"""The line of each thing in a lesson file, so that a mistake gets its own and not its parent's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.nodes import MappingNode, ScalarNode

from neatviz.graph.errors import InputError
from neatviz.graph.model import Origin
from neatviz.graph.yaml_text import KeyPath, compose

Setting = tuple[str, Any]  # a dotted path into the graph, and its value


def lesson_lines(text: str, key_lines: Mapping[KeyPath, int]) -> dict[KeyPath, int]:
    """Each key as typed and in lower case, and each text's placeholders by their number, as ('answer', '0')."""
    lines = {_lowered(path): line for path, line in key_lines.items()} | dict(key_lines)
    root = compose(text)
    for key, value in root.value if isinstance(root, MappingNode) else ():
        if isinstance(value, ScalarNode):
            start, end = value.start_mark.index, value.end_mark.index
            start += len(text[start:end].partition("\n")[0]) if value.style in ("|", ">") else 0
            braces = [index for index in range(start, end) if text[index] in "{}"]
            for number, index in enumerate(braces[::2]):
                lines[key.value.strip().lower(), str(number)] = text.count("\n", 0, index) + 1
    return lines


def _lowered(path: Sequence[str]) -> KeyPath:
    return tuple(key.strip().lower() for key in path)


def _place_in_graph(error: InputError) -> KeyPath:
    stage = () if error.stage is None else ("stages", error.stage)
    return (*stage, *(error.key.split(".") if error.key else ()))


def located(origin: Origin, error: InputError, *path: str) -> InputError:
    """Gives the error the line of its own stage and key under `path`, or of the nearest thing that has one."""
    path += _place_in_graph(error)
    spellings = (each for end in range(len(path), 0, -1) for each in (path[:end], _lowered(path[:end])))
    error.line = next((origin.lines[each] for each in spellings if each in origin.lines), error.line)
    error.file = origin.file
    return error


def in_lesson(origin: Origin, error: InputError, *path: str) -> InputError:
    """An error about a graph, as one about this key of the lesson."""
    place = f"In stage '{error.stage}': " if error.stage else ""
    return located(origin, InputError(place + error.problem, error.fix), *path)


@contextmanager
def at_key(origin: Origin, *path: str) -> Iterator[None]:
    """Gives any error inside it the line of this key of the lesson."""
    try:
        yield
    except InputError as error:
        raise in_lesson(origin, error, *path) from None


def check_settings(
    origin: Origin, check: Callable[[Sequence[Setting]], object], settings: Sequence[tuple[KeyPath, Setting]]
) -> None:
    """Settings come with their keys in the lesson. Some are valid only together, so all are tried first, and
    the culprit is the last one without which the fault would be another, or none."""

    def fault(count: int) -> InputError | None:
        try:
            check([setting for _, setting in settings[:count]])
        except InputError as error:
            return error
        return None

    if (error := fault(len(settings))) is None:
        return
    count = len(settings) - 1
    while count and (earlier := fault(count)) and earlier.problem == error.problem:
        count -= 1
    key, (path, _) = settings[count]
    target, place = _lowered(path.split(".")), _lowered(_place_in_graph(error))
    raise in_lesson(origin, error, *key, *(place[len(target) :] if place[: len(target)] == target else ()))
