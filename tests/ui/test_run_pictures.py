"""A run's pictures on the page: the tile viewer in Chromium, and which thumbnails the route is given."""

import re

import numpy as np
from playwright.sync_api import expect
from streamlit.testing.v1 import AppTest

import neatviz
from neatviz.graph.edits import set_value
from neatviz.kernels.tessellation import tessellate
from neatviz.ui.state.links import pack_link
from neatviz.ui.tabs.run_inputs import SourceFile
from tests.ui.test_tabs import png, rerun

TILED = """
platform: cpu
stages:
  x: {op: input, shape: [10, 11, 20], dtype: int8}
  cut: {op: tessellate, inputs: x, tile: [4, 8, 16], cblock: true}
"""


def page():
    import streamlit as st

    import neatviz
    from neatviz.ui.jobs import waiting
    from neatviz.ui.state.planning import plan_key
    from neatviz.ui.state.workspace import Workspace
    from neatviz.ui.tabs.run import run_tab
    from neatviz.ui.tabs.run_thumbnails import finished_run, follow_run, thumbnails
    from neatviz.ui.view import View

    state = st.session_state
    graph = state["graph"]
    view = View(
        Workspace(graph), neatviz.plan(graph), plan_key(graph), "light", None, id, id, state["is_stale"]
    )
    with waiting.together():
        pictured, state["thumbnails"] = finished_run(view), thumbnails(view)
        if state["opens_run"]:
            state["opens_run"] = False  # the user turns to another tab at once
            run_tab(view)
        follow_run(view, pictured)


def interrupted_page():
    import streamlit as st
    from streamlit.proto.Common_pb2 import FileURLs
    from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

    import neatviz
    from neatviz.ui.state.workspace import Workspace
    from neatviz.ui.tabs.run_inputs import given_files, source_files
    from neatviz.ui.view import View
    from neatviz.ui.widgets import deliver_edits

    graph, state = neatviz.load("doorbell"), st.session_state
    view = View(Workspace(graph), neatviz.plan(graph), "plan", "light", None, id, id, False)
    source_files(view)
    file = UploadedFile(UploadedFileRec("1", "mine.png", "image/png", b"pixels"), FileURLs())
    state[f"run_upload:{view.stage_id('cam')}"] = file  # as it stands when its callback was cut short
    deliver_edits()
    state["given"] = given_files(view)


def test_an_upload_whose_callback_was_cut_short_is_still_taken(monkeypatch):
    monkeypatch.setattr("streamlit.file_uploader", lambda *_, **__: None)
    app = AppTest.from_function(interrupted_page, default_timeout=120).run()
    assert app.session_state["given"] == {"cam": SourceFile("1", "mine.png", b"pixels")}


def test_thumbnails_follow_a_run_and_never_outlast_its_plan_or_its_files():
    app, graph = AppTest.from_function(page, default_timeout=120), neatviz.load("doorbell")

    def shown(**state):
        return rerun(app, **state).session_state["thumbnails"]

    assert not shown(graph=graph, is_stale=False, opens_run=False)
    first = shown(opens_run=True)
    assert "boxes" in first and shown() == first
    assert not shown(is_stale=True)
    assert not shown(is_stale=False, graph=set_value(graph, "stages.fit.mode", "stretch"))
    assert not shown(graph=graph, run_uploads={"cam": SourceFile("1", "grey.png", png(114))})
    assert shown(opens_run=True)["cam"] != first["cam"]


def first_byte(row, column, channel):
    values = np.zeros((10, 11, 20), np.int8)
    values[row, column, channel] = 1
    return int(tessellate(values, (4, 8, 16), False, True).argmax())


def test_a_tile_lights_its_bytes_and_a_byte_its_tile(open_page):
    page = open_page("?graph=" + pack_link(TILED))
    page.get_by_role("tab", name="Run").click()
    picture, strip, words = (page.locator(f".tiles .{part}") for part in ("picture", "buffer", "words"))
    route = neatviz.plan(neatviz.loads(TILED))
    offset, size = route.buffer["cut.out"].offset_bytes, route.buffer["cut.out"].size_bytes

    def point(element, across, down):
        box = element.bounding_box()
        element.hover(position={"x": box["width"] * across, "y": box["height"] * down})

    def expect_ranges(heading, *ranges):
        expect(words.locator("b")).to_contain_text(heading)
        said = re.findall(r"bytes (\d+) to (\d+)", words.inner_text().replace(",", ""))
        assert [(int(start) - offset, int(last) + 1 - offset) for start, last in said] == list(ranges)
        lit = re.findall(r"h([\d.]+)v", strip.locator(".lit").get_attribute("d"))
        assert round(sum(map(float, lit)) / 8 * size) == sum(end - start for start, end in ranges)

    last = first_byte(8, 8, 16), size
    point(picture, 0.9, 0.9)
    expect_ranges("Rows 8 to 9, columns 8 to 10", (first_byte(8, 8, 0), first_byte(0, 0, 16)), last)
    picture.press("ArrowUp")
    picture.press("ArrowLeft")
    expect_ranges(
        "Rows 4 to 7, columns 0 to 7", *((first_byte(4, 0, c), first_byte(4, 8, c)) for c in (0, 16))
    )
    point(strip, 0.98, 0.98)
    expect_ranges("Rows 8 to 9, columns 8 to 10", last)
    expect(words).to_contain_text("96 bytes, of which 72 padding")
    lit, whole = picture.locator(".lit").bounding_box(), picture.bounding_box()
    assert abs(lit["x"] - whole["x"] - whole["width"] * 8 / 11) < 8
