"""The three experiments, and what can be dragged on the chip."""

import pytest

import neatviz
from neatviz.analysis.verdict import judge
from neatviz.platforms.switching import switch_platform
from neatviz.ui.state.experiments import Attempt, experiments, finding
from neatviz.ui.state.pinning import handles
from neatviz.ui.state.workspace import Workspace
from tests.render.routes import SAMPLES, sample


def outcomes(route):
    work, room = Workspace(route.graph), judge(route).room_for
    return {each.name: neatviz.plan(each.edit(work).graph) for each in experiments(route, room) if each.edit}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_experiment_that_is_offered_does_what_it_says(name):
    route = sample(name)
    after = outcomes(route)
    if "cameras" in after:
        assert judge(after["cameras"]).fits is False
    if "fusion" in after:
        assert len(after["fusion"].steps) > len(route.steps)
    if "resizing" in after:
        resizing = [name for name, stage in route.graph.stages.items() if stage.op == "resize"]
        assert {step.processor for step in after["resizing"].steps if set(step.stages) & set(resizing)} <= {
            "A65"
        }
    assert bool(after) or not any(step.fusion for step in route.steps)


@pytest.mark.parametrize("platform", ["modalix", "tesla-t4", "rk3588"])
def test_the_opening_sample_offers_all_three_and_the_finding_has_the_plans_numbers(platform):
    route = neatviz.plan(switch_platform(neatviz.load("doorbell"), platform))
    after, work = outcomes(route), Workspace(route.graph)
    assert list(after) == ["cameras", "fusion", "resizing"]
    line = finding(Attempt("fusion", work, work, route, 62), after["fusion"], 7)
    assert f"{after['fusion'].latency_ms:.3g} ms" in line and "cameras that fit 62 → 7" in line


@pytest.mark.parametrize("name", ["doorbell", "classify_photo", "eight_cameras", "heft_paper"])
def test_a_drop_is_refused_just_where_the_pin_would_leave_no_route(name):
    route = sample(name)
    for handle in handles(route).values():
        for processor in route.platform.processors:
            graph = handle.pinned(Workspace(route.graph), processor).graph
            if processor in handle.refusals:
                with pytest.raises(neatviz.NeatvizError):
                    neatviz.plan(graph)
            else:
                moved = (
                    {handle.stage}
                    if handle.stage
                    else set(handle.step.stages or [handle.step.operations[0].id])
                )
                steps = [s for s in neatviz.plan(graph).steps if moved & {each.id for each in s.operations}]
                assert {step.processor for step in steps} == {processor}
