"""The few pieces of HTML that lessons and the GPU panel share."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text
from neatviz.render.documents.scripts import joined_script
from neatviz.teaching.markup import figure_html, paragraphs_html, style_sheet

_HERE = Path(__file__).parent
# Streamlit wraps a component in elements, through which a picture must be able to shrink.
_FRAME = "div:has(#picture) { display: flex; flex-direction: column; min-height: 0; }"


@cache
def _own_sheet(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def add_styles(*names: str) -> None:
    """Those of a lesson's words, and then these."""
    st.html(f"<style>{style_sheet('words')}{''.join(map(_own_sheet, names))}</style>")


def component(name: str, html: str = "") -> ComponentRenderer:
    """The component whose entry point is NAME.js. One that shows something has the styles of that name too."""
    return st.components.v2.component(
        f"neatviz_lesson_{name}",
        html=f"{html}\n" if html else None,
        js=joined_script(_HERE / f"{name}.js"),
        css=style_sheet(name) + _FRAME if html else None,
    )


def paragraphs(text: str, style: str) -> None:
    st.html(paragraphs_html(text, style))


def figure(picture: Picture) -> None:
    st.html(figure_html(picture.title, picture.caption, svg_text(picture.drawing).encode(), "image/svg+xml"))
