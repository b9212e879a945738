"""Joins the files in `web/` into the one script and one style sheet that Streamlit takes for a component."""

import hashlib
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v1 import declare_component
from streamlit.components.v2.types import ComponentRenderer

from neatviz.render.documents.scripts import joined_script

_WEB = Path(__file__).parent / "web"


def component(name: str, *style_sheets: str) -> ComponentRenderer:
    """The component whose entry point is `web/NAME.js`."""
    return st.components.v2.component(
        f"neatviz_{name}", js=joined_script(_WEB / f"{name}.js"), css=_styles(style_sheets)
    )


def vendor_url(file: str) -> str:
    """Where the browser can fetch `web/vendor/FILE`, relative to the page.

    A component's script travels with its data, again whenever that changes, so a large library is served as a
    file. Streamlit serves the folder of a component of the older kind, even one that is never drawn.
    """
    folder = declare_component("vendor", path=_WEB / "vendor")
    return f"component/{folder.name}/{file}?v={_fingerprint(f'vendor/{file}')}"


@cache
def _fingerprint(file: str) -> str:
    return hashlib.sha256((_WEB / file).read_bytes()).hexdigest()[:12]


@cache
def _styles(files: tuple[str, ...]) -> str:
    return "\n".join(map(_read, files))


def _read(file: str) -> str:
    return (_WEB / file).read_text(encoding="utf-8")
