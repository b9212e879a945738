"""Pictures of how a launch is laid out: occupancy, waves of blocks, and one thread's indices."""

import math

from neatviz.base.units import counted
from neatviz.platforms.gpu import GpuLaunch
from neatviz.platforms.spec import Gpu
from neatviz.render.canvas.sketch import INNER, MARGIN, WIDTH, Picture, Sketch
from neatviz.teaching.quantities import format_share

_MOST_SLOTS = 256
_MOST_UNITS = 132
_MOST_CELLS = 16
_MOST_STACKED = 8


def runner(gpu: Gpu) -> str:
    """What a compute unit schedules."""
    return "warp" if gpu.warp_size > 1 else "thread"


def limit_names(gpu: Gpu) -> dict[str, str]:
    return {
        "warps": f"{runner(gpu)} slots",
        "registers": "registers",
        "shared": "shared memory",
        "blocks": "block slots",
    }


def limited_by(gpu: Gpu, run: GpuLaunch) -> str:
    return " and ".join(limit_names(gpu)[name] for name in run.occupancy.limited_by)


def occupancy_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, held = Sketch(theme), run.occupancy
    sketch.text(MARGIN, 12, "Blocks that each resource has room for", bold=True)
    for row, (name, label) in enumerate(limit_names(gpu).items()):
        y, limit = 40 + 26 * row, held.limits.get(name)
        sketch.text(112, y, label, anchor="end")
        if limit is None:
            sketch.text(122, y, "none asked for", "muted")
            continue
        length, binds = 290 * limit / max(held.limits.values()), limit == held.blocks
        sketch.box(120, y - 9, max(length, 2), 18, "orange" if binds else "pale_blue")
        words = f"{limit:,}  ◂ the limit" if binds else f"{limit:,}"
        sketch.text(128 + length, y, words, "orange" if binds else "text", bold=binds)
    slots = max(1, gpu.threads_per_unit // gpu.warp_size)
    sketch.text(MARGIN, 158, f"One compute unit's {slots:,} {runner(gpu)} slots", bold=True)
    sketch.text(WIDTH - MARGIN, 158, f"{format_share(held.share)} occupied", "blue", "end", bold=True)
    drawn = min(slots, _MOST_SLOTS)
    across = 16 if drawn <= 64 else 32
    pitch, rise = INNER / across, min(40, 96 / math.ceil(drawn / across))
    for cell in range(drawn):
        block = cell * slots // drawn // held.warps_per_block
        x, top = MARGIN + cell % across * pitch, 174 + cell // across * rise
        fill, colour = ("pale_blue", "text") if block % 2 else ("blue", "paper")
        sketch.box(x, top, pitch - 2, rise - 2, fill if block < held.blocks else "empty")
        if block < held.blocks and across == 16:
            sketch.text(x + pitch / 2 - 1, top + rise / 2 - 1, str(block), colour, "middle")
    meaning = (
        "filled, with its block's number" if across == 16 else "filled; the shade changes with the block"
    )
    sketch.key(286, ("blue", "none", meaning), ("empty", "rule", "empty"))
    caption = (
        f"A compute unit holds {counted(held.blocks, 'block')} of {counted(held.warps_per_block, runner(gpu))} "
        f"at once, which fills {held.warps:,} of its {slots:,} slots. It runs out of {limited_by(gpu, run)} first."
    )
    return sketch.picture("Occupancy", caption, 300)


def waves_picture(gpu: Gpu, run: GpuLaunch, theme: str) -> Picture:
    sketch, units, each = Sketch(theme), gpu.compute_units, run.occupancy.blocks
    shown = list(range(run.waves)) if run.waves <= 4 else [0, 1, None, run.waves - 1]
    columns = min(units, _MOST_UNITS)
    left = 100
    pitch, rise = min(60, (WIDTH - MARGIN - left) / columns), min(120, 228 / len(shown))
    gap = min(2, pitch / 5)
    sketch.text(left, 12, f"{counted(units, 'compute unit')}, each with room for {each:,}", bold=True)
    for row, wave in enumerate(shown):
        top = 30 + row * rise
        if wave is None:
            words = f"⋮   {run.waves - 3:,} more full waves   ⋮"
            sketch.text(left + pitch * columns / 2, top + rise / 2 - 5, words, "muted", "middle")
            continue
        blocks = min(run.blocks - wave * units * each, units * each)
        sketch.text(left - 8, top + rise / 2 - 14, f"wave {wave + 1:,}", anchor="end", bold=wave < 99_999)
        sketch.text(left - 8, top + rise / 2 + 3, counted(blocks, "block"), "muted", "end")
        for column in range(columns):
            filled = blocks // units + (column * units // columns < blocks % units)
            _stack(sketch, (left + column * pitch, top, pitch - gap, rise - 10), filled, each)
    sketch.key(
        40 + len(shown) * rise, ("blue", "none", "a block at work"), ("empty", "rule", "room left idle")
    )
    last = run.blocks - (run.waves - 1) * units * each
    caption = (
        f"The grid has {counted(run.blocks, 'block')} and the GPU holds {units * each:,} at once, so it takes "
        f"{counted(run.waves, 'wave')}; the last is {format_share(last / (units * each))} full. "
        "Each block stays on one compute unit, and no order among blocks is promised."
    )
    return sketch.picture("Blocks on compute units", caption, 54 + len(shown) * rise)


def _stack(sketch: Sketch, place: tuple[float, float, float, float], filled: int, room: int) -> None:
    """One compute unit in one wave, filling from the bottom."""
    x, top, width, height = place
    if room > _MOST_STACKED or width < 5:
        sketch.box(x, top, width, height, "empty")
        sketch.box(x, top + height * (1 - filled / room), width, height * filled / room, "blue")
        return
    for slot in range(room):
        y = top + height * (1 - (slot + 1) / room)
        sketch.box(x, y, width, height / room - 1.5, "blue" if slot < filled else "empty")


def thread_picture(gpu: Gpu, run: GpuLaunch, theme: str, thread: int | None = None) -> Picture:
    """`thread` counts through the blocks in order. One from the middle of the grid is shown unless given."""
    sketch, size = Sketch(theme), math.prod(run.launch.block)
    block, local = divmod(example_thread(run) if thread is None else thread, size)
    warp, lane = divmod(local, gpu.warp_size)
    levels = [(f"Grid (NDRange): {counted(run.blocks, 'block')}", run.blocks, block)]
    inside = counted(run.occupancy.warps_per_block, runner(gpu))
    levels.append((f"Block (work-group) {block:,}: {inside}", run.occupancy.warps_per_block, warp))
    if gpu.warp_size > 1:
        lanes = min(gpu.warp_size, size - warp * gpu.warp_size)
        levels.append((f"Warp (sub-group) {warp}: {counted(lanes, 'thread')} (work-items)", lanes, lane))
    y = 26
    for depth, (label, count, chosen) in enumerate(levels):
        start, end = _strip(sketch, y, count, chosen)
        if depth + 1 < len(levels):
            sketch.shape(
                [(start, y + 24), (end, y + 24), (WIDTH - MARGIN, y + 60), (MARGIN, y + 60)], "pale_orange"
            )
        sketch.text(WIDTH / 2, y - 11, label, anchor="middle", bold=True)
        y += 60
    axes = max(len(run.grid), len(run.launch.block))
    grid, sizes = ((*each, 1)[:axes] for each in (run.grid, run.launch.block))
    block_at, local_at = _unravel(block, grid), _unravel(local, sizes)
    sketch.text(MARGIN, y - 14, "CUDA", "muted")
    sketch.text(72, y - 14, "blockIdx × blockDim + threadIdx")
    sketch.text(MARGIN, y + 5, "OpenCL", "muted")
    sketch.text(72, y + 5, "group_id × local_size + local_id = global_id")
    for axis, (at, across, within) in enumerate(zip(block_at, sizes, local_at, strict=True)):
        y += 22
        sketch.text(MARGIN, y + 8, "xyz"[axis], "muted")
        sum_shown = f"{at:,} × {across:,} + {within:,} = {at * across + within:,}"
        sketch.text(72, y + 8, sum_shown, "orange", size=16, bold=True)
    caption = "Every thread runs the same kernel, and works out from its indices which element is its own."
    if spare := run.blocks * size - run.threads:
        caption += (
            f" The grid has {counted(spare, 'thread')} too many, which must check their index and stop."
        )
    return sketch.picture("One thread's indices", caption, y + 24)


def example_thread(run: GpuLaunch) -> int:
    size = math.prod(run.launch.block)
    return min(5, run.blocks // 2) * size + size * 3 // 10


def _strip(sketch: Sketch, y: float, count: int, chosen: int) -> tuple[float, float]:
    """A row of numbered cells around the chosen one. Gives where that cell starts and ends."""
    most = 32 if count <= 32 else _MOST_CELLS if chosen < 990 else 5
    first = max(0, min(chosen - most // 2, count - most))
    cells = min(count, most)
    pitch = INNER / cells
    for cell, number in enumerate(range(first, first + cells)):
        x, is_chosen = MARGIN + cell * pitch, number == chosen
        sketch.box(x, y, pitch - 1, 24, "orange" if is_chosen else "pale_blue")
        goes_on = (cell == 0 and number > 0) or (cell == cells - 1 and number < count - 1)
        if is_chosen or pitch > 20 or (number % 4 == 0 and abs(number - chosen) > 1):
            words = "…" if goes_on and not is_chosen else f"{number:,}"
            sketch.text(x + pitch / 2 - 0.5, y + 12, words, "paper" if is_chosen else "text", "middle")
    start = MARGIN + (chosen - first) * pitch
    return start, start + pitch - 1


def _unravel(number: int, sizes: tuple[int, ...]) -> list[int]:
    """The position along each axis, with x fastest."""
    return [number // math.prod(sizes[:axis]) % size for axis, size in enumerate(sizes)]
