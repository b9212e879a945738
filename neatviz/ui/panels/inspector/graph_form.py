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
from neatviz.route.describe import stream_noun
from neatviz.route.route_graph import POLICIES, RouteGraph
from neatviz.ui.glossary import TERMS
from neatviz.ui.panels.inspector.controls import control, field_grid
from neatviz.ui.panels.inspector.step_details import chip
from neatviz.ui.state.actions import set_setting
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fields import FormField, form_fields
from neatviz.ui.state.workspace import Workspace
from neatviz.ui.widgets import note

_UNSET = {"fps": "as each source", "max_latency_ms": "no limit"}


def graph_form(editor: Editor, route: RouteGraph | None, colours: Mapping[str, str]) -> None:
    graph, fields = editor.graph, form_fields(RunSettings)

    def run_control(field: FormField) -> None:
        given, unset = getattr(graph.run, field.key), _UNSET.get(field.key, "")
        control(editor, "run", replace(field, file_key=f"run.{field.key}"), given, _set_run, unset=unset)

    def graph_control(key: str) -> None:
        control(editor, "graph", form_fields(Header)[key], getattr(graph, key), set_setting, unset="")

    note(graph.description)
    with field_grid():
        graph_control("name")
    note("What it must handle", "heading")
    with field_grid():
        run_control(replace(fields["streams"], title=f"{stream_noun(route) if route else 'stream'}s".title()))
        run_control(fields["fps"])
        run_control(fields["max_latency_ms"])
        _headroom(editor, fields["headroom"])
    with st.expander("More", key="graph_more", type="compact"), field_grid():
        for key in ("overflow", "queue_depth", "frames"):
            run_control(fields[key])
        for key in ("fuse", *["search_budget"] * (graph.strategy in SEARCHES)):
            graph_control(key)
    with st.expander("Processors and terms", key="graph_terms", type="compact"):
        st.html(_legend(route.platform if route else None, colours))


def _set_run(work: Workspace, key: str, value: Any) -> Workspace:
    return set_setting(work, f"run.{key}", value)


def _headroom(editor: Editor, share: FormField) -> None:
    """In percent, as the verdict gives it. The file holds a share."""

    def set_percent(work: Workspace, _key: str, percent: float | None) -> Workspace:
        return _set_run(work, share.key, round(percent / 100, 8) if percent else None)

    field = replace(
        share,
        key="headroom, %",
        title=f"{share.title} (%)",
        file_key=f"run.{share.key}, where 20% is 0.2",
        high=share.high and 100 * share.high,
    )
    control(editor, "run", field, round(100 * editor.graph.run.headroom, 6), set_percent)


def _legend(platform: Platform | None, colours: Mapping[str, str]) -> str:
    def listing(rows: Mapping[str, str], kind: str) -> str:
        items = "".join(f"<dt>{word}</dt><dd>{escape(meaning)}</dd>" for word, meaning in rows.items())
        return f'<dl class="nv-{kind}">{items}</dl>'

    policies = {policy: f"The buffer {meaning}." for policy, meaning in POLICIES.items()}
    terms = listing(TERMS | policies, "terms")
    if platform is None:
        return terms
    described = {name: each.about for name, each in platform.processors.items() if each.about}
    return (
        listing({chip(platform, name, colours): about for name, about in described.items()}, "terms") + terms
    )
