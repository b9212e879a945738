"""The line of each thing in a lesson file, so that a mistake gets its own and not its parent's."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ruamel.yaml.nodes import MappingNode, ScalarNode

from neatviz.base.errors import InputError
from neatviz.base.origin import KeyPath, Origin, fault_path
from neatviz.base.yaml_document import compose

Setting = tuple[str, Any]  # a dotted path into the graph, and its value


def lesson_lines(text: str, key_lines: Mapping[KeyPath, int]) -> dict[KeyPath, int]:
    """Each key's, and each text's placeholders' by their number, as ('answer', '0')."""
    lines = dict(key_lines)
    root = compose(text)
    for key, value in root.value if isinstance(root, MappingNode) else ():
        if isinstance(value, ScalarNode):
            start, end = value.start_mark.index, value.end_mark.index
            start += len(text[start:end].partition("\n")[0]) if value.style in ("|", ">") else 0
            braces = [index for index in range(start, end) if text[index] in "{}"]
            for number, index in enumerate(braces[::2]):
                lines[key.value.strip(), str(number)] = text.count("\n", 0, index) + 1
    return lines


def _lowered(path: Sequence[str]) -> KeyPath:
    return tuple(key.strip().lower() for key in path)


def in_lesson(origin: Origin, error: InputError, *path: str) -> InputError:
    """An error about a graph, as one about this key of the lesson."""
    place = f"In stage '{error.stage}': " if error.stage else ""
    return origin.locate(InputError(place + error.problem, error.fix), *path)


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
    target, place = _lowered(path.split(".")), _lowered(fault_path(error))
    raise in_lesson(origin, error, *key, *(place[len(target) :] if place[: len(target)] == target else ()))
