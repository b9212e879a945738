"""What the table of elements is asked, what it answers, and the elements that several ops use."""

from dataclasses import dataclass
from fractions import Fraction

from neatviz.graph.graph import RunSettings
from neatviz.graph.tensor import TensorType
from neatviz.ops.typecheck import TypedStage
from neatviz.render.programs.launch.syntax import (
    Chain,
    Encoded,
    Item,
    Media,
    Video,
    element,
)

LARGEST_INT = 2**31 - 1  # of a property
RTP_NAMES = {"h264": "h264", "h265": "h265", "av1": "av1", "mjpeg": "jpeg"}


@dataclass(frozen=True)
class StageSite:
    """A stage at its place in the line."""

    stage: TypedStage
    name: str  # for its chief element
    given: Media
    run: RunSettings
    is_live: bool  # sources keep time, since a queue would otherwise drop nearly every frame
    encodes: bool  # in the plan, which passes a network camera's stream on as it came
    caveats: list[str]

    @property
    def output(self) -> TensorType:
        return next(iter(self.stage.outputs.values()))

    @property
    def fps(self) -> Fraction | None:
        """Of a source, if the plan paces it."""
        rate = self.run.fps or self.stage.op.frame_rate
        return Fraction(rate).limit_denominator(1001) if rate else None

    def say(self, text: str) -> None:
        self.caveats.append(f"'{self.stage.name}' {text}")


@dataclass(frozen=True)
class Fragment:
    chain: Chain
    media: Media
    expressed: tuple[str, ...] = ()  # the settings that it carries out, or that have a caveat of their own
    packets: tuple[Chain, Encoded] | None = None  # what comes before `chain`, which then only decodes


def conformed(video: Video) -> Chain:
    return [element("videoconvert"), element("videoscale"), video.caps]


def queue(depth: int, leaky: str | None = None, **properties: object) -> Item:
    """Limited by frames alone, as in the plan."""
    leak = {"leaky": leaky} if leaky else {}
    return element("queue", **properties, **leak, max_size_buffers=depth, max_size_bytes=0, max_size_time=0)
