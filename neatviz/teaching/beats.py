"""The order in which a clicker goes through a lesson: the question, the answer with each picture, and why."""

from collections.abc import Mapping

from neatviz.teaching.document import LessonFile
from neatviz.teaching.links import ANSWER, PART, PICTURE, PRESENT, STEP, VARIANT, WHY, part_in
from neatviz.teaching.pictures.offload import STEP_NAMES
from neatviz.teaching.reading import bundled_lesson, lesson_paths

Beat = dict[str, str]  # the keys of a link that say what is on the screen


def beats(file: LessonFile) -> list[Beat]:
    """A picture that came with the question is not shown again, unless the lesson has no other."""
    found: list[Beat] = [{}]
    for exhibit in [each for each in file.pictures if not each.before_answer] or file.pictures:
        shown = {ANSWER: "1", PICTURE: exhibit.slug}
        parts = range(2, len(STEP_NAMES) + 1) if exhibit.show == "code" else ()
        found += [shown, *(shown | {PART: str(part)} for part in parts)]
    return found + [{ANSWER: "1", PICTURE: WHY}] * bool(file.explanation)


def _place(file: LessonFile, query: Mapping[str, str]) -> int:
    if query.get(ANSWER) != "1":
        return 0
    own = [(at, beat) for at, beat in enumerate(beats(file)) if at and beat[PICTURE] == query.get(PICTURE)]
    return max((at for at, beat in own if part_in(beat) <= part_in(query)), default=1)


def advanced(name: str, file: LessonFile, query: Mapping[str, str], by: int) -> tuple[str, dict[str, str]]:
    """The lesson and the query that are one beat on (1) or back (-1). Past its end lies the next bundled lesson."""
    own, place = beats(file), _place(file, query) + by
    if 0 <= place < len(own):
        # The variant that was chosen stays through the six steps of one listing.
        left = (ANSWER, PICTURE, PART, STEP) + (VARIANT,) * (own[place].get(PICTURE) != query.get(PICTURE))
        return name, {key: value for key, value in query.items() if key not in left} | own[place]
    names = list(lesson_paths())
    if name not in names or not 0 <= names.index(name) + by < len(names):
        return name, dict(query)
    name = names[names.index(name) + by]
    return name, {PRESENT: "1"} | beats(bundled_lesson(name).file)[0 if by > 0 else -1]
