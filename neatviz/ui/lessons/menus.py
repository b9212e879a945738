"""The top row of a lesson: the way to other lessons and to the editor, its link, and its file."""

import re
from collections.abc import Callable, Mapping
from html import escape
from urllib.parse import urlencode

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from neatviz.base.units import format_bytes
from neatviz.graph.graph import Graph
from neatviz.teaching.links import ANSWER, PART, PICTURE, PRESENT, STEP, VALUE_PREFIX, VARIANT
from neatviz.teaching.reading import lesson_paths
from neatviz.ui.jobs.handouts import handout_of
from neatviz.ui.lessons import address
from neatviz.ui.lessons.own import own_lesson_form
from neatviz.ui.lessons.slides import Slide
from neatviz.ui.state.links import MAX_LINK_CHARACTERS
from neatviz.ui.tabs.parts import outcome
from neatviz.ui.text import plain
from neatviz.ui.widgets import note

_ASKED = "lesson_handout"


def top_row(
    name: str, slide: Slide, theme: str, open_in_editor: Callable[[Graph], None], *, presenting: bool
) -> None:
    names = list(lesson_paths())
    title = f"{names.index(name) + 1}. {slide.file.title}" if name in names else slide.file.title
    with st.container(key="lesson_top", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if not presenting:
            list_button()
        st.html(f'<h1 class="nv-title">{escape(title)}</h1>')
        if name in names:
            _neighbours(names, names.index(name), {PRESENT: "1"} if presenting else {})
        if not presenting:
            _link_menu(slide)
            _editor_menu(slide, open_in_editor)
            _file_menu(slide, theme)
        st.button(
            "Leave" if presenting else "Present",
            "lesson_present",
            on_click=address.change,
            args=({PRESENT: None if presenting else "1"},),
            icon=":material/close:" if presenting else ":material/present_to_all:",
        )


def list_button() -> None:
    query = {address.LESSON_KEY: ""}
    st.button("Lessons", "lesson_list", on_click=address.go_to, args=(query,), icon=":material/apps:")


def _neighbours(names: list[str], index: int, kept: Mapping[str, str]) -> None:
    for label, icon, other in (("Previous", "chevron_left", index - 1), ("Next", "chevron_right", index + 1)):
        st.button(
            label,
            f"lesson_{label.lower()}",
            on_click=address.go_to,
            args=({address.LESSON_KEY: names[other % len(names)], **kept},),
            icon=f":material/{icon}:",
            disabled=not 0 <= other < len(names),
        )


def _link_menu(slide: Slide) -> None:
    menu = st.popover("Link", icon=":material/link:", key="lesson_link", on_change="rerun")
    if not menu.open:
        return
    # Every value is spelt out, so that the link gives the same numbers if the lesson's start is changed.
    query = st.query_params.to_dict() | {
        VALUE_PREFIX + key: str(at) for key, at in slide.showing.position.values
    }
    with menu, st.container(key="lesson_link_panel", width=440):
        if slide.showing.revealed and not st.toggle("Open with the answer shown", key="lesson_link_answers"):
            query = {
                key: value
                for key, value in query.items()
                if key not in (ANSWER, PICTURE, VARIANT, STEP, PART)
            }
        link = f"{st.context.url or ''}?{urlencode(query)}"
        carried = "the lesson itself, " * (address.TEXT_KEY in query)
        note(f"This link holds {carried}the controls and any pins. All who open it get the same numbers.")
        st.code(link, language=None, wrap_lines=True, height=120)
        if len(link) > MAX_LINK_CHARACTERS:
            note(
                f"Links past {MAX_LINK_CHARACTERS:,} characters often get cut. Send the file too.", "warning"
            )


def _editor_menu(slide: Slide, open_in_editor: Callable[[Graph], None]) -> None:
    graphs = slide.graphs
    with st.popover("Open in the editor", icon=":material/edit:", key="lesson_editor", disabled=not graphs):
        for index, (label, graph) in enumerate(graphs.items()):
            st.button(
                plain(label), f"lesson_open_{index}", on_click=open_in_editor, args=(graph,), width="stretch"
            )
        if not slide.showing.revealed and len(graphs) < len(slide.file.variants):
            note("The other variants come with the answer.")


def _file_menu(slide: Slide, theme: str) -> None:
    menu = st.popover("File", icon=":material/description:", key="lesson_file", on_change="rerun")
    if not menu.open:
        return
    stem = re.sub(r"\W+", "_", slide.file.title.lower()).strip("_")[:60] or "lesson"
    with menu, st.container(key="lesson_file_panel", width=760):
        top = st.container(horizontal=True, vertical_alignment="center")
        below = st.container()
        typed = own_lesson_form(slide.text)
        top.download_button(
            "Download this lesson",
            typed,
            f"{stem}.yaml",
            "application/yaml",
            key="lesson_download",
            on_click="ignore",
            icon=":material/download:",
        )
        _handout(slide, theme, stem, top, below, is_edited=typed != slide.text)


def _handout(
    slide: Slide, theme: str, stem: str, row: DeltaGenerator, below: DeltaGenerator, *, is_edited: bool
) -> None:
    """Made only when asked for, of the lesson that is open and starting where its controls stand."""
    request, place = (slide.text, slide.showing.position, theme), row.empty()
    if is_edited or st.session_state.get(_ASKED) != request:
        tip = "One file with the guess, the answer and working sliders. It needs no server or network."
        place.button(
            "Make an HTML file",
            "lesson_make_html",
            "Open the text below first, or discard your changes." if is_edited else tip,
            on_click=st.session_state.update,
            args=({_ASKED: request},),
            icon=":material/language:",
            disabled=is_edited,
        )
        return
    place.button("Make an HTML file", "lesson_making_html", icon=":material/language:", disabled=True)
    with below:
        if (handout := outcome("Making the HTML file", handout_of, *request)) is None:
            return
        note(" ".join(handout.remarks), "warning")
    data = handout.html.encode(errors="replace")
    place.download_button(
        f"Download the HTML file, {format_bytes(len(data))}",
        data,
        f"{stem}.html",
        "text/html",
        key="lesson_download_html",
        on_click="ignore",
        type="primary",
        icon=":material/download:",
    )
