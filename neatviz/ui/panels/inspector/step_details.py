"""Why a step runs where it does, what its time is made of, and where its buffers lie."""

from collections.abc import Mapping
from html import escape

import streamlit as st

from neatviz.analysis.what_if import runner_up
from neatviz.base.errors import NeatvizError
from neatviz.base.units import format_bytes, format_ms
from neatviz.platforms.spec import Platform
from neatviz.route.describe import alternatives, how_sure
from neatviz.route.route_graph import Buffer, RouteGraph, Step
from neatviz.ui.glossary import TERMS, explained, meanings, policy_term, term
from neatviz.ui.jobs import waiting
from neatviz.ui.session import Session
from neatviz.ui.view import View
from neatviz.ui.widgets import note

_MOST_BUFFERS = 12


def chip(platform: Platform, resource: str, colours: Mapping[str, str]) -> str:
    colour = escape(colours.get(resource, "gray"))
    return f'<span class="nv-chip" style="--chip: {colour}">{escape(platform.label(resource))}</span>'


def step_details(session: Session, view: View, step: Step, colours: Mapping[str, str]) -> None:
    route, known = view.route, meanings(view.route.platform)
    facts = [
        "your own time" if step.cost.given else "modelled",
        f"{format_ms(step.start_ms)} to {format_ms(step.end_ms)}",
        *[f"on the {term('critical path', TERMS['critical path'])}"] * step.critical,
        *["from the last good plan"] * view.is_stale,
    ]
    sums = "".join(
        f"<li>{explained(line, known)}</li>" for line in [*step.cost.arithmetic(), how_sure(step)] if line
    )
    others = "".join(
        f"<li>{explained(line, known)}</li>" for line in alternatives(step, route.platform.label)
    )
    st.html(
        f'<section class="nv-step" data-step="{escape(step.id)}">'
        f"<header>{chip(route.platform, step.resource, colours)}<b>{escape(step.id)}</b><span>{escape(step.op)}</span>"
        f"<b>{format_ms(step.end_ms - step.start_ms)}</b></header>"
        f'<p class="nv-soft">{" · ".join(facts)}</p><p class="nv-line">{explained(step.reason, known)}</p>'
        f'<p class="nv-heading">How its time adds up</p><ul>{sums}</ul>'
        + (f'<p class="nv-heading">Other processors</p><ul>{others}</ul>' if others else "")
        + "</section>"
    )
    if not view.is_stale and any(
        option.cost and option.processor != step.resource for option in step.options
    ):
        _runner_up(session, view, step)
    st.html(_buffers("Reads", step.inputs, route, known) + _buffers("Writes", step.outputs, route, known))


def _runner_up(session: Session, view: View, step: Step) -> None:
    question = view.plan_key, step.id
    if session.runner_up_asked != question:
        st.button(
            "Try the next best processor",
            key="runner_up",
            help="Plans the whole graph again with this step on each other processor.",
            on_click=setattr,
            args=(session, "runner_up_asked", question),
        )
        return
    try:
        other = waiting.run_job(
            "Planning on the other processors", runner_up, view.route, step.id, key=question
        )
    except waiting.Cancelled:
        return
    except NeatvizError as error:
        note(error.message, "error")
        return
    if other:
        note(
            other.summary
            if other.route
            else f"No plan on {view.route.platform.label(other.name)}. {other.summary}",
            "answer",
        )


def _buffers(title: str, ids: tuple[str, ...], route: RouteGraph, known: Mapping[str, str]) -> str:
    rows = "".join(_buffer(route.buffer[each], known) for each in ids[:_MOST_BUFFERS])
    rows += f"<li>and {len(ids) - _MOST_BUFFERS} more</li>" if len(ids) > _MOST_BUFFERS else ""
    return f'<p class="nv-heading">{title}</p><ul class="nv-buffers">{rows}</ul>' if ids else ""


def _buffer(buffer: Buffer, known: Mapping[str, str]) -> str:
    place = explained(
        f"{format_bytes(buffer.size_bytes)} in {buffer.memory}, segment {buffer.segment}", known
    )
    return (
        f"<li><b>{escape(buffer.id)}</b> {explained(str(buffer.type), known)}<br>"
        f"<span>{place}, {policy_term(buffer.policy)}</span></li>"
    )
