"""Measured figures as an ordinary platform file. Every number in it says whether it was measured."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import Any

from neatviz.base.units import counted
from neatviz.measuring.devices import Device
from neatviz.measuring.figures import Finding, Findings
from neatviz.measuring.probes import DeviceReadings, host_memory_bytes
from neatviz.platforms.load import platform_document, platform_text

PLATFORM_NAME = "this-computer"
_ADDITION_BYTES = 12
# Of the peak, as the built-in GPUs assume: such kernels seldom fuse a multiply with an add.
_SHARES_OF_PEAK = {
    "picture": 0.25,
    **dict.fromkeys(("quantize", "dequantize", "tessellate", "detessellate"), 0.125),
    "boxes": 0.02,
    "compute": 0.5,
}
_NETWORK_SHARE = 0.6  # of a matrix product's rate
_HEADER = """\
# Written by `neatviz measure`. Plan on it with: neatviz plan FILE --platform THIS-FILE
# `sources`, at the end, says which numbers were measured and which are assumed. Power was not measured.
# Rates in `runs` are billions of operations a second, and a GPU's are for one compute unit."""
_COMMENTS = {
    "GPU": "The OpenCL device. It has this name whatever it is, so that stages pinned to a GPU find it.",
    "host_memory": "Ordinary arrays are pageable. Write pinned for memory that the driver allocates.",
    "links": "Whether copies overlap with each other, or with computing, was not measured.",
    "part_of": "It is the host's memory. For a program that maps it and copies nothing, give the GPU [HOST].",
}
_UNMEASURED = {
    "processors.CPU.runs.*": "assumed: the built-in cpu's rate, scaled by this one's matrix product.",
    "processors.GPU.runs.*": "assumed: a usual share of the measured arithmetic. No such kernel was timed.",
    "processors.GPU.gpu.*": "assumed: OpenCL does not tell.",
    "*": "assumed: it was not measured.",
}


@dataclass(frozen=True)
class _Sourced:
    value: float
    source: str


def _rounded(value: float) -> float:
    return float(f"{value:.4g}")


def _measured(finding: Finding, value: float | None = None) -> _Sourced:
    return _Sourced(_rounded(finding.value if value is None else value), finding.source)


def _cache(finding: Finding) -> dict[str, Any]:
    if finding.cache is None:
        return {}
    source = "measured: it best explains the times of the smaller sizes."
    return {
        "cache": {key: _Sourced(_rounded(value), source) for key, value in finding.cache.model_dump().items()}
    }


def _told(value: int, by: str = "the device's driver") -> _Sourced:
    return _Sourced(value, f"published: by {by}.")


def platform_file(cpu: Findings, timed: DeviceReadings | None, found: Findings, doubts: Sequence[str]) -> str:
    """`found` holds the device's findings, and is empty without one."""
    capacity = _told(host_memory_bytes(), "the operating system")
    host = {"about": "The CPU's main memory.", "capacity_bytes": capacity}
    document: dict[str, Any] = {
        "name": PLATFORM_NAME,
        "about": f"Measured: the CPU, and {timed.device.name}." if timed else "Measured: the CPU alone.",
        "processors": {"CPU": _cpu(cpu)},
        "memories": {"HOST": host},
    }
    if timed:
        device, gpu = timed.device, _gpu(timed, found)
        own = {"about": "The device's buffers.", "capacity_bytes": _told(device.memory_bytes)}
        if device.shares_memory:
            own["part_of"] = "HOST"
            host["gb_per_s"] = _measured(max(cpu["memory"], found["memory"], key=lambda each: each.value))
        else:  # one core does not fill the host's memory bus, so that limit is unknown
            own["gb_per_s"] = _measured(found["memory"])
        document["processors"]["GPU"], document["memories"]["DEVICE"] = gpu, own
        document["host_memory"] = "pageable"
        document["links"] = [_link(device, found, "in"), _link(device, found, "back")]
        if device.kind != "CPU":
            document["prefer"] = {kind: "GPU" for kind, rate in gpu["runs"].items() if rate != "free"}
    document["sources"] = dict(_sources(document)) | _UNMEASURED
    warnings = [f"# {line}" for doubt in doubts for line in ("", *wrap(f"Warning: {doubt}", 108))]
    heading = "".join(f"{line.rstrip()}\n" for line in (_HEADER, *warnings, ""))
    return heading + platform_text(_values(document), _COMMENTS)


def _least_compute(found: Findings) -> float:
    """Adding vectors is general arithmetic too, so an assumed rate must not hold it below the measured one."""
    addition = found["vector_add"]
    return 2 * addition.value * (addition.cache.speedup if addition.cache else 1) / _ADDITION_BYTES


def _cpu(found: Findings) -> dict[str, Any]:
    (typical,) = (each["runs"] for each in platform_document("cpu")["processors"].values())
    scale = found["matmul"].value / typical["matmul"]
    runs = {kind: rate if rate == "free" else _rounded(rate * scale) for kind, rate in typical.items()}
    runs["compute"] = max(runs["compute"], _rounded(_least_compute(found)))
    return {
        "about": f"{counted(os.cpu_count() or 1, 'logical core')}, working on one step at a time as numpy does.",
        "memories": ["HOST"],
        "weights_in": "HOST",
        "gb_per_s": _measured(found["vector_add"]),
        **_cache(found["vector_add"]),
        "overlaps": True,
        "overhead_ms": _measured(found["call"]),
        "runs": runs | {"matmul": _measured(found["matmul"])},
    }


def _gpu(timed: DeviceReadings, found: Findings) -> dict[str, Any]:
    device, units = timed.device, min(timed.device.compute_units, 10_000)
    product, peak = found["matmul"].value / units, max(found["peak"].value, found["matmul"].value) / units
    rates = {kind: peak * share for kind, share in _SHARES_OF_PEAK.items()}
    rates["compute"] = max(rates["compute"], _least_compute(found) / units)
    rates |= {"network": product * _NETWORK_SHARE, "half_matmul": product}
    of_peak = f"assumed: a usual share of the peak, which was measured at {found['peak'].shown}."
    runs = {
        kind: _Sourced(_rounded(rate), of_peak) if kind == "compute" else _rounded(rate)
        for kind, rate in rates.items()
    }
    sharing = " It runs on the CPU's own cores, which a plan counts twice." * (device.kind == "CPU")
    return {
        "about": f"{device.name} ({device.summary}).{sharing}",
        "memories": ["DEVICE"],
        "weights_in": "DEVICE",
        "gb_per_s": _measured(found["vector_add"]),
        **_cache(found["vector_add"]),
        "overlaps": True,
        "overhead_ms": _measured(found["queued"]),
        "dispatch_ms": _measured(found["launch"], found["launch"].value - found["queued"].value),
        "setup_ms": _measured(found["context"]),
        "step_setup_ms": _measured(found["build"]),
        "runs": {"view": "free", "task": "free", **runs, "matmul": _measured(found["matmul"], product)},
        "gpu": _limits(device, units, timed.warp_size),
    }


def _limits(device: Device, units: int, warp_size: int) -> dict[str, Any]:
    """The measured rates hold all that the usual launch loses, so these must take nothing more from it."""
    block = 1 << min(256, device.largest_group).bit_length() - 1
    has_warps = device.kind != "CPU" and warp_size > 1 and block % warp_size == 0
    warp_size = warp_size if has_warps else 1
    threads_per_unit = max(2048, device.largest_group)
    return {
        "compute_units": _told(units),
        "warp_size": _told(warp_size, "the device's driver, as the best multiple for a block")
        if has_warps
        else 1,
        "threads_per_block": _told(device.largest_group),
        "threads_per_unit": threads_per_unit,
        "registers_per_unit": 32 * threads_per_unit,
        "shared_bytes_per_block": _told(max(1, device.local_bytes)),
        "shared_bytes_per_unit": max(1, device.local_bytes),
        "sector_bytes": min(32, 4 * warp_size) if has_warps else 64,
        "default_launch": {"block": block},
    }


def _link(device: Device, found: Findings, way: str) -> dict[str, Any]:
    pageable, pinned = found[f"pageable {way}"], found.get(f"pinned {way}")
    as_pageable = _Sourced(
        _rounded(pageable.value), "assumed: as pageable, since the driver pinned no memory."
    )
    return {
        "name": f"Copy {way}",
        "between": ["HOST", "DEVICE"] if way == "in" else ["DEVICE", "HOST"],
        "one_way": True,
        **({"by": "GPU"} if device.shares_memory else {}),  # such a device seldom has a copy engine
        "gb_per_s": _measured(pinned) if pinned else as_pageable,
        "pageable_gb_per_s": _measured(pageable),
        **_cache(pageable),
        "latency_ms": _measured(found[f"latency {way}"]),
    }


def _sources(part: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(part, _Sourced):
        yield path.removeprefix("."), part.source
    elif isinstance(part, Mapping | list):
        for key, inner in part.items() if isinstance(part, Mapping) else enumerate(part):
            yield from _sources(inner, f"{path}.{key}")


def _values(part: Any) -> Any:
    """Without their sources."""
    if isinstance(part, Mapping):
        return {key: _values(inner) for key, inner in part.items()}
    if isinstance(part, list):
        return list(map(_values, part))
    return part.value if isinstance(part, _Sourced) else part
