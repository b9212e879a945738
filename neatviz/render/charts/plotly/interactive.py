"""Every interactive chart. Each has a transparent background, and says where its times come from."""

from typing import TYPE_CHECKING

import plotly.graph_objects as go

from neatviz.analysis.compare import Comparison
from neatviz.render.charts.data import comparison_chart, memory_chart, pipeline_chart, waterfall_chart
from neatviz.render.charts.layers import layers_chart
from neatviz.render.charts.measured import measured_chart
from neatviz.render.charts.plotly.bars import bars_figure
from neatviz.render.charts.plotly.runs import (
    latency_figure,
    memory_use_figure,
    queue_figure,
    utilization_figure,
)
from neatviz.render.charts.plotly.what_if import platforms_figure, sweep_figure
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.timeline import Timeline

if TYPE_CHECKING:
    from neatviz.analysis.calibration.calibrating import Calibration

__all__ = [
    "comparison_figure",
    "latency_figure",
    "layers_figure",
    "measured_figure",
    "memory_figure",
    "memory_use_figure",
    "pipeline_figure",
    "platforms_figure",
    "queue_figure",
    "sweep_figure",
    "utilization_figure",
    "waterfall_figure",
]


def waterfall_figure(
    route: RouteGraph, theme: str, by: str = "step", selected: str | None = None
) -> go.Figure:
    """One frame, with a row for each step or each processor. A bar's `customdata[0]` is its step's id."""
    return bars_figure(waterfall_chart(route, theme, by), theme, selected)


def memory_figure(route: RouteGraph, theme: str, selected: str | None = None) -> go.Figure:
    """Buffers by segment. A bar's `customdata[0]` is the id of the step that writes it."""
    return bars_figure(memory_chart(route, theme), theme, selected)


def layers_figure(route: RouteGraph, theme: str) -> go.Figure:
    return bars_figure(layers_chart(route, theme), theme)


def pipeline_figure(timeline: Timeline, theme: str, by: str = "processor", frames: int = 6) -> go.Figure:
    return bars_figure(pipeline_chart(timeline, theme, by, frames), theme)


def comparison_figure(comparison: Comparison, theme: str) -> go.Figure:
    return bars_figure(comparison_chart(comparison, theme), theme)


def measured_figure(calibration: "Calibration", theme: str) -> go.Figure:
    return bars_figure(measured_chart(calibration, theme), theme)
