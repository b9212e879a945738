"""The charts show the plan's and the run's own numbers."""

import random
import re
from collections import Counter
from itertools import combinations

import plotly.graph_objects as go
import pytest

import neatviz
from neatviz.analysis.compare import compare
from neatviz.analysis.sweep import SweepPoint
from neatviz.analysis.what_if import Alternative
from neatviz.render.charts.data import MAX_SPANS, memory_chart, pipeline_chart, waterfall_chart
from neatviz.render.charts.plotly import interactive as charts
from neatviz.render.charts.plotly.what_if import latency_parts_ms
from tests.render.routes import SAMPLES, awkward, export_bytes, planned, random_route, sample


def overloaded(streams=1):
    stages = {"a": {"op": "task", "time_ms": {"MLA": 100}}}
    run = {"fps": 100, "overflow": "drop_incoming", "queue_depth": 1, "frames": 60, "streams": streams}
    return neatviz.simulate(planned({"run": run, "stages": stages}))


@pytest.mark.parametrize("by", ["step", "processor"])
@pytest.mark.parametrize("name", SAMPLES)
def test_a_steps_bars_cover_its_time(name, by):
    route, covered = sample(name), {}
    for trace in charts.waterfall_figure(route, "light", by).data:
        if trace.type == "bar" and trace.base and trace.name != "queueing":
            for (step,), start, length in zip(trace.customdata, trace.base, trace.x, strict=True):
                covered.setdefault(step, []).append((start, start + length))
    for step in route.steps:
        assert min(covered[step.id])[0] == pytest.approx(step.start_ms)
        assert max(covered[step.id])[1] == pytest.approx(step.end_ms)


def test_dispatch_lies_on_the_row_of_the_processor_that_dispatches():
    chart = waterfall_chart(sample("doorbell"), "light", "processor")
    rows = {bar.kind: chart.rows[bar.row].label for bar in chart.bars if bar.step == "net"}
    assert rows == {"compute": "Neural (MLA)", "wait": "Dispatch (M4)"}


def test_queueing_runs_from_the_last_input_to_the_start():
    route = sample("heft_paper")
    queued = {bar.step: bar for bar in waterfall_chart(route, "light").bars if bar.kind == "queue"}
    assert (queued["t5"].start_ms, queued["t5"].end_ms) == (
        route.step["t1"].end_ms,
        route.step["t5"].start_ms,
    )
    assert "t1" not in queued


@pytest.mark.parametrize("seed", range(6))
def test_live_buffers_never_overlap_in_the_memory_chart(seed):
    route = random_route(seed, 14)
    bars = memory_chart(route, "light").bars
    assert len(bars) == len(route.buffers)
    for index, a in enumerate(bars):
        for b in (bar for bar in bars[:index] if bar.row == a.row):
            in_time = min(a.end_ms, b.end_ms) - max(a.start_ms, b.start_ms)
            in_bytes = min(a.extent[1], b.extent[1]) - max(a.extent[0], b.extent[0])
            assert min(in_time, in_bytes) < 1e-9


def test_the_pipeline_shows_drops_and_bounds_its_bars():
    assert pipeline_chart(overloaded(), "light").drops
    chart = pipeline_chart(neatviz.simulate(sample("doorbell"), streams=400, frames=3), "light", frames=50)
    assert sum(bar.kind == "compute" for bar in chart.bars) == MAX_SPANS
    assert "cut after" in chart.remark


@pytest.mark.parametrize("name", SAMPLES)
def test_latency_parts_add_up(name):
    route = sample(name)
    parts = latency_parts_ms(route)
    assert sum(parts.values()) == pytest.approx(route.latency_ms)
    assert parts["compute"] >= max(step.busy_ms for step in route.steps if not step.is_transfer)


def test_axes_say_where_times_come_from():
    def title(route):
        return charts.waterfall_figure(route, "dark").layout.xaxis.title.text

    assert title(sample("doorbell")) == "Time in ms, modelled"
    assert title(overloaded().route) == "Time in ms, given"
    assert title(sample("heft_paper")) == "Time in ms, modelled and given"


@pytest.mark.parametrize(
    "route", [awkward(), overloaded(2).route, planned({"stages": {"a": {"op": "task", "time_ms": 0}}})]
)
def test_every_figure_passes_plotlys_own_checks_and_holds_no_markup(route):
    timeline, step = neatviz.simulate(route, frames=20), route.steps[0].id
    points = [
        SweepPoint(1, "<i>no"),
        SweepPoint(2, "", 1, 2, 30, 60, 0.5, status="does_not_fit"),
        SweepPoint(1e4, "", 1, 900),
    ]
    of_runs = (charts.pipeline_figure, charts.utilization_figure, charts.queue_figure, charts.latency_figure)
    figures = [
        charts.waterfall_figure(route, "light", selected=step),
        charts.memory_figure(route, "dark", selected=step),
        *(draw(timeline, "greyscale") for draw in (*of_runs, charts.memory_use_figure)),
        charts.comparison_figure(compare(sample("doorbell"), route), "light"),
        charts.sweep_figure("<i>n", points, "light"),
        charts.sweep_figure("n", [], "light"),
        charts.platforms_figure([Alternative("<i>a", route), Alternative("b", None, "<i>Too big.")], "light"),
    ]
    for figure in figures:
        checked = go.Figure(figure.to_dict())
        assert checked.layout.paper_bgcolor == "rgba(0,0,0,0)"
        checked.update_traces(customdata=None, overwrite=True)
        assert not any(markup in str(checked.to_dict()) for markup in ("<i>", "</script>", "<P&1>"))


def test_a_slower_cameras_frames_leave_no_false_gaps_on_a_full_processor():
    stages = {
        "fast": {"op": "camera", "fps": 60},
        "slow": {"op": "camera", "fps": 7},
        "a": {"op": "task", "inputs": "fast", "time_ms": {"MLA": 17}},
        "b": {"op": "task", "inputs": "slow", "time_ms": {"MLA": 40}},
    }
    chart = pipeline_chart(neatviz.simulate(planned({"stages": stages})), "light", frames=12)
    work = [bar for bar in chart.bars if bar.kind == "compute" and bar.step in "ab"]
    assert Counter(bar.step for bar in work) == {"a": 12, "b": 2}  # those due in a fifth of a second
    assert sum(bar.end_ms - bar.start_ms for bar in work) == pytest.approx(chart.end_ms)


@pytest.mark.parametrize(("count", "is_said"), [(8, False), (9, True)])
def test_a_chart_says_when_lanes_share_rows(count, is_said):
    stages = {f"t{index}": {"op": "task", "time_ms": 1} for index in range(count)}
    route = planned({"platform": {"processors": {"P": {"lanes": None}}}, "stages": stages})
    assert ("share their rows" in waterfall_chart(route, "light", "processor").remark) == is_said


def untimed_route(seed):
    generator, stages = random.Random(seed), {}
    for index in range(10):
        inputs = generator.sample(list(stages), min(index, generator.choice([1, 1, 2])))
        size = {"out": generator.choice([64, 640, 6400])}
        stages[f"t{index}"] = {"op": "task", "inputs": inputs, "outputs": size, "pin": generator.choice("AB")}
    return planned({"platform": {"processors": {"A": {}, "B": {"lanes": 2}}}, "stages": stages})


@pytest.mark.parametrize("seed", range(20))
def test_without_times_buffers_lie_along_the_steps_and_never_overlap(seed):
    chart = memory_chart(untimed_route(seed), "light")
    assert not chart.has_numbers and all(bar.end_ms > bar.start_ms for bar in chart.bars)
    for a, b in combinations(chart.bars, 2):
        is_apart = a.extent[1] <= b.extent[0] + 1e-9 or b.extent[1] <= a.extent[0] + 1e-9
        assert a.row != b.row or is_apart or a.end_ms <= b.start_ms or b.end_ms <= a.start_ms


def test_an_untimed_step_is_given_no_time_and_its_report_no_loads():
    route = untimed_route(0)
    assert {bar.hover[-1] for bar in waterfall_chart(route, "light").bars} == {"untimed"}
    assert b'id="utilization"' not in export_bytes(route, "html")
    assert b'id="utilization"' in export_bytes(random_route(0, 3), "html")


def test_the_ticks_of_a_very_short_time_have_no_exponent():
    route = planned({"stages": {"a": {"op": "task", "time_ms": 0.0001}}})
    assert b">0.00002<" in export_bytes(route, "svg", view="waterfall")


def test_a_comparison_says_which_plan_each_range_belongs_to(tmp_path):
    def footer(baseline):
        neatviz.export(fused, tmp_path / "figure.svg", view="compare", baseline=baseline)
        return re.findall(r">(\w+: )?Times are modelled", (tmp_path / "figure.svg").read_text("utf-8"))

    unfused, fused = (neatviz.plan(neatviz.load("doorbell", settings={"fuse": on})) for on in (False, True))
    assert footer(unfused) == ["Before: ", "After: "]
    assert footer(fused) == [""]
