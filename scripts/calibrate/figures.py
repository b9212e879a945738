"""A chip's fitted figures and ranges, and writing them into its platform file."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from neatviz.base.yaml_document import read_yaml
from neatviz.ops.work import VALUE_BYTES
from neatviz.platforms.certainty import network_class
from scripts.calibrate.evidence import Observation
from scripts.calibrate.fitting import Prediction, each_left_out, fit

CHIPS = Path(__file__).parents[2] / "neatviz/platforms/chips"
_COVERED = 0.9
_USEFUL = (0.81, 1.24)
_LIKE_THE_FIT = 0.4  # a row predicted worse than this does not vouch for networks of its size
_FEW_ROWS = 5
# The rows are of few families, so no range may be narrower than these.
_NARROWEST = {"convolutional": (1 / 1.2, 1.2), "transformer": (1 / 1.3, 1.3), "totals": (1 / 1.5, 2)}
_NARROWEST_OF_FEW = (0.5, 3)


def factors(ratios: Sequence[float], narrowest: tuple[float, float]) -> list[float]:
    """The narrowest interval that holds nine in ten of the ratios, and `narrowest` too.

    A few far outliers would make every range useless, so ±24% serves wherever it holds eight in ten.
    """
    low, high = narrowest if len(ratios) >= _FEW_ROWS else _NARROWEST_OF_FEW
    ratios, held = sorted(ratios), math.ceil(_COVERED * len(ratios))
    intervals = [
        (min(low, first), max(high, last)) for first, last in zip(ratios, ratios[held - 1 :], strict=False)
    ]
    low, high = min(intervals, key=lambda ends: ends[1] / ends[0])
    if len(ratios) >= _FEW_ROWS and np.mean([_USEFUL[0] <= ratio <= _USEFUL[1] for ratio in ratios]) >= 0.8:
        low, high = max(low, min(narrowest[0], _USEFUL[0])), min(high, max(narrowest[1], _USEFUL[1]))
    return [math.floor(low * 100) / 100, math.ceil(round(high * 100, 6)) / 100]


def fitted_ranges(predicted: Mapping[Observation, Prediction]) -> dict[str, list[float]]:
    """The keys under a processor's `fitted`."""
    works = {each: each.route.step["net"].demand.works[-1] for each in predicted if each.weight}
    known = [
        w
        for each, w in works.items()
        if abs(predicted[each].by_layers_ms / each.measured_ms - 1) < _LIKE_THE_FIT
    ]
    sizes = {
        "gmacs": [work.operations / 2e9 for work in known],
        "params_m": [work.weight_bytes / VALUE_BYTES[work.kind] / 1e6 for work in known],
        "input_values": [work.input_values for work in known],
    }
    ratios: dict[str, list[float]] = {}
    for each, work in works.items():
        if each.weight == 1 and each.metric != "latency":
            ratios.setdefault(network_class(work), []).append(each.measured_ms / predicted[each].by_layers_ms)
            ratios.setdefault("totals", []).append(each.measured_ms / predicted[each].by_totals_ms)
    return {
        **{key: [float(f"{end:.3g}") for end in (min(own), max(own))] for key, own in sizes.items()},
        **{key: factors(own, _NARROWEST[key]) for key, own in ratios.items()},
    }


def write_figures(chip: str, seen: Sequence[Observation]) -> None:
    def plain(number: float) -> str:
        return np.format_float_positional(number, precision=4, fractional=False, trim="-")

    texts = {path: plain(value) for path, value in fit(chip, seen).items()}
    accelerator = seen[0].route.step["net"].resource
    for key, ends in fitted_ranges(each_left_out(chip, seen)).items():
        texts[f"processors.{accelerator}.fitted.{key}"] = f"[{', '.join(map(plain, ends))}]"
    file = CHIPS / f"{chip}.yaml"
    text = file.read_text(encoding="utf-8")
    lines, line_of = text.split("\n"), read_yaml(text)[1]
    for path, value in texts.items():
        index = line_of[tuple(path.split("."))] - 1
        lines[index] = f"{lines[index].partition(':')[0]}: {value}"
    file.write_text("\n".join(lines), encoding="utf-8")
