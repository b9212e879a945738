"""The graph, on the canvas or as text, with the switch between the two."""

from collections.abc import Mapping
from functools import partial

import streamlit as st

from neatviz.route.route_graph import RouteGraph
from neatviz.ui.components.canvas import canvas
from neatviz.ui.panels.source_panel import source_panel
from neatviz.ui.session import SOURCE_KEY, Session
from neatviz.ui.state.actions import apply_gesture
from neatviz.ui.state.planning import Status
from neatviz.ui.state.scene import build_scene
from neatviz.ui.widgets import bound

_CANVAS, _SOURCE = "Canvas", "Source"


def graph_panel(session: Session, status: Status, route: RouteGraph | None, lines: Mapping[str, str]) -> None:
    """`lines` is each processor's colour."""
    with st.container(key="graph_panel", gap=None):
        with st.container(key="graph_switch", width="content"):
            _switch(session)
        canvas(build_scene(session.editor, status, route, lines), partial(apply_gesture, session.editor))
        if session.shows_source:
            source_panel(session, status)
        else:
            st.empty()  # at once, and not only when the run ends, which may wait long for a job


def _switch(session: Session) -> None:
    shown = _SOURCE if session.shows_source else _CANVAS
    st.segmented_control(
        "Edit the graph as",
        (_CANVAS, _SOURCE),
        default=shown,
        required=True,
        label_visibility="collapsed",
        **bound("graph_view", shown, lambda chosen: setattr(session, "shows_source", chosen == _SOURCE)),
    )
    if session.shows_source and SOURCE_KEY not in st.query_params:
        st.query_params[SOURCE_KEY] = ""
    elif not session.shows_source and SOURCE_KEY in st.query_params:
        del st.query_params[SOURCE_KEY]
