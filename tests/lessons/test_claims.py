"""What the lessons say is what the planner finds."""

from itertools import product

import pytest

from neatviz.teaching.planning import (
    Position,
    broken_claims,
    every_position,
    outcome,
    start_position,
    tell,
)
from neatviz.teaching.reading import bundled_lesson, lesson_paths, read_lesson
from tests.lessons.texts import SMALL, changed


def test_there_are_eleven_lessons_and_each_makes_claims():
    assert len(lesson_paths()) == 11
    assert all(len(bundled_lesson(name).claims) >= 4 for name in lesson_paths())


@pytest.mark.parametrize("name", lesson_paths())
def test_every_claim_holds_at_every_position(name):
    lesson = bundled_lesson(name)
    for position in every_position(lesson):
        telling = tell(lesson, position)
        assert telling.broken_claims == (), position
        assert len(telling.answer.splitlines()) == len(lesson.texts["answer"]), position
        assert all("cannot start" in refusal for refusal in telling.refusals), position


@pytest.mark.parametrize("name", lesson_paths())
def test_no_claim_is_excused_everywhere_by_its_condition(name):
    """Each claim, turned into its opposite, must fail somewhere."""
    opposites = {"<": ">=", "<=": ">", "=": "!=", "!=": "=", ">=": "<", ">": "<="}
    lesson = bundled_lesson(name)
    turned = [
        claim.text.replace(f" {claim.statement.relation} ", f" {opposites[claim.statement.relation]} ", 1)
        for claim in lesson.claims
    ]
    contrary = read_lesson(lesson.text.partition("\nclaims:")[0] + f"\nclaims: {turned}")
    assert {claim for at in every_position(contrary) for claim in broken_claims(contrary, at)} == set(turned)


def test_a_claim_that_is_false_at_one_position_is_caught_there():
    lesson = read_lesson(SMALL + "  - gpu.copied < 10000000\n")
    broken = [broken_claims(lesson, position) for position in every_position(lesson)]
    assert broken == [(), (), ("gpu.copied < 10000000",)]


def test_numbers_follow_the_control():
    lesson = read_lesson(SMALL)
    telling = tell(lesson, start_position(lesson).moved("size", 4_000_000))
    assert telling.question == "Is adding 4,000,000 values faster on the GPU?"
    # 16 MB each way at 12.3 and 13.2 GB/s, 0.128 ms on the GPU, and 0.031 ms of launch and latency.
    assert telling.answer == "No, it takes\n2.67 ms and copies 32 MB."


def test_a_variant_without_a_route_says_why_and_its_paragraphs_and_claims_fall():
    lesson = read_lesson(changed("stages.sum.pin: GPU", "stages.sum.pin: GPU, stages.sum.launch.block: 2048"))
    telling = tell(lesson, start_position(lesson))
    (refusal,) = telling.refusals
    assert "2,048 threads, and 1,024 fit" in refusal
    assert telling.answer == ""
    assert len(telling.broken_claims) == 2


def test_students_can_match_the_optimum_and_never_beat_it():
    lesson = bundled_lesson("beat_the_planner")
    start = start_position(lesson)
    choices = tell(lesson, start).pin_choices
    latencies = []
    for processors in product(*choices.values()):
        pins = tuple(zip(choices, processors, strict=True))
        route = outcome(lesson, "yours", Position(start.values, pins)).route
        assert [(step, route.step[step].processor) for step in choices] == list(pins)
        latencies.append(route.latency_ms)
    assert len(latencies) == 32
    assert min(latencies) == outcome(lesson, "best", start).route.latency_ms


def test_a_variant_with_an_untimed_stage_is_said_to_be_too_quick():
    lesson = read_lesson(
        """
        neatviz_lesson: 1
        title: Unknown work
        question: How long?
        answer: It takes {open.latency}.
        graph: {stages: {find: {op: task}}}
        variants: {open: {label: Open}, timed: {label: Timed, set: {stages.find.time_ms: 2}}}
        """
    )
    (problem,) = tell(lesson, start_position(lesson)).problems
    assert problem.startswith("Open: the work of 'find' is unknown")
