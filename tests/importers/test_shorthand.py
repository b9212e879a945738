"""The shorthand with arrows."""

import pytest

import neatviz
from neatviz.ops.catalogue import CATALOGUE

FED = "color_convert resize normalize model"


@pytest.mark.parametrize(
    ("text", "ops"),
    [
        ("camera -> resize -> model -> output", "camera resize color_convert normalize model output"),
        ("Camera→YOLOv8s => track  # ids\r\n  --> display", f"camera {FED} box_decode track output"),
        ("model -> model -> top_k", f"camera {FED} box_decode color_convert crop normalize model top_k"),
        ("rtsp -> detect -> draw\nrtsp -> send", f"rtsp {FED} box_decode overlay send"),
        ("mic -> log_mel -> model", "wav log_mel model"),
        ("camera -> tiny_detector.onnx -> boxes", f"camera {FED} box_decode"),
    ],
)
def test_what_a_step_needs_is_inserted(text, ops):
    graph = neatviz.loads(text)
    assert " ".join(stage.op for stage in graph.stages.values()) == ops
    assert not neatviz.plan(graph).untimed


@pytest.mark.parametrize("op", sorted(set(CATALOGUE) - {"output", "send"}))
def test_every_op_plans_by_itself(op):
    graph = neatviz.loads(f"{op} -> output")
    assert op in {stage.op for stage in graph.stages.values()}
    assert neatviz.plan(graph).steps


def test_defaults_fit_their_neighbours_and_give_way_to_settings():
    stages = neatviz.loads(
        "camera 640x480 fps=15 -> resize(mode=crop) -> model -> top_k\ncamera -> encode"
    ).stages
    assert stages["camera"].params == {"width": 640, "height": 480, "fps": 15}
    assert stages["resize"].params == {"width": 224, "height": 224, "mode": "crop"}
    assert stages["encode"].params == {"fps": 15}
    assert "taken as resnet50" in stages["model"].note
    assert "fit" not in neatviz.loads("camera -> resize 320 -> yolov8n").stages


def test_no_time_is_made_up_for_a_task():
    route = neatviz.plan(neatviz.loads("camera -> lens fix -> task -> blur time_ms=2 -> output"))
    assert route.untimed == ("lens_fix", "task")
    assert route.step["blur"].busy_ms == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("camera -> resize(640, 480)", "column 23: '480' gives the step a second width"),
        ("camera 1,920x1,080 -> output", "column 15: This comma"),
        ("camera fps=29,50 -> output", "column 14: This comma"),
        ("camera -> blur time_ms=1,5", "column 25: This comma"),
        ("camera fps=5 FPS=6 -> output", "a second fps"),
        ("camera -> yolov8n resnet50", "a second preset"),
        ("camera -> yolov8n width=320", "only a width"),
        ("camera -> yolov8n 0x0", "'width' is 0"),
        ("camera -> normalize -> yolov8n 320x320", "cannot be brought to this size"),
        ("camera -> resize self=1", "no key 'self'"),
    ],
)
def test_no_setting_is_passed_over_or_read_as_another(text, message):
    with pytest.raises(neatviz.InputError, match=message):
        neatviz.loads(text)


def test_commas_may_part_settings_and_a_list_and_a_network_takes_a_size():
    stages = neatviz.loads("camera(fps=15,640x480) -> resize 64 width=96 -> normalize mean=[1,2,3]").stages
    assert stages["camera"].params == {"fps": 15, "width": 640, "height": 480}
    assert (stages["resize"].params, stages["normalize"].params["mean"]) == (
        {"width": 96, "height": 64},
        [1, 2, 3],
    )
    assert neatviz.loads("camera -> yolov8n 320x256").stages["fit"].params == {"width": 320, "height": 256}


@pytest.mark.parametrize(
    "text",
    [
        "# A sketch\rcamera fps=5 label='Front door' -> output\r",
        "\x1b[32mcamera fps=5\x1b[0m label=\u201cFront door\u201d\u00a0-> \u200boutput",
    ],
)
def test_a_sketch_reads_the_same_however_it_was_saved_or_pasted(text):
    assert neatviz.loads(text) == neatviz.loads("camera fps=5 label='Front door' -> output")
