"""Python's part in Play: a replay while one is wanted, and the number of cameras."""

from contextlib import suppress
from functools import partial

import streamlit as st

from neatviz.base.errors import InputError, NeatvizError
from neatviz.base.limits import MAX_STREAMS
from neatviz.render.player.replay import Replay, replay_of_route
from neatviz.route.describe import stream_noun
from neatviz.ui.components.route_viewer import Play
from neatviz.ui.jobs import waiting
from neatviz.ui.session import Session
from neatviz.ui.state.actions import set_setting
from neatviz.ui.state.memo import Memo
from neatviz.ui.view import View

_RUNS_IN_THE_SERVER = 20_000  # streams x frames x steps; more than this goes to a worker
_FEWEST_ON_SLIDER = 8
_small_replays = Memo[Replay](32)  # a whole class opens the same sample


def play_state(session: Session, view: View) -> Play:
    streams, room = view.graph.run.streams, view.room_for
    # The slider's end follows the room alone where it can, so that it stays put while the slider moves.
    most = max(_FEWEST_ON_SLIDER, room + room // 2 + 2 if room else 0)
    while most <= streams:
        most *= 2
    key = f"{view.plan_key}:{view.theme}"
    replay, problem = None, ""
    try:
        with st.container(key="replay_job"), suppress(waiting.Pending, waiting.Cancelled):
            replay = _replay(session, view, key)
    except NeatvizError as error:
        problem = f"Nothing to play. {error.message}"
    most, noun = min(most, MAX_STREAMS), stream_noun(view.route)
    return Play(key, replay, problem, session.replaying, session.play_cue, streams, most, room, noun)


def _replay(session: Session, view: View, key: str) -> Replay | None:
    """An untouched page gets one unasked, if that is cheap, so that it opens moving."""
    route, run = view.route, view.route.graph.run
    is_small = run.streams * run.frames * len(route.steps) <= _RUNS_IN_THE_SERVER
    if route.untimed:  # its frames would sail through a step that may be the bottleneck
        raise InputError(f"First give '{route.untimed[0]}' a time.")
    if not (session.replaying or (is_small and not session.editor.past)):
        return None
    if is_small:
        return _small_replays.get(key, partial(replay_of_route, route, view.theme))
    return waiting.run_job("Simulating for Play", replay_of_route, route, view.theme, key=key)


def set_streams(session: Session, count: int) -> None:
    session.editor.attempt(partial(set_setting, path="run.streams", value=count))
    session.cue_play()
