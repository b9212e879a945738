"""The command line, as real processes."""

import json
import os
import random
import signal
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import neatviz
from neatviz.analysis.sweep import sweep
from neatviz.loading import samples
from neatviz.render.export import export_sweep
from tests.graphs import chips, task

TOO_SMALL = """
platform: {processors: {P: {}}, memories: {m: {capacity_bytes: 10}}}
stages:
  big: {op: task, time_ms: 1, outputs: {out: 1000}}
"""


@pytest.fixture
def command(tmp_path):
    def run(*arguments, status=0, **env):
        done = subprocess.run(
            [sys.executable, "-m", "neatviz", *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | env,
            capture_output=True,
            text=True,
            stdin=subprocess.DEVNULL,
        )
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
        return done

    return run


def test_a_plan_is_the_same_in_every_process_and_in_python(command):
    arguments = "plan", "heft_paper", "--json", "--strategy", "latency"
    first, second = (command(*arguments, PYTHONHASHSEED=seed).stdout for seed in "12")
    assert first == second
    assert json.loads(first) == neatviz.plan(neatviz.load("heft_paper", strategy="latency")).to_dict()


def test_set_reads_yaml_and_reaches_the_platform(command):
    changes = "stages.fit.pin=A65", "platform.processors.MLA.dispatch_ms=100", "run={streams: 2}"
    route = json.loads(
        command("plan", "eight_cameras", "--json", *(f"--set={each}" for each in changes)).stdout
    )
    assert next(step for step in route["steps"] if "fit" in step["stages"])["processor"] == "A65"
    assert 100 < route["latency_ms"] < 200


def test_another_platform_sets_a_pin_aside_with_a_warning(command):
    done = command("plan", "eight_cameras", "--json", "--set", "stages.fit.pin=A65", "--platform", "TESLA-T4")
    assert json.loads(done.stdout)["platform"] == "tesla-t4"
    assert "A65" in done.stderr


def test_simulate_leads_with_the_verdict(command):
    assert command("simulate", "eight_cameras").stdout.startswith(
        "Fits, but marginal: 8 of at most 8 cameras"
    )
    figures = json.loads(command("simulate", "eight_cameras", "--json", "--set", "run.streams=9").stdout)
    assert (figures["fits"], figures["max_streams"], figures["bottleneck"]) == (False, 8, "Decoder")
    assert figures["frames_in"] == figures["frames_out"] + figures["dropped"] == 1800


def test_run_reads_a_picture_and_overwrites_its_results(command, tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "in.png")
    (tmp_path / "out.npz").write_text("old")
    (tmp_path / "g.yaml").write_text(
        "stages:\n a: {op: input, shape: [6, 8, 3], dtype: uint8, format: rgb}\n"
        " b: {op: color_convert, inputs: a, format: bgr}\n file: {op: output, inputs: [a, b]}\n"
    )
    command("run", "g.yaml", "--input", "a=in.png", "-o", "out.npz")
    saved = np.load(tmp_path / "out.npz")
    np.testing.assert_array_equal(saved["file.0"], pixels)
    np.testing.assert_array_equal(saved["file.1"], pixels[..., ::-1])


def test_an_imported_model_is_found_from_another_folder(command, tmp_path):
    (tmp_path / "graphs").mkdir()
    (tmp_path / "mine.onnx").write_bytes(samples()["doorbell"].with_name("split_net.onnx").read_bytes())
    command("import", "mine.onnx", "-o", "graphs/g.yaml")
    route = neatviz.plan(neatviz.load(tmp_path / "graphs/g.yaml"))
    assert [step.processor for step in route.steps if step.op == "model"] == ["MLA", "TVM", "MLA"]


def test_compare_takes_a_figure_and_names_what_moved(command):
    command("export", "eight_cameras", "--set", "stages.boxes.pin=A65", "-o", "after.svg")
    changes = json.loads(command("compare", "eight_cameras", "after.svg", "--json").stdout)["changes"]
    assert {"kind": "moved", "name": "boxes", "detail": "from EV74 to A65"} in changes


@pytest.mark.parametrize(
    "arguments", ["compare a.txt b.txt", "export b.txt --baseline a.txt --view diff -o d.svg"]
)
def test_a_comparison_gives_each_plans_warnings_once(command, tmp_path, arguments):
    (tmp_path / "a.txt").write_text("camera -> blur -> unwarp -> output")
    (tmp_path / "b.txt").write_text("camera -> blur -> sharpen -> output")
    said = " ".join(command(*arguments.split()).stderr.split())
    assert "Before: Stage 'unwarp'" in said and "After: Stage 'sharpen'" in said
    assert said.count("Stage 'blur'") == said.count("Warning: Stage 'blur'") == 1


def test_no_route_is_status_1(command, tmp_path):
    (tmp_path / "g.yaml").write_text(TOO_SMALL)
    done = command("plan", "g.yaml", status=1)
    assert not done.stdout
    assert "1 kB" in done.stderr and "10 B" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("plan doorbel", "doorbell"),
        ("plan eight_cameras --set fuse", "has no '='"),
        ("plan eight_cameras --set stages.fit.width=0", "stage 'fit'"),
        ("plan eight_cameras --strategy fastest", "throughput"),
        ("run eight_cameras --input cam=absent.png", "absent.png"),
        ("export eight_cameras -o absent/route.svg", "cannot be written"),
    ],
)
def test_bad_input_is_status_2(command, arguments, words):
    assert words in command(*arguments.split(), status=2).stderr


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_a_long_search_reports_and_stops_at_ctrl_c(tmp_path):
    stages = {"t0": task({"P1": 1}, out_mb=1)}
    rng = random.Random(0)
    for index in range(1, 70):
        times = {f"P{number}": rng.randint(5, 30) for number in (1, 2, 3)}
        stages[f"t{index}"] = task(times, rng.sample(list(stages), min(index, 2)), rng.randint(1, 9))
    document = {"platform": chips(3, 1), "strategy": "latency", "search_budget": 600, "stages": stages}
    (tmp_path / "hard.json").write_text(json.dumps(document))
    command = [sys.executable, "-m", "neatviz", "plan", tmp_path / "hard.json"]
    hear_it = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job inherits deafness
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=hear_it) as search:
        try:
            assert search.stderr.readline().startswith("Searching: ")
            search.send_signal(signal.SIGINT)
            assert search.wait(60) == 130
            assert "Traceback" not in search.stderr.read()
        finally:
            search.kill()


def test_a_sweep_is_drawn(tmp_path):
    points = list(sweep(neatviz.load("eight_cameras"), ["run.streams"], [9, 0, 2]))
    export_sweep("<Cameras>", "run.streams", points, tmp_path / "sweep.svg")
    words = list(ElementTree.parse(tmp_path / "sweep.svg").getroot().itertext())
    assert {"<Cameras>: a sweep", "worst under load", "delivered", "run.streams"} <= set(words)


def test_calibrating_writes_a_platform_that_the_next_command_plans_on(command, tmp_path):
    (tmp_path / "times.csv").write_text("step,busy_ms\nnet,2.5\nnothing,1\n")
    options = "-o", "board.yaml", "--figure", "both.svg", "--set", "stages.net.note='Warning: a guess'"
    done = command("calibrate", "eight_cameras", "times.csv", *options)
    assert "a guess" in done.stderr
    assert "times.csv, line 3, 'nothing'" in done.stdout
    assert "2.5 ms measured" in (tmp_path / "both.svg").read_text("utf-8")
    steps = json.loads(command("plan", "eight_cameras", "--platform", "board.yaml", "--json").stdout)["steps"]
    assert [step["busy_ms"] for step in steps if step["id"] == "net"] == [pytest.approx(2.5, rel=0.01)]
