"""Placements that overfill a memory, and who hears of the search that follows."""

import pytest

import neatviz
from neatviz.planner.searching import before_each_search
from neatviz.ui.state.planning import Plans
from tests.graphs import MB, plan


def small_card(megabytes, strategy):
    settings = {"platform.memories.DEVICE.capacity_bytes": megabytes * MB}
    return neatviz.load("gpu_offload", strategy=strategy, settings=settings)


@pytest.mark.parametrize("strategy", ["rules", "latency", "throughput"])
@pytest.mark.parametrize("megabytes", [10, 30, 45])
def test_a_product_that_does_not_fit_on_the_card_stays_on_the_cpu(megabytes, strategy):
    route = neatviz.plan(small_card(megabytes, strategy))  # three matrices of 16.8 MB
    assert route.step["product"].processor == "CPU"
    assert route.optimal is not False


def test_a_route_is_found_with_no_search_at_all():
    stages = {"s0": {"op": "input", "shape": [512, 512]}, "s1": {"op": "input", "shape": [512, 512]}}
    stages |= {f"s{i}": {"op": "matmul", "inputs": [f"s{i - 1}", f"s{i // 2}"]} for i in range(2, 40)}
    platform = {"extends": "tesla-t4", "memories": {"DEVICE": {"capacity_bytes": 6 * MB}}}
    route = plan(stages, platform=platform, search_budget=0.000001)
    assert {step.processor for step in route.steps if step.op == "matmul"} == {"CPU", "GPU"}


@pytest.mark.parametrize(("megabytes", "searches"), [(30, True), (3000, False)])
def test_the_page_leaves_any_search_to_a_worker(megabytes, searches):
    heard = []
    with before_each_search(lambda: heard.append("search")):
        neatviz.plan(small_card(megabytes, "rules"))
    assert bool(heard) == Plans().status(small_card(megabytes, "rules")).awaits_search == searches
