"""The decoding inside Ultralytics' own exports, run by onnxruntime, against box_decode on the raw heads."""

import re
import tarfile

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.utils import Extractor

from neatviz.graph.tensor import Framing
from tests.ops.detectors import decode, plain_choice

NAMES = ("yolo26n", "yolov8n_nms", "yolov8n_seg")
SQUARE = Framing(640, 640, 640, 640)


@pytest.fixture(scope="module")
def exports(shared_data):
    with tarfile.open(shared_data / "exports.tar.xz", "r:xz") as archive:
        return {
            member.name.removesuffix(".onnx"): onnx.load_from_string(archive.extractfile(member).read())
            for member in archive
            if member.name.removesuffix(".onnx") in NAMES
        }


def run_tail(model):
    """Random raw heads, grouped by grid, and what the rest of the model makes of them."""
    last_layers = re.compile(r".*/cv([234])\.\d/cv\1\.\d\.2/Conv_output_0")
    names = [node.output[0] for node in model.graph.node if last_layers.fullmatch(node.output[0])]
    tail = Extractor(onnx.shape_inference.infer_shapes(model)).extract_model(names, ["output0"])
    session, random = onnxruntime.InferenceSession(tail.SerializeToString()), np.random.default_rng(0)
    heads = {
        given.name: random.normal(*((-9, 2) if "/cv3." in given.name else (4, 1)), given.shape).astype(
            np.float32
        )
        for given in session.get_inputs()
    }
    return list(heads.values()), session.run(None, heads)[0]


@pytest.mark.parametrize("name", ["yolo26n", "yolov8n_seg"])
def test_raw_heads_and_the_single_output_give_the_same_boxes(exports, name):
    heads, single = run_tail(exports[name])
    expected = plain_choice(single[0].T, 80, size=(640, 640))[:, :6]
    assert len(expected) > 20
    for inputs in (heads, [single]):
        np.testing.assert_allclose(decode(inputs, framing=SQUARE, names=80)[0], expected, atol=0.01)


def test_an_export_with_its_own_suppression(exports):
    heads, rows = run_tail(exports["yolov8n_nms"])
    expected = rows[0, rows[0, :, 4] > 0.25]
    expected[:, :4] = expected[:, :4].clip(0, 640)
    assert 20 < len(expected) < 300
    np.testing.assert_allclose(decode([rows], framing=SQUARE)[0], expected, atol=0.01)
    np.testing.assert_allclose(
        decode(heads, {"nms_iou_threshold": 0.7}, framing=SQUARE)[0], expected, atol=0.01
    )
