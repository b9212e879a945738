"""Streamlit widgets that show a value which something else owns, and HTML that shows text safely."""

from collections.abc import Callable
from html import escape
from typing import Any

import streamlit as st


def bound(name: str, value: Any, on_edit: Callable[[Any], object]) -> dict[str, Any]:
    """The `key` and `on_change` for a widget that is created with `value`, and hands edits to `on_edit`.

    When the value changes behind the widget's back, as on undo, the widget gets a new key. Writing into the
    old one would not do: a message already on its way from the browser would bring the old value back.
    """
    versions: dict[str, int] = st.session_state.setdefault("widget_versions", {})
    if st.session_state.get(f"{name}-{versions.get(name, 0)}", value) != value:
        versions[name] = versions.get(name, 0) + 1
    key = f"{name}-{versions.get(name, 0)}"

    def on_change() -> None:
        # A message sent just as a widget left the page still holds its value, which Streamlit takes for news.
        nonlocal value
        if (entered := st.session_state.get(key, value)) != value:
            on_edit(entered)
            value = entered

    return {"key": key, "on_change": on_change}


def uploader(label: str, name: str, on_files: Callable[[dict[str, bytes]], object], **options: Any) -> None:
    """A file uploader that hands its files over once, and is then empty again."""

    def hand_over(given: Any) -> None:
        if files := given if isinstance(given, list) else [given] * (given is not None):
            on_files({file.name: file.getvalue() for file in files})

    st.file_uploader(
        label, **bound(name, [] if options.get("accept_multiple_files") else None, hand_over), **options
    )


def note(text: str, kind: str = "soft") -> None:
    """A paragraph of plain text: `soft`, `heading`, `warning` or `error`."""
    role = ' role="alert"' if kind == "error" else ""
    st.html(f'<p class="nv-{kind}"{role}>{escape(text)}</p>')
