import cv2
import numpy as np
import pytest
import skimage.feature
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from neatviz.kernels.descriptors import dense_descriptors, descriptor_grid
from neatviz.kernels.fisher import fisher_vector, fit_mixture, fit_pca, project
from tests.kernels.pictures import from_rgb, photograph


def gray(name):
    return from_rgb(photograph(name, 151, 100), "gray")[..., 0]


@pytest.fixture(scope="module")
def descriptors():
    return dense_descriptors(gray("chelsea"), 4, 4).astype(np.float64)


@pytest.mark.parametrize("name", ["chelsea", "coffee"])
@pytest.mark.parametrize(("bin_size", "step"), [(4, 5), (6, 7), (8, 4)])
def test_descriptors_match_opencvs_sift(name, bin_size, step):
    reach = int(np.ceil(2.5 * bin_size))
    ys, xs = range(reach, 100 - reach, step), range(reach, 151 - reach, step)
    points = [cv2.KeyPoint(x, y, bin_size / 1.5, 0) for y in ys for x in xs]
    expected = cv2.SIFT_create().compute(gray(name), points)[1]
    error = np.abs(np.minimum(255, np.rint(512 * dense_descriptors(gray(name), bin_size, step))) - expected)
    assert descriptor_grid(100, 151, bin_size, step) == (len(ys), len(xs))
    assert error.max() <= 1
    assert (error == 0).mean() > 0.995


def test_a_flat_picture_gives_zeros_and_a_small_one_nothing():
    assert not dense_descriptors(np.full((30, 41), 77, np.uint8), 4, 3).any()
    assert dense_descriptors(np.zeros((20, 99)), 4, 3).shape == (0, 128)


def test_pca_matches_scikit_learn(descriptors):
    expected = PCA(64, svd_solver="full").fit_transform(descriptors)
    np.testing.assert_allclose(project(descriptors, *fit_pca(descriptors, 64)), expected, atol=1e-9)


def test_the_fisher_vector_matches_scikit_image(descriptors):
    samples = project(descriptors, *fit_pca(descriptors, 16))
    mixture = GaussianMixture(5, covariance_type="diag", random_state=0).fit(samples[::2])
    result = fisher_vector(samples, mixture.weights_, mixture.means_, np.sqrt(mixture.covariances_))
    np.testing.assert_allclose(
        result, skimage.feature.fisher_vector(samples, mixture, improved=True), atol=1e-9
    )


def test_the_mixture_finds_what_scikit_learn_finds_and_repeats():
    random = np.random.default_rng(6)
    clusters = [(-20, 1, 300), (0, 2, 500), (30, 0.5, 200)]
    samples = np.vstack([random.normal(mean, deviation, (count, 3)) for mean, deviation, count in clusters])
    ours, theirs = (
        fit_mixture(samples, 3),
        GaussianMixture(3, covariance_type="diag", random_state=0).fit(samples),
    )
    for found, expected in zip(ours, (theirs.weights_, theirs.means_, theirs.covariances_**0.5), strict=True):
        np.testing.assert_allclose(found[ours[0].argsort()], expected[theirs.weights_.argsort()], atol=1e-3)
    assert all(map(np.array_equal, ours, fit_mixture(samples, 3)))


@pytest.mark.filterwarnings("error")
def test_few_identical_samples_still_give_a_finite_vector():
    samples = np.ones((2, 8), np.float32)
    samples = project(samples, *fit_pca(samples, 4))
    vector = fisher_vector(samples, *fit_mixture(samples, 5))
    assert (vector.shape, vector.dtype) == ((5 + 2 * 5 * 4,), np.float32)
    assert np.isfinite(vector).all()
