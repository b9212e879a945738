"""What the Run tab's worker sends back, against the arrays themselves."""

import io
import pickle

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import neatviz
from neatviz.graph.tensor import ITEM_BYTES, TensorType, numpy_dtype, picture_type
from neatviz.kernels.colour import convert_colour
from neatviz.ops.base import Tensor
from neatviz.render.previews import preview
from neatviz.ui.jobs.running import outputs_as_npz, run_frame


def pixels(shown):
    return np.asarray(Image.open(io.BytesIO(shown.picture.data)).convert("RGB")).astype(int)


@pytest.mark.parametrize("format", ["rgb", "bgr", "nv12", "i420"])
def test_a_red_picture_is_red_in_every_format(format):
    red = np.full((20, 30, 3), (220, 30, 30), np.uint8)
    shown = pixels(preview(Tensor(convert_colour(red, "rgb", format), picture_type(30, 20, format)), 90))
    assert shown.shape == (60, 90, 3) and np.abs(shown - (220, 30, 30)).max() <= 3


@given(
    st.lists(st.sampled_from([1, 2, 3, 7, 40]), max_size=4),
    st.sampled_from(sorted(ITEM_BYTES)),
    st.booleans(),
    st.sampled_from([0.0, 1.0, np.nan, np.inf]),
)
def test_any_tensor_has_a_bounded_preview(shape, dtype, channels_first, odd):
    values = np.asarray(np.random.default_rng(0).random(shape) * 100)
    values.flat[0] = odd if "float" in dtype else 0
    tensor = Tensor(values.astype(numpy_dtype(dtype)), TensorType(tuple(shape), dtype, None, channels_first))
    with np.errstate(all="ignore"):
        shown = preview(tensor, 64)
    assert shown.text or max(pixels(shown).shape) <= 64


def test_a_head_is_brightest_where_its_value_is():
    head = np.zeros((1, 5, 8, 8), np.float32)
    head[0, 3, 2, 6] = 1
    shown = pixels(preview(Tensor(head, TensorType(head.shape, "float32", channels_first=True)), 80))
    assert [index // 10 for index in np.unravel_index(shown.sum(axis=2).argmax(), (80, 80))] == [2, 6]


def test_boxes_lie_on_their_own_picture_and_the_download_is_the_result():
    route = neatviz.plan(neatviz.load("doorbell"))
    report, boxes = run_frame(route, {}), neatviz.execute(route).outputs["result"]
    (result,) = report.results
    shares = np.array([score.box for score in result.shown.scores])
    assert len(boxes) and np.allclose(shares * [1920, 1080, 1920, 1080], boxes[:, :4], atol=0.01)
    assert result.source.picture.width / result.source.picture.height == pytest.approx(16 / 9, rel=0.01)
    for npz in (report.npz, outputs_as_npz(route, {})):
        assert np.array_equal(np.load(io.BytesIO(npz))["result"], boxes)


def test_boxes_that_a_result_has_drawn_are_not_shown_on_the_picture_again():
    drawn, boxes = run_frame(neatviz.plan(neatviz.load("draw_boxes")), {}).results
    assert drawn.shown.picture and boxes.shown.scores and boxes.source is None


def test_encoded_sound_plays_as_what_went_in():
    graph = neatviz.loads("stages: {mic: {op: wav, sample_rate: 8000}, call: {op: g711_encode, inputs: mic}}")
    (result,) = run_frame(neatviz.plan(graph), {}).results
    (heard, rate), (spoken, _) = (soundfile.read(io.BytesIO(x.wav)) for x in (result.shown, result.source))
    assert rate == 8000 and spoken.std() > 0.1 and np.abs(heard - spoken).max() < 0.04


def test_large_tensors_come_back_as_small_previews():
    text = "stages: {a: {op: input, shape: [3000, 3000]}, result: {op: output, inputs: a}}"
    report = run_frame(neatviz.plan(neatviz.loads(text)), {})
    assert report.output_bytes == 36_000_000 and report.npz is None
    assert len(pickle.dumps(report)) < 2_000_000


def test_the_lecture_workloads_have_fitting_pictures():
    graph = neatviz.loads(
        """
        platform: cpu
        stages:
          a: {op: input, shape: [40, 40, 3], dtype: uint8}
          b: {op: input, shape: [8, 8, 3], dtype: uint8}
          table: {op: cdp_accumulate, inputs: [a, b]}
          where: {op: cdp_backtrack, inputs: table}
          dense: {op: dense_descriptors, inputs: a}
        """
    )
    captions = {card.buffer: card.shown.caption for card in run_frame(neatviz.plan(graph), {}).cards}
    assert "last plane" in captions["table.out"] and "matched row" in captions["where.out"]
    assert "each descriptor" in captions["dense.out"]
