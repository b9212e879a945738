import itertools

import numpy as np
import pytest

from neatviz.networks.reading import read_network
from neatviz.networks.splitting import OperatorRule, split_network, whole_network
from tests.networks.models import build, noise, run_onnxruntime, run_pieces

TABLE = dict.fromkeys(["Add", "Relu", "Reshape"], OperatorRule())
SIDES = {"Add": True, "Relu": True, "Sub": False, "Neg": False, "Identity": None, "Dropout": None}


def random_graph(random):
    """The model, and each node's operator and inputs. Every node leads to an output."""
    names, nodes = ["a", "b"], {}
    for index in range(random.integers(1, 7)):
        kind = str(random.choice(list(SIDES)))
        nodes[f"t{index}"] = (kind, random.choice(names[-4:], 2 if kind in ("Add", "Sub") else 1).tolist())
        names.append(f"t{index}")
    read = {name for _, inputs in nodes.values() for name in inputs}
    outputs = [
        name for name in reversed(names) if (name in nodes and name not in read) or random.random() < 0.2
    ]
    body = " ".join(f"{name} = {kind}({', '.join(inputs)})" for name, (kind, inputs) in nodes.items())
    return build(f"(float[1,4] a, float[1,4] b) => ({', '.join(outputs)}) {{{body}}}"), nodes


def fewest_pieces(nodes):
    for count in itertools.count(1):
        for places in itertools.product(range(count), repeat=len(nodes)):
            place = dict(zip(nodes, places, strict=True))
            ordered = all(
                place.get(i, 0) <= place[name] for name, (_, inputs) in nodes.items() for i in inputs
            )
            sides = {(place[name], SIDES[kind]) for name, (kind, _) in nodes.items()}
            if ordered and not any({(p, True), (p, False)} <= sides for p in range(count)):
                return count
    raise AssertionError


def test_random_graphs_split_as_brute_force_does_and_compute_the_same():
    random = np.random.default_rng(0)
    counts = set()
    for _ in range(300):
        data, nodes = random_graph(random)
        network = read_network(data)
        pieces = split_network(network, TABLE, "int8")
        assert len(pieces) == fewest_pieces(nodes)
        assert sorted(index for piece in pieces for index in piece.nodes) == list(range(len(nodes)))
        for piece in pieces:
            assert {SIDES[network.steps[index].op_type] for index in piece.nodes} <= {piece.accelerated, None}
        assert set(network.outputs) <= {tensor for piece in pieces for tensor in piece.outputs}
        inputs = noise(network)
        np.testing.assert_allclose(
            run_pieces(network, pieces, inputs), run_onnxruntime(data, inputs), atol=1e-6
        )
        counts.add(len(pieces))
    assert counts >= {1, 2, 3, 4}


def test_a_piece_lists_its_boundary_work_and_cause():
    text = """(float[1,4] x, float[1,4] late) => (y, r) {
        skip = Add(x, w)  r = Relu(skip)  s = Sin(r)  same = Identity(late)  t = Add(s, skip)
        y = Add(t, same)
    }"""
    network = read_network(build(text, w=(4,)))
    pieces = split_network(network, TABLE, "bf16")
    names = [([t.name for t in piece.inputs], [t.name for t in piece.outputs]) for piece in pieces]
    assert names == [(["x"], ["r", "skip"]), (["r"], ["s"]), (["late", "skip", "s"], ["y"])]
    assert [piece.forced_by for piece in pieces] == [(), ("Sin is not in the operator table",), ()]
    assert [
        (p.parameters, p.other_operations, sum(4 * layer.written_values for layer in p.layers))
        for p in pieces
    ] == [
        (4, 8, 32),
        (0, 4, 16),
        (0, 8, 32),
    ]
    assert (whole_network(network).inputs, whole_network(network).outputs) == (
        network.inputs,
        network.outputs,
    )


def test_relabels_and_constants_never_make_a_piece():
    text = "(float[1,4] x) => (y) {k = Relu(w) a = Sub(x, k) b = Reshape(a, s) c = Sin(b) y = Reshape(c, s)}"
    (piece,) = split_network(read_network(build(text, w=(300, 4), s=np.int64([4, -1]))), TABLE, "int8")
    assert not piece.accelerated


def test_a_data_dependent_shape_never_crosses_between_pieces():
    text = """(float[1,6] x) => (y) {
        r = Relu(x)  found = NonZero(r)  s = Sin(r)  t = Add(s, s)  picked = Gather<axis=1>(t, found)
        y = Relu(picked)
    }"""
    network = read_network(build(text))
    pieces = split_network(network, TABLE, "int8")
    assert [piece.accelerated for piece in pieces] == [True, False, True, False]
    assert not any(tensor.name in network.bounded for piece in pieces for tensor in piece.inputs)
    assert "Relu has a shape that depends on the data" in pieces[-1].forced_by
    inputs = noise(network)
    np.testing.assert_allclose(
        run_pieces(network, pieces, inputs), run_onnxruntime(build(text), inputs), 1e-5
    )


CONSTANTS = {
    "w": (4, 4, 1, 1),
    "half": (4, 2, 1, 1),
    "single": (4, 1, 1, 1),
    "by2": np.float32([1, 1, 2, 0.5]),
    "by3": np.float32([1, 1, 3, 3]),
    "pads": np.int64([0, 0, 1, 1] * 2),
    "f0": np.float32(0),
    "f2": np.float32(2),
    "f4": np.float32(4),
    "up": np.int64([1]),
    "down": np.int64([-1]),
}


@pytest.mark.parametrize(
    ("rule", "allowed", "refused", "reason"),
    [
        ({"max_stride": 2}, "Conv<strides=[2,2]>(x, w)", "Conv<strides=[1,3]>(x, w)", "stride of 3"),
        ({"max_dilation": 1}, "Conv(x, w)", "Conv<dilations=[2,2]>(x, w)", "dilation of 2"),
        (
            {"power_of_two_stride": True},
            "ConvTranspose<strides=[4,1]>(x, w)",
            "ConvTranspose<strides=[6,2]>(x, w)",
            "power of two",
        ),
        (
            {"one_group_or_depthwise": True},
            "ConvTranspose<group=4>(x, single)",
            "ConvTranspose<group=2>(x, half)",
            "2 groups",
        ),
        (
            {"max_window": 3},
            "MaxPool<kernel_shape=[8,8]>(x)",
            "MaxPool<kernel_shape=[4,4]>(x)",
            "window of 4",
        ),
        ({"modes": ["nearest"]}, 'Resize(x, "", by3)', 'Resize<mode="cubic">(x, "", by2)', "uses cubic mode"),
        ({"nearest_by_power_of_two": True}, 'Resize(x, "", by2)', 'Resize(x, "", by3)', "power of two"),
        ({"modes": ["constant"]}, "Pad(x, pads)", 'Pad<mode="edge">(x, pads)', "uses edge mode"),
        ({"zero_fill": True}, "Pad(x, pads, f0)", "Pad(x, pads, f2)", "other than zero"),
        ({"exponents": [2]}, "Pow(x, f2)", "Pow(x, f4)", "exponent 4"),
        ({"exponents": [2]}, "Pow(x, f2)", "Pow(x, x)", "not one constant"),
        ({"channels_only": True}, "Softmax<axis=-3>(x)", "Softmax(x)", "axis 3"),
        ({"channels_only": True}, "ArgMax<axis=1>(x)", "ArgMax<axis=2>(x)", "axis 2"),
        ({"positive_steps": True}, "Slice(x, up, down, up)", "Slice(x, down, up, up, down)", "step"),
        ({"constant_indices": True}, "Gather<axis=1>(x, up)", "Gather(x, i)", "not constant"),
        ({"keeps_batch_axis": True}, "Concat<axis=1>(x, x)", "Concat<axis=-4>(x, x)", "batch axis"),
        ({"keeps_batch_axis": True}, "Transpose<perm=[0,2,3,1]>(x)", "Transpose(x)", "batch axis"),
        ({}, "Add(x, x)", "Add(i, i)", "reads int64"),
    ],
)
def test_each_limit(rule, allowed, refused, reason):
    table = {allowed.replace("<", "(").partition("(")[0]: OperatorRule(**rule)}

    def only_piece(call):
        data = build(f"(float[1,4,8,8] x, int64[1] i) => (y) {{y = {call}}}", **CONSTANTS)
        return split_network(read_network(data), table, "int8")[0]

    assert only_piece(allowed).accelerated
    assert not only_piece(refused).accelerated
    assert reason in only_piece(refused).forced_by[0]


def test_precision_decides():
    network = read_network(build("(float[1,4] x) => (y) {y = Sqrt(x)}"))
    table = {"Sqrt": OperatorRule(dtypes=["int8"])}
    assert split_network(network, table, "int8")[0].accelerated
    assert split_network(network, table, "bf16")[0].forced_by == ("Sqrt is not supported in bf16",)
