"""How much a transfer copies, and where a view begins."""

import numpy as np
import pytest

import neatviz
from tests.graphs import chain, chips, plan, task

CROP_BYTES = 224 * 224 * 3


@pytest.mark.parametrize("strategy", ["rules", "latency", "throughput", "heft"])
def test_every_run_of_a_repeating_stage_is_copied(strategy):
    stages = chain(
        ("frame", "input", {"shape": [720, 1280, 3], "dtype": "uint8"}),
        ("crop", "resize", {"width": 224, "height": 224, "repeat": 50, "pin": "CPU"}),
        ("norm", "normalize", {"repeat": 50, "pin": "GPU"}),
        ("out", "output"),
    )
    route = plan(stages, platform="tesla-t4", strategy=strategy)
    assert route.transfer_bytes == neatviz.execute(route).transfer_bytes == 50 * CROP_BYTES * (1 + 4)
    link = route.platform.links[0]
    assert route.step["crop:to_DEVICE"].busy_ms == pytest.approx(
        50 * CROP_BYTES / link.gb_per_s / 1e6, rel=1e-3
    )


@pytest.mark.parametrize("strategy", ["latency", "heft"])
@pytest.mark.parametrize(("repeat", "processor", "latency_ms"), [(1, "P2", 3), (10, "P1", 15)])
def test_a_placement_weighs_all_of_those_copies(strategy, repeat, processor, latency_ms):
    stages = {"a": task({"P1": 1}, out_mb=1, repeat=repeat), "b": task({"P1": 5, "P2": 1}, ["a"])}
    route = plan(stages, platform=chips(2), strategy=strategy)
    assert (route.step["b"].processor, route.latency_ms) == (processor, latency_ms)


def test_a_stage_that_repeats_over_one_input_has_it_copied_once():
    stages = {"a": task({"P1": 1}, out_mb=1), "b": task({"P2": 1}, ["a"], repeat=10)}
    assert plan(stages, platform=chips(2)).transfer_bytes == 1_000_000


def test_a_slice_begins_where_numpy_says():
    stages = chain(
        ("whole", "input", {"shape": [10, 20, 3]}),
        ("part", "slice", {"begin": [2, 5, 0], "end": [9, 15, 3]}),
        ("look", "tap"),
        ("less", "slice", {"begin": [1, 2, 1], "end": [4, 4, 3]}),
    )
    route, whole = plan(stages), np.empty((10, 20, 3), np.float32)
    views = {"part": whole[2:9, 5:15], "look": whole[2:9, 5:15], "less": whole[2:9, 5:15][1:4, 2:4, 1:3]}
    for name, view in views.items():
        offset = route.buffer[f"{name}.out"].offset_bytes - route.buffer["whole.out"].offset_bytes
        assert offset == view.ctypes.data - whole.ctypes.data
