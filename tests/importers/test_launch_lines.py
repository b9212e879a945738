"""Launch lines as graphs. Those in lines/ are model-written, in the styles of four ecosystems."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.cli import commands
from neatviz.graph.document import graph_warnings
from neatviz.graph.edits import update_stage
from neatviz.graph.text import graph_text
from neatviz.ops.typecheck import checked_stages
from neatviz.ui.state.uploads import receive
from neatviz.ui.state.workspace import Workspace, blank_graph

LINES = {path.stem: path for path in sorted(Path(__file__).with_name("lines").glob("*.gst"))}
FED = "color_convert resize normalize model"
OPS = {
    "gstreamer_preview": "camera color_convert output",
    "gstreamer_record_and_watch": "camera queue encode send queue resize output",
    "gstreamer_picture_in_picture": "camera camera task task color_convert output",
    "gstreamer_relay": "rtsp send color_convert resize output",
    "gstreamer_call": "wav resample g711_encode send",
    "gstreamer_webcam_script": "rtsp task encode send",
    "neat_detector": f"rtsp {FED} box_decode output",
    "neat_render": f"video queue {FED} box_decode queue overlay encode send",
    "neat_tensors": "input resize normalize model output",
    "deepstream_file": f"video {FED} box_decode color_convert overlay output",
    "deepstream_four_cameras": f"rtsp {FED} box_decode track task color_convert overlay color_convert encode send",
    "deepstream_cascade": f"camera {FED} box_decode track color_convert crop normalize model top_k task send",
    "deepstream_unlike_sources": f"video camera resize {FED} box_decode {FED} box_decode overlay output output",
    "dlstreamer_detect": f"video {FED} box_decode queue overlay color_convert output",
    "dlstreamer_track_and_classify": (
        f"rtsp resize {FED} box_decode queue track color_convert crop normalize model top_k queue send output"
    ),
    "dlstreamer_python": f"camera {FED} top_k task output",
}
CLEAN = "videotestsrc ! video/x-raw,format=RGB,width=64,height=48,framerate=5/1 ! queue leaky=2 ! fakesink"
SOURCE, CAPS, QUEUE, SINK = CLEAN.split(" ! ")


def given_to(graph, stage):
    return [str(each) for each in checked_stages(graph)[stage].input_types]


def warnings(line):
    return " ".join(graph_warnings(neatviz.loads(line)))


@pytest.mark.parametrize("name", LINES)
def test_a_line_imports_plans_and_draws(name, tmp_path):
    graph = neatviz.load(LINES[name])
    assert " ".join(stage.op for stage in graph.stages.values()) == OPS[name]
    assert neatviz.loads(graph_text(graph)) == graph
    assert neatviz.loads(LINES[name].read_text("utf-8")).stages == graph.stages
    route = neatviz.plan(graph)
    unknown = {own for own, stage in graph.stages.items() if stage.op in ("model", "task")}
    assert set(route.untimed) == unknown
    neatviz.export(route, tmp_path / "route.svg")
    assert (tmp_path / "route.svg").read_text("utf-8").count(">untimed<") == len(unknown)


@pytest.mark.parametrize(
    "typed",
    [
        f"\ufeff$ GST_DEBUG=3 gst-launch-1.0 -e -v --gst-debug-level 2 {CLEAN}\r\n",
        f"me@box:~/a b$ sudo /usr/bin/gst-launch-1.0 –v {CLEAN} > log 2>&1 &",
        f"# one ! two\n```sh\ngst-launch-1.0 {CLEAN}  # three\n```",
        "gst-launch-1.0 " + CLEAN.replace(" ! ", " \\ \r\n  ! "),
        "gst-launch-1.0 " + CLEAN.replace(" ! ", " ! \\\n> "),
        "gst-launch-1.0 " + CLEAN.replace(" ! ", " ! \\ "),
        "gst-launch-1.0 " + CLEAN.replace(" ! ", "\n  ! "),
        "gst-launch-1.0.exe " + CLEAN.replace(" ! ", " ^\n ! "),
        "gst-launch-1.0 " + CLEAN.replace("!", "'!'") + ";",
        "gst-launch-1.0 " + CLEAN.replace("!", "\\!"),
        f'gst-launch-1.0 "{CLEAN}"',
        f"gst-launch-1.0 {SOURCE} $MORE pattern=<your own> ! {CAPS} ! {QUEUE} ! {SINK}",
        f"\x1b[1;32mgst-launch-1.0\x1b[0m {CLEAN}",
        f"gst-launch-1.0 {SOURCE} ! ‘{CAPS.replace(',', ', ')}’ ! {QUEUE} ! {SINK}",  # noqa: RUF001
        f'C="{CAPS}"\nREST="{QUEUE} ! {SINK}"\ngst-launch-1.0 {SOURCE} ! $C ! ${{REST}}',
        f'{SOURCE} ! capsfilter caps = "{CAPS}" ! ( {QUEUE} ! {SINK} )',
        f"{SOURCE} .src!{CAPS}!queue\u00a0leaky=downstream ! {SINK}",
        f"{SOURCE} ! {CAPS} ! queue0.sink {QUEUE} ! {SINK}",
    ],
)
def test_a_line_as_it_is_pasted_is_the_clean_one(typed):
    assert neatviz.loads(typed).stages == neatviz.loads(CLEAN).stages


@pytest.mark.parametrize(
    ("marked", "says"),
    [
        ("fakesrc ! ▸! fakesink", "no element before"),
        ("$ gst-launch-1.0 -v 'fakesrc' \\\n  ! queue ▸!", "Nothing follows"),
        ('gst-launch-1.0 fakesrc name=▸"a ! fakesink', "never closed"),
        ("fakesrc ! tee name=split ▸spilt. ! fakesink", "Did you mean 'split'"),
        ("fakesrc name=a ! fakesink name=▸a", "Two elements"),
        ("fakesrc num-buffers=1▸!fakesink", "spaces around"),
        ("fakesrc ! ▸sync=false", "belongs to no element"),
        ("fakesrc ▸name= ! fakesink", "no value"),
        ("fakesrc ! ▸( queue ! fakesink", "never closed"),
        ("gst-launch-1.0 v4l2src \\\r\n ! 'video/x-raw, width=▸wide' ! fakesink", "whole number"),
        ("v4l2src ! video/x-raw,width=▸640 videoscale ! fakesink", "may be missing"),
        ("v4l2src ! video/x-raw,▸width:640 ! fakesink", "cannot stand in caps"),
        ("v4l2src ▸videoconvert ! fakesink", "no link that leads"),
        ("fakesrc ! ▸fakesink ! queue", "is a sink"),
        ("fakesrc ! ▸funnel name=f ! queue ! f.", "back to itself"),
        ("camera -> ▸resze -> output", "Did you mean 'resize'"),
        ("camera -> ▸-> output", "no step before"),
        ("camera ->\n ▸resize wdth=3", "Did you mean 'width'"),
    ],
)
def test_an_error_points_at_its_place(marked, says):
    with pytest.raises(neatviz.InputError, match=says) as raised:
        neatviz.loads(marked.replace("▸", ""))
    before = marked.partition("▸")[0].split("\n")
    assert (raised.value.line, raised.value.column) == (len(before), len(before[-1]) + 1)


@pytest.fixture
def gst_launch():
    if not shutil.which("gst-launch-1.0"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs gst-launch-1.0 on PATH")
    return lambda line: subprocess.run(["sh", "-c", line], capture_output=True, text=True, timeout=30)


@pytest.mark.parametrize(
    "rest",
    [
        "! video/x-raw,format=I420 ! fakesink name=end",
        "! queue ! 'video/x-raw, format=(string)BGR, width=(int)96, height=(int)64' ! fakesink name=end",
        "! video/x-raw,format=NV12,width=640,height=480 ! videoscale ! videoconvert ! queue "
        "! video/x-raw,format=RGB,width=99,height=33 ! fakesink name=end",
        "! video/x-raw,format=RGB,width=64,height=48 ! t. fakesink name=end tee name=t ! queue ! fakesink "
        "t. ! queue ! videoflip video-direction=90r ! videocrop top=4 left=8 ! end.",
        "! video/x-raw,format=I420,width=64,height=48 ! m.sink_1 videotestsrc num-buffers=1 ! m.sink_0 "
        "compositor name=m sink_1::xpos=300 ! video/x-raw,format=I420 ! fakesink name=end",
    ],
)
def test_the_sink_gets_the_frames_that_gstreamer_gives_it(rest, gst_launch):
    # The log is written as caps arrive. What -v prints can be lost when the pipeline ends first.
    line = f"GST_DEBUG=basesink:5 gst-launch-1.0 --gst-debug-no-color videotestsrc num-buffers=1 {rest}"
    caps = re.findall(r"<end> received event .* GstEventCaps, (.*)", gst_launch(line).stderr)[-1]
    real = dict(re.findall(r"(\w+)=\(\w+\)(\w+)", caps.replace("\\", "")))
    assert given_to(neatviz.loads(line), "end") == [
        f"{real['width']}×{real['height']} {real['format'].lower()}"
    ]


def test_a_line_with_no_guess_has_no_warning():
    assert warnings(CLEAN.replace("leaky=2", "leaky=2 max-size-buffers=3")) == ""
    assert neatviz.loads(CLEAN).stages["queue"].params == {"policy": "latest"}


def test_an_unknown_element_is_untimed_until_it_is_given_a_time():
    graph = neatviz.loads(f'{SOURCE} ! {CAPS} ! dewarp name=lens text="a ! b" ! fakesink')
    assert (graph.stages["lens"].label, given_to(graph, "fakesink")) == ("dewarp", ["64×48 rgb"])
    verdict = judge(neatviz.plan(graph))
    assert (verdict.status, verdict.room_for) == ("unknown", None)
    assert "'lens'" in verdict.line and "preset" not in verdict.line
    assert judge(neatviz.plan(update_stage(graph, "lens", {"time_ms": 2}))).status == "fits"


def test_a_network_is_untimed_whatever_its_file_is_called():
    graph = neatviz.load(LINES["dlstreamer_detect"], settings={"run.fps": 30})
    assert judge(neatviz.plan(graph)).status == "unknown"
    assert "'preset: yolo11s'" in graph.stages["gvadetect"].note
    assert judge(neatviz.plan(update_stage(graph, "gvadetect", {"preset": "yolo11s"}))).status == "fits"


def test_a_network_source_takes_its_codec_and_jitter_from_the_elements_after_it():
    line = (
        'udpsrc caps="application/x-rtp,encoding-name=(string)H265" ! rtpjitterbuffer latency=50 ! decodebin'
    )
    source = neatviz.loads(f"{line} ! fakesink").stages["udpsrc"]
    assert (source.params["codec"], source.params["jitter_ms"]) == ("h265", 50)


def test_sources_that_are_alike_become_streams():
    graph = neatviz.load(LINES["deepstream_four_cameras"])
    model, encoder = graph.stages["nvinfer"], graph.stages["nvv4l2h265enc"]
    assert (graph.run.streams, model.params["batch"], model.every) == (4, 4, 2)
    assert (encoder.every, encoder.params["bitrate_kbps"]) == (4, 6000)


def test_a_demuxer_gives_each_pad_its_own_stream():
    graph = neatviz.load(LINES["deepstream_unlike_sources"])
    assert graph.run.streams == 1
    assert graph.stages["fakesink"].inputs[0] == "uridecodebin"
    assert graph.stages[graph.stages["nvdsosd"].inputs[0]].inputs == ("v4l2src",)


def test_what_is_left_out_is_said():
    assert "'$W' is no single value" in warnings("v4l2src ! video/x-raw,width=$W ! fakesink")
    assert "stand for other work" in warnings("v4l2src ! identity name=net ! fakesink")
    assert "before line 3" in warnings(f"gst-launch-1.0 {CLEAN}\n\ngst-launch-1.0 fakesrc ! fakesink")
    assert "planned as 15 fps" in warnings("v4l2src ! videorate ! video/x-raw,framerate=12/1 ! fakesink")
    text = graph_text(neatviz.load(LINES["gstreamer_record_and_watch"]))
    assert "no stage of its own: tee, h264parse, mp4mux" in text and "x264enc tune" in text


def test_the_command_lists_its_guesses_and_opens_nothing_in_the_line(tmp_path, capsys):
    line = (
        f"gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! shine by=$(touch {tmp_path}/ran) ! fakesink"
    )
    (tmp_path / "line.gst").write_text(line)
    (tmp_path / "clip.mp4").write_text("not a clip, so opening it would fail")
    commands(
        ["import", str(tmp_path / "line.gst"), "-o", str(tmp_path / "graph.yaml")], standalone_mode=False
    )
    said = capsys.readouterr().err
    assert "1920×1080" in said and "'shine'" in said
    assert line in (tmp_path / "graph.yaml").read_text("utf-8")
    assert neatviz.plan(neatviz.load(tmp_path / "graph.yaml")).untimed == ("shine",)
    assert not (tmp_path / "ran").exists()


def test_the_page_opens_an_uploaded_line():
    work = receive(Workspace(blank_graph()), {"Line.GST": CLEAN.encode()})
    assert (work.title, work.graph.stages) == ("Line", neatviz.loads(CLEAN).stages)


def test_a_graph_file_is_never_taken_for_a_line():
    text = 'description: "gst-launch-1.0 a ! b -> c"\n"\\x73tages": {cam: {"\\x6fp": camera}}\n'
    assert neatviz.loads(text).origin.text == text
    with pytest.raises(neatviz.InputError, match="replace the whole text") as raised:
        neatviz.loads(f"stages:\n  cam: {{op: camera}}\ngst-launch-1.0 {CLEAN}\n")
    assert raised.value.column is None


@pytest.mark.parametrize(
    "line",
    [
        "fakesrc ! " + "queue ! " * 1001 + "fakesink",
        "fakesrc ! " + "( " * 2000 + "fakesink" + " )" * 2000,
        "fakesrc ! fakesink name=" + "a" * 100_000,
        "A=aaaaaaaaaa\n" + "A=$A$A$A$A\n" * 40 + "gst-launch-1.0 $A ! fakesink",
        "fakesrc ! "
        + "".join(f"tee name=t{n} ! f{n}. t{n}. ! funnel name=f{n} ! " for n in range(40))
        + "fakesink",
    ],
    ids=["elements", "brackets", "characters", "variables", "streams"],
)
def test_a_line_past_a_limit_is_refused(line):
    with pytest.raises(neatviz.InputError, match="limit"):
        neatviz.loads(line)


def test_a_verdict_says_when_it_rests_on_a_guess():
    def verdict(caps):
        return judge(neatviz.plan(neatviz.loads(f"v4l2src ! {caps} ! fakesink"))).answer

    assert verdict("video/x-raw").endswith("This rests on guesses about 'v4l2src': see the warnings.")
    assert "guess" not in verdict("video/x-raw,format=NV12,width=640,height=480,framerate=30/1")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sample", ["doorbell", "segment_and_encode", "crop_and_classify"])
def test_an_exported_line_reads_back_with_its_pictures_and_cannot_tell_its_models_time(sample, tmp_path):
    route = neatviz.plan(neatviz.load(sample, settings={"fuse": False}))
    neatviz.export(route, tmp_path / "line.gst")
    back = neatviz.plan(neatviz.load(tmp_path / "line.gst", settings={"fuse": False}))
    assert back.buffer["fit.out"].type.shape == route.buffer["fit.out"].type.shape
    assert back.untimed
