"""A clicker's presses, each applied once and in order to the address. `clicker.js` is the other end."""

import uuid
from dataclasses import dataclass, field
from typing import Literal

import streamlit as st
from pydantic import BaseModel

from neatviz.teaching.beats import advanced
from neatviz.teaching.document import LessonFile
from neatviz.teaching.reading import bundled_lesson, bundled_name, lesson_paths
from neatviz.ui.lessons import address, markup
from neatviz.ui.widgets import deliver_edits, watch

_KEY = "lesson_clicker"


class _Presses(BaseModel):
    session: str
    presses: tuple[tuple[int, Literal[1, -1]], ...]  # each with its serial number


@dataclass
class _Clicker:
    # After a server restart, the browser's last message must not pass for new presses.
    session: str = field(default_factory=lambda: uuid.uuid4().hex)
    done: int = 0
    # Where those presses lead, until the address has it. The next press can stop a run at any call to Streamlit.
    heading_for: dict[str, str] | None = None
    own_file: LessonFile | None = None  # reading a lecturer's own lesson again would take a worker

    def receive(self, state: dict[str, object]) -> None:
        message = _Presses.model_validate(state["presses"]) if state.get("presses") else None
        if message is None or message.session != self.session:
            return
        query = before = self.heading_for or address.latest()
        for serial, by in message.presses:
            name = (
                address.OWN if address.TEXT_KEY in query else bundled_name(query.get(address.LESSON_KEY, ""))
            )
            file = bundled_lesson(name).file if name in lesson_paths() else self.own_file
            if serial > self.done and file:
                name, query = advanced(name, file, query, by)
                query = {address.LESSON_KEY: name} | query
            self.done = max(self.done, serial)
        if query != before or self.heading_for:
            self.heading_for = query
            address.go_to(query)
            self.heading_for = None


def _clicker() -> _Clicker:
    clicker: _Clicker = st.session_state.setdefault("lesson_presses", _Clicker())
    return clicker


def listen_to_clicker(*, presenting: bool) -> None:
    """Call it at the same place in every run. It takes no room on the page."""
    clicker = _clicker()
    watch(_KEY, clicker.receive)
    data = {"presenting": presenting, "session": clicker.session, "done": clicker.done}
    markup.component("clicker")(key=_KEY, data=data, on_presses_change=deliver_edits)


def follow_own_lesson(file: LessonFile | None) -> None:
    _clicker().own_file = file
