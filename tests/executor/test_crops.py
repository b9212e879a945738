"""Crops against OpenCV, and through everything that may read them."""

import cv2
import numpy as np
import pytest
from skimage import data

import neatviz
from neatviz.kernels.scene import generate_scene
from tests.graphs import graph, plan
from tests.networks.models import build

CAT = data.chelsea()
ROWS = 6
SOURCES = {
    "photo": {"op": "input", "shape": CAT.shape, "dtype": "uint8"},
    "boxes": {"op": "input", "shape": [ROWS, 6]},
}


def listed(*corners):
    """Every other row is an empty slot."""
    rows = np.zeros((ROWS, 6), np.float32)
    for index, box in enumerate(corners):
        rows[2 * index + 1] = [*box, 0.5 + index / 10, index]
    return rows


def cut(**keys):
    return {"op": "crop", "inputs": ["photo", "boxes"], "width": 48, "height": 32, **keys}


def output(*inputs):
    return {"op": "output", "inputs": list(inputs)}


def opencv_crop(picture, box, mode, width=48, height=32):
    x1, y1, x2, y2 = (int(each) + 600 for each in box)
    region = cv2.copyMakeBorder(picture, *[600] * 4, cv2.BORDER_CONSTANT, value=[114] * 3)[y1:y2, x1:x2]
    if mode == "stretch":
        return cv2.resize(region, (width, height))
    scale = (min if mode == "letterbox" else max)(width / (x2 - x1), height / (y2 - y1))
    across, down = (max(1, int(side * scale + 0.5 + 1e-9)) for side in (x2 - x1, y2 - y1))
    scaled = cv2.copyMakeBorder(
        cv2.resize(region, (across, down)), *[48] * 4, cv2.BORDER_CONSTANT, value=[114] * 3
    )
    left, top = 48 - int((width - across) / 2), 48 - int((height - down) / 2)
    return scaled[top : top + height, left : left + width]


@pytest.mark.parametrize("mode", ["letterbox", "stretch", "crop"])
def test_crops_equal_opencvs_inside_and_outside_the_frame(mode):
    stages = {**SOURCES, "cut": cut(mode=mode, inputs=["boxes", "photo"]), "out": output("cut")}
    runner, rng = neatviz.Runner(plan(stages)), np.random.default_rng(1)
    for _ in range(15):
        starts = rng.integers(-120, 480, (3, 2))
        corners = np.hstack([starts, starts + rng.integers(4, 300, (3, 2))])
        results = runner.step({"photo": CAT, "boxes": listed(*corners)})
        assert np.array_equal(results.crops["out"].array[:, :4], corners)
        for own, box in zip(results.outputs["out"], corners, strict=True):
            assert np.abs(own.astype(int) - opencv_crop(CAT, box, mode)).max() <= 2


def test_boxes_are_in_the_sources_pixels_even_after_a_resize():
    fit = {"op": "resize", "inputs": "photo", "width": 902, "height": 700}
    stages = {**SOURCES, "fit": fit, "cut": cut(inputs=["fit", "boxes"]), "out": output("fit", "cut")}
    outputs = neatviz.execute(plan(stages), {"photo": CAT, "boxes": listed((100, 50, 200, 120))}).outputs
    expected = opencv_crop(outputs["out.0"], (200, 150, 400, 290), "letterbox")
    assert np.abs(outputs["out.1"][0].astype(int) - expected).max() <= 2


def test_absurd_boxes_give_a_crop_each_and_the_weakest_go_when_there_is_no_room():
    rows = listed((-1e30, 0, 1e30, np.inf), (np.nan, 5, 9, 9), (50, 50, 40, 50))
    stages = {**SOURCES, "cut": cut(max=3), "out": output("cut")}
    assert neatviz.execute(plan(stages), {"boxes": rows}).outputs["out"].shape == (3, 32, 48, 3)
    results = neatviz.execute(plan(stages | {"cut": cut(max=2)}), {"boxes": rows})
    assert results.crops["out"].array[:, 5].tolist() == [1, 2]
    assert any("the weakest were not cropped" in note for note in results.notes)


@pytest.mark.parametrize(("platform", "most"), [("modalix", 4), ("tesla-t4", 4), ("cpu", 1)])
def test_each_crop_gets_what_it_would_get_alone(platform, most):
    """Through fused steps, a tap, a view, a split model with its boundary, transfers, and a join."""
    readers = {
        "norm": {"op": "normalize", "inputs": "cut"},
        "seen": {"op": "tap", "inputs": "norm"},
        "net": {"op": "model", "inputs": "seen", "onnx": "split_net.onnx"},
        "flat": {"op": "reshape", "inputs": "net", "shape": [3]},
        "bias": {"op": "input", "shape": [3]},
        "sum": {"op": "vector_add", "inputs": ["bias", "flat"]},
        "out": output("sum", "bias"),
    }
    crops = cut(width=96, height=96, count=0.5, max=most)
    runner = neatviz.Runner(plan({**SOURCES, "cut": crops, **readers}, platform=platform), inspect=True)
    alone = plan(
        {"cut": {"op": "input", "shape": [96, 96, 3], "dtype": "uint8"}, **readers}, platform=platform
    )
    corners = [(10, 20, 200, 120), (300, 100, 400, 290), (-20, -20, 90, 90)]
    for count in (min(3, most), 0, 1):
        results = runner.step({"photo": CAT, "boxes": listed(*corners[:count])})
        singles = [
            neatviz.execute(alone, {"cut": each}) for each in results.stage_outputs["cut", "out"].array
        ]
        assert results.outputs["out.0"].shape == (count, 3)
        assert (results.outputs["out.1"].shape, results.taps["seen"].shape) == ((3,), (count, 96, 96, 3))
        assert results.outputs["out.0"].tolist() == [each.outputs["out.0"].tolist() for each in singles]


def test_transfers_copy_the_crops_that_there_are():
    norm = {"op": "normalize", "inputs": "cut", "pin": "GPU"}
    route = plan(
        {**SOURCES, "cut": cut(count=2.5, pin="CPU"), "norm": norm, "out": output("norm")},
        platform="tesla-t4",
    )
    one = 48 * 32 * 3 * (1 + 4)
    copied = [neatviz.execute(route, {"boxes": listed(*[(0, 0, 9, 9)] * n)}).transfer_bytes for n in range(4)]
    assert (copied, route.transfer_bytes) == ([0, one, 2 * one, 3 * one], 2.5 * one)


@pytest.mark.parametrize("platform", ["modalix", "cpu"])
def test_boxes_found_in_a_crop_lie_in_the_frame_and_can_be_cropped_again(platform):
    picture, truth = generate_scene(1280, 720)
    stages = {
        "photo": {"op": "input", "shape": picture.shape, "dtype": "uint8"},
        "boxes": SOURCES["boxes"],
        "cut": cut(width=400, height=400, count=2),
        "fit": {"op": "resize", "inputs": "cut", "width": 320, "height": 320},
        "norm": {"op": "normalize", "inputs": "fit"},
        "net": {"op": "model", "inputs": "norm", "onnx": "tiny_detector.onnx", "input_range": [0, 1]},
        "inner": {"op": "box_decode", "inputs": "net", "top_k": 10},
        "again": cut(inputs=["photo", "inner"], count=5, max=12),
        "out": output("inner", "again"),
    }
    regions = listed((0, 0, 1280, 360), (100, 360, 1400, 800))
    results = neatviz.execute(plan(stages, platform=platform), {"photo": picture, "boxes": regions})
    assert results.outputs["out.0"].shape == (2, 10, 6)
    found = results.outputs["out.0"][results.outputs["out.0"][..., 4] > 0]
    for *corners, kind in truth[truth[:, 0] > 100]:
        assert np.abs(found[found[:, 5] == kind, :4] - corners).max(axis=1).min() < 20
    assert np.array_equal(results.crops["out.1"].array, found)
    assert len(results.outputs["out.1"]) == len(found)


def test_key_points_found_in_a_crop_lie_in_the_frame():
    """The network always finds one pose, in the middle of its input."""
    pose = np.zeros((1, 8, 100), np.float32)
    pose[0, :, 0] = [24, 16, 12, 8, 0.9, 30, 20, 1]
    text = "(float[1,3,32,48] x) => (float[1,8,100] y) { m = ReduceMean<keepdims=0>(x) z = Sub(m, m) y = Add(pose, z) }"
    stages = {
        **SOURCES,
        "cut": cut(mode="stretch"),
        "norm": {"op": "normalize", "inputs": "cut"},
        "net": {"op": "model", "inputs": "norm", "onnx": "pose.onnx"},
        "poses": {"op": "box_decode", "inputs": "net", "key_points": 1},
        "out": output("poses"),
    }
    route = plan(stages, files={"pose.onnx": build(text, pose=pose)}, platform="cpu")
    found = neatviz.execute(route, {"boxes": listed((100, 50, 196, 146), (-8, 0, 40, 32))}).outputs["out"]
    expected = [[136, 86, 160, 110, 0.9, 0, 160, 110, 1], [10, 12, 22, 20, 0.9, 0, 22, 20, 1]]
    assert np.allclose(found[:, 0], expected)


def test_crops_of_different_boxes_are_not_paired():
    stages = {**SOURCES, "a": cut(), "b": cut(max=1)}
    stages |= {"both": {"op": "pack", "inputs": ["a", "b"]}, "out": output("both", "a", "b")}
    results = neatviz.execute(plan(stages), {"boxes": listed((0, 0, 9, 9), (5, 5, 20, 20))})
    assert "cannot be paired" in results.stopped["both"]
    assert {name: len(array) for name, array in results.outputs.items()} == {"out.1": 2, "out.2": 1}


def test_the_plan_times_the_mean_and_sizes_for_the_most():
    def planned(count):
        return plan({**SOURCES, "cut": cut(count=count, max=9), "out": output("cut")}, fuse=False)

    operations = [planned(count).step["cut"].demand for count in (0.5, 4)]
    few, many = (each.works[0].operations * each.repeat for each in operations)
    assert (many, planned(4).buffer["cut.out"].shape) == (8 * few, (9, 32, 48, 3))


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"cut": cut(count=5, max=4)}, "more than 'max'"),
        ({"cut": cut(inputs=["photo", "photo"])}, "It needs boxes"),
        ({"cut": cut(inputs=["boxes", "boxes"])}, "It needs a picture"),
        ({"photo": {"op": "camera"}}, "color_convert"),
        ({"gate": {"op": "motion", "inputs": "cut"}}, "before the crop"),
    ],
)
def test_bad_wiring_is_named(changed, message):
    with pytest.raises(neatviz.InputError, match=message):
        neatviz.plan(graph({**SOURCES, "cut": cut(), **changed}))
