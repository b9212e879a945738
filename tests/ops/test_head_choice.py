"""Which layout box_decode takes its inputs for, when it asks instead, and what that costs."""

from contextlib import suppress
from random import Random
from typing import get_args

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import neatviz
from neatviz.analysis.summaries import results_text
from neatviz.graph.tensor import Fields, Framing
from neatviz.ops.detection import BoxDecode
from neatviz.ops.heads.reading import TASKS, Head
from tests.graphs import chain, graph, plan
from tests.ops.detectors import CELLS, decode, plain_candidates, raw_heads, typed

SQUARE = Framing(640, 640, 640, 640)
PROTOTYPES = (1, 32, 160, 160)
POSE = (2, 1) * 17


@pytest.mark.parametrize("framing", [SQUARE, None])
@pytest.mark.parametrize(
    ("shapes", "model", "columns", "axis", "sizes"),
    [
        ([(1, 84, 8400)], {}, 6, 1, (4, 80)),
        ([(4, 84, 8400)], {}, 6, 1, (4, 80)),
        ([(1, 8400, 84)], {}, 6, 2, (4, 80)),
        ([(1, 84, 20)], {"names": 80}, 6, 1, (4, 80)),
        ([(1, 1207, 8400)], {"names": 1203}, 6, 1, (4, 1203)),
        ([(1, 25200, 85)], {}, 6, 2, (4, 81)),
        ([(1, 25200, 117), PROTOTYPES], {}, 6, 2, (4, 81, 32)),
        ([(1, 116, 8400), PROTOTYPES], {}, 6, 1, (4, 80, 32)),
        ([(1, 116, 8400)], {"task": "segment"}, 6, 1, (4, 80, 32)),
        ([(1, 56, 8400)], {"names": 52}, 6, 1, (4, 52)),
        ([(1, 56, 8400)], {"names": 1}, 57, 1, (4, 1, *POSE)),
        ([(1, 30, 8400)], {"task": "pose", "key_points": (12, 2)}, 42, 1, (4, 2, 24)),
        ([(1, 20, 8400)], {"task": "obb"}, 7, 1, (4, 15, 1)),
        ([(1, 300, 6)], {"names": 2}, 6, 2, (4, 1, 1)),
        ([(1, 300, 6)], {"names": 80, "task": "detect", "is_final": False}, 6, 2, (4, 1, 1)),
        ([(1, 100, 7)], {}, 7, 2, (4, 1, 1, 1)),
        ([(1, 20, 38), PROTOTYPES], {"is_final": True}, 6, 2, (4, 1, 1, 32)),
        ([(8, 300, 57)], {}, 57, 2, (4, 1, 1, *POSE)),
    ],
)
def test_columns_and_units(shapes, model, columns, axis, sizes, framing):
    op, inputs = BoxDecode(), typed(shapes, framing, **model)
    [listed] = op.infer(inputs).values()
    assert listed.shape[-2:] == (100, columns) == (100, listed.columns.count)
    assert op.mixed_units(inputs) == {0: Fields(axis, sizes)}


@pytest.mark.parametrize(
    "shapes", [[(1, 300, 84)], [(1, 100, 92), (1, 100, 4)], [(1, 64, 80, 80), (1, 80, 80, 80)]]
)
def test_outputs_of_one_unit_need_no_care(shapes):
    assert BoxDecode().mixed_units(typed(shapes, SQUARE)) == {}


@pytest.mark.parametrize("model", [{}, {"names": 80, "task": "detect"}])
def test_an_objectness_is_not_taken_for_a_class(model):
    rows = np.zeros((1, 3 * CELLS, 85))
    rows[0, 0, [0, 1, 2, 3, 4, 12]] = 50, 50, 20, 20, 0.9, 0.5
    np.testing.assert_allclose(decode([rows], **model)[0], [[40, 40, 60, 60, 0.45, 7]])


def grids(*channels):
    return [np.full((1, size, 16 // step, 24 // step), 0.01) for size in channels for step in (1, 2, 4)]


@pytest.mark.parametrize(
    ("inputs", "words"),
    [
        (lambda: [plain_candidates(raw_heads(4, 1, 51), "pose").T[None]], "'task: pose' if the last 51"),
        (lambda: [plain_candidates(raw_heads(4, 3, 1), "obb").T[None]], "'task: obb'.*'scores: logits'"),
        (lambda: [np.zeros((1, CELLS, 85))], "'head: yolov8' for a box and 81.*'head: yolov5'.* 80 class"),
        (lambda: [np.full((1, 300, 6), 0.3)], "not end-to-end rows.*'head: rt_detr'"),
        (lambda: [np.full((1, 300, 84), 50)], "not fractions of the picture"),
        (lambda: [np.zeros((1, 200, 4)), np.zeros((1, 200, 9))], "'head: detr'.*'head: detr_focal'"),
        (lambda: grids(75), "'head: yolov5' if it has 20 classes, or 'head: yolov8' if it has 11"),
        (lambda: [np.zeros((1, c, s, s)) for s, c in [(19, 12), (19, 273), (10, 24), (10, 546)]], "SSD"),
        (lambda: [*grids(64, 3), *(3 * head for head in grids(1))], "sum of the class scores"),
    ],
)
def test_what_is_open_is_planned_and_a_run_asks(inputs, words):
    arrays = inputs()
    assert BoxDecode().infer(typed([array.shape for array in arrays]))["out"].shape[0] == 100
    with pytest.raises(neatviz.InputError, match=words):
        decode(arrays)


@pytest.mark.parametrize(
    ("shapes", "settings", "words"),
    [
        ([(1, 1, 1000)], {}, "Connect a detector's outputs"),
        ([(1, 3, 224, 224)], {}, "Connect a detector's outputs"),
        ([(80, 80, 64)], {}, "Connect a detector's outputs"),
        ([(1, 84, 8400)], {"masks": True}, "remove 'masks'"),
        ([(1, 20, 8400)], {"task": "pose"}, "too few"),
        ([(1, 56, 8400)], {"key_points": [10, 5]}, "2 or 3 values"),
        ([(1, 300, 6)], {"task": "obb"}, "have 7 values"),
        ([(1, 300, 84)], {"head": "detr"}, "two outputs"),
        ([(80, 80, 64), (80, 80, 80)], {"task": "obb"}, "third head"),
        ([(1, 3, 8, 8, 85), (1, 3, 4, 4, 85)], {"head": "yolov5"}, "3 anchors for each of 2 grids"),
    ],
)
def test_what_cannot_be_is_refused_by_the_plan(shapes, settings, words):
    with pytest.raises(neatviz.InputError, match=words):
        BoxDecode.read(settings).infer(typed(shapes, SQUARE))


def test_values_that_go_against_the_reading_are_noted():
    heads = [head for role in raw_heads(4, 3) for head in role]
    assert "negative, as logits are" in decode(heads, {"scores": "probabilities"})[1]
    assert "as probabilities do" in decode(grids(4, 3), {"scores": "logits"})[1]
    assert "12 more channels" in decode(grids(4, 3, 12))[1]
    single = np.full((1, 7, 1000), 0.5)
    assert "within 2 pixels" in decode([single], task="detect")[1]
    assert "above 1" in decode([single * 100], task="detect")[1]
    assert "nearly everywhere" in decode([single])[1]


def test_a_pose_export_gives_one_person_and_no_class_113():
    head = np.full((1, 56, 8400), 300, np.float32)
    head[0, 4] = 0
    head[0, :5, 0] = 320, 320, 100, 100, 0.9
    nodes = [
        helper.make_node("ReduceMin", ["x"], ["least"], keepdims=0),
        helper.make_node("Add", ["least", "head"], ["y"]),
    ]
    x, y = (
        helper.make_tensor_value_info(n, TensorProto.FLOAT, s)
        for n, s in [("x", [1, 3, 640, 640]), ("y", head.shape)]
    )
    model = helper.make_model(
        helper.make_graph(nodes, "pose", [x], [y], [numpy_helper.from_array(head, "head")])
    )
    helper.set_model_props(model, {"names": "{0: 'person'}", "task": "pose", "kpt_shape": "[17, 3]"})
    stages = chain(
        ("in", "input", {"shape": [1, 3, 640, 640]}),
        ("net", "model", {"onnx": "m"}),
        ("boxes", "box_decode"),
        ("out", "output"),
    )
    route = neatviz.plan(graph(stages, {"m": model.SerializeToString()}, platform="cpu"))
    lines = results_text(neatviz.execute(route, {"in": np.zeros((1, 3, 640, 640))})).splitlines()
    assert lines[:2] == [
        "out: 1×57 float32",
        "  0.900  person from (270, 270) to (370, 370), with 17 key points",
    ]


def test_only_masks_make_top_k_cost_time():
    def busy_ms(**settings):
        stages = chain(
            ("in", "input", {"shape": [640, 640, 3]}),
            ("net", "model", {"preset": "yolo26m_seg"}),
            ("boxes", "box_decode", {"pin": "A65", **settings}),
        )
        route = plan(
            stages, platform={"extends": "modalix", "processors": {"A65": {"runs": {"boxes": 0.85}}}}
        )
        return next(step["busy_ms"] for step in route.to_dict()["steps"] if step["op"] == "box_decode")

    on_the_board = (33.44 - 19.41) / 90
    each = (busy_ms(masks=True, top_k=100) - busy_ms(masks=True, top_k=10)) / 90
    assert each == pytest.approx(on_the_board, rel=0.06)
    assert busy_ms(top_k=100) == pytest.approx(busy_ms(top_k=10), abs=0.001)


def random_shapes(random):
    def size():
        return random.choice(
            [1, 2, 4, 4, 5, 6, 7, 24, 32, 38, 51, 56, 57, 64, 84, 85, 100, 117, 255, 300, CELLS]
        )

    batch, kind = random.choice([1, 1, 2]), random.randrange(5)
    prototypes = [(batch, 32, 32, 48)] * (random.random() < 0.3)
    if kind < 2:
        rows = size()
        lists = [(batch, rows, size()), (batch, rows, 4)][: kind + 1]
        return lists + prototypes if random.random() < 0.6 else [(a, c, b) for a, b, c in lists]
    grids = [(8, 12), (4, 6), (2, 3)][random.randrange(3) :]
    if kind == 2:
        anchors, values = random.choice([2, 3]), size()
        return [(batch, anchors, *grid, values) for grid in grids] + prototypes
    channels = [random.choice([4, 64, size()]), size(), size()][: random.randint(1, 3)]
    return [(batch, c, *grid) if kind == 3 else (*grid, c) for c in channels for grid in grids] + prototypes


@pytest.mark.filterwarnings("error")
def test_any_shapes_and_settings_give_rows_or_a_message():
    random, values, decoded = Random(0), np.random.default_rng(0), 0
    settings = {
        "head": get_args(Head),
        "task": TASKS,
        "masks": [True],
        "scores": ["logits", "probabilities"],
        "key_points": [2, [3, 2]],
        "anchors": [[[9] * 6], [[9] * 4] * 2],
    }
    model = {"names": [1, 2, 80], "task": TASKS, "is_final": [True, False], "framing": [None]}
    for _ in range(400):
        own, facts = (
            {k: random.choice(v) for k, v in each.items() if random.random() < 0.2}
            for each in (settings, model)
        )
        spread = random.choice([0, 1, -9, 1e38, np.nan, np.inf])
        arrays = [(values.random(shape, np.float32) + 1e-9) * spread for shape in random_shapes(random)]
        with suppress(neatviz.InputError):
            found = decode(arrays, own | {"top_k": 5}, **facts)[0]
            decoded += len(found) > 0
            assert np.isfinite(found).all()
    assert decoded > 25
