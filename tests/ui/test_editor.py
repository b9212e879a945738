"""The editor without a browser: gestures, history, autosave, links, and which files a graph may read."""

import hashlib
import json
import shutil

import pytest
from PIL import Image

import neatviz
from neatviz.base.errors import InputError
from neatviz.base.limits import MAX_TEXT_BYTES
from neatviz.graph.graph import RunSettings
from neatviz.loading import bundled_folder, read_text
from neatviz.teaching.reading import bundled_lesson
from neatviz.ui.components.edits import Add, Connect, Duplicate, Move, Redo, Remove, Select, Splice, Undo
from neatviz.ui.lessons.slides import make_slide
from neatviz.ui.state import actions
from neatviz.ui.state.actions import apply_gesture
from neatviz.ui.state.autosave import (
    MAX_KEPT_FILE_BYTES,
    Autosave,
    read_autosave,
    write_autosave,
)
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.fields import form_fields, read_value
from neatviz.ui.state.links import pack_link, unpack_link
from neatviz.ui.state.opening import graph_in_address, read_launched, restore
from neatviz.ui.state.own_files import Awaited, own_files, with_files
from neatviz.ui.state.planning import Plans
from neatviz.ui.state.scene import build_scene
from neatviz.ui.state.uploads import receive
from neatviz.ui.state.workspace import Workspace, blank_graph, sample_graphs, with_source
from neatviz.ui.widgets import bound

SPLIT_NET = bundled_folder("sample_graphs") / "split_net.onnx"

# Released formats. These two must open for good: add new ones beside them, and never change them.
LINK_1 = (
    "1.eNrLS8xNtVIIyC9KzlB43tfyctoiruKSxPTUYisuBYXkxFwrher8AisQK7UosVZBQVmhJCNVIa0oP69EISU_vwioKr-0BKoKyCoo"
    "LdFRyMwDUsVgXbVcAOgwIq8"
)
AUTOSAVE_1 = r"""
{"autosave": 1, "launched": "abc",
 "work": {"document": {"neatviz": 1, "platform": "chip.yaml", "stages": {"cam": {"op": "camera"}},
                       "layout": {"cam": [10, 20]}},
          "text": "platform: chip.yaml\nstages:\n  cam: {op: camera}  # the front door\nlayout: {cam: [10, 20]}\n",
          "draft": "stages: [", "own_platform": null, "files": {"chip.yaml": "ZXh0ZW5kczogY3B1Cg=="}},
 "earlier": [{"document": {"neatviz": 1, "name": "Old", "platform": "modalix", "stages": {"mic": {"op": "wav"}}},
              "text": "name: Old\nstages: {mic: {op: wav}}", "draft": null, "own_platform": {"extends": "h100"},
              "files": {}}]}
"""


def sample(name="doorbell"):
    return Workspace(sample_graphs()[name])


def edited_sample():
    return actions.set_key(sample(), "fit", "label", "Mine")


def test_a_gesture_is_one_undo_step_and_selecting_is_none():
    editor = Editor(sample())
    apply_gesture(editor, [Select(("net",))])
    assert not editor.past
    apply_gesture(editor, [Add("look", "tap", None, None), Splice("look", "net", 0), Select(("look",))])
    assert [editor.graph.stages[name].inputs for name in ("look", "net")] == [("norm",), ("look",)]
    apply_gesture(editor, [Undo()])
    assert editor.work.text == sample().text and editor.selection == ()
    apply_gesture(editor, [Redo()])
    assert editor.selection == ("look",)


def test_a_new_edit_ends_redo():
    editor = Editor(sample())
    apply_gesture(editor, [Duplicate(("fit",))])
    (copy,) = editor.selection
    assert copy != "fit" and editor.graph.stages[copy].params == editor.graph.stages["fit"].params
    apply_gesture(editor, [Undo()])
    apply_gesture(editor, [Remove(("result",))])
    apply_gesture(editor, [Redo()])
    assert not {copy, "result"} & editor.graph.stages.keys()


def test_a_refused_gesture_changes_nothing_and_says_why():
    editor = Editor(sample())
    apply_gesture(editor, [Add("look", "tap", None, "net"), Connect("look", None, "rgb")])
    assert "cycle" in editor.notice
    assert editor.work.same_as(sample()) and not editor.past


def test_a_new_stage_fits_its_input_when_connected_unless_the_user_has_set_it():
    editor = Editor(Workspace(read_text("stages: {cam: {op: camera, width: 320, height: 240, format: rgb}}")))
    for name in ("fitted", "mine"):
        apply_gesture(editor, [Add(name, "resize", (0, 0), None)])
    editor.attempt(lambda work: actions.set_key(work, "mine", "width", 100))
    apply_gesture(editor, [Connect("cam", None, "fitted"), Connect("cam", None, "mine")])
    assert [editor.graph.stages[name].params["width"] for name in ("fitted", "mine")] == [224, 100]


def test_comments_survive_moving_renaming_and_settings():
    editor = Editor(sample())
    apply_gesture(editor, [Move({"rgb": (5, 6)})])
    assert editor.attempt(lambda work: actions.rename(work, "rgb", "colour"))
    assert editor.attempt(lambda work: actions.set_setting(work, "run.fps", None))
    assert "# These three" in editor.work.text
    graph = read_text(editor.work.text)
    assert (graph.stages["fit"].inputs, graph.layout, graph.run.fps) == (
        ("colour",),
        {"colour": (5, 6)},
        None,
    )


def test_fields_are_typed_as_in_the_file():
    assert [read_value("key", text) for text in ("", " 1, 2 ", "A65: 1, EV74: 2")] == [
        None,
        [1, 2],
        {"A65": 1, "EV74": 2},
    ]
    with pytest.raises(InputError, match="'key' cannot be"):
        read_value("key", "[1")
    streams = form_fields(RunSettings)["streams"]
    assert [streams.widget_for(given) for given in (4, "four", -1)] == ["integer", "yaml", "yaml"]


def test_a_widget_that_repeats_the_value_it_was_drawn_with_makes_no_edit(monkeypatch):
    state, edits = {}, []
    monkeypatch.setattr("streamlit.session_state", state)
    widget = bound("pin", "A65", edits.append)
    for sent in ("A65", "EV74", "EV74", "A65"):
        state[widget["key"]] = sent
        widget["on_change"]()
    assert edits == ["EV74", "A65"]


def test_an_unfinished_graph_marks_its_stage_and_keeps_the_last_good_plan():
    editor, plans = Editor(sample()), Plans()
    good = plans.shown(editor.work, plans.status(editor.graph))
    apply_gesture(editor, [Move({"cam": (1, 2)})])
    assert plans.status(editor.graph).key == good.key
    editor.attempt(lambda work: actions.set_key(work, "fit", "width", 100))
    status = plans.status(editor.graph)
    assert status.plan is None and plans.shown(editor.work, status).key == good.key
    assert [box.name for box in build_scene(editor, status, good.route, {}).stages if box.error] == ["net"]
    editor.open(Workspace(read_text("stages: {lone: {op: tap}}")))
    assert plans.shown(editor.work, plans.status(editor.graph)) is None


def test_a_pin_that_has_no_route_shows_its_own_processor_and_not_the_last_good_one():
    editor, plans = Editor(sample()), Plans()
    good = plans.status(editor.graph).plan
    editor.attempt(lambda work: actions.set_key(work, "fit", "pin", "mla"))
    scene = build_scene(editor, plans.status(editor.graph), good.route, {})
    assert [(box.name, box.processor) for box in scene.stages if box.pinned] == [("fit", "MLA")]


def test_edits_made_beside_a_draft_are_noticed_and_undo_brings_them_back():
    editor, text = Editor(sample()), sample().text
    editor.change(with_source(editor.work, text + "["))
    assert not read_autosave(write_autosave(Autosave(editor.work))).work.has_edits_beside_draft
    apply_gesture(editor, [Add("look", "tap", None, "net")])
    editor.change(with_source(editor.work, text + "[["))
    assert read_autosave(write_autosave(Autosave(editor.work))).work.has_edits_beside_draft
    editor.change(with_source(editor.work, text))
    assert "look" not in editor.graph.stages and not editor.work.has_edits_beside_draft
    editor.undo()
    assert "look" in editor.graph.stages and editor.work.has_edits_beside_draft


def test_a_lesson_offers_the_editor_its_other_variants_only_with_the_answer():
    lesson = bundled_lesson("beat_the_planner")
    assert list(make_slide(lesson, {}, "light").graphs) == ["Your plan"]
    assert "The proved optimum" in make_slide(lesson, {"answer": "1"}, "light").graphs


def test_opening_puts_edited_work_aside_but_not_an_untouched_sample():
    editor = Editor(edited_sample())
    editor.open(sample("intercom"))
    editor.open(Workspace(blank_graph()))
    assert [work.text for work in editor.earlier] == [edited_sample().text]


def test_saved_work_replaces_the_opening_sample_but_waits_behind_a_link():
    saved = read_autosave(write_autosave(Autosave(edited_sample())))
    plain, linked = Editor(sample()), Editor(sample("intercom"))
    restore(plain, saved, None, asked_for=False)
    restore(linked, saved, None, asked_for=True)
    assert plain.work.text == edited_sample().text
    assert "mic" in linked.graph.stages and linked.earlier == [saved.work]
    linked.undo()
    assert linked.work.text == edited_sample().text


def test_saved_edits_never_hide_a_launched_file_that_has_changed(tmp_path):
    path = tmp_path / "graph.yaml"
    path.write_text("stages: {first: {op: camera}}")
    saved = Autosave(edited_sample(), launched=read_launched(str(path)).fingerprint)
    for stage, shown in (("first", "cam"), ("second", "second")):
        path.write_text(f"stages: {{{stage}: {{op: camera}}}}")
        launched = read_launched(str(path))
        editor = Editor(Workspace(launched.graph))
        restore(editor, saved, launched, asked_for=False)
        assert shown in editor.graph.stages


@pytest.mark.parametrize("name", sample_graphs())
def test_every_sample_comes_back_from_its_link_and_its_autosave(name):
    work = sample(name)
    assert Workspace(graph_in_address({"graph": pack_link(work.text)})).same_as(work)
    assert read_autosave(write_autosave(Autosave(work))).work.same_as(work)


def test_a_link_of_version_1_opens():
    graph = graph_in_address({"graph": LINK_1})
    assert (graph.name, graph.stages["out"].inputs) == ("Porch 玄関", ("cam",))
    assert "# the front door" in Workspace(graph).text


def test_an_autosave_of_version_1_opens():
    saved = read_autosave(AUTOSAVE_1)
    assert (saved.launched, saved.work.draft, saved.work.graph.layout) == (
        "abc",
        "stages: [",
        {"cam": (10, 20)},
    )
    assert "# the front door" in saved.work.text
    assert list(neatviz.plan(saved.work.graph).platform.processors) == ["CPU"]  # from the file that it kept
    assert [(work.title, work.own_platforms[0].choice) for work in saved.earlier] == [
        ("Old", {"extends": "h100"})
    ]


def test_a_link_cut_anywhere_or_with_a_letter_changed_is_called_damaged():
    cut = [LINK_1[:end] for end in range(len(LINK_1))]
    for link in (*cut, LINK_1.replace("xNtV", "xMtV"), "1.玄関", LINK_1[2:]):
        with pytest.raises(InputError, match="This link is damaged"):
            unpack_link(link)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"graph": "2" + LINK_1[1:]}, "has version 2"),
        ({"graph": pack_link("#" * (MAX_TEXT_BYTES + 1))}, "unpacks to more than the limit"),
        ({"graph": pack_link("stages: [")}, "The graph in this link cannot be read"),
        ({"sample": "dorbell"}, "no sample 'dorbell'.*doorbell"),
    ],
)
def test_an_address_that_cannot_be_opened_says_why(query, message):
    with pytest.raises(InputError, match=message):
        graph_in_address(query)


@pytest.mark.parametrize(
    "text", [AUTOSAVE_1[:200], AUTOSAVE_1.replace('"autosave": 1', '"autosave": 2'), "[]"]
)
def test_a_damaged_or_newer_autosave_says_so(text):
    with pytest.raises(InputError, match="cannot be read"):
        read_autosave(text)


def test_autosave_holds_small_files_and_only_names_large_ones():
    graph = read_text("stages: {a: {op: image, path: small.png}, b: {op: image, path: large.png}}")
    graph = with_files(
        graph, {"small.png": b"s", "large.png": bytes(MAX_KEPT_FILE_BYTES), "unused.png": b"u"}
    )
    assert own_files(read_autosave(write_autosave(Autosave(Workspace(graph)))).work.graph) == {
        "small.png": b"s",
        "large.png": Awaited(hashlib.sha256(bytes(MAX_KEPT_FILE_BYTES)).hexdigest()),
    }


def test_an_upload_opens_a_model_and_a_bad_one_is_refused():
    work = receive(sample(), {"mine.onnx": SPLIT_NET.read_bytes()})
    assert "TVM" in {step.processor for step in neatviz.plan(work.graph).steps}
    with pytest.raises(InputError, match=r"mine\.onnx"):
        receive(work, {"mine.onnx": SPLIT_NET.read_bytes()[:100]})
    with pytest.raises(InputError, match=r"No stage names 'cat\.jpg'"):
        receive(work, {"cat.jpg": b""})


NAMING_A_FILE = {
    "photo.png": "stages: {photo: {op: image, path: PATH}}",
    "net.onnx": "stages: {x: {op: input, shape: [1, 3, 96, 96], dtype: float32},"
    " net: {op: model, inputs: x, onnx: PATH}}",
    "chip.yaml": "{platform: PATH, stages: {cam: {op: camera}}}",
    "base.yaml": "{platform: {extends: PATH}, stages: {cam: {op: camera}}}",
}


def each_way_into_the_page(text):
    yield graph_in_address({"graph": pack_link(text)})
    yield with_source(sample(), text).graph
    yield receive(sample(), {"graph.yaml": text.encode()}).graph
    yield read_autosave(write_autosave(Autosave(Workspace(neatviz.loads(text))))).work.graph
    editor = Editor(sample())
    editor.open(Workspace(neatviz.loads(text)))  # as a lesson does, with a graph that could read the disk
    yield editor.graph


@pytest.mark.parametrize("name", NAMING_A_FILE)
def test_no_graph_opened_in_the_page_reads_the_servers_files(name, tmp_path, monkeypatch):
    Image.new("RGB", (8, 8)).save(tmp_path / "photo.png")
    shutil.copy(SPLIT_NET, tmp_path / "net.onnx")
    for platform in ("chip.yaml", "base.yaml"):
        (tmp_path / platform).write_text("extends: cpu")
    monkeypatch.chdir(tmp_path)
    for path in (name, str(tmp_path / name), f"../{tmp_path.name}/{name}"):
        text = NAMING_A_FILE[name].replace("PATH", json.dumps(path))
        assert Plans().status(neatviz.loads(text)).plan  # outside the page, the file is found
        for graph in each_way_into_the_page(text):
            assert "was not found" in Plans().status(graph).error.message


def test_a_launched_file_brings_the_files_that_it_names_and_not_their_neighbours(tmp_path):
    for name in ("named.png", "neighbour.png"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    (tmp_path / "graph.yaml").write_text("stages: {photo: {op: image, path: named.png}}")
    work = Workspace(read_launched(str(tmp_path / "graph.yaml")).graph)
    assert Plans().status(work.graph).plan
    for other in (
        actions.set_key(work, "photo", "path", "neighbour.png"),
        with_source(work, work.text.replace("named", "neighbour")),
    ):
        assert "was not found" in Plans().status(other.graph).error.message


def type_with_pauses(editor, texts, spell):
    base = editor.work.source_text
    for text in texts:
        editor.take_typing(base, text, spell)
        base = text


def test_a_spell_of_typing_is_one_undo_step_however_often_it_pauses():
    editor = Editor(start := sample())
    type_with_pauses(editor, [start.text + more for more in ("# a", "# a\nb: [", "# a\n# b")], "first")
    type_with_pauses(editor, [start.text + "# c"], "second")
    assert [work.text.removeprefix(start.text) for work in (*editor.past, editor.work)] == [
        "",
        "# a\n# b",
        "# c",
    ]


def test_a_line_written_with_pauses_puts_aside_only_the_work_that_it_replaces():
    editor = Editor(start := with_source(sample(), sample().text.replace("modalix", "h100")))
    line = "camera -> color_convert -> resize -> output"
    type_with_pauses(editor, [line[:end] for end in range(len(line) + 1)], "one")
    assert [stage.op for stage in editor.graph.stages.values()] == line.split(" -> ")
    assert editor.graph.platform == "h100" and editor.earlier == [start] and list(editor.past) == [start]
