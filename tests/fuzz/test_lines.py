"""Launch lines and sketches: damaged, and with their elements and steps in any order."""

import contextlib
from pathlib import Path

import pytest

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.graph.text import graph_text
from neatviz.importers.gstreamer.elements import TABLE
from neatviz.ops.catalogue import CATALOGUE
from tests.fuzz.damage import ODD_VALUES, fuzz, one_json, with_odd_text

LINES = [path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].glob("importers/lines/*.gst"))]
SKETCH = "rtsp 640x480 fps=5 -> resize(mode=crop) -> yolov8n -> track -> overlay\nrtsp -> send"
SCRAPS = [*"!\"'\\()=,;.:$#^{[\n\0\u2028é😀", " ! ", "name=t", " t. ", "=0", "=-1", "9" * 30, "->", "a/b"]
FACTORIES = [name.replace("*", "") for row in TABLE for name in row.patterns.split()[:2]]


def planned(text):
    """Whatever imports passes its checks, reads back from its own text, and plans."""
    try:
        graph = neatviz.loads(text, NamedFiles())
    except neatviz.InputError as error:
        assert error.stage is None and (error.line or 1) <= text.count("\n") + text.count("\u2028") + 2, text
        raise
    try:
        assert neatviz.loads(graph_text(graph), NamedFiles()) == graph, text
        with contextlib.suppress(neatviz.NoRouteError):  # such as for a codec that the chip lacks
            neatviz.plan(graph)
    except neatviz.InputError as error:
        raise AssertionError(text) from error


def damaged_line(rng):
    planned(with_odd_text(rng, rng.choice(LINES), SCRAPS))


def damaged_sketch(rng):
    planned(with_odd_text(rng, SKETCH, SCRAPS))


def elements_in_any_order(rng):
    sources = [name for row in TABLE if row.starts for name in row.patterns.split()] + ["oddsrc"]
    middles = [name for name in FACTORIES if name not in sources and "sink" not in name] + ["odd"] * 3
    middles += [
        "video/x-raw,width=33,format=I420",
        "video/x-raw,height=90,framerate=7/1",
        "audio/x-raw,rate=8000",
    ]
    middles += ["queue leaky=1", "nvinfer interval=2", "nvstreammux width=99 height=64", "videocrop top=9999"]

    def chain():
        return " ! ".join(rng.choices(middles, k=rng.randint(1, 4)))

    join, sink = rng.choice(middles[:-7]), rng.choice(("fakesink", "udpsink", "rtspclientsink", "odd"))
    heads = [f"{rng.choice(sources)} ! {chain()} ! j." for _ in range(rng.randint(1, 2))]
    line = f"{' '.join(heads * rng.randint(1, 2))} {join} name=j ! {chain()} ! {sink}"
    try:
        planned(line)
    except neatviz.InputError as error:  # a line that can be parsed always gives a graph
        raise AssertionError(line) from error


def steps_in_any_order(rng):
    def step():
        word = rng.choice([*CATALOGUE, "yolov8n", "resnet50", "tiny_detector.onnx", "detect", "lens fix"])
        keys = (
            [*CATALOGUE[word].model_fields] if word in CATALOGUE else ["width", "dims", "preset", "outputs"]
        )
        setting = f"{rng.choice([*keys, 'every', 'label', 'self'])}={one_json(rng.choice(ODD_VALUES))}"
        return f"{word} {rng.choice(['', '', '', '64x48', setting])}"

    text = f"{rng.choice(['camera 64x48', 'rtsp', 'wav', 'image'])} -> {rng.choice(['queue', 'tap'])}"
    for _ in range(4):  # steps that are refused are left out
        with contextlib.suppress(neatviz.InputError):
            neatviz.loads(longer := f"{text} -> {step()}", NamedFiles())
            text = longer
    neatviz.plan(graph := neatviz.loads(text, NamedFiles()))  # a pin is checked only here
    assert neatviz.loads(graph_text(graph), NamedFiles()) == graph


@pytest.mark.parametrize(
    ("attempt", "usual"),
    [(damaged_line, 120), (damaged_sketch, 30), (elements_in_any_order, 75), (steps_in_any_order, 15)],
)
def test_each_ends_in_a_plan_or_a_message(attempt, usual):
    fuzz(attempt, usual)
