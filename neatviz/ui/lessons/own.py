"""A lecturer's own lesson, uploaded or typed. It goes into the address, and nothing is kept on the server."""

import zlib
from functools import partial

import streamlit as st

from neatviz.base.errors import InputError
from neatviz.base.files import decode_text
from neatviz.teaching.reading import lesson_text
from neatviz.ui.lessons import address
from neatviz.ui.state.links import pack_link
from neatviz.ui.widgets import bound, note, uploader

_FAULT = "lesson_upload_fault"


def own_lesson_form(text: str) -> str:
    """`text` is what the box starts with. Returns what it holds now."""
    uploader("Open a lesson file", "lesson_upload", _receive, max_upload_size=1)
    note(st.session_state.pop(_FAULT, None), "error")
    # The browser keeps the text of a box with such a key, even while it is off the page: see web/fields.js.
    name = f"lesson_text_{zlib.crc32(text.encode(errors='replace'))}"
    drafts: dict[str, str] = st.session_state.setdefault("lesson_drafts", {})
    typed = drafts.get(name, text)
    binding = bound(f"kept-{name}", typed, partial(drafts.__setitem__, name))
    st.text_area("Or type or paste its text", typed, height=380, **binding)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Open this text", on_click=lambda: _open(drafts.get(name, text)), key="lesson_submit")
        if typed != text:
            st.button("Discard my changes", f"discard-{name}", on_click=lambda: drafts.update({name: text}))
    return typed


def _receive(files: dict[str, bytes]) -> None:
    _open(*files.values())


def _open(given: bytes | str) -> None:
    try:
        text = lesson_text(given if isinstance(given, str) else decode_text(given))
    except InputError as error:
        st.session_state[_FAULT] = str(error)
        return
    st.session_state["lesson_file"] = False  # closes the menu
    address.go_to({address.LESSON_KEY: address.OWN, address.TEXT_KEY: pack_link(text)})
