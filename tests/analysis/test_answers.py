"""Verdicts, sweeps, comparisons and what-ifs, on graphs whose answers can be worked out by hand."""

import pytest

import neatviz
from neatviz.analysis.compare import compare
from neatviz.analysis.sweep import sweep, sweepable
from neatviz.analysis.verdict import judge
from neatviz.analysis.what_if import better_strategies, robustness, runner_up
from tests.graphs import chips, graph, plan, task

# At 10 fps each stream takes a quarter of P2. A frame takes 5 ms, 1 ms on the bus, and 25 ms.
TWO_STEPS = {"a": task({"P1": 5}, out_mb=1), "b": task({"P2": 25}, ["a"])}


@pytest.mark.parametrize(
    ("run", "fits", "most", "words"),
    [
        ({"streams": 1}, True, 4, "31 ms a frame. Room for 4; P2 runs out first"),
        ({"streams": 4}, True, 4, "106 ms a frame"),
        ({"streams": 5}, False, 4, "it needs 125%"),
        ({"streams": 4, "headroom": 0.2}, False, 3, "80% is allowed"),
        ({"streams": 2, "max_latency_ms": 60}, True, 2, "60 ms limit is reached first"),
        ({"streams": 3, "max_latency_ms": 60}, False, 2, "81 ms, which is over"),
        ({"fps": 50}, False, 0, "'b' is busy on P2 for 25 ms"),
        ({"fps": None}, None, None, "up to 40 fps"),
    ],
)
def test_the_verdict(run, fits, most, words):
    verdict = judge(plan(TWO_STEPS, platform=chips(2), run={"fps": 10} | run))
    assert (verdict.fits, verdict.most_streams, verdict.limited_by) == (fits, most, "P2")
    assert words in verdict.line


def test_eight_1080p_cameras_fill_a_4k60_decoder():
    verdict = judge(neatviz.plan(neatviz.load("eight_cameras")))
    assert (verdict.fits, verdict.most_streams, verdict.limited_by) == (True, 8, "Decoder")


def test_a_sweep_finds_the_knee_and_goes_on_past_a_bad_value():
    loaded = graph(TWO_STEPS, platform=chips(2), run={"fps": 10, "overflow": "drop_incoming"})
    assert sweepable(loaded)["stages.b.time_ms.P2"] == 25
    bad, *points = sweep(loaded, ["run.streams"], [0, 2, 4, 8])
    assert "streams" in bad.error
    assert [point.throughput_fps for point in points] == pytest.approx([20, 40, 40])
    assert [point.dropped_share for point in points[:2]] == [0, 0]
    assert 0.4 < points[2].dropped_share < 0.5  # half, but for the frames that the queues take up


def test_the_runner_up_pays_for_its_copy():
    stages = {"a": task({"P1": 1}, out_mb=4), "b": task({"P1": 3, "P2": 2}, ["a"])}
    route = plan(stages, platform=chips(2), strategy="latency")
    other = runner_up(route, "b")
    assert (route.latency_ms, other.name, other.route.latency_ms) == (4, "P2", 7)
    assert runner_up(route, "a") is None
    changes = {change.kind: change.detail for change in compare(route, other.route).changes}
    assert changes == {
        "moved": "from P1 to P2",
        "transfer added": "4 MB from m1 to m2, 4 ms",
        "retimed": "from 3 ms to 2 ms",
    }
    assert not compare(route, route).changes


def test_a_clearly_better_strategy_is_offered():
    stages = {"a": task({"P1": 1}, out_mb=1), "b": task({"P1": 30, "P2": 2}, ["a"])}
    offered = better_strategies(plan(stages, platform=chips(2)))
    assert {each.name: each.route.latency_ms for each in offered} == {"latency": 4, "throughput": 4}
    assert not better_strategies(plan(stages, platform=chips(2), strategy="latency"))


@pytest.mark.parametrize(("fps", "survives"), [(70, True), (90, False)])
def test_a_verdict_is_tried_with_worse_assumed_figures(fps, survives):
    stages = {"a": task({"P1": 1}, out_mb=10), "b": task({"P2": 1}, ["a"])}  # 10 ms on the bus, or 13
    platform = chips(2, link_lanes=1) | {"sources": {"*": "assumed: a guess."}}
    found = robustness(plan(stages, platform=platform, run={"fps": fps}))
    assert (found.survives, found.measure_first.path) == (survives, "links.0.gb_per_s")


@pytest.mark.parametrize(("depth", "fits"), [(4, False), (20, True)])
def test_an_occasional_slow_step_keeps_the_rate_only_with_room_to_queue(depth, fits):
    stages = {"a": task({"P1": 25}), "b": task({"P2": 500}, ["a"], every=20)}
    route = plan(stages, platform=chips(2), run={"fps": 30, "queue_depth": depth})
    assert judge(route).fits is fits
    assert (neatviz.simulate(route, frames=2000).throughput_fps > 29.9) is fits


@pytest.mark.parametrize(("keys", "fits"), [({}, None), ({"gmacs": 1}, True), ({"time_ms": 1}, True)])
def test_no_verdict_is_given_while_a_models_work_is_unknown(keys, fits):
    stages = {
        "in": {"op": "input", "shape": [8]},
        "net": {"op": "model", "inputs": "in", "output_shapes": [8], **keys},
    }
    assert judge(plan(stages, run={"fps": 30})).fits is fits
