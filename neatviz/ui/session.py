"""What one browser tab's session holds, and how it meets the address and the browser's storage."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import streamlit as st

from neatviz.analysis.advice import Advice
from neatviz.base.errors import InputError
from neatviz.base.files import bare_name
from neatviz.ui.components.kept_files import FileToKeep, KeptFiles
from neatviz.ui.components.source_box import Receipt
from neatviz.ui.components.storage import keep_in_browser, saved_in_browser
from neatviz.ui.state.autosave import Autosave, large_files, read_autosave, write_autosave
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.experiments import Attempt
from neatviz.ui.state.large_files import absent_files, real_files, with_real_files
from neatviz.ui.state.links import LINK_KEY, MODELS_KEY, unpack_models
from neatviz.ui.state.opening import (
    SAMPLE_KEY,
    Launched,
    graph_in_address,
    opening_work,
    read_launched,
    restore,
)
from neatviz.ui.state.own_files import digest, own_files, with_files
from neatviz.ui.state.planning import Plans
from neatviz.ui.state.workspace import Workspace, with_typing

TAB_KEY, COMPARE_KEY = "tab", "compare_panel"
SOURCE_KEY = "source"  # in the address while Source is open, so that a reload or a restart leaves it open
TIMES_KEY = "measured_files"  # times from a real system, by file name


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
    shows_source: bool = False  # in place of the canvas
    source_receipt: Receipt = field(default_factory=Receipt)
    kept_files: KeptFiles = field(default_factory=KeptFiles)
    link_models: str | None = None  # the start of a link's models, until the browser tells the rest
    dismissed: set[str] = field(default_factory=set)  # remarks that the user has read
    alert: str | None = None  # a link or an upload that failed; shown until dismissed
    pending_model: PendingModel | None = None
    # A plan's key, and the changes offered for it, or None while they are being looked for.
    hints: tuple[str, Sequence[Advice] | None] = ("", ())
    runner_up_asked: tuple[str, str] | None = None  # a plan's key and a step
    route_detail: str = "types"
    route_group: str = "none"
    route_view: str = "route"  # or chip
    replaying: bool = False  # each new plan gets a replay
    play_cue: int = 0
    drawn_plan: str = ""  # the key of the plan that was last drawn
    attempt: Attempt | None = None

    def cue_play(self) -> None:
        """Have the player show the next plan."""
        self.replaying, self.play_cue = True, self.play_cue + 1

    @property
    def shows_draft(self) -> bool:
        """Whether the page shows text that cannot be read, in place of the graph that is planned."""
        return self.shows_source and self.editor.work.draft is not None


def current_session(file: str | None) -> Session:
    if "session" not in st.session_state:
        st.session_state["session"] = _new_session(file)
    session: Session = st.session_state["session"]
    if not session.restored and (saved := saved_in_browser()) is not None:
        session.shows_source |= saved.typed is not None
        session.restored = True
        _finish_link(session, saved.fragment)
        try:
            if saved.text:
                asked_for, autosaved = session.addressed is not None, read_autosave(saved.text)
                session.kept_files.fetched |= real_files(autosaved.work)  # a link may outline one of them
                restore(
                    session.editor,
                    autosaved,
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
    session = Session(Editor(work), launched, work if asked else None, alert=alert)
    session.shows_source = SOURCE_KEY in st.query_params
    session.link_models = st.query_params.get(MODELS_KEY) if asked else None
    with suppress(InputError):  # they go on after a '#'
        _add_link_models(session, "")
    return session


def _finish_link(session: Session, fragment: str) -> None:
    try:
        _add_link_models(session, fragment)
    except InputError as error:
        session.alert = error.message


def _add_link_models(session: Session, fragment: str) -> None:
    if session.link_models is not None:
        work, outlines = session.editor.work, unpack_models(session.link_models + fragment)
        _amend(session, replace(work, graph=with_files(work.graph, {**outlines, **own_files(work.graph)})))
        session.link_models = None


def _amend(session: Session, work: Workspace) -> None:
    """Complete the work's files. That is no edit, so it makes no undo step and leaves the address as it is."""
    if session.editor.work is session.addressed:
        session.addressed = work
    session.editor.work = work


def catch_up(session: Session) -> None:
    """Bring the address in line with the work, and take in the files that the browser has sent."""
    if session.restored and session.editor.work is not session.addressed:
        # The address no longer describes the page, and a reload would open it over the edits.
        for key in {LINK_KEY, MODELS_KEY, SAMPLE_KEY} & set(st.query_params):
            del st.query_params[key]
    session.kept_files.listen()
    _put_back_files(session)


def autosave(session: Session) -> str | None:
    """Keep the work in the browser. Returns a sentence for the user while that is failing."""
    editor = session.editor
    saved = Autosave(editor.work, editor.earlier, session.launched.fingerprint if session.launched else "")
    text = write_autosave(saved) if session.restored else None
    problem = keep_in_browser(text, applied=session.source_receipt.applied)
    _keep_files(session)
    return problem


def _put_back_files(session: Session) -> None:
    editor, kept = session.editor, session.kept_files
    if absent_files(editor.work):
        others = (*editor.earlier, *editor.past)
        found = {sha256: data for work in others for sha256, data in real_files(work).items()}
        _amend(session, with_real_files(editor.work, found | kept.fetched, kept.lacking))


def files_on_their_way(session: Session) -> dict[str, str]:
    """By name, the SHA-256 of each file that the browser is being asked for."""
    absent = absent_files(session.editor.work)
    return {name: sha256 for name, sha256 in absent.items() if sha256 not in session.kept_files.lacking}


def _keep_files(session: Session) -> None:
    editor = session.editor
    on_disk = own_files(session.launched.graph) if session.launched else {}
    keep = [
        FileToKeep(digest(file), bare_name(name), len(file))
        for name, file in large_files(editor.work).items()
        if isinstance(file, bytes) and file is not on_disk.get(name)
    ]
    named = {digest(file) for work in (editor.work, *editor.earlier) for file in large_files(work).values()}
    session.kept_files.speak(keep, named, files_on_their_way(session).values() if session.restored else ())


def other_tabs_work() -> list[Workspace]:
    """What this browser's other tabs, open or closed, held when this session began."""
    saved, found = saved_in_browser(), []
    for tab in saved.others if saved else ():
        with suppress(InputError):
            theirs = read_autosave(tab.text)
            work = with_typing(theirs.work, tab.typed.base, tab.typed.text) if tab.typed else theirs.work
            found += [work, *theirs.earlier]
    return found
