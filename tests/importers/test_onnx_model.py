"""An ONNX file becomes a graph that plans and runs."""

import numpy as np
import pytest

import neatviz
from neatviz.base.errors import InputError
from neatviz.networks.network import DynamicDimensionsError
from tests.importers.contracts import imported
from tests.networks.models import LIGHT, build, parse, run_onnxruntime

DYNAMIC = build("(float[n, 3, height, width] x) => (float[n, 3, height, width] y) { y = Relu(x) }")


@pytest.mark.parametrize("path", sorted(LIGHT.glob("*.onnx")), ids=lambda path: path.stem)
def test_the_light_architectures_plan(path):
    for platform, processor in (("modalix", "MLA"), ("cpu", None)):
        plan = neatviz.plan(neatviz.load(path, platform=platform)).to_dict()
        [step] = [step for step in plan["steps"] if step["id"] == "net"]
        assert step["busy_ms"] > 0
        assert processor in (None, step["processor"])


def test_inputs_keep_their_types_and_the_run_matches_onnxruntime():
    model = parse(
        "(float[2,5] a, int64[3] net, float k) => (float[2,3] y) { g = Gather<axis=1>(a, net) y = Mul(g, k) }"
    )
    model.graph.input[0].name = model.graph.node[0].input[0] = "input.1:0"
    data = model.SerializeToString()
    graph = imported(data, "m.onnx", platform="cpu")
    labels = {name: stage.label for name, stage in graph.stages.items()}
    assert labels == {"input_0": "input.1:0", "input_1": "net", "k": None, "net": None, "result": None}
    arrays = [np.arange(10, dtype=np.float32).reshape(2, 5), np.array([4, 0, 2]), np.array(3, np.float32)]
    results = neatviz.execute(neatviz.plan(graph), dict(zip(labels, arrays, strict=False)))
    np.testing.assert_array_equal(results.outputs["result"], run_onnxruntime(data, arrays)[0])


def test_dynamic_dimensions_are_asked_for():
    with pytest.raises(
        DynamicDimensionsError, match=r"--set dims\.height=SIZE --set dims\.width=SIZE"
    ) as caught:
        imported(DYNAMIC, "m.onnx")
    assert caught.value.names == ("height", "width")
    graph = imported(DYNAMIC, "m.onnx", **{"dims.height": 4, "dims.width": "6"})
    assert graph.stages["x"].params["shape"] == [1, 3, 4, 6]
    assert neatviz.plan(graph).buffer["x.out"].shape == (1, 3, 4, 6)


@pytest.mark.parametrize("size", [0, -1, 2.5, "wide", True, None, [4], float("nan"), 10**30])
def test_bad_sizes(size):
    with pytest.raises(InputError, match=r"dims\.width"):
        imported(DYNAMIC, "m.onnx", **{"dims.height": 4, "dims.width": size})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("() => (float y) { y = Constant<value_float=1.0>() }", "no inputs"),
        ("(complex64[2] x) => (complex64[2] y) { y = Identity(x) }", "complex64"),
        ("(float[2] x) => (float8e5m2[2] y) { y = Cast<to=19>(x) }", "float8"),
    ],
)
def test_models_that_no_graph_can_hold(text, cause):
    with pytest.raises(InputError, match=cause):
        neatviz.plan(imported(build(text, 19), "m.onnx"))
