import json
import pickle

import numpy as np
import pytest

import neatviz
from neatviz.loading import samples
from neatviz.ops.boundary import untile_array
from tests.graphs import chain, graph, plan, random_vision

TENSOR = ("in", "input", {"shape": [64, 64, 3], "dtype": "float32"})
DESCRIBED = {"gmacs": 1, "params_m": 3, "output_shapes": [[8, 8, 20], [4, 4, 32]]}
CAMERA = [
    ("cam", "camera"),
    ("rgb", "color_convert", {"format": "rgb"}),
    ("fit", "resize", {"width": 640, "height": 640}),
    ("norm", "normalize"),
]
DETECT = [("net", "model", {"preset": "yolov8n"}), ("boxes", "box_decode"), ("out", "output")]


def ops(route):
    return [step.op for step in route.steps]


@pytest.mark.parametrize(
    ("dtype", "mla_tess", "before", "after", "output_bytes"),
    [
        ("int8", False, "quanttess", "detessdequant", [8 * 8 * 32, 4 * 4 * 32]),
        ("int8", True, "quantize", "dequantize", [8 * 8 * 32, 4 * 4 * 32]),
        ("bf16", False, "casttess", "detesscast", [8 * 8 * 32 * 2, 4 * 4 * 32 * 2]),
        ("bf16", True, "cast", "cast", [8 * 8 * 24 * 2, 4 * 4 * 32 * 2]),
    ],
)
def test_the_four_contracts(dtype, mla_tess, before, after, output_bytes):
    route = plan(
        chain(TENSOR, ("net", "model", DESCRIBED | {"dtype": dtype, "mla_tess": mla_tess}), ("out", "output"))
    )
    assert ops(route) == ["input", "transfer", before, "model", after, "output"]
    assert [step.id for step in route.steps] == ["in", "in:to_DRAM", "net:pre", "net", "net:post", "out"]
    fed = route.buffer[route.step["net"].inputs[0]]
    assert (fed.memory, fed.segment, fed.policy) == ("MLASHM", "mla_input", "shared")
    assert fed.size_bytes == 64 * 64 * 3 * (1 if dtype == "int8" else 2)
    assert [route.buffer[name].size_bytes for name in route.step["net"].outputs] == output_bytes
    assert [route.buffer[name].shape for name in route.step["out"].inputs] == [(8, 8, 20), (4, 4, 32)]
    assert route.transfer_bytes == 64 * 64 * 3 * 4


def test_nothing_is_inserted_that_the_graph_has():
    own = [("q", "quantize", {"scale": 255}), ("t", "tessellate", {"tile": [8, 64, 3]})]
    for kept in (1, 2):
        route = plan(chain(TENSOR, *own[:kept], ("net", "model", DESCRIBED)), fuse=False)
        assert ops(route)[:5] == ["input", "transfer", "quantize", "tessellate", "model"]
        assert route.steps[3].stages == (("t",) if kept == 2 else ())


def test_camera_to_boxes_is_three_steps_and_no_copy():
    route = plan(chain(*CAMERA, *DETECT))
    assert [(step.op, step.processor) for step in route.steps[1:-1]] == [
        ("preproc", "EV74"),
        ("model", "MLA"),
        ("box_decode", "EV74"),
    ]
    assert (route.step["rgb"].stages, route.step["rgb"].outputs) == (("rgb", "fit", "norm"), ("rgb.out",))
    assert route.transfer_bytes == 0
    assert route.step["boxes"].busy_ms < 0.93  # SiMa.ai's gate for YOLOv8
    assert all(step.critical for step in route.steps)


@pytest.mark.parametrize(
    ("change", "groups"),
    [
        (
            {"look": {"op": "tap", "inputs": "fit"}, "norm": {"op": "normalize", "inputs": "look"}},
            [("rgb", "fit"), ("norm",)],
        ),
        ({"also": {"op": "output", "inputs": "rgb"}}, [("rgb",), ("fit", "norm")]),
        (
            {"fit": {"op": "resize", "inputs": "rgb", "width": 64, "height": 64, "pin": "a65"}},
            [("rgb",), ("fit",), ("norm",)],
        ),
        (
            {"fit": {"op": "resize", "inputs": "rgb", "width": 64, "height": 64, "pin": "EV74"}},
            [("rgb", "fit", "norm")],
        ),
        ({"norm": {"op": "normalize", "inputs": "fit", "time_ms": 2}}, [("rgb", "fit"), ("norm",)]),
    ],
)
def test_what_stops_fusion(change, groups):
    route = plan(chain(*CAMERA, *DETECT) | change)
    assert [step.stages for step in route.steps if {"rgb", "fit", "norm"} & set(step.stages)] == groups
    assert route.transfer_bytes == 0


def test_box_decode_folds_conversions_unless_they_are_needed_or_pinned_elsewhere():
    stages = chain(*CAMERA, *DETECT)
    assert "net:post" in plan(stages | {"raw": {"op": "output", "inputs": "net.out0"}}).step
    assert plan(stages | {"net": stages["net"] | {"post_on": "A65"}}).step["net:post"].processor == "A65"
    assert "net:post" not in plan(stages | {"boxes": stages["boxes"] | {"pin": "A65"}}).step


def test_an_input_too_large_for_mlashm_spills_without_a_copy():
    large = ("fit", "resize", {"width": 2048, "height": 2048})
    route = plan(chain(*CAMERA[:2], large, CAMERA[3], *DETECT))
    assert (route.buffer["rgb.out"].memory, route.transfer_bytes) == ("DRAM", 0)
    assert "spills to DRAM" in route.step["rgb"].reason


def test_a_long_chain_reuses_dead_buffers():
    flips = [(f"c{i}", "color_convert", {"format": ("rgb", "bgr")[i % 2]}) for i in range(12)]
    route = plan(chain(("cam", "camera"), *flips), fuse=False)
    assert route.segment_sizes()["DRAM", "device_work"] == 2 * 1920 * 1080 * 3


@pytest.mark.parametrize(
    ("pin", "why"), [("M4", "never runs a stage"), ("MLA", "does not do picture processing")]
)
def test_a_pin_that_cannot_hold_says_why(pin, why):
    with pytest.raises(neatviz.NoRouteError, match=f"stage 'rgb'.*cannot be kept: it {why}.*A65 or EV74"):
        plan(chain(CAMERA[0], ("rgb", "color_convert", {"pin": pin})))


def test_a_model_without_an_mla_or_pinned_to_tvm_runs_in_float32():
    for header, pin, processor in (({"platform": "cpu"}, None, "CPU"), ({}, "TVM", "TVM")):
        route = plan(chain(TENSOR, ("net", "model", DESCRIBED | {"pin": pin})), **header)
        assert (ops(route), route.step["net"].processor) == (["input", "model"], processor)


def test_a_missing_operator_splits_the_model_and_is_named():
    route = neatviz.plan(neatviz.load("tvm_fallback"))
    parts = [step for step in route.steps if step.op == "model"]
    assert [step.processor for step in parts] == ["MLA", "TVM", "MLA"]
    assert "Hardmax" in parts[1].reason
    with pytest.raises(neatviz.NoRouteError, match="Hardmax"):
        neatviz.plan(neatviz.load("tvm_fallback", settings={"stages.net.pin": "MLA"}))


def test_own_times_are_all_busy_and_repeat():
    step = plan(chain(TENSOR, ("net", "model", DESCRIBED | {"time_ms": 2, "repeat": 3}))).step["net"]
    assert (step.busy_ms, step.end_ms - step.start_ms) == (6, pytest.approx(6))


def test_the_samples_use_every_backend():
    routes = [neatviz.plan(neatviz.load(name)) for name in samples()]
    assert {step.processor for route in routes for step in route.steps} >= {
        "A65",
        "EV74",
        "MLA",
        "APU",
        "TVM",
        "Decoder",
    }
    assert "dispatch by M4" in routes[0].describe(explain=True)


@pytest.mark.parametrize("seed", range(60))
def test_random_graphs_pass_the_checker_under_every_strategy(seed):
    stages = random_vision(seed)
    keys = {"fuse": seed % 4 > 0, "search_budget": 0.05}
    keys["platform"] = {"extends": "modalix", "memories": {"MLASHM": {"capacity_bytes": 6_000_000}}}
    strategies = ("rules", "heft", "latency", "throughput") if seed < 12 else ("rules", "heft")
    routes = {strategy: plan(stages, strategy=strategy, **keys) for strategy in strategies}  # `plan` checks
    for route in routes.values():
        assert neatviz.simulate(route, frames=1).latency_ms["max"] == route.latency_ms
        assert routes.get("latency", route).latency_ms <= route.latency_ms
        assert routes.get("throughput", route).throughput_fps >= route.throughput_fps


def test_plans_pickle_and_ignore_the_layout():
    stages = chain(*CAMERA, *DETECT)
    route = pickle.loads(pickle.dumps(neatviz.plan(graph(stages, layout={"cam": [5, 7]}))))
    assert json.dumps(route.to_dict()) == json.dumps(plan(stages).to_dict())


def test_an_input_with_its_channels_first_is_cut_into_squares_of_whole_pixels():
    route = neatviz.plan(neatviz.load("doorbell"))
    stored = neatviz.execute(route, inspect=True).buffers["rgb.out"]
    pixels = np.moveaxis(untile_array(stored.array, stored.type.tiling, "int8")[0], 0, -1)
    squares = pixels.reshape(10, 32, 10, 32, 3).swapaxes(1, 2)
    assert pixels.shape == (320, 320, 3) and np.array_equal(stored.array, squares.ravel())
