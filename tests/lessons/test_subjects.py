"""What the lessons on offloading, tiles and queues show, against a compiler and against counting."""

import os
import random
import subprocess

import pytest

import neatviz
from neatviz.measuring.devices import find_devices
from neatviz.teaching.pictures.frames import frame_ages_ms
from neatviz.teaching.planning import outcome, start_position
from neatviz.teaching.quantities import simulated, traffic_bytes
from neatviz.teaching.reading import bundled_lesson
from tests.conftest import ROOT
from tests.lessons.test_command import run
from tests.lessons.test_pictures import picture_of


def product_step(rows, inner, columns, settings):
    graph = f"""
        platform: tesla-t4
        stages:
          a: {{op: input, shape: [{rows}, {inner}], dtype: float32}}
          b: {{op: input, shape: [{inner}, {columns}], dtype: float32}}
          c: {{op: matmul, inputs: [a, b], pin: GPU, {settings}}}
          out: {{op: output, inputs: c}}
    """
    return neatviz.plan(neatviz.loads(graph)).step["c"]


@pytest.mark.parametrize("seed", range(8))
def test_a_tiled_products_traffic_is_what_its_blocks_load_and_store(seed):
    chance = random.Random(seed)
    rows, inner, columns = (chance.randint(2, 70) for _ in range(3))
    tile, values = chance.choice([1, 3, 8, 16, 40]), rows * columns
    for top in range(0, rows, tile):
        for left in range(0, columns, tile):
            values += inner * (len(range(rows)[top : top + tile]) + len(range(columns)[left : left + tile]))
    assert traffic_bytes(product_step(rows, inner, columns, f"tile: {tile}")) == 4 * values


def test_tiles_win_until_they_cost_too_much_occupancy():
    lesson = bundled_lesson("warps")
    at = (start_position(lesson).moved("tile", tile) for tile in lesson.file.controls["tile"].values)
    *rising, best, largest = (outcome(lesson, "tiled", position).route.step["kernel"].cost for position in at)
    times = [each.total_ns for each in (*rising, best)]
    assert times == sorted(times, reverse=True)
    assert largest.total_ns > best.total_ns and largest.gpu.occupancy.limited_by == ("shared",)


def test_a_stages_launch_goes_over_its_tiles_and_a_tile_that_cannot_fit_is_refused():
    launch = product_step(64, 64, 64, "tile: 32, launch: {registers: 64}").cost.gpu.launch
    assert (launch.block, launch.shared_bytes, launch.barriers, launch.registers) == ((16, 16), 8192, 4, 64)
    with pytest.raises(neatviz.NoRouteError, match="131,072 bytes of shared memory"):
        product_step(256, 256, 256, "tile: 128")


def test_each_frame_waits_for_all_before_it_or_is_dropped():
    lesson = bundled_lesson("queues")
    waiting, latest = (
        simulated(outcome(lesson, name, start_position(lesson)).route) for name in ("wait", "latest")
    )
    # Frame n arrives at n/30 s, and is done after n + 1 turns of 50 ms.
    assert frame_ages_ms(waiting) == pytest.approx([50 * (n + 1) - 1000 * n / 30 for n in range(45)])
    assert frame_ages_ms(latest).count(None) == pytest.approx(45 / 3, abs=1)


@pytest.mark.parametrize(("variant", "file"), [("add_gpu", "vector_add.cl"), ("mul_gpu", "matmul.cl")])
def test_the_code_shown_compiles_and_agrees_with_the_plain_loop(tmp_path, variant, file):
    run("offload", "--set", "side=32", "-o", tmp_path)
    shown = picture_of("offload", "code", of=variant, **{"set.side": "32"})
    assert shown.kernel == (ROOT / "neatviz/measuring/kernels" / file).read_text(encoding="utf-8")
    program = " ".join((tmp_path / f"code-{variant}.c").read_text().split())
    assert all(
        " ".join(code.split()) in program for code in (shown.loop, *(step.calls for step in shown.steps))
    )
    probe = subprocess.run("echo '#include <CL/cl.h>' | cc -E -", shell=True, capture_output=True)
    if probe.returncode or not find_devices().devices:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs cc, OpenCL's headers and a device")
    subprocess.run(["cc", "-Wall", "-Werror", f"code-{variant}.c", "-lOpenCL"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["./a.out"], cwd=tmp_path, text=True).startswith("0 of 1024 values differ")
