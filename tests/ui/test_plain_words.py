"""What a newcomer reads in the forms and the gallery."""

from collections import Counter
from xml.etree import ElementTree

import pytest

import neatviz
from neatviz.base.plain_words import field_title
from neatviz.graph.graph import Launch, RunSettings
from neatviz.loading import samples
from neatviz.ops.catalogue import CATALOGUE
from neatviz.render.canvas.palette import resource_colours
from neatviz.ui.panels.thumbnails import HEIGHT_PX, WIDTH_PX, quick_plan, thumbnail_svg
from neatviz.ui.state.fields import form_fields


@pytest.mark.parametrize(
    ("key", "title"),
    [("warm_up_ms", "Warm up (ms)"), ("copy_gb_per_s", "Copy (GB/s)"), ("items", "Items"), ("fps", "fps")],
)
def test_a_key_with_no_title_is_put_in_words(key, title):
    assert field_title(key) == title


@pytest.mark.parametrize("declared", [RunSettings, Launch, *CATALOGUE.values()])
def test_a_form_has_distinct_plain_names_and_its_help_gives_the_keys(declared):
    fields = form_fields(declared)
    assert len({field.title for field in fields.values()}) == len(fields)
    assert set(getattr(declared, "main_keys", None) or ()) <= set(fields)
    for key, field in fields.items():
        assert field.title[0].isupper() and "_" not in field.title
        assert field.help.endswith(key)
        assert len({field.choice_words.get(choice, choice) for choice in field.choices}) == len(field.choices)
        assert not field.required or key in (declared.main_keys or fields)


def test_an_optional_choice_keeps_its_words():
    assert form_fields(CATALOGUE["video"])["codec"].choice_words["h265"] == "H.265"


@pytest.mark.parametrize("name", samples())
def test_a_sample_is_labelled_and_its_thumbnail_shows_the_plan_that_opens(name):
    graph = neatviz.load(name)
    assert all(stage.label for stage in graph.stages.values())
    route, blocks = neatviz.plan(graph), ElementTree.fromstring(thumbnail_svg(quick_plan(graph), "dark"))[1:]
    colours, expected = resource_colours(route.platform, "dark"), Counter()
    for step in route.steps:
        colour = colours[step.resource]
        copies = 1 if step.inputs else min(3, graph.run.streams)
        expected[colour.fill if step.is_transfer else colour.line] += copies
    assert Counter(block.get("fill") for block in blocks) == expected
    for x, y, width, height in ([float(b.get(key)) for key in ("x", "y", "width", "height")] for b in blocks):
        assert 0 <= x <= WIDTH_PX - width and 0 <= y <= HEIGHT_PX - height
