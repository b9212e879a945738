"""Each step's basis, each plan's ranges, and the verdict's."""

import pytest

import neatviz
from neatviz.analysis.carriers import best_carrier, carrier
from neatviz.analysis.verdict import judge
from neatviz.analysis.what_if import try_plan
from neatviz.graph.edits import set_value
from neatviz.route.describe import provenance
from tests.graphs import chain, graph, plan, random_vision

CAMERA = ("cam", "camera", {"width": 640, "height": 640, "format": "rgb", "fps": 30})
CNN = {"preset": "yolov8m"}


def detector(model, **header):
    return plan(chain(CAMERA, ("norm", "normalize"), ("net", "model", model), ("out", "output")), **header)


def width(route):
    low, high = route.step["net"].certainty.busy
    return high / low


def mla(**changes):
    return {"extends": "modalix", "processors": {"MLA": changes}}


def test_the_range_widens_as_less_is_known():
    totals = {"gmacs": 40, "params_m": 26, "output_shapes": [[10]]}
    fitted = detector(CNN)
    assert width(detector(CNN | {"time_ms": 3})) == 1
    assert width(fitted) < width(detector(totals)) < width(detector(totals | {"gmacs": 4000}))
    assert width(fitted) < width(detector(CNN, platform=mla(runs={"int8_network": 90_000})))
    assert width(fitted) < width(detector(CNN, platform="h100"))


def test_a_steps_basis_is_its_weakest_ground():
    assert detector(CNN).step["net"].basis == "fitted"
    assert detector(CNN | {"time_ms": 3}).step["net"].basis == "given"
    assert detector(CNN, platform="cpu").step["net"].basis == "assumed"
    assert detector(CNN, platform=mla(runs={"int8_network": 90_000})).step["net"].basis == "assumed"


@pytest.mark.parametrize("seed", range(20))
def test_ranges_hold_the_plans_own_figures(seed):
    plan_json = plan(random_vision(seed)).to_dict()
    for key, range_key in (("latency_ms", "latency_range_ms"), ("throughput_fps", "throughput_range_fps")):
        assert plan_json[range_key][0] < plan_json[key] < plan_json[range_key][1]


def test_given_times_have_no_range_and_quote_no_error():
    route = neatviz.plan(neatviz.load("heft_paper"))
    assert list(route.latency_range_ms) == [route.latency_ms] * 2
    assert "range" not in provenance(route)


def test_the_range_of_cameras_is_what_trials_find_at_the_ends_of_the_networks_range():
    route = detector({"preset": "yolov8x"}, platform="modalix-devkit")
    timeline, net = neatviz.simulate(route).to_dict(), route.step["net"]
    ends = [{"preset": "yolov8x", "time_ms": net.busy_ms * factor} for factor in reversed(net.certainty.busy)]
    low, high = (neatviz.simulate(detector(model, platform="modalix-devkit")).room_for for model in ends)
    assert timeline["room_for_range"] == [low, high] and low < high
    assert timeline["measure_first"] == "stages.net.time_ms"
    line = judge(route).line
    assert f"at most {timeline['room_for']} cameras at 30 fps (the maximum is likely {low} to {high})" in line
    assert line.endswith("Most worth measuring: the time of 'net' on Neural (MLA).")


def test_the_figure_most_worth_measuring_can_be_set():
    cameras = neatviz.load("eight_cameras")
    timeline = neatviz.simulate(neatviz.plan(cameras))
    assert timeline.measure_first == "platform.processors.Decoder.runs.decode"
    assert judge(neatviz.plan(set_value(cameras, timeline.measure_first, 0.23))).room_for == 4


def test_each_chip_answers_with_its_streams_its_watts_and_its_assumptions():
    stages = chain(CAMERA, ("norm", "normalize"), ("net", "model", CNN), ("out", "output"))
    names = ("modalix", "tesla-t4", "rk3588")
    answers = [carrier(try_plan(name, graph(stages, platform=name, run={"streams": 4}))) for name in names]
    assert [each.fits for each in answers] == [True, True, False]
    assert "int8 on GPU, fitted" in answers[1].assumes and "without its host" in answers[1].assumes
    assert answers[0].watts < answers[1].watts and answers[2].watts is None
    assert best_carrier(answers).startswith("It fits on modalix, tesla-t4. modalix needs the least power")


def test_a_network_far_smaller_than_those_of_the_fit_is_in_doubt():
    """Rockchip measures MobileNetV2 at 2.2 ms, which the fit misses by far."""
    stages = chain(("in", "input", {"shape": [224, 224, 3]}), ("net", "model", {"preset": "mobilenetv2"}))
    net = plan(stages, platform="rk3588").step["net"]
    assert net.certainty.busy.low < 0.6 and net.certainty.unlike


def test_assumed_arithmetic_that_hides_behind_measured_traffic_still_widens_the_range():
    def addition(rate):
        cpu = {"gb_per_s": 12, "overlaps": True, "runs": {"application": "free", "compute": rate}}
        platform = {
            "processors": {"CPU": cpu},
            "sources": {"*.gb_per_s": "measured: here.", "*": "assumed: a guess."},
        }
        stages = {"a": {"op": "input", "shape": [1000]}, "sum": {"op": "vector_add", "inputs": ["a", "a2"]}}
        return plan(stages | {"a2": stages["a"]}, platform=platform).step["sum"]

    far, near = addition(100), addition(1.25)
    assert far.busy_ms == near.busy_ms
    assert (far.basis, far.certainty.busy.high) == ("measured", pytest.approx(1.1))
    assert (near.basis, near.certainty.busy.high) == ("assumed", pytest.approx(1.6))
