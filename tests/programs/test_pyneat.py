"""Exported pyneat programs, run against a stand-in that knows only the documented calls."""

import re

import numpy as np
import pytest

import neatviz
from neatviz.cli import commands
from neatviz.render.programs.neat.program import pyneat_program
from tests.graphs import chain, plan, random_vision
from tests.programs.graphs import AWKWARD, random_stages, renamed
from tests.programs.stand_in import run_program
from tests.render.routes import SAMPLES, sample

CAMERA = ("cam", "camera", {"width": 128, "height": 96, "format": "rgb"})
PREPARE = ("fit", "resize", {"width": 64, "height": 64}), ("norm", "normalize")
CLASSIFIER = {"gmacs": 0.1, "output_shapes": [[1, 10]]}
TWO_MODELS = chain(CAMERA, *PREPARE, ("net", "model", {"preset": "yolov8n"}), ("boxes", "box_decode")) | {
    "small": {"op": "resize", "inputs": "cam", "width": 32, "height": 32, "mode": "stretch"},
    "scale": {"op": "normalize", "inputs": "small", "mean": 0.5, "std": [0.2, 0.3, 0.4]},
    "scene": {"op": "model", "inputs": "scale", **CLASSIFIER},
    "result": {"op": "output", "inputs": ["boxes", "scene"]},
}


def exported(route, **functions):
    program = pyneat_program(route)
    return run_program(program.text, **functions), " ".join(program.caveats)


def check_accounts_for_every_stage(route):
    """It runs and measures every model, and any other stage is in a Model, a function or a caveat."""
    program = pyneat_program(route)
    runs = run_program(program.text)
    comments = " ".join(re.findall(r"^ *# +(.*)", program.text, re.M))
    stages = route.graph.stages
    assert sorted(name for run in runs for name in run.models) == sorted(
        name for name, stage in stages.items() if stage.op == "model"
    )
    assert all(f"'{name}'" in comments for name in stages)
    for name, stage in stages.items():
        if stage.op in ("camera", "rtsp", "track", "crop", "overlay", "task", "send", "encode", "motion"):
            assert f"'{name}' ({stage.op}" in " ".join(program.caveats)
    for run in runs:
        assert run.pushed and run.calls == ["start", "close_input", "stop", "close"]
        assert {*run.inlet.split("+"), *run.outlets} <= set(stages)
    assert len({run.saved for run in runs} - {None}) == len(runs)


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample(name):
    check_accounts_for_every_stage(sample(name))


@pytest.mark.parametrize("seed", range(20))
def test_random_graphs(seed):
    check_accounts_for_every_stage(plan(random_stages(seed, 14) if seed % 4 else random_vision(seed)))


def test_the_doorbell_is_one_model_with_the_plans_options():
    [run], _ = exported(sample("doorbell"))
    assert (run.name, run.inlet, run.outlets, run.saved) == ("net", "cam", ["result"], "net_run.json")
    assert run.options == {"queue_depth": 4, "overflow_policy": "Block"}
    assert run.pushed == [[(1620, 1920)]] * 4
    assert {key.removeprefix("preprocess."): value for key, value in run.models["net"].items()} == {
        "path": "net_mpk.tar.gz",
        "kind": "Image",
        "color_convert.input_format": "NV12",
        "color_convert.output_format": "RGB",
        "resize.enable": "On",
        "resize.width": 320,
        "resize.height": 320,
        "resize.mode": "Letterbox",
        "resize.pad_value": 114,
        "normalize.enable": "On",
        "normalize.mean": [0, 0, 0],
        "normalize.stddev": [1, 1, 1],
        "normalize.has_explicit_stats": True,
        "decode_type": "YoloV26",
        "score_threshold": 0.25,
        "nms_iou_threshold": 0.45,
        "top_k": 100,
        "processcvu.pre_run_target": "EV74",
        "processcvu.post_run_target": "EV74",
    }


@pytest.mark.parametrize(
    ("preset", "decode_type"),
    [
        ("yolo11n", "YoloV8"),
        ("yolov8n_seg", "YoloV8Seg"),
        ("yolo26n", "YoloV26"),
        ("yolo26s_pose", "YoloV26Pose"),
    ],
)
def test_the_decoder_follows_the_heads(preset, decode_type):
    stages = chain(
        CAMERA, *PREPARE, ("net", "model", {"preset": preset}), ("boxes", "box_decode", {"top_k": 7})
    )
    [run], caveats = exported(plan(stages, platform="modalix-devkit"))
    keys = ("decode_type", "top_k", "processcvu.post_run_target")
    assert [run.models["net"][key] for key in keys] == [decode_type, 7, "A65"]
    assert ("key points" in caveats) == preset.endswith("pose")


@pytest.mark.parametrize(("pre", "post"), [("A65", "EV74"), ("EV74", "A65")])
def test_placement_follows_the_plan(pre, post):
    model = ("net", "model", {**CLASSIFIER, "pre_on": pre, "post_on": post})
    [run], _ = exported(plan(chain(("x", "input", {"shape": [1, 32, 32, 8]}), model)))
    assert [run.models["net"][f"processcvu.{side}_run_target"] for side in ("pre", "post")] == [pre, post]
    assert run.models["net"]["preprocess.kind"] == "Tensor"


def test_models_on_one_camera_branch_and_join():
    [run], _ = exported(plan(TWO_MODELS, run={"queue_depth": 7, "overflow": "drop_incoming"}))
    assert (run.parts, run.outlets) == (["cam", "branch", "net", "combine", "scene"], ["result"])
    assert run.options == {"queue_depth": 7, "overflow_policy": "DropIncoming"}
    scene = [
        run.models["scene"][f"preprocess.{key}"]
        for key in ("resize.mode", "normalize.mean", "normalize.stddev")
    ]
    assert scene == ["Stretch", [0.5] * 3, [0.2, 0.3, 0.4]]


def test_a_queue_sets_its_runs_options_and_its_other_settings_are_named():
    [run], caveats = exported(sample("high_density"))
    assert run.options == {"queue_depth": 1, "overflow_policy": "KeepLatest"}
    assert "'newest': in_flight: 1; in_flight_total: 8; min_fps: 10" in caveats and "48 streams" in caveats


def test_every_crops_and_gates_decide_what_is_pushed():
    results = []
    (detect, classify), _ = exported(
        sample("detect_and_track"), do_result=lambda _, best: results.append(best)
    )
    assert (len(detect.pushed), classify.pushed) == (2, [[(96, 96, 3)]] * 20)
    assert np.allclose(results[0], [[[9, np.exp(9) / np.exp(np.arange(10)).sum()]]] * 5)
    moves = iter([False, True, False, False])
    [run], _ = exported(sample("home_cameras"), do_moving=lambda cam: cam if next(moves) else None)
    assert len(run.pushed) == 1


@pytest.mark.parametrize(
    "name", ["yolov8n_int8", "evo_multi_ingress_pack", "two_mla_a65", "nemotron_joiner_argmax"]
)
def test_an_imported_archive_is_one_model_again(name, shared_data):
    graph = neatviz.load(shared_data / f"mpk/{name}_mpk.json")
    [run], caveats = exported(neatviz.plan(graph))
    inputs = [tuple(stage.params["shape"]) for stage in graph.stages.values() if stage.op == "input"]
    assert (len(run.models), run.pushed[0], run.outlets) == (1, inputs, ["result"])
    assert "fill in" not in caveats


@pytest.mark.parametrize(
    ("stage", "keys", "said"),
    [
        ("net", {"batch": 2}, "'net': batch: 2"),
        ("net", {"repeat": 3}, "'net': repeat: 3"),
        ("net", {"pin": "TVM"}, "runs 'net' on TVM"),
        ("fit", {"every": 2}, "'fit': every: 2"),
        ("fit", {"pin": "A65"}, "'fit' on the A65"),
        ("boxes", {"scores": "logits"}, "'boxes': scores: logits"),
        ("cam", {"width": 3840}, "input capacity"),
    ],
)
def test_what_cannot_be_expressed_is_named(stage, keys, said):
    header = {"run": {"streams": 2}}
    assert said not in exported(plan(TWO_MODELS, **header))[1]
    assert said in exported(plan(TWO_MODELS | {stage: TWO_MODELS[stage] | keys}, **header))[1]


def test_an_order_that_neat_lacks_is_left_to_the_user():
    [run], caveats = exported(plan(chain(CAMERA, *PREPARE[::-1], ("net", "model", CLASSIFIER))))
    assert run.pushed[0] == [(64, 64, 3)] and "'norm' (normalize" in caveats and "'fit' (resize" in caveats


def test_another_platform_is_said_first():
    assert exported(plan(TWO_MODELS, platform="tesla-t4"))[1].startswith(
        "pyneat runs only on SiMa.ai's Modalix"
    )
    assert "runs only" not in exported(plan(TWO_MODELS, platform={"extends": "modalix", "name": "mine"}))[1]


@pytest.mark.parametrize("start", range(0, len(AWKWARD), 3))
def test_users_text_stays_text(start, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = (AWKWARD * 2)[start:]
    route = plan(renamed(TWO_MODELS, names), name=names[1])
    text = pyneat_program(route).text
    [run] = run_program(text)
    assert (run.inlet, list(run.models), run.outlets) == (names[0], [names[3], names[7]], [names[8]])
    assert text.replace("\n", "").isprintable() and re.fullmatch(r"\w+\.json", run.saved)
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("always")
def test_the_command_warns_of_what_the_file_names(tmp_path, capsys):
    commands(["export", "home_cameras", "-o", str(tmp_path / "home.py")], standalone_mode=False)
    program = pyneat_program(sample("home_cameras"))
    assert (tmp_path / "home.py").read_text(
        "utf-8"
    ) == program.text and "not been run on a board" in program.text
    warned = capsys.readouterr().err
    in_file = " ".join(re.findall(r"^# +(.*)", program.text, re.M))
    assert program.caveats and all(
        f"Warning: {each}" in warned and each in in_file for each in program.caveats
    )
