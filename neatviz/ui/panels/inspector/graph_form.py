"""What the inspector shows while nothing is selected: the graph's settings, and what the names mean."""

from collections.abc import Mapping
from dataclasses import replace
from html import escape
from typing import Any

import streamlit as st

from neatviz.graph.document import Header
from neatviz.graph.graph import RunSettings
from neatviz.planner.place.strategies import SEARCHES
from neatviz.platforms.spec import Platform
from neatviz.route.route_graph import POLICIES
from neatviz.ui.glossary import TERMS
from neatviz.ui.panels.inspector.controls import control, field_grid
from neatviz.ui.panels.inspector.step_details import chip
from neatviz.ui.state.actions import set_setting
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fields import FormField, form_fields
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.widgets import note

_RUN_KEYS = ("streams", "fps", "max_latency_ms", "headroom", "queue_depth", "overflow", "frames")
_UNSET = {"fps": "each source’s own", "max_latency_ms": "no limit"}


def graph_form(editor: Editor, platform: Platform | None, colours: Mapping[str, str]) -> None:
    graph = editor.graph
    note(graph.description)
    with field_grid():
        for key in ("name", "fuse", *["search_budget"] * (graph.strategy in SEARCHES)):
            control(editor, "graph", form_fields(Header)[key], getattr(graph, key), set_setting, unset="")
    note("The load to carry", "heading")
    with field_grid():
        for key in _RUN_KEYS:
            field = form_fields(RunSettings)[key]
            if key == "headroom":
                _headroom(editor, field)
            else:
                control(editor, "run", field, getattr(graph.run, key), _set_run, unset=_UNSET.get(key, ""))
    st.html(_legend(platform, colours))


def _set_run(work: Workspace, key: str, value: Any) -> Workspace:
    return set_setting(work, f"run.{key}", value)


def _headroom(editor: Editor, share: FormField) -> None:
    """In percent, as the verdict gives it. The file holds a share."""

    def set_percent(work: Workspace, _key: str, percent: float | None) -> Workspace:
        return _set_run(work, share.key, round(percent / 100, 8) if percent else None)

    description = f"{share.description} 20% is 0.2 in the graph file."
    field = replace(share, key="headroom, %", description=description, high=share.high and 100 * share.high)
    control(editor, "run", field, round(100 * editor.graph.run.headroom, 6), set_percent)


def _legend(platform: Platform | None, colours: Mapping[str, str]) -> str:
    def listing(rows: Mapping[str, str], kind: str) -> str:
        items = "".join(f"<dt>{word}</dt><dd>{escape(meaning)}</dd>" for word, meaning in rows.items())
        return f'<dl class="nv-{kind}">{items}</dl>'

    policies = {policy: f"A segment policy: the buffer {meaning}." for policy, meaning in POLICIES.items()}
    terms = f'<details class="nv-fold"><summary>Terms</summary>{listing(TERMS | policies, "terms")}</details>'
    if platform is None or not any(each.about for each in platform.processors.values()):
        return terms
    processors = {chip(name, colours): each.about for name, each in platform.processors.items()}
    return (
        f'{terms}<p class="nv-heading">Processors of {escape(platform.name)}</p>{listing(processors, "key")}'
    )
