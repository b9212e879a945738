"""The route as each of the planner's passes left it."""

import pytest

import neatviz
from neatviz.render.canvas.drawing import Text, leaves
from neatviz.render.diagram.passes import pass_drawing
from neatviz.render.options import Options
from tests.graphs import graph, random_networks, random_vision
from tests.render.routes import SAMPLES, sample

ON_THE_PAGE = Options(width_px=1000, caption=False)


def drawn(route):
    return [pass_drawing(route, record.name, ON_THE_PAGE) for record in route.passes]


def assert_the_cards_follow_the_passes(route):
    working = [step for step in route.steps if not step.is_transfer]
    counts = [sum(each.kind == "node" for each in drawing.shapes[0].shapes) for drawing in drawn(route)]
    operations = sum(len(step.operations) for step in working)
    assert counts == [len(route.graph.stages), operations, *[len(working)] * 2, *[len(route.steps)] * 3]


@pytest.mark.parametrize("name", SAMPLES)
def test_each_pass_has_a_card_for_each_thing_that_it_knows_of(name):
    assert_the_cards_follow_the_passes(sample(name))


@pytest.mark.parametrize(
    "make", [lambda seed: graph(random_vision(seed)), lambda seed: graph(*random_networks(seed))]
)
@pytest.mark.parametrize("seed", range(6))
def test_so_has_a_random_graph(make, seed):
    assert_the_cards_follow_the_passes(neatviz.plan(make(seed)))


def test_nothing_shows_before_the_pass_that_decides_it():
    texts = [
        " ".join(shape.text for shape, _ in leaves(drawing.shapes) if isinstance(shape, Text))
        for drawing in drawn(sample("classify_photo"))
    ]
    words = ("224×224 rgb", "quantize", "fused", "MLA", "Copy", "mla_input")
    assert [next(at for at, text in enumerate(texts) if word in text) for word in words] == list(range(6))
