"""The top row: where a graph comes from, what it is planned for, and where it goes."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from neatviz.graph.graph import STRATEGIES
from neatviz.render.options import Options
from neatviz.ui.panels.export_menu import export_menu
from neatviz.ui.panels.gallery import gallery
from neatviz.ui.panels.sharing import share_menu
from neatviz.ui.panels.upload_menu import upload_menu
from neatviz.ui.session import Session
from neatviz.ui.state import actions
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.own_platforms import built_in_name, labelled_platforms, set_platform
from neatviz.ui.view import View
from neatviz.ui.widgets import bound

_STRATEGY_AIMS = {
    "rules": "usual processors",
    "latency": "quickest frame",
    "throughput": "most fps",
    "heft": "textbook method",
}


def header(session: Session, view: View | None) -> DeltaGenerator:
    """Returns the place for Download, whose text is slow to write for a large graph."""
    editor = session.editor
    with st.container(key="header", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.html('<h1 class="nv-brand">neat<span>viz</span></h1>', width="content")
        gallery(session)
        _platform_switch(editor)
        _strategy_switch(editor)
        st.space("stretch")
        st.button("Undo", icon=":material/undo:", key="undo", on_click=editor.undo, disabled=not editor.past)
        st.button(
            "Redo", icon=":material/redo:", key="redo", on_click=editor.redo, disabled=not editor.future
        )
        upload_menu(session)
        download_slot = st.container(width="content")
        share_menu(editor.work)
        if view:
            on_screen = Options(group=session.route_group, detail=session.route_detail, theme=view.theme)
            export_menu(view, replace(on_screen, view=session.route_view))
        else:
            st.button("Export", icon=":material/ios_share:", disabled=True)
        st.button("Lessons", icon=":material/school:", key="lessons", on_click=_go_to_lessons)
    return download_slot


def _go_to_lessons() -> None:
    st.query_params["lesson"] = ""


def _platform_switch(editor: Editor) -> None:
    choices, platform = labelled_platforms(editor.work), editor.graph.platform
    current = built_in_name(platform) or next(label for label, each in choices.items() if each == platform)

    def switch(label: str) -> None:
        editor.attempt(lambda work: set_platform(work, labelled_platforms(work).get(label, choices[label])))

    st.selectbox(
        "Platform",
        list(choices),
        list(choices).index(current),
        icon=":material/memory:",
        label_visibility="collapsed",
        width=170,
        **bound("platform", current, switch),
    )


def _strategy_switch(editor: Editor) -> None:
    def switch(strategy: str) -> None:
        editor.attempt(lambda work: actions.set_setting(work, "strategy", strategy))

    st.selectbox(
        "Strategy",
        STRATEGIES,
        STRATEGIES.index(editor.graph.strategy),
        format_func=lambda strategy: f"{strategy}: {_STRATEGY_AIMS[strategy]}",
        icon=":material/route:",
        label_visibility="collapsed",
        width=215,
        **bound("strategy", editor.graph.strategy, switch),
    )
