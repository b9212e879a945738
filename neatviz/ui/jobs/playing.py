"""The Run tab's job for many frames: a clip or the moving scene through the route, as a video to watch."""

import io
import time
from collections.abc import Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass

from neatviz.analysis.playback import tally_lines
from neatviz.executor.playback import Playback, PlayedFrame
from neatviz.render.recording.mp4 import write_mp4
from neatviz.render.recording.screen import Screen
from neatviz.route.route_graph import RouteGraph
from neatviz.ui.jobs.process import report_progress

MOST_FRAMES = 600
SCENE_FRAMES = 90
_BUDGET_S = 60  # then it shows the frames that it has, well before the job's own limit
_LONGEST_SIDE = 960


@dataclass(frozen=True)
class Film:
    mp4: bytes
    width: int
    height: int
    lines: tuple[str, ...]
    notes: tuple[str, ...]


def play(route: RouteGraph, inputs: Mapping[str, bytes], most_frames: int) -> Film:
    playback, screen = Playback(route, inputs, most_frames), Screen(route, _LONGEST_SIDE)
    playback.runner.watched = screen.buffers
    began, file, endings = time.monotonic(), io.BytesIO(), list[str]()

    def frames() -> Iterator[PlayedFrame]:
        with closing(playback.frames()) as played:
            for frame in played:
                yield frame
                spent = (time.monotonic() - began) / _BUDGET_S
                report_progress(max(spent, playback.tally.frames / (playback.expected_frames or most_frames)))
                if spent >= 1:
                    endings.append(f"The page stops after {_BUDGET_S} s of work")
                    return

    write_mp4(file, frames(), screen, playback.fps)
    if playback.clips and playback.tally.frames == most_frames:
        endings.append(f"The page plays a clip's first {most_frames} frames")
    cut_short = [f"{ending}; the command 'neatviz run' plays them all." for ending in endings[:1]]
    lines = (*tally_lines(route, playback.tally), *cut_short)
    return Film(file.getvalue(), screen.width, screen.height, lines, tuple(playback.tally.notes))
