"""Whole applications: those that were reported from boards, and the sample that really runs."""

from pathlib import Path

import numpy as np
import pytest

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.kernels.scene import generate_scene
from scripts.compare_applications import FOLDER, plan_application, read_reports, tables

APPLICATIONS_OWN_CODE = {
    *("proposals", "contours", "score", "heat_map", "pair", "colours"),
    *("copy", "copy1", "copy2", "copy3", "copy4", "other"),
    *("six", "pool", "argmax", "render"),
}


def test_each_reported_application_is_a_graph_whose_tasks_are_its_own_code():
    names = [report["graph"] for report in read_reports()]
    assert {*names, "deepstream_yolov7"} == {path.stem for path in FOLDER.glob("*.yaml")}
    assert len(names) >= 18
    routes = [plan_application(name) for name in names]
    assert {step.id for route in routes for step in route.steps if step.op == "task"} == APPLICATIONS_OWN_CODE
    assert not any(route.untimed for route in routes)


def test_the_manual_has_todays_comparison():
    manual = (Path(__file__).parent.parent / "docs/calibration.md").read_text(encoding="utf-8")
    assert all(table in manual for table in tables().values())


def test_each_load_that_a_board_held_fits():
    held = [report["graph"] for report in read_reports() if report["kind"] == "shipped profile"]
    assert len(held) == 4 and all(judge(plan_application(name)).fits for name in held)


@pytest.mark.parametrize("platform", ["modalix", "cpu"])
def test_detect_and_track_follows_and_names_each_object_of_the_moving_scene(platform):
    runner = neatviz.Runner(neatviz.plan(neatviz.load("detect_and_track", platform=platform)))
    ids_seen = set()
    for frame in range(12):
        outputs, truth = runner.step({}).outputs, generate_scene(1280, 720, frame=frame)[1]
        tracks = outputs["result.0"][outputs["result.0"][:, 4] > 0]
        nearest = [int(np.abs(tracks[:, :4] - box[:4]).max(axis=1).argmin()) for box in truth]
        assert len(tracks) == len(truth)
        assert np.abs(tracks[nearest, :4] - truth[:, :4]).max() < 25
        assert outputs["result.1"][nearest, 0, 0].tolist() == truth[:, 4].tolist()
        ids_seen.add(tuple(tracks[nearest, 6]))
    assert len(ids_seen) == 1
