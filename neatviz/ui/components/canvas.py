"""The node editor with its palette. Python owns the graph: the canvas draws a `Scene` and asks for edits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import streamlit as st
from pydantic import TypeAdapter

from neatviz.ui.components.assets import component
from neatviz.ui.components.edits import Edit, Position
from neatviz.ui.components.inbox import Inbox


@dataclass(frozen=True)
class Port:
    name: str
    type_text: str = ""  # such as "640×640×3 int8"


@dataclass(frozen=True)
class StageBox:
    name: str
    label: str
    op: str
    outputs: Sequence[Port]  # at least one if the stage can feed another, even while its type is unknown
    min_inputs: int = 1
    max_inputs: int | None = 1  # None is unlimited, and 0 is a source
    processor: str | None = None
    colour: str | None = None  # the processor's CSS colour at full strength; the canvas thins it
    pinned: bool = False
    badge: str = ""  # such as "×8"
    error: str | None = None
    position: Position | None = None  # None leaves it to the automatic layout
    processor_label: str | None = None  # with its role, as "CPU (A65)"


@dataclass(frozen=True)
class Edge:
    source: str
    port: str | None  # None is all of the source's outputs
    target: str
    index: int  # its place among the target's inputs
    text: str = ""  # shape and type; where room is short it breaks at the first space


@dataclass(frozen=True)
class PaletteEntry:
    op: str
    title: str
    group: str  # groups are listed in the order of their first entries
    summary: str
    has_inputs: bool = True
    has_outputs: bool = True


@dataclass(frozen=True)
class Scene:
    document_id: str  # the view is fitted again when this changes
    stages: Sequence[StageBox]
    edges: Sequence[Edge]
    palette: Sequence[PaletteEntry]
    selection: Sequence[str] = ()
    can_undo: bool = False
    can_redo: bool = False
    notice: str | None = None  # why the last edit was refused; clear it when the next group arrives


_SCENE = TypeAdapter(Scene)


def canvas(
    scene: Scene,
    on_edits: Callable[[Sequence[Edit]], None],
    *,
    key: str = "canvas",
    height_px: int | None = None,
) -> None:
    """Draw the editor, by default at least 280 px high, and higher for a graph that needs it.

    `on_edits` is a Streamlit callback: it runs before the script, once for each gesture, in order. To refuse
    a gesture, leave the graph as it is and set `Scene.notice`. Streamlit may stop a run at any use of
    `st.session_state`, and the group is then delivered again, so fetch the page's state from it first and
    change that object afterwards.
    """
    inbox: Inbox = st.session_state.setdefault(f"{key}:inbox", Inbox())

    def receive() -> None:
        if message := st.session_state[key].get("edits"):
            inbox.deliver(message, on_edits)

    component("canvas", "frame.css", "canvas.css", "palette.css", "to_inspector.css")(
        key=key,
        data={
            "key": key,
            "height": height_px,
            "scene": _SCENE.dump_json(scene).decode(),
            "receipt": {"session": inbox.session, "client": inbox.client, "number": inbox.acknowledged},
        },
        on_edits_change=receive,
    )
