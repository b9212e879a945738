"""The searches against one plain CP-SAT model of the same graph, with one worker each. Wall time."""

import time

from ortools.sat.python import cp_model

import neatviz
from benchmarks.timing import report
from tests.graphs import MB, chips, fork_join, graph, random_tasks

PLAIN_LIMIT_S = 120


def platform():
    """Four processors on three memories, and one bus."""
    four = chips(3, link_lanes=1)
    four["processors"]["P4"] = {"memories": ["m3"]}
    return four


def plain_model(stages):
    """The textbook model, in milliseconds: the best latency, whether it was proved, and the seconds taken."""
    began, model = time.perf_counter(), cp_model.CpModel()
    memory = {name: processor["memories"][0] for name, processor in platform()["processors"].items()}
    size = {name: stage["outputs"]["out"] // MB for name, stage in stages.items()}
    horizon = sum(max(stage["time_ms"].values()) + 2 * size[name] for name, stage in stages.items())
    latency, runs, ends, copies = model.new_int_var(0, horizon, ""), {}, {}, {}
    lanes = {name: [] for name in (*memory, "bus")}
    for name, stage in stages.items():
        start, ends[name] = model.new_int_var(0, horizon, ""), model.new_int_var(0, horizon, "")
        runs[name] = {p: model.new_bool_var("") for p in stage["time_ms"]}
        model.add_exactly_one(runs[name].values())
        model.add(latency >= ends[name])
        for source in stage["inputs"]:
            model.add(start >= ends[source])
        for p, on in runs[name].items():
            lanes[p].append(model.new_optional_interval_var(start, stage["time_ms"][p], ends[name], on, ""))
            for source, there in (
                (s, on) for s in stage["inputs"] for q, on in runs[s].items() if memory[q] != memory[p]
            ):
                if (source, memory[p]) not in copies:
                    sent, needed = copies[source, memory[p]] = (
                        model.new_int_var(0, horizon, ""),
                        model.new_bool_var(""),
                    )
                    lanes["bus"].append(
                        model.new_optional_fixed_size_interval_var(sent, size[source], needed, "")
                    )
                    model.add(sent >= ends[source])
                sent, needed = copies[source, memory[p]]
                model.add_bool_or([~on, ~there, needed])
                model.add(start >= sent + size[source]).only_enforce_if(on, there)
    for intervals in lanes.values():
        model.add_no_overlap(intervals)
    model.minimize(latency)
    solver = cp_model.CpSolver()
    solver.parameters.num_workers, solver.parameters.max_time_in_seconds = 1, PLAIN_LIMIT_S
    proved = solver.solve(model) == cp_model.OPTIMAL
    return solver.objective_value, proved, time.perf_counter() - began


def timed_plan(stages, strategy="latency"):
    loaded = graph(stages, platform=platform(), strategy=strategy)
    began = time.perf_counter()
    return neatviz.plan(loaded), time.perf_counter() - began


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
        latency_ms, proved, plain_s = plain_model(fork_join(seed, 200))
        assert route.optimal and (
            route.latency_ms == latency_ms if proved else route.latency_ms <= latency_ms
        )
        peer = "plain CP-SAT" + ("" if proved else ", unproved at its limit")
        report(f"200 stages, proved, seed {seed}", peer, ours_s, plain_s, 0.1)
        route, ours_s = timed_plan(fork_join(seed, 1000))
        report(f"1,000 stages, gap {route.gap:.1%}, seed {seed}", f"{peer} on 200", ours_s, plain_s, 1)


if __name__ == "__main__":
    main()
