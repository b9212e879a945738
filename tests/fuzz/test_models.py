"""Damaged ONNX files, MPK contracts and archives, and a compiler's statistics."""

import copy
import gzip
import json

import pytest

import neatviz
from neatviz.base.yaml_writing import block_text
from tests.fuzz.damage import fuzz, one_json, with_odd_bytes, with_odd_text, with_odd_values
from tests.importers.contracts import CONTRACT_ENTRY, PROGRAM_ENTRY, VARIANTS, archive, entry, tar, variant
from tests.networks.models import build

VALUES = [
    None, True, 0, -1, 1, 2, 16, 2**31, 2**40, 10**40, 0.5, 1e308, float("nan"), "", " ", "x", "a//b",
    "\ud800", "MLA", "A65", "int32", "bf16", "uint8", "float64",
    "cast", "pack", "unpack", "slice", "reshape", "pass_through",
    [], {}, [[]], [0], [-1, -1], [1, -1], [2**31] * 8, [[2**31] * 8], [[1, 2], [3, 4]], [None], {"name": "x"},
]  # fmt: skip
NETWORK = build(
    """(float[n, 3, 8, 8] x, float[4] b) => (float[n, 4] y, int64[n, 2] best) {
        c = Conv<pads=[0, 0, 0, 0], strides=[2, 2]>(x, w)
        p = MaxPool<kernel_shape=[4, 4]>(c)
        f = Flatten(p)
        y = Add(f, b)
        two = Constant<value_ints=[2]>()
        top, best = TopK(y, two)
    }""",
    w=(4, 3, 1, 1),
)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def mutated_values(rng):
    contract = variant(rng.choice(list(VARIANTS)))
    for _ in range(rng.randint(1, 3)):
        found = list(places(contract))
        (container, key), (other, other_key) = rng.choices(found, k=2)
        match rng.randrange(4):
            case 0:
                del container[key]
            case 1 if isinstance(container, dict) and isinstance(other, dict):
                container[other_key] = copy.deepcopy(other[other_key])
            case 1:
                container[key] = copy.deepcopy(other[other_key])
            case _:
                container[key] = copy.deepcopy(rng.choice(VALUES))
    return json.dumps(contract).encode()


def planned(path, data):
    path.write_bytes(data)  # it stays, for a look after a traceback
    json.dumps(neatviz.plan(neatviz.load(path)).to_dict(), allow_nan=False)


def contract_values(rng, folder):
    planned(folder / "values_mpk.json", mutated_values(rng))


def contract_bytes(rng, folder):
    planned(
        folder / "bytes_mpk.json",
        with_odd_bytes(rng, json.dumps(rng.choice(list(VARIANTS.values()))).encode()),
    )


def archive_bytes(rng, folder):
    plain = tar(entry("é" * 80, b"x", pax_headers={"size": "1"}), PROGRAM_ENTRY, CONTRACT_ENTRY)
    if rng.random() < 0.3:
        data = with_odd_bytes(rng, gzip.compress(plain, mtime=0))
    else:
        data = gzip.compress(with_odd_bytes(rng, plain[:2560]) + plain[2560:])
    planned(folder / "model.tar.gz", data)


def statistics(rng, folder):
    layers = {
        str(at): {"name": f"layer{at}", "start_cycle": 900 * at, "end_cycle": 1000 * at} for at in range(3)
    }
    text = (
        with_odd_text(rng, block_text(layers))
        if rng.random() < 0.5
        else one_json(with_odd_values(rng, layers))
    )
    file = entry("small_stage1_mla_stats.yaml", text.encode())
    planned(folder / "model.tar.gz", archive(CONTRACT_ENTRY, PROGRAM_ENTRY, file))


def onnx_bytes(rng, folder):
    planned(folder / "model.onnx", with_odd_bytes(rng, NETWORK))


@pytest.mark.parametrize("attempt", [contract_values, contract_bytes, archive_bytes, statistics, onnx_bytes])
def test_each_ends_in_a_plan_or_a_message(attempt, tmp_path):
    fuzz(attempt, 100, tmp_path)
