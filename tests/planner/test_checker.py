"""The checker must catch each kind of fault."""

from dataclasses import replace

import pytest

from neatviz.route.check import check_route
from tests.graphs import chips, plan, task

STAGES = {
    "a": task({"P1": 2}, out_mb=1),
    "b": task({"P1": 2}, ["a"], 1, pin="P1"),
    "c": task({"P1": 2}, ["a"], 1),
    "d": task({"P2": 2}, ["b", "c"]),
}


@pytest.mark.parametrize(
    ("name", "change", "fault"),
    [
        ("d", {"start_ns": 0}, "before it is written"),
        ("c", {"start_ns": 2_000_000}, "P1 runs 2 steps"),
        ("d", {"processor": "P1"}, "cannot reach"),
        ("b", {"processor": "P2"}, "pinned to P1"),
        ("d", {"stages": ()}, "d is in 0 steps"),
        ("d", {"inputs": ("b:to_m2.out",)}, "lacks an input"),
        ("b.out", {"offset_bytes": 0}, "b.out overwrites a.out"),
        ("b.out", {"offset_bytes": 10**7}, "over its capacity"),
        ("b.out", {"policy": "shared"}, "should be copied"),
        ("b:to_m2.out", {"memory": "m1"}, "cannot carry"),
    ],
)
def test_a_broken_route_is_caught(name, change, fault):
    route = plan(STAGES, platform=chips(2, capacity_mb=[5]))
    assert check_route(route) == []
    steps, buffers = (
        tuple(replace(x, **change) if x.id == name else x for x in xs) for xs in (route.steps, route.buffers)
    )
    assert any(fault in line for line in check_route(replace(route, steps=steps, buffers=buffers)))
