"""Detectors' heads with random values, and their decoding as plain loops that share no code with neatviz."""

import math
from dataclasses import replace

import cv2
import numpy as np

from neatviz.graph.tensor import Framing, HeadFacts, TensorType
from neatviz.ops.base import Call, Tensor
from neatviz.ops.detection import BoxDecode

WIDTH, HEIGHT, STRIDES = 192, 128, (8, 16, 32)
CANVAS = Framing(WIDTH, HEIGHT, WIDTH, HEIGHT)
CELLS = sum(WIDTH * HEIGHT // stride**2 for stride in STRIDES)
ANCHORS = [
    [(10, 13), (16, 30), (33, 23)],
    [(30, 61), (62, 45), (59, 119)],
    [(116, 90), (156, 198), (373, 326)],
]


def typed(shapes, framing=CANVAS, names=0, dtype="float32", **facts):
    like = TensorType((), dtype, framing=framing, labels=("a",) * names, facts=HeadFacts(**facts))
    return [replace(like, shape=tuple(shape), channels_first=len(shape) == 4) for shape in shapes]


def decode(arrays, settings=None, **model):
    """The rows that are in use, any masks, and the notes."""
    op, types = BoxDecode.read({"top_k": 1000} | (settings or {})), typed([a.shape for a in arrays], **model)
    outputs = list(op.infer(types).values())
    call = Call([Tensor(a.astype(t.dtype), t) for a, t in zip(arrays, types, strict=True)], outputs)
    results = op.run(call)
    assert [(a.shape, a.dtype) for a in results] == [(t.shape, t.dtype) for t in outputs]
    used = results[0][..., 4] > 0
    return *(result[used] for result in results), " ".join(call.notes)


def raw_heads(box_channels, classes, extra=0, seed=0):
    """For each role, a [1, c, h, w] head for each grid. The classes are logits."""
    random = np.random.default_rng(seed)
    boxes = (0, 2) if box_channels > 4 else (2, 0.5)
    roles = [(box_channels, boxes), (classes, (-4.5, 2)), (extra, (0, 1))]
    return [
        [random.normal(*spread, (1, size, HEIGHT // s, WIDTH // s)).astype(np.float32) for s in STRIDES]
        for size, spread in roles
        if size
    ]


def sigma(value):
    return 1 / (1 + math.exp(-value))


def plain_candidates(roles, task="detect"):
    """For each cell: centre, size, class scores and the extra, as an export's single output has them."""
    rows = []
    for stride, boxes, classes, *third in zip(STRIDES, *roles, strict=True):
        is_26 = boxes.shape[1] == 4
        for y, x in np.ndindex(boxes.shape[2:]):
            sides = boxes[0, :, y, x].tolist()
            if not is_26:
                weights = [[math.exp(v) for v in sides[16 * side :][:16]] for side in range(4)]
                sides = [sum(i * w for i, w in enumerate(own)) / sum(own) for own in weights]
            left, top, right, bottom = sides
            dx, dy, extra = (
                (right - left) / 2,
                (bottom - top) / 2,
                third[0][0, :, y, x].tolist() if third else [],
            )
            if task == "obb":
                [turn] = extra = extra if is_26 else [(sigma(extra[0]) - 0.25) * math.pi]
                dx, dy = dx * math.cos(turn) - dy * math.sin(turn), dx * math.sin(turn) + dy * math.cos(turn)
            for at in range(0, len(extra), 3) if task == "pose" else ():
                for axis, cell in enumerate((x, y)):
                    k = extra[at + axis]
                    extra[at + axis] = (k + cell + 0.5 if is_26 else 2 * k + cell) * stride
                extra[at + 2] = sigma(extra[at + 2])
            box = [v * stride for v in (x + 0.5 + dx, y + 0.5 + dy, left + right, top + bottom)]
            rows.append(box + [sigma(v) for v in classes[0, :, y, x]] + extra)
    return np.array(rows)


def plain_anchored(heads):
    """The same from YOLOv5's [1, 3, h, w, c] heads, with the objectness before the classes."""
    rows = []
    for stride, anchors, head in zip(STRIDES, ANCHORS, heads, strict=True):
        for anchor, y, x in np.ndindex(head.shape[1:4]):
            sx, sy, sw, sh, *scores = map(sigma, head[0, anchor, y, x])
            width, height = anchors[anchor]
            centre = [(2 * sx - 0.5 + x) * stride, (2 * sy - 0.5 + y) * stride]
            rows.append([*centre, (2 * sw) ** 2 * width, (2 * sh) ** 2 * height, *scores])
    return np.array(rows)


def turned_iou(a, b):
    rectangles = [((row[0], row[1]), (row[2], row[3]), math.degrees(row[-1])) for row in (a, b)]
    _, points = cv2.rotatedRectangleIntersection(*rectangles)
    shared = 0 if points is None else cv2.contourArea(cv2.convexHull(points))
    return shared / (a[2] * a[3] + b[2] * b[3] - shared)


def plain_choice(candidates, classes, task="detect", size=(WIDTH, HEIGHT), suppress=True):
    """Rows as box_decode gives them, but with any mask coefficients. OpenCV suppresses."""
    rows = []
    for row in candidates.tolist():
        scores = row[4 : 4 + classes]
        for number in [scores.index(max(scores))] if suppress else range(classes):
            if scores[number] > 0.25:
                rows.append([*row[:4], scores[number], number, *row[4 + classes :]])
    rows = np.array(sorted(rows, key=lambda row: -row[4]))
    if suppress and task == "obb":
        beaten = [
            any(a[5] == b[5] and turned_iou(a, b) > 0.45 for a in rows[:at]) for at, b in enumerate(rows)
        ]
        rows = rows[~np.array(beaten)]
    elif suppress:
        sized = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
        rows = rows[cv2.dnn.NMSBoxesBatched(sized, np.float32(rows[:, 4]), np.int32(rows[:, 5]), 0.25, 0.45)]
    rows[:, :4] = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2])
    places = [] if task == "obb" else [0, 2, *(range(6, rows.shape[1], 3) if task == "pose" else ())]
    for at in places:
        rows[:, at : at + 2] = rows[:, at : at + 2].clip(0, size)
    return rows
