"""The tracker and the motion gate, over many frames."""

import json

import numpy as np
import pytest
from skimage import data

import neatviz
from neatviz.kernels.scene import generate_scene
from tests.executor.walks import OBJECTS, RECORD, RECORDED_SEEDS, walks
from tests.graphs import chain, plan

OUT = ("out", "output")
ROOM = data.chelsea()[::2, ::2]


def tracker(rows, *between, **keys):
    stages = chain(("in", "input", {"shape": [rows, 6]}), *between, ("ids", "track", keys), OUT)
    runner = neatviz.Runner(plan(stages))
    return lambda boxes, stream=0: runner.step({"in": np.float32(boxes)}, stream=stream).outputs["out"]


def box(x, y, score=0.9, kind=0):
    return [x, y, x + 40, y + 60, score, kind]


@pytest.mark.parametrize("seed", RECORDED_SEEDS)
def test_the_tracker_agrees_with_a_published_bytetrack(seed):
    track, pairs = tracker(OBJECTS), set()
    for rows, published in zip(walks(seed), np.array(json.loads(RECORD.read_text())[seed]), strict=True):
        own, seen = track(rows), rows[:, 4] > 0
        assert np.array_equal(own[:, :6], rows[seen])
        pairs |= {pair for pair in zip(published[seen], own[:, 6], strict=True) if pair[0]}
    theirs, ours = map(set, zip(*pairs, strict=True))
    assert len(pairs) == len(theirs) == len(ours) >= OBJECTS
    assert min(ours) == 1


def test_objects_keep_their_ids_through_crossing_and_hiding_in_each_stream():
    track = tracker(3)
    for frame in range(60):
        rows = [
            box(6 * frame, 100),
            box(360 - 6 * frame, 104),
            box(200, 5 * frame, 0 if 20 < frame < 28 else 0.8),
        ]
        assert track(rows)[:, 6].tolist() == [1, 2, 3][: 2 + (rows[2][4] > 0)]
        assert track([box(0, 0, 0), box(0, 0, 0), box(frame, 0)], stream=1)[:, 6].tolist() == [1]


@pytest.mark.parametrize(
    ("keys", "then", "ids"),
    [
        ({}, [box(0, 0, 0.3)], [1]),
        ({}, [box(300, 0, 0.3)], [-1]),
        ({"new_score": 0.25}, [box(300, 0, 0.3)], [2]),
        ({}, [box(0, 0, kind=1)], [1]),
        ({"per_class": True}, [box(0, 0, kind=1)], [2]),
        ({"lost_frames": 2}, [box(0, 0, 0)] * 3 + [box(0, 0)], [2]),
        ({}, [[5, 5, 5, 5, 0.9, 0], [np.nan, 0, np.inf, 9, 0.9, 0], box(0, 0)], [1]),
    ],
)
def test_what_starts_continues_and_ends_a_track(keys, then, ids):
    track = tracker(1, **keys)
    assert [track([row]) for row in (box(0, 0), *then)][-1][:, 6].tolist() == ids


def test_boxes_glide_over_the_frames_that_the_detector_skips():
    track = tracker(1, ("detect", "tap", {"every": 3}), ("decode", "tap"))
    rows = np.concatenate([track([box(5 * frame, 0)]) for frame in range(30)])
    assert set(rows[:, 6]) == {1}
    assert np.abs(rows[:, 0] - 5 * np.arange(30))[12:].max() < 1


def gate(*readers, format="rgb", **header):
    stages = chain(
        ("cam", "camera", {"width": 226, "height": 150, "format": format}),
        ("gate", "motion", {"pass_fraction": 0.1}),
        *readers,
        OUT,
    )
    return neatviz.Runner(plan(stages, **header), inspect=True)


def with_visitor(x):
    picture = ROOM.copy()
    picture[60:80, x : x + 20] = 255
    return picture


@pytest.mark.parametrize("format", ["rgb", "nv12", "gray"])
def test_the_gate_opens_for_movement_and_not_for_noise_or_dusk(format):
    runner, rng, passed = gate(format=format), np.random.default_rng(0), []
    for frame in range(60):
        picture = with_visitor(20 + 4 * np.clip(frame - 39, 0, 10)) * (1 - frame / 120)
        noisy = (picture + rng.normal(0, 6, picture.shape)).clip(0, 255).astype(np.uint8)
        passed += [frame] * bool(runner.step({"cam": noisy}).outputs)
    assert passed == [0, *range(40, 50)]
    assert runner.step({"cam": ROOM // 8}).outputs


@pytest.mark.parametrize("platform", ["modalix", "tesla-t4"])
def test_nothing_from_before_the_gate_closed_is_offered(platform):
    """The reader runs on even frames. Frames 3, 4 and 8 are still."""
    pin = {"modalix": "EV74", "tesla-t4": "GPU"}[platform]
    runner = gate(("norm", "normalize", {"every": 2, "pin": pin}), platform=platform)
    places, shown = [0, 20, 40, 40, 40, 60, 80, 100, 100], []
    for x in places:
        results = runner.step({"cam": with_visitor(x)})
        shown.append(int(results.outputs["out"][70, :, 2].argmax()) if results.outputs else None)
        assert ("norm" in results.gated) == (not results.outputs) == ("norm.out" not in results.buffers)
    assert shown == [0, 0, 40, None, None, None, 80, 80, None]
    assert (results.gated["out"], results.stopped, results.transfer_bytes) == ("gate", {}, 0)


def test_the_plans_share_carries_to_readers():
    assert gate(("norm", "normalize")).route.step["norm"].every == 10


def test_the_generated_scene_moves_and_its_objects_are_tracked():
    stages = chain(
        ("cam", "camera", {"width": 320, "height": 320, "format": "rgb"}),
        ("norm", "normalize"),
        ("net", "model", {"onnx": "tiny_detector.onnx", "input_range": [0, 1]}),
        ("boxes", "box_decode"),
        ("ids", "track"),
        OUT,
    )
    runner, owners = neatviz.Runner(plan(stages)), set()
    for frame in range(20):
        truth = generate_scene(320, 320, frame=frame)[1]
        for row in runner.step().outputs["out"]:
            owners.add((int(np.abs(truth[:, :4] - row[:4]).max(axis=1).argmin()), row[6]))
    assert sorted(id for _, id in owners) == list(range(1, len(truth) + 1))
    assert np.abs(truth - generate_scene(320, 320)[1]).max() > 10
