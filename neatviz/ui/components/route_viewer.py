"""Shows a Graphviz SVG inline, with pan, zoom and a selection."""

from collections.abc import Callable, Sequence

import streamlit as st

from neatviz.ui.components.assets import component


def route_width_px(key: str = "route") -> int | None:
    """How wide a diagram fits the viewer, in SVG units (Graphviz's points); None until the browser says."""
    # Kept under a key of our own, since Streamlit forgets a component's state in any run that leaves it out.
    if report := st.session_state.get(key, {}).get("width"):
        st.session_state[f"{key}:width"] = int(report["px"])
    width: int | None = st.session_state.get(f"{key}:width")
    return width


def route_viewer(
    svg: str,
    on_select: Callable[[str], None],
    *,
    document_id: str,
    selected: Sequence[str] = (),
    key: str = "route",
    height_px: int | None = None,
) -> None:
    """Draw the viewer, by default at least 280 px high, and higher for a diagram that needs it.

    `svg` goes into the page as it is, so it must be our own drawing, never a user's file. Each step is a
    `g.node` with an `id`. `on_select(id)` is a Streamlit callback. The diagram is kept fitted until the user
    pans or zooms, and again once `document_id` changes.
    """

    def receive_click() -> None:
        if click := st.session_state[key].get("click"):
            on_select(str(click["id"]))

    component("route", "frame.css", "route.css")(
        key=key,
        data={
            "key": key,
            "height": height_px,
            "svg": svg,
            "document_id": document_id,
            "selection": {"ids": list(selected)},
            "width": route_width_px(key),
        },
        on_click_change=receive_click,
        on_width_change=lambda: None,  # declares the value, which `route_width_px` reads
    )
