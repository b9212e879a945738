"""What is marked in Source. It is found from the text as it is shown, since edits on the canvas move its lines."""

import re
from collections.abc import Iterator, Sequence

from neatviz.base.errors import NeatvizError
from neatviz.graph.document import parse_graph
from neatviz.ops.typecheck import check_types
from neatviz.platforms.load import graph_platform
from neatviz.ui.components.source_box import SourceFault
from neatviz.ui.state.planning import Status
from neatviz.ui.state.workspace import Workspace, read_source

_MOST_FAULTS = 20


def faults(work: Workspace, status: Status) -> list[SourceFault]:
    lines = _lines(work.source_text)
    return [_placed(error, lines) for error in _errors(work, status)[:_MOST_FAULTS]]


def stage_lines(work: Workspace, stages: Sequence[str]) -> list[int]:
    """The line on which each stage begins. In text that cannot be read, that is a line which is still as it was."""
    if not stages:
        return []
    try:
        origin = parse_graph(work.text).origin
    except NeatvizError:
        return []
    numbers = sorted({number for name in stages if (number := origin.lines.get(("stages", name)))})
    if work.draft is None:
        return numbers
    good, drafted = _lines(work.text), _lines(work.draft)
    return [drafted.index(good[number - 1]) + 1 for number in numbers if good[number - 1] in drafted]


def _lines(text: str) -> list[str]:
    return re.split("\r\n?|\n", text)


def _errors(work: Workspace, status: Status) -> list[NeatvizError]:
    if work.draft is None and status.error is None:
        return []
    try:
        graph = read_source(work.source_text, work.graph)
        if errors := list(check_types(graph).errors.values()):
            return [*errors]
        graph_platform(graph)
    except NeatvizError as error:
        return [error]
    if (fault := status.error) is None:
        return []
    return [graph.origin.locate(NeatvizError(fault.problem, fault.fix, stage=fault.stage, key=fault.key))]


def _placed(error: NeatvizError, lines: Sequence[str]) -> SourceFault:
    if not error.line or error.file:  # the line of another file, such as an uploaded platform
        return SourceFault(str(error))
    # An unclosed bracket is found only where the text ends, and an empty line has nothing to underline.
    number = min(error.line, len(lines))
    while number > 1 and not lines[number - 1].strip():
        number -= 1
    line = lines[number - 1]
    found = next(filter(None, _suspects(line, error, error.column if number == error.line else None)), None)
    return SourceFault(error.message, number, *(found.span() if found else (0, 0)))


def _suspects(line: str, error: NeatvizError, column: int | None) -> Iterator[re.Match[str] | None]:
    """What to underline, narrowest first: the word at the column, the key with its value, or the whole line."""
    if column:
        yield re.compile(r"\S+").search(line, column - 1)
    if error.key:
        key = re.escape(error.key.rpartition(".")[2])
        yield re.search(rf"(?<![\w.]){key}\s*:(\s*(\[[^]]*]|[^\s,{{}}#]+))?", line, re.IGNORECASE)
    yield re.search(r"\S(.*\S)?", line)
