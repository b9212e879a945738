"""An outline plans as its model does, and holds none of its weights."""

import hashlib
import lzma
import tarfile

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.importers.embedded import embedded_outlines
from neatviz.importers.outlines import MAX_OUTLINE_BYTES, pack_outlines, read_outline, unpack_outlines
from neatviz.loading import carried_outlines, read_bytes
from neatviz.networks.outline import outline_of
from neatviz.render.export import export_bytes
from neatviz.render.options import Options
from neatviz.ui.state.links import MAX_CHARACTERS_WITH_MODELS, share_link
from tests.networks.models import parse
from tests.released.reading import command

DAMAGED = neatviz.InputError("It is damaged.")
# Every float weight is seeded noise, down to a bias of one value. Shapes depend on the other constants.
MODELS = {
    "small layers": parse(
        """(float[1,2,8,8] x) => (float[1,2] y) <float[4] scales = {1, 1, 2, 2}, int64[2] flat = {1, -1}> {
            half = Cast<to=1>(kernel)
            c = Conv(x, half, bias)
            n = BatchNormalization(c, gain, shift, mean, spread)
            p = PRelu(n, slope)
            r = Resize(p, , scales)
            s = Mul(r, layer_scale)
            f = Reshape(s, flat)
            m = MatMul(f, matrix)
            y = Add(last_bias, m)
        }""",
        kernel=(1, 2, 1, 1),
        **dict.fromkeys(("bias", "gain", "shift", "mean", "spread", "slope"), (1,)),
        layer_scale=(16,),
        matrix=(256, 2),
        last_bias=(2,),
    ),
    "quantised": parse(
        """(float[1,4,8,8] x) => (float[1,2,8,8] y) <float step = {0.05}, int8 zero = {3}> {
            q = QuantizeLinear(x, step, zero)
            d = DequantizeLinear(q, step, zero)
            w = DequantizeLinear(kernel, step)
            y = Conv(d, w)
        }""",
        kernel=np.array([91, -17, 53, 118, -99, 7, 64, -41], np.int8).reshape(2, 4, 1, 1),
    ),
    "weights in a branch": parse(
        """(float[1,3] x, bool flag) => (float[1,3] y) {
            y = If(flag) <
                then_branch = a () => (float[1,3] p) <float[3,3] w = {1.1, 2.3, 3.7, 4.1, 5.3, 6.7, 7.1, 8.3, 9.7}> {
                    p = MatMul(x, w)
                },
                else_branch = b () => (float[1,3] q) { q = MatMul(x, outer) }
            >
        }""",
        outer=(3, 3),
    ),
    "a declared shape": parse(
        """(float[1,4] x) => (float[1,6] y) <float[1,6] t> {
            t = local.Own<learned = [1.1, 2.3, 3.7, 4.1, 5.3, 6.7, 7.1, 8.3, 9.7]>(x, table)
            y = Relu(t)
        }""",
        table=(6, 4),
    ),
}


def opened(data, files=None):
    return read_bytes("net.onnx", data, NamedFiles({"net.onnx": data, **(files or {})}))


def from_figure(route, format="svg"):
    return read_bytes(f"figure.{format}", export_bytes(route, format, Options()), NamedFiles())


def assert_same_plan(graph, route):
    again = neatviz.plan(graph)
    assert again.to_dict() == route.to_dict()
    assert again.describe(explain=True) == route.describe(explain=True)


@pytest.mark.parametrize("name", MODELS)
def test_an_outline_plans_alike_and_holds_no_weight(name):
    model = MODELS[name]
    model.graph.node[0].doc_string = model.doc_string = "/home/me/secret.py"
    model.metadata_props.add(key="description", value="trained on secret.yaml")
    data = model.SerializeToString()
    route = neatviz.plan(opened(data))
    assert_same_plan(from_figure(route), route)

    sha256, outline = outline_of(data)
    assert sha256 == hashlib.sha256(data).hexdigest()
    assert outline_of(outline) == (sha256, outline)
    weights = [each.raw_data[:4] for each in model.graph.initializer if each.raw_data]
    assert weights
    for private in (*weights, np.float32(8.3).tobytes(), b"secret"):
        assert private not in outline


def test_each_real_export_plans_alike_from_its_figure_and_fits_a_link(shared_data):
    with tarfile.open(shared_data / "exports.tar.xz", "r|xz") as archive:
        models = [archive.extractfile(each).read() for each in archive if each.name.endswith(".onnx")]
    assert len(models) == 13
    for data in models:
        route = neatviz.plan(opened(data))
        assert_same_plan(from_figure(route), route)
        assert len(share_link("", "", carried_outlines(route.graph))) < MAX_CHARACTERS_WITH_MODELS / 3


def test_settings_come_out_of_a_data_file_and_weights_stay_in_it(tmp_path):
    model = parse(
        "(float[1,2,4,4] x) => (float[1,?] y) { c = Conv(x, w) y = Reshape(c, flat) }",
        w=(8, 2, 1, 1),
        flat=np.array([1, -1]),
    )
    weights = model.graph.initializer[0].raw_data
    onnx.save(model, tmp_path / "net.onnx", save_as_external_data=True, location="w.bin", size_threshold=0)
    route = neatviz.plan(neatviz.load(tmp_path / "net.onnx"))
    assert_same_plan(from_figure(route), route)
    outline = carried_outlines(route.graph)["net.onnx"].model
    assert numpy_helper.to_array(onnx.load_from_string(outline).graph.initializer[1]).tolist() == [1, -1]
    assert weights[:4] not in outline


@pytest.mark.parametrize("format", ["svg", "png", "html"])
def test_a_figure_plans_alone_and_runs_only_beside_its_model(tmp_path, format):
    data, figure = MODELS["quantised"].SerializeToString(), tmp_path / f"figure.{format}"
    route = neatviz.plan(opened(data))
    neatviz.export(route, figure)
    alone = neatviz.load(figure)
    assert_same_plan(alone, route)
    results = neatviz.execute(neatviz.plan(alone))
    assert not results.outputs and "'net.onnx' is only an outline" in results.stopped["net"]
    assert carried_outlines(from_figure(neatviz.plan(alone))) == carried_outlines(route.graph)

    (tmp_path / "net.onnx").write_bytes(data)
    beside = neatviz.execute(neatviz.plan(neatviz.load(figure)))
    np.testing.assert_array_equal(beside.outputs["result"], neatviz.execute(route).outputs["result"])


def test_a_graph_imported_from_a_figure_plans_without_the_model(tmp_path):
    route = neatviz.plan(opened(MODELS["small layers"].SerializeToString()))
    neatviz.export(route, tmp_path / "figure.svg")
    command("import", tmp_path / "figure.svg", "-o", tmp_path / "graph.yaml")
    assert neatviz.plan(neatviz.load(tmp_path / "graph.yaml")).latency_ms == route.latency_ms
    assert not (tmp_path / "net.onnx").exists()


def test_a_figure_carries_no_outline_of_a_bundled_model_or_when_asked_not_to():
    assert not embedded_outlines(export_bytes(neatviz.plan(neatviz.load("doorbell")), "svg", Options()))
    route = neatviz.plan(opened(MODELS["quantised"].SerializeToString()))
    assert not embedded_outlines(export_bytes(route, "svg", Options(embed=False)))


def test_packed_outlines_that_are_cut_changed_or_huge_are_refused():
    outlines = {"a": read_outline(NamedFiles({"a": MODELS["quantised"].SerializeToString()}), "a")}
    packed = pack_outlines(outlines)
    assert unpack_outlines(packed, DAMAGED) == outlines
    for at in range(len(packed)):
        for damaged in (packed[:at], packed[:at] + bytes([packed[at] ^ 1]) + packed[at + 1 :]):
            with pytest.raises(neatviz.InputError, match="damaged"):
                unpack_outlines(damaged, DAMAGED)
    for content in (b"", b"{}\n", b'[["a", "no digest", 0]]\n', b"[]\nleft over"):
        with pytest.raises(neatviz.InputError, match="damaged"):
            unpack_outlines(lzma.compress(content), DAMAGED)
    with pytest.raises(neatviz.InputError, match="more than the limit"):
        unpack_outlines(lzma.compress(bytes(MAX_OUTLINE_BYTES + 1), preset=0), DAMAGED)
