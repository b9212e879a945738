"""A stage's form: its op's parameters, and the keys that any stage may have."""

from dataclasses import replace
from html import escape
from typing import Any

import streamlit as st

from neatviz.graph.document import stage_document
from neatviz.graph.graph import Launch, Stage
from neatviz.ops.base import Mark
from neatviz.ops.catalogue import declaration, marked_keys
from neatviz.ops.typecheck import TypeCheck
from neatviz.platforms.spec import Platform
from neatviz.ui.glossary import explained, meanings
from neatviz.ui.panels.inspector.controls import Setter, control, field_grid
from neatviz.ui.state import actions, uploads
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fields import FormField, form_fields
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.view import View
from neatviz.ui.widgets import bound, note, uploader

_NAME = FormField("name", "string", "What the file and messages call this stage.", title="Name", file_key="")
_OWN_TIME = (
    "One number applies on every processor and platform. "
    "A time such as {MLA: 3} applies only on that processor."
)


def stage_form(editor: Editor, name: str, typing: TypeCheck, error: str | None, view: View | None) -> None:
    stage, platform = editor.graph.stages[name], view.route.platform if view else None
    declared, written = declaration(stage.op), stage_document(stage)
    summary = explained(declared.summary(), meanings(platform)) if declared else ""
    title = declared.title() if declared else stage.op
    st.html(f'<p class="nv-soft"><b class="nv-op">{escape(title)}:</b> {summary}</p>')
    note(error, "error")
    # A field is known by the stage's id, so that it outlasts a renaming, and its edit still finds the stage.
    stage_id = editor.work.stage_id(name)

    own = form_fields(declared) if declared else {}
    strays = [FormField(key, "yaml", "This op has no such key.") for key in stage.params if key not in own]
    common = form_fields(Stage)
    wanted = {*written, _key_to_mend(typing, name)}
    main_keys = (declared and declared.main_keys) or own  # the others show only where set or at fault
    in_view = [field for key, field in own.items() if key in main_keys or key in wanted]
    folded = [field for field in own.values() if field not in in_view]

    pin_keys = marked_keys(stage, Mark.PROCESSOR)
    unset = dict.fromkeys(pin_keys, "automatic") | {"time_ms": "modelled"}

    def draw(*fields: FormField) -> None:
        with field_grid():
            for field in fields:
                given = written.get(field.key)
                if field.key in pin_keys:
                    field, given = _processor_field(field, given, platform)
                control(
                    editor,
                    f"stage-{stage_id}",
                    field,
                    given,
                    _setter(stage_id),
                    unset=unset.get(field.key, "not set"),
                )

    draw(
        *([] if declared else [FormField("op", "string", title="Op")]),
        *in_view,
        *strays,
        common["pin"],
        replace(common["time_ms"], description=f"Your own time, in place of the modelled one. {_OWN_TIME}"),
    )
    note(f"Your own time: {_OWN_TIME}" if isinstance(stage.time_ms, int | float) else None)
    if declared is None or declared.max_inputs != 0 or stage.inputs:
        _inputs(editor, stage_id, typing)
    with field_grid():
        _name(editor, stage_id)
        control(editor, f"stage-{stage_id}", common["label"], stage.label, _setter(stage_id))
    for key in marked_keys(stage, Mark.PATH):
        _file(editor, stage_id, key)
    if (more := st.expander("More", key="stage_more", type="compact", on_change="rerun")).open:
        with more:
            draw(*folded, common["note"], common["group"], common["every"], common["repeat"])
            if stage.launch or (platform and any(each.gpu for each in platform.processors.values())):
                _launch(editor, stage_id, written.get("launch", {}))


def _key_to_mend(typing: TypeCheck, name: str) -> str | None:
    fault = typing.errors.get(name)
    return fault.key if fault else None


def _setter(stage_id: str) -> Setter:
    return lambda work, key, value: actions.set_key(work, work.stage_name(stage_id), key, value)


def _processor_field(field: FormField, given: Any, platform: Platform | None) -> tuple[FormField, Any]:
    if platform is None:
        return field, given
    known = platform.find_processor(given) if isinstance(given, str) else None
    labels = {name: platform.label(name) for name in platform.processors}
    return replace(field, kind="choice", choices=tuple(labels), choice_words=labels), known or given


def _inputs(editor: Editor, stage_id: str, typing: TypeCheck) -> None:
    name = editor.work.stage_name(stage_id)
    current = list(editor.graph.stages[name].inputs)
    if len(set(current)) < len(current):  # as in x + x, which a list of choices cannot show
        control(editor, f"stage-{stage_id}", form_fields(Stage)["inputs"], current, _setter(stage_id))
        return
    options = list(current)
    for other in editor.graph.stages:
        ports = list(typing.stages[other].outputs) if other in typing.stages else ["out"]
        if other != name and ports:
            options += [other, *(f"{other}.{port}" for port in ports if len(ports) > 1)]

    def connect(references: list[str]) -> None:
        editor.attempt(lambda work: actions.set_inputs(work, work.stage_name(stage_id), references))

    st.multiselect(
        "Inputs",
        list(dict.fromkeys(options)),
        current,
        placeholder="Choose what feeds it",
        select_all=False,
        **bound(f"stage-{stage_id}-inputs", current, connect),
    )


def _name(editor: Editor, stage_id: str) -> None:
    def rename(work: Workspace, _key: str, new_name: str | None) -> Workspace:
        return actions.rename(work, work.stage_name(stage_id), new_name or "")

    control(editor, f"stage-{stage_id}", _NAME, editor.work.stage_name(stage_id), rename)


def _file(editor: Editor, stage_id: str, key: str) -> None:
    def attach(files: dict[str, bytes]) -> None:
        editor.attempt(lambda work: uploads.attach(work, work.stage_name(stage_id), key, files))

    with st.expander("Upload its file", type="compact"):
        uploader(
            "Its file",
            f"stage-{stage_id}-upload",
            attach,
            label_visibility="collapsed",
            accept_multiple_files=True,
        )


def _launch(editor: Editor, stage_id: str, launch: dict[str, Any]) -> None:
    def set_launch(work: Workspace, key: str, value: Any) -> Workspace:
        name = work.stage_name(stage_id)
        before = (
            stage_document(work.graph.stages[name]).get("launch", {}) if name in work.graph.stages else {}
        )
        after = {each: given for each, given in {**before, key: value}.items() if given is not None}
        return actions.set_key(work, name, "launch", after or None)

    note("GPU launch", "heading")
    with field_grid():
        for key, field in form_fields(Launch).items():
            named = replace(field, file_key=f"launch.{key}")
            control(editor, f"launch-{stage_id}", named, launch.get(key), set_launch)
