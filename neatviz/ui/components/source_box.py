"""A box for a text that both the user and the page change. It is never replaced, and never drops typing."""

import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from pydantic import TypeAdapter

from neatviz.ui.components.assets import component
from neatviz.ui.widgets import deliver_edits, watch


@dataclass(frozen=True)
class Typed:
    id: str  # new with every keystroke
    base: str  # the text that the typing began from
    text: str
    after: str | None = None  # the id of the last typing that the box knew to be applied


@dataclass
class Receipt:
    """What one session has taken from the box."""

    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    applied: Typed | None = None


_TYPED = TypeAdapter(Typed)


def source_box(
    label: str, text: str, receipt: Receipt | None, on_typed: Callable[[str, str], object], *, key: str
) -> None:
    """Show `text`. `on_typed(base, typed)` is a Streamlit callback, and `base` may be older than `text`.

    Without a receipt the session has yet to restore its work, so the box keeps what it holds.
    """

    def receive(state: dict[str, Any]) -> None:
        message = state.get("typed")
        if not (receipt and message and message["session"] == receipt.session):
            return
        typed, last = _TYPED.validate_python(message), receipt.applied
        if last is None or typed.id != last.id:
            # Sent before the last one's receipt had arrived, it holds that one's changes too.
            on_typed(last.text if last and typed.after != last.id else typed.base, typed.text)
            receipt.applied = typed

    watch(key, receive)
    component("source_box", "source_box.css")(
        key=key,
        data={"label": label, "text": text, "receipt": receipt and asdict(receipt)},
        on_typed_change=deliver_edits,
    )
