"""The tabs and the Export menu in Chromium, on the real page."""

import base64
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from skimage import data

from neatviz.base.errors import InputError
from neatviz.networks.zoo import download
from tests.components.driving import ROOT, ROUTE, button, settle, stage

IMAGENET_CATS = range(281, 286)


def open_file(page, path):
    button(page, "open").click()
    settle(page)
    page.locator('.st-key-open_panel input[type="file"]').set_input_files(path)


def downloaded(page, label):
    with page.expect_download() as waiting:
        page.get_by_role("button", name=label).click()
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
    page.get_by_text("picture was letterboxed").first.wait_for()
    settle(page)
    expect(page.locator(".tab-result .tab-scores > div").first).to_contain_text("cat")
    expect(page.locator(".tab-gallery")).to_contain_text("3×224×224 int8 tiled")
    expect(page.locator(".tab-gallery")).to_contain_text("model, planned on MLA")
    assert np.load(io.BytesIO(downloaded(page, "Download results.npz")))["result"][0, 0] in IMAGENET_CATS


def test_an_uploaded_model_exports_as_previewed_and_its_figure_reopens(open_page, tmp_path):
    page = open_page()
    open_file(page, ROOT / "sample_graphs" / "split_net.onnx")
    expect(page.locator(ROUTE)).to_contain_text("TVM")

    page.get_by_role("button", name="Export").click()
    shown = page.locator(".tab-preview img").get_attribute("src").partition(",")[2]
    svg = downloaded(page, "Download .svg")
    assert svg == base64.b64decode(shown) and b"TVM" in svg
    page.get_by_role("dialog").get_by_role("button", name="Close").click()

    button(page, "undo").click()
    expect(stage(page, "boxes")).to_be_visible()
    (tmp_path / "route.svg").write_bytes(svg)
    open_file(page, tmp_path / "route.svg")
    expect(stage(page, "image")).to_be_visible()


def test_export_starts_from_the_screen_and_copies_a_column_at_once(open_page):
    page = open_page("?sample=doorbell")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Detail and lanes").click()
    page.get_by_text("By memory").click()
    expect(page.locator(ROUTE)).to_contain_text("MLASHM")
    page.get_by_role("button", name="Export").click()
    dialog, picture = page.get_by_role("dialog", name="Export"), page.locator(".tab-preview img")
    assert b'class="cluster"' in base64.b64decode(picture.get_attribute("src").partition(",")[2])
    dialog.get_by_text("Column", exact=True).click()
    dialog.get_by_text("Copy image").click()
    expect(dialog.get_by_text("Copied", exact=True)).to_be_visible()
    copied = """async () => {
      const [item] = await navigator.clipboard.read();
      const { width, height } = await createImageBitmap(await item.getType("image/png"));
      return height / width;
    }"""
    box = picture.bounding_box()
    assert abs(box["width"] - 86 / 25.4 * 96) < 0.5
    assert abs(page.evaluate(copied) - box["height"] / box["width"]) < 0.01


def test_measured_times_opened_in_the_page_correct_the_plan(open_page, tmp_path):
    (tmp_path / "times.csv").write_text("step;busy_ms\ncam:decode;9,0\n<b>odd</b>;1\n")
    page = open_page("?sample=eight_cameras")
    open_file(page, tmp_path / "times.csv")
    expect(page.get_by_role("cell", name="times.csv, line 3, '<b>odd</b>'")).to_be_visible()
    settle(page)
    assert b"decode: 0.230" in downloaded(page, "Download platform file")
    button(page, "use_calibrated").click()
    expect(page.locator(".nv-verdict")).to_contain_text("it needs 180%")
