"""Every kind of file that opens as a graph: how it is known, and what reads it.

Readers import their modules when called, which keeps the command line quick.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, BinaryIO

from neatviz.base.files import Resolver, check_size, decode_text
from neatviz.base.limits import MAX_FILE_BYTES, MAX_TEXT_BYTES
from neatviz.graph.document import parse_graph
from neatviz.graph.edits import set_values
from neatviz.graph.graph import Graph
from neatviz.importers.outlines import WithOutlines
from neatviz.importers.typed_text import read_typed

Changes = Mapping[str, Any]  # new values, by dotted path


@dataclass(frozen=True)
class Format:
    endings: tuple[str, ...]  # of the file's name
    read: Callable[[str, BinaryIO, Changes, Resolver], Graph]
    most_bytes: int | None = MAX_FILE_BYTES  # None where it is read as a stream, within limits of its own
    suits: Callable[[bytes], bool] | None = None  # where the ending alone does not tell


def _read_onnx(name: str, stream: BinaryIO, changes: Changes, files: Resolver) -> Graph:
    from neatviz.importers.onnx import import_onnx

    settings: dict[str, dict[str, Any]] = {"dims": {}, "fixed_inputs": {}}  # these shape the imported graph
    others = {}
    for path, value in changes.items():
        key, _, entry = path.partition(".")
        if key in settings and entry:
            settings[key][entry] = value
        else:
            others[path] = value
    return set_values(import_onnx(name, stream.read(), settings, files), others)


def _read_mpk(name: str, stream: BinaryIO, changes: Changes, files: Resolver) -> Graph:
    from neatviz.importers.mpk.reading import import_mpk

    return set_values(import_mpk(name, stream), changes)


def _read_figure(name: str, stream: BinaryIO, changes: Changes, files: Resolver) -> Graph:
    from neatviz.importers.embedded import embedded_outlines, embedded_text

    data = stream.read()
    graph = parse_graph(embedded_text(data), name, changes)
    return replace(graph, files=WithOutlines(embedded_outlines(data), files))


def _read_graph(name: str, stream: BinaryIO, changes: Changes, files: Resolver) -> Graph:
    return read_typed(decode_text(stream.read()), files, name, changes)


def _read_launch_line(name: str, stream: BinaryIO, changes: Changes, files: Resolver) -> Graph:
    return read_typed(decode_text(stream.read()), files, name, changes, expects_line=True)


_FORMATS = (
    Format((".onnx",), _read_onnx),
    Format((".tar.gz", ".tgz"), _read_mpk, most_bytes=None),
    Format(("mpk.json",), _read_mpk),
    Format((".json",), _read_mpk, suits=lambda data: b'"plugins"' in data and b'"stages"' not in data),
    Format((".svg", ".png", ".html"), _read_figure),
    Format((".gst",), _read_launch_line, MAX_TEXT_BYTES),
    Format(("",), _read_graph, MAX_TEXT_BYTES),
)


def read_format(name: str, stream: BinaryIO, size_bytes: int, changes: Changes, files: Resolver) -> Graph:
    """An unchecked graph, by the first format that the file is of."""

    def is_of(format: Format) -> bool:
        if not name.lower().endswith(format.endings):
            return False
        if format.most_bytes is not None:
            check_size(name, size_bytes, format.most_bytes)
        suits = format.suits is None or format.suits(stream.read())
        stream.seek(0)
        return suits

    return next(filter(is_of, _FORMATS)).read(name, stream, changes, files)
