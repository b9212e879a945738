"""Elements and caps as text. GStreamer's parser has one layer of quoting, and the shell adds another."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

Item = tuple[str, ...]  # an element with its properties, caps, or a reference such as 't.'
Chain = list[Item]  # each is linked to the next

_PLAIN = re.compile(r"[\w./+-]+", re.ASCII)
_FORMATS = {"rgb": "RGB", "bgr": "BGR", "gray": "GRAY8", "nv12": "NV12", "i420": "I420"}
_SHELL_WIDTH = 100


@dataclass(frozen=True)
class Video:
    """Raw frames, as they really are at one place in the line."""

    format: str
    width: int
    height: int
    fps: Fraction | None  # None is a file's own

    @property
    def caps(self) -> Item:
        rate = f",framerate={self.fps.numerator}/{self.fps.denominator}" if self.fps else ""
        size = f"width={self.width},height={self.height}"
        # Without square pixels, videoscale would keep a picture's shape by changing theirs.
        return (f"video/x-raw,format={_FORMATS[self.format]},{size}{rate},pixel-aspect-ratio=1/1",)

    def sized(self, width: int, height: int) -> "Video":
        return replace(self, width=width, height=height)


@dataclass(frozen=True)
class Audio:
    sample_rate: int
    channels: int

    @property
    def caps(self) -> Item:
        return (f"audio/x-raw,format=F32LE,rate={self.sample_rate},channels={self.channels}",)


@dataclass(frozen=True)
class Encoded:
    codec: str


Media = Video | Audio | Encoded | None  # None is bytes of no known kind


def element(factory: str, **properties: object) -> Item:
    """Underscores in a property's name stand for hyphens."""
    return (factory, *(f"{key.replace('_', '-')}={_value(value)}" for key, value in properties.items()))


def is_writable(text: str) -> bool:
    """Whether the parser gives this value back as it is, from a line that fits in a comment.

    It takes a last backslash to escape the closing quote, unwraps a second pair of quotes, and reads NULL as none.
    """
    return text.isprintable() and not text.endswith("\\") and not text.startswith('"') and text != "NULL"


def _value(value: object) -> str:
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if _PLAIN.fullmatch(text) else '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def parser_form(chains: Sequence[Chain]) -> str:
    """For gst_parse_launch."""
    return "  ".join(" ! ".join(" ".join(item) for item in chain) for chain in chains)


def shell_form(chains: Sequence[Chain]) -> str:
    """gst-launch-1.0 takes each word as an argument of its own, so each is quoted alone."""
    lines = ["gst-launch-1.0 -e"]
    for chain in chains:
        first, *others = (" ".join(map(shlex.quote, item)) for item in chain)
        lines.append(f"  {first}")
        for text in others:
            if len(lines[-1]) + len(text) < _SHELL_WIDTH:
                lines[-1] += f" ! {text}"
            else:
                lines.append(f"    ! {text}")
    return " \\\n".join(lines)
