"""Video in and out, against what has been measured on Modalix boards."""

import pytest

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.base.errors import InputError, NoRouteError
from tests.graphs import chain, plan

HD = {"width": 1280, "height": 720}
DETECTING = chain(
    ("cam", "rtsp", HD | {"fps": 10}),
    ("rgb", "color_convert"),
    ("fit", "resize", {"width": 640, "height": 640}),
    ("norm", "normalize"),
    ("net", "model", {"preset": "yolo26n", "mla_tess": True}),
    ("boxes", "box_decode"),
    ("meta", "send"),
)


def ops(route):
    return [(step.op, step.processor) for step in route.steps]


def test_a_stream_is_passed_on_without_decoding_or_encoding_it():
    relay = plan(chain(("cam", "rtsp", HD), ("video", "send")))
    assert ops(relay) == [("rtsp", "A65"), ("send", "A65")]
    assert relay.throughput_fps == pytest.approx(3696, rel=0.1)
    both = plan(DETECTING | {"video": {"op": "send", "inputs": "cam"}})
    assert both.step["video"].inputs == both.step["cam"].outputs
    assert [op for op, _ in ops(both) if "code" in op] == ["decode", "box_decode"]


def test_any_other_picture_is_converted_and_encoded_before_it_is_sent():
    route = plan(chain(("cam", "camera", HD | {"format": "rgb"}), ("video", "send", {"bitrate_kbps": 2400})))
    assert ops(route)[1:] == [("color_convert", "EV74"), ("encode", "Encoder"), ("send", "A65")]
    assert route.buffer[route.step["video"].inputs[0]].size_bytes == 10_000
    assert neatviz.execute(route).outputs == {}


def test_a_picture_that_a_task_draws_can_be_encoded():
    drawing = {"time_ms": 2, "picture": HD | {"format": "bgr"}}
    route = plan(chain(("draw", "task", drawing), ("video", "send")))
    assert str(route.buffer["draw.out"].type) == "1280×720 bgr"
    assert [op for op, _ in ops(route) if op != "transfer"] == ["task", "color_convert", "encode", "send"]
    with pytest.raises(InputError, match="'out' is its picture"):
        plan(chain(("draw", "task", drawing | {"outputs": {"out": 1}})))


def test_a_relay_invents_no_result():
    assert neatviz.execute(plan(chain(("cam", "rtsp", HD), ("video", "send")))).outputs == {}


@pytest.mark.parametrize(("codec", "fps"), [("h264", 192), ("h265", 242), ("mjpeg", 395)])
def test_one_stream_encodes_at_about_the_measured_rate(codec, fps):
    route = plan(chain(("cam", "camera", HD), ("packets", "encode", {"codec": codec}), ("video", "send")))
    assert (route.bottleneck, route.throughput_fps) == ("Encoder", pytest.approx(fps, rel=0.15))


def test_a_codec_that_no_processor_has_is_named():
    with pytest.raises(NoRouteError, match="Encoder: it does not do av1"):
        plan(chain(("cam", "camera", HD), ("packets", "encode", {"codec": "av1"})))


@pytest.mark.parametrize(("codec", "floor_fps"), [("h264", 480), ("h265", 549), ("mjpeg", 349)])
def test_decoding_follows_the_measurements(codec, floor_fps):
    route = plan(chain(("cam", "rtsp", HD | {"codec": codec}), ("result", "output")))
    assert floor_fps <= route.throughput_fps <= 1.05 * floor_fps


def test_the_jitter_buffer_is_reported_beside_the_latency_and_is_no_part_of_it():
    routes = [plan(DETECTING | {"cam": DETECTING["cam"] | keys}) for keys in ({}, {"jitter_ms": 50})]
    assert routes[0].latency_ms == routes[1].latency_ms
    assert [neatviz.simulate(route).to_dict()["jitter_buffer_ms"] for route in routes] == [200, 50]
    assert (
        f"Camera to result: up to {routes[1].latency_ms + 50:.3g} ms, with the 50 ms jitter buffer"
        in judge(routes[1]).line
    )


def test_buffer_pools_limit_the_streams_as_on_the_board():
    stages = chain(("cam", "rtsp", HD | {"fps": 5}), ("packets", "encode"), ("video", "send"))
    route = plan(stages, platform="modalix-devkit", run={"streams": 31})
    assert judge(route).room_for == pytest.approx(28, abs=1)
    assert "CMA capacity runs out" in judge(route).line


def test_each_stream_takes_its_share_of_the_cpu():
    route = plan(
        chain(("cam", "rtsp", HD), ("video", "send")) | {"result": {"op": "output", "inputs": "cam"}},
        run={"streams": 16},
    )
    assert neatviz.simulate(route).utilization["A65"] == pytest.approx(3.6 / 16, rel=0.15)
    heavy = {"extends": "modalix", "per_stream": {"decode": {"background_ms": {"A65": 50}}}}
    assert "CPU (A65) runs out first" in judge(plan(DETECTING, platform=heavy, run={"streams": 17})).line


def test_the_devkit_decodes_boxes_on_the_a65_and_modalix_says_so():
    documented, today = (
        plan(DETECTING, platform=name).step["boxes"] for name in ("modalix", "modalix-devkit")
    )
    assert (documented.processor, today.processor, today.fusion) == ("EV74", "A65", "BoxDecode")
    assert "modalix-devkit" in documented.reason
    assert "differs" not in today.reason
    assert today.busy_ms == pytest.approx(0.87, rel=0.1)


def test_power_includes_idle_and_is_marked():
    report = neatviz.simulate(neatviz.plan(neatviz.load("eight_cameras"))).to_dict()
    assert 11 <= report["watts"] <= 14
    assert report["watts_basis"] == "assumed"
    chip = {"idle_watts": 2, "processors": {"P": {"watts": 10}}}
    busy = plan({"work": {"op": "task", "time_ms": 10}}, platform=chip, run={"fps": 25})
    assert neatviz.simulate(busy).watts == pytest.approx(2 + 10 / 4)
    assert neatviz.simulate(plan({"work": {"op": "task", "time_ms": 10}}, platform="cpu")).watts is None


def test_a_crop_fuses_into_preprocessing_and_costs_less_for_it():
    stages = {"pic": {"op": "camera", "format": "rgb"}, "boxes": {"op": "input", "shape": [8, 6]}}
    stages |= chain(
        ("cut", "crop", {"inputs": ["pic", "boxes"], "width": 224, "height": 224, "count": 2.5}),
        ("norm", "normalize"),
        ("net", "model", {"preset": "resnet18"}),
        ("result", "output"),
    )
    fused, apart = plan(stages), plan(stages, fuse=False)
    assert (fused.step["cut"].fusion, fused.step["cut"].stages) == ("Preproc", ("cut", "norm"))
    assert fused.step["net"].cost.repeat == 2.5
    own = [step for step in apart.steps if step.id in ("cut", "norm", "net:quantize", "net:tessellate")]

    def operations(step):
        return sum(work.operations for work in step.demand.works) * step.demand.repeat

    assert operations(fused.step["cut"]) == pytest.approx(sum(map(operations, own)))
    assert fused.step["cut"].busy_ms < sum(step.busy_ms for step in own)
