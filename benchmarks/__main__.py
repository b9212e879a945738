"""Run the benchmarks: `python -m benchmarks`, or with some of their names. Each gets a fresh process."""

import os
import subprocess
import sys

NAMES = (
    "kernels",
    "resnet",
    "networks",
    "startup",
    "planner",
    "search",
    "simulator",
    "scaling",
    "memory",
    "repaint",
    "play",
    "classroom",
    "measuring",
)
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

failed = False
for name in sys.argv[1:] or NAMES:
    print(f"\n== {name}", flush=True)
    failed |= bool(
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], env=os.environ | ONE_THREAD).returncode
    )
sys.exit(failed)
