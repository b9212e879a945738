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
