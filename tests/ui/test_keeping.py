"""What the editor keeps through merges, renames and platform switches."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as some

from neatviz.graph.edits import duplicate_stages
from neatviz.loading import read_text
from neatviz.platforms.load import graph_platform, platform_document, platform_text
from neatviz.ui.components.source_box import Typed
from neatviz.ui.state import actions
from neatviz.ui.state.autosave import Autosave, read_autosave, write_autosave
from neatviz.ui.state.editor import Editor
from neatviz.ui.state.merging import merge_texts
from neatviz.ui.state.opening import restore
from neatviz.ui.state.own_files import with_files
from neatviz.ui.state.own_platforms import (
    labelled_platforms,
    original_platform,
    revise_platform,
    set_platform,
)
from neatviz.ui.state.uploads import receive
from neatviz.ui.state.workspace import Workspace, sample_graphs, with_source, with_typing
from neatviz.ui.tabs.platform import with_typed_number
from neatviz.ui.widgets import bound, deliver_edits

DISPATCH = "processors.MLA.dispatch_ms"


def sample(name="doorbell"):
    return Workspace(sample_graphs()[name])


def typed_over(work, path, value):
    return revise_platform(work, with_typed_number(work.graph, path, value).platform)


def reloaded(work):
    return read_autosave(write_autosave(Autosave(work))).work


def dispatch_ms(work):
    return graph_platform(work.graph).processors["MLA"].dispatch_ms


@pytest.mark.parametrize(
    ("base", "typed", "current", "merged"),
    [
        ("a: 1\nb: 2\n", "a: 1\nb: 2  # mine\n", "a: 5\nb: 2\n", "a: 5\nb: 2  # mine\n"),
        ("run: {n: 4, fps: 30}", "run: {n: 4, fps: 25}", "run: {n: 50, fps: 30}", "run: {n: 50, fps: 25}"),
        ("n: 4\n", "n: 7\n", "n: 50\n", "n: 7\n"),
        ("n: 0.25\n", "n: 1.25\n", "n: 0.5\n", "n: 1.25\n"),
        ("a: 1\n", "a: 1\n# mine", "a: 1\nb: 2\n", "a: 1\nb: 2\n# mine"),
        ("a: 1\nb: 2\n", "a: 1\nb: 2\nc: 3\n", "b: 2\nc: 3\n", "b: 2\nc: 3\n"),
    ],
)
def test_typing_joins_the_changes_made_meanwhile(base, typed, current, merged):
    assert merge_texts(base, typed, current) == merged


@given(some.lists(some.tuples(some.sampled_from("tc-"), some.sampled_from(["change", "add"])), max_size=12))
def test_edits_to_different_lines_all_survive_a_merge(plan):
    def text(*sides):
        edited = {"change": "key{0}: new{0}\n", "add": "key{0}: old{0}\nmore{0}: 1\n"}
        lines = [edited[edit] if side in sides else "key{0}: old{0}\n" for side, edit in plan]
        return "".join(line.format(number) for number, line in enumerate(lines))

    assert merge_texts(text(), text("t"), text("c")) == text("t", "c")


def test_an_edit_whose_callback_was_cut_short_is_still_delivered_once(monkeypatch):
    state, edits = {}, []
    monkeypatch.setattr("streamlit.session_state", state)
    state[bound("streams", 4, edits.append)["key"]] = 50
    deliver_edits()
    deliver_edits()
    assert edits == [50]


def test_the_file_holds_text_with_an_error_and_the_edits_made_beside_it():
    work = with_source(sample(), sample().text + "oops: [")
    assert work.file_text == sample().text + "oops: ["
    text = actions.set_setting(work, "run.streams", 50).file_text
    assert "streams: 50" in text and text.endswith("oops: [")


def test_typing_saved_by_the_browser_goes_into_its_own_graph():
    typed, saved = Typed("1", sample().text, sample().text + "# mine\n"), Autosave(reloaded(sample()))
    same, other = Editor(sample()), Editor(sample("intercom"))
    for editor in (same, other):
        restore(editor, saved, None, asked_for=True, typed=typed)
    assert same.work.text == typed.text
    assert other.work.text == sample("intercom").text and other.earlier[0].text == typed.text


def test_a_stage_keeps_its_id_and_its_selection_through_renames_and_undo():
    editor = Editor(sample())
    editor.select(["cam"])
    editor.attempt(lambda work: actions.rename(work, "cam", "porch"))
    editor.change(with_typing(editor.work, editor.work.text, editor.work.text.replace("porch", "gate")))
    editor.attempt(lambda work: actions.rename(work, "fit", "cam"))
    assert [editor.work.stage_id(name) for name in ("gate", "cam")] == ["cam", "fit"]
    assert editor.selection == ("gate",)
    editor.undo()
    editor.undo()
    assert editor.selection == ("porch",) and editor.work.stage_name("cam") == "porch"


def test_a_duplicate_gets_its_pin_back_with_its_platform():
    away = set_platform(actions.set_key(sample(), "fit", "pin", "EV74"), "cpu")
    back = set_platform(replace(away, graph=duplicate_stages(away.graph, ["fit"])), "modalix")
    assert back.graph.stages["fit_2"].pin == "EV74"


def test_the_switch_keeps_every_edited_platform_through_a_reload():
    work = typed_over(typed_over(sample(), DISPATCH, 6), DISPATCH, 7)
    work = typed_over(set_platform(work, "modalix"), DISPATCH, 8)
    work = reloaded(set_platform(typed_over(set_platform(work, "h100"), "links.0.gb_per_s", 9), "cpu"))
    own = {label: choice for label, choice in labelled_platforms(work).items() if label != choice}
    assert list(own) == ["modalix (edited)", "modalix (edited) 2", "h100 (edited)"]
    assert [dispatch_ms(set_platform(work, choice)) for choice in list(own.values())[:2]] == [7, 8]


def test_the_switch_comes_back_to_a_platform_that_came_with_the_graph_and_to_its_file():
    files = {"board.yaml": b"{extends: modalix, processors: {MLA: {dispatch_ms: 3}}}"}
    work = Workspace(with_files(read_text("{platform: board.yaml, stages: {}}"), files))
    assert dispatch_ms(set_platform(away := reloaded(set_platform(work, "cpu")), "board.yaml")) == 3
    assert "board.yaml" in labelled_platforms(away)


def test_an_autosave_with_a_single_own_platform_keeps_it():
    stored = {"document": {"stages": {}}, "own_platform": {"extends": "cpu", "name": "mine"}}
    assert "mine" in labelled_platforms(read_autosave(json.dumps({"autosave": 1, "work": stored})).work)


@pytest.mark.parametrize(
    "text",
    [
        "{extends: modalix, name: board, processors: {MLA: {dispatch_ms: 3}}}",
        "{extends: modalix, processors: {MLA: {dispatch_ms: 3}}}",
        platform_text(platform_document("modalix")),
    ],
    ids=["named", "only figures", "whole"],
)
def test_resetting_the_figures_comes_back_to_the_platform_as_it_was_uploaded(text):
    uploaded = receive(sample(), {"board.yaml": text.encode()})
    assert original_platform(uploaded) == uploaded.graph.platform
    work = reloaded(typed_over(typed_over(uploaded, DISPATCH, 6), DISPATCH, 7))
    assert revise_platform(work, original_platform(work)).graph == uploaded.graph
