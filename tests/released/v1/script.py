"""Uses every name, argument and attribute that the manual lists. It writes into the working folder."""

import json
import warnings
from pathlib import Path

import numpy as np

import neatviz
from neatviz import Graph, InputError, NeatvizError, NoRouteError, Results, RouteGraph, Timeline

HERE = Path(__file__).parent
TWO_TASKS = """
platform:
  processors: {P: {}, Q: {}}
  memories: {m: {capacity_bytes: 1000}}
run: {fps: 10}
stages:
  first: {op: task, time_ms: {P: 20}, outputs: {out: 8}}
  second: {op: task, inputs: first, time_ms: {Q: 4}}
"""
asked = []


def resolver(path):
    asked.append(path)
    return (HERE / "graphs" / path).read_bytes()


# Loading
graph = neatviz.load("doorbell", settings={"run.streams": 2, "run.frames": 8})
assert isinstance(graph, Graph)
on_gpu = neatviz.plan(neatviz.load(HERE / "samples/doorbell.yaml", platform="tesla-t4", strategy="heft"))
assert (on_gpu.to_dict()["platform"], on_gpu.strategy) == ("tesla-t4", "heft")
imported = HERE / "graphs/imported_onnx.yaml"
for load, source in ((neatviz.load, str(imported)), (neatviz.loads, imported.read_text())):
    asked.clear()
    assert load(source, resolver) == load(source, resolver=resolver)
    assert "dynamic.onnx" in asked

# Planning
route = neatviz.plan(graph)
assert isinstance(route, RouteGraph)
assert "EV74" in route.describe()
plan = route.to_dict()
for key in "latency_ms throughput_fps bottleneck transfer_bytes optimal".split():  # noqa: SIM905
    assert getattr(route, key) == plan[key], key
for step, entry in zip(route.steps, plan["steps"], strict=True):
    for key in ("id", "op", "processor", "link", "segment_policy", "start_ms", "end_ms", "busy_ms", "reason"):
        assert getattr(step, key) == entry[key], key
    for key in ("stages", "inputs", "outputs"):
        assert list(getattr(step, key)) == entry[key], key
for buffer, entry in zip(route.buffers, plan["buffers"], strict=True):
    for key in ("id", "dtype", "size_bytes", "memory", "segment", "offset_bytes", "policy", "view_of"):
        assert getattr(buffer, key) == entry[key], key
    assert list(buffer.shape) == entry["shape"]

given = neatviz.plan(neatviz.loads(TWO_TASKS))
assert (given.latency_ms, given.throughput_fps, given.bottleneck) == (24, 50, "P")
assert (given.transfer_bytes, given.optimal) == (0, None)

# Simulating
timeline = neatviz.simulate(given, streams=2, frames=50)
assert isinstance(timeline, Timeline)
assert (timeline.frames_in, timeline.frames_out, timeline.dropped) == (100, 100, 0)
assert (round(timeline.throughput_fps), timeline.max_streams, timeline.bottleneck) == (20, 5, "P")
assert round(timeline.utilization["P"], 1) == 0.4
assert all(24 <= timeline.latency_ms[key] <= 44 for key in ("mean", "p50", "p99", "max"))
assert timeline.to_dict()["latency_ms"] == timeline.latency_ms

# Running
results = neatviz.execute(route, {"cam": np.zeros((1620, 1920), np.uint8)})
assert isinstance(results, Results)
assert results.outputs["result"].shape[1] == 6
assert (results.transfer_bytes, len(results.stopped)) == (0, 0)
assert all(isinstance(note, str) for note in results.notes)
drawing = neatviz.plan(neatviz.load(HERE / "samples/draw_boxes.yaml"))
results = neatviz.execute(drawing, inputs={"photo": np.full((480, 640, 3), 7, np.uint8)}, inspect=True)
assert set(results.outputs) == {"result.0", "result.1"}
assert results.taps["look"][160, 160].tolist() == [7, 7, 7]
assert "photo.out" in results.buffers
assert len(results.boundary_errors) == 4
assert "net" in neatviz.execute(neatviz.plan(neatviz.load(HERE / "samples/eight_cameras.yaml"))).stopped

# Exporting
OPTIONS = {
    "view": ("route", "waterfall", "pipeline", "memory"),
    "direction": ("right", "down"),
    "group": ("none", "processor", "memory"),
    "detail": ("types", "overview", "buffers"),
    "theme": ("light", "dark", "GreyScale"),
    "size": ("slide", "column", "free"),
    "critical_path": (True, False),
    "embed": (False, True),
}
warnings.simplefilter("ignore")  # of small text
for option, values in OPTIONS.items():
    for value in values:
        neatviz.export(route, "figure.svg", **{option: value})
        assert "<svg" in Path("figure.svg").read_text(encoding="utf-8")
assert neatviz.load("figure.svg") == graph
neatviz.export(route, Path("change.svg"), view="compare", baseline=on_gpu)
MARKS = {
    "png": b"PNG",
    "pdf": b"%PDF",
    "dot": b"digraph",
    "mmd": b"flowchart",
    "csv": b"EV74",
    "html": b"<html",
}
for suffix, mark in MARKS.items():
    neatviz.export(route, f"route.{suffix}")
    assert mark in Path(f"route.{suffix}").read_bytes()
neatviz.export(timeline, "run.trace.json")
trace = json.loads(Path("run.trace.json").read_text(encoding="utf-8"))
assert trace["traceEvents"] and trace["metadata"]["frames_traced"]
assert "<svg" in route._repr_svg_() and "<svg" in timeline._repr_svg_()  # for notebooks

# Errors
for text, kind in (("stages: [", InputError), (TWO_TASKS.replace("out: 8", "out: 8000"), NoRouteError)):
    try:
        neatviz.plan(neatviz.loads(text))
    except NeatvizError as error:
        assert isinstance(error, kind)
    else:
        raise AssertionError(f"No {kind.__name__}")
