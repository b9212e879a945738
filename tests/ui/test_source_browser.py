"""Source in Chromium: pasted into, typed in, and beside the route."""

import re

from playwright.sync_api import expect

import neatviz
from neatviz.analysis.verdict import judge
from tests.components.driving import (
    ROUTE,
    button,
    expect_text,
    paste_over,
    settle,
    source,
    stage,
    switch_to,
    text_of,
)
from tests.ui.test_page_browser import DETECTOR, choose_from_gallery
from tests.ui.test_typing_browser import graph_file, type_at_the_end


def test_pasted_text_is_planned_beside_it_and_a_fault_is_marked_on_its_line(open_page):
    page, fetched = open_page("?sample=doorbell", size=(1280, 720)), []
    assert not page.evaluate("performance.getEntriesByType('resource').some(e => /codemirror/.test(e.name))")
    page.on("request", lambda request: fetched.append(request.url))
    editor = source(page)
    paste_over(editor, DETECTOR)
    expect(page.locator(".nv-verdict")).to_have_text(judge(neatviz.plan(neatviz.loads(DETECTOR))).answer)
    settle(page)
    left, right = page.locator(".source").bounding_box(), page.locator(ROUTE).bounding_box()
    assert left["x"] + left["width"] <= right["x"] and left["y"] == right["y"]
    assert all(box["y"] + box["height"] <= 720 and box["height"] >= 300 for box in (left, right))
    expect(page.locator(".tok-propertyName").first).to_have_text("stages")

    page.locator(f"{ROUTE} g.node", has_text="box_decode").click()
    expect(page.locator(".selected-line")).to_contain_text("box_decode: {")

    for right_text, wrong_text, line, underlined, said in (
        ("width: 640", "widht: 640", "5", "widht: 640", "Did you mean 'width'?"),
        ("inputs: model}", "inputs: model}}", "8", "box_decode: {op: box_decode, inputs: model}}", "YAML"),
    ):
        paste_over(editor, DETECTOR.replace(right_text, wrong_text))
        expect(page.locator(".fault-line + .fault-message")).to_contain_text(said)
        expect(page.locator(".fault-number")).to_have_text(line)
        assert "".join(page.locator(".fault-text").all_text_contents()) == underlined
        expect(page.locator(".nv-stale")).to_be_visible()
        expect(page.locator(ROUTE)).to_contain_text("box_decode")
    editor.press("Control+z")
    editor.press("Control+z")
    expect(page.locator(".fault-message, .nv-stale")).to_have_count(0)
    expect_text(editor, DETECTOR)
    assert sum("codemirror" in url for url in fetched) == 1
    assert all(url.removeprefix("blob:").startswith(page.url.partition("?")[0]) for url in fetched)


def test_a_pasted_line_becomes_the_graph_and_a_typed_one_stays_until_it_is_left(open_page):
    page, line = open_page("?sample=home_cameras"), "gst-launch-1.0 v4l2src ! dewarp ! fakesink"
    editor = source(page)
    before = text_of(editor)
    paste_over(editor, line)
    expect_text(editor, re.compile(f"{line}.*Guessed:.*platform: modalix-devkit", re.DOTALL))
    expect(page.locator(ROUTE)).to_contain_text("dewarp")
    expect(page.locator(".nv-verdict")).to_contain_text("Cannot tell")
    settle(page)
    button(page, "undo").click()
    expect_text(editor, before)

    paste_over(editor, "v4l2src ! <b>bold</b>")
    expect(page.locator(".fault-text").first).to_have_text("<b>bold</b>")

    editor.press("Control+a")
    page.keyboard.type("camera -> color_convert")
    expect(page.locator(ROUTE)).to_contain_text("color_convert")
    settle(page)
    page.keyboard.type(" -> tap")
    expect(page.locator(ROUTE)).to_contain_text("tap")
    assert text_of(editor) == "camera -> color_convert -> tap"
    page.keyboard.press("Tab")
    expect(editor).not_to_be_focused()
    expect_text(editor, re.compile("stages:.*op: tap", re.DOTALL))


def test_typing_redraws_the_route_and_outlasts_the_switch_and_a_sample(open_page):
    page = open_page("?sample=doorbell&source")
    editor = source(page)
    before = text_of(editor)
    type_at_the_end(page, editor, "  peek: {op: tap, inputs: boxes}")
    expect(page.locator(ROUTE)).to_contain_text("peek")
    page.keyboard.type("  # on")
    switch_to(page, "Canvas")
    expect(stage(page, "peek")).to_be_visible()
    assert graph_file(page) == before + "  peek: {op: tap, inputs: boxes}  # on"

    editor = source(page)
    editor.focus()
    page.keyboard.type("ward")
    expect_text(editor, re.compile("# onward$"))
    for _ in range(8):
        editor.press("Control+z")
    expect_text(editor, before)

    type_at_the_end(page, editor, "# mine")
    choose_from_gallery(page, "sample_intercom")
    expect_text(editor, re.compile("mic:"))
    button(page, "undo").click()
    expect_text(editor, before + "# mine")
