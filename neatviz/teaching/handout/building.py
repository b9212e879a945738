"""Puts a handout together, within limits on its positions, its size and the time that it takes."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import product
from pathlib import Path
from string import Template

from neatviz.base.files import replacing
from neatviz.render.canvas.palette import THEMES
from neatviz.render.documents.scripts import joined_script
from neatviz.render.options import choose
from neatviz.teaching.beats import beats
from neatviz.teaching.document import shown_value
from neatviz.teaching.handout.contents import Contents, script_json
from neatviz.teaching.handout.stops import Place, grow_stops
from neatviz.teaching.links import WHY, first_exhibits, lesson_key
from neatviz.teaching.markup import WEB, style_sheet
from neatviz.teaching.planning import Position, tell
from neatviz.teaching.reading import Lesson

_STYLE_SHEETS = ("words", "guess", "picture", "listing", "playing", "handout")


@dataclass(frozen=True)
class HandoutLimits:
    """The position that it opens at is kept whatever it takes."""

    positions: int = 500
    size_bytes: int = 8_000_000
    seconds: float = 60


@dataclass(frozen=True)
class Handout:
    html: str
    remarks: tuple[str, ...]  # what was left out. The file says so too


@dataclass(frozen=True)
class _Axis:
    """A control, or the choice of a processor for a step."""

    label: str
    values: tuple[str, ...]
    start: int
    is_slider: bool = False


def make_handout(
    lesson: Lesson,
    start: Position,
    theme: str,
    on_progress: Callable[[float], object] = lambda _: None,
    limits: HandoutLimits = HandoutLimits(),
) -> Handout:
    theme, deadline = choose("theme", theme, THEMES), time.monotonic() + limits.seconds
    contents, controls, pins = Contents(lesson, theme), lesson.file.controls, tell(lesson, start).pin_choices
    axes = [
        _Axis(each.label, tuple(map(shown_value, each.values)), each.values.index(value), each.is_slider)
        for each, (_, value) in zip(controls.values(), start.values, strict=True)
    ]
    axes += [_Axis(step, able, able.index(start.processor_for(step, able))) for step, able in pins.items()]
    counts, first = [len(axis.values) for axis in axes], tuple(axis.start for axis in axes)

    def position_at(place: Place) -> Position:
        values = ((name, each.values[at]) for (name, each), at in zip(controls.items(), place, strict=False))
        chosen = (
            (step, able[at]) for (step, able), at in zip(pins.items(), place[len(controls) :], strict=True)
        )
        return Position(tuple(values), tuple(sorted(chosen)))

    held = {first: contents.at(position_at(first))}

    def add(places: list[Place]) -> bool:
        count, new = len(contents.stored), {}
        for place in places:
            if is_in_time := time.monotonic() < deadline:
                new[place] = contents.at(position_at(place))
            if not is_in_time or contents.size_bytes > limits.size_bytes:
                contents.forget_since(count)
                return False
            on_progress((len(held) + len(new)) / min(math.prod(counts), limits.positions))
        held.update(new)
        return True

    stops = grow_stops(counts, first, limits.positions, add)
    remarks = _remarks(axes, stops)
    outline = _outline(lesson, contents) | {
        "controls": [
            {"label": axis.label, "is_slider": axis.is_slider, "start": own.index(axis.start)}
            | {"values": [axis.values[at] for at in own]}
            for axis, own in zip(axes, stops, strict=True)
        ],
        "positions": [held[place] for place in product(*stops)],
    }
    html = Template((WEB / "handout.html").read_text(encoding="utf-8")).substitute(
        title=escape(lesson.file.title),
        theme=theme,
        remarks=escape(" ".join(remarks)),
        styles="".join(map(style_sheet, _STYLE_SHEETS)),
        outline=script_json(outline),
        stored=f"[{','.join(contents.stored)}]",
        script=joined_script(WEB / "handout.js"),
    )
    return Handout(html, remarks)


def save_handout(lesson: Lesson, start: Position, path: Path, theme: str) -> tuple[str, ...]:
    """Gives its remarks. A path that cannot be written is refused before the work begins."""
    with replacing(path) as new:
        handout = make_handout(lesson, start, theme)
        new.write_bytes(handout.html.encode(errors="replace"))
    return handout.remarks


def _remarks(axes: Sequence[_Axis], stops: Sequence[Sequence[int]]) -> tuple[str, ...]:
    thinned = [
        f"'{axis.label}' has {len(own)} of its {len(axis.values)} values"
        for axis, own in zip(axes, stops, strict=True)
        if len(own) < len(axis.values)
    ]
    return (f"To keep this file small and quick to make, {', and '.join(thinned)}.",) if thinned else ()


def _outline(lesson: Lesson, contents: Contents) -> dict[str, object]:
    file, asking = lesson.file, first_exhibits(lesson)
    return {
        "key": lesson_key(lesson.text),
        "beats": beats(file),
        "why": WHY if file.explanation else None,
        "exhibits": [
            {
                "slug": exhibit.slug,
                "heading": exhibit.heading,
                "variants": [[name, file.variants[name].label] for name in contents.variants(exhibit)],
                "with_question": exhibit in asking,
                "with_answer": exhibit in file.pictures,
            }
            for exhibit in contents.exhibits
        ],
    }
