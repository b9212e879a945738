"""A launch line that is pasted into Source."""

import re

from playwright.sync_api import expect

from tests.components.driving import button, settle, stage
from tests.ui.test_page_browser import enter, source


def test_a_pasted_line_becomes_the_graph_and_undo_brings_the_old_one_back(open_page):
    page, line = open_page("?sample=home_cameras"), "gst-launch-1.0 v4l2src ! dewarp ! fakesink"
    box = source(page)
    before = box.input_value()
    enter(box, line, "Control+Enter")
    expect(box).to_have_value(re.compile(f"{line}.*Guessed:.*platform: modalix-devkit", re.DOTALL))
    expect(stage(page, "dewarp")).to_be_visible()
    expect(page.locator(".nv-verdict")).to_contain_text("Cannot tell")
    settle(page)
    button(page, "undo").click()
    expect(box).to_have_value(before)

    enter(box, "v4l2src ! <b>bold</b>", "Control+Enter")
    expect(page.locator(".nv-error mark")).to_have_text("<b>bold</b>")
