"""Keeps one text for each browser tab, through reloads and server restarts.

    saved = saved_in_browser()
    if saved is None:              # the first run of a session: the browser has yet to answer
        keep_in_browser(None)
        st.stop()
    ...                            # open saved.text, once
    problem = keep_in_browser(text)

Nothing is written until the session has been given what was saved.
"""

import uuid
from dataclasses import dataclass

import streamlit as st
from pydantic import TypeAdapter

from neatviz.ui.components.assets import component
from neatviz.ui.components.source_box import Typed


@dataclass(frozen=True)
class OtherTab:
    text: str
    saved_at_ms: float  # since 1970, by the browser's clock
    typed: Typed | None = None


@dataclass(frozen=True)
class Saved:
    text: str | None  # this tab's own; in a new tab, the latest of any; None if nothing is saved
    others: tuple[OtherTab, ...]  # differing texts of up to 11 other tabs, open or closed, newest first
    typed: Typed | None = None  # typing in Source that `text` does not hold
    fragment: str = ""  # what follows '#' in the address, which a browser does not send to the server


@dataclass
class _Session:
    token: str
    saved: Saved | None = None
    problem: str | None = None


_SAVED = TypeAdapter(Saved)


def saved_in_browser(key: str = "neatviz") -> Saved | None:
    """What the browser held when this session began, or None until `keep_in_browser` has fetched it."""
    return _session(key).saved


def keep_in_browser(text: str | None, key: str = "neatviz", *, applied: Typed | None = None) -> str | None:
    """Save `text`, or nothing if it is None. Call it once in every run.

    `applied` is the last typing in Source that the text holds.
    Returns a sentence for the user while the browser is failing to save.
    """
    session = _session(key)
    answered = session.saved is not None
    component("storage")(
        key=key,
        data={
            "key": key,
            "session": session.token,
            "answered": answered,
            "text": text if answered else None,
            "applied": applied and applied.id,
            "problem": session.problem,
        },
        on_report_change=lambda: None,  # declares the value, which `_session` reads
    )
    return session.problem


def _session(key: str) -> _Session:
    session: _Session = st.session_state.setdefault(f"{key}:session", _Session(uuid.uuid4().hex))
    # Read here and not in a callback, which a newer run could cut short and so lose the only answer.
    report = st.session_state.get(key, {}).get("report")
    if report and report["session"] == session.token:
        session.saved = session.saved or _SAVED.validate_python(report["saved"])
        session.problem = report["problem"]
    return session
