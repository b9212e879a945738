"""`neatviz measure`: the device and then the CPU, as a platform file and a table of what was found."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from neatviz.base.yaml_document import read_yaml
from neatviz.measuring.devices import Device, DeviceList
from neatviz.measuring.figures import Finding, cpu_findings, device_findings, doubts
from neatviz.measuring.platform_file import platform_file
from neatviz.measuring.probes import MOST_FLOATS, DeviceReadings, time_cpu, time_device
from neatviz.measuring.process import MeasuringError, OnProgress, ignore_progress, in_own_process
from neatviz.measuring.timing import with_others_load

_SECONDS = 55
_CPU_SHARE = 0.2  # of the time
PART_LIMIT_S = 240  # for the device, and for the CPU. Only a driver that hangs should reach it
COLUMNS = ("Quantity", "Measured", "Spread", "Worst size")
SPREAD_MEANS = (
    "Spread is how much a number differed between rounds of timing, from one quartile to the other."
)


@dataclass(frozen=True)
class MeasuredComputer:
    text: str  # the platform file
    device: Device | None
    findings: tuple[Finding, ...]
    warnings: tuple[str, ...]

    @cached_property
    def document(self) -> dict[str, Any]:
        return dict(read_yaml(self.text)[0])

    @property
    def rows(self) -> list[tuple[str, str, str, str]]:
        """Under `COLUMNS`."""
        return [(each.label, each.shown, each.shown_spread, each.misfit) for each in self.findings]


def measure_computer(
    listed: DeviceList,
    number: int | None = None,
    on_progress: OnProgress = ignore_progress,
    *,
    seconds: float = _SECONDS,
    most_floats: int = MOST_FLOATS,
) -> MeasuredComputer:
    """A device that fails is an error if it was asked for by number, and otherwise a warning."""

    def part(first: float, share: float, function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
        return in_own_process(
            partial(with_others_load, function, *arguments, seconds * share, most_floats),
            time_limit_s=PART_LIMIT_S,
            on_progress=lambda done: on_progress(first + share * done),
        )

    warnings, device = list(listed.faults), listed.chosen(number)
    seconds *= 1 if device else _CPU_SHARE
    timed: DeviceReadings | None = None
    device_share, device_load = 1 - _CPU_SHARE if device else 0, 0.0
    if device:
        try:
            timed, device_load = part(0, device_share, time_device, device)
        except MeasuringError as error:
            problem = f"'{device.name}' could not be measured. {error.problem}"
            if number is not None:
                raise MeasuringError(problem, error.fix or "Update its driver, or choose another.") from None
            warnings.append(problem)
    readings, cpu_load = part(device_share, 1 - device_share, time_cpu)
    cpu, found = cpu_findings(readings), device_findings(timed) if timed else {}
    findings = (*cpu.values(), *found.values())
    if not timed:
        warnings = [" ".join(["Only the CPU was measured.", *warnings])]
    doubted = doubts(findings, max(device_load, cpu_load))
    text = platform_file(cpu, timed, found, doubted)
    return MeasuredComputer(text, timed.device if timed else None, findings, (*warnings, *doubted))
