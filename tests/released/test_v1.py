"""Whatever was made with the first release, or written against it, still works."""

import json
import re
import runpy
from contextlib import chdir

import numpy as np
import pytest

from tests.released.reading import V1, command, flags_in, kept, key_paths, only_keys_of, structure

NAMES, PLANS, FLAGS, KEYS = map(kept, ("names.json", "plans.json", "flags.json", "json_keys.json"))
DOCUMENTS = {
    "graphs/everything.yaml": "graphs/everything.json",
    "graphs/everything.json": "graphs/everything.json",
    "graphs/imported_mpk.yaml": "graphs/imported_mpk.json",
    "graphs/imported_onnx.yaml": "graphs/imported_onnx.json",
    "graphs/porch.svg": "graphs/porch.json",
    "graphs/porch.png": "graphs/porch.json",
}


def plan(line):
    return json.loads(command(f"plan {line} --json"))


def without_folders(document):
    """Writing a graph elsewhere rewrites the paths in it."""
    for stage in document["stages"].values():
        stage.update({key: stage[key].rpartition("/")[2] for key in ("onnx", "path") if key in stage})
    return document


@pytest.mark.parametrize("file", DOCUMENTS)
def test_a_graph_opens_whole_and_plans(file, tmp_path):
    command(f"import {file} -o", tmp_path / "graph.json")
    now, then = without_folders(json.loads((tmp_path / "graph.json").read_text())), kept(DOCUMENTS[file])
    assert only_keys_of(then, now) == then
    assert list(now["stages"]) == list(then["stages"])
    assert {name for step in plan(file)["steps"] for name in step["stages"]} == set(then["stages"])


@pytest.mark.parametrize("file", ["graphs/porch.svg", "graphs/porch.png"])
def test_a_figure_gives_back_its_text_with_the_comments(file, tmp_path):
    command(f"import {file} -o", tmp_path / "graph.yaml")
    assert (tmp_path / "graph.yaml").read_bytes() == (V1 / "graphs/porch.yaml").read_bytes()


@pytest.mark.parametrize("line", PLANS)
def test_a_plan_keeps_its_steps_and_buffers(line):
    assert structure(plan(line)) == PLANS[line]


def test_times_given_in_a_file_are_kept():
    busy_ms = {step["id"]: step["busy_ms"] for step in plan("graphs/everything.yaml")["steps"]}
    assert (busy_ms["fit"], busy_ms["track"]) == (2, 4.5)
    assert plan("samples/heft_paper.yaml")["latency_ms"] == 80
    assert plan("samples/heft_paper.yaml --strategy latency")["latency_ms"] == 73


def test_a_platform_keeps_the_values_that_it_changed():
    steps = plan("samples/classify_photo.yaml --platform platforms/changed.yaml")["steps"]
    (copy,) = (step for step in steps if step["op"] == "transfer")
    assert copy["busy_ms"] == pytest.approx(0.9216)  # 921,600 bytes at 1 GB/s
    assert copy["end_ms"] - copy["start_ms"] == pytest.approx(2.9216)


@pytest.mark.parametrize("sample", NAMES["samples"])
def test_a_sample_keeps_its_name_and_its_stages(sample):
    assert sample in command("samples").split()
    stages = {name for step in plan(sample)["steps"] for name in step["stages"]}
    assert stages >= set(NAMES["samples"][sample])


@pytest.mark.parametrize("platform", NAMES["platforms"])
def test_a_built_in_platform_keeps_its_name_and_its_processors(platform):
    assert plan(f"samples/doorbell.yaml --platform {platform}")["platform"] == platform
    times = json.dumps(dict.fromkeys(NAMES["platforms"][platform], 1))
    for processor in NAMES["platforms"][platform]:
        settings = f"--set platform={platform} --set stages.work.pin={processor}"
        (step,) = plan(f"graphs/one_task.yaml {settings} --set 'stages.work.time_ms={times}'")["steps"]
        assert step["processor"] == processor


def test_the_lessons_keep_their_names():
    assert set(re.findall(r"\w+", command("lesson"))) >= set(NAMES["lessons"])


def test_a_lesson_file_is_told_checked_and_drawn(tmp_path):
    told = " ".join(command("lesson lesson.yaml --set size=100000 --pin sum=GPU -o", tmp_path).split())
    assert "Is adding 100,000 values faster on the GPU?" in told
    assert "It copies 800 kB in 2 copies, and sum runs on GPU. Yours runs on GPU." in told
    assert len(list(tmp_path.glob("*.svg"))) >= 5
    command("lesson lesson.yaml --check")


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")  # a narrow terminal cuts long flags short
    assert set(flags_in(command(f"{name} --help"))) >= set(FLAGS[name])


@pytest.mark.parametrize("line", KEYS)
def test_json_keeps_its_keys_and_their_types(line):
    lost = set(KEYS[line]) - key_paths(json.loads(command(line)))
    assert {key for key in lost if not key.endswith("warnings[]: string")} == set()  # the list may be empty


def test_commands_keep_the_order_of_their_arguments(tmp_path):
    rows = command("sweep samples/eight_cameras.yaml run.streams 2 3").splitlines()
    assert {"2", "3"} <= {row.split()[0] for row in rows if row.strip()}
    command("run samples/draw_boxes.yaml --input photo=graphs/photo.png -o", tmp_path / "results.npz")
    with np.load(tmp_path / "results.npz") as results:
        assert (results["result.0"].shape, results["result.1"].shape[1]) == ((480, 640, 3), 6)


def test_a_script_runs(tmp_path):
    with chdir(tmp_path):
        runpy.run_path(str(V1 / "script.py"), run_name="__main__")
