"""Before and after, as two aligned routes."""

import random
from dataclasses import replace
from itertools import product

import pytest

import neatviz
from neatviz.analysis.compare import compare
from neatviz.graph.edits import update_stage
from neatviz.render.diagram.content import arrows, node_ids
from neatviz.render.diagram.diff import diff_drawing
from neatviz.render.options import Options
from tests.render.geometry import card_corners, faults, groups, texts
from tests.render.routes import planned, random_route, sample


def chain(**stages):
    """Each stage is a processor and a time."""
    names = list(stages)
    entries = {
        name: {"op": "task", "pin": pin, "time_ms": ms, "inputs": names[:n][-1:], "outputs": {"out": 8}}
        for n, (name, (pin, ms)) in enumerate(stages.items())
    }
    return planned({"stages": entries})


def marks(drawing):
    nodes = ((node.id.replace("_step_", " "), texts([node])) for node in groups(drawing.shapes, "node"))
    return {name: line[2:] for name, lines in nodes for line in lines if line[:2] in ("+ ", "− ", "→ ", "± ")}


def test_each_change_is_named_on_its_card_and_the_totals_are_given():
    before = chain(same=("A65", 1), gone=("A65", 2), moves=("A65", 3), slows=("A65", 4))
    after = chain(same=("A65", 1), moves=("EV74", 3), slows=("A65", 9), new=("A65", 5))
    drawing = diff_drawing(compare(before, after), Options())
    assert marks(drawing) == {
        "before gone": "removed",
        "after new": "added",
        **dict.fromkeys(["before moves", "after moves"], "moved"),
        **dict.fromkeys(["before slows", "after slows"], "retimed"),
    }
    for side, total in (("before", "alone: 10 ms"), ("after", "alone: 18 ms")):
        assert total in " ".join(texts(groups(drawing.shapes, side)))


def test_a_stage_that_leaves_a_fused_step_is_followed():
    before = sample("doorbell")
    after = neatviz.plan(update_stage(before.graph, "fit", {"pin": "A65"}))
    found = marks(diff_drawing(compare(before, after), Options()))
    assert (found["after rgb"], found["after fit"], found["after norm"]) == ("changed", "moved", "unfused")
    assert marks(diff_drawing(compare(before, before), Options())) == {}


def test_steps_that_swap_places_are_drawn():
    a, b, c = ("A65", 1), ("A65", 2), ("A65", 3)
    assert faults(diff_drawing(compare(chain(a=a, b=b, c=c), chain(c=c, b=b, a=a)), Options())) == []


@pytest.mark.parametrize("seed", range(8))
def test_steps_keep_their_columns_and_nothing_collides(seed):
    generator, before = random.Random(seed), random_route(seed, 4 + seed, reach=3)
    graph = before.graph
    for name in generator.sample(sorted(graph.stages), 3):
        graph = update_stage(
            graph, name, {"time_ms": {generator.choice("ABC"): 4}, "group": "G" * (seed % 2)}
        )
    after = neatviz.plan(replace(graph, stages=dict(list(graph.stages.items())[:-1])))
    for lanes, size in product(("none", "processor"), ("slide", "column")):
        options = Options(group=lanes, size=size)
        drawing = diff_drawing(compare(before, after), options)
        assert faults(drawing) == [], options
        assert len(list(groups(drawing.shapes, "edge"))) == sum(
            len(arrows(r, options)) for r in (before, after)
        )
        cards = card_corners(drawing.shapes)
        for name, node in node_ids(after).items():
            if name in before.step and before.step[name].resource == after.step[name].resource:
                upper, lower = cards[f"before_{node}"], cards[f"after_{node}"]
                assert (upper[:, 0] == lower[:, 0]).all() and upper[1, 1] < lower[0, 1], (name, options)


def test_a_step_that_runs_less_often_has_changed():
    before = chain(first=("A65", 1), thinned=("EV74", 2))
    after = neatviz.plan(update_stage(before.graph, "thinned", {"every": 5}))
    drawing = diff_drawing(compare(before, after), Options())
    assert marks(drawing) == dict.fromkeys(["before thinned", "after thinned"], "changed")
