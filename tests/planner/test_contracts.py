"""Accelerators that are declared in YAML alone: their contracts, their fusions, and a model lowered for each."""

import itertools
import json

import numpy as np
import pytest

import neatviz
from neatviz.base.files import NamedFiles
from tests.graphs import chain, plan, random_networks, two_accelerators
from tests.networks.models import build, run_onnxruntime

NPU = """
name: plain
processors:
  CPU:
    runs: {application: free, view: free, picture: 1, quantize: 1, dequantize: 1, network: 1%s}
  NPU:
    runs: {int8_network: 1000}
    %s
"""
CONV = build(
    "(float[1, 3, 8, 12] x) => (float[1, 5, 8, 12] y) { c = Conv<pads = [1, 1, 1, 1]>(x, w)  y = Relu(c) }",
    w=(5, 3, 3, 3),
)
PHOTO = np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)
PLANES = (PHOTO.transpose(2, 0, 1)[None] / 255).astype(np.float32)
FROM_PHOTO = [("in", "input", {"shape": [8, 12, 3], "dtype": "uint8"}), ("norm", "normalize")]
FROM_PLANES = [("in", "input", {"shape": [1, 3, 8, 12]})]
TILING = ", tessellate: 1, detessellate: 1"


def on_npu(front, declared="", cpu_work="", **keys):
    stages = chain(*front, ("net", "model", {"onnx": "m.onnx", "input_range": [0, 1]}), ("out", "output"))
    files = NamedFiles({"m.onnx": CONV, "npu.yaml": (NPU % (cpu_work, declared)).encode()})
    return neatviz.plan(neatviz.loads(json.dumps({"platform": "npu.yaml", "stages": stages, **keys}), files))


@pytest.mark.parametrize(
    ("front", "declared", "cpu_work", "reads", "writes"),
    [
        (FROM_PHOTO, "", "", "1×3×8×12 int8", "1×5×8×12 int8"),
        (FROM_PHOTO, "", TILING, "1×3×8×12 int8 tiled", "1×5×8×12 int8 tiled"),
        (FROM_PHOTO, "contract: {precisions: int8}", TILING, "1×3×8×12 int8", "1×5×8×12 int8"),
        (FROM_PHOTO, "contract: {padding_bytes: 8}", "", "1×3×8×12 int8", "1×8×8×12 int8"),
        (FROM_PHOTO, "contract: {takes_uint8: true}", "", "12×8 rgb", "1×5×8×12 int8"),
        (FROM_PLANES, "contract: {takes_uint8: true}", "", "1×3×8×12 int8", "1×5×8×12 int8"),
        (FROM_PHOTO, "contract: {input_layout: channels_last}", "", "8×12×3 int8", "1×5×8×12 int8"),
        (FROM_PLANES, "contract: {input_layout: Channels_Last}", "", "1×8×12×3 int8", "1×5×8×12 int8"),
        (
            FROM_PLANES,
            "contract: {output_layout: channels_last, padding_bytes: 4}",
            "",
            "1×3×8×12 int8",
            "1×8×12×8 int8",
        ),
        (
            FROM_PLANES,
            "contract: {input_layout: tiles, input_tiles: {height: 2, width: 3, cblock: true}}",
            TILING,
            "1×3×8×12 int8 tiled",
            "1×5×8×12 int8",
        ),
    ],
)
def test_a_model_plans_and_runs_by_the_declared_contract(front, declared, cpu_work, reads, writes):
    route = on_npu(front, declared, cpu_work)
    net = route.step["net"]
    assert (net.op, net.processor) == ("model", "NPU")
    assert [str(route.buffer[name].type) for name in net.inputs + net.outputs] == [reads, writes]
    results = neatviz.execute(route, {"in": PHOTO if front is FROM_PHOTO else PLANES}, inspect=True)
    (expected,) = run_onnxruntime(CONV, [PLANES])
    np.testing.assert_allclose(results.outputs["out"], expected, atol=expected.max() / 100)
    assert 0 < results.boundary_errors[0].relative_rms < 0.02


def test_an_accelerator_normalises_only_what_nothing_else_reads():
    assert on_npu(FROM_PHOTO, "contract: {takes_uint8: true}").step["net"].stages == ("norm", "net")
    for front, keys in ((FROM_PHOTO + [("look", "tap")], {}), (FROM_PHOTO, {"fuse": False})):  # noqa: RUF005
        assert on_npu(front, "contract: {takes_uint8: true}", **keys).step["net"].stages == ("net",)


def test_a_precision_that_the_contract_lacks_falls_back():
    assert on_npu(FROM_PLANES, "contract: {precisions: [bf16]}").step["net"].processor == "CPU"


@pytest.mark.parametrize(
    ("fusions", "steps"),
    [
        (None, [("preproc", ("rgb", "fit", "norm"))]),
        ({}, [("color_convert", ("rgb",)), ("resize", ("fit",)), ("normalize", ("norm",))]),
        ({"Blit": {"work": "picture", "repeats": "picture"}}, [("blit", ("rgb", "fit", "norm"))]),
    ],
)
def test_a_processor_fuses_what_it_declares_under_its_own_name(fusions, steps):
    stages = chain(
        ("cam", "camera"),
        ("rgb", "color_convert"),
        ("fit", "resize", {"width": 8, "height": 8}),
        ("norm", "normalize"),
    )
    route = plan(stages, platform={"processors": {"P": {"fusions": fusions}}})
    assert [(step.op, step.stages) for step in route.steps[1:]] == steps


def test_a_fused_step_stays_off_a_processor_without_that_fusion():
    platform = {"processors": {"Quick": {"fusions": {}}, "Slow": {"runs": {"picture": 1}}}}
    route = plan(chain(("cam", "camera"), ("rgb", "color_convert"), ("norm", "normalize")), platform=platform)
    assert (route.step["rgb"].processor, route.step["rgb"].options[0].refusal) == (
        "Slow",
        "it does not fuse these operations",
    )


def test_a_slip_in_a_fusion_is_named():
    with pytest.raises(neatviz.InputError, match=r"fusions.Blit.work.*Did you mean 'picture'"):
        plan(
            {"cam": {"op": "camera"}},
            platform={"processors": {"P": {"fusions": {"Blit": {"work": "pictures"}}}}},
        )


WAVY = build("(float[1, 8, 64, 64] x) => (float[1, 8, 64, 64] y) { r = Relu(x)  s = Sin(r)  y = Relu(s) }")
WAVY_STAGES = chain(("in", "input", {"shape": [1, 8, 64, 64]}), ("net", "model", {"onnx": "m.onnx"}))


@pytest.mark.parametrize("strategy", ["rules", "heft", "latency", "throughput"])
@pytest.mark.parametrize("order", [1, -1])
def test_no_operator_lands_on_an_accelerator_that_lacks_it(strategy, order):
    platform = two_accelerators()
    platform["processors"] = dict(list(platform["processors"].items())[::order])
    route = plan(WAVY_STAGES, files={"m.onnx": WAVY}, platform=platform, strategy=strategy)
    layers = {
        (step.processor, layer.op)
        for step in route.steps
        for each in step.operations
        for layer in each.work.layers
    }
    assert {op for _, op in layers} == {"Relu", "Sin"}
    assert ("Narrow", "Sin") not in layers


def test_rules_keep_to_the_preferred_accelerator():
    platform = two_accelerators() | {"prefer": {"int8_network": "Narrow"}}
    route = plan(WAVY_STAGES, files={"m.onnx": WAVY}, platform=platform)
    assert [step.processor for step in route.steps if step.op == "model"] == ["Narrow", "CPU", "Narrow"]


@pytest.mark.parametrize("strategy", ["heft", "latency"])
def test_alike_accelerators_share_out_the_models(strategy):
    """The CPU has no rates, which is no reason to fall back on it."""
    platform = {"processors": {"CPU": {}, **{name: {"runs": {"int8_network": 1000}} for name in "AB"}}}
    stages = {"in": {"op": "input", "shape": [8]}}
    stages |= {name: {"op": "model", "inputs": "in", "gmacs": 1, "output_shapes": [8]} for name in "ab"}
    route = plan(stages, platform=platform, strategy=strategy)
    assert {route.step[name].processor for name in "ab"} == {"A", "B"}


def test_the_search_weighs_the_whole_fallback():
    pinned = neatviz.plan(
        neatviz.load("tvm_fallback", strategy="latency", settings={"stages.net.pin": "TVM"})
    )
    best = neatviz.plan(neatviz.load("tvm_fallback", strategy="latency"))
    assert (best.latency_ms, best.optimal, best.bound) == (
        pinned.latency_ms,
        True,
        pytest.approx(best.latency_ms),
    )
    assert "whole model falls back" in best.step["net"].reason
    assert neatviz.plan(neatviz.load("eight_cameras", strategy="latency")).step["net"].processor == "MLA"


@pytest.mark.parametrize("seed", range(16))
def test_random_split_models_on_two_accelerators(seed):
    """Every plan passes the checker, simulates, and computes the same. No pin of the models beats the search."""
    stages, files = random_networks(seed)
    keys = {"files": files, "platform": two_accelerators(seed), "search_budget": 0.5}
    strategies = ("rules", "heft", "latency", "throughput") if seed < 4 else ("rules", "heft")
    routes = {strategy: plan(stages, strategy=strategy, **keys) for strategy in strategies}
    exact = neatviz.execute(plan(stages, files=files, platform="cpu")).outputs
    for route in routes.values():
        assert neatviz.simulate(route, frames=1).latency_ms["max"] == route.latency_ms
        assert neatviz.simulate(route, streams=3, frames=6).frames_out == 18
        for name, array in neatviz.execute(route).outputs.items():
            np.testing.assert_allclose(array, exact[name], atol=0.1 * np.abs(exact[name]).max() + 0.02)
    models = [name for name, stage in stages.items() if stage["op"] == "model"]
    for pins in itertools.product(["CPU", "Wide"], repeat=len(models)) if "latency" in routes else ():
        pinned = stages | {name: stages[name] | {"pin": pin} for name, pin in zip(models, pins, strict=True)}
        assert routes["latency"].latency_ms <= plan(pinned, strategy="heft", **keys).latency_ms
