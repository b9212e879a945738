import pytest

import neatviz
from tests.graphs import MB, chain, chips, plan, task

CAMERA = {"cam": {"op": "camera"}}


def network(name, **keys):
    described = {"gmacs": 4, "params_m": 25, "output_shapes": [[1000]]} | keys
    return chain((f"{name}_in", "input", {"shape": [224, 224, 3]}), (name, "model", described))


@pytest.mark.parametrize(
    ("stages", "header", "words"),
    [
        (CAMERA, {"platform": {"extends": "modalix", "processors": {"EV47": {"lanes": 2}}}}, "mean 'EV74'"),
        (CAMERA, {"platform": {"extends": "modalix", "memories": {"MLASHN": {}}}}, "mean 'MLASHM'"),
        (
            chain(("cam", "camera"), ("rgb", "color_convert"), ("norm", "normalize", {"every": 2})),
            {},
            "'every: 2'",
        ),
        ({"cam": {"op": "camera", "fps": 15}}, {"run": {"fps": 30}}, "its 15 fps is not used"),
        (network("net", time_ms={"EV74": 50}), {}, "its time for EV74 is unused"),
        (
            network("a") | network("b"),
            {"platform": {"extends": "modalix", "memories": {"DRAM": {"capacity_bytes": 40 * MB}}}},
            "which holds 40 MB",
        ),
        (
            CAMERA | {"slow": {"op": "camera", "fps": 5}, "out": {"op": "output", "inputs": ["cam", "slow"]}},
            {},
            "5 fps of 'slow'",
        ),
        (
            {"a": task({"P1": 4}), "b": task({"P2": 100}, ["a"], every=20), "c": task({"P1": 1}, ["a", "b"])},
            {"platform": chips(2)},
            "20 frames",
        ),
    ],
)
def test_a_likely_slip_gets_one_warning(stages, header, words):
    (warning,) = plan(stages, **header).warnings
    assert words in warning


def test_a_model_does_not_run_where_its_weights_do_not_fit():
    for dtype, processor in (("fp32", "CPU"), ("int8", "GPU")):
        route = plan(network("net", params_m=7000, dtype=dtype), platform="tesla-t4")
        assert route.step["net"].processor == processor
    with pytest.raises(neatviz.NoRouteError, match="weights take 70 GB, and DRAM holds 16 GB"):
        plan(network("net", params_m=70_000))


@pytest.mark.parametrize("strategy", ["rules", "latency", "throughput"])
def test_a_step_of_no_time_still_needs_room_for_its_input_and_output(strategy):
    stages = {"a": task({"P1": 3}, out_mb=1), "b": task({"P1": 0, "P2": 2}, ["a"], out_mb=3)}
    assert plan(stages, platform=chips(2, capacity_mb=[3]), strategy=strategy).latency_ms == 6
