"""On every processor of every platform, less work is never slower."""

import random

import pytest

from neatviz.platforms.load import BUILT_IN
from tests.graphs import chain, plan

PICTURE = ("in", "input", {"shape": [96, 128, 3], "dtype": "uint8"})


def matrices(rows, inner, columns):
    shapes = {"a": [rows, inner], "b": [inner, columns]}
    stages = {name: {"op": "input", "shape": shape} for name, shape in shapes.items()}
    return stages | {"it": {"op": "matmul", "inputs": ["a", "b"]}}


def network(**keys):
    described = {"gmacs": 0.01, "params_m": 10, "output_shapes": [[1, 1, 10]]} | keys
    return chain(("in", "input", {"shape": [1, 1, 1024]}), ("it", "model", described))


# Each makes a graph whose stage 'it' has more work as a size from 1 to 1,000 grows.
GROWING = {
    "arithmetic": lambda n: network(gmacs=n**3 / 1e7),
    "weights": lambda n: network(params_m=n**2 / 1e4),
    "rows": lambda n: matrices(n, 2000, 30),
    "inner": lambda n: matrices(30, n, 30),
    "vector": lambda n: {
        "a": {"op": "input", "shape": [n * n]},
        "it": {"op": "vector_add", "inputs": ["a", "a"]},
    },
    "resize": lambda n: chain(
        ("in", "camera", {"format": "rgb"}), ("it", "resize", {"width": n, "height": n})
    ),
    "fused": lambda n: chain(
        PICTURE, ("it", "color_convert", {"format": "bgr"}), ("fit", "resize", {"width": n, "height": 90})
    ),
    "mels": lambda n: chain(("in", "wav"), ("it", "log_mel", {"mels": n // 2 + 1})),
    "descriptors": lambda n: chain(PICTURE, ("it", "dense_descriptors", {"step": 100 // (n // 10 + 1) + 1})),
    "components": lambda n: chain(("in", "input", {"shape": [1000, 1000]}), ("it", "pca", {"components": n})),
}


@pytest.mark.parametrize("platform", BUILT_IN)
@pytest.mark.parametrize("what", GROWING)
def test_less_work_is_never_slower(platform, what):
    rng = random.Random(f"{platform} {what}")
    times = {}
    for size in sorted({round(1000 ** rng.random()) for _ in range(12)}):
        for option in plan(GROWING[what](size), platform=platform).step["it"].options:
            if option.cost:
                times.setdefault(option.processor, []).append(option.cost.total_ns)
    assert times
    assert {name: sorted(own) for name, own in times.items()} == times
