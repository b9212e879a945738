"""A button that puts the picture shown in the page on the clipboard, as a PNG."""

import streamlit as st

from neatviz.ui.components.assets import component


def copy_image_button(selector: str, key: str) -> None:
    """`selector` finds the `img`, which must be drawn before the button."""
    data = {"selector": selector, "answered": st.session_state.get(key, {}).get("asked")}
    component("copy_image", "copy_image.css")(key=key, data=data, on_asked_change=lambda: None)
