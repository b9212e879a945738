"""What a handout shows at one position, as JSON. Whatever is the same at two positions is stored once."""

import json
from dataclasses import asdict
from typing import Any

from neatviz.base.errors import NeatvizError
from neatviz.render.canvas.svg import svg_text
from neatviz.teaching.document import COMPARING_PICTURES, Exhibit
from neatviz.teaching.host_code import Listing
from neatviz.teaching.links import first_exhibits
from neatviz.teaching.markup import paragraphs_html, previews_html
from neatviz.teaching.pictures.exhibits import Playing, Previews, draw, pickable_steps
from neatviz.teaching.planning import Position, bearing_on, refusals, tell
from neatviz.teaching.reading import Lesson


class Contents:
    """Each thing is known by its index in `stored`."""

    def __init__(self, lesson: Lesson, theme: str) -> None:
        self._lesson, self._theme = lesson, theme
        asking = first_exhibits(lesson)
        self.exhibits = (
            *lesson.file.pictures,
            *(each for each in asking if each not in lesson.file.pictures),
        )
        self._asked_about = dict.fromkeys(name for each in asking for name in lesson.variants_of(each))
        self.stored: dict[str, int] = {}
        self.size_bytes = 0
        self._views: dict[tuple[int, str, Position], int] = {}

    def variants(self, exhibit: Exhibit) -> tuple[str, ...]:
        """Those that each have a picture of their own."""
        return self._lesson.variants_of(exhibit)[: 1 if exhibit.show in COMPARING_PICTURES else None]

    def at(self, position: Position) -> int:
        telling = tell(self._lesson, position)
        words = {
            "question": (telling.question, "question"),
            "answer": (telling.answer, "answer"),
            "explanation": (telling.explanation, "explanation"),
            "problems": ("\n".join(telling.problems), "refusal"),
            "first_problems": ("\n".join(refusals(self._lesson, position, self._asked_about)), "refusal"),
        }
        views = [
            [self._view(index, name, position) for name in self.variants(exhibit)]
            for index, exhibit in enumerate(self.exhibits)
        ]
        return self._store(
            {key: self._store(paragraphs_html(*each) if each[0] else "") for key, each in words.items()}
            | {
                "form": self._store(asdict(telling.guess)),
                "solution": telling.solution and asdict(telling.solution),
                "views": views,
            }
        )

    def forget_since(self, count: int) -> None:
        """Drops all but the first `count` things."""
        while len(self.stored) > count:
            self.size_bytes -= len(self.stored.popitem()[0]) + 1
        self._views = {key: index for key, index in self._views.items() if index < count}

    def _store(self, thing: object) -> int:
        text = script_json(thing)
        if text not in self.stored:
            self.stored[text] = len(self.stored)
            self.size_bytes += len(text) + 1
        return self.stored[text]

    def _view(self, index: int, variant: str, position: Position) -> int:
        lesson, exhibit = self._lesson, self.exhibits[index]
        shown = lesson.variants_of(exhibit) if exhibit.show in COMPARING_PICTURES else (variant,)
        # A sweep marks its slider's value, even where that changes none of its variants.
        key = index, variant, position if exhibit.show == "sweep" else bearing_on(lesson, shown, position)
        if key not in self._views:
            self._views[key] = self._store(self._drawn(exhibit, variant, position))
        return self._views[key]

    def _drawn(self, exhibit: Exhibit, variant: str, position: Position) -> dict[str, Any]:
        try:
            shown = draw(self._lesson, exhibit, position, variant, self._theme)
        except NeatvizError as error:
            return {"html": self._store(paragraphs_html(error.message, "refusal"))}
        view: dict[str, Any] = {"caption": paragraphs_html(shown.caption, "caption")}
        if isinstance(shown, Previews):
            return view | {"html": self._store(previews_html(shown))}
        if isinstance(shown, Listing):
            return view | {"listing": self._store(shown.on_screen())}
        if isinstance(shown, Playing):
            return view | {"playing": self._store(shown.on_screen())}
        steps = pickable_steps(self._lesson, exhibit, position, variant) if shown.picks else {}
        return view | {
            "svg": self._store(svg_text(shown.drawing)),
            "description": shown.title,
            "picks": {group: key for group, pick in shown.picks.items() if (key := ".".join(pick)) in steps},
            "steps": {
                key: [label, self._store(paragraphs_html("\n".join(step.cost.arithmetic()), "sums"))]
                for key, (label, step) in steps.items()
            },
        }


def script_json(thing: object) -> str:
    """JSON in ASCII that can neither end the script element that holds it, nor start a comment there."""
    text = json.dumps(thing, separators=(",", ":")).replace("</", "<\\/").replace("<!", "\\u003c!")
    return text.replace("<s", "\\u003cs").replace("<S", "\\u003cS")
