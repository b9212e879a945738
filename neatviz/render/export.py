"""Every export: a view of a route or a run, in the format that a file's name asks for."""

import math
import os
import pkgutil
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from neatviz.analysis.compare import Comparison, compare
from neatviz.analysis.sweep import SweepPoint
from neatviz.base.arguments import PATH, expect
from neatviz.base.errors import InputError
from neatviz.base.files import write_file
from neatviz.graph.graph import Graph
from neatviz.graph.text import graph_text
from neatviz.importers.embedded import embed_outlines, embed_text
from neatviz.loading import carried_outlines
from neatviz.render.canvas.drawing import Drawing, Text, leaves
from neatviz.render.canvas.fonts import choose_fonts, unusual_characters
from neatviz.render.canvas.svg import svg_text
from neatviz.render.diagram.dot_mermaid import dot_text, mermaid_text
from neatviz.render.documents.csv import layers_csv, steps_csv
from neatviz.render.documents.trace import trace_text
from neatviz.render.figures import calibration_drawing, sweep_drawing
from neatviz.render.options import FORMATS, Options, choose, format_of
from neatviz.render.sheet import SLIDE_PX, SMALLEST_PT, smallest_text_pt
from neatviz.render.views import PICTURE_FORMATS, PROGRAM_FORMATS, VIEWS
from neatviz.route.route_graph import RouteGraph
from neatviz.simulator.timeline import Timeline, simulate

if TYPE_CHECKING:
    from neatviz.analysis.calibration.calibrating import Calibration

_SUBJECT = (RouteGraph, Timeline)


def export(
    subject: RouteGraph | Timeline,
    path: str | os.PathLike[str],
    *,
    view: str = "route",
    baseline: RouteGraph | Timeline | None = None,
    direction: str = "right",
    group: str = "none",
    detail: str = "auto",
    theme: str = "light",
    size: str = "slide",
    critical_path: bool = True,
    embed: bool = True,
    width_mm: float | None = None,
    hide: str | Sequence[str] = (),
) -> None:
    """Write a figure or a report, as .svg, .png, .pdf, .dot, .mmd, .csv, .html or .trace.json.

    A name that ends in .py or .gst gets a pyneat program or a launch line, with a warning for each thing in the
    plan that it cannot express.

    `view` is route, chip, waterfall, pipeline, memory or layers; or compare or diff, which set `subject` against
    `baseline`. `direction` is right or down; `group` none, processor or memory; `detail` auto, compact, overview,
    types or buffers; and `theme` light, dark or greyscale. `size` is slide, column (86 mm) or free, unless
    `width_mm` gives the width in print. `hide` names any of title, subtitle, times, footer, legend and notes, in a
    sequence or with commas. With `embed`, an SVG, a PNG or a report carries its graph and its models' outlines,
    without weights, which `neatviz.load` reads back. If the export fails, any file at `path` is left as it was.
    """
    expect("export", subject=(subject, _SUBJECT), path=(path, PATH))
    format = format_of(Path(path).name, FORMATS["route"])
    options = Options(
        direction, group, detail, theme, size, critical_path, view, embed, width_mm=width_mm, hide=hide
    )
    write_file(Path(path), export_bytes(subject, format, options, baseline))


def export_bytes(
    subject: RouteGraph | Timeline,
    format: str,
    options: Options,
    baseline: RouteGraph | Timeline | None = None,
) -> bytes:
    """What `export` would write. `format` is one of `FORMATS[options.view]`."""
    expect("export", subject=(subject, _SUBJECT), baseline=(baseline, (*_SUBJECT, type(None))))
    route, options, format = _route_of(subject), options.checked(), choose("format", format, FORMATS["route"])
    view = options.view
    if format not in FORMATS[view]:
        fix = f"Choose from: {', '.join(FORMATS[view])}; or export the route view."
        raise InputError(f"The {view} view cannot be written as {format}.", fix)
    compares = VIEWS[view].source == "comparison"
    if compares and baseline is None:
        raise InputError(
            f"The {view} view needs a baseline.", "Give the plan from before the change as 'baseline'."
        )
    if format in PROGRAM_FORMATS:
        return _program(route, format).encode()
    comparison = compare(_route_of(baseline), route) if compares and baseline else None
    if format not in PICTURE_FORMATS:
        data = _document(subject, format, comparison, options).encode()
        return _with_graph(data, route.graph) if options.embed and format == "html" else data
    draw = pkgutil.resolve_name(f"neatviz.render.{VIEWS[view].drawn_by}")
    source = _timeline_of(subject) if VIEWS[view].source == "timeline" else comparison or route
    drawing = replace(draw(source, options), width_mm=options.printed_mm)
    _warn_of_small_text(drawing, options)
    data = picture_bytes(drawing, format)
    return _with_graph(data, route.graph) if options.embed and format != "pdf" else data


def _with_graph(figure: bytes, graph: Graph) -> bytes:
    figure = embed_text(figure, graph_text(graph))
    try:
        return embed_outlines(figure, carried_outlines(graph))
    except InputError as error:
        warnings.warn(f"{error.problem} The figure reopens only beside its model files.", stacklevel=4)
        return figure


def export_sweep(name: str, swept: str, points: Sequence[SweepPoint], path: Path) -> None:
    format = format_of(path.name, PICTURE_FORMATS)
    write_file(path, picture_bytes(sweep_drawing(name, swept, points, "light"), format))


def export_calibration(calibration: "Calibration", path: Path) -> None:
    write_file(path, picture_bytes(calibration_drawing(calibration), format_of(path.name, PICTURE_FORMATS)))


def _route_of(subject: RouteGraph | Timeline) -> RouteGraph:
    return subject.route if isinstance(subject, Timeline) else subject


def _timeline_of(subject: RouteGraph | Timeline) -> Timeline:
    return subject if isinstance(subject, Timeline) else simulate(subject)


def _document(
    subject: RouteGraph | Timeline,
    format: str,
    comparison: Comparison | None,
    options: Options,
) -> str:
    if format == "html":
        from neatviz.render.documents.report import report_html

        return report_html(_timeline_of(subject), comparison, options)
    if format == "trace.json":
        return trace_text(_timeline_of(subject))
    route = _route_of(subject)
    if format == "csv":
        return layers_csv(route) if options.view == "layers" else steps_csv(route)
    return {"dot": dot_text, "mmd": mermaid_text}[format](route, options)


def _program(route: RouteGraph, format: str) -> str:
    from neatviz.render.programs.launch.line import launch_line
    from neatviz.render.programs.neat.program import pyneat_program

    program = {"py": pyneat_program, "gst": launch_line}[format](route)
    for caveat in program.caveats:
        warnings.warn(caveat, stacklevel=4)
    return program.text


def _warn_of_small_text(drawing: Drawing, options: Options) -> None:
    is_diagram = VIEWS[options.view].has_cards
    remedies = [
        *["the compact detail"]
        * (options.detail not in ("compact", "auto" if drawing.width_mm or options.view == "diff" else "")),
        *["no lanes"] * (options.group != "none"),
        *["the direction right"] * (options.direction == "down" and options.view == "route"),
        "shorter labels",
    ] * is_diagram
    if (mm := drawing.width_mm) and (points := smallest_text_pt(drawing, mm)) < SMALLEST_PT:
        problem = f"At {mm:g} mm wide, the smallest text is {math.floor(points * 10) / 10} pt"
        remedies.insert(0, f"a width of {math.ceil(mm * SMALLEST_PT / points)} mm")
    elif is_diagram and options.size == "slide" and not mm:
        points = 10 / max(drawing.width / SLIDE_PX[0], drawing.height / SLIDE_PX[1])
        problem = f"On a 16:9 slide, the smallest text will be {points:.0f} pt" if points < 6.5 else ""
    else:
        problem = ""
    if problem:
        warnings.warn(f"{problem}. To make it larger, try {', or '.join(remedies)}.", stacklevel=4)


def picture_bytes(drawing: Drawing, format: str) -> bytes:
    texts = [shape.text for shape, _ in leaves(drawing.shapes) if isinstance(shape, Text)]
    unusual = unusual_characters("".join(texts))
    if unusual and (missing := sorted(choose_fonts(unusual).missing)):
        listed = ", ".join(f"U+{ord(character):04X}" for character in missing[:6]) + ", …" * (
            len(missing) > 6
        )
        outcome = "The SVG keeps them as text" if format == "svg" else "They are drawn as placeholders"
        advice = "install a font that has them, such as one of the Noto family"
        warnings.warn(
            f"No font on this machine has the characters {listed}. {outcome}; {advice}.", stacklevel=4
        )
    if format == "svg":
        return svg_text(drawing).encode()
    from neatviz.render.canvas.png_pdf import paint

    return paint(drawing, format)
