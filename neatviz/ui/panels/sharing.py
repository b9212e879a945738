"""Taking a graph away: as a file, or as a link."""

import re

import streamlit as st

from neatviz.ui.state.links import LINK_KEY, MAX_LINK_CHARACTERS, pack_link
from neatviz.ui.state.own_files import files_in_use
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.widgets import note


def download_button(work: Workspace, key: str, label: str = "Download") -> None:
    stem = re.sub(r"\W+", "_", work.graph.name.lower()).strip("_")[:60] or "graph"
    st.download_button(
        label,
        work.file_text,  # never a callable: Streamlit deletes its file once two runs end, in any session
        f"{stem}.yaml",
        "application/yaml",
        key=key,
        on_click="ignore",
        icon=":material/download:",
    )


def share_menu(work: Workspace) -> None:
    menu = st.popover("Share", icon=":material/link:", key="share", on_change="rerun")
    if not menu.open:
        return
    address = st.context.url or ""
    link = f"{address}?{LINK_KEY}={pack_link(work.text)}"
    with menu, st.container(key="share_panel", width=420):
        if needed := files_in_use(work.graph):
            note(f"A link cannot carry {', '.join(needed)}. Send the graph file with it instead.", "warning")
        elif len(link) > MAX_LINK_CHARACTERS:
            too_long = f"The link would have {len(link):,} characters, and past {MAX_LINK_CHARACTERS:,} they get cut."
            note(f"{too_long} Send the graph file instead.", "warning")
        else:
            note("This link holds the whole graph, comments included. Nothing is stored on the server.")
            st.code(link, language=None)
            if re.match(r"https?://(localhost|127\.|\[::1\])", address):
                note("It points at this computer: others can open it if they run neatviz on the same port.")
        if work.draft is not None:
            note(
                "The text in the Source tab has an error. The file holds it, but a link does not.", "warning"
            )
        download_button(work, "share_download", "Download the graph file")
