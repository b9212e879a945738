"""See how a pipeline runs on a chip with several kinds of processor.

    graph = neatviz.load("doorbell")
    route = neatviz.plan(graph)
    print(route.describe())

Only the names here are public. Each is imported when first used, which keeps the command line quick.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from neatviz.graph.display import NotebookDisplay as _NotebookDisplay

if TYPE_CHECKING:
    from neatviz.executor.results import Results as Results
    from neatviz.executor.runner import Runner as Runner
    from neatviz.executor.runner import execute as execute
    from neatviz.graph.errors import InputError as InputError
    from neatviz.graph.errors import NeatvizError as NeatvizError
    from neatviz.graph.errors import NoRouteError as NoRouteError
    from neatviz.graph.model import Graph as Graph
    from neatviz.loading import load as load
    from neatviz.loading import loads as loads
    from neatviz.planner.passes import plan as plan
    from neatviz.planner.route import RouteGraph as RouteGraph
    from neatviz.render.exporting import export as export
    from neatviz.simulator.timeline import Timeline as Timeline
    from neatviz.simulator.timeline import simulate as simulate

_HOMES = {
    "Graph": "graph.model",
    "InputError": "graph.errors",
    "NeatvizError": "graph.errors",
    "NoRouteError": "graph.errors",
    "Results": "executor.results",
    "RouteGraph": "planner.route",
    "Runner": "executor.runner",
    "Timeline": "simulator.timeline",
    "execute": "executor.runner",
    "export": "render.exporting",
    "load": "loading",
    "loads": "loading",
    "plan": "planner.passes",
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
