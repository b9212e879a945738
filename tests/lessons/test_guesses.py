"""What a guess is set beside, and the order in which a clicker goes."""

import pytest

from neatviz.base.errors import InputError
from neatviz.teaching.beats import advanced, beats
from neatviz.teaching.checking import check_everywhere
from neatviz.teaching.planning import every_position, outcome, start_position, tell
from neatviz.teaching.reading import bundled_lesson, lesson_paths, read_lesson
from neatviz.ui.lessons.slides import make_slide
from tests.lessons.texts import SMALL


def told(guess):
    lesson = read_lesson(f"{SMALL}guess: {guess}\n")
    return tell(lesson, start_position(lesson))


@pytest.mark.parametrize("name", lesson_paths())
def test_each_lesson_has_one_computed_answer_to_its_guess_and_keeps_it_back(name):
    lesson = bundled_lesson(name)
    for position in every_position(lesson):
        solution = tell(lesson, position).solution
        assert solution.number is not None or len(solution.right) == 1, position
    assert make_slide(lesson, {}, "light").telling.solution is None


def test_the_right_choice_follows_the_plans():
    lesson, seen = bundled_lesson("offload"), set()
    for position in every_position(lesson):
        cpu, gpu = (outcome(lesson, name, position).route.latency_ms for name in ("mul_cpu", "mul_gpu"))
        seen.add(shown := tell(lesson, position).solution.shown)
        assert shown == ("Multiplying" if gpu < cpu else "Neither")
    assert len(seen) == 2


@pytest.mark.parametrize(
    ("guess", "shown"),
    [
        ("{number: gpu.copied}", "8 MB"),  # a million float32 values, there and back
        ("{number: gpu.copied, unit: KB}", "8,000 kB"),
        ("{number: gpu.copies, unit: copies}", "2 copies"),
        ("{number: gpu.sum.writes / gpu.copied, unit: '%'}", "50%"),
    ],
)
def test_a_number_is_given_in_the_unit_that_was_asked_for(guess, shown):
    assert told(guess).solution.shown == shown


def test_a_lesson_without_a_guess_asks_for_words():
    telling = told("")
    assert (telling.guess.is_number, telling.guess.choices, telling.solution) == (False, (), None)


def test_check_finds_a_position_at_which_no_choice_is_right():
    lesson = read_lesson(SMALL + "guess:\n  choices: {Few: size = 1000, Many: size = 1000000}\n")
    with pytest.raises(InputError, match="line 31: No choice is right at size = 4,000,000"):
        check_everywhere(lesson)


def test_a_clicker_meets_every_beat_of_every_lesson_in_order_and_the_same_going_back():
    wanted = [
        (name, {"present": "1"} | beat)
        for name in lesson_paths()
        for beat in beats(bundled_lesson(name).file)
    ]
    for order, by in ((wanted, 1), (wanted[::-1], -1)):
        name, query = order[0]
        for expected in [*order[1:], order[-1]]:  # it stays at the end
            name, query = advanced(name, bundled_lesson(name).file, query, by)
            assert (name, query) == expected


def test_a_clicker_keeps_the_controls_and_stays_in_a_lecturers_own_lesson():
    file, query, seen = read_lesson(SMALL).file, {"text": "packed", "set.size": "1000"}, []
    for _ in range(3):
        name, query = advanced("own", file, query, 1)
        seen.append(query["picture"])
    assert seen == ["latency", "sweep", "sweep"]
    assert (name, query["text"], query["set.size"]) == ("own", "packed", "1000")
