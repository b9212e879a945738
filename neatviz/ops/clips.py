"""Users' video files, from a path or bytes to upright RGB frames, one at a time.

FFmpeg is handed an open file and told which container it is. Left to guess, it would follow a playlist or a
list of files to other files, or to the network.
"""

import io
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from neatviz.base.errors import InputError
from neatviz.base.files import check_size, note_input
from neatviz.base.limits import MAX_CLIP_BYTES, MAX_CLIP_FRAMES, MAX_CLIP_PIXELS, MAX_PICTURE_SIDE
from neatviz.kernels.arrays import Array
from neatviz.ops.work import Codec

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

CONTAINERS = "MP4, MOV, MKV, WebM, AVI or MPEG-TS"
USUAL_FPS = Fraction(30)
# By FFmpeg's names.
_CODECS: dict[str, Codec] = {"h264": "h264", "hevc": "h265", "av1": "av1", "mjpeg": "mjpeg"}
_HEAD_BYTES = 400
_TS_PACKET_BYTES = 188
_STILL_BRANDS = (b"heic", b"heix", b"mif1", b"avif")  # photos, in the same container as MP4
_END_SLACK_S = 0.5  # by which a whole file's packets may end before its stated length
_SAVE_AGAIN = "Copy or save it again."


@dataclass(frozen=True)
class ClipFrame:
    """A clip's frame. A source takes it as it takes a picture file."""

    rgb: Array
    time_s: Fraction  # since the first frame


@dataclass(frozen=True)
class ClipFacts:
    width: int  # as it is shown: upright, with square pixels
    height: int
    fps: Fraction  # the mean, where it varies
    frames: int | None  # as its header says or implies
    codec: Codec | None  # None for one that no platform has a rate for


def container_of(head: bytes) -> str | None:
    """FFmpeg's name for the container that starts with these bytes, if it is one of ours."""
    if head[4:8] in (b"ftyp", b"moov", b"mdat", b"wide", b"free", b"skip"):
        return None if head[8:12] in _STILL_BRANDS else "mov"
    if head.startswith(b"\x1a\x45\xdf\xa3"):
        return "matroska"
    if head.startswith(b"RIFF") and head[8:12] == b"AVI ":
        return "avi"
    is_stream = head[: 3 * _TS_PACKET_BYTES : _TS_PACKET_BYTES] == b"GGG" and not head.startswith(b"GIF8")
    return "mpegts" if is_stream else None


@dataclass(frozen=True)
class Clip:
    content: Path | bytes = field(repr=False)
    size_bytes: int
    modified_ns: int = 0  # so that the facts of a file that has changed are read again

    @classmethod
    def of(cls, content: Path | bytes) -> "Clip":
        if isinstance(content, bytes):
            return cls(content, len(content))
        note_input(content)
        status = content.stat()
        return cls(content.absolute(), status.st_size, status.st_mtime_ns)

    def open(self) -> BinaryIO:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open("rb")

    @property
    def is_video(self) -> bool:
        """By its first bytes alone."""
        with self.open() as file:
            return container_of(file.read(_HEAD_BYTES)) is not None

    @property
    def facts(self) -> ClipFacts:
        return _read_facts(self)

    def frames(self) -> Generator[ClipFrame]:
        facts, first, time_s = self.facts, None, None
        with _opened(self) as (container, stream):
            for frame in _decoded(container, stream):
                stamp = None if frame.pts is None or not stream.time_base else frame.pts * stream.time_base
                first = stamp if first is None else first
                own = None if stamp is None or first is None else stamp - first
                # A time that is missing, or that runs backwards, gives way to the mean rate.
                is_sound = own is not None and time_s is not None and own > time_s
                time_s = (
                    Fraction(0) if time_s is None else own if own and is_sound else time_s + 1 / facts.fps
                )
                yield ClipFrame(_upright(frame, facts), time_s)

    def first_frame(self) -> ClipFrame:
        with closing(self.frames()) as frames:
            return next(frames)


def check_length(frames: int) -> None:
    if frames > MAX_CLIP_FRAMES:
        problem = f"The clip has more than {MAX_CLIP_FRAMES:,} frames, which is the most that a run takes."
        raise InputError(problem, "Cut it shorter, or run its start with --frames.")


@contextmanager
def _opened(clip: Clip) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    import av

    check_size("The clip", clip.size_bytes, MAX_CLIP_BYTES)
    try:
        with clip.open() as file:
            if (name := container_of(file.read(_HEAD_BYTES))) is None:
                raise InputError("The file is not a video clip.", f"Use {CONTAINERS}.")
            file.seek(0)
            limit = {"max_pixels": str(2 * MAX_CLIP_PIXELS)}  # the decoder counts its own padding too
            options = limit | {"protocol_whitelist": "none"}
            with av.open(file, "r", name, options, metadata_errors="replace") as container:
                stream = _video_stream(container, clip.size_bytes)
                stream.codec_context.options = limit
                yield container, stream
    except (av.FFmpegError, OSError) as error:
        reason = (error.strerror or "it cannot be read").rstrip(".")
        raise InputError(f"The clip is damaged: {reason[0].lower()}{reason[1:]}.", _SAVE_AGAIN) from None


def _video_stream(container: "InputContainer", size_bytes: int) -> "VideoStream":
    from av.stream import Disposition

    moving = [each for each in container.streams.video if not each.disposition & Disposition.attached_pic]
    if not moving:
        raise InputError("The file holds no video.", "Give it a clip with pictures in it.")
    stream = moving[0]
    if stream.codec_context is None:
        raise InputError("The clip's codec is unknown.", "Save it as H.264.")
    _check_frame_size(stream.codec_context.width, stream.codec_context.height)
    index = stream.index_entries
    if len(index) and index[len(index) - 1].pos + index[len(index) - 1].size > size_bytes:
        raise InputError("The clip is damaged: its end is missing.", _SAVE_AGAIN)
    return stream


def _check_frame_size(width: int, height: int) -> None:
    limit = f"{MAX_CLIP_PIXELS:,} pixels, and {MAX_PICTURE_SIDE:,} a side"
    if not width * height:  # FFmpeg also gives 0 for a size that it refuses
        raise InputError(f"The clip is damaged, or its frames are past the limit of {limit}.", _SAVE_AGAIN)
    if width * height > MAX_CLIP_PIXELS or max(width, height) > MAX_PICTURE_SIDE:
        raise InputError(f"The clip's frames are {width}×{height}; the limit is {limit}.", "Scale it down.")


def _decoded(container: "InputContainer", stream: "VideoStream") -> Iterator["VideoFrame"]:
    count, end_s = 0, 0.0
    for packet in container.demux():  # of every stream, since the sound may be what lasts longest
        if packet.pts is not None and packet.time_base:
            end_s = max(end_s, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream.index != stream.index:
            continue
        for frame in stream.decode(packet):
            if frame.is_corrupt or packet.is_corrupt:
                raise InputError(f"The clip is damaged near frame {count:,}.", _SAVE_AGAIN)
            count += 1
            yield frame
    if not count:
        raise InputError("The clip has no frame that can be decoded.", _SAVE_AGAIN)
    # Matroska has its length at the start and its index at the end, so only here does a cut show.
    if "matroska" in container.format.name and end_s + _END_SLACK_S < (container.duration or 0) / 1e6:
        raise InputError(f"The clip is damaged: it breaks off after {count:,} frames.", _SAVE_AGAIN)


@lru_cache(maxsize=2)
def _read_facts(clip: Clip) -> ClipFacts:
    with _opened(clip) as (container, stream):
        frame = next(_decoded(container, stream))
        width, height = max(1, round(frame.width * (stream.sample_aspect_ratio or 1))), frame.height
        _check_frame_size(width, height)
        rates = (
            rate for rate in (stream.average_rate, stream.guessed_rate) if rate and 0.001 <= rate <= 1000
        )
        fps = Fraction(next(rates, USUAL_FPS))
        frames = stream.frames or round((container.duration or 0) / 1e6 * fps) or None
        is_turned = _orientation(frame)[0]
        codec = _CODECS.get(stream.codec_context.codec.canonical_name)
    return ClipFacts(*((height, width) if is_turned else (width, height)), fps, frames, codec)


def _orientation(frame: "VideoFrame") -> tuple[bool, int, int]:
    """Whether rows become columns, and then the directions of the rows and of the columns.

    A phone stores the sensor's own picture, with a matrix that turns or mirrors it to be shown.
    """
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return False, 1, 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    is_turned = abs(b) > abs(a)
    down, across = (b, c) if is_turned else (d, a)
    return is_turned, -1 if down < 0 else 1, -1 if across < 0 else 1


def _upright(frame: "VideoFrame", facts: ClipFacts) -> Array:
    is_turned, down, across = _orientation(frame)
    width, height = (facts.height, facts.width) if is_turned else (facts.width, facts.height)
    rgb = frame.to_ndarray(format="rgb24", width=width, height=height)
    return np.ascontiguousarray((rgb.swapaxes(0, 1) if is_turned else rgb)[::down, ::across])
