"""Damaged figures, links and autosaves, of a graph with a model of its own."""

import json
import lzma
from functools import cache

import pytest

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.importers.outlines import WithOutlines, pack_outlines, unpack_outlines
from neatviz.loading import carried_outlines, read_bytes, samples
from neatviz.ui.state.autosave import Autosave, read_autosave, write_autosave
from neatviz.ui.state.links import share_link, unpack_link, unpack_models
from neatviz.ui.state.uploads import receive
from neatviz.ui.state.workspace import Workspace, blank_graph
from tests.fuzz.damage import fuzz, with_odd_bytes, with_odd_text, with_odd_values
from tests.render.routes import export_bytes

SCRAPS = [*"AZaz09-_=.%+ é"]


@cache
def work():
    model = samples()["doorbell"].with_name("tiny_classifier.onnx").read_bytes()
    return receive(Workspace(blank_graph()), {"mine.onnx": model})


@cache
def figure(format):
    return export_bytes(neatviz.plan(work().graph), format)


def reopened(rng, format):
    """The damage is near what it carries, or else anywhere."""
    data = figure(format)
    start = max(0, data.rindex(b"neatviz:models xmlns" if format == "svg" else b"neatviz-models") - 500)
    start, end = (start, start + 2000) if rng.random() < 0.7 else (0, len(data))
    damaged = data[:start] + with_odd_bytes(rng, data[start:end]) + data[end:]
    graph = read_bytes(f"figure.{format}", damaged, NamedFiles())
    assert graph == work().graph
    neatviz.plan(graph)


def svg(rng):
    reopened(rng, "svg")


def png(rng):
    reopened(rng, "png")


def report(rng):
    reopened(rng, "html")


def link(rng):
    outlines = carried_outlines(work().graph)
    text, models = share_link("", work().text, outlines).removeprefix("?graph=").split("&models=")
    if rng.random() < 0.2:  # as it is copied from a message
        assert (unpack_link(f" {text}\n"), unpack_models(f"{models}\n")) == (work().text, outlines)
    elif rng.random() < 0.5:
        assert unpack_link(with_odd_text(rng, text, SCRAPS)) == work().text
    else:
        assert unpack_models(with_odd_text(rng, models, SCRAPS)) == outlines


def outline(rng):
    """Damage from before it was packed, which no checksum shows."""
    data = with_odd_bytes(rng, lzma.decompress(pack_outlines(carried_outlines(work().graph))))
    outlines = unpack_outlines(lzma.compress(data, preset=0), neatviz.InputError("It is damaged."))
    neatviz.plan(neatviz.loads(work().text, WithOutlines(outlines, NamedFiles())))


def autosave(rng):
    text = write_autosave(Autosave(work(), [work()]))
    if rng.random() < 0.3:
        text = with_odd_text(rng, text)
    else:
        text = json.dumps(with_odd_values(rng, json.loads(text), mostly_in=rng.choice(["work", "document"])))
    saved = read_autosave(text)
    assert saved.work.file_text and write_autosave(saved)
    neatviz.plan(saved.work.graph)


@pytest.mark.parametrize("attempt", [svg, png, report, link, outline, autosave])
def test_each_opens_whole_or_gives_a_message(attempt):
    fuzz(attempt, 40)
