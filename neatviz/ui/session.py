"""What one browser tab's session holds, and how it meets the address and the browser's storage."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import streamlit as st

from neatviz.analysis.advice import Advice
from neatviz.base.errors import InputError
from neatviz.ui.components.source_box import Receipt
from neatviz.ui.components.storage import keep_in_browser, saved_in_browser
from neatviz.ui.state.autosave import Autosave, read_autosave, write_autosave
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.links import LINK_KEY
from neatviz.ui.state.opening import (
    SAMPLE_KEY,
    Launched,
    graph_in_address,
    opening_work,
    read_launched,
    restore,
)
from neatviz.ui.state.planning import Plans
from neatviz.ui.state.workspace import Workspace, with_typing

TAB_KEY = "tab"


@dataclass(frozen=True)
class PendingModel:
    """An upload that waits for the sizes of its dynamic dimensions."""

    files: dict[str, bytes]
    names: tuple[str, ...]


@dataclass
class Session:
    """Callbacks get this as an argument, since Streamlit may stop them at any use of `st.session_state`."""

    editor: Editor
    launched: Launched | None = None
    addressed: Workspace | None = None  # what the address asked for
    plans: Plans = field(default_factory=Plans)
    planned: Workspace | None = None  # the last work that had a plan
    restored: bool = False
    source_receipt: Receipt = field(default_factory=Receipt)
    unsaved_dismissed: set[str] = field(default_factory=set)  # files that the user knows are not autosaved
    alert: str | None = None  # a link or an upload that failed; shown until dismissed
    pending_model: PendingModel | None = None
    hints: tuple[str, Sequence[Advice]] = ("", ())  # a plan's key, and the changes offered for it
    runner_up_asked: tuple[str, str] | None = None  # a plan's key and a step
    route_detail: str = "types"
    route_group: str = "none"


def current_session(file: str | None) -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = _new_session(file)
    session: Session = st.session_state["session"]
    if not session.restored and (saved := saved_in_browser()) is not None:
        if saved.typed:  # first, since Streamlit may stop the run here
            st.session_state[TAB_KEY] = "Source"
        session.restored = True
        try:
            if saved.text:
                asked_for = session.addressed is not None
                restore(
                    session.editor,
                    read_autosave(saved.text),
                    session.launched,
                    asked_for=asked_for,
                    typed=saved.typed,
                )
                session.source_receipt.applied = saved.typed
        except InputError as error:
            session.alert = session.alert or error.message
    return session


def _new_session(file: str | None) -> Session:
    launched = asked = alert = None
    try:
        launched = read_launched(file) if file else None
        asked = graph_in_address(st.query_params.to_dict())
    except InputError as error:
        alert = str(error)
    work = opening_work(asked, launched)
    return Session(Editor(work), launched, work if asked else None, alert=alert)


def autosave(session: Session) -> str | None:
    """Keep the work in the browser. Returns a sentence for the user while that is failing."""
    editor = session.editor
    if session.restored and editor.work is not session.addressed:
        # The address no longer describes the page, and a reload would open it over the edits.
        for key in {LINK_KEY, SAMPLE_KEY} & set(st.query_params):
            del st.query_params[key]
    saved = Autosave(editor.work, editor.earlier, session.launched.fingerprint if session.launched else "")
    return keep_in_browser(
        write_autosave(saved) if session.restored else None, applied=session.source_receipt.applied
    )


def other_tabs_work() -> list[Workspace]:
    """What this browser's other tabs, open or closed, held when this session began."""
    saved, found = saved_in_browser(), []
    for tab in saved.others if saved else ():
        with suppress(InputError):
            theirs = read_autosave(tab.text)
            work = with_typing(theirs.work, tab.typed.base, tab.typed.text) if tab.typed else theirs.work
            found += [work, *theirs.earlier]
    return found
