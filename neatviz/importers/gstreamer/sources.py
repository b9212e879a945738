"""Elements that start a stream. A line seldom says what its source gives, so most guesses are made here."""

from typing import Any

from neatviz.base.files import bare_name
from neatviz.graph.tensor import YUV_FORMATS, picture_type
from neatviz.importers.growing import Size
from neatviz.importers.gstreamer.site import Carried, Site, picture_keys

_USUAL_SIZE, _USUAL_FPS = (1920, 1080), 30
_PICTURE_FILES = (".jpg", ".jpeg", ".png", ".bmp", ".webp")
_UNKNOWN_BYTES = 4096  # GStreamer's usual block


def _frames(site: Site, *, is_live: bool, is_coded: bool = False, format: str = "nv12") -> dict[str, Any]:
    """A source's keys, from the caps after it. What they leave open is guessed."""
    wanted = site.wanted
    size: Size = site.wanted_size(site.facts.get("size") or wanted.get("likely_size", _USUAL_SIZE))
    keys = picture_keys(size, wanted.get("format", format))
    keys["fps"] = wanted.get("fps", _USUAL_FPS if is_live else None)
    keys["codec"] = wanted.get("codec", "h264") if is_coded else None
    words = {"height": "{}×{}".format(*size), "format": keys["format"], "codec": keys["codec"]}
    words["fps"] = keys["fps"] and f"{keys['fps']} fps"
    stated = {*wanted} - ({"height"} if "width" not in wanted else set())
    if guessed := [said for key, said in words.items() if said and key not in stated]:
        site.guess(f"Taken as {', '.join(guessed)}, which the line does not say.")
    return keys


def camera(site: Site) -> Carried:
    if "codec" in site.wanted:
        site.guess("Its frames are compressed, so it is planned as a network camera.")
        return _coded_camera(site, jitter_ms=0)
    keys = _frames(site, is_live=True)
    return Carried(site.add("camera", **keys), fps=keys["fps"])


def _coded_camera(site: Site, **own: Any) -> Carried:
    keys = _frames(site, is_live=True, is_coded=True)
    return Carried(site.add("rtsp", **keys, **own), is_coded=not site.facts.get("decodes"), fps=keys["fps"])


def network(site: Site) -> Carried:
    if site.wanted.get("is_audio"):
        return sound(site)
    latency_ms = site.number("latency")
    jitter_ms = site.facts.get("jitter_ms") if latency_ms is None else latency_ms
    return _coded_camera(site, jitter_ms=jitter_ms, url=site.text("location", "uri"))


def file(site: Site) -> Carried:
    """The stage gets no `path`, since the file is not opened, and is seldom on this computer."""
    label = bare_name(site.text("location", "uri") or "")[:80] or None
    if site.wanted.get("is_audio"):
        return sound(site)
    if (label or "").lower().endswith(_PICTURE_FILES):
        if site.wanted.get("format") not in YUV_FORMATS and "fps" not in site.wanted:
            return Carried(site.add("image", **_frames(site, is_live=False, format="rgb"), label=label))
        site.wanted = {"codec": "mjpeg"} | site.wanted
    keys = _frames(site, is_live=False, is_coded=True)
    stage = site.add("video", **keys, label=label)
    return Carried(stage, is_coded=not site.facts.get("decodes"), fps=keys["fps"])


def by_uri(site: Site) -> Carried:
    scheme, is_uri, _ = site.choice("uri").partition("://")
    if not is_uri:
        site.guess("Its URI does not say what it is, so it is taken as a file.")
    return (file if not is_uri or scheme == "file" else camera if scheme == "v4l2" else network)(site)


def pushed(site: Site) -> Carried:
    """Frames from the application."""
    if site.wanted.get("is_audio"):
        return sound(site)
    if "codec" in site.wanted:
        return camera(site)
    if site.facts.get("is_bytes") and "width" not in site.wanted:
        size_bytes = site.number("sizemax", "blocksize") or _UNKNOWN_BYTES
        return Carried(site.add("input", shape=[size_bytes], dtype="uint8"))
    keys = _frames(site, is_live=False, format="rgb")
    if keys["fps"]:
        site.guess(f"An input has no rate of its own: for its {keys['fps']} fps, set 'run.fps'.")
    shape = picture_type(keys["width"], keys["height"], keys["format"]).shape
    return Carried(
        site.add("input", shape=list(shape), dtype="uint8", format=keys["format"]), fps=keys["fps"]
    )


def sound(site: Site) -> Carried:
    rate, channels = site.wanted.get("sample_rate", 48_000), site.wanted.get("channels", 1)
    site.guess(f"Taken as {channels}-channel sound at {rate:,} Hz, a thirtieth of a second at a time.")
    return Carried(site.add("wav", sample_rate=rate, channels=channels, seconds=0.033))


def unknown(site: Site, why: str) -> Carried:
    if site.is_last:
        return site.untimed(None, why)
    if site.wanted.get("is_audio"):
        return site.untimed(None, why, outputs={"out": _UNKNOWN_BYTES})
    keys = _frames(site, is_live=False)
    if keys["fps"]:
        site.guess(f"A task has no rate of its own: for its {keys['fps']} fps, set 'run.fps'.")
    return site.untimed(None, why, picture=picture_keys((keys["width"], keys["height"]), keys["format"]))
