"""The tabs and the Export menu in Chromium, on the real page."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

from neatviz.graph.errors import InputError
from neatviz.networks.zoo import download
from tests.components.driving import CANVAS, PATIENCE_S

PATIENCE_MS = PATIENCE_S * 1000
IMAGENET_CATS = range(281, 286)


def downloaded(page, button):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=button).click()
    return waiting.value.path().read_bytes()


def test_a_photo_of_a_cat_goes_through_the_int8_route_and_comes_out_as_a_cat(open_page, tmp_path):
    try:
        download("resnet18.onnx")
    except InputError as error:
        pytest.skip(error.problem)
    Image.fromarray(data.chelsea()).save(tmp_path / "photo.jpg", quality=92)
    page = open_page("?sample=classify_photo")
    page.get_by_role("tab", name="Run").click()
    page.locator('[class*="st-key-run_upload"] input[type="file"]').set_input_files(tmp_path / "photo.jpg")
    page.get_by_text("picture was letterboxed").wait_for()
    expect(page.locator(".tab-result .tab-scores > div").first).to_contain_text("cat", timeout=PATIENCE_MS)
    expect(page.locator(".tab-gallery")).to_contain_text("3×224×224 int8 tiled")
    expect(page.locator(".tab-gallery")).to_contain_text("model, planned on MLA")
    assert np.load(io.BytesIO(downloaded(page, "Download results.npz")))["result"][0, 0] in IMAGENET_CATS


def test_a_bar_selects_its_step_and_export_downloads_what_it_previews(open_page):
    page = open_page("?sample=tvm_fallback")
    plot = page.locator('[class*="st-key-waterfall"] .js-plotly-plot')
    plot.scroll_into_view_if_needed()
    plot.locator(".point path").first.wait_for(state="attached")
    x, y = plot.evaluate(
        """plot => {
            const bars = [...plot.querySelectorAll(".barlayer .trace")].flatMap(trace =>
                [...trace.querySelectorAll(".point")].map(bar => [trace.__data__[0].trace, bar]));
            const boxes = bars.filter(([trace, bar]) => trace.customdata?.[bar.__data__.i]?.[0] === "fit")
                .map(([, bar]) => bar.getBoundingClientRect()).sort((a, b) => b.width - a.width);
            return [boxes[0].x + boxes[0].width / 2, boxes[0].y + boxes[0].height / 2];
        }"""
    )
    page.mouse.move(x, y, steps=3)
    plot.locator(".hovertext").wait_for()  # Plotly clicks only what it has hovered over
    page.mouse.click(x, y, delay=50)
    page.locator(f'{CANVAS} [data-stage="fit"][data-selected]').wait_for()

    page.get_by_role("button", name="Export").click()
    shown = page.locator(".tab-preview img").get_attribute("src").partition(",")[2]
    svg = downloaded(page, "Download .svg")
    assert svg == base64.b64decode(shown) and b"TVM" in svg
