"""A network's time, layer by layer, and the presets' tables."""

import csv
import io
import tarfile

import pytest

import neatviz
from neatviz.analysis.layers import beside_the_board, blocks_of, by_cause, layers_summary
from neatviz.ops.presets import PRESETS
from neatviz.platforms.load import BUILT_IN
from tests.graphs import chain, graph, plan
from tests.networks.models import build

ACCELERATED = ("modalix", "tesla-t4", "h100", "jetson-orin", "jetson-orin-nano", "rk3588")


def stages(shape, **model):
    return chain(("in", "input", {"shape": list(shape)}), ("net", "model", model), ("out", "output"))


def preset(name, shape=None, platform="modalix", **model):
    return plan(stages(shape or PRESETS[name].input_shape, preset=name, **model), platform=platform)


def test_a_layers_arithmetic_by_hand():
    """A 1×1 convolution from 10 to 20 channels on 100 pixels, and a sigmoid. At 1 GB/s a byte takes 1 ns."""
    data = build(
        """(float[1,10,10,10] x) => (float[1,20,10,10] y) {
        shape = Constant<value = int64[4] {20,10,1,1}>()  w = ConstantOfShape(shape)
        c = Conv(x, w)  y = Sigmoid(c) }"""
    )
    layers = {"call_ms": 0.001, "layer_ms": 0.002, "channel_block": 16, "local_bytes": 2500}
    layers |= dict.fromkeys(("read_gb_per_s", "spill_gb_per_s", "elementwise_gb_per_s"), 1)
    npu = {"runs": {"int8_network": 2}, "contract": {"keeps_float32": True}, "layers": layers}
    platform = {"processors": {"CPU": {"runs": {"application": "free"}}, "NPU": npu}}
    route = neatviz.plan(graph(stages([1, 10, 10, 10], onnx="m.onnx"), {"m.onnx": data}, platform=platform))
    start, padded_macs, reads, spills, sigmoid = 2000, 100 * 16 * 32, 1000, 1000 + 2000 - 2500, 2000
    assert route.step["net"].cost.busy_ns == 1000 + start + padded_macs + reads + spills + sigmoid
    assert [(each.op, each.macs) for each in route.step["net"].layers] == [("Conv", 20_000), ("Sigmoid", 0)]


@pytest.mark.parametrize("platform", BUILT_IN)
@pytest.mark.parametrize("model", [{}, {"time_ms": 7}, {"batch": 4, "dtype": "fp16"}])
def test_layers_add_up_to_their_step(platform, model):
    step = preset("vit_small", platform=platform, **model).step["net"]
    assert sum(layer["busy_ms"] for layer in step.to_dict()["layers"]) == pytest.approx(step.busy_ms)
    assert sum(by_cause(step.layers).values()) == pytest.approx(step.busy_ms)
    assert [layer for block in blocks_of(step.layers) for layer in block.layers] == list(step.layers)


def test_layers_tell_apart_networks_that_totals_cannot():
    dense, residual = (preset(name).step["net"] for name in ("densenet121", "resnet50"))
    assert sum(each.macs for each in dense.layers) < sum(each.macs for each in residual.layers)
    assert dense.busy_ms > residual.busy_ms


# Ultralytics' tables give GFLOPs, which is twice GMACs. The classifiers' are from their papers.
@pytest.mark.parametrize(
    ("name", "gmacs", "params_m"),
    [
        ("yolov8n", 4.35, 3.2),
        ("yolov8x_seg", 164, 71.8),
        ("yolo11m", 34, 20.1),
        ("yolo26s", 10.35, 9.5),
        ("resnet50", 4.1, 25.6),
        ("vgg16", 15.5, 138),
        ("vit_base", 17.6, 86.6),
    ],
)
def test_presets_have_their_published_sizes(name, gmacs, params_m):
    assert sum(each.macs for each in preset(name).step["net"].layers) / 1e9 == pytest.approx(gmacs, rel=0.06)
    assert PRESETS[name].parameters / 1e6 == pytest.approx(params_m, rel=0.03)


def test_there_is_a_preset_for_each_yolo_size_and_task():
    tasks = ("", "_seg", "_pose", "_obb", "_cls")
    assert {f"yolo{v}{size}{task}" for v in ("v8", "11", "26") for size in "nsmlx" for task in tasks} < {
        *PRESETS
    }


def test_a_preset_scales_with_its_input_and_attention_with_its_square():
    def macs(name, side):
        return sum(each.macs for each in preset(name, [side, side, 3]).step["net"].layers)

    assert macs("yolov8n", 320) * 4 == macs("yolov8n", 640)
    assert 4.2 < macs("vit_small", 448) / macs("vit_small", 224) < 5.5


def test_presets_take_the_time_of_the_same_networks_files(shared_data):
    names = ("yolov8n", "yolo11s-seg", "yolo26m-pose", "resnet50", "efficientnet_b0")
    with tarfile.open(shared_data / "networks.tar.xz", "r|xz") as archive:
        members = ((each.name.rpartition("/")[2].removesuffix(".onnx"), each) for each in archive)
        files = {name: archive.extractfile(each).read() for name, each in members if name in names}
    for name in names:
        height, width, _ = PRESETS[name.replace("-", "_")].input_shape
        model = stages([1, 3, height, width], onnx="m.onnx")
        for platform in ACCELERATED:
            route = neatviz.plan(graph(model, {"m.onnx": files[name]}, platform=platform))
            twin = preset(name.replace("-", "_"), platform=platform)
            assert route.step["net"].busy_ms == pytest.approx(twin.step["net"].busy_ms, rel=0.03)
        model["net"]["post_on"] = "A65"  # the EV74's rate for detessellating is only assumed
        route = neatviz.plan(graph(model, {"m.onnx": files[name]}))
        for (low, high), middle in (
            (route.latency_range_ms, route.latency_ms),
            (route.throughput_range_fps, route.throughput_fps),
        ):
            assert 0.75 * middle <= low < middle < high <= 1.25 * middle


@pytest.mark.parametrize("platform", ["tesla-t4", "jetson-orin", "h100"])
def test_a_gpu_uses_its_tensor_cores_and_keeps_float32_at_the_boundary(platform):
    routes = [preset("yolo11x", platform=platform, dtype=dtype) for dtype in ("int8", "fp16", "fp32")]
    times = [route.step["net"].busy_ms for route in routes]
    assert times == sorted(set(times))
    for route in routes:
        assert route.step["net"].processor == "GPU" and {each.type.dtype for each in route.buffers} == {
            "float32"
        }


def test_a_chip_with_the_other_16_bit_type_uses_it_and_says_so():
    half, brain = (preset("yolov8n", dtype=dtype) for dtype in ("fp16", "bf16"))
    assert half.latency_ms == brain.latency_ms
    assert any("bf16" in warning for warning in half.warnings) and not brain.warnings


def test_the_rk3588s_three_cores_serve_three_streams_at_the_published_rate_of_one():
    route = preset("yolov8n", platform="rk3588")
    assert 1000 / route.step["net"].busy_ms == pytest.approx(73.5, rel=0.15)
    one, three = (neatviz.simulate(route, streams=count).throughput_fps for count in (1, 3))
    assert three == pytest.approx(3 * one, rel=0.02)


def test_a_boards_measurement_stands_beside_only_that_very_network():
    route = preset("yolo26m")
    assert "6.52 ms and 335 fps" in beside_the_board(route, route.step["net"])
    assert preset("yolo26m", [320, 320, 3]).step["net"].measured is None
    assert preset("yolo26m", platform="cpu").step["net"].measured is None


def test_the_layers_view_exports_every_layer_as_a_table_and_its_blocks_as_a_figure(tmp_path):
    route = preset("resnet18")
    for suffix in ("csv", "svg"):
        neatviz.export(route, tmp_path / f"layers.{suffix}", view="layers")
    rows = list(csv.DictReader(io.StringIO((tmp_path / "layers.csv").read_text("utf-8-sig"))))
    assert sum(float(row["busy_ms"]) for row in rows) == pytest.approx(route.step["net"].busy_ms, rel=1e-3)
    assert "multiply-adds" in (tmp_path / "layers.svg").read_text("utf-8")
    with pytest.raises(neatviz.InputError, match="layers"):
        neatviz.export(neatviz.plan(neatviz.load("heft_paper")), tmp_path / "none.svg", view="layers")


def test_with_two_models_each_line_says_whose_it_is_and_how_often_it_runs():
    route = neatviz.plan(neatviz.load("crop_and_classify"))
    detect, classify = route.step["detect"], route.step["classify"]
    assert beside_the_board(route, classify).startswith("'classify': A board measured")
    assert "in 4.5 runs a frame" in layers_summary(classify) and "runs" not in layers_summary(detect)
