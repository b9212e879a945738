"""The generated scene, and the bundled models that read it. OpenCV does the work around them."""

import runpy

import cv2
import numpy as np
import pytest

from neatviz.kernels.scene import SCENE_CLASSES, generate_scene
from neatviz.networks.reading import read_network
from neatviz.networks.splitting import OperatorRule, split_network
from tests.networks.models import SAMPLES, assert_matches_onnxruntime, run_pieces, run_whole


def bundled(name):
    return read_network((SAMPLES / f"{name}.onnx").read_bytes())


def through_int8(x):
    low, step = x.min(), (x.max() - x.min()) / 255 or 1
    return (np.round((x - low) / step) * step + low).astype(np.float32)


def camera_input(picture, side, stretch=False):
    """Through 4:2:0 chroma, a resize and int8. Also gives the scale and offset of x1, y1, x2, y2."""
    height, width = picture.shape[:2]
    picture = cv2.cvtColor(cv2.cvtColor(picture, cv2.COLOR_RGB2YUV_I420), cv2.COLOR_YUV2RGB_I420)
    scale = side / np.array([width, height] if stretch else [max(width, height)] * 2)
    size = np.round(scale * (width, height)).astype(int)
    left, top = (side - size) // 2
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[top : top + size[1], left : left + size[0]] = cv2.resize(picture, size)
    return through_int8(canvas.transpose(2, 0, 1)[None] / 255), np.tile(scale, 2), np.tile([left, top], 2)


def detect(picture, stretch=False):
    x, scale, offset = camera_input(picture, 320, stretch)
    heads = [through_int8(head)[0] for head in run_whole(bundled("tiny_detector"), [x])]
    found, scores, classes = [], [], []
    for distances, probabilities in zip(heads[:2], heads[2:], strict=True):
        for kind, row, column in np.argwhere(probabilities > 0.25):
            centre = np.array([column, row] * 2) + 0.5
            found.append((centre + distances[:, row, column] * [-1, -1, 1, 1]) * 320 / distances.shape[1])
            scores.append(float(probabilities[kind, row, column]))
            classes.append(int(kind))
    sized = [[*box[:2], *(box[2:] - box[:2])] for box in found]
    kept = cv2.dnn.NMSBoxesBatched(sized, scores, classes, 0.25, 0.45) if found else []
    return [((found[index] - offset) / scale, classes[index]) for index in kept]


def overlap(a, b):
    shared = np.prod(np.maximum(np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2]), 0))
    return shared / (np.prod(a[2:4] - a[:2]) + np.prod(b[2:4] - b[:2]) - shared)


@pytest.mark.parametrize("stretch", [False, True])
@pytest.mark.parametrize("size", [(1920, 1080), (1280, 720), (640, 480), (480, 640)])
def test_the_detector_finds_each_object_once(size, stretch):
    for seed in range(8):
        picture, objects = generate_scene(*size, seed)
        found = detect(picture, stretch)
        assert len(found) == len(objects)
        for truth in objects:
            assert any(kind == truth[4] and overlap(box, truth) > 0.8 for box, kind in found)


def test_a_patch_of_two_classes_colours_spoils_no_other_box():
    picture, objects = generate_scene(1280, 720, 0)
    picture[:40, :200] = 255, 255, 0
    found = detect(picture)
    assert all(any(overlap(box, truth) > 0.8 for box, _ in found) for truth in objects)


def test_the_detector_finds_nothing_in_grey():
    assert detect(np.full((480, 640, 3), 90, np.uint8)) == []


def test_the_classifier_splits_in_three_and_names_the_class_that_covers_most():
    network = bundled("split_net")
    table = dict.fromkeys(["Conv", "Relu", "GlobalAveragePool", "Flatten", "Gemm", "Softmax"], OperatorRule())
    pieces = split_network(network, table, "int8")
    assert [piece.accelerated for piece in pieces] == [True, False, True]
    checked = 0
    for seed in range(20):
        picture, objects = generate_scene(640, 480, seed)
        kinds = objects[:, 4].astype(int)
        areas = np.prod(objects[:, 2:4] - objects[:, :2], axis=1) * np.array([np.pi / 4, 0.99, 0.75])[kinds]
        cover = np.bincount(kinds, areas)
        if np.sort(cover)[-1] > 1.1 * np.sort(cover)[-2]:
            (probabilities,) = run_pieces(network, pieces, [camera_input(picture, 96)[0]])
            assert probabilities.argmax() == cover.argmax()
            checked += 1
    assert checked >= 10


@pytest.mark.parametrize("name", ["tiny_detector", "tiny_classifier", "split_net"])
def test_a_bundled_model_is_what_the_script_makes_and_matches_onnxruntime(name):
    data = (SAMPLES / f"{name}.onnx").read_bytes()
    assert runpy.run_path(str(SAMPLES.parent / "scripts" / "make_models.py"))[name]() == data
    assert assert_matches_onnxruntime(data).labels == SCENE_CLASSES


@pytest.mark.parametrize("size", [(1, 1), (2, 3), (1, 500), (4000, 2), (97, 61), (640, 480)])
def test_a_scene_of_any_size_holds_separate_objects_of_every_class(size):
    for seed in range(10):
        picture, objects = generate_scene(*size, seed)
        assert (picture.shape, picture.dtype) == ((size[1], size[0], 3), np.uint8)
        assert 4 <= len(objects) <= 6
        assert set(objects[:, 4]) == {0, 1, 2}
        assert (objects[:, :2] >= 0).all()
        assert (objects[:, 2:4] <= size).all()
        assert all(overlap(a, b) == 0 for index, a in enumerate(objects) for b in objects[:index])


def test_the_boxes_are_tight_around_the_coloured_pixels():
    picture, objects = generate_scene(1280, 720, 3)
    regions = cv2.connectedComponentsWithStats((np.ptp(picture, axis=2) > 60).astype(np.uint8))[2][1:]
    measured = sorted([x, y, x + w, y + h] for x, y, w, h, _ in regions)
    np.testing.assert_allclose(measured, sorted(objects[:, :4].tolist()), atol=1.5)
    assert np.array_equal(picture, generate_scene(1280, 720, 3)[0])
