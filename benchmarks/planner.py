"""The searches against one plain CP-SAT model of the same graph, with one worker each. CPU time."""

import time

import neatviz
from benchmarks.plain_model import solve_plainly
from benchmarks.timing import report
from tests.graphs import chips, fork_join, graph, random_tasks

PLAIN_LIMIT_S = 120


def platform():
    """Four processors on three memories, and one bus."""
    four = chips(3, link_lanes=1)
    four["processors"]["P4"] = {"memories": ["m3"]}
    return four


def timed_plan(stages, strategy="latency"):
    loaded = graph(stages, platform=platform(), strategy=strategy)
    began = time.process_time()
    return neatviz.plan(loaded), time.process_time() - began


def main():
    timed_plan(fork_join(0, 10))
    for shape, make in (("fork-join", fork_join), ("random", lambda seed, n: random_tasks(seed, n, 4))):
        for strategy in ("latency", "throughput"):
            for count in (10, 20, 50):
                routes, seconds = zip(
                    *(timed_plan(make(seed, count), strategy) for seed in range(5)), strict=True
                )
                proved, gap = sum(route.optimal for route in routes), max(route.gap for route in routes)
                print(
                    f"{shape}, {count} stages, {strategy}: {proved} of 5 proved; "
                    f"widest gap {gap:.1%}; slowest {max(seconds):.2f} s"
                )
    for seed in range(3):
        route, ours_s = timed_plan(fork_join(seed, 200))
        latency_ms, proved, plain_s = solve_plainly(fork_join(seed, 200), platform(), PLAIN_LIMIT_S)
        assert route.optimal and (
            route.latency_ms == latency_ms if proved else route.latency_ms <= latency_ms
        )
        peer = "plain CP-SAT" + ("" if proved else ", unproved at its limit")
        report(f"200 stages, proved, seed {seed}", peer, ours_s, plain_s, 0.1)
        route, ours_s = timed_plan(fork_join(seed, 1000))
        report(f"1,000 stages, gap {route.gap:.1%}, seed {seed}", f"{peer} on 200", ours_s, plain_s, 1)


if __name__ == "__main__":
    main()
