"""Each tab alone under AppTest, on a small stand-in for the page."""

import io
import re
from html import unescape

import numpy as np
import pytest
from PIL import Image
from streamlit.testing.v1 import AppTest

import neatviz
from neatviz.base.files import NamedFiles
from neatviz.base.units import format_bytes
from neatviz.graph.edits import set_value, update_stage
from neatviz.loading import samples
from neatviz.platforms.load import BUILT_IN, load_platform, platform_document, platform_text
from neatviz.platforms.provenance import platform_numbers
from neatviz.ui.tabs import TABS
from neatviz.ui.tabs.platform import with_typed_number
from neatviz.ui.tabs.sweep import starting_range, sweep_values
from tests.executor.test_clips import APPLICATION, clip
from tests.graphs import graph as graph_of

HOSTILE = "<img src=x onerror=alert(1)> **b** [l](u) 日本語"


def page():
    import streamlit as st

    import neatviz
    from neatviz.ui.panels.export_menu import export_menu
    from neatviz.ui.state.workspace import Workspace
    from neatviz.ui.tabs import TABS
    from neatviz.ui.view import View

    state = st.session_state
    if state.get("planned") is not state["graph"]:
        state["planned"], state["plan"] = state["graph"], neatviz.plan(state["graph"])
    work = Workspace(state["graph"])
    view = View(
        work,
        state["plan"],
        repr(state["graph"]),
        "light",
        None,
        lambda edit: state.update(graph=edit(work).graph),
        lambda step: None,
        state.get("is_stale", False),
    )
    {**TABS, "Export": export_menu}[state["tab"]](view)


def opened(graph, tab, **state):
    app = AppTest.from_function(page, default_timeout=120)
    graph = neatviz.load(graph) if isinstance(graph, str) else graph
    return rerun(app, graph=graph, tab=tab, **state)


def rerun(app, **state):
    for key, value in state.items():
        app.session_state[key] = value
    app.run()
    assert not app.exception
    return app


def click(app, key):
    app.button(key=key).click()
    return rerun(app)


def markup(app):
    return "".join(re.sub("(?s)<style>.*?</style>", "", each.proto.body) for each in app.get("html"))


def words(app):
    """All the text of the tab, without tags or Markdown's escapes."""
    said = [
        each.value for kind in ("caption", "info", "success", "warning", "error") for each in app.get(kind)
    ]
    markdown = re.sub(r"\\(.)|\u2060", r"\1", " ".join(said))
    return " ".join(f"{unescape(re.sub('<[^>]*>', ' ', markup(app)))} {markdown}".split())


def charts(app):
    return len(app.get("plotly_chart"))


@pytest.mark.parametrize("sample", samples())
def test_every_tab_draws_every_sample(sample):
    app = opened(sample, "Waterfall")
    route = app.session_state["plan"]
    seen = {}
    for tab in TABS:
        seen[tab] = words(rerun(app, tab=tab, memory_buffers=True, streams_more=True)), charts(app)
        assert not app.error, tab
    assert [seen[tab][1] for tab in ("Waterfall", "Memory", "Streams")] == [1, 1, 5]
    assert all(buffer.id in seen["Memory"][0] for buffer in route.buffers)
    assert f"of {neatviz.simulate(route).frames_in:,}" in seen["Streams"][0]
    assert "not the chip's time" in seen["Run"][0]
    assert all(
        processor.about in words(rerun(app, tab="Platform", platform_part=name))
        for name, processor in list(route.platform.processors.items())[:2]
    )


def test_users_text_stays_text():
    graph = neatviz.loads(
        f"""
        name: "{HOSTILE}"
        platform:
          name: "{HOSTILE}"
          processors: {{"{HOSTILE}": {{about: "{HOSTILE}", overhead_ms: 1}}}}
          memories: {{"m{HOSTILE}": {{about: "{HOSTILE}"}}}}
        stages:
          "{HOSTILE}": {{op: input, shape: [3]}}
          best: {{op: top_k, inputs: ["{HOSTILE}"], labels: ["{HOSTILE}", b, c]}}
        """
    )
    app = opened(graph, "Memory")
    for tab in ("Memory", "Run", "Platform"):
        assert HOSTILE in words(rerun(app, tab=tab, memory_buffers=True))
        assert "<img src=x" not in markup(app)
        assert not any("**b**" in each.value for each in (*app.caption, *app.markdown))


def test_a_large_simulation_goes_to_a_worker_and_an_oversized_one_is_refused():
    graph = set_value(neatviz.load("doorbell"), "run.frames", 2000)
    app = opened(graph, "Streams")
    assert "0 of 8,000" in words(app) and "Simulating" in app.session_state["jobs"].requests
    graph = set_value(set_value(graph, "run.frames", 1_000_000), "run.streams", 100)
    assert "the limit is 10,000,000" in words(rerun(app, graph=graph))


def test_the_sweep_opens_on_streams_and_turns_where_the_verdict_says():
    app = opened(set_value(neatviz.load("eight_cameras"), "run.max_latency_ms", None), "Streams")
    most = neatviz.simulate(app.session_state["plan"]).max_streams
    rerun(app, streams_panel="sweep")
    fits = re.findall(r"<tr><td>(\d+)</td><td>([a-z ]+)<", markup(app))
    words = ["fits"] * (most - 1) + ["marginal"] + ["does not fit"] * (32 - most)
    assert fits == [(str(count), word) for count, word in enumerate(words, 1)]
    app.multiselect(key="sweep_paths").set_value(["stages.fit.width", "stages.fit.height"])
    assert re.findall(r"<tr><td>([\d,]+)<", markup(rerun(app)))[::7] == ["160", "1,280"]
    rerun(rerun(app, tab="Waterfall"), tab="Streams")
    assert len(app.multiselect(key="sweep_paths").value) == 2 and charts(app) == 1


def test_sweep_values_stay_whole_only_between_whole_ends():
    assert sweep_values(1, 4, 32, geometric=False, whole=True) == [1, 2, 3, 4]
    assert sweep_values(0.5, 1.5, 3, geometric=False, whole=True) == [0.5, 1, 1.5]
    assert sweep_values(1000, 10, 3, geometric=True, whole=False) == [10, 100, 1000]
    assert starting_range("stages.a.time_ms", 0.0) == (0, 1, 8)


def test_assumed_figures_are_listed_with_the_verdict():
    shown = words(opened("doorbell", "Streams", streams_panel="assumed"))
    assert "With every assumed number 30% worse, the verdict holds" in shown
    assert "processors.EV74.runs.boxes" in shown


def test_the_baseline_outlives_its_tab_and_shows_what_moved():
    app = click(opened("doorbell", "Compare"), "keep_baseline")
    rerun(app, tab="Waterfall", graph=update_stage(app.session_state["graph"], "fit", {"pin": "A65"}))
    assert "fit moved from EV74 to A65" in words(rerun(app, tab="Compare")) and charts(app) == 1
    assert charts(click(app, "clear_baseline")) == 0
    assert all(name in words(rerun(app, compare_panel="platforms")) for name in BUILT_IN)
    assert "reused" not in words(app)
    timed = update_stage(app.session_state["graph"], "net", {"time_ms": 3})
    assert "time_ms for 'net' is reused" in words(rerun(app, graph=timed))


def test_the_planner_steps_through_its_passes_and_switches_strategy():
    app = opened("heft_paper", "Planner")
    route = app.session_state["plan"]
    for record in route.passes[1:]:
        assert record.summary in words(click(app, "planner_next"))
    assert app.button(key="planner_next").disabled
    assert rerun(app, planner_panel="text").code[0].value == route.describe()
    shown = words(rerun(app, planner_panel="strategies"))
    assert "One frame 73 ms" in shown and "One frame 80 ms" in shown and "Proved optimal for latency" in shown
    assert click(app, "use_strategy:latency").session_state["plan"].latency_ms == 73


def figure_field(app, name):
    return next(field for field in app.number_input if field.key.startswith(f"number:{name}-"))


def test_a_figure_is_edited_marked_refused_and_reset():
    app = opened("doorbell", "Platform", platform_part="MLA")
    before = app.session_state["plan"]
    dispatch_ms = before.platform.processors["MLA"].dispatch_ms
    figure_field(app, "processors.MLA.dispatch_ms").set_value(dispatch_ms + 2)
    assert rerun(app).session_state["plan"].latency_ms == pytest.approx(before.latency_ms + 2)
    assert sum("yours" in each.value for each in app.markdown) == 1
    figure_field(app, "processors.MLA.dispatch_ms").set_value(-1)
    assert "Dispatch wait (ms) was not changed" in words(rerun(app))
    assert figure_field(app, "processors.MLA.dispatch_ms").value == dispatch_ms + 2
    assert click(app, "reset_platform").session_state["graph"] == before.graph


@pytest.mark.parametrize("name", ["modalix", "tesla-t4"])
def test_each_of_a_platforms_numbers_has_one_field_with_a_plain_name(name):
    app, paths = opened(neatviz.load("doorbell", platform=name), "Platform"), []
    platform = app.session_state["plan"].platform
    for part in (*platform.processors, *platform.memories, *(link.name for link in platform.links), "other"):
        fields = rerun(app, platform_part=part, platform_more=True).number_input
        assert len({field.label for field in fields}) == len(fields)
        assert not any("_" in field.label for field in fields)
        paths += [field.key.removeprefix("number:").rpartition("-")[0] for field in fields]
    numbers = platform_numbers(platform_document(name))
    assert sorted(paths) == sorted(each.path for each in numbers if ".operators." not in each.path)


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_downloaded_platform_loads_equal_and_still_marks_changes(name):
    text = platform_text(platform_document(name))
    files = NamedFiles({"mine.yaml": text.encode()})
    assert load_platform("mine.yaml", files) == load_platform(name)
    document = platform_document("mine.yaml", files)
    figure = next(each for each in platform_numbers(document) if each.path.endswith("gb_per_s"))
    graph = with_typed_number(neatviz.Graph(platform=document), figure.path, figure.value * 2)
    assert [each.path for each in platform_numbers(graph.platform) if each.basis == "given"] == [figure.path]


def png(colour):
    data = io.BytesIO()
    Image.fromarray(np.full((48, 64, 3), colour, np.uint8)).save(data, "PNG")
    return data.getvalue()


def test_an_upload_outlives_its_tab_and_a_bad_one_gets_a_message():
    app = opened("draw_boxes", "Run")
    assert "generated scene" in words(app) and "6 found" in words(app)
    app.file_uploader[0].set_value(("grey.png", png(114), "image/png"))
    rerun(rerun(rerun(app), tab="Waterfall"), tab="Run")
    assert "generated scene" not in words(app) and "No boxes" in words(app)
    assert f"Bytes copied {format_bytes(app.session_state['plan'].transfer_bytes)} as planned" in words(app)
    click(app, "run_remove:photo").file_uploader[0].set_value(("notes.txt", b"hello", "text/plain"))
    assert "The file is not a picture" in words(rerun(app))


def test_boxes_are_drawn_on_their_picture_once():
    assert 'class="tab-box' in markup(opened("doorbell", "Run"))
    assert 'class="tab-box' not in markup(opened("draw_boxes", "Run"))  # its overlay stage has drawn them


def test_a_clip_plays_with_its_crops_and_the_camera_is_off_until_asked():
    app = opened(graph_of(APPLICATION), "Run")
    assert markup(app).count("<small>Crop of #") == 6
    assert not app.get("camera_input") and not app.get("video")
    app.file_uploader[0].set_value(("empty.mov", clip([np.zeros((32, 32, 3), np.uint8)] * 3), "video/mp4"))
    assert "passed 1 of 3 frames" in words(rerun(app)) and "0 crops" in words(app) and app.get("video")
    click(app, "run_remove:cam").toggle[0].set_value(True)
    assert rerun(app).get("camera_input") and not app.get("video")


def test_keeping_the_measured_ranges_ends_the_clipping():
    app = opened(update_stage(neatviz.load("doorbell"), "net", {"input_range": [0, 0.5]}), "Run")
    assert "clipped" in words(app)
    shown = words(click(app, "keep_ranges"))
    assert "clipped" not in shown and "No range is given" not in shown
    assert app.session_state["graph"].stages["net"].params["input_range"][0][1] > 0.5
    assert app.button(key="keep_ranges").disabled


def test_a_run_says_where_it_stopped_and_plays_its_sound():
    app = opened("intercom", "Run")
    assert "The run stopped at 'spot'" in words(app) and len(app.get("audio")) == 2


def test_export_shows_the_plans_warnings_and_says_when_it_is_stale(shared_data):
    app = click(opened(neatviz.load(shared_data / "mpk/yolov8n_int8_mpk.json"), "Export"), "export")
    assert app.session_state["plan"].warnings[0] in words(app) and "Stale" not in words(app)
    assert "Stale" in words(rerun(app, is_stale=True))


def test_a_report_carries_the_graph_file_only_while_that_is_ticked():
    app = rerun(click(opened("doorbell", "Export"), "export"), export_format="html")
    assert "op: camera" in app.get("iframe")[0].proto.srcdoc
    assert "op: camera" not in rerun(app, export_embed=False).get("iframe")[0].proto.srcdoc


def test_export_costs_nothing_until_opened_and_compares_only_with_a_baseline():
    app = opened("doorbell", "Export")
    assert "jobs" not in app.session_state
    assert "data:image/svg+xml" in markup(click(app, "export"))
    assert "Keep a plan as the baseline" in words(rerun(app, export_view="compare"))
    click(rerun(app, tab="Compare"), "keep_baseline")
    assert "data:image/svg+xml" in markup(rerun(app, tab="Export"))


def test_export_previews_a_program_and_says_what_it_leaves_out():
    app = rerun(click(opened("home_cameras", "Export"), "export"), export_view="program")
    assert "pyneat.Model(" in app.code[0].value and "'track' (track, planned on A65)" in words(app)
    assert "gst-launch-1.0 -e" in rerun(app, export_format="gst").code[0].value
    assert "'track' [track]" in words(app)
