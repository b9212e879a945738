"""All that the page shows of a lesson, worked out from its address. It can be made in a worker process."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache

from neatviz.base.errors import NeatvizError
from neatviz.graph.graph import Graph
from neatviz.render.canvas.sketch import Picture
from neatviz.teaching.document import COMPARING_PICTURES, LessonFile
from neatviz.teaching.links import STEP, Showing, showing_in
from neatviz.teaching.pictures.exhibits import Shown, draw, pickable_steps
from neatviz.teaching.planning import Telling, outcome, refusals, tell
from neatviz.teaching.reading import Lesson, read_lesson
from neatviz.teaching.real_offload import ModelledOffload, runnable_offload


@dataclass(frozen=True)
class Slide:
    text: str
    file: LessonFile
    showing: Showing
    telling: Telling
    picture: Shown | str  # or why there is none
    choices: tuple[str, ...]  # the variants to choose from, where the picture shows one at a time
    steps: Mapping[str, str]  # whose arithmetic can be shown: labels, by 'variant.step'
    arithmetic: tuple[str, ...]
    graphs: Mapping[str, Graph]  # by label: the variants that may be opened in the editor
    offload: ModelledOffload | None  # the one in the picture, if it can really be run


def make_slide(lesson: Lesson, query: Mapping[str, str], theme: str) -> Slide:
    showing = showing_in(lesson, query)
    exhibit, position = showing.exhibit, showing.position
    picture: Shown | str
    try:
        picture = draw(lesson, exhibit, position, showing.variant, theme)
    except NeatvizError as error:
        picture = error.message
    has_steps = isinstance(picture, Picture) and picture.picks
    steps = pickable_steps(lesson, exhibit, position, showing.variant) if has_steps else {}
    picked = steps.get(query.get(STEP, ""))
    # The other variants, even by their labels, would give the answer away.
    seen = {name for each in showing.exhibits for name in lesson.variants_of(each)}
    visible = [name for name in lesson.file.variants if showing.revealed or name in seen]
    planned = (outcome(lesson, name, position) for name in visible)
    telling = tell(lesson, position)
    if not showing.revealed:  # so would their refusals, and a broken claim
        telling = replace(
            telling, refusals=refusals(lesson, position, visible), broken_claims=(), solution=None
        )
    offloaded = (
        outcome(lesson, showing.variant, position, exhibit.set).route if exhibit.show == "offload" else None
    )
    return Slide(
        lesson.text,
        lesson.file,
        showing,
        telling,
        picture,
        () if exhibit.show in COMPARING_PICTURES else lesson.variants_of(exhibit),
        {key: label for key, (label, _) in steps.items()},
        tuple(picked[1].cost.arithmetic()) if picked else (),
        {each.name: each.route.graph for each in planned if each.route},
        runnable_offload(offloaded) if offloaded else None,
    )


def own_slide(text: str, query: Mapping[str, str], theme: str) -> Slide:
    """For a lesson that came by link or upload. It reaches the bundled models, and no other file."""
    return make_slide(_own_lesson(text), query, theme)


@lru_cache(maxsize=8)
def _own_lesson(text: str) -> Lesson:
    return read_lesson(text)
