import pickle
import random

import pytest

import neatviz
from neatviz.loading import samples
from neatviz.simulator.history import memory_levels, queue_levels, spans
from tests.graphs import MB, chips, fork_join, plan, random_tasks, random_vision, task
from tests.simulator import simpy_model

OVERFLOWS = ["block", "keep_latest", "drop_incoming"]


def simulate(stages, platform=None, **run):
    return neatviz.simulate(plan(stages, platform=platform or chips(), run=run))


@pytest.mark.parametrize("name", samples())
def test_one_frame_takes_the_plans_latency_on_samples(name):
    route = neatviz.plan(neatviz.load(name, settings={"run.seed": None}))  # a seed varies the crops
    timeline = neatviz.simulate(route, streams=1, frames=1)
    assert timeline.latency_ms["max"] == route.latency_ms
    assert {span.step.id: span.start_ns for span in spans(timeline)} == {
        s.id: s.start_ns for s in route.steps
    }


@pytest.mark.parametrize("seed", range(30))
def test_frames_are_conserved_and_lanes_never_overfill(seed):
    rng = random.Random(seed)
    run = {"streams": 3, "frames": 30, "fps": rng.choice([None, 20, 3000]), "queue_depth": rng.randint(1, 3)}
    keys = {"platform": chips(3, rng.choice([1, 2]), 1, [2]), "strategy": "heft"} if seed % 2 else {}
    route = plan(
        random_tasks(seed, 12) if seed % 2 else random_vision(seed),
        run=run | {"overflow": OVERFLOWS[seed % 3]},
        **keys,
    )
    assert neatviz.simulate(route, streams=1, frames=1).latency_ms["max"] == route.latency_ms
    timeline = neatviz.simulate(route)
    assert timeline.frames_in == timeline.frames_out + timeline.dropped == 30 * len(timeline.traces)
    assert all(span.lane < route.platform.lanes(span.step.resource) for span in spans(timeline))
    assert all(span.ready_ns <= span.start_ns for span in spans(timeline))


def assert_matches_simpy(rng, stages, platform, overflow):
    for stage in stages.values():  # unequal times, so that the two need not break ties alike
        stage["time_ms"] = {
            name: time + rng.randrange(10**6) / 10**6 for name, time in stage["time_ms"].items()
        }
    run = {
        "streams": rng.randint(1, 3),
        "frames": 40,
        "fps": rng.uniform(5, 40),
        "queue_depth": rng.randint(1, 4),
    }
    timeline = simulate(stages, platform, **run, overflow=overflow)
    ours = {
        (t.stream, int(f)): int(end)
        for t in timeline.traces
        for f, end in zip(t.frames, t.finish_ns, strict=True)
    }
    assert ours == simpy_model.finish_times(timeline.route)


@pytest.mark.parametrize("seed", range(45))
def test_it_matches_a_simpy_model(seed):
    rng = random.Random(seed)
    stages = fork_join(seed, 9, 3) if seed < 30 else random_tasks(seed, 9)  # the latter have several sources
    for stage in stages.values():
        stage["outputs"]["out"] += rng.randrange(MB)
    platform = chips(3, rng.choice([1, 2, "unlimited"]), rng.choice([0, 3.3]), [rng.randint(1, 2)])
    assert_matches_simpy(rng, stages, platform, OVERFLOWS[seed % 3])


@pytest.mark.parametrize("seed", range(15))
def test_it_matches_a_simpy_model_where_memory_is_short(seed):
    """A chain over three processors. The first memory and the last hold one buffer of a few frames."""
    rng = random.Random(seed)
    sizes = [rng.randint(2, 9) for _ in range(2)]
    stages = {
        "a": task({"P1": rng.randint(1, 20)}, out_mb=sizes[0]),
        "b": task({"P2": rng.randint(1, 20)}, ["a"], out_mb=sizes[1]),
        "c": task({"P3": rng.randint(1, 20)}, ["b"]),
    }
    capacities = [sizes[0] * rng.randint(1, 2) + 1, 10**6, sizes[1] * rng.randint(1, 2) + 1]
    assert_matches_simpy(rng, stages, chips(3, 1, 3.3, capacity_mb=capacities), OVERFLOWS[seed % 3])


def test_a_light_load_follows_the_utilisation_law():
    stages = {"a": task({"P1": 4}, out_mb=1), "b": task({"P2": 10}, ["a"])}
    timeline = simulate(stages, chips(2, 1), streams=2, fps=25)
    assert timeline.utilization == pytest.approx({"P1": 0.2, "P2": 0.5, "bus": 0.05})
    assert (timeline.throughput_fps, timeline.bottleneck, timeline.max_streams) == (
        pytest.approx(50),
        "P2",
        4,
    )
    assert (timeline.latency_ms["mean"], timeline.latency_ms["max"]) == (20, 25)


@pytest.mark.parametrize(
    ("overflow", "dropped", "worst_ms"),
    [("block", 0, 10 + 199 * 5), ("drop_incoming", 96, 50), ("keep_latest", 96, 45)],
)
def test_twice_the_load_that_fits(overflow, dropped, worst_ms):
    timeline = simulate({"a": task({"P1": 10})}, fps=200, overflow=overflow)
    assert (timeline.dropped, timeline.latency_ms["max"]) == (dropped, worst_ms)
    assert (timeline.throughput_fps, timeline.max_streams) == (100, 0)
    assert (199 in timeline.traces[0].frames) or overflow == "drop_incoming"
    assert queue_levels(timeline)["a"].peak == (100 if overflow == "block" else 4)


def test_a_long_wait_does_not_limit_throughput():
    stages = {"a": task({"P1": 1}, out_mb=1), "b": task({"P2": 1}, ["a"])}
    assert simulate(stages, chips(2, 1, latency_ms=20), queue_depth=1).throughput_fps == pytest.approx(
        1000, rel=0.05
    )


def test_lanes_serve_streams_but_not_one_streams_step():
    stages, platform = {"a": task({"P1": 10})}, chips(1, lanes=[4])
    assert [simulate(stages, platform, streams=n).throughput_fps for n in (1, 3, 8)] == [100, 300, 400]
    assert simulate(stages, platform, fps=50).max_streams == 8
    assert simulate(stages, platform, fps=101).max_streams == 0


def test_every_and_repeat_scale_the_load():
    stages = {"a": task({"P1": 12}, every=3), "b": task({"P2": 1}, ["a"], repeat=5)}
    timeline = simulate(stages, fps=50)
    assert (timeline.utilization["P1"], timeline.utilization["P2"]) == pytest.approx((0.2, 0.25))
    assert (timeline.route.latency_ms, timeline.latency_ms["p50"], timeline.max_streams) == (17, 5, 4)


def test_memory_bandwidth_limits_throughput_but_not_a_lone_frame():
    platform = chips(1)
    platform["memories"]["m1"] = {"gb_per_s": 1}
    timeline = simulate({"a": task(1, out_mb=5), "b": task(1, ["a"])}, platform)
    assert (timeline.throughput_fps, timeline.bottleneck, timeline.latency_ms["max"]) == (100, "m1", 2)
    assert memory_levels(timeline)["m1"].peak == 5 * MB


def test_unconnected_sources_keep_their_own_rates():
    stages = {name: {"op": "camera", "fps": fps, "time_ms": 10} for name, fps in (("a", 40), ("b", 10))}
    timeline = simulate(stages, "cpu")
    assert timeline.throughput_fps == pytest.approx(50, rel=0.02)
    assert (timeline.frames_out, timeline.max_streams) == (250, 2)


@pytest.mark.parametrize("seed", range(10))
def test_max_streams_is_the_last_count_without_drops(seed):
    route = plan(
        fork_join(seed, 7, 3),
        platform=chips(3, 1),
        run={"fps": 4, "overflow": "drop_incoming", "frames": 300},
    )
    most = neatviz.simulate(route, frames=1).max_streams
    assert neatviz.simulate(route, streams=most).dropped == 0
    one_more = neatviz.simulate(route, streams=most + 1, frames=1000)
    assert one_more.dropped or one_more.throughput_fps < 0.999 * one_more.offered_fps  # queues still filling


def test_a_timeline_pickles_and_a_huge_run_is_refused():
    timeline = simulate({"a": task({"P1": 1})}, fps=10)
    assert pickle.loads(pickle.dumps(timeline)).to_dict() == timeline.to_dict()
    with pytest.raises(neatviz.InputError, match="limit"):
        neatviz.simulate(timeline.route, streams=1000, frames=10**6)
