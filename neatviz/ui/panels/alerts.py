"""The notes under the verdict: what failed, what is not saved, and which files are not whole."""

from collections.abc import Callable, Iterator
from functools import partial

import streamlit as st

from neatviz.ui.session import Session, files_on_their_way
from neatviz.ui.state.autosave import large_files
from neatviz.ui.state.large_files import incomplete_models, inherited_data, listed
from neatviz.ui.state.own_files import digest
from neatviz.ui.widgets import note

_CAUSES = {"full": "its storage is full", "refused": "its storage is switched off, or the file was refused"}
_MOST_REMARKS = 3


def alerts(session: Session, storage_problem: str | None) -> None:
    if session.alert:
        _dismissible(session.alert, "error", "error", partial(setattr, session, "alert", None))
    if storage_problem:
        note(storage_problem, "error")
    if awaited := files_on_their_way(session):
        note(f"Fetching {listed(awaited)} from this browser's storage, if it is there…")
    editor, remarks = session.editor, list(_unsaved(session))
    remarks += () if awaited else incomplete_models(editor.work)
    remarks += inherited_data(editor.past[-1], editor.work) if editor.past else ()
    unread = [remark for remark in remarks if remark not in session.dismissed]
    for number, remark in enumerate(unread[:_MOST_REMARKS]):
        _dismissible(remark, "warning", f"warning_{number}", partial(session.dismissed.add, remark))
    if editor.work.draft is not None and not session.shows_source:
        note(
            "Source holds text with an error. It is kept, and Download gives it, but it is not what is "
            "drawn here. Fixing it replaces any edits that you make meanwhile.",
            "warning",
        )


def _unsaved(session: Session) -> Iterator[str]:
    failures, files = session.kept_files.failures, large_files(session.editor.work)
    for failure, cause in _CAUSES.items():
        if names := [name for name, file in files.items() if failures.get(digest(file)) == failure]:
            yield (
                f"This browser could not keep {listed(names)}: {cause}. After a reload, upload it again. "
                "A model still plans without its file."
            )


def _dismissible(text: str, kind: str, key: str, dismiss: Callable[[], None]) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        note(text, kind)
        st.button("Dismiss", key=f"dismiss_{key}", on_click=dismiss)
