"""The manual's examples run, its links lead somewhere, and its generated pages are current."""

import re
import shlex
import tarfile

import jsonschema
import numpy as np
import pytest

import neatviz
from neatviz.base.yaml_document import read_yaml
from neatviz.cli import commands
from neatviz.loading import samples
from neatviz.networks.building import ModelBuilder
from neatviz.platforms.load import BUILT_IN, platform_document
from scripts.make_reference import generated_files
from scripts.schemas import graph_schema, platform_schema
from tests.conftest import ROOT
from tests.test_public import VERSION_1

PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
# These serve for ever, use the network, or name a model of the reader's own.
CANNOT_RUN = re.compile(r"neatviz app|--download|detector\.onnx|_mpk\.")


def examples(name):
    """Commands, Python, and YAML whose first line names a file to save it as."""
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGES[name].read_text("utf-8"), re.M | re.S):
        if language == "sh":
            lines = (line for line in code.splitlines() if line.startswith("neatviz "))
            yield from (("sh", line) for line in lines if not CANNOT_RUN.search(line))
        elif language == "python" or re.match(r"# \S+\.yaml\n", code):
            yield language, code


def run_examples(name, tmp_path):
    names = {"neatviz": neatviz}
    for language, code in examples(name):
        if language == "yaml":
            (tmp_path / code.split()[1]).write_text(code, encoding="utf-8")
        elif language == "python":
            exec(code, names)
        else:
            assert not commands(shlex.split(code, comments=True)[1:], standalone_mode=False), code


@pytest.mark.parametrize("name", [name for name in PAGES if any(examples(name)) and name != "tutorial.md"])
def test_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(name, tmp_path)


def own_detector():
    """A small YOLO-like network with raw heads, as a reader might bring."""
    builder, rng, heads = ModelBuilder(), np.random.default_rng(0), {}
    for kind, channels in (("box", 64), ("class", 3)):
        for stride in (8, 16, 32):
            pooled = builder.add("MaxPool", "images", kernel_shape=[stride] * 2, strides=[stride] * 2)
            builder.add("Conv", pooled, rng.normal(0, 0.1, (channels, 3, 1, 1)), output=f"{kind}{stride}")
            heads[f"{kind}{stride}"] = (1, channels, 640 // stride, 640 // stride)
    return builder.finish("own", {"images": (1, 3, 640, 640)}, heads)


@pytest.mark.parametrize("model", ["own", "yolov8n.onnx"])
def test_the_tutorial_leads_to_a_verdict_a_figure_and_a_program(
    model, request, tmp_path, monkeypatch, capsys
):
    if model == "own":
        (tmp_path / "model.onnx").write_bytes(own_detector())
    else:
        with tarfile.open(request.getfixturevalue("shared_data") / "exports.tar.xz") as archive:
            (tmp_path / "model.onnx").write_bytes(archive.extractfile(model).read())
    monkeypatch.chdir(tmp_path)
    run_examples("tutorial.md", tmp_path)
    quoted = re.search(r"^    Fits.*?\n\n", PAGES["tutorial.md"].read_text("utf-8"), re.M | re.S)[0]
    assert " ".join(quoted.split()) in " ".join(capsys.readouterr().out.split())
    assert neatviz.load("chip.svg").stages == neatviz.load("shop.yaml").stages
    assert (tmp_path / "route.pdf").read_bytes().startswith(b"%PDF")
    assert "pyneat" in compile((tmp_path / "shop.py").read_text("utf-8"), "shop.py", "exec").co_names


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", PAGES[name].read_text("utf-8")):
        path = PAGES[name].parent / target
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


def test_generated_pages_are_current():
    for name, text in generated_files().items():
        assert (ROOT / "docs" / name).read_text("utf-8") == text, "Run python -m scripts.make_reference"


def test_the_schemas_accept_our_own_files():
    graphs, platforms = (jsonschema.Draft202012Validator(make()) for make in (graph_schema, platform_schema))
    graphs.check_schema(graphs.schema)
    for text in [VERSION_1, *(path.read_text("utf-8") for path in samples().values())]:
        graphs.validate(read_yaml(text)[0])
    for name in BUILT_IN:
        platforms.validate(platform_document(name))


@pytest.mark.parametrize(
    "stage", [{"op": "lens"}, {"op": "camera", "width": 0}, {"op": "camera", "k": 1}, {"op": "reshape"}]
)
def test_the_schema_refuses_a_bad_stage(stage):
    assert not jsonschema.Draft202012Validator(graph_schema()).is_valid({"stages": {"s": stage}})
