"""The shipped figures against published measurements, and a refit without a whole family of them."""

import numpy as np
import pytest

from scripts.calibrate import manual
from scripts.calibrate.evidence import GUESSES, observations
from scripts.calibrate.figures import factors
from scripts.calibrate.fitting import Pricing, fit, left_out
from tests.conftest import ROOT
from tests.graphs import chain, plan


def shipped(seen):
    trusted = [each for each in seen if each.row and each.weight == 1]
    return [manual.Result(each, ms) for each, ms in zip(trusted, Pricing(trusted).times_ms({}), strict=True)]


@pytest.mark.parametrize("chip", GUESSES)
def test_each_chip_plans_its_measurements_and_holds_them_in_range(chip):
    results = shipped(observations(chip))
    assert np.median([abs(each.error) for each in results]) <= (0.06 if chip == "modalix" else 0.12)
    assert np.mean([each.is_in_range for each in results]) >= 0.8


def test_modalix_predicts_plain_cnns_from_a_fit_that_saw_none():
    predicted = left_out("modalix", observations("modalix"), "plain CNNs")
    errors = [manual.Result(each, times.by_layers_ms).error for each, times in predicted.items()]
    assert len(errors) == 10 and max(map(abs, errors)) <= 0.305


def test_the_shipped_figures_and_the_manuals_table_are_those_of_a_fresh_fit():
    seen = observations("rk3588")
    pricing = Pricing(seen)
    np.testing.assert_allclose(pricing.times_ms({}), pricing.times_ms(fit("rk3588", seen)), rtol=0.01)
    assert manual.table(manual.chip_results("rk3588")) in (ROOT / "docs/calibration.md").read_text("utf-8")


def test_a_range_holds_nine_ratios_in_ten_and_leaves_out_the_farthest():
    ratios = [0.1, 0.6, 0.6, 0.7, 1, 1, 1, 1.4, 1.5, 1.5]
    assert factors(ratios, (0.9, 1.1)) == [0.6, 1.5]
    assert factors([1.0] * 10, (0.9, 1.1)) == [0.9, 1.1]
    assert factors([1.0] * 2, (0.9, 1.1)) == [0.5, 3]


@pytest.mark.parametrize(("gmacs", "warns"), [(4, False), (4000, True)])
def test_a_model_outside_the_fitted_range_is_flagged(gmacs, warns):
    described = {"gmacs": gmacs, "params_m": 25, "output_shapes": [[1000]]}
    route = plan(chain(("in", "input", {"shape": [224, 224, 3]}), ("net", "model", described)))
    assert any("was fitted to" in warning for warning in route.warnings) == warns
