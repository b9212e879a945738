"""The page, top to bottom. Callbacks have changed the editor before this runs, so it only plans and draws."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator
from streamlit.elements.lib.mutable_tab_container import TabContainer

from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.render.canvas.palette import resource_colours
from neatviz.ui.components.accessibility import mend_accessibility
from neatviz.ui.components.freshness import current_theme, keep_page_fresh
from neatviz.ui.components.tab_scroll import scroll_to_clicked_tabs
from neatviz.ui.housekeeping import start_collecting
from neatviz.ui.jobs import waiting
from neatviz.ui.panels.alerts import alerts
from neatviz.ui.panels.experiments import experiments_strip
from neatviz.ui.panels.export_menu import leave_jobs_behind_export
from neatviz.ui.panels.graph_panel import graph_panel
from neatviz.ui.panels.header import header
from neatviz.ui.panels.inspector.panel import inspector
from neatviz.ui.panels.route_panel import route_panel
from neatviz.ui.panels.sharing import download_button
from neatviz.ui.panels.verdict_bar import verdict_bar
from neatviz.ui.session import TAB_KEY, Session, autosave, catch_up, current_session
from neatviz.ui.state.planning import Plan, Status, plan_and_judge
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.tabs import TABS
from neatviz.ui.tabs.run_thumbnails import finished_run, follow_run
from neatviz.ui.view import STALE, View
from neatviz.ui.widgets import deliver_edits, note

_INSPECTOR_WIDTH_PX = 320
_SEARCHING = "Searching"
# Until the browser has handed over its saved work, the opening sample would only flash by.
# It is see-through and not hidden, since a field that is hidden loses the cursor.
_WHILE_RESTORING = """<style>
    .st-key-body, .st-key-verdict { animation: nv-wait 4s step-end; }
    @keyframes nv-wait { from { opacity: 0; } }
</style>"""
# Beside text that cannot be read, the verdict is that of the last good plan, and fades with the route.
_FADED_VERDICT = ".st-key-verdict { filter: saturate(0); opacity: 0.55; }"
# In a narrow window the inspector lies under whichever panel the selection was made in.
_INSPECTOR_UNDER_CANVAS = '.st-key-body { --nv-narrow-rows: "canvas" "inspector" 340px "route" "tabs"; }'


def main(file: str | None = None) -> None:
    """Draw the page. `file` is the FILE of `neatviz app FILE`."""
    st.set_page_config(page_title="neatviz", page_icon=Path(__file__).with_name("icon.svg"), layout="wide")
    session = current_session(file)
    deliver_edits()
    catch_up(session)
    saving_slot = st.container(key="saving")
    mend_accessibility()
    keep_page_fresh()
    if "lesson" in st.query_params:
        from neatviz.ui.lessons.page import lesson_page

        with saving_slot:
            autosave(session)
        lesson_page(partial(_open_from_lesson, session))
    else:
        _editor_and_its_jobs(session, saving_slot)
    start_collecting()


def _editor_and_its_jobs(session: Session, saving_slot: DeltaGenerator) -> None:
    st.html(_style_sheet(session.shows_source, session.shows_draft))
    is_on_canvas = bool(session.editor.selection) and not session.editor.chosen_step
    st.html(f"<style>{_INSPECTOR_UNDER_CANVAS * is_on_canvas}</style>")
    with waiting.together() as bars:
        _editor_page(session, saving_slot)
        if _SEARCHING not in bars:
            leave_jobs_behind_export(bars)


@cache
def _style_sheet(shows_source: bool, shows_draft: bool) -> str:
    names = ["page.css", "panels/playground.css", "panels/inspector/inspector.css", "narrow.css"]
    names += ["source_open.css"] * shows_source
    sheets = (Path(__file__).parent / name for name in names)
    rules = "".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    return f"<style>{rules}{_FADED_VERDICT * shows_draft}</style>"


def _open_from_lesson(session: Session, graph: Graph) -> None:
    session.editor.open(Workspace(graph))
    st.query_params.clear()


def _editor_page(session: Session, saving_slot: DeltaGenerator) -> None:
    """Parts are drawn in the order in which the user waits for them, and not from the top."""
    work = session.editor.work
    status = session.plans.status(work.graph)
    plan = session.plans.shown(work, status)
    if status.plan:
        session.planned = work
    view = _view(session, plan, status) if plan else None
    colours = resource_colours(view.route.platform, view.theme) if view else {}
    lines = {name: colour.line for name, colour in colours.items()}
    pictured = finished_run(view) if view else None

    with st.container(key="top"):
        download_slot = header(session, view)
        experiments_strip(session, view)
        verdict_bar(session, status, plan)
        alerts_slot = st.container(key="alerts", gap="xsmall")
    if not session.restored:
        st.html(_WHILE_RESTORING)
    with st.container(key="search"):
        if status.awaits_search:
            _search(session, status, work.graph)
    with st.container(key="body", horizontal=True, wrap=False, gap="xsmall"):
        with st.container(key="views", gap="xsmall"):
            graph_panel(session, status, plan.route if plan else None, lines)
            route_panel(session, view)
            tabs_slot = st.container(key="tabs", gap=None)
        inspector_slot = st.container(key="inspector", width=_INSPECTOR_WIDTH_PX, gap="xsmall")
    # After an edit the waterfall is the news, and after a click the inspector. Other tabs are slow to draw.
    is_news = status.key != session.drawn_plan and st.session_state.get(TAB_KEY) == next(iter(TABS))
    if is_news:
        _tabs(tabs_slot, view)
    with inspector_slot:
        inspector(session, status, view, lines)
    with download_slot:
        download_button(work, "download")
    with saving_slot:
        storage_problem = autosave(session)
    with alerts_slot:
        alerts(session, storage_problem)
    if not is_news:
        _tabs(tabs_slot, view)
    session.drawn_plan = status.key
    if view:
        follow_run(view, pictured)
    if session.plans.finish_verdict(status):  # only now, with everything else on its way to the browser
        st.rerun()


def _view(session: Session, plan: Plan, status: Status) -> View:
    editor, route = session.editor, plan.route
    steps = editor.selected_steps(route)

    def select_step(step_id: str | None) -> None:
        editor.select_step(route.step.get(step_id or ""))

    def edit(change: Callable[[Workspace], Workspace]) -> None:
        editor.attempt(change)

    selected = steps[-1].id if steps else None
    return View(
        editor.work,
        route,
        plan.key,
        current_theme(),
        selected,
        edit,
        select_step,
        is_stale=status.plan is None or session.shows_draft,
        is_searching=status.awaits_search and not waiting.is_stopped(_SEARCHING, status.key),
        planned=session.planned,
        room_for=plan.verdict.room_for,
    )


def _search(session: Session, status: Status, graph: Graph) -> None:
    try:
        found = waiting.run_job(_SEARCHING, plan_and_judge, graph, key=status.key)
        session.plans.keep(replace(status, plan=Plan(status.key, *found)))
    except waiting.Cancelled:
        return
    except waiting.JobError as error:
        note(error.message, "error")
        return
    except NeatvizError as error:
        session.plans.keep(replace(status, error=error))
    st.rerun()


def _tabs(slot: DeltaGenerator, view: View | None) -> None:
    panels: dict[str, Callable[[View], None]] = dict(TABS)
    if st.session_state.get(TAB_KEY) == "GPU" or (view and any(step.cost.gpu for step in view.route.steps)):
        panels["GPU"] = _gpu_tab
    names = list(panels)
    with slot:
        scroll_to_clicked_tabs()
        tabs = _tab_row(names)
    for name, tab in zip(names, tabs, strict=True):
        if not tab.open:
            continue
        with tab:
            if view is None:
                note("This fills in once the graph has a plan.")
            else:
                _panel(name, panels[name], view)


def _tab_row(names: list[str]) -> Sequence[TabContainer]:
    # Streamlit takes a row with other names for a new one, which would open on its first tab.
    if st.session_state.get("tab_names", names) != names and TAB_KEY in st.session_state:
        st.session_state[TAB_KEY] = st.session_state[TAB_KEY]
    tabs = st.tabs(names, key=TAB_KEY, on_change="rerun")
    st.session_state["tab_names"] = names
    return tabs


def _panel(name: str, draw: Callable[[View], None], view: View) -> None:
    with st.container(key=f"panel_{name}", gap="xsmall"):
        try:
            draw(view)
        except NeatvizError as error:
            note(error.message, "error")
    # The style sheet shows this first, and fades the panel. The platform's numbers are the graph's own.
    note(STALE if view.is_stale and name != "Platform" else None, "warning")


def _gpu_tab(view: View) -> None:
    from neatviz.ui.lessons.gpu_panel import gpu_panel

    steps = [step for step in view.route.steps if step.cost.gpu]
    if not steps:
        note("No step of this plan runs on a GPU.")
        return
    gpu_panel(
        view.route, next((step for step in steps if step.id == view.selected_step), steps[0]), view.theme
    )
