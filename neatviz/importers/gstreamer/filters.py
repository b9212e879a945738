"""Elements that work on one stream's pictures or sound, and those that hold, code or pass it."""

from dataclasses import replace
from typing import Any

from neatviz.base.limits import MAX_TIME_MS
from neatviz.graph.tensor import YUV_FORMATS
from neatviz.importers.growing import Size
from neatviz.importers.gstreamer.site import Carried, Site, picture_keys

_YES = ("true", "1", "yes")
_LEAKS = ("1", "2", "upstream", "downstream")
_QUARTER_TURNS = (
    *("clockwise", "counterclockwise", "upper-left-diagonal", "upper-right-diagonal"),
    *("90r", "90l", "ul-lr", "ur-ll", "1", "3", "6", "7"),
)


def nothing(site: Site, stream: Carried) -> Carried:
    return stream


def unknown(site: Site, stream: Carried, why: str) -> Carried:
    """Caps after it that nothing before it could meet are taken to be its doing."""
    if (picture := site.graph.picture(stream.data)) and not site.is_last:
        size, format = site.wanted_size(picture.picture_size), site.wanted.get("format", picture.format)
        if (size, format) != (picture.picture_size, picture.format):
            return site.untimed(stream, why, picture=picture_keys(size, format))
    return site.untimed(stream, why)


def identity(site: Site, stream: Carried) -> Carried:
    if sleep_us := site.number("sleep-time"):
        return site.after(stream, "task", passes_on=True, time_ms=sleep_us / 1000)
    if name := site.element.name:  # as an exported line marks what GStreamer cannot do
        return site.untimed(stream, "An identity with a name is taken to stand for other work", label=name)
    return stream


def conformed(site: Site, stream: Carried, size: Size | None, format: str | None) -> Carried:
    """The stream with pictures of this size and format. What is so already takes no stage."""
    if not (picture := site.graph.picture(stream.data)):
        return stream
    size, format = size or picture.picture_size, format or picture.format
    if format in YUV_FORMATS and (size[0] % 2 or size[1] % 2):
        site.guess(f"It is planned in rgb, as {format} cannot be {size[0]}×{size[1]}.")
        format = "rgb"
    steps: list[tuple[str, dict[str, Any]]] = []
    if format != picture.format:
        steps.append(("color_convert", {"format": format}))
    if size != picture.picture_size:
        pads = site.choice("add-borders", "enable-padding") or str(site.wanted.get("keeps_shape")).lower()
        mode = "letterbox" if pads in _YES else "stretch"
        steps.append(("resize", {"width": size[0], "height": size[1], "mode": mode}))
    for op, keys in reversed(steps) if format in YUV_FORMATS else steps:  # only the YUV side must be even
        stream = site.after(stream, op, **keys)
    return stream


def convert(site: Site, stream: Carried) -> Carried:
    """A scaler, a colour converter, or both in one."""
    if not (picture := site.graph.picture(stream.data)):
        return stream
    size, format = None, None
    if site.facts.get("scales"):
        site.wanted = site.wanted | {key: side for key in ("width", "height") if (side := site.number(key))}
        size = site.wanted_size(picture.picture_size)
    if site.facts.get("converts") and not (format := site.wanted.get("format")):
        is_yuv = picture.format in YUV_FORMATS
        if site.wanted.get("prefers_yuv"):
            format = None if is_yuv else "nv12"
        elif is_yuv and size in (None, picture.picture_size):
            format = "rgb"
            site.guess("No caps say what it converts to, so that is taken as rgb.")
    return conformed(site, stream, size, format)


def meet_caps(site: Site, stream: Carried) -> Carried:
    """The elements before it have usually met them."""
    if stream.is_coded or not (picture := site.graph.picture(stream.data)):
        return stream
    met = conformed(site, stream, site.wanted_size(picture.picture_size), site.wanted.get("format"))
    if met.data != stream.data:
        site.guess("No element before these caps can meet them, so this stage was added.")
    return met


def rate(site: Site, stream: Carried) -> Carried:
    asked = min(filter(None, (site.wanted.get("fps"), site.number("max-rate"))), default=None)
    if not asked:
        return stream
    if not stream.fps:
        site.guess(f"Its own rate is unknown, so the change to {asked:g} fps is left out. Set 'fps'.")
        return stream
    own = stream.fps / stream.interval
    step = max(1, round(own / asked))
    if abs(own / step - asked) > asked / 100:
        site.guess(f"The change to {asked:g} fps after it is planned as {own / step:.4g} fps.")
    return replace(stream, interval=stream.interval * step)


def crop_or_turn(site: Site, stream: Carried) -> Carried:
    why = f"No op does what {site.element.factory} does"
    if not (picture := site.graph.picture(stream.data)):
        return site.untimed(stream, why)
    width, height = picture.picture_size
    width -= (site.number("left") or 0) + (site.number("right") or 0)
    height -= (site.number("top") or 0) + (site.number("bottom") or 0)
    if site.choice("method", "video-direction") in _QUARTER_TURNS:
        width, height = height, width
    return site.untimed(stream, why, picture=picture_keys(site.wanted_size((width, height)), picture.format))


def queue(site: Site, stream: Carried) -> Carried:
    leaky, depth = site.choice("leaky"), site.number("max-size-buffers")
    keys = {"policy": "latest" if leaky in _LEAKS else "block", "depth": min(depth or 0, 10_000) or None}
    if leaky in ("1", "upstream"):
        site.guess("The queue drops new frames, and is planned as dropping old ones.")
    elif leaky not in (*_LEAKS, "", "0", "no"):
        site.guess("The queue's 'leaky' is not no, upstream or downstream, so it is taken to block.")
    if leaky in _LEAKS and not depth:
        site.guess("The leaky queue has no max-size-buffers, so it is taken to hold one frame.")
    if stream.is_coded:  # reading and decoding are one stage, with no room for a queue between them
        return replace(stream, leaky_queue=keys) if leaky in _LEAKS else stream
    if len(site.graph.outputs[stream.data]) > 1:
        if leaky in _LEAKS:
            site.guess("The leaky queue after it is left out, as a queue holds one tensor.")
        return stream
    return site.after(stream, "queue", **keys)


def smooth_arrival(site: Site, stream: Carried) -> Carried:
    """A jitter buffer belongs to its network source's stage."""
    source = site.graph.entries[stream.data]
    if "jitter_ms" in source:
        latency_ms = site.number("latency")
        source["jitter_ms"] = min(
            source["jitter_ms"] + (200 if latency_ms is None else latency_ms), MAX_TIME_MS
        )
    return stream


def decode(site: Site, stream: Carried) -> Carried:
    """A source does its own decoding."""
    if stream.frame and site.graph.outputs[stream.data][0].format == "opaque":
        picture = site.graph.outputs[stream.frame][0]
        why = "Only a source's own frames can be decoded"
        return site.untimed(stream, why, picture=picture_keys(picture.picture_size, picture.format))
    if site.facts.get("is_foreign") and stream.is_coded:
        site.guess(f"No platform has the codec of {site.element.factory}, so its decoding is timed as h264.")
    if stream.leaky_queue:
        stage = site.graph.add("newest", "queue", [stream.data], **stream.leaky_queue, every=stream.every)
        site.graph.guess(stage, "In the line this queue comes before the decoder.")
        stream = replace(stream, data=stage, leaky_queue=None)
    step = site.number("drop-frame-interval") or 1
    return replace(stream, is_coded=False, interval=stream.interval * step)


def encode(site: Site, stream: Carried) -> Carried:
    bitrate = site.number("bitrate", "bps", "target-bitrate", "enc-bitrate")
    kbps = bitrate and (bitrate // 1000 if site.facts.get("in_bits") else bitrate)
    if not kbps:
        site.guess("Its bit rate is taken as 4,000 kbit/s.")
    codec = site.facts.get("codec") or ("h265" if "265" in site.choice("enc-type", "codec") else "h264")
    fps = stream.fps and (stream.fps if stream.interval == 1 else round(stream.fps / stream.interval, 3))
    encoded = site.after(
        stream, "encode", codec=codec, bitrate_kbps=kbps or None, fps=None if fps == 30 else fps
    )
    return replace(encoded, frame=stream.data)


def resample(site: Site, stream: Carried) -> Carried:
    wanted, own = site.wanted.get("sample_rate"), site.graph.outputs[stream.data][0].sample_rate
    return stream if wanted in (None, own) else site.after(stream, "resample", sample_rate=wanted)


def as_op(site: Site, stream: Carried) -> Carried:
    """An element whose row holds its whole stage."""
    return site.after(stream, **site.facts)
