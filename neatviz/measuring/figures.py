"""From readings to the figures of the cost model, each with what it stands on and how far to trust it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from neatviz.base.units import format_bytes, format_ms, format_number
from neatviz.measuring.probes import QUEUED_LAUNCHES, DeviceReadings
from neatviz.measuring.timing import RateFit, Readings, TimeReading, fit_rate, with_cache
from neatviz.platforms.spec import Cache

UNSTEADY = 0.25  # a spread between rounds that deserves a warning
_BUSY = 0.15  # likewise, the share of the cores that other programs took
_OFF_THE_LINE = 1.5  # likewise, a time over the modelled one or under it
_LEAST_DOUBT = 0.1


@dataclass(frozen=True)
class Finding:
    """One measured figure."""

    label: str
    value: float
    unit: str  # ms, GB/s or GFLOPS
    method: str
    spread: float | None = None  # None where it can be timed only once
    misfit: str = ""  # where one rate describes the sizes badly
    cache: Cache | None = None
    off_by: float = 0  # the share by which nine in ten of the larger sizes are off at most

    @property
    def shown(self) -> str:
        return format_ms(self.value) if self.unit == "ms" else f"{format_number(self.value)} {self.unit}"

    @property
    def shown_spread(self) -> str:
        return "timed once" if self.spread is None else f"{self.spread:.0%}"

    @property
    def source(self) -> str:
        steadiness = "It was timed once." if self.spread is None else f"Rounds differed by {self.spread:.0%}."
        doubt = min(max(_LEAST_DOUBT, self.off_by, 1 if self.spread is None else self.spread), 99)
        trust = f"A plan takes it to be right within {doubt:.0%}."  # the words that set its range
        return " ".join(filter(None, (f"measured: {self.method}.", steadiness, self.misfit, trust)))


Findings = dict[str, Finding]


def _time(label: str, reading: TimeReading, method: str) -> Finding:
    return Finding(label, reading.seconds * 1e3, "ms", method, reading.spread)


def _rate(
    label: str,
    unit: str,
    work: str,
    readings: Sequence[TimeReading],
    line: RateFit,
    size: Callable[[float], str],
) -> Finding:
    method = f"{work}, at the largest sizes up to {size(readings[-1].amount)}"
    misfits = line.misfits(readings)
    worst = readings[misfits.index(max(misfits))]
    misfit, times = "", line.over_line(worst)
    if not 1 / _OFF_THE_LINE < times < _OFF_THE_LINE:
        misfit = f"At {size(worst.amount)} it took {float(f'{times:.2g}'):g} times the modelled time."
    off_by = float(np.quantile(misfits[len(misfits) // 2 :], 0.9)) - 1
    return Finding(label, line.rate, unit, method, line.spread, misfit, line.cache, off_by)


def _bandwidth(label: str, work: str, readings: Sequence[TimeReading], fixed_s: float) -> Finding:
    line = with_cache(fit_rate(readings, fixed_s), readings)
    return _rate(label, "GB/s", work, readings, line, format_bytes)


def _products(label: str, work: str, readings: Sequence[TimeReading], fixed_s: float) -> Finding:
    def square(operations: float) -> str:
        return "×".join([str(round((operations / 2) ** (1 / 3)))] * 2)

    return _rate(label, "GFLOPS", work, readings, fit_rate(readings, fixed_s), square)


def _streaming(label: str, work: str, largest: TimeReading) -> Finding:
    """From the largest size alone, which caches help least."""
    return Finding(
        label, largest.rate, "GB/s", f"{work} that moves {format_bytes(largest.amount)}", largest.spread
    )


def cpu_findings(readings: Readings) -> Findings:
    (call,) = readings["call"]
    return {
        "call": _time("CPU: a call", call, "numpy adding arrays of one value"),
        "memory": _streaming(
            "CPU: memory bandwidth", "a vector addition in numpy", readings["vector_add"][-1]
        ),
        "vector_add": _bandwidth(
            "CPU: vector addition",
            "numpy's vector addition on one core",
            readings["vector_add"],
            call.seconds,
        ),
        "matmul": _products(
            "CPU: matrix product", "numpy's float32 product", readings["matmul"], call.seconds
        ),
    }


def device_findings(timed: DeviceReadings) -> Findings:
    readings = timed.readings
    alone, queued = readings["launch"]
    # Queued launches overlap their waits, so what each one adds is the time for which it holds the device.
    each_s = (queued.seconds - alone.seconds) / (QUEUED_LAUNCHES - 1)
    each = TimeReading(1, min(max(each_s, 0), alone.seconds), queued.spread)
    peak = max(readings["multiply_add"], key=lambda each: each.rate)
    return {
        "context": Finding("Device: opening it", timed.context_s * 1e3, "ms", "making a context and a queue"),
        "build": Finding(
            "Device: allocating and compiling", timed.build_s * 1e3, "ms", "three buffers and one kernel"
        ),
        "launch": _time("Device: a launch", alone, "the wait for a small kernel, less `overhead_ms`"),
        "queued": _time(
            "Device: a queued launch", each, f"each of {QUEUED_LAUNCHES} small kernels in a queue"
        ),
        **dict(_copies(readings, "in")),
        **dict(_copies(readings, "back")),
        "memory": _streaming(
            "Device: memory bandwidth", "a kernel of wide reads", readings["read_memory"][-1]
        ),
        "vector_add": _bandwidth(
            "Device: vector addition", "vector addition", readings["vector_add"], alone.seconds
        ),
        "peak": Finding("Device: peak arithmetic", peak.rate, "GFLOPS", "multiply-adds", peak.spread),
        "matmul": _products(
            "Device: matrix product", "a plain tiled float32 product", readings["matmul"], alone.seconds
        ),
    }


def _copies(readings: Readings, way: str) -> Iterator[tuple[str, Finding]]:
    """A link has one latency, for both kinds of host memory."""
    smallest = sorted(readings[f"pageable {way}"][:3], key=lambda each: each.seconds)[1]
    yield (
        f"latency {way}",
        _time(f"Copy {way}: latency", smallest, "the median of the three smallest copies"),
    )
    for memory in ("pageable", "pinned"):
        if (key := f"{memory} {way}") in readings:
            work = f"copies with {memory} host memory"
            yield key, _bandwidth(f"Copy {way}: {memory}", work, readings[key], smallest.seconds)


def doubts(findings: Sequence[Finding], others_load: float) -> list[str]:
    """Signs that measuring again would give other figures."""
    signs = [f"Other programs took {others_load:.0%} of the CPU."] * (others_load > _BUSY)
    if spreads := [each.spread for each in findings if each.spread and each.spread > UNSTEADY]:
        signs.append(
            f"{len(spreads)} of {len(findings)} numbers differed by over {UNSTEADY:.0%} between rounds, "
            f"and at most by {max(spreads):.0%}."
        )
    advice = "Close other programs, plug in a laptop, and measure again."
    return [" ".join(["The timings were disturbed.", *signs, advice])] if signs else []
