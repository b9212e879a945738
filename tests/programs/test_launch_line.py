"""Exported launch lines in the real gst-launch-1.0. Only test sources, temporary files and fakesinks ever run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from PIL import Image

import neatviz
from neatviz.ops.typecheck import checked_stages
from neatviz.render.programs.launch.line import launch_line
from tests.graphs import chain, graph, plan
from tests.programs.graphs import AWKWARD, random_stages, renamed
from tests.render.routes import SAMPLES, sample

FORMATS = {"rgb": "RGB", "bgr": "BGR", "gray": "GRAY8", "nv12": "NV12", "i420": "I420"}
CAMERA = ("cam", "camera", {"width": 128, "height": 96, "format": "rgb", "fps": 200})
FEW = {"frames": 4}
LINK = re.compile(r'(\w+?)_0x\w+ -> (\w+?)_0x\w+ \[label="([^"]*)"')


@pytest.fixture
def launch(tmp_path):
    """Runs a line's file with sh, and gives the caps that each element's pads negotiated."""
    if not shutil.which("gst-launch-1.0"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs gst-launch-1.0 on PATH")

    def run(text):
        words = set(shlex.split(text, comments=True))
        assert not words & {"rtspsrc", "udpsink", "v4l2src"}
        if "x264enc" in words and subprocess.run(["gst-inspect-1.0", "--exists", "x264enc"]).returncode:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("needs GStreamer's ugly plugins")
        (tmp_path / "line.gst").write_text(text, encoding="utf-8")
        # The caps come from its dump of the pipeline, since -v loses lines where there are several threads.
        env = os.environ | {"GST_DEBUG_DUMP_DOT_DIR": ".", "LC_ALL": "C.UTF-8"}
        command = ["timeout", "--signal=KILL", "30", "sh", "line.gst"]  # it ends the shell's child too
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0 and "Got EOS" in done.stdout and not done.stderr, done.stderr + text
        [dump] = tmp_path.glob("*.PLAYING_PAUSED.dot")
        pads = {}
        for writer, reader, label in LINK.findall(dump.read_text("utf-8", "replace")):
            media, *fields = label.split(r"\l")
            caps = {"media": media, **dict(field.strip().split(": ", 1) for field in fields if ": " in field)}
            pads[f"{writer}.src"] = pads[f"{reader}.sink"] = caps
        return pads

    return run


def picture(caps):
    return caps["format"], int(caps["width"]), int(caps["height"])


def saving(text):
    """The same line, with its sink 'result' writing to the file 'frames'."""
    return text.replace("fakesink name=result", "filesink location=frames", 1)


def read_back(text, *properties):
    line, script = text.splitlines()[-1].removeprefix("# "), Path(__file__).with_name("read_back.py")
    return (
        subprocess.check_output([sys.executable, "-S", script, *properties], input=line.encode())
        .decode()
        .splitlines()
    )


@pytest.mark.parametrize("seed", range(16))
def test_standard_elements_negotiate_the_planned_frames(seed, launch):
    overflow = ["block", "keep_latest", "drop_incoming"][seed % 3]
    route = plan(random_stages(seed, 10, standard=True), run=FEW | {"overflow": overflow})
    program = launch_line(route)
    pads, stages = launch(program.text), checked_stages(route.graph)
    assert "Not computed" not in " ".join(program.caveats)
    every = {}
    for name, stage in stages.items():
        every[name] = max([stage.stage.every, *(every[source] for source, _ in stage.inputs)])
        planned = stage.outputs.get("out")
        if planned and planned.format != "opaque":
            caps = pads[f"{name}.src"]
            assert picture(caps)[1:] == planned.picture_size
            assert planned.format is None or caps["format"] == FORMATS[planned.format]
            assert Fraction(caps["framerate"]) * every[name] == Fraction(
                str(stages["s0"].op.frame_rate or 30)
            )


@pytest.mark.parametrize("name", SAMPLES)
def test_every_sample_runs_and_names_what_it_does_not_compute(name, launch):
    own = sample(name)
    program = launch_line(
        replace(own, graph=replace(own.graph, run=own.graph.run.model_copy(update={"frames": 2})))
    )
    launch(program.text)
    for stage_name, stage in own.graph.stages.items():
        assert re.search(rf"name={stage_name}\b", program.text)
        if stage.op in ("model", "normalize", "box_decode", "task", "overlay", "crop", "matmul", "log_mel"):
            assert f"'{stage_name}' [{stage.op}" in " ".join(program.caveats)


@pytest.mark.parametrize("seed", range(8))
def test_random_graphs_with_users_text_run(seed, launch, tmp_path):
    names = (AWKWARD * 2)[seed * 3 :]
    text = launch_line(plan(renamed(random_stages(seed, 12), names), name=names[1], run=FEW)).text
    launch(text)
    assert text.replace("\n", "").isprintable() and not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "keys",
    [
        *({"op": "resize", "width": 64, "height": 64, "mode": mode} for mode in ("stretch", "crop")),
        {"op": "resize", "width": 64, "height": 64, "pad_value": 0},
        {"op": "resize", "width": 96, "height": 24, "mode": "crop"},
        {"op": "slice", "begin": [10, 20, 0], "end": [50, 100, 3]},
        {"op": "color_convert", "format": "bgr"},
    ],
)
def test_pixels_land_where_a_run_puts_them(keys, launch, tmp_path):
    rows, columns = np.mgrid[:64, :128]
    png = tmp_path / "ramps.png"
    Image.fromarray(np.dstack([columns * 2, rows * 4, np.full_like(rows, 200)]).astype(np.uint8)).save(png)
    stages = chain(("photo", "image", {"path": png.name}), ("work", keys["op"], keys), ("result", "output"))
    route = neatviz.plan(graph(stages, {png.name: png.read_bytes()}, run={"frames": 1}))
    launch(saving(launch_line(route).text))
    expected = neatviz.execute(route).outputs["result"]
    found = np.fromfile(tmp_path / "frames", np.uint8).reshape(expected.shape)
    assert np.abs(found.astype(int) - expected).mean() < 2


@pytest.mark.parametrize("seed", [107, 117, 122])  # these hang where a funnel joins their branches
def test_branches_that_meet_again_do_not_deadlock(seed, launch):
    launch(launch_line(plan(random_stages(seed, 25), run={"frames": 12})).text)


def test_every_drops_frames(launch, tmp_path):
    stages = chain(CAMERA, ("fit", "resize", {"width": 8, "height": 4, "every": 3}), ("result", "output"))
    launch(saving(launch_line(plan(stages, run={"frames": 30})).text))
    assert (tmp_path / "frames").stat().st_size == 10 * 8 * 4 * 3


def test_a_leaky_queue_drops_only_its_own_branchs_frames(launch, tmp_path):
    stages = chain(CAMERA, ("newest", "queue", {"policy": "latest"}), ("slow", "tap"), ("late", "output"))
    text = saving(
        launch_line(plan(stages | {"result": {"op": "output", "inputs": "cam"}}, run={"frames": 20})).text
    )
    text = text.replace("name=slow", "name=slow sleep-time=100000", 1)
    launch(text.replace("fakesink name=late", "filesink location=late", 1))
    frames, late = ((tmp_path / name).stat().st_size / (128 * 96 * 3) for name in ("frames", "late"))
    assert frames == 20 > late


@pytest.mark.parametrize(("codec", "media"), [("mjpeg", "image/jpeg"), ("h264", "video/x-h264")])
def test_encoders_get_the_planned_frames(codec, media, launch):
    program = launch_line(
        plan(chain(CAMERA, ("small", "encode", {"codec": codec, "bitrate_kbps": 300})), run=FEW)
    )
    pads = launch(program.text)
    assert (picture(pads["small.sink"]), pads["small.src"]["media"]) == (("I420", 128, 96), media)
    assert ("bitrate_kbps: 300" in " ".join(program.caveats)) != ("bitrate=300" in program.text)


def test_a_clip_and_a_sound_are_read_from_their_files(launch, tmp_path):
    with av.open(tmp_path / "clip.avi", "w") as clip:
        stream = clip.add_stream("mjpeg", 10, width=64, height=48, pix_fmt="yuvj420p")
        for _ in range(3):
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8))))
    soundfile.write(tmp_path / "tone.wav", np.zeros((4410, 2)), 44_100)
    stages = chain(
        ("clip", "video", {"path": "clip.avi", "width": 32, "fps": 5}), ("seen", "output")
    ) | chain(
        ("mic", "wav", {"path": "tone.wav"}),
        ("narrow", "resample", {"sample_rate": 8000}),
        ("coded", "g711_encode", {"law": "a"}),
        ("plain", "g711_decode"),
        ("heard", "output"),
    )
    files = {name: (tmp_path / name).read_bytes() for name in ("clip.avi", "tone.wav")}
    pads = launch(launch_line(neatviz.plan(graph(stages, files, run={"overflow": "keep_latest"}))).text)
    assert (picture(pads["seen.sink"]), pads["seen.sink"]["framerate"]) == (("RGB", 32, 24), "5/1")
    assert pads["coded.src"]["media"] == "audio/x-alaw"
    assert [pads["heard.sink"][key] for key in ("format", "rate", "channels")] == ["F32LE", "8000", "2"]


def test_a_path_stays_a_path_in_both_forms_or_is_named(launch, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "dot.png")
    paths = [*AWKWARD[:12], "a\\ b, (c)=d.png", 'it\'s \\\\ "x"', '"quoted"', "NULL", "'single'"]
    files = dict.fromkeys((path.strip() for path in paths), (tmp_path / "dot.png").read_bytes())
    stages = {f"p{index}": {"op": "image", "path": path} for index, path in enumerate(files)}
    program = launch_line(neatviz.plan(graph(stages, files, run=FEW)))
    refused = re.findall(r"'(p\d+)' has a path that a launch line cannot hold", " ".join(program.caveats))
    kept = {name: keys["path"] for name, keys in stages.items() if name not in refused}
    for path in kept.values():
        (tmp_path / path).write_bytes(files[path])
    launch(program.text)
    assert read_back(program.text, *(f"{name}.location" for name in kept)) == list(kept.values())
    assert len(kept) == 9 and not (tmp_path / "ran").exists()


@pytest.mark.usefixtures("launch")
def test_network_elements_are_parsed_but_never_started():
    url = "rtsp://camera.invalid/a b?c=$(d)&e=!"
    stages = chain(("cam", "rtsp", {"url": url, "codec": "mjpeg"}), ("seen", "output"))
    stages["video"] = {"op": "send", "inputs": "cam", "url": "udp://viewer.invalid:9000"}
    text = launch_line(plan(stages)).text
    assert read_back(text, "cam.location", "video.host") == [url, "viewer.invalid"]
    assert "rtpjpegdepay ! tee" in text and "jpegenc" not in text  # the stream is passed on as it came
