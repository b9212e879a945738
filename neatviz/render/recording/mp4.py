"""H.264 in MP4, in the form that every browser and player takes. Each frame keeps its time."""

from collections.abc import Iterable
from fractions import Fraction
from typing import BinaryIO

import numpy as np

from neatviz.executor.playback import PlayedFrame
from neatviz.render.recording.screen import Screen

_TICK_S = Fraction(1, 90_000)  # MPEG's clock
_BT601, _BT709, _SRGB, _LIMITED_RANGE = 6, 1, 13, 1  # FFmpeg's numbers, by which a player undoes the YUV


def write_mp4(file: BinaryIO, frames: Iterable[PlayedFrame], screen: Screen, fps: Fraction) -> None:
    import av

    with av.open(file, "w", "mp4") as container:
        stream = container.add_stream("libx264", max(fps, Fraction(1)), {"preset": "veryfast", "crf": "20"})
        codec, tick = stream.codec_context, -1
        codec.width, codec.height = screen.width + screen.width % 2, screen.height + screen.height % 2
        codec.pix_fmt, codec.time_base, codec.max_b_frames = "yuv420p", _TICK_S, 0
        codec.colorspace, codec.color_range = _BT601, _LIMITED_RANGE
        codec.color_primaries, codec.color_trc = _BT709, _SRGB
        evening = (0, codec.height - screen.height), (0, codec.width - screen.width), (0, 0)

        def encode(picture: av.VideoFrame | None) -> None:
            for packet in stream.encode(picture):
                packet.duration = max(1, round(1 / fps / _TICK_S))  # only the last frame's counts
                container.mux(packet)

        for frame in frames:
            picture = av.VideoFrame.from_ndarray(np.pad(screen.draw(frame.results.buffers), evening, "edge"))
            tick = max(tick + 1, round(frame.time_s / _TICK_S))
            picture.pts, picture.time_base = tick, _TICK_S
            encode(picture)
        encode(None)
