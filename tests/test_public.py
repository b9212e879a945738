"""What a release promises: its names, its JSON keys, its files and its packages."""

import pickle
import re
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import pytest

import neatviz
from tests.conftest import ROOT

FUNCTIONS = {"load", "loads", "plan", "simulate", "execute", "export"}
TYPES = {"Graph", "RouteGraph", "Timeline", "Results", "Runner", "NeatvizError", "InputError", "NoRouteError"}
PLAN_KEYS = "neatviz platform strategy latency_ms throughput_fps bottleneck transfer_bytes optimal warnings"
STEP_KEYS = (
    "id op stages processor link conversion segment_policy inputs outputs start_ms end_ms busy_ms reason"
)
BUFFER_KEYS = "id shape dtype size_bytes memory segment offset_bytes policy view_of"
RUN_KEYS = "throughput_fps latency_ms frames_in frames_out dropped utilization bottleneck max_streams"

# Never edit this text: files like it exist, and must keep opening.
VERSION_1 = """
neatviz: 1
name: Version 1
description: Every key of the first format.
platform: {extends: modalix, memories: {MLASHM: {capacity_bytes: 4000000}}}
strategy: heft
fuse: true
search_budget: 1
run: {streams: 2, frames: 10, fps: 15, queue_depth: 2, overflow: keep_latest, max_latency_ms: 90, headroom: 0.1}
stages:
  cam:    {op: camera, width: 640, height: 480, format: rgb, label: Door, note: Outside}
  fit:    {op: resize, inputs: cam, width: 224, height: 224, mode: crop, pin: A65, time_ms: 2}
  norm:   {op: normalize, inputs: fit, preset: imagenet, launch: {block: [16, 16]}}
  net:    {op: model, inputs: norm, gmacs: 2, params_m: 12, output_shapes: [[1000]], dtype: bf16, every: 2}
  track:  {op: task, inputs: net, time_ms: {A65: 1}, outputs: {ids: 40}, repeat: 3}
  result: {op: output, inputs: [track.ids, net]}
layout: {cam: [0, 10.5]}
set_aside: {norm: {pin: GPU}}
"""


def test_the_public_names():
    assert set(neatviz.__all__) == FUNCTIONS | TYPES
    assert {getattr(neatviz, name).__name__ for name in neatviz.__all__} == FUNCTIONS | TYPES


def test_the_json_keys():
    route = neatviz.plan(neatviz.load("gpu_offload"))
    plan = route.to_dict()
    assert plan.keys() >= set(PLAN_KEYS.split())
    assert all(step.keys() >= set(STEP_KEYS.split()) for step in plan["steps"])
    assert all(buffer.keys() >= set(BUFFER_KEYS.split()) for buffer in plan["buffers"])
    (on_gpu,) = (step for step in plan["steps"] if step["processor"] == "GPU")
    assert on_gpu["gpu"].keys() >= {"grid", "block", "occupancy"}
    assert neatviz.simulate(route).to_dict().keys() >= set(RUN_KEYS.split())


def test_a_version_1_file_opens_whole():
    graph = neatviz.loads(VERSION_1)
    assert (graph.layout, graph.set_aside) == ({"cam": (0, 10.5)}, {"norm": {"pin": "GPU"}})
    route = neatviz.plan(graph)
    assert [route.step[name].busy_ms for name in ("fit", "track")] == [2, 3]
    assert neatviz.simulate(route).frames_out == 20


def test_results_survive_pickling():
    timeline = neatviz.simulate(neatviz.plan(neatviz.load("doorbell")), frames=8)
    copy = pickle.loads(pickle.dumps(timeline))
    assert copy.route.graph == timeline.route.graph
    assert (copy.route.to_dict(), copy.to_dict()) == (timeline.route.to_dict(), timeline.to_dict())
    assert len(neatviz.execute(copy.route).outputs["result"])


def test_planning_loads_no_heavy_library():
    heavy = ("streamlit", "onnx", "ortools", "matplotlib", "plotly")
    code = "import sys, neatviz; neatviz.plan(neatviz.load('eight_cameras')); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "neatviz.planner.plan" in modules
    assert not set(heavy) & set(modules)


def test_the_wheel_holds_every_file_and_runs_a_sample_elsewhere(tmp_path):
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("needs a git checkout")
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name.removeprefix("neatviz/") for name in wheel.namelist()}
    listing = ["git", "ls-files", "neatviz", "sample_graphs", "lessons"]
    tracked = subprocess.check_output(listing, cwd=ROOT, text=True).split()
    assert {name.removeprefix("neatviz/") for name in tracked if (ROOT / name).exists()} <= packed
    code = "from neatviz import cli, loading; print(loading.samples()['doorbell']); cli.main()"
    printed = subprocess.check_output(
        [sys.executable, "-c", code, "run", "doorbell"], cwd=tmp_path / "site", text=True
    )
    assert printed.startswith(str(tmp_path.resolve()))
    assert "crate" in printed


def test_no_class_name_is_defined_twice():
    sources = (path.read_text(encoding="utf-8") for path in (ROOT / "neatviz").rglob("*.py"))
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.MULTILINE))
    assert [name for name, count in names.items() if count > 1] == []
