"""The plan under the canvas, as a route or on the chip, with the player."""

from functools import partial

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.render.canvas.svg import svg_text
from neatviz.render.chip.drawing import chip_body, processor_id
from neatviz.render.diagram.route import node_ids, route_svg
from neatviz.render.documents.player import QUEUE_MARGIN_PX
from neatviz.render.options import Options
from neatviz.ui.components.route_viewer import ROUTE_TITLE, Message, Pinnable, route_viewer, route_width_px
from neatviz.ui.panels.play import play_state, set_streams
from neatviz.ui.session import Session
from neatviz.ui.state.pinning import Handle, handles
from neatviz.ui.tabs.parts import kept
from neatviz.ui.tabs.run_thumbnails import thumbnails
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note

_USUAL_WIDTH_PX = 1000
_VIEWS = {"route": "Route", "chip": "Chip"}
_TITLES = {"route": ROUTE_TITLE, "chip": ("Chip", "drag a stage onto a processor to pin it")}
_DETAILS = {"overview": "Overview", "types": "Shapes and bytes", "buffers": "Buffers"}
_GROUPS = {"none": "None", "processor": "By processor", "memory": "By memory"}


def route_panel(session: Session, view: View | None) -> None:
    with st.container(key="route_panel", gap=None):
        if view is None:
            note(
                "The route appears here: each step that really runs, its processor, and its buffers.", "empty"
            )
            return
        pictures = thumbnails(view)
        try:
            svg = _drawing(session, view, frozenset(pictures))
        except NeatvizError as error:
            note(error.message, "empty")
            return
        _viewer(session, view, svg, pictures)
        with st.container(key="route_corner", horizontal=True, wrap=False, width="content"):
            _view_switch(session)
            if session.route_view == "route":
                _route_options(session)
            note("Stale: this is the last good plan" if view.is_stale else None, "stale")


def _viewer(session: Session, view: View, svg: str, pictures: dict[str, str]) -> None:
    route, nodes, is_chip = view.route, node_ids(view.route), session.route_view == "chip"
    steps = {node: step for step, node in nodes.items()}
    draggable = kept("handles", view.plan_key, lambda: handles(route)) if is_chip else {}
    route_viewer(
        svg,
        lambda node: view.select_step(steps.get(node)),
        document_id=f"{session.editor.work.document_id}:{session.route_view}",
        selected=[nodes[step.id] for step in session.editor.selected_steps(route)],
        title=_TITLES[session.route_view],
        margin_px=0 if is_chip else QUEUE_MARGIN_PX,
        pictures={} if is_chip else {nodes[step]: picture for step, picture in pictures.items()},
        pins={
            name: Pinnable(each.label, {processor_id(route, at): why for at, why in each.refusals.items()})
            for name, each in draggable.items()
        },
        play=play_state(session, view),
        on_message=partial(_answer, session, view, draggable),
    )


def _answer(session: Session, view: View, draggable: dict[str, Handle], name: str, message: Message) -> None:
    if name == "streams":
        set_streams(session, int(message["count"]))
    elif name == "replay":
        session.replaying = bool(message["wanted"])
    elif handle := draggable.get(message["id"]):
        for processor in view.route.platform.processors:
            if processor_id(view.route, processor) == message["processor"]:
                view.edit(partial(handle.pinned, processor=processor))


def _view_switch(session: Session) -> None:
    st.segmented_control(
        "View",
        _VIEWS,
        default=session.route_view,
        required=True,
        format_func=_VIEWS.__getitem__,
        label_visibility="collapsed",
        **bound("route_view", session.route_view, partial(setattr, session, "route_view")),
    )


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


def _drawing(session: Session, view: View, pictured: frozenset[str]) -> str:
    """Selecting or moving a stage leaves the diagram as it was, so the last one is kept."""
    width_px = route_width_px() or _USUAL_WIDTH_PX
    options = Options(
        theme=view.theme,
        width_px=width_px - QUEUE_MARGIN_PX,
        caption=False,
        detail=session.route_detail,
        group=session.route_group,
    )

    def draw() -> str:
        if session.route_view == "chip":
            return svg_text(chip_body(view.route, view.theme, width_px, playable=True))
        return route_svg(view.route, options, pictured)

    return kept("route_drawing", (view.plan_key, session.route_view, options, pictured), draw)
