"""A lesson's words, pictures and checks agree with each other."""

import re

import pytest

from neatviz.base.errors import InputError
from neatviz.teaching.checking import check_everywhere
from neatviz.teaching.pictures.offload import offload_picture
from neatviz.teaching.planning import every_position, outcome, start_position, tell
from neatviz.teaching.quantities import ROUTE_QUANTITIES, format_time
from neatviz.teaching.reading import bundled_lesson, lesson_paths, read_lesson
from neatviz.ui.lessons.slides import make_slide
from tests.lessons.test_pictures import picture_of, words_in
from tests.lessons.texts import SMALL, changed


def times_in(words):
    return [float(number.replace(",", "")) for number in re.findall(r"([\d.,]+) ms", " ".join(words))]


@pytest.mark.parametrize("name", lesson_paths())
def test_times_have_one_unit_and_no_part_is_longer_than_its_frame(name):
    lesson = bundled_lesson(name)
    for position in every_position(lesson):
        telling = tell(lesson, position)
        assert not re.search(r"\d (µs|s)\b", f"{telling.question} {telling.answer} {telling.explanation}")
        for route in filter(None, (outcome(lesson, each, position).route for each in lesson.file.variants)):
            assert ROUTE_QUANTITIES["copy_time"].measure(route) <= route.latency_ms


def test_a_time_never_has_an_exponent():
    assert list(map(format_time, (0.0000123, 0.00241, 2749))) == ["0.0000123 ms", "0.00241 ms", "2,749 ms"]


@pytest.mark.parametrize("name", ["offload", "keep_it_there"])
def test_an_offloads_steps_add_up_to_its_frame(name):
    lesson = bundled_lesson(name)
    for position in every_position(lesson):
        for variant in lesson.file.variants:
            route = outcome(lesson, variant, position).route
            if picture := offload_picture(variant, route, "light"):
                _, _, *rest = times_in(words_in(picture))
                total_ms = rest.pop(4)
                assert [sum(rest), total_ms] == pytest.approx([route.latency_ms] * 2, rel=0.006)


def test_two_copies_that_wait_together_count_that_wait_once():
    # Each 4,096-byte copy in takes 0.333 µs of the link, and then 10 µs that hold nothing.
    words = words_in(picture_of("offload", "six_steps", **{"set.side": "32"}))
    assert words[words.index("Copy in") + 1] == "0.0107 ms"


def test_each_energy_is_given_with_its_chip():
    lesson = bundled_lesson("shared_memory")
    answer = tell(lesson, start_position(lesson).moved("job", "matmul")).answer
    assert "The card uses less energy. The Mali takes about 253 mJ, and the T4 about 121 mJ." in answer


@pytest.mark.parametrize("cores", [1, 2, 16])
def test_all_chips_follows_the_slider(cores):
    lesson = bundled_lesson("shared_memory")
    route = outcome(lesson, "mali", start_position(lesson).moved("cores", cores)).route
    words = words_in(picture_of("shared_memory", "all_chips", **{"set.cores": str(cores)}))
    (name,) = (word for word in words if word.startswith("mali-t880"))
    assert times_in(words[words.index(name) :])[0] == pytest.approx(route.latency_ms, rel=0.005)


def test_a_picture_that_does_not_follow_a_control_says_so():
    assert "does not follow 'Side of the input, in pixels'" in picture_of("mla_contracts", "bytes").caption


def test_a_hidden_variants_refusal_waits_for_the_answer():
    lesson, query = bundled_lesson("warps"), {"set.block": "1024"}
    assert make_slide(lesson, query, "light").telling.problems == ()
    (problem,) = make_slide(lesson, query | {"answer": "1"}, "light").telling.problems
    assert problem.startswith("Many registers:") and problem.endswith("65,536 registers.")


def test_a_block_of_16_threads_is_16_everywhere():
    at_16, lesson = {"set.block": "16"}, bundled_lesson("warps")
    explanation = tell(lesson, start_position(lesson).moved("block", 16)).explanation
    assert "a warp of 16 threads reads in 2 transactions, where 2 would do" in explanation
    assert words_in(picture_of("warps", "coalescing", **at_16))[0].startswith("16 threads (one warp)")
    assert "One warp's 16 threads" in words_in(picture_of("warps", "branch", **at_16))


def test_a_share_is_rounded_alike_in_words_and_pictures():
    lesson = bundled_lesson("warps")
    assert "93.8% occupancy" in tell(lesson, start_position(lesson).moved("block", 96)).answer
    assert "93.8% occupied" in words_in(picture_of("warps", "occupancy", **{"set.block": "96"}))


UNCLAIMED = SMALL.partition("claims:")[0]
BLOCKS = (
    "controls:\n  block:\n    label: Block\n    sets: stages.sum.launch.block\n    only: gpu\n    values:\n"
)
WITH_BLOCKS = UNCLAIMED.replace("controls:\n", f"{BLOCKS}    - 32\n    - 2048\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (UNCLAIMED.replace("4000000]", "\n      0]"), "line 20: 'On the CPU' cannot be planned at size = 0"),
        (changed("4000000]", "\n      2.5]"), "line 20: 'On the CPU' cannot be planned at size = 2.5"),
        (WITH_BLOCKS, "line 22: 'On the GPU' cannot be planned at block = 2,048.*1,024 fit"),
        (WITH_BLOCKS + "claims: [gpu.copies = 2]", "line 22: 'On the GPU' cannot be planned"),
        (changed("pin: GPU", "pin: GPU, stages.sum.launch.block: 2048"), "line 23: 'On the GPU' cannot"),
        (changed("{show: sweep}", "{show: route, set: {stages.sum.launch.block: 2048}}"), "line 26"),
    ],
    ids=["invalid", "invalid_and_claimed", "no_route", "no_route_and_claimed", "variant", "picture"],
)
def test_check_finds_what_cannot_be_planned(text, message):
    with pytest.raises(InputError, match=message):
        check_everywhere(read_lesson(text))


def test_check_allows_a_refusal_that_the_claims_expect():
    said = check_everywhere(read_lesson(WITH_BLOCKS + "claims: [gpu.copies = 2 when block <= 1024]"))
    assert said.endswith("none fails.\n'On the GPU' has no route at 3 of them, which its claims leave out.")


@pytest.mark.parametrize("name", lesson_paths())
def test_every_lesson_passes_its_check(name):
    assert "none fails" in check_everywhere(bundled_lesson(name))
