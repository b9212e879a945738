"""Preprocessing and box decoding through `neatviz.execute`, against OpenCV and numpy. One thread, CPU time."""

import cv2
import numpy as np
from skimage import data

import neatviz
from benchmarks.timing import median_seconds, report
from tests.graphs import chain, plan

MEAN, STD = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
SCALE, ZERO_POINT, TILE = 53.6, -14, 32


def nv12_photograph():
    planar = cv2.cvtColor(
        cv2.resize(data.coffee(), (1920, 1080), interpolation=cv2.INTER_CUBIC), cv2.COLOR_RGB2YUV_I420
    )
    return np.concatenate([planar[:1080], planar[1080:].reshape(2, -1).T.reshape(540, 1920)])


def opencv_preprocess(frame, side):
    height = side * 1080 // 1920
    small = cv2.resize(
        cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12), (side, height), interpolation=cv2.INTER_LINEAR
    )
    top = (side - height) // 2
    boxed = cv2.copyMakeBorder(small, top, side - height - top, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)
    values = (boxed.astype(np.float32) / 255 - MEAN) / STD
    levels = np.clip(np.rint(values * SCALE) + ZERO_POINT, -128, 127).astype(np.int8)
    return levels.reshape(side // TILE, TILE, side // TILE, TILE, 3).swapaxes(1, 2).ravel()


def preprocessing(side, target):
    frame = nv12_photograph()
    route = plan(
        chain(
            ("cam", "camera"),
            ("rgb", "color_convert"),
            ("fit", "resize", {"width": side, "height": side}),
            ("norm", "normalize", {"preset": "imagenet"}),
            ("int8", "quantize", {"scale": SCALE, "zero_point": ZERO_POINT}),
            ("tiles", "tessellate", {"tile": [TILE, TILE, 3]}),
            ("out", "output"),
        )
    )

    def ours():
        return neatviz.execute(route, {"cam": frame}).outputs["out"]

    close = np.mean(np.abs(ours().astype(int) - opencv_preprocess(frame, side)) <= 2)
    times = median_seconds(ours, lambda: opencv_preprocess(frame, side), rounds=31)
    report(f"NV12 1080p to {side} ({close:.2%} within 2)", "OpenCV, then float numpy", *times, target)


def yolo_heads(candidates):
    rng = np.random.default_rng(0)
    distances = rng.normal(0, 2, (8400, 64)).astype(np.float32)
    scores = rng.uniform(0, 0.05, (8400, 80)).astype(np.float32)
    scores[rng.choice(8400, candidates, replace=False), rng.integers(0, 8, candidates)] = rng.uniform(
        0.3, 1, candidates
    )
    parts = [zip(np.split(flat, [6400, 8000]), (80, 40, 20), strict=True) for flat in (distances, scores)]
    return [head.reshape(side, side, -1).copy() for part in parts for head, side in part]


def opencv_decode(heads, top_k):
    """The usual way: threshold the best class, decode the survivors, then OpenCV's NMS."""
    found = []
    for distances, scores in zip(heads[:3], heads[3:], strict=True):
        best = scores.max(axis=2)
        y, x = np.nonzero(best > 0.25)
        bins = distances[y, x].reshape(-1, 4, 16)
        weights = np.exp(bins - bins.max(axis=2, keepdims=True))
        reach = weights @ np.arange(16, dtype=np.float32) / weights.sum(axis=2)
        centres = np.stack([x, y], axis=1) + 0.5
        corners = np.hstack([centres - reach[:, :2], centres + reach[:, 2:]]) * (640 / len(scores))
        found.append(np.column_stack([corners, best[y, x], scores[y, x].argmax(axis=1)]))
    rows = np.concatenate(found)
    sized = np.hstack([rows[:, :2], rows[:, 2:4] - rows[:, :2]])
    kept = cv2.dnn.NMSBoxesBatched(
        sized, rows[:, 4].astype(np.float32), rows[:, 5].astype(np.int32), 0.25, 0.45
    )
    return rows[kept][:top_k]


def box_decoding(candidates, top_k):
    heads = {f"head{index}": head for index, head in enumerate(yolo_heads(candidates))}
    stages = {name: {"op": "input", "shape": head.shape} for name, head in heads.items()}
    stages |= {"boxes": {"op": "box_decode", "inputs": list(heads), "top_k": top_k}}
    route = plan(stages | {"out": {"op": "output", "inputs": "boxes"}}, platform="cpu")

    def ours():
        return neatviz.execute(route, heads).outputs["out"]

    def peer():
        return opencv_decode(list(heads.values()), top_k)

    np.testing.assert_allclose(ours(), peer(), atol=0.01)
    times = median_seconds(ours, peer, rounds=31)
    report(
        f"YOLOv8 decode, {candidates} candidates, {len(peer())} boxes",
        "numpy, then NMSBoxesBatched",
        *times,
        0.7,
    )


def main():
    cv2.setNumThreads(1)
    preprocessing(640, 0.3)
    preprocessing(608, 0.4)
    preprocessing(544, 0.4)
    for candidates, top_k in ((200, 100), (3000, 100), (3000, 3000)):
        box_decoding(candidates, top_k)


if __name__ == "__main__":
    main()
