"""Keeps the page in step with its user: downloads wait for edits, fields keep typing, and a theme redraws."""

from typing import Literal

import streamlit as st

from neatviz.ui.components.assets import component

_KEY = "freshness"


def current_theme() -> Literal["light", "dark"]:
    return "dark" if st.context.theme.type == "dark" else "light"


def keep_page_fresh() -> None:
    """Call it once in every run, before any download button is drawn. It takes no room on the page."""
    asked = st.session_state.get(_KEY, {}).get("asked")
    component("freshness")(
        key=_KEY, data={"answered": asked or 0, "theme": current_theme()}, on_asked_change=lambda: None
    )
