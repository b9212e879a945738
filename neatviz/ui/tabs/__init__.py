"""The panels under the route. The page draws only the open one."""

from collections.abc import Callable

from neatviz.ui.tabs.compare import compare_tab
from neatviz.ui.tabs.memory import memory_tab
from neatviz.ui.tabs.planner import planner_tab
from neatviz.ui.tabs.platform import platform_tab
from neatviz.ui.tabs.run import run_tab
from neatviz.ui.tabs.streams import streams_tab
from neatviz.ui.tabs.waterfall import waterfall_tab
from neatviz.ui.view import View

TABS: dict[str, Callable[[View], None]] = {
    "Waterfall": waterfall_tab,
    "Memory": memory_tab,
    "Streams": streams_tab,
    "Run": run_tab,
    "Compare": compare_tab,
    "Planner": planner_tab,
    "Platform": platform_tab,
}
