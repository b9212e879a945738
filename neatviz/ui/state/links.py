"""Share links. A link holds the whole graph file, so it needs nothing from the server that made it.

Version 1, which must open for good: `?graph=1.DATA`, where DATA is the UTF-8 text, packed with zlib, in
URL-safe base64 without padding.
"""

import base64
import zlib

from neatviz.base.errors import InputError
from neatviz.base.files import decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.units import format_bytes

LINK_KEY = "graph"
MAX_LINK_CHARACTERS = 8_000  # where proxies and mail programs begin to cut them
_VERSION = 1


def pack_link(text: str) -> str:
    """The value for `?graph=`."""
    return f"{_VERSION}.{base64.urlsafe_b64encode(zlib.compress(text.encode(), 9)).decode().rstrip('=')}"


def unpack_link(value: str) -> str:
    damaged = InputError(
        "This link is damaged: part of it was cut off or changed.", "Ask for it again, or for the graph file."
    )
    version, dot, data = value.strip().partition(".")
    if version != str(_VERSION):
        if dot and version.isdecimal() and len(version) < 4 and int(version) > _VERSION:
            problem = f"This link has version {version}, and this neatviz reads version {_VERSION}."
            raise InputError(problem, "Upgrade neatviz.")
        raise damaged
    unpacker = zlib.decompressobj()
    try:
        text = unpacker.decompress(base64.urlsafe_b64decode(data + "=="), MAX_TEXT_BYTES + 1)
    except (ValueError, zlib.error):
        raise damaged from None
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"This link unpacks to more than the limit of {format_bytes(MAX_TEXT_BYTES)}.")
    if not unpacker.eof:
        raise damaged
    return decode_text(text)
