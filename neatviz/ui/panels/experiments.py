"""The line that says what neatviz is for, with three things to try."""

from html import escape

import streamlit as st

from neatviz.ui.session import Session
from neatviz.ui.state.experiments import Attempt, Experiment, experiments, finding
from neatviz.ui.text import plain
from neatviz.ui.view import View

PURPOSE = "See how a video or AI pipeline runs on a chip with several kinds of processor, without the chip."


def experiments_strip(session: Session, view: View | None) -> None:
    """One experiment shows at a time, each against the same baseline. Its button takes it back."""
    attempt = session.attempt if session.attempt and session.attempt.after is session.editor.work else None
    found = finding(attempt, view.route, view.room_for) if attempt and view and not view.is_stale else None
    line = f"{found} Click again to go back." if found else PURPOSE
    with st.container(key="experiments", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html(f'<p class="nv-purpose" data-finding="{bool(found)}">{escape(line)}</p>')
        if view is None:
            return
        route, room = (attempt.baseline, attempt.room_before) if attempt else (view.route, view.room_for)
        for experiment in experiments(route, room):
            is_on = attempt is not None and attempt.name == experiment.name
            st.button(
                experiment.label,
                key=f"try_{experiment.name}",
                icon=":material/undo:" if is_on else ":material/science:",
                type="primary" if is_on else "secondary",
                help=plain(experiment.obstacle)
                or None,  # on a button that works, it would stay up after the click
                disabled=experiment.edit is None or (view.is_stale and not attempt),
                on_click=_toggle,
                args=(session, experiment, view),
            )


def _toggle(session: Session, experiment: Experiment, view: View) -> None:
    editor, last = session.editor, session.attempt
    before, baseline, room = editor.work, view.route, view.room_for
    if last and last.after is editor.work:
        before, baseline, room = last.before, last.baseline, last.room_before
        if last.name == experiment.name:
            editor.change(before)
            return
    edit = experiment.edit
    if edit is None:
        return
    if editor.attempt(lambda _: edit(before)):
        session.attempt = Attempt(experiment.name, before, editor.work, baseline, room)
        session.cue_play()
