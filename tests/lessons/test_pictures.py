"""The lessons' pictures: each can be drawn, stays inside its frame, and shows the plan's own figures."""

from xml.etree import ElementTree

import pytest

from neatviz.base.errors import NoRouteError
from neatviz.loading import samples
from neatviz.render.canvas.drawing import Box, Group, Text, leaves
from neatviz.render.canvas.sketch import Picture
from neatviz.render.canvas.svg import svg_text
from neatviz.render.canvas.text import text_width
from neatviz.teaching.document import COMPARING_PICTURES, PICTURES
from neatviz.teaching.pictures.exhibits import draw
from neatviz.teaching.planning import every_position, outcome, start_position
from neatviz.teaching.reading import bundled_lesson, lesson_paths, read_lesson
from neatviz.ui.lessons.slides import make_slide
from tests.lessons.texts import SMALL, changed


def words_in(picture):
    return [shape.text for shape, _ in leaves(picture.drawing.shapes) if isinstance(shape, Text)]


def text_boxes(picture):
    for shape, (x, y) in leaves(picture.drawing.shapes):
        if isinstance(shape, Text) and shape.text:
            width = text_width(shape.text, shape.size, shape.bold)
            left = x + shape.x - width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
            yield shape.text, left, y + shape.y - 0.72 * shape.size, left + width, y + shape.y


def picture_of(name, slug, **query):
    return make_slide(bundled_lesson(name), {"answer": "1", "picture": slug, **query}, "light").picture


def test_every_kind_of_picture_is_used_by_a_lesson():
    used = {exhibit.show for name in lesson_paths() for exhibit in bundled_lesson(name).file.pictures}
    assert used == set(PICTURES)


@pytest.mark.parametrize("name", lesson_paths())
def test_words_stay_in_the_frame_and_off_each_other(name):
    lesson = bundled_lesson(name)
    first, *_, last = every_position(lesson)
    for position in (first, start_position(lesson), last):
        for exhibit in (each for each in lesson.file.pictures if each.show not in ("result", "code", "play")):
            for variant in lesson.variants_of(exhibit)[: 1 if exhibit.show in COMPARING_PICTURES else None]:
                try:
                    picture = draw(lesson, exhibit, position, variant, "light")
                except NoRouteError:
                    assert (name, variant, position) == ("warps", "registers", last)
                    continue
                boxes, where = list(text_boxes(picture)), (exhibit.slug, variant, position.values)
                assert len(boxes) > 3, where
                for index, (text, left, top, right, bottom) in enumerate(boxes):
                    assert -1 <= left < right <= picture.drawing.width + 1, (text, where)
                    assert -1 <= top < bottom <= picture.drawing.height + 1, (text, where)
                    for other, *box in boxes[:index]:
                        apart = right <= box[0] or box[2] <= left or bottom <= box[1] or box[3] <= top
                        assert apart, (text, other, where)


def test_a_step_is_as_long_as_its_time_and_a_click_names_it():
    lesson, picture = bundled_lesson("image_matching"), picture_of("image_matching", "time")
    groups = {picture.picks[shape.id]: shape for shape in picture.drawing.shapes if isinstance(shape, Group)}
    px_per_ms = []
    for variant, step in (("cpu", "table"), ("first", "table"), ("first", "table:to_HOST")):
        bar, planned = groups[variant, step].shapes[0], outcome(lesson, variant, start_position(lesson))
        assert isinstance(bar, Box)
        px_per_ms.append(bar.width / (planned.route.step[step].end_ms - planned.route.step[step].start_ms))
    assert px_per_ms == pytest.approx([px_per_ms[0]] * 3)


def test_the_bytes_are_those_of_the_values_beside_them():
    words = " ".join(words_in(picture_of("mla_contracts", "bytes")))
    # 0x3F59C282 is 0.850624; 0.850624 × 255 − 128 rounds to 89; and the upper half rounds up to 0x3F5A.
    for shown in ("82 C2 59 3F 0.850624", "each 59 89", "each 5A 3F 0.851562"):
        assert shown in words


def test_results_show_each_stage():
    previews = picture_of("image_matching", "result").by_stage
    assert [title.partition(":")[0] for title in previews] == ["image", "reference", "table", "backtrack"]
    assert all(each.picture.data for each in previews.values())


def test_a_lecturers_words_stay_text():
    lesson = read_lesson(changed("label: On the GPU", "label: '<b>&amp; GPU'"))
    for slug in ("latency", "sweep"):
        picture = make_slide(lesson, {"answer": "1", "picture": slug}, "dark").picture
        assert "<b>&amp; GPU" in list(ElementTree.fromstring(svg_text(picture.drawing)).itertext())


@pytest.mark.parametrize("sample", ["doorbell", "heft_paper", "intercom"])
def test_any_picture_of_any_graph_is_drawn_or_says_why_not(sample):
    graph = "".join(f"  {line}\n" for line in samples()[sample].read_text(encoding="utf-8").splitlines())
    start = SMALL.partition("question:")[0] + f"question: Q\nanswer: A\ngraph:\n{graph}"
    start += "variants: {only: {label: Only}}\ncontrols: {n: {label: N, sets: run.frames, values: [2, 3]}}\n"
    refused = set()
    for kind in set(PICTURES) - {"result", "bytes", "play"}:
        picture = make_slide(read_lesson(f"{start}pictures: [{kind}]"), {"answer": "1"}, "light").picture
        if isinstance(picture, Picture):
            assert ElementTree.fromstring(svg_text(picture.drawing)).findall(".//{*}text")
        else:
            refused.add(kind)
            assert "GPU" in picture or kind == "roofline"
    assert {"offload", "waves"} <= refused
