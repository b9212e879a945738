"""Exporters' and quantisers' idioms: each gives onnxruntime's results, and stays on the MLA."""

import numpy as np
import pytest
from onnx import helper
from onnxruntime import quantization

from neatviz.networks.reading import read_network
from neatviz.networks.splitting import split_network
from neatviz.networks.tidy import tidy
from neatviz.platforms.load import load_platform
from tests.networks.models import build, noise, parse, run_onnxruntime, run_whole

MLA = load_platform("modalix").processors["MLA"].operators
PICTURE = "(float[1,4,6,6] x) => (y)"


def ints(*values):
    return np.array(values, np.int64)


def causes(data, dtype="int8"):
    return [
        cause for piece in split_network(tidy(read_network(data)), MLA, dtype) for cause in piece.forced_by
    ]


def assert_same_results(data, tolerance=1e-5):
    network = tidy(read_network(data))
    inputs = noise(network)
    for ours, theirs in zip(run_whole(network, inputs), run_onnxruntime(data, inputs), strict=True):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance * np.abs(theirs).max())
    return network


def layer_norm(axis):
    return f"""m = ReduceMean<axes=[{axis}]>(x)  d = Sub(x, m)  s = Pow(d, two)  v = ReduceMean<axes=[{axis}]>(s)
        e = Add(v, tiny)  r = Sqrt(e)  y = Div(d, r)"""


@pytest.mark.parametrize(
    ("signature", "body", "reason"),
    [
        (PICTURE, "y = Cast<to=1>(x)", "idle Cast"),
        (PICTURE, "h = Cast<to=11>(x)  r = Relu(h)  y = Cast<to=1>(r)", "2 idle Casts"),
        ("(uint8[1,6,6,3] x) => (y)", "t = Transpose<perm=[0,3,1,2]>(x)  y = Cast<to=1>(t)", "8-bit"),
        (PICTURE, "y = ReduceMean<axes=[2,3]>(x)", "global pool"),
        (PICTURE, "y = ReduceMean<axes=[-1,-2], keepdims=0>(x)", "global pool"),
        (PICTURE, "y = ReduceMean<axes=[1,2]>(x)", "global pool"),
        (PICTURE, "y = Gather<axis=1>(x, last)", "Slice"),
        (PICTURE, "y = Gather<axis=-1>(x, run)", "Slice"),
        (PICTURE, "y = Div(x, two)", "multiplication"),
        ("(float[1,5,384] x) => (y)", layer_norm(-1), "layer normalisation"),
        ("(float[1,130,3,2] x) => (y)", layer_norm(1), "layer normalisation"),
    ],
)
@pytest.mark.parametrize("dtype", ["int8", "bf16"])
def test_an_idiom_is_rewritten_with_a_reason(signature, body, reason, dtype):
    constants = {"two": np.float32(2), "tiny": np.float32(1e-3), "last": np.int64(-1), "run": ints(2, 3, 4)}
    data = build(f"{signature} {{{body}}}", **constants)
    assert reason in " ".join(assert_same_results(data).rewrites)
    assert causes(data, dtype) == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("y = Softmax<axis=3>(x)", "Softmax works over axis 3"),
        ("r = Reshape(x, heads)  y = Softmax<axis=3>(r)", None),
        ("t = Transpose<perm=[0,2,3,1]>(x)  r = Relu(t)  y = Softmax<axis=-1>(r)", None),
        (
            "r = Reshape(x, heads)  p = MaxPool<kernel_shape=[1,1]>(r)  y = Softmax<axis=3>(p)",
            "Softmax works",
        ),
        ("y = Transpose<perm=[1,0,2,3]>(x)", "Transpose moves the batch axis"),
        ("r = Reshape(x, heads)  y = Transpose<perm=[1,0,2,3]>(r)", None),
        ("y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)", "count_include_pad"),
        ('y = AveragePool<kernel_shape=[3,3], auto_pad="SAME_UPPER">(x)', "count_include_pad"),
        ('y = AveragePool<kernel_shape=[2,2], strides=[2,2], auto_pad="SAME_UPPER">(x)', None),
        ("y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1], count_include_pad=1>(x)", None),
        ("y = ConvTranspose<group=4, strides=[4,4]>(x, depthwise)", "depthwise with a stride of 4"),
        ("y = ConvTranspose<group=4, strides=[2,2]>(x, depthwise)", None),
        ('y = Gelu<approximate="tanh">(x)', "tanh approximation"),
        ("y = Gelu(x)", None),
        ('y = GridSample<mode="cubic">(x, grid)', "cubic mode"),
        ('y = GridSample<padding_mode="reflection">(x, grid)', "pads by reflection"),
        ('y = GridSample<padding_mode="border">(x, grid)', None),
        ("r = Reshape(x, flat)  y = ReduceMean(r, one)", "one axis of 144"),
        ("y = ReduceMean(x, one)", None),
        ('y = Einsum<equation="abcd,abcd,abcd->abcd">(x, x, x)', "3 inputs"),
        ('y = Resize<nearest_mode="floor">(x, , thrice)', None),
        ("y = Resize(x, , thrice)", "not a power of two"),
        (
            'y = Resize<nearest_mode="floor", coordinate_transformation_mode="asymmetric">(x, , thrice)',
            "power",
        ),
        ("y = Gather<axis=1>(x, apart)", "Gather is not supported in int8"),
    ],
)
def test_the_mlas_limits(body, cause):
    constants = {"heads": ints(1, 2, 2, 36), "flat": ints(1, 144), "one": ints(1), "apart": ints(0, 2)}
    constants |= {"depthwise": (4, 1, 4, 4), "grid": (1, 2, 2, 2), "thrice": np.float32([1, 1, 3, 3])}
    found = causes(build(f"{PICTURE} {{{body}}}", 20, **constants), "bf16" if "Grid" in body else "int8")
    assert [cause in each for each in found] == ([True] if cause else [])


CLASSIFIER = """(float[1,4,8,8] x) => (float[1,5] y) {
    c = Conv<pads=[1,1,1,1]>(x, w, b)  s = Sigmoid(c)  m = Mul(c, s)  a = Add(m, x)  l = LeakyRelu(a)
    p = MaxPool<kernel_shape=[2,2]>(l)  q = AveragePool<kernel_shape=[2,2]>(l)  j = Concat<axis=1>(p, q)
    g = GlobalAveragePool(j)  f = Flatten(g)  h = MatMul(f, v)  y = Gemm<transB=1>(h, u, d)
}"""


class Frames(quantization.CalibrationDataReader):
    def __init__(self):
        self.frames = iter(np.random.default_rng(1).normal(size=(4, 1, 4, 8, 8)).astype(np.float32))

    def get_next(self):
        return next(({"x": frame} for frame in self.frames), None)


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
@pytest.mark.parametrize("per_channel", [False, True])
def test_onnxruntimes_quantised_forms_are_one_piece_with_the_same_work_and_results(
    form, per_channel, tmp_path
):
    model = parse(CLASSIFIER, w=(4, 4, 3, 3), b=(4,), v=(8, 6), u=(5, 6), d=(5,))
    model.opset_import.pop()
    plain, path = tidy(read_network(model.SerializeToString())), tmp_path / "quantised.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(
            model, path, per_channel=per_channel, weight_type=quantization.QuantType.QUInt8
        )
    else:
        choices = {"per_channel": per_channel, "activation_type": quantization.QuantType.QUInt8}
        quantization.quantize_static(
            model, path, Frames(), quantization.QuantFormat[form], reduce_range=True, **choices
        )
    network = assert_same_results(path.read_bytes(), tolerance=0.02)  # a rounding may fall the other way
    assert causes(path.read_bytes()) == []
    assert network.macs == plain.macs
    if form != "dynamic":
        seen = np.random.default_rng(1).normal(size=4 * 256)
        assert network.ranges["x"] == pytest.approx((seen.min(), seen.max()), abs=0.03)
        assert "y" in network.ranges


def microsoft(op_type, inputs, shape, **attributes):
    model = parse(f"(float{list(shape)} x) => (y) {{y = Identity(x)}}", **inputs)
    model.opset_import.add(domain="com.microsoft", version=1)
    names = ["x", *(name for name in inputs)]
    model.graph.node[0].CopyFrom(
        helper.make_node(op_type, names, ["y"], domain="com.microsoft", **attributes)
    )
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("op_type", "inputs", "shape", "attributes", "macs"),
    [
        ("FusedConv", {"w": (3, 2, 3, 3), "b": (3,)}, (1, 2, 5, 5), {"activation": "Relu"}, 27 * 18),
        (
            "FusedConv",
            {"w": (3, 2, 1, 1)},
            (1, 2, 2, 2),
            {"activation": "Clip", "activation_params": [0.0, 0.2]},
            24,
        ),
        ("FusedGemm", {"w": (4, 3)}, (2, 4), {"activation": "LeakyRelu", "activation_alpha": 0.3}, 24),
        ("FusedMatMul", {"w": (3, 4)}, (1, 2, 4), {"transB": 1, "alpha": 0.5}, 24),
        ("BiasGelu", {"b": (4,)}, (2, 4), {}, 0),
        ("FastGelu", {}, (2, 4), {}, 0),
        ("QuickGelu", {}, (2, 4), {"alpha": 1.5}, 0),
        ("SkipLayerNormalization", {"s": (1, 2, 4), "g": (4,), "b": (4,), "c": (4,)}, (1, 2, 4), {}, 0),
    ],
)
def test_onnxruntimes_fused_operators(op_type, inputs, shape, attributes, macs):
    network = assert_same_results(microsoft(op_type, inputs, shape, **attributes))
    assert (network.macs, network.uncounted) == (macs, ())


@pytest.mark.parametrize("equation", ["ij,jk,kl->il", "ij,jk,kl"])
def test_an_einsum_is_counted_by_pairs_as_numpy_counts_it(equation):
    shapes = [(20, 30), (30, 4), (4, 50)]
    names = dict(zip("ab", shapes[1:], strict=True))
    data = build(
        f'(float[20,30] x) => (y) {{y = Einsum<equation="{equation}">(x, {", ".join(names)})}}', **names
    )
    report = np.einsum_path(equation, *map(np.empty, shapes), optimize="optimal")[1]
    operations = float(report.partition("Optimized FLOP count:")[2].split()[0])
    assert read_network(data).macs == pytest.approx(operations / 2, rel=0.01)


def test_attention_counts_its_past():
    text = "(float[1,2,3,8] q, float[1,2,7,8] old) => (y) {y, k, v = Attention(q, q, q, , old, old)}"
    assert read_network(build(text, 23)).macs == 2 * (2 * 3 * 8) * (3 + 7)


BRANCHES = """(float[n,8] x, int64 rate) => (y) { fast = Equal(rate, usual)  y = If(fast) <
    then_branch = a () => (r) {s = Shape(x)  t = Abs(s)  f = Reshape(x, t)  r = MatMul(f, w)},
    else_branch = b () => (e) {e = OTHER}>
}"""


def test_an_if_takes_the_shape_that_both_branches_give_and_the_work_of_the_longer():
    network = read_network(build(BRANCHES.replace("OTHER", "Relu(x)"), usual=np.int64(16000), w=(8, 8)))
    assert (network.outputs[0].shape, network.macs, network.uncounted) == ((1, 8), 64, ())


def test_a_fixed_input_chooses_the_branch():
    data = build(BRANCHES.replace("OTHER", "Concat<axis=1>(x, x)"), usual=np.int64(16000), w=(8, 8))
    with pytest.raises(ValueError, match="input 'rate', give that a value in 'fixed_inputs'"):
        read_network(data)
    networks = [read_network(data, fixed={"rate": rate}) for rate in (16000, 8000)]
    assert [(len(each.inputs), each.outputs[0].shape, each.macs) for each in networks] == [
        (1, (1, 8), 64),
        (1, (1, 16), 0),
    ]
    with pytest.raises(ValueError, match=r"cannot be 0\.5"):
        read_network(data, fixed={"rate": 0.5})


def test_suppression_agrees_with_onnxruntime_on_many_boxes():
    random = np.random.default_rng(0)
    corners = random.random((2, 700, 2), np.float32) * 200
    inputs = [np.concatenate([corners, corners + 30], 2), random.random((2, 3, 700), np.float32)]
    text = "(float[2,700,4] b, float[2,3,700] s) => (y) {y = NonMaxSuppression(b, s, most, overlap, least)}"
    data = build(text, most=ints(90), overlap=np.float32([0.4]), least=np.float32([0.1]))
    np.testing.assert_array_equal(run_whole(read_network(data), inputs)[0], run_onnxruntime(data, inputs)[0])
