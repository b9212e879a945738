"""Pictures of warps at work: their accesses, their turns, a branch and a barrier."""

import math

from neatviz.base.units import counted, format_bytes
from neatviz.platforms.gpu import GpuLaunch
from neatviz.platforms.spec import Gpu
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.teaching.gpu.blocks import runner
from neatviz.teaching.quantities import format_share, format_time

_MOST_THREADS = 64
_MOST_ROWS = 16
_MOST_PATHS = 8


def coalescing_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, access, size = Sketch(theme), run.coalescing, gpu.sector_bytes
    addresses = access.addresses[:_MOST_THREADS]
    group = "one warp" if gpu.warp_size > 1 else "neighbours"
    unit = "sector" if gpu.warp_size > 1 else "cache line"
    heading = f"{counted(len(access.addresses), 'thread')} ({group}) each read {access.element_bytes} bytes"
    sketch.text(MARGIN, 12, f"{heading}, at a stride of {run.launch.stride:,}", bold=True)
    touched = sorted({byte // size for at in addresses for byte in (at, at + access.element_bytes - 1)})
    # Sectors that nobody touches are left out, so that any stride fits.
    pitch = INNER / max(len(touched), 4)
    left = {
        sector: (WIDTH - pitch * len(touched)) / 2 + index * pitch for index, sector in enumerate(touched)
    }
    for x in left.values():
        sketch.box(x + 1, 150, pitch - 2, 40, "pale_orange", "orange")
    byte_width = (pitch - 4) / size
    for thread, address in enumerate(addresses):
        x = MARGIN + (thread + 0.5) * INNER / len(addresses)
        for sector in dict.fromkeys((address // size, (address + access.element_bytes - 1) // size)):
            start, end = (
                max(address - sector * size, 0),
                min(address + access.element_bytes - sector * size, size),
            )
            width = (end - start) * byte_width
            sketch.box(left[sector] + 2 + start * byte_width, 152, max(width - 0.6, 1), 36, "blue")
            sketch.line([(x, 58), (left[sector] + 2 + start * byte_width + width / 2, 150)], "blue")
        sketch.dot(x, 54, 5.5 if len(addresses) <= 32 else 3, "blue")
        if thread % 8 == 0 or thread == len(addresses) - 1:
            sketch.text(x, 37, str(thread), "muted", "middle")
    apart = touched[-1] - touched[0] >= len(touched)
    words = f"{counted(len(touched), unit)} of {size} bytes" + (", with others between them" if apart else "")
    sketch.text(WIDTH / 2, 204, words, anchor="middle")
    fetched = access.transactions * size
    sketch.text(
        MARGIN, 236, f"{counted(access.transactions, 'transaction')}, for {format_bytes(fetched)}", bold=True
    )
    sketch.text(
        WIDTH - MARGIN, 236, f"{format_share(access.efficiency)} of it is wanted", "blue", "end", bold=True
    )
    sketch.box(MARGIN, 250, INNER, 16, "pale_orange")
    sketch.box(MARGIN, 250, INNER * access.efficiency, 16, "blue")
    sketch.key(286, ("blue", "none", "wanted"), ("pale_orange", "orange", "fetched and thrown away"))
    caption = (
        f"Memory is read in whole {unit}s, so threads that read neighbouring addresses are served together."
    )
    if gpu.strict_coalescing:
        caption += (
            " This GPU merges only aligned reads in thread order; any other pattern is served one by one."
        )
    return sketch.picture("Coalescing", caption, 300)


def turns_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, needed, name = Sketch(theme), gpu.warps_to_hide_latency, runner(gpu)
    resident = (
        min(run.occupancy.blocks, math.ceil(run.blocks / gpu.compute_units)) * run.occupancy.warps_per_block
    )
    # Where there are many, one row stands for several, and runs for as long as they all would.
    each = math.ceil(resident / _MOST_ROWS)
    rows, period = math.ceil(resident / each), max(needed, resident)
    left, right = 104, WIDTH - MARGIN
    rise, scale = min(30, 192 / rows), (right - left) / (2 * period)
    sketch.text(left, 12, f"{counted(resident, name)} on one compute unit", bold=True)
    sketch.text(right, 12, "time ▸", "muted", "end")
    bottom = 38 + rows * rise
    sketch.text(left - 8, bottom + 11, "compute unit", anchor="end", bold=True)
    sketch.box(left, bottom, right - left, 22, "empty", "rule")
    for row in range(rows):
        y, first, count = 28 + row * rise, row * each, min(each, resident - row * each)
        if row % math.ceil(16 / rise) == 0:
            label = f"{name} {first}" if count == 1 else f"{first}–{first + count - 1}"
            sketch.text(left - 8, y + rise / 2 - 1, label, "muted", "end")
        for lap in (-1, 0, 1):
            start = lap * period + first
            waits = max(0, start + count), min(2 * period, start + max(needed, count))
            sketch.box(
                left + waits[0] * scale,
                y + rise * 0.25 - 1,
                (waits[1] - waits[0]) * scale,
                rise / 2,
                "pale_orange",
            )
            if lap >= 0:
                sketch.box(left + start * scale, y, count * scale, rise - 2, "blue")
                sketch.box(left + start * scale, bottom, count * scale - 0.7, 22, "blue")
    sketch.text(right, bottom + 42, f"busy {format_share(run.hiding)} of the time", "blue", "end", bold=True)
    sketch.key(
        bottom + 42,
        ("blue", "none", "runs"),
        ("pale_orange", "none", "waits for memory"),
        ("empty", "rule", "idle"),
    )
    caption = (
        f"While one {name} waits for memory another runs, and switching costs nothing. It takes about {needed:,} "
        f"to cover a wait, and this launch gives a compute unit {resident:,}."
    )
    return sketch.picture(f"{name.capitalize()}s take turns", caption, bottom + 56)


def branch_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, title = Sketch(theme), "A branch"
    threads = min(run.warp_threads, _MOST_THREADS) if gpu.warp_size > 1 else 16
    paths = min(run.launch.branches, run.warp_threads if gpu.warp_size > 1 else threads)
    passes = paths if gpu.warp_size > 1 else 1
    rows: list[tuple[str, int | None]] = [("before", None)]
    rows += (
        [(f"path {path + 1}", path) for path in range(min(passes, _MOST_PATHS))]
        if passes > 1
        else [("any path", None)]
    )
    rows.append(("after", None))
    left, rise = 80, min(44, 224 / len(rows))
    pitch = (WIDTH - MARGIN - left) / threads
    heading = (
        f"One warp's {counted(run.warp_threads, 'thread')}" if gpu.warp_size > 1 else "Threads on one core"
    )
    sketch.text(
        left, 12, heading + (f": {_MOST_PATHS} of {passes} passes" if passes > _MOST_PATHS else ""), bold=True
    )
    sketch.text(left - 8, 12, "time ▾", "muted", "end")
    for row, (label, path) in enumerate(rows):
        y, branching = 28 + row * rise, 0 < row < len(rows) - 1
        sketch.text(left - 8, y + rise / 2 - 2, label, anchor="end", bold=branching)
        for thread in range(threads):
            fill = "empty" if path not in (None, thread % paths) else "orange" if branching else "blue"
            sketch.box(left + thread * pitch, y, pitch - 2, rise - 4, fill)
    bottom = 44 + len(rows) * rise
    sketch.key(
        bottom,
        ("blue", "none", "in step"),
        ("orange", "none", "on its own path"),
        ("empty", "rule", "masked off"),
    )
    caption = (
        f"A warp has one instruction at a time. Its threads take {passes} paths, so it runs each in turn with "
        f"the other threads masked off, and the arithmetic takes {passes} times as long."
    )
    if passes == 1:
        caption = "All of a warp's threads go the same way, so the branch costs nothing."
    if gpu.warp_size == 1:
        caption = "This GPU has no warps: each thread follows its own path, so a branch holds up no other."
    return sketch.picture(title, caption, bottom + 14)


def barrier_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, name, launch = Sketch(theme), runner(gpu), run.launch
    rows = min(run.occupancy.warps_per_block, 8)
    left, barrier, rise = 80, 310, min(40, 192 / rows)
    sketch.text(barrier, 12, "CUDA: __syncthreads()    OpenCL: barrier()", "orange", "middle", bold=True)
    for row in range(rows):
        y = 46 + row * rise
        # Warps arrive in no promised order; any uneven one makes the point.
        arrives = barrier - 4 - 130 * ((row * 5 + 3) % rows if rows % 5 else row) / rows
        sketch.text(left - 8, y + rise / 2 - 2, f"{name} {row}", "muted", "end")
        sketch.box(arrives, y + rise / 4 - 2, barrier - arrives, rise / 2, "pale_orange")
        sketch.box(left, y, arrives - left, rise - 4, "blue")
        sketch.box(barrier + 4, y, WIDTH - MARGIN - barrier - 4, rise - 4, "green")
    bottom = 46 + rows * rise
    sketch.text(left, 34, "write shared (local) memory", "blue")
    sketch.text(barrier + 10, 34, "read what the others wrote", "green")
    sketch.line([(barrier, 24), (barrier, bottom + 2)], "orange", 3)
    sketch.key(bottom + 20, ("pale_orange", "none", f"waits for the block's slowest {name}"))
    waited_ms = launch.barriers * run.waves * gpu.barrier_ms
    caption = (
        f"A block shares {format_bytes(launch.shared_bytes)} and meets at {counted(launch.barriers, 'barrier')}, "
        f"which over {counted(run.waves, 'wave')} cost {format_time(waited_ms)} a launch. "
        "Blocks cannot wait for each other: that takes a new launch."
    )
    return sketch.picture("A barrier", caption, bottom + 34)
