"""The first release's links and autosave still open whole in the page."""

import re

from playwright.sync_api import expect

from tests.components.driving import ROUTE, button, expect_text, settle, source, stage, stage_names, switch_to
from tests.released.reading import V1, kept

LINKS = kept("links.json")


def test_links_open_what_they_opened(open_page, server):
    page = open_page(LINKS["graph"])
    expect(page.locator(f"{ROUTE} g.node", has_text="boxes")).to_contain_text("A65")
    expect_text(source(page), (V1 / "graphs/porch.yaml").read_text(encoding="utf-8"))

    page.goto(f"{server.url}/{LINKS['sample']}")
    expect(stage(page, "mic")).to_be_visible()

    page.goto(f"{server.url}/{LINKS['lesson']}")
    expect(page.locator(".nv-question")).to_contain_text("512×512")
    expect(page.locator(".nv-answer")).to_be_visible()
    expect(page.locator(".nv-sums")).to_contain_text("268 M ops")  # of the step that it chose

    page.goto(f"{server.url}/{LINKS['own_lesson']}")
    expect(page.locator(".nv-question")).to_contain_text("Is adding 100,000 values")
    expect(page.locator(".nv-answer")).to_contain_text("Yours runs on GPU")


def test_an_autosave_gives_back_the_graph_its_model_a_draft_a_platform_and_earlier_work(open_page, server):
    page = open_page("_stcore/health", wait=False)  # the page's origin, where nothing saves over it
    page.evaluate("saved => Object.assign(localStorage, saved)", kept("local_storage.json"))
    page.goto(server.url)
    expect(stage(page, "net")).to_contain_text("Edited")
    settle(page)
    assert set(stage_names(page)) == {"x", "net", "result"}
    expect(page.locator(ROUTE)).to_contain_text("MLA")  # so the model's file came back too
    expect_text(source(page), re.compile(r"^# My own model\n.*unfinished: \[$", re.DOTALL))
    switch_to(page, "Canvas")

    page.get_by_role("combobox", name="Platform").click()
    expect(page.get_by_role("option", name="changed")).to_be_visible()
    page.keyboard.press("Escape")
    button(page, "gallery").click()
    page.get_by_role("button", name="Porch").click()
    expect(stage(page, "cam")).to_contain_text("Café door")
