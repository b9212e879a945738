"""Caps, such as `video/x-raw,width=640`: what a link must carry. They bind whatever before them can give it."""

import re
from dataclasses import dataclass, field
from typing import Any

from neatviz.base.limits import MAX_PICTURE_SIDE
from neatviz.importers.growing import quoted
from neatviz.importers.gstreamer.shell import Description
from neatviz.importers.gstreamer.syntax import Property

Wanted = dict[str, Any]
"""By field: width, height, format, fps, keeps_shape, codec, is_audio, sample_rate and channels.

Two more are only hints: prefers_yuv, from an encoder, and likely_size, from a muxer that scales to it.
"""

_MEDIA = re.compile(r"\s*([\w-]+/[\w.+-]+)\s*(?:\([^)]*\))?\s*")
_FIELD = re.compile(
    r",\s*(?P<key>[\w-]+)\s*=\s*(?:\(\s*\w+\s*\)\s*)?(?P<value>\$?\{[^{}]*\}|\[[^][]*\]|<[^<>]*>|[^,;]*)\s*"
)
_PLACEHOLDER = re.compile(r"[$%<`]|^\{\w*\}")
_NUMBERS = {
    "width": ("width", MAX_PICTURE_SIDE),
    "height": ("height", MAX_PICTURE_SIDE),
    "framerate": ("fps", 100_000),
    "rate": ("sample_rate", 768_000),
    "channels": ("channels", 64),
}
_CODECS = {"h264": "h264", "h265": "h265", "av1": "av1", "jpeg": "mjpeg"}
_SAME_SIZE = {
    **{"RGB": "rgb", "BGR": "bgr", "GRAY8": "gray", "RGBP": "rgb", "BGRP": "bgr"},
    **{"NV12": "nv12", "NV21": "nv12", "I420": "i420", "YV12": "i420"},
}


@dataclass
class Caps:
    wanted: Wanted = field(default_factory=dict)
    guesses: list[str] = field(default_factory=list)


def read_caps(given: Property, description: Description) -> Caps:
    text = re.sub(r"[\\\"']", " ", given.raw)  # keeps every column
    caps, media = Caps(), _MEDIA.match(text)
    if not media:
        if text.strip() == "ANY" or _PLACEHOLDER.search(text):
            return Caps({}, [f"The caps {quoted(given.text)} fix nothing that can be read."])
        raise description.error(given.start, "These are not caps.", "Start with a type, such as video/x-raw.")
    kind, position = media[1].lower(), media.end()
    caps.wanted |= _codec(kind) | ({"is_audio": True} if kind.startswith("audio/") else {})
    while found := _FIELD.match(text, position):
        key, value, position = found["key"].lower(), found["value"].strip(), found.end()
        try:
            _read_field(caps, key, value)
        except ValueError as error:
            problem = f"The {key} cannot be {quoted(value)}."
            raise description.error(given.start + found.start("value"), problem, str(error)) from None
    rest = text[position:].strip(", \n")
    if rest.startswith(";") and rest != ";":
        caps.guesses.append("Of several caps, the first is taken.")
    elif _PLACEHOLDER.search(rest):
        caps.guesses.append(f"{quoted(rest)} in the caps has no value here.")
    elif rest.strip(";") and kind != "application/x-rtp":  # whose parameter sets hold commas
        fix = "Write their fields as ',key=value', and end them with ' ! '."
        index = given.start + text.index(rest, position)
        raise description.error(index, f"{quoted(rest)} cannot stand in caps.", fix)
    return caps


def _codec(text: str) -> Wanted:
    return next(({"codec": own} for word, own in _CODECS.items() if word in text.lower()), {})


def _read_field(caps: Caps, key: str, value: str) -> None:
    """A bad value raises ValueError, with the fix."""
    if key == "encoding-name":
        caps.wanted |= _codec(value)
    elif key == "pixel-aspect-ratio":
        caps.wanted["keeps_shape"] = True
    if key not in (*_NUMBERS, "format") or (key == "format" and caps.wanted.get("is_audio")):
        return
    if _PLACEHOLDER.search(value) or value.startswith("["):
        caps.guesses.append(f"The {key} {quoted(value)} is no single value, so it is not used.")
        return
    if value.startswith("{"):
        value = re.sub(r"\(\w+\)", "", value).strip("{}").split(",")[0].strip()
        caps.guesses.append(f"Of several values for the {key}, the first is taken.")
    if key == "format":
        caps.wanted["format"] = _format(value.upper(), caps.guesses)
    elif number := _number(key, value):
        caps.wanted[_NUMBERS[key][0]] = number


def _number(key: str, value: str) -> float:
    """A rate of 0 means one that varies."""
    most = _NUMBERS[key][1]
    if key == "framerate":
        if rate := re.fullmatch(r"(\d{1,9}(?:\.\d+)?)(?:\s*/\s*([1-9]\d{0,8}))?", value):
            fps = round(float(rate[1]) / int(rate[2] or 1), 3)
            if fps <= most:
                return int(fps) if fps.is_integer() else fps
        raise ValueError(_fix(value, "Write a fraction, such as 30/1."))
    if not re.fullmatch(r"\d{1,9}", value) or not 1 <= int(value) <= most:
        raise ValueError(_fix(value, f"Write a whole number from 1 to {most:,}."))
    return int(value)


def _fix(value: str, usual: str) -> str:
    return "A ',' or a '!' may be missing after the value." if len(value.split()) > 1 else usual


def _format(name: str, guesses: list[str]) -> str:
    if not re.fullmatch(r"\w+", name):
        raise ValueError(_fix(name, "Write a name such as NV12 or RGB."))
    if name in _SAME_SIZE:
        return _SAME_SIZE[name]
    nearest = next((own for own in ("rgb", "bgr", "gray") if own.upper() in name), "nv12")
    guesses.append(f"The format {name[:20]} is planned as {nearest}, whose frames differ in size.")
    return nearest
