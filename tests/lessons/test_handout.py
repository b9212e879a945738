"""A lesson as one HTML file."""

import json
import math
import random
from html.parser import HTMLParser
from itertools import product

import pytest

from neatviz.render.canvas.svg import svg_text
from neatviz.teaching.handout.building import HandoutLimits, make_handout
from neatviz.teaching.handout.stops import grow_stops
from neatviz.teaching.markup import paragraphs_html
from neatviz.teaching.planning import start_position
from neatviz.teaching.reading import bundled_lesson, read_lesson
from neatviz.ui.lessons.slides import make_slide
from tests.lessons.test_command import run
from tests.lessons.texts import SMALL


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = [], {}
        self.feed(html)
        self.outline, self.stored = (json.loads(self.texts[name]) for name in ("outline", "stored"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.tags:
            tag, attributes = self.tags[-1]
            self.texts.setdefault(attributes.get("id", tag), text)


def handout_of(lesson, **limits):
    return make_handout(lesson, start_position(lesson), "light", limits=HandoutLimits(**limits))


def assert_as_on_the_page(lesson, handout, keys):
    file = Parsed(handout.html)
    mixes = list(product(*(control["values"] for control in file.outline["controls"])))
    for values, index in zip(mixes, file.outline["positions"], strict=True):
        here, query = file.stored[index], dict(zip(keys, values, strict=True), answer="1")
        for exhibit, views in zip(file.outline["exhibits"], here["views"], strict=True):
            for (variant, _), view in zip(exhibit["variants"], views, strict=True):
                if exhibit["with_answer"] and "svg" in file.stored[view]:
                    slide = make_slide(lesson, query | {"picture": exhibit["slug"], "of": variant}, "light")
                    assert file.stored[file.stored[view]["svg"]] == svg_text(slide.picture.drawing)
        for key in ("question", "answer"):
            assert file.stored[here[key]] == paragraphs_html(getattr(slide.telling, key), key)
    return mixes


def test_every_position_has_the_pages_words_and_pictures():
    lesson = bundled_lesson("shared_memory")  # one of its controls changes only one variant
    handout = handout_of(lesson)
    assert len(assert_as_on_the_page(lesson, handout, ["set.cores", "set.job"])) == 16
    assert handout.remarks == ()


def test_a_students_pins_are_controls_too():
    lesson = read_lesson(SMALL.replace("variants:\n", "variants:\n  yours: {label: Yours, pins: students}\n"))
    assert len(assert_as_on_the_page(lesson, handout_of(lesson), ["set.size", "pin.sum"])) == 6


@pytest.mark.parametrize("limit", [{"positions": 4}, {"size_bytes": 60_000}, {"seconds": 0}])
def test_past_a_limit_it_keeps_fewer_stops_and_says_so(limit):
    lesson = bundled_lesson("overlap")
    handout = handout_of(lesson, **limit)
    mixes = assert_as_on_the_page(lesson, handout, ["set.side"])
    assert ("2,560",) in mixes and len(mixes) <= 4
    assert f"'Side of each matrix' has {len(mixes)} of its 9 values" in Parsed(handout.html).texts["footer"]


@pytest.mark.parametrize("seed", range(30))
def test_every_mix_of_the_stops_kept_was_added_once(seed):
    chance = random.Random(seed)
    counts = [chance.randint(2, 16) for _ in range(chance.randint(0, 4))]
    start, most = tuple(map(chance.randrange, counts)), chance.randint(1, 300)
    added = [start]

    def add(places):
        has_room = seed % 2 or chance.random() < 0.9
        added.extend(places if has_room else ())
        return has_room

    stops = grow_stops(counts, start, most, add)
    assert sorted(added) == list(product(*stops)) and len(added) <= most
    if seed % 2 and math.prod(counts) <= most:
        assert list(map(len, stops)) == counts


def test_a_lecturers_words_stay_text_and_the_command_writes_the_same_file_every_time(tmp_path):
    words = "</script><!-- <script><img src=x> $title"
    (tmp_path / "mine.yaml").write_text(
        SMALL.replace("title: Adding", f"title: '{words}'").replace("label: Values", f"label: '{words}'")
    )
    for name in ("one.html", "two.HTML"):
        run(tmp_path / "mine.yaml", "-o", tmp_path / name, "--set", "size=1000")
    html = (tmp_path / "one.html").read_text(encoding="utf-8")
    assert html == (tmp_path / "two.HTML").read_text(encoding="utf-8")
    file = Parsed(html)
    assert file.texts["h1"] == file.outline["controls"][0]["label"] == words
    assert file.outline["controls"][0]["start"] == 0
    assert [tag for tag, attributes in file.tags if "src" in attributes] == []
