"""Damaged lessons, and links to them."""

import pytest

from neatviz.base.yaml_document import read_yaml
from neatviz.teaching.links import showing_in
from neatviz.teaching.planning import tell
from neatviz.teaching.reading import read_lesson
from neatviz.teaching.summaries import telling_text
from tests.fuzz.damage import ODD_VALUES, PIECES, fuzz, one_json, with_odd_text, with_odd_values
from tests.lessons.texts import SMALL

GUESSES = [
    "guess: {ask: How long, number: gpu.latency / 2 + cpu.sum.time, unit: ms}\n",
    "guess: {ask: How many, number: gpu.copies * size}\n",
    "guess:\n  ask: Which\n  choices: {GPU: gpu.latency < cpu.latency, CPU: [cpu.latency <= gpu.latency, size > 9]}\n",
]
SCRAPS = [*PIECES, *"()/*+<=.0", " / 0", " * 1e308", " when ", "size", "gpu.", "{size}"]


def told(text, query):
    lesson = read_lesson(text)
    position = showing_in(lesson, query).position
    assert telling_text(lesson, position, tell(lesson, position))


def lesson_text(rng):
    told(with_odd_text(rng, SMALL + rng.choice(GUESSES), SCRAPS), {})


def guess_text(rng):
    told(SMALL + with_odd_text(rng, rng.choice(GUESSES), SCRAPS), {})


def lesson_values(rng):
    document = read_yaml(SMALL + rng.choice(GUESSES))[0]
    told(one_json(with_odd_values(rng, document, mostly_in=rng.choice(list(document)))), {})


def lesson_link(rng):
    keys = rng.sample(["set.size", "set.", "pin.sum", "pin.a", "pin.", "answer", "picture", "of"], 3)
    told(SMALL + rng.choice(GUESSES), {key: str(rng.choice([*ODD_VALUES, "GPU", "sweep"])) for key in keys})


@pytest.mark.parametrize("attempt", [lesson_text, guess_text, lesson_values, lesson_link])
def test_each_ends_in_an_answer_or_a_message(attempt):
    fuzz(attempt, 30)
