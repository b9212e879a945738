"""Robust least squares on the logarithms of times, through the planner's own cost model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from neatviz.base.units import NS_PER_MS
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.costs import step_cost, transfer_cost
from neatviz.platforms.figures import with_figure
from neatviz.platforms.measurements import Measurement
from neatviz.platforms.spec import Link, Processor
from neatviz.route.route_graph import Step
from scripts.calibrate.evidence import GUESSES, PEAKS, Observation

Figures = Mapping[str, float]
_GUESS_WEIGHT = 0.03
_OFFSET = 10  # keeps each variable away from 0, where a relative step would be lost in whole nanoseconds


class Pricing:
    """The observations' routes, priced again with other figures. Only a part whose figures changed is worked out."""

    def __init__(self, seen: Sequence[Observation], *, by_totals: bool = False) -> None:
        self.seen, self.by_totals, self.platform = seen, by_totals, seen[0].route.platform
        self.routes = list({id(each.route): each.route for each in seen}.values())
        self.owners = {_owner(step) for route in self.routes for step in route.steps}
        self._costs_on = cache(self._price)

    def _price(self, owner: str, figures: tuple[tuple[str, float], ...]) -> dict[int, Cost]:
        section, name = owner.split(".")
        part = self.platform.links[int(name)] if section == "links" else self.platform.processors[name]
        for path, value in figures:
            part = with_figure(part, path.split(".", 2)[2], value)
        steps = (step for route in self.routes for step in route.steps if _owner(step) == owner)
        return {id(step): self._cost(part, step) for step in steps}

    def _cost(self, part: Processor | Link, step: Step) -> Cost:
        if step.demand is None:
            return transfer_cost(self.platform, part, step.copied_bytes)
        works = tuple(replace(work, layers=()) for work in step.demand.works) if self.by_totals else ()
        return step_cost(part, replace(step.demand, works=works) if works else step.demand)

    def times_ms(self, figures: Figures) -> np.ndarray:
        costs: dict[int, Cost] = {}
        for owner in self.owners:
            costs |= self._costs_on(
                owner, tuple(each for each in figures.items() if each[0].startswith(f"{owner}."))
            )
        times_ns = [each.modelled_ns([costs[id(step)] for step in each.route.steps]) for each in self.seen]
        return np.array(times_ns) / NS_PER_MS


def _owner(step: Step) -> str:
    """No fitted time includes a copy over any link but the first."""
    return "links.0" if step.demand is None else f"processors.{step.resource}"


def fit(chip: str, seen: Sequence[Observation]) -> Figures:
    pricing, guesses = Pricing(seen), GUESSES[chip]
    measured, weights = np.array([(each.measured_ms, each.weight) for each in seen]).T
    is_bound = np.array([each.metric == "at least" for each in seen])

    def figures_at(variables: np.ndarray) -> Figures:
        return dict(
            zip(guesses, (np.exp(variables - _OFFSET) * list(guesses.values())).tolist(), strict=True)
        )

    def residuals(variables: np.ndarray) -> np.ndarray:
        errors = np.log(pricing.times_ms(figures_at(variables)) / measured)
        errors[is_bound] = errors[is_bound].clip(0)
        return np.concatenate([weights * errors, _GUESS_WEIGHT * (variables - _OFFSET)])

    start = np.full(len(guesses), float(_OFFSET))
    most = start + np.log([PEAKS.get(chip, {}).get(path, np.inf) / guess for path, guess in guesses.items()])
    solution = least_squares(
        residuals, start, bounds=(-np.inf, most), diff_step=1e-3, loss="soft_l1", f_scale=0.1, ftol=1e-4
    )
    return figures_at(solution.x)


class Prediction(NamedTuple):
    by_layers_ms: float
    by_totals_ms: float


def whole_family(row: Measurement) -> str:
    return row.family.partition("/")[0]


def left_out(chip: str, seen: Sequence[Observation], family: str) -> dict[Observation, Prediction]:
    """The times of a family, or of one architecture in it, from a fit that saw none of its rows."""
    unseen = [each for each in seen if each.row and family in (each.row.family, whole_family(each.row))]
    figures = fit(chip, [each for each in seen if each not in unseen])
    times = (Pricing(unseen, by_totals=by_totals).times_ms(figures) for by_totals in (False, True))
    return dict(zip(unseen, map(Prediction, *times), strict=True))


def each_left_out(chip: str, seen: Sequence[Observation]) -> dict[Observation, Prediction]:
    """Transformers go out one architecture at a time: with none left, nothing would set attention's rates."""
    families = dict.fromkeys(each.row.family for each in seen if each.row)
    return {each: times for family in families for each, times in left_out(chip, seen, family).items()}
