"""Share links. A link holds the whole graph file, so it needs nothing from the server that made it.

Version 1, which must open for good: `?graph=1.DATA`, where DATA is the UTF-8 text, packed with zlib, in
URL-safe base64 without padding. A graph with models of its own adds `&models=DATA`, their packed outlines in the
same base64. A link that would be too long for a server has a `#` within that DATA: browsers do not send what
follows one, and the page reads it from the address bar.
"""

import base64
import zlib

from neatviz.base.errors import InputError
from neatviz.base.files import decode_text
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.base.units import format_bytes
from neatviz.importers.outlines import Outlines, pack_outlines, unpack_outlines

LINK_KEY, MODELS_KEY = "graph", "models"
MAX_LINK_CHARACTERS = 8_000  # where proxies and mail programs begin to cut them
MAX_CHARACTERS_WITH_MODELS = 64_000  # every browser takes that many
# Enough that links to two models differ before the '#', or a browser would not reload.
_SENT_MODEL_CHARACTERS = 120
_VERSION = 1


def pack_link(text: str) -> str:
    """The value for `?graph=`."""
    return f"{_VERSION}.{_encoded(zlib.compress(text.encode(), 9))}"


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def share_link(address: str, text: str, outlines: Outlines) -> str:
    link = f"{address}?{LINK_KEY}={pack_link(text)}"
    _check_length(link, MAX_LINK_CHARACTERS)
    if not outlines:
        return link
    link, models = f"{link}&{MODELS_KEY}=", _encoded(pack_outlines(outlines))
    if len(link + models) > MAX_LINK_CHARACTERS:
        models = f"{models[:_SENT_MODEL_CHARACTERS]}#{models[_SENT_MODEL_CHARACTERS:]}"
    _check_length(link + models, MAX_CHARACTERS_WITH_MODELS)
    return link + models


def _check_length(link: str, most: int) -> None:
    if len(link) > most:
        raise InputError(f"The link would have {len(link):,} characters, and past {most:,} they get cut.")


def unpack_models(value: str) -> Outlines:
    """From the value of `&models=`, with whatever follows the `#` joined on."""
    damaged = InputError(
        "The end of this link, which describes its model, was cut off or changed.",
        "Upload the model's file with Open, or ask for an exported SVG or PNG, which holds the same as the link.",
    )
    try:
        packed = base64.urlsafe_b64decode(value.strip() + "==")
    except ValueError:
        raise damaged from None
    return unpack_outlines(packed, damaged)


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
