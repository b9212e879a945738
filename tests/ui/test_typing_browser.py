"""Nothing typed is lost: the page in Chromium, worked by somebody who never presses Enter and never waits."""

import re

from playwright.sync_api import expect

import neatviz
from neatviz.ui.state.links import unpack_link
from tests.components.driving import (
    ROOT,
    Server,
    button,
    expect_text,
    paste_over,
    settle,
    source,
    stage,
    switch_to,
    text_of,
)
from tests.ui.test_page_browser import enter, field
from tests.ui.test_tabs import png
from tests.ui.test_tabs_browser import downloaded, open_file


def graph_file(page):
    with page.expect_download() as download:
        button(page, "download").click()
    return download.value.path().read_text()


def type_at_the_end(page, box, text):
    box.click()
    page.keyboard.press("Control+End")
    page.keyboard.type(text, delay=25)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def switch_platform(page, label):
    page.get_by_role("combobox", name="Platform").click()
    page.get_by_role("option", name=label, exact=True).click()
    # The box that is replaced lingers until the run ends.
    expect(page.get_by_role("combobox", name="Platform").last).to_have_value(label)
    settle(page)


def first_figure(page):
    return page.locator(".st-key-platform_numbers input").first


def test_every_way_out_holds_what_was_just_typed(open_page):
    page = open_page("?sample=doorbell")
    field(page, "streams").fill("50")
    assert neatviz.loads(graph_file(page)).run.streams == 50

    field(page, "streams").fill("7")
    button(page, "share").click()
    link = page.locator(".st-key-share_panel code").inner_text()
    assert neatviz.loads(unpack_link(link.partition("=")[2])).run.streams == 7
    page.keyboard.press("Escape")

    open_tab(page, "Platform")
    first_figure(page).fill("3")
    assert b"given: your own number" in downloaded(page, "Download platform file")

    type_at_the_end(page, source(page), "# first")
    assert graph_file(page).endswith("# first")
    type_at_the_end(page, source(page), "\noops: [")
    assert graph_file(page).endswith("# first\noops: [")
    page.get_by_role("button", name="Discard this text").click()

    field(page, "name").fill("Typed last")
    button(page, "export").click()
    assert b"Typed last" in downloaded(page, "Download .svg")


def test_a_field_keeps_the_cursor_while_the_edit_before_it_arrives(open_page):
    page = open_page("?sample=doorbell")
    text = source(page)
    field(page, "streams").fill("9")
    type_at_the_end(page, text, "# typed while the field's edit arrives")
    expect(text).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect_text(text, re.compile(r"streams: 9[\s\S]*# typed while the field's edit arrives"))

    paste_over(text, text_of(text).replace("streams: 9", "streams: 2").replace("name: ", "name: New "))
    field(page, "name").click()
    page.keyboard.press("Control+a")
    page.keyboard.type("Typed over a changing name", delay=25)
    switch_to(page, "Canvas")
    stage(page, "fit").click()
    field(page, "width").wait_for()
    field(page, "name").fill("shrink")
    type_at_the_end(page, field(page, "label"), ", with a label long enough to widen")
    page.keyboard.press("Enter")
    page.keyboard.type(" its field, and more", delay=25)
    graph = neatviz.loads(graph_file(page))
    assert (graph.name, graph.run.streams) == ("Typed over a changing name", 2)
    assert graph.stages["shrink"].label == "Resize, with a label long enough to widen its field, and more"


def test_typing_in_source_outlasts_a_reload_and_a_restart(browser):
    with Server(ROOT / "app.py") as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/?sample=doorbell")
        settle(page)
        before = text_of(source(page))
        type_at_the_end(page, source(page), "# one")
        page.reload()
        text = page.locator(".cm-content")
        expect_text(text, before + "# one")

        type_at_the_end(page, text, "\ntwo: [")
        server.stop()
        server.start()
        expect(button(page, "download")).to_be_enabled()
        expect(page.locator(".fault-message")).to_contain_text("YAML")
        expect(text).to_be_focused()
        page.keyboard.type("three")
        assert graph_file(page) == before + "# one\ntwo: [three"


def test_a_downloads_file_outlasts_the_runs_that_follow_the_click(open_page):
    page = open_page("?sample=doorbell")
    with page.expect_download() as download:
        button(page, "download").click()
    for tab in ("Memory", "Planner", "Waterfall"):  # as they may, before a slow browser has fetched it
        open_tab(page, tab)
        page.wait_for_timeout(300)
        settle(page)
    assert "Doorbell" in page.request.get(download.value.url).text()


def test_a_lessons_text_outlasts_its_menu(open_page):
    page = open_page("?lesson=offload", wait=False)
    text = page.locator(".st-key-lesson_file_panel textarea").first  # a replaced box lingers for a moment
    button(page, "lesson_file").click()
    expect(text).to_have_value(re.compile("title"))
    before = text.input_value()
    typed = before
    for leave in (lambda: page.mouse.click(20, 800), lambda: page.keyboard.press("Escape"), page.reload):
        type_at_the_end(page, text, "# more")
        typed += "# more"
        leave()
        expect(text).to_be_hidden()
        button(page, "lesson_file").click()
        expect(text).to_have_value(typed)
    assert downloaded(page, "Download this lesson").decode() == typed
    page.get_by_role("button", name="Discard my changes").click()
    expect(text).to_have_value(before)


def test_platforms_keep_their_figures_and_their_tab(open_page, tmp_path):
    page = open_page("?sample=doorbell")
    open_tab(page, "Platform")
    enter(first_figure(page), "3")
    switch_platform(page, "h100")
    expect(page.get_by_role("tab", name="GPU")).to_be_visible()
    enter(first_figure(page), "5")
    switch_platform(page, "modalix (edited)")
    expect(first_figure(page)).to_have_value("3")
    switch_platform(page, "h100 (edited)")
    expect(first_figure(page)).to_have_value("5")

    (tmp_path / "board.yaml").write_text("{extends: modalix, name: board, processors: {A65: {lanes: 2}}}")
    open_file(page, tmp_path / "board.yaml")
    expect(first_figure(page)).to_have_value("2")
    enter(first_figure(page), "6")
    button(page, "reset_platform").click()
    expect(first_figure(page)).to_have_value("2")
    assert neatviz.loads(graph_file(page)).platform["name"] == "board"


def test_a_renamed_source_keeps_its_picture(open_page):
    page = open_page("?sample=draw_boxes")
    open_tab(page, "Run")
    upload = {"name": "grey.png", "mimeType": "image/png", "buffer": png(114)}
    page.locator('[class*="st-key-run_upload"] input[type="file"]').set_input_files(upload)
    expect(page.locator(".st-key-panel_Run")).to_contain_text("grey.png")
    stage(page, "photo").click()
    field(page, "label").wait_for()
    enter(field(page, "name"), "porch")
    expect(page.locator(".st-key-panel_Run")).to_contain_text("porchgrey.png")


def test_a_browser_that_cannot_save_says_so_even_with_no_plan(open_page):
    page = open_page("?sample=doorbell")
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    button(page, "gallery").click()
    button(page, "blank").click()
    expect(page.get_by_role("alert")).to_contain_text("could not save your work")
    expect(page.get_by_role("alert")).to_be_in_viewport()
