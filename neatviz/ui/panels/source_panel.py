"""The graph file as text, in step with the canvas both ways."""

from dataclasses import replace

from neatviz.importers.typed_text import is_pipeline
from neatviz.ui.components.source_box import SourceText, source_box
from neatviz.ui.session import Session
from neatviz.ui.state.planning import Status
from neatviz.ui.state.source_marks import faults, stage_lines

_KEPT = "Your text is kept. The route is that of the last text that could be read."
_DIVERGED = (
    "This text lacks the edits that you have since made on the canvas or in the inspector. "
    "Fixing it replaces them, and Undo then brings them back. To keep them, discard this text."
)


def source_panel(session: Session, status: Status) -> None:
    editor, work, typed = session.editor, session.editor.work, session.source_receipt.applied
    shown = SourceText(
        work.source_text,
        faults(work, status),
        stage_lines(work, editor.selection),
        draft_note=None if work.draft is None else _DIVERGED if work.has_edits_beside_draft else _KEPT,
        is_imported=typed is not None and is_pipeline(typed.text) and editor.is_as_typed,
    )
    source_box(
        shown,
        session.source_receipt if session.restored else None,
        editor.take_typing,
        lambda: editor.change(replace(editor.work, draft=None)),
        key="source_text",
    )
