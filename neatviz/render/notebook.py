"""How a RouteGraph and a Timeline display themselves in a notebook."""

from neatviz.render.canvas.svg import svg_text
from neatviz.render.diagram.route import route_drawing
from neatviz.render.figures import pipeline_drawing
from neatviz.render.options import Options
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.timeline import Timeline

_CELL_PX = 1000


def cell_svg(shown: RouteGraph | Timeline) -> str:
    if isinstance(shown, Timeline):
        return svg_text(pipeline_drawing(shown, Options()))
    return svg_text(route_drawing(shown, Options(width_px=_CELL_PX)))
