import cv2
import numpy as np
import pytest
from scipy.special import expit, softmax

from neatviz.kernels.boxes import decode_yolo
from neatviz.kernels.overlay import CLASS_COLOURS, draw_boxes
from tests.kernels.pictures import read_only

WIDTH, HEIGHT = 320, 256
OPTIONS = {"input_width": WIDTH, "input_height": HEIGHT, "score_threshold": 0.25, "iou_threshold": 0.45}


def random_heads(share, classes, bins):
    """Box heads and class logits in which about `share` of the cells pass the threshold."""
    random, box_heads, class_heads = np.random.default_rng(3), [], []
    for stride in (8, 16, 32):
        grid = (HEIGHT // stride, WIDTH // stride)
        boxes = random.uniform(0.5, 6, (4 * bins, *grid)).astype(np.float32)
        scores = random.uniform(-9, -3, (*grid, classes)).astype(np.float32)
        y, x = np.nonzero(random.random(grid) < share)
        # Few distinct scores, as after dequantising, so that ties matter.
        scores[y, x, random.integers(0, classes, len(y))] = random.integers(-4, 12, len(y)) / 4
        box_heads.append(read_only(boxes.transpose(1, 2, 0)))
        class_heads.append(read_only(scores))
    return box_heads, class_heads


def opencv_decode(box_heads, class_heads, iou_threshold):
    rows = []
    for boxes, scores in zip(box_heads, class_heads, strict=True):
        for y, x in np.ndindex(boxes.shape[:2]):
            if scores[y, x].max() > 0.25:
                sides = boxes[y, x].reshape(4, -1).astype(np.float64)
                sides = sides[:, 0] if sides.size == 4 else softmax(sides, axis=1) @ np.arange(sides.shape[1])
                corners = (np.array([x, y, x, y]) + 0.5 + sides * [-1, -1, 1, 1]) * WIDTH / boxes.shape[1]
                rows.append([*corners, scores[y, x].max(), scores[y, x].argmax()])
    rows = np.array(rows).reshape(-1, 6)
    rectangles = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]]).tolist()
    labels = rows[:, 5].astype(int).tolist()
    return rows[list(cv2.dnn.NMSBoxesBatched(rectangles, rows[:, 4].tolist(), labels, 0.25, iou_threshold))]


@pytest.mark.parametrize(("share", "classes"), [(0, 80), (0.1, 80), (0.9, 80), (0.9, 1), (0.5, 3)])
@pytest.mark.parametrize(("bins", "iou_threshold"), [(16, 0.45), (1, 0.45), (16, 0), (1, 0.8), (8, 1)])
def test_boxes_equal_opencvs(share, classes, bins, iou_threshold):
    box_heads, logits = random_heads(share, classes, bins)
    probabilities = [np.asfortranarray(expit(head)) for head in logits]
    expected = opencv_decode(box_heads, probabilities, iou_threshold)
    options = {**OPTIONS, "iou_threshold": iou_threshold}
    for heads, top_k in [(probabilities, 10_000), (logits, 10_000), (probabilities, 300), (logits, 7)]:
        result = decode_yolo(box_heads, heads, **options, top_k=top_k, logits=heads is logits)
        assert result.dtype == np.float32
        np.testing.assert_allclose(result, expected[:top_k], atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_a_few_candidates_are_found_on_grids_of_any_size(seed):
    random = np.random.default_rng(seed)
    rows, classes = random.choice([1, 3, 8]), random.choice([1, 3, 8, 13, 80])
    boxes = random.normal(0, 40 if seed % 2 else 2, (4 * rows, 5 * rows, 64)).astype(np.float32)
    scores = random.random((4 * rows, 5 * rows, classes), np.float32)
    scores[random.random(scores.shape) > 0.2 / classes] = 0
    scores[0, 0, 0], scores[-1, -1, -1] = 0.6, 0.7
    expected = opencv_decode([boxes], [scores], 0.45)
    for top_k in (1, 5, 1000):
        result = decode_yolo([boxes], [scores], **OPTIONS, top_k=top_k, logits=False)
        np.testing.assert_allclose(result, expected[:top_k], atol=2e-3)


def test_a_suppressed_box_suppresses_nothing():
    boxes = np.full((1, 600, 4), 2, np.float32)  # each overlaps its neighbour by 3/5, and the next by 1/3
    scores = np.linspace(0.9, 0.5, 600, dtype=np.float32).reshape(1, 600, 1)
    result = decode_yolo([boxes], [scores], **OPTIONS, top_k=600, logits=False)
    assert np.array_equal(result[:, 4], scores.ravel()[::2])


@pytest.mark.filterwarnings("error")
def test_cells_that_are_not_numbers_are_dropped_and_huge_logits_are_not():
    boxes, scores = np.zeros((1, 4, 8), np.float32), np.full((1, 4, 1), 1000, np.float32)
    boxes[0, 0, 0], scores[0, 1], scores[0, 2] = np.nan, np.nan, -1000
    boxes[0, 3] = [-500, -300, 500, 900, -900, -999, 0, 0]
    result = decode_yolo([boxes], [scores], **OPTIONS, top_k=9, logits=True)
    assert result.tolist() == [[200, -128, 280, 256, 1, 0]]


def test_outlines_lie_inside_their_boxes_and_padding_is_skipped():
    picture = read_only(np.zeros((20, 30, 3), np.uint8))
    boxes = np.array([[2, 3, 12, 15, 0.9, 1], [0, 0, 9, 9, 0, 0], [np.nan, 0, 9, 9, 1, 0]], np.float32)
    expected = picture.copy()
    expected[3:15, 2:12] = CLASS_COLOURS[1]
    expected[5:13, 4:10] = 0
    assert np.array_equal(draw_boxes(picture, boxes, 2), expected)


def test_boxes_are_clipped_to_a_grey_picture():
    boxes = np.array([[-5, -5, 1e30, 1e30, 1, 80], [50, 50, 60, 60, 1, 0]], np.float32)
    result = draw_boxes(np.zeros((3, 3, 1), np.uint8), boxes, 1)
    assert result[..., 0].tolist() == [[255, 255, 255], [255, 0, 255], [255, 255, 255]]
