"""Everything that can be shown of one GPU step, in CUDA's and OpenCL's words."""

import math

from neatviz.base.units import counted
from neatviz.platforms.gpu import GpuLaunch
from neatviz.platforms.spec import Gpu
from neatviz.render.canvas.sketch import Picture
from neatviz.route.route_graph import RouteGraph, Step
from neatviz.teaching.gpu.blocks import limited_by, occupancy_picture, runner, thread_picture, waves_picture
from neatviz.teaching.gpu.memory import ladder_picture, roofline_picture, roofline_point
from neatviz.teaching.gpu.warps import barrier_picture, branch_picture, coalescing_picture, turns_picture
from neatviz.teaching.quantities import format_share

TERMS = (
    ("grid", "NDRange", "All the threads of one launch."),
    (
        "block",
        "work-group",
        "Threads that stay on one compute unit, and can share memory and wait for each other.",
    ),
    ("warp", "sub-group", "Threads that run one instruction together."),
    ("thread", "work-item", "One run of the kernel, usually for one element."),
    ("multiprocessor (SM)", "compute unit", "Runs blocks. Arm calls it a shader core."),
    ("registers", "private memory", "A thread's own values."),
    ("shared memory", "local memory", "A block's own scratch space."),
    ("global memory", "global memory", "What every thread can reach, and the host copies to."),
)


def launch_of(route: RouteGraph, step: Step) -> tuple[Gpu, GpuLaunch] | None:
    """The step's GPU and its launch there, if it has one."""
    gpu = route.platform.processors[step.processor].gpu if step.processor else None
    return (gpu, step.cost.gpu) if gpu and step.cost.gpu else None


def launch_stats(gpu: Gpu, run: GpuLaunch) -> list[tuple[str, str, str]]:
    """The launch at a glance: a name, a number and a remark for each."""
    held, threads = run.occupancy, math.prod(run.launch.block)
    grid, block = ("×".join(f"{size:,}" for size in sizes) for sizes in (run.grid, run.launch.block))
    size = f"of {counted(run.warp_threads, 'thread')}"
    if in_last := threads % gpu.warp_size:
        size += f"; the last has {in_last}" if held.warps_per_block > 1 else f", in {gpu.warp_size} lanes"
    warps = ("Warps (sub-groups)", f"{held.warps_per_block} a block", size)
    if gpu.warp_size == 1:
        warps = ("Threads for each core", f"{held.warps:,}", "it has no warps")
    return [
        ("Grid (NDRange)", grid, f"blocks, in {counted(run.waves, 'wave')}"),
        ("Block (work-group)", block, "thread (work-item)" if threads == 1 else "threads (work-items)"),
        warps,
        ("Occupancy", format_share(held.share), f"limited by {limited_by(gpu, run)}"),
        ("Coalescing", format_share(run.coalescing.efficiency), "of fetched bytes are wanted"),
        ("Latency hidden", format_share(run.hiding), f"by other {runner(gpu)}s"),
    ]


def step_pictures(route: RouteGraph, step: Step, theme: str, thread: int | None = None) -> dict[str, Picture]:
    """By the names that lessons use. A step that is not launched on a GPU has none."""
    if not (launched := launch_of(route, step)):
        return {}
    gpu, run = launched
    pictures = {
        "waves": waves_picture(gpu, run, theme),
        "thread": thread_picture(gpu, run, theme, thread),
        "occupancy": occupancy_picture(gpu, run, theme),
        "turns": turns_picture(gpu, run, theme),
        "coalescing": coalescing_picture(gpu, run, theme),
        "ladder": ladder_picture(route, step, gpu, run, theme),
    }
    if point := roofline_point(route, step):
        pictures["roofline"] = roofline_picture({step.id: point}, theme)
    if run.launch.branches > 1:
        pictures["branch"] = branch_picture(gpu, run, theme)
    if run.launch.barriers:
        pictures["barrier"] = barrier_picture(gpu, run, theme)
    return pictures
