"""Hands each numbered group of edits to the page once and in order, however often the browser sends it.

Numbers count within one page load (`client`) and one Streamlit session (`session`), so neither a reload nor
a server restart can make an old number pass for a new one. `web/outbox.js` is the other end.
"""

import threading
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel
from streamlit.runtime.scriptrunner import StopException

from neatviz.ui.components.edits import Edit


class _Group(BaseModel):
    number: int
    edits: tuple[Edit, ...]


class _Batch(BaseModel):
    session: str
    client: str
    groups: tuple[_Group, ...]


@dataclass
class Inbox:
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    client: str | None = None
    acknowledged: int = 0
    # Streamlit starts a new run without waiting for the old one's thread to end.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def deliver(self, message: object, on_edits: Callable[[Sequence[Edit]], None]) -> None:
        """Call `on_edits` for each group in the browser's `message` that has not been delivered yet."""
        batch = _Batch.model_validate(message)
        if batch.session != self.session:
            return
        with self._lock:
            if batch.client != self.client:
                self.client, self.acknowledged = batch.client, 0
            for group in batch.groups:
                if group.number > self.acknowledged:
                    self._deliver_group(group, on_edits)

    def _deliver_group(self, group: _Group, on_edits: Callable[[Sequence[Edit]], None]) -> None:
        # Counted first, so that a group whose handler fails is not retried for ever.
        before, self.acknowledged = self.acknowledged, group.number
        try:
            on_edits(group.edits)
        except StopException:
            # A newer run cut this one short; the browser will send the group again.
            self.acknowledged = before
            raise
