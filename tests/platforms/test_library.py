import pytest

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.loading import samples
from neatviz.platforms.load import BUILT_IN, built_in_text, load_platform, platform_document
from neatviz.platforms.provenance import numbers_in, platform_numbers
from neatviz.platforms.switching import switch_platform
from tests.graphs import graph


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_figure_has_a_source(name):
    for figure in platform_numbers(platform_document(name)):
        assert figure.basis in ("published", "fitted", "assumed") and len(figure.source) > 10, figure.path


@pytest.mark.parametrize("sample", samples())
def test_any_sample_plans_on_any_platform_and_comes_back(sample):
    original = neatviz.load(sample, strategy="rules")
    for name in BUILT_IN:
        switched = switch_platform(original, name)
        assert neatviz.plan(switched).platform.name == name
        assert switch_platform(switched, original.platform) == original


def test_extends_changes_one_figure_and_marks_it_as_given():
    changed = {"extends": "modalix", "links": {"a65 copy": {"gb_per_s": 1}}, "processors": {"APU": None}}
    platform = load_platform(changed | {"prefer": {"audio": None}})
    assert (platform.links[0].gb_per_s, platform.links[0].by) == (1, "A65")
    assert set(platform.processors) == set(load_platform("modalix").processors) - {"APU"}
    given = [
        figure.path for figure in platform_numbers(platform_document(changed)) if figure.basis == "given"
    ]
    assert given == ["links.0.gb_per_s"]


def test_a_platform_file_saved_on_windows_is_the_same_platform():
    text = "\ufeff\n" + built_in_text("modalix").replace("processors:", "Processors:  ")
    text = (
        text.replace("[DRAM, MLASHM]", "[dram, Mlashm]").replace("by: A65", "by: a65").replace("\n", "\r\n")
    )
    assert load_platform("mine.yaml", NamedFiles({"mine.yaml": text.encode()})) == load_platform("modalix")


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("processors:\n  P: {memories: [mm]}\nmemories: {m: {}}", 2, "no memory 'mm'"),
        ("processors:\n  P: {}\n  P: {}", 3, "twice"),
        ("processors:\n  P:\n    lanes: 0", 3, "lanes"),
        ("processors:\n  P:\n    runs: {pictures: 1}", 3, "picture"),
    ],
)
def test_a_fault_in_a_platform_file_gives_that_file_and_line(text, line, words):
    with pytest.raises(neatviz.InputError, match=words) as caught:
        graph({"t": {"op": "task", "time_ms": 1}}, {"chip.yaml": text.encode()}, platform="chip.yaml")
    assert (caught.value.file, caught.value.line) == ("chip.yaml", line)


def test_a_platform_given_as_an_option_is_blamed_for_its_own_fault(tmp_path):
    (tmp_path / "chip.yaml").write_text("name: chip\nprocessors: {P: {lanes: 0}}")
    with pytest.raises(neatviz.InputError, match=r"chip\.yaml, line 2"):
        neatviz.load("eight_cameras", platform=str(tmp_path / "chip.yaml"))


def test_a_platform_that_extends_itself_is_refused():
    with pytest.raises(neatviz.InputError, match="extends itself"):
        load_platform("loop.yaml", NamedFiles({"loop.yaml": b"extends: loop.yaml"}))


def test_changed_numbers_are_listed_in_the_platforms_own_order():
    changes = {name: {"overhead_ms": 7, "dispatch_ms": 7} for name in ("A65", "EV74", "MLA")}
    document = platform_document({"extends": "modalix", "processors": changes})
    changed = [path for path, value in numbers_in(document) if value == 7 and path.endswith("_ms")]
    assert list(document["sources"])[:6] == changed


def test_a_number_in_quotes_is_still_the_users_own():
    plain, quoted = (
        {"extends": "modalix", "processors": {"MLA": {"dispatch_ms": ms}}} for ms in (1.25, "1.25")
    )
    assert load_platform(quoted) == load_platform(plain)
    assert load_platform(quoted).basis_of("processors.MLA.dispatch_ms") == "given"


def test_a_misspelt_base_is_given_with_its_file_and_line():
    with pytest.raises(neatviz.InputError, match=r"^mine\.yaml, line 2: There is no platform 'modalis'"):
        load_platform("mine.yaml", NamedFiles({"mine.yaml": b"name: mine\nextends: modalis"}))
