"""The Open button, and the question that an ONNX model with dynamic dimensions raises."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.importers.timings.reading import holds_timings
from neatviz.networks.network import DynamicDimensionsError
from neatviz.ui.session import COMPARE_KEY, TAB_KEY, TIMES_KEY, PendingModel, Session
from neatviz.ui.state.uploads import receive
from neatviz.ui.text import plain
from neatviz.ui.widgets import note, uploader


def upload_menu(session: Session) -> None:
    with (
        st.popover("Open", icon=":material/folder_open:", key="open", on_change="rerun"),
        st.container(key="open_panel", width=380),
    ):
        label = (
            "A graph, a platform, an ONNX model with any data files, an MPK model, a launch line (.gst), "
            "an exported SVG, PNG or report, measured times, or files that the graph names"
        )
        uploader(label, "upload", partial(_take, session), accept_multiple_files=True)
        if pending := session.pending_model:
            _ask_for_dimensions(session, pending)


def _take(session: Session, files: dict[str, bytes], dims: Mapping[str, int] | None = None) -> None:
    editor, session.alert, session.pending_model = session.editor, None, None
    if all(holds_timings(*file) for file in files.items()):
        st.session_state.update(
            {TIMES_KEY: files, TAB_KEY: "Compare", COMPARE_KEY: "measured", "open": False}
        )
        return
    try:
        work = receive(editor.work, files, dims)
    except DynamicDimensionsError as error:
        session.pending_model = PendingModel(files, (*(dims or ()), *error.names))
        return
    except NeatvizError as error:
        session.alert = f"{error} Your graph is unchanged."
    else:
        editor.take(work)
    st.session_state["open"] = False


def _ask_for_dimensions(session: Session, pending: PendingModel) -> None:
    keys = {name: f"dimension_{name}" for name in pending.names}

    def answer() -> None:
        _take(session, pending.files, {name: st.session_state[key] for name, key in keys.items()})

    with st.form("dimensions", border=False):
        note(f"{', '.join(pending.files)} leaves these sizes open. What should they be?", "warning")
        for name, key in keys.items():
            st.number_input(plain(name), 1, 2**31, None, key=key, required=True)
        st.form_submit_button("Import the model", type="primary", on_click=answer)
