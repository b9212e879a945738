"""The text of the OpenCL kernels, for those who run them and those who show them."""

from pathlib import Path


def kernel_source(name: str) -> str:
    return (Path(__file__).with_name("kernels") / f"{name}.cl").read_text(encoding="utf-8")
