"""What the page hands to each of its panels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from neatviz.graph.model import Graph
from neatviz.planner.route import RouteGraph

STALE = "Stale: this is the last good plan, not that of the graph as it stands."


@dataclass(frozen=True)
class View:
    graph: Graph  # as it stands, which may be unfinished
    route: RouteGraph  # the last good plan
    plan_key: str  # changes whenever that plan does, and so keys anything computed from it
    theme: Literal["light", "dark"]
    selected_step: str | None
    # Both are safe in a widget's callback. Anywhere else, call st.rerun() afterwards.
    commit: Callable[[Graph], None]  # makes a graph the current one, as one undo step
    select_step: Callable[[str | None], None]
    is_stale: bool = False  # the graph has changed since that plan, and has none of its own
