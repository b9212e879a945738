"""The verdict, on graphs whose answers can be worked out by hand, and against long simulations."""

import random
from dataclasses import replace

import pytest

import neatviz
from neatviz.analysis.advice import advised_line, offers, remedies
from neatviz.analysis.sweep import sweep, sweep_warnings
from neatviz.analysis.verdict import judge, judge_quickly
from neatviz.graph.edits import set_value
from tests.graphs import MB, chain, chips, fork_join, graph, plan, task

# At 10 fps each stream takes a quarter of P2. A frame takes 5 ms, 1 ms on the bus, and 25 ms.
TWO_STEPS = {"a": task({"P1": 5}, out_mb=1), "b": task({"P2": 25}, ["a"])}
YOLO = chain(
    ("cam", "camera"),
    ("rgb", "color_convert"),
    ("fit", "resize", {"width": 640, "height": 640}),
    ("norm", "normalize"),
    ("net", "model", {"preset": "yolov8n"}),
    ("boxes", "box_decode"),
)


def described(**keys):
    return chain(("in", "input", {"shape": [8]}), ("net", "model", {"output_shapes": [8], **keys}))


@pytest.mark.parametrize(
    ("run", "status", "room_for", "words"),
    [
        (
            {"streams": 1},
            "fits",
            4,
            "1 of at most 4 streams at 10 fps. P2 runs out first. Worst latency: 31 ms",
        ),
        (
            {"streams": 4},
            "marginal",
            4,
            "4 of at most 4 streams at 10 fps. P2 is 100% full. Worst latency with all 4 running: 106 ms",
        ),
        ({"streams": 4, "fps": 9}, "fits", 4, "Fits: 4"),
        ({"streams": 4, "fps": 9.04}, "marginal", 4, "90.4% full"),
        ({"streams": 5}, "does_not_fit", 4, "P2 runs out first: it needs 125%. At most 4 fit."),
        ({"streams": 4, "headroom": 0.2}, "does_not_fit", 3, "80% is allowed"),
        ({"streams": 2, "max_latency_ms": 60}, "fits", 2, "60 ms limit is reached first"),
        ({"streams": 3, "max_latency_ms": 60}, "does_not_fit", 2, "81 ms, which is over"),
        ({"fps": 50}, "does_not_fit", 0, "'b' is busy on P2 for 25 ms"),
        ({"fps": None}, None, None, "alone takes 31 ms, and it can reach 40 fps"),
        # Unpaced, a frame waits behind the four in each queue, and the one in each step.
        ({"fps": None, "max_latency_ms": 40}, "does_not_fit", 0, "one frame alone takes 31 ms"),
        ({"fps": None, "max_latency_ms": 500}, "fits", 2, "500 ms limit is reached first"),
    ],
)
@pytest.mark.parametrize("frames", [1, 7, 200])
def test_the_verdict_at_any_length_of_run(run, status, room_for, words, frames):
    route = plan(TWO_STEPS, platform=chips(2), run={"fps": 10, "frames": frames} | run)
    verdict, figures = judge(route), neatviz.simulate(route).to_dict()
    assert (
        (verdict.status, verdict.room_for) == (figures["status"], figures["room_for"]) == (status, room_for)
    )
    assert figures["fits"] is (status and status != "does_not_fit")
    assert words in verdict.line
    offered = route.graph.run.streams * (route.graph.run.fps or 1000)
    assert figures["throughput_fps"] == pytest.approx(min(40, offered))


def test_eight_1080p_cameras_fill_the_decoder():
    loaded = neatviz.load("eight_cameras")
    assert "marginal: 8 of at most 8 cameras at 25 fps" in judge(neatviz.plan(loaded)).line
    assert "Decoder is 90.1% full" in judge(neatviz.plan(loaded)).line  # of 460 million pixels a second
    (point,) = sweep(loaded, ["run.streams"], [32])
    assert point.dropped_share == pytest.approx(1 - 460e6 / (32 * 25 * 1920 * 1080), abs=0.002)


def test_the_small_print_takes_only_what_the_answer_is_honest_without():
    verdict = judge(neatviz.plan(neatviz.load("high_density")))
    assert "so it may not fit" in verdict.answer
    for words in ("'results' gets", "jitter buffer", "Most worth measuring"):
        assert words in verdict.line and words not in verdict.answer
    stages = {
        "cam": {"op": "camera"},
        "newest": {"op": "queue", "inputs": "cam", "policy": "latest"},
        "slow": task({"MLA": 100}, ["newest"], outputs={"out": 1}),
        "alerts": {"op": "output", "inputs": "slow"},
    }
    assert "are dropped" in judge(plan(stages)).answer


def test_weights_count_against_their_memory():
    stages = described(gmacs=20, params_m=10_000)
    stages["other"] = stages["net"]
    for run in ({"fps": 1}, {}):
        verdict = judge(plan(stages, run=run))
        assert (verdict.status, verdict.room_for) == ("does_not_fit", 0)
        assert "20 GB, and it holds 16 GB" in verdict.line


@pytest.mark.parametrize(("capacity_mb", "fps", "room_for"), [(1, 50, 1), (2, 100, 3), (5, 240, 8)])
def test_frames_wait_for_a_buffer(capacity_mb, fps, room_for):
    """Each frame holds 0.9 MB for 20 ms, so each 0.9 MB serves 50 frames a second."""
    platform = {
        "processors": {"P": {"lanes": "unlimited"}},
        "memories": {"m": {"capacity_bytes": capacity_mb * MB}},
    }
    stages = {"a": task(10, outputs={"o": 900_000}), "b": task(10, ["a"])}
    timeline = neatviz.simulate(plan(stages, platform=platform, run={"streams": 8, "fps": 30}))
    assert (timeline.throughput_fps, timeline.room_for, timeline.max_streams) == (
        pytest.approx(fps),
        *[room_for] * 2,
    )
    assert "m capacity" in judge(timeline.route).line
    assert timeline.fits or timeline.bottleneck == "m"


def test_each_camera_needs_a_buffer_of_its_own():
    memories = {"DRAM": {"capacity_bytes": 20 * MB}}
    loaded = graph(YOLO, platform={"extends": "modalix", "memories": memories}, run={"fps": 30})
    fitting, over = sweep(loaded, ["run.streams"], [5, 6])  # 3.2 MB of weights, and 3.11 MB a frame
    assert (fitting.status, over.status, over.bottleneck) == ("fits", "does_not_fit", "DRAM capacity")


@pytest.mark.parametrize("fps", [30, 29, 7])
def test_cameras_on_separate_memories_do_not_share_bandwidth(fps):
    platform = chips(2) | {"memories": {name: {"gb_per_s": 0.25} for name in ("m1", "m2")}}
    stages = {
        "a": {"op": "camera", "format": "rgb", "pin": "P1"},
        "b": {"op": "camera", "format": "rgb", "pin": "P2", "fps": fps},
    }
    timeline = neatviz.simulate(plan(stages, platform=platform))
    assert (timeline.status, timeline.room_for, timeline.latency_ms["max"]) == ("fits", 1, 0)


def test_no_more_is_delivered_than_is_offered():
    stages = {
        "cam": {"op": "camera"},
        "a": task({"MLA": 5}, ["cam"]),
        "b": task({"MLA": 150}, ["cam"], every=300),
    }
    timeline = neatviz.simulate(plan(stages, run={"streams": 6, "fps": 30}))
    assert (timeline.throughput_fps, timeline.utilization["MLA"]) == pytest.approx((180, 0.99))


def test_a_step_that_needs_a_whole_lane_reaches_the_plans_rate():
    stages = {"s0": task({"P1": 12}), "s1": task({"P1": 7}, ["s0"]), "s2": task({"P1": 2}, ["s0", "s1"])}
    stages["s3"] = task({"P1": 2}, ["s0"])
    route = plan(stages, platform=chips(1, lanes=[2]))
    assert (
        neatviz.simulate(route).throughput_fps
        == pytest.approx(route.throughput_fps)
        == pytest.approx(1000 / 12)
    )


@pytest.mark.parametrize("slow_ms", [60, 52, 50, 48, 45, 30])
def test_a_quicker_occasional_step_loses_no_stream(slow_ms):
    stages = {"a": task({"P1": 27}, every=3), "b": task({"P2": slow_ms}, ["a"], every=30)}
    assert judge(plan(stages, platform=chips(2, lanes=[4]), run={"fps": 60})).room_for == 7


def random_load(seed):
    rng = random.Random(seed)
    stages = fork_join(seed, rng.randint(4, 8), 3)
    for stage in stages.values():
        stage["every"] = rng.choice([1, 1, 1, 2, 3, 6])
    capacities = [rng.randint(25, 60) for _ in range(rng.choice([0, 3]))]
    platform = chips(3, rng.choice([1, 2]), rng.choice([0, 4]), [rng.randint(1, 3)], capacities)
    run = {"fps": rng.uniform(4, 12), "queue_depth": rng.randint(1, 4), "overflow": "drop_incoming"}
    return plan(stages, platform=platform, run=run | {"max_latency_ms": rng.choice([None, 300])})


@pytest.mark.parametrize("seed", range(8))
def test_the_room_is_what_a_long_run_shows(seed):
    route = random_load(seed)
    room_for, limit_ms = judge(route).room_for, route.graph.run.max_latency_ms or 1e9

    def holds(streams):
        timeline = neatviz.simulate(route, streams=streams, frames=600 if streams <= room_for else 2000)
        assert timeline.room_for == room_for
        return not timeline.dropped and timeline.latency_ms["max"] <= limit_ms, timeline.fits

    assert not room_for or holds(room_for) == (True, True)
    assert holds(room_for + 1) == (False, False)


@pytest.mark.parametrize(
    ("keys", "status"), [({}, "unknown"), ({"gmacs": 1}, "fits"), ({"time_ms": 1}, "fits")]
)
@pytest.mark.parametrize("platform", ["modalix", "h100", "mali-t880"])
def test_no_verdict_is_given_while_a_models_work_is_unknown(keys, status, platform):
    loaded = graph(described(params_m=10, **keys), platform=platform, run={"fps": 5})
    timeline = neatviz.simulate(neatviz.plan(loaded))
    assert timeline.status == next(sweep(loaded, ["run.streams"], [1])).status == status
    assert (timeline.room_for is None) == (status == "unknown")


def test_a_sweep_names_what_was_missed_and_passes_on_warnings():
    points = list(sweep(neatviz.load("eight_cameras"), ["run.max_latency_ms"], [20, 100]))
    assert [point.bottleneck for point in points] == ["latency limit", "Decoder"]
    points = list(sweep(graph({"cam": {"op": "camera", "fps": 30}}), ["run.fps"], [30, 60]))
    assert [warning[:29] for warning in sweep_warnings(points)] == ["At 60: Stage 'cam': its 30 fp"]


SLOW_JOIN = {"a": task({"P1": 20}), "b": task({"P2": 500}, ["a"], every=20), "c": task({"P1": 5}, ["a", "b"])}
ELSEWHERE = {"a": task({"P1": 1}, out_mb=1), "b": task({"P1": 40, "P2": 2}, ["a"])}


@pytest.mark.parametrize(
    ("stages", "run", "paths"),
    [
        (SLOW_JOIN, {"fps": 30}, ["run.queue_depth"]),
        (SLOW_JOIN, {"fps": 30, "max_latency_ms": 100}, []),
        (ELSEWHERE, {"fps": 30}, ["strategy"]),
        (ELSEWHERE, {"fps": 3000}, []),
        (TWO_STEPS, {"max_latency_ms": 40}, ["run.fps"]),
    ],
)
def test_advice_is_given_only_where_following_it_helps(stages, run, paths):
    route = plan(stages, platform=chips(2), run=run)
    assert judge(route).status == "does_not_fit"
    assert [advice.path for advice in remedies(route)] == paths
    assert ("It would fit" in advised_line("", route)) == bool(paths)
    for advice in remedies(route):
        assert advice in offers(route)
        timeline = neatviz.simulate(
            neatviz.plan(set_value(route.graph, advice.path, advice.value)), frames=600
        )
        assert timeline.fits
        assert timeline.latency_ms["max"] < run.get("max_latency_ms", 600)


def test_every_export_of_a_run_describes_that_run(tmp_path):
    timeline = neatviz.simulate(neatviz.plan(neatviz.load("eight_cameras")), streams=16, frames=20)
    for name, view in (("report.html", "route"), ("frames.svg", "pipeline"), ("route.svg", "route")):
        neatviz.export(timeline, tmp_path / name, view=view)
    for name in ("report.html", "frames.svg"):
        assert "Does not fit: 16 cameras" in (tmp_path / name).read_text()
    assert f"One frame alone: {timeline.route.latency_ms:.3g} ms" in (tmp_path / "route.svg").read_text()
    assert neatviz.load(tmp_path / "route.svg").run.streams == 16


@pytest.mark.parametrize(
    ("streams", "fps", "is_whole", "start"),
    [
        (4, 30, True, "Fits: 4 of at most 62"),
        (4, 3, False, "Fits: 4 cameras at 3 fps. Simulating"),
        (900, 3, False, "Does not fit: 900 cameras at 3 fps. Simulating"),
        (900, 1, False, "Simulating: 900 cameras"),
    ],
)
def test_a_quick_verdict_leaves_out_what_needs_a_long_run_and_never_contradicts_the_whole(
    streams, fps, is_whole, start
):
    graph = neatviz.load("doorbell")
    route = neatviz.plan(replace(graph, run=graph.run.model_copy(update={"streams": streams, "fps": fps})))
    quick, whole = judge_quickly(route), judge(route)
    assert quick.is_whole == is_whole == (quick == whole) and quick.answer.startswith(start)
    assert quick.status in (None, whole.status) and quick.room_for in (None, whole.room_for)
