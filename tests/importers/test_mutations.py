"""Seeded damage to each kind of file ends in a plan or a message, never in a traceback.

Set NEATVIZ_MUTATIONS for a longer search.
"""

import copy
import gzip
import json
import os
import random

import pytest

import neatviz
from neatviz.base.errors import NeatvizError
from tests.importers.contracts import CONTRACT_ENTRY, PROGRAM_ENTRY, VARIANTS, entry, tar, variant
from tests.networks.models import build

COUNT = int(os.environ.get("NEATVIZ_MUTATIONS", "100"))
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


def mutated_bytes(data, rng):
    data = bytearray(data)
    for _ in range(rng.randint(1, 2)):
        at = rng.randrange(len(data))
        match rng.randrange(8):
            case 0:
                del data[at + 1 : at + rng.choice([2, 9, len(data)])]
            case 1:
                data[at:at] = data[rng.randrange(len(data)) :][:20]
            case 2 | 3:
                data[at] = rng.randrange(256)
            case _:
                data[at] ^= 1 << rng.randrange(4)
    return bytes(data)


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


def mutated_archive(rng):
    plain = tar(entry("é" * 80, b"x", pax_headers={"size": "1"}), PROGRAM_ENTRY, CONTRACT_ENTRY)
    if rng.random() < 0.3:
        return mutated_bytes(gzip.compress(plain, mtime=0), rng)
    return gzip.compress(mutated_bytes(plain[:2560], rng) + plain[2560:])


MUTATIONS = {
    "values_mpk.json": mutated_values,
    "bytes_mpk.json": lambda rng: mutated_bytes(
        json.dumps(rng.choice(list(VARIANTS.values()))).encode(), rng
    ),
    "model.tar.gz": mutated_archive,
    "model.onnx": lambda rng: mutated_bytes(NETWORK, rng),
}


@pytest.mark.parametrize("name", MUTATIONS)
def test_mutated_files_plan_or_give_a_message(name, tmp_path):
    planned = 0
    for seed in range(COUNT):
        path = tmp_path / f"{seed}_{name}"
        path.write_bytes(MUTATIONS[name](random.Random(seed)))
        try:
            planned += neatviz.plan(neatviz.load(path)).latency_ms > 0
        except NeatvizError as error:
            assert error.problem
        path.unlink()  # the one that ends in a traceback stays
    assert 0 < planned < COUNT
