"""Frames in flight never overfill a memory, and never deadlock over one."""

import random

import pytest

import neatviz
from neatviz.simulator.allocations import find_allocations, most_alive
from neatviz.simulator.history import memory_levels
from tests.graphs import MB, chips, plan, random_tasks, task


def tight_route(seed):
    """Memories with little more than one frame needs. On odd seeds the processors can spill to each other's."""
    rng, stages = random.Random(seed), random_tasks(seed, 9)
    for stage in stages.values():
        stage["every"] = rng.choice([1, 1, 1, 2, 3])
        stage["time_ms"] = {name: time * (rng.random() > 0.15) for name, time in stage["time_ms"].items()}
    platform = chips(3, 1, rng.choice([0, 2]), [2])
    for index in range(1, 4) if seed % 2 else ():
        platform["processors"][f"P{index}"]["memories"].append(f"m{index % 3 + 1}")
    for (memory, _), size_bytes in plan(stages, platform=platform).segment_sizes().items():
        platform["memories"][memory] = {"capacity_bytes": round(size_bytes * rng.choice([1, 1.3, 2.2]))}
    run = {"streams": 4, "frames": 20, "fps": rng.choice([None, 10, 500]), "queue_depth": rng.randint(1, 4)}
    return plan(stages, platform=platform, run=run | {"overflow": rng.choice(["block", "keep_latest"])})


@pytest.mark.parametrize("seed", range(40))
def test_every_frame_gets_through_within_each_capacity(seed):
    route = tight_route(seed)
    assert neatviz.simulate(route, streams=1, frames=1).latency_ms["max"] == route.latency_ms
    timeline = neatviz.simulate(route)
    assert timeline.frames_out + timeline.dropped == 80
    for name, level in memory_levels(timeline).items():
        assert level.peak <= (route.platform.memories[name].capacity_bytes or level.peak)


def test_a_buffer_spills_where_its_users_can_follow_and_loads_that_memory():
    """Four frames at once, and room for one in the near memory. A spilled megabyte is written and read."""
    platform = {
        "processors": {"P": {"lanes": 4, "memories": ["near", "far"]}},
        "memories": {"near": {"capacity_bytes": MB}, "far": {"gb_per_s": 1}},
    }
    stages = {"a": task(10, out_mb=1), "b": task(10, ["a"])}
    timeline = neatviz.simulate(plan(stages, platform=platform, run={"streams": 4, "fps": 10}))
    assert {name: level.peak for name, level in memory_levels(timeline).items()} == {
        "near": MB,
        "far": 3 * MB,
    }
    assert (timeline.status, timeline.latency_ms["max"]) == ("fits", 20)
    assert timeline.utilization["far"] == pytest.approx(3 * 10 * 0.002)


@pytest.mark.parametrize("seed", range(20))
def test_queues_limit_the_frames_that_hold_a_buffer(seed):
    rng = random.Random(seed)
    platform = chips(3, rng.choice([1, "unlimited"]), rng.choice([0, 30]))
    run = {"queue_depth": rng.randint(1, 3), "frames": 200}
    timeline = neatviz.simulate(plan(random_tasks(seed, 8), platform=platform, run=run))
    (trace,) = timeline.traces
    for allocation in find_allocations(timeline.route):
        born, dead = trace.start_ns[allocation.writer], trace.end_ns[list(allocation.users)].max(axis=0)
        alive = max(((born <= time) & (time < dead)).sum() for time in born)
        assert alive <= most_alive(timeline.route, allocation, trace.flow, timeline.settings) < 200
