"""What the browser keeps for a tab, as JSON.

Version 1, which must open for good:

    {"autosave": 1, "launched": "...", "work": WORK, "earlier": [WORK, ...]}
    WORK = {"document": {...}, "text": "...", "draft": null, "own_platforms": [], "files": {name: base64}}

`document` is the graph. `text` is what it was read from, kept for its comments: bringing that up to date
parses it, which would slow every edit. `launched` identifies the FILE of `neatviz app FILE`.
A WORK with a draft may also have `drafted_from`, the graph's text when that began.
Each of `own_platforms` is {"choice": ..., "original": ...}. In their place a WORK may have one `own_platform`.

`files` holds only small files. A WORK names its larger ones in `large_files`, {name: SHA-256}, and the browser
keeps those apart. Of a model that is not in `files` it has the outline: `outlines` is their packed form in base64.
"""

import base64
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from pydantic import Base64Bytes, BaseModel

from neatviz.base.errors import InputError
from neatviz.base.origin import Origin
from neatviz.graph.document import from_document, parse_graph, to_document
from neatviz.importers.outlines import Sha256, pack_outlines, unpack_outlines
from neatviz.ui.state.own_files import Awaited, OwnFile, digest, own_outlines, with_files
from neatviz.ui.state.workspace import OwnPlatform, Workspace

# A browser gives a site about 5 MB, and several tabs share it.
MAX_KEPT_FILE_BYTES = 250_000
_MAX_EARLIER_CHARACTERS = 600_000


class _StoredWork(BaseModel):
    document: dict[str, Any]
    text: str = ""
    draft: str | None = None
    drafted_from: str | None = None
    own_platform: str | dict[str, Any] | None = None
    own_platforms: tuple[OwnPlatform, ...] = ()
    files: dict[str, Base64Bytes] = {}
    large_files: dict[str, Sha256] = {}
    outlines: Base64Bytes = b""


class _Stored(BaseModel):
    autosave: Literal[1]
    launched: str = ""
    work: _StoredWork
    earlier: list[_StoredWork] = []


@dataclass(frozen=True)
class Autosave:
    work: Workspace
    earlier: Sequence[Workspace] = ()
    launched: str = ""


def write_autosave(saved: Autosave) -> str:
    earlier, size = [], 0
    for work in saved.earlier:
        if size < _MAX_EARLIER_CHARACTERS:
            earlier.append(_stored(work))
            size += len(json.dumps(earlier[-1]))
    return json.dumps(
        {"autosave": 1, "launched": saved.launched, "work": _stored(saved.work), "earlier": earlier}
    )


def read_autosave(text: str) -> Autosave:
    try:
        stored = _Stored.model_validate(json.loads(text))
        return Autosave(_work(stored.work), [_work(each) for each in stored.earlier], stored.launched)
    except (ValueError, RecursionError):
        raise _unreadable() from None


def _unreadable() -> InputError:
    problem = "The work that this browser saved cannot be read."
    return InputError(problem, "It is damaged, or a newer neatviz wrote it.")


def large_files(work: Workspace) -> dict[str, OwnFile]:
    """The work's files that its saved text does not hold."""
    small = _small_files(work)
    return {name: file for name, file in work.files.items() if name not in small}


def _small_files(work: Workspace) -> dict[str, bytes]:
    """Older files first: the browser can keep a file apart only if it was chosen since the page was loaded."""
    small, room = {}, MAX_KEPT_FILE_BYTES
    for name, file in work.files.items():
        if isinstance(file, bytes) and len(file) <= room:
            small[name], room = file, room - len(file)
    return small


def _packed_outlines(work: Workspace) -> bytes:
    large = large_files(work)
    outlines = (
        {name: each for name, each in own_outlines(work.graph).items() if name in large} if large else {}
    )
    with suppress(InputError):  # the files themselves are kept all the same
        packed = pack_outlines(outlines) if outlines else b""
        return packed if len(packed) <= MAX_KEPT_FILE_BYTES else b""
    return b""


def _stored(work: Workspace) -> dict[str, Any]:
    return {
        "document": to_document(work.graph),
        "text": work.graph.origin.text,
        "draft": work.draft,
        "drafted_from": None if work.draft is None else work.drafted_from,
        "own_platforms": [asdict(own) for own in work.own_platforms],
        "files": {name: base64.b64encode(data).decode() for name, data in _small_files(work).items()},
        "large_files": {name: digest(file) for name, file in large_files(work).items()},
        "outlines": base64.b64encode(_packed_outlines(work)).decode(),
    }


def _work(stored: _StoredWork) -> Workspace:
    origin = Origin()
    with suppress(InputError):  # the graph is whole without its comments
        origin = parse_graph(stored.text).origin
    files: dict[str, OwnFile] = {**stored.files}
    files |= {name: Awaited(sha256) for name, sha256 in stored.large_files.items()}
    files |= unpack_outlines(stored.outlines, _unreadable()) if stored.outlines else {}
    graph = with_files(replace(from_document(stored.document), origin=origin), files)
    platforms = (OwnPlatform(stored.own_platform),) if stored.own_platform else stored.own_platforms
    return Workspace(graph, stored.draft, platforms, drafted_from=stored.drafted_from)
