"""The top row: where a graph comes from, what it is planned for, and where it goes."""

import streamlit as st

from neatviz.graph.model import STRATEGIES
from neatviz.platforms.library import BUILT_IN
from neatviz.ui.editor import actions
from neatviz.ui.editor.state import Editor
from neatviz.ui.export_menu import export_menu
from neatviz.ui.gallery import gallery
from neatviz.ui.session import Session
from neatviz.ui.sharing import download_button, share_menu
from neatviz.ui.upload_menu import upload_menu
from neatviz.ui.view import View
from neatviz.ui.widgets import bound

_STRATEGY_AIMS = {
    "rules": "as documented",
    "latency": "soonest",
    "throughput": "most fps",
    "heft": "textbook",
}
_OWN = ""  # stands for the user's own platform among the built-in names


def header(session: Session, view: View | None) -> None:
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
        download_button(editor.work, "download")
        share_menu(editor.work)
        if view:
            export_menu(view)
        else:
            st.button("Export", icon=":material/ios_share:", disabled=True)
        st.button("Lessons", icon=":material/school:", key="lessons", on_click=_go_to_lessons)


def _go_to_lessons() -> None:
    st.query_params["lesson"] = ""


def _platform_switch(editor: Editor) -> None:
    own = actions.custom_platform(editor.work)
    names = [*BUILT_IN, *([] if own is None else [_OWN])]
    current = actions.built_in_name(editor.graph.platform) or _OWN
    own_label = actions.platform_label(own or "")

    def switch(name: str) -> None:
        editor.attempt(lambda work: actions.set_platform(work, name or own or ""))

    st.selectbox(
        "Platform",
        names,
        names.index(current),
        format_func=lambda name: name or own_label,
        icon=":material/memory:",
        label_visibility="collapsed",
        width=170,
        **bound(f"platform{own_label}", current, switch),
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
        width=205,
        **bound("strategy", editor.graph.strategy, switch),
    )
