"""What the Run tab gives each source: an uploaded file, or a picture from the browser's camera."""

from dataclasses import dataclass
from html import escape

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from neatviz.base.units import format_bytes
from neatviz.executor.runner import source_stages
from neatviz.ops.base import Op
from neatviz.ui.tabs.parts import show_html
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import deliver_edits, watch

MAX_UPLOAD_MB = 64
_MOST_UPLOADERS = 12
_MOST_SPARE_UPLOADS = 4
_LABEL_WIDTH = 170


@dataclass(frozen=True)
class SourceFile:
    id: str
    name: str
    data: bytes


def source_files(view: View) -> dict[str, SourceFile]:
    """The file for each source. An uploader forgets its file when the tab closes, so the session keeps it."""
    sources = source_stages(view.route)
    ids = {name: view.stage_id(name) for name in sources}
    held: dict[str, SourceFile] = st.session_state.setdefault("run_uploads", {})
    # A deleted source may come back with Undo, so the last few such files are kept too.
    for stage_id in [each for each in held if each not in ids.values()][:-_MOST_SPARE_UPLOADS]:
        del held[stage_id]
    names = list(sources)
    if len(names) > _MOST_UPLOADERS:
        names = [st.selectbox("Source", names, key="run_source")]
    columns = st.columns(2) if names else []
    for index, name in enumerate(names):
        with columns[index % 2]:
            _chooser(name, ids[name], sources[name], held)
    return given_files(view)


def given_files(view: View) -> dict[str, SourceFile]:
    """What `source_files` holds, without drawing anything."""
    held: dict[str, SourceFile] = st.session_state.get("run_uploads", {})
    ids = {name: view.stage_id(name) for name in source_stages(view.route)} if held else {}
    return {name: held[stage_id] for name, stage_id in ids.items() if stage_id in held}


def run_key(view: View) -> object:
    """Equal for runs of one plan on the same files."""
    return view.plan_key, {stage: file.id for stage, file in given_files(view).items()}


def _chooser(stage: str, stage_id: str, source: Op, held: dict[str, SourceFile]) -> None:
    upload_key, photo_key, switch_key = (f"run_{part}:{stage_id}" for part in ("upload", "photo", "camera"))

    def remove() -> None:
        held.pop(stage_id, None)

    def take(file: UploadedFile | None, name: str = "") -> None:
        if file:
            held[stage_id] = SourceFile(file.file_id, name or file.name, file.getvalue())

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        with st.container(width=_LABEL_WIDTH):
            own = held.get(stage_id)
            said = f"{own.name}, {format_bytes(len(own.data))}" if own else f"takes {source.takes}"
            show_html(f"<p><b>{escape(stage)}</b></p><small>{escape(said)}</small>")
        if own:
            st.button("Remove", key=f"run_remove:{stage}", on_click=remove)
            return
        watch(upload_key, take)
        st.file_uploader(
            plain(f"A file for {stage}"),
            key=upload_key,
            on_change=deliver_edits,
            max_upload_size=MAX_UPLOAD_MB,
            label_visibility="collapsed",
        )
        takes_pictures = any(port.is_picture for port in source.infer(()).values())
        # Streamlit forgets a switch that is not drawn, so a picture, or another tab, turns the camera off.
        is_on = takes_pictures and st.toggle("Camera", key=switch_key)
    if is_on:
        watch(photo_key, lambda photo: take(photo, "from the camera"))
        st.camera_input(
            plain(f"A picture for {stage}"),
            key=photo_key,
            on_change=deliver_edits,
            label_visibility="collapsed",
            resolution="720p",
        )
