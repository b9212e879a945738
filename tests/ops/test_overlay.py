"""What overlay and the previews draw beyond upright boxes."""

from dataclasses import replace
from io import BytesIO

import cv2
import numpy as np
import pytest
from PIL import Image

import neatviz
from neatviz.graph.tensor import BoxColumns, Framing, TensorType, picture_type
from neatviz.kernels.overlay import CLASS_COLOURS
from neatviz.ops.base import Tensor
from neatviz.ops.overlay import Overlay, draw_detections
from neatviz.render.previews import preview
from tests.graphs import plan

BLACK = np.zeros((120, 160, 3), np.uint8)
TURNED, POSED, TRACKED = BoxColumns(has_angle=True), BoxColumns(key_points=17), BoxColumns(has_track_id=True)


def inked(rows, columns, frame=BLACK, **options):
    return draw_detections(frame, np.float32(rows), columns, **{"captions": False} | options).any(axis=2)


def test_a_turned_box_lies_on_opencvs_outline():
    drawn = inked([[40, 45, 120, 75, 0.9, 0, 0.5]], TURNED, thickness=3)
    corners = np.rint(cv2.boxPoints(((80, 60), (80, 30), np.degrees(0.5)))).astype(int)
    thin, thick = (cv2.polylines(np.zeros(drawn.shape), [corners], True, 1, width) > 0 for width in (1, 6))
    assert drawn[thin].mean() > 0.95
    assert not drawn[~thick].any()


def test_limbs_join_only_visible_key_points():
    points = np.zeros((17, 3))
    points[[5, 7, 9, 16]] = [20, 20, 1], [100, 20, 1], [100, 100, 0.2], [20, 100, 1]  # an arm, and an ankle
    drawn = inked([[0, 0, 0, 0, 0.9, 0, *points.ravel()]], POSED, thickness=2)
    assert [drawn[y, x] for x, y in [(60, 20), (20, 100), (100, 60), (100, 100), (20, 60)]] == [1, 1, 0, 0, 0]


def test_a_mask_tints_its_place_in_a_letterboxed_picture():
    masks = np.zeros((2, 10, 20), np.uint8)
    masks[1, 2:6, 5:10] = masks[0] = 1  # the first row is empty, so its mask is not drawn
    rows, framing = [[0] * 6, [0, 0, 0, 0, 0.9, 1]], Framing(320, 160, 160, 120, 0.5, 0.5, 0, 20)
    y, x = np.nonzero(inked(rows, BoxColumns(), masks=masks, framing=framing))
    assert (x.min(), y.min(), x.max() + 1, y.max() + 1) == (40, 36, 80, 68)


def test_a_track_is_coloured_and_captioned_by_its_id():
    first, second = (
        draw_detections(BLACK, np.float32([[20, 40, 90, 100, 0.9, 0, n]]), TRACKED, ["cat"]) for n in (3, 10)
    )
    assert tuple(first[70, 20]) == tuple(second[70, 20]) == CLASS_COLOURS[3]
    assert 0 < first[:40].any(axis=2).sum() < second[:40].any(axis=2).sum()


@pytest.mark.parametrize("channels", [1, 3, 4])
@pytest.mark.filterwarnings("error")
def test_wild_values_are_drawn_or_left_out(channels):
    columns, random = BoxColumns(True, True, 17), np.random.default_rng(0)
    rows = random.choice([0, 1, 50, -50, 1e30, -1e30], (12, columns.count))
    rows[0, 0] = np.nan
    frame, masks = np.zeros((40, 60, channels), np.uint8), random.integers(0, 2, (12, 3, 5))
    assert inked(rows, columns, frame, labels=["a\nb" * 999], masks=masks, captions=True).any()
    assert not frame.any()


def test_boxes_from_an_input_are_tracked_and_drawn():
    stages = {
        "photo": {"op": "input", "shape": BLACK.shape, "dtype": "uint8"},
        "boxes": {"op": "input", "shape": [1, 1, 6]},
        "tracks": {"op": "track", "inputs": "boxes"},
        "plain": {"op": "overlay", "inputs": ["boxes", "photo"]},
        "named": {"op": "overlay", "inputs": ["photo", "tracks"]},
        "out": {"op": "output", "inputs": ["plain", "named"]},
    }
    given = {"photo": BLACK, "boxes": np.float32([[[20, 40, 90, 100, 0.9, 4]]])}
    plain, named = neatviz.execute(plan(stages), given).outputs.values()
    assert (tuple(plain[70, 20]), tuple(named[70, 20])) == (CLASS_COLOURS[4], CLASS_COLOURS[1])
    assert (plain[:40].any(), named[:40].any()) == (False, True)


def test_its_work_follows_what_it_draws():
    picture, boxes = picture_type(1280, 720, "rgb"), TensorType((10, 6), "float32", "boxes")
    plain, posed, masked = (
        Overlay().work([picture, *others], [picture]).operations / 1e6  # ms, at the A65's billion a second
        for others in (
            [boxes],
            [replace(boxes, columns=POSED)],
            [boxes, TensorType((10, 90, 160), "uint8", "masks")],
        )
    )
    assert [posed - plain, masked - plain] == pytest.approx([1.0 - 0.6, 13.9 - 0.6], rel=0.02)


def test_a_preview_has_a_transparent_layer_for_what_the_page_cannot_draw():
    listed = TensorType((2, 6), "float32", "boxes", framing=Framing(200, 100, 64, 64), labels=("cat",))
    rows, masks = np.float32([[0, 0, 100, 100, 0.9, 0], [0] * 6]), np.zeros((2, 5, 10), np.uint8)
    masks[0, :, :5] = 1
    assert preview(Tensor(rows, listed), 400).layer is None
    layer = np.array(Image.open(BytesIO(preview(Tensor(rows, listed), 400, masks=masks).layer.data)))
    assert layer.shape == (200, 400, 4)
    assert (layer[:, :200, :3] == CLASS_COLOURS[0]).all() and not layer[:, 200:].any()
    assert preview(Tensor(masks, TensorType(masks.shape, "uint8", "masks")), 400).caption.startswith(
        "1 mask "
    )
    tracked = Tensor(np.insert(rows, 6, 12, axis=1), replace(listed, shape=(2, 7), columns=TRACKED))
    assert [(each.name, each.number) for each in preview(tracked, 400).scores] == [("#12 cat", 12)]
