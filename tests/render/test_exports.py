"""Every format, read back by something other than its writer."""

import csv
import io
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pygraphviz
import pytest
from PIL import Image

import neatviz
from neatviz.render.diagram.route import node_ids
from neatviz.render.options import FORMATS
from tests.render.routes import LABELS, SAMPLES, awkward, chain, export_bytes, planned, sample

pytestmark = pytest.mark.filterwarnings("ignore:No font on this machine")
OPENINGS = {"svg": b"<svg", "png": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph", "mmd": b"flowchart LR"}
OPENINGS |= {
    "csv": b"id,",
    "html": b"<!doctype",
    "trace.json": b"{",
    "py": b'"""A pyneat',
    "gst": b"#!/bin/sh",
}


def tool(name):
    return shutil.which(name) or pytest.skip(f"needs {name} on PATH")


def labelled(label):
    return planned({"stages": {"a": {"op": "task", "time_ms": 1, "label": label}}})


@pytest.mark.filterwarnings("ignore::UserWarning")  # what a program cannot express
@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_exports_in_every_format_with_nothing_on_path(name, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PATH", "")
    timeline = neatviz.simulate(sample(name), frames=8)
    for format in FORMATS["route"]:
        neatviz.export(timeline, tmp_path / f"out.{format.upper()}")
        assert (tmp_path / f"out.{format.upper()}").read_bytes().startswith(OPENINGS[format])
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("view", FORMATS)
def test_png_and_pdf_match_the_svg_as_other_renderers_draw_them(view):
    def blurred(data):
        return np.asarray(
            Image.open(io.BytesIO(data)).convert("RGB").resize((96, 54), Image.Resampling.BOX), float
        )

    options = {"view": view, "baseline": sample("doorbell"), "theme": "dark"}
    svg, png, pdf = (
        export_bytes(sample("classify_photo"), format, **options) for format in ("svg", "png", "pdf")
    )
    reference = blurred(subprocess.check_output([tool("rsvg-convert")], input=svg))
    assert reference.std() > 10
    for picture in (png, subprocess.check_output([tool("pdftoppm"), "-png", "-r", "96"], input=pdf)):
        assert np.abs(blurred(picture) - reference).mean() < 2.5


def test_a_pdfs_text_is_text():
    pdf = export_bytes(awkward(), "pdf")
    text = subprocess.check_output([tool("pdftotext"), "-raw", "-", "-"], input=pdf).decode()
    for label in LABELS[:4]:
        assert "".join(label.split()) in "".join(text.split())


def test_bytes_repeat_across_processes_and_hash_seeds():
    script = (
        "import sys; from tests.render.routes import sample; from tests.render.routes import export_bytes\n"
        "for format in ('svg', 'dot', 'mmd'):\n"
        "    sys.stdout.buffer.write(export_bytes(sample('heft_paper'), format, group='memory'))"
    )
    own = b"".join(
        export_bytes(sample("heft_paper"), format, group="memory") for format in ("svg", "dot", "mmd")
    )
    for seed in "12":
        environment = os.environ | {"PYTHONHASHSEED": seed}
        root = Path(__file__).parents[2]
        assert subprocess.check_output([sys.executable, "-c", script], env=environment, cwd=root) == own


def test_many_threads_get_the_same_bytes():
    jobs = [(name, "svg") for name in SAMPLES] * 3 + [("doorbell", "png"), ("doorbell", "pdf")] * 2

    def exported(job):
        return export_bytes(sample(job[0]), job[1], detail="buffers", direction="down")

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(exported, jobs))
    alone = {job: exported(job) for job in set(jobs)}
    assert results == [alone[job] for job in jobs]


@pytest.mark.parametrize("group", ["none", "memory"])
def test_graphviz_draws_the_dot_with_labels_as_typed(group):
    graph = pygraphviz.AGraph(string=export_bytes(awkward(), "dot", group=group).decode())
    assert set(graph.nodes()) == set(node_ids(awkward()).values())
    assert len(graph.edges()) == len(awkward().steps) - 1
    texts = {
        text.text
        for text in ElementTree.fromstring(graph.draw(format="svg", prog="dot")).iterfind(".//{*}text")
    }
    assert set(LABELS) <= texts


@pytest.mark.parametrize("label", ["<input>", "layer " * 3000 + "end", "W" * 20000, '玄\\"&' * 5000], ids=len)
def test_graphviz_draws_any_label_whole(label):
    route = planned(
        {"name": "<a>", "stages": {"a": {"op": "task", "time_ms": 1, "label": label, "note": "<b>"}}}
    )
    drawn = pygraphviz.AGraph(string=export_bytes(route, "dot").decode()).draw(format="svg", prog="dot")
    texts = ElementTree.fromstring(drawn).iterfind(".//{*}text")
    assert label.replace(" ", "") in "".join(text.text for text in texts).replace(" ", "")


def test_mermaid_past_its_limits_gets_a_warning():
    sources = {f"s{index}": {"op": "task", "time_ms": 1, "outputs": {"out": 1}} for index in range(23)}
    readers = {f"r{index}": {"op": "task", "time_ms": 1, "inputs": list(sources)} for index in range(22)}
    long = {"a": {"op": "task", "time_ms": 1, "label": "x" * 50_000}}
    for stages, words in ((sources | readers, "506 arrows.*maxEdges"), (long, "50,000 at most.*maxTextSize")):
        with pytest.warns(UserWarning, match=words):
            export_bytes(planned({"platform": "cpu", "stages": stages}), "mmd")


def test_mermaid_parses_and_draws_labels_as_typed(browser):
    script = Path(os.environ.get("NEATVIZ_MERMAID", ""), "node_modules/mermaid/dist/mermaid.min.js")
    if not script.is_file():
        pytest.skip("needs NEATVIZ_MERMAID to name a folder in which `npm install mermaid` was run")
    page = browser.new_page()
    page.add_script_tag(path=script)
    for route, group in [(route, group) for route in map(sample, SAMPLES) for group in ("none", "processor")]:
        source = export_bytes(route, "mmd", group=group).decode()
        assert page.evaluate("text => mermaid.parse(text)", source)["diagramType"].startswith("flowchart")
    draw = "async text => { document.body.innerHTML = (await mermaid.render('figure', text)).svg }"
    page.evaluate(draw, export_bytes(awkward(), "mmd", group="memory", direction="down").decode())
    nodes = page.locator("g.node").all_text_contents()
    page.close()
    assert len(nodes) == len(awkward().steps)
    for label in LABELS:
        assert any(label in node for node in nodes), label


def test_the_csv_has_each_step_and_no_formula():
    route = awkward()
    rows = list(csv.DictReader(io.StringIO(export_bytes(route, "csv").decode())))
    assert [float(row["end_ms"]) for row in rows] == [step.end_ms for step in route.steps]
    assert [row["label"].removeprefix("'") for row in rows if row["label"]] == LABELS
    assert not any(cell.startswith(("=", "+", "-", "@")) for row in rows for cell in row.values())


def test_the_report_opens_offline_with_text_as_text(browser, tmp_path):
    neatviz.export(awkward(), tmp_path / "report.html", view="compare", baseline=sample("doorbell"))
    page, requests, errors = browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: errors.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())
    page.wait_for_function("() => document.querySelectorAll('.js-plotly-plot .cartesianlayer').length === 8")
    cells, ticks = (page.locator(selector).all_text_contents() for selector in ("td", "#waterfall .ytick"))
    assert page.title() == "</title>%%{init on <chip>"
    page.close()
    assert (requests, errors) == ([(tmp_path / "report.html").as_uri()], [])
    assert set(LABELS) <= set(cells)
    assert set(LABELS[:5]) <= set(ticks)


def test_a_character_in_no_font_warns_once():
    for format in ("svg", "png", "pdf"):
        with pytest.warns(UserWarning, match="U\\+10FFFD") as caught:
            export_bytes(labelled("private \U0010fffd"), format)
        assert len(caught) == 1


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("old.svg", {"theme": "drak"}, "Did you mean 'dark'"),
        ("old.svg", {"view": "compare"}, "needs a baseline"),
        ("old.dot", {"view": "memory"}, "cannot be written as dot"),
        ("old.json", {}, ".trace.json"),
    ],
)
def test_a_failed_export_says_why_and_leaves_the_file(tmp_path, name, options, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(neatviz.InputError, match=message):
        neatviz.export(sample("doorbell"), tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_graph_must_be_planned_first():
    with pytest.raises(neatviz.InputError, match="Plan the graph first"):
        export_bytes(neatviz.load("doorbell"), "svg")


def test_options_ignore_case_and_greyscale_has_no_colour():
    png = export_bytes(sample("gpu_offload"), "PNG", theme="GrayScale", view="Waterfall")
    assert np.ptp(np.asarray(Image.open(io.BytesIO(png)).convert("RGB")), axis=2).max() == 0


def test_routes_and_timelines_display_themselves():
    route = sample("doorbell")
    for subject, words in ((route, "Detector"), (neatviz.simulate(route), "frames in flight")):
        assert words in "".join(ElementTree.fromstring(subject._repr_svg_()).itertext())


def test_a_route_too_large_for_a_slide_warns():
    with pytest.warns(UserWarning, match="smallest text"):
        export_bytes(chain(120), "svg")
