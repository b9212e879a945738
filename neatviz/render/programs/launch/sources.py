"""The elements that start a line. A source that names no file or address gets a test source."""

from fractions import Fraction
from pathlib import PurePath

from neatviz.graph.tensor import TensorType
from neatviz.ops.sources import Camera, ImageFile, WavFile
from neatviz.ops.streaming import Rtsp
from neatviz.ops.video import VideoFile
from neatviz.render.programs.launch.fragments import (
    LARGEST_INT,
    RTP_NAMES,
    Fragment,
    StageSite,
    conformed,
)
from neatviz.render.programs.launch.syntax import (
    Audio,
    Chain,
    Encoded,
    Media,
    Video,
    element,
    is_writable,
)
from neatviz.render.programs.writing import is_pixels

_USUAL_FPS = 30


def stand_in(site: StageSite, real: str) -> Fragment:
    """A test source of the planned type, so that the line runs with no device, file or network."""
    planned, frames = site.output if site.stage.outputs else TensorType((0,), "uint8"), site.run.frames
    live = {"is_live": True} if site.is_live else {}
    media: Media = None
    if is_pixels(planned):
        media = _planned_video(site, site.fps or Fraction(_USUAL_FPS))
        chain = [element("videotestsrc", name=site.name, num_buffers=frames, **live), media.caps]
    elif planned.format == "audio" and planned.sample_rate:
        samples, channels = planned.shape
        media = Audio(planned.sample_rate, channels)
        chain = [
            element("audiotestsrc", name=site.name, num_buffers=frames, samplesperbuffer=samples),
            media.caps,
        ]
    else:
        size = min(planned.size_bytes, LARGEST_INT)
        chain = [element("fakesrc", name=site.name, num_buffers=frames, sizetype="fixed", sizemax=size)]
    site.say(f"is a {chain[0][0]} here. {real}")
    return Fragment(chain, media, tuple(type(site.stage.op).model_fields))


def _planned_video(site: StageSite, fps: Fraction | None) -> Video:
    return Video(site.output.format or "rgb", *site.output.picture_size, fps)


def _location(site: StageSite, key: str, text: str | None) -> str | None:
    if text and not is_writable(text):
        site.say(f"has a {key} that a launch line cannot hold: {text}")
        return None
    if text and key == "path" and not PurePath(text).is_absolute():
        site.say(f"reads {text}, so run the line in the folder of the graph file.")
    return text


def camera_source(op: Camera, site: StageSite) -> Fragment:
    return stand_in(site, "Put your camera's element, such as v4l2src, in its place.")


def input_source(op: object, site: StageSite) -> Fragment:
    return stand_in(site, "An application would push to an appsrc in its place.")


def _decoded(site: StageSite) -> tuple[Chain, Video]:
    video = _planned_video(site, site.fps)
    return [element("decodebin"), *[element("videorate")] * bool(site.fps), *conformed(video)], video


def rtsp_source(op: Rtsp, site: StageSite) -> Fragment:
    if not (url := _location(site, "url", op.url)):
        return stand_in(site, f"Nothing is received or decoded as {op.codec} until it has a 'url'.")
    source = element("rtspsrc", name=site.name, location=url, latency=round(op.jitter_ms))
    packets = [source, element(f"rtp{RTP_NAMES[op.codec]}depay")], Encoded(op.codec)
    expressed = ("url", "jitter_ms", "codec", "width", "height", "format", "fps", "mbit_per_s", "decode_on")
    return Fragment(*_decoded(site), expressed, packets)


def video_source(op: VideoFile, site: StageSite) -> Fragment:
    if not (path := _location(site, "path", op.path)):
        return stand_in(site, "Give it a 'path' to read and decode a clip.")
    chain, video = _decoded(site)
    if site.fps:
        site.say("gets its planned rate from videorate, which drops or repeats the clip's frames.")
        chain += [element("clocksync")] * site.is_live
    expressed = ("path", "width", "height", "format", "fps", "codec", "decode_on")
    return Fragment([element("filesrc", name=site.name, location=path), *chain], video, expressed)


def image_source(op: ImageFile, site: StageSite) -> Fragment:
    if not (path := _location(site, "path", op.path)):
        return stand_in(site, "Give it a 'path' to read a picture.")
    video = _planned_video(site, site.fps or Fraction(_USUAL_FPS))
    repeat = element(
        "imagefreeze", num_buffers=site.run.frames, **({"is_live": True} if site.is_live else {})
    )
    chain = [
        element("filesrc", name=site.name, location=path),
        element("decodebin"),
        repeat,
        *conformed(video),
    ]
    return Fragment(chain, video, ("path", "width", "height", "format"))


def wav_source(op: WavFile, site: StageSite) -> Fragment:
    if not (path := _location(site, "path", op.path)):
        return stand_in(site, "Give it a 'path' to read a sound.")
    audio = Audio(site.output.sample_rate or op.sample_rate, site.output.shape[1])
    chain = [element("filesrc", name=site.name, location=path), element("wavparse"), element("audioconvert")]
    return Fragment([*chain, audio.caps], audio, ("path", "sample_rate", "channels", "seconds"))
