import numpy as np
import pytest

from neatviz.kernels.numeric import dequantize, normalize, quantize, range_to_quantization
from neatviz.kernels.ranking import top_k
from tests.kernels.pictures import noise

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@pytest.mark.parametrize("shape", [(3,), (5, 3), (4, 5, 3), (2, 4, 5, 3)])
def test_normalize_follows_the_formula_on_any_axis(shape):
    picture = noise(*shape)
    expected = (picture / 255 - MEAN) / STD
    for axis in range(len(shape)):
        result = normalize(np.moveaxis(picture, -1, axis), MEAN, STD, axis)
        assert result.dtype == np.float32
        np.testing.assert_allclose(np.moveaxis(result, axis, -1), expected, atol=1e-6)
    np.testing.assert_allclose(normalize(picture, (0.5,), STD), (picture / 255 - 0.5) / STD, atol=1e-6)


def test_normalize_refuses_figures_for_other_channels():
    with pytest.raises(ValueError, match="1 or 4 values"):
        normalize(noise(2, 2, 4), MEAN, STD)


@pytest.mark.filterwarnings("error")
def test_quantize_rounds_to_even_before_the_zero_point_and_clips():
    x = np.array([0.25, 0.75, -0.25, 1.25, 100, -100, np.nan, np.inf, -np.inf, 3e38], np.float32)
    assert quantize(x, 2, 1).tolist() == [1, 3, 1, 3, 127, -128, 1, 127, -128, 127]


@pytest.mark.parametrize(("low", "high"), [(0, 1), (-1, 1), (-2.1, 2.6), (3, 5), (-9, -4), (2, 2), (0, 0)])
def test_a_range_survives_the_round_trip_within_half_a_step(low, high):
    scale, zero_point = range_to_quantization(low, high)
    x = np.linspace(low, high, 150_000, dtype=np.float32).reshape(300, -1).T
    assert np.abs(dequantize(quantize(x, scale, zero_point), scale, zero_point) - x).max() <= 0.501 / scale
    assert -128 <= zero_point <= 127


def test_ranges_give_the_compilers_zero_points():
    assert range_to_quantization(0, 1) == (255, -128)
    assert range_to_quantization(-1, 1) == (127.5, 0)
    with pytest.raises(ValueError, match="finite"):
        range_to_quantization(0, np.nan)


@pytest.mark.filterwarnings("error")
def test_top_k_ranks_by_score_then_class():
    scores = np.array([[1, 3, np.nan, 3, -np.inf]], np.float32)
    assert top_k(scores, 3, softmax=False).tolist() == [[1, 3], [3, 3], [0, 1]]
    share = 1 / (2 + np.exp(-2))
    np.testing.assert_allclose(top_k(scores + 1000, 2, softmax=True), [[1, share], [3, share]], rtol=1e-6)
