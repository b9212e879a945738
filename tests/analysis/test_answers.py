"""Sweeps, comparisons and what-ifs, on graphs whose answers can be worked out by hand."""

import pytest

from neatviz.analysis.compare import compare
from neatviz.analysis.sweep import sweep, sweepable
from neatviz.analysis.what_if import better_strategies, robustness, runner_up
from tests.graphs import chips, graph, plan, task

# At 10 fps each stream takes a quarter of P2. A frame takes 5 ms, 1 ms on the bus, and 25 ms.
TWO_STEPS = {"a": task({"P1": 5}, out_mb=1), "b": task({"P2": 25}, ["a"])}


def test_a_sweep_finds_the_knee_and_goes_on_past_a_bad_value():
    loaded = graph(TWO_STEPS, platform=chips(2), run={"fps": 10, "overflow": "drop_incoming"})
    assert sweepable(loaded)["stages.b.time_ms.P2"] == 25
    bad, *points = sweep(loaded, ["run.streams"], [0, 2, 4, 8])
    assert "streams" in bad.error
    assert [point.throughput_fps for point in points] == pytest.approx([20, 40, 40])
    assert [point.dropped_share for point in points[:2]] == [0, 0]
    assert points[2].dropped_share == pytest.approx(0.5)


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
