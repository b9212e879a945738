"""Lesson files as people write and save them."""

import pytest

from neatviz.base.errors import InputError
from neatviz.teaching.planning import start_position, tell
from neatviz.teaching.reading import load_lesson, read_lesson
from neatviz.ui.lessons.slides import own_slide
from tests.lessons.texts import SMALL, changed

FAULTS = [
    ("neatviz_lesson: 1", "neatviz_lesson: 2", 1, "format version 2"),
    ("title:", "titel:", 2, "Did you mean 'title'?"),
    ("{size}", "{sise}", 4, "Did you mean 'size'?"),
    ("{gpu.copied}", "{gpu.copyed}", 8, "Did you mean 'copied'?"),
    ("{gpu.copied}", "{gpu.sum.speed}", 8, "no figure 'speed'"),
    ("{gpu.copied}", "{gpu.copied", 8, "A brace has no partner"),
    ("{gpu.copied}", "{1 + 2 + 3}", 8, "is not an amount"),
    ("op: vector_add", "op: vector_ad", 13, "Did you mean 'vector_add'?"),
    ("stages.a.shape.0", "stages.a.shap", 18, "Did you mean 'shape'?"),
    ("1000000, 4000000", "1000000, 1000", 19, "given twice"),
    ("start: 1000000", "start: 7", 20, "not among its values"),
    ("stages.sum.pin: GPU", "stages.sum.pin: NPU", 23, "NPU"),
    ("- bars", "- barz", 25, "Did you mean 'bars'?"),
    ("{show: sweep}", "{show: sweep, of: gpuu}", 26, "Did you mean 'gpu'?"),
    ("{show: sweep}", "{show: waves, stage: summ}", 26, "Did you mean 'sum'?"),
    ("{show: sweep}", "{show: bars}", 26, "Two pictures are called 'Latency'"),
    ("gpu.latency > cpu.latency", "gpu.latency>cpu.latency", 28, "spaces round the sign"),
    ("8 * size", "8 * tpu.copied", 29, "no variant 'tpu'"),
    ("{gpu.copied}", "{gpu.copied +\n  gpu.copyed}", 8, "Did you mean 'copied'?"),
    ("{gpu.copied}", "{gpu.summ.time}", 8, "Did you mean 'sum'?"),
    ("tesla-t4", "tesla-t5", 10, "Did you mean 'tesla-t4'?"),
    ("tesla-t4", "\n    name: mine\n    extends: tesla-t5", 12, "Did you mean 'tesla-t4'?"),
    ("tesla-t4", "\n    extends: tesla-t4\n    links:\n      0: {gb_per_s: fast}", 13, "a number"),
    (
        "a:   {op: input,",
        "A:\n      Op: input\n      Shap: 1\n    a: {op: input,",
        14,
        "Did you mean 'shape'?",
    ),
    ("sets: stages.a.shape.0", "sets:\n    - stages.a.sed\n    - stages.a.shape.0", 19, "no key 'sed'"),
    ("[1000, 1000000, 4000000]", "\n    - 1000000\n    - 5\n    - 5", 22, "given twice"),
    ("4000000]\n    start: 1000000", "\n      -4]\n    start: -4", 20, "greater than"),
    ("start: 1000000", "only:\n    - cpu\n    - gpuu", 22, "Did you mean 'gpu'?"),
    ("stages.sum.pin: GPU", "fuse: false,\n    stages.sum.pin: NPU,\n    name: x", 24, "NPU"),
    ("stages.sum.pin: GPU", "stages.sum: {op: vector_add,\n    inputs: [a, a],\n    pinn: GPU}", 25, "pinn"),
    ("On the GPU,", "On the GPU,\n    platform: h10,\n   ", 24, "Did you mean 'h100'?"),
    ("{show: sweep}", "show: sweep\n    of:\n    - cpu\n    - gpuu", 29, "Did you mean 'gpu'?"),
    ("answer: >", "guess:\n  number: gpu.latncy\nanswer: >", 6, "Did you mean 'latency'?"),
    ("answer: >", "guess:\n  number: gpu.sum.processor\nanswer: >", 6, "not a number"),
    ("answer: >", "guess:\n  number: gpu.latency\n  unit: kB\nanswer: >", 7, "cannot be counted in 'kB'"),
    ("answer: >", "guess:\n  choices:\n    A: size = 1\n    B: size\nanswer: >", 8, "not one comparison"),
    ("answer: >", "guess:\n  choices: {A: size = 1}\nanswer: >", 6, "only one choice"),
    ("On the GPU,", "On the GPU,\n    stages: {sum:\n      {op: inpt}},\n   ", 25, "Did you mean 'input'?"),
    ("{show: sweep}", "show: waves\n    stage: summ", 27, "Did you mean 'sum'?"),
    ("{show: sweep}", "show: route\n    set:\n      name: x\n      stages.a.shap: 1", 29, "'shape'"),
]


@pytest.mark.parametrize(("old", "new", "line", "words"), FAULTS)
def test_a_fault_is_given_its_line_and_a_fix(old, new, line, words):
    with pytest.raises(InputError) as caught:
        lesson = read_lesson(changed(old, new), "mine.yaml")
        tell(lesson, start_position(lesson))
    assert str(caught.value).startswith(f"mine.yaml, line {line}")
    assert caught.value.line == line
    assert words in caught.value.message


@pytest.mark.parametrize("text", ["", "just words", "- a list", "stages: {a: {op: camera}}"])
def test_other_text_is_not_a_lesson(text):
    with pytest.raises(InputError, match="This is not a lesson"):
        read_lesson(text)


def test_a_key_left_empty_takes_its_default():
    assert read_lesson(SMALL + "explanation:\n").file.explanation == ""


def test_a_lesson_too_long_for_a_link_is_refused():
    with pytest.raises(InputError, match="the limit is 32 kB"):
        read_lesson(SMALL + "#" * 32_000)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SMALL,
        "\ufeff" + SMALL.replace("\n", "\r\n"),
        SMALL.replace("\n", "\r"),
        SMALL.replace("lesson: 1", "lesson: '1'").replace("start: 1000000", "start: '1000000'"),
        SMALL.replace("title:", "Title :").replace("- bars", "- BARS  ").replace("label:", "Label:"),
    ],
    ids=["bom", "bom_crlf", "cr", "quoted_numbers", "case_and_spaces"],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, saved):
    (tmp_path / "mine.yaml").write_bytes(saved.encode())
    clean, lesson = read_lesson(SMALL), load_lesson(str(tmp_path / "mine.yaml"))
    assert (lesson.file.title, lesson.file.pictures) == (clean.file.title, clean.file.pictures)
    assert tell(lesson, start_position(lesson)) == tell(clean, start_position(clean))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("platform: tesla-t4", "platform: PATH"),
        ("label: On the GPU,", "label: On the GPU, platform: PATH,"),
        ("stages.sum.pin: GPU", "stages.sum.pin: GPU, platform: PATH"),
        ("{show: sweep}", "{show: route, set: {platform: PATH}}"),
    ],
)
def test_a_file_reaches_the_disk_and_a_lesson_in_the_page_does_not(tmp_path, old, new):
    (tmp_path / "chip.yaml").write_text("extends: tesla-t4\nname: private-chip\n")
    text = changed(old, new.replace("PATH", f"'{tmp_path / 'chip.yaml'}'"))
    (tmp_path / "mine.yaml").write_text(text)
    assert load_lesson(str(tmp_path / "mine.yaml")).file.title == "Adding"
    with pytest.raises(InputError, match="not found"):
        own_slide(text, {}, "light")
