"""The OpenCL devices of this computer, or why there are none."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from neatviz.base.errors import InputError
from neatviz.base.units import counted, format_bytes
from neatviz.measuring.process import MeasuringError, OnProgress, in_own_process

_LISTING_LIMIT_S = 30
_LONGEST_NAME = 80
_GET_PYOPENCL = "To measure a GPU, add it with: pip install 'neatviz[opencl]', or pip install pyopencl."
_GET_A_DRIVER = (
    "To measure a GPU, install its maker's OpenCL driver. PoCL (pocl-opencl-icd on Debian) makes a device "
    "of the CPU."
)


@dataclass(frozen=True)
class Device:
    """As its driver describes it."""

    address: tuple[int, int]  # its driver's place among the drivers, and its own among that one's devices
    name: str
    driver: str
    kind: Literal["GPU", "CPU", "accelerator"]
    shares_memory: bool  # with the host, as an integrated GPU does
    compute_units: int
    memory_bytes: int
    largest_buffer_bytes: int
    largest_group: int  # work-items in a work-group
    local_bytes: int

    @property
    def summary(self) -> str:
        memory = (
            "the host's memory" if self.shares_memory else f"{format_bytes(self.memory_bytes)} of its own"
        )
        return f"{self.kind}, {counted(self.compute_units, 'compute unit')}, {memory}; {self.driver}"


@dataclass(frozen=True)
class DeviceList:
    devices: tuple[Device, ...] = ()
    faults: tuple[str, ...] = ()  # of drivers that list nothing; with no device, also how to get one

    @property
    def best(self) -> int | None:
        """The first GPU with its own memory, or else any GPU, or else the first device."""
        ranks = [(device.kind != "GPU", device.shares_memory) for device in self.devices]
        return ranks.index(min(ranks)) if ranks else None

    def chosen(self, number: int | None) -> Device | None:
        """The best, unless a number is given."""
        if number is None:
            return None if self.best is None else self.devices[self.best]
        if not 0 <= number < len(self.devices):
            choices = ", ".join(f"{index} ({device.name})" for index, device in enumerate(self.devices))
            fix = f"Choose from: {choices}." if choices else " ".join(self.faults)
            raise InputError(f"There is no OpenCL device {number}.", fix)
        return self.devices[number]


def tidy_name(text: str) -> str:
    """A driver's own words, on one line and with nothing that cannot be shown."""
    shown = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(shown.split())[:_LONGEST_NAME] or "unnamed"


def find_devices() -> DeviceList:
    if find_spec("pyopencl") is None:
        return DeviceList((), (f"pyopencl is not installed. {_GET_PYOPENCL}",))
    try:
        found = in_own_process(_listed, time_limit_s=_LISTING_LIMIT_S)
    except MeasuringError as error:
        found = DeviceList((), (f"OpenCL could not list its devices. {error.problem}",))
    if found.devices:
        return found
    return DeviceList((), (*found.faults, f"No OpenCL device was found. {_GET_A_DRIVER}"))


def _listed(on_progress: OnProgress) -> DeviceList:
    from neatviz.measuring.opencl import list_devices

    return list_devices()
