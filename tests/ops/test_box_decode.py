"""Every layout gives the rows that plain loops and OpenCV give."""

from functools import cache

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit, softmax

from neatviz.graph.tensor import Framing
from neatviz.kernels.turned import shared_areas
from tests.ops.detectors import (
    ANCHORS,
    HEIGHT,
    STRIDES,
    WIDTH,
    decode,
    plain_anchored,
    plain_candidates,
    plain_choice,
    raw_heads,
    turned_iou,
)

TASKS = {"detect": (5, 0), "segment": (3, 32), "pose": (1, 51), "obb": (2, 1)}  # classes, and further values
PROTOTYPES = np.random.default_rng(1).normal(size=(1, 32, HEIGHT // 4, WIDTH // 4)).astype(np.float32)


@cache
def case(task, box_channels=64):
    roles = raw_heads(box_channels, *TASKS[task])
    candidates = plain_candidates(roles, task)
    return roles, candidates, plain_choice(candidates, TASKS[task][0], task)


def same(found, expected, task="detect"):
    assert len(expected) > 10
    np.testing.assert_allclose(found, expected[:, :6] if task == "segment" else expected, atol=2e-3)


def beside(task):
    return [PROTOTYPES] if task == "segment" else []


def end_to_end(rows, task):
    rows = rows.copy()
    if task == "obb":
        rows[:, :4] = np.hstack([(rows[:, :2] + rows[:, 2:4]) / 2, rows[:, 2:4] - rows[:, :2]])
    return np.pad(rows[::-1], [(0, 300 - len(rows)), (0, 0)])[None]


@pytest.mark.parametrize("box_channels", [64, 4])
@pytest.mark.parametrize("task", TASKS)
def test_raw_heads_in_any_arrangement(task, box_channels):
    roles, _, expected = case(task, box_channels)
    by_role = [head for role in roles for head in role] + beside(task)
    by_grid = beside(task) + [head for level in zip(*roles, strict=True) for head in level]
    classes_first = [*roles[1][::-1], *roles[0], *by_role[6:]]
    probabilities = [*roles[0], *map(expit, roles[1]), *by_role[6:]]
    last = [head.transpose(0, 2, 3, 1) for head in by_role]
    for heads in (by_role, by_grid, classes_first, probabilities, last, [head[0] for head in last]):
        found, notes = decode(heads)
        same(found, expected, task)
        assert not notes
    joined = [np.concatenate(level, axis=1) for level in zip(*roles, strict=True)] + beside(task)
    same(
        decode(
            joined,
            {"head": "yolov8" if box_channels == 64 else "yolo26", "task": task, "nms_iou_threshold": 0.45},
        )[0],
        expected,
        task,
    )


@pytest.mark.parametrize("task", ["detect", "obb"])
def test_yolo26_keeps_the_best_pairs_of_cell_and_class(task):
    roles, candidates, suppressed = case(task, 4)
    expected = plain_choice(candidates, TASKS[task][0], task, suppress=False)
    heads = [head for role in roles for head in role]
    assert len(expected) > len(suppressed)
    same(decode(heads, {"head": "yolo26"})[0], expected)
    same(decode(heads, {"top_k": 20}, is_final=True)[0], expected[:20])


@pytest.mark.parametrize("task", TASKS)
def test_the_single_output_and_end_to_end_rows(task):
    _, candidates, expected = case(task)
    for single in (candidates.T[None], candidates[None]):
        same(decode([single, *beside(task)], task=task)[0], expected, task)
        same(decode([*beside(task), single], {"task": task, "head": "yolov8"})[0], expected, task)
    same(decode([candidates.T[None], *beside(task)], names=TASKS[task][0])[0], expected, task)
    for facts in ({}, {"task": task, "is_final": True}):
        found, notes = decode([end_to_end(expected, task), *beside(task)], **facts)
        same(found, expected, task)
        assert not notes


def test_a_list_in_two_parts_or_in_corners_or_of_logits():
    _, candidates, expected = case("detect")
    boxes, scores = np.split(candidates[None], [4], axis=2)
    ends = np.concatenate([boxes[..., :2] - boxes[..., 2:] / 2, boxes[..., :2] + boxes[..., 2:] / 2], axis=2)
    same(decode([scores, ends], {"head": "yolov8"})[0], expected)
    same(decode([boxes.mT, scores.mT], {"head": "yolov8"})[0], expected)
    same(decode([np.dstack([ends, scores])], task="detect", is_final=True)[0], expected)
    same(decode([np.dstack([boxes, logit(scores)]).mT], task="detect")[0], expected)


def test_key_points_without_visibility_are_all_visible():
    _, candidates, expected = case("pose")
    expected = expected.copy()
    expected[:, 8::3] = 1
    single = np.delete(candidates, np.s_[7::3], axis=1).T[None]
    same(decode([single], task="pose", key_points=(17, 2))[0], expected)
    same(decode([single], {"key_points": [17, 2]})[0], expected)


def test_yolov5():
    random = np.random.default_rng(2)
    heads = [
        random.normal([0, 0, 0, 0, -3, 0, 0, 0], 1.5, (1, 3, HEIGHT // s, WIDTH // s, 8)) for s in STRIDES
    ]
    single = plain_anchored(heads)
    expected = plain_choice(np.hstack([single[:, :4], single[:, 4:5] * single[:, 5:]]), 3)
    last = [head.transpose(0, 2, 3, 1, 4).reshape(1, *head.shape[2:4], 24) for head in heads]
    first = [head.transpose(0, 3, 1, 2) for head in last]
    for inputs in (heads, heads[::-1], [single[None]], [single.T[None]], [single[None], *heads]):
        same(decode(inputs)[0], expected)
    for inputs in (last, first, [expit(head) for head in first]):
        found, notes = decode(inputs, names=3)
        same(found, expected)
        assert "'anchors'" in notes
    loose = {"nms_iou_threshold": 1, "input_width": WIDTH}
    usual = decode(heads, loose, framing=None)[0]
    found, notes = decode(
        heads, loose | {"anchors": (2 * np.reshape(ANCHORS, (3, 6))).tolist()}, framing=None
    )
    np.testing.assert_allclose(found[:, 2:4] - found[:, :2], 2 * (usual[:, 2:4] - usual[:, :2]), atol=2e-3)
    assert not notes


def queries(count, classes):
    random = np.random.default_rng(3)
    return random.uniform(0.1, 0.7, (1, count, 4)), random.normal(-6, 2.5, (1, count, classes))


@pytest.mark.parametrize("classes", [92, 4])
def test_detr_reports_no_background_and_suppresses_nothing(classes):
    boxes, logits = queries(100, classes)
    logits[0, :70, -1] = 9
    scores = softmax(logits[0], axis=1)[:, :-1]
    scores *= scores == scores.max(axis=1, keepdims=True)
    expected = plain_choice(
        np.hstack([boxes[0] * [WIDTH, HEIGHT, WIDTH, HEIGHT], scores]), classes - 1, suppress=False
    )
    for inputs in ([logits, boxes], [boxes, logits], *([[logits, logit(boxes)]] if classes > 4 else [])):
        found, notes = decode(inputs)
        same(found, expected)
        assert not notes
    same(decode([logits, boxes], head="DETR", task="detect", names=classes - 1)[0], expected)
    assert "'head: detr'" in decode([logits, boxes], names=classes)[1]


def test_focal_detr_and_rt_detr_keep_the_best_pairs():
    boxes, logits = queries(300, 80)
    pixels = boxes[0] * [WIDTH, HEIGHT, WIDTH, HEIGHT]
    expected = plain_choice(np.hstack([pixels, expit(logits[0])]), 80, suppress=False)
    rows = np.dstack([boxes, expit(logits)])
    same(decode([logits, boxes])[0], expected)
    same(decode([rows])[0], expected)
    same(decode([rows], {"top_k": 30}, head="RTDETRDecoder", task="detect", is_final=False)[0], expected[:30])
    best = np.dstack([boxes, expit(logits).max(axis=2), logits.argmax(axis=2)])
    alone = np.hstack([pixels, expit(logits[0]) * (logits[0] == logits[0].max(axis=1, keepdims=True))])
    same(decode([best], head="RTDETRDecoder", names=80)[0], plain_choice(alone, 80, suppress=False))


def test_each_picture_of_a_batch_gets_its_own_boxes():
    batch = [raw_heads(64, 5, seed=seed) for seed in (0, 1)]
    singles = np.stack([plain_candidates(roles) for roles in batch])
    expected = np.vstack([plain_choice(single, 5) for single in singles])
    same(decode([singles.mT])[0], expected)
    same(
        decode(
            [np.concatenate(pair) for role in zip(*batch, strict=True) for pair in zip(*role, strict=True)]
        )[0],
        expected,
    )


def test_float16_is_read_as_float32():
    single = case("detect")[1].T[None].astype(np.float16)
    same(decode([single], dtype="float16")[0], plain_choice(single[0].T.astype(float), 5))


LETTERBOX = Framing(768, 384, WIDTH, HEIGHT, 0.25, 0.25, 0, 16)


def test_key_points_and_turned_boxes_come_back_in_the_sources_pixels():
    pose = [20, 30, 60, 200, 0.9, 0, *[40, 50, 0.75] * 16, -3, 10, 0.25]
    found = decode([end_to_end(np.array([pose]), "pose")], framing=LETTERBOX)[0]
    np.testing.assert_allclose(found, [[80, 56, 240, 384, 0.9, 0, *[160, 136, 0.75] * 16, 0, 0, 0.25]])
    turned = end_to_end(np.array([[-10, 30, 30, 40, 0.9, 2, 2.0]]), "obb")
    found, notes = decode([turned], framing=LETTERBOX)
    np.testing.assert_allclose(found, [[-40, 56, 120, 96, 0.9, 2, 2]], atol=1e-4)
    assert not notes
    turned[0, 0, 6] = np.pi / 2  # its width lies along y, which was shrunk by 4, and x by 2
    found, notes = decode([turned], framing=Framing(384, 512, WIDTH, HEIGHT, 0.5, 0.25))
    np.testing.assert_allclose(found, [[-60, 130, 100, 150, 0.9, 2, np.pi / 2]], atol=1e-4)
    assert "stretched" in notes


def test_masks_span_the_source_and_stay_inside_their_boxes():
    roles, candidates, rows = case("segment")
    expected = np.zeros((len(rows), 24, 48), np.uint8)  # 4 rows of cells above and below are the letterbox
    for mask, row in zip(expected, rows, strict=True):
        sums = np.tensordot(row[6:], PROTOTYPES[0], 1)
        for y, x in np.ndindex(mask.shape):
            mask[y, x] = sums[y + 4, x] > 0 and row[0] <= 4 * x + 2 < row[2] and row[1] <= 4 * y + 18 < row[3]
    assert 0.02 < expected.mean() < 0.5
    for heads in ([h for role in roles for h in role], [candidates.T[None]], [end_to_end(rows, "segment")]):
        masks = decode([*heads, PROTOTYPES], {"masks": True}, framing=LETTERBOX)[1]
        np.testing.assert_array_equal(masks, expected)


def test_masks_between_the_prototypes_cells_are_interpolated():
    row = np.array([[0, 0, WIDTH, HEIGHT, 0.9, 0, *np.linspace(-1, 1, 32)]])
    enlarged = Framing(30, 20, WIDTH, HEIGHT, 6.4, 6.4)
    [mask] = decode([end_to_end(row, "segment"), PROTOTYPES], {"masks": True}, framing=enlarged)[1]
    np.testing.assert_array_equal(mask, cv2.resize(np.tensordot(row[0, 6:], PROTOTYPES[0], 1), (30, 20)) > 0)


def test_the_overlap_of_turned_boxes_is_opencvs():
    random = np.random.default_rng(4)
    pairs = np.dstack(
        [
            random.uniform(0, 40, (2, 500, 2)),
            random.uniform(2, 50, (2, 500, 2)),
            random.uniform(-4, 4, (2, 500)),
        ]
    )
    pairs[:, :100, 4] = random.integers(0, 4, (2, 100)) * np.pi / 2  # parallel sides
    pairs[1, 90:110] = pairs[0, 90:110]
    a, b = (np.hstack([own[:, :2] - own[:, 2:4] / 2, own[:, :2] + own[:, 2:4] / 2]).T for own in pairs)
    shared = shared_areas(a, pairs[0, :, 4], b, pairs[1, :, 4])
    overlap = shared / (pairs[..., 2:4].prod(axis=2).sum(axis=0) - shared)
    np.testing.assert_allclose(overlap, [turned_iou(*pair) for pair in zip(*pairs, strict=True)], atol=1e-4)


def test_turned_boxes_are_suppressed_across_blocks():
    random = np.random.default_rng(5)
    rows = np.column_stack(
        [
            random.uniform(0, 120, (600, 2)),
            random.uniform(10, 40, (600, 2)),
            random.uniform(0.3, 1, (600, 6)),
            random.uniform(0, 3, 600),
        ]
    )
    same(decode([rows.T[None]], task="obb")[0], plain_choice(rows, 6, "obb"))
