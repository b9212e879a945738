"""Plays a run to its end, into the kind of file that a path's suffix names."""

from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from neatviz.base.errors import InputError
from neatviz.base.files import replacing
from neatviz.executor.playback import Playback, PlayedFrame
from neatviz.executor.results import Results
from neatviz.render.recording.mp4 import write_mp4
from neatviz.render.recording.screen import Screen
from neatviz.render.recording.values import write_jsonl, write_npz

VIDEO, LINES = ".mp4", ".jsonl"
SUFFIXES = VIDEO, LINES, ".npz"


def record(playback: Playback, path: Path | None, after_frame: Callable[[], None]) -> Results:
    """Gives the last frame's results."""
    last: dict[str, Results] = {}

    def frames() -> Iterator[PlayedFrame]:
        with closing(playback.frames()) as played:
            for frame in played:
                last["results"] = frame.results
                yield frame
                after_frame()

    if path is None:
        for _ in frames():
            pass
        return last["results"]
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise InputError(
            f"Several frames cannot be saved as '{path.name}'.", "Name a .mp4, .jsonl or .npz file."
        )
    screen = Screen(playback.route) if suffix == VIDEO else None
    with replacing(path) as new, new.open("wb") as file:
        if screen:
            playback.runner.watched = screen.buffers
            write_mp4(file, frames(), screen, playback.fps)
        elif suffix == LINES:
            write_jsonl(file, frames())
        else:
            write_npz(file, frames(), new.parent)
    return last["results"]
