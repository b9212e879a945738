"""What the page hands to each of its panels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from neatviz.graph.graph import Graph
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.state.workspace import Workspace

STALE = "Stale: this is the last good plan, not one of the current graph."


@dataclass(frozen=True)
class View:
    work: Workspace  # as it stands, which may be unfinished
    route: RouteGraph  # the last good plan
    plan_key: str  # changes whenever that plan does, and so keys anything computed from it
    theme: Literal["light", "dark"]
    selected_step: str | None
    # Both are safe in a widget's callback. Anywhere else, call st.rerun() afterwards.
    # An edit is given the work as it is by then, which may be newer than `work`, and is one undo step.
    edit: Callable[[Callable[[Workspace], Workspace]], None]
    select_step: Callable[[str | None], None]
    is_stale: bool = False  # the graph has changed since that plan, and has none of its own
    is_searching: bool = False  # and its own is on the way
    planned: Workspace | None = None  # the work that the route was planned from, if that is not `work`
    room_for: int | None = None  # by that plan's verdict

    @property
    def graph(self) -> Graph:
        return self.work.graph

    def stage_id(self, name: str) -> str:
        """The id of one of the route's stages, which outlasts renaming it."""
        return (self.planned or self.work).stage_id(name)
