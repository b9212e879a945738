"""The route diagram, under the canvas."""

from functools import partial

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.render.diagram.route import node_ids, route_svg
from neatviz.render.options import Options
from neatviz.ui.components.route_viewer import route_viewer, route_width_px
from neatviz.ui.session import Session
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note

_USUAL_WIDTH_PX = 1000
_DETAILS = {"overview": "Overview", "types": "Shapes and bytes", "buffers": "Buffers"}
_GROUPS = {"none": "None", "processor": "By processor", "memory": "By memory"}


def route_panel(session: Session, view: View | None) -> None:
    with st.container(key="route_panel", gap=None):
        if view is None:
            note(
                "The route appears here: each step that really runs, its processor, and its buffers.", "empty"
            )
            return
        options = Options(
            theme=view.theme,
            width_px=route_width_px() or _USUAL_WIDTH_PX,
            caption=False,
            detail=session.route_detail,
            group=session.route_group,
        )
        try:
            svg = _drawing(view, options)
        except NeatvizError as error:
            note(error.message, "empty")
            return
        nodes = node_ids(view.route)
        steps = {node: step for step, node in nodes.items()}
        route_viewer(
            svg,
            lambda node: view.select_step(steps.get(node)),
            document_id=session.editor.work.document_id,
            selected=[nodes[step.id] for step in session.editor.selected_steps(view.route)],
        )
        with st.container(key="route_corner", horizontal=True, wrap=False, width="content"):
            _route_options(session)
            note("Stale: this is the last good plan" if view.is_stale else None, "stale")


def _route_options(session: Session) -> None:
    menu = st.popover("Detail and lanes", type="tertiary", key="route_options", on_change="rerun")
    if not menu.open:
        return

    def choose(option: str, choice: str) -> None:
        setattr(session, f"route_{option}", choice)

    for label, option, choices in (("Detail", "detail", _DETAILS), ("Lanes", "group", _GROUPS)):
        value = getattr(session, f"route_{option}")
        menu.segmented_control(
            label,
            choices,
            default=value,
            required=True,
            format_func=choices.__getitem__,
            **bound(f"route_{option}", value, partial(choose, option)),
        )


def _drawing(view: View, options: Options) -> str:
    """Selecting or moving a stage leaves the diagram as it was, so the last one is kept."""
    wanted = view.plan_key, options
    drawn, svg = st.session_state.get("route_drawing", (None, ""))
    if drawn != wanted:
        svg = route_svg(view.route, options)
        st.session_state["route_drawing"] = wanted, svg
    return str(svg)
