"""Contracts become stages whose sizes are the file's, and plan as Neat does."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

import neatviz
from neatviz.base.errors import InputError
from neatviz.graph.edits import add_stage, remove_stages, update_stage
from neatviz.graph.text import graph_text
from tests.importers.contracts import VARIANTS, Compiler, imported, tiled, variant

PUBLISHED = [
    "efficientsam3", "evo_multi_ingress_pack", "nemotron_joiner_argmax", "ssd_mobilenet_v1_w16a16",
    "ssd_mobilenet_v1_w8a8", "two_mla_a65", "yolov8n_bf16", "yolov8n_int8",
]  # fmt: skip


@pytest.fixture(params=[*VARIANTS, *PUBLISHED])
def contract(request):
    if request.param in VARIANTS:
        return variant(request.param)
    return json.loads((request.getfixturevalue("shared_data") / f"mpk/{request.param}_mpk.json").read_text())


def work(graph):
    steps = neatviz.plan(graph).to_dict()["steps"]
    return [step["op"] for step in steps if step["op"] not in ("input", "output", "transfer")]


def stages_of(graph, op):
    return {name: stage for name, stage in graph.stages.items() if stage.op == op}


@pytest.mark.parametrize("platform", ["modalix", "cpu"])
def test_unfused_each_plugin_is_a_step_with_the_declared_sizes(contract, platform):
    graph = imported(contract, fuse=False, platform=platform)
    plan = neatviz.plan(graph).to_dict()
    sizes = {buffer["id"]: buffer["size_bytes"] for buffer in plan["buffers"]}
    found = {
        graph.stages[step["id"]].label or step["id"]: [sizes[name] for name in step["outputs"]]
        for step in plan["steps"]
        if step["op"] not in ("transfer", "output")
    }
    plugins = [each for each in contract["plugins"] if each["config_params"].get("kernel") != "pass_through"]
    declared = {each["name"]: [node["size"] for node in each["output_nodes"]] for each in plugins}
    assert found == declared | {node["name"]: [node["size"]] for node in contract["input_nodes"]}


def test_the_written_graph_plans_the_same_and_a_run_stops_at_the_model(contract):
    graph = imported(contract)
    route = neatviz.plan(graph)
    assert neatviz.plan(neatviz.loads(graph_text(graph))).to_dict() == route.to_dict()
    results = neatviz.execute(route)
    assert list(results.stopped) == list(stages_of(graph, "model"))[:1]
    assert not results.outputs


def nodes_of(contract):
    ends = (plugin[side] for plugin in contract["plugins"] for side in ("input_nodes", "output_nodes"))
    return [node for nodes in (contract["input_nodes"], *ends) for node in nodes]


def test_any_changed_size_is_caught(contract):
    nodes = nodes_of(contract)
    for node in random.Random(0).sample(nodes, min(len(nodes), 25)):
        node["size"] += 16
        with pytest.raises(InputError) as caught:
            imported(contract)
        assert all(str(part) in str(caught.value) for part in (node["name"], node["size"], node["size"] - 16))
        node["size"] -= 16


@pytest.mark.parametrize("name", [name for name in VARIANTS if name != "packed"])
def test_a_size_changed_at_both_ends_disagrees_with_the_shape(name):
    for tensor in {node["name"]: None for node in nodes_of(VARIANTS[name])}:
        contract = variant(name)
        for node in nodes_of(contract):
            node["size"] += 16 * (node["name"] == tensor)
        with pytest.raises(InputError, match=r"is declared as \d+ bytes, but") as caught:
            imported(contract)
        assert tensor in str(caught.value)


@pytest.mark.parametrize(
    "key", ["input_shapes", "output_shapes", "tensor_shapes", "frame_shape", "input_shape"]
)
@pytest.mark.parametrize("name", ["bf16", "int8 in one buffer"])
def test_a_changed_shape_is_caught(name, key):
    for index, plugin in enumerate(VARIANTS[name]["plugins"]):
        if key in plugin["config_params"].get("params", {}):
            contract = variant(name)
            shape = contract["plugins"][index]["config_params"]["params"][key]
            (shape[0] if key.endswith("s") else shape)[1] *= 3
            with pytest.raises(InputError, match="is declared as"):
                imported(contract)


@pytest.mark.parametrize(
    ("name", "steps", "dtype", "mla_tess"),
    [
        ("int8", ["quanttess", "model", "detessdequant"], "int8", False),
        ("segmentation", ["quanttess", "model", "detessdequant"], "int8", False),
        ("one output", ["quanttess", "model", "detessdequant"], "int8", False),
        ("classifier", ["quanttess", "model", "detessdequant"], "int8", False),
        ("bf16", ["casttess", "model", "detesscast"], "bf16", False),
        ("int8 in one buffer", ["quantize", "quantize", "model", "dequantize"], "int8", True),
        ("bf16 in many buffers", ["cast", "cast", "model", "cast"], "bf16", True),
        ("packed", ["quantize", "model", "model", "model"], "int8", True),
    ],
)
def test_fusion_and_the_model_settings(name, steps, dtype, mla_tess):
    graph = imported(VARIANTS[name])
    params = next(iter(stages_of(graph, "model").values())).params
    assert (work(graph), params["dtype"], params["mla_tess"]) == (steps, dtype, mla_tess)


def test_yolov8_plans_as_neat_does(shared_data):
    graph = neatviz.load(shared_data / "mpk/yolov8n_int8_mpk.json")
    assert work(graph) == ["quanttess", "model", "detessdequant"]


def with_camera_and_boxes(graph, side):
    [first], [last] = stages_of(graph, "input"), stages_of(graph, "output")
    reader = next(name for name, stage in graph.stages.items() if stage.inputs == (first,))
    added = {
        "cam": {"op": "camera"},
        "rgb": {"op": "color_convert", "inputs": "cam", "format": "rgb"},
        "fit": {"op": "resize", "inputs": "rgb", "width": side, "height": side},
        "norm": {"op": "normalize", "inputs": "fit", "preset": "coco_yolo"},
        "boxes": {"op": "box_decode", "inputs": graph.stages[last].inputs},
    }
    graph = remove_stages(graph, [first])
    for name, entry in added.items():
        graph = add_stage(graph, name, entry)
    return update_stage(update_stage(graph, reader, {"inputs": "norm"}), last, {"inputs": "boxes"})


@pytest.mark.parametrize(
    ("contract", "side"),
    [("int8", 64), ("bf16", 64), ("segmentation", 64), ("yolov8n_int8", 640), ("yolov8n_bf16", 640)],
    indirect=["contract"],
)
def test_a_camera_in_front_and_box_decode_behind(contract, side):
    steps = neatviz.plan(with_camera_and_boxes(imported(contract), side)).to_dict()["steps"]
    assert [step["op"] for step in steps] == ["camera", "preproc", "model", "box_decode", "output"]


@pytest.mark.parametrize("figure", [{"preset": "yolov8n"}, {"gmacs": 4}, {"time_ms": 2}])
def test_the_plan_warns_until_the_model_has_a_figure(figure):
    graph = imported(VARIANTS["int8"])
    [model] = stages_of(graph, "model")
    for each, warned in ((graph, True), (update_stage(graph, model, figure), False)):
        assert any("count is unknown" in warning for warning in neatviz.plan(each).warnings) == warned


def test_the_imported_quantisation_is_the_contracts():
    graph = add_stage(imported(VARIANTS["int8"]), "look", {"op": "output", "inputs": "quantize"})
    pixels = np.random.default_rng(0).random((1, 64, 64, 3), np.float32)
    found = neatviz.execute(neatviz.plan(graph), {"images": pixels}).outputs["look"]
    np.testing.assert_array_equal(found, np.round(pixels * 255) - 128)


def test_host_modules_fall_back_and_shapeless_tensors_are_opaque():
    graph = imported(VARIANTS["packed"])
    steps = neatviz.plan(graph).to_dict()["steps"]
    assert [step["processor"] for step in steps if step["op"] == "model"] == ["MLA", "TVM", "MLA"]
    assert graph.stages["MLA_4"].params["raw_outputs"] == [{"shape": [1, 8], "dtype": "float32"}]
    assert graph.stages["MLA_6"].params["raw_outputs"] == [{"shape": [10]}]


def test_plugins_are_taken_in_sequence_order():
    contract = variant("segmentation")
    random.Random(0).shuffle(contract["plugins"])
    assert graph_text(imported(contract)) == graph_text(imported(VARIANTS["segmentation"]))


def test_outputs_follow_pass_through():
    contract = variant("int8")
    for side in ("input_nodes", "output_nodes"):
        contract["plugins"][-1][side].reverse()
    assert imported(contract).stages["result"].inputs == tuple(f"dequantize_{i}" for i in (3, 2, 1, 0))


def test_edges_take_the_latest_producer_and_retry_before_a_double_slash():
    contract = variant("one output")
    for node in nodes_of(contract):
        node["name"] = "images"
    contract["plugins"][2]["input_nodes"][0]["name"] = "images//part/0"
    assert imported(contract) == imported(VARIANTS["one output"])


def test_missing_later_and_tied_producers():
    missing, later, tied = variant("int8"), variant("int8"), variant("int8 in one buffer")
    missing["plugins"][1]["input_nodes"][0]["name"] = "nowhere"
    later["plugins"][0]["sequence"] = 99
    tied["plugins"][1] |= {"sequence": 1, "output_nodes": tied["plugins"][0]["output_nodes"]}
    tied["plugins"][2]["input_nodes"].pop(0)
    for contract, cause in (
        (missing, "'nowhere', which is no"),
        (later, "no earlier"),
        (tied, "two producers"),
    ):
        with pytest.raises(InputError, match=cause):
            imported(contract)


@pytest.mark.parametrize(
    "spelling",
    [
        {"channel_params": [{"scale": 255.0, "zero_point": -128}], "output_dtype": "EVXX_INT8"},
        {"channel_params": [{"q_scale": 255, "q_zp": -128}], "data_type": ["Int8"], "q_axis": 3},
        {"q_scale": 255.0, "q_zp": -128, "round_off": "RT_EVEN", "input_dtype": "FP32"},
        {"quant_scale": [255.0], "zero_point": [-128], "rounding": 1, "num_bits": None},
    ],
)
@pytest.mark.parametrize("shapes", [("in_shapes", "out_shapes"), ("input_shape", "output_shape")])
def test_aliases(spelling, shapes):
    contract = variant("int8")
    shape = [[1, 64, 64, 3]] if shapes[0].endswith("s") else [1, 64, 64, 3]
    contract["plugins"][0]["config_params"] = {
        "kernel": "Quantize",
        **dict.fromkeys(shapes, shape),
        **spelling,
    }
    assert imported(contract) == imported(VARIANTS["int8"])


def test_logical_types_name_an_untyped_tensor():
    c = Compiler()
    contract = c.publish(c.mla([c.input("x", [1, 4])], [12]))
    contract["plugins"][0]["output_nodes"][0] |= {"logical_shape": [2, 3], "logical_dtype": "EVXX_BFLOAT16"}
    assert imported(contract).stages["MLA_1"].params["raw_outputs"] == [
        {"shape": [2, 3], "dtype": "bfloat16"}
    ]


def test_an_unknown_kernel_is_timed_with_a_warning():
    contract = variant("one output")
    contract["plugins"][3]["config_params"]["kernel"] = "broadcast_transform"
    contract["plugins"][3]["config_params"]["params"]["scale"] = "auto"
    graph = imported(contract)
    assert "broadcast_transform" in graph.stages["unknown"].note
    assert any("'unknown'" in warning for warning in neatviz.plan(graph).warnings)
    timed = neatviz.plan(update_stage(graph, "unknown", {"time_ms": 7})).to_dict()["steps"]
    assert [step["busy_ms"] for step in timed if step["id"] == "unknown"] == [7]


def test_a_reader_that_sees_another_shape_gets_a_view():
    c = Compiler()
    narrow = c.narrow(c.input("x", [1, 48]), [1, 48], "int8")
    contract = c.publish(c.mla([c.tessellate(narrow, [1, 4, 4, 3], "int8", [3, 3, 3])], [16]))
    assert imported(contract).stages["tessellate_view"].params["parts"][0]["shape"] == [1, 4, 4, 3]


def test_deep_tiles_that_would_be_padded_are_refused():
    with pytest.raises(InputError, match="deeper than 1"):
        imported(tiled(shape=[1, 4, 3, 3, 3], tile=[2, 3, 3, 3]))


def test_names_never_collide():
    contract = variant("one output")
    for plugin, name in zip(
        contract["plugins"], ["result", "quantize", "images", "a.b", "quantize"], strict=False
    ):
        plugin["name"] = name
    graph = imported(contract)
    assert len(graph.stages) == 7
    assert work(replace(graph, fuse=False)) == [
        "quantize",
        "tessellate",
        "model",
        "detessellate",
        "dequantize",
    ]


def test_a_byte_order_mark_and_crlf_change_nothing():
    text = json.dumps(VARIANTS["int8"], indent=2).replace("\n", "\r\n")
    assert imported(text.encode("utf-8-sig")) == imported(VARIANTS["int8"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "damaged or cut short"),
        (b'{"plugins": [\n{"name"', "line 2.*cut short"),
        (b'{"plugins": [], "plugins": []}', "'plugins' is given twice"),
        (b"[]", "not an MPK contract"),
        (b'{"plugins": [3]}', r"plugins\[0\] is 3, but it should be an object"),
        (b'{"plugins": [{"input_nodes": [{"name": "x", "size": -1}]}]}', r"input_nodes\[0\].size is -1"),
        (b'{"plugins": [{"input_nodes": [{"name": "x", "size": NaN}]}]}', "size is nan"),
        (b'{"plugins": [{"sequence": %s}]}' % (b"9" * 5000), "sequence is inf"),
        (b"[" * 65 + b"]" * 65, "more than 64 deep"),
        (b"[" * 100_000, "more than 64 deep"),
        (b"[" + b"0," * 300_000 + b"0]", "300,000 values"),
        (b" " * (2**25 + 1), "32 MiB"),
        ("{}".encode("utf-16"), "not UTF-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_json_names_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        imported(data)


def test_text_that_is_not_json_is_shown():
    with pytest.raises(InputError, match=r"line 2.*column 1, at '// mine'"):
        imported(b'{\n// mine\n"plugins": []}')


def lone_tiling(kernel, shape, tile):
    """A bfloat16 tensor of 2 by 3 pixels, which Neat stores in 192 bytes: 16 channels for each."""
    compiler, plain = Compiler(), 2 * int(np.prod(shape))
    params = {"slice_shape": tile, "align_c16": True, "cblock": True, "frame_type": "bfloat16"}
    source = compiler.input("x", shape)
    if kernel == "tessellation":
        narrow = compiler.narrow(source, shape, "bfloat16")
        return compiler.publish([compiler.one(kernel, narrow, 192, shape, [1, 192], **params)])
    (tiles,) = compiler.mla([source], [192])
    return compiler.publish(
        [compiler.one(kernel, tiles, plain, [1, 192], shape, frame_shape=shape, **params)]
    )


@pytest.mark.parametrize(
    ("shape", "tile"), [([2, 3], [64]), ([1, 2, 3, 7], [1, 1, 1]), ([2, 3, 7], [2, 2, 4])]
)
def test_a_tiled_size_that_neat_accepts_is_accepted(shape, tile):
    for kernel, made in (("tessellation", ([96], 192)), ("detessellation", (shape, 2 * np.prod(shape)))):
        route = neatviz.plan(imported(lone_tiling(kernel, shape, tile), fuse=False, platform="cpu"))
        result = route.buffer[route.step["result"].inputs[0]].type
        assert (list(result.shape), result.size_bytes) == made
        assert any("whole pixels" in warning for warning in route.warnings) == (len(shape) > 2)


@pytest.mark.parametrize(
    ("dtype", "processor", "batch", "words"),
    [
        ("int8", "M4", {}, "processor, M4, is unknown"),
        ("int16", "EV74", {}, "16 bits (int16), but is timed as int8"),
        ("int8", "cvu", {"desired_batch_size": 8, "actual_batch_size": 4}, "batch of 4"),
        ("bfloat16", "EV74", {"desired_batch_size": 8, "actual_batch_size": 1}, None),
    ],
)
def test_what_the_stages_cannot_say_gets_a_warning_and_a_note(dtype, processor, batch, words):
    contract = tiled(dtype)
    contract["plugins"][1]["processor"] = processor
    for plugin in contract["plugins"]:
        plugin["config_params"] |= batch
    graph = imported(contract)
    warnings = [
        each for each in neatviz.plan(graph).warnings if "gmacs" not in each and "Stands in" not in each
    ]
    assert [words in each for each in warnings] == ([True] if words else [])
    assert words is None or words in graph_text(graph)
