"""The three components in Chromium, on the page in harness.py."""

import itertools
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.components import driving
from tests.components.driving import CANVAS, ROUTE, canvas_point, centre, settle, stage


@pytest.fixture(scope="module")
def server():
    with driving.Server(Path(__file__).with_name("harness.py")) as running:
        yield running


@pytest.fixture
def open_tab(browser, server):
    context = browser.new_context(viewport={"width": 1280, "height": 900})
    errors = []
    context.on("weberror", lambda failure: errors.append(failure.error))

    def opened(query=""):
        page = context.new_page()
        page.goto(f"{server.url}/?{query}")
        settle(page)
        return page

    yield opened
    context.close()
    assert errors == []


def held(page):
    """What Python holds."""
    settle(page)
    return json.loads(page.get_by_test_id("stText").text_content())


def inputs(page):
    return {name: stage["inputs"] for name, stage in held(page)["stages"].items()}


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_building_by_mouse(open_tab):
    page = open_tab()
    message = page.locator(f"{CANVAS} .message")
    expect(page.get_by_text("Drag a source here")).to_be_visible()
    driving.drag_op_in(page, "camera", canvas_point(page, 0.12, 0.2))
    driving.drag_op_in(page, "resize", canvas_point(page, 0.4, 0.2))
    expect(message).to_contain_text("resize: It needs an input")
    driving.connect(page, "camera", "resize")
    driving.drag_op_in(page, "colour", driving.edge_point(page, "resize"))
    driving.drag_op_in(page, "model", canvas_point(page, 0.12, 0.6))
    driving.connect(page, "resize", "model")
    driving.drag_op_in(page, "output", canvas_point(page, 0.7, 0.6))
    settle(page)
    driving.connect(page, "model", "output", port="scores")
    driving.drag_op_in(page, "track", canvas_point(page, 0.4, 0.8))
    driving.drag(page, centre(stage(page, "track")), driving.edge_point(page, "output"))
    built = {
        "camera": [],
        "colour": [["camera", None]],
        "resize": [["colour", None]],
        "model": [["resize", None]],
        "track": [["model", "scores"]],
        "output": [["track", None]],
    }
    assert inputs(page) == built
    assert held(page)["past"] == 10, "one undo step for each gesture"

    for source, target, why in [
        ("model", "colour", "would make a cycle"),
        ("model", "camera", "is a source"),
        ("camera", "model", "cannot read <b>NV12</b>"),
    ]:
        driving.connect(page, source, target)
        expect(message).to_contain_text(why)
    page.mouse.click(*driving.edge_point(page, "colour"))
    press(page, "Delete")
    assert inputs(page) == built | {"colour": []}
    press(page, "Control+z")
    assert inputs(page) == built

    page.keyboard.down("Shift")
    driving.drag(page, canvas_point(page, 0.01, 0.02), centre(stage(page, "colour")))
    stage(page, "model").click()
    page.keyboard.up("Shift")
    press(page, "Delete")
    assert set(inputs(page)) == {"resize", "track", "output"}


def test_building_by_keyboard_and_fifty_quick_edits(open_tab):
    page = open_tab()
    page.locator(f"{CANVAS} .area").focus()
    press(page, "/ c a m Enter r e s Enter o v e r Enter Escape")
    press(page, "ArrowLeft ArrowLeft c ArrowRight Enter")
    assert inputs(page)["overlay"] == [["resize", None], ["camera", None]]
    press(page, "e Delete")
    assert inputs(page)["resize"] == []
    press(page, "Control+z Control+Shift+z Control+z ArrowRight Control+d")
    assert inputs(page)["resize_copy"] == [["camera", None]]
    expect(page.get_by_role("dialog")).to_have_count(0)  # Streamlit's own C

    press(page, "Shift+ArrowDown")
    before = held(page)
    press(page, "Shift+ArrowRight " * 25)
    page.get_by_text("Remount").click()
    expect(page.get_by_text("Moved", exact=True)).to_be_visible()
    settle(page)
    page.locator(f"{CANVAS} .area").focus()
    press(page, "Shift+ArrowRight " * 25)
    after = held(page)
    assert after["groups"] - before["groups"] == 50
    assert after["stages"]["resize"]["at"][0] - before["stages"]["resize"]["at"][0] == 50 * 16


def test_a_typical_graph_is_whole_and_readable_and_shares_its_selection(open_tab):
    page = open_tab("stages=9&width=930")
    area = page.locator(f"{CANVAS} .area")
    outer = area.evaluate("area => area.getBoundingClientRect()")
    shown = page.locator(f"{CANVAS} :is([data-stage], .wire-text:not(.crowded) text)")
    boxes = shown.evaluate_all("all => all.map(one => one.getBoundingClientRect())")
    assert stage(page, "camera").bounding_box()["width"] == 132, "drawn at full size"
    for box in boxes:
        assert outer["left"] <= box["left"] and box["right"] <= outer["right"]
        assert outer["top"] <= box["top"] and box["bottom"] <= outer["bottom"]
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
        assert min(across, down) <= 2

    route_area = page.locator(f"{ROUTE} .area").bounding_box()
    assert 0 < route_area["width"] - held(page)["width"] < 60
    page.locator('[id="step:resize"]').click()
    expect(stage(page, "resize")).to_have_attribute("data-selected", "true")
    press(page, "ArrowLeft Enter")
    expect(stage(page, "colour")).to_have_attribute("data-selected", "true")

    for _ in range(3):
        driving.press_tool(page, "zoom-in", ROUTE)
    last = page.locator('[id="step:output"]')
    expect(last).not_to_be_in_viewport()
    stage(page, "output").click()
    expect(last).to_have_attribute("data-selected", "true")
    expect(last).to_be_in_viewport(ratio=1)

    press(page, "m")
    assert area.bounding_box()["height"] > 800
    press(page, "Escape")
    assert area.bounding_box()["height"] == pytest.approx(outer["height"], abs=1)


def test_each_tab_keeps_its_own_work_through_a_reload_and_a_restart(open_tab, server):
    first = open_tab()
    driving.click_op(first, "camera")
    settle(first)
    second = open_tab()
    assert driving.stage_names(second) == ["camera"]
    driving.click_op(second, "model")
    settle(second)
    second.close()
    first.reload()
    assert held(first)["others"] == [["camera", "model"]]
    assert driving.stage_names(first) == ["camera"]

    stage(first, "camera").click()
    driving.click_op(first, "colour")
    settle(first)
    server.stop()
    driving.click_op(first, "resize")
    server.start()
    assert inputs(first) == {"camera": [], "colour": [["camera", None]], "resize": [["colour", None]]}

    first.evaluate(
        """() => {
            for (let size = 1 << 22; size >= 1; size >>= 1) {
                try { localStorage.setItem(size, "x".repeat(size)); } catch {}
            }
        }"""
    )
    driving.click_op(first, "model")
    expect(first.get_by_test_id("stText")).to_contain_text("could not save")
