"""The Platform tab and the offload lesson, on a made-up device. Their jobs run in this process."""

import pytest
from streamlit.testing.v1 import AppTest

import neatviz
from neatviz.cli import commands
from neatviz.measuring.devices import DeviceList
from neatviz.measuring.offload import OffloadTimes
from neatviz.teaching.planning import outcome, start_position
from neatviz.teaching.reading import bundled_lesson
from neatviz.teaching.real_offload import really_run, runnable_offload
from neatviz.ui.permission import ALLOW_MEASURING, may_measure
from tests.measuring.boards import BOARDS, CARD, Board
from tests.ui.test_tabs import click, opened, rerun, words

LISTED = DeviceList((CARD,))
HERE = {"Host": "localhost:8501", "Origin": "http://localhost:8501"}


@pytest.fixture
def offloads(monkeypatch):
    """Those that were asked for."""
    asked = []

    def run_offload(offload, *_):
        asked.append(offload)
        return OffloadTimes(CARD, (1, 2, 3, 4, 5, 6.5), 9, 0, offload.is_pinned)

    monkeypatch.setenv(ALLOW_MEASURING, "1")
    monkeypatch.setattr("neatviz.ui.tabs.parts.run_job", lambda label, function, *args, **_: function(*args))
    monkeypatch.setattr("neatviz.ui.jobs.measuring.measure_computer", lambda *_: Board().measured())
    monkeypatch.setattr("neatviz.teaching.real_offload.run_offload", run_offload)
    for module in ("ui.this_computer", "teaching.real_offload"):
        monkeypatch.setattr(f"neatviz.{module}.find_devices", lambda: LISTED)
    return asked


@pytest.mark.parametrize(
    ("address", "headers", "said", "allowed"),
    [
        ("127.0.0.1", HERE, "", True),
        ("::1", {"Host": "[::1]:8501"}, "", True),
        ("0.0.0.0", HERE, "", False),
        (None, HERE, "", False),
        ("127.0.0.1", {"Host": "class.example"}, "", False),
        ("127.0.0.1", HERE | {"Origin": "https://class.example"}, "", False),
        ("127.0.0.1", HERE | {"X-Forwarded-For": "192.0.2.1"}, "", False),
        ("127.0.0.1", {"Host": "[oops"}, "", False),
        ("0.0.0.0", {"Host": "class.example"}, "1", True),
        ("127.0.0.1", HERE, "0", False),
    ],
)
def test_a_hosted_page_measures_only_if_its_owner_allows(address, headers, said, allowed, monkeypatch):
    monkeypatch.setenv(ALLOW_MEASURING, said)
    assert may_measure(address, headers) == allowed


def test_the_platform_tab_measures_and_plans_on_the_result(offloads, monkeypatch):
    app = click(opened("gpu_offload", "Platform"), "measure_computer")
    assert "A doubt" in words(app) and "Device: matrix product" in words(app)
    assert app.session_state["plan"].platform.name == "tesla-t4"
    route = click(app, "use_measured").session_state["plan"]
    assert (route.platform.name, route.step["product"].basis) == ("this-computer", "measured")
    monkeypatch.setenv(ALLOW_MEASURING, "0")
    assert rerun(app).button(key="measure_computer").disabled


def lesson_page():
    from neatviz.ui.lessons.page import lesson_page

    lesson_page(print)


def test_the_lesson_shows_a_run_only_beside_the_offload_that_ran(offloads, monkeypatch):
    drawn = []
    monkeypatch.setattr("neatviz.ui.lessons.stage._picture", lambda _, picture: drawn.append(picture.caption))
    app = AppTest.from_function(lesson_page, default_timeout=120)
    app.query_params.update(lesson="offload", answer="1", picture="six_steps", of="mul_gpu")
    click(rerun(app), "lesson_run")
    assert offloads[0].kernel.sizes == (1024, 1024, 1024) and "Measured on A card" in drawn[-1]
    app.query_params["set.side"] = "64"
    rerun(app)
    assert drawn[-1].endswith("Times are modelled.")


def test_the_command_prints_measured_beside_modelled(offloads, capsys):
    commands(["lesson", "offload", "--set", "memory=pageable", "--measure"], standalone_mode=False)
    printed = capsys.readouterr()
    assert [(each.kernel.name, each.is_pinned) for each in offloads] == [
        ("vector_add", False),
        ("matmul", False),
    ]
    assert "Modelled: tesla-t4  Measured: this computer" in printed.out and "18.5 ms" in printed.out
    assert "'Multiply on tensor cores' was not run" in printed.err
    with pytest.raises(neatviz.InputError, match="no offload to run"):
        commands(["lesson", "three_questions", "--measure"], standalone_mode=False)


def test_the_devices_own_model_gets_a_column_and_no_others_does(offloads):
    lesson, board = bundled_lesson("offload"), Board()
    modelled = runnable_offload(outcome(lesson, "mul_gpu", start_position(lesson)).route)
    columns = really_run(modelled, LISTED, None, board.measured()).columns
    launch_ms, compute_ms = columns["Modelled", "this-computer"][3:5]
    assert launch_ms + compute_ms == pytest.approx(1e3 * board.product_s(1024), rel=0.05)
    assert len(really_run(modelled, LISTED, None, BOARDS["CPU"].measured()).columns) == 2
