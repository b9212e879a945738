import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import neatviz
from neatviz.base.yaml_document import read_yaml
from neatviz.base.yaml_writing import one_line
from neatviz.graph import edits
from neatviz.graph.document import parse_graph, to_document
from neatviz.graph.text import graph_text
from neatviz.loading import samples

CLEAN = """\
# my doorbell
name: Doorbell   # its name
platform: modalix
run: {streams: 2}
stages:
  cam:  {op: camera, format: nv12}   # front door
  # colour first
  rgb:  {op: color_convert, inputs: cam, format: rgb}
  fit:
    op: resize   # bilinear
    inputs: rgb
    width: 224   # the model's size
    height: 224
  out:  {op: output, inputs: [fit]}
# the end
"""
COMMENTS = [
    "# my doorbell",
    "# its name",
    "# front door",
    "# colour first",
    "# bilinear",
    "# the model's size",
    "# the end",
]


def planned(text):
    return neatviz.plan(neatviz.loads(text)).to_dict()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "  \n\n"),
        CLEAN.replace("op:", "Op :")
        .replace("camera", "CAMERA")
        .replace("nv12", "NV12")
        .replace("modalix", "Modalix"),
        CLEAN.replace("stages", "Stages").replace("streams", "STREAMS").replace("224", "'224'"),
        CLEAN.replace("color_convert", "ColourConvert").replace("inputs: cam", "inputs: ' cam.out '"),
        json.dumps(read_yaml(CLEAN)[0], indent="\t"),
    ],
)
def test_a_file_as_people_save_it_plans_the_same(text):
    assert planned(text) == planned(CLEAN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "op: resize",
            "op: resise2",
            r"line 10, stage 'fit': There is no op 'resise2'. Did you mean 'resize'\?",
        ),
        ("width: 224", "widht: 224", r"line 12, stage 'fit'.*no key 'widht'. Did you mean 'width'\?"),
        (
            "width: 224",
            "width: 0",
            "line 12, stage 'fit': 'width' is 0, but it should be greater than or equal to 1",
        ),
        ("width: 224", "width: .nan", "line 12, stage 'fit': 'width' is nan"),
        ("width: 224", "width: true", "line 12, stage 'fit': 'width' is True, but a number is needed"),
        ("    height: 224\n", "", "line 9, stage 'fit': 'height' is missing"),
        (
            "inputs: rgb",
            "inputs: rbg",
            r"line 11, stage 'fit': Its input 'rbg' is not a stage. Did you mean 'rgb'\?",
        ),
        ("inputs: rgb", "inputs: rgb.left", "'rgb' has no port 'left'"),
        ("inputs: cam", "inputs: fit", "line 8, stage 'rgb': There is a cycle: rgb → fit → rgb"),
        ("inputs: cam, ", "", "stage 'rgb': It needs 1 input, but has none"),
        (
            "color_convert, inputs: cam, format: rgb",
            "normalize, inputs: cam",
            "given 1920×1080 nv12. Put a color_convert",
        ),
        ("  out:", "  cam:", "line 14: The key 'cam' is given twice, first on line 6"),
        ("  out:", "  a.b:", "'a.b' cannot name a stage"),
        (
            "streams: 2",
            "streems: 2",
            r"line 4: In 'run': There is no key 'streems' here. Did you mean 'streams'\?",
        ),
        ("streams: 2", "streams: 1e9", "line 4: 'run.streams' is 1000000000.0"),
        ("modalix", "modalics", r"line 3: There is no platform 'modalics'. Did you mean 'modalix'\?"),
        ("modalix", "{processors: {P: {memories: [m]}}, memories: {n: {}}}", "line 3.*no memory 'm'"),
        (
            "op: resize",
            "op: resize\n    pin: GPU",
            "line 11, stage 'fit': It is pinned to 'GPU', which modalix does not have",
        ),
        ("name: Doorbell", "neatviz: 2", "format version 2.*Upgrade"),
        ("    inputs: rgb", "\tinputs: rgb", "line 11.*tab"),
        ("nv12}", "nv12", "not valid YAML.*from line 6"),
        ("name: Doorbell", "name: " + "[" * 5000, "nested more than"),
        ("name: Doorbell", "a: &a [*a]", "nested more than"),
        (
            "name: Doorbell",
            "a0: &a0 [1]\n" + "".join(f"a{i + 1}: &a{i + 1} [{f'*a{i},' * 9}]\n" for i in range(12)),
            "expands",
        ),
        ("name: Doorbell", "#" * 2_000_001, "the limit is 2 MB"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_input_says_where_and_how_to_mend_it(old, new, message):
    with pytest.raises(neatviz.InputError, match=message):
        planned(CLEAN.replace(old, new))


def test_names_stay_as_typed():
    graph = neatviz.loads("stages:\n  01: {op: camera, label: 1.50}\n  no: {op: output, inputs: 01}\n")
    assert (list(graph.stages), graph.stages["01"].label) == (["01", "no"], "1.50")


@given(
    st.recursive(
        st.text() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.booleans(), st.lists
    )
)
def test_values_survive_writing(value):
    assert read_yaml(f"key: {one_line(value)}")[0] == {"key": value}


def test_an_edit_changes_only_its_own_text():
    graph = edits.update_stage(parse_graph(CLEAN), "fit", {"width": 320, "mode": "crop"})
    graph = edits.set_value(edits.rename_stage(graph, "cam", "door"), "run.fps", 15)
    expected = CLEAN.replace("width: 224", "width: 320").replace(
        "height: 224\n", "height: 224\n    mode: crop\n"
    )
    expected = (
        expected.replace("cam:", "door:")
        .replace("cam,", "door,")
        .replace("streams: 2", "streams: 2, fps: 15.0")
    )
    assert graph_text(graph) == expected


def random_edit(rng, graph):
    name, other = rng.choice(list(graph.stages)), rng.choice(list(graph.stages))
    fresh = edits.unused_name(graph.stages, rng.choice(["new", "7", "日本 #1", "null"]))
    return rng.choice(
        [
            lambda: edits.add_stage(graph, fresh, {"op": "tap", "inputs": name}, (rng.randint(0, 99), 3)),
            lambda: edits.update_stage(
                graph, name, {rng.choice(["label", "note"]): rng.choice([None, 'a: "b"\nc'])}
            ),
            lambda: edits.update_stage(graph, name, {"time_ms": rng.choice([None, 2, {"A65": 1}])}),
            lambda: edits.rename_stage(graph, name, fresh),
            lambda: edits.duplicate_stages(graph, {name: 0, other: 0}),
            lambda: edits.connect(graph, other, name),
            lambda: edits.disconnect(graph, name, 0),
            lambda: edits.splice(graph, other, name, 0),
            lambda: edits.move_stages(graph, {name: (1.4, 2)}),
            lambda: edits.set_value(
                graph, *rng.choice([("strategy", "heft"), ("platform.links.0.gb_per_s", 2)])
            ),
        ]
    )()


@pytest.mark.parametrize("seed", range(25))
def test_comments_survive_random_edits_in_place(seed):
    rng, graph = random.Random(seed), parse_graph(CLEAN)
    for _ in range(10):
        try:
            graph = random_edit(rng, graph)
        except neatviz.InputError:
            continue
        text = graph_text(graph)
        assert parse_graph(text) == graph
        assert sorted(COMMENTS, key=text.index) == COMMENTS and text.index("# front door") > text.index(
            "stages:"
        )
        graph = parse_graph(text) if seed % 2 else graph


def test_removing_a_stage_keeps_its_neighbours_comments():
    text = graph_text(edits.remove_stages(parse_graph(CLEAN), ["cam"]))
    assert "stages:\n  # colour first\n  rgb:  {op: color_convert, format: rgb}\n" in text


def test_editing_an_anchor_changes_one_stage_and_keeps_the_comments():
    graph = parse_graph(
        "stages:\n  a: &cam {op: camera, fps: 5}  # mine\n  b: *cam\n  c: {<<: *cam, fps: 6}\n"
    )
    text = graph_text(edits.update_stage(graph, "a", {"fps": 9}))
    assert [stage.params["fps"] for stage in parse_graph(text).stages.values()] == [9, 5, 6]
    assert "# mine" in text


@pytest.mark.parametrize("name", samples())
def test_samples_survive_json(name):
    graph = neatviz.load(name)
    assert parse_graph(json.dumps(to_document(graph))) == graph


def test_an_edge_that_closes_a_cycle_is_refused():
    with pytest.raises(neatviz.InputError, match="cycle"):
        edits.connect(parse_graph(CLEAN), "fit", "rgb")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("```yaml\nstages: {}\n```", "line 1.*Markdown fence"),
        ("name: a\nfuse:\xa0true\nstages: {}", "line 2.*no-break space"),
        ("stages:\n  a: {op: camera, width:640}", "line 2.*space after the colon"),
        ("stages:\n  a: {op: camera, width: 1,920, fps: 5}", "line 2.*no commas"),
        ("stages:\n  a: {op: camera}\n  b: {op: output, inputs: a, a2 }", "line 3.*'a2' stands alone"),
        ('// mine\n{\n "stages": {}\n}', "line 1.*comment in JavaScript's style"),
        ("stages: {}\n---\n", "line 2.*line of dashes"),
        pytest.param("stages:\n" + "  s: {op: tap}\n" * 5001, "5,001 stages", id="too many stages"),
    ],
)
def test_a_slip_in_typing_or_pasting_is_named(text, words):
    with pytest.raises(neatviz.InputError, match=words):
        neatviz.loads(text)


def test_a_key_left_empty_takes_its_default():
    assert neatviz.loads("stages:\n  a: {op: camera, pin: , label: }") == neatviz.loads(
        "stages: {a: {op: camera}}"
    )
