import numpy as np
import pytest

from scripts import calibrate
from tests.conftest import ROOT
from tests.graphs import chain, plan


@pytest.fixture(scope="module")
def rows():
    return calibrate.read_rows()


def test_networks_left_out_of_the_fit_are_predicted_as_the_manual_says(rows):
    errors = calibrate.errors(rows, calibrate.held_out(rows))
    latency, throughput = np.abs(errors).T
    assert np.median(latency) <= 0.06 and np.median(throughput) <= 0.06
    assert np.mean(latency <= 0.15) >= 0.9
    assert calibrate.summary(errors).split(";")[0] in (ROOT / "docs/calibration.md").read_text("utf-8")


def test_the_shipped_platform_plans_what_the_fit_predicts(rows):
    fitted = calibrate.fit(rows)
    planned = [(row.route.latency_ms, row.route.throughput_fps) for row in rows]
    np.testing.assert_allclose(planned, [calibrate.predict(row.route, fitted) for row in rows], rtol=0.01)


@pytest.mark.parametrize(("gmacs", "warns"), [(4, False), (4000, True)])
def test_a_model_outside_the_fitted_range_is_flagged(gmacs, warns):
    described = {"gmacs": gmacs, "params_m": 25, "output_shapes": [[1000]]}
    route = plan(chain(("in", "input", {"shape": [224, 224, 3]}), ("net", "model", described)))
    assert any("fitted range" in warning for warning in route.warnings) == warns
