"""How a block tiles an output, and what the pictures then say."""

import pytest

import neatviz
from neatviz.teaching.gpu.blocks import thread_picture
from neatviz.teaching.gpu.step import launch_of, launch_stats, step_pictures
from tests.lessons.test_pictures import words_in


def launched(shape, **launch):
    route = neatviz.plan(
        neatviz.loads(f"""
        platform: tesla-t4
        stages:
          a: {{op: input, shape: {shape}, dtype: float32}}
          sum: {{op: vector_add, inputs: [a, a], pin: GPU, launch: {launch}}}
          out: {{op: output, inputs: sum}}
        """)
    )
    return route, route.step["sum"]


@pytest.mark.parametrize(
    ("shape", "block", "grid"),
    [
        ([1080, 1920], [16, 16], (120, 68)),
        ([1920, 1080], [32, 8], (34, 240)),
        ([1, 1080, 1920, 1], [16, 16], (120, 68)),
        ([1080, 1920, 3], [16, 16], (120, 68, 3)),
        ([3, 1080, 1920], [16, 16], (120, 68, 3)),
        ([1080, 1920], [16, 16, 1], (120, 68, 1)),
        ([100, 40, 20], [4, 4, 64], (5, 10, 2)),
        ([1080, 1920], [256], (8100,)),
        ([2073600], [16, 16], (90, 90)),
    ],
)
def test_a_block_tiles_the_outputs_own_rows_and_columns(shape, block, grid):
    assert launched(shape, block=block)[1].cost.gpu.grid == grid


def test_a_block_is_at_most_64_deep():
    with pytest.raises(neatviz.NoRouteError, match="65 threads along z, and 64 fit"):
        launched([100, 40, 20], block=[1, 1, 65])


def test_the_last_threads_indices_reach_the_last_element():
    gpu, run = launch_of(*launched([32, 48, 3], block=[16, 16]))
    words = words_in(thread_picture(gpu, run, "light", 32 * 48 * 3 - 1))
    assert words[-6:] == ["x", "2 × 16 + 15 = 47", "y", "1 × 16 + 15 = 31", "z", "2 × 1 + 0 = 2"]


@pytest.mark.parametrize(
    ("block", "remark", "transactions"),
    [
        (16, "of 16 threads, in 32 lanes", 2),
        (48, "of 32 threads; the last has 16", 4),
        (64, "of 32 threads", 4),
    ],
)
def test_a_warp_has_no_more_threads_than_its_block(block, remark, transactions):
    gpu, run = launch_of(*launched([4096], block=block))
    assert (launch_stats(gpu, run)[2][2], run.coalescing.transactions) == (remark, transactions)


def test_the_ladder_shows_the_larger_cap_that_a_launch_asked_for():
    ladder = step_pictures(*launched([4096], shared_bytes=60_000, shared_opt_in=True), "light")["ladder"]
    assert "65.5 kB a block; this step asks for 60 kB" in words_in(ladder)
