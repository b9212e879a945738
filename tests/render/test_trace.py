"""The trace keeps the rules that Perfetto's importer checks."""

import json
from collections import Counter
from itertools import pairwise

import pytest

import neatviz
from neatviz.render.documents import trace
from tests.render.routes import SAMPLES, awkward, export_bytes, planned, random_route, sample


def traced(timeline):
    document, phases = json.loads(export_bytes(timeline, "trace.json")), {}
    for event in document["traceEvents"]:
        phases.setdefault(event["ph"], []).append(event)
    return document["metadata"], phases


def ns(microseconds):
    """Some versions of Perfetto round, and some truncate."""
    assert int(microseconds * 1000) == round(microseconds * 1000)
    return int(microseconds * 1000)


@pytest.mark.parametrize(
    "route", [*map(sample, SAMPLES), awkward(), *(random_route(seed, 12) for seed in range(4))]
)
def test_the_rules_hold(route):
    timeline = neatviz.simulate(route, frames=6)
    _, phases = traced(timeline)
    assert len(phases["X"]) == sum(stream.ran.sum() for stream in timeline.traces)
    lanes = {
        (e["pid"], e["tid"]): [] for e in phases["M"] if e["name"] == "thread_name" and e["args"]["name"]
    }
    for event in phases["X"]:
        assert event["tid"] >= 1
        lanes[event["pid"], event["tid"]].append((ns(event["ts"]), ns(event["ts"]) + ns(event["dur"])))
    for slices in lanes.values():
        assert all(a[1] <= b[0] for a, b in pairwise(sorted(slices)))
    for opening, closing in ("sf", "be"):
        starts, ends = ({e["id"]: e for e in phases[phase]} for phase in (opening, closing))
        assert len(starts) == len(phases[opening]) == len(phases[closing])
        for key, start in starts.items():
            assert (start["name"], start["cat"]) == (ends[key]["name"], ends[key]["cat"])
            assert start["ts"] <= ends[key]["ts"]
    for event in phases["s"] + phases["f"]:
        assert any(start <= ns(event["ts"]) < end for start, end in lanes[event["pid"], event["tid"]])
    assert all(event["bp"] == "e" for event in phases["f"])
    assert all(value >= 0 for event in phases["C"] for value in event["args"].values())


def test_each_frame_either_flies_or_drops():
    run = {"fps": 100, "overflow": "keep_latest", "frames": 50}
    timeline = neatviz.simulate(planned({"run": run, "stages": {"a": {"op": "task", "time_ms": 45}}}))
    _, phases = traced(timeline)
    assert len(phases["i"]) == timeline.dropped > 0
    assert Counter(event["args"]["frame"] for event in phases["i"] + phases["b"]) == Counter(range(50))


def test_a_long_run_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(trace, "MAX_TRACED_RUNS", 100)
    metadata, phases = traced(neatviz.simulate(sample("doorbell"), streams=2, frames=50))
    assert (metadata["frames_traced"], metadata["frames_simulated"], len(phases["X"])) == (10, 50, 100)
