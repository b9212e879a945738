"""Frame after frame along a route, from clips or the generated scene. Only one frame is held at a time."""

import itertools
from collections import Counter
from collections.abc import Generator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction

from neatviz.base.errors import InputError
from neatviz.executor.results import Results
from neatviz.executor.runner import Given, Runner, read_inputs, source_stages
from neatviz.ops.clips import USUAL_FPS, Clip, ClipFrame, check_length
from neatviz.route.route_graph import RouteGraph


@dataclass(frozen=True)
class PlayedFrame:
    number: int
    time_s: Fraction
    results: Results


class Playback:
    """It ends with the shortest clip, or after `frames`. Any other input is the same in every frame."""

    def __init__(self, route: RouteGraph, inputs: Mapping[str, Given], frames: int | None = None) -> None:
        self.route, self.runner, self.most_frames = route, Runner(route), frames
        sources = source_stages(route)
        given = {name: op.clip for name, op in sources.items() if op.clip} | read_inputs(route, inputs)
        self.clips = {name: each for name, each in given.items() if isinstance(each, Clip)}
        self._stills = {name: each for name, each in given.items() if not isinstance(each, Clip)}
        rates = [*(clip.facts.fps for clip in self.clips.values()), route.graph.run.fps]
        rates += [op.frame_rate for op in sources.values()]
        self.fps = Fraction(next(filter(None, rates), USUAL_FPS)).limit_denominator(1001)
        self.tally = Tally()
        check_length(self.expected_frames or 0)

    @property
    def expected_frames(self) -> int | None:
        """A clip's header may be a little off, or say nothing."""
        lengths = [self.most_frames, *(clip.facts.frames for clip in self.clips.values())]
        return min(filter(None, lengths), default=None if self.clips else 1)

    def frames(self) -> Generator[PlayedFrame]:
        with ExitStack() as readers:
            reading = {
                name: readers.enter_context(closing(clip.frames())) for name, clip in self.clips.items()
            }
            for number in itertools.islice(itertools.count(), self.most_frames or (None if reading else 1)):
                current: dict[str, ClipFrame] = {}
                for name, reader in reading.items():
                    try:
                        current[name] = next(reader)
                    except StopIteration:
                        return
                    except InputError as error:
                        error.stage = name
                        raise
                check_length(number + 1)
                results = self.runner.step({**self._stills, **current})
                self.tally.add(results)
                time_s = next((each.time_s for each in current.values()), number / self.fps)
                yield PlayedFrame(number, time_s, results)


class Tally:
    """What the frames so far came to."""

    def __init__(self) -> None:
        self.frames = 0
        self.measured_ms = 0.0
        self.ran: Counter[str] = Counter()  # by step
        self.held_back: Counter[str] = Counter()  # by a gate's step, of the frames that it looked at
        self.crops: Counter[str] = Counter()  # by stage
        self.stopped: dict[str, str] = {}
        self.notes: list[str] = []
        self._said: set[str] = set()

    def add(self, results: Results) -> None:
        self.frames += 1
        self.measured_ms += sum(results.measured_ms.values())
        self.ran.update(results.measured_ms.keys())
        self.held_back.update(results.measured_ms.keys() & results.gated.keys())
        self.crops.update(results.crop_counts)
        self.stopped.update(results.stopped)
        new = [note for note in results.notes if _gist(note) not in self._said]
        self.notes += new
        self._said.update(map(_gist, new))


def _gist(note: str) -> str:
    """A later frame's note is no news if only its figures differ, such as how much was clipped."""
    stage, _, text = note.partition("': ")
    return stage + "".join(filter(str.isalpha, text))
