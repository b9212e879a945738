"""Routes to draw: the samples, awkward text and seeded random graphs."""

import random
from functools import cache

import neatviz
from neatviz.base.yaml_writing import one_line
from neatviz.loading import samples
from neatviz.render import export
from neatviz.render.options import Options

SAMPLES = list(samples())
LABELS = [
    "say \"hi\" & 'bye'",
    "<b>&amp;</b></script><!--",
    r"C:\new\N \G ends\ ".strip(),
    "=SUM(A1) $x^2$ `a` *b* $$y$$ fa:fa-car",
    "玄関のカメラ",
    "style direction TB; %%{x}%% #35; end",
    "long label " * 18 + "xx",
    "W" * 200,
]


@cache
def sample(name):
    return neatviz.plan(neatviz.load(name))


def planned(document):
    return neatviz.plan(neatviz.loads(one_line(document)))


@cache
def awkward():
    """A chain with a label on each stage, and names as awkward as the labels."""
    names = ['a"b', "a_b", "a b", "<a>", "end", "=1", "名前", "a\\"]
    stages = {}
    for index, (name, label) in enumerate(zip(names, LABELS, strict=True)):
        stages[name] = {"op": "task", "time_ms": 1 + index, "outputs": {"out": 1000}, "label": label}
        stages[name] |= {"inputs": [names[index - 1]]} if index else {"note": "bell\a and <i>note</i>"}
        stages[name]["pin"] = ["<P&1>", 'P"2'][index % 2]
    platform = {
        "name": "<chip>",
        "processors": {"<P&1>": {"memories": ["m<1"]}, 'P"2': {"memories": ["m\\2"]}},
        "links": [{"between": ["m<1", "m\\2"], "gb_per_s": 0.001}],
    }
    return planned({"name": "</title>%%{init", "platform": platform, "stages": stages})


def random_route(seed, count, reach=5):
    """Tasks that each read up to two of the `reach` before them, on three processors and two memories."""
    generator, stages = random.Random(seed), {}
    for index in range(count):
        earlier = [f"t{other}" for other in range(max(0, index - reach), index)]
        stages[f"t{index}"] = {
            "op": "task",
            "inputs": generator.sample(earlier, min(len(earlier), generator.choice([0, 1, 1, 1, 1, 2, 2]))),
            "time_ms": {generator.choice("AAB" + "C"): generator.randint(0, 9)},
            "outputs": {f"o{port}": 10**6 for port in range(generator.choice([1, 1, 3]))},
            "label": "word " * generator.choice([1, 1, 1, 12]),
        }
    platform = {
        "processors": {
            "A": {"memories": ["m"], "lanes": 2},
            "B": {"memories": ["m"]},
            "C": {"memories": ["n"]},
        },
        "links": [{"between": ["m", "n"], "gb_per_s": 1, "latency_ms": 0.5}],
    }
    return planned({"platform": platform, "stages": stages, "run": {"streams": 1 + seed % 2, "frames": 8}})


def chain(count):
    stages = {"s0": {"op": "camera", "width": 640, "height": 480, "format": "rgb"}}
    for index in range(1, count):
        size = {"width": 300 + index % 50, "height": 200}
        stages[f"s{index}"] = {"op": "resize", "inputs": f"s{index - 1}", **size}
    return planned({"fuse": False, "stages": stages})


def export_bytes(subject, format, baseline=None, **options):
    return export.export_bytes(subject, format, Options(**options), baseline)
