import io

import cv2
import numpy as np
import onnxruntime
import pytest
import soundfile
from PIL import Image
from skimage import data

import neatviz
from neatviz.executor import execution, runner
from neatviz.kernels.scene import generate_scene
from neatviz.loading import bundled_folder, samples
from neatviz.networks import zoo
from tests.graphs import chain, plan, random_vision

CAT = data.chelsea()
PHOTO = ("in", "input", {"shape": CAT.shape, "dtype": "uint8"})
OUT = ("out", "output")


def run(*stages, given=None, **header):
    return neatviz.execute(
        plan(chain(*stages, OUT), **header), {} if given is None else {stages[0][0]: given}
    )


def saved(picture, format="PNG", **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


@pytest.mark.parametrize("name", samples())
def test_samples_run_and_copy_what_the_plan_says(name):
    route = neatviz.plan(neatviz.load(name))
    results = neatviz.execute(route)
    assert results.outputs or results.stopped
    if not any(step.is_transfer and step.id not in results.measured_ms for step in route.steps):
        assert results.transfer_bytes == route.transfer_bytes


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("contract", [("int8", False), ("int8", True), ("bf16", False), ("bf16", True)])
def test_the_doorbell_finds_the_scenes_objects(seed, contract):
    picture, truth = generate_scene(1920, 1080, seed)
    settings = {"stages.net.dtype": contract[0], "stages.net.mla_tess": contract[1], "fuse": seed > 0}
    results = neatviz.execute(neatviz.plan(neatviz.load("doorbell", settings=settings)), {"cam": picture})
    found = results.outputs["result"]
    assert (len(found), results.transfer_bytes) == (len(truth), 0)
    for *corners, kind in truth:
        nearest = found[np.abs(found[:, :4] - corners).max(axis=1).argmin()]
        assert nearest[5] == kind
        assert np.abs(nearest[:4] - corners).max() < 20


@pytest.mark.parametrize("seed", range(25))
def test_routed_results_equal_the_stages_run_one_by_one(seed):
    route = plan(random_vision(seed))
    given = dict.fromkeys(runner.source_stages(route), CAT[100:148, 200:264])
    routed, plain = (
        neatviz.execute(each, given, inspect=True) for each in (route, runner.plain_route(route))
    )
    assert routed.stage_outputs
    for port, tensor in routed.stage_outputs.items():
        np.testing.assert_array_equal(tensor.array, plain.stage_outputs[port].array)


@pytest.mark.parametrize("side", [640, 608, 224])
def test_fused_preproc_is_within_its_tolerance(side):
    stages = [
        ("cam", "camera"),
        ("rgb", "color_convert"),
        ("fit", "resize", {"width": side, "height": side}),
        ("norm", "normalize", {"preset": "imagenet"}),
        ("nchw", "layout"),
        ("int8", "quantize", {"scale": 53.6, "zero_point": -14}),
    ]
    fused, apart = (run(*stages, given=CAT, fuse=fuse).outputs["out"].astype(int) for fuse in (True, False))
    assert np.mean(np.abs(fused - apart) <= 2) >= 0.995


@pytest.mark.parametrize("last", [("q", "quantize"), ("c", "cast")])
@pytest.mark.parametrize("layout", [[], [("nchw", "layout")]])
def test_narrowing_by_table_is_exact(last, layout):
    stages = [PHOTO, ("norm", "normalize", {"preset": "imagenet"}), *layout, last]
    fused, apart = (run(*stages, given=CAT, fuse=fuse) for fuse in (True, False))
    np.testing.assert_array_equal(fused.outputs["out"], apart.outputs["out"])
    assert (fused.output_types, fused.notes) == (apart.output_types, apart.notes)


def test_colour_and_resize_match_opencv():
    frame = np.random.default_rng(0).integers(0, 256, (72, 64), np.uint8)
    camera = ("cam", "camera", {"width": 64, "height": 48})
    rgb = run(camera, ("rgb", "color_convert"), given=frame).outputs["out"]
    assert np.abs(rgb.astype(int) - cv2.cvtColor(frame, cv2.COLOR_YUV2RGB_NV12)).max() <= 2
    small = run(PHOTO, ("fit", "resize", {"width": 97, "height": 411, "mode": "stretch"}), given=CAT).outputs[
        "out"
    ]
    assert np.abs(small.astype(int) - cv2.resize(CAT, (97, 411))).max() <= 2


def test_buffers_are_views_into_their_segments():
    route = neatviz.plan(neatviz.load("draw_boxes"))
    state = execution.FrameRun(route, {}, execution.Segments(route), execution.StreamState(), inspect=False)
    for step in route.steps:
        state.take(step)
    for buffer in (buffer for buffer in route.buffers if route.step[buffer.producer].inputs):
        address = state.held[buffer.id].array.ctypes.data
        assert address == state.segments[buffer.memory, buffer.segment].ctypes.data + buffer.offset_bytes


def test_results_belong_to_the_caller():
    route, given = plan(chain(PHOTO, ("look", "tap"), OUT)), CAT.copy()
    first = neatviz.execute(route, {"in": given})
    given[:] = 0
    neatviz.execute(route, {"in": given})
    assert np.array_equal(first.outputs["out"], CAT) and np.array_equal(first.taps["look"], CAT)


def test_a_described_model_stops_the_run_and_invents_nothing():
    results = neatviz.execute(neatviz.plan(neatviz.load("intercom")))
    assert (list(results.outputs), list(results.stopped)) == (["call"], ["spot"])


def test_clipping_and_boundary_loss_are_reported():
    narrow = neatviz.plan(neatviz.load("doorbell", settings={"stages.net.input_range": [0, 0.5]}))
    clipped, usual = (
        neatviz.execute(r, inspect=True) for r in (narrow, neatviz.plan(neatviz.load("doorbell")))
    )
    assert any("clipped" in note for note in clipped.notes)
    assert not any("clipped" in note for note in usual.notes)
    worst_clipped, worst = (
        max(loss.relative_rms for loss in each.boundary_errors) for each in (clipped, usual)
    )
    assert 0 < worst < 0.05 < worst_clipped


def matches_onnxruntime(sample, model, given, tolerance):
    results = neatviz.execute(neatviz.plan(neatviz.load(sample, platform="cpu")), given, inspect=True)
    session = onnxruntime.InferenceSession(model)
    picture = results.stage_outputs["norm", "out"].array.transpose(2, 0, 1)[None]
    expected = session.run(None, {session.get_inputs()[0].name: picture})[0]
    np.testing.assert_allclose(results.stage_outputs["net", "out"].array, expected, atol=tolerance)


def test_the_split_sample_matches_onnxruntime_on_the_cpu():
    matches_onnxruntime(
        "tvm_fallback", (bundled_folder("sample_graphs") / "split_net.onnx").read_bytes(), {}, 1e-4
    )


def test_a_cat_is_a_cat_through_the_int8_route():
    try:
        zoo.download("resnet18.onnx")
    except neatviz.InputError as error:
        pytest.skip(f"needs a download: {error}")
    given = {"photo": saved(Image.fromarray(CAT), "JPEG")}
    results = neatviz.execute(neatviz.plan(neatviz.load("classify_photo")), given)
    assert 281 <= results.outputs["result"][0, 0] <= 285  # ImageNet's five house cats
    matches_onnxruntime("classify_photo", zoo.zoo_model("resnet18.onnx"), given, 1e-3)


def rotated_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(CAT)), exif=exif)


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (rotated_by_exif, CAT),
        (lambda: saved(Image.fromarray(CAT).convert("RGBA")), CAT),
        (lambda: saved(Image.fromarray(CAT[..., 0])), CAT[..., [0, 0, 0]]),
        (lambda: saved(Image.fromarray(CAT[..., 0]).convert("P")), CAT[..., [0, 0, 0]]),
        (lambda: saved(Image.fromarray(CAT[..., 0].astype(np.uint16) * 257)), CAT[..., [0, 0, 0]]),
    ],
)
def test_pictures_as_people_save_them(file, expected):
    np.testing.assert_array_equal(run(PHOTO, given=file()).outputs["out"], expected)


@pytest.mark.parametrize(
    ("subtype", "channels", "rate"), [("PCM_U8", 1, 8000), ("PCM_24", 2, 44100), ("FLOAT", 6, 16000)]
)
def test_sounds_as_people_save_them(subtype, channels, rate):
    def tone(rate):
        return 0.5 * np.sin(np.arange(rate)[:, None] * 2 * np.pi * 440 / rate)

    file = io.BytesIO()
    soundfile.write(file, tone(rate).repeat(channels, axis=1), rate, subtype, format="WAV")
    heard = run(("mic", "wav", {"sample_rate": 16000}), given=file.getvalue()).outputs["out"]
    np.testing.assert_allclose(heard[200:-200], tone(16000)[200:-200], atol=0.02)
    own = plan(chain(("mic", "wav", {"path": "a.wav"})), files={"a.wav": file.getvalue()})
    assert own.buffer["mic.out"].shape == (rate, channels)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"nn": CAT}, "no source stage 'nn'"),
        ({"in": CAT[:10]}, "needs an array of 300×451×3 uint8, but is given 10×451×3"),
        ({"in": CAT / 255}, "given 300×451×3 float64"),
        ({"in": b"hello"}, "not a picture"),
        ({"in": saved(Image.fromarray(CAT))[:5000]}, "damaged"),
        ({"in": b"\x93NUMPY\x01\x00junk"}, "damaged"),
        ({"in": "no-such-file.png"}, "was not found"),
    ],
)
def test_bad_inputs_are_named(given, message):
    with pytest.raises(neatviz.InputError, match=message):
        neatviz.execute(plan(chain(PHOTO, OUT)), given)


def test_a_run_that_is_too_large_is_refused_before_allocating():
    with pytest.raises(neatviz.InputError, match="The run needs 4 GB"):
        run(("in", "input", {"shape": [10**9]}))
