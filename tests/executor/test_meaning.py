"""What a tensor stands for survives views, conversions and odd inputs."""

import cv2
import numpy as np
import pytest
from onnx import TensorProto, helper
from skimage import data

import neatviz
from neatviz.kernels.scene import generate_scene
from tests.graphs import chain, graph, plan

OUT = ("out", "output")


def run(stages, given, files=None, **header):
    return neatviz.execute(neatviz.plan(graph(chain(*stages, OUT), files, **header)), {"in": given}).outputs[
        "out"
    ]


def test_boxes_found_in_a_region_are_in_the_whole_pictures_pixels():
    region = generate_scene(320, 320)[0]
    whole = np.pad(region, [(200, 120), (300, 20), (0, 0)])
    detect = [
        ("norm", "normalize"),
        ("net", "model", {"onnx": "tiny_detector.onnx"}),
        ("boxes", "box_decode"),
    ]
    alone = run([("in", "image", {"width": 320, "height": 320}), *detect], region)
    cut = ("cut", "slice", {"begin": [200, 300, 0], "end": [520, 620, 3]})
    inside = run([("in", "image", {"width": 640, "height": 640}), cut, *detect], whole)
    assert len(alone) > 2
    np.testing.assert_allclose(inside[:, :4], alone[:, :4] + [300, 200, 300, 200], atol=0.01)


@pytest.mark.parametrize("platform", ["modalix", "cpu"])
def test_an_int8_input_is_read_by_the_models_range(platform):
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, 4]) for name in "xy")
    model = helper.make_model(helper.make_graph([helper.make_node("Relu", ["x"], ["y"])], "relu", [x], [y]))
    stages = (
        ("in", "input", {"shape": [1, 4], "dtype": "int8"}),
        ("net", "model", {"onnx": "m", "input_range": [0, 1]}),
    )
    found = run(stages, [[-128, 0, 64, 127]], {"m": model.SerializeToString()}, platform=platform)
    np.testing.assert_allclose(found, [[0, 0.5, 0.75, 1]], atol=0.01)


def test_a_bare_nchw_tensor_is_normalised_by_plane():
    stages = (
        ("in", "input", {"shape": [1, 3, 8, 10]}),
        ("norm", "normalize", {"mean": [0, 1, 2]}),
        ("same", "layout"),
    )
    found = run(stages, np.zeros((1, 3, 8, 10)))
    np.testing.assert_array_equal(found, np.broadcast_to(np.reshape([0, -1, -2], (3, 1, 1)), (1, 3, 8, 10)))


def test_detessellate_remembers_what_it_is_not_told():
    values = np.random.default_rng(0).integers(-128, 128, (5, 6, 32), np.int8)
    source = ("in", "input", {"shape": [5, 6, 32], "dtype": "int8"})
    stages = (
        source,
        ("tiles", "tessellate", {"cblock": True}),
        ("back", "detessellate", {"shape": [5, 6, 32]}),
    )
    np.testing.assert_array_equal(run(stages, values), values)


@pytest.mark.parametrize("side", [4, 8])
def test_a_bgr_camera_takes_bgr_at_any_size(side):
    camera = ("in", "camera", {"width": 4, "height": 4, "format": "bgr"})
    assert run([camera], np.full((side, side, 3), [10, 20, 30], np.uint8))[0, 0].tolist() == [10, 20, 30]


def test_resizing_before_colour_gives_the_same_fused_or_not():
    camera, fit = (
        ("in", "camera", {"width": 512, "height": 512}),
        ("fit", "resize", {"width": 224, "height": 224}),
    )
    stages = camera, fit, ("rgb", "color_convert"), ("norm", "normalize"), ("q", "quantize", {"scale": 127})
    np.testing.assert_array_equal(run(stages, data.astronaut()), run(stages, data.astronaut(), fuse=False))


def test_a_zero_point_alone_is_refused():
    with pytest.raises(neatviz.InputError, match="without 'scale'"):
        plan(chain(("in", "input", {"shape": [4]}), ("q", "quantize", {"zero_point": 3})))


def test_a_single_yolo_output_gives_opencvs_boxes():
    rng = np.random.default_rng(0)
    predictions = np.vstack(
        [rng.uniform(100, 300, (2, 500)), rng.uniform(20, 90, (2, 500)), rng.random((3, 500)) ** 4]
    )
    found = run(
        [("in", "input", {"shape": [1, 7, 500]}), ("boxes", "box_decode", {"top_k": 500})], predictions
    )
    sized = np.vstack([predictions[:2] - predictions[2:4] / 2, predictions[2:4]]).T
    scores, classes = predictions[4:].max(axis=0), predictions[4:].argmax(axis=0)
    kept = cv2.dnn.NMSBoxesBatched(sized, scores.astype(np.float32), classes.astype(np.int32), 0.25, 0.45)
    assert 50 < len(kept) < np.count_nonzero(scores > 0.25)
    expected = np.column_stack([sized[:, :2], sized[:, :2] + sized[:, 2:], scores, classes])[kept]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "int64", "uint64"])
def test_a_cast_to_whole_numbers_clips_and_never_wraps(dtype):
    stages = [("in", "input", {"shape": [3]}), ("whole", "cast", {"dtype": dtype})]
    low, middle, high = run(stages, np.float32([-1e30, 6.6, 1e30]), platform="cpu").tolist()
    assert (low, middle) == (np.iinfo(dtype).min, 7)
    assert high == pytest.approx(np.iinfo(dtype).max, rel=1e-15)
