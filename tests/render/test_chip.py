"""The chip diagram: it says what the plan says, and nothing in it overlaps, for any platform."""

import random
from itertools import combinations
from xml.etree import ElementTree

import pytest

import neatviz
from neatviz.platforms.load import BUILT_IN
from neatviz.platforms.switching import switch_platform
from neatviz.render.canvas.drawing import Box, Group, Stroke, Text, leaves
from neatviz.render.canvas.text import text_width
from neatviz.render.chip.content import describe_chip, percent
from neatviz.render.chip.drawing import chip_body, processor_id
from neatviz.render.diagram.content import node_ids
from neatviz.render.export import export_bytes
from neatviz.render.options import Options
from tests.render.routes import awkward, planned, sample


def random_chip(seed):
    rng = random.Random(seed)
    memories = [f"memory {n}" for n in range(rng.randint(1, 5))]
    processors = {
        f"P{n}" + "x" * rng.choice([0, 0, 30]): {
            "memories": rng.sample(memories, rng.randint(1, len(memories)))
        }
        for n in range(rng.randint(1, 9))
    }
    stages = {}
    for n in range(rng.randint(1, 25)):
        inputs = rng.sample(sorted(stages), min(n, rng.randint(0, 2)))
        pin = rng.choice(sorted(processors))
        stages[f"t{n}"] = {"op": "task", "inputs": inputs, "time_ms": 1, "pin": pin, "outputs": {"out": 1000}}
    links = [{"between": memories, "gb_per_s": 1}] if memories[1:] else []
    platform = {"processors": processors, "memories": {name: {} for name in memories}, "links": links}
    return planned({"platform": platform, "stages": stages})


def groups(drawing, kind):
    return [each for each in drawing.shapes[0].shapes if isinstance(each, Group) and each.kind == kind]


def outline(group):
    return next(shape for shape, _ in leaves(group.shapes) if isinstance(shape, Box))


def extent(shape):
    if isinstance(shape, Box):
        return shape.x, shape.y, shape.x + shape.width, shape.y + shape.height
    width = text_width(shape.text, shape.size, shape.bold)
    left = shape.x - width * {"start": 0, "middle": 0.5, "end": 1}[shape.anchor]
    return left, shape.y - 9, left + width, shape.y + 2


def overlap(a, b):
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def holds(outer, inner):
    return all(o <= i for o, i in zip(outer[:2], inner[:2], strict=True)) and all(
        o >= i for o, i in zip(outer[2:], inner[2:], strict=True)
    )


def assert_tidy(route, drawing):
    texts = [extent(shape) for shape, _ in leaves(drawing.shapes) if isinstance(shape, Text) and shape.text]
    blocks = [extent(outline(each)) for kind in ("processor", "memory") for each in groups(drawing, kind)]
    assert len(blocks) == len(route.platform.processors) + len(route.platform.memories)
    for boxes in (texts, blocks):
        assert not any(overlap(a, b) for a, b in combinations(boxes, 2))
        assert all(holds((-2, -2, drawing.width, drawing.height), box) for box in boxes)
    processors = {each.id: extent(outline(each)) for each in groups(drawing, "processor")}
    tiles = {each.id: each for each in groups(drawing, "node")}
    for step in route.steps:
        if not step.is_transfer and (tile := tiles.get(node_ids(route)[step.id])):
            assert holds(processors[processor_id(route, step.processor)], extent(outline(tile)))


@pytest.mark.parametrize("seed", range(40))
def test_any_platform_draws_tidily_with_each_step_on_its_processor(seed):
    route = random_chip(seed)
    for width_px in (420, 1000):
        assert_tidy(route, chip_body(route, "light", width_px))


@pytest.mark.parametrize("seed", range(40))
def test_a_dot_joins_a_processor_to_just_the_memories_that_it_can_address(seed):
    """By following the wires as a reader would: down from a processor to a dot, along that bus, and down again."""
    route = random_chip(seed)
    drawing = chip_body(route, "light", 1000)
    (wiring,) = groups(drawing, "buses")
    dots = [(each.x + 3.5, each.y + 3.5) for each in wiring.shapes if isinstance(each, Box)]
    thick = [
        (s.start, s.segments[0][0]) for s in wiring.shapes if isinstance(s, Stroke) and s.paint.width > 2
    ]
    memories = dict(zip(route.platform.memories, map(outline, groups(drawing, "memory")), strict=True))
    reached = set()
    for ((left, y), (right, _)), ((x, top), (_, bottom)) in zip(thick[::2], thick[1::2], strict=True):
        assert top == y and left <= x <= right
        (name,) = [n for n, box in memories.items() if box.y == bottom and box.x < x < box.x + box.width]
        reached |= {(round(dot_x), name) for dot_x, dot_y in dots if dot_y == y and left <= dot_x <= right}
    for processor, box in zip(
        route.platform.processors.values(), map(outline, groups(drawing, "processor")), strict=True
    ):
        assert {name for x, name in reached if x == round(box.x + box.width / 2)} == set(processor.memories)


@pytest.mark.parametrize("platform", BUILT_IN)
def test_every_shipped_chip_fits_a_column_and_no_wires_cross(platform):
    route = neatviz.plan(switch_platform(neatviz.load("doorbell"), platform))
    for width_px in (414, 1000):
        drawing = chip_body(route, "light", width_px)
        assert_tidy(route, drawing)
        assert drawing.width <= width_px
        (wiring,) = groups(drawing, "buses")
        dots = {(each.x + 3.5, each.y + 3.5) for each in wiring.shapes if isinstance(each, Box)}
        lines = [(*each.start, *each.segments[0][0]) for each in wiring.shapes if isinstance(each, Stroke)]
        crossings = {
            (x, y)
            for x, top, other_x, bottom in lines
            for left, y, right, other_y in lines
            if x == other_x and y == other_y and left + 2 < x < right - 2 and top < y < bottom
        }
        assert crossings <= dots


def test_the_loads_and_the_copies_are_the_simulations_and_the_plans():
    route = neatviz.plan(switch_platform(neatviz.load("eight_cameras"), "tesla-t4"))
    chip, utilization = describe_chip(route, placed=True, timed=True), neatviz.simulate(route).utilization
    assert {each.name: each.load for each in chip.processors if each.tiles} == {
        step.processor: utilization[step.processor] for step in route.steps if step.processor
    }
    assert sum(step.copied_bytes for copy in chip.copies for step in copy.steps) == route.transfer_bytes > 0


def test_no_load_is_claimed_while_some_work_is_unknown_or_on_the_bare_chip():
    route = planned({"stages": {"a": {"op": "task", "time_ms": 1}, "b": {"op": "task"}}})
    assert all(each.load is None for each in describe_chip(route, placed=True, timed=True).processors)
    bare = describe_chip(sample("classify_photo"), placed=False, timed=True)
    assert not any(each.tiles or each.load for each in bare.processors)
    assert not any(copy.steps for copy in bare.copies)


def test_a_load_is_never_rounded_to_nothing_or_to_full():
    assert [percent(share) for share in (0, 0.002, 0.37, 0.997, 1)] == [
        "0%",
        "under 1%",
        "37%",
        "99%",
        "100%",
    ]


def test_the_export_keeps_text_as_text_and_hides_times_when_asked():
    def words(route, **options):
        svg = export_bytes(route, "svg", Options(view="chip", **options))
        return " ".join(each.text or "" for each in ElementTree.fromstring(svg).findall(".//{*}text"))

    assert "<P&1>" in words(awkward())
    assert "Vision (EV74)" in words(sample("doorbell")) and "% busy" in words(sample("doorbell"))
    assert not {"busy", "ms"} & set(words(sample("doorbell"), hide="times").replace(",", "").split())
