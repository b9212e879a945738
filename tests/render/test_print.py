"""Figures for print: their real size, what they hide, and graphs without times."""

import io
import re
import subprocess
import zlib
from itertools import combinations, product
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import neatviz
from neatviz.cli import commands
from neatviz.render.canvas.drawing import Box, Drawing, Paint
from neatviz.render.canvas.palette import series_colour
from neatviz.render.canvas.patterns import patterned
from neatviz.render.diagram.route import route_drawing
from neatviz.render.export import picture_bytes
from neatviz.render.options import FORMATS, HIDEABLE, Options
from tests.render.geometry import faults, groups, wire_points
from tests.render.routes import export_bytes, planned, sample
from tests.render.ten_stages import KINDS, LABELS, tasks
from tests.render.test_exports import tool

A_TIME = re.compile(r"\d ms|fps|untimed|critical")


def figure(route, **options):
    return ElementTree.fromstring(export_bytes(route, "svg", baseline=sample("doorbell"), **options))


def lines(route, **options):
    return [text.text for text in figure(route, **options).iterfind(".//{*}text")]


def measured(svg):
    """Its width and height in mm, and its smallest text in points."""
    width, height = (float(svg.get(side).removesuffix("mm")) for side in ("width", "height"))
    smallest = min(float(text.get("font-size")) for text in svg.iterfind(".//{*}text"))
    return width, height, smallest * width / float(svg.get("viewBox").split()[2]) * 72 / 25.4


@pytest.mark.parametrize(("kind", "direction"), list(product(KINDS, ("right", "down"))))
def test_ten_stages_fit_a_column(kind, direction):
    route = KINDS[kind]()
    for theme in ("light", "greyscale"):
        options = {"size": "column", "direction": direction, "theme": theme}
        width, height, points = measured(figure(route, **options))
        assert width == 86 and height <= 1.1 * width and points >= 7
        drawing = route_drawing(route, Options(**options))
        assert faults(drawing) == []
        for edge in groups(drawing.shapes, "edge"):  # a hairpin would go one way, and then far back
            along = wire_points(edge)[:, int(direction == "down")]
            assert np.abs(np.diff(along)).sum() - abs(along[-1] - along[0]) < 100, edge.id


def test_labels_stay_whole_in_a_column():
    words = " ".join(lines(tasks(), size="column")).split()
    assert set(" ".join(LABELS).split()) <= set(words)


def test_cards_are_compact_only_where_full_ones_do_not_fit_and_no_detail_is_asked_for():
    assert "3.11 MB" in lines(sample("doorbell"), size="column", hide="subtitle,footer")
    assert "300 kB" not in lines(tasks(), size="column")
    assert "300 kB" in lines(tasks(), size="column", detail="types")
    assert "300 kB" in lines(tasks(), width_mm=250)


@pytest.mark.parametrize("view", FORMATS)
def test_every_view_keeps_its_width_and_can_lose_its_caption_and_times(view):
    route = sample("classify_photo")
    for width_mm in (86, 130.5, 300):
        width, _, points = measured(figure(route, view=view, width_mm=width_mm))
        assert width == width_mm and points >= 7
    whole = lines(route, view=view)
    for part in ("title", "subtitle", "footer", "legend"):
        left = lines(route, view=view, hide=[part])
        assert len(left) < len(whole), part
        assert (whole[0] in left) == (part != "title")
    assert not A_TIME.search(" ".join(lines(route, view=view, hide="times")))


def test_the_pdf_and_the_png_have_the_width_too():
    pdf, png = (export_bytes(tasks(), format, width_mm=86) for format in ("pdf", "png"))
    page = subprocess.check_output([tool("pdftotext"), "-bbox", "-", "-"], input=pdf).decode()
    assert float(re.search(r'<page width="([\d.]+)', page)[1]) == pytest.approx(86 / 25.4 * 72, abs=0.01)
    assert min(map(float, re.findall(rb"([\d.]+) Tf", page_contents(pdf)))) >= 7
    picture = Image.open(io.BytesIO(png))
    assert picture.info["dpi"][0] == pytest.approx(600, abs=0.1)
    assert picture.width / 600 * 25.4 == pytest.approx(86, abs=0.05)


def page_contents(pdf):
    streams = re.findall(rb"/FlateDecode[^>]*>>\s*stream\n(.*?)\nendstream", pdf, re.DOTALL)
    return b"".join(text for stream in streams if b" Tf" in (text := zlib.decompress(stream)))


def test_text_that_is_too_small_warns_and_names_a_width_that_is_enough():
    route = planned({"stages": {f"source{n}": {"op": "task", "time_ms": 1} for n in range(12)}})
    with pytest.warns(UserWarning, match="At 86 mm wide, the smallest text is.*direction right") as caught:
        figure(route, size="column", direction="down")
    enough = int(re.search(r"a width of (\d+) mm", str(caught[0].message))[1])
    assert measured(figure(route, width_mm=enough, direction="down"))[2] >= 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"width_mm": bad}, "millimetres from 20") for bad in (0, -86, 1e9, "86mm", True, float("nan"))),
        ({"hide": "title,legnd"}, "Did you mean 'legend'"),
        ({"hide": 3}, "Name any of: title"),
        ({"view": "diff"}, "needs a baseline"),
    ],
)
def test_a_bad_option_says_how_to_mend_it(tmp_path, options, message):
    with pytest.raises(neatviz.InputError, match=message):
        neatviz.export(sample("doorbell"), tmp_path / "out.svg", **options)


def test_the_command_and_the_function_write_the_same(tmp_path):
    own, given = tmp_path / "function.svg", tmp_path / "command.svg"
    neatviz.export(sample("doorbell"), own, width_mm=86, hide=("title", "TIMES", "legend"))
    flags = ["--width-mm", "86", "--hide", "title, times", "--hide", "legend"]
    assert CliRunner().invoke(commands, ["export", "doorbell", "-o", str(given), *flags]).exit_code == 0
    assert given.read_bytes() == own.read_bytes()
    assert neatviz.load(given).name == "Doorbell"


def test_with_everything_hidden_only_the_cards_are_left():
    svg = figure(tasks(), hide=HIDEABLE)
    assert len(svg.findall(".//{*}text")) == len(svg.findall(".//{*}g[@class='node']/{*}text"))


@pytest.mark.parametrize("format", ["svg", "dot", "mmd"])
def test_without_times_nothing_speaks_of_them(format):
    for route, hide in ((tasks(timed=False), ()), (tasks(), "times")):
        text = export_bytes(route, format, hide=hide, embed=False).decode()
        assert LABELS[0] in text
        assert not A_TIME.search(re.sub("<title>.*?</title>", "", text, flags=re.DOTALL))
        assert not re.search(r'stroke-width="2.2"|penwidth=2.2|==>', text)


@pytest.mark.parametrize("view", ["route", "waterfall", "pipeline", "compare", "diff"])
def test_one_untimed_step_leaves_no_latency_rate_or_critical_path(view):
    stages = {"a": {"op": "task", "time_ms": 2, "outputs": {"out": 8}}, "b": {"op": "task", "inputs": "a"}}
    route = planned({"stages": stages})
    svg = ElementTree.fromstring(export_bytes(route, "svg", baseline=route, view=view))
    text = " ".join(each.text for each in svg.iterfind(".//{*}text"))
    assert "untimed" in text and not re.search("frame alone|fps|p50|critical", text)


def test_notes_can_be_hidden_and_an_importers_are_not_drawn():
    stages = {"a": {"op": "task", "note": "Mine"}, "b": {"op": "task", "note": "Warning: a guess"}}
    route = planned({"stages": stages})
    assert "Mine" in lines(route) and "guess" not in " ".join(lines(route))
    assert "Mine" not in lines(route, hide="notes")


def test_greyscale_fills_differ_even_in_black_and_white():
    def inked(colour):
        shapes = patterned(Box(0, 0, 30, 11, Paint("#ffffff")), colour.pattern)
        png = picture_bytes(Drawing(30, 11, shapes, "#ffffff"), "png")
        return np.asarray(Image.open(io.BytesIO(png)).convert("L")) < 128

    for a, b in combinations([inked(series_colour(n, "greyscale")) for n in range(8)], 2):
        assert (a != b).mean() > 0.05
