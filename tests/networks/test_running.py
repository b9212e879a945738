import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from onnx import load, numpy_helper

from neatviz.base.errors import InputError
from neatviz.networks.reading import read_network
from tests.networks.models import LIGHT, assert_matches_onnxruntime, build, noise, parse, run_whole

WEIGHTS = {"w": (4, 4, 3, 3), "v": (4, 4, 1, 1), "b": (4,), "g": (4,), "var": np.float32([1, 2, 3, 4])}
CONV = "Conv<pads=[1,1,1,1]>"


@pytest.mark.parametrize(
    ("outputs", "body"),
    [
        ("y", f"c = {CONV}(x, w, b) n = BatchNormalization(c, g, b, b, var) s = Add(x, n) y = Relu(s)"),
        ("y", f"c = {CONV}(x, w) d = Conv(x, v) s = Add(c, d) y = Relu(s)"),
        ("y", f"c = {CONV}(x, w) late = Tanh(x) y = Sum(late, c)"),
        ("y", f"c = {CONV}(x, w) y = Sum(x, c, x)"),
        ("y", f"c = {CONV}(x, w) y = Add(c, c)"),
        ("y", f"c = {CONV}(x, w) r = Relu(c) y = Sub(r, c)"),
        ("y", f"c = {CONV}(x, w) r = Relu(c) y = Add(r, x)"),
        ("y", "p = GlobalAveragePool(x) c = Conv(p, v) y = Add(c, x)"),
        ("y", "p = GlobalAveragePool(x) c = Conv(x, v) y = Add(c, p)"),
        ("c, y", f"c = {CONV}(x, w) y = Relu(c)"),
        ("y, x, b", "y = Relu(x)"),
        ("y", "k = Mul(v, v) y = Conv(x, k)"),
        ("y", "k = Transpose<perm=[1,0,2,3]>(x) m = ReduceMax<axes=[1]>(k) y = Conv<group=4>(x, m)"),
        ("y", "c = Conv(x, v) s = Sin(c) y = Mish(s)"),
    ],
)
def test_fusing_never_changes_the_result(outputs, body):
    assert_matches_onnxruntime(
        build(f"(float[2,4,7,9] x) => ({outputs}) {{{body}}}", 18 if "Mish" in body else 17, **WEIGHTS)
    )


@pytest.mark.parametrize("name", ["squeezenet", "shufflenet", "inception_v1"])
def test_whole_architectures_with_seeded_weights(name):
    model = load(LIGHT / f"light_{name}.onnx")
    graph, random = model.graph, np.random.default_rng(0)
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in [node for node in graph.node if node.op_type == "ConstantOfShape"]:
        shape = stored[node.input[0]]
        value = (
            random.normal(0, shape[1:].prod() ** -0.5, shape)
            if len(shape) > 1
            else random.uniform(0.5, 1, shape)
        )
        graph.initializer.append(numpy_helper.from_array(value.astype(np.float32), node.output[0]))
        graph.node.remove(node)
    graph.output.add(name=graph.node[-1].input[0])  # the logits, which a softmax would flatten
    model.ir_version = 8
    assert_matches_onnxruntime(model.SerializeToString())


def test_an_early_form_that_the_reference_lacks_is_converted_for_it():
    text = "(float[2,5] x) => (y) {q = QuantizeLinear(x, step, zero) y = DequantizeLinear(q, step, zero)}"
    assert_matches_onnxruntime(build(text, 13, step=np.float32(0.1), zero=np.int8(3)))


def test_subgraphs_read_outer_tensors():
    text = """(float[3] x) => (y) {
        total = ReduceSum<keepdims=0>(x)  zero = Constant<value_float=0.0>()  up = Greater(total, zero)
        twice = Add(x, x)
        y = If<then_branch = a () => (float[3] p) {p = Neg(twice)},
               else_branch = b () => (float[3] q) {q = Mul(x, w)}>(up)
    }"""
    network = read_network(build(text, w=np.float32([1, 2, 3])))
    assert run_whole(network, [np.ones(3)])[0].tolist() == [-2, -2, -2]
    assert run_whole(network, [-np.ones(3)])[0].tolist() == [-1, -2, -3]


def test_local_functions_are_inlined():
    text = """(float[1,4,5,5] x) => (y) {a = local.Block(x, v) y = local.Block(a, v)}
        <domain: "local", opset_import: ["": 17]> Block (p, k) => (q) {c = Conv(p, k) q = Relu(c)}"""
    assert assert_matches_onnxruntime(build(text, v=(4, 4, 1, 1))).macs == 2 * 25 * 16


def test_results_belong_to_the_caller_and_inputs_stay_as_they_were():
    network = read_network(
        build("(float[1,4,3,3] x) => (y, z) {c = Conv(x, v) y = Add(c, x) z = Identity(x)}", **WEIGHTS)
    )
    (x,) = noise(network)
    y, z = run_whole(network, [x])
    assert np.array_equal(x, noise(network)[0])
    assert y.flags.c_contiguous
    assert not np.shares_memory(x, z)


def test_threads_and_pickled_copies_agree_with_a_lone_run():
    text = f"(float[1,16,20,20] x) => (y) {{c = {CONV}(x, w) s = Sin(c) y = {CONV}(s, w)}}"
    network = read_network(build(text, w=(16, 16, 3, 3)))
    copy = pickle.loads(pickle.dumps(network))
    assert copy == network
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda seed: run_whole(copy, noise(copy, seed)), range(24)))
    for seed, result in enumerate(results):
        np.testing.assert_allclose(result, run_whole(network, noise(network, seed)), atol=1e-4)


def test_intermediates_are_freed():
    body = " ".join(f"t{index + 1} = Neg(t{index})" for index in range(40))
    network = read_network(build(f"(float[250000] t0) => (t40) {{{body}}}"))
    inputs = noise(network)
    tracemalloc.start()
    run_whole(network, inputs)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * inputs[0].nbytes


def test_a_run_that_cannot_fit_in_memory_is_refused():
    text = "(float[1] x) => (y) {a = Expand(x, s) b = Neg(a) c = Abs(a) d = Sum(a, b, c) y = ReduceMax(d)}"
    network = read_network(build(text, s=np.int64([2**29])))
    with pytest.raises(InputError, match=r"needs 8\.0 GB"):
        run_whole(network, noise(network))


def test_a_wrong_shape_is_named():
    network = read_network(build("(float[1,3] x) => (y) {y = Relu(x)}"))
    with pytest.raises(InputError, match=r"'x' needs the shape \[1, 3\], but has \[3\]"):
        run_whole(network, [np.zeros(3)])


def test_an_unknown_operator_with_a_declared_shape_reads_but_does_not_run():
    network = read_network(
        parse("(float[1,3] x) => (float[1,5] y) {y = local.Secret(x)}").SerializeToString()
    )
    assert network.outputs[0].shape == (1, 5)
    with pytest.raises(InputError, match="Secret that makes 'y' cannot be computed"):
        run_whole(network, noise(network))
