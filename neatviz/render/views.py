"""The views that export, a row each. The command, `neatviz.export` and the Export dialog all read this table."""

from dataclasses import dataclass
from typing import Literal

PICTURE_FORMATS = ("svg", "png", "pdf")
PROGRAM_FORMATS = ("py", "gst")


@dataclass(frozen=True)
class FigureView:
    title: str
    # A function of the source and the Options, under `neatviz.render`. It is named, to be imported when needed.
    drawn_by: str
    documents: tuple[str, ...] = ()  # its formats beyond the pictures
    source: Literal["route", "timeline", "comparison"] = "route"
    has_cards: bool = False  # so that detail and lanes bear on it


VIEWS = {
    "route": FigureView(
        "Route diagram",
        "diagram.route.route_drawing",
        ("dot", "mmd", "csv", "html", "trace.json", *PROGRAM_FORMATS),
        has_cards=True,
    ),
    "chip": FigureView("The plan on the chip", "chip.figure.chip_drawing", ("html",)),
    "waterfall": FigureView(
        "Waterfall of one frame", "figures.waterfall_drawing", ("csv", "html", "trace.json")
    ),
    "pipeline": FigureView(
        "Pipeline of many frames", "figures.pipeline_drawing", ("html", "trace.json"), "timeline"
    ),
    "memory": FigureView("Memory", "figures.memory_drawing", ("html",)),
    "layers": FigureView("Layers of the models", "figures.layers_drawing", ("csv", "html")),
    "diff": FigureView(
        "Before and after: routes", "diagram.diff.diff_drawing", (), "comparison", has_cards=True
    ),
    "compare": FigureView("Before and after: times", "figures.comparison_drawing", ("html",), "comparison"),
}
