"""What the browser keeps for a tab, as JSON.

Version 1, which must open for good:

    {"autosave": 1, "launched": "...", "work": WORK, "earlier": [WORK, ...]}
    WORK = {"document": {...}, "text": "...", "draft": null, "own_platforms": [], "files": {name: base64}}

`document` is the graph. `text` is what it was read from, kept for its comments: bringing that up to date
parses it, which would slow every edit. `launched` identifies the FILE of `neatviz app FILE`.
A WORK with a draft may also have `drafted_from`, the graph's text when that began.
Each of `own_platforms` is {"choice": ..., "original": ...}. In their place a WORK may have one `own_platform`.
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
from neatviz.ui.state.own_files import with_files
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
        problem = "The work that this browser saved cannot be read."
        raise InputError(problem, "It is damaged, or a newer neatviz wrote it.") from None


def files_left_out(work: Workspace) -> list[str]:
    """The work's files that are too large for the browser to keep."""
    return sorted(work.files.keys() - _kept_files(work).keys())


def _kept_files(work: Workspace) -> dict[str, bytes]:
    kept, room = {}, MAX_KEPT_FILE_BYTES
    for name, data in sorted(work.files.items(), key=lambda item: len(item[1])):
        if (room := room - len(data)) >= 0:
            kept[name] = data
    return kept


def _stored(work: Workspace) -> dict[str, Any]:
    return {
        "document": to_document(work.graph),
        "text": work.graph.origin.text,
        "draft": work.draft,
        "drafted_from": None if work.draft is None else work.drafted_from,
        "own_platforms": [asdict(own) for own in work.own_platforms],
        "files": {name: base64.b64encode(data).decode() for name, data in _kept_files(work).items()},
    }


def _work(stored: _StoredWork) -> Workspace:
    origin = Origin()
    with suppress(InputError):  # the graph is whole without its comments
        origin = parse_graph(stored.text).origin
    graph = with_files(replace(from_document(stored.document), origin=origin), stored.files)
    platforms = (OwnPlatform(stored.own_platform),) if stored.own_platform else stored.own_platforms
    return Workspace(graph, stored.draft, platforms, drafted_from=stored.drafted_from)
