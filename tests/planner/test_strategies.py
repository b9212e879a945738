import json
import math
import random

import pytest

import neatviz
from neatviz.planner.place.exact import latency
from tests.graphs import MB, chips, fork_join, plan, random_tasks, task
from tests.planner import brute_force


def random_chips(seed, **keys):
    rng = random.Random(seed)
    return chips(
        3, rng.choice([1, 1, 2, "unlimited"]), rng.choice([0, 0, 2]), [rng.choice([1, 1, 2])], **keys
    )


def paper_stages(example):
    edges = example["edges"]
    return {
        f"t{t}": {
            "op": "task",
            "time_ms": {f"P{p}": time for p, time in enumerate(times, 1)},
            "inputs": [f"t{a}.to{b}" for a, b, _ in edges if b == t],
            "outputs": {f"to{b}": time * MB for a, b, time in edges if a == t},
        }
        for t, times in enumerate(example["cost"], 1)
    }


@pytest.mark.parametrize(
    ("paper", "heft", "best", "on_a_bus"), [("heft_2002", 80, 73, 86), ("peft_2014", 133, 113, 121)]
)
def test_the_papers_examples(shared_data, paper, heft, best, on_a_bus):
    example = json.loads((shared_data / "heft-paper.json").read_text())[paper]
    stages = paper_stages(example)
    route = plan(stages, platform=chips(), strategy="heft")
    assert (route.latency_ms, route.optimal) == (heft, None)
    for row in example["heuristics"]["heft"]["schedule"]:
        step = route.step[f"t{row['task']}"]
        assert (step.processor, step.start_ms) == (f"P{row['proc']}", row["start"])
    for lanes, expected in (("unlimited", best), (1, on_a_bus)):
        route = plan(stages, platform=chips(link_lanes=lanes), strategy="latency")
        assert (route.latency_ms, route.optimal) == (expected, True)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 80), ({"strategy": "latency"}, 73), ({"strategy": "latency", "platform.links.0.lanes": 1}, 86)],
)
def test_the_heft_sample(settings, expected):
    assert neatviz.plan(neatviz.load("heft_paper", settings=settings)).latency_ms == expected


@pytest.mark.parametrize("seed", range(40))
def test_each_strategy_equals_brute_force(seed):
    stages, platform = random_tasks(seed, 5), random_chips(seed)
    quickest = plan(stages, platform=platform, strategy="latency")
    assert (quickest.latency_ms, quickest.optimal) == (brute_force.least_latency(stages, platform), True)
    busiest = plan(stages, platform=platform, strategy="throughput")
    assert busiest.optimal
    assert 1000 / busiest.throughput_fps == pytest.approx(float(brute_force.least_period(stages, platform)))
    assert plan(stages, platform=platform).transfer_bytes == brute_force.fewest_bytes(stages, platform)


@pytest.mark.parametrize("seed", range(40))
def test_latency_equals_brute_force_in_tight_memories(seed):
    stages, platform = random_tasks(seed, 5), random_chips(seed, capacity_mb=(10, 14, 17))
    expected = brute_force.least_latency(stages, platform)
    if expected == math.inf:
        with pytest.raises(neatviz.NoRouteError, match="capacity_bytes"):
            plan(stages, platform=platform, strategy="latency")
        return
    route = plan(stages, platform=platform, strategy="latency")
    assert (route.latency_ms, route.optimal) == (expected, True)
    for strategy in ("rules", "heft", "throughput"):
        other = plan(stages, platform=platform, strategy=strategy)
        assert other.latency_ms >= expected
        assert neatviz.simulate(other, frames=1).latency_ms["max"] == other.latency_ms


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("strategy", ["latency", "throughput"])
def test_names_and_order_do_not_change_the_objective(seed, strategy):
    stages, platform = random_tasks(seed, 10), random_chips(seed)
    names = {name: f"s{99 - index}" for index, name in enumerate(stages)}
    renamed = [
        (names[name], stage | {"inputs": [names[i] for i in stage["inputs"]]})
        for name, stage in stages.items()
    ]
    random.Random(seed).shuffle(renamed)
    first, second = (plan(each, platform=platform, strategy=strategy) for each in (stages, dict(renamed)))
    assert first.optimal and second.optimal
    assert first.bound == second.bound


@pytest.mark.parametrize("seed", range(6))
def test_cutting_the_graph_equals_solving_it_whole(seed, monkeypatch):
    stages, platform = fork_join(seed, 25, 3), random_chips(seed)
    in_pieces = plan(stages, platform=platform, strategy="latency")
    monkeypatch.setattr(latency, "_SMALLEST_PIECE", 1000)
    whole = plan(stages, platform=platform, strategy="latency")
    assert in_pieces.optimal and whole.optimal
    assert in_pieces.latency_ms == whole.latency_ms


@pytest.mark.parametrize("strategy", ["latency", "throughput"])
def test_a_search_that_runs_out_gives_a_bound_and_repeats(strategy):
    keys = {"stages": random_tasks(3, 80), "platform": chips(link_lanes=1), "search_budget": 0.002}
    route = plan(**keys, strategy=strategy)
    assert route.optimal is False
    assert 0 < route.gap < 1
    assert route.to_dict() == plan(**keys, strategy=strategy).to_dict()
    for quick in (plan(**keys, strategy="rules"), plan(**keys, strategy="heft")):
        if strategy == "latency":
            assert route.bound < route.latency_ms <= quick.latency_ms
        else:
            assert route.bound > route.throughput_fps >= quick.throughput_fps


@pytest.mark.parametrize("strategy", ["rules", "heft", "latency", "throughput"])
def test_a_buffer_is_relayed_and_reaches_each_memory_once(strategy):
    platform = chips()
    platform["links"] = [{"between": ["m1", "m2"], "gb_per_s": 1}, {"between": ["m2", "m3"], "gb_per_s": 2}]
    stages = {
        "a": task({"P1": 1}, out_mb=4),
        **{name: task({p: 1}, ["a"]) for name, p in (("b", "P2"), ("c", "P3"), ("d", "P3"))},
    }
    route = plan(stages, platform=platform, strategy=strategy)
    assert [step.link for step in route.steps if step.is_transfer] == ["m1-m2", "m2-m3"]
    assert (route.transfer_bytes, route.latency_ms) == (8 * MB, 1 + 4 + 2 + 1 + 1)


def test_a_links_latency_holds_no_lane():
    stages = {"a": task({"P1": 1}, out_mb=2), "b": task({"P2": 1}, ["a"])}
    route = plan(stages, platform=chips(2, 1, latency_ms=50))
    assert (route.latency_ms, route.throughput_fps, route.bottleneck) == (54, 500, "bus")


def test_no_link_means_no_route():
    stages = {"a": task({"P1": 1}, out_mb=2), "b": task({"P2": 1}, ["a"])}
    with pytest.raises(neatviz.NoRouteError, match="no link leads from there to 'b' on P2"):
        plan(stages, platform=chips(2) | {"links": []})


def test_the_capacity_that_a_refusal_suggests_is_enough():
    stages = {"a": task(1, out_mb=6), "b": task(1, ["a"], 5), "c": task(1, ["b"], 4)}
    with pytest.raises(
        neatviz.NoRouteError, match=r"needs 11 MB .* holds 10 MB .*capacity_bytes to 11000000"
    ):
        plan(stages, platform=chips(1, capacity_mb=[10]))
    assert sum(plan(stages, platform=chips(1, capacity_mb=[11])).segment_sizes().values()) == 11 * MB


def test_throughput_counts_memory_bandwidth():
    platform = chips(2)
    platform["memories"]["m1"] = {"gb_per_s": 1}
    stages = {"a": task({"P1": 1, "P2": 3}, out_mb=8)}
    route = plan(stages, platform=platform, strategy="throughput")
    assert (route.step["a"].processor, route.optimal) == ("P2", True)
    assert plan(stages, platform=platform).bottleneck == "m1"
