"""ResNet-18 through `neatviz.execute` against onnxruntime, on one thread. Its weights are seeded noise."""

import math
import multiprocessing
import re
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from threadpoolctl import threadpool_info, threadpool_limits

import neatviz
from benchmarks.timing import median_seconds, report
from neatviz.networks.resnet import build_resnet18

IMAGE = np.random.default_rng(1).normal(size=(1, 3, 224, 224)).astype(np.float32)


def seeded_model():
    random = np.random.default_rng(0)

    def weight(name, shape):
        if len(shape) > 1:
            return random.normal(0, math.prod(shape[1:]) ** -0.5, shape)
        is_scale = name.endswith(("weight", "var"))
        return random.uniform(0.5, 1.5, shape) if is_scale else random.normal(0, 0.1, shape)

    return build_resnet18(weight)


def in_neatviz(path):
    route = neatviz.plan(neatviz.load(path, platform="cpu"))
    return lambda: neatviz.execute(route, {"image": IMAGE}).outputs["result"]


def in_onnxruntime(path):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    return lambda: session.run(None, {"image": IMAGE})[0]


def peak_mb():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def added_mb(prepare, path):
    """What loading the model and running it once add to a fresh process's peak."""
    before = peak_mb()
    prepare(path)()
    return peak_mb() - before


def main():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "seeded.onnx")
        path.write_bytes(seeded_model())
        ours, theirs = in_neatviz(path), in_onnxruntime(path)
        with threadpool_limits(1):
            report(
                "ResNet-18, one thread", "onnxruntime", *median_seconds(ours, theirs, rounds=31), target=1.3
            )
        kernels = {f"{pool['internal_api']} {pool.get('architecture')}" for pool in threadpool_info()}
        print(
            f"  largest difference in a logit: {np.abs(ours() - theirs()).max():.1e}; BLAS: {', '.join(kernels)}"
        )
        if Path("/proc/self/status").exists():
            with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
                own, peer = (pool.apply(added_mb, (each, path)) for each in (in_neatviz, in_onnxruntime))
            print(f"  peak memory: {own:.0f} MB; onnxruntime: {peer:.0f} MB; ratio {own / peer:.2f}")


if __name__ == "__main__":
    main()
