"""The events that the player gets, against the simulation that they come from."""

import base64
import zlib
from dataclasses import replace

import numpy as np
import pytest

import neatviz
from neatviz.graph.edits import set_value
from neatviz.render.documents.player import player_html
from neatviz.render.options import Options
from neatviz.render.player import replay as replays
from neatviz.simulator.history import spans
from tests.render.routes import SAMPLES, planned, sample


def unpacked(replay):
    gaps = np.frombuffer(zlib.decompress(base64.b64decode(replay["times"])), "<f8")
    return [part.cumsum() for part in np.split(gaps, np.cumsum(replay["lengths"])[:-1])]


def with_streams(name, streams, **run):
    graph = neatviz.load(name)
    return neatviz.plan(replace(graph, run=graph.run.model_copy(update={"streams": streams, **run})))


def nested_queues():
    def task(time_ms, source):
        return {
            "op": "task",
            "inputs": source,
            "time_ms": time_ms,
            "outputs": {"out": 8},
            "pin": f"P{time_ms}",
        }

    stages = {
        "cam": {"op": "task", "time_ms": 0, "outputs": {"out": 8}},
        "first": {"op": "queue", "inputs": "cam", "policy": "latest"},
        "slow": task(25, "first"),
        "second": {"op": "queue", "inputs": "slow", "policy": "latest"},
        "slower": task(90, "second"),
    }
    platform = {"processors": {"P25": {}, "P90": {}}}
    return planned({"platform": platform, "run": {"fps": 100, "frames": 60}, "stages": stages})


@pytest.mark.parametrize("name", [*SAMPLES, "overloaded", "nested queues"])
def test_the_counts_are_the_simulations_at_the_end_and_at_any_moment(name):
    made = {"overloaded": lambda: with_streams("eight_cameras", 14), "nested queues": nested_queues}
    timeline = neatviz.simulate(made.get(name, lambda: sample(name))(), frames=40)
    replay = replays.replay(timeline, "light")
    series = unpacked(replay)
    offered, delivered, dropped = (
        len(series[replay["frames"][key]]) for key in ("offered", "delivered", "dropped")
    )
    assert (offered, delivered, dropped) == (timeline.frames_in, timeline.frames_out, timeline.dropped)
    if name in made:
        assert sum(len(series[step["dropped"]]) for step in replay["steps"]) == dropped > 0

    runs = spans(timeline)
    for time in np.random.default_rng(0).choice([run.start_ns + run.busy_ns // 2 for run in runs], 12):
        for step, entry in zip(timeline.route.steps, replay["steps"], strict=True):
            started, freed, joined, left = (
                (series[entry[key]] <= time).sum() for key in ("started", "freed", "joined", "left")
            )
            own = [run for run in runs if run.step is step]
            assert started - freed == sum(run.start_ns <= time < run.busy_until_ns for run in own)
            if step.inputs and not step.queueing:
                assert joined - left == sum(run.ready_ns <= time < run.start_ns for run in own)


@pytest.mark.parametrize("name", ["doorbell", "eight_cameras"])
def test_one_camera_too_many_jams_and_the_most_that_fit_do_not(name):
    room = neatviz.simulate(sample(name)).room_for
    jams = [
        replays.replay_of_route(with_streams(name, n, frames=4), "light")["jams"] for n in (room, room + 1)
    ]
    assert jams == [False, True]


def test_a_missed_latency_limit_is_no_jam():
    route = neatviz.plan(set_value(neatviz.load("doorbell"), "run.max_latency_ms", 1))
    assert neatviz.simulate(route).fits is False and not replays.replay_of_route(route, "light")["jams"]


def test_a_long_run_is_cut_short_and_says_so(monkeypatch):
    monkeypatch.setattr(replays, "MOST_RUNS", 200)
    replay = replays.replay_of_route(sample("doorbell"), "light")
    assert replay["lengths"][replay["frames"]["offered"]] == 40
    assert replay["note"] == "The first 10 of each stream's 200 frames."


def queued_cameras():
    """Thirty-two frames fall due together, and each needs 2 ms of one processor: the first ten meet 21 ms."""
    stages = {
        "cam": {"op": "camera", "fps": 10, "width": 64, "height": 64},
        "net": {"op": "task", "inputs": "cam", "time_ms": {"MLA": 2}},
    }
    return planned({"run": {"streams": 32, "frames": 5, "max_latency_ms": 21}, "stages": stages})


def test_frames_that_miss_the_latency_limit_are_counted():
    replay = replays.replay_of_route(queued_cameras(), "light")
    assert replay["lengths"][replay["frames"]["late"]] == 5 * 22
    assert replay["slowest_ns"] == pytest.approx(64e6, rel=0.01)


def test_a_report_hides_times_on_the_chip_as_on_the_route():
    timeline = neatviz.simulate(sample("doorbell"), frames=4)
    assert "% busy" in player_html(timeline, Options(), 1000)
    hidden = player_html(timeline, Options(hide=("times",)), 1000)
    assert "% busy" not in hidden and " ms</text>" not in hidden
