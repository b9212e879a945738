"""An editor for a text that both the user and the page change. It is never replaced, and never drops typing."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from neatviz.ui.components.assets import component, vendor_url
from neatviz.ui.widgets import deliver_edits, watch


@dataclass(frozen=True)
class SourceFault:
    message: str
    line: int | None = None
    start: int = 0  # the characters of that line to underline
    end: int = 0


@dataclass(frozen=True)
class SourceText:
    text: str
    faults: Sequence[SourceFault] = ()
    selected_lines: Sequence[int] = ()
    draft_note: str | None = None  # if the text cannot be read; it comes with a button that discards the text
    is_imported: bool = False  # it was made from the last typing, which was a launch line or the shorthand


@dataclass(frozen=True)
class Typed:
    id: str  # new with every keystroke
    base: str  # the text that the typing began from
    text: str
    after: str | None = None  # the id of the last typing that the box knew to be applied
    spell: str = ""  # the same through pauses, until the user leaves the box or the page changes its text


@dataclass
class Receipt:
    """What one session has taken from the box."""

    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    applied: Typed | None = None
    discarded: str | None = None  # the id of the last click on Discard


_TYPED = TypeAdapter(Typed)


def source_box(
    shown: SourceText,
    receipt: Receipt | None,
    on_typed: Callable[[str, str, str], object],
    on_discard: Callable[[], object],
    *,
    key: str,
) -> None:
    """`on_typed(base, typed, spell)` is a Streamlit callback, and `base` may be older than the text shown.

    Without a receipt the session has yet to restore its work, so the box keeps what it holds.
    """

    def receive(state: dict[str, Any]) -> None:
        message, discard = state.get("typed"), state.get("discard")
        if receipt and message and message["session"] == receipt.session:
            typed, last = _TYPED.validate_python(message), receipt.applied
            if last is None or typed.id != last.id:
                # Sent before the last one's receipt had arrived, it holds that one's changes too.
                on_typed(
                    last.text if last and typed.after != last.id else typed.base, typed.text, typed.spell
                )
                receipt.applied = typed
        if (
            receipt
            and discard
            and discard["session"] == receipt.session
            and discard["id"] != receipt.discarded
        ):
            on_discard()
            receipt.discarded = discard["id"]

    watch(key, receive)
    component("source_box", "source_box.css", "source_editor.css")(
        key=key,
        data={
            **asdict(shown),
            "receipt": receipt and asdict(receipt),
            "library": vendor_url("codemirror.js"),
        },
        on_typed_change=deliver_edits,
        on_discard_change=deliver_edits,
    )
