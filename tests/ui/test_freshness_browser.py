"""Nothing stale looks fresh: the page in Chromium, changed while its jobs run."""

import os
import re

import pytest
from playwright.sync_api import expect
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.runtime.forward_msg_queue import ForwardMsgQueue

import neatviz.ui.page  # noqa: F401 (loading the page makes Streamlit keep the address for an upload)
from tests.components.driving import PATIENCE_S, ROOT, ROUTE, Server, button, settle
from tests.ui.test_page_browser import enter, field
from tests.ui.test_typing_browser import open_tab

# The real page, whose sweep and search last until the test lets them end.
PAGE = """
from neatviz.ui import page
from neatviz.ui.tabs import sweep
from tests.ui import held_jobs

page.plan_and_judge, sweep.sweep_points = held_jobs.search, held_jobs.sweep
page.main()
"""
FADED = """element => {
    let opacity = 1;
    for (let each = element; each; each = each.parentElement) opacity *= getComputedStyle(each).opacity;
    return opacity < 0.6;
}"""


@pytest.fixture
def held_page(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("HELD_JOBS", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    (tmp_path / "page.py").write_text(PAGE)
    with Server(tmp_path / "page.py") as server, browser.new_context() as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        page = context.new_page()
        page.goto(f"{server.url}/?sample=doorbell")
        settle(page)
        yield page


def test_an_old_result_fades_and_no_job_holds_up_another(held_page, tmp_path):
    page = held_page
    table, search = page.locator(".st-key-panel_Streams table"), page.locator(".st-key-search")
    open_tab(page, "Streams")
    page.locator(".st-key-streams_panel").get_by_text("Vary a number").click()
    expect(table).to_contain_text("Worst latency")
    assert not table.evaluate(FADED)

    (tmp_path / "sweep").touch()
    enter(field(page, "fps"), "60")
    expect(page.get_by_text("Sweeping:")).to_be_visible()
    page.wait_for_function(FADED, arg=table.element_handle())
    assert not page.locator(".nv-verdict").evaluate(FADED)

    (tmp_path / "search").touch()
    page.get_by_role("combobox", name="Strategy").click()
    page.get_by_role("option", name="latency").click()
    expect(search).to_contain_text("Searching: 50%")
    search.get_by_role("button", name="Cancel").click()
    expect(search).to_contain_text("Searching: cancelled")
    expect(page.get_by_text("Sweeping:")).to_be_visible()

    (tmp_path / "sweep").unlink()
    settle(page)
    assert table.evaluate(FADED)  # it is of the last good plan
    search.get_by_role("button", name="Start again").click()
    button(page, "export").click()
    expect(page.get_by_role("dialog")).to_contain_text("still running")
    (tmp_path / "search").unlink()
    expect(page.get_by_role("button", name="Download .svg")).to_be_visible()
    expect(page.get_by_role("dialog")).not_to_contain_text("Stale")


def test_choosing_a_theme_redraws_the_pictures(open_page):
    page = open_page("?sample=doorbell", charts=True)
    page.get_by_test_id("stMainMenu").get_by_role("button").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    pale = re.compile(r"rgb\((1[5-9]\d|2\d\d), ")
    expect(page.locator(f"{ROUTE} g.edge path").first).to_have_css("stroke", pale)
    expect(page.locator(".js-plotly-plot .ytick text").first).to_have_css("fill", pale)


def test_a_click_that_travels_with_the_pause_is_drawn(open_page):
    page = open_page("?sample=doorbell")
    page.evaluate("""() => {
        const start = setTimeout;
        window.setTimeout = (call, ms, ...rest) =>
            String(call).includes("reached") ? void (window.endPause = call) : start(call, ms, ...rest);
    }""")
    enter(field(page, "fps"), "20")
    expect(page.locator(".nv-verdict")).to_contain_text("20 fps")
    settle(page)
    page.wait_for_function("() => window.endPause")
    page.get_by_role("tab", name="Run").evaluate("tab => { endPause(); tab.click(); }")
    expect(page.locator(".st-key-run_again")).to_be_visible()


def test_a_run_that_starts_does_not_drop_the_address_for_an_upload():
    queue, answer, drawing = ForwardMsgQueue(), ForwardMsg(), ForwardMsg()
    answer.file_urls_response.response_id = "asked"
    drawing.delta.new_element.text.body = "of the run before"
    queue.enqueue(answer)
    queue.enqueue(drawing)
    queue.clear(retain_lifecycle_msgs=True)
    assert queue.flush() == [answer]


def test_a_pause_brings_a_hint_that_one_click_takes(open_page):
    page = open_page("?sample=heft_paper")
    button(page, "switch_to_throughput").click()
    expect(page.get_by_role("combobox", name="Strategy")).to_have_value(re.compile("^throughput"))
    expect(page.locator(".st-key-switch_to_throughput")).to_have_count(0)
