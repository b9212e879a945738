"""Damaged tables of times and run exports, through a whole calibration."""

import json

import pytest

from neatviz.analysis.calibration.calibrating import calibrate
from neatviz.analysis.calibration.wording import calibration_text
from neatviz.platforms.load import platform_text
from tests.analysis.boards import detectors, run_export
from tests.fuzz.damage import fuzz, with_odd_bytes, with_odd_text, with_odd_values
from tests.graphs import plan

TABLE = "step,processor,busy_ms,wait_ms\nrgb0,EV74,1.25,0.5\nnet0,MLA,2.5,\nboxes0,A65,850 us,0.4\n"
SCRAPS = [*",;\t\"'\r\n#.-e0\0µ", "e-320", "e7", "9" * 30, " s", "total_ms", "cam0:decode"]


def calibrated(route, name, data):
    calibration = calibrate(route, {name: data})
    assert calibration_text(calibration) and platform_text(calibration.platform)


def table_text(rng, route):
    calibrated(route, "times.csv", with_odd_text(rng, TABLE, SCRAPS).encode())


def export_values(rng, route):
    export = with_odd_values(rng, run_export(route, plugins=rng.random() < 0.7), mostly_in="run")
    calibrated(route, "run.json", json.dumps(export).encode())


def export_bytes(rng, route):
    calibrated(route, "run.json", with_odd_bytes(rng, json.dumps(run_export(route)).encode()))


@pytest.mark.parametrize("attempt", [table_text, export_values, export_bytes])
def test_each_ends_in_a_calibration_or_a_message(attempt):
    fuzz(attempt, 30, plan(detectors((640, 320, "yolov8n"))))
