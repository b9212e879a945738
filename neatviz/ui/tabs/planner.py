"""The Planner tab: its passes one by one, the route in words, and the four strategies side by side."""

from dataclasses import replace
from functools import partial

import streamlit as st

from neatviz.base.errors import NeatvizError
from neatviz.base.units import format_bytes, format_fps, format_ms
from neatviz.render.canvas.svg import svg_text
from neatviz.render.diagram.content import node_id
from neatviz.render.diagram.passes import pass_drawing
from neatviz.render.options import Options
from neatviz.route.describe import provenance
from neatviz.route.route_graph import PassRecord
from neatviz.ui.components.route_viewer import route_viewer, route_width_px
from neatviz.ui.jobs.studies import PlanSummary, every_strategy
from neatviz.ui.jobs.waiting import warm_up
from neatviz.ui.state.actions import set_setting
from neatviz.ui.tabs.parts import choice, heading, kept, outcome, row, show_table
from neatviz.ui.text import plain
from neatviz.ui.view import View

_AIMS = {
    "rules": "Each stage on its preferred processor, then the fewest bytes copied.",
    "latency": "Searches for the earliest finish of one frame.",
    "throughput": "Searches for the most frames a second.",
    "heft": "The textbook list heuristic, for comparison.",
}
_TEXT_HEIGHT = 460


def planner_tab(view: View) -> None:
    warm_up()
    with row():
        panels = {"passes": "Pass by pass", "text": "Route as text", "strategies": "All four strategies"}
        panel = choice("Panel", panels, "planner_panel")
        st.caption(plain(provenance(view.route)))
    {"passes": _passes_panel, "text": _text_panel, "strategies": _strategies_panel}[panel](view)


def _show_text(text: str) -> None:
    st.code(text, language=None, height=_TEXT_HEIGHT if text.count("\n") > 20 else "content")


def _passes_panel(view: View) -> None:
    passes = view.route.passes
    names = {index: plain(f"{index + 1}. {record.name}") for index, record in enumerate(passes)}
    with row():
        index = choice("Pass", names, "planner_pass")
        for label, target in (("Back", index - 1), ("Next", index + 1)):
            st.button(
                label,
                key=f"planner_{label.lower()}",
                type="tertiary",
                disabled=target not in names,
                on_click=st.session_state.update,
                args=({"planner_pass": target},),
            )
    heading(passes[index].summary)
    _pass_viewer(view, passes[index])
    if passes[index].lines:
        _show_text("\n".join(passes[index].lines))


def _pass_viewer(view: View, record: PassRecord) -> None:
    options = Options(
        theme=view.theme, width_px=route_width_px("passes") or route_width_px() or 1000, caption=False
    )
    try:
        svg = kept(
            "pass",
            (view.plan_key, record.name, options),
            lambda: svg_text(pass_drawing(view.route, record.name, options)),
        )
    except NeatvizError as error:
        st.caption(plain(error.message))
        return
    steps = {node_id(each.id): step.id for step in view.route.steps for each in step.operations}
    steps |= {node_id(step.id): step.id for step in view.route.steps}
    route_viewer(
        svg,
        lambda node: view.select_step(steps.get(node)),
        document_id=view.work.document_id,
        key="passes",
        title=(record.name, "the route after this pass"),
        morphs=True,
    )


def _text_panel(view: View) -> None:
    explain = st.toggle(
        "Add each step's arithmetic and other processors", key="planner_explain", persist_state="session"
    )
    _show_text(kept("describe", (view.plan_key, explain), lambda: view.route.describe(explain=explain)))


def _strategies_panel(view: View) -> None:
    # Without its strategy, so that switching to another does not search all over again.
    graph = replace(view.route.graph, strategy="rules", layout={})
    plans = outcome("Planning with each strategy", every_strategy, graph, key=(graph, graph.files))
    if plans is None:
        return
    for column, plan in zip(st.columns(len(plans), border=True), plans, strict=True):
        with column:
            in_use = plan.name == view.graph.strategy
            with row():
                heading(plan.name)
                st.button(
                    "In use" if in_use else "Use this",
                    key=f"use_strategy:{plan.name}",
                    disabled=in_use or bool(plan.refusal),
                    on_click=view.edit,
                    args=(partial(set_setting, path="strategy", value=plan.name),),
                )
            if not plan.refusal:
                show_table((), _strategy_rows(plan, plans))
            proof = plan.refusal or plan.proof or "It does not search, so it proves nothing."
            st.caption(plain(f"{_AIMS[plan.name]} {proof}"))
    st.caption(
        "Percentages are against the best of the four. No plan can beat a search's bound; "
        "its gap is the most that a better plan could still gain."
    )


def _strategy_rows(plan: PlanSummary, plans: list[PlanSummary]) -> list[tuple[str, str]]:
    routed = [other for other in plans if not other.refusal]
    longer = plan.latency_ms / (min(other.latency_ms for other in routed) or 1) - 1
    fastest = max(other.throughput_fps or 0 for other in routed)
    slower = plan.throughput_fps / fastest - 1 if plan.throughput_fps else 0
    bound = "–"
    if plan.bound:
        bound = format_ms(plan.bound) if plan.name == "latency" else format_fps(plan.bound)
    return [
        ("One frame", format_ms(plan.latency_ms) + (f" ({longer:+.0%})" if longer > 0.005 else "")),
        ("At most", format_fps(plan.throughput_fps) + (f" ({slower:+.0%})" if slower < -0.005 else "")),
        ("Limited by", plan.bottleneck),
        ("Copied", format_bytes(plan.transfer_bytes)),
        ("Bound", bound),
        ("Gap", "–" if plan.gap is None else f"{plan.gap:.1%}"),
    ]
