"""Joins the files in `web/` into the one script and one style sheet that Streamlit takes for a component."""

import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def component(name: str, *style_sheets: str) -> ComponentRenderer:
    """The component whose entry point is `web/NAME.js`."""
    return st.components.v2.component(f"neatviz_{name}", js=_script(f"{name}.js"), css=_styles(style_sheets))


@cache
def _script(entry: str) -> str:
    """The entry and all that it imports, as one module. Top-level names must differ between its files."""
    imports: dict[str, list[str]] = {}
    unread = [entry]
    while unread:
        file = unread.pop()
        if file not in imports:
            imports[file] = _IMPORT.findall(_read(file))
            unread += imports[file]
    return "\n".join(_IMPORT.sub("", _read(file)) for file in TopologicalSorter(imports).static_order())


@cache
def _styles(files: tuple[str, ...]) -> str:
    return "\n".join(map(_read, files))


def _read(file: str) -> str:
    return (_WEB / file).read_text(encoding="utf-8")
