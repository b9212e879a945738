"""Batches across streams, against sums done by hand."""

import pytest

import neatviz
from tests.graphs import chain, plan

# A call takes 6 ms, and 1 ms more for each frame.
CHIP = {
    "processors": {
        "CPU": {"runs": {"application": "free", "capture": "free"}},
        "NPU": {"overhead_ms": 6, "runs": {"int8_network": 2000}, "contract": {"keeps_float32": True}},
    }
}


def simulate(batch, streams, fps=10):
    model = {"gmacs": 1, "params_m": 0, "output_shapes": [[1]], "batch": batch}
    stages = chain(("in", "input", {"shape": [4]}), ("net", "model", model), ("out", "output"))
    return neatviz.simulate(plan(stages, platform=CHIP, run={"streams": streams, "fps": fps, "frames": 20}))


@pytest.mark.parametrize(
    ("batch", "streams", "worst_ms", "busy_ms"),
    [(1, 8, 56, 56), (4, 8, 20, 20), (8, 8, 14, 14), (8, 2, 8, 8)],
)
def test_a_batch_pays_for_one_call_and_its_frames_wait_for_all_of_it(batch, streams, worst_ms, busy_ms):
    timeline = simulate(batch, streams)
    assert timeline.frames_out == 20 * streams
    assert timeline.latency_ms["max"] == pytest.approx(worst_ms, rel=1e-4)
    assert timeline.utilization["NPU"] == pytest.approx(busy_ms / 100, rel=1e-4)


def test_the_odd_stream_out_waits_for_the_next_frames_and_none_is_lost():
    timeline = simulate(4, 5)
    assert (timeline.frames_out, timeline.dropped) == (100, 0)
    assert 100 < timeline.latency_ms["max"] <= 120


def test_batching_makes_room_for_more_streams():
    assert simulate(1, 1).room_for == 100 // 7
    assert 56 <= simulate(8, 8).room_for <= 100 * 8 // 14
