"""Clips in, as phones and cameras save them, and whole runs out."""

import gc
import io
import json
import os
import struct
import tracemalloc
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest

import neatviz
from neatviz.cli import commands
from neatviz.executor.playback import Playback
from neatviz.kernels.scene import SCENE_COLORS, generate_scene
from neatviz.ops import clips
from neatviz.ops.clips import Clip
from neatviz.render.recording import saving
from tests.graphs import chain, graph, plan

PLAIN = chain(("cam", "video", {"path": "clip.mp4"}), ("out", "output"))
APPLICATION = {
    **chain(
        ("cam", "camera", {"width": 320, "height": 320, "format": "rgb"}),
        ("gate", "motion"),
        ("norm", "normalize"),
        ("net", "model", {"onnx": "tiny_detector.onnx", "input_range": [0, 1]}),
        ("boxes", "box_decode"),
        ("ids", "track"),
    ),
    "cut": {"op": "crop", "inputs": ["cam", "ids"], "width": 8, "height": 8},
    "out": {"op": "output", "inputs": ["ids", "cut"]},
}


def ramp(frame, width=96, height=64):
    """Red grows to the right, green downwards, and blue with time."""
    x, y = np.meshgrid(np.linspace(20, 230, width), np.linspace(20, 230, height))
    return np.dstack([x, y, 0 * x + 20 + 15 * (frame % 14)]).astype(np.uint8)


def clip(pictures, format="mp4", codec="libx264", pixels="yuv420p", times_ms=None, sound_s=0, turn=None):
    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        options = {"x265-params": "log-level=none", "crf": "10"}
        stream = container.add_stream(codec, 25, options, pix_fmt=pixels, bit_rate=2_000_000)
        stream.height, stream.width = pictures[0].shape[:2]
        if times_ms:
            stream.codec_context.time_base = Fraction(1, 1000)
        if turn:
            stream.set_display_rotation(*turn)
        sound = container.add_stream("aac", 8000, layout="mono") if sound_s else None
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts = times_ms[index] if times_ms else index
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if sound:
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * sound_s), np.float32), "fltp", "mono")
            silence.sample_rate, silence.pts = 8000, 0
            container.mux([*sound.encode(silence), *sound.encode()])
    return file.getvalue()


def opencv_frames(path):
    reader, frames = cv2.VideoCapture(str(path)), []
    while (picture := reader.read()[1]) is not None:
        frames.append(picture[..., ::-1])
    return frames


def is_like(pictures, expected):
    return (
        np.shape(pictures) == np.shape(expected)
        and np.abs(np.int16(pictures) - expected).mean((1, 2, 3)).max() < 5
    )


def run(line, stages=PLAIN):
    Path("g.json").write_text(json.dumps({"stages": stages}))
    commands(f"run g.json {line}".split(), standalone_mode=False)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


RAMPS = [ramp(frame) for frame in range(12)]


@pytest.mark.parametrize(
    "saved",
    [
        {"sound_s": 2},
        {"format": "mov", "codec": "libx265", "pixels": "yuv420p10le"},
        {"format": "matroska", "sound_s": 2},
        {"format": "webm", "codec": "libvpx"},
        {"format": "avi", "codec": "mjpeg", "pixels": "yuvj420p"},
        {"format": "mpegts"},
    ],
    ids=str,
)
def test_every_frame_of_a_clip_comes_through(saved):
    Path("clip.mp4").write_bytes(clip(RAMPS, **saved))
    run("-o out.npz")
    arrays = np.load("out.npz")
    assert is_like(arrays["out"], RAMPS) and arrays["out.frame"].tolist() == list(range(12))


@pytest.mark.parametrize("turn", [(90,), (180,), (270,), (0, True), (90, True)])
def test_a_turned_clip_is_upright(turn):
    Path("clip.mp4").write_bytes(clip(RAMPS[:2], turn=turn))
    expected = [np.rot90(each, turn[0] // 90)[:, :: -1 if turn[1:] else 1] for each in RAMPS[:2]]
    assert is_like([frame.rgb for frame in Clip.of(Path("clip.mp4")).frames()], expected)
    assert turn[1:] or is_like(opencv_frames("clip.mp4"), expected)


def test_odd_sizes_and_uneven_times_reach_the_video():
    pictures, times = [ramp(frame, 95, 63) for frame in range(5)], [0, 30, 200, 210, 500]
    Path("clip.mp4").write_bytes(clip(pictures, pixels="yuv444p", times_ms=times))
    run("-o out.mp4")
    assert is_like([each[:63, :95] for each in opencv_frames("out.mp4")], pictures)
    assert [frame.time_s * 1000 for frame in Clip.of(Path("out.mp4")).frames()] == times
    run("--set stages.cam.format=nv12 --frames 2 -o out.mp4")
    assert np.shape(opencv_frames("out.mp4")) == (2, 64, 96, 3)


def test_each_stream_of_a_runner_reads_the_clip_to_its_end():
    runner = neatviz.Runner(neatviz.plan(graph(PLAIN, {"clip.mp4": clip(RAMPS[:2])})))
    assert is_like([runner.step(stream=n).outputs["out"] for n in (0, 1, 0)], [RAMPS[n] for n in (0, 0, 1)])
    with pytest.raises(neatviz.InputError, match="The clip has ended"):
        runner.step()


def test_an_application_on_a_clip_gives_the_same_in_every_kind_of_file(capsys):
    pictures, truths = zip(*(generate_scene(320, 320, frame=frame) for frame in (0, 3, 3, 6)), strict=True)
    Path("scene.mov").write_bytes(clip(pictures))
    for suffix in ("jsonl", "npz", "mp4"):
        run(f"--input cam=scene.mov -o out.{suffix}", APPLICATION)
    assert "'gate' passed 3 of 4 frames, or 75%. The plan assumes 30%." in capsys.readouterr().out
    lines, arrays = (
        [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()],
        np.load("out.npz"),
    )
    assert [(line["time_s"], line["gated"]) for line in lines] == [
        (0, []),
        (0.04, []),
        (0.08, ["gate"]),
        (0.12, []),
    ]
    assert lines[2]["outputs"] == {} and lines[3]["outputs"]["out.1"] == {
        "shape": [6, 8, 8, 3],
        "dtype": "uint8",
    }
    rows = np.float32(lines[3]["outputs"]["out.0"])
    assert np.array_equal(rows, arrays["out.0"][arrays["out.0.frame"] == 3])
    assert np.array_equal(arrays["out.1.crops"], arrays["out.0"]) and len(arrays["out.1"]) == 18
    assert sorted(rows[:, 6]) == [1, 2, 3, 4, 5, 6]
    assert lines[3]["labels"]["out.0"] == [("ball", "crate", "gem")[int(kind)] for kind in rows[:, 5]]
    drawn = np.abs(np.int16(opencv_frames("out.mp4")) - pictures).max(axis=-1) > 60
    assert drawn[2].mean() < 0.002 < 0.02 < drawn[3].mean()
    assert all(np.abs(rows[:, :4] - box[:4]).max(axis=1).min() < 10 for box in truths[3])


@pytest.mark.parametrize(("encoder", "codec"), [("libx264", "h264"), ("libx265", "h265"), ("mpeg4", "h264")])
def test_decoding_is_timed_by_the_clips_own_codec(encoder, codec):
    # With fewer than three frames, x265 gives its packets decoding times from uninitialised memory.
    route = plan(PLAIN, files={"clip.mp4": clip(RAMPS[:4], codec=encoder)})
    assert [work.codec for work in route.step["cam:decode"].demand.works] == [codec]


def test_the_video_shows_an_outputs_picture_or_else_an_encoders():
    Path("clip.mp4").write_bytes(clip(RAMPS[:2]))
    stages = chain(
        ("cam", "video", {"path": "clip.mp4"}),
        ("half", "resize", {"width": 48, "height": 32}),
        ("video", "send"),
    )
    run("-o out.mp4", stages)
    assert is_like(opencv_frames("out.mp4"), [ramp(frame, 48, 32) for frame in range(2)])
    run("-o out.mp4", stages | {"out": {"op": "output", "inputs": "cam"}})
    assert is_like(opencv_frames("out.mp4"), RAMPS[:2])


def cut_short(format):
    noise = list(np.random.default_rng(0).integers(0, 255, (40, 32, 32, 3), np.uint8))
    whole = clip(noise, format)
    return whole[: len(whole) * 6 // 10]


def scrambled():
    data = bytearray(clip(RAMPS))
    data[1200:1500] = bytes(300)
    return bytes(data)


def with_size(width, height):
    data = bytearray(clip(RAMPS[:1], "avi", "rawvideo", "bgr24"))
    struct.pack_into("<ii", data, data.index(b"strf") + 12, width, height)
    return bytes(data)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: cut_short("mp4"), "damaged"),
        (lambda: cut_short("matroska"), "damaged"),
        (lambda: cut_short("avi"), "damaged"),
        (scrambled, "damaged"),
        (lambda: b"", "not a video clip"),
        (lambda: with_size(12_000, 12_000), "past the limit"),
        (lambda: with_size(7000, 7000), "7000×7000; the limit"),
        (
            lambda: b"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
            "not a video clip",
        ),
        (lambda: b"ffconcat version 1.0\nfile other.ts\n", "not a video clip"),
        (lambda: b"#   ftyp\nffconcat version 1.0\nfile other.ts\n", "damaged"),
    ],
)
def test_a_bad_clip_is_named_and_the_old_output_stays(make, message):
    Path("other.ts").write_bytes(clip(RAMPS, "mpegts"))
    Path("clip.mp4").write_bytes(make())
    Path("out.mp4").write_text("old")
    with pytest.raises(neatviz.InputError, match=f"stage 'cam'.*{message}"):
        run("-o out.mp4")
    assert Path("out.mp4").read_text() == "old"
    assert sorted(os.listdir()) == ["clip.mp4", "g.json", "other.ts", "out.mp4"]  # noqa: PTH208


def test_a_long_clip_is_refused_unless_only_its_start_is_run(monkeypatch):
    monkeypatch.setattr(clips, "MAX_CLIP_FRAMES", 10)
    Path("clip.mp4").write_bytes(clip(RAMPS))
    with pytest.raises(neatviz.InputError, match="more than 10 frames"):
        Playback(plan(chain(("cam", "camera"))), {"cam": "clip.mp4"})
    run("--frames 10 -o out.jsonl")
    assert len(Path("out.jsonl").read_text().splitlines()) == 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-o clip.mp4", "one of this command's inputs"),
        ("--input cam=other.mp4 -o other.mp4", "one of this command's inputs"),
        ("-o out.avi", "Name a .mp4, .jsonl or .npz"),
    ],
)
def test_an_output_is_checked_before_the_run(line, message):
    for name in ("clip.mp4", "other.mp4"):
        Path(name).write_bytes(clip(RAMPS[:2]))
    with pytest.raises(neatviz.InputError, match=message):
        run(line)


@pytest.mark.parametrize("suffix", saving.SUFFIXES)
def test_frames_are_not_kept_and_an_interrupted_run_leaves_nothing(suffix):
    playback, held = Playback(plan(chain(("cam", "video", {"width": 96}), ("out", "output"))), {}, 100), {}

    def after_frame():
        if playback.tally.frames in (10, 40):
            gc.collect()
            held[playback.tally.frames] = tracemalloc.get_traced_memory()[0]
        if len(held) == 2:
            raise KeyboardInterrupt

    tracemalloc.start()
    with pytest.raises(KeyboardInterrupt):
        saving.record(playback, Path(f"out{suffix}"), after_frame)
    tracemalloc.stop()
    assert held[40] - held[10] < 3 * 96 * 54 * 3
    assert not list(Path().iterdir())


def test_in_a_clip_objects_that_cross_or_hide_keep_their_ids():
    pictures = [np.full((360, 640, 3), 215, np.uint8) for _ in range(90)]
    for frame, picture in enumerate(pictures):
        travelled = frame * 11 // 2
        cv2.circle(picture, (75 + travelled, 110), 35, SCENE_COLORS[0], -1)
        cv2.rectangle(picture, (530 - travelled, 75), (600 - travelled, 145), SCENE_COLORS[1], -1)
        if not 20 < frame < 28:
            cv2.circle(picture, (150 + 2 * frame, 300), 35, SCENE_COLORS[2], -1)
    played = Playback(neatviz.plan(neatviz.load("detect_and_track")), {"cam": clip(pictures)}).frames()
    seen = [sorted(frame.results.outputs["result.0"][:, 5:].tolist()) for frame in played]
    assert len(seen[0]) == 3 and seen[-1] == seen[0]
    assert len(seen[24]) == 2
