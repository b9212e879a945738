"""Graphs and platforms, damaged as text and as values, and wired at random."""

import contextlib
import json

import pytest

import neatviz
from neatviz.analysis.verdict import word_verdict
from neatviz.base.files import NamedFiles
from neatviz.graph.document import to_document
from neatviz.graph.text import graph_text
from neatviz.loading import samples
from neatviz.ops.catalogue import CATALOGUE
from neatviz.ops.typecheck import check_types
from neatviz.platforms.load import BUILT_IN, built_in_text, load_platform, platform_document, platform_text
from tests.fuzz.damage import fuzz, one_json, with_odd_text, with_odd_values

TEXTS = [path.read_text(encoding="utf-8") for path in samples().values()]


def use(text):
    graph = neatviz.loads(text, NamedFiles())
    assert neatviz.loads(graph_text(graph), NamedFiles()) == graph
    route = neatviz.plan(graph)
    json.dumps([route.to_dict(), route.describe(explain=True)], allow_nan=False)
    timeline = neatviz.simulate(route, streams=2, frames=5)
    json.dumps([timeline.to_dict(), word_verdict(timeline.capacity).line], allow_nan=False)
    if sum(buffer.size_bytes for buffer in route.buffers) < 2_000_000:
        neatviz.execute(route, inspect=True).to_npz()


def mutated_text(rng):
    use(with_odd_text(rng, rng.choice(TEXTS)))


def mutated_graph(rng):
    graph = neatviz.loads(rng.choice(TEXTS))
    document = to_document(graph, defaults=True)
    for name, typed in check_types(graph).stages.items():  # so that keys left at their defaults are tried too
        document["stages"][name] = (
            typed.op.model_dump(mode="json")
            | {"every": 1, "repeat": 1, "group": "g"}
            | document["stages"][name]
        )
    use(one_json(with_odd_values(rng, document)))


def mutated_platform(rng):
    platform = {
        key: value for key, value in platform_document(rng.choice(BUILT_IN)).items() if key != "sources"
    }
    stages = to_document(neatviz.loads(rng.choice(TEXTS[:4])))["stages"]
    use(
        one_json(
            {
                "platform": with_odd_values(rng, platform),
                "stages": stages,
                "strategy": rng.choice(["rules", "heft", "latency"]),
            }
        )
    )


def random_wiring(rng):
    """Any op after any other, as on the canvas. Stages that do not fit are left out."""
    stages = {
        "cam": {"op": "camera", "width": 32, "height": 24, "format": rng.choice(["nv12", "rgb", "gray"])}
    }
    stages["in"] = {"op": "input", "shape": rng.choice([[], [4], [8, 8], [8, 8, 3], [1, 3, 8, 8], [2, 2, 4]])}
    stages["in"]["dtype"] = rng.choice(["float32", "float32", "uint8", "int8", "bool", "int64"])
    stages["mic"] = {"op": "wav", "seconds": 0.02}
    for index in range(12):
        op, typed = (
            rng.choice(list(CATALOGUE.values())),
            check_types(neatviz.loads(json.dumps({"stages": stages}))).stages,
        )
        if op.max_inputs != 0:
            inputs = rng.choices(list(stages)[-4:], k=max(1, op.min_inputs))
            params = op.starting_params([given for name in inputs for given in typed[name].outputs.values()])
            with contextlib.suppress(neatviz.InputError):
                grown = stages | {f"s{index}": {"op": op.keyword, "inputs": inputs, **params}}
                neatviz.loads(json.dumps({"stages": grown}))
                stages = grown
    header = {"platform": rng.choice(["modalix", "modalix", "tesla-t4"]), "fuse": rng.random() < 0.7}
    if rng.random() < 0.9:  # with paced and unpaced sources mixed, the verdict takes many trial runs
        header["run"] = {"fps": 1000}
    use(
        json.dumps(
            {**header, "stages": stages, "strategy": rng.choice(["rules", "heft", "latency", "throughput"])}
        )
    )


def mutated_platform_file(rng):
    own = "name: mine\nextends: modalix\nprocessors:\n  MLA: {dispatch_ms: 1.50}\nlinks:\n  0: {gb_per_s: 1e1}\n"
    text = with_odd_text(rng, rng.choice([own, built_in_text(rng.choice(("cpu", "mali-t880")))]))
    files = NamedFiles({"mine.yaml": text.encode()})
    graph = neatviz.loads(
        "platform: mine.yaml\nstages: {a: {op: camera}, b: {op: color_convert, inputs: a}}", files
    )
    again = NamedFiles({"again.yaml": platform_text(platform_document("mine.yaml", files)).encode()})
    assert load_platform("again.yaml", again) == load_platform("mine.yaml", files)
    neatviz.plan(graph)


@pytest.mark.parametrize(
    ("attempt", "usual"),
    [
        (mutated_text, 60),
        (mutated_graph, 60),
        (mutated_platform, 60),
        (mutated_platform_file, 20),
        (random_wiring, 20),
    ],
)
def test_each_ends_in_a_result_or_a_message(attempt, usual):
    fuzz(attempt, usual)
