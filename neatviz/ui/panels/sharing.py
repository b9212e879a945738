"""Taking a graph away: as a file, or as a link."""

import re

import streamlit as st

from neatviz.base.errors import InputError
from neatviz.base.files import name_among
from neatviz.ui.state.links import MAX_LINK_CHARACTERS, share_link
from neatviz.ui.state.own_files import all_data_paths, files_in_use, own_outlines
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.widgets import note

_FIGURE_INSTEAD = "an SVG or PNG from Export, which holds the same and opens with Open"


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
    with menu, st.container(key="share_panel", width=420):
        _link(work)
        if work.draft is not None:
            note("The text in Source has an error. The file holds it, but a link does not.", "warning")
        download_button(work, "share_download", "Download the graph file")


def _link(work: Workspace) -> None:
    graph, address = work.graph, st.context.url or ""
    files, outlines = files_in_use(graph), own_outlines(graph)
    data_files = {name_among(files, path) for path in all_data_paths(graph)}
    if needed := [name for name in files if name not in outlines and name not in data_files]:
        note(f"A link cannot carry {', '.join(needed)}. Send the graph file with it instead.", "warning")
        return
    try:
        link = share_link(address, work.text, outlines)
    except InputError as error:
        note(f"{error.problem} Send {_FIGURE_INSTEAD if outlines else 'the graph file instead'}.", "warning")
        return
    note("This link holds the whole graph, comments included. Nothing is stored on the server.")
    st.code(link, language=None)
    if outlines:
        note(
            f"It holds the layers of {', '.join(outlines)}, but no weights: it gives the same plan, and cannot be run."
        )
    if len(link) > MAX_LINK_CHARACTERS:
        length = f"It has {len(link):,} characters, and some mail and chat programs cut links of that length."
        note(f"{length} If it arrives cut, send {_FIGURE_INSTEAD}.", "warning")
    if re.match(r"https?://(localhost|127\.|\[::1\])", address):
        note("It points at this computer: others can open it if they run neatviz on the same port.")
