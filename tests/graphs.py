"""Graphs for tests and benchmarks: written briefly, or drawn from a seed."""

import json
import random

import neatviz
from neatviz.base.files import NamedFiles
from tests.networks.models import build

MB = 1_000_000


def graph(stages, files=None, **header):
    return neatviz.loads(json.dumps({**header, "stages": stages}), NamedFiles(files or {}))


def chain(*stages):
    """Stages given as (name, op, keys), each reading the one before."""
    names = [name for name, *_ in stages]
    return {
        name: {"op": op, **({"inputs": names[index - 1]} if index else {}), **(keys[0] if keys else {})}
        for index, (name, op, *keys) in enumerate(stages)
    }


def plan(stages, **header):
    return neatviz.plan(graph(stages, **header))


def chips(count=3, link_lanes="unlimited", latency_ms=0, lanes=(), capacity_mb=()):
    """Processors with a memory each, on one link over which a megabyte takes a millisecond."""
    memories = {f"m{i}": {} for i in range(1, count + 1)}
    memories.update({f"m{i}": {"capacity_bytes": size * MB} for i, size in enumerate(capacity_mb, 1)})
    processors = {f"P{i}": {"memories": [f"m{i}"]} for i in range(1, count + 1)}
    for i, own in enumerate(lanes, 1):
        processors[f"P{i}"]["lanes"] = own
    link = {
        "name": "bus",
        "between": list(memories),
        "gb_per_s": 1,
        "lanes": link_lanes,
        "latency_ms": latency_ms,
    }
    return {
        "name": "chips",
        "processors": processors,
        "memories": memories,
        "links": [link] if count > 1 else [],
    }


def task(time_ms, inputs=(), out_mb=0, **keys):
    return {"op": "task", "time_ms": time_ms, "inputs": list(inputs), "outputs": {"out": out_mb * MB}, **keys}


def random_task(rng, inputs, processors):
    choices = rng.sample(range(1, processors + 1), rng.randint(1, min(3, processors)))
    return task({f"P{p}": rng.randint(1, 20) for p in sorted(choices)}, inputs, rng.randint(1, 9))


def random_tasks(seed, count, processors=3):
    rng, stages = random.Random(seed), {}
    for index in range(count):
        inputs = rng.sample(list(stages), min(index, rng.choice([0, 1, 1, 1, 2, 2])))
        stages[f"t{index}"] = random_task(rng, inputs, processors)
    return stages


def dense_tasks(seed, count, reach=None, most_mb=9, processors=4):
    """Every task can run anywhere, and reads two or three of the `reach` tasks before it."""
    rng, stages = random.Random(seed), {}
    for index in range(count):
        earlier = range(max(0, index - (reach or count)), index)
        inputs = [f"t{each}" for each in rng.sample(earlier, min(len(earlier), rng.randint(2, 3)))]
        times = {f"P{p}": rng.randint(2, 30) for p in range(1, processors + 1)}
        stages[f"t{index}"] = task(times, inputs, rng.randint(1, most_mb))
    return stages


def fork_join(seed, count, processors=4):
    """A pipeline that again and again forks into two or three short branches and joins."""
    rng = random.Random(seed)
    stages, last = {"t0": random_task(rng, [], processors)}, "t0"

    def add(inputs):
        name = f"t{len(stages)}"
        stages[name] = random_task(rng, inputs, processors)
        return name

    while len(stages) < count:
        lengths = [rng.randint(1, 3) for _ in range(rng.randint(2, 3))]
        ends = []
        for length in lengths if len(stages) + sum(lengths) < count else ():
            end = last
            for _ in range(length):
                end = add([end])
            ends.append(end)
        last = add(ends or [last])
    return stages


def random_vision(seed):
    """Pictures, taps, fan-outs, pins and described models, as on Modalix."""
    rng, stages = random.Random(seed), {}

    def add(op, inputs=(), **keys):
        if op in ("resize", "normalize", "color_convert", "box_decode") and rng.random() < 0.2:
            keys["pin"] = rng.choice(["A65", "EV74"])
        if inputs and rng.random() < 0.1:
            keys[rng.choice(["every", "repeat"])] = rng.randint(2, 3)
        name = f"{op}{len(stages)}"
        stages[name] = {"op": op, "inputs": list(inputs), **keys}
        return (
            add("tap", [name]) if op in ("resize", "normalize", "quantize") and rng.random() < 0.2 else name
        )

    def source():
        op = rng.choice(["camera", "rtsp", "image", "input"])
        size = {"shape": [48, 64, 3], "dtype": "uint8"} if op == "input" else {"width": 64, "height": 48}
        return add("color_convert", [add(op, **size)], format="rgb")

    pictures = [source() for _ in range(rng.randint(1, 2))]
    for _ in range(rng.randint(1, 4)):
        side, dtype = rng.choice([32, 64, 1280]), rng.choice(["int8", "bf16"])
        last = add("normalize", [add("resize", [rng.choice(pictures)], width=side, height=side)])
        if rng.random() < 0.3:
            last = (
                add("quantize", [last], scale=255, zero_point=-128)
                if dtype == "int8"
                else add("cast", [last])
            )
        if rng.random() < 0.8:
            pins = {key: rng.choice(["A65", "EV74"]) for key in ("pre_on", "post_on") if rng.random() < 0.2}
            last = add("model", [last], preset="yolo26n", dtype=dtype, mla_tess=rng.random() < 0.5, **pins)
            if rng.random() < 0.3:
                add("output", [f"{last}.out1"])
            last = add("box_decode", [last]) if rng.random() < 0.6 else last
        add("output", [last])
    return stages


def two_accelerators(seed=0):
    """A CPU, a quick accelerator that knows few operators, and a slower one that knows more."""
    rng = random.Random(seed)
    work = dict.fromkeys(("picture", "quantize", "dequantize", "tessellate", "detessellate", "compute"), 5)
    layouts = ["as_model", "channels_last", "tiles"]

    def accelerator(rate, operators, memory):
        contract = {"input_layout": rng.choice(layouts), "output_layout": rng.choice(layouts)}
        table = {name: {} for name in operators}
        return {
            "runs": {"int8_network": rate},
            "operators": table,
            "contract": contract,
            "memories": [memory],
        }

    return {
        "processors": {
            "CPU": {
                "runs": {"application": "free", "view": "free", "network": 0.2, **work},
                "memories": ["main"],
            },
            "Wide": accelerator(10, ["Relu", "Add", "Sin"], rng.choice(["main", "card"])),
            "Narrow": accelerator(1000, ["Relu", "Add"], "main"),
        },
        "memories": {"main": {}, "card": {"capacity_bytes": MB}},
        "links": [{"between": ["main", "card"], "gb_per_s": 1}],
    }


def random_networks(seed):
    """Several sources, some of them late, into ONNX models that an accelerator may have to split. With their files."""
    rng, shape = random.Random(seed), [1, 8, 16, 16]
    stages, files = {f"in{index}": {"op": "input", "shape": shape, "seed": index} for index in range(3)}, {}
    stages["late"] = {"op": "vector_add", "inputs": ["in0", "in1"], "time_ms": rng.choice([0.01, 5])}
    for name in ("first", "second")[: rng.randint(1, 2)]:
        tensors, nodes = ["a", "b"], []
        for index in range(rng.randint(2, 5)):
            op = rng.choice(["Relu", "Sin", "Add"])
            operands = [tensors[-1] if index else "a", *([rng.choice(tensors)] if op == "Add" else [])]
            nodes.append(f"t{index} = {op}({', '.join(operands)})")
            tensors.append(f"t{index}")
        signature = f"(float{shape} a, float{shape} b) => (float{shape} {tensors[-1]})"
        files[f"{name}.onnx"] = build(f"{signature} {{ {'  '.join(nodes)} }}")
        stages[name] = {"op": "model", "inputs": rng.sample(list(stages), 2), "onnx": f"{name}.onnx"}
    return stages | {"out": {"op": "output", "inputs": name}}, files
