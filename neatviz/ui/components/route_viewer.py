"""Shows the route or the chip inline, with pan, zoom, a selection, pinning and the player."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import streamlit as st

from neatviz.render.player.replay import Replay
from neatviz.ui.components.assets import component
from neatviz.ui.widgets import deliver_edits, watch

ROUTE_TITLE = ("Route", "the steps that really run")
Message = Mapping[str, Any]


@dataclass(frozen=True)
class Play:
    """What the play bar needs. `web/playback.js` reads it."""

    key: str  # changes with the replay
    replay: Replay | None  # None until it is wanted and ready
    problem: str  # why there will be none
    is_wanted: bool
    cue: int  # goes up when the player should start by itself
    streams: int
    most_streams: int  # on the slider
    room: int | None
    noun: str


@dataclass(frozen=True)
class Pinnable:
    label: str
    refusals: Mapping[str, str]  # by the id of each processor that cannot take it


def route_width_px(key: str = "route") -> int | None:
    """How wide a diagram fits the viewer, in SVG units; None until the browser says."""
    # Kept under a key of our own, since Streamlit forgets a component's state in any run that leaves it out.
    if report := st.session_state.get(key, {}).get("width"):
        st.session_state[f"{key}:width"] = int(report["px"])
    width: int | None = st.session_state.get(f"{key}:width")
    return width


def route_viewer(
    svg: str,
    on_select: Callable[[str], None],
    *,
    document_id: str,
    selected: Sequence[str] = (),
    key: str = "route",
    height_px: int | None = None,
    title: tuple[str, str] = ROUTE_TITLE,
    margin_px: int = 0,
    morphs: bool = False,
    pictures: Mapping[str, str] | None = None,
    pins: Mapping[str, Pinnable] | None = None,
    play: Play | None = None,
    on_message: Callable[[str, Message], None] | None = None,
) -> None:
    """Draw the viewer, by default at least 280 px high, and higher for a diagram that needs it.

    `svg` goes into the page as it is, so it must be our own drawing, never a user's file. Each step is a
    `g.node` with an `id`, by which `pictures` and `pins` go too. The diagram is kept fitted until the user
    pans or zooms, and again once `document_id` changes. `margin_px` is left free on its left. With `morphs`,
    the cards of a new drawing slide from where they were.
    `on_select(id)` and `on_message(name, message)` are Streamlit callbacks. The messages are `pin`, with `id` and
    `processor`; `streams`, with `count`; and `replay`, with `wanted`.
    """
    handled: dict[str, Message] = st.session_state.setdefault(f"{key}:handled", {})

    def receive(state: Mapping[str, Message | None]) -> None:
        fresh = [(name, each) for name, each in state.items() if each and each != handled.get(name)]
        for name, message in sorted(fresh, key=lambda item: item[1]["at"]):
            if name == "click":
                on_select(str(message["id"]))
            elif name != "width" and on_message:
                on_message(name, message)
            handled[name] = message

    watch(key, receive)
    component("route", "frame.css", "route.css", "../../../render/player/web/player.css")(
        key=key,
        data={
            "key": key,
            "height": height_px,
            "svg": svg,
            "title": title,
            "margin_px": margin_px,
            "morphs": morphs,
            "document_id": document_id,
            "selection": {"ids": list(selected)},
            "width": route_width_px(key),
            "pictures": pictures or {},
            "pins": {name: asdict(each) for name, each in (pins or {}).items()},
            "play": play and vars(play),
        },
        on_click_change=deliver_edits,
        on_pin_change=deliver_edits,
        on_streams_change=deliver_edits,
        on_replay_change=deliver_edits,
        on_width_change=lambda: None,  # declares the value, which `route_width_px` reads
    )
