"""The page in Chromium, worked as a user would."""

import re

from playwright.sync_api import expect

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.ui.state.links import pack_link
from tests.components.driving import (
    CANVAS,
    ROOT,
    ROUTE,
    Server,
    button,
    canvas_point,
    centre,
    click_op,
    connect,
    drag_op_in,
    expect_text,
    paste_over,
    settle,
    source,
    stage,
    switch_to,
    text_of,
)

DETECTOR = """
stages:
  camera: {op: camera}
  color_convert: {op: color_convert, inputs: camera, format: rgb}
  resize: {op: resize, inputs: color_convert, width: 640, height: 640}
  normalize: {op: normalize, inputs: resize}
  model: {op: model, inputs: normalize, preset: yolov8n}
  box_decode: {op: box_decode, inputs: model}
  output: {op: output, inputs: box_decode}
"""


def choose_from_gallery(page, key):
    button(page, "gallery").click()
    button(page, key).click()
    expect(page.locator(".st-key-gallery_cards")).to_be_hidden()
    settle(page)


def field(page, key):
    """The first, since one that undo has replaced lingers until the run ends."""
    return page.locator(f'.st-key-inspector [class*="st-key-field-"][class*="-{key}-"] input').first


def explanation(page, step):
    return page.locator(f'.nv-step[data-step="{step}"]').first


def enter(box, text, key="Enter"):
    box.fill(text)
    box.press(key)


def click_bar(page, step):
    """Click the longest of a step's bars in the waterfall."""
    settle(page)
    page.locator(".js-plotly-plot .point path").first.wait_for(state="attached")
    point = page.locator(".js-plotly-plot").evaluate(
        """(plot, step) => {
            plot.scrollIntoView({block: "end"});
            const bars = [...plot.querySelectorAll(".barlayer .trace")].flatMap(trace =>
                [...trace.querySelectorAll(".point")].filter(bar =>
                    trace.__data__[0].trace.customdata[bar.__data__.i][0] === step));
            const [box] = bars.map(bar => bar.getBoundingClientRect()).sort((a, b) => b.width - a.width);
            return [box.x + box.width / 2, box.y + box.height / 2];
        }""",
        step,
    )
    page.mouse.move(*point, steps=3)
    # Plotly clicks what it last hovered over, which for a moment may be a bar that the mouse passed.
    page.wait_for_function(
        "step => document.querySelector('.js-plotly-plot')._hoverdata?.[0]?.customdata[0] === step", arg=step
    )
    page.mouse.click(*point)


def test_a_graph_built_by_mouse_plans_like_its_file(open_page):
    page = open_page()
    choose_from_gallery(page, "blank")
    expect(page.locator(f"{CANVAS} .first-move")).to_be_visible()
    expected = neatviz.plan(neatviz.loads(DETECTOR))
    ops = list(expected.graph.stages)
    for index, op in enumerate(ops):
        drag_op_in(page, op, canvas_point(page, 0.13 + index % 4 * 0.24, 0.3 + index // 4 * 0.4))
    expect(page.locator(".nv-verdict")).to_contain_text("Unfinished")
    for index in range(1, len(ops)):
        connect(page, ops[index - 1], ops[index])
    expect(page.locator(".nv-verdict")).to_have_text(judge(expected).answer)
    with page.expect_download() as download:
        button(page, "download").click()
    assert neatviz.plan(neatviz.loads(download.value.path().read_text())).to_dict() == expected.to_dict()


def test_one_selection_serves_canvas_route_waterfall_and_inspector(open_page):
    page = open_page(charts=True)
    on_canvas, on_route = page.locator(f"{CANVAS} [data-selected]"), page.locator(f"{ROUTE} [data-selected]")
    stage(page, "net").click()
    expect(on_route).to_contain_text("MLA")
    expect(explanation(page, "net")).to_be_visible()

    page.locator(f"{ROUTE} g.node", has_text="Resize").click()
    expect(on_canvas).to_have_count(3)
    expect(explanation(page, "rgb")).to_be_visible()
    button(page, "runner_up").click()
    expect(page.locator(".nv-answer")).to_contain_text("On CPU (A65)")

    click_bar(page, "boxes")
    expect(explanation(page, "boxes")).to_be_visible()
    expect(on_canvas).to_have_text([re.compile("^Boxes")])
    expect(on_route).to_contain_text("Boxes")


def test_edits_survive_undo_a_sample_a_reload_and_a_link(open_page):
    page = open_page("?sample=doorbell")
    stage(page, "fit").click()
    enter(field(page, "label"), "**Mine** <b>")
    expect(stage(page, "fit")).to_contain_text("**Mine** <b>")
    expect(page.get_by_label("Inspect", exact=True).first).to_have_value("fit · **Mine** <b>")
    button(page, "undo").click()
    expect(field(page, "label")).to_have_value("Resize")
    button(page, "redo").click()
    expect(field(page, "label")).to_have_value("**Mine** <b>")
    settle(page)

    page.reload()
    expect(stage(page, "fit")).to_contain_text("Mine")
    button(page, "share").click()
    link = page.locator(".st-key-share_panel code").inner_text()
    friend = open_page(link[link.index("?") :])
    expect(stage(friend, "fit")).to_contain_text("Mine")
    expect_text(source(friend), re.compile("# These three"))

    page.goto(link[: link.index("?")] + "?sample=intercom")
    settle(page)
    expect(stage(page, "mic")).to_be_visible()
    page.reload()
    settle(page)
    choose_from_gallery(page, "earlier_0")
    expect(stage(page, "fit")).to_contain_text("Mine")


def test_bad_text_outlasts_canvas_edits_and_a_restart(browser):
    with Server(ROOT / "app.py") as server, browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/?sample=doorbell")
        settle(page)
        text = source(page)
        typed = text_of(text).replace("{op: output,", "{op: output,,")
        paste_over(text, typed)
        expect(page.locator(".fault-number")).to_have_text("14")
        switch_to(page, "Canvas")
        stage(page, "boxes").click()
        click_op(page, "tap")
        settle(page)

        server.stop()
        server.start()
        expect(button(page, "download")).to_be_enabled()  # every button is disabled while there is no server
        expect(button(page, "undo")).to_be_disabled()  # a new session
        settle(page)
        expect(stage(page, "tap")).to_be_visible()
        expect_text(source(page), typed)
        expect(page.locator(".source footer")).to_contain_text("lacks the edits")


def test_fifty_quick_edits_all_arrive(open_page):
    page = open_page("?graph=" + pack_link("stages:\n  cam: {op: camera}  # the porch\n"))
    stage(page, "cam").click()
    tap = page.locator(f'{CANVAS} [data-op="tap"]')
    tap.evaluate("entry => entry.scrollIntoView({block: 'nearest'})")
    point = centre(tap)
    for _ in range(50):  # as fast as the mouse goes, with no wait for Python's answers
        page.mouse.click(*point)
    settle(page)
    text = text_of(source(page))
    assert "# the porch" in text
    stages = neatviz.loads(text).stages
    assert [each.inputs for each in stages.values()][1:] == [(name,) for name in stages][:-1]
    assert len(stages) == 51


def test_the_first_screen_is_whole_and_legible_on_a_small_window(open_page):
    page = open_page(size=(1280, 720), theme="dark")
    for selector in (".st-key-header", ".nv-verdict", CANVAS, ROUTE, ".st-key-inspector"):
        box = page.locator(selector).bounding_box()
        assert box["x"] + box["width"] <= 1280 and box["y"] + box["height"] <= 720, selector
    assert page.locator(".st-key-header").bounding_box()["height"] < 50
    small = page.locator(".stMain :is(p, li, dd, input, text, label)").evaluate_all(
        """all => all.filter(each => each.checkVisibility() && each.textContent.trim())
            .filter(each => parseFloat(getComputedStyle(each).fontSize) < 12).map(each => each.textContent)"""
    )
    assert small == []

    page.get_by_role("tab", name="Memory").click()
    expect(page.get_by_text("One frame's buffers")).to_be_in_viewport()
    expect(page.locator(".nv-verdict")).to_be_in_viewport()
    button(page, "lessons").click()
    expect(page).to_have_url(re.compile(r"\?lesson="))
    expect(page.locator(CANVAS)).to_have_count(0)
