"""Models as people export them, from the file to the plan and the boxes."""

import tarfile

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.base.errors import InputError
from neatviz.base.files import NamedFiles
from neatviz.loading import read_bytes
from neatviz.networks.network import DynamicDimensionsError
from tests.graphs import chain, graph
from tests.networks.models import build, run_onnxruntime


def imported(data, **settings):
    return neatviz.plan(read_bytes("m.onnx", data, NamedFiles({"m.onnx": data}), settings))


def pieces(route):
    return [step.processor for step in route.steps if step.op == "model"]


def detecting(data, side=32, platform="modalix", **keys):
    stages = chain(
        ("pic", "image", {"width": side, "height": side}),
        ("norm", "normalize"),
        ("net", "model", {"onnx": "m.onnx", **keys}),
        ("boxes", "box_decode", {"top_k": 1000, "nms_iou_threshold": 1}),
        ("result", "output"),
    )
    return neatviz.plan(graph(stages, {"m.onnx": data}, platform=platform))


def small_yolo(rounded=False):
    """Two grids of raw heads, and a tail that gives [1, 4 + 3 classes, 20]."""
    last = "j = Concat<axis=1>(pixels, scores)  q = QuantizeLinear(j, step)  y = DequantizeLinear(q, step)"
    text = f"""(float[1,3,32,32] x) => (y) {{
        fine = Conv<strides=[8,8]>(x, w1)  coarse = Conv<strides=[16,16]>(x, w2)
        a = Reshape(fine, rows)  b = Reshape(coarse, rows)  cells = Concat<axis=2>(a, b)
        unit = Sigmoid(cells)  sides, scores = Split<axis=1>(unit, parts)  pixels = Mul(sides, size)
        {last if rounded else "y = Concat<axis=1>(pixels, scores)"}
    }}"""
    settings = {
        "rows": np.array([1, 7, -1]),
        "parts": np.array([4, 3]),
        "size": np.float32(640),
        "step": np.float32(2.5),
    }
    return build(text, w1=(7, 3, 2, 2), w2=(7, 3, 2, 2), **settings)


def scores(route):
    return np.sort(neatviz.execute(route).outputs["result"][:, 4])


def test_a_tail_is_cut_at_the_raw_heads_and_fused_into_box_decoding():
    route = detecting(small_yolo())
    assert [step.op for step in route.steps][-3:] == ["model", "box_decode", "output"]
    assert "cut off at the raw heads: 'fine', 'coarse'" in route.step["boxes"].reason
    exact = scores(detecting(small_yolo(), platform="cpu"))
    assert len(exact) > 10
    np.testing.assert_allclose(scores(route), exact, atol=0.01)
    np.testing.assert_allclose(scores(detecting(small_yolo(rounded=True))), exact, atol=0.01)


def test_pixels_and_scores_never_share_a_scale_in_silence():
    route = detecting(small_yolo(), cut="off")
    assert any("pixels and scores by one 8-bit scale" in warning for warning in route.warnings)
    assert any("wipes out 3 of the 7 channels of 'y'" in note for note in neatviz.execute(route).notes)
    on_cpu = detecting(small_yolo(rounded=True), platform="cpu")
    assert any("the file quantises pixels and scores" in warning for warning in on_cpu.warnings)
    assert not any(
        "8-bit" in warning for warning in detecting(small_yolo(), cut=False, dtype="bf16").warnings
    )


def test_an_output_with_no_tail_is_written_in_parts_for_its_reader():
    rows = np.zeros((1, 7, 50), np.float32)
    rows[0, :4], rows[0, 5, 3] = 600, 0.9
    text = "(float[1,3,32,32] x) => (y) {m = ReduceMax<keepdims=0>(x)  z = Mul(m, zero)  y = Add(z, rows)}"
    assert scores(detecting(build(text, zero=np.float32(0), rows=rows))) == pytest.approx([0.9], abs=0.005)


def test_the_user_names_the_cut():
    route = detecting(small_yolo(), cut="unit")
    assert "cut where 'cut' says: 'unit'" in route.step["boxes"].reason
    np.testing.assert_allclose(scores(route), scores(detecting(small_yolo(), platform="cpu")), atol=0.01)
    early = imported(
        build("(float[1,8,4,4] x) => (y) {r = Relu(x)  y = Conv(r, w)}", w=(16, 8, 1, 1)),
        **{"stages.net.cut": "r"},
    )
    assert pieces(early) == ["MLA", "TVM"]
    with pytest.raises(InputError, match=r"no tensor or node 'cell'.*Did you mean 'cells'"):
        detecting(small_yolo(), cut=["cell"])


BYPASS = build(
    """(float[1,20,80,80] x) => (y) {
        big = Relu(x)  m = GlobalAveragePool(big)  s = Sin(m)  a = Mul(big, s)  y = Add(a, x)
    }"""
)


@pytest.mark.parametrize("mla_tess", [False, True])
def test_a_tensor_that_bypasses_a_fallback_is_not_converted(mla_tess):
    route = imported(BYPASS, **{"stages.net.mla_tess": mla_tess})
    operations = [each for step in route.steps for each in step.operations]
    large = [
        each.op.keyword
        for each in operations
        if "quantize" in each.op.keyword and each.input_types[0].elements > 99
    ]
    assert (pieces(route), large) == (["MLA", "TVM", "MLA"], ["quantize", "dequantize"])
    x = np.random.default_rng(0).normal(size=(1, 20, 80, 80)).astype(np.float32)
    np.testing.assert_allclose(
        neatviz.execute(route, {"x": x}).outputs["result"], run_onnxruntime(BYPASS, [x])[0], atol=0.06
    )


@pytest.mark.parametrize("time_ms", [2, {"MLA": 2}])
def test_a_models_own_time_covers_its_fallbacks(time_ms):
    whole = build("(float[1,20,80,80] x) => (y) {y = Relu(x)}")
    routes = [imported(data, **{"stages.net.time_ms": time_ms}) for data in (BYPASS, whole)]
    assert routes[0].latency_ms == routes[1].latency_ms


def test_the_verdict_names_a_costly_fallback_and_the_gain():
    route, ideal = (
        imported(BYPASS),
        imported(BYPASS, **{"platform.processors.MLA.operators.Sin": {"dtypes": ["int8"]}}),
    )
    assert "Sin in 'net' is not supported" in judge(route).answer
    assert f"would take {ideal.latency_ms:.3g} ms instead of {route.latency_ms:.3g} ms" in judge(route).line
    assert "not supported" not in judge(ideal).line
    assert "not supported" not in judge(imported(BYPASS, **{"stages.result.time_ms": 100})).line


@pytest.mark.parametrize("kind", ["float16", "double"])
def test_any_float_file_gets_the_int8_boundary(kind):
    plain, other = (imported(build(f"({own}[1,4,8,8] x) => (y) {{y = Relu(x)}}")) for own in ("float", kind))
    assert [other.buffer[name].dtype for name in other.step["net"].inputs + other.step["net"].outputs] == [
        "int8"
    ] * 2
    assert kind == "double" or other.to_dict() == plain.to_dict()
    x = np.linspace(-1, 1, 256).reshape(1, 4, 8, 8)
    np.testing.assert_allclose(neatviz.execute(other, {"x": x}).outputs["result"], x.clip(0), atol=0.01)


def test_a_released_graph_may_still_feed_float16():
    stages = chain(
        ("x", "input", {"shape": [1, 4], "dtype": "float16"}),
        ("net", "model", {"onnx": "m.onnx"}),
        ("result", "output"),
    )
    route = neatviz.plan(graph(stages, {"m.onnx": build("(float16[1,4] x) => (y) {y = Relu(x)}")}))
    np.testing.assert_allclose(
        neatviz.execute(route, {"x": [[-1, 0, 1, 2]]}).outputs["result"], [[0, 0, 1, 2]], atol=0.02
    )


def test_a_quantised_file_gives_the_boundary_its_ranges():
    text = "(float[1,4] x) => (y) {q = QuantizeLinear(x, s)  d = DequantizeLinear(q, s)  y = Relu(d)}"
    route = imported(build(text, s=np.float32(0.5)))
    assert route.buffer[route.step["net"].inputs[0]].type.quantization == (2, -128)


DYNAMIC = build("(float[batch,3,height,width] x) => (y) {y = Relu(x)}")


@pytest.mark.parametrize(
    ("feeder", "shape"),
    [
        ([("x", "input", {"shape": [2, 3, 5, 7]})], (2, 3, 5, 7)),
        ([("pic", "image", {"width": 48, "height": 3}), ("x", "normalize")], (1, 3, 3, 48)),
    ],
)
def test_dynamic_sizes_follow_the_feeder(feeder, shape):
    stages = chain(*feeder, ("net", "model", {"onnx": "m.onnx"}), ("result", "output"))
    assert neatviz.execute(neatviz.plan(graph(stages, {"m.onnx": DYNAMIC}))).outputs["result"].shape == shape
    stages["net"]["dims"] = {"height": 9}
    with pytest.raises(InputError, match="but is given"):
        graph(stages, {"m.onnx": DYNAMIC})


def test_an_imported_input_follows_the_models_dims():
    route = imported(DYNAMIC, **{"dims.height": 4, "dims.width": 6, "stages.net.dims.height": 8})
    assert route.buffer["x.out"].shape == (1, 3, 8, 6)


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("(float[sequence,8] x) => (y) {y = Relu(x)}", ("sequence",)),
        ("(float[steps,batch_size,8] x) => (y) {y = Relu(x)}", ("steps",)),
        ("(float[s0,s1,8] x) => (y) {y = RNN<hidden_size=2>(x, w, r)}", ("s0",)),
        ("(float[batch,sequence] x) => (y) {y = Relu(x)}", ("sequence",)),
    ],
)
def test_a_sequence_length_is_not_taken_for_the_batch(text, asked):
    with pytest.raises(DynamicDimensionsError) as caught:
        imported(build(text, w=(1, 2, 8), r=(1, 2, 2)))
    assert caught.value.names == asked


def test_a_fixed_batch_is_named():
    with pytest.raises(InputError, match="takes a batch of 4"):
        detecting(build("(float[4,3,32,32] x) => (y) {y = Relu(x)}"))


def test_work_that_cannot_be_counted_leaves_the_verdict_open():
    data = build("(float[1,4] x) => (float[1,4] y) {y = local.Mystery(x)}")
    route = imported(data, **{"run.fps": 30})
    assert any("the work of local.Mystery cannot be counted" in warning for warning in route.warnings)
    assert judge(route).status == "unknown"
    assert judge(imported(data, **{"run.fps": 30, "stages.net.time_ms": 1})).status == "fits"


def test_generated_indices_do_not_blame_the_model():
    route = imported(build("(int64[1,16] ids) => (y) {y = Gather(table, ids)}", table=(2, 8)))
    with pytest.raises(InputError, match="--input"):
        neatviz.execute(route)


TWINS = {
    **dict.fromkeys(("mobilenetv2_nhwc_u8", "mobilenetv2_qoperator"), "mobilenetv2_100"),
    **dict.fromkeys(
        (f"yolov8n{kind}" for kind in ("", "_batch4", "_dynamic", "_fp16", "_nms", "_qdq")), "yolov8n"
    ),
    **{
        "vit_small": "vit_small_patch16_224",
        "yolov8n_seg": "yolov8n-seg",
        "yolo11n": "yolo11n",
        "yolo26n": "yolo26n",
    },
    "mobilenetv3": None,
}


@pytest.fixture(scope="module")
def archives(shared_data):
    def read(archive, names):
        with tarfile.open(shared_data / archive) as files:
            members = ((member.name.rpartition("/")[2].removesuffix(".onnx"), member) for member in files)
            return {name: files.extractfile(member).read() for name, member in members if name in names}

    return read("exports.tar.xz", TWINS), read("networks.tar.xz", set(TWINS.values()))


@pytest.mark.parametrize("name", TWINS)
def test_each_real_export_is_one_piece_as_quick_as_its_plain_twin(name, archives):
    route = imported(archives[0][name])
    assert pieces(route) == ["MLA"]
    if TWINS[name]:
        twin_ms = imported(archives[1][TWINS[name]]).step["net"].busy_ms * (4 if "batch4" in name else 1)
        assert route.step["net"].busy_ms == pytest.approx(twin_ms, rel=0.25)


def with_live_weights(data):
    """The export's zeroed convolutions get seeded weights, and its classes no longer start out unlikely."""
    model, random = onnx.load_from_string(data), np.random.default_rng(0)
    for stored in model.graph.initializer:
        old = numpy_helper.to_array(stored)
        if old.ndim == 4 and not old.any():
            new = random.normal(0, 1.38 / np.sqrt(old[0].size), old.shape)
            stored.CopyFrom(numpy_helper.from_array(new.astype(old.dtype), stored.name))
        elif old.shape == (80,) and old.max() < -5:
            stored.CopyFrom(numpy_helper.from_array(np.full_like(old, -2), stored.name))
    return model.SerializeToString()


def test_a_real_export_with_live_weights_gives_the_same_boxes_through_int8(archives):
    data = with_live_weights(archives[0]["yolov8n_dynamic"])
    routes = [detecting(data, side=160, platform=platform) for platform in ("modalix", "cpu")]
    routed, exact = (neatviz.execute(route).outputs["result"] for route in routes)
    sure = exact[exact[:, 4] > 0.27]
    assert len(sure) > 20
    for box in sure:
        assert (np.abs(routed[:, :5] - box[:5]) <= [4, 4, 4, 4, 0.02]).all(axis=1).any()
