import random

import pytest

from neatviz.planner.emit.segments import Lifetime, first_fit
from neatviz.route.lanes import Lanes


@pytest.mark.parametrize("seed", range(20))
def test_each_buffer_takes_the_lowest_free_bytes(seed):
    rng = random.Random(seed)
    buffers = [
        Lifetime((born, "m"), rng.randint(0, 9), rng.choice([1, 2, 4]), born, born + rng.randint(1, 15))
        for born in range(60)
    ]
    offsets, held_until = first_fit(buffers), [0] * 1000
    for buffer in buffers:
        starts = range(0, 1000, buffer.alignment)
        size = buffer.size_bytes
        lowest = next(at for at in starts if max(held_until[at : at + size], default=0) <= buffer.born)
        assert offsets[buffer.copy] == lowest
        held_until[lowest : lowest + size] = [buffer.dead] * size


def test_a_run_takes_the_lowest_free_lane():
    lanes = Lanes[str]()
    assert [lanes.take("P", 0, busy, name) for name, busy in (("a", 5), ("b", 2), ("c", 5))] == [0, 1, 2]
    assert lanes.freed_at("P", 5) == ["a", "c"]
    assert [lanes.take("P", 5, 1, name) for name in "defg"] == [0, 1, 2, 3]
