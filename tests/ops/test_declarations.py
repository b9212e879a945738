"""An op that declares a rate, a state or a file is followed by every pass, with no code written for it."""

import ast
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import neatviz
from neatviz.graph.rate import Rate, runs_on
from neatviz.ops import catalogue
from neatviz.ops.base import FilePath, Mark, Op, ProcessorName
from tests.graphs import MB, chain, chips, graph, plan, task


class PassesOn(Op):
    kind = "glue"

    def infer(self, inputs):
        return {"out": inputs[0]}


class Several(PassesOn):
    """Two and a half items a frame, and eight at most."""

    keyword = "several"

    def output_rate(self, own):
        return Rate(own.share, Fraction(5, 2), 8)


class Gate(PassesOn):
    """Three frames in ten."""

    keyword = "gate"

    def output_rate(self, own):
        return Rate(own.share * Fraction(3, 10), own.items, own.most)


class Total(PassesOn):
    keyword = "total"
    table: FilePath = None
    helper_on: ProcessorName = None

    def run(self, call):
        call.state["sum"] = call.state.get("sum", 0) + call.array
        return [call.state["sum"]]


@pytest.fixture(autouse=True)
def more_ops(monkeypatch):
    for op in (Several, Gate, Total):
        monkeypatch.setitem(catalogue._BY_LETTERS, op.keyword, op)


def after(op, **keys):
    """A megabyte leaves the op on P1, and goes to a task on P2 and then to one on P1."""
    stages = {
        "a": task({"P1": 1}, out_mb=1),
        "it": {"op": op, "inputs": "a", "time_ms": 2, "pin": "P1"},
        "b": task({"P2": 10}, ["it"], out_mb=2, **keys),
        "c": task({"P1": 4}, ["b"]),
    }
    return plan(stages, platform=chips(2, link_lanes=1), run={"fps": 10})


def test_items_size_buffers_for_the_most_and_times_for_the_mean():
    route = after("several")
    assert {step.id: step.busy_ms for step in route.steps} == {
        "a": 1,
        "it": 2,
        "it:to_m2": 2.5,
        "b": 25,
        "b:to_m1": 5,
        "c": 10,
    }
    assert [route.buffer[name].size_bytes for name in ("a.out", "it.out", "b:to_m1.out")] == [
        MB,
        8 * MB,
        16 * MB,
    ]
    assert (route.buffer["it.out"].shape, route.transfer_bytes) == ((8, MB), 7.5 * MB)
    assert after("several", repeat=2).step["b"].busy_ms == 50


@pytest.mark.parametrize(("every", "runs"), [(1, 60), (2, 30)])
def test_a_share_of_the_frames_carries_to_readers_and_transfers(every, runs):
    route = after("gate", every=every)
    assert route.latency_ms == 20  # on a frame that passes
    timeline = neatviz.simulate(route, frames=200)
    ran = dict(zip(route.step, timeline.traces[0].ran.sum(axis=1).tolist(), strict=True))
    assert ran == {"a": 200, "it": 200, "it:to_m2": runs, "b": runs, "b:to_m1": runs, "c": 60}
    assert timeline.utilization["P2"] == pytest.approx(runs * 0.010 / 20)


@pytest.mark.parametrize("every", [1, 7, Fraction(10, 3), Fraction(100, 99)])
def test_runs_are_spread_evenly_from_the_first_frame(every):
    ran = [frame for frame in range(700) if runs_on(every, frame)]
    assert ran == [int(run * every) for run in range(int(700 / every))]


def test_a_runner_keeps_state_for_each_stage_and_stream():
    route = plan(
        chain(("in", "input", {"shape": [2]}), ("sum", "total"), ("twice", "total"), ("out", "output"))
    )
    runner, ones = neatviz.Runner(route), {"in": np.ones(2)}
    seen = [runner.step(ones, stream=stream).outputs["out"][0] for stream in (0, 0, 1, 0, 1)]
    assert seen == [1, 3, 1, 6, 3]
    assert (
        neatviz.execute(route, ones).outputs["out"][0]
        == neatviz.Runner(route).step(ones).outputs["out"][0]
        == 1
    )


@pytest.mark.parametrize("inspect", [False, True])
def test_a_stage_that_skips_a_frame_offers_its_last_result(inspect):
    stages = chain(
        ("in", "input", {"shape": [2]}), ("sum", "total", {"every": 2, "pin": "GPU"}), ("out", "output")
    )
    platform = {"extends": "tesla-t4", "processors": {"GPU": {"runs": {"glue": 1}}}}
    runner = neatviz.Runner(plan(stages, platform=platform), inspect=inspect)
    steps = [runner.step({"in": np.full(2, value)}) for value in (1, 10, 100, 1000)]
    assert [(each.outputs["out"][0], each.transfer_bytes) for each in steps] == [
        (1, 16),
        (1, 0),
        (101, 16),
        (101, 0),
    ]


def test_marked_parameters_are_known_as_paths_and_pins(tmp_path):
    loaded = graph(
        chain(("in", "input", {"shape": [2]}), ("sum", "total", {"table": "t.csv", "helper_on": "EV74"}))
    )
    assert catalogue.stage_paths(loaded.stages["sum"]) == {"table": "t.csv"}
    assert catalogue.marked_keys(loaded.stages["sum"], Mark.PROCESSOR) == ("pin", "helper_on")
    (tmp_path / "g.yaml").write_text(loaded.origin.text)
    assert neatviz.load(tmp_path / "g.yaml", platform="cpu").set_aside == {"sum": {"helper_on": "EV74"}}


def test_no_code_outside_the_ops_tests_an_ops_class():
    package, pending, names = Path(neatviz.__file__).parent, [Op], set()
    while pending:
        names.add((op := pending.pop()).__name__)
        pending += op.__subclasses__()
    tests = [
        f"{path.name}:{node.lineno}"
        for path in package.rglob("*.py")
        if path.parent.name != "ops" and "neatviz.ops" in (text := path.read_text(encoding="utf-8"))
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("isinstance", "issubclass")
        if names & {part.id for part in ast.walk(node.args[1]) if isinstance(part, ast.Name)}
    ]
    assert tests == []
