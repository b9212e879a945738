"""Joins the files in `web/` into the one script and one style sheet that Streamlit takes for a component."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from neatviz.render.documents.scripts import joined_script

_WEB = Path(__file__).parent / "web"


def component(name: str, *style_sheets: str) -> ComponentRenderer:
    """The component whose entry point is `web/NAME.js`."""
    return st.components.v2.component(
        f"neatviz_{name}", js=joined_script(_WEB / f"{name}.js"), css=_styles(style_sheets)
    )


@cache
def _styles(files: tuple[str, ...]) -> str:
    return "\n".join(map(_read, files))


def _read(file: str) -> str:
    return (_WEB / file).read_text(encoding="utf-8")
