"""Which lines of Source are marked, and which part of each."""

import pytest

from neatviz.graph.edits import update_stage
from neatviz.ui.state.planning import Plans
from neatviz.ui.state.source_marks import faults, stage_lines
from neatviz.ui.state.workspace import Workspace, blank_graph, sample_graphs, with_source

TEXT = """# one
stages:
  cam: {op: camera}
  rgb: {op: color_convert, inputs: cam, format: rgb}
  fit:
    op: resize
    inputs: rgb
    width: 64
    height: 48
"""


def marked(text):
    work = with_source(Workspace(blank_graph()), text)
    lines = ["", *text.splitlines()]
    found = faults(work, Plans().status(work.graph))
    return [(fault.line, lines[fault.line][fault.start : fault.end]) for fault in found]


@pytest.mark.parametrize(
    ("right", "wrong", "line", "underlined"),
    [
        ("width: 64", "width: -1", 8, "width: -1"),
        ("inputs: cam", "inputs: cma", 4, "inputs: cma"),
        ("height: 48", "height: [48\n\n", 9, "height: [48"),
        ("format: rgb}", "format: rgb, on: MLA}", 4, "on: MLA"),  # which only planning finds
        ("# one", "platform: modalux", 1, "platform: modalux"),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_fault_is_underlined_where_it_was_typed(right, wrong, line, underlined, ending):
    assert marked(TEXT) == []
    assert marked(TEXT.replace(right, wrong).replace("\n", ending)) == [(line, underlined)]


def test_a_stage_is_found_after_an_edit_on_the_canvas_and_in_text_that_cannot_be_read():
    for name, graph in sample_graphs().items():
        first, *_, last = graph.stages
        edited = Workspace(update_stage(graph, first, {"note": "two\nlines"}))
        for work in (edited, with_source(edited, f"\n\n[{edited.text}")):
            (number,) = stage_lines(work, [last])
            assert work.source_text.splitlines()[number - 1].strip().startswith(f"{last}:"), name
