"""The address holds a lesson's whole state, so a reload, the Back button and a link all restore it."""

import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import streamlit as st

from neatviz.ui.widgets import bound

LESSON_KEY = "lesson"
TEXT_KEY = "text"  # carries a lecturer's own lesson, packed as a graph's link is
OWN = "own"
_LATEST = "lesson_query"


def read() -> dict[str, str]:
    """Called once, at the top of each run."""
    st.session_state[_LATEST] = query = st.query_params.to_dict()
    return query


def latest() -> dict[str, str]:
    """After two quick clicks, the address that came with the second may not hold the first yet."""
    return dict(st.session_state.get(_LATEST, st.query_params.to_dict()))


def change(changes: Mapping[str, str | None]) -> None:
    """None removes a key. All are changed at once, since each write adds to the browser's history."""
    query = {**latest(), **changes}
    go_to({key: value for key, value in query.items() if value is not None})


def go_to(query: Mapping[str, str]) -> None:
    st.session_state[_LATEST] = query
    st.query_params.from_dict(query)


def held(key: str, value: object, among: Iterable[object]) -> dict[str, Any]:
    """The options for a widget that shows `value`, and writes its edits to the address under `key`."""
    name = f"lesson_{key}_{zlib.crc32(repr(list(among)).encode())}"  # other choices make another widget
    return bound(name, value, lambda edited: change({key: None if edited is None else str(edited)}))
