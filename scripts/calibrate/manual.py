"""The manual's tables and plot of errors on families left out of the fit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib import rc_context
from matplotlib.figure import Figure

from scripts.calibrate.evidence import Observation, observations
from scripts.calibrate.fitting import Prediction, each_left_out, left_out, whole_family

DOCS = Path(__file__).parents[2] / "docs"
_TITLES = {"latency": "Latency", "throughput": "Throughput", "network": "Time"}
_NONE_SEEN = "transformers, with none in the fit"


@dataclass(frozen=True)
class Result:
    seen: Observation
    predicted_ms: float

    @property
    def error(self) -> float:
        """Of the rate, for a throughput."""
        ratio = self.predicted_ms / self.seen.measured_ms
        return (1 / ratio if self.seen.metric == "throughput" else ratio) - 1

    @property
    def is_in_range(self) -> bool:
        """With the plan's range moved from the shipped figures' time to this one."""
        route = self.seen.route
        usual, *ends = (
            self.seen.modelled_ns([step.cost for step in each.steps]) for each in (route, *route.extremes)
        )
        return ends[0] <= usual * self.seen.measured_ms / self.predicted_ms <= ends[1]

    @property
    def name(self) -> str:
        row = self.seen.row
        return f"`{row.preset}` {row.input_shape[0]}, {row.dtype}" + f", batch {row.batch}" * (row.batch > 1)


def _results(predicted: Mapping[Observation, Prediction]) -> list[Result]:
    return [Result(each, times.by_layers_ms) for each, times in predicted.items()]


def chip_results(chip: str) -> dict[str, list[Result]]:
    """By the rows of its table."""
    seen, groups = observations(chip), {}
    results = _results(each_left_out(chip, seen))
    trusted = [each for each in results if each.seen.weight == 1]
    for each in trusted:
        groups.setdefault(whole_family(each.seen.row), []).append(each)
    groups["all of these"] = trusted
    if len({each.seen.row.family for each in groups.get("transformers", ())}) > 1:
        groups[_NONE_SEEN] = [
            each for each in _results(left_out(chip, seen, "transformers")) if each.seen.weight == 1
        ]
    if weaker := [each for each in results if each.seen.weight < 1]:
        groups["weaker evidence"] = weaker
    return groups


def _cells(results: Sequence[Result]) -> str:
    if not results:
        return " | "
    worst = max(results, key=lambda each: abs(each.error))
    return f"{np.median([abs(each.error) for each in results]):.1%} | {worst.error:+.0%}, {worst.name}"


def table(groups: Mapping[str, Sequence[Result]]) -> str:
    metrics = list(dict.fromkeys(each.seen.metric for each in groups["all of these"]))
    headings = " | ".join(f"{_TITLES[metric]}: median | worst" for metric in metrics)
    lines = [f"| Left out | {headings} | In range |", f"|---|{'--:|---|' * len(metrics)}--:|"]
    for name, results in groups.items():
        # A time of the network alone stands under the first heading.
        columns = [
            [r for r in results if r.seen.metric in (m, "network" * (m == metrics[0]))] for m in metrics
        ]
        held = f"{sum(each.is_in_range for each in results)} of {len(results)}"
        lines.append(f"| {name[0].upper()}{name[1:]} | {' | '.join(map(_cells, columns))} | {held} |")
    return "\n".join(lines)


def write_block(name: str, text: str) -> None:
    page = DOCS / "calibration.md"
    marked = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    written = marked.sub(lambda _: f"{text}\n", page.read_text(encoding="utf-8"), count=1)
    page.write_text(written, encoding="utf-8")


def write_plot(chips: Mapping[str, Sequence[Result]]) -> None:
    panels = {
        f"{chip}: {'1 ÷ throughput' if metric == 'throughput' else _TITLES[metric].lower()}": own
        for chip, results in chips.items()
        for metric in _TITLES
        if (own := [each for each in results if each.seen.metric == metric])
    }
    figure = Figure(figsize=(9, 6), layout="constrained")
    for axes, (title, results) in zip(figure.subplots(2, 3).flat, panels.items(), strict=True):
        times = np.array([(each.seen.measured_ms, each.predicted_ms) for each in results])
        is_transformer = np.array([whole_family(each.seen.row) == "transformers" for each in results])
        ends = np.array([times.min() / 1.4, times.max() * 1.4])
        axes.fill_between(ends, ends / 1.2, ends * 1.2, color="0.9", label="within 20%")
        axes.loglog(
            *times[~is_transformer].T, "o", color="#0072B2", label="convolutional", alpha=0.7, markersize=4
        )
        axes.loglog(*times[is_transformer].T, "^", color="#D55E00", label="transformer", markersize=5)
        axes.set_title(title, fontsize=11)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:g}")
            axis.set_minor_formatter("")
    figure.axes[0].legend(frameon=False, fontsize=9)
    figure.supxlabel("measured, in ms")
    figure.supylabel("modelled with its family left out, in ms")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "neatviz"}):
        figure.savefig(DOCS / "images/calibration.svg", metadata={"Date": None})
