"""An archive's *_mla_stats.yaml times its MLA program."""

import pytest

import neatviz
from tests.importers.contracts import CONTRACT_ENTRY, PROGRAM_ENTRY, archive, entry, imported

STATISTICS = """\
0: {name: first, start_cycle: 0, end_cycle: 399999}
1: {name: placeholder}
2: {name: third, start_cycle: 1200000, end_cycle: 999999}
3: {name: second, start_cycle: 300000, end_cycle: 599999}
"""


def planned(text, **settings):
    statistics = entry("small_stage1_mla_stats.yaml", text.encode())
    return neatviz.plan(imported(archive(CONTRACT_ENTRY, PROGRAM_ENTRY, statistics), "m.tar.gz", **settings))


@pytest.mark.parametrize(
    "text", [STATISTICS, "\ufeff" + STATISTICS.replace("\n", " \r\n\r\n"), STATISTICS.upper()]
)
def test_a_million_cycles_take_a_millisecond_with_stalls_and_the_call_on_top(text):
    route = planned(text, **{"run.fps": 30})
    (step,) = (each for each in route.steps if each.processor == "MLA")
    assert step.busy_ms == pytest.approx(1.1 + 0.085)
    assert {each.name.lower(): round(each.busy_ms / step.busy_ms, 3) for each in step.layers} == {
        "first": 0.4,
        "second": 0.2,
        "third": 0.4,
    }
    assert neatviz.simulate(route).status == "fits" and not route.warnings


def test_cycles_say_nothing_about_another_chip():
    assert neatviz.simulate(planned(STATISTICS, platform="h100", **{"run.fps": 30})).status == "unknown"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0: {name: a}", "No layer"),
        ("0: {end_cycle: soon}", "'end_cycle' is not valid"),
        ("words", "not a list"),
    ],
)
def test_statistics_that_cannot_be_read_leave_the_model_untimed_and_say_why(text, cause):
    route = planned(text)
    assert route.untimed and any(cause in warning for warning in route.warnings)
