"""Models whose weights lie in a data file, as torch exports them."""

import numpy as np
import onnx
import pytest

import neatviz
from neatviz.base.errors import InputError
from neatviz.networks.external import data_paths
from tests.networks.models import parse, run_onnxruntime

X = np.random.default_rng(0).normal(size=(1, 16, 4, 4)).astype(np.float32)


def model():
    text = "(float[1,16,4,4] x) => (y) {c = Conv(x, w)  y = Reshape(c, flat)}"
    return parse(text, w=(16, 16, 3, 3), flat=np.array([1, -1]))


def save(folder, size_threshold=1024, location="m.onnx.data"):
    folder.mkdir(exist_ok=True)
    onnx.save(
        model(),
        folder / "m.onnx",
        save_as_external_data=True,
        location=location,
        size_threshold=size_threshold,
    )
    return folder / "m.onnx"


def run(path):
    return neatviz.execute(neatviz.plan(neatviz.load(path, platform="cpu")), {"x": X}).outputs["result"]


def test_a_plan_reads_no_data_file_and_a_run_asks_for_it(tmp_path):
    path, asked = save(tmp_path), []

    def resolver(name):
        asked.append(name)
        return (tmp_path / name).read_bytes()

    route = neatviz.plan(neatviz.load(path, resolver))
    assert set(asked) == {"m.onnx"}
    assert route.step["net"].demand.works[0].weight_bytes == 16 * 16 * 9
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(InputError, match=r"'m\.onnx\.data' was not found\. 'm\.onnx' needs it"):
        neatviz.execute(route)


@pytest.mark.parametrize("size_threshold", [1024, 0])
def test_a_run_reads_it_beside_the_model_and_not_beside_the_graph(size_threshold, tmp_path):
    path = save(tmp_path / "models", size_threshold)
    stages = "{x: {op: input, shape: [1, 16, 4, 4]}, net: {op: model, inputs: x, onnx: models/m.onnx}, result: {op: output, inputs: net}}"  # noqa: E501
    (tmp_path / "g.yaml").write_text(f"stages: {stages}")
    expected = run_onnxruntime(model().SerializeToString(), [X])[0]
    for opened in (path, tmp_path / "g.yaml"):
        np.testing.assert_allclose(run(opened), expected, atol=1e-4)
    assert data_paths("models/m.onnx", path.read_bytes()) == ("models/m.onnx.data",)


def test_new_weights_in_the_same_file_are_used_and_a_short_file_is_named(tmp_path):
    path, data = save(tmp_path), tmp_path / "m.onnx.data"
    assert run(path).any()
    data.write_bytes(bytes(data.stat().st_size + 1))
    assert not run(path).any()
    data.write_bytes(bytes(10))
    with pytest.raises(InputError, match="ends before the weights of 'w'"):
        run(path)


def test_a_location_that_is_no_text_is_refused(tmp_path):
    path = save(tmp_path)
    path.write_bytes(path.read_bytes().replace(b"m.onnx.data", b"m.onnx.dat\xff"))
    with pytest.raises(InputError, match="no valid place"):
        neatviz.load(path)


def test_a_shape_that_lies_in_a_missing_file_names_it(tmp_path):
    path = save(tmp_path, size_threshold=0)
    (tmp_path / "m.onnx.data").unlink()
    with pytest.raises(InputError, match=r"depends on values in 'm\.onnx\.data'"):
        neatviz.load(path)


@pytest.mark.parametrize("location", ["../secret", "/secret", "a/../../secret", "..\\secret", "C:secret", ""])
def test_a_place_outside_the_folder_is_refused(location, tmp_path):
    path = save(tmp_path)
    edited = onnx.load(path, load_external_data=False)
    edited.graph.initializer[0].external_data[0].value = location
    path.write_bytes(edited.SerializeToString())
    with pytest.raises(InputError, match="not a file in the model's folder"):
        neatviz.load(path)


def test_a_link_may_not_leave_the_folder_unless_the_model_lies_there_too(tmp_path):
    path = save(tmp_path / "blobs")
    (links := tmp_path / "links").mkdir()
    (links / "m.onnx.data").symlink_to(tmp_path / "blobs" / "m.onnx.data")
    (links / "m.onnx").symlink_to(path)
    assert run(links / "m.onnx").any()
    (links / "copy.onnx").write_bytes(path.read_bytes())
    with pytest.raises(InputError, match="leaves the folder"):
        run(links / "copy.onnx")


def test_indices_among_the_weights_are_read_so_that_their_gather_stays_on_the_mla(tmp_path):
    """As torch writes ConvNeXt's head."""
    text = "(float[1,320,2,2] x) => (y) {c = Conv(x, w)  f = Reshape(c, flat)  y = Gather(f, all)}"
    onnx_model = parse(text, w=(320, 320, 2, 2), flat=np.array([-1]), all=np.arange(320).reshape(1, -1, 1, 1))
    onnx.save(onnx_model, tmp_path / "m.onnx", save_as_external_data=True, location="m.onnx.data")
    route = neatviz.plan(neatviz.load(tmp_path / "m.onnx"))
    assert [step.processor for step in route.steps if step.op == "model"] == ["MLA"]
