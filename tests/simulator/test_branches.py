"""Queues that drop frames, limits on frames in flight, gates and varying counts."""

import random
from fractions import Fraction

import numpy as np
import pytest

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.graph.rate import Rate
from neatviz.render.figures import run_summary
from neatviz.simulator.counts import draw_counts
from neatviz.simulator.history import memory_levels, spans
from tests.graphs import MB, plan
from tests.simulator.simpy_branches import output_times

CAMERA = {"op": "camera", "width": 8, "height": 8, "format": "rgb"}
CHIP = {"processors": {f"P{number}": {} for number in range(1, 6)}}


def work(source, time_ms, processor, op="task", **keys):
    keys = {"outputs": {"out": 10}} | keys if op == "task" else keys
    return {
        "op": op,
        "inputs": [source] if isinstance(source, str) else source,
        "time_ms": {processor: time_ms},
        "pin": processor,
        **keys,
    }


def queue(source, policy="latest", **keys):
    return {"op": "queue", "inputs": [source], "policy": policy, **keys}


def output(*sources):
    return {"op": "output", "inputs": list(sources)}


def two_branches(slow_ms=100, **keys):
    return {
        "cam": CAMERA,
        "draw": work("cam", 5, "P1"),
        "view": output("draw"),
        "newest": queue("cam", **keys),
        "think": work("newest", slow_ms, "P2"),
        "alerts": output("think"),
    }


def simulate(stages, platform=CHIP, **run):
    return neatviz.simulate(plan(stages, platform=platform, run={"fps": 30, **run}))


def test_a_slow_branch_drops_its_own_frames_and_holds_up_no_other():
    timeline = simulate(two_branches(), frames=300)
    view, alerts = (timeline.to_dict()["outputs"][name] for name in ("view", "alerts"))
    assert (view["fps"], view["dropped"], view["latency_ms"]["max"]) == (30, 0, 5)
    assert (alerts["fps"], alerts["dropped"]) == (pytest.approx(10), pytest.approx(200, abs=2))
    assert alerts["latency_ms"]["max"] <= 100 + 1000 / 30
    assert (timeline.status, timeline.dropped, timeline.room_for) == ("fits", 0, 6)
    assert timeline.utilization["P2"] == pytest.approx(1)
    assert "'alerts' gets 10 fps within" in judge(timeline.route).line
    assert simulate(two_branches(policy="block")).status == "does_not_fit"


def test_the_verdict_names_the_outputs_that_do_worst():
    stages = two_branches()
    stages = (
        {name: stages.pop(name) for name in ("cam", "draw")} | dict.fromkeys("abc", output("draw")) | stages
    )
    line = judge(plan(stages, platform=CHIP, run={"fps": 30})).line
    assert "'alerts' gets 10 fps" in line
    assert line.endswith("2 more outputs do no worse.")


def test_min_fps_says_how_much_dropping_is_too_much():
    stages = two_branches(20, min_fps=12)
    assert simulate(stages).room_for == 4  # 50 frames a second in all
    assert simulate(stages, streams=5).status == "does_not_fit"
    alone = simulate(
        two_branches(30, min_fps=20, in_flight=1)
        | {"more": work("think", 30, "P3"), "alerts": output("more")}
    )
    assert "'newest' passes 16.7 fps of each stream, and its 'min_fps' is 20" in judge(alone.route).line


def test_frames_that_no_output_gets_count_as_dropped():
    stages = {name: stage for name, stage in two_branches().items() if name not in ("draw", "view")}
    timeline = simulate(stages, frames=300)
    assert timeline.throughput_fps == pytest.approx(10)
    assert timeline.frames_out + timeline.dropped == timeline.frames_in == 300
    assert timeline.dropped == timeline.outputs["alerts"].dropped
    assert timeline.latency_ms == timeline.outputs["alerts"].latency_ms


def test_an_unpaced_source_is_never_stale():
    stages = {
        "in": {"op": "input", "shape": [1]},
        "q": queue("in"),
        "think": work("q", 10, "P1"),
        "out": output("think"),
    }
    timeline = neatviz.simulate(plan(stages, platform=CHIP))
    assert (timeline.dropped, timeline.throughput_fps) == (0, pytest.approx(100))


def test_a_dropped_frame_gives_back_its_memory_at_once():
    stages = two_branches(1000) | {"cam": {"op": "task", "time_ms": 1, "outputs": {"out": MB}}}
    stages["both"] = output("cam", "think")
    timeline = simulate(stages, CHIP | {"memories": {"m": {"capacity_bytes": 5 * MB}}})
    assert timeline.outputs["view"].latency_ms["max"] < 10
    assert timeline.outputs["both"].fps == pytest.approx(1, rel=0.02)
    assert memory_levels(timeline)["m"].peak < 4 * MB


def test_a_gate_behind_a_dropping_queue_passes_its_share_of_what_reaches_it():
    stages = two_branches() | {"think": work("newest", 2000 / 30, "P2", "motion", pass_fraction=0.5)}
    assert simulate(stages).outputs["alerts"].fps == pytest.approx(7.5, rel=0.01)


def cropping(count=2.5, most=8):
    return {
        "cam": CAMERA,
        "boxes": {"op": "input", "shape": [most, 6]},
        "cut": work(["cam", "boxes"], 1, "P1", "crop", width=4, height=4, count=count, max=most),
        "name": work("cut", 10, "P2"),
        "out": output("name"),
    }


def test_a_seed_varies_the_count_about_its_mean_and_repeats():
    even, varied = (simulate(cropping(), frames=2000, seed=seed) for seed in (None, 1))
    times_ms = [run.busy_ns / 1e6 for run in spans(varied) if run.step.id == "name"]
    assert set(times_ms) <= set(range(0, 81, 10))
    assert np.mean(times_ms) == pytest.approx(25, rel=0.03)
    assert even.latency_ms["max"] == 26 < varied.latency_ms["p99"] / 2
    assert simulate(cropping(), frames=2000, seed=1).latency_ms == varied.latency_ms
    assert simulate(cropping(), frames=2000, seed=2).latency_ms != varied.latency_ms
    assert [simulate(cropping(), seed=seed, max_latency_ms=30).fits for seed in (None, 1)] == [True, False]


def random_application(rng):
    def time_ms(longest):
        return rng.randint(1000, longest * 1000) / 1000

    limits = {
        key: rng.randint(1, 4) for key in ("depth", "in_flight", "in_flight_total") if rng.random() < 0.4
    }
    stages = {"cam": CAMERA, "draw": work("cam", time_ms(12), "P1"), "view": output("draw")}
    picture, gate = "cam", rng.choice([None, "before", "after"])
    share = rng.choice([0.25, 0.3, 0.5, 0.8])
    if gate == "before":
        stages[picture := "gate"] = work("cam", time_ms(5), "P5", "motion", pass_fraction=share)
    stages["q"] = queue(picture, rng.choice(["latest", "latest", "block"]), **limits)
    picture = "q"
    if gate == "after":
        stages[picture := "gate"] = work("q", time_ms(20), "P5", "motion", pass_fraction=share)
    shared = "P1" if stages["q"]["policy"] == "latest" and rng.random() < 0.3 else "P2"
    stages["find"] = work(picture, time_ms(20 if shared == "P1" else 90), shared)
    stages["name"] = work("find", time_ms(70), "P3")
    if stages["q"]["policy"] == "latest" and not gate and rng.random() < 0.6:
        stages["join"] = work([rng.choice(["cam", "draw", "q"]), "name"], time_ms(40), "P4")
    stages["alerts"] = output(list(stages)[-1])
    return stages


def engine_times(timeline):
    times = {}
    for trace in timeline.traces:
        for row, index in enumerate(trace.flow.steps):
            if (step := timeline.route.steps[index]).role == "output":
                own = zip(
                    trace.frames[trace.ran[row]].tolist(),
                    trace.end_ns[row][trace.ran[row]].tolist(),
                    strict=True,
                )
                times |= {(step.id, trace.stream, frame): time for frame, time in own}
    return times


def assert_agrees(stages, simpy_stages, counts_of=lambda stream: (), **run):
    timeline = simulate(stages, frames=40, **run)
    order = [step.id for step in timeline.route.steps]
    assert engine_times(timeline) == output_times(simpy_stages, timeline.settings, order, counts_of)
    return timeline


def test_simpy_agrees_on_latest_limits_in_flight_gates_and_joins():
    dropping = 0
    for seed in range(120):
        rng = random.Random(seed)
        stages = random_application(rng)
        timeline = assert_agrees(stages, stages, streams=rng.randint(1, 3), queue_depth=rng.randint(1, 4))
        dropping += timeline.outputs["alerts"].dropped > 0
    assert 40 < dropping < 100


@pytest.mark.parametrize("seed", range(10))
def test_simpy_agrees_on_varying_counts(seed):
    stages, rate = cropping(2, 5), Rate(items=Fraction(2), most=5)
    stages["name"] = work("cut", 3.001 + seed * 1.37, "P2")
    without_boxes = {name: stage for name, stage in stages.items() if name != "boxes"}
    without_boxes["cut"] = stages["cut"] | {"inputs": ["cam"]}
    assert_agrees(
        stages,
        without_boxes,
        lambda stream: draw_counts(seed, stream, rate, 40),
        seed=seed,
        streams=1 + seed % 3,
    )


@pytest.mark.parametrize("seed", range(40))
def test_tight_memory_never_strands_a_frame(seed):
    rng = random.Random(seed)
    stages = random_application(rng)
    for stage in (stage for stage in stages.values() if stage["op"] == "task"):
        stage["outputs"] = {"out": rng.randint(50, 200)}
    timeline = simulate(
        stages, CHIP | {"memories": {"m": {"capacity_bytes": rng.randint(1000, 1500)}}}, streams=4, frames=30
    )
    assert timeline.outputs["view"].received == 120
    assert memory_levels(timeline)["m"].peak <= timeline.route.platform.memories["m"].capacity_bytes


def test_a_figure_that_marks_a_branchs_drops_does_not_just_say_that_none_were_dropped():
    def summary(**settings):
        return run_summary(neatviz.simulate(neatviz.plan(neatviz.load("high_density", settings=settings))))

    assert summary().endswith("0 of 2,880 frames dropped.")
    slow = {"run.streams": 4, "stages.net.time_ms": 100}
    assert summary(**slow).endswith("0 of 240 frames dropped altogether, and more from single branches.")
