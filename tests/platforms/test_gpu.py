"""The GPU model against NVIDIA's calculator and the textbook, and what the planner makes of it."""

import csv

import pytest

import neatviz
from neatviz.base.errors import NoRouteError
from neatviz.graph.graph import Launch
from neatviz.loading import read_text
from neatviz.platforms.gpu import coalescing, occupancy
from neatviz.platforms.spec import Gpu
from neatviz.teaching.gpu.step import launch_of, launch_stats

TWO_ARRAYS = """
stages:
  a:    {op: input, shape: [SIDE, SIDE], dtype: float32}
  b:    {op: input, shape: [SIDE, SIDE], dtype: float32}
  work: {inputs: [a, b], WORK}
  out:  {op: output, inputs: work}
"""
MATCHING = """
platform: tesla-t4
stages:
  image:     {op: input, shape: [64, 64, 3], dtype: uint8}
  reference: {op: input, shape: [64, 64, 3], dtype: uint8}
  table:     {op: cdp_accumulate, inputs: [image, reference], pin: GPU}
  backtrack: {op: cdp_backtrack, inputs: table, pin: WHERE}
  out:       {op: output, inputs: backtrack}
"""
CAPABILITIES = {"7.5": "tesla-t4", "8.7": "jetson-orin", "9.0": "h100"}
LIMITS = {
    "warp_size": "warp_size",
    "threads_per_block": "max_threads_per_block",
    "threads_per_unit": "max_threads_per_sm",
    "blocks_per_unit": "max_blocks_per_sm",
    "registers_per_unit": "regs_per_sm",
    "register_unit": "reg_alloc_unit",
    "register_banks": "sm_partitions",
    "shared_bytes_per_unit": "smem_per_sm",
    "shared_unit": "smem_alloc_unit",
    "shared_reserved_bytes": "smem_reserved_per_block",
}


def planned(platform, work, side=1024, strategy="rules"):
    stages = TWO_ARRAYS.replace("SIDE", str(side)).replace("WORK", work)
    return neatviz.plan(read_text(f"platform: {platform}\nstrategy: {strategy}{stages}"))


def launched(platform, launch, op="vector_add"):
    return planned(platform, f"op: {op}, pin: GPU, launch: {{{launch}}}")


def gpu_of(platform):
    return launched(platform, "").platform.processors["GPU"].gpu


def test_occupancy_equals_nvidias_calculator(shared_data):
    with (shared_data / "occupancy.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 250
    built_in = {capability: gpu_of(name) for capability, name in CAPABILITIES.items()}
    for row in rows:
        limits = {ours: int(row[theirs]) for ours, theirs in LIMITS.items()}
        gpu = built_in.get(row["cc"]) or Gpu(compute_units=1, **limits)
        assert gpu.model_dump(include=set(LIMITS)) == limits
        launch = Launch(
            block=int(row["threads_per_block"]),
            registers=int(row["regs_per_thread"]),
            shared_bytes=int(row["smem_per_block"]),
            shared_opt_in=row["smem_optin"] == "1",
        )
        held = occupancy(gpu, launch)
        columns = {
            "warps": "limit_warps",
            "registers": "limit_regs",
            "shared": "limit_smem",
            "blocks": "limit_blocks",
        }
        assert held.limits == {name: int(row[column]) for name, column in columns.items() if row[column]}, row
        assert (held.blocks, held.warps) == (int(row["active_blocks"]), int(row["active_warps"])), row
        assert held.share == pytest.approx(float(row["occupancy"]), abs=1e-6), row
        assert set(held.limited_by) == set(
            row["limiters"].replace("regs", "registers").replace("smem", "shared").split("+")
        ), row


@pytest.mark.parametrize(
    ("platform", "launch", "share", "limited_by"),
    [
        ("tesla-t4", "block: 32", 0.5, ["blocks"]),
        ("tesla-t4", "block: 256, registers: 65", 0.75, ["registers"]),
        ("h100", "block: 320, registers: 37", 0.625, ["registers"]),
        ("h100", "block: [16, 8], shared_bytes: 16384", 0.8125, ["shared"]),
        ("tesla-c870", "block: 96, registers: 16", 0.5, ["registers"]),  # allocated for 4 warps, not 3
    ],
)
def test_a_plan_reports_occupancy_and_its_limit(platform, launch, share, limited_by):
    reported = launched(platform, launch).step["work"].to_dict()["gpu"]
    assert (reported["occupancy"], reported["limited_by"]) == (share, limited_by)


@pytest.mark.parametrize(
    ("element_bytes", "stride", "offset_bytes", "sectors", "efficiency"),
    [
        *((4, 1, 0, 4, 1), (4, 1, 32, 4, 1), (4, 1, 4, 5, 0.8)),
        *((4, 2, 0, 8, 1 / 2), (4, 3, 0, 12, 1 / 3), (4, 4, 0, 16, 1 / 4)),
        *((4, 8, 0, 32, 1 / 8), (4, 100, 0, 32, 1 / 8), (4, 0, 0, 1, 1 / 8)),
        *((1, 1, 0, 1, 1), (1, 3, 0, 3, 1 / 3), (2, 1, 0, 2, 1), (8, 1, 0, 8, 1), (16, 1, 0, 16, 1)),
    ],
)
def test_coalescing_counts_the_sectors_touched(element_bytes, stride, offset_bytes, sectors, efficiency):
    access = coalescing(gpu_of("tesla-t4"), element_bytes, stride, offset_bytes)
    assert (access.transactions, access.efficiency) == (sectors, pytest.approx(efficiency))


def test_the_c870_serves_any_other_pattern_thread_by_thread():
    gpu = gpu_of("tesla-c870")
    assert coalescing(gpu, 4, 1).efficiency == 1
    assert [coalescing(gpu, 4, *pattern).transactions for pattern in ((2, 0), (1, 4))] == [32, 32]


@pytest.mark.parametrize(
    ("platform", "launch", "reason"),
    [
        ("tesla-t4", "block: [64, 32]", "a block has 2,048 threads, and 1,024 fit"),
        ("tesla-c870", "block: [32, 32]", "a block has 1,024 threads, and 512 fit"),
        ("h100", "shared_bytes: 49153", "49,153 bytes of shared memory, and 49,152 fit"),
        ("h100", "block: 32, registers: 256", "256 registers, and 255 fit"),
        ("h100", "block: 800, registers: 80", "800 threads with 80 registers each, rounded up"),
    ],
)
def test_a_launch_that_cannot_start_is_refused_with_its_reason(platform, launch, reason):
    with pytest.raises(NoRouteError, match=f"cannot start: .*{reason}"):
        launched(platform, launch)


@pytest.mark.parametrize(("registers", "threads"), [(4, 256), (5, 128), (8, 128), (9, 64), (16, 64)])
def test_the_mali_has_threads_for_each_core_and_no_warps(registers, threads):
    route = launched("mali-t880", f"block: 64, registers: {registers}")
    figures = launch_stats(*launch_of(route, route.step["work"]))
    assert ("Threads for each core", str(threads), "it has no warps") in figures
    assert route.transfer_bytes == 0


def test_a_branch_slows_warps_and_not_the_mali():
    def slowdown(platform):
        plain, split = (launched(platform, f"branches: {paths}", "matmul").step["work"] for paths in (1, 2))
        return split.busy_ms / plain.busy_ms

    assert slowdown("tesla-t4") == pytest.approx(2, rel=0.05)
    assert slowdown("mali-t880") == 1


@pytest.mark.parametrize(
    ("op", "side", "processor"),
    [("vector_add", 64, "CPU"), ("vector_add", 8192, "CPU"), ("matmul", 64, "CPU"), ("matmul", 2048, "GPU")],
)
def test_latency_offloads_only_what_repays_its_copies(op, side, processor):
    route = planned("tesla-t4", f"op: {op}", side, "latency")
    assert (route.step["work"].processor, route.optimal) == (processor, True)


def test_a_link_faster_than_the_cpus_memory_moves_the_addition_too():
    fast = "{extends: tesla-t4, links: {0: {gb_per_s: 200}, 1: {gb_per_s: 200}}}"
    assert planned(fast, "op: vector_add", 8192, "latency").step["work"].processor == "GPU"


def test_backtracking_on_the_gpu_saves_copying_the_table():
    back, resident = (neatviz.plan(read_text(MATCHING.replace("WHERE", where))) for where in ("CPU", "GPU"))
    assert back.transfer_bytes > 64 * 2**20
    assert resident.transfer_bytes < 100_000
