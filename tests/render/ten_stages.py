"""Graphs of ten stages, of the kinds that an author draws for a paper."""

from tests.render.routes import planned

LABELS = [
    "Camera capture",
    "Lens undistortion",
    "Colour conversion",
    "Resize and letterbox",
    "Object detection network",
    "Non-maximum suppression",
    "Multi-object tracking",
    "Behaviour analysis",
    "Overlay rendering",
    "Encode and publish",
]
GROUPS = ["Front end"] * 4 + ["Inference"] * 2 + [None] + ["Analytics and output"] * 3
FORK = {3: [2], 4: [3], 5: [2], 6: [5], 7: [4, 6]}


def tasks(timed=True, reads=None, groups=None, platform="modalix", pins=("A65", "EV74", "EV74", "MLA")):
    """A chain, but for the inputs that `reads` gives."""
    stages = {}
    for index, label in enumerate(LABELS):
        sources = (reads or {}).get(index, [index - 1] if index else [])
        stages[f"s{index}"] = {
            "op": "task",
            "label": label,
            "inputs": [f"s{source}" for source in sources],
            "pin": pins[index % len(pins)],
            "outputs": {"out": 300_000},
            "time_ms": 0.75 + 1.5 * index if timed else None,
            "group": groups[index] if groups else None,
        }
    return planned({"name": "Traffic camera", "platform": platform, "stages": stages})


def real_ops():
    ops = {
        "cam": {"op": "camera", "width": 1280, "height": 720},
        "rgb": {"op": "color_convert", "format": "rgb"},
        "half": {"op": "resize", "width": 640, "height": 360},
        "fit": {"op": "resize", "width": 320, "height": 320},
        "norm": {"op": "normalize"},
        "quantize": {"op": "quantize"},
        "dequantize": {"op": "dequantize"},
        "narrow": {"op": "cast", "dtype": "bfloat16"},
        "widen": {"op": "cast", "dtype": "float32"},
        "result": {"op": "output"},
    }
    names = list(ops)
    stages = {name: ops[name] | {"inputs": names[:index][-1:]} for index, name in enumerate(names)}
    return planned({"name": "Preprocessing", "fuse": False, "stages": stages})


KINDS = {
    "timed": tasks,
    "untimed": lambda: tasks(timed=False, pins=("A65", "EV74", "EV74")),
    "real": real_ops,
    "fork": lambda: tasks(reads=FORK, pins=("A65", "EV74", "EV74")),
    "skip": lambda: tasks(reads={8: [0, 7]}, pins=("A65", "EV74", "EV74")),
    "copies": lambda: tasks(platform="tesla-t4", pins=("CPU", "CPU", "GPU", "GPU", "GPU")),
    "grouped": lambda: tasks(groups=GROUPS, pins=("A65", "EV74", "EV74")),
}
