"""The line under the header: the verdict, or why there is none, with the small print one click away."""

from functools import partial
from html import escape

import streamlit as st

from neatviz.analysis.advice import Advice, offers
from neatviz.base.errors import NeatvizError, NoRouteError
from neatviz.base.units import counted
from neatviz.planner.place.strategies import SEARCHES
from neatviz.route.describe import headline, proof, provenance
from neatviz.ui.components.pause import after_pause
from neatviz.ui.glossary import explained, meanings
from neatviz.ui.jobs import waiting
from neatviz.ui.session import Session
from neatviz.ui.state.actions import set_setting
from neatviz.ui.state.planning import Plan, Status
from neatviz.ui.text import plain

_TWO_LINES = 200  # characters
_TONES = {"fits": "good", "marginal": "caution", "does_not_fit": "bad", "unknown": "caution", None: "neutral"}


def verdict_bar(session: Session, status: Status, plan: Plan | None) -> None:
    with st.container(key="verdict", horizontal=True, wrap=False, vertical_alignment="center", gap="xsmall"):
        tone, line = _line(session, status)
        lead, colon, rest = line.partition(":") if ":" in line[:40] else ("", "", line)
        words = explained(rest, meanings(plan.route.platform if plan else None))
        sentence = f"<span><b>{escape(lead)}{colon}</b>{words}</span>"
        st.html(f'<p class="nv-verdict" data-tone="{tone}" role="status">{sentence}</p>')
        if plan:
            with st.container(key="hint", width="content"):
                _strategy_hint(session, status.plan)
            _small_print(plan, is_current=status.plan is not None)


def _line(session: Session, status: Status) -> tuple[str, str]:
    if status.plan:
        verdict = status.plan.verdict
        is_untimed = verdict.status is None and status.plan.route.untimed
        return "caution" if is_untimed else _TONES[verdict.status], verdict.answer
    if error := status.error:
        where = f"stage '{error.stage}'. " if error.stage else ""
        if isinstance(error, NoRouteError):
            return "bad", f"No route: {where}{error.message}"
        others = len(status.typing.errors) - 1
        more = f" {counted(others, 'other stage')} to fix." if others > 0 else ""
        # A stage's whole message is also on the canvas and in the inspector.
        message = error.problem if error.stage and len(error.message) > _TWO_LINES else error.message
        return "unfinished", f"Unfinished: {where}{message}{more}"
    if status.awaits_search:
        strategy = session.editor.graph.strategy
        why = "needs a search" if strategy in SEARCHES else "overfills a memory, so a search is needed"
        return "neutral", f"Not planned yet: the {strategy} strategy {why}."
    return "neutral", "Blank canvas: drag in a source, such as a camera, and the plan updates as you edit."


def _small_print(plan: Plan, *, is_current: bool) -> None:
    route, details = plan.route, plan.verdict.details if is_current else ()
    warnings, known = route.warnings, meanings(route.platform)
    source = provenance(route)
    label = "Your times" if "modelled for" not in source else "Modelled times"
    label += "" if route.optimal is None else ", proved optimal" if route.optimal else ", not proved"
    label += f" · :orange[{counted(len(warnings), 'warning')}]" if warnings else ""
    paragraphs = [("warning", text) for text in warnings[:20]]
    paragraphs += [("line", text) for text in (*details, headline(route), proof(route), source) if text]
    with st.popover(label, type="tertiary", key="small_print"):
        st.html(
            "".join(f'<p class="nv-{kind}">{explained(text, known)}</p>' for kind, text in paragraphs),
            width=420,
        )


def _strategy_hint(session: Session, plan: Plan | None) -> None:
    """Looks for a helpful change only once the user pauses, and in a worker.

    It is no `st.fragment`, since an edit or an upload that travels with the pause would then not be drawn.
    """
    if plan is None:
        return
    if plan.verdict.status == "fits" and not (session.editor.past or session.addressed or session.launched):
        return  # a newcomer's first screen has the experiments to try
    if session.hints[0] != plan.key:
        if not after_pause(plan.key, key="hint_pause"):
            return
        session.hints = plan.key, None
    if session.hints[1] is None:
        try:
            with st.container(key="unseen_job"):
                session.hints = (
                    plan.key,
                    waiting.run_job(
                        "Trying other strategies", offers, plan.route, key=plan.key, cancel_button=False
                    ),
                )
        except waiting.Pending:
            return
        except (NeatvizError, waiting.Cancelled):
            session.hints = plan.key, ()
    with st.container(horizontal=True, wrap=False, gap="xsmall", width="content"):
        for offer in session.hints[1] or ():
            st.button(
                offer.label,
                key=f"switch_to_{offer.value}",
                icon=":material/bolt:",
                help=plain(offer.reason),
                on_click=_accept,
                args=(session, offer),
            )


def _accept(session: Session, offer: Advice) -> None:
    session.editor.attempt(partial(set_setting, path=offer.path, value=offer.value))
