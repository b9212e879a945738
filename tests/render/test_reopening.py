"""A graph comes back from its figure, and a figure without a sound one says so."""

import io
import random
from xml.dom import minidom
from xml.etree import ElementTree

import pytest
from PIL import Image, PngImagePlugin

import neatviz
from neatviz.graph.edits import set_value
from neatviz.graph.text import graph_text
from neatviz.importers.embedded import embedded_text
from tests.render.routes import SAMPLES, awkward, export_bytes, sample

pytestmark = pytest.mark.filterwarnings("ignore:No font on this machine")


def png_with(text):
    chunks, output = PngImagePlugin.PngInfo(), io.BytesIO()
    chunks.add_text("neatviz-graph", text, zip=True)
    Image.new("L", (1, 1)).save(output, "png", pnginfo=chunks)
    return output.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_comes_back_with_its_comments(name):
    assert embedded_text(export_bytes(sample(name), "svg")) == sample(name).graph.origin.text


@pytest.mark.parametrize("suffix", ["svg", "png"])
def test_an_edited_graph_with_awkward_text_loads_equal(tmp_path, suffix):
    graph = set_value(awkward().graph, "run.streams", 3)
    neatviz.export(neatviz.plan(graph), tmp_path / f"figure.{suffix}", view="waterfall")
    assert neatviz.load(tmp_path / f"figure.{suffix}") == graph


def test_it_survives_editors_that_rename_prefixes_indent_and_compress():
    route = sample("doorbell")
    renamed = ElementTree.tostring(ElementTree.fromstring(export_bytes(route, "svg")))
    indented = minidom.parseString(renamed).toprettyxml(newl="\r\n", encoding="utf-16")
    compressed = png_with(Image.open(io.BytesIO(export_bytes(route, "png"))).text["neatviz-graph"])
    for figure in (renamed, indented, compressed):
        assert embedded_text(figure) == graph_text(route.graph)


@pytest.mark.parametrize("format", ["svg", "png"])
def test_a_figure_without_its_graph_says_so(format):
    with pytest.raises(neatviz.InputError, match="holds no graph"):
        embedded_text(export_bytes(sample("doorbell"), format, embed=False))


@pytest.mark.parametrize("format", ["svg", "png"])
def test_damage_gives_an_error_and_never_another_graph(format):
    figure, generator, refused = export_bytes(sample("doorbell"), format), random.Random(1), 0
    start = figure.index(b"neatviz")
    for _ in range(100):
        at = min(start + generator.randrange(1000), len(figure) - 1)
        for damaged in (figure[:at], figure[:at] + generator.randbytes(1) + figure[at + 1 :]):
            try:
                assert embedded_text(damaged) == sample("doorbell").graph.origin.text
            except neatviz.InputError:
                refused += 1
    assert refused > 150


def test_a_figure_that_expands_is_refused():
    with pytest.raises(neatviz.InputError, match="the limit is"):
        embedded_text(png_with("A" * 10_000_000))
    with pytest.raises(neatviz.InputError, match="entities"):
        embedded_text(b'<!DOCTYPE svg [<!ENTITY a "aa">]><svg>&a;</svg>')
