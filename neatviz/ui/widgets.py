"""Streamlit widgets that show a value which something else owns, and HTML that shows text safely."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Any

import streamlit as st
from streamlit.runtime import forward_msg_queue

# When a run starts, Streamlit drops what it has not sent yet, but for these kinds of message. A browser that is
# never told where to upload a file loses the file without a word, so that answer is added to them.
forward_msg_queue._LIFECYCLE_MSG_TYPES |= {"file_urls_response"}


@dataclass
class _Binding:
    value: Any  # what the widget held when it was last looked at
    on_edit: Callable[[Any], object]
    words: object = None


@dataclass
class _Bindings:
    by_key: dict[str, _Binding] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)  # by name, that of the widget on the page
    # From the clock, so that after a server restart the browser's old values find no widget to pass for edits.
    versions: Iterator[int] = field(default_factory=lambda: itertools.count(time.time_ns()))


def _bindings() -> _Bindings:
    bindings: _Bindings = st.session_state.setdefault("bindings", _Bindings())
    return bindings


def bound(name: str, value: Any, on_edit: Callable[[Any], object], words: object = None) -> dict[str, Any]:
    """The `key` and `on_change` for a widget that is created with `value`, and hands edits to `on_edit`.

    When the value changes behind the widget's back, as on undo, the widget gets a new key. Writing into the
    old one would not do: a message already on its way from the browser would bring the old value back.
    `web/fields.js` moves the cursor and any typing to the new widget.

    A select box sends back its option's text. So it gets a new key, too, when the `words` for its options change.
    """
    bindings = _bindings()
    before = bindings.by_key.get(bindings.keys.get(name, ""))
    if before is None or before.value != value or before.words != words:
        bindings.keys[name] = f"{name}-{next(bindings.versions)}"
    bindings.by_key[bindings.keys[name]] = _Binding(value, on_edit, words)
    return {"key": bindings.keys[name], "on_change": deliver_edits}


def watch(key: str, on_change: Callable[[Any], object]) -> None:
    """Have `deliver_edits` hand each new state of the component with this key to `on_change`."""
    by_key = _bindings().by_key
    by_key[key] = _Binding(by_key[key].value if key in by_key else None, on_change)


def deliver_edits() -> None:
    """Hand over what has changed in any bound widget, once.

    The page also calls this before it draws. A click that follows an edit at once can cut the edit's callback
    short, and Streamlit never calls it again.
    """
    by_key = _bindings().by_key
    for key, binding in list(by_key.items()):
        if key not in st.session_state:  # it has left the page
            by_key.pop(key, None)
        elif (entered := st.session_state[key]) != binding.value:
            binding.on_edit(entered)
            binding.value = entered


def uploader(label: str, name: str, on_files: Callable[[dict[str, bytes]], object], **options: Any) -> None:
    """A file uploader that hands its files over once, and is then empty again."""

    def hand_over(given: Any) -> None:
        if files := given if isinstance(given, list) else [given] * (given is not None):
            on_files({file.name: file.getvalue() for file in files})

    st.file_uploader(
        label, **bound(name, [] if options.get("accept_multiple_files") else None, hand_over), **options
    )


def note(text: str | None, kind: str = "soft") -> None:
    """A paragraph of plain text: `soft`, `heading`, `warning` or `error`.

    With no text it only keeps its place. Streamlit knows a container by its place, so a note that came and
    went would rebuild the fields below it.
    """
    role = ' role="alert"' if kind == "error" else ""
    if text:
        st.html(f'<p class="nv-{kind}"{role}>{escape(text)}</p>')
    else:
        st.empty()
