"""The stage key `group`, and the named boxes that it draws."""

import random
from dataclasses import replace
from itertools import product

import pygraphviz
import pytest

import neatviz
from neatviz.graph.edits import rename_stage, update_stage
from neatviz.graph.text import graph_text
from neatviz.render.diagram.content import cards
from neatviz.render.diagram.route import route_drawing
from neatviz.render.options import Options
from tests.render.geometry import card_corners, corners, faults, groups, holds, texts
from tests.render.routes import export_bytes, random_route, sample
from tests.render.ten_stages import GROUPS, tasks


def grouped(route, names):
    graph = route.graph
    for stage, name in names.items():
        graph = update_stage(graph, stage, {"group": name})
    return neatviz.plan(graph)


def group_of(route):
    return {step.id: card.group for step, card in zip(route.steps, cards(route, Options()), strict=True)}


def test_a_group_survives_text_and_renaming_and_changes_no_plan():
    route = grouped(sample("doorbell"), {"rgb": "Front: end", "fit": "007"})
    assert route.to_dict() == sample("doorbell").to_dict()
    again = neatviz.loads(graph_text(rename_stage(route.graph, "rgb", "colour")))
    assert (again.stages["colour"].group, again.stages["fit"].group) == ("Front: end", "007")
    assert neatviz.loads("stages: {a: {op: task, group: 1.10}}").stages["a"].group == "1.10"


def test_fused_and_inserted_steps_and_copies_follow_their_stages():
    assert group_of(grouped(sample("doorbell"), {"fit": "A"}))["rgb"] == "A"
    assert group_of(grouped(sample("doorbell"), {"fit": "A", "norm": "B"}))["rgb"] == "A + B"
    unfused = neatviz.plan(replace(sample("doorbell").graph, fuse=False))
    assert group_of(grouped(unfused, {"net": "A"}))["net:quantize"] == "A"
    route = tasks(platform="tesla-t4", pins=("CPU", "GPU"), groups=["A", "A", *"BBBBBBBB"])
    copies = [group_of(route)[step.id] for step in route.steps if step.is_transfer]
    assert copies[:3] == ["A", "", "B"]


@pytest.mark.parametrize("seed", range(8))
def test_a_box_holds_its_own_group_and_nothing_else(seed):
    generator, route = random.Random(seed), random_route(seed, 5 + seed, reach=2 + seed % 3)
    names = ["A", "A", "Rather a long name for a box", None]
    route = grouped(route, {stage: generator.choice(names) for stage in route.graph.stages})
    wanted = {card.id: card.group for card in cards(route, Options())}
    for direction, lanes, size in product(("right", "down"), ("none", "processor"), ("slide", "column")):
        options = Options(direction, lanes, size=size)
        drawing = route_drawing(route, options)
        assert faults(drawing) == [], options
        boxes = list(groups(drawing.shapes, "cluster group"))
        for card, own in card_corners(drawing.shapes).items():
            assert "".join(box.tooltip for box in boxes if holds(corners(box), own)) == wanted[card], options


def test_a_boxs_name_is_drawn_whole():
    for direction in ("right", "down"):
        drawing = route_drawing(tasks(groups=GROUPS), Options(direction, size="column"))
        assert {"".join(texts([name])) for name in groups(drawing.shapes, "group-name")} == set(GROUPS) - {
            None
        }


@pytest.mark.parametrize("lanes", ["none", "memory"])
def test_dot_and_mermaid_have_the_boxes(lanes):
    route = tasks(groups=GROUPS)
    graph = pygraphviz.AGraph(string=export_bytes(route, "dot", group=lanes).decode())
    parents = [graph] if lanes == "none" else graph.subgraphs()
    members = {}
    for box in (box for parent in parents for box in parent.subgraphs()):
        members |= dict.fromkeys(box.nodes(), box.graph_attr["label"])
    assert members == {f"step_s{n}": name for n, name in enumerate(GROUPS) if name}
    assert '["Front end"]' in export_bytes(route, "mmd", group=lanes).decode()
