"""Figures that reopen: a graph's text goes into an SVG or a PNG, and comes out again.

Both carry `CRC32:BASE64`, which no editor reflows or re-encodes: an SVG in an element of its metadata, and a
PNG in a text chunk.
"""

import base64
import struct
import zlib
from collections.abc import Iterator
from xml.parsers import expat

from neatviz.base.errors import InputError
from neatviz.base.files import check_size, decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.units import format_bytes

MAX_FIGURE_BYTES = 100_000_000
_MAX_PAYLOAD = 2 * MAX_TEXT_BYTES  # base64 adds a third, and an editor may indent it
_NAMESPACE = "urn:neatviz:figure"
_KEYWORD = b"neatviz-graph\0"
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER_END = len(_PNG_SIGNATURE) + 25
_AGAIN = "Export it again from neatviz, or open the graph file itself."


def embed_text(figure: bytes, text: str) -> bytes:
    """An SVG or PNG that neatviz has just drawn, with the text inside."""
    data = text.encode()
    if len(data) > MAX_TEXT_BYTES:
        problem = f"The graph's text is {format_bytes(len(data))}, too long for a figure to carry."
        raise InputError(problem, "Export it without embedding the graph.")
    payload = b"%08x:\n%s" % (zlib.crc32(data), base64.encodebytes(data))
    if figure.startswith(_PNG_SIGNATURE):
        chunk = b"tEXt" + _KEYWORD + payload
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return figure[:_PNG_HEADER_END] + framed + figure[_PNG_HEADER_END:]
    element = b'<neatviz:graph xmlns:neatviz="%s">%s</neatviz:graph>' % (_NAMESPACE.encode(), payload)
    drawing, end, rest = figure.rpartition(b"</svg>")
    return b"%s<metadata>%s</metadata>\n%s%s" % (drawing, element, end, rest)


def embedded_text(data: bytes) -> str:
    """The graph's text in an exported SVG or PNG."""
    check_size("The figure", len(data), MAX_FIGURE_BYTES)
    payload = _png_payload(data) if data.startswith(_PNG_SIGNATURE) else _svg_payload(data)
    if payload is None:
        problem = "This figure holds no graph: neatviz did not make it, or it was saved without one."
        raise InputError(problem, _AGAIN)
    check_size("The graph in the figure", len(payload), _MAX_PAYLOAD)
    checksum, _, encoded = payload.partition(b":")
    try:
        text = base64.b64decode(encoded)
    except ValueError:
        raise _damaged("its graph cannot be decoded") from None
    if checksum.strip() != b"%08x" % zlib.crc32(text):
        raise _damaged("its graph does not match its checksum")
    check_size("The graph in the figure", len(text), MAX_TEXT_BYTES)
    return decode_text(text)


def _damaged(reason: str) -> InputError:
    return InputError(f"The figure is damaged: {reason}.", _AGAIN)


def _png_chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    position, kind = len(_PNG_SIGNATURE), b""
    while kind != b"IEND":
        start, kind = position + 8, data[position + 4 : position + 8]
        end = start + int.from_bytes(data[position : position + 4])
        if end + 4 > len(data) or not kind.isalpha():
            raise _damaged("the PNG is cut short")
        yield kind, memoryview(data)[start:end]
        position = end + 4


def _png_payload(data: bytes) -> bytes | None:
    for kind, content in _png_chunks(data):
        if kind in (b"tEXt", b"zTXt") and content[: len(_KEYWORD)] == _KEYWORD:
            if kind == b"tEXt":
                return bytes(content[len(_KEYWORD) :])
            try:  # an optimiser or an editor has compressed it
                return zlib.decompressobj().decompress(content[len(_KEYWORD) + 1 :], _MAX_PAYLOAD + 1)
            except zlib.error:
                raise _damaged("its graph cannot be decompressed") from None
    return None


def _svg_payload(data: bytes) -> bytes | None:
    """Found by namespace, since editors move the element and rename its prefix."""
    parser, graphs = expat.ParserCreate(namespace_separator=" "), list[list[str]]()

    def start(name: str, _attributes: object) -> None:
        if name == f"{_NAMESPACE} graph":
            graphs.append([])
            parser.CharacterDataHandler = graphs[-1].append

    def end(_name: str) -> None:
        parser.CharacterDataHandler = None

    def refuse_entity(*_declaration: object) -> None:
        raise InputError("The SVG declares XML entities, which neatviz does not read.", _AGAIN)

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, refuse_entity
    try:
        parser.Parse(data, True)
    except InputError:
        raise
    except (expat.ExpatError, LookupError, ValueError) as error:  # the last two for an unknown encoding
        raise _damaged(f"it is neither a PNG nor a well-formed SVG ({error})") from None
    return "".join(graphs[0]).encode() if graphs else None
