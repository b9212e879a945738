"""All that talks to OpenCL: listing devices, buffers, copies, and building and launching the kernels."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyopencl as cl

from neatviz.measuring.checking import CHAIN_FACTOR, CHAIN_STEPS, CHAINS, READS, Floats
from neatviz.measuring.devices import Device, DeviceList, tidy_name
from neatviz.measuring.kernel_sources import kernel_source
from neatviz.measuring.process import MeasuringError

Buffer = cl.Buffer
Launcher = Callable[..., cl.Event]
"""Takes the buffers and then the sizes, and queues the kernel without waiting for it."""

_USUAL_GROUP = 256
_ROWS, _DEPTH = 4, 16  # see matmul.cl
# The work-groups of a matrix product, best first. The last fits any device.
_CPU_GROUPS, _GPU_GROUPS = ((1, 8), (1, 1)), ((16, 16), (8, 8), (4, 4), (1, 1))


def list_devices() -> DeviceList:
    """One driver that fails does not hide the others' devices."""
    devices, faults = [], []
    try:
        drivers = cl.get_platforms()
    except cl.Error:  # this is how the loader says that there is no driver
        return DeviceList()
    for place, driver in enumerate(drivers):
        name = f"number {place}"
        try:
            name = tidy_name(driver.name)
            own = [_described((place, index), each, name) for index, each in enumerate(driver.get_devices())]
        except (cl.Error, UnicodeError) as error:
            faults.append(f"The OpenCL driver '{name}' failed: {tidy_name(str(error))}.")
            continue
        devices += own
        faults += [] if own else [f"The OpenCL driver '{name}' lists no device."]
    return DeviceList(tuple(devices), tuple(faults))


def _described(address: tuple[int, int], device: cl.Device, driver: str) -> Device:
    is_gpu, is_cpu = (bool(device.type & kind) for kind in (cl.device_type.GPU, cl.device_type.CPU))
    try:
        shares_memory = bool(device.host_unified_memory)
    except cl.Error:  # OpenCL 2 lets a driver drop the question
        shares_memory = is_cpu
    return Device(
        address,
        tidy_name(device.name),
        tidy_name(f"{driver} {device.driver_version}"),
        "GPU" if is_gpu else "CPU" if is_cpu else "accelerator",
        shares_memory,
        max(1, device.max_compute_units),
        device.global_mem_size,
        device.max_mem_alloc_size,
        device.max_work_group_size,
        device.local_mem_size,
    )


@contextmanager
def opened(device: Device) -> Iterator["DeviceQueue"]:
    """Inside, a driver's error becomes a MeasuringError."""
    try:
        yield DeviceQueue(device)
    except cl.Error as error:
        raise MeasuringError(f"The driver of '{device.name}' failed: {tidy_name(str(error))}.") from None


def running_s(event: cl.Event) -> float:
    """How long a finished kernel ran, by the device's own clock."""
    return float(event.profile.end - event.profile.start) / 1e9


def _rounded_up(count: int, unit: int) -> int:
    return -(-count // unit) * unit


class DeviceQueue:
    """A context on one device, with one queue that runs its commands in order."""

    def __init__(self, device: Device) -> None:
        driver, index = device.address
        self._device = cl.get_platforms()[driver].get_devices()[index]
        self._context = cl.Context([self._device])
        self._queue = cl.CommandQueue(self._context, properties=cl.command_queue_properties.PROFILING_ENABLE)
        self._is_cpu = device.kind == "CPU"
        self.vector_width = 16 if self._is_cpu else 4
        self.warp_size = 1  # a driver tells it only of a built kernel

    def finish(self) -> None:
        self._queue.finish()

    def allocate(self, count: int) -> Buffer:
        """Room for so many floats. It is written once, since drivers put off allocating until then."""
        buffer = cl.Buffer(self._context, cl.mem_flags.READ_WRITE, 4 * count)
        self.copy_in(buffer, np.zeros(1, np.float32))
        return buffer

    def pinned(self, values: Floats) -> Floats | None:
        """A copy in host memory of the driver's own, which a copy engine can read. None if it gives none."""
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        try:
            buffer = cl.Buffer(self._context, flags, values.nbytes)
            mapped = cl.enqueue_map_buffer(self._queue, buffer, access, 0, values.shape, values.dtype)
        except cl.Error:
            return None
        array: Floats = mapped[0]
        array[...] = values
        return array

    def copy_in(self, buffer: Buffer, values: Floats) -> None:
        # A blocking write may return as soon as the driver has its own copy, so it waits for the event instead.
        cl.enqueue_copy(self._queue, buffer, values, is_blocking=False).wait()

    def copy_back(self, values: Floats, buffer: Buffer) -> Floats:
        cl.enqueue_copy(self._queue, values, buffer)
        return values

    def _build(self, name: str, **constants: int) -> cl.Kernel:
        source = kernel_source(name)
        options = [f"-D{key}={value}" for key, value in constants.items()]
        return cl.Kernel(cl.Program(self._context, source).build(options), name)

    def _ask(self, kernel: cl.Kernel, question: Any) -> int:
        return int(kernel.get_work_group_info(question, self._device))

    def _largest_group(self, kernel: cl.Kernel) -> int:
        """A kernel that needs many registers gets less than the device allows."""
        return self._ask(kernel, cl.kernel_work_group_info.WORK_GROUP_SIZE)

    def _row_group(self, kernel: cl.Kernel) -> int:
        """A power of two, so that it divides the numbers of work-items that are."""
        most = min(_USUAL_GROUP, self._largest_group(kernel), self._device.max_work_item_sizes[0])
        return 1 << most.bit_length() - 1

    def build_vector_add(self) -> Launcher:
        kernel = self._build("vector_add")
        group = self._row_group(kernel)
        self.warp_size = self._ask(kernel, cl.kernel_work_group_info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
        kernel.set_scalar_arg_dtypes([None, None, None, np.int32])

        def launch(buffers: Sequence[Buffer], count: int) -> cl.Event:
            return kernel(self._queue, (_rounded_up(count, group),), (group,), *buffers, count)

        return launch

    def build_multiply_add(self) -> Launcher:
        kernel = self._build("multiply_add", WIDTH=self.vector_width, CHAINS=CHAINS, STEPS=CHAIN_STEPS)
        group = self._row_group(kernel)
        kernel.set_scalar_arg_dtypes([None, None, np.float32])

        def launch(buffers: Sequence[Buffer], count: int) -> cl.Event:
            given, _, result = buffers
            return kernel(self._queue, (count // self.vector_width,), (group,), given, result, CHAIN_FACTOR)

        return launch

    def build_read_memory(self) -> Launcher:
        kernel = self._build("read_memory", WIDTH=self.vector_width, READS=READS)
        group = self._row_group(kernel)

        def launch(buffers: Sequence[Buffer], count: int) -> cl.Event:
            items = count // self.vector_width // READS
            return kernel(self._queue, (items,), (min(group, items),), *buffers)

        return launch

    def build_matmul(self) -> Launcher:
        kernel, (across, down) = self._fitting_matmul()
        kernel.set_scalar_arg_dtypes([None, None, None, np.int32, np.int32, np.int32])
        width = self.vector_width

        def launch(buffers: Sequence[Buffer], rows: int, inner: int, columns: int) -> cl.Event:
            items = _rounded_up(columns, across * width) // width, _rounded_up(rows, down * _ROWS) // _ROWS
            return kernel(self._queue, items, (across, down), *buffers, rows, inner, columns)

        return launch

    def _fitting_matmul(self) -> tuple[cl.Kernel, tuple[int, int]]:
        device, width = self._device, self.vector_width
        most_across, most_down, *_ = device.max_work_item_sizes
        for across, down in _CPU_GROUPS if self._is_cpu else _GPU_GROUPS:
            fits = across <= most_across and down <= most_down and across * down <= device.max_work_group_size
            if fits and 4 * _DEPTH * (down * _ROWS + across * width) <= device.local_mem_size:
                shape = {"GROUP_X": across, "GROUP_Y": down, "WIDTH": width, "ROWS": _ROWS, "DEPTH": _DEPTH}
                if across * down <= self._largest_group(kernel := self._build("matmul", **shape)):
                    return kernel, (across, down)
        raise MeasuringError("The device has too little local memory for a matrix product.")
