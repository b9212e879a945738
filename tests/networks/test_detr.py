"""The expected numbers are those of transformers 5.27's DetrForObjectDetection, on the same weights and input."""

import math
import zlib

import numpy as np
import pytest
import skimage.data

import neatviz
from neatviz.base.errors import InputError
from neatviz.networks.detr import build_detr
from neatviz.networks.reading import read_network
from neatviz.networks.zoo import download, is_downloaded, zoo_model
from tests.networks.models import run_onnxruntime, run_whole

NAME = "detr_resnet50.onnx"


def seeded_weight(name, shape):
    """Noise at a scale that keeps the queries apart. RandomState's numbers never change with numpy's version."""
    noise = np.resize(np.random.RandomState(zlib.crc32(name.encode())).normal(size=10_007).astype("f"), shape)
    if "position" in name:
        return 2 * noise
    if len(shape) > 1:
        gain = 0.3 if "out_proj" in name and "self_attn" in name else 1
        return noise * np.float32(gain / math.sqrt(math.prod(shape[1:])))
    return noise / 10 + name.endswith(("weight", "running_var"))


def normalized(picture):
    pixels = (picture / 255 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
    return pixels.transpose(2, 0, 1)[None].astype(np.float32)


SMALL_CAT = normalized(skimage.data.chelsea()[::4, ::4])  # 75×113, so neither side is whole cells
FRAMED_CAT = normalized(np.pad(skimage.data.chelsea(), [(90, 90), (94, 95), (0, 0)], constant_values=114))


def assert_rows(outputs, queries, logits, boxes, tolerance):
    """`logits` are those of person, cat and no object."""
    np.testing.assert_allclose(outputs[0][0, queries][:, [1, 17, 91]], logits, atol=tolerance)
    np.testing.assert_allclose(outputs[1][0, queries], boxes, atol=tolerance)


@pytest.fixture(scope="module")
def downloaded(tmp_path_factory):
    """In a cache of its own, so that the tests of every sample do not run the model too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEATVIZ_CACHE", str(tmp_path_factory.mktemp("cache")))
        try:
            download(NAME)
        except InputError as error:
            pytest.skip(f"needs a download: {error}")
        assert is_downloaded(NAME), "The built file's checksum has changed."
        yield


def test_with_seeded_weights_it_agrees_with_transformers_and_onnxruntime():
    model = build_detr(seeded_weight, (), *SMALL_CAT.shape[2:])
    ours = run_whole(read_network(model), [SMALL_CAT])
    logits = [[0.4006, -0.4093, 0.4415], [0.4161, -0.3342, 0.5478], [0.3682, -0.5021, 0.5925]]
    boxes = [
        [0.4976, 0.5539, 0.4964, 0.7583],
        [0.5044, 0.574, 0.4884, 0.7512],
        [0.5047, 0.5603, 0.4894, 0.755],
    ]
    assert_rows(ours, [0, 6, 99], logits, boxes, 1e-4)
    for mine, theirs in zip(ours, run_onnxruntime(model, [SMALL_CAT]), strict=True):
        np.testing.assert_allclose(mine, theirs, atol=1e-4)


def test_with_the_real_weights_it_agrees_with_transformers(downloaded):
    network, weightless = read_network(zoo_model(NAME)), read_network(build_detr(None))
    logits = [[-3.1838, 1.7418, 9.6183], [0.1161, 11.2681, 6.8087], [-3.5867, 3.0082, 9.9678]]
    boxes = [
        [0.4857, 0.7062, 0.9673, 0.5797],
        [0.4777, 0.5091, 0.6566, 0.6665],
        [0.533, 0.5867, 0.7767, 0.6992],
    ]
    assert_rows(run_whole(network, [FRAMED_CAT]), [0, 71, 99], logits, boxes, 3e-3)
    assert (len(network.labels), network.labels[1], network.labels[17]) == (91, "person", "cat")
    assert (network.facts.task, network.facts.head) == ("detect", "DETR")
    for measure in ("macs", "parameters", "inputs", "outputs", "facts"):
        assert getattr(network, measure) == getattr(weightless, measure)


def test_without_weights_the_sample_plans_as_one_piece_on_the_mla(tmp_path, monkeypatch):
    monkeypatch.setenv("NEATVIZ_CACHE", str(tmp_path))
    route = neatviz.plan(neatviz.load("find_objects"))
    assert [step.processor for step in route.steps if step.role == "model"] == ["MLA"]
    assert "--download" in neatviz.execute(route).stopped["net"]


@pytest.mark.parametrize(
    ("picture", "coco_id", "inside", "outside"),
    [("chelsea", 17, (490, 380), (1240, 300)), ("astronaut", 1, (580, 230), (1000, 300))],
)
def test_the_sample_finds_the_cat_and_the_person_through_the_int8_route(
    downloaded, picture, coco_id, inside, outside
):
    """`inside` is on the face and `outside` is in the background, in the sample's 1280×960 frame."""
    route = neatviz.plan(neatviz.load("find_objects"))
    assert {route.buffer[name].type.dtype for name in route.step["net"].outputs} == {"int8"}
    results = neatviz.execute(route, {"photo": getattr(skimage.data, picture)()})
    ((left, top, right, bottom, score, found),) = results.outputs["result.1"]
    assert (found, score > 0.98) == (coco_id, True)
    assert [left < x < right and top < y < bottom for x, y in (inside, outside)] == [True, False]
    assert not any("clipped" in note for note in results.notes)
