"""Tells the page that the user has paused, so that optional work never competes with their edits."""

import streamlit as st

from neatviz.ui.components.assets import component


def after_pause(token: str, key: str, pause_ms: int = 1500) -> bool:
    """False until `token` has stayed the same for `pause_ms`. The browser then starts one more run."""
    if st.session_state.get(key, {}).get("reached") == token:
        return True
    component("pause")(key=key, data={"token": token, "ms": pause_ms}, on_reached_change=lambda: None)
    return False
