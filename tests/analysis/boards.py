"""A simulated board: a platform with hidden figures, and what measuring a graph on it would give."""

import json
import random

from neatviz.platforms.load import platform_document
from neatviz.platforms.provenance import platform_numbers
from tests.graphs import plan

KERNELS = {"model": "mla", "box_decode": "boxdecode"}


def hidden_board(seed, base="modalix", each_figure=0.3):
    """Each processor is up to twice as fast or slow, and each of its figures up to `each_figure` more."""
    rng, parts, board = random.Random(seed), {}, {"extends": base}
    for number in platform_numbers(platform_document(base)):
        *keys, last = number.path.split(".")
        if keys and keys[0] in ("processors", "links") and number.worse(0) and "clock" not in last:
            whole = parts.setdefault(tuple(keys[:2]), 2 ** rng.uniform(-1, 1))
            place = board
            for key in keys:
                place = place.setdefault(key, {})
            place[last] = number.worse(whole * (1 + each_figure) ** rng.uniform(-1, 1) - 1)
    return board


def detectors(*choices):
    """One branch for each (camera's width, model's side, preset)."""
    stages = {}
    for number, (width, side, preset) in enumerate(choices):
        cam, rgb, fit, norm, net, boxes = (
            f"{n}{number}" for n in ("cam", "rgb", "fit", "norm", "net", "boxes")
        )
        stages |= {
            cam: {"op": "rtsp", "width": width, "height": width * 9 // 16},
            rgb: {"op": "color_convert", "inputs": cam},
            fit: {"op": "resize", "inputs": rgb, "width": side, "height": side},
            norm: {"op": "normalize", "inputs": fit},
            net: {"op": "model", "inputs": norm, "preset": preset},
            boxes: {"op": "box_decode", "inputs": net},
            f"out{number}": {"op": "output", "inputs": boxes},
        }
    return stages


def table(route, noise=0, seed=0):
    rng = random.Random(seed)
    rows = (f"{step.id},{step.busy_ms * rng.gauss(1, noise):.6f}\n" for step in route.steps)
    return f"step,busy_ms\n{''.join(rows)}".encode()


def latency(ms, samples=100):
    return {"samples": samples, "total_ms": ms * samples, "avg_ms": ms, "min_ms": None}


def run_export(route, plugins=True):
    """With Neat's names and not ours, and with times that overlap."""
    nodes = []
    for index, step in enumerate(each for each in route.steps if each.busy_ms and each.op != "rtsp"):
        total = latency(step.end_ms - step.start_ms)
        backend = {"EV74": "CVU"}.get(step.resource, step.resource)
        kernel = {"backend": backend, "kernel_name": KERNELS.get(step.op, step.op), "reliable": True}
        phases = [("Run", total), ("Exec", latency(step.busy_ms))] if plugins else []
        nodes.append(
            {
                "node_id": f"n{index}",
                "kind": {"model": "ModelFragment", "box_decode": "SimaBoxDecode"}.get(
                    step.op, step.op.title()
                ),
                "label": None,
                "latency_ms": total,
                "plugins": [kernel | {"phase": phase, "latency_ms": time} for phase, time in phases],
            }
        )
    run = {"node_metrics": nodes, "edge_metrics": [{"latency_ms": latency(9)}], "graph_metrics": {}}
    return {"schema": "sima.neat.graph_run", "schema_version": 1, "graph": {"mode": "linear"}, "run": run}


def as_file(export):
    return {"run.json": json.dumps(export).encode()}


def errors(stages, platform, board):
    """Of each step's busy time."""
    ours, true = plan(stages, platform=platform), plan(stages, platform=board)
    return [abs(ours.step[step.id].busy_ms / step.busy_ms - 1) for step in true.steps if step.busy_ms]
