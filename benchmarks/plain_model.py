"""The textbook CP-SAT model of a graph of tasks, on processors whose memories share one bus."""

import math
import time
from concurrent.futures import ThreadPoolExecutor, wait

from ortools.sat.python import cp_model

from tests.graphs import MB


def solve_plainly(stages, platform, limit_s):
    """The best latency in milliseconds, whether it was proved, and the CPU seconds taken."""
    began, solver = time.process_time(), cp_model.CpSolver()
    solver.parameters.num_workers = 1
    # The solver's own limit is by the wall clock, which would cheat it on a busy machine.
    with ThreadPoolExecutor(max_workers=1) as pool:
        solving = pool.submit(solver.solve, _model(stages, platform))
        while not wait([solving], 0.05).done:
            if time.process_time() - began >= limit_s:
                solver.stop_search()
    status = solving.result()
    latency_ms = solver.objective_value if status in (cp_model.OPTIMAL, cp_model.FEASIBLE) else math.inf
    return latency_ms, status == cp_model.OPTIMAL, time.process_time() - began


def _model(stages, platform):
    model = cp_model.CpModel()
    memory = {name: processor["memories"][0] for name, processor in platform["processors"].items()}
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
    return model
