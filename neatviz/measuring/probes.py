"""What is timed: numpy on the CPU, and copies and kernels on an OpenCL device. Both run in a child process."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import psutil

from neatviz.measuring import checking
from neatviz.measuring.checking import CHAIN_STEPS, CHAINS, READS, Floats, random_floats
from neatviz.measuring.devices import Device
from neatviz.measuring.process import MeasuringError, OnProgress
from neatviz.measuring.timing import Probe, Readings, ladder, time_in_rounds

if TYPE_CHECKING:
    from neatviz.measuring.opencl import DeviceQueue, Launcher

MOST_FLOATS = 2**25  # in one array, 134 MB: three of them outgrow any cache
QUEUED_LAUNCHES = 32
_LEAST_FLOATS = 1024
_LEAST_SIDE = 32
_LADDERS, _SETUP_SHARE = 9, 0.2  # for the progress: how many are made first, and their share of it


@dataclass(frozen=True)
class DeviceReadings:
    device: Device
    readings: Readings
    context_s: float
    build_s: float  # allocating three buffers, and compiling one kernel
    warp_size: int


def host_memory_bytes() -> int:
    return int(psutil.virtual_memory().total)


def array_floats(most: int, device: Device | None = None) -> int:
    """The length of the longest arrays, which leaves most of each memory to other programs."""
    limits_bytes = [4 * most, host_memory_bytes() // 32]
    limits_bytes += [device.largest_buffer_bytes, device.memory_bytes // 8] if device else []
    if (count := min(limits_bytes) // 4) < 16 * _LEAST_FLOATS:
        raise MeasuringError("The device has too little memory to be measured.")
    return 1 << count.bit_length() - 1


def _counts(least: int, most: int, factor: int = 2) -> Iterator[int]:
    while least <= most:
        yield least
        least *= factor


def _sides(most_floats: int) -> Iterator[int]:
    """Every other one is no power of two, and so no multiple of a kernel's tile."""
    return map(math.isqrt, _counts(_LEAST_SIDE**2, most_floats))


def _square(values: Floats, side: int) -> Floats:
    return values[: side * side].reshape(side, side)


def time_cpu(seconds: float, most_floats: int, on_progress: OnProgress) -> Readings:
    most = array_floats(most_floats)
    a, b, c = (random_floats(most, seed) for seed in range(3))
    sums = (Probe(12 * n, partial(np.add, a[:n], b[:n], c[:n])) for n in _counts(_LEAST_FLOATS, most))
    products = (
        Probe(2 * n**3, partial(np.matmul, *(_square(each, n) for each in (a, b, c)))) for n in _sides(most)
    )
    call = Probe(1, partial(np.add, a[:1], b[:1], c[:1]))
    ladders = {"call": [call], "vector_add": ladder(sums), "matmul": ladder(products)}
    return time_in_rounds(ladders, seconds, on_progress)


class DeviceProbes:
    """Probes of any size on three buffers. Kernels read the first two, and all else uses the third."""

    def __init__(self, queue: "DeviceQueue", most: int) -> None:
        self.queue = queue
        self.a, self.b, self.pageable = (random_floats(most, seed) for seed in range(3))
        began = time.perf_counter()
        self.buffers = [queue.allocate(most) for _ in range(3)]
        allocate_s, began = time.perf_counter() - began, time.perf_counter()
        self._vector_add, self._matmul = queue.build_vector_add(), queue.build_matmul()
        self.vector_add(1).run()  # some drivers finish compiling at the first launch
        self.matmul(1).run()
        self.build_s = allocate_s + (time.perf_counter() - began) / 2
        queue.copy_in(self.buffers[0], self.a)
        queue.copy_in(self.buffers[1], self.b)

    def _launch(self, launcher: "Launcher", *sizes: int, times: int = 1) -> None:
        for _ in range(times):
            launcher(self.buffers, *sizes)
        self.queue.finish()

    def _result(self, count: int) -> Floats:
        return self.queue.copy_back(np.empty(count, np.float32), self.buffers[2])

    def copy_in(self, host: Floats, count: int) -> Probe:
        run = partial(self.queue.copy_in, self.buffers[2], host[:count])
        return Probe(4 * count, run, lambda: checking.check_copy(self._result(count), host[:count]))

    def copy_back(self, host: Floats, count: int) -> Probe:
        return Probe(4 * count, partial(self.queue.copy_back, host[:count], self.buffers[2]))

    def launches(self, times: int) -> Probe:
        return Probe(times, partial(self._launch, self._vector_add, _LEAST_FLOATS, times=times))

    def vector_add(self, count: int) -> Probe:
        def check() -> None:
            checking.check_sum(self._result(count), self.a[:count], self.b[:count])

        return Probe(12 * count, partial(self._launch, self._vector_add, count), check)

    def matmul(self, side: int) -> Probe:
        def check() -> None:
            checking.check_product(*(_square(each, side) for each in (self._result(side**2), self.a, self.b)))

        return Probe(2 * side**3, partial(self._launch, self._matmul, side, side, side), check)

    def read_memory(self, launcher: "Launcher", count: int) -> Probe:
        def check() -> None:
            checking.check_total(self._result(count // READS), self.a[:count], self.b[:count])

        return Probe(8 * count + 4 * count // READS, partial(self._launch, launcher, count), check)

    def multiply_add(self, launcher: "Launcher", count: int) -> Probe:
        def check() -> None:
            checking.check_chains(self._result(count), self.a[:count])

        return Probe(2 * CHAINS * CHAIN_STEPS * count, partial(self._launch, launcher, count), check)


def _ladders(probes: DeviceProbes) -> Iterator[tuple[str, list[Probe]]]:
    most, queue = len(probes.a), probes.queue
    counts = list(_counts(_LEAST_FLOATS, most))
    yield "launch", [probes.launches(1), probes.launches(QUEUED_LAUNCHES)]
    yield "vector_add", ladder(map(probes.vector_add, counts))
    yield "matmul", ladder(map(probes.matmul, _sides(most)))
    chains = partial(probes.multiply_add, queue.build_multiply_add())
    yield "multiply_add", ladder(map(chains, _counts(4 * _LEAST_FLOATS, most, 4)), longest_s=0.03)[-2:]
    reads = partial(probes.read_memory, queue.build_read_memory())
    yield "read_memory", ladder(map(reads, counts[-9::2]))[-1:]
    for memory, host in (("pageable", probes.pageable), ("pinned", queue.pinned(probes.pageable))):
        if host is not None:
            yield f"{memory} in", ladder(probes.copy_in(host, count) for count in counts)
            yield f"{memory} back", ladder(probes.copy_back(host, count) for count in counts)


def time_device(device: Device, seconds: float, most_floats: int, on_progress: OnProgress) -> DeviceReadings:
    from neatviz.measuring.opencl import opened

    most, began = array_floats(most_floats, device), time.perf_counter()
    with opened(device) as queue:
        context_s = time.perf_counter() - began
        probes, ladders = DeviceProbes(queue, most), {}
        for name, rungs in _ladders(probes):
            ladders[name] = rungs
            on_progress(_SETUP_SHARE * len(ladders) / _LADDERS)
        left_s = max(seconds / 2, seconds - (time.perf_counter() - began))
        readings = time_in_rounds(
            ladders, left_s, lambda done: on_progress(_SETUP_SHARE + (1 - _SETUP_SHARE) * done)
        )
        return DeviceReadings(device, readings, context_s, probes.build_s, queue.warp_size)
