"""What an address shows."""

from urllib.parse import parse_qsl

from neatviz.teaching.links import showing_in
from neatviz.teaching.planning import start_position
from neatviz.teaching.reading import bundled_lesson, bundled_name, lesson_paths
from neatviz.ui.lessons.slides import make_slide, own_slide
from neatviz.ui.state.links import unpack_link

# These have been on slides. Never change them to make a test pass.
BUNDLED_LINK = (
    "lesson=offload&set.side=2048&set.memory=pageable&answer=1&picture=six_steps&of=mul_gpu"
    "&step=mul_gpu.a%3Ato_DEVICE&present=1"
)
OWN_LINK = (
    "lesson=own&set.n=3&pin.t=B&text=1.eNpFj81OBCEMx-88RR-ATLJ642L05EkvZi_GbOpsHckyBaHDRgnvblmNHhrC_-NHYU"
    "Kp_usQqJTIDnZGvARy8GQ-Nirih3gfzxAiL3CM0LhD3riA4IluDHI5U3bwyNDqJFPKcR6o3O0QAgrx_Nkns2RM784AJNXeYl4dtL"
    "9w0cutjpbuxtG7BovgQsMRnZicvlhOFsSvdFh_G7tL4WoU5siSYxiGrtwCvlJw8GChkKj4Q9MNMyX9s4WKYRv4Z2VcvyigYvbII9"
    "vqP2BvIXm-ALYjqa3JbzQsanc"
)
NAMES = """
    three_questions mla_contracts offload image_matching keep_it_there
    overlap warps shared_memory beat_the_planner meet_the_chip queues
"""


def test_lessons_keep_their_names_and_numbers():
    assert list(lesson_paths()) == NAMES.split()
    assert [bundled_name(given) for given in ("3", " Keep-It-There ")] == ["offload", "keep_it_there"]
    assert [bundled_name(str(number)) for number in range(1, 12)] == NAMES.split()


def test_a_released_link_to_a_bundled_lesson_still_opens():
    query = dict(parse_qsl(BUNDLED_LINK))
    slide = make_slide(bundled_lesson(query["lesson"]), query, "light")
    showing = slide.showing
    assert showing.position.values == (("side", 2048), ("memory", "pageable"))
    assert (showing.revealed, showing.exhibit.show, showing.variant) == (True, "offload", "mul_gpu")
    assert slide.arithmetic[0] == "pageable copy: 16.8 MB ÷ 4.73 GB/s = 3.55 ms"


def test_a_released_link_that_carries_its_lesson_still_opens():
    query = dict(parse_qsl(OWN_LINK))
    slide = own_slide(unpack_link(query["text"]), query, "light")
    assert slide.telling.question == "How long do 3 runs take?"
    assert slide.telling.answer == "On B, 6 ms."


def test_what_no_longer_fits_is_ignored():
    lesson = bundled_lesson("beat_the_planner")
    stale = "set.link=13&set.gone=1&pin.sum=NPU&pin.gone=GPU&answer=1&picture=gone&of=gone&step=gone"
    slide, plain = (make_slide(lesson, dict(parse_qsl(query)), "light") for query in (stale, "answer=1"))
    assert slide.showing.position.values == start_position(lesson).values
    assert (slide.telling, slide.picture, slide.arithmetic) == (plain.telling, plain.picture, ())


def test_no_picture_gives_the_answer_away():
    for name in lesson_paths():
        lesson = bundled_lesson(name)
        showing = showing_in(lesson, {"picture": lesson.file.pictures[0].slug})
        assert all(each.show == "setting" or each.of == ("yours",) for each in showing.exhibits)
        assert showing.exhibit in showing.exhibits
