"""A user's model in the page: with its data file, through a reload, and in a link."""

import re
from dataclasses import replace
from urllib.parse import parse_qs, urlsplit

import numpy as np
import onnx
import pytest
from playwright.sync_api import expect

import neatviz
from neatviz.importers.outlines import Outline
from neatviz.render.export import export_bytes
from neatviz.render.options import Options
from neatviz.ui.state.autosave import MAX_KEPT_FILE_BYTES, Autosave, write_autosave
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.large_files import incomplete_models, inherited_data, real_files, with_real_files
from neatviz.ui.state.links import MAX_LINK_CHARACTERS, share_link, unpack_models
from neatviz.ui.state.opening import read_launched
from neatviz.ui.state.own_files import digest
from neatviz.ui.state.uploads import attach, receive
from neatviz.ui.state.workspace import Workspace
from tests.components.driving import button, settle, stage
from tests.networks.models import parse, run_onnxruntime
from tests.ui.test_keeping import reloaded, sample
from tests.ui.test_tabs_browser import open_file

X = np.random.default_rng(1).normal(size=(1, 64, 4, 4)).astype(np.float32)
STORED_SIZES = """async () => {
    const done = request => new Promise(resolve => request.onsuccess = () => resolve(request.result));
    const database = await done(indexedDB.open("neatviz"));
    const files = await done(database.transaction("files").objectStore("files").getAll());
    database.close();
    return files.map(file => file.blob.size);
}"""


def network(channels=128):
    """Too large for the autosave's own text."""
    text = f"(float[1,64,4,4] x) => (float[1,{channels},2,2] y) {{ y = Conv(x, w) }}"
    return parse(text, w=(channels, 64, 3, 3))


def exported(folder, model, location="net.onnx.data"):
    folder.mkdir(exist_ok=True)
    onnx.save(model, folder / "net.onnx", save_as_external_data=True, location=location)
    return {name: (folder / name).read_bytes() for name in ("net.onnx", location)}


def assert_runs(work):
    graph = replace(work.graph, platform="cpu")
    result = neatviz.execute(neatviz.plan(graph), {"x": X}).outputs["result"]
    np.testing.assert_allclose(result, run_onnxruntime(network().SerializeToString(), [X])[0], atol=1e-4)


@pytest.mark.parametrize(
    ("uploads", "remark"),
    [
        ([["net.onnx.data", "net.onnx"]], None),
        ([["net.onnx"], ["net.onnx.data"]], "keeps its weights in net.onnx.data"),
        ([["net.onnx.data"], ["net.onnx"]], "No model here uses net.onnx.data"),
        ([["net.onnx"], ["any name"]], "keeps its weights in any name"),
    ],
)
def test_a_model_and_its_data_arrive_in_any_order_with_reloads_between(tmp_path, uploads, remark):
    (location,) = {name for names in uploads for name in names} - {"net.onnx"}
    files, work, remarks = exported(tmp_path, network(), location), sample(), []
    for names in uploads:
        work = receive(work, {name: files[name] for name in names})
        work = with_real_files(reloaded(work), real_files(work), ())
        assert neatviz.plan(work.graph).steps
        remarks += incomplete_models(work)
    assert [remark in each for each in remarks] == [True] * bool(remark)
    assert_runs(work)


def test_the_inspector_takes_both_files_and_a_launched_model_brings_its_data(tmp_path):
    files = exported(tmp_path, network())
    work = receive(sample(), {"other.onnx": network(8).SerializeToString()})
    for order in ([files], [{name: data} for name, data in reversed(files.items())]):
        changed = work
        for upload in order:
            changed = attach(changed, "net", "onnx", upload)
        assert changed.files == files
        assert_runs(changed)
    with pytest.raises(neatviz.InputError, match="takes one file"):
        attach(work, "net", "onnx", {"a.onnx": b"", "b.onnx": b""})
    assert_runs(Workspace(read_launched(str(tmp_path / "net.onnx")).graph))


def test_a_new_export_that_meets_the_old_data_file_is_remarked_on(tmp_path):
    first, second = exported(tmp_path / "a", network()), exported(tmp_path / "b", network(120))
    work = receive(sample(), first)
    assert "another export" in next(inherited_data(work, receive(work, {"net.onnx": second["net.onnx"]})))
    assert not list(inherited_data(work, receive(work, second)))


def test_a_model_that_the_browser_has_lost_still_plans_until_it_is_uploaded_again():
    data = network().SerializeToString()
    work = receive(sample(), {"net.onnx": data})
    assert len(write_autosave(Autosave(work))) < 3000 < MAX_KEPT_FILE_BYTES < len(data)
    editor = Editor(reloaded(with_real_files(reloaded(work), {}, {digest(data)})))
    assert neatviz.plan(editor.graph).to_dict() == neatviz.plan(work.graph).to_dict()
    assert "as an outline" in next(incomplete_models(editor.work))
    editor.change(receive(editor.work, {"net.onnx": data}))
    assert_runs(editor.work)


def test_a_figure_does_not_take_another_model_of_the_same_name_for_its_own():
    data = network().SerializeToString()
    route = neatviz.plan(receive(sample(), {"net.onnx": data}).graph)
    figure = {"route.png": export_bytes(route, "png", Options())}
    work = receive(sample(), {"net.onnx": network(8).SerializeToString()})
    assert neatviz.plan(receive(work, figure).graph).to_dict() == route.to_dict()
    assert_runs(receive(work, figure | {"net.onnx": data}))


def test_no_link_sends_a_server_more_than_it_takes():
    def link(size):
        outlines = {"a": Outline("0" * 64, np.random.default_rng(0).bytes(size))}
        return outlines, share_link("http://host/", "stages: {}", outlines)

    for size, has_fragment in ((5000, False), (7000, True), (45_000, True)):
        outlines, address = link(size)
        parts = urlsplit(address)
        assert len(address.partition("#")[0]) <= MAX_LINK_CHARACTERS and bool(parts.fragment) == has_fragment
        assert unpack_models(parse_qs(parts.query)["models"][0] + parts.fragment) == outlines
    with pytest.raises(neatviz.InputError, match="past 64,000"):
        link(50_000)


def test_a_model_outlasts_a_reload_and_its_link_plans_elsewhere(open_page, tmp_path):
    model = network()
    model.graph.node[0].name = np.random.default_rng(0).bytes(7000).hex()  # so that the link needs its '#'
    files = exported(tmp_path, model)
    page, uploads = open_page("?sample=doorbell"), []
    open_file(page, [tmp_path / name for name in files])
    expect(stage(page, "x")).to_be_visible()
    settle(page)
    verdict, run = page.locator(".nv-verdict").inner_text(), page.locator(".st-key-panel_Run")
    until_stored(page, [len(files["net.onnx.data"])])

    page.on("request", lambda request: request.method == "PUT" and uploads.append(request))
    page.reload()
    page.get_by_role("tab", name="Run").click()
    expect(run).to_contain_text("1×128×2×2 float32")
    button(page, "share").click()
    link = page.locator(".st-key-share_panel code").inner_text()
    assert len(uploads) == 1 and "#" in link

    friend = open_page(link[link.index("?") :])
    expect(friend.locator(".nv-verdict")).to_have_text(verdict)
    expect(friend.locator(".st-key-alerts")).to_contain_text("net.onnx is here as an outline")
    quota = {"origin": re.match(r"http://[^/?]+", link)[0], "quotaSize": 1000}
    friend.context.new_cdp_session(friend).send("Storage.overrideQuotaForOrigin", quota)
    open_file(friend, [tmp_path / name for name in files])
    expect(friend.locator(".st-key-alerts")).to_contain_text(
        "could not keep net.onnx.data: its storage is full"
    )

    page.keyboard.press("Escape")
    open_file(page, {"name": "net.onnx", "mimeType": "", "buffer": network(8).SerializeToString()})
    until_stored(page, [])


def until_stored(page, sizes):
    for _ in range(600):
        if page.evaluate(STORED_SIZES) == sizes:
            return
        page.wait_for_timeout(100)
    assert page.evaluate(STORED_SIZES) == sizes
