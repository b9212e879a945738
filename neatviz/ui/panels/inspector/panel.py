"""Chooses what the inspector shows: the graph's settings, a stage, a step, or several of them."""

from collections.abc import Mapping

import streamlit as st

from neatviz.base.units import counted
from neatviz.ops.catalogue import CATALOGUE
from neatviz.route.route_graph import Step
from neatviz.ui.components.edits import Duplicate, Remove
from neatviz.ui.panels.inspector.graph_form import graph_form
from neatviz.ui.panels.inspector.stage_form import stage_form
from neatviz.ui.panels.inspector.step_details import step_details
from neatviz.ui.session import Session
from neatviz.ui.state.actions import add_after_selection, apply_gesture
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.planning import Status
from neatviz.ui.state.scene import stage_errors
from neatviz.ui.text import plain
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note

_WHOLE_GRAPH, _SEVERAL = ":graph", ":several"  # no stage's name has a colon
_MOST_CHIPS = 12


def inspector(session: Session, status: Status, view: View | None, colours: Mapping[str, str]) -> None:
    editor, selection = session.editor, session.editor.selection
    _chooser(editor)
    note(editor.notice, "error")
    if not selection:
        graph_form(editor, view.route if view else None, colours)
        return
    steps = editor.selected_steps(view.route) if view else []
    # Whichever was clicked comes first, except that a fused step follows the short list of its stages.
    # Each has its own place, so that neither is redrawn as the other.
    step_first, stages, step_last = (st.container(key=f"inspect_{n}", gap="xsmall") for n in range(3))
    with stages:
        if len(selection) == 1:
            inserted = (
                f"The planner inserted this step, so it has no settings or note of its own. "
                f"What follows belongs to the stage '{selection[0]}'."
            )
            note(inserted if steps and not steps[0].stages else None, "answer")
            stage_form(editor, selection[0], status.typing, stage_errors(status).get(selection[0]), view)
        else:
            _stage_chips(editor)
        _stage_buttons(editor)
    if view and len(steps) == 1:
        with step_first if editor.chosen_step and len(selection) == 1 else step_last:
            step_details(session, view, steps[0], colours)
            _related_steps(view, steps[0])


def _chooser(editor: Editor) -> None:
    selection = editor.selection
    current = selection[0] if len(selection) == 1 else _SEVERAL if selection else _WHOLE_GRAPH
    options = [_WHOLE_GRAPH, *[_SEVERAL] * (current == _SEVERAL), *editor.graph.stages]
    titles = {_WHOLE_GRAPH: "Whole graph", _SEVERAL: "Several stages"}
    words = titles | {name: _stage_title(editor, name) for name in editor.graph.stages}
    with st.container(horizontal=True, wrap=False, gap="xsmall"):
        st.selectbox(
            "Inspect",
            options,
            options.index(current),
            format_func=lambda name: words.get(name, name),
            label_visibility="collapsed",
            **bound("inspect", current, lambda name: editor.select(() if name in titles else (name,)), words),
        )
        st.menu_button(
            "Add stage",
            CATALOGUE,
            key="add_stage",
            on_click=lambda: add_after_selection(editor, st.session_state["add_stage"]),
            format_func=lambda op: f"{plain(CATALOGUE[op].title())} :gray[· {CATALOGUE[op].group}]",
        )


def _stage_title(editor: Editor, name: str) -> str:
    stage = editor.graph.stages.get(name)
    return f"{name} · {stage.label[:40]}" if stage and stage.label else name


def _stage_chips(editor: Editor) -> None:
    note(f"{counted(len(editor.selection), 'stage')}: choose one to edit", "heading")
    with st.container(key="chips_stages", horizontal=True, gap="xsmall"):
        for index, name in enumerate(editor.selection[:_MOST_CHIPS]):
            st.button(
                plain(_stage_title(editor, name)),
                key=f"stage_chip_{index}",
                on_click=editor.select,
                args=((name,),),
            )


def _stage_buttons(editor: Editor) -> None:
    def apply(edit: type[Duplicate | Remove]) -> None:
        apply_gesture(editor, [edit(editor.selection)])  # as it is now: the click may have ended a renaming

    with st.container(key="chips_actions", horizontal=True, gap="xsmall"):
        for label, icon, edit in (("Duplicate", "content_copy", Duplicate), ("Remove", "delete", Remove)):
            st.button(label, icon=f":material/{icon}:", on_click=apply, args=(edit,))


def _related_steps(view: View, shown: Step) -> None:
    """The stage's other steps: the rest of a split model, and what the planner inserted for it."""
    stages = {shown.owner, *shown.stages}
    others = [
        step for step in view.route.steps if step.id != shown.id and stages & {step.owner, *step.stages}
    ]
    if not others:
        return
    note("Related steps", "heading")
    with st.container(key="chips_steps", horizontal=True, gap="xsmall"):
        for index, step in enumerate(others[:_MOST_CHIPS]):
            st.button(plain(step.id), key=f"step_chip_{index}", on_click=view.select_step, args=(step.id,))
