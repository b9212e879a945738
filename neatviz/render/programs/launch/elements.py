"""The standard GStreamer elements for each op. An op that has none gets a placeholder in `line.py`."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any
from urllib.parse import urlsplit

from neatviz.graph.tensor import YUV_FORMATS
from neatviz.ops.pictures import ColorConvert, Resize
from neatviz.ops.queueing import Queue
from neatviz.ops.sound import G711Encode, Resample
from neatviz.ops.streaming import Encoding, Send
from neatviz.ops.views import Slice
from neatviz.render.programs.launch import sources
from neatviz.render.programs.launch.fragments import (
    LARGEST_INT,
    RTP_NAMES,
    Fragment,
    StageSite,
    queue,
)
from neatviz.render.programs.launch.syntax import (
    Audio,
    Encoded,
    Video,
    element,
    is_writable,
)

_G711_RATES = range(8000, 192_001)
# For each codec: its encoder, the property that takes kbit/s, and the most that it takes.
_ENCODERS = {
    "h264": ("x264enc", "bitrate", 2_048_000),
    "h265": ("x265enc", "bitrate", 102_400),
    "av1": ("av1enc", "target_bitrate", LARGEST_INT),
    "mjpeg": ("jpegenc", "", 0),
}
# Where to find those that are in neither the base nor the good plugins.
PLUGIN_SETS = {
    "x264enc": "ugly",
    "x265enc": "bad",
    "av1enc": "bad",
    "rtpav1pay": "Rust",
    "rtpav1depay": "Rust",
}


def _color_convert(op: ColorConvert, site: StageSite) -> Fragment | None:
    if not isinstance(site.given, Video):
        return None
    video = replace(site.given, format=op.format)
    return Fragment([element("videoconvert", name=site.name), video.caps], video, ("format",))


def _resize(op: Resize, site: StageSite) -> Fragment | None:
    if not isinstance(given := site.given, Video):
        return None
    video, pads = given.sized(op.width, op.height), op.mode == "letterbox"
    chain = [element("videoscale", name=site.name, add_borders=pads), video.caps]
    scale = max(Fraction(op.width, given.width), Fraction(op.height, given.height))
    spare_x, spare_y = (
        whole - max(1, round(part / scale))
        for whole, part in ((given.width, op.width), (given.height, op.height))
    )
    if op.mode == "crop" and (spare_x or spare_y):
        left, top = spare_x // 2, spare_y // 2
        chain.insert(0, element("videocrop", left=left, right=spare_x - left, top=top, bottom=spare_y - top))
    if pads and op.pad_value and (spare_x or spare_y):
        site.say(f"has black borders here, where the plan has the grey of pad_value: {op.pad_value}.")
    return Fragment(chain, video, ("width", "height", "mode", "pad_value"))


def _slice(op: Slice, site: StageSite) -> Fragment | None:
    """Only a region of a picture, with all its channels."""
    given, whole = site.given, site.stage.input_types[0].shape
    if (
        not isinstance(given, Video)
        or given.format in YUV_FORMATS
        or site.stage.input_types[0].channels_first
    ):
        return None
    if whole[:2] != (given.height, given.width) or whole[2:] != site.output.shape[2:]:
        return None
    (top, left, *_), (bottom, right, *_) = op.begin or (0, 0), op.end
    video = given.sized(right - left, bottom - top)
    edges = {"left": left, "right": given.width - right, "top": top, "bottom": given.height - bottom}
    return Fragment([element("videocrop", name=site.name, **edges), video.caps], video, ("begin", "end"))


def _queue(op: Queue, site: StageSite) -> Fragment:
    depth, leaky = (
        op.queueing.depth or site.run.queue_depth,
        "downstream" if op.queueing.keeps_latest else None,
    )
    return Fragment([queue(depth, leaky, name=site.name)], site.given, ("policy", "depth"))


def _tap(op: object, site: StageSite) -> Fragment:
    return Fragment([element("identity", name=site.name)], site.given)


def _encode(op: Encoding, site: StageSite) -> Fragment | None:
    if not isinstance(site.given, Video):
        return None
    factory, rate_key, most_kbps = _ENCODERS[op.codec]
    has_rate = 1 <= op.bitrate_kbps <= most_kbps
    properties: dict[str, object] = {rate_key: round(op.bitrate_kbps)} if has_rate else {}
    if factory.startswith("x26"):  # these would hold dozens of frames back, and stall the other branches
        properties["tune"] = "zerolatency"
    # Left to choose, an encoder takes RGB as 4:4:4, which has twice the samples that were planned.
    chain = (
        []
        if site.given.format == "i420"
        else [element("videoconvert"), replace(site.given, format="i420").caps]
    )
    expressed = ("codec", "fps", "convert_on", *["bitrate_kbps"] * has_rate)
    return Fragment([*chain, element(factory, name=site.name, **properties)], Encoded(op.codec), expressed)


def _udp_address(url: str) -> tuple[str, int] | None:
    try:
        parts = urlsplit(url.strip())
        is_udp = parts.scheme in ("udp", "rtp") and is_writable(url) and is_writable(parts.hostname or "")
        return (parts.hostname, parts.port) if is_udp and parts.hostname and parts.port else None
    except ValueError:
        return None


def _send(op: Send, site: StageSite) -> Fragment:
    """Video goes out as RTP. The line computes no other results, so it has none to send."""
    address = _udp_address(op.url or "")
    has_picture = any(planned.is_picture for planned in site.stage.input_types)
    must_encode = site.encodes or (has_picture and address)  # a test source has no stream to pass on
    encoder = _encode(op, replace(site, name=f"{site.name}-encoder")) if must_encode else None
    chain, media = (encoder.chain, encoder.media) if encoder else ([], site.given)
    expressed = (*(encoder.expressed if encoder else ()), "url", "encode_on")
    codec = media.codec if isinstance(media, Encoded) and media.codec in RTP_NAMES else None
    if address and codec:
        headers = {"config_interval": 1} if codec in ("h264", "h265") else {}  # for those who join late
        sink = element("udpsink", name=site.name, host=address[0], port=address[1])
        return Fragment([*chain, element(f"rtp{RTP_NAMES[codec]}pay", **headers), sink], None, expressed)
    has_video = codec or has_picture
    reason = "It needs a 'url' such as udp://HOST:PORT" if has_video else "The line sends only video"
    site.say(f"is a fakesink here{f', and not {op.url}' if op.url else ''}. {reason}.")
    return Fragment([*chain, element("fakesink", name=site.name)], None, expressed)


def _output(op: object, site: StageSite) -> Fragment:
    return Fragment([element("fakesink", name=site.name)], None)


def _resample(op: Resample, site: StageSite) -> Fragment | None:
    if not isinstance(site.given, Audio):
        return None
    audio = replace(site.given, sample_rate=op.sample_rate)
    return Fragment([element("audioresample", name=site.name), audio.caps], audio, ("sample_rate",))


def _g711_encode(op: G711Encode, site: StageSite) -> Fragment | None:
    given = site.given
    if not isinstance(given, Audio) or given.sample_rate not in _G711_RATES or given.channels > 2:
        return None
    chain = [element("audioconvert"), element(f"{op.law}lawenc", name=site.name)]
    return Fragment(chain, Encoded(f"{op.law}law"), ("law",))


def _g711_decode(op: object, site: StageSite) -> Fragment | None:
    if not isinstance(site.given, Encoded) or not site.output.sample_rate:
        return None
    audio = Audio(site.output.sample_rate, site.output.shape[1])
    return Fragment(
        [element(f"{site.given.codec}dec", name=site.name), element("audioconvert"), audio.caps], audio
    )


# Each gives None where what arrives is not what its elements take.
ELEMENTS: dict[str, Callable[[Any, StageSite], Fragment | None]] = {
    "camera": sources.camera_source,
    "rtsp": sources.rtsp_source,
    "video": sources.video_source,
    "image": sources.image_source,
    "wav": sources.wav_source,
    "input": sources.input_source,
    "color_convert": _color_convert,
    "resize": _resize,
    "slice": _slice,
    "queue": _queue,
    "tap": _tap,
    "encode": _encode,
    "send": _send,
    "output": _output,
    "resample": _resample,
    "g711_encode": _g711_encode,
    "g711_decode": _g711_decode,
}
