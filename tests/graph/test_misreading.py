"""What YAML would read as something other than what was typed is read as typed, refused, or warned of."""

import json
import pickle
from dataclasses import replace

import pytest

import neatviz
from neatviz.base.origin import Origin
from neatviz.graph.document import parse_graph
from neatviz.graph.edits import update_stage
from neatviz.graph.text import graph_text
from neatviz.ops.typecheck import read_op


def with_input(keys):
    return neatviz.loads(f"stages:\n  a:\n    op: input\n    shape: {keys}\n")


@pytest.mark.parametrize("shape", ["[2,048]", "[1,000, 3]", "[3,1,080,1,920]", "[0,05]"])
def test_a_comma_inside_a_number_is_refused(shape):
    with pytest.raises(neatviz.InputError, match=r"line 4.*read as two numbers"):
        with_input(shape)


@pytest.mark.parametrize(
    "shape", ["[1,3,224,224]", "[1,128]", "[1, 3, 224]", "[2, 048]", "[1,3,\n      8,8]"]
)
def test_an_ordinary_list_gets_no_warning(shape):
    assert neatviz.plan(with_input(shape)).warnings == ()


@pytest.mark.parametrize(
    ("keys", "words", "mend"),
    [
        ("[1,280, 720]", "Line 4: '1,280' is read as two numbers", {"shape": [1280, 720]}),
        ("[2]\n    label: Camera #2", "Line 5: '#2' is read as a comment", {"label": "Camera #2"}),
        ("[2]\n    note: #1 of 3", "Line 5: '#1' is read as a comment", {"note": "#1 of 3"}),
    ],
)
def test_what_could_be_meant_either_way_gets_a_warning_until_it_is_mended(keys, words, mend):
    graph = with_input(keys)
    (warning,) = neatviz.plan(graph).warnings
    assert warning.startswith(words)
    assert neatviz.plan(update_stage(graph, "a", mend)).warnings == ()


@pytest.mark.parametrize("name", ["null", "NULL", "~"])
@pytest.mark.parametrize("inputs", ["{}", "[{}]"])
def test_a_stage_named_null_can_be_read(name, inputs):
    text = f"stages:\n  {name}: {{op: camera}}\n  t: {{op: tap, inputs: {inputs.format(name)}}}\n"
    assert neatviz.loads(text).stages["t"].inputs == (name,)


def test_null_is_otherwise_no_value():
    assert neatviz.loads("stages: {a: {op: camera, inputs: null, label: null}}").stages["a"].label is None
    text = json.dumps({"stages": {"null": {"op": "camera", "inputs": None}}})
    assert neatviz.loads(text).stages["null"].inputs == ()


def test_text_that_looks_like_a_number_keeps_its_spelling():
    graph = parse_graph("stages: {net: {op: box_decode, score_threshold: 0.50, labels: [007, 1.10, 1e3]}}")
    rewritten = parse_graph(graph_text(replace(graph, origin=Origin())))
    for copy in (graph, rewritten, pickle.loads(pickle.dumps(graph))):
        op = read_op(copy.stages["net"])
        assert (op.labels, str(op.score_threshold)) == (("007", "1.10", "1e3"), "0.5")


def test_text_that_starts_like_a_tag_is_not_cut():
    with pytest.raises(neatviz.InputError, match=r"line 5.*quote text that starts with '!'"):
        with_input("[2]\n    label: !not this")
