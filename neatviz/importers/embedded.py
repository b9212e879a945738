"""Figures that reopen: a graph goes into an SVG, a PNG or an HTML report, and comes out again.

Its parts are `graph`, the text, and `models`, the packed outlines of any models. Each is carried as
`CRC32:BASE64`, which no editor reflows or re-encodes: by an SVG in an element of its metadata, by a PNG in a
text chunk, and by a report in a template.
"""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from xml.parsers import expat

from neatviz.base.errors import InputError
from neatviz.base.files import check_size, decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.units import format_bytes
from neatviz.importers.outlines import Outlines, pack_outlines, unpack_outlines

MAX_FIGURE_BYTES = 100_000_000
_MAX_PAYLOAD = 2 * MAX_TEXT_BYTES  # base64 adds a third, and an editor may indent it
_NAMESPACE = "urn:neatviz:figure"
_REPORT_START = re.compile(rb"\W*<!doctype html", re.IGNORECASE)
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_HEADER_END = len(_PNG_SIGNATURE) + 25
_AGAIN = "Export it again from neatviz, or open the graph file itself."


def embed_text(figure: bytes, text: str) -> bytes:
    """An SVG, PNG or report that neatviz has just made, with the text inside."""
    return _embed(figure, "graph", text.encode(), "The graph's text")


def embed_outlines(figure: bytes, outlines: Outlines) -> bytes:
    return _embed(figure, "models", pack_outlines(outlines), "The models' outline") if outlines else figure


def embedded_text(data: bytes) -> str:
    """The graph's text in an exported figure."""
    if (text := _embedded(data, "graph")) is None:
        problem = "This figure holds no graph: neatviz did not make it, or it was saved without one."
        raise InputError(problem, _AGAIN)
    return decode_text(text)


def embedded_outlines(data: bytes) -> Outlines:
    packed = _embedded(data, "models")
    return {} if packed is None else unpack_outlines(packed, _damaged("its models cannot be unpacked"))


def _embed(figure: bytes, part: str, data: bytes, what: str) -> bytes:
    if len(data) > MAX_TEXT_BYTES:
        problem = f"{what} is {format_bytes(len(data))}, too long for a figure to carry."
        raise InputError(problem, "Export it without embedding the graph.")
    name, payload = part.encode(), b"%08x:\n%s" % (zlib.crc32(data), base64.encodebytes(data))
    if figure.startswith(_PNG_SIGNATURE):
        chunk = b"tEXtneatviz-%s\0%s" % (name, payload)
        framed = struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        return figure[:_PNG_HEADER_END] + framed + figure[_PNG_HEADER_END:]
    if _REPORT_START.match(figure):
        closing, element = b"</body>", b'<template id="neatviz-%s">%s</template>' % (name, payload)
    else:
        inner = b'<neatviz:%s xmlns:neatviz="%s">%s</neatviz:%s>' % (name, _NAMESPACE.encode(), payload, name)
        closing, element = b"</svg>", b"<metadata>%s</metadata>" % inner
    content, end, rest = figure.rpartition(closing)
    return b"%s%s\n%s%s" % (content, element, end, rest)


def _embedded(data: bytes, part: str) -> bytes | None:
    check_size("The figure", len(data), MAX_FIGURE_BYTES)
    if data.startswith(_PNG_SIGNATURE):
        payload = _png_payload(data, part)
    else:
        payload = _report_payload(data, part) if _REPORT_START.match(data) else _svg_payload(data, part)
    if payload is None:
        return None
    check_size("The graph in the figure", len(payload), _MAX_PAYLOAD)
    checksum, _, encoded = payload.partition(b":")
    try:
        content = base64.b64decode(encoded)
    except ValueError:
        raise _damaged("its graph cannot be decoded") from None
    if checksum.strip() != b"%08x" % zlib.crc32(content):
        raise _damaged("its graph does not match its checksum")
    check_size("The graph in the figure", len(content), MAX_TEXT_BYTES)
    return content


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


def _png_payload(data: bytes, part: str) -> bytes | None:
    keyword = f"neatviz-{part}\0".encode()
    for kind, content in _png_chunks(data):
        if kind in (b"tEXt", b"zTXt") and content[: len(keyword)] == keyword:
            if kind == b"tEXt":
                return bytes(content[len(keyword) :])
            try:  # an optimiser or an editor has compressed it
                return zlib.decompressobj().decompress(content[len(keyword) + 1 :], _MAX_PAYLOAD + 1)
            except zlib.error:
                raise _damaged("its graph cannot be decompressed") from None
    return None


def _report_payload(data: bytes, part: str) -> bytes | None:
    found = re.search(rb'<template id="neatviz-%s">([^<]*)' % part.encode(), data)
    return found[1] if found else None


def _svg_payload(data: bytes, part: str) -> bytes | None:
    """Found by namespace, since editors move the element and rename its prefix."""
    parser, found = expat.ParserCreate(namespace_separator=" "), list[list[str]]()

    def start(name: str, _attributes: object) -> None:
        if name == f"{_NAMESPACE} {part}":
            found.append([])
            parser.CharacterDataHandler = found[-1].append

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
    return "".join(found[0]).encode() if found else None
