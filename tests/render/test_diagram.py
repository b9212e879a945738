"""The route diagram says what the route does, and nothing in it collides."""

import subprocess
import sys
from itertools import product
from xml.etree import ElementTree

import numpy as np
import pytest

import neatviz
from neatviz.platforms.completing import completed
from neatviz.platforms.spec import Platform
from neatviz.render.canvas.palette import THEMES, Colour, ink_on, resource_colours
from neatviz.render.diagram import layers
from neatviz.render.diagram.content import arrows
from neatviz.render.diagram.draw import diagram_drawing
from neatviz.render.diagram.parts import Arrow, Card
from neatviz.render.diagram.route import node_ids, route_drawing, route_svg
from neatviz.render.options import Options
from neatviz.render.sheet import SLIDE_PX
from tests.render.geometry import card_corners, distance, faults, groups
from tests.render.routes import LABELS, SAMPLES, awkward, chain, export_bytes, planned, random_route, sample
from tests.render.ten_stages import KINDS

# Chromium measures the text: whatever leaves the figure or its card, and each pair that overlaps.
FAULTS = """() => [...document.querySelectorAll("svg")].flatMap((svg) => {
  const within = (a, b) =>
    a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1;
  const texts = [...svg.querySelectorAll("text")].map((text) => [text, text.getBoundingClientRect()]);
  return texts.flatMap(([text, a], index) => {
    const card = [...(text.closest("g.node")?.querySelectorAll("rect[rx='6']") ?? [])].at(-1);
    const hits = texts.slice(index + 1).filter(([, b]) =>
      Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 &&
      Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 3.5);
    const faults = hits.map(([other]) => `overlaps ${other.textContent}`);
    if (!within(a, (card ?? svg).getBoundingClientRect())) faults.push("is clipped");
    return faults.map((fault) => `${svg.parentNode.title}: ${text.textContent} ${fault}`);
  });
})"""


def card_texts(route, **options):
    root = ElementTree.fromstring(route_svg(route, Options(**options)))
    nodes = {g.get("id"): g for g in root.iterfind(".//{*}g[@class='node']")}
    assert set(nodes) == set(node_ids(route).values())
    return {
        step: [text.text for text in nodes[name].iterfind("{*}text")]
        for step, name in node_ids(route).items()
    }


def test_a_card_shows_processor_members_type_bytes_and_policy():
    texts = card_texts(sample("doorbell"), width_px=1040, caption=False)
    assert {"Vision (EV74)", "1×3×320×320 int8 tiled", "307 kB", "shared"} <= set(texts["rgb"])
    assert "RGB + Resize + Normalise" in "".join(texts["rgb"])
    assert "×4 streams" in texts["cam"]
    assert "307 kB" not in card_texts(sample("doorbell"), detail="overview")["rgb"]
    assert "in MLASHM/mla_input" in card_texts(sample("doorbell"), detail="buffers")["rgb"]


def test_every_repeat_transfers_and_pins_are_shown():
    texts = card_texts(sample("detect_and_track"))
    assert "1 frame in every 2" in texts["detect"]
    assert "5 runs a frame" in texts["classify"]
    given = neatviz.load("doorbell", settings={"stages.boxes.label": "Decoder", "stages.boxes.time_ms": 1.5})
    assert {"Decoder", "1.5 ms given"} <= set(card_texts(neatviz.plan(given))["boxes"])
    assert {"Copy 922 kB", "HOST → DRAM"} <= set(card_texts(sample("classify_photo"))["photo:to_DRAM"])
    assert "<P&1>, pinned" in card_texts(awkward())['a"b']


def test_labels_come_out_as_typed():
    drawn = ["".join(texts) for texts in card_texts(awkward()).values()]
    for label in [*LABELS, r"bell\x07 and <i>note</i>"]:
        assert any(label in card for card in drawn), label


def test_like_outputs_fold_into_one_marked_arrow():
    route = sample("eight_cameras")
    edges = list(groups(route_drawing(route, Options()).shapes, "edge"))
    assert len(edges) == len(route.steps) - 1
    assert [shape.text for edge in edges for shape in edge.shapes if hasattr(shape, "text")] == ["×6"]


@pytest.mark.parametrize("seed", range(12))
def test_cards_never_overlap_and_arrows_go_round_them(seed, monkeypatch):
    if seed % 4 == 3:  # as the largest diagrams are laid out
        monkeypatch.setattr(layers, "_GRAPHVIZ_UP_TO", 0)
    route = random_route(seed, 4 + 2 * seed)
    for direction, group, width in product(("right", "down"), ("none", "processor", "memory"), (None, 700)):
        options = Options(direction, group, width_px=width)
        drawing = route_drawing(route, options)
        assert faults(drawing) == [], options
        assert len(list(groups(drawing.shapes, "edge"))) == len(arrows(route, options))
        assert direction == "down" or drawing.width <= (width or drawing.width)


def test_an_arrow_too_long_to_draw_is_named_at_its_target():
    stages = {f"s{n}": {"op": "task", "time_ms": 1, "outputs": {"out": 1}} for n in range(60)}
    for n in range(1, 60):  # a chain, whose second half also reads the first, like a U-Net
        stages[f"s{n}"]["inputs"] = [f"s{n - 1}", *([f"s{59 - n}"] if n > 30 else [])]
    route = planned({"stages": stages})
    drawing = route_drawing(route, Options(width_px=1000))
    drawn = len(list(groups(drawing.shapes, "edge")))
    named = [text for texts in card_texts(route).values() for text in texts if text.startswith("also reads")]
    assert 0 < len(named) == len(arrows(route, Options())) - drawn


@pytest.mark.parametrize("name", [name for name in SAMPLES if len(sample(name).steps) <= 9])
def test_a_short_route_fits_the_viewer(name):
    route = sample(name)
    drawing = route_drawing(route, Options(width_px=1040, caption=False))
    has_side_output = sum(step.role == "output" for step in route.steps) > 1
    assert drawing.width <= 1040
    assert drawing.height <= (340 if has_side_output else 300)
    assert drawing.background is None


@pytest.mark.parametrize("name", SAMPLES)
def test_the_pages_route_has_room_for_queues_and_pictures(name):
    route = sample(name)
    first = route.steps[0].id
    drawing = route_drawing(route, Options(width_px=1040, caption=False), pictured={first})
    assert faults(drawing) == []
    cards = card_corners(drawing.shapes)
    for edge in groups(drawing.shapes, "edge"):
        assert distance(*(cards[end] for end in edge.id.split("--"))) >= 45
    [node] = [node for node in groups(drawing.shapes, "node") if list(groups(node.shapes, "picture"))]
    [[room]] = [picture.shapes for picture in groups(node.shapes, "picture")]
    assert (node.id, room.height) == (node_ids(route)[first], 64)


def test_any_cards_draw_in_any_order():
    cards = [Card(name, name, Colour("#666666", "#eeeeee")) for name in "cab"]
    drawing = diagram_drawing(cards, [Arrow(1, 2), Arrow(2, 0)], Options(caption=False))
    lefts = {name: own[0, 0] for name, own in card_corners(drawing.shapes).items()}
    assert sorted(lefts, key=lefts.get) == ["a", "b", "c"] and faults(drawing) == []


def test_a_queue_that_drops_frames_says_so():
    assert "drops stale frames" in card_texts(sample("high_density"))["newest"]


def shrink_on_a_slide(route):
    drawing = route_drawing(route, Options())
    assert drawing.width / drawing.height < 3.3
    return max(drawing.width / SLIDE_PX[0], drawing.height / SLIDE_PX[1])


def test_the_samples_and_25_steps_are_readable_on_a_slide():
    assert max(map(shrink_on_a_slide, [chain(25), *map(sample, SAMPLES)])) < 1.25


@pytest.mark.parametrize("fuse", [True, False])
def test_yolo_is_readable_on_a_slide(shared_data, fuse):
    graph = neatviz.load(shared_data / "mpk" / "yolov8n_int8_mpk.json", settings={"fuse": fuse})
    assert shrink_on_a_slide(neatviz.plan(graph)) < 1.3


@pytest.mark.filterwarnings("ignore:On a 16", "ignore:At 86 mm")
def test_no_text_is_clipped_or_overlaps_in_chromium(browser):
    variants = [{"view": view} for view in ("route", "waterfall", "pipeline", "memory", "compare", "diff")]
    variants += [{"group": "processor", "detail": "buffers"}, {"direction": "down", "group": "memory"}]
    variants += [{"size": "column"}, {"size": "column", "view": "waterfall"}]
    routes = {name: sample(name) for name in SAMPLES} | {"awkward": awkward(), "grouped": KINDS["grouped"]()}
    figures = [
        f'<div title="{name} {list(options.values())}">'
        f"{export_bytes(route, 'svg', baseline=sample('doorbell'), embed=False, **options).decode()}</div>"
        for (name, route), options in product(routes.items(), variants)
    ]
    page = browser.new_page()
    page.set_content("".join(figures))
    found = page.evaluate(FAULTS)
    page.close()
    assert found == []


@pytest.mark.parametrize("theme", THEMES)
def test_64_processors_have_colours_that_text_can_be_read_on(theme):
    def luminance(colour):
        channels = np.array(list(bytes.fromhex(colour[1:]))) / 255
        linear = np.where(channels <= 0.04045, channels / 12.92, ((channels + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    def contrast(a, b):  # as WCAG 2 defines it
        return max(luminance(a) / luminance(b), luminance(b) / luminance(a))

    platform = completed(Platform.read({"processors": {f"p{index}": {} for index in range(64)}}))
    colours = resource_colours(platform, theme)
    assert set(colours) == {*platform.processors, *platform.memories}
    assert theme == "greyscale" or len({colour.line for colour in colours.values()}) == 65
    for colour in colours.values():
        assert contrast(ink_on(colour.line), colour.line) >= 4.5
        assert contrast(THEMES[theme].soft_ink, colour.fill) >= 4.5


def test_the_diagram_loads_no_chart_library():
    script = "import sys, neatviz.render.diagram.route; sys.exit(bool({'matplotlib', 'plotly'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
