"""`neatviz lesson`."""

import subprocess
import sys

import pytest
from typer.testing import CliRunner

from neatviz.base.errors import InputError
from neatviz.cli import commands
from tests.conftest import ROOT
from tests.lessons.texts import SMALL


def run(*arguments):
    return CliRunner().invoke(commands, ["lesson", *map(str, arguments)], catch_exceptions=False)


def test_without_a_name_it_lists_the_lessons():
    assert run().stdout.splitlines()[2].split(maxsplit=2) == ["3", "offload", "Is it faster on the GPU?"]


def test_it_tells_a_lesson_at_the_values_given():
    told = run("offload", "--set", "side=4,096", "--set", "memory=Pageable").stdout
    for words in ("--set memory=pageable", "Two 4,096×4,096 arrays", "Multiplying wins", "the same 201 MB"):
        assert words in " ".join(told.split())


def test_it_marks_a_students_pins():
    pins = [word for step in ("describe", "pca", "product", "shift") for word in ("--pin", f"{step}=gpu")]
    assert "You have matched it." in " ".join(run(9, *pins).stdout.split())
    assert "Can you close the gap?" in " ".join(run(9, *pins[2:]).stdout.split())


def test_it_writes_the_same_pictures_every_time(tmp_path):
    for folder in ("one", "two/deeper"):
        run("image_matching", "-o", tmp_path / folder)
    one, two = (
        {path.name: path.read_bytes() for path in (tmp_path / f).iterdir()} for f in ("one", "two/deeper")
    )
    assert one == two
    assert {"time.svg", "coalescing-reordered.svg", "result-reordered-backtrack.png"} <= set(one)
    assert b">copy 67.1 MB<" in one["time.svg"]
    assert b"Side of both images, N: 64." in one["time.svg"]


@pytest.mark.parametrize(("format", "start"), [("png", b"\x89PNG"), ("PDF", b"%PDF")])
def test_it_writes_a_files_pictures_for_slides(tmp_path, format, start):
    (tmp_path / "mine.yaml").write_text(SMALL.replace("{show: sweep}", "{show: waves, of: cpu}"))
    result = run(tmp_path / "mine.yaml", "-o", tmp_path, "--format", format, "--theme", "greyscale")
    assert (tmp_path / f"latency.{format.lower()}").read_bytes().startswith(start)
    assert "'waves-cpu' is left out. 'sum' does not run on a GPU" in result.stderr


def test_check_finds_a_claim_that_fails_away_from_the_start(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(SMALL)
    assert run(path, "--check").stdout == "Checked 2 claims at 3 positions: none fails.\n"
    path.write_text(SMALL + "  - gpu.copied < 10000000\n")
    with pytest.raises(InputError, match=r"line 30: .* does not hold at size = 4,000,000"):
        run(path, "--check")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("ofload", "Did you mean 'offload'"),
        ("missing.yaml", "was not found"),
        ("3 --set sid=32", "Did you mean 'side'"),
        ("3 --set side=33", "Choose from: 32, 64"),
        ("3 --pin work=GPU", "does not let you pin"),
        ("9 --pin sum=NPU", "cannot run on 'NPU'"),
        ("3 -o unmade --format gif", "no format 'gif'"),
    ],
)
def test_bad_input_is_refused_with_a_fix(arguments, words):
    with pytest.raises(InputError, match=words):
        run(*arguments.split())


def test_bad_input_exits_with_2_and_no_traceback():
    ended = subprocess.run(
        [sys.executable, "-m", "neatviz", "lesson", "ofload"], capture_output=True, text=True
    )
    assert (ended.returncode, ended.stdout) == (2, "")
    assert ended.stderr == "Error: There is no lesson 'ofload'. Did you mean 'offload'?\n"


def test_the_manuals_lesson_holds_and_draws(tmp_path):
    manual = (ROOT / "docs" / "lessons.md").read_text(encoding="utf-8")
    (tmp_path / "mine.yaml").write_text(manual.partition("```yaml\n")[2].partition("```")[0])
    assert (
        "2 claims at 3 positions: none fails" in run(tmp_path / "mine.yaml", "--check", "-o", tmp_path).stdout
    )
    assert {path.name for path in tmp_path.glob("*.svg")} == {"latency.svg", "sweep.svg", "offload-gpu.svg"}
