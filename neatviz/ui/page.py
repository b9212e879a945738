"""The page, top to bottom. Callbacks have changed the editor before this runs, so it only plans and draws."""

import gc
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Literal

import streamlit as st

from neatviz.graph.errors import NeatvizError
from neatviz.graph.model import Graph
from neatviz.render.palette import resource_colours
from neatviz.ui import jobs
from neatviz.ui.components.accessibility import mend_accessibility
from neatviz.ui.components.canvas import canvas
from neatviz.ui.components.tab_scroll import scroll_to_clicked_tabs
from neatviz.ui.editor.actions import apply_gesture
from neatviz.ui.editor.planning import Plan, Status, plan_and_judge
from neatviz.ui.editor.scene import build_scene
from neatviz.ui.editor.work import Work
from neatviz.ui.header import header
from neatviz.ui.inspector.panel import inspector
from neatviz.ui.route_panel import route_panel
from neatviz.ui.session import Session, autosave, current_session
from neatviz.ui.source_tab import source_tab
from neatviz.ui.tabs import TABS
from neatviz.ui.verdict_bar import verdict_bar
from neatviz.ui.view import STALE, View
from neatviz.ui.widgets import note

_INSPECTOR_WIDTH_PX = 320
# Until the browser has handed over its saved work, the opening sample would only flash by.
_WHILE_RESTORING = """<style>
    .st-key-body, .st-key-verdict { animation: nv-wait 4s step-end; }
    @keyframes nv-wait { from { visibility: hidden; } }
</style>"""


def main(file: str | None = None) -> None:
    """Draw the page. `file` is the FILE of `neatviz app FILE`."""
    st.set_page_config(page_title="neatviz", page_icon=Path(__file__).with_name("icon.svg"), layout="wide")
    session = current_session(file)
    storage_problem = autosave(session)
    mend_accessibility()
    if "lesson" in st.query_params:
        from neatviz.ui.lessons.page import lesson_page

        lesson_page(partial(_open_from_lesson, session))
        return
    st.html(_style_sheet())
    _editor_page(session, storage_problem)
    _exempt_libraries_from_collection()


@cache
def _exempt_libraries_from_collection() -> None:
    """Streamlit collects garbage after each run, and walking the libraries' objects would hold up the repaint."""
    gc.collect()
    gc.freeze()


@cache
def _style_sheet() -> str:
    sheets = (Path(__file__).parent / name for name in ("page.css", "inspector/inspector.css", "narrow.css"))
    return f"<style>{''.join(sheet.read_text(encoding='utf-8') for sheet in sheets)}</style>"


def _open_from_lesson(session: Session, graph: Graph) -> None:
    session.editor.open(Work(graph))
    st.query_params.clear()


def _editor_page(session: Session, storage_problem: str | None) -> None:
    editor, work = session.editor, session.editor.work
    status = session.plans.status(work.graph)
    plan = session.plans.shown(work, status)
    view = _view(session, plan, is_stale=status.plan is None) if plan else None
    colours = resource_colours(view.route.platform, view.theme) if view else {}
    lines = {name: colour.line for name, colour in colours.items()}

    with st.container(key="top"):
        header(session, view)
        verdict_bar(session, status, plan, storage_problem)
        with st.container(key="alerts", gap="xsmall"):
            _alerts(session)
    if not session.restored:
        st.html(_WHILE_RESTORING)
    search_slot = st.container(key="search")
    with st.container(key="body", horizontal=True, wrap=False, gap="xsmall"):
        with st.container(key="views", gap="xsmall"):
            scene = build_scene(editor, status, plan.route if plan else None, lines)
            canvas(scene, partial(apply_gesture, editor))
            route_panel(session, view)
            tabs_slot = st.container(key="tabs", gap=None)
        with st.container(key="inspector", width=_INSPECTOR_WIDTH_PX, gap="xsmall"):
            inspector(session, status, view, lines)
    with tabs_slot:  # last, since a tab may wait for a long job
        _tabs(session, status, view)
    if status.awaits_search:
        with search_slot:
            _search(session, status, work.graph)


def _view(session: Session, plan: Plan, *, is_stale: bool) -> View:
    editor, route = session.editor, plan.route
    theme: Literal["light", "dark"] = "dark" if st.context.theme.type == "dark" else "light"
    steps = editor.selected_steps(route)

    def select_step(step_id: str | None) -> None:
        editor.select_step(route.step.get(step_id or ""))

    selected = steps[-1].id if steps else None
    return View(editor.graph, route, plan.key, theme, selected, editor.commit, select_step, is_stale)


def _search(session: Session, status: Status, graph: Graph) -> None:
    try:
        found = jobs.run_job("Searching", plan_and_judge, graph, key=status.key)
        session.plans.keep(replace(status, plan=Plan(status.key, *found)))
    except jobs.Cancelled:
        return
    except jobs.JobError as error:
        note(error.message, "error")
        return
    except NeatvizError as error:
        session.plans.keep(replace(status, error=error))
    st.rerun()


def _alerts(session: Session) -> None:
    if session.alert:
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            note(session.alert, "error")
            st.button("Dismiss", on_click=setattr, args=(session, "alert", None))
    if session.editor.work.draft is not None and st.session_state.get("tab") != "Source":
        note(
            "The Source tab holds text with an error. It is kept, but it is not what is drawn here, "
            "and mending it replaces any edits that you make meanwhile.",
            "warning",
        )


def _tabs(session: Session, status: Status, view: View | None) -> None:
    panels: dict[str, Callable[[View], None]] = dict(TABS)
    if view and any(step.cost.gpu for step in view.route.steps):
        panels["GPU"] = _gpu_tab
    names = [*panels, "Source"]
    scroll_to_clicked_tabs()
    for name, tab in zip(names, st.tabs(names, key="tab", on_change="rerun"), strict=True):
        if not tab.open:
            continue
        with tab:
            if name not in panels:
                source_tab(session.editor, status)
            elif view is None:
                note("This fills in once the graph has a plan.")
            else:
                if view.is_stale:
                    note(STALE, "warning")
                try:
                    panels[name](view)
                except NeatvizError as error:
                    note(error.message, "error")


def _gpu_tab(view: View) -> None:
    from neatviz.ui.lessons.gpu_panel import gpu_panel

    steps = [step for step in view.route.steps if step.cost.gpu]
    gpu_panel(
        view.route, next((step for step in steps if step.id == view.selected_step), steps[0]), view.theme
    )
