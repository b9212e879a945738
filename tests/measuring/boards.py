"""Made-up computers with known figures, and what measuring them would read."""

from dataclasses import dataclass, replace

import numpy as np

from neatviz.measuring.computer import MeasuredComputer
from neatviz.measuring.devices import Device
from neatviz.measuring.figures import cpu_findings, device_findings
from neatviz.measuring.platform_file import platform_file
from neatviz.measuring.probes import QUEUED_LAUNCHES, DeviceReadings
from neatviz.measuring.timing import TimeReading

CARD = Device((0, 0), "A card", "Its driver 1.0", "GPU", False, 82, 24 * 10**9, 6 * 10**9, 1024, 49152)
COUNTS, SIDES = [2**power for power in range(10, 26)], [round(2 ** (half / 2)) for half in range(10, 26)]
CPU = {
    "call": [TimeReading(1, 5e-7)],
    "vector_add": [TimeReading(12 * count, 5e-7 + 12 * count / 20e9) for count in COUNTS],
    "matmul": [TimeReading(2 * side**3, 5e-7 + 2 * side**3 / 150e9) for side in SIDES],
}


@dataclass(frozen=True)
class Board:
    """Rates are for a second."""

    device: Device = CARD
    warp_size: int = 32
    launch_s: float = 12e-6
    latency_s: float = 9e-6
    in_bytes: float = 6e9
    back_bytes: float = 4e9
    memory_bytes: float = 800e9
    operations: float = 9e12
    pinned_times: float | None = 3

    def copy_s(self, count, rate):
        return self.latency_s + 4 * count / rate

    def add_s(self, count):
        return self.launch_s + 12 * count / self.memory_bytes

    def product_s(self, side):
        return self.launch_s + max(2 * side**3 / self.operations, 12 * side**2 / self.memory_bytes)

    def readings(self, noise=0.0):
        readings = {
            "launch": [
                TimeReading(1, self.launch_s),
                TimeReading(32, self.launch_s * (1 + (QUEUED_LAUNCHES - 1) / 3)),
            ],
            "vector_add": [TimeReading(12 * count, self.add_s(count)) for count in COUNTS],
            "matmul": [TimeReading(2 * side**3, self.product_s(side)) for side in SIDES],
            "multiply_add": [TimeReading(2 * self.operations, 1)],
            "read_memory": [TimeReading(1.1 * self.memory_bytes, 1)],
        }
        for memory, times in (("pageable", 1), ("pinned", self.pinned_times)):
            for way, rate in (("in", self.in_bytes), ("back", self.back_bytes)) if times else ():
                readings[f"{memory} {way}"] = [
                    TimeReading(4 * n, self.copy_s(n, rate * times)) for n in COUNTS
                ]
        random = np.random.default_rng(0)
        for own in readings.values():
            own[:] = [replace(each, seconds=each.seconds * (1 + noise * random.random())) for each in own]
        return DeviceReadings(self.device, readings, 0.1, 0.2, self.warp_size)

    def measured(self, noise=0.0):
        timed = self.readings(noise)
        found = device_findings(timed)
        text = platform_file(cpu_findings(CPU), timed, found, ["A doubt."])
        return MeasuredComputer(text, self.device, tuple(found.values()), ("A doubt.",))


_SLOW = {"launch_s": 1e-4, "latency_s": 5e-5, "memory_bytes": 2e10, "operations": 3e10}
BOARDS = {
    "card": Board(),
    "wide warps": Board(replace(CARD, largest_group=256, compute_units=60), warp_size=64, launch_s=40e-6),
    "narrow warps": Board(replace(CARD, compute_units=4), warp_size=4, **_SLOW),
    "odd limits": Board(
        replace(CARD, compute_units=1, largest_group=12, local_bytes=0), warp_size=3, **_SLOW
    ),
    "integrated": Board(replace(CARD, shares_memory=True, compute_units=24), warp_size=8, **_SLOW),
    "CPU": Board(replace(CARD, kind="CPU", shares_memory=True, compute_units=2), warp_size=8, **_SLOW),
}
