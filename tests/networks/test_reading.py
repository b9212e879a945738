import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import helper

from neatviz.base.errors import InputError
from neatviz.networks import parsing
from neatviz.networks.network import DynamicDimensionsError, TensorInfo
from neatviz.networks.reading import read_network
from neatviz.networks.splitting import whole_network
from tests.networks.models import LIGHT, SAMPLES, assert_matches_onnxruntime, build, noise, parse, run_whole

RELU = "(float[1,3] x) => (y) {y = Relu(x)}"
ARCHITECTURES = (
    "bvlc_alexnet densenet121 inception_v1 inception_v2 resnet50 shufflenet squeezenet vgg19 zfnet512"
)


@pytest.mark.parametrize("name", ARCHITECTURES.split())
def test_shapes_agree_with_onnx_on_its_nine_architectures(name):
    data = (LIGHT / f"light_{name}.onnx").read_bytes()
    network = read_network(data)
    assert [tensor.shape for tensor in network.inputs] == [(1, 3, 224, 224)]
    assert "ConstantOfShape" not in {step.op_type for step in network.steps}
    graph = onnx.shape_inference.infer_shapes(data).graph
    for value in (*graph.value_info, *graph.output):
        assert network.tensors[value.name].shape == tuple(
            d.dim_value for d in value.type.tensor_type.shape.dim
        )


def test_vgg19_has_its_known_size_and_reading_does_not_allocate_it():
    data = (LIGHT / "light_vgg19.onnx").read_bytes() + onnx.ModelProto(
        doc_string="uncached"
    ).SerializeToString()
    tracemalloc.start()
    network = read_network(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (network.parameters, round(network.macs / 1e9, 2)) == (143_667_240, 19.63)
    assert peak < 5e6


@pytest.mark.parametrize(
    ("shape", "body", "weights", "macs", "parameters"),
    [
        ([1, 4, 8, 8], "y = Conv<group=2, strides=[2,2]>(x, w)", (6, 2, 2, 2), 16 * 6 * 8, 48),
        ([1, 4, 8, 8], "y = ConvTranspose<strides=[2,2]>(x, w)", (4, 5, 2, 2), 64 * 4 * 20, 80),
        ([3, 2], "y = Gemm<transA=1, transB=1>(x, w)", (5, 3), 2 * 3 * 5, 15),
        ([2, 7, 3], "a = MatMul(x, w) y = MatMul(a, w)", (3, 3), 2 * 14 * 9, 9),
        ([2, 7, 3], 'y = Einsum<equation="...i,ij->...j">(x, w)', (3, 5), 14 * 15, 15),
        ([2, 3], "unused = MatMul(x, w) y = Relu(x)", (3, 3), 0, 0),
        ([2, 3], "y = Reshape(x, w)", np.int64([3, 2]), 0, 0),
    ],
)
def test_work_and_weights_are_counted(shape, body, weights, macs, parameters):
    network = read_network(build(f"(float{shape} x) => (y) {{{body}}}", w=weights))
    assert (network.macs, network.parameters) == (macs, parameters)
    assert (whole_network(network).macs, whole_network(network).parameters) == (macs, parameters)


def test_dynamic_dimensions():
    data = build("(float[batch,3,height,?] images) => (y) {y = Relu(images)}")
    with pytest.raises(DynamicDimensionsError, match=r"dims: \{height: N, images_3: N\}") as caught:
        read_network(data)
    assert pickle.loads(pickle.dumps(caught.value)).names == ("height", "images_3")
    sizes = {"height": 5, "images_3": 7}
    assert read_network(data, sizes).outputs == (TensorInfo("y", (1, 3, 5, 7), "float32"),)
    assert read_network(data, sizes | {"batch": 2}).inputs[0].shape == (2, 3, 5, 7)
    for change, message in [
        ({"bach": 2}, "'batch'"),
        ({"height": 0}, "at least 1"),
        ({"height": 10**30}, "too large"),
    ]:
        with pytest.raises(InputError, match=message):
            read_network(data, sizes | change)


def test_shape_arithmetic_and_settled_branches_are_not_steps():
    text = """(float[n,4,h,6] x) => (y) {
        shape = Shape(x)  height = Gather(shape, two)  half = Div(height, two)
        target = Concat<axis=0>(half, rest)  even = Equal(half, half)
        y = If<then_branch = a () => (p) {p = Reshape(x, target)},
               else_branch = b () => (q) {q = Neg(x)}>(even)
    }"""
    network = assert_matches_onnxruntime(build(text, two=np.int64([2]), rest=np.int64([-1])), {"h": 10})
    assert network.outputs[0].shape == (5, 48)
    assert [step.op_type for step in network.steps] == ["Reshape", "Identity"]


def test_data_dependent_shapes_get_a_stated_bound_and_run_at_their_true_size():
    text = """(float[1,30,4] boxes, float[1,2,30] scores) => (kept, count, rows) {
        kept = NonMaxSuppression(boxes, scores, most, overlap, least)
        count = Shape(kept)  column = Gather<axis=1>(kept, two)  rows = Gather<axis=1>(boxes, column)
    }"""
    settings = {
        "most": np.int64([10]),
        "overlap": np.float32([0.5]),
        "least": np.float32([1]),
        "two": np.array(2),
    }
    network = assert_matches_onnxruntime(build(text, **settings))
    assert [tensor.shape for tensor in network.outputs] == [(20, 3), (2,), (1, 20, 4)]
    assert "[20, 3]" in network.warnings[0]
    assert 0 < len(run_whole(network, noise(network))[0]) < 20
    assert assert_matches_onnxruntime(build("(float[3,5] x) => (y) {y = NonZero(x)}")).outputs[0].shape == (
        2,
        15,
    )


def test_unsorted_nodes_are_sorted():
    network = read_network(build("(float[2] x) => (y) {y = Neg(a) a = Relu(x)}"))
    assert run_whole(network, [np.float32([-1, 2])])[0].tolist() == [0, -2]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ('["cat", "caf\\u00e9"]', ("cat", "café")),
        ("{1: \"it's\", 0: 'person'}", ("person", "it's")),
        ('{"0": "a", "1": "b"}', ("a", "b")),
        ("{0: 'a', 999999999999: 'b'}", ()),
        ("print('no')", ()),
        pytest.param("[" * 100_000, (), id="deep"),
        ("7", ()),
    ],
)
def test_labels(text, labels):
    model = parse(RELU)
    helper.set_model_props(model, {"names": text})
    assert read_network(model.SerializeToString()).labels == labels


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"PK\x03\x04 torch", "zip archive"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b"stages: {}", "not an ONNX model"),
        (build(RELU, w=(50,))[:-40], "truncated"),
        (build("(float[1,99999,99999] x) => (y) {y = Relu(x)}"), "too large"),
        (build("(float[1] x) => (y) {y = Expand(x, s)}", s=np.int64([2**40])), "too large"),
        (build("(float[1] x) => (y) {y = Add(x, ghost)}"), "'ghost', which nothing"),
        (build("(float[1] x) => (y) {y = Add(x, a) a = Neg(y)}"), "cycle"),
        (build("(float[1] x) => (y) {y = Neg(x) y = Abs(x)}"), "used twice"),
        (build("(float[2] x) => (y) {y = Add(x, w)}", w=(3,)), r"Add that makes 'y'.*\[2\], \[3\]"),
        (build("(float[1,3,8,8] x) => (y) {y = Conv(x, w)}", w=(2, 4, 3, 3)), "Conv that makes 'y'"),
        (build("(float[1,3,2,2] x) => (y) {y = Conv(x, w)}", w=(2, 3, 3, 3)), "Conv that makes 'y'"),
        (
            build("(float[1,3,8,8] x) => (y) {y = Reshape(x, s)}", s=np.int64([1, 50])),
            "Reshape that makes 'y'",
        ),
        (build("(string[1] x) => (y) {y = Identity(x)}"), "not a tensor of numbers"),
        (build("(float[1] x) => (y) {y = local.Secret(x)}"), "Secret.*unknown"),
        (build("(int64[2] x) => (y) {y = ConstantOfShape(x)}"), "no upper bound"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause_named(data, message):
    with pytest.raises(InputError, match=message):
        read_network(data)


def test_an_oversized_file_is_refused(monkeypatch):
    monkeypatch.setattr(parsing, "MAX_FILE_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        read_network(build(RELU, big=(100,)))


def test_functions_that_multiply_or_recurse_are_refused_before_inlining():
    def nested(last):
        head = '<domain: "local", opset_import: ["": 17, "local": 1]>'
        calls = [f"{head} F{n} (a) => (c) {{b = local.F{n + 1}(a) c = local.F{n + 1}(b)}}" for n in range(40)]
        return build(
            f"(float[1] x) => (y) {{y = local.F0(x)}} {' '.join(calls)}"
            f"{head} F40 (a) => (c) {{c = {last}(a)}}"
        )

    with pytest.raises(InputError, match="50,000 nodes"):
        read_network(nested("Neg"))
    with pytest.raises(InputError, match="calls itself"):
        read_network(nested("local.F0"))


@pytest.mark.parametrize("place", ["attribute", "subgraph", "function", "sparse"])
def test_external_data_is_refused_where_onnx_would_open_it_itself(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").write_bytes(bytes(4))
    tensor = onnx.TensorProto(name="w", dims=[1], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="weights.bin")
    constant = helper.make_node("Constant", [], ["w"], value=tensor)
    model = parse(RELU)
    branch = helper.make_graph([], "branch", [], [], [tensor])
    target, item = {
        "attribute": (model.graph.node, helper.make_node("ConstantOfShape", ["x"], ["z"], value=tensor)),
        "subgraph": (model.graph.node, helper.make_node("If", ["x"], ["z"], then_branch=branch)),
        "function": (model.functions, helper.make_function("local", "F", [], ["w"], [constant], [])),
        "sparse": (model.graph.sparse_initializer, onnx.SparseTensorProto(values=tensor)),
    }[place]
    target.append(item)
    with pytest.raises(InputError, match="external data"):
        read_network(model.SerializeToString())


@pytest.mark.parametrize("name", ["tiny_detector", "split_net"])
def test_damaged_files_are_read_or_refused(name):
    data = np.frombuffer((SAMPLES / f"{name}.onnx").read_bytes(), np.uint8)
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(200):
        damaged = data.copy()
        damaged[random.integers(len(data))] = random.choice([0, 1, 127, 255, random.integers(256)])
        try:
            whole_network(read_network(damaged.tobytes()))
        except InputError:
            refused += 1
    assert 50 < refused < 200


def test_planning_imports_do_not_load_onnx():
    modules = ", ".join(f"neatviz.networks.{name}" for name in ("network", "splitting", "zoo"))
    code = f"import sys, {modules}; sys.exit('onnx' in sys.modules or 'huggingface_hub' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
