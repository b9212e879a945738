"""Text that must stay text, and seeded graphs of nearly every op, on small frames."""

import random

import neatviz
from neatviz.ops.typecheck import checked_stages
from tests.graphs import graph

# Any of these that ran as code would leave a file called "ran" in the test's own folder.
AWKWARD = [
    "say \"hi\" & 'bye'",
    "a\nopen('ran', 'w')\ntouch ran #",
    "a\rtouch ran\x0c\x85\u2028z",
    "\"\"\" + str(open('ran', 'w')) + \"\"\" '''",
    'back\\slash \\N \\" ends\\',
    "$(touch ran) `touch ran`; touch ran ${HOME} * ~",
    "x ! filesink location=ran",
    'x" ! filesink location="ran',
    "nul\0byte \x1b[2J",
    "\u202eright to left\u2066",
    "# -*- coding=utf-16 -*- {frame} %s",
    "玄関のカメラ",
    *("class", "np", "pyneat", "run", "frame", "each", "print", "queue0", "capsfilter0", "NULL", "1", "-v"),
]


def renamed(stages, names):
    """With these names, which are also the stages' labels and notes."""
    new = dict(zip(stages, names, strict=False))

    def reference(text):
        name, dot, port = text.partition(".")
        return new.get(name, name) + dot + port

    def inputs(own):
        return [reference(each) for each in ([own] if isinstance(own, str) else own)]

    return {
        reference(name): {
            **keys,
            "inputs": inputs(keys.get("inputs", [])),
            "label": new.get(name),
            "note": new.get(name),
        }
        for name, keys in stages.items()
    }


def _size(rng):
    return {"width": rng.randrange(16, 98, 2), "height": rng.randrange(16, 98, 2)}


def _source(rng):
    return rng.choice(
        [
            {"op": "camera", **_size(rng), "format": _format(rng), "fps": rng.choice([240, 299.7])},
            {"op": "rtsp", **_size(rng), "fps": 200},
            {"op": "video", **_size(rng), "fps": 250},
            {"op": "input", "shape": [30, 50, 3], "dtype": "uint8"},
        ]
    )


def _format(rng):
    return rng.choice(["rgb", "rgb", "bgr", "gray", "nv12", "i420"])


def _standard(rng):
    """Stages that GStreamer has elements for."""
    return rng.choice(
        [
            [{"op": "color_convert", "format": _format(rng)}],
            [{"op": "resize", **_size(rng), "mode": rng.choice(["letterbox", "stretch", "crop"])}],
            [{"op": "resize", **_size(rng), "mode": "crop", "every": rng.choice([1, 2])}],
            [{"op": "queue", "policy": rng.choice(["block", "latest"]), "depth": rng.randint(1, 5)}],
            [{"op": "tap"}],
            [{"op": "slice", "begin": [2, 4, 0], "end": [14, 12, 3]}],
            [{"op": "encode", "codec": "mjpeg"}],
            [{"op": "send", "codec": "mjpeg"}],
            [{"op": "output"}],
        ]
    )


def _any(rng):
    fit = {"op": "resize", "width": 64, "height": 64}
    prepare = [{"op": "color_convert"}, fit, {"op": "normalize", "preset": "imagenet"}][rng.randint(0, 2) :]
    classifier = {"op": "model", "gmacs": 0.1, "output_shapes": [[1, 10]], "every": rng.choice([1, 1, 2])}
    return rng.choice(
        [
            _standard(rng),
            [*prepare, {"op": "model", "preset": rng.choice(["yolov8n", "yolo26n"])}, {"op": "box_decode"}],
            [*prepare, classifier, {"op": "top_k"}][: rng.randint(2, 5)],
            [classifier],
            [{"op": "motion"}],
            [{"op": "track"}],
            [{"op": "crop", "width": 32, "height": 32, "count": rng.choice([0.5, 2]), "reads": 2}],
            [{"op": "overlay", "reads": 2}],
            [{"op": "task", "time_ms": 1, "outputs": {"a": 8, "b": 16}, "reads": 2}],
            [{"op": "output", "reads": 2}],
        ]
    )


def random_stages(seed, count, standard=False):
    """Short chains, each hung on stages whose types it happens to fit."""
    rng = random.Random(seed)
    stages = {"s0": _source(rng)}
    while len(stages) < count:
        chain, ports = (_standard if standard else _any)(rng), list(stages)
        for _ in range(4):
            grown = dict(stages)
            inputs = rng.sample(ports, min(len(ports), chain[0].get("reads", 1)))
            for keys in chain:
                name = f"s{len(grown)}"
                grown[name] = {key: value for key, value in keys.items() if key != "reads"} | {
                    "inputs": inputs
                }
                inputs = [name]
            try:
                checked_stages(graph(grown))
            except neatviz.InputError:
                continue
            if len(stages) > 1 or chain[-1]["op"] not in ("output", "send", "encode"):
                stages = grown
            break
    return stages
