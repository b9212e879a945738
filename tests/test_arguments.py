"""A public function that is given the wrong thing says what to call."""

from pathlib import Path

import pytest

import neatviz
from neatviz import execute, export, load, loads, plan, simulate


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (
            lambda route: plan("doorbell"),
            r"needs a Graph as 'graph', but was given str.*neatviz\.load\(FILE\)",
        ),
        (plan, r"route\.graph"),
        (lambda route: simulate(route.graph), r"neatviz\.plan\(graph\)"),
        (lambda route: simulate(simulate(route, frames=1)), r"timeline\.route"),
        (lambda route: simulate(route, streams=[2]), "'streams'"),
        (lambda route: execute(route.graph), r"neatviz\.plan\(graph\)"),
        (lambda route: execute(route, "photo.png"), "'inputs'.*dict"),
        (lambda route: execute(route, {"cam": [[1], [2, 3]]}), "stage 'cam'.*array"),
        (lambda route: execute(route, {"cam": None}), "stage 'cam'"),
        (lambda route: execute(route, progress=True), "'progress'"),
        (lambda route: export("out.svg", route), r"'subject'.*neatviz\.plan"),
        (lambda route: export(route, None), "'path'"),
        (lambda route: export(route, "out.svg", view="compare", baseline=route.graph), "'baseline'"),
        (lambda route: export(route, "out\0.csv"), "cannot be written"),
        (lambda route: load(route.graph), "loaded already"),
        (lambda route: load("doorbell", "cpu"), "'resolver'"),
        (lambda route: load("doorbell", settings=["fuse=false"]), "'settings'.*dict"),
        (lambda route: load("doorbell", settings={1: 2}), "no key '1'"),
        (lambda route: load("doorbell", platform=3), "'platform'"),
        (lambda route: load("doorbell", lambda path: "text"), "resolver gave str"),
        (lambda route: loads(Path("g.yaml")), r"neatviz\.load\b"),
    ],
)
def test_a_wrong_argument_is_named(call, words):
    with pytest.raises(neatviz.InputError, match=words):
        call(plan(load("doorbell")))


def test_a_platform_may_be_a_path_object(tmp_path):
    (tmp_path / "board.yaml").write_text("extends: cpu\nname: mine\n")
    assert plan(load("doorbell", platform=tmp_path / "board.yaml")).platform.name == "mine"
