"""The `latency` search on hard graphs, against a plain CP-SAT model that gets as much CPU time as the search took.

`python -m benchmarks.search 100` starts from another seed.
"""

import sys
import time

import neatviz
from benchmarks.plain_model import solve_plainly
from tests.graphs import chips, dense_tasks, graph

GRAPHS = 20
FIRST_SEED = 1000  # the search was tuned on seeds below 100
TARGET = 1.01


def hard_case(seed):
    """The tasks, how far back each may read, and the largest output, of which a megabyte takes 1 ms to copy."""
    return (40, 45, 50, 55, 60)[seed % 5], (5, 10, 20, 60)[seed % 4], (4, 9, 20)[seed % 3]


def main(first_seed=FIRST_SEED):
    platform, ratios = chips(4, link_lanes=1), []
    for seed in range(first_seed, first_seed + GRAPHS):
        count, reach, most_mb = hard_case(seed)
        stages = dense_tasks(seed, count, reach, most_mb)
        loaded = graph(stages, platform=platform, strategy="latency")
        began = time.process_time()
        route = neatviz.plan(loaded)
        ours_s = time.process_time() - began
        plain_ms, proved, _ = solve_plainly(stages, platform, ours_s)
        assert route.bound <= plain_ms and not (proved and route.latency_ms < plain_ms)
        ratios.append(route.latency_ms / plain_ms)
        print(
            f"Seed {seed}, {count} tasks, reach {reach}, up to {most_mb} MB, {ours_s:.1f} s: "
            f"{route.latency_ms:g} ms{', proved' * route.optimal}; "
            f"plain CP-SAT: {plain_ms:g} ms{', proved' * proved}; ratio {ratios[-1]:.3f}",
            flush=True,
        )
    verdict = "met" if max(ratios) <= TARGET else "MISSED"
    print(f"Mean ratio {sum(ratios) / GRAPHS:.3f}; worst {max(ratios):.3f}  target {TARGET:g}: {verdict}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
