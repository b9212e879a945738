"""The gallery: a blank start, the samples, and work that was put aside."""

from base64 import b64encode
from functools import cache
from pathlib import Path

import streamlit as st

from neatviz.base.units import counted
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.components.freshness import current_theme
from neatviz.ui.panels.thumbnails import quick_plan, thumbnail_svg
from neatviz.ui.session import Session, other_tabs_work
from neatviz.ui.state.editor import MAX_EARLIER, Editor
from neatviz.ui.state.own_platforms import platform_label
from neatviz.ui.state.workspace import OPENING_SAMPLE, Workspace, blank_graph, sample_graphs
from neatviz.ui.text import plain
from neatviz.ui.widgets import note

_STYLE = f"<style>{Path(__file__).with_name('gallery.css').read_text(encoding='utf-8')}</style>"


def gallery(session: Session) -> None:
    editor = session.editor
    menu = st.popover("Samples", icon=":material/grid_view:", key="gallery", on_change="rerun")
    if not menu.open:
        return
    st.html(_STYLE)
    with menu, st.container(key="gallery_cards", width=1060, gap="xsmall"):
        if earlier := _earlier_work(editor):
            note("Your earlier work", "heading")
            with st.container(horizontal=True, gap="xsmall"):
                for index, work in enumerate(earlier):
                    _card(editor, f"earlier_{index}", work.title, _summary(work), work)
        note("Start from", "heading")
        with st.container(horizontal=True, gap="xsmall"):
            _card(
                editor,
                "blank",
                "Blank canvas",
                "Build a graph of your own, stage by stage.",
                Workspace(blank_graph()),
            )
            if launched := session.launched:
                _card(
                    editor, "launched", launched.name, "The file as it was opened.", Workspace(launched.graph)
                )
            for name in sorted(sample_graphs(), key=lambda name: name != OPENING_SAMPLE):
                graph = sample_graphs()[name]
                _card(editor, f"sample_{name}", graph.name or name, graph.description, Workspace(graph))
    # After the cards, which can be clicked while a new server still plans its samples.
    for name in sample_graphs():
        st.html(_thumbnail_style(name, current_theme()))


@cache
def _sample_route(name: str) -> RouteGraph:
    return quick_plan(sample_graphs()[name])


@cache
def _thumbnail_style(name: str, theme: str) -> str:
    picture = b64encode(thumbnail_svg(_sample_route(name), theme).encode()).decode()
    return (
        f'<style>.st-key-sample_{name} {{ --thumbnail: url("data:image/svg+xml;base64,{picture}"); }}</style>'
    )


def _earlier_work(editor: Editor) -> list[Workspace]:
    if "other_tabs_work" not in st.session_state:
        st.session_state["other_tabs_work"] = other_tabs_work()
    listed: list[Workspace] = []
    for work in (*editor.earlier, *st.session_state["other_tabs_work"]):
        if work.is_worth_keeping and not any(map(work.same_as, (editor.work, *listed))):
            listed.append(work)
    return listed[: 2 * MAX_EARLIER]


def _summary(work: Workspace) -> str:
    names = list(work.graph.stages)
    listing = f": {', '.join(names[:8])}{', …' * (len(names) > 8)}" if names else ""
    return f"{counted(len(names), 'stage')} on {platform_label(work.graph.platform)}{listing}"[:160]


def _card(editor: Editor, key: str, title: str, sentence: str, work: Workspace) -> None:
    def choose() -> None:
        editor.open(work)
        st.session_state["gallery"] = False

    label = f"**{plain(title[:80])}** {plain(sentence)}"
    st.button(label, key=key, on_click=choose, width="stretch", wrap=True)
