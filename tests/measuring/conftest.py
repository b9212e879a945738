import os

import pytest

from neatviz.measuring.devices import find_devices


@pytest.fixture(scope="session")
def listed():
    """This computer's real OpenCL devices."""
    found = find_devices()
    if not found.devices:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "needs an OpenCL device, as from pocl-opencl-icd"
        )
    return found


@pytest.fixture(autouse=True)
def kernels_compiled_once(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("POCL_KERNEL_CACHE", "1")
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
