"""The jobs that measure this computer. Each starts a process of its own, which ends with its worker."""

from neatviz.measuring.computer import MeasuredComputer, measure_computer
from neatviz.measuring.devices import DeviceList
from neatviz.teaching.real_offload import ModelledOffload, RealOffload, really_run
from neatviz.ui.jobs.process import report_progress


def measure(listed: DeviceList, number: int | None) -> MeasuredComputer:
    return measure_computer(listed, number, report_progress)


def offload(
    modelled: ModelledOffload, listed: DeviceList, number: int | None, computer: MeasuredComputer | None
) -> RealOffload:
    return really_run(modelled, listed, number, computer, report_progress)
