"""See how a pipeline runs on a chip with several kinds of processor.

    graph = neatviz.load("doorbell")
    route = neatviz.plan(graph)
    print(route.describe())

Only the names here are public. Each is imported when first used, which keeps the command line quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from neatviz.base.display import NotebookDisplay as _NotebookDisplay

if TYPE_CHECKING:
    from neatviz.base.errors import InputError as InputError
    from neatviz.base.errors import NeatvizError as NeatvizError
    from neatviz.base.errors import NoRouteError as NoRouteError
    from neatviz.executor.results import Results as Results
    from neatviz.executor.runner import Runner as Runner
    from neatviz.executor.runner import execute as execute
    from neatviz.graph.graph import Graph as Graph
    from neatviz.loading import load as load
    from neatviz.loading import loads as loads
    from neatviz.planner.plan import plan as plan
    from neatviz.render.export import export as export
    from neatviz.route.route_graph import RouteGraph as RouteGraph
    from neatviz.simulator.timeline import Timeline as Timeline
    from neatviz.simulator.timeline import simulate as simulate

_HOMES = {
    "Graph": "graph.graph",
    "InputError": "base.errors",
    "NeatvizError": "base.errors",
    "NoRouteError": "base.errors",
    "Results": "executor.results",
    "RouteGraph": "route.route_graph",
    "Runner": "executor.runner",
    "Timeline": "simulator.timeline",
    "execute": "executor.runner",
    "export": "render.export",
    "load": "loading",
    "loads": "loading",
    "plan": "planner.plan",
    "simulate": "simulator.timeline",
}
__all__ = list(_HOMES)
_NotebookDisplay.draw = lambda shown: import_module("neatviz.render.notebook").cell_svg(shown)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'neatviz' has no attribute '{name}'")
    return getattr(import_module(f"neatviz.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
