"""Seeded cases for each way that a run is made faster, against onnxruntime."""

import numpy as np
import pytest

from neatviz.networks import running
from neatviz.networks.operators import activations, convolution, selection, winograd
from neatviz.networks.reading import read_network
from neatviz.networks.tidy import tidy
from tests.networks.models import assert_matches_onnxruntime, build, noise, run_onnxruntime, run_whole

NUMBERS = {name: np.float32(value) for name, value in {"zero": 0, "half": 0.5, "three": 3, "six": 6}.items()}
ACTIVATIONS = [
    "y = Identity(c)",
    "y = Relu(c)",
    "y = Clip(c, zero, half)",
    'y = Clip(c, "", half)',
    "y = LeakyRelu<alpha=0.1>(c)",
    "y = LeakyRelu<alpha=1.5>(c)",
    "y = HardSwish(c)",
    "s = Sigmoid(c) y = Mul(c, s)",
    "s = Sigmoid(c) y = Mul(s, s)",
    "s = Sigmoid(c) m = Mul(s, c) y = Add(m, c)",
    "s = HardSigmoid<alpha=0.3>(c) y = Mul(s, c)",
    "a = Add(three, c) b = Clip(a, zero, six) d = Mul(c, b) y = Div(d, six)",
    "a = Div(c, three) b = Erf(a) d = Add(b, half) e = Mul(c, d) y = Sub(half, e)",
    "a = Softplus(c) b = Tanh(a) y = Mul(c, b)",
    "s = Sigmoid(c) m = Mul(c, s) y = Concat<axis=1>(m, s)",
    "s = Sigmoid(c) m = Mul(c, s) y = Concat<axis=1>(m, c)",
    "p = GlobalAveragePool(c) s = Sigmoid(p) y = Mul(c, s)",
    "y = Softmax<axis=1>(c)",
]


@pytest.fixture(params=["whole", "strips"])
def _any_strips(request, monkeypatch):
    """Tiny strips give a small tensor the seams of a large one."""
    if request.param == "strips":
        monkeypatch.setattr(activations, "STRIP_VALUES", 37)
        for module, least in ((convolution, "_MIN_STRIP_PIXELS"), (winograd, "_MIN_STRIP_TILES")):
            monkeypatch.setattr(module, "_STRIP_VALUES", 900)
            monkeypatch.setattr(module, least, 5)
    running._programs.cache_clear()


def random_convolution(seed):
    random = np.random.default_rng(seed)
    kind = ("plain", "grouped", "depthwise", "pointwise", "winograd")[seed % 5]
    rank = 2 if kind == "winograd" else int(random.choice([1, 2, 2, 2, 3]))
    kernel, strides, dilations = (random.integers(1, most, rank) for most in (6, 4, 3))
    pads, (channels, filters), groups = random.integers(0, 4, 2 * rank), random.integers(1, 12, 2), 1
    if kind == "grouped":
        groups = random.integers(2, 5)
    elif kind == "depthwise":
        groups, channels, filters = random.choice([2, 7, 24, 530]), 1, 1
        strides[-1] = random.choice([1, 1, 2])
    elif kind == "pointwise":
        kernel[:], strides[:], pads[:] = 1, 1, 0
    elif kind == "winograd":
        kernel[:], strides[:], dilations[:], (channels, filters) = 3, 1, 1, random.choice([24, 33, 64], 2)
    sizes = (kernel - 1) * dilations + random.integers(1, 6 if rank == 3 else 24, rank)
    shape = ",".join(map(str, [random.integers(1, 4), groups * channels, *sizes]))
    settings = (
        f"group={groups}, strides={strides.tolist()}, dilations={dilations.tolist()}, pads={pads.tolist()}"
    )
    conv = f"c = Conv<{settings}>(x, w{', bias' * bool(random.integers(4))})"
    text = f"(float[{shape}] x) => (y) {{{conv} {ACTIVATIONS[seed % len(ACTIVATIONS)]}}}"
    weights = random.normal(0, (channels * kernel.prod()) ** -0.5, (groups * filters, channels, *kernel))
    return build(text, w=weights.astype(np.float32), bias=(int(groups * filters),), **NUMBERS)


@pytest.mark.usefixtures("_any_strips")
def test_convolutions_of_every_kind_with_what_follows_them():
    for seed in range(180):
        assert_matches_onnxruntime(random_convolution(seed))


@pytest.mark.usefixtures("_any_strips")
@pytest.mark.parametrize(
    "source", ["Identity(x)", "Transpose<perm=[2,0,1]>(x)", "Slice(x, last, past, one, back)"]
)
def test_pointwise_runs_on_any_view_leave_their_input_alone(source):
    ends = {"last": [-1], "past": [-99], "one": [1], "back": [-2]}
    for body in ACTIVATIONS:
        text = f"(float[3,7,5] x) => (y, x) {{c = {source} {body}}}"
        assert_matches_onnxruntime(
            build(text, **NUMBERS, **{key: np.int64(end) for key, end in ends.items()})
        )


def test_a_bound_that_varies_is_no_part_of_a_run():
    text = "(float x) => (y) {a = Neg(x) b = Clip(half, a, six) y = Abs(b)}"
    assert run_whole(read_network(build(text, **NUMBERS)), [np.float32(-2)]) == [2]


@pytest.mark.usefixtures("_any_strips")
@pytest.mark.parametrize("zero_point", [np.uint8(0), np.uint8(131), np.int8(-7), np.int16(40)])
def test_a_table_gives_what_the_steps_after_a_rounding_do(zero_point):
    def rounded(source, result, scale):
        return f"{result}q = QuantizeLinear({source}, {scale}, z) {result} = DequantizeLinear({result}q, {scale}, z)"

    body = f"{rounded('x', 'a', 'p')} s = Sigmoid(a) {rounded('s', 'b', 'q')} m = Mul(a, b) {rounded('m', 'y', 'p')}"
    data = build(
        f"(float[2,3,41,9] x) => (y) {{{body}}}", 21, z=zero_point, p=np.float32(0.013), q=np.float32(0.009)
    )
    network = read_network(data)
    [ours], [stepwise] = (run_whole(each, noise(network)) for each in (tidy(network), network))
    np.testing.assert_array_equal(ours, stepwise)
    np.testing.assert_allclose(ours, run_onnxruntime(data, noise(network))[0], atol=0.0131)


def test_half_precision_is_rounded_only_by_a_cast_and_at_the_end():
    body = "a = Add(x, big) b = Sub(a, big) y = Sin(b) h = Cast<to=10>(a) z = Sub(h, big)"
    network = read_network(
        build(f"(float[4] f) => (y, z) {{n = Cast<to=10>(f) x = Relu(n) {body}}}", big=np.float16(2048))
    )
    y, z = run_whole(network, [np.full(4, 0.25, np.float32)])
    assert (y.dtype, y[0], z[0]) == (np.float16, np.sin(np.float16(0.25)), 0)


def test_an_integer_product_with_stored_weights_is_exact():
    random = np.random.default_rng(0)
    a, b = (random.integers(200, 256, shape, np.uint8) for shape in ((2, 5, 1500), (1500, 7)))
    zeros = {"p": np.uint8(3), "q": random.integers(0, 9, 7, np.uint8)}
    network = read_network(build("(uint8[2,5,1500] a) => (y) {y = MatMulInteger(a, b, p, q)}", b=b, **zeros))
    np.testing.assert_array_equal(
        run_whole(network, [a])[0], (a.astype(int) - 3) @ (b.astype(int) - zeros["q"])
    )


@pytest.mark.parametrize("pairs", [1, 700, 2**16])
@pytest.mark.parametrize("most", [0, 7, 500])
def test_suppression_in_blocks_keeps_the_same_boxes(monkeypatch, pairs, most):
    monkeypatch.setattr(selection, "_PAIRS_AT_ONCE", pairs)
    text = "(float[2,300,4] b, float[2,2,300] s) => (y) {y = NonMaxSuppression(b, s, most, iou, zero)}"
    data = build(text, most=np.int64([most]), iou=np.float32([0.3]), zero=np.float32([0]))
    network = read_network(data)
    np.testing.assert_array_equal(run_whole(network, noise(network)), run_onnxruntime(data, noise(network)))
