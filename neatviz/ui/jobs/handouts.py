"""The job that makes a lesson's HTML file, which may plan and draw it at hundreds of positions."""

from neatviz.teaching.handout.building import Handout, make_handout
from neatviz.teaching.planning import Position
from neatviz.teaching.reading import read_lesson
from neatviz.ui.jobs.process import report_progress


def handout_of(text: str, start: Position, theme: str) -> Handout:
    """The lesson reaches the bundled models, and no other file."""
    return make_handout(read_lesson(text), start, theme, report_progress)
