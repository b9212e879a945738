"""Real exports through `neatviz.execute` against onnxruntime, on one thread. Name some to run only those.

The models are read from ../shared, since their licences keep them out of this repository.
"""

import json
import logging
import os
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from threadpoolctl import threadpool_info, threadpool_limits

import neatviz
from benchmarks.seeding import quantized, seeded
from benchmarks.timing import median_seconds, report
from neatviz.networks.reading import read_network
from tests.networks.models import build

DATA = Path(__file__).parents[2] / "shared" / "data"
DIMS = {"yolov8n_dynamic": {"batch": 1, "height": 384, "width": 640}}


class Case(NamedTuple):
    model: str
    target: float | None
    form: str = ""  # of quantisation
    archive: str = "exports"
    tolerance: float = 1e-3  # of the difference's RMS, over the output's

    @property
    def name(self):
        return f"{self.model}:{self.form}" if self.form else self.model


# One value that rounds the other way changes all that follow, so two right runs of a quantised network differ.
CASES = (
    Case("yolov8n", 1.5),
    Case("yolo11n", 1.5),
    Case("yolo26n", 1.5),
    Case("yolov8n_seg", 1.5),
    Case("yolov8n_batch4", 1.5),
    Case("yolov8n_dynamic", 1.5),
    Case("yolov8n_fp16", 1.5, tolerance=0.02),
    Case("yolo11s", 1.5, archive="networks"),
    Case("mobilenetv3", 3),
    Case("efficientnet_b0", 3, archive="networks"),
    Case("mobilenetv2_nhwc_u8", 3),
    Case("vit_small", None),
    Case("yolov8n_nms", 4),
    Case("yolov8n", 4, "QDQ", tolerance=0.2),
    Case("vit_small", 4, "MatMulInteger", tolerance=0.2),
    Case("lone_product", 4, "MatMulInteger", archive="", tolerance=0),
    Case("mobilenetv2_100", 4, "QOperator", "networks", tolerance=0.3),
)


def read_model(case):
    with tarfile.open(DATA / f"{case.archive}.tar.xz") as archive:
        member = next(each for each in archive if Path(each.name).stem == case.model)
        return archive.extractfile(member).read()


def prepared(case):
    """The model with weights, and an input for it."""
    data, dims, random = read_model(case), DIMS.get(case.model), np.random.default_rng(1)
    [wanted] = read_network(data, dims).inputs
    feed = {wanted.name: (random.random(wanted.shape) * (1 if wanted.is_float else 256)).astype(wanted.dtype)}
    data = seeded(data, feed, dims)
    return quantized(data, feed, case.form) if case.form else data, feed


def in_neatviz(path, feed):
    """All of the file's own operators run, and nothing else."""
    [(name, array)] = feed.items()
    stages = {
        name: {"op": "input", "shape": array.shape, "dtype": array.dtype.name},
        "net": {"op": "model", "inputs": name, "onnx": path.name},
        "result": {"op": "output", "inputs": "net"},
    }
    path.with_suffix(".json").write_text(json.dumps({"platform": "cpu", "stages": stages}))
    route = neatviz.plan(neatviz.load(path.with_suffix(".json")))
    return lambda: list(neatviz.execute(route, feed).outputs.values())


def in_onnxruntime(path, feed):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options)
    return lambda: session.run(None, feed)


def difference(ours, theirs):
    """Relative RMS. Boxes of nearly equal scores may change places, so a list of 300 is sorted first."""
    if theirs.shape[1:] == (300, 6):
        ours, theirs = np.sort(ours, axis=1), np.sort(theirs, axis=1)
    return np.linalg.norm(ours - theirs.astype(np.float64)) / np.linalg.norm(theirs.astype(np.float64))


def lone_product():
    """A MatMulInteger whose whole numbers are the model's result, so that it cannot become a float product."""
    random = np.random.default_rng(0)
    weights = random.integers(-64, 64, (384, 1536), np.int8)
    data = build("(uint8[128,384] a) => (int32[128,1536] y) {y = MatMulInteger(a, b)}", b=weights)
    return data, {"a": random.integers(0, 256, (128, 384), np.uint8)}


def compare(case, folder):
    data, feed = prepared(case) if case.archive else lone_product()
    path = Path(folder, "seeded.onnx")
    path.write_bytes(data)
    ours, theirs = in_neatviz(path, feed), in_onnxruntime(path, feed)
    error = max(map(difference, ours(), theirs()))
    report(f"{case.name} (differs by {error:.0e})", "onnxruntime", *median_seconds(ours, theirs), case.target)
    if not error <= case.tolerance:
        sys.exit(f"{case.name} differs from onnxruntime by more than {case.tolerance:g}.")


def main():
    if not DATA.exists():
        print(f"Skipped: the models are not in this repository, and {DATA} is absent.")
        return
    logging.disable(logging.WARNING)  # the quantiser's advice
    kernels = {f"{pool['internal_api']} {pool.get('architecture')}" for pool in threadpool_info()}
    print(f"BLAS: {', '.join(kernels)}; OPENBLAS_CORETYPE: {os.environ.get('OPENBLAS_CORETYPE', 'not set')}")
    with threadpool_limits(1):
        for case in CASES:
            if case.name in sys.argv[1:] or not sys.argv[1:]:
                with tempfile.TemporaryDirectory() as folder:
                    compare(case, folder)


if __name__ == "__main__":
    main()
