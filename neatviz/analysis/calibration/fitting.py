"""The figures of one processor or link that best give its steps' measured times.

Few steps cannot tell many figures apart. So each figure's change, as a logarithm, is the sum of three: one for the
whole processor, one for its sort of figure, and its own. The last two are held back, and so grow only where the
measurements ask for it. This is least squares with a Gaussian prior, through the planner's own cost model.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from neatviz.base.units import NS_PER_MS
from neatviz.importers.timings.timing import Part
from neatviz.kernels.arrays import Array
from neatviz.platforms.arithmetic import Cost
from neatviz.platforms.costs import step_cost, transfer_cost
from neatviz.platforms.figures import figure_of, with_figure
from neatviz.platforms.spec import Link, Platform, Processor
from neatviz.route.route_graph import Step

# Standard deviations, of logarithms.
_NOISE, _WHOLE, _SORT, _OWN = 0.02, 1.0, 0.2, 0.2
_SETTLED = 0.1  # a figure that is known this well has been told apart from the others
_FARTHEST = np.log(1e4)
_STEP = 0.01  # for slopes; a smaller one would be lost in whole nanoseconds


class Measured(NamedTuple):
    step: Step
    part: Part
    ms: float  # for each frame


class Refit(NamedTuple):
    value: float
    is_settled: bool


def part_ms(cost: Cost, part: Part) -> float:
    wait_ns = cost.wait_ns - cost.batch_wait_ns
    return {"busy": cost.busy_ns, "wait": wait_ns, "total": cost.busy_ns + wait_ns}[part] / NS_PER_MS


def modelled_ms(platform: Platform, owner: Processor | Link, measured: Measured) -> float:
    step = measured.step
    if isinstance(owner, Link):
        return part_ms(transfer_cost(platform, owner, step.copied_bytes), measured.part)
    assert step.demand
    return part_ms(step_cost(owner, step.demand), measured.part)


def figures_under(owner: Processor | Link, measured: Measured) -> list[str]:
    """The keys of those that this time stands on."""
    keys = [*_busy_keys(measured.step)] if measured.part != "wait" else []
    if measured.part != "busy":
        several = measured.step.demand and measured.step.demand.outputs > 1
        keys += ["latency_ms", "dispatch_ms", *(["output_dispatch_ms"] if several else [])]
    return [key for key in keys if figure_of(owner, key)]


def _busy_keys(step: Step) -> Iterator[str]:
    keys = [term.figure for term in step.cost.terms if term.ns]
    yield from (key for key in keys if key != "layers.stall_share")  # a share, which follows the clock
    yield from ["gpu.unit_gb_per_s"] * ("gb_per_s" in keys)
    yield from (f"op_speeds.{work.op}" for work in (step.demand.works if step.demand else ()) if work.op)


def _sort(key: str) -> str:
    return "fixed" if key.endswith("_ms") else "moving" if key.endswith("gb_per_s") else "computing"


def _prior(keys: Sequence[str]) -> Array:
    """The covariance of their changes. An op's speed is a multiple of another figure, so it has only its own."""
    shares = np.array([not key.startswith("op_speeds.") for key in keys])
    sorts = np.array(list(map(_sort, keys)))
    together = np.outer(shares, shares) * (_WHOLE**2 + _SORT**2 * (sorts[:, None] == sorts))
    covariance: Array = together + _OWN**2 * np.eye(len(keys))
    return covariance


def with_figures(owner: Processor | Link, values: Mapping[str, float]) -> Processor | Link:
    for key, value in values.items():
        owner = with_figure(owner, key, value)
    return owner


def refit(platform: Platform, owner: Processor | Link, seen: Sequence[Measured]) -> dict[str, Refit]:
    from scipy.optimize import approx_fprime, least_squares  # slow to import, and every export would pay

    keys = list(dict.fromkeys(key for each in seen for key in figures_under(owner, each)))
    before = np.array([figure_of(owner, key) for key in keys])
    direction = np.array([1 if key.endswith("_ms") else -1 for key in keys])  # a slower rate is a smaller one
    measured_ms = np.array([each.ms for each in seen])
    whitening = np.linalg.inv(np.linalg.cholesky(_prior(keys)))

    def values(slowing: Array) -> dict[str, float]:
        return dict(zip(keys, (before * np.exp(direction * slowing)).tolist(), strict=True))

    def residuals(slowing: Array) -> Array:
        changed = with_figures(owner, values(slowing))
        times_ms = np.array([modelled_ms(platform, changed, each) for each in seen]).clip(1 / NS_PER_MS)
        return np.concatenate([np.log(times_ms / measured_ms) / _NOISE, whitening @ slowing])

    def slopes(slowing: Array) -> Array:
        jacobian: Array = approx_fprime(slowing, residuals, _STEP).reshape(-1, len(keys))
        return jacobian

    solution = least_squares(residuals, np.zeros(len(keys)), slopes, (-_FARTHEST, _FARTHEST), max_nfev=30)
    deviations = np.sqrt(np.diag(np.linalg.inv(solution.jac.T @ solution.jac)))
    return {
        key: Refit(float(f"{value:.4g}"), bool(deviation < _SETTLED))
        for (key, value), deviation in zip(values(solution.x).items(), deviations, strict=True)
    }
