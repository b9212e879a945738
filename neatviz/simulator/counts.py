"""How many items, such as crops, each frame has, where `run.seed` lets that vary."""

from collections.abc import Sequence

import numpy as np

from neatviz.graph.rate import Rate, joined
from neatviz.route.route_graph import RouteGraph, Step


def varying_rate(route: RouteGraph, step: Step) -> Rate | None:
    """That of the items which the step handles, if their number can vary."""
    if route.graph.run.seed is None or not step.cost.busy_ns:
        return None
    rate = joined(route.buffer[name].type.rate for name in step.outputs or step.inputs)
    return rate if rate.items < rate.most else None


def draw_counts(seed: int, stream: int, rate: Rate, frames: int) -> Sequence[int]:
    """Each of the `most` places is filled by chance, which keeps the mean. Steps with one rate get the same counts."""
    generator = np.random.default_rng([seed, stream, rate.most, rate.items.numerator, rate.items.denominator])
    counts: list[int] = generator.binomial(rate.most, float(rate.items / rate.most), frames).tolist()
    return counts
