"""`neatviz plan` as a whole process, against importing the libraries that it cannot do without. Wall time."""

import subprocess
import sys
import time

from benchmarks.timing import median_seconds, report


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main():
    contenders = (
        python("-m", "neatviz", "plan", "eight_cameras"),
        python("-c", "import numpy, networkx, pydantic"),
    )
    report(
        "neatviz plan eight_cameras",
        "the imports",
        *median_seconds(*contenders, clock=time.perf_counter),
        2.5,
    )


if __name__ == "__main__":
    main()
