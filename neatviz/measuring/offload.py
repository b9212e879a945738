"""One kernel really offloaded to a device, with a time for each of the six steps that a lesson models."""

import math
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from neatviz.base.limits import MAX_RUN_BYTES
from neatviz.base.units import format_bytes, format_ms
from neatviz.measuring import checking
from neatviz.measuring.checking import Floats, random_floats
from neatviz.measuring.devices import Device, DeviceList
from neatviz.measuring.probes import host_memory_bytes
from neatviz.measuring.process import MeasuringError, OnProgress, ignore_progress, in_own_process
from neatviz.measuring.timing import reading_of, seconds_of
from neatviz.ops.work import DeviceKernel

if TYPE_CHECKING:
    from neatviz.measuring.opencl import Buffer, DeviceQueue, Launcher

_SECONDS = 2
_LEAST_FRAMES, _MOST_FRAMES = 3, 200
_TIME_LIMIT_S = 100
_LONGEST_GPU_KERNEL_S = 1.5  # after two seconds, Windows resets a GPU that also drives the display
_LONGEST_CPU_KERNEL_S = 10
_TRIAL_S = 0.05  # a kernel that takes this long tells how long a larger one will
_SMALLER = "Choose a smaller size."


@dataclass(frozen=True)
class Offload:
    kernel: DeviceKernel
    is_pinned: bool


@dataclass(frozen=True)
class OffloadTimes:
    device: Device
    steps_ms: tuple[float, ...]  # choose; allocate and compile; copy in; launch; compute; copy back
    frames: int
    spread: float  # of a frame's time
    is_pinned: bool  # false also where the driver pinned no memory


def run_offload(
    offload: Offload, listed: DeviceList, number: int | None = None, on_progress: OnProgress = ignore_progress
) -> OffloadTimes:
    if (device := listed.chosen(number)) is None:
        raise MeasuringError("There is nothing to run it on.", " ".join(listed.faults))
    sizes_bytes = [4 * math.prod(shape) for shape in offload.kernel.shapes]
    # The host holds each array, perhaps a pinned copy, and perhaps the device's buffers.
    room_bytes = min(MAX_RUN_BYTES, device.memory_bytes, host_memory_bytes() // 6)
    for what, needed, room in (
        ("One array takes", max(sizes_bytes), device.largest_buffer_bytes),
        ("The arrays take", sum(sizes_bytes), room_bytes),
    ):
        if needed > room:
            problem = f"{what} {format_bytes(needed)}, and there is room for {format_bytes(room)}."
            raise MeasuringError(problem, _SMALLER)
    return in_own_process(time_offload, offload, device, time_limit_s=_TIME_LIMIT_S, on_progress=on_progress)


def time_offload(offload: Offload, device: Device, on_progress: OnProgress) -> OffloadTimes:
    from neatviz.measuring.opencl import opened

    kernel = offload.kernel
    arrays = [
        random_floats(math.prod(shape), seed).reshape(shape) for seed, shape in enumerate(kernel.shapes)
    ]
    began = time.perf_counter()
    with opened(device) as queue:
        chosen = time.perf_counter()
        build, check = {
            "vector_add": (queue.build_vector_add, checking.check_sum),
            "matmul": (queue.build_matmul, checking.check_product),
        }[kernel.name]
        launcher, buffers = build(), [queue.allocate(each.size) for each in arrays]
        pinned = [each for array in arrays if offload.is_pinned and (each := queue.pinned(array)) is not None]
        arrays = pinned if (is_pinned := len(pinned) == len(arrays)) else arrays
        # Some drivers finish compiling at the first launch.
        launcher(buffers, *[1] * len(kernel.sizes)).wait()
        once_s = chosen - began, time.perf_counter() - chosen

        for buffer, array in zip(buffers, arrays, strict=True):
            queue.copy_in(buffer, array)
        _refuse_if_long(launcher, buffers, kernel.sizes, device)
        frames: list[tuple[float, ...]] = []
        done = 0.0
        while done < 1:
            frames.append(time_frame(queue, launcher, buffers, arrays, kernel.sizes))
            enough = max(sum(map(sum, frames)) / _SECONDS, len(frames) / _MOST_FRAMES)
            on_progress(done := min(enough, len(frames) / _LEAST_FRAMES, 1))
        check(arrays[2], arrays[0], arrays[1])
    steps_s = (*once_s, *(reading_of(1, times).seconds for times in np.transpose(frames).tolist()))
    spread = reading_of(1, [sum(frame) for frame in frames]).spread
    return OffloadTimes(device, tuple(1e3 * each for each in steps_s), len(frames), spread, is_pinned)


def _refuse_if_long(
    launcher: "Launcher", buffers: list["Buffer"], sizes: tuple[int, ...], device: Device
) -> None:
    """Works up to the whole size, so that no kernel starts which would freeze the display."""
    longest_s = _LONGEST_CPU_KERNEL_S if device.kind == "CPU" else _LONGEST_GPU_KERNEL_S
    for halvings in reversed(range(1, max(sizes).bit_length())):
        part = [max(1, size >> halvings) for size in sizes]

        def run(part: list[int] = part) -> None:
            launcher(buffers, *part).wait()

        if seconds_of(run) > _TRIAL_S and (part_s := seconds_of(run)) > _TRIAL_S:
            if (whole_s := part_s * math.prod(sizes) / math.prod(part)) > longest_s:
                problem = f"The kernel would run for about {format_ms(1e3 * float(f'{whole_s:.2g}'))}"
                raise MeasuringError(f"{problem}, and the limit here is {longest_s:g} s.", _SMALLER)
            return


def time_frame(
    queue: "DeviceQueue",
    launcher: "Launcher",
    buffers: list["Buffer"],
    arrays: list[Floats],
    sizes: tuple[int, ...],
) -> tuple[float, ...]:
    """The last four steps. Launching is the wait for the kernel, less the time for which the device says it ran."""
    from neatviz.measuring.opencl import running_s

    began = time.perf_counter()
    queue.copy_in(buffers[0], arrays[0])
    queue.copy_in(buffers[1], arrays[1])
    copied = time.perf_counter()
    event = launcher(buffers, *sizes)
    queue.finish()
    computed = time.perf_counter()
    queue.copy_back(arrays[2], buffers[2])
    back_s, waited_s = time.perf_counter() - computed, computed - copied
    compute_s = min(max(running_s(event), 0), waited_s)
    return copied - began, waited_s - compute_s, compute_s, back_s
