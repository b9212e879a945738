"""Text that a person typed or pasted: a graph file, a gst-launch line, or the shorthand with arrows.

It is tried as a graph file first, so a valid one is never taken for anything else.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from neatviz.base.errors import InputError
from neatviz.base.files import Resolver
from neatviz.base.limits import MAX_LINE_CHARACTERS
from neatviz.base.origin import Origin
from neatviz.graph.document import parse_graph
from neatviz.graph.edits import set_values
from neatviz.graph.graph import Graph

ARROW = re.compile(r"--?>|=>|[→⟶]")
COMMENT = re.compile(r"(?<!\S)#.*")
_GRAPH_KEY = re.compile(r"""(?:^|[{,])[ \t]*["']?(?:stages|op)["']?[ \t]*:""", re.IGNORECASE | re.MULTILINE)
_ANY_KEY = re.compile(r"^[ \t]*[\w-]+:(?:\s|$)", re.MULTILINE)
_COMMAND = re.compile("gst-launch", re.IGNORECASE)


def _with_line_feeds(text: str) -> str:
    return re.sub("\r\n?", "\n", text)


def _code(text: str) -> str:
    """Without its comments."""
    return COMMENT.sub("", _with_line_feeds(text))


def is_pipeline(text: str) -> bool:
    """Whether it looks like a launch line or the shorthand, and not like a graph file, even a broken one."""
    code = _code(text)
    if _GRAPH_KEY.search(code):
        return False
    return bool(_COMMAND.search(code) or (("!" in code or ARROW.search(code)) and not _ANY_KEY.search(code)))


def read_typed(
    text: str,
    files: Resolver,
    name: str | None = None,
    changes: Mapping[str, Any] | None = None,
    *,
    expects_line: bool = False,
) -> Graph:
    """An unchecked graph. That of a line has a graph file as its text, with the line in its comments."""
    try:
        return parse_graph(text, name, changes)
    except InputError as error:
        code = _code(text)
        if not (is_pipeline(text) or (expects_line and not _GRAPH_KEY.search(code))):
            if any(_COMMAND.search(line) and not _ANY_KEY.match(line) for line in code.splitlines()):
                error.fix = f"{error.fix} To import a launch line, replace the whole text with it.".strip()
            raise
    written = _graph_file(_with_line_feeds(text), PurePath(name).stem if name else "", files)
    graph = set_values(parse_graph(written), changes or {})
    return replace(graph, origin=Origin(written, name))  # its lines are not those of the user's file


def _graph_file(text: str, title: str, files: Resolver) -> str:
    if len(text) > MAX_LINE_CHARACTERS:
        raise InputError(f"The line has {len(text):,} characters; the limit is {MAX_LINE_CHARACTERS:,}.")
    code = _code(text)
    if ARROW.search(code) and "!" not in code and not _COMMAND.search(code):
        from neatviz.importers.shorthand import import_shorthand

        return import_shorthand(text, title, files)
    from neatviz.importers.gstreamer.building import import_launch_line

    return import_launch_line(text, title)
