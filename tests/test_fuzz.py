"""Seeded mutations of our own inputs: each ends in a result or a NeatvizError.

NEATVIZ_FUZZ=10000 pytest tests/test_fuzz.py runs that many of each kind.
"""

import contextlib
import copy
import faulthandler
import io
import json
import os
import random

import numpy as np
import pytest
import soundfile
from PIL import Image

import neatviz
from neatviz.analysis.verdict import word_verdict
from neatviz.base.files import NamedFiles
from neatviz.graph.document import to_document
from neatviz.graph.text import graph_text
from neatviz.loading import samples
from neatviz.ops.catalogue import CATALOGUE
from neatviz.ops.typecheck import check_types
from neatviz.platforms.load import BUILT_IN, platform_document
from tests.graphs import chain, plan

COUNT = int(os.environ.get("NEATVIZ_FUZZ", "0"))
HANG_S = 60
TEXTS = [path.read_text(encoding="utf-8") for path in samples().values()]
PIECES = [*"{}[]:,#&*!|>'\"-?%\t\n \0\x85é"]
PIECES += ["<<: ", "!!binary ", "&a ", "*a", "1e999", "0x", "---\n", "\\u", "%YAML 1.1\n"]
ODD_VALUES = [0, -1, 1, 2, 3, 0.5, 1e-320, 1e308, 10**30, 2**31, 16384, 10**4, float("nan"), float("inf")]
ODD_VALUES += [None, True, "", "x", "a.b", "\0", "MLA", "cam", "gray", "bf16"]
ODD_VALUES += [[], [0], [1], [[]], [1, 1, 1], {}, {"x": 1}]


def survives(seed, attempt):
    faulthandler.dump_traceback_later(HANG_S, exit=True)
    try:
        attempt(random.Random(seed))
    except neatviz.NeatvizError as error:
        assert len(error.problem) > 10
    except Exception as error:
        error.add_note(f"seed {seed}")
        raise
    finally:
        faulthandler.cancel_dump_traceback_later()


def use(text):
    graph = neatviz.loads(text, NamedFiles())
    assert neatviz.loads(graph_text(graph), NamedFiles()) == graph
    route = neatviz.plan(graph)
    json.dumps([route.to_dict(), route.describe(explain=True)], allow_nan=False)
    timeline = neatviz.simulate(route, streams=2, frames=5)
    json.dumps([timeline.to_dict(), word_verdict(timeline.capacity).line], allow_nan=False)
    if sum(buffer.size_bytes for buffer in route.buffers) < 2_000_000:
        neatviz.execute(route, inspect=True).to_npz()


def with_odd_values(rng, document):
    document = copy.deepcopy(document)
    for _ in range(rng.choice([1, 1, 2])):
        container = document
        while True:
            keys = list(container) if isinstance(container, dict) else range(len(container))
            key = "stages" if "stages" in keys and rng.random() < 0.7 else rng.choice(keys)
            if not isinstance(container[key], dict | list) or not container[key] or rng.random() < 0.05:
                break
            container = container[key]
        container[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    return document


def mutated_text(rng):
    text = rng.choice(TEXTS)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        text = (
            text[:at] + rng.choice([*PIECES, "", text[at // 2 :][:20]]) + text[at + rng.choice([0, 1, 9]) :]
        )
    use(text)


def mutated_graph(rng):
    graph = neatviz.loads(rng.choice(TEXTS))
    document = to_document(graph, defaults=True)
    for name, typed in check_types(graph).stages.items():  # so that keys left at their defaults are tried too
        document["stages"][name] = (
            typed.op.model_dump(mode="json") | {"every": 1, "repeat": 1} | document["stages"][name]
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


def mutated_media(rng):
    file, kind = io.BytesIO(), rng.choice(["PNG", "JPEG", "GIF", "TIFF", "BMP", "WEBP", "wav", "npy"])
    pixels = np.random.default_rng(0).integers(0, 256, (9, 7, 3), np.uint8)
    if kind == "wav":
        soundfile.write(file, pixels.ravel() / 256, 8000, format="WAV")
    elif kind == "npy":
        np.save(file, pixels)
    else:
        Image.fromarray(pixels).save(file, kind)
    data = bytearray(file.getvalue())
    for _ in range(rng.randint(1, 4)):
        data[rng.randrange(min(len(data), rng.choice([48, 200, 2000])))] = rng.choice(
            [0, 255, rng.randrange(256)]
        )
    source = ("in", "wav", {"seconds": 0.01}) if kind == "wav" else ("in", "image", {"width": 8, "height": 8})
    neatviz.execute(plan(chain(source)), {"in": bytes(data[: rng.choice([None, None, len(data) // 2])])})


def one_json(document):
    return json.dumps(document).replace("NaN", ".nan").replace("Infinity", ".inf")


@pytest.mark.parametrize(
    "attempt", [mutated_text, mutated_graph, mutated_platform, random_wiring, mutated_media]
)
def test_no_input_ends_in_a_traceback_or_a_hang(attempt):
    for seed in range(COUNT or (20 if attempt is random_wiring else 60)):  # a wiring takes ten times as long
        survives(seed, attempt)
