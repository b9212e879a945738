"""What the functions in the table of elements work with: one element's place, and what reaches it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from neatviz.importers.growing import GrowingGraph, Size, quoted
from neatviz.importers.gstreamer.caps import Wanted
from neatviz.importers.gstreamer.syntax import Element

_MOST_EVERY = 10_000


@dataclass(frozen=True)
class Carried:
    """What one stream's buffers hold on a link, by the names of the stages that made it."""

    data: str
    frame: str | None = None  # the last picture, where `data` is no longer one
    boxes: str | None = None  # GStreamer attaches results to the frame
    unread: tuple[str, ...] = ()  # results that no later stage has taken yet
    is_coded: bool = False  # `data` is a source that also decodes, and the line has not decoded it yet
    leaky_queue: Mapping[str, Any] | None = None  # one that came while it was coded
    fps: float | None = None  # of its source
    interval: int = 1  # it holds every n-th frame of its source
    batch: int = 1
    pad: str = ""  # by which it last entered an element of several inputs

    @property
    def every(self) -> int | None:
        return min(self.interval, _MOST_EVERY) if self.interval > 1 else None

    @property
    def stages(self) -> tuple[str, ...]:
        return (self.data, *self.unread)


def merged(streams: Sequence[Carried], graph: GrowingGraph) -> Carried:
    """Several links into one element: the first picture, with all else attached to it."""
    first = next((each for each in streams if graph.picture(each.data)), streams[0])
    others = dict.fromkeys(name for each in streams for name in each.stages if name != first.data)
    boxes = next((each.boxes for each in streams if each.boxes), None)
    return replace(first, boxes=boxes, unread=tuple(others))


@dataclass
class Site:
    element: Element
    graph: GrowingGraph
    wanted: Wanted  # by the caps and elements after it
    facts: Mapping[str, Any]  # from its row of the table
    streams: int  # that each stage stands for
    is_last: bool
    read: set[str] = field(default_factory=set)  # the properties that were asked for
    guesses: list[str] = field(default_factory=list)
    own_stage: str | None = None

    def text(self, *keys: str) -> str | None:
        """The first of these properties that is given."""
        self.read.update(keys)
        given = self.element.properties
        return next((given[key].text for key in keys if key in given), None)

    def choice(self, *keys: str) -> str:
        return (self.text(*keys) or "").lower()

    def number(self, *keys: str) -> int | None:
        if (text := self.text(*keys)) is None:
            return None
        if whole := re.fullmatch(r"(?:\(\w+\))?(-?\d{1,12})", text):
            return int(whole[1]) if int(whole[1]) >= 0 else None  # -1 leaves it to the element
        key = next(key for key in keys if key in self.element.properties)
        self.guess(f"The {key} {quoted(text)} is no whole number, so it is not used.")
        return None

    def guess(self, sentence: str) -> None:
        self.guesses.append(sentence)

    def add(self, op: str, inputs: Sequence[str] = (), **keys: Any) -> str:
        """The stage that stands for the element, and has its name."""
        self.own_stage = self.graph.add(self.element.name or self.element.factory, op, inputs, **keys)
        return self.own_stage

    def after(self, stream: Carried, op: str, **keys: Any) -> Carried:
        """The stream, after a stage for the element has worked on its data."""
        stage = self.add(op, [stream.data], **keys, every=stream.every)
        return replace(stream, data=stage, is_coded=False)

    def untimed(self, stream: Carried | None, why: str, label: str = "", **gives: Any) -> Carried:
        """A task in the element's place. Unless it `gives` something else, it passes its type on."""
        self.guess(f"{why}, so it is untimed.")
        label = label or self.element.factory
        gives = gives or ({} if self.is_last else {"passes_on": True})
        if stream is None:
            return Carried(self.add("task", **gives, label=label))
        stage = self.add("task", stream.stages, **gives, label=label, every=stream.every)
        return replace(stream, data=stage, unread=(), is_coded=False)

    def wanted_size(self, own: Size) -> Size:
        """Where the caps give one side, the other keeps the picture's shape."""
        width, height = self.wanted.get("width"), self.wanted.get("height")
        scale = width / own[0] if width else height / own[1] if height else 0
        fitted = [max(2, round(side * scale / 2) * 2) if scale else side for side in own]
        return width or fitted[0], height or fitted[1]


def picture_keys(size: Size, format: str | None) -> dict[str, Any]:
    """A source's size and format, or a task's `picture`. YUV has no odd sizes."""
    is_odd = size[0] % 2 or size[1] % 2
    return {"width": size[0], "height": size[1], "format": "rgb" if is_odd or not format else format}
