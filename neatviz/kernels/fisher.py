"""Sum up many descriptors in one vector: PCA, a Gaussian mixture, and the Fisher vector under it.

Samples are [count, dimensions]. Sums are taken in float64; results are float32 unless the samples
are float64.
"""

import numpy as np

from neatviz.kernels.arrays import Array

_SEED = 0
_MAX_ROUNDS = 100
_CONVERGED_GAIN = 1e-3  # in the mean log-likelihood
_MIN_VARIANCE = 1e-6  # keeps a Gaussian from collapsing on identical samples
_MIN_COUNT = 1e-10  # keeps a Gaussian that explains no sample defined


def fit_pca(samples: Array, components: int) -> tuple[Array, Array]:
    """The mean, and the leading eigenvectors of the covariance as rows, [components, dimensions].

    Each eigenvector's largest entry is positive, as in scikit-learn.
    """
    if not len(samples) or not 1 <= components <= samples.shape[1]:
        raise ValueError(f"Samples of shape {samples.shape} do not have {components} components.")
    mean = samples.mean(axis=0, dtype=np.float64)
    centred = samples - mean
    basis = np.linalg.eigh(centred.T @ centred).eigenvectors.T[::-1][:components]
    largest = np.take_along_axis(basis, np.abs(basis).argmax(axis=1, keepdims=True), axis=1)
    return _like(samples, mean), _like(samples, basis * np.sign(largest))


def project(samples: Array, mean: Array, basis: Array) -> Array:
    """The samples' coordinates in the basis, without whitening."""
    return _like(samples, (samples - mean) @ basis.T)


def fit_mixture(samples: Array, gaussians: int) -> tuple[Array, Array, Array]:
    """The weights, means and deviations of a diagonal mixture, by EM from a seeded k-means++ start."""
    if not len(samples) or gaussians < 1:
        raise ValueError(f"A mixture of {gaussians} Gaussians cannot be fitted to {len(samples)} samples.")
    centre = samples.mean(axis=0, dtype=np.float64)
    points = samples - centre  # variances lose less to rounding about the origin
    squares = points**2
    shares = _first_shares(points, gaussians)
    previous = -np.inf
    for _ in range(_MAX_ROUNDS):
        counts = shares.sum(axis=1, keepdims=True) + _MIN_COUNT
        weights, means = counts[:, 0] / counts.sum(), shares @ points / counts
        deviations = np.sqrt(np.maximum(shares @ squares / counts - means**2, 0) + _MIN_VARIANCE)
        shares, likelihood = _shares(points, squares, weights, means, deviations)
        if likelihood - previous < _CONVERGED_GAIN:
            break
        previous = likelihood
    return _like(samples, weights), _like(samples, means + centre), _like(samples, deviations)


def fisher_vector(samples: Array, weights: Array, means: Array, deviations: Array) -> Array:
    """The improved Fisher vector: the gradients by weight, mean and deviation, K + 2KP values in all.

    It is signed-square-rooted and of unit length. The deviations' part has scikit-image's sign.
    """
    points, weights, means, deviations = (
        array.astype(np.float64) for array in (samples, weights, means, deviations)
    )
    squares = points**2
    shares = _shares(points, squares, weights, means, deviations)[0] / len(points)
    mass, first, second = shares.sum(axis=1, keepdims=True), shares @ points, shares @ squares
    root = np.sqrt(weights)[:, None]
    by_weight = (mass - weights[:, None]) / root
    by_mean = (first - mass * means) / deviations / root
    spread = (second - 2 * first * means + mass * means**2) / deviations**2
    by_deviation = (mass - spread) / (np.sqrt(2) * root)
    vector = np.concatenate([by_weight, by_mean, by_deviation], axis=None)
    vector = np.sign(vector) * np.sqrt(np.abs(vector))
    return _like(samples, vector / (np.linalg.norm(vector) or 1))


def _like(samples: Array, result: Array) -> Array:
    return result.astype(np.float64 if samples.dtype == np.float64 else np.float32, order="C")


def _first_shares(points: Array, gaussians: int) -> Array:
    """Give each point to its nearest seed. Points far from the seeds so far are likelier to be the next."""
    random = np.random.default_rng(_SEED)
    lengths = (points**2).sum(axis=1)
    nearest, owner = np.full(len(points), np.inf), np.zeros(len(points), int)
    for gaussian in range(gaussians):
        total = nearest.sum()
        seed = random.choice(len(points), p=nearest / total if 0 < total < np.inf else None)
        distances = np.maximum(lengths - 2 * (points @ points[seed]) + lengths[seed], 0)
        owner[distances < nearest] = gaussian
        nearest = np.minimum(nearest, distances)
    shares: Array = owner == np.arange(gaussians)[:, None]
    return shares.astype(np.float64)


def _shares(
    points: Array, squares: Array, weights: Array, means: Array, deviations: Array
) -> tuple[Array, float]:
    """Each Gaussian's share of each point, [K, count], and the mean log-likelihood less a constant."""
    precisions = deviations**-2
    offsets = np.log(weights) - np.log(deviations).sum(axis=1) - (means**2 * precisions).sum(axis=1) / 2
    logs = offsets[:, None] + (means * precisions) @ points.T - (precisions / 2) @ squares.T
    peaks = logs.max(axis=0)
    shares = np.exp(logs - peaks)
    totals = shares.sum(axis=0)
    return shares / totals, float(np.mean(peaks + np.log(totals)))
