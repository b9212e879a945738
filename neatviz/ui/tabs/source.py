"""The graph file as text, in step with the canvas both ways."""

from dataclasses import replace
from html import escape

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.ops.typecheck import check_types
from neatviz.ui.components.source_box import source_box
from neatviz.ui.session import Session
from neatviz.ui.state.planning import Status
from neatviz.ui.state.workspace import Workspace, read_source, with_typing
from neatviz.ui.widgets import note

_FAULTS_SHOWN = 5
_QUOTED_BEFORE, _QUOTED_LENGTH = 60, 300  # characters of a line at fault
_LABEL = (
    "The graph file. Ctrl+Enter, or a click elsewhere, applies it. "
    "Or replace it with a gst-launch line, or with camera -> resize -> model -> output."
)
_DIVERGED = (
    "This text lacks the edits that you have since made on the canvas or in the inspector. "
    "Mending it replaces them, and Undo then brings them back. To keep them, discard this text."
)


def source_tab(session: Session, status: Status) -> None:
    editor, work = session.editor, session.editor.work
    text = work.source_text
    with st.container(key="source_faults", gap="xsmall"):
        for fault in _faults(work, text, status)[:_FAULTS_SHOWN]:
            _show_fault(fault, text)
        if work.draft is not None:
            with st.container(horizontal=True, vertical_alignment="center"):
                if work.has_edits_beside_draft:
                    note(_DIVERGED, "warning")
                else:
                    note("Your text is kept, and the canvas shows the last graph that could be read.")
                st.button(
                    "Discard this text", on_click=lambda: editor.change(replace(editor.work, draft=None))
                )
    with st.container(key="source"):
        source_box(
            _LABEL,
            text,
            session.source_receipt if session.restored else None,
            lambda base, typed: editor.take(with_typing(editor.work, base, typed)),
            key="source_text",
        )


def _faults(work: Workspace, text: str, status: Status) -> list[NeatvizError]:
    """Found from the text as it is shown, since edits on the canvas move its lines."""
    if work.draft is None and status.error is None:
        return []
    try:
        graph = read_source(text, work.graph)
    except NeatvizError as error:
        return [error]
    if faults := list(check_types(graph).errors.values()):
        return [*faults]
    fault = status.error
    if fault and fault.stage:
        return [graph.origin.locate(NeatvizError(fault.problem, fault.fix, stage=fault.stage, key=fault.key))]
    return [fault] if fault else []


def _show_fault(fault: NeatvizError, text: str) -> None:
    quoted = "".join(text.split("\n")[fault.line - 1 : fault.line]) if fault.line else ""
    line = f"<pre>{fault.line} │ {_marked(quoted, fault.column)}</pre>" if quoted.strip() else ""
    message = str(fault)
    st.html(f'<div class="nv-error" role="alert">{escape(message[:1].upper() + message[1:])}{line}</div>')


def _marked(line: str, column: int | None) -> str:
    """The line as HTML, with the word at the column marked. A launch line is long, so only that part is shown."""
    if column is None:
        return escape(line[:_QUOTED_LENGTH])
    start = max(0, column - 1 - _QUOTED_BEFORE)
    word, space, rest = line[column - 1 : start + _QUOTED_LENGTH].partition(" ")
    return f"{'…' * bool(start)}{escape(line[start : column - 1])}<mark>{escape(word)}</mark>{space}{escape(rest)}"
