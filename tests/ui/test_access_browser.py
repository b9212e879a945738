"""The page in a narrow window, by keyboard alone, and as a screen reader names it."""

import onnx
from playwright.sync_api import expect

from tests.components.driving import CANVAS, ROUTE, button, settle, stage
from tests.released.reading import V1

INSPECTOR = ".st-key-inspector"


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def field(page, name):
    return page.locator(INSPECTOR).get_by_label(name, exact=True).first


def overlap(a, b):
    axes = (("x", "width"), ("y", "height"))
    return all(a[at] + 1 < b[at] + b[size] and b[at] + 1 < a[at] + a[size] for at, size in axes)


def test_a_narrow_window_leaves_the_canvas_room(open_page):
    page = open_page(size=(768, 1024))
    stage(page, "fit").click()
    expect(field(page, "Width (px)")).to_be_in_viewport()
    for width, least_canvas in ((768, 500), (390, 200), (600, 400), (999, 700), (1024, 440), (1440, 850)):
        page.set_viewport_size({"width": width, "height": 900})
        page.wait_for_function(  # Streamlit measures the window a moment later
            "([area, least]) => area.clientWidth >= least",
            arg=[page.locator(f"{CANVAS} .area").element_handle(), least_canvas],
        )
        # All at one moment, since the route is drawn again for its new width.
        parts = page.locator(f"{CANVAS}, {ROUTE}, {INSPECTOR}, .st-key-tabs")
        boxes = parts.evaluate_all("all => all.map(one => one.getBoundingClientRect().toJSON())")
        assert len(boxes) == 4
        for index, box in enumerate(boxes):
            assert box["width"] >= 300 and box["x"] + box["width"] <= width, (width, box)
            assert not any(overlap(box, other) for other in boxes[:index]), (width, box)


def test_tab_goes_into_an_open_menu_and_the_focus_comes_back(open_page):
    page = open_page()
    press(page, *["Tab"] * 4, "Enter")
    expect(button(page, "sample_tvm_fallback")).to_be_visible()
    press(page, "Tab")
    expect(button(page, "blank")).to_be_focused()
    press(page, "Shift+Tab", "Shift+Tab")
    expect(page.locator(".st-key-gallery_cards button").last).to_be_focused()
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator(f"{CANVAS} .first-move")).to_be_visible()
    expect(button(page, "gallery")).to_be_focused()

    button(page, "open").press("Enter")
    expect(button(page, "open_panel")).to_be_visible()
    press(page, "Tab")
    expect(page.locator(".st-key-open_panel :focus")).to_have_count(1)


def test_keys_lead_from_the_canvas_to_a_stages_fields_and_back(open_page):
    page = open_page()
    area = page.locator(f"{CANVAS} .area")
    area.press("Enter")
    expect(field(page, "Name")).to_be_focused()  # the graph's, as nothing is selected
    press(page, "Escape")
    expect(area).to_be_focused()

    stage(page, "cam").click()
    expect(field(page, "Frame rate (fps)")).to_be_visible()
    settle(page)
    press(page, "ArrowRight", "F2", "Backspace")  # while the inspector still shows the camera
    expect(field(page, "Label")).to_be_focused()
    page.keyboard.type("Mine")
    press(page, "Escape")
    expect(stage(page, "rgb")).to_contain_text("Mine")
    expect(area).to_be_focused()

    press(page, "m", "Tab", "Tab")
    expect(page.get_by_role("button", name="Edit the label")).to_be_focused()
    press(page, "Enter")
    expect(field(page, "Label")).to_be_focused()
    expect(page.locator(f"{CANVAS} :popover-open")).to_have_count(0)

    press(page, "Escape", "Tab", "Tab", "Tab", "ArrowDown")
    expect(page.locator(f'{CANVAS} [data-tool="zoom-in"]')).to_be_focused()
    press(page, "Tab")
    expect(page.locator(f"{ROUTE} .area")).to_be_focused()


def test_fields_are_named_as_they_are_labelled(open_page):
    page = open_page()
    for name in ("Latency limit (ms)", "Headroom (%)"):
        expect(field(page, name)).to_have_accessible_name(name)
    page.get_by_role("tab", name="Platform").click()
    expect(page.get_by_role("spinbutton", name="Memory bandwidth (GB/s)", exact=True)).to_be_visible()
    stage(page, "net").click()
    expect(page.get_by_role("button", name="Help for Your own time (ms)", exact=True)).to_be_visible()
    expect(page.get_by_label("\\")).to_have_count(0)


def test_search_forgives_spelling(open_page):
    page = open_page()
    wanted = {
        "normalise": "normalize",
        "Normalis": "normalize",
        "normalisation": "normalize",
        "quantise": "quantize",
        "dequantising": "dequantize",
        "colour": "color_convert",
        "colou": "color_convert",
        "colour-conversion": "color_convert",
        "resizing": "resize",
        "tesselate": "tessellate",
        "camrea": "camera",
        "topk": "top_k",
        "box decoder": "box_decode",
        "ou": "output",
        "pack": "pack",
        "letterbox": "resize",
    }
    for typed, op in wanted.items():
        page.get_by_placeholder("Search stages").fill(typed)
        assert page.locator(f"{CANVAS} [data-op]").evaluate_all("all => all[0]?.dataset.op") == op, typed
    page.get_by_placeholder("Search stages").fill("zebra")
    expect(page.locator(f"{CANVAS} [data-op]")).to_have_count(0)


def test_a_model_is_not_imported_until_it_has_every_size(open_page):
    model = onnx.load(V1 / "graphs/dynamic.onnx")
    odd = r"*w\_1*:x"  # Markdown, and a backslash of the user's own
    for value in (*model.graph.input, *model.graph.output):
        value.type.tensor_type.shape.dim[3].dim_param = odd
    page = open_page()
    button(page, "open").click()
    upload = {"name": "net.onnx", "mimeType": "application/onnx", "buffer": model.SerializeToString()}
    page.locator(".st-key-open_panel input[type=file]").set_input_files(upload)
    height, width = (page.get_by_role("spinbutton", name=name, exact=True) for name in ("height", odd))
    expect(page.get_by_role("button", name="Import the model")).to_be_enabled()  # Enter needs the button
    settle(page)
    height.fill("24")
    height.press("Enter")
    expect(width).to_have_attribute("aria-invalid", "true")
    expect(stage(page, "cam")).to_be_visible()
    width.fill("32")
    width.press("Enter")
    expect(page.locator(CANVAS)).to_contain_text("1×3×24×32")
