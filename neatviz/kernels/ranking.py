"""The best classes of a classifier."""

import numpy as np

from neatviz.kernels.arrays import Array

# Stands in for infinity, whose differences are undefined.
_HUGE = 1e300


def top_k(scores: Array, k: int, softmax: bool) -> Array:
    """Up to `k` float32 rows of class and score, best first. Ties go to the lower class; NaN is last."""
    values = scores.astype(np.float64).ravel()
    classes = np.argsort(-values, kind="stable")[:k]
    if softmax:
        values = np.nan_to_num(values, nan=-_HUGE, neginf=-_HUGE, posinf=_HUGE)
        values = np.exp(values - values.max())
        values /= values.sum()
    return np.stack([classes, values[classes]], axis=1).astype(np.float32)
