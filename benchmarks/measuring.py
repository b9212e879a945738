"""How well a platform from `neatviz measure` predicts sizes that it did not measure, and what clpeak finds.

The command writes the file, and `neatviz.plan` on that file predicts. Whole frames are then offloaded at seeded
sizes, and timed by a plain median, without the command's own statistics. Give a device's number to choose one.
"""

import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import neatviz
from neatviz.base.units import aligned
from neatviz.measuring.devices import find_devices
from neatviz.measuring.offload import time_frame
from neatviz.measuring.opencl import opened
from neatviz.measuring.probes import MOST_FLOATS, DeviceProbes, array_floats
from neatviz.measuring.process import STEADY_THREADS
from neatviz.measuring.timing import seconds_of, with_others_load

TARGET = 0.3
CACHED = "One copy, again and again"  # which keeps more in the cache than a frame can
SIZES, ROUNDS, TURN_S = 15, 7, 0.03
# Ours, by its row in the command's table, and the lines of clpeak's report of which the best counts.
CLPEAK = {
    "Device: memory bandwidth": ("--global-bandwidth", r"float\d*\s*: ([\d.]+)"),
    "Device: peak arithmetic": ("--compute-sp", r"float\d*\s*: ([\d.]+)"),
    "Copy in: pageable": ("--transfer-bandwidth", r"enqueueWriteBuffer\s*: ([\d.]+)"),
    "Copy back: pageable": ("--transfer-bandwidth", r"enqueueReadBuffer\s*: ([\d.]+)"),
    "Device: a launch": ("--kernel-latency", r"latency : ([\d.]+ us)"),
}


def unmeasured_sizes(least, most, seed):
    """One from each equal part of the range, by logarithm. The command times 2^k values, in a row or a square."""
    shares = (np.arange(SIZES) + np.random.default_rng(seed).random(SIZES)) / SIZES
    sizes = (round(least * (most / least) ** share) for share in shares.tolist())
    measured = {2**power for power in range(40)} | {math.isqrt(2**power) for power in range(40)}
    return [size + 3 * (size in measured) for size in sizes]


def predicted_s(platform, op, shape):
    """The planned times of the first copy in, the kernel, and the copy back."""
    source = f"{{op: input, shape: {shape}, dtype: float32}}"
    text = f"""stages:
      a: {source}
      b: {source}
      work: {{op: {op}, inputs: [a, b], pin: GPU}}
      out: {{op: output, inputs: work}}"""
    graph = platform.with_name("graph.yaml")
    graph.write_text(text)
    route = neatviz.plan(neatviz.load(graph, platform=str(platform)))
    first, *_, last = (step for step in route.steps if step.is_transfer)
    return [step.cost.total_ns / 1e9 for step in (first, route.step["work"], last)]


def frame_s(probes, launcher, count, sizes):
    """One array's copy in, the kernel and the copy back, as the steps of one offloaded frame."""
    arrays = [each[:count] for each in (probes.a, probes.b, probes.pageable)]
    both_in, launch, compute, back = time_frame(probes.queue, launcher, probes.buffers, arrays, sizes)
    return both_in / 2, launch + compute, back


def cases(platform, probes):
    """For each size: a function that gives some times, their predictions, and the kind of work of each that counts."""
    add, multiply = probes.queue.build_vector_add(), probes.queue.build_matmul()
    for count in unmeasured_sizes(2_500, len(probes.a) * 0.9, seed=3):
        predicted = predicted_s(platform, "vector_add", [count])
        yield (
            partial(frame_s, probes, add, count, (count,)),
            predicted,
            ("Copy in", "Vector addition", "Copy back"),
        )
        copy = probes.copy_in(probes.pageable, count)
        yield lambda copy=copy: [seconds_of(copy.run)], predicted[:1], (CACHED,)
    for side in unmeasured_sizes(50, 1_500, seed=4):
        predicted = predicted_s(platform, "matmul", [side, side])
        yield (
            partial(frame_s, probes, multiply, side**2, (side,) * 3),
            predicted,
            (None, "Matrix product", None),
        )


def turn_s(timed):
    timed()
    times = []
    while sum(map(sum, times)) < TURN_S:
        times.append(timed())
    return np.median(times, axis=0)


def report_errors(platform, device):
    with opened(device) as queue:
        chosen = list(cases(platform, DeviceProbes(queue, array_floats(MOST_FLOATS, device))))
        rounds = [[turn_s(timed) for timed, *_ in chosen] for _ in range(ROUNDS)]
    errors = {}
    for (_, predicted, kinds), *turns in zip(chosen, *rounds, strict=True):
        for kind, error in zip(kinds, predicted / np.median(turns, axis=0) - 1, strict=True):
            errors.setdefault(kind, []).append(error)
    del errors[None]
    errors[CACHED] = errors.pop(CACHED)
    rows, medians = [("Work", "Median error", f"Within {TARGET:.0%}", "Each, from the smallest")], []
    for kind, own in errors.items():
        medians.append(statistics.median(map(abs, own)))
        within = f"{sum(abs(error) <= TARGET for error in own)} of {len(own)}"
        rows.append((kind, f"{medians[-1]:.0%}", within, " ".join(f"{error:+.0%}" for error in own)))
    print("", *aligned(rows), sep="\n")
    print(
        f"Target {TARGET:.0%} for each step of a frame: {'met' if max(medians[:-1]) <= TARGET else 'MISSED'}"
    )


def report_clpeak(table, device):
    if not shutil.which("clpeak"):
        print("clpeak is not installed, so there is no independent check.")
        return
    command = ["clpeak", "-p", str(device.address[0]), "-d", str(device.address[1])]
    reports = {
        flag: subprocess.run([*command, flag], capture_output=True, text=True).stdout
        for flag in {flag for flag, _ in CLPEAK.values()}
    }
    rows = [("Figure", "neatviz", "clpeak")]
    for label, (flag, pattern) in CLPEAK.items():
        theirs = max(
            re.findall(pattern, reports[flag]), key=lambda each: float(each.split()[0]), default="none"
        )
        rows.append((label, re.search(rf"{label} +(\S+ \S+)", table)[1], theirs))
    print("", *aligned(rows), sep="\n")


def main():
    os.environ.update(STEADY_THREADS | dict(os.environ))  # as in the command
    listed = find_devices()
    number = int(sys.argv[1]) if sys.argv[1:] else listed.best
    if number is None:
        sys.exit(" ".join(listed.faults))
    with tempfile.TemporaryDirectory() as folder:
        platform = Path(folder, "this-computer.yaml")
        command = [sys.executable, "-m", "neatviz", "measure", "--device", str(number), "-o", platform]
        print(table := subprocess.check_output(command, text=True))
        _, load = with_others_load(report_errors, platform, listed.chosen(number))
        print(f"Other programs took {load:.0%} of the CPU while the frames were timed.")
    report_clpeak(table, listed.chosen(number))


if __name__ == "__main__":
    main()
