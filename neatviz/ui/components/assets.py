"""Joins the files in `web/` into the one script and one style sheet that Streamlit takes for a component."""

import hashlib
import re
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

import streamlit as st
from streamlit.components.v1 import declare_component
from streamlit.components.v2.types import ComponentRenderer

_WEB = Path(__file__).parent / "web"
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./([\w.]+)";\n', re.MULTILINE)


def component(name: str, *style_sheets: str) -> ComponentRenderer:
    """The component whose entry point is `web/NAME.js`."""
    return st.components.v2.component(f"neatviz_{name}", js=_script(f"{name}.js"), css=_styles(style_sheets))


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
