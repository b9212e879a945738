"""Real kernels on a real OpenCL device, and drivers that fail. No test here judges a time."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import neatviz
from neatviz.cli import commands
from neatviz.measuring import checking
from neatviz.measuring.computer import measure_computer
from neatviz.measuring.devices import DeviceList, find_devices
from neatviz.measuring.offload import Offload, run_offload
from neatviz.measuring.process import MeasuringError, in_own_process
from neatviz.ops.work import DeviceKernel
from tests.measuring import children
from tests.measuring.boards import CARD

briefly = partial(measure_computer, seconds=0.2, most_floats=2**14)


def test_the_command_writes_a_file_that_plans(listed, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("neatviz.measuring.command.measure_computer", briefly)
    monkeypatch.setattr("neatviz.measuring.command.find_devices", lambda: listed)
    path = str(tmp_path / "here.yaml")
    commands(["measure", "--device", "0", "-o", path], standalone_mode=False)
    assert f"Device 0 (chosen): {listed.devices[0].name}" in capsys.readouterr().out
    route = neatviz.plan(neatviz.load("gpu_offload", platform=path, settings={"stages.product.pin": "GPU"}))
    assert route.step["product"].basis == "measured"
    assert any(step.is_transfer and step.basis == "measured" for step in route.steps)


def test_a_product_of_odd_shapes_agrees_with_numpy(listed):
    kernel, shares = DeviceKernel("matmul", (70, 33, 5), ((70, 33), (33, 5), (70, 5))), []
    times = run_offload(Offload(kernel, is_pinned=True), listed, None, shares.append)
    assert len(times.steps_ms) == 6 and min(times.steps_ms) >= 0 and times.is_pinned
    assert shares == sorted(shares) and shares[-1] == 1


def test_one_wrong_value_in_any_row_is_noticed():
    a, b = (checking.random_floats(100 * 100, seed).reshape(100, 100) for seed in (0, 1))
    for check, right in ((checking.check_product, a @ b), (checking.check_sum, a + b)):
        check(right, a, b)
        for row, value in ((0, 0), (3, 0), (99, np.nan)):
            wrong = right.copy()
            wrong[row, 41] = value
            with pytest.raises(MeasuringError, match="differs from numpy's"):
                check(wrong, a, b)


def test_an_offload_that_cannot_fit_is_refused_before_it_starts():
    offload = Offload(DeviceKernel("vector_add", (10**6,), ((10**6,),) * 3), is_pinned=False)
    for limit, words in (("largest_buffer_bytes", "One array takes 4 MB"), ("memory_bytes", "take 12 MB")):
        with pytest.raises(MeasuringError, match=words):
            run_offload(offload, DeviceList((replace(CARD, **{limit: 10**6}),)))


def test_a_driver_that_crashes_or_hangs_gives_an_error():
    with pytest.raises(MeasuringError, match="crashed, saying 'driver: out of luck'"):
        in_own_process(children.crash, time_limit_s=60)
    with pytest.raises(MeasuringError, match="no answer"):
        in_own_process(children.hang, time_limit_s=0.1)


def test_a_device_that_fails_leaves_the_cpu_unless_it_was_asked_for():
    broken = DeviceList((replace(CARD, memory_bytes=0),))
    measured = briefly(broken)
    assert list(measured.document["processors"]) == ["CPU"]
    assert measured.warnings[0].startswith("Only the CPU was measured. 'A card' could not be measured.")
    with pytest.raises(MeasuringError, match="too little memory"):
        briefly(broken, 0)


def test_without_opencl_it_says_how_to_get_it(monkeypatch, tmp_path):
    monkeypatch.setattr("neatviz.measuring.devices.in_own_process", lambda *_, **__: DeviceList())
    assert "pocl-opencl-icd" in find_devices().faults[-1]
    monkeypatch.setattr("neatviz.measuring.devices.find_spec", lambda name: None)
    with pytest.raises(neatviz.InputError, match=r"no OpenCL device 0.*pip install"):
        commands(["measure", "--device", "0", "-o", str(tmp_path / "a.yaml")], standalone_mode=False)
    with pytest.raises(neatviz.InputError, match="cannot be written"):
        commands(["measure", "-o", str(tmp_path / "absent" / "a.yaml")], standalone_mode=False)
    assert not list(tmp_path.iterdir())


def test_one_broken_driver_hides_no_other(listed, monkeypatch):
    import pyopencl

    from neatviz.measuring.opencl import list_devices

    def fail():
        raise pyopencl.RuntimeError("out of resources")

    drivers = [
        SimpleNamespace(name="Bad\n", get_devices=fail),
        SimpleNamespace(name="Bare", get_devices=list),
    ]
    monkeypatch.setattr(pyopencl, "get_platforms", lambda real=pyopencl.get_platforms: [*drivers, *real()])
    found = list_devices()
    assert [each.name for each in found.devices] == [each.name for each in listed.devices]
    assert found.devices[0].address[0] >= 2
    assert "'Bad' failed" in found.faults[0] and "'Bare' lists no device" in found.faults[1]
