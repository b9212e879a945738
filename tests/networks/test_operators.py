"""Our kernels against onnx's own node test cases, and against onnxruntime on seeded settings."""

import re
import warnings

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from neatviz.networks.operators import OWN_KERNELS
from neatviz.networks.reading import read_network
from neatviz.networks.work import ROUNDING
from tests.networks.models import SAMPLES, assert_matches_onnxruntime, build, run_whole

EXCLUDED = {
    "test_equal_string": "text is not supported",
    "test_equal_string_broadcast": "text is not supported",
    "test_identity_sequence": "sequences are not supported",
    "test_identity_opt": "optional values are not supported",
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "its expected values count taps beyond the padding; we agree with onnxruntime, which does not"
    ),
}


@pytest.fixture(scope="module")
def node_cases():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # onnx overflows on purpose while it makes the cases
        return [case for case in load_model_tests(kind="node") if len(case.model.graph.node) == 1]


def as_array(value):
    return numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else np.asarray(value)


@pytest.mark.parametrize("op_type", sorted(OWN_KERNELS.keys() - {ROUNDING}))
def test_onnx_node_cases(node_cases, op_type):
    cases = [case for case in node_cases if case.model.graph.node[0].op_type == op_type]
    assert cases
    for case in cases:
        if case.name in EXCLUDED:
            continue
        network = read_network(case.model.SerializeToString())
        for inputs, outputs in case.data_sets:
            results = run_whole(network, [as_array(value) for value in inputs])
            for ours, theirs in zip(results, map(as_array, outputs), strict=True):
                assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), case.name
                rtol = 2**-6 if ours.dtype.name == "bfloat16" else case.rtol  # as onnx's runner does
                np.testing.assert_allclose(
                    ours.astype(float), theirs.astype(float), rtol, case.atol, err_msg=case.name
                )


def test_the_manual_lists_our_operators_and_the_exclusions():
    words = set(re.findall(r"\w+", (SAMPLES.parent / "docs" / "onnx.md").read_text(encoding="utf-8")))
    assert {*OWN_KERNELS, *EXCLUDED} - {ROUNDING} <= words


def random_window(random, dilated=True):
    """The spatial sizes, the kernel, and the attributes that place it."""
    rank = int(random.choice([1, 2, 2, 2, 3]))
    kernel = random.integers(1, 5, rank)
    text = f"strides={random.integers(1, 4, rank).tolist()}"
    if random.random() < 0.3:
        text += f', auto_pad="{random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}"'
        kernel = np.maximum(kernel, 3)  # onnxruntime crops where a stride outruns the window
    else:
        text += f", pads={random.integers(0, np.tile(kernel, 2)).tolist()}"
        text += f", dilations={random.integers(1, 2 + dilated, rank).tolist()}"
    return random.integers(8, 15, rank).tolist(), kernel.tolist(), text


@pytest.mark.parametrize("op_type", ["Conv", "ConvTranspose"])
def test_convolutions_of_any_geometry(op_type):
    random = np.random.default_rng(0)
    for _ in range(120):
        sizes, kernel, window = random_window(random)
        groups, inner, outer, batch = random.integers(1, [4, 4, 4, 3]).tolist()
        weights = (groups * outer, inner) if op_type == "Conv" else (groups * inner, outer)
        call = f"{op_type}<group={groups}, {window}>(x, w, b)"
        text = f"(float{[batch, groups * inner, *sizes]} x) => (y) {{y = {call}}}"
        assert_matches_onnxruntime(build(text, w=(*weights, *kernel), b=(groups * outer,)))


@pytest.mark.parametrize("op_type", ["MaxPool", "AveragePool"])
def test_pools_of_any_geometry(op_type):
    random = np.random.default_rng(0)
    for _ in range(120):
        sizes, kernel, window = random_window(random)
        if "auto_pad" not in window:
            window += f", ceil_mode={random.integers(2)}"
        if op_type == "AveragePool":
            window += f", count_include_pad={random.integers(2)}"
        text = f"(float{[2, 3, *sizes]} x) => (y) {{y = {op_type}<kernel_shape={kernel}, {window}>(x)}}"
        assert_matches_onnxruntime(build(text, opset=int(random.choice([19, 22]))))


@pytest.mark.parametrize(
    "shape", [[1, 16, 12, 12], [2, 24, 13, 18], [1, 16, 3, 150], [1, 32, 70, 67], [2, 16, 7, 9]]
)
@pytest.mark.parametrize(("pads", "filters"), [([1, 1, 1, 1], 128), ([0, 0, 0, 0], 20), ([2, 0, 1, 2], 20)])
def test_convolutions_large_enough_for_winograd(shape, pads, filters):
    text = f"(float{shape} x) => (y) {{y = Conv<pads={pads}>(x, w, b)}}"
    assert_matches_onnxruntime(build(text, w=(filters, shape[1], 3, 3), b=(filters,)), tolerance=2e-5)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"])
@pytest.mark.parametrize("scales", [[2, 2], [0.5, 4], [1.6, 0.8]])
def test_resize(mode, coordinates, scales):
    settings = f'mode="{mode}", coordinate_transformation_mode="{coordinates}"'
    text = f'(float[1,3,10,20] x) => (y) {{y = Resize<{settings}>(x, "", s)}}'
    assert_matches_onnxruntime(build(text, s=np.float32([1, 1, *scales])))


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
@pytest.mark.parametrize("corners", [0, 1])
def test_grid_sample_inside_and_outside_the_picture(mode, padding, corners):
    call = f'GridSample<mode="{mode}", padding_mode="{padding}", align_corners={corners}>(x, g)'
    assert_matches_onnxruntime(build(f"(float[2,3,5,7] x, float[2,9,11,2] g) => (y) {{y = {call}}}", 20))


@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("coordinates", ["half_pixel", "output_half_pixel"])
@pytest.mark.parametrize("samples", [0, 2])
def test_roi_align_of_boxes_that_stick_out(mode, coordinates, samples):
    random = np.random.default_rng(0)
    corners = np.sort(random.uniform(-8, 40, (12, 2, 2)), axis=1).reshape(12, 4).astype(np.float32)
    settings = f'mode="{mode}", coordinate_transformation_mode="{coordinates}", sampling_ratio={samples}'
    call = f"RoiAlign<{settings}, output_height=3, output_width=4, spatial_scale=0.5>(x, r, b)"
    text = f"(float[2,3,13,16] x) => (y) {{y = {call}}}"
    assert_matches_onnxruntime(build(text, r=corners, b=random.integers(0, 2, 12)))


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, 'y = Upsample<scales=[1.0, 1.0, 2.0, 3.0], mode="linear">(x)'),
        (9, "y = Upsample(x, s)"),
        (10, "y = Resize(x, s)"),
        (10, 'y = Resize<mode="linear">(x, s)'),
        (9, "y = Clip<min=-0.5, max=0.25>(x)"),
        (9, "y = Pad<pads=[0,0,1,2,0,1,0,3], value=1.5>(x)"),
        (9, "y = Slice<starts=[1,-3], ends=[99,-1], axes=[1,3]>(x)"),
        (9, "a, y = Split<axis=1, split=[1,3]>(x)"),
        (9, "a = Squeeze<axes=[0]>(x) y = Unsqueeze<axes=[1,4]>(a)"),
        (9, "y, mask = Dropout<ratio=0.5>(x)"),
        (11, "y = Softmax(x)"),
        (11, "y = ReduceSum<axes=[1,2], keepdims=0>(x)"),
        (11, "y = LRN<size=3, alpha=0.5>(x)"),
    ],
)
def test_the_forms_of_earlier_opsets(opset, body):
    assert_matches_onnxruntime(
        build(f"(float[1,4,5,6] x) => (y) {{{body}}}", opset, s=np.float32([1, 1, 2, 3]))
    )
