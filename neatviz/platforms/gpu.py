"""Inside a GPU step: how a launch fills the compute units, and how its warps touch memory."""

import math
from dataclasses import dataclass

from neatviz.base.errors import NoRouteError
from neatviz.graph.graph import Launch
from neatviz.platforms.spec import Gpu

_MOST_THREADS_ALONG_Z = 64
_MOST_CHANNELS = 4


@dataclass(frozen=True)
class Occupancy:
    """How many blocks one compute unit holds at once. `limits` gives what each resource alone allows."""

    warps_per_block: int
    limits: dict[str, int]
    blocks: int
    share: float

    @property
    def warps(self) -> int:
        return self.blocks * self.warps_per_block

    @property
    def limited_by(self) -> tuple[str, ...]:
        return tuple(name for name, limit in self.limits.items() if limit == self.blocks)


@dataclass(frozen=True)
class Coalescing:
    """One warp's access: each thread's address, and the transactions that serve them."""

    addresses: tuple[int, ...]
    element_bytes: int
    transactions: int
    efficiency: float


@dataclass(frozen=True)
class GpuLaunch:
    launch: Launch
    threads: int
    grid: tuple[int, ...]
    occupancy: Occupancy
    coalescing: Coalescing
    waves: int
    fill: float  # the share of the GPU's lanes that get work
    hiding: float  # the share of memory latency that other warps cover
    warp_threads: int  # in a block's first warp, which a small block does not fill

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)


def _round_up(amount: int, unit: int) -> int:
    return -(-amount // unit) * unit


def occupancy(gpu: Gpu, launch: Launch) -> Occupancy:
    """As NVIDIA's occupancy calculator. No blocks means that the launch cannot start."""
    threads = math.prod(launch.block)
    warps = -(-threads // gpu.warp_size)
    warps_per_unit = max(1, gpu.threads_per_unit // gpu.warp_size)
    limits = {"warps": 0 if threads > gpu.threads_per_block else warps_per_unit // warps}
    if launch.registers:
        limits["registers"] = _register_limit(gpu, warps, launch.registers)
    if shared_bytes := _round_up(launch.shared_bytes + gpu.shared_reserved_bytes, gpu.shared_unit):
        fits = launch.shared_bytes <= shared_cap(gpu, launch)
        limits["shared"] = gpu.shared_bytes_per_unit // shared_bytes if fits else 0
    limits["blocks"] = gpu.blocks_per_unit
    blocks = min(limits.values())
    return Occupancy(warps, limits, blocks, blocks * warps / warps_per_unit)


def shared_cap(gpu: Gpu, launch: Launch) -> int:
    opted_in = gpu.shared_bytes_per_unit - gpu.shared_reserved_bytes
    return opted_in if launch.shared_opt_in else gpu.shared_bytes_per_block


def _register_limit(gpu: Gpu, warps: int, registers: int) -> int:
    if gpu.register_allocation == "power_of_two":  # the compiler spills what does not fit
        each = max(gpu.register_unit, 1 << (min(registers, gpu.registers_per_thread) - 1).bit_length())
        return gpu.registers_per_unit // (each * warps * gpu.warp_size)
    if registers > gpu.registers_per_thread:
        return 0
    if gpu.register_allocation == "block":
        each_block = _round_up(warps, 2) * gpu.warp_size * registers
        return gpu.registers_per_unit // _round_up(each_block, gpu.register_unit)
    # A warp's registers lie in one bank, so each bank rounds down by itself.
    each_warp = _round_up(gpu.warp_size * registers, gpu.register_unit)
    return gpu.register_banks * (gpu.registers_per_unit // gpu.register_banks // each_warp) // warps


def coalescing(
    gpu: Gpu, element_bytes: int, stride: int, offset_bytes: int = 0, warp_threads: int | None = None
) -> Coalescing:
    """Each distinct aligned sector that a warp touches costs one transaction."""
    # Without warps, neighbouring threads still share cache lines.
    lanes = gpu.warp_size if gpu.warp_size > 1 else max(1, gpu.sector_bytes // element_bytes)
    threads = warp_threads if warp_threads and gpu.warp_size > 1 else lanes
    addresses = tuple(offset_bytes + thread * stride * element_bytes for thread in range(threads))
    wanted = {address + byte for address in addresses for byte in range(element_bytes)}
    transactions = len({byte // gpu.sector_bytes for byte in wanted})
    if gpu.strict_coalescing and (stride != 1 or offset_bytes % max(1, lanes // 2 * element_bytes)):
        transactions = max(transactions, threads)
    return Coalescing(addresses, element_bytes, transactions, len(wanted) / (transactions * gpu.sector_bytes))


def plan_launch(
    gpu: Gpu, own: Launch | None, threads: int, element_bytes: int, shape: tuple[int, ...] = ()
) -> GpuLaunch:
    """Lay threads out over an output of this shape, or raise NoRouteError if the launch cannot start."""
    launch = gpu.default_launch.model_copy(update=own.model_dump(exclude_unset=True) if own else {})
    held = occupancy(gpu, launch)
    if held.blocks == 0 or _is_too_deep(launch):
        raise NoRouteError(f"its launch cannot start: {_refusal(gpu, launch, held)}")
    grid, warp_threads = _grid(threads, launch.block, shape), min(gpu.warp_size, math.prod(launch.block))
    blocks_each = -(-math.prod(grid) // gpu.compute_units)
    fill, hiding = _fill_and_hiding(gpu, held, threads, blocks_each)
    return GpuLaunch(
        launch,
        threads,
        grid,
        held,
        coalescing(gpu, element_bytes, launch.stride, launch.offset_bytes, warp_threads),
        waves=-(-blocks_each // held.blocks),
        fill=fill,
        hiding=hiding,
        warp_threads=warp_threads,
    )


def _grid(threads: int, block: tuple[int, ...], shape: tuple[int, ...]) -> tuple[int, ...]:
    """Enough blocks for the threads. A block with several axes tiles the output's columns, rows and planes."""
    if len(block) == 1:
        return (-(-threads // block[0]),)
    sizes = [size for size in shape if size > 1]
    if len(sizes) < 2 or math.prod(sizes) != threads:  # the threads have no rows, so they make a square
        across = -(-(math.isqrt(threads - 1) + 1) // block[0])
        return across, -(-threads // (across * math.prod(block)))
    if len(sizes) > 2 and sizes[-1] <= _MOST_CHANNELS:  # a picture's channels are its planes
        sizes.insert(0, sizes.pop())
    *planes, rows, columns = sizes
    extent = (columns, rows, math.prod(planes))
    grid = tuple(-(-size // each) for size, each in zip(extent, (*block, 1), strict=False))
    return grid if planes else grid[: len(block)]


def _is_too_deep(launch: Launch) -> bool:
    return math.prod(launch.block[2:]) > _MOST_THREADS_ALONG_Z


def _refusal(gpu: Gpu, launch: Launch, held: Occupancy) -> str:
    threads = math.prod(launch.block)
    if held.limits["warps"] == 0:
        return (
            f"a block has {threads:,} threads, and {min(gpu.threads_per_block, gpu.threads_per_unit):,} fit"
        )
    if _is_too_deep(launch):
        return f"a block has {launch.block[2]:,} threads along z, and {_MOST_THREADS_ALONG_Z} fit"
    if held.limits.get("shared") == 0:
        cap = shared_cap(gpu, launch)
        return f"a block asks for {launch.shared_bytes:,} bytes of shared memory, and {cap:,} fit"
    if launch.registers > gpu.registers_per_thread and gpu.register_allocation != "power_of_two":
        return f"a thread asks for {launch.registers} registers, and {gpu.registers_per_thread} fit"
    return (
        f"{threads:,} threads with {launch.registers} registers each, rounded up as they are allocated, "
        f"do not fit in a compute unit's {gpu.registers_per_unit:,} registers"
    )


def share_of_peak(gpu: Gpu, run: GpuLaunch, threads: float) -> float:
    """How much of the GPU's peak so many threads reach, in blocks like the launch's."""
    threads = max(1, threads)
    blocks_each = math.ceil(threads / math.prod(run.launch.block) / gpu.compute_units)
    return math.prod(_fill_and_hiding(gpu, run.occupancy, threads, blocks_each))


def _fill_and_hiding(gpu: Gpu, held: Occupancy, threads: float, blocks_each: int) -> tuple[float, float]:
    """As in GpuLaunch, with so many blocks for each compute unit."""
    lanes_offered = blocks_each * gpu.compute_units * held.warps_per_block * gpu.warp_size
    warps = min(held.blocks, blocks_each) * held.warps_per_block
    return threads / lanes_offered, min(1.0, warps / gpu.warps_to_hide_latency)
